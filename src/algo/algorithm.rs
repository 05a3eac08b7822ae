//! The algorithms that take code, and what sets them apart.

use super::function::Function;
use super::operand::{Element, Operand, Role, refusal};
use super::operator::Rule;
use super::usage::Usage;
use crate::Result;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Algorithm {
    Map,
    Reduce(Rule),
    /// A reduction along an axis.
    Axis(Rule),
    Scan {
        rule: Rule,
        is_exclusive: bool,
    },
    /// `kept` is the expression to store, where that is not the first argument.
    Compact {
        kept: Option<Function>,
        output: Element,
        /// The output's length, if all that is kept has to fit. A recipe has only its check.
        room: Option<usize>,
    },
}

impl Algorithm {
    pub fn rule(&self) -> Option<Rule> {
        match self {
            Self::Map => None,
            Self::Reduce(rule) | Self::Axis(rule) | Self::Scan { rule, .. } => Some(rule.clone()),
            Self::Compact { .. } => Some(Rule::counting()),
        }
    }

    /// The bytes that an item holds for each element's value.
    pub fn held_size(&self) -> usize {
        match self {
            Self::Map => 1,
            // It gathers each value at once, so further lanes cost it nothing.
            Self::Reduce(rule) | Self::Axis(rule) => rule.state_size() / rule.lanes(),
            Self::Scan { rule, .. } => rule.state_size(),
            Self::Compact { .. } => Rule::counting().state_size(),
        }
    }

    /// The bytes of a chunk's total.
    pub fn state_size(&self) -> usize {
        match self {
            Self::Reduce(rule) | Self::Axis(rule) => rule.reduction_size(),
            _ => self.held_size(),
        }
    }

    /// Whether it sets every element of an output that the code uses so, and reads none.
    pub fn overwrites(&self, usage: Usage) -> bool {
        matches!((self, usage), (Self::Map, Usage::Assigned) | (Self::Scan { .. }, Usage::Unnamed))
    }

    /// An error unless the arguments passed by `&mut` are those that it writes.
    pub fn check(&self, operands: &[Operand]) -> Result<()> {
        let mut written = operands.iter().filter(|operand| operand.is_mutable);
        match (self, written.next(), written.next()) {
            (Self::Scan { rule, .. } | Self::Axis(rule), ..) if rule.is_reproducible() => {
                Err(refusal("only a reduction of all elements takes the reproducible sum"))
            }
            (Self::Map, None, _) => Err(refusal("it has no output; pass a buffer as `&mut`")),
            (Self::Map | Self::Reduce(_) | Self::Axis(_), ..) | (Self::Compact { .. }, None, _) => {
                Ok(())
            }
            (Self::Compact { .. }, ..) => {
                Err(refusal("it only reads its arguments; pass them as `&`"))
            }
            (Self::Scan { rule, .. }, Some(output), None) if output.role == Role::Stream => {
                let is_right = output.element == rule.result();
                is_right
                    .then_some(())
                    .ok_or_else(|| refusal("its `&mut` buffer and its operator differ in type"))
            }
            (Self::Scan { .. }, ..) => {
                Err(refusal("it needs exactly one `&mut` buffer, for the results"))
            }
        }
    }
}

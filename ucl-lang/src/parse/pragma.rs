//! Reads the pragmas that the preprocessor hands on.

use super::Parser;
use crate::error::Result;
use crate::lex::TokenKind;
use crate::preprocess::{CONTRACT_OFF, CONTRACT_ON, PACK, UNROLL};
use crate::tree::Unroll;

/// The state of `#pragma pack`.
#[derive(Default)]
pub(super) struct Packing<'a> {
    /// The most alignment that a member has.
    pub limit: Option<u64>,
    /// The limits that were pushed, each with its name.
    saved: Vec<(Option<&'a str>, Option<u64>)>,
}

impl Parser<'_, '_> {
    /// Reads a pragma, if one comes next.
    pub(super) fn pragma(&mut self) -> Result<bool> {
        if self.token().kind != TokenKind::Pragma {
            return Ok(false);
        }
        let before = self.previous();
        let is_first =
            self.check.at_file_scope() || before.text == "{" || before.kind == TokenKind::Pragma;
        match self.bump().text {
            UNROLL => self.unroll = Some((self.bracketed(Self::unroll_count)?, self.index)),
            PACK => self.bracketed(Self::pack)?,
            CONTRACT_OFF | CONTRACT_ON if !is_first => {
                let message = "`FP_CONTRACT` must come first in its block, or outside functions";
                return Err(self.error(message));
            }
            CONTRACT_OFF => self.check.contracts = false,
            CONTRACT_ON => self.check.contracts = true,
            extension => self.check.module.extensions.push(extension),
        }
        Ok(true)
    }

    fn unroll_count(&mut self) -> Result<Unroll> {
        if self.peek() == ")" {
            return Ok(Unroll::Fully);
        }
        Ok(Unroll::By(self.integer_constant("an unroll count")?.clamp(1, 65534) as u16))
    }

    fn pack(&mut self) -> Result<()> {
        let action = matches!(self.peek(), "push" | "pop" | "show").then(|| self.bump().text);
        let has_name = self.peek() == "," && self.ahead(1).kind == TokenKind::Word;
        let name = (has_name && self.eat(",")).then(|| self.bump().text);
        let Packing { limit, saved } = &mut self.packing;
        match action {
            Some("push") => saved.push((name, *limit)),
            Some("pop") => match saved.iter().rposition(|it| name.is_none() || it.0 == name) {
                Some(at) => *limit = saved.drain(at..).next().and_then(|it| it.1),
                None => return self.check.warn("this `#pragma pack(pop)` has no `push`"),
            },
            Some(_) => {}
            None => *limit = None,
        }
        if if action.is_some() { self.eat(",") } else { self.peek() != ")" } {
            self.packing.limit = match self.integer_constant("an alignment")? {
                0 => None,
                bytes @ (1 | 2 | 4 | 8 | 16) => Some(bytes as u64),
                _ => return Err(self.error("`#pragma pack` takes 1, 2, 4, 8 or 16")),
            };
        }
        Ok(())
    }
}

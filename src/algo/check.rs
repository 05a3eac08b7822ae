//! Finding the results that do not fit, and making errors of them.

use super::algorithm::Algorithm;
use super::function::Function;
use super::operand::{Operand, Role, range};
use super::text::define;
use crate::{Buffer, Error, ErrorKind, MemoryMut, Result, Scalar, Submit, ViewMut};

/// What a program's kernels look for. Most programs need none of it, and take no flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Checks {
    /// The type that each value of the user's expression has to fit.
    pub conversion: Option<Scalar>,
    /// The integer type that a sum, or each running sum, has to fit.
    pub sum: Option<Scalar>,
    /// Whether a compaction's output may prove too short.
    pub room: bool,
    /// Whether the user may have named the operator by an `Op`.
    takes_op: bool,
}

impl Checks {
    /// It takes a compaction's room out of `algorithm`, so that one program serves every length.
    pub fn new(
        function: &Function,
        algorithm: &mut Algorithm,
        operands: &[Operand],
        len: usize,
    ) -> Result<Self> {
        let takes_op = match algorithm {
            Algorithm::Scan { rule, .. } => rule.restarts(),
            _ => matches!(algorithm, Algorithm::Axis(_)),
        };
        let (converted, sum, room) = match algorithm {
            Algorithm::Map => (None, None, false),
            Algorithm::Reduce(rule) | Algorithm::Axis(rule) | Algorithm::Scan { rule, .. } => {
                (rule.target().map(|target| (function.code(), target)), rule.checked_sum(), false)
            }
            Algorithm::Compact { kept, output, room } => {
                let is_short = room.take().is_some_and(|room| room < len);
                (kept.as_ref().map(Function::code).zip(output.scalar()), None, is_short)
            }
        };
        let parameters = function.parameters()?;
        let may_misfit = |&(code, target): &(&str, Scalar)| {
            if target.is_float() {
                // Floating-point code pays for no check unless its data is wider than its result.
                let is_wide = |it: &Operand| {
                    it.role != Role::Value && matches!(it.element.number, Some((Scalar::F64, _)))
                };
                return target == Scalar::F32 && operands.iter().any(is_wide);
            }
            let known = match parameters.iter().zip(operands).find(|(it, _)| it.name == code) {
                Some((_, operand)) => operand.element.integer().map(range),
                // A helper may have a macro of that name.
                None if code == "i" && function.helpers().is_none() => Some((0, len as i128 - 1)),
                None => None,
            };
            let (least, greatest) = range(target);
            known.is_none_or(|(low, high)| low < least || high > greatest)
        };
        Ok(Self { conversion: converted.filter(may_misfit).map(|it| it.1), sum, room, takes_op })
    }

    pub fn has_any(self) -> bool {
        self.conversion.is_some() || self.sum.is_some() || self.room
    }

    /// The macros that `kernels/checks.cl` describes.
    pub fn macros(self) -> String {
        let mut text = define("CHECKS", u8::from(self.has_any()))
            + &define("CHECKS_CONVERSION", u8::from(self.conversion.is_some()))
            + &define("CHECKS_SUM", u8::from(self.sum.is_some()))
            + &define("CHECKS_ROOM", u8::from(self.room));
        text.extend(self.conversion.map(|target| define("TARGET", target.kernel_name())));
        if let Some(target) = self.conversion.filter(|target| !target.is_float()) {
            let (least, greatest) = range(target);
            text += &define("LEAST", format!("({least}.0f)"));
            text += &define("BEYOND", format!("{}.0f", greatest + 1));
        }
        text
    }

    /// What a set flag means.
    pub fn error(self) -> Error {
        let wider = "use a wider type";
        let misfit = match (self.conversion, self.sum) {
            (None, None) => None,
            (None, Some(sum)) if self.takes_op => Some(sum_by_op_misfit(sum)),
            (None, Some(sum)) => Some(format!(
                "the sum does not fit `{}`; {wider}, or ask for wrapping with `algo::wrapping` or \
                 `Operator::wrapping_sum`",
                sum.rust_name()
            )),
            (Some(target), None) => Some(format!(
                "a value of the expression does not fit `{}`; {wider}, or cast it in the expression",
                target.rust_name()
            )),
            (Some(_), Some(sum)) => Some(format!(
                "a value of the expression, or the sum, does not fit `{}`; {wider}, or ask for \
                 wrapping with `Operator::wrapping_sum`",
                sum.rust_name()
            )),
        };
        let overrun = self.room.then(|| {
            "it keeps more elements than the output has; pass a longer one, or ask for \
             `Compact::truncating`"
                .into()
        });
        let causes: Vec<String> = misfit.into_iter().chain(overrun).collect();
        Error::new(ErrorKind::Overflow, causes.join(". Or else "))
    }
}

/// The message for an integer sum of an algorithm that takes an `Op`.
pub(super) fn sum_by_op_misfit(sum: Scalar) -> String {
    let name = sum.rust_name();
    format!(
        "a sum does not fit `{name}`; use a wider type, or ask for wrapping with `Op::WrappingSum`"
    )
}

/// The word that kernels set when a check fails.
pub(super) enum Flag<'a> {
    Unused,
    /// That of a caller who waits, and reads it.
    Lent(ViewMut<'a, u32>),
    Own(Buffer<u32>),
}

impl<'a> Flag<'a> {
    pub fn new(
        on: &impl Submit,
        checks: Checks,
        algorithm: &Algorithm,
        lent: Option<ViewMut<'a, u32>>,
    ) -> Result<Self> {
        let mut flag = match lent {
            _ if !checks.has_any() => return Ok(Self::Unused),
            Some(lent) => Self::Lent(lent),
            // SAFETY: it is filled below, or else assigned by the kernel.
            None => Self::Own(unsafe { on.uninit(1)? }),
        };
        // Where only a reduction's total is checked, the item that has it assigns the flag.
        let is_assigned = checks.conversion.is_none() && matches!(algorithm, Algorithm::Reduce(_));
        if let Some(word) = &mut flag.view_mut() {
            if is_assigned { on.will_overwrite(word)? } else { on.fill(word, 0)? }
        }
        Ok(flag)
    }

    pub fn view_mut(&mut self) -> Option<ViewMut<'_, u32>> {
        match self {
            Self::Unused => None,
            Self::Lent(word) => Some(word.view_mut()),
            Self::Own(word) => Some(word.view_mut()),
        }
    }

    /// Makes `output` and the next wait fail with `error`, if the kernels set a flag of its own.
    pub fn enforce(
        &self,
        on: &impl Submit,
        output: &mut impl MemoryMut,
        error: impl FnOnce() -> Error,
    ) -> Result<()> {
        let Self::Own(word) = self else { return Ok(()) };
        on.fail_if_set(word, output, error())
    }
}

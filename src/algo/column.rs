//! A buffer that a built-in algorithm takes, and the rules that it has to meet.

use super::operand::{Element, range, refusal};
use crate::{Args, DynArg, Error, Result, Scalar, Submit, View};

/// A buffer as one run of elements, with its name in messages.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    name: &'static str,
    pub arg: DynArg<'a>,
    pub bytes: View<'a, u8>,
    pub element: Element,
    pub len: usize,
}

impl<'a> Column<'a> {
    pub fn new(name: &'static str, arg: DynArg<'a>) -> Result<Self> {
        let element = Element::from(arg.data_type());
        let bytes = arg.flat().filter(|_| element.size > 0);
        let bytes = bytes.ok_or_else(|| refusal(format!("`{name}` has elements of no size")))?;
        let bytes = bytes.map_err(|error| error.about(format!("`{name}`")))?;
        Ok(Self { name, arg, bytes, element, len: bytes.len() / element.size })
    }

    /// One for each of the `names`, of which none that is written overlaps another.
    pub fn all<const N: usize>(names: [&'static str; N], args: &'a impl Args) -> Result<[Self; N]> {
        let all = names.into_iter().zip(DynArg::all(args)).map(|(name, arg)| Self::new(name, arg));
        let all = all.collect::<Result<Vec<_>>>()?;
        for (index, one) in all.iter().enumerate() {
            all[..index].iter().try_for_each(|other| one.require_apart(other))?;
        }
        all.try_into().map_err(|_| refusal("it lacks a buffer"))
    }

    pub fn require_apart(&self, other: &Self) -> Result<()> {
        if (self.arg.is_mutable() || other.arg.is_mutable()) && self.arg.overlaps(&other.arg) {
            let (one, other) = (self.name, other.name);
            return Err(refusal(format!("`{one}` overlaps `{other}`, and one is written")));
        }
        Ok(())
    }

    /// Its type, which is an integer, `f32` or `f64`.
    pub fn number(&self) -> Result<Scalar> {
        let scalar = self.element.scalar().filter(|&scalar| scalar != Scalar::F16);
        scalar.ok_or_else(|| self.mistyped("integers, `f32` or `f64`"))
    }

    pub fn integer(&self) -> Result<Scalar> {
        self.element.integer().ok_or_else(|| self.mistyped("integers"))
    }

    /// Whether its integers can be as great as `value`.
    pub fn reaches(&self, value: usize) -> Result<bool> {
        Ok(value as i128 <= range(self.integer()?).1)
    }

    pub fn require_type(&self, element: Element) -> Result<()> {
        (self.element == element).then_some(()).ok_or_else(|| self.mistyped(&element.to_string()))
    }

    /// `reason` says what else has that many elements.
    pub fn require_len(&self, len: usize, reason: &str) -> Result<()> {
        let (name, own) = (self.name, self.len);
        (own == len).then_some(()).ok_or_else(|| {
            refusal(format!("`{name}` has {own} elements, but needs {len}: {reason}"))
        })
    }

    pub fn mistyped(&self, wanted: &str) -> Error {
        refusal(format!("`{}` has to hold {wanted}, not {}", self.name, self.element))
    }

    /// [`Submit::will_overwrite`], for an output.
    pub fn will_overwrite(mut self, on: &impl Submit) -> Result<()> {
        self.arg.flat_mut().map_or(Ok(()), |bytes| on.will_overwrite(&mut bytes?))
    }

    /// [`Submit::zero`], for an output.
    pub fn zero(mut self, on: &impl Submit) -> Result<()> {
        self.arg.flat_mut().map_or(Ok(()), |bytes| on.zero(&mut bytes?))
    }

    /// [`Submit::fail_if_set`], for an output.
    pub fn fail_if_set(mut self, on: &impl Submit, flag: View<u32>, error: Error) -> Result<()> {
        self.arg.flat_mut().map_or(Ok(()), |bytes| on.fail_if_set(&flag, &mut bytes?, error))
    }
}

//! Recognises the arguments of nearly every launch, in a few instructions.
//!
//! It accepts only what the full rules in `launch/matching.rs` do, and leaves all else to them.

use crate::memory::Region;
use crate::types::{Accepted, Element};
use crate::{DataType, Detail, Device, Parameter, ParameterKind, Scalar, Signature};

/// A parameter's exact type.
pub(crate) struct Usual {
    /// None where the full rules always decide.
    kind: Option<ParameterKind>,
    number: Option<(Scalar, u8)>,
    /// The signed integer of its size, which is all that Fortran has for an unsigned one.
    twin: Option<Scalar>,
    size: usize,
    align: usize,
    pub may_write: bool,
    pub accepted: Accepted,
}

impl Usual {
    pub(crate) fn of_each(signature: &Signature) -> Box<[Self]> {
        let usual = |parameter: &Parameter| {
            let element = Element::from_data_type(parameter.data)
                .filter(|_| signature.detail == Detail::Types && !parameter.is_direct);
            Self {
                kind: element
                    .filter(|_| !matches!(parameter.data, DataType::Word { .. }))
                    .map(|_| parameter.kind),
                number: element.and_then(|element| element.number),
                twin: element.and_then(|element| twin_of(element.number?)),
                size: element.map_or(0, |element| element.size),
                align: parameter.data.align(),
                may_write: may_write(parameter),
                accepted: Accepted::default(),
            }
        };
        signature.parameters.iter().map(usual).collect()
    }

    #[inline(always)]
    pub(crate) fn is_value(&self, element: &Element, bytes: &[u8]) -> bool {
        self.kind == Some(ParameterKind::Value)
            && (self.has_type(element) || self.fits_despite_sign(element, bytes))
    }

    #[inline(always)]
    fn fits_despite_sign(&self, element: &Element, bytes: &[u8]) -> bool {
        let top = if cfg!(target_endian = "little") { bytes.last() } else { bytes.first() };
        matches!(element.number, Some((scalar, 1)) if self.twin == Some(scalar))
            && self.size == element.size
            && top.is_some_and(|&byte| byte < 0x80)
    }

    #[inline(always)]
    pub(crate) fn is_buffer(
        &self,
        element: &Element,
        region: &Region<'_>,
        device: &Device,
    ) -> bool {
        self.kind == Some(ParameterKind::Global)
            && self.has_type(element)
            && region.alignment() >= self.align
            && region.allocation.is_plain_on(device)
    }

    #[inline(always)]
    fn has_type(&self, element: &Element) -> bool {
        self.size == element.size
            && ((self.number.is_some() && self.number == element.number)
                || element.is_cast()
                || self.accepted.has(element))
    }
}

fn twin_of(number: (Scalar, u8)) -> Option<Scalar> {
    match number {
        (Scalar::U32, 1) => Some(Scalar::I32),
        (Scalar::U64, 1) => Some(Scalar::I64),
        _ => None,
    }
}

/// Whether it is a pointer that is known not to be `const`.
pub(crate) fn may_write(parameter: &Parameter) -> bool {
    parameter.kind == ParameterKind::Global && parameter.read_only == Some(false)
}

#[test]
fn each_type_whose_fields_were_accepted_is_usual() {
    let layout = crate::type_layout::<[f32; 6]>();
    let mut parameter = Parameter::new(ParameterKind::Value, crate::data_type::<[f32; 6]>(), "S");
    parameter.layout = Some(layout.clone());
    let signature = Signature::new("k", vec![parameter.clone()], Detail::Types);
    let usual = &Usual::of_each(&signature)[0];
    let elements =
        [Element::of::<[f32; 6]>(), Element::of::<[[f32; 2]; 3]>(), Element::of::<[i32; 6]>()];
    assert_eq!(elements.map(|it| usual.is_value(&it, &[])), [false; 3]);
    assert_eq!(elements.map(|it| usual.accepted.admits(&parameter, &it)), [true, true, false]);
    assert_eq!(elements.map(|it| usual.is_value(&it, &[])), [true, true, false]);
}

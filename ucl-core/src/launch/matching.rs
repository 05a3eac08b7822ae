//! Whether an argument suits a parameter, and if not, what to tell the user.

use super::Passed;
use crate::backend::Access;
use crate::memory::{Region, Texels};
use crate::size::Bytes;
use crate::types::{Accepted, Element, compare_fields};
use crate::{DataType, Detail, DeviceInfo, Parameter, ParameterKind, Sampler, Scalar, Signature};

/// Why an argument does not suit its parameter.
#[derive(Clone, Copy)]
pub(super) enum Mismatch {
    Kind,
    Type,
    Size {
        wanted: usize,
        passed: usize,
    },
    Fields,
    Range,
    Padded,
    Partial {
        size: usize,
    },
    Length {
        lanes: usize,
    },
    Alignment {
        wanted: usize,
        passed: usize,
    },
    Pinned,
    Hint(Access),
    TooLarge {
        limit: u64,
    },
    Texel(Scalar),
    /// An image or a sampler that is passed in the wrong way.
    Usage(&'static str),
}

type Verdict = Result<(), Mismatch>;

#[inline]
pub(super) fn check(
    signature: &Signature,
    parameter: &Parameter,
    accepted: &Accepted,
    passed: &Passed<'_>,
    device: &DeviceInfo,
) -> Verdict {
    use ParameterKind::{Constant, Global, Local, Sampler, Value};
    if signature.detail < Detail::Types {
        return check_untyped(parameter.data, passed);
    }
    match (parameter.kind, *passed) {
        (Value, Passed::Image { texels, mutable, sampler }) if parameter.is_direct => {
            check_object(texels, mutable, sampler)?;
            match (parameter.read_only, mutable) {
                (Some(true), true) => Err(Mismatch::Usage(" as a surface, for a texture object")),
                (Some(false), false) => Err(Mismatch::Usage(" as a texture, for a surface object")),
                _ => Ok(()),
            }
        }
        (Value, _) if parameter.is_direct => {
            Err(Mismatch::Usage(", for a texture or surface object"))
        }
        (Value, Passed::Value { bytes, element }) => {
            check_value(parameter, accepted, element, bytes)
        }
        (Global | Constant, Passed::Memory { region, element, mutable }) => {
            check_memory(region, mutable)?;
            check_pointee(
                parameter,
                accepted,
                element,
                region.layout.width | if region.layout.rows > 1 { region.layout.pitch } else { 0 },
            )?;
            if region.alignment() < parameter.data.align().min(128) && region.bytes() > 0 {
                return Err(Mismatch::Alignment {
                    wanted: parameter.data.align(),
                    passed: region.alignment(),
                });
            }
            if parameter.kind == Constant && region.extent() as u64 > device.max_constant_memory {
                return Err(Mismatch::TooLarge { limit: device.max_constant_memory });
            }
            let unreadable = region.allocation.block.access == Access::WriteOnly
                && parameter.read_only == Some(true);
            if unreadable { Err(Mismatch::Hint(Access::WriteOnly)) } else { Ok(()) }
        }
        (Global | Constant, Passed::Null) => Ok(()),
        (Local, Passed::Local { len, element }) => {
            check_pointee(parameter, accepted, element, len.wrapping_mul(element.size))
        }
        (kind, Passed::Image { texels, mutable, sampler }) if kind == texels.kind => {
            if sampler.is_some() {
                return Err(Mismatch::Usage(
                    " with a sampler, which is an argument of its own here",
                ));
            } else if !mutable && parameter.read_only == Some(false) {
                return Err(Mismatch::Usage(" as `&`; pass it as `&mut`"));
            }
            check_memory(texels.memory.region(), mutable)?;
            let suits = parameter.read_as.is_empty() || parameter.read_as.contains(&texels.scalar);
            suits.then_some(()).ok_or(Mismatch::Texel(texels.scalar))
        }
        (Value, Passed::Image { texels, mutable, sampler })
            if !signature.portable && is_handle(parameter.data) =>
        {
            check_object(texels, mutable, sampler)
        }
        (Sampler, Passed::Sampler(sampler)) => {
            if sampler.blends() && parameter.read_as.iter().any(|scalar| !scalar.is_float()) {
                return Err(Mismatch::Usage(
                    " that blends, and the kernel reads integers through it",
                ));
            }
            let repeats = Mismatch::Usage(" that repeats without normalised coordinates");
            sampler.is_defined().then_some(()).ok_or(repeats)
        }
        _ => Err(Mismatch::Kind),
    }
}

/// Checks the little that PTX or a foreign binary tells.
pub(super) fn check_untyped(data: DataType, passed: &Passed<'_>) -> Verdict {
    let takes_address = matches!(
        data,
        DataType::Unknown | DataType::Word { size: 8 } | DataType::Record { size: 8, .. }
    );
    match *passed {
        Passed::Value { element, .. } => {
            let number = element.number.filter(|_| !element.is_cast());
            let is_float = number.map(|(scalar, lanes)| scalar.is_float() && lanes == 1);
            match data {
                DataType::Number { scalar, .. }
                    if is_float.is_some_and(|float| float != scalar.is_float()) =>
                {
                    Err(Mismatch::Type)
                }
                DataType::Word { .. } if is_float == Some(true) => Err(Mismatch::Type),
                _ => data.size().map_or(Ok(()), |size| same_size(size, element)),
            }
        }
        Passed::Memory { region, mutable, .. } if takes_address => check_memory(region, mutable),
        Passed::Null if takes_address => Ok(()),
        Passed::Image { texels, mutable, sampler } if takes_address => {
            check_object(texels, mutable, sampler)
        }
        Passed::Local { .. } | Passed::Sampler(_) if data == DataType::Unknown => Ok(()),
        _ => Err(Mismatch::Kind),
    }
}

/// The rules of CUDA's texture and surface objects.
fn check_object(texels: &Texels, mutable: bool, sampler: Option<Sampler>) -> Verdict {
    match sampler {
        _ if texels.kind == ParameterKind::Texture && (mutable || sampler.is_some()) => {
            Err(Mismatch::Usage(" as a surface or with a sampler, which only an image can be"))
        }
        Some(sampler) if sampler.blends() && !texels.scalar.is_float() => {
            Err(Mismatch::Usage(" of integers with a sampler that blends"))
        }
        Some(sampler) if !sampler.is_defined() => {
            Err(Mismatch::Usage(" with a sampler that repeats without normalised coordinates"))
        }
        _ => Ok(()),
    }
}

fn is_handle(data: DataType) -> bool {
    matches!(data, DataType::Number { scalar: Scalar::U64, lanes: 1, .. })
}

#[inline]
fn check_memory(region: Region<'_>, mutable: bool) -> Verdict {
    if region.is_pinned() {
        Err(Mismatch::Pinned)
    } else if mutable && region.allocation.block.access == Access::ReadOnly {
        Err(Mismatch::Hint(Access::ReadOnly))
    } else {
        Ok(())
    }
}

#[inline]
fn check_value(
    parameter: &Parameter,
    accepted: &Accepted,
    element: Element,
    bytes: &[u8],
) -> Verdict {
    match (parameter.data, element.number) {
        (data, _) if element.is_cast() => {
            data.size().map_or(Ok(()), |size| same_size(size, element))
        }
        (DataType::Number { scalar, lanes, size, .. }, Some((passed, passed_lanes))) => {
            if !same_but_for_sign(scalar, passed) || !same_lanes(lanes, passed_lanes) {
                return Err(Mismatch::Type);
            }
            same_size(size, element)?;
            let top_byte = if cfg!(target_endian = "little") { scalar.size() - 1 } else { 0 };
            let fits =
                scalar == passed || bytes.chunks(scalar.size()).all(|lane| lane[top_byte] < 0x80);
            if fits { Ok(()) } else { Err(Mismatch::Range) }
        }
        _ => check_record(parameter, accepted, element),
    }
}

/// `extent` is a multiple of the vector's size if the memory holds whole vectors.
#[inline]
fn check_pointee(
    parameter: &Parameter,
    accepted: &Accepted,
    element: Element,
    extent: usize,
) -> Verdict {
    match (parameter.data, element.number) {
        (data, _) if element.is_cast() => match data.size() {
            Some(size) if !extent.is_multiple_of(size) => Err(Mismatch::Partial { size }),
            _ => Ok(()),
        },
        (DataType::Number { scalar, lanes, size, .. }, Some((passed, passed_lanes))) => {
            // Bytes have no sign worth refusing.
            if scalar != passed && !(scalar.size() == 1 && passed.size() == 1) {
                Err(Mismatch::Type)
            } else if lanes == 1 {
                Ok(())
            } else if passed_lanes == 1 && lanes * scalar.size() != size {
                Err(Mismatch::Padded)
            } else if passed_lanes == 1 {
                extent
                    .is_multiple_of(size)
                    .then_some(())
                    .ok_or(Mismatch::Length { lanes: size / scalar.size() })
            } else if same_lanes(lanes, passed_lanes) {
                same_size(size, element)
            } else {
                Err(Mismatch::Type)
            }
        }
        _ => check_record(parameter, accepted, element),
    }
}

/// A struct on either side matches by its fields, but a lone number is no struct.
fn check_record(parameter: &Parameter, accepted: &Accepted, element: Element) -> Verdict {
    let Some(size) = parameter.data.size() else { return Ok(()) };
    if let (DataType::Record { .. }, Some((_, 1))) = (parameter.data, element.number) {
        return Err(Mismatch::Type);
    }
    same_size(size, element)?;
    if accepted.admits(parameter, &element) { Ok(()) } else { Err(Mismatch::Fields) }
}

#[inline]
fn same_but_for_sign(a: Scalar, b: Scalar) -> bool {
    a == b || (a.size() == b.size() && !a.is_float() && !b.is_float())
}

/// A 3-vector is laid out as a 4-vector.
#[inline]
fn same_lanes(lanes: usize, passed: u8) -> bool {
    lanes == usize::from(passed) || (lanes, passed) == (3, 4)
}

#[inline]
fn same_size(wanted: usize, element: Element) -> Verdict {
    if wanted == element.size {
        Ok(())
    } else {
        Err(Mismatch::Size { wanted, passed: element.size })
    }
}

/// Names a parameter, counting from 1: "argument 2 `x`".
pub(crate) fn position(index: usize, parameter: Option<&Parameter>) -> String {
    match parameter.and_then(|parameter| parameter.name.as_ref()) {
        Some(name) => format!("argument {} `{name}`", index + 1),
        None => format!("argument {}", index + 1),
    }
}

#[cold]
pub(super) fn describe(
    mismatch: Mismatch,
    index: usize,
    parameter: Option<&Parameter>,
    passed: &Passed<'_>,
) -> String {
    let what = match *passed {
        Passed::Value { element, .. } => with_article(element),
        Passed::Memory { element, .. } => format!("a buffer of `{element}`"),
        Passed::Null => "a null pointer".into(),
        Passed::Local { element, .. } => format!("local memory of `{element}`"),
        Passed::Image { texels, .. } => match texels.kind {
            ParameterKind::Texture => "a texture".into(),
            kind => format!("a {}D image", kind.image_axes().unwrap_or(1)),
        },
        Passed::Sampler(_) => "a sampler".into(),
    };
    let reason = match mismatch {
        Mismatch::Kind => String::new(),
        Mismatch::Type => {
            parameter.and_then(|parameter| conversion(parameter, passed)).unwrap_or_default()
        }
        Mismatch::Size { wanted, passed } => {
            format!(": the kernel's type has {wanted} bytes and the host's has {passed}")
        }
        Mismatch::Fields => {
            let compared = parameter.zip({ *passed }.element_mut().copied());
            let why = compared.and_then(|(it, element)| compare_fields(it, &element).err());
            format!(": {}", why.unwrap_or_default())
        }
        Mismatch::Padded => {
            ": a 3-vector takes the room of 4 numbers; use a type of `ucl::vector` such as \
             `Float3`, or read packed numbers with `vload3`"
                .into()
        }
        Mismatch::Partial { size } => format!(" that is not whole elements of {size} bytes"),
        Mismatch::Range => " whose value does not fit".into(),
        Mismatch::Length { lanes } => format!(" whose length is not a multiple of {lanes}"),
        Mismatch::Alignment { wanted, passed } => {
            format!(" that is aligned to {passed} bytes; it needs an alignment of {wanted}")
        }
        Mismatch::Pinned => {
            " that is pinned host memory; copy it to a device buffer, or use managed memory".into()
        }
        Mismatch::Hint(Access::ReadOnly) => " as `&mut` that was allocated read-only".into(),
        Mismatch::Hint(_) => " that was allocated write-only".into(),
        Mismatch::TooLarge { limit } => format!(
            " that exceeds the {} of constant memory; make it `__global const`",
            Bytes(limit)
        ),
        Mismatch::Texel(scalar) => {
            let read = parameter.and_then(|it| it.read_as.first()).map_or("", |it| it.rust_name());
            let is_written = parameter.is_some_and(|it| it.read_only == Some(false));
            let verb = if is_written { "writes" } else { "reads" };
            format!(" whose texels are `{}`; the kernel {verb} `{read}`", scalar.rust_name())
        }
        Mismatch::Usage(why) => why.into(),
    };
    let wanted = parameter
        .map(|parameter| format!(" is `{}`, but", parameter.type_name))
        .unwrap_or(":".into());
    format!("{}{wanted} {what} was passed{reason}", position(index, parameter))
}

/// Advice for the commonest mistake: a length for an integer of another width.
fn conversion(parameter: &Parameter, passed: &Passed<'_>) -> Option<String> {
    let (DataType::Number { scalar, lanes: 1, .. }, Passed::Value { element, .. }) =
        (parameter.data, passed)
    else {
        return None;
    };
    let (given, lanes) = element.number?;
    (lanes == 1 && !given.is_float() && !scalar.is_float())
        .then(|| format!("; convert it to `{}`", scalar.rust_name()))
}

fn with_article(element: Element) -> String {
    let name = element.to_string();
    format!(
        "{} `{name}`",
        if name.starts_with(['f', 'i', 'A', 'E', 'I', 'O']) { "an" } else { "a" }
    )
}

//! Integers of a given type as the values of defines.

use crate::Scalar;

/// Whether `long` has 32 bits for this system's C++ compilers, NVRTC among them.
pub(crate) const HAS_NARROW_LONG: bool = cfg!(windows);

/// Portable source for `value`, which `scalar` holds, with that type. It also works in `#if`.
pub fn spell_integer(value: i128, scalar: Scalar) -> String {
    match scalar {
        // The digits of the lowest value are past the highest.
        Scalar::I32 if value == i32::MIN.into() => format!("({} - 1)", value + 1),
        Scalar::I64 if value == i64::MIN.into() => format!("({}L - 1)", value + 1),
        Scalar::I32 => value.to_string(),
        Scalar::U32 => format!("{value}u"),
        Scalar::I64 => format!("{value}L"),
        Scalar::U64 => format!("{value}uL"),
        // These have no literals. `#if` reads a type's name as 0, and so the cast as a sum.
        _ => format!("(({}){value:+})", scalar.kernel_name()),
    }
}

/// The plain number in what [`spell_integer`] wrote, and its type.
pub fn read_integer(text: &str) -> Option<(&str, Scalar)> {
    use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
    let plain = text.trim_matches(|c: char| !c.is_ascii_digit() && c != '-');
    let value = plain.parse().ok()?;
    let spells = |scalar: &Scalar| spell_integer(value, *scalar) == text;
    Some((plain, [I32, U32, I64, U64, I8, U8, I16, U16].into_iter().find(spells)?))
}

/// A define's value for CUDA C++, if that differs, and a declaration that it needs.
pub(crate) fn for_cuda(text: &str) -> Option<(String, String)> {
    let (plain, scalar) = read_integer(text)?;
    let meaning = match scalar {
        Scalar::I8 => "signed char",
        Scalar::U8 => "unsigned char",
        Scalar::U16 => "unsigned short",
        Scalar::I64 | Scalar::U64 if HAS_NARROW_LONG => {
            return Some((format!("{text}L"), "".into()));
        }
        _ => return None,
    };
    let (name, sign) = (scalar.kernel_name(), if plain.starts_with('-') { "" } else { "+" });
    Some((format!("((ucl_{name}){sign}{plain})"), format!("typedef {meaning} ucl_{name};\n")))
}

//! One number, to and from a kernel's scalar types.

use std::fmt;

use half::f16;

use super::refusal::{refusal, require};
use crate::{Result, Scalar};

/// Whether a number may become the nearest one of a floating-point type.
#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    Allowed,
    /// With the words for how the user allows it.
    Refused(fn(Scalar) -> String),
}

/// A value of any scalar type, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    /// Kept apart so that it prints with no more digits than it has.
    Single(f32),
    Double(f64),
}

impl Number {
    /// The `scalar` that `bytes` start with.
    pub fn read(bytes: &[u8], scalar: Scalar) -> Self {
        macro_rules! get {
            ($number:ty) => {
                bytemuck::pod_read_unaligned::<$number>(&bytes[..size_of::<$number>()])
            };
        }
        match scalar {
            Scalar::I8 => Self::Integer(get!(i8).into()),
            Scalar::U8 => Self::Integer(get!(u8).into()),
            Scalar::I16 => Self::Integer(get!(i16).into()),
            Scalar::U16 => Self::Integer(get!(u16).into()),
            Scalar::I32 => Self::Integer(get!(i32).into()),
            Scalar::U32 => Self::Integer(get!(u32).into()),
            Scalar::I64 => Self::Integer(get!(i64).into()),
            Scalar::F16 => Self::Single(f16::from_bits(get!(u16)).to_f32()),
            Scalar::F32 => Self::Single(get!(f32)),
            Scalar::F64 => Self::Double(get!(f64)),
            _ => Self::Integer(get!(u64).into()),
        }
    }

    /// Appends it to `bytes` as a `scalar`, which must hold it exactly, unless that is a
    /// floating-point type and rounding is allowed.
    pub fn write(self, bytes: &mut Vec<u8>, scalar: Scalar, rounding: Rounding) -> Result<()> {
        let start = bytes.len();
        let whole = self.whole().unwrap_or(0);
        match scalar {
            Scalar::F16 => bytes.extend(f16::from_f64(self.to_f64()).to_ne_bytes()),
            Scalar::F32 => bytes.extend(self.to_f32().to_ne_bytes()),
            Scalar::F64 => bytes.extend(self.to_f64().to_ne_bytes()),
            Scalar::I8 | Scalar::U8 => bytes.push(whole as u8),
            Scalar::I16 | Scalar::U16 => bytes.extend((whole as u16).to_ne_bytes()),
            Scalar::I32 | Scalar::U32 => bytes.extend((whole as u32).to_ne_bytes()),
            _ => bytes.extend((whole as u64).to_ne_bytes()),
        }
        let stored = Self::read(&bytes[start..], scalar);
        let (given, got) = (self.to_f64(), stored.to_f64());
        if (given == got && self.whole() == stored.whole()) || (given.is_nan() && got.is_nan()) {
            return Ok(());
        }
        let name = scalar.kernel_name();
        require!(scalar.is_float() && got.is_finite(), Overflow, "`{name}` cannot hold {self}");
        let Rounding::Refused(advice) = rounding else { return Ok(()) };
        Err(refusal!(Overflow, "`{name}` cannot hold {self} exactly; to round, {}", advice(scalar)))
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Single(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    fn to_f32(self) -> f32 {
        match self {
            Self::Integer(value) => value as f32,
            _ => self.to_f64() as f32,
        }
    }

    fn whole(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            _ => Some(self.to_f64() as i128).filter(|&whole| whole as f64 == self.to_f64()),
        }
    }
}

/// The shortest text that reads back as the same value.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}

/// JSON has no numbers that are not finite, so those are strings that Python's `float` and
/// JavaScript's `Number` read.
impl serde::Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (*self, self.to_f64()) {
            (_, f64::INFINITY) => to.serialize_str("Infinity"),
            (_, f64::NEG_INFINITY) => to.serialize_str("-Infinity"),
            (_, value) if value.is_nan() => to.serialize_str("NaN"),
            (Self::Integer(value), _) => to.serialize_i128(value),
            (Self::Single(value), _) => to.serialize_f32(value),
            (Self::Double(value), _) => to.serialize_f64(value),
        }
    }
}

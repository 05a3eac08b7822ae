//! What the algorithms know of an argument.

use std::fmt;

use smallvec::SmallVec;

use crate::{DataType, DynType, Error, ErrorKind, Result, Scalar};

/// The widest load of a GPU, in bytes.
pub(super) const VECTOR_BYTES: usize = 16;

pub(super) type Operands = SmallVec<[Operand; 4]>;

/// What the generated code has to know of an argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Operand {
    pub role: Role,
    pub is_mutable: bool,
    pub element: Element,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The same for every index.
    Value,
    /// A buffer, of which the code sees one element.
    Stream,
    /// A buffer that the code indexes by itself.
    Array,
}

/// A type's size, and its scalar and lanes unless it is a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element {
    pub size: usize,
    pub number: Option<(Scalar, usize)>,
}

impl Element {
    pub fn of<T: crate::Pod>() -> Self {
        Self::from(crate::data_type::<T>())
    }

    /// Its scalar, if it is one number.
    pub fn scalar(self) -> Option<Scalar> {
        self.number.filter(|&(_, lanes)| lanes == 1).map(|it| it.0)
    }

    /// Its scalar, if it is one integer.
    pub fn integer(self) -> Option<Scalar> {
        self.scalar().filter(|scalar| !scalar.is_float())
    }

    /// Its scalar, if it is one `f32` or `f64`.
    pub fn real(self) -> Option<Scalar> {
        self.scalar().filter(|scalar| matches!(scalar, Scalar::F32 | Scalar::F64))
    }

    /// One of its lanes, unless it is a struct.
    pub fn lane(self) -> Self {
        self.number
            .map_or(self, |(scalar, _)| Self { size: scalar.size(), number: Some((scalar, 1)) })
    }

    /// Its scalar, if it is three numbers without the gap that a kernel's vector has after them.
    pub fn packed(self) -> Option<Scalar> {
        self.number
            .filter(|&(scalar, lanes)| lanes == 3 && self.size == 3 * scalar.size())
            .map(|it| it.0)
    }

    /// Its name in the kernel language, which only the user knows for a struct.
    pub fn name(self) -> Option<String> {
        self.number.map(|(scalar, lanes)| match lanes {
            1 => scalar.kernel_name().into(),
            _ => format!("{}{lanes}", scalar.kernel_name()),
        })
    }
}

impl From<DataType> for Element {
    fn from(data: DataType) -> Self {
        let number = match data {
            DataType::Number { scalar, lanes, .. } => Some((scalar, lanes)),
            _ => None,
        };
        Self { size: data.size().unwrap_or(0), number }
    }
}

/// Many of it, in a message.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Some((scalar, 1)) => write!(f, "`{}`", scalar.rust_name()),
            Some((scalar, lanes)) => write!(f, "vectors of {lanes} `{}`", scalar.rust_name()),
            None => write!(f, "structs of {} bytes", self.size),
        }
    }
}

/// What the traits `Number` and `Real` ask.
pub(super) fn require_number(element: DynType, is_real: bool) -> Result<()> {
    match element.as_scalar() {
        Some(Scalar::F32 | Scalar::F64) => Ok(()),
        Some(scalar) if !scalar.is_float() && !is_real => Ok(()),
        _ => {
            let integers = if is_real { "" } else { "integers, " };
            Err(refusal(format!("it takes {integers}`f32` or `f64`, not `{element}`")))
        }
    }
}

pub(super) fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, message)
}

/// The least and greatest value of an integer type.
pub(super) fn range(integer: Scalar) -> (i128, i128) {
    let values = 1 << (8 * integer.size());
    let is_signed = matches!(integer, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64);
    if is_signed { (-values / 2, values / 2 - 1) } else { (0, values - 1) }
}

/// The integer type of so many bytes that has no sign.
pub(super) fn unsigned(size: usize) -> Scalar {
    match size {
        8 => Scalar::U64,
        4 => Scalar::U32,
        2 => Scalar::U16,
        _ => Scalar::U8,
    }
}

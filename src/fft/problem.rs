//! All that a plan depends on, and the rules that it has to meet.

use super::options::{Direction, Method, Norm};
use crate::{DataType, DeviceInfo, Error, ErrorKind, Result, Scalar};

/// The most elements of one transform, so that strides have 32 bits.
const LARGEST: usize = 1 << 31;

pub(super) fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

/// A type that can be transformed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sample {
    pub is_double: bool,
    pub is_real: bool,
}

impl Sample {
    pub fn new(data: DataType, owner: &str) -> Result<Self> {
        match data {
            DataType::Number {
                scalar: scalar @ (Scalar::F32 | Scalar::F64),
                lanes: lanes @ 1..=2,
                ..
            } => Ok(Self { is_double: scalar == Scalar::F64, is_real: lanes == 1 }),
            _ => Err(refusal(format!(
                "{owner} has to hold `f32`, `f64`, or complex numbers of those"
            ))),
        }
    }

    pub fn complex(self) -> Self {
        Self { is_real: false, ..self }
    }

    pub fn size(self) -> usize {
        4 << (usize::from(self.is_double) + usize::from(!self.is_real))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Problem {
    /// Ones stand for the axes that it lacks.
    pub lengths: [usize; 3],
    pub batch: usize,
    pub signal: Sample,
    pub direction: Direction,
    pub norm: Norm,
    pub method: Method,
}

impl Problem {
    /// The elements of one signal.
    pub fn points(&self) -> usize {
        self.lengths.iter().product()
    }

    /// The rows of all signals.
    pub fn rows(&self) -> usize {
        self.batch * self.lengths[0] * self.lengths[1]
    }

    /// The elements in a row of the spectrum.
    pub fn modes(&self) -> usize {
        if self.signal.is_real { self.lengths[2] / 2 + 1 } else { self.lengths[2] }
    }

    pub fn signal_bytes(&self) -> usize {
        self.rows() * self.lengths[2] * self.signal.size()
    }

    pub fn spectrum_bytes(&self) -> usize {
        self.rows() * self.modes() * self.signal.complex().size()
    }

    pub fn is_inverse(&self) -> bool {
        self.direction == Direction::Inverse
    }

    pub fn scale(&self) -> f64 {
        self.norm.scale(self.direction, self.points())
    }

    pub fn check_lengths(lengths: [usize; 3]) -> Result<()> {
        match lengths.into_iter().try_fold(1_usize, usize::checked_mul) {
            _ if lengths.contains(&0) => Err(refusal("a length is 0")),
            Some(..=LARGEST) => Ok(()),
            _ => Err(refusal(format!("one transform can have {LARGEST} elements at most"))),
        }
    }

    pub fn require_fit(&self, device: &DeviceInfo) -> Result<()> {
        let bytes = self.batch.checked_mul(self.points() * self.signal.size());
        if self.signal.is_double && !device.fp64 {
            Err(Error::new(ErrorKind::Unsupported, format!("{device} has no `double`; use `f32`")))
        } else if bytes.is_none_or(|bytes| bytes as u64 > device.max_allocation) {
            Err(Error::new(ErrorKind::OutOfMemory, format!("{device} has no buffer that large")))
        } else {
            Ok(())
        }
    }
}

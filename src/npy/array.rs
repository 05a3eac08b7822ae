//! Numbers in row-major order, and their layout in a kernel's elements.

use super::dtype::{Structured, of_number};
use super::literal::Literal;
use super::number::{Number, Rounding};
use super::refusal::refusal;
use crate::{Result, Scalar};

/// Scalars in the host's byte order, with no padding.
#[derive(Clone, Debug)]
pub struct Array {
    pub scalar: Scalar,
    pub bytes: Vec<u8>,
    /// Its shape in NumPy.
    pub shape: Vec<u64>,
    pub grouping: Grouping,
}

/// What one element is to NumPy.
#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Scalars,
    Complex,
    /// A structured type, held as its bytes.
    Records(Structured),
    /// The same, for structs that were given as plain numbers.
    Fields(Structured),
}

impl Grouping {
    pub(super) fn descr(&self, scalar: Scalar) -> Literal {
        match self {
            Self::Scalars => of_number(scalar, 1),
            Self::Complex => of_number(scalar, 2),
            Self::Records(dtype) | Self::Fields(dtype) => dtype.descr.clone(),
        }
    }

    /// A shape as one of numbers, with an axis for the parts of a complex one.
    pub(super) fn axes(&self, shape: &[u64]) -> Vec<u64> {
        shape.iter().copied().chain((*self == Self::Complex).then_some(2)).collect()
    }
}

impl Array {
    pub fn zeros(scalar: Scalar, shape: Vec<u64>) -> Result<Self> {
        let size = byte_count(&shape, scalar.size())?;
        let mut bytes = room_for(size)?;
        bytes.resize(size, 0);
        Ok(Self { scalar, bytes, shape, grouping: Grouping::Scalars })
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.scalar.size()
    }

    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        self.bytes.chunks_exact(self.scalar.size()).map(|bytes| Number::read(bytes, self.scalar))
    }

    pub fn axes(&self) -> Vec<u64> {
        self.grouping.axes(&self.shape)
    }

    /// The same numbers as `scalar`s; see [`Number::write`].
    pub fn convert(self, scalar: Scalar, rounding: Rounding) -> Result<Self> {
        if scalar == self.scalar {
            return Ok(self);
        }
        let mut bytes = room_for(self.count() * scalar.size())?;
        for (index, number) in self.numbers().enumerate() {
            number
                .write(&mut bytes, scalar, rounding)
                .map_err(|error| error.about(format!("value {index}")))?;
        }
        Ok(Self { scalar, bytes, ..self })
    }
}

/// The axes before the last ones, if those hold exactly `count` numbers.
pub fn axes_of_rows(shape: &[u64], count: usize) -> Option<&[u64]> {
    let splits = (0..=shape.len()).rev().map(|at| shape.split_at(at));
    splits.into_iter().find(|it| byte_count(it.1, 1).is_ok_and(|len| len == count)).map(|it| it.0)
}

/// The shape of the vectors or structs, each of `count` numbers, in an array of `shape`. Only a flat
/// array is regrouped.
pub fn group(shape: &[u64], count: usize, noun: &str) -> Result<Vec<u64>> {
    match (shape, axes_of_rows(shape, count)) {
        (&[len], _) if len.is_multiple_of(count as u64) => Ok(vec![len / count as u64]),
        (_, Some(axes)) => Ok(axes.into()),
        ([_, .., row], _) => {
            Err(refusal!(Invalid, "its rows have {row} numbers, but each {noun} has {count}"))
        }
        _ => {
            let len = shape.first().unwrap_or(&1);
            Err(refusal!(Invalid, "{len} numbers are not whole {noun}s of {count}"))
        }
    }
}

/// The size of an array of `shape`.
pub fn byte_count(shape: &[u64], item_size: usize) -> Result<usize> {
    let times = |size: usize, &length: &u64| size.checked_mul(length.try_into().ok()?);
    shape
        .iter()
        .try_fold(item_size, times)
        .ok_or_else(|| refusal!(Format, "the array is too large to address"))
}

/// An empty vector, or an error where a failed allocation would end the process.
pub fn room_for(size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(size)
        .map_err(|_| refusal!(OutOfMemory, "there is no memory for {size} bytes"))?;
    Ok(bytes)
}

/// Elements of `from` bytes as elements of `to` bytes, cut short or padded with zeros.
pub fn restride(bytes: &[u8], from: usize, to: usize) -> Vec<u8> {
    let mut result = vec![0; bytes.len() / from * to];
    let kept = from.min(to);
    for (source, target) in bytes.chunks_exact(from).zip(result.chunks_exact_mut(to)) {
        target[..kept].copy_from_slice(&source[..kept]);
    }
    result
}

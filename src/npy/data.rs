//! An array on its way to a file.

use std::io::Write;
use std::path::Path;

use bytemuck::Pod;

use super::array::{Array, byte_count, restride};
use super::dtype::{Structured, of_number};
use super::header::{MAGIC, encode};
use super::literal::Literal;
use super::pieces::{PIECE_BYTES, Shaped, blocks};
use super::refusal::{refusal, require, unwritable};
use crate::{DataType, DynType, FileKind, MatrixView, Queue, Result, Scalar, TypeLayout};

/// The kind of file that [`save`] writes, and may replace.
pub const NPY: FileKind = FileKind::new("a NumPy array", |start| start.starts_with(MAGIC));

/// Writes one array as a `.npy` file. The old file stays unless the new one is whole.
pub fn save(path: impl AsRef<Path>, data: Data<'_>) -> Result<()> {
    let mut file = NPY.create(&path)?;
    let subject = || format!("cannot write {}", path.as_ref().display());
    data.write_to(&mut file).map_err(|error| error.about(subject()))?;
    file.finish()
}

/// Elements to save, with their shape.
///
/// A vector adds an axis for its lanes, and a struct becomes a structured dtype.
#[derive(Clone)]
#[must_use]
pub struct Data<'a> {
    bytes: Bytes<'a>,
    element: DynType,
    shape: Vec<u64>,
    is_complex: bool,
    /// One that is given for the bytes, in place of the element's.
    descr: Option<Literal>,
}

#[derive(Clone, Copy)]
enum Bytes<'a> {
    Host(&'a [u8]),
    Device(&'a Queue, MatrixView<'a, u8>),
}

/// The bytes of a vector in memory and in a file, if they differ, as a `float3`'s do.
type Padding = Option<(usize, usize)>;

impl<'a> Data<'a> {
    /// A buffer, a matrix or a view, as the work so far leaves it. Saving waits for that work, and
    /// fails if the elements came from work that failed.
    pub fn device<M: Shaped>(queue: &'a Queue, memory: &'a M) -> Self {
        let (element, shape) = memory.type_and_shape();
        Self::new::<M::Element>(Bytes::Device(queue, memory.byte_rows()), element, &shape)
    }

    /// The host's elements.
    pub fn host<T: Pod>(elements: &'a [T]) -> Self {
        let bytes = bytemuck::try_cast_slice(elements).unwrap_or_default();
        Self::new::<T>(Bytes::Host(bytes), DynType::of::<T>(), &[elements.len()])
    }

    /// One value, such as the number of a step, as an array with no axes.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self::host(std::slice::from_ref(value)).shape(&[])
    }

    /// The host's elements of a type that is known only at run time.
    pub fn bytes(element: DynType, bytes: &'a [u8]) -> Self {
        Self::new::<u8>(Bytes::Host(bytes), element, &[bytes.len() / element.size().max(1)])
    }

    fn new<T: Pod>(bytes: Bytes<'a>, element: DynType, shape: &[usize]) -> Self {
        let is_complex = std::any::type_name::<T>().starts_with("num_complex::Complex<");
        Self { bytes, element, shape: Vec::new(), is_complex, descr: None }.shape(shape)
    }

    /// Gives the elements another shape, whose last axis varies fastest.
    pub fn shape(self, lengths: &[usize]) -> Self {
        Self { shape: lengths.iter().map(|&length| length as u64).collect(), ..self }
    }

    /// Saves vectors of two `f32` or `f64` as complex numbers, as those of `num-complex` are anyway.
    pub fn complex(self) -> Self {
        Self { is_complex: true, ..self }
    }

    /// For the Python package, which has NumPy's own `descr` for the bytes and the shape.
    #[doc(hidden)]
    pub fn described(self, descr: &str) -> Result<Self> {
        Ok(Self { descr: Some(Literal::parse(descr)?), ..self })
    }

    /// Writes it as a `.npy` file's contents.
    pub fn write_to(&self, to: &mut dyn Write) -> Result<()> {
        let (header, padding) = match &self.descr {
            Some(descr) => (encode(descr, &self.shape)?, None),
            None => self.header()?,
        };
        to.write_all(&header).map_err(unwritable)?;
        let each = padding.map_or(1, |(padded, _)| padded);
        let (len, step) = (self.bytes.len(), PIECE_BYTES / each * each);
        let mut room = Vec::new();
        for start in (0..len).step_by(step) {
            let piece = self.bytes.piece(start, step.min(len - start), &mut room)?;
            let packed = padding.map(|(padded, packed)| restride(piece, padded, packed));
            to.write_all(packed.as_deref().unwrap_or(piece)).map_err(unwritable)?;
        }
        to.flush().map_err(unwritable)
    }

    fn header(&self) -> Result<(Vec<u8>, Padding)> {
        let Self { element, shape, .. } = self;
        require!(element.size() > 0, Invalid, "`{element}` has no bytes");
        require!(
            byte_count(shape, element.size()).is_ok_and(|size| size == self.bytes.len()),
            Invalid,
            "{} elements do not have the shape {shape:?}",
            self.bytes.len() / element.size()
        );
        let (layout, mut axes) = (element.layout(), shape.clone());
        if self.is_complex {
            let parts = match layout.numbers()[..] {
                [run] if run.count == 2 && run.end() == element.size() => run.scalar,
                _ => None,
            };
            let Some(scalar @ (Scalar::F32 | Scalar::F64)) = parts else {
                return Err(refusal!(Invalid, "`{element}` is not a complex number"));
            };
            return Ok((encode(&of_number(scalar, 2), shape)?, None));
        }
        let mut inner = &*layout;
        while let TypeLayout::Array { element, len } = inner {
            axes.push(*len as u64);
            inner = element;
        }
        let &TypeLayout::Plain(DataType::Number { scalar, lanes, size, .. }) = inner else {
            return Ok((encode(&Structured::from_layout(&layout).descr, shape)?, None));
        };
        axes.extend((lanes > 1).then_some(lanes as u64));
        let padding = Some((size, lanes * scalar.size())).filter(|sizes| sizes.0 != sizes.1);
        Ok((encode(&of_number(scalar, 1), &axes)?, padding))
    }
}

impl<'a> From<&'a Array> for Data<'a> {
    fn from(array: &'a Array) -> Self {
        let (shape, descr) = (array.shape.clone(), array.grouping.descr(array.scalar));
        Self { shape, descr: Some(descr), ..Self::host(&array.bytes) }
    }
}

impl<'a> Bytes<'a> {
    fn len(self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Device(_, rows) => rows.rows() * rows.columns(),
        }
    }

    fn piece<'r>(self, start: usize, len: usize, room: &'r mut Vec<u8>) -> Result<&'r [u8]>
    where
        'a: 'r,
    {
        let (queue, all) = match self {
            Self::Host(bytes) => return Ok(&bytes[start..][..len]),
            Self::Device(queue, all) => (queue, all),
        };
        room.resize(len, 0);
        for [rows, columns, place] in blocks(start, len, all.columns()) {
            queue.read(&all.block(rows, columns)?, &mut room[place])?;
        }
        Ok(room)
    }
}

//! An array in a file, and reading it as some type.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use rawzip::{FileReader, RangeReader};

use super::array::{Array, Grouping, axes_of_rows, byte_count, group, room_for};
use super::fields::{Moves, places};
use super::header::Header;
use super::number::Rounding;
use super::order::{read_band, skip};
use super::pieces::{PIECE_BYTES, Shaped, blocks};
use super::refusal::{refusal, require, unreadable};
use crate::{Buffer, DynType, Matrix, MemoryMut, Queue, Result, Scalar, Submit, TypeLayout};

/// A file in Fortran's order is read once for each band, which has this many bytes at least.
const BAND_BYTES: usize = 64 << 20;
const MOST_BANDS: usize = 16;

/// The bytes of a `.npy` file, to read any number of times.
pub(super) trait Origin: Send + Sync {
    fn reader(&self) -> Result<Box<dyn Read + '_>>;
}

impl Origin for FileReader {
    fn reader(&self) -> Result<Box<dyn Read + '_>> {
        Ok(Box::new(RangeReader::new(self, 0..i64::MAX as u64)))
    }
}

/// All that came through a pipe after the header.
impl Origin for Vec<u8> {
    fn reader(&self) -> Result<Box<dyn Read + '_>> {
        Ok(Box::new(&self[..]))
    }
}

/// Opens a `.npy` file, and reads its header.
pub fn open(path: impl AsRef<Path>) -> Result<Stored> {
    let name = path.as_ref().display().to_string();
    let opened = File::open(path).map_err(unreadable).and_then(|mut file| {
        let (metadata, header) = (file.metadata().map_err(unreadable)?, Header::read(&mut file)?);
        if metadata.is_file() {
            return Stored::new(&name, header, metadata.len(), Arc::new(FileReader::from(file)));
        }
        let mut data = Vec::new();
        file.take(header.data_bytes as u64).read_to_end(&mut data).map_err(unreadable)?;
        Stored::new(&name, Header { bytes: 0, ..header }, data.len() as u64, Arc::new(data))
    });
    opened.map_err(|error| error.about(name))
}

/// An array in a file, from [`open`] or [`Archive::get`](super::Archive::get).
///
/// It gives its elements in the order of `numpy.ravel` and in this machine's byte order, as any type
/// that holds them exactly. A vector takes the last axis for its lanes, or a complex number. A struct
/// takes fields by their names, or else the last axis for its numbers.
#[derive(Clone)]
#[must_use]
pub struct Stored {
    /// What errors call it.
    name: String,
    header: Header,
    origin: Arc<dyn Origin>,
    rounding: Rounding,
    ignores_shape: bool,
}

impl Stored {
    /// `origin` has `bytes`.
    pub(super) fn new(
        name: &str,
        header: Header,
        bytes: u64,
        origin: Arc<dyn Origin>,
    ) -> Result<Self> {
        let (has, needs) = (bytes.saturating_sub(header.bytes), header.data_bytes as u64);
        require!(has >= needs, Format, "the file ends after {has} of {needs} bytes of data");
        let rounding = Rounding::Refused(|_| "ask for rounding".into());
        Ok(Self { name: name.into(), header, origin, rounding, ignores_shape: false })
    }

    /// Lets a number become the nearest one of a floating-point type that cannot hold it exactly.
    pub fn rounding(self) -> Self {
        Self { rounding: Rounding::Allowed, ..self }
    }

    /// Lets it fill memory of any shape that has as many elements.
    pub fn ignoring_shape(self) -> Self {
        Self { ignores_shape: true, ..self }
    }

    /// The length of each axis, as NumPy has them.
    pub fn shape(&self) -> Vec<usize> {
        lengths(&self.header.shape)
    }

    /// The type of its own elements. A complex number is a vector of two, and a `bool` is a `u8`.
    pub fn element(&self) -> Result<DynType> {
        match &self.header.grouping {
            Grouping::Scalars => Ok(DynType::scalar(self.header.scalar)),
            Grouping::Complex => DynType::vector(self.header.scalar, 2),
            Grouping::Records(dtype) | Grouping::Fields(dtype) => DynType::new(&dtype.layout),
        }
    }

    /// Its shape when it is read as `element`s.
    pub fn shape_as(&self, element: DynType) -> Result<Vec<usize>> {
        self.named(|| Ok(lengths(&self.plan(element, &element.layout())?.0)))
    }

    /// An error unless it fills an array of `element`s of that shape. Where either has fewer than two
    /// axes, only their counts have to agree.
    pub fn require_shape(&self, element: DynType, shape: &[usize]) -> Result<()> {
        let own = self.shape_as(element)?;
        let count = |shape: &[usize]| shape.iter().fold(1, |count, &it| it.saturating_mul(count));
        let is_flat = self.ignores_shape || own.len().min(shape.len()) < 2;
        let suits = own == shape || (is_flat && count(&own) == count(shape));
        let name = &self.name;
        require!(suits, Invalid, "{name}: its shape is {own:?} of `{element}`, not {shape:?}");
        Ok(())
    }

    /// A new buffer with all its elements.
    pub fn load<T: Pod>(&self, queue: &Queue) -> Result<Buffer<T>> {
        // SAFETY: every element is written, or the buffer is dropped.
        let mut buffer = unsafe { queue.uninit(self.count::<T>()?)? };
        self.load_into(queue, &mut buffer).map(|()| buffer)
    }

    /// A new matrix, from an array with two axes.
    pub fn load_matrix<T: Pod>(&self, queue: &Queue) -> Result<Matrix<T>> {
        let (shape, name) = (self.shape_as(DynType::of::<T>())?, &self.name);
        let [rows, columns] = shape[..] else {
            return Err(refusal!(
                Invalid,
                "{name}: its shape is {shape:?}, and a matrix has two axes"
            ));
        };
        let mut matrix = queue.matrix(rows, columns)?;
        self.load_into(queue, &mut matrix).map(|()| matrix)
    }

    /// Replaces the elements of a buffer, matrix or view of [its shape](Self::require_shape). Damaged
    /// data and numbers that do not fit show only on the way, and if some of `to` was written by
    /// then, it is spoiled.
    pub fn load_into(&self, queue: &Queue, to: &mut (impl Shaped + MemoryMut)) -> Result<()> {
        let (element, shape) = to.type_and_shape();
        self.require_shape(element, &shape)?;
        let (mut all, mut has_begun) = (to.byte_rows_mut(), false);
        let outcome = self.read_as(element, &mut |start, piece| {
            has_begun = true;
            blocks(start, piece.len(), all.columns()).try_for_each(|[rows, columns, place]| {
                queue.write(&piece[place], &mut all.block_mut(rows, columns)?)
            })
        });
        if let Some(error) = outcome.as_ref().err().filter(|_| has_begun) {
            // A queue of its own takes this failure, so that no later wait reports it again.
            _ = queue.device().queue().and_then(|own| {
                own.fail_if_set(&own.upload(&[1_u32])?, &mut all, error.clone())?;
                own.finish()
            });
        }
        outcome
    }

    /// Its elements, on the host.
    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        let (count, name) = (self.count::<T>()?, &self.name);
        let mut elements = bytemuck::try_zeroed_vec(count)
            .map_err(|()| refusal!(OutOfMemory, "{name}: the host has no room for it"))?;
        self.read_bytes(DynType::of::<T>(), bytemuck::cast_slice_mut(&mut elements))?;
        Ok(elements)
    }

    /// Its one element.
    pub fn value<T: Pod>(&self) -> Result<T> {
        let mut value = T::zeroed();
        self.read_bytes(DynType::of::<T>(), bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    /// Sets the host's elements, of a type that is known only at run time.
    pub fn read_bytes(&self, element: DynType, to: &mut [u8]) -> Result<()> {
        self.require_shape(element, &[to.len() / element.size().max(1)])?;
        self.read_as(element, &mut |start, piece| {
            to[start..][..piece.len()].copy_from_slice(piece);
            Ok(())
        })
    }

    /// All of it, in its own type.
    #[doc(hidden)]
    pub fn array(&self) -> Result<Array> {
        let Header { scalar, grouping, shape, item_size, data_bytes, .. } = self.header.clone();
        self.named(|| {
            let mut bytes = room_for(data_bytes)?;
            self.read(item_size, &mut |_, piece| {
                bytes.extend_from_slice(piece);
                Ok(())
            })?;
            Ok(Array { scalar, bytes, shape, grouping })
        })
    }

    /// As many zeros of its own type, unless they exceed `most_bytes`.
    #[doc(hidden)]
    pub fn zeros(&self, most_bytes: u64) -> Result<Array> {
        let Header { scalar, grouping, shape, data_bytes: bytes, .. } = self.header.clone();
        let name = &self.name;
        require!(bytes as u64 <= most_bytes, OutOfMemory, "{name}: it is too large for the device");
        Ok(Array { scalar, shape, grouping, ..Array::zeros(Scalar::U8, vec![bytes as u64])? })
    }

    fn count<T: Pod>(&self) -> Result<usize> {
        self.named(|| byte_count(&self.plan(DynType::of::<T>(), crate::type_layout::<T>())?.0, 1))
    }

    fn named<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().map_err(|error| error.about(&self.name))
    }

    /// Its shape as `element`s, and how to make them unless its bytes are such already.
    fn plan<'a>(
        &self,
        element: DynType,
        to: &'a TypeLayout,
    ) -> Result<(Vec<u64>, Option<Moves<'a>>)> {
        let Header { scalar, grouping, shape, .. } = &self.header;
        require!(element.size() > 0, Invalid, "`{element}` has no bytes");
        if let Grouping::Records(dtype) = grouping {
            let differs = dtype.layout.suits(to).is_err();
            return Ok((
                shape.clone(),
                differs.then(|| Moves::by_name(&dtype.layout, to)).transpose()?,
            ));
        }
        let numbers = places(0, to);
        require!(
            *scalar == Scalar::U8 || to.numbers().iter().all(|run| run.scalar.is_some()),
            Invalid,
            "ucl cannot see the fields of `{element}`, so it takes only bytes or structs of its size"
        );
        require!(
            *grouping != Grouping::Complex
                || matches!(numbers[..], [x, y] if x.1.is_float() && y.1.is_float()),
            Invalid,
            "it holds complex numbers, and `{element}` is not two real ones"
        );
        require!(!numbers.is_empty(), Invalid, "`{element}` has no fields");
        let axes = grouping.axes(shape);
        let shape = match axes_of_rows(&axes, numbers.len()) {
            Some(rows) => rows.into(),
            None => group(&axes, numbers.len(), "element")?,
        };
        Ok((shape, Some(Moves::in_order(*scalar, to)).filter(|moves| !moves.change_nothing())))
    }

    /// Gives `take` each piece as `element`s, with the offset of its first byte.
    fn read_as(&self, element: DynType, take: Take<'_>) -> Result<()> {
        let (layout, size) = (element.layout(), element.size());
        self.named(|| {
            let Some(moves) = self.plan(element, &layout)?.1 else { return self.read(size, take) };
            let (mut room, each) = (Vec::new(), moves.from_size);
            self.read(each, &mut |start, piece| {
                let step = (PIECE_BYTES / size).max(1);
                for (first, part) in (start / each..).step_by(step).zip(piece.chunks(step * each)) {
                    room.resize(part.len() / each * size, 0);
                    moves.apply(part, &mut room, first, self.rounding)?;
                    take(first * size, &room)?;
                }
                Ok(())
            })
        })
    }

    /// The same in its own type. A piece has a multiple of `unit` bytes, which are whole items.
    fn read(&self, unit: usize, take: Take<'_>) -> Result<()> {
        let header @ Header { shape, item_size, data_bytes, .. } = &self.header;
        let is_reordered = header.is_fortran && shape.iter().filter(|&&it| it > 1).count() > 1;
        let step = if is_reordered {
            BAND_BYTES.max(data_bytes.div_ceil(MOST_BANDS))
        } else {
            PIECE_BYTES
        };
        let step = step.next_multiple_of(unit);
        let (mut piece, mut file) = (room_for(step.min(*data_bytes))?, self.data()?);
        for start in (0..*data_bytes).step_by(step) {
            piece.resize(step.min(data_bytes - start), 0);
            let outcome = match is_reordered {
                true => {
                    read_band(&mut self.data()?, (shape, *item_size), start / item_size, &mut piece)
                }
                false => file.read_exact(&mut piece),
            };
            outcome.map_err(unreadable)?;
            header.make_native(&mut piece);
            take(start, &piece)?;
        }
        Ok(())
    }

    /// The file from the end of its header on.
    fn data(&self) -> Result<impl Read> {
        let mut file = BufReader::with_capacity(1 << 16, self.origin.reader()?);
        skip(&mut file, self.header.bytes as usize).map_err(unreadable)?;
        Ok(file)
    }
}

type Take<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<()>;

fn lengths(shape: &[u64]) -> Vec<usize> {
    shape.iter().map(|&length| length as usize).collect()
}

impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stored({:?} in {})", self.header.shape, self.name)
    }
}

//! Moving a message between its own memory and the slots that MPI gets, a chunk at a time.

use std::cell::RefCell;
use std::ops::Range;

use ucl::{
    Buffer, Device, Error, ErrorKind, MatrixView, MatrixViewMut, Pinned, Queue, Result, Submit,
    ViewMut,
};

use crate::route::Route;

/// The most that one MPI call carries. It holds whole numbers of any type.
const CHUNK_BYTES: usize = 4 << 20;

/// The most buffers kept between calls: enough for the 26 neighbours of a box, both ways.
const MOST_SPARES: usize = 64;

/// Holds a chunk for MPI.
pub enum Slot {
    Host(Pinned<u8>),
    Device(Buffer<u8>),
}

impl Slot {
    fn view(&mut self) -> ViewMut<'_, u8> {
        match self {
            Self::Host(pinned) => pinned.view_mut(),
            Self::Device(buffer) => buffer.view_mut(),
        }
    }

    /// Its memory, if it is of a stage for [`Route::Staged`].
    pub fn pinned(&mut self) -> Result<&mut Pinned<u8>> {
        match self {
            Self::Host(pinned) => Ok(pinned),
            Self::Device(_) => Err(Error::new(ErrorKind::Invalid, "the slot is on the device")),
        }
    }
}

/// The queue for transfers, and the slots that are not in use.
pub struct Staging {
    queue: Queue,
    /// Set on the direct route.
    pub lending: Option<Queue>,
    spares: RefCell<Vec<Slot>>,
}

impl Staging {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { queue: device.queue()?, lending: None, spares: RefCell::default() })
    }

    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    pub fn route(&self) -> Route {
        if self.lending.is_some() { Route::Direct } else { Route::Staged }
    }

    pub fn forget_spares(&self) {
        self.spares.take();
    }

    /// Makes `memory` read as failed, as only a part of its new contents came.
    pub fn spoil(&self, memory: &mut MatrixViewMut<'_, u8>, error: &Error) {
        // The caller reports `error`, which this wait takes so that no later one does.
        _ = (self.queue.upload(&[1_u32]))
            .and_then(|set| self.queue.fail_if_set(&set, memory, error.clone()))
            .and_then(|()| self.queue.finish());
    }

    /// Room for a message as large as `memory`.
    pub fn stage(&self, memory: MatrixView<'_, u8>, route: Route) -> Result<Stage<'_>> {
        let mut stage = self.bare_stage(memory);
        let (bytes, len) = (stage.bytes, stage.bytes.min(CHUNK_BYTES).next_power_of_two());
        let take = |_| {
            let mut spares = self.spares.borrow_mut();
            let fits = |spare: &Slot| match spare {
                Slot::Host(pinned) => route == Route::Staged && pinned.len() == len,
                Slot::Device(buffer) => route == Route::Direct && buffer.len() == len,
            };
            match (spares.iter().position(fits), route) {
                (Some(index), _) => {
                    // Failed data of an earlier message must not fail this one.
                    let mut spare = spares.remove(index);
                    self.queue.will_overwrite(&mut spare.view())?;
                    Ok(spare)
                }
                (None, Route::Staged) => self.queue.pinned(len).map(Slot::Host),
                (None, Route::Direct) => self.queue.zeros(len).map(Slot::Device),
            }
        };
        stage.slots = (0..bytes.div_ceil(CHUNK_BYTES).min(2)).map(take).collect::<Result<_>>()?;
        Ok(stage)
    }

    /// One with no slots, which only counts chunks and copies nothing.
    pub fn bare_stage(&self, memory: MatrixView<'_, u8>) -> Stage<'_> {
        Stage { staging: self, bytes: memory.rows() * memory.columns(), slots: Vec::new() }
    }
}

/// One message's slots. Chunks alternate between two, so that the device copies one while
/// MPI carries the other.
pub struct Stage<'a> {
    staging: &'a Staging,
    bytes: usize,
    slots: Vec<Slot>,
}

impl Stage<'_> {
    pub fn chunks(&self) -> usize {
        self.bytes.div_ceil(CHUNK_BYTES)
    }

    /// The bytes of the message that are in `chunk`. There are none past the last.
    pub fn range(&self, chunk: usize) -> Range<usize> {
        (chunk * CHUNK_BYTES).min(self.bytes)..((chunk + 1) * CHUNK_BYTES).min(self.bytes)
    }

    fn copied_range(&self, chunk: usize) -> Range<usize> {
        if self.slots.is_empty() { 0..0 } else { self.range(chunk) }
    }

    /// The buffer whose start holds `chunk`.
    pub fn slot(&mut self, chunk: usize) -> &mut Slot {
        &mut self.slots[chunk % 2]
    }

    /// Starts copying a chunk of `from` to its slot.
    pub fn fetch(&mut self, chunk: usize, from: MatrixView<'_, u8>) -> Result<()> {
        let queue = &self.staging.queue;
        blocks(self.copied_range(chunk), from.columns()).try_for_each(
            |Block { rows, columns, packed }| {
                queue.copy(
                    &from.block(rows, columns)?,
                    &mut self.slot(chunk).view().slice_mut(packed)?,
                )
            },
        )
    }

    /// Starts copying a chunk from its slot to `to`.
    pub fn deliver(&mut self, chunk: usize, to: &mut MatrixViewMut<'_, u8>) -> Result<()> {
        let (queue, width) = (&self.staging.queue, to.columns());
        blocks(self.copied_range(chunk), width).try_for_each(|Block { rows, columns, packed }| {
            queue.copy(&self.slot(chunk).view().slice(packed)?, &mut to.block_mut(rows, columns)?)
        })
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        let mut spares = self.staging.spares.borrow_mut();
        spares.append(&mut self.slots);
        let excess = spares.len().saturating_sub(MOST_SPARES);
        spares.drain(..excess);
    }
}

/// A rectangle of a matrix, and where it lies in a slot.
struct Block {
    rows: Range<usize>,
    columns: Range<usize>,
    packed: Range<usize>,
}

/// Splits a range of packed rows into the end of a row, whole rows, and the start of a row.
fn blocks(bytes: Range<usize>, width: usize) -> impl Iterator<Item = Block> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (at, left) = (bytes.start + done, bytes.len() - done);
        (left > 0).then(|| {
            let (row, column) = (at / width, at % width);
            let rows = if column == 0 { (left / width).max(1) } else { 1 };
            let columns = left.min(width - column);
            let packed = done..done + rows * columns;
            done = packed.end;
            Block { rows: row..row + rows, columns: column..column + columns, packed }
        })
    })
}

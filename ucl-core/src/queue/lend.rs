//! Lending memory and a queue to another library, as the driver's own handles.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use crate::backend;
use crate::memory::{HasRegion, HeldRegion, Region};
use crate::trace::Label;
use crate::{Error, Memory, MemoryMut, Queue, Result, View, ViewMut};

/// Memory as its driver knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawMemory {
    /// A `CUdeviceptr` on CUDA, a `cl_mem` on OpenCL, an address on the host and for pinned memory.
    pub handle: usize,
    /// The bytes from `handle` to the first element. Only a `cl_mem` has any.
    pub offset: usize,
}

/// Hands memory to another library inside [`Queue::lend`].
pub struct Lender<'a> {
    queue: &'a Queue,
    lent: Vec<(HeldRegion, bool)>,
    /// The driver's buffers that were made for views.
    parts: Vec<Arc<dyn backend::Buffer>>,
}

impl Queue {
    /// Lets another library work on our memory in this queue's order.
    ///
    /// `work` takes the handles from the [`Lender`], and adds its work to [`Lender::raw_queue`]. That
    /// runs after pending work on the memory lent, and later work waits for it. Where there is no
    /// raw queue, the memory is ready when it is lent, and `work` has to be done with it on return.
    ///
    /// On CUDA, the device's context is current while `work` runs.
    pub fn lend<R>(&self, work: impl FnOnce(&mut Lender<'_>) -> Result<R>) -> Result<R> {
        let mut lender = Lender { queue: self, lent: Vec::new(), parts: Vec::new() };
        lender.order()?;
        let (mut work, mut result) = (Some(work), None);
        let mut run = || result = work.take().map(|work| work(&mut lender));
        self.device()
            .0
            .backend
            .while_current(&mut run)
            .map_err(|error| self.device().explain(error))?;
        let result =
            result.unwrap_or_else(|| Err(Error::invalid("the backend did not run the work")));
        let ordered = lender.order();
        lender.lent.clear();
        result.and_then(|result| ordered.map(|()| result))
    }
}

impl Lender<'_> {
    /// The `CUstream` or `cl_command_queue`; `None` on the host.
    pub fn raw_queue(&self) -> Option<usize> {
        self.queue.backend().handle()
    }

    /// Lends memory to read.
    pub fn read(&mut self, memory: &impl Memory) -> Result<RawMemory> {
        self.add(memory.region(), false)
    }

    /// Lends memory to read and write.
    pub fn write(&mut self, memory: &mut impl MemoryMut) -> Result<RawMemory> {
        self.add(memory.region(), true)
    }

    /// As [`Lender::read`], for a library that takes no offset: gives a handle to exactly these
    /// elements of device memory, which lasts until the work on it is done. On OpenCL, the view is
    /// not empty, and starts where a kernel's argument could.
    pub fn read_exactly<T: Pod>(&mut self, view: View<'_, T>) -> Result<usize> {
        self.add_exactly(view.region(), false)
    }

    /// As [`Lender::read_exactly`], to read and write.
    pub fn write_exactly<T: Pod>(&mut self, view: ViewMut<'_, T>) -> Result<usize> {
        self.add_exactly(view.region(), true)
    }

    fn add_exactly(&mut self, region: Region<'_>, write: bool) -> Result<usize> {
        let (block, device) = (&region.allocation.block, self.queue.device());
        device.require_same(region.device(), "the memory to lend")?;
        if region.is_pinned() {
            return Err(Error::invalid("pinned memory is the host's; lend a buffer on the device"));
        }
        let (offset, bytes) = (region.buffer_offset(), region.bytes());
        if bytes == 0 && !block.buffer.is_address() {
            let message = format!("{device} has no empty buffers to lend; skip the call instead");
            return Err(Error::invalid(message));
        }
        let part = if block.buffer.is_address() || (offset == 0 && bytes == block.size) {
            None
        } else {
            // SAFETY: the region is not empty, and lies in this device's buffer.
            let part = unsafe { device.0.backend.part(&block.buffer, offset, bytes) };
            part.map_err(|error| device.explain(error))?
        };
        let whole = self.add(region, write)?.handle;
        let handle = part.as_ref().map_or(whole, |part| part.handle());
        self.parts.extend(part);
        Ok(handle)
    }

    fn add(&mut self, region: Region<'_>, write: bool) -> Result<RawMemory> {
        self.queue.device().require_same(region.device(), "the memory to lend")?;
        let timeline = self.queue.timeline();
        // Before it is lent, so that a refusal spoils nothing else.
        timeline.require_good(timeline.fate_of(region.rows()))?;
        self.lent.push((region.to_held(), write));
        self.order()?;
        if self.raw_queue().is_none() {
            self.queue.finish()?;
            timeline.require_good(timeline.fate_of(region.rows()))?;
        }
        let block = &region.allocation.block;
        Ok(match block.host_address {
            Some(address) => RawMemory { handle: address + region.layout.offset, offset: 0 },
            None if block.buffer.is_address() => {
                RawMemory { handle: block.buffer.handle() + region.buffer_offset(), offset: 0 }
            }
            None => RawMemory { handle: block.buffer.handle(), offset: region.buffer_offset() },
        })
    }

    /// Before the foreign work this makes it wait; after it, this makes others wait for it.
    fn order(&self) -> Result<()> {
        let used = self.lent.iter().map(|(held, write)| held.region().using(*write));
        let mut submission = self.queue.begin(1)?;
        used.clone().for_each(|used| submission.order(used));
        submission.note_lending();
        if submission.uses_fates() {
            submission.derive(used.clone(), used.filter(|used| used.span.write));
        }
        let turn = submission.take_turn()?;
        let written = self.lent.iter().filter(|(_, write)| *write);
        written.for_each(|(held, _)| held.region().note_written(None));
        turn.run(Label::Other("lend"), |_| Ok(()))?;
        turn.end()
    }
}

impl fmt::Debug for Lender<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lender").field("queue", self.queue).finish_non_exhaustive()
    }
}

impl Drop for Lender<'_> {
    fn drop(&mut self) {
        // Only a panic leaves anything lent, and its work may have been submitted.
        if !self.lent.is_empty() {
            let _ = self.order();
        }
        if !self.parts.is_empty() {
            self.queue.device().0.timeline.release_after(None, std::mem::take(&mut self.parts));
        }
    }
}

//! Copies and fills of the library's own memory.

use bytemuck::Pod;

use super::peer;
use super::slices::zeroed_vec;
use crate::backend::{Command, MemoryKind};
use crate::memory::{HostAccess, Region};
use crate::trace::Label;
use crate::transfer::{
    self, Conversion, Emit, HostRows, Pieces, copy_commands, copy_label, fill_commands,
    require_matching_shapes,
};
use crate::{CastTo, Device, Error, Memory, MemoryMut, Queue, Result};

/// A copy through the host holds this much at a time.
const RELAY_BYTES: usize = 64 << 20;

impl Queue {
    /// Copies all of `from` into `to`, which has as many elements. A vector stands for a matrix's
    /// rows one after another.
    ///
    /// Within a device, and between it and its pinned memory, this returns at once. One side may
    /// belong to any other device. That copy waits for `from`, and goes through the host unless
    /// it can go [directly](Device::copies_directly_from).
    pub fn copy<T: Pod>(
        &self,
        from: &impl Memory<Element = T>,
        to: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        self.copy_elements::<T>(from.region(), to.region())
    }

    /// Copies as [`Queue::copy`] does, and converts each element. The host converts, so this waits
    /// for `from`. A value that does not fit is an error, as in [`Queue::write_cast`].
    pub fn copy_cast<T: CastTo<U>, U: Pod>(
        &self,
        from: &impl Memory<Element = T>,
        to: &mut impl MemoryMut<Element = U>,
    ) -> Result<()> {
        self.copy_cast_region::<T, U>(from.region(), to.region(), 0)
    }

    /// Sets every element of `to`.
    pub fn fill<T: Pod>(&self, to: &mut impl MemoryMut<Element = T>, value: T) -> Result<()> {
        self.fill_region(to.region(), bytemuck::bytes_of(&value))
    }

    /// Sets every byte of `to`'s elements to zero.
    pub fn zero(&self, to: &mut impl MemoryMut) -> Result<()> {
        self.fill_region(to.region(), &[0])
    }

    /// Starts moving managed memory to the device, so that kernels do not fault it in page by page.
    pub fn prefetch_to_device(&self, memory: &impl Memory) -> Result<()> {
        self.prefetch(memory.region(), false)
    }

    /// Starts moving managed memory to the host.
    pub fn prefetch_to_host(&self, memory: &impl Memory) -> Result<()> {
        self.prefetch(memory.region(), true)
    }

    fn prefetch(&self, region: Region<'_>, to_host: bool) -> Result<()> {
        self.device().require_same(region.device(), "the memory to prefetch")?;
        if region.allocation.kind != MemoryKind::Managed {
            return Err(Error::invalid("only managed memory can be prefetched"));
        }
        let (buffer, offset, bytes) =
            (&region.allocation.block.buffer, region.buffer_offset(), region.extent());
        if bytes == 0 {
            return Ok(());
        }
        // It counts as a write because OpenCL cannot move a buffer that is mapped or in use.
        let (uses, label) = ([region.using(true)], Label::Transfer { name: "prefetch", bytes });
        // SAFETY: the range lies within the buffer.
        unsafe { self.submit(&uses, label, &Command::Prefetch { buffer, offset, bytes, to_host }) }
    }

    pub(crate) fn copy_elements<T: Pod>(&self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        self.copy_cast_region::<T, T>(from, to, 0)
    }

    /// Errors count the elements from `first`.
    pub(crate) fn copy_cast_region<T: CastTo<U>, U: Pod>(
        &self,
        from: Region<'_>,
        to: Region<'_>,
        first: usize,
    ) -> Result<()> {
        require_matching_shapes::<T, U>(from, to)?;
        self.convert_region(from, to, Conversion::between::<T, U>().after(first))
    }

    /// Copies between regions whose shapes match.
    pub(crate) fn copy_region(&self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        self.convert_region(from, to, Conversion::PLAIN)
    }

    pub(super) fn convert_region(
        &self,
        from: Region<'_>,
        to: Region<'_>,
        conversion: Conversion,
    ) -> Result<()> {
        if from.device() != self.device() {
            self.device().require_same(to.device(), "each side of the copy")?;
        }
        if from.bytes() == 0 {
            return Ok(());
        }
        if from.device() == to.device()
            && conversion.is_plain()
            && !(from.is_pinned() && to.is_pinned())
        {
            let commands = |emit: Emit<'_>| copy_commands(from, to, emit);
            // SAFETY: the commands stay within the two regions.
            return unsafe {
                self.submit_transfer(Some(from), to, copy_label(from, to), &commands)
            };
        }
        if conversion.is_plain() && peer::serves(from, to)? {
            return peer::copy(self, from, to);
        }
        let queue_of = |device: &Device| {
            if device == self.device() { Ok(self.clone()) } else { device.default_queue() }
        };
        if from.is_pinned() {
            let access = HostAccess::new(from, false)?;
            // SAFETY: the access keeps the rows valid and unchanged, and they match `to`.
            unsafe { queue_of(to.device())?.write_rows(HostRows::of(&access), to, conversion) }
        } else if to.is_pinned() {
            let (reader, access) = (queue_of(from.device())?, HostAccess::to_replace(to)?);
            // SAFETY: the access and the caller's mutable borrow keep the rows to this call.
            unsafe { reader.read_rows(from, HostRows::of(&access), conversion) }
                .inspect_err(|error| to.spoil(error))
        } else {
            relay((&queue_of(from.device())?, from), (&queue_of(to.device())?, to), conversion)
        }
    }

    pub(crate) fn fill_region(&self, region: Region<'_>, element: &[u8]) -> Result<()> {
        self.device().require_same(region.device(), "the memory to fill")?;
        if region.bytes() == 0 {
            return Ok(());
        }
        if region.is_pinned() {
            return fill_on_host(region.simplified(), element);
        }
        let label = Label::Transfer { name: "fill", bytes: region.bytes() };
        // SAFETY: the commands stay within the region.
        unsafe {
            self.submit_transfer(None, region, label, &|emit| fill_commands(region, element, emit))
        }
    }

    /// Submits commands that replace all of `to`, perhaps with `from`.
    ///
    /// # Safety
    /// The commands are fit for the backend, given that the two regions stay valid.
    pub(crate) unsafe fn submit_transfer(
        &self,
        from: Option<Region<'_>>,
        to: Region<'_>,
        label: Label<'_>,
        commands: &dyn Fn(Emit<'_>) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { transfer::submit(self.begin(1)?, from, Some(to), label, commands) }?.end()
    }
}

fn fill_on_host(region: Region<'_>, element: &[u8]) -> Result<()> {
    let access = HostAccess::to_replace(region)?;
    let (address, layout) = access.rows();
    for row in 0..layout.rows {
        let start = std::ptr::with_exposed_provenance_mut::<u8>(address + row * layout.pitch);
        // SAFETY: the access keeps the row to this call, and it holds whole elements.
        unsafe {
            match *element {
                [byte] => start.write_bytes(byte, layout.width),
                _ => (0..layout.width).step_by(element.len()).for_each(|at| {
                    start.add(at).copy_from_nonoverlapping(element.as_ptr(), element.len())
                }),
            }
        }
    }
    Ok(())
}

/// Copies through ordinary memory, a bounded part at a time.
fn relay(
    (reader, from): (&Queue, Region<'_>),
    (writer, to): (&Queue, Region<'_>),
    conversion: Conversion,
) -> Result<()> {
    let (from, to) = (from.simplified(), to.simplified());
    // A side with no gaps takes the rows of the other, so that the pieces of both line up.
    let rows = from.layout.rows.max(to.layout.rows);
    let [from, to] = [from, to].map(|side| side.in_rows(rows));
    let count = (RELAY_BYTES / conversion.from_size).max(1);
    let (sources, targets) = (
        Pieces::new(from, conversion.from_size, count),
        Pieces::new(to, conversion.to_size, count),
    );
    let mut held = zeroed_vec::<u8>(from.bytes().min(count * conversion.from_size))?;
    for ((elements, source), (_, target)) in sources.iter().zip(targets.iter()) {
        let rows = HostRows::line(held.as_mut_ptr(), source.bytes());
        // SAFETY: `held` has room for a piece, and both calls are done with it when they return.
        let relayed = unsafe {
            (reader.read_rows(source, rows, Conversion::PLAIN))
                .and_then(|()| writer.write_rows(rows, target, conversion.after(elements.start)))
        };
        if let (Err(error), 1..) = (&relayed, elements.start) {
            to.spoil(error);
        }
        relayed?;
    }
    Ok(())
}

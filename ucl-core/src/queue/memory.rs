//! Making buffers and matrices.

use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::{Access, Checking, Dialect, MemoryKind, POISON_BYTE};
use crate::location::Location;
use crate::memory::{Allocation, HasRegion, Layout, Owner, Region};
use crate::size::{bytes_for, bytes_of};
use crate::types::{MOST_ALIGNMENT, require_storable};
use crate::{
    Buffer, DynBuffer, DynType, Managed, Matrix, MemoryBuilder, Pinned, PinnedMatrix, Queue, Result,
};

/// The size of each margin in the checking mode.
const MARGIN_BYTES: usize = 4096;

/// What margins hold. No small number and no NaN is made of it.
pub(super) const MARGIN_BYTE: u8 = 0xa5;

impl Queue {
    /// A buffer of `len` zeros.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.memory_builder().zeros(len)
    }

    /// A buffer of `len` elements that holds whatever its memory held before.
    ///
    /// # Safety
    /// No element is read before it is written.
    #[inline]
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.memory_builder().uninit(len) }
    }

    /// `len` zeros in page-locked host memory.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        self.allocate_zeroed::<T>(MemoryKind::Pinned, Access::ReadWrite, len).map(Buffer::new)
    }

    /// `len` elements of page-locked host memory that hold whatever it held before.
    ///
    /// # Safety
    /// No element is read before it is written.
    pub unsafe fn pinned_uninit<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        require_storable::<T>()?;
        self.allocate_unwritten(MemoryKind::Pinned, Access::ReadWrite, len, size_of::<T>())
            .map(Buffer::new)
    }

    /// `len` zeros in managed memory. More than the device has free is refused.
    pub fn managed<T: Pod>(&self, len: usize) -> Result<Managed<T>> {
        self.require_kind(MemoryKind::Managed)?;
        self.allocate_zeroed::<T>(MemoryKind::Managed, Access::ReadWrite, len).map(Buffer::new)
    }

    /// A matrix of zeros, with no gaps between its rows.
    pub fn matrix<T: Pod>(&self, rows: usize, columns: usize) -> Result<Matrix<T>> {
        self.memory_builder().matrix(rows, columns)
    }

    /// A matrix of zeros in page-locked host memory.
    pub fn pinned_matrix<T: Pod>(&self, rows: usize, columns: usize) -> Result<PinnedMatrix<T>> {
        self.allocate_matrix(MemoryKind::Pinned, Access::ReadWrite, false, [rows, columns])
    }

    fn require_kind(&self, kind: MemoryKind) -> Result<()> {
        let has_managed = self.device().info().capabilities.managed_memory;
        self.device().require(has_managed || kind != MemoryKind::Managed, "managed memory")
    }

    pub(crate) fn allocate_matrix<T: Pod, L: Location>(
        &self,
        kind: MemoryKind,
        access: Access,
        is_padded: bool,
        [rows, columns]: [usize; 2],
    ) -> Result<Matrix<T, L>> {
        let (width, pitch) =
            (bytes_of::<T>(columns)?, pitch_of(columns, size_of::<T>(), is_padded));
        let allocation = self.allocate_zeroed::<T>(kind, access, rows.saturating_mul(pitch))?;
        if pitch > columns {
            allocation.padded_rows.get_or_init(|| (width, pitch * size_of::<T>()));
        }
        Ok(Matrix { storage: Buffer::new(allocation), rows, columns, pitch, is_padded })
    }

    pub(crate) fn allocate_zeroed<T: Pod>(
        &self,
        kind: MemoryKind,
        access: Access,
        len: usize,
    ) -> Result<Arc<Allocation>> {
        let allocation = self.allocate::<T>(kind, access, len)?;
        self.fill_region(Region::whole(&allocation), &[0])?;
        Ok(allocation)
    }

    #[inline]
    pub(crate) fn allocate<T: Pod>(
        &self,
        kind: MemoryKind,
        access: Access,
        len: usize,
    ) -> Result<Arc<Allocation>> {
        require_storable::<T>()?;
        let device = self.device();
        self.allocate_bytes(
            kind,
            access,
            bytes_of::<T>(len).map_err(|error| device.explain(error))?,
        )
    }

    /// `len` elements of `size` bytes, which nothing is about to fill.
    fn allocate_unwritten(
        &self,
        kind: MemoryKind,
        access: Access,
        len: usize,
        size: usize,
    ) -> Result<Arc<Allocation>> {
        let bytes = bytes_for(len, size).map_err(|error| self.device().explain(error))?;
        let allocation = self.allocate_bytes(kind, access, bytes)?;
        if kind == MemoryKind::Pinned && self.device().is_checking() {
            self.poison(Region::whole(&allocation))?;
        }
        Ok(allocation)
    }

    fn allocate_bytes(
        &self,
        kind: MemoryKind,
        access: Access,
        bytes: usize,
    ) -> Result<Arc<Allocation>> {
        let device = self.device();
        let pinned = kind == MemoryKind::Pinned;
        let margin = if device.checking() != Checking::Off && !pinned { MARGIN_BYTES } else { 0 };
        let block = device.0.pools.take(
            kind,
            access,
            bytes + 2 * margin,
            (!pinned).then_some(self.state().id),
        )?;
        let allocation = Allocation::new(device, kind, Owner::Pool, block, margin, bytes);
        if margin > 0 {
            let contents = Region::whole(&allocation);
            self.fill_region(contents.with(Layout::line(0, bytes + 2 * margin)), &[MARGIN_BYTE])?;
            self.poison(contents)?;
        }
        Ok(allocation)
    }

    /// Makes it show in the checking mode that nothing has written a new allocation's `contents`.
    #[cold]
    fn poison(&self, contents: Region<'_>) -> Result<()> {
        self.fill_region(contents, &[POISON_BYTE])?;
        let device = self.device();
        if device.is_checking() && device.0.backend.compiler().target().dialect == Dialect::Host {
            contents.track_writes();
        }
        Ok(())
    }
}

impl DynBuffer {
    /// `len` elements whose bytes are zero.
    pub fn zeros(queue: &Queue, kind: MemoryKind, element: DynType, len: usize) -> Result<Self> {
        // SAFETY: the fill sets every element, or the buffer is dropped.
        let buffer = unsafe { Self::uninit(queue, kind, element, len)? };
        queue.fill_region(buffer.region(), &[0]).map(|()| buffer)
    }

    /// `len` elements that hold whatever their memory held before.
    ///
    /// # Safety
    /// No element is read before it is written.
    pub unsafe fn uninit(
        queue: &Queue,
        kind: MemoryKind,
        element: DynType,
        len: usize,
    ) -> Result<Self> {
        queue.require_kind(kind)?;
        Ok(Self::whole(
            queue.allocate_unwritten(kind, Access::ReadWrite, len, element.size())?,
            element,
        ))
    }
}

impl MemoryBuilder<'_> {
    /// A matrix of zeros whose type is known only at run time. The hint holds for device memory.
    pub fn zeros_dyn(
        &self,
        kind: MemoryKind,
        element: DynType,
        size: [usize; 2],
    ) -> Result<DynBuffer> {
        // SAFETY: the fill sets every element, or the matrix is dropped.
        let matrix = unsafe { self.uninit_dyn(kind, element, size)? };
        self.queue.fill_region(matrix.span().region(), &[0]).map(|()| matrix)
    }

    /// The same with whatever its memory held before.
    ///
    /// # Safety
    /// No element is read before it is written.
    pub unsafe fn uninit_dyn(
        &self,
        kind: MemoryKind,
        element: DynType,
        [rows, columns]: [usize; 2],
    ) -> Result<DynBuffer> {
        self.queue.require_kind(kind)?;
        let access = if kind == MemoryKind::Device { self.access } else { Access::ReadWrite };
        let (size, pitch) = (element.size(), pitch_of(columns, element.size(), self.pads_rows));
        let allocation =
            self.queue.allocate_unwritten(kind, access, rows.saturating_mul(pitch), size)?;
        if pitch > columns && rows > 0 {
            allocation.padded_rows.get_or_init(|| (columns * size, pitch * size));
        }
        DynBuffer::whole(allocation, element).strided(rows, columns, pitch)
    }
}

/// The elements of `size` bytes from the start of one row of a matrix to the next.
fn pitch_of(columns: usize, size: usize, is_padded: bool) -> usize {
    let step = if is_padded { MOST_ALIGNMENT >> size.trailing_zeros().min(7) } else { 1 };
    columns.checked_next_multiple_of(step).unwrap_or(usize::MAX)
}

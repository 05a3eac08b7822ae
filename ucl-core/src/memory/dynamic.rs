//! Shared handles to memory and images whose element type is known only at run time.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytemuck::Pod;

use super::location::Location;
use super::{
    Allocation, Buffer, HasRegion, HeldRegion, HostAccess, Layout, Memory, MemoryMut, Owner,
    Region, Texels, flatten, within,
};
use crate::backend::{Access, MemoryKind};
use crate::size::bytes_for;
use crate::{Device, DynType, Error, Result};

/// A buffer or a view of one, for a language that has neither borrows nor generics.
///
/// Clones and views share the memory and keep it alive. What borrows would rule out is refused when
/// it is tried: two conflicting uses by the host at once, a copy onto itself, and an algorithm whose
/// output overlaps an input. As a [`Memory`], it is bytes.
///
/// ```
/// use ucl::{DynBuffer, DynType, MemoryKind, Scalar};
///
/// let queue = ucl::open_default()?.queue()?;
/// let x = DynBuffer::zeros(&queue, MemoryKind::Device, DynType::scalar(Scalar::U16), 3)?;
/// x.slice(1..)?.fill(&queue, &[7, 7])?;
/// assert_eq!(queue.download(&x)?, [0, 0, 7, 7, 7, 7]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct DynBuffer {
    held: HeldRegion,
    element: DynType,
}

impl DynBuffer {
    /// All of an allocation that holds whole elements, and that no guard borrows.
    pub(crate) fn whole(allocation: Arc<Allocation>, element: DynType) -> Self {
        allocation.is_aliased.store(true, Ordering::Relaxed);
        let layout = Region::whole(&allocation).layout;
        Self { held: HeldRegion { allocation, layout }, element }
    }

    /// Uses another library's memory, and drops `owner` after all the work on it, on any thread.
    /// `access` is what kernels may do with it.
    ///
    /// # Safety
    /// `handle` is as in [`RawMemory`](crate::RawMemory), and names `len` initialised elements in the
    /// device's context. They stay valid while `owner` lives, and others' work on them is ordered
    /// with ours.
    pub unsafe fn foreign(
        device: &Device,
        handle: usize,
        element: DynType,
        len: usize,
        access: Access,
        owner: Arc<dyn Send + Sync>,
    ) -> Result<Self> {
        let bytes = bytes_for(len, element.size())?;
        // SAFETY: the caller's promise, and the block keeps `owner` until its work is done.
        let buffer =
            unsafe { device.wrap_as::<u8>(handle, bytes, access, Owner::Allocation, Some(owner))? };
        Ok(Self::whole(buffer.allocation, element))
    }

    /// The type of its elements.
    #[inline]
    pub fn element(&self) -> DynType {
        self.element
    }

    /// Where it lives.
    pub fn kind(&self) -> MemoryKind {
        self.held.allocation.kind
    }

    /// The size of its elements together.
    pub fn bytes(&self) -> usize {
        self.region().bytes()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes() / self.element.size()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes() == 0
    }

    /// The number of rows, which is 1 unless it is [strided](DynBuffer::strided).
    pub fn rows(&self) -> usize {
        self.held.layout.rows
    }

    /// The elements in a row.
    pub fn columns(&self) -> usize {
        self.held.layout.width / self.element.size()
    }

    /// The elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.held.layout.pitch / self.element.size()
    }

    /// The largest power of two, up to 128, that divides its address.
    pub fn alignment(&self) -> usize {
        self.region().alignment()
    }

    /// A range of its elements. Rows with gaps between them give an error.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (offset, size) = (flatten(self.region())?.layout.offset, self.element.size());
        let range = within(range, self.len(), "elements")?;
        Ok(self.with(Layout::line(offset + range.start * size, range.len() * size)))
    }

    /// Its first `columns` elements, and as many from each further `pitch` on, as a matrix.
    pub fn strided(&self, rows: usize, columns: usize, pitch: usize) -> Result<Self> {
        let (offset, size) = (flatten(self.region())?.layout.offset, self.element.size());
        let (len, pitch) = (self.len(), if rows > 1 && columns > 0 { pitch } else { columns });
        let end = rows.saturating_sub(1).saturating_mul(pitch).saturating_add(columns);
        if pitch < columns || (rows > 0 && end > len) {
            return Err(Error::invalid(format!(
                "{rows} rows of {columns}, which start {pitch} apart, do not fit into {len} elements"
            )));
        }
        Ok(self.with(match rows.min(columns) {
            0 => Layout::line(offset, 0),
            _ => Layout { offset, width: columns * size, rows, pitch: pitch * size },
        }))
    }

    /// Some rows and columns of a matrix, with its pitch.
    pub fn block(
        &self,
        rows: impl RangeBounds<usize>,
        columns: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let rows = within(rows, self.rows(), "rows")?;
        let (columns, pitch) = (within(columns, self.columns(), "columns")?, self.pitch());
        let span = self.span();
        let first = (rows.start * pitch + columns.start).min(span.len());
        span.slice(first..)?.strided(rows.len(), columns.len(), pitch)
    }

    /// Its elements and the gaps between its rows, as one run.
    pub fn span(&self) -> Self {
        self.with(Layout::line(self.held.layout.offset, self.region().extent()))
    }

    /// The same bytes as elements of another type, which have to fill each row.
    pub fn cast(&self, element: DynType) -> Result<Self> {
        let Layout { width, pitch, .. } = self.held.layout;
        element.require_whole(width).and_then(|()| element.require_whole(pitch))?;
        Ok(Self { held: self.held.clone(), element })
    }

    /// The address of pinned memory, which never changes. Nothing waits, and nothing is held.
    pub fn host_address(&self) -> Option<*mut u8> {
        let address = self.held.allocation.block.host_address? + self.held.layout.offset;
        Some(std::ptr::with_exposed_provenance_mut(address))
    }

    /// Waits for the work on pinned or managed memory that conflicts with the host's reading, or
    /// with its writing too, and refuses more of it while the guard lives.
    pub fn hold(&self, write: bool) -> Result<DynGuard> {
        if self.kind() == MemoryKind::Device {
            return Err(Error::invalid(
                "the host reaches only pinned and managed memory; download the buffer instead",
            ));
        }
        let held = Arc::new(self.held.clone());
        // SAFETY: the guard keeps `held`, which does not move, until after it drops the access.
        let region = unsafe { &*Arc::as_ptr(&held) }.region();
        Ok(DynGuard { access: HostAccess::new(region, write)?, _held: held })
    }

    /// Notes that another library keeps its address, and may have work on it when it is dropped. All
    /// its memory then goes back to the driver, which waits for such work, and not to the pool.
    pub fn share(&self) {
        self.held.allocation.is_shared.store(true, Ordering::Relaxed);
    }

    /// Whether it, or another view of its memory, was [shared](DynBuffer::share).
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.held.allocation.is_shared.load(Ordering::Relaxed)
    }

    /// A [`Texture`](crate::Texture) over all of it.
    pub fn texture(&self) -> Result<DynImage> {
        Texels::of_line(flatten(self.region())?, self.element.0).map(DynImage)
    }

    fn with(&self, layout: Layout) -> Self {
        Self { held: self.region().with(layout).to_held(), element: self.element }
    }
}

impl<T: Pod, L: Location> From<Buffer<T, L>> for DynBuffer {
    fn from(buffer: Buffer<T, L>) -> Self {
        Self::whole(buffer.allocation, DynType::of::<T>())
    }
}

/// Whether both name the same elements.
impl PartialEq for DynBuffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.held.allocation, &other.held.allocation)
            && self.region().simplified().layout == other.region().simplified().layout
            && self.element == other.element
    }
}

impl HasRegion for DynBuffer {
    #[inline]
    fn region(&self) -> Region<'_> {
        self.held.region()
    }
}

impl Memory for DynBuffer {
    type Element = u8;
}

impl MemoryMut for DynBuffer {}

impl fmt::Debug for DynBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, element, kind) = (self.len(), self.element, self.kind());
        write!(f, "DynBuffer({len} of {element} in {kind:?} memory of {})", self.device())
    }
}

/// The host's hold on a [`DynBuffer`].
pub struct DynGuard {
    access: HostAccess<'static>,
    _held: Arc<HeldRegion>,
}

impl DynGuard {
    /// The first element, for as long as the guard lives. Rows are the buffer's pitch apart.
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.access.rows().0)
    }
}

impl fmt::Debug for DynGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynGuard").finish_non_exhaustive()
    }
}

/// An [`Image`](crate::Image) or a [`Texture`](crate::Texture). Clones share the texels.
#[derive(Clone)]
pub struct DynImage(pub(crate) Arc<Texels>);

impl DynImage {
    /// Its width in texels, and its height and depth if it has them.
    pub fn size(&self) -> Vec<usize> {
        self.0.size()[..self.0.kind.image_axes().unwrap_or(1)].to_vec()
    }

    /// The type of its texels.
    pub fn element(&self) -> DynType {
        DynType(self.0.element)
    }
}

impl fmt::Debug for DynImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = Vec::from_iter(self.size().iter().map(usize::to_string)).join(" x ");
        write!(f, "DynImage({size} of {})", self.0.element)
    }
}

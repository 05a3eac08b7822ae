//! Rows of bytes in an allocation: what every buffer, matrix and view comes down to.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::Allocation;
use crate::backend::{MemoryKind, Place};
use crate::order::Use;
use crate::types::MOST_ALIGNMENT;
use crate::{Device, Error, Result};

/// No other crate can name it, so it seals the traits that need it.
pub trait HasRegion {
    fn region(&self) -> Region<'_>;
}

#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) layout: Layout,
}

/// In bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Layout {
    /// From the start of the block.
    pub offset: usize,
    pub width: usize,
    pub rows: usize,
    pub pitch: usize,
}

impl Layout {
    #[inline]
    pub(crate) fn line(offset: usize, width: usize) -> Self {
        Self { offset, width, rows: 1, pitch: width }
    }
}

impl<'a> Region<'a> {
    /// All of an allocation's contents.
    #[inline]
    pub(crate) fn whole(allocation: &'a Arc<Allocation>) -> Self {
        Self { allocation, layout: Layout::line(allocation.margin, allocation.bytes) }
    }

    #[inline]
    pub(crate) fn device(self) -> &'a Device {
        &self.allocation.device
    }

    pub(crate) fn is_pinned(self) -> bool {
        self.allocation.kind == MemoryKind::Pinned
    }

    /// Its bytes, without the padding between rows.
    #[inline]
    pub(crate) fn bytes(self) -> usize {
        self.layout.width * self.layout.rows
    }

    /// The distance from its first byte to just past its last.
    #[inline]
    pub(crate) fn extent(self) -> usize {
        if self.bytes() == 0 {
            0
        } else {
            (self.layout.rows - 1) * self.layout.pitch + self.layout.width
        }
    }

    /// The same bytes as one row, if there are no gaps.
    pub(crate) fn flattened(self) -> Option<Self> {
        (self.extent() == self.bytes())
            .then(|| self.with(Layout::line(self.layout.offset, self.bytes())))
    }

    /// The same bytes in as few rows as can be.
    pub(crate) fn simplified(self) -> Self {
        self.flattened().unwrap_or(self)
    }

    /// The same bytes in `rows` rows. It has that many already, or one.
    pub(crate) fn in_rows(self, rows: usize) -> Self {
        let width = self.bytes() / rows;
        if self.layout.rows == rows {
            self
        } else {
            self.with(Layout { width, rows, pitch: width, ..self.layout })
        }
    }

    pub(crate) fn with(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The given rows, and bytes of each. Both ranges lie within the region.
    pub(crate) fn part(self, rows: Range<usize>, bytes: Range<usize>) -> Self {
        let Layout { offset, pitch, .. } = self.layout;
        // An empty part past the last row must not point outside the allocation.
        let offset = offset + (rows.start * pitch + bytes.start).min(self.extent());
        self.with(Layout { offset, width: bytes.len(), rows: rows.len(), pitch })
    }

    #[inline]
    pub(crate) fn using(self, write: bool) -> Use<'a> {
        self.allocation.using(self.layout.offset, self.layout.offset + self.extent(), write)
    }

    /// The bytes that a transfer reads or replaces, without those between its rows. A matrix's
    /// padding goes with the row before it.
    pub(crate) fn rows(self) -> impl Iterator<Item = Use<'a>> {
        let (allocation, Layout { offset, width, rows, pitch }) =
            (self.allocation, self.simplified().layout);
        (0..rows).map(move |row| {
            let (start, end) = (offset + row * pitch, offset + row * pitch + width);
            let padding = allocation.padded_rows.get().map_or(0, |&(width, pitch)| {
                let ends_row = end.checked_sub(allocation.margin).map(|end| end % pitch);
                if ends_row == Some(width) { pitch - width } else { 0 }
            });
            allocation.using(start, end + padding, true)
        })
    }

    /// Whether both have a byte in common.
    #[inline]
    pub(crate) fn overlaps(self, other: Region<'_>) -> bool {
        Arc::ptr_eq(self.allocation, other.allocation) && self.has_a_row_in(other)
    }

    fn has_a_row_in(self, other: Region<'_>) -> bool {
        let (mine, theirs) = (self.simplified().layout, other.simplified().layout);
        let meets = |start: usize| {
            // The first of their rows that ends after `start`.
            let passed = start.checked_sub(theirs.offset + theirs.width);
            let row = passed.map_or(0, |passed| passed / theirs.pitch + 1);
            row < theirs.rows && theirs.offset + row * theirs.pitch < start + mine.width
        };
        self.bytes().min(other.bytes()) > 0
            && (0..mine.rows).any(|row| meets(mine.offset + row * mine.pitch))
    }

    /// An error if a copy between the two would overlap.
    #[inline]
    pub(crate) fn require_apart(self, other: Region<'_>) -> Result<()> {
        if self.overlaps(other) {
            return Err(Error::invalid("the two sides of a copy overlap"));
        }
        Ok(())
    }

    /// Notes that a transfer to it has failed part of the way.
    pub(crate) fn spoil(self, error: &Error) {
        self.device().0.timeline.spoil(self.rows(), error);
    }

    pub(crate) fn place(self) -> Place<'a> {
        self.allocation.block.place(self.layout.offset, self.layout.pitch)
    }

    /// Where it starts in the backend's buffer.
    #[inline]
    pub(crate) fn buffer_offset(self) -> usize {
        self.allocation.block.offset + self.layout.offset
    }

    /// The largest power of two, up to [`MOST_ALIGNMENT`], that divides its address.
    #[inline]
    pub(crate) fn alignment(self) -> usize {
        1 << ((self.allocation.block.skew + self.layout.offset) | MOST_ALIGNMENT).trailing_zeros()
    }

    pub(crate) fn to_held(self) -> HeldRegion {
        HeldRegion { allocation: self.allocation.clone(), layout: self.layout }
    }
}

/// A region that keeps its allocation alive.
#[derive(Clone)]
pub(crate) struct HeldRegion {
    pub allocation: Arc<Allocation>,
    pub layout: Layout,
}

impl HeldRegion {
    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        Region { allocation: &self.allocation, layout: self.layout }
    }
}

/// `range` as indices of `len` elements, rows or columns, as `unit` says.
pub(crate) fn within(
    range: impl RangeBounds<usize>,
    len: usize,
    unit: &str,
) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    if start > end || end > len as u128 {
        return Err(Error::invalid(format!("the range {start}..{end} is not within {len} {unit}")));
    }
    Ok(start as usize..end as usize)
}

/// The bytes that a range of `T`s covers.
pub(crate) fn in_bytes<T>(range: Range<usize>) -> Range<usize> {
    range.start * size_of::<T>()..range.end * size_of::<T>()
}

pub(crate) fn flatten(region: Region<'_>) -> Result<Region<'_>> {
    region.flattened().ok_or_else(|| {
        Error::invalid(
            "the matrix has gaps between its rows; use it row by row, or copy it to a buffer",
        )
    })
}

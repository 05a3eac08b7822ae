//! The host's access to pinned and managed memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::Ordering;

use bytemuck::Pod;

use super::{Layout, Region};
use crate::Result;
use crate::backend::Unwritten;
use crate::order::{Point, Use};

/// While it lives, no work that conflicts with it is pending, and none is accepted.
pub(crate) struct HostAccess<'a> {
    region: Region<'a>,
    hold: Use<'a>,
    /// The backend's mapping, if this made one.
    mapping: Option<usize>,
    address: usize,
}

impl<'a> HostAccess<'a> {
    /// To read good data, and perhaps change it.
    pub(crate) fn new(region: Region<'a>, write: bool) -> Result<Self> {
        let (access, timeline) = (Self::to_any_data(region, write)?, &region.device().0.timeline);
        timeline.require_good(timeline.fate_of(region.rows())).map(|()| access)
    }

    /// To set every byte.
    pub(crate) fn to_replace(region: Region<'a>) -> Result<Self> {
        let access = Self::to_any_data(region, true)?;
        region.device().0.timeline.clear_fate(region.rows());
        region.note_written(None);
        Ok(access)
    }

    fn to_any_data(region: Region<'a>, write: bool) -> Result<Self> {
        let (device, block) = (region.device(), &region.allocation.block);
        let info = device.info();
        let reachable =
            region.is_pinned() || info.capabilities.managed_host_access || info.shares_host_memory;
        device.require(
            reachable,
            "host access to managed memory while it works; download the buffer instead",
        )?;
        let hold = region.using(write);
        device.0.timeline.hold(hold, region.allocation.is_aliased.load(Ordering::Relaxed))?;
        let mut access = Self { region, hold, mapping: None, address: 0 };
        access.address = match block.host_address {
            Some(address) => address + region.layout.offset,
            None => {
                // SAFETY: the hold has waited for conflicting work, and keeps more away.
                let start =
                    unsafe { block.buffer.map(write) }.map_err(|error| device.explain(error))?;
                *access.mapping.insert(start.expose_provenance()) + region.buffer_offset()
            }
        };
        if let Some((marks, bytes)) = access.watched() {
            // SAFETY: the hold is for writing.
            unsafe { marks.open_guard(bytes) };
        }
        Ok(access)
    }

    /// The bytes that the host may write, if the checking mode has marks for them.
    fn watched(&self) -> Option<(&Unwritten, Range<usize>)> {
        let marks = self.region.allocation.unwritten.get().filter(|_| self.hold.span.write)?;
        Some((marks, self.address..self.address + self.region.extent()))
    }

    /// The address of its first byte, and how its rows lie from there.
    pub(crate) fn rows(&self) -> (usize, Layout) {
        (self.address, self.region.layout)
    }

    fn elements<T>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(
            std::ptr::with_exposed_provenance_mut(self.address),
            self.region.bytes() / size_of::<T>(),
        )
    }
}

impl Drop for HostAccess<'_> {
    fn drop(&mut self) {
        if let Some((marks, bytes)) = self.watched() {
            // SAFETY: the hold is for writing, and nothing borrows from this access any more.
            unsafe { marks.close_guard(bytes) };
        }
        if let Some(start) = self.mapping {
            // SAFETY: it is this access's own mapping, and nothing borrows from it any more.
            let unmapped = unsafe {
                self.region
                    .allocation
                    .block
                    .buffer
                    .unmap(std::ptr::with_exposed_provenance_mut(start))
            };
            let device = self.region.device();
            device
                .0
                .timeline
                .keep_failure(Point::ANY_WAIT, unmapped.map_err(|error| device.explain(error)));
        }
        self.region.device().0.timeline.let_go(self.hold);
    }
}

/// A slice of pinned or managed elements. Work that would write them is refused while it lives.
pub struct ReadGuard<'a, T>(HostAccess<'a>, PhantomData<&'a [T]>);

/// A mutable slice of pinned or managed elements. Work that uses them is refused while it lives.
pub struct WriteGuard<'a, T>(ReadGuard<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T: Pod> ReadGuard<'a, T> {
    /// `region` is one row of initialised, aligned `T`s.
    pub(super) fn new(region: Region<'a>) -> Result<Self> {
        Ok(Self(HostAccess::new(region, false)?, PhantomData))
    }
}

impl<'a, T: Pod> WriteGuard<'a, T> {
    /// `region` is one row of initialised, aligned `T`s, whose owner is borrowed mutably.
    pub(super) fn new(region: Region<'a>) -> Result<Self> {
        Ok(Self(ReadGuard(HostAccess::new(region, true)?, PhantomData), PhantomData))
    }
}

impl<T: Pod> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the borrow of the owner keeps the host from writing them, and the hold the device.
        unsafe { &*self.0.elements() }
    }
}

impl<T: Pod> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the mutable borrow of the owner keeps the host away, and the hold the device.
        unsafe { &mut *self.0.0.elements() }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

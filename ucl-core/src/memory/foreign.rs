//! Buffers over memory that the pool did not give.

use std::sync::Arc;

use bytemuck::Pod;

use super::{Allocation, Buffer, Owner, Pinned};
use crate::backend::{Access, MemoryKind};
use crate::caller::require_free_caller;
use crate::pool::Block;
use crate::size::bytes_of;
use crate::types::require_storable;
use crate::{Device, Error, Result};

impl Device {
    /// The driver's context: the primary `CUcontext` or the `cl_context`; `None` on the host.
    pub fn raw_context(&self) -> Option<usize> {
        self.0.backend.handle()
    }

    /// Uses another library's memory as a buffer, and never frees it. Dropping the buffer waits for
    /// the work that uses it.
    ///
    /// # Safety
    /// `handle` is as in [`RawMemory`](crate::RawMemory), and names `len` initialised elements in this device's
    /// context. They stay valid, and others' work on them is ordered with ours, until the buffer and
    /// all that took it are dropped, outside any host function.
    pub unsafe fn wrap_buffer<T: Pod>(&self, handle: usize, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.wrap_as(handle, len, Access::ReadWrite, Owner::Foreign, None) }
    }

    /// # Safety
    /// As for [`Device::wrap_buffer`], for as long as work uses the memory.
    pub(crate) unsafe fn wrap_as<T: Pod>(
        &self,
        handle: usize,
        len: usize,
        access: Access,
        owner: Owner,
        keeps: Option<Arc<dyn Send + Sync>>,
    ) -> Result<Buffer<T>> {
        let bytes = require_foreign::<T>(handle, len)?;
        // SAFETY: the caller's promise.
        let buffer = unsafe { self.0.backend.wrap_buffer(handle, bytes) }
            .map_err(|error| self.explain(error))?;
        let block = Block {
            skew: if buffer.is_address() { handle } else { 0 },
            access,
            keeps,
            ..Block::whole(buffer, bytes)
        };
        Ok(Buffer::new(Allocation::new(self, MemoryKind::Device, owner, Box::new(block), 0, bytes)))
    }

    /// Page-locks a vector where it is, with no copy.
    pub fn pin<T: Pod + Send + Sync>(&self, mut values: Vec<T>) -> Result<Pinned<T>> {
        if values.is_empty() {
            require_storable::<T>()?;
            let block = self.0.pools.take(MemoryKind::Pinned, Access::ReadWrite, 0, None)?;
            return Ok(Buffer::new(Allocation::new(
                self,
                MemoryKind::Pinned,
                Owner::Pool,
                block,
                0,
                0,
            )));
        }
        let (start, len) = (values.as_mut_ptr(), values.len());
        // SAFETY: the block keeps the vector, untouched, until after it is unpinned.
        unsafe { self.pin_memory(start, len, Some(Arc::new(values))) }
    }

    /// Page-locks the application's own memory until the result is dropped, which waits for the
    /// work that uses it.
    ///
    /// # Safety
    /// `start` points at `len` initialised elements. They stay valid until the result and all that
    /// took it are dropped, outside any host function. Meanwhile they are used only through it, or
    /// while it has neither pending work nor a guard.
    pub unsafe fn pin_raw<T: Pod>(&self, start: *mut T, len: usize) -> Result<Pinned<T>> {
        // SAFETY: the caller's promise.
        unsafe { self.pin_memory(start, len, None) }
    }

    unsafe fn pin_memory<T: Pod>(
        &self,
        start: *mut T,
        len: usize,
        vector: Option<Arc<dyn Send + Sync>>,
    ) -> Result<Pinned<T>> {
        let address = start.expose_provenance();
        let bytes = require_foreign::<T>(address, len)?;
        // SAFETY: the block or the caller keeps the memory for as long as the block.
        let buffer = unsafe { self.0.backend.pin(start.cast(), bytes) }
            .map_err(|error| self.explain(error))?;
        let owner = if vector.is_some() { Owner::Allocation } else { Owner::Foreign };
        let block = Block {
            skew: address,
            host_address: Some(address),
            keeps: vector,
            ..Block::whole(buffer, bytes)
        };
        Ok(Buffer::new(Allocation::new(self, MemoryKind::Pinned, owner, Box::new(block), 0, bytes)))
    }
}

/// The size of foreign memory, if it can be used.
fn require_foreign<T: Pod>(handle: usize, len: usize) -> Result<usize> {
    require_free_caller()?;
    require_storable::<T>()?;
    if handle == 0 || len == 0 {
        return Err(Error::invalid("foreign memory cannot be null or empty"));
    }
    bytes_of::<T>(len)
}

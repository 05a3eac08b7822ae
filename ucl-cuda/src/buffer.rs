//! Device, pinned and managed memory.

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use ucl_core::backend::{self, MemoryKind};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::sys::*;

pub(crate) struct Buffer {
    address: usize,
    origin: Origin,
    pub(crate) context: Arc<Context>,
}

enum Origin {
    Allocated(MemoryKind),
    Registered,
    /// Another's memory, with its owner if that is ours to keep alive.
    Borrowed {
        _owner: Option<Arc<dyn Send + Sync>>,
    },
}

impl Buffer {
    pub(crate) fn allocate(context: &Arc<Context>, kind: MemoryKind, bytes: usize) -> Result<Self> {
        let driver = context.enter()?;
        let global = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the context is current.
        let address = unsafe {
            match kind {
                MemoryKind::Device => get!(driver.cuMemAlloc_v2(bytes))? as usize,
                MemoryKind::Managed => get!(driver.cuMemAllocManaged(bytes, global))? as usize,
                MemoryKind::Pinned => get!(driver.cuMemHostAlloc(bytes, CU_MEMHOSTALLOC_PORTABLE))?
                    .expose_provenance(),
                _ => {
                    let message = format!("CUDA has no {kind:?} memory");
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
            }
        };
        Ok(Self { address, origin: Origin::Allocated(kind), context: context.clone() })
    }

    /// # Safety
    /// The memory outlives the result.
    pub(crate) unsafe fn registered(
        context: &Arc<Context>,
        start: *mut u8,
        bytes: usize,
    ) -> Result<Self> {
        let driver = context.enter()?;
        let flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the context is current, and the caller keeps the memory alive.
        unsafe { call!(driver.cuMemHostRegister_v2(start.cast(), bytes, flags)) }?;
        let address = start.expose_provenance();
        Ok(Self { address, origin: Origin::Registered, context: context.clone() })
    }

    pub(crate) fn borrowed(
        context: &Arc<Context>,
        address: usize,
        owner: Option<Arc<dyn Send + Sync>>,
    ) -> Self {
        Self { address, origin: Origin::Borrowed { _owner: owner }, context: context.clone() }
    }
}

impl backend::Buffer for Buffer {
    fn handle(&self) -> usize {
        self.address
    }

    unsafe fn map(&self, _write: bool) -> Result<*mut u8> {
        match self.origin {
            Origin::Allocated(MemoryKind::Device) | Origin::Borrowed { .. } => {
                Err(Error::new(ErrorKind::Invalid, "the host cannot reach device memory"))
            }
            _ => Ok(with_exposed_provenance_mut(self.address)),
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let start = with_exposed_provenance_mut(self.address);
        // SAFETY: each call undoes the one that made this buffer, which no work uses.
        self.context.free(|driver| unsafe {
            match self.origin {
                Origin::Allocated(MemoryKind::Pinned) => call!(driver.cuMemFreeHost(start)),
                Origin::Allocated(_) => call!(driver.cuMemFree_v2(self.address as CUdeviceptr)),
                Origin::Registered => call!(driver.cuMemHostUnregister(start)),
                Origin::Borrowed { .. } => Ok(()),
            }
        });
    }
}

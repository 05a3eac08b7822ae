//! The memory behind a buffer.

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::backend::{Access, MemoryKind, Unwritten};
use crate::caller::{in_host_function, is_forked};
use crate::order::{Span, Use};
use crate::pool::Block;
use crate::{Device, Error, ErrorKind, Result};

/// Who frees a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Pool,
    /// It is dropped after its work.
    Allocation,
    /// Its owner may free it as soon as the buffer is dropped, so the drop waits.
    Foreign,
}

/// Shared by a buffer and the bound kernels, graphs and host functions that took it.
pub struct Allocation {
    pub(crate) block: ManuallyDrop<Box<Block>>,
    pub(crate) device: Device,
    pub(crate) kind: MemoryKind,
    /// The size of the margin on either side of the contents, in the checking mode.
    pub(crate) margin: usize,
    pub(crate) bytes: usize,
    owner: Owner,
    /// The bytes of a row and from one row to the next, if it is a matrix with padding.
    pub(crate) padded_rows: OnceLock<(usize, usize)>,
    /// Set in the checking mode on the host.
    pub(crate) unwritten: OnceLock<Arc<Unwritten>>,
    stale: AtomicBool,
    /// Whether no borrow keeps the host's uses of it apart.
    pub(super) is_aliased: AtomicBool,
    /// Whether another library may work on it at any time.
    pub(super) is_shared: AtomicBool,
}

impl Allocation {
    #[inline]
    pub(crate) fn new(
        device: &Device,
        kind: MemoryKind,
        owner: Owner,
        mut block: Box<Block>,
        margin: usize,
        bytes: usize,
    ) -> Arc<Self> {
        block.history.exclusive().is_indivisible =
            kind != MemoryKind::Pinned && !device.info().capabilities.concurrent_parts;
        let block = ManuallyDrop::new(block);
        Arc::new(Self {
            block,
            device: device.clone(),
            kind,
            margin,
            bytes,
            owner,
            padded_rows: OnceLock::new(),
            unwritten: OnceLock::new(),
            stale: AtomicBool::new(false),
            is_aliased: AtomicBool::new(false),
            is_shared: AtomicBool::new(false),
        })
    }

    /// A use of the block's bytes from `start` to `end`.
    #[inline]
    pub(crate) fn using(&self, start: usize, end: usize, write: bool) -> Use<'_> {
        Use { history: &self.block.history, span: Span { start, end, write } }
    }

    /// Whether any kernel of `device` can take it in any way.
    #[inline(always)]
    pub(crate) fn is_plain_on(&self, device: &Device) -> bool {
        self.device == *device
            && self.kind != MemoryKind::Pinned
            && self.block.access == Access::ReadWrite
            && !self.stale.load(Ordering::Relaxed)
    }

    /// Notes that the buffer has moved to other memory, or gone back to its owner.
    pub(crate) fn make_stale(&self) {
        self.stale.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn require_current(&self) -> Result<()> {
        if self.stale.load(Ordering::Relaxed) {
            return Err(Error::new(
                ErrorKind::Stale,
                "the buffer is stale: it was resized after it was taken, or was only borrowed; \
                 pass it again",
            ));
        }
        Ok(())
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the only place that takes the block, and nothing reads it afterwards.
        let mut block = unsafe { ManuallyDrop::take(&mut self.block) };
        let state = &self.device.0;
        match self.owner {
            _ if is_forked() => std::mem::forget(block),
            Owner::Pool if *self.is_shared.get_mut() => state.pools.retire(self.kind, *block),
            Owner::Pool => state.pools.put(self.kind, block),
            Owner::Foreign if !in_host_function() => {
                state.timeline.wait_for_history(block.history.exclusive());
            }
            Owner::Allocation | Owner::Foreign => state.pools.release(*block),
        }
    }
}

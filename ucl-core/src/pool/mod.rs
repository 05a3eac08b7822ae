//! Getting blocks from the driver, keeping them for reuse, and giving them back.

mod block;
mod free_blocks;
mod staging;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) use block::Block;
use block::Reservation;
use free_blocks::{FreeBlocks, Wanted};
pub(crate) use staging::{Room, Staging};

use crate::backend::{self, Access, MemoryKind};
use crate::caller::require_free_caller;
use crate::order::{QueueId, Span, Timeline};
use crate::size::Bytes;
use crate::sync::lock;
use crate::{Error, ErrorKind, Result};

/// Every block is a multiple of this, which is the alignment that textures need.
const GRANULE: usize = 512;

/// A driver's page. Small blocks share one.
const SLAB_BYTES: usize = 2 << 20;
const LARGEST_SLAB_BLOCK: usize = SLAB_BYTES / 4;

/// What a [`Pool`](crate::Pool) holds, in bytes. Sizes are rounded up by at most an eighth, or to 512 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// In buffers that are alive.
    pub in_use: u64,
    /// Held from the driver beyond that.
    pub cached: u64,
    /// The most that was ever in use.
    pub peak: u64,
}

/// A device's pools of device, pinned and managed memory.
pub(crate) struct Pools {
    backend: Arc<dyn backend::Device>,
    timeline: Arc<Timeline>,
    granule: usize,
    kinds: [KindPool; 3],
}

struct KindPool {
    /// Whether each block is an allocation of just the size that was asked for, and is never kept.
    is_exact: bool,
    /// No driver is called under this lock, since host functions take it to drop buffers.
    free: Mutex<FreeBlocks>,
    /// The slab that is being cut, and how much of it is gone.
    slab: Mutex<Option<(Block, usize)>>,
    held: Arc<AtomicU64>,
    limit: AtomicU64,
}

impl Pools {
    pub(crate) fn new(
        backend: Arc<dyn backend::Device>,
        timeline: Arc<Timeline>,
        pooling: bool,
    ) -> Self {
        let pool = |kind| KindPool {
            is_exact: !pooling && kind != MemoryKind::Pinned as usize,
            free: Mutex::default(),
            slab: Mutex::default(),
            held: Arc::default(),
            limit: u64::MAX.into(),
        };
        Self {
            granule: backend.part_alignment().max(GRANULE),
            backend,
            timeline,
            kinds: std::array::from_fn(pool),
        }
    }

    #[inline]
    fn of(&self, kind: MemoryKind) -> &KindPool {
        &self.kinds[kind as usize]
    }

    /// A block of at least `bytes`, whose first user is `queue` or the host.
    #[inline]
    pub(crate) fn take(
        &self,
        kind: MemoryKind,
        access: Access,
        bytes: usize,
        queue: Option<QueueId>,
    ) -> Result<Box<Block>> {
        require_free_caller()?;
        let least = bytes.max(1).next_multiple_of(self.granule);
        // Eight sizes per doubling waste at most an eighth.
        let class = least.next_multiple_of(1 << least.ilog2().saturating_sub(3));
        let wanted = Wanted { access, sizes: least..=class, queue };
        let ready = lock(&self.of(kind).free).take_ready(&wanted, |_| false);
        ready.map_or_else(|| self.take_slowly(kind, bytes.max(1), &wanted), Ok)
    }

    /// A block that no work uses, of a size that the pool would give.
    pub(crate) fn take_idle(
        &self,
        kind: MemoryKind,
        access: Access,
        bytes: usize,
    ) -> Result<Box<Block>> {
        let (size, is_done) = (bytes.next_multiple_of(self.granule), self.timeline.progress()?);
        let wanted = Wanted { access, sizes: size..=size, queue: None };
        let ready = lock(&self.of(kind).free).take_ready(&wanted, is_done);
        ready.map_or_else(|| self.hand_out(kind, size, self.make_or_trim(kind, access, size)), Ok)
    }

    fn make_or_trim(&self, kind: MemoryKind, access: Access, size: usize) -> Result<Block> {
        match self.make(kind, access, size) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.trim().and_then(|()| self.allocate(kind, access, size))
            }
            made => made,
        }
    }

    fn take_slowly(&self, kind: MemoryKind, bytes: usize, wanted: &Wanted) -> Result<Box<Block>> {
        if self.of(kind).is_exact {
            return self.hand_out(kind, bytes, self.make_or_trim(kind, wanted.access, bytes));
        }
        let is_done = self.timeline.progress()?;
        let mut free = lock(&self.of(kind).free);
        if let Some(block) =
            free.take_ready(wanted, is_done).or_else(|| free.take_busy(wanted, false))
        {
            return Ok(block);
        }
        let surplus = free.take_surplus();
        drop(free);
        surplus.into_iter().for_each(|block| self.release(block));

        let block = match self.make(kind, wanted.access, *wanted.sizes.end()) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                if let Some(block) = lock(&self.of(kind).free).take_busy(wanted, true) {
                    return Ok(block);
                }
                self.trim()?;
                self.allocate(kind, wanted.access, *wanted.sizes.start())
            }
            made => made,
        };
        self.hand_out(kind, *wanted.sizes.start(), block)
    }

    fn hand_out(&self, kind: MemoryKind, bytes: usize, made: Result<Block>) -> Result<Box<Block>> {
        let block = made.map_err(|error| self.explain(kind, bytes, error))?;
        lock(&self.of(kind).free).note_in_use(block.size);
        Ok(Box::new(block))
    }

    fn make(&self, kind: MemoryKind, access: Access, size: usize) -> Result<Block> {
        // Managed memory is mapped and migrated as a whole, and a hint covers a whole allocation.
        let is_alone = kind == MemoryKind::Managed || access != Access::ReadWrite;
        if size > LARGEST_SLAB_BLOCK || is_alone || self.of(kind).is_exact {
            return self.allocate(kind, access, size);
        }
        let mut current = lock(&self.of(kind).slab);
        let (slab, used) = match current.take().filter(|(_, used)| used + size <= SLAB_BYTES) {
            Some(slab) => current.insert(slab),
            None => current.insert((self.allocate(kind, access, SLAB_BYTES)?, 0)),
        };
        let part = if kind == MemoryKind::Device {
            // SAFETY: the slab has room for the part, and no block is empty.
            unsafe { self.backend.part(&slab.buffer, *used, size) }?
        } else {
            None
        };
        let (buffer, offset) = part.map_or_else(|| (slab.buffer.clone(), *used), |part| (part, 0));
        let host_address = slab.host_address.map(|address| address + *used);
        *used += size;
        Ok(Block { offset, host_address, keeps: slab.keeps.clone(), ..Block::whole(buffer, size) })
    }

    fn allocate(&self, kind: MemoryKind, access: Access, size: usize) -> Result<Block> {
        let (info, pool, bytes) = (self.backend.info(), self.of(kind), size as u64);
        let refuse = |reason: String| Error::new(ErrorKind::OutOfMemory, reason);
        // Some drivers allocate lazily and would say yes; too much managed memory can hang a GPU.
        if kind != MemoryKind::Pinned
            && bytes > info.total_memory.saturating_sub(self.held_on_device())
        {
            return Err(refuse(format!("the device has {} in all", Bytes(info.total_memory))));
        }
        if kind == MemoryKind::Managed && bytes > self.free_memory()? {
            return Err(refuse("managed memory has to fit in the device's free memory".into()));
        }
        if kind != MemoryKind::Pinned && bytes > info.max_allocation {
            return Err(refuse(format!(
                "the driver's largest allocation is {}",
                Bytes(info.max_allocation)
            )));
        }
        let limit = pool.limit.load(Ordering::Relaxed);
        let reservation = Reservation::within(&pool.held, bytes, limit)
            .ok_or_else(|| refuse(format!("the pool is limited to {}", Bytes(limit))))?;
        let buffer = self.backend.allocate(kind, access, size)?;
        // SAFETY: the buffer is new, so no work uses it.
        let mapped =
            (kind == MemoryKind::Pinned).then(|| unsafe { buffer.map(true) }).transpose()?;
        let host_address = mapped.map(<*mut u8>::expose_provenance);
        Ok(Block {
            access,
            host_address,
            keeps: Some(Arc::new(reservation)),
            ..Block::whole(buffer, size)
        })
    }

    #[cold]
    fn explain(&self, kind: MemoryKind, bytes: usize, error: Error) -> Error {
        let wanted = Bytes(bytes as u64);
        let subject = match (kind, self.free_memory()) {
            (MemoryKind::Pinned, _) => {
                let held = Bytes(self.of(kind).held.load(Ordering::Relaxed));
                format!(
                    "cannot allocate {wanted} of pinned memory; {held} are held by this program"
                )
            }
            (_, Ok(free)) => format!(
                "cannot allocate {wanted}; {} are free, {} are held by this program",
                Bytes(free),
                Bytes(self.held_on_device())
            ),
            (_, Err(_)) => format!("cannot allocate {wanted}"),
        };
        error.about(subject).about(self.backend.info())
    }

    fn held_on_device(&self) -> u64 {
        [MemoryKind::Device, MemoryKind::Managed]
            .iter()
            .map(|&kind| self.of(kind).held.load(Ordering::Relaxed))
            .sum()
    }

    pub(crate) fn free_memory(&self) -> Result<u64> {
        let estimate = || self.backend.info().total_memory.saturating_sub(self.held_on_device());
        Ok(self.backend.free_memory()?.unwrap_or_else(estimate))
    }

    pub(crate) fn usage(&self, kind: MemoryKind) -> PoolUsage {
        let (pool, free) = (self.of(kind), lock(&self.of(kind).free));
        let cached = pool.held.load(Ordering::Relaxed).saturating_sub(free.in_use);
        PoolUsage { in_use: free.in_use, cached, peak: free.peak }
    }

    /// Gives whether the pool already holds more.
    pub(crate) fn set_limit(&self, kind: MemoryKind, limit: u64) -> bool {
        self.of(kind).limit.store(limit, Ordering::Relaxed);
        self.of(kind).held.load(Ordering::Relaxed) > limit
    }

    /// Takes back a block, which work may still be using.
    #[inline]
    pub(crate) fn put(&self, kind: MemoryKind, mut block: Box<Block>) {
        let pool = self.of(kind);
        let history = block.history.exclusive();
        // A guard that was forgotten may have left the block mapped.
        let is_mapped = history.is_held_against(Span::all(true));
        let is_full = pool.held.load(Ordering::Relaxed) > pool.limit.load(Ordering::Relaxed);
        if is_mapped || is_full || pool.is_exact {
            return self.retire(kind, *block);
        }
        history.disown();
        lock(&pool.free).put(block);
    }

    /// Takes back a block that is not to be used again.
    pub(crate) fn retire(&self, kind: MemoryKind, block: Block) {
        lock(&self.of(kind).free).in_use -= block.size as u64;
        self.release(block);
    }

    /// Frees a block after the work that uses it.
    pub(crate) fn release(&self, mut block: Block) {
        let history = std::mem::take(block.history.exclusive());
        self.timeline.release_after(Some(&history), block);
    }

    /// Gives free blocks back to the driver, waiting for the work that still uses them. Those in a
    /// slab that has to stay are kept for reuse.
    pub(crate) fn trim(&self) -> Result<()> {
        require_free_caller()?;
        // A block on its way out would pass for one in use.
        self.timeline.wait_for_releases();
        for pool in &self.kinds {
            let mut slab = lock(&pool.slab);
            let (free, is_slab_idle) =
                lock(&pool.free).take_unshared(slab.as_ref().map(|it| &it.0));
            let idle = slab.take_if(|_| is_slab_idle);
            drop((slab, idle));
            free.into_iter().for_each(|block| self.release(block));
        }
        self.timeline.wait_for_releases();
        Ok(())
    }
}

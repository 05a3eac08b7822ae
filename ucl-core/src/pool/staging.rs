//! The pinned slots and the threads through which all queues of a device move ordinary memory.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

use rayon::ThreadPool;

use super::{Block, Pools};
use crate::backend::{Access, MemoryKind, cores};
use crate::order::{QueueId, Span, Use};
use crate::sync::lock;
use crate::{Error, Result};

/// NVIDIA's OpenCL idles between pieces, so smaller slots cost it a third of its speed. The ranks
/// of a node divide this, and the threads, between them.
const SLOT_BYTES: usize = 4 << 20;
const SMALLEST_SLOT_BYTES: usize = 512 << 10;

/// Where PCIe 5 stops gaining.
const THREADS: usize = 12;

/// A queue waits for its oldest slot once the device has this many of its slots to work on, and for
/// another queue's once there are twice as many in all.
const BUSY_SLOTS: usize = 3;

/// A paused queue cannot be waited for, so it gets more slots, up to this much.
const MOST_BYTES_AHEAD: usize = 96 << 20;

/// A slot is started afresh from here on, if the device is done with it, and so stays in the cache.
const REWIND_BYTES: usize = 256 << 10;

pub(crate) struct Staging {
    pools: Arc<Pools>,
    pub slot_bytes: usize,
    /// The large transfers under way.
    pub transfers: AtomicUsize,
    slots: Mutex<Slots>,
    helpers: OnceLock<Option<ThreadPool>>,
    /// The most that work at once, the caller among them.
    threads: usize,
}

/// A slot is shared with each [`Room`] in it.
#[derive(Default)]
struct Slots {
    /// The slot that is being cut, and how much of it is gone.
    current: Option<(Arc<Slot>, usize)>,
    /// Oldest first.
    full: VecDeque<Arc<Slot>>,
}

struct Slot {
    block: ManuallyDrop<Box<Block>>,
    pools: Arc<Pools>,
}

/// A part of a slot that no other work uses.
pub(crate) struct Room {
    slot: Arc<Slot>,
    pub address: usize,
    /// Whether an event after its work would end the waits for an earlier slot.
    pub is_first: bool,
}

impl Staging {
    pub(crate) fn new(pools: Arc<Pools>, threads: usize) -> Self {
        let share = SLOT_BYTES / cores::local_ranks().next_power_of_two();
        let (transfers, slots, helpers) = Default::default();
        Self {
            pools,
            slot_bytes: share.max(SMALLEST_SLOT_BYTES),
            transfers,
            slots,
            helpers,
            threads,
        }
    }

    /// The threads that help a caller, if the process has cores for any and they can start.
    pub(crate) fn helpers(&self) -> Option<&ThreadPool> {
        let start = || {
            let count = self.threads.min(THREADS.div_ceil(cores::local_ranks())) - 1;
            (count > 0).then(|| cores::helpers("ucl-staging", count, 2 << 20).ok())?
        };
        self.helpers.get_or_init(start).as_ref()
    }

    #[inline]
    pub(crate) fn reserve(&self, queue: QueueId, bytes: usize) -> Result<Room> {
        let (mut slots, taken) = (lock(&self.slots), bytes.next_multiple_of(256));
        if let Some((slot, used)) = &mut slots.current {
            if *used >= REWIND_BYTES
                && Arc::get_mut(slot).is_some()
                && self.pools.timeline.is_done_with(&slot.block.history)?
            {
                *used = 0;
            }
            if *used + bytes <= self.slot_bytes {
                *used += taken;
                return Room::new(slot.clone(), *used - taken, false);
            }
        }
        drop(slots);
        let slot =
            if bytes > self.slot_bytes { self.new_slot(bytes) } else { self.free_slot(queue) }?;
        let mut slots = lock(&self.slots);
        if bytes <= self.slot_bytes {
            let earlier = slots.current.replace((slot.clone(), taken));
            slots.full.extend(earlier.map(|(slot, _)| slot));
        }
        Room::new(slot, 0, !slots.full.is_empty())
    }

    fn free_slot(&self, queue: QueueId) -> Result<Arc<Slot>> {
        let (timeline, is_done) = (&self.pools.timeline, self.pools.timeline.progress()?);
        let mut slots = lock(&self.slots);
        let (mut done, mut own, mut busy) = (Vec::new(), Vec::new(), Vec::new());
        for (index, slot) in slots.full.iter_mut().enumerate() {
            let Some(block) = Slot::unshared(slot) else { continue };
            match [None, Some(queue)].map(|it| block.history.exclusive().is_only_on(it, &is_done)) {
                [true, _] => done.push(index),
                [_, is_own] => {
                    own.extend(is_own.then_some(index));
                    busy.push(index);
                }
            }
        }
        // Those past the usual number were made for a paused queue.
        let surplus = done.get(2 * BUSY_SLOTS).and_then(|&index| slots.full.remove(index));
        let chosen = (done.first())
            .or(own.first().filter(|_| own.len() >= BUSY_SLOTS))
            .or(busy.first().filter(|_| busy.len() >= 2 * BUSY_SLOTS));
        let chosen = chosen.and_then(|&index| slots.full.remove(index));
        drop((slots, surplus));
        let Some(mut slot) = chosen else { return self.new_slot(self.slot_bytes) };
        let Some(block) = Slot::unshared(&mut slot) else { return self.new_slot(self.slot_bytes) };
        if timeline.wait_for_history_unless_held_up(block.history.exclusive()) {
            return Ok(slot);
        }
        if own.len() * self.slot_bytes >= MOST_BYTES_AHEAD {
            timeline.wait_for_history(block.history.exclusive());
            return Ok(slot);
        }
        lock(&self.slots).full.push_front(slot);
        self.new_slot(self.slot_bytes)
    }

    /// The pool might give a block that another queue's work holds up.
    fn new_slot(&self, bytes: usize) -> Result<Arc<Slot>> {
        let block = self.pools.take_idle(MemoryKind::Pinned, Access::ReadWrite, bytes)?;
        Ok(Arc::new(Slot { block: ManuallyDrop::new(block), pools: self.pools.clone() }))
    }

    /// Returns the slots to the pool, each as soon as no transfer fills or drains it.
    pub(crate) fn give_back(&self) {
        let _slots = std::mem::take(&mut *lock(&self.slots));
    }
}

impl Slot {
    fn unshared(slot: &mut Arc<Self>) -> Option<&mut Block> {
        Some(&mut Arc::get_mut(slot)?.block)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // SAFETY: nothing reads the block after this.
        self.pools.put(MemoryKind::Pinned, unsafe { ManuallyDrop::take(&mut self.block) });
    }
}

impl Room {
    #[inline]
    fn new(slot: Arc<Slot>, offset: usize, is_first: bool) -> Result<Self> {
        let start = slot.block.host_address;
        let start = start.ok_or_else(|| Error::invalid("the staging slot is not pinned"))?;
        Ok(Self { slot, address: start + offset, is_first })
    }

    /// Rooms are apart, so a use of one counts as a read of its slot, which no other waits for.
    #[inline]
    pub(crate) fn using(&self) -> Use<'_> {
        Use { history: &self.slot.block.history, span: Span::all(false) }
    }
}

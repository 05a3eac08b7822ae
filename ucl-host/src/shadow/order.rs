//! Which accesses of a launch happen before which: by the order of one item's code, by barriers,
//! and by a fence with an atomic after it.

use std::collections::HashMap;

use ucl_core::backend::watch::{Manner, Scope};

/// How an access can race.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Read,
    VolatileRead,
    Atomic,
    Swap,
    Write,
    VolatileWrite,
    Signal,
}

impl Kind {
    pub fn of(manner: Manner, writes: bool) -> Self {
        match (manner, writes) {
            (Manner::Plain, false) => Self::Read,
            (Manner::Volatile | Manner::Signal, false) => Self::VolatileRead,
            (Manner::Plain, true) => Self::Write,
            (Manner::Volatile, true) => Self::VolatileWrite,
            (Manner::Signal, true) => Self::Signal,
            (Manner::Atomic, _) => Self::Atomic,
            (Manner::Swap, _) => Self::Swap,
        }
    }

    pub fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::VolatileRead)
    }

    /// Whether it writes, and is no atomic.
    pub fn is_store(self) -> bool {
        matches!(self, Self::Write | Self::VolatileWrite | Self::Signal)
    }

    /// Whether it can tell other items that they may go on.
    fn releases(self) -> bool {
        !self.is_read() && self != Self::Write
    }

    /// Whether it can learn that.
    fn acquires(self) -> bool {
        !self.is_store() && self != Self::Read
    }
}

/// One access. A launch keeps three for each element.
#[derive(Clone, Copy)]
pub(super) struct Access {
    /// It rises at each block, barrier and fence. No access has the time 0.
    pub time: u64,
    pub watch: u32,
    /// Its item's index in the block. One past the last stands for the block's group copies.
    pub item: u16,
    pub kind: Kind,
}

impl Access {
    pub const NONE: Self = Self { time: 0, watch: 0, item: 0, kind: Kind::Read };

    pub fn exists(self) -> bool {
        self.time != 0
    }
}

/// A time for local memory, and one for global memory. It covers the accesses before it.
type Times = [u64; 2];

#[derive(Clone, Copy, Default)]
struct Item {
    sub_group_barrier: Times,
    fence: Times,
    has_acquired: bool,
    /// Just after its last store to local memory, and the last that a barrier has ordered.
    local_store: u64,
    ordered_store: u64,
}

/// What a block has done so far.
#[derive(Default)]
struct Block {
    start: u64,
    barrier: Times,
    /// The time and the watch of its last barrier, whatever the flags.
    last_barrier: (u64, u32),
    copies_done: u64,
    has_fenced: [bool; 2],
    has_acquired: bool,
}

pub(super) struct Order {
    time: u64,
    /// When each block began. They run one after another.
    starts: Vec<u64>,
    block: Block,
    items: Vec<Item>,
    /// A power of two.
    sub_group_width: u16,
    /// What each item, or with none each block, has released to those that acquire.
    released: HashMap<(usize, Option<u16>), Times>,
}

impl Order {
    pub fn new(block_items: usize) -> Self {
        Self {
            time: 0,
            starts: Vec::new(),
            block: Block::default(),
            items: vec![Item::default(); block_items + 1],
            sub_group_width: 1,
            released: HashMap::new(),
        }
    }

    /// The item that stands for group copies.
    pub fn copier(&self) -> u16 {
        (self.items.len() - 1) as u16
    }

    pub fn current_block(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn block_of(&self, access: Access) -> usize {
        self.starts.partition_point(|&start| start <= access.time) - 1
    }

    pub fn is_of_this_block(&self, access: Access) -> bool {
        access.time >= self.block.start
    }

    /// The watch of the last barrier that the block has passed since `access`.
    pub fn barrier_since(&self, access: Access) -> Option<u32> {
        let (time, watch) = self.block.last_barrier;
        (access.time < time).then_some(watch)
    }

    pub fn are_neighbours(&self, one: Access, other: Access) -> bool {
        (one.item ^ other.item) < self.sub_group_width
    }

    pub fn begin_block(&mut self) {
        self.time += 1;
        self.starts.push(self.time);
        self.block = Block { start: self.time, ..Block::default() };
        self.items.fill(Item::default());
    }

    pub fn pass_barrier(&mut self, watch: u32, flags: usize, ends_copies: bool) {
        self.time += 1;
        advance(&mut self.block.barrier, flags, self.time);
        self.block.last_barrier = (self.time, watch);
        if ends_copies {
            self.block.copies_done = self.time;
        }
        for item in &mut self.items {
            self.block.has_acquired |= item.has_acquired;
            if item.local_store <= self.block.barrier[Scope::Local as usize] {
                item.ordered_store = item.local_store;
            }
        }
    }

    pub fn pass_sub_group_barrier(&mut self, first: usize, width: usize, flags: usize) {
        self.time += 1;
        self.sub_group_width = width as u16;
        let end = (first + width).min(self.copier().into());
        let members = &mut self.items[first..end];
        let has_acquired = members.iter().any(|item| item.has_acquired);
        for item in members {
            advance(&mut item.sub_group_barrier, flags, self.time);
            item.has_acquired = has_acquired;
        }
    }

    pub fn fence(&mut self, item: u16, flags: usize) {
        self.time += 1;
        advance(&mut self.items[usize::from(item)].fence, flags, self.time);
        self.block.has_fenced = [0, 1].map(|it| self.block.has_fenced[it] || flags >> it & 1 != 0);
    }

    /// An access that happens now.
    #[inline(always)]
    pub fn access(&mut self, item: u16, watch: u32, kind: Kind, scope: Scope) -> Access {
        // `volatile` local memory is the mark of code that counts on lockstep.
        if scope == Scope::Global || matches!(kind, Kind::Atomic | Kind::Swap) {
            self.items[usize::from(item)].has_acquired |= kind.acquires();
            if kind.releases() && self.block.has_fenced != [false; 2] {
                self.release(item);
            }
        } else if kind.is_store() {
            self.items[usize::from(item)].local_store = self.time + 1;
        }
        Access { time: self.time, watch, item, kind }
    }

    fn release(&mut self, item: u16) {
        let (block, (barrier, _)) = (self.current_block(), self.block.last_barrier);
        let of_block = self.block.has_fenced.map(|has| if has { barrier } else { 0 });
        self.released.insert((block, None), of_block);
        self.released.insert((block, Some(item)), self.items[usize::from(item)].fence);
    }

    /// Whether `old` is over before `now` on every device.
    #[inline(always)]
    pub fn precedes(&self, old: Access, now: Access, scope: Scope) -> bool {
        if old.time == self.time && !old.kind.releases() && old.item != self.copier() {
            return old.item == now.item;
        }
        let is_behind = match self.is_of_this_block(old) {
            true => old.time < self.block.barrier[scope as usize] && old.item != self.copier(),
            false => scope == Scope::Local || !old.exists(),
        };
        is_behind || self.precedes_otherwise(old, now, scope)
    }

    #[inline(never)]
    fn precedes_otherwise(&self, old: Access, now: Access, scope: Scope) -> bool {
        let (own, side) = (&self.items[usize::from(now.item)], scope as usize);
        let is_plainly_before = if !self.is_of_this_block(old) {
            false
        } else if old.item == self.copier() {
            old.time < self.block.copies_done || old.watch == now.watch
        } else {
            old.item == now.item
                || (old.time < own.sub_group_barrier[side] && self.are_neighbours(old, now))
                // A tile is loaded before it is stored, so its source may then be overwritten.
                || (old.kind.is_read() && old.time < self.items[usize::from(old.item)].ordered_store)
        };
        is_plainly_before
            || ((own.has_acquired || self.block.has_acquired) && self.is_released(old, side))
    }

    /// It does not ask through which address, so it may miss a race but never makes one up.
    fn is_released(&self, old: Access, side: usize) -> bool {
        if self.released.is_empty() {
            return false;
        }
        let block = self.block_of(old);
        let until = |item| self.released.get(&(block, item)).map_or(0, |times| times[side]);
        let [by_item, by_block] = [Some(old.item), None].map(until);
        old.time < by_item.max(by_block) || (old.kind.releases() && by_item.max(by_block) != 0)
    }
}

fn advance(times: &mut Times, flags: usize, now: u64) {
    *times = [0, 1].map(|side| if flags >> side & 1 != 0 { now } else { times[side] });
}

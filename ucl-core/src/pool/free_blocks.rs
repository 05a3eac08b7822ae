//! The free blocks of one kind of memory, and which to reuse.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Block;
use crate::backend::Access;
use crate::order::{Point, QueueId};

/// How many blocks of a size are looked at from either end.
const SEARCH_DEPTH: usize = 8;

/// A block that another queue still uses is taken once this many of its size are free. Fewer would
/// make a producer wait for its consumer; more would only hold memory.
const BUSY_BLOCKS_KEPT: usize = 3;

/// Free blocks may always add up to this, or to twice the peak in use.
const ALWAYS_KEPT_BYTES: u64 = 256 << 20;

/// Blocks of one size, oldest first, each with the count of returns before it.
type Bin = VecDeque<(u64, Box<Block>)>;

#[derive(Default)]
pub(super) struct FreeBlocks {
    bins: BTreeMap<(Access, usize), Bin>,
    returns: u64,
    free_bytes: u64,
    pub in_use: u64,
    pub peak: u64,
}

/// The blocks that would serve a request.
pub(super) struct Wanted {
    pub access: Access,
    pub sizes: RangeInclusive<usize>,
    /// The queue that will use it first, or none for the host.
    pub queue: Option<QueueId>,
}

impl FreeBlocks {
    /// A block that its new owner need not wait for.
    #[inline]
    pub(super) fn take_ready(
        &mut self,
        wanted: &Wanted,
        is_done: impl Fn(Point) -> bool,
    ) -> Option<Box<Block>> {
        self.take(wanted, |blocks| {
            let (len, depth) = (blocks.len(), blocks.len().min(SEARCH_DEPTH));
            let mut newest_then_oldest = (len - depth..len).rev().chain(0..depth.min(len - depth));
            newest_then_oldest.find(|&index| {
                blocks[index].1.history.exclusive().is_only_on(wanted.queue, &is_done)
            })
        })
    }

    /// The oldest block, if there are plenty or there is no other way.
    pub(super) fn take_busy(&mut self, wanted: &Wanted, last_resort: bool) -> Option<Box<Block>> {
        self.take(wanted, |blocks| (last_resort || blocks.len() >= BUSY_BLOCKS_KEPT).then_some(0))
    }

    #[inline]
    fn take(
        &mut self,
        wanted: &Wanted,
        choose: impl Fn(&mut Bin) -> Option<usize>,
    ) -> Option<Box<Block>> {
        let mut fitting = self.bins.range_mut(
            (wanted.access, *wanted.sizes.start())..=(wanted.access, *wanted.sizes.end()),
        );
        let (_, block) = fitting
            .find_map(|(_, blocks)| choose(blocks).and_then(|index| blocks.remove(index)))?;
        self.free_bytes -= block.size as u64;
        self.note_in_use(block.size);
        Some(block)
    }

    #[inline]
    pub(super) fn note_in_use(&mut self, bytes: usize) {
        self.in_use += bytes as u64;
        self.peak = self.peak.max(self.in_use);
    }

    #[inline]
    pub(super) fn put(&mut self, block: Box<Block>) {
        self.in_use -= block.size as u64;
        self.free_bytes += block.size as u64;
        self.returns += 1;
        self.bins.entry((block.access, block.size)).or_default().push_back((self.returns, block));
    }

    /// The oldest blocks beyond what is worth keeping.
    pub(super) fn take_surplus(&mut self) -> Vec<Block> {
        let mut surplus = Vec::new();
        while self.free_bytes > ALWAYS_KEPT_BYTES.max(2 * self.peak) {
            let oldest = self
                .bins
                .values_mut()
                .filter(|blocks| !blocks.is_empty())
                .min_by_key(|blocks| blocks[0].0);
            let Some((_, block)) = oldest.and_then(VecDeque::pop_front) else { break };
            self.free_bytes -= block.size as u64;
            surplus.push(*block);
        }
        surplus
    }

    /// The blocks that share no allocation with one in use, and whether `slab` shares none either.
    pub(super) fn take_unshared(&mut self, slab: Option<&Block>) -> (Vec<Block>, bool) {
        let allocation = |block: &Block| block.keeps.as_ref().map(|it| Arc::as_ptr(it).addr());
        let mut in_use = BTreeMap::new();
        for block in self.bins.values().flatten().map(|(_, block)| &**block).chain(slab) {
            let holders = block.keeps.as_ref().map_or(1, Arc::strong_count);
            let others = in_use.entry(allocation(block)).or_insert(holders);
            *others = others.saturating_sub(1);
        }
        let is_idle = |block: &Block| in_use[&allocation(block)] == 0;
        let mut idle = Vec::new();
        for bin in self.bins.values_mut() {
            let (gone, kept): (Bin, Bin) = bin.drain(..).partition(|(_, block)| is_idle(block));
            idle.extend(gone.into_iter().map(|(_, block)| *block));
            *bin = kept;
        }
        self.bins.retain(|_, bin| !bin.is_empty());
        self.free_bytes -= idle.iter().map(|block| block.size as u64).sum::<u64>();
        (idle, slab.is_some_and(is_idle))
    }
}

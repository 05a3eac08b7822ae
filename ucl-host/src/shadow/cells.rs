//! The accesses that each byte of shared memory has had, and whether a new one races with them.

use std::ops::Range;

use ucl_core::backend::watch::Scope;

use super::order::{Access, Kind, Order};

const PAGE_BYTES: usize = 4096;

/// The accesses to some bytes that were always used together.
#[derive(Clone, Copy)]
struct Cell {
    store: Access,
    /// Accesses that need no order among themselves: reads, atomics, and stores of the value that
    /// `store` wrote. Two are enough to have one from another item than the next writer.
    others: [Access; 2],
}

impl Cell {
    const EMPTY: Self = Self { store: Access::NONE, others: [Access::NONE; 2] };

    /// Notes a read or an atomic, unless it races with the access that this gives.
    #[inline(always)]
    fn share(&mut self, now: Access, scope: Scope, order: &Order) -> Option<Access> {
        let races = |old| clashes(old, now, scope, order) && !order.precedes(old, now, scope);
        if races(self.store) {
            return Some(self.store);
        }
        for old in self.others {
            if !(now.kind.is_read() && old.kind.is_store()) && races(old) {
                return Some(old);
            }
        }
        // What races with the read of an item's own value also races with the store, or repeats it.
        if !(now.kind.is_read() && self.store.item == now.item && self.store.time == now.time) {
            self.keep(now, scope, order);
        }
        None
    }

    /// Notes a store, unless it races with the access that this gives.
    #[inline(always)]
    fn replace(
        &mut self,
        now: Access,
        scope: Scope,
        order: &Order,
        changed: impl Fn() -> bool,
    ) -> Option<Access> {
        let last = self.store;
        let is_repeat = !order.precedes(last, now, scope);
        if is_repeat && changed() {
            return Some(last);
        }
        for old in &mut self.others {
            let has_this_value = is_repeat && old.kind.is_read() && old.time > last.time;
            if has_this_value || order.precedes(*old, now, scope) {
                *old = Access::NONE;
            } else if clashes(*old, now, scope, order) && (!old.kind.is_store() || changed()) {
                return Some(*old);
            }
        }
        if is_repeat {
            self.keep(last, scope, order);
        }
        self.store = now;
        None
    }

    /// Keeps the oldest access that is still unordered, and one that is far from it.
    #[inline(always)]
    fn keep(&mut self, new: Access, scope: Scope, order: &Order) {
        let [first, second] = self.others;
        let is_over = |old| order.precedes(old, new, scope);
        if is_over(first) && (first.kind == new.kind || !first.exists() || second.exists()) {
            self.others[0] = new;
        } else if is_over(second) || !order.are_neighbours(first, new) {
            self.others[1] = new;
        }
    }
}

/// Whether these two need an order.
#[inline(always)]
fn clashes(old: Access, now: Access, scope: Scope, order: &Order) -> bool {
    use Kind::*;
    match (old.kind, now.kind) {
        (Read | VolatileRead, Read | VolatileRead) => false,
        // OpenCL C 1.2 has no atomic load but a `volatile` one.
        (VolatileRead | Atomic | Swap, VolatileRead | Atomic | Swap) => false,
        (Read, Swap) | (Swap, Read) => false,
        (VolatileRead, Signal) | (Signal, VolatileRead) => scope == Scope::Local,
        // That is how blocks pass messages. Within a block it counts on lockstep.
        (VolatileRead, VolatileWrite) | (VolatileWrite, VolatileRead) => {
            order.is_of_this_block(old)
        }
        _ => true,
    }
}

/// Its cells are as large as its accesses so far allow.
#[derive(Default)]
struct Page {
    /// The logarithm of a cell's bytes.
    shift: u32,
    cells: Vec<Cell>,
}

impl Page {
    #[cold]
    fn refine(&mut self, shift: u32) {
        let old = |index: usize| self.cells.get((index << shift) >> self.shift).copied();
        let cells = (0..PAGE_BYTES >> shift).map(|index| old(index).unwrap_or(Cell::EMPTY));
        *self = Self { shift, cells: cells.collect() };
    }
}

/// The cells of a range of addresses.
pub(super) struct Cells {
    first_page: usize,
    pages: Vec<Page>,
    /// The memory that they take.
    pub bytes: usize,
}

impl Cells {
    pub fn new(addresses: &Range<usize>) -> Self {
        let pages = addresses.start / PAGE_BYTES..addresses.end.div_ceil(PAGE_BYTES);
        Self { first_page: pages.start, pages: pages.map(|_| Page::default()).collect(), bytes: 0 }
    }

    /// Notes an access to `bytes`. If it races, this gives the other access and where they meet.
    /// For a store, `changed` tells whether it has changed some of those bytes.
    #[inline(always)]
    pub fn note(
        &mut self,
        mut bytes: Range<usize>,
        now: Access,
        scope: Scope,
        order: &Order,
        changed: impl Fn(Range<usize>) -> bool,
    ) -> Option<(Access, usize)> {
        let coarsest = (bytes.start | bytes.end | 128).trailing_zeros();
        while !bytes.is_empty() {
            let page = &mut self.pages[bytes.start / PAGE_BYTES - self.first_page];
            if page.cells.is_empty() || page.shift > coarsest {
                self.bytes += ((PAGE_BYTES >> coarsest) - page.cells.len()) * size_of::<Cell>();
                page.refine(coarsest);
            }
            let here = bytes.start..bytes.start + (1 << page.shift);
            let cell = &mut page.cells[(here.start % PAGE_BYTES) >> page.shift];
            let race = match now.kind.is_store() {
                true => cell.replace(now, scope, order, || changed(here.clone())),
                false => cell.share(now, scope, order),
            };
            if let Some(old) = race {
                return Some((old, here.start));
            }
            bytes.start = here.end;
        }
        None
    }
}

//! Follows a launch in the checking mode, and finds its races, its split barriers and its reads of
//! unwritten memory. The kernel tells it each [`Event`]; `passes/shadow` in `ucl-lang` adds those calls.
//!
//! One thread runs the blocks in order, so each run finds the same. A race is two accesses that
//! nothing orders, so it is found whichever of them comes first.

mod areas;
mod barriers;
mod cells;
mod holes;
mod order;
mod report;

use std::mem::take;
use std::ops::Range;
use std::ptr::{copy, with_exposed_provenance_mut};

use ucl_core::backend::watch::{Event, Manner, Object, Scope, Watch};
use ucl_core::backend::{Launch, POISON_BYTE};
use ucl_core::{Error, ErrorKind, Result, Signature};

use self::areas::{Areas, contents, poison};
use self::barriers::Path;
use self::cells::Cells;
use self::holes::{Hole, Holes};
use self::order::{Access, Kind, Order};
use crate::machine;

pub(crate) struct Shadow<'a> {
    watches: &'a [Watch],
    kernel: &'a str,
    grid: [usize; 3],
    block: [usize; 3],
    offset: [usize; 3],
    order: Order,
    areas: Areas,
    /// For each watch, the area that it last used.
    guesses: Vec<usize>,
    /// For each item of the block.
    paths: Vec<Path>,
    holes: Vec<Holes>,
    /// The unwritten bytes of the last read, at their offsets in its object.
    loaded: Vec<Hole>,
    /// The last store, with its area and address. Whether it races depends on what it writes, so it
    /// is judged at the next event.
    store: Option<(Access, usize, usize)>,
    /// What that store replaces.
    replaced: Vec<u8>,
    race: Option<String>,
    /// A missing barrier often shows as this first, so the other items go on and may find a race.
    unwritten_read: Option<String>,
    /// The most memory for the areas' cells.
    budget: usize,
}

impl<'a> Shadow<'a> {
    /// `local_memory` is the address of the block's dynamic local memory.
    pub fn new(
        watches: &'a [Watch],
        signature: &'a Signature,
        launch: &Launch<'_>,
        local_memory: usize,
    ) -> Self {
        let items = launch.block.iter().product();
        Self {
            watches,
            kernel: &signature.name,
            grid: launch.grid,
            block: launch.block,
            offset: launch.offset,
            order: Order::new(items),
            areas: Areas::of(launch, signature, local_memory),
            guesses: vec![0; watches.len()],
            paths: vec![Path::default(); items],
            holes: vec![Holes::default(); items],
            loaded: Vec::new(),
            store: None,
            replaced: Vec::new(),
            race: None,
            unwritten_read: None,
            budget: (machine::info().total_memory / 4) as usize,
        }
    }

    pub fn begin_block(&mut self) {
        self.order.begin_block();
        self.paths.iter_mut().for_each(Path::restart);
        self.holes.iter_mut().for_each(|holes| holes.0.clear());
        self.areas.all.iter().for_each(areas::Area::forget);
    }

    /// Whether `item` has to tell of its private accesses. It may have holes from an earlier block.
    pub fn watches_private(&self, item: usize) -> bool {
        !self.holes[item].0.is_empty() || !self.loaded.is_empty()
    }

    /// What has been found so far.
    pub fn verdict(&mut self) -> Result<()> {
        self.judge_store();
        let found = self.race.take().or(self.unwritten_read.take());
        found.map_or(Ok(()), |message| Err(Error::new(ErrorKind::Check, message)))
    }

    /// Notes what `item` is about to do, and tells whether it may.
    ///
    /// # Safety
    /// The operands are those that the watch's event names, and its memory is the kernel's to use.
    #[inline(always)]
    pub unsafe fn note(&mut self, item: usize, number: u32, operands: [usize; 4]) -> bool {
        self.judge_store();
        let Watch { event, object, .. } = &self.watches[number as usize];
        let [first, ..] = operands;
        let at =
            At { item, actor: item as u16, number, object, scope: object.scope, address: first };
        self.paths[item].has_returned &= object.scope == Scope::Private;
        let may = match *event {
            Event::Declare => {
                self.declare(at);
                Some(())
            }
            Event::Use(manner) => self.load(at, manner).and_then(|()| self.require(at, false)),
            Event::Pass(manner) => self.load(at, manner).and_then(|()| self.require(at, true)),
            Event::Load(manner) => self.load(at, manner),
            Event::Store(manner) => self.store(at, manner),
            Event::Update(manner) => (self.load(at, manner))
                .and_then(|()| self.require(at, false))
                .and_then(|()| self.store(at, manner)),
            Event::GroupCopy => self.copy_share(at, operands),
            Event::Fence => {
                self.order.fence(at.actor, first);
                Some(())
            }
            other => {
                self.paths[item].note(other, number, first);
                Some(())
            }
        };
        may.is_some() && self.race.is_none()
    }

    #[inline(never)]
    fn declare(&mut self, at: At<'_>) {
        let At { object, address, .. } = at;
        if at.scope == Scope::Local {
            if self.area_of(at).is_none() && object.size > 0 {
                self.areas.add_local(address, object.size, &object.name, &object.strides);
                self.areas.all.last().inspect(|area| area.forget());
            }
            return;
        }
        let holes = &mut self.holes[at.item];
        holes.fill(address..address + object.size);
        for (bytes, part) in at.parts().zip(&object.parts) {
            // SAFETY: the variable has no value yet.
            unsafe { poison(bytes.clone()) };
            holes.add(Hole { bytes, watch: at.number, source: part.start });
        }
    }

    /// Notes a read, and leaves its unwritten bytes in `loaded`.
    #[inline(never)]
    fn load(&mut self, at: At<'_>, manner: Manner) -> Option<()> {
        self.loaded.clear();
        if at.scope == Scope::Private {
            self.load_holes(at, None);
        } else if let Some(area) = self.area_of(at) {
            // The usual kind gets code of its own.
            if let Manner::Plain = manner {
                let now = self.order.access(at.actor, at.number, Kind::Read, at.scope);
                self.remember_inline(area, now, at.address, at.object)?;
            } else {
                let now = self.order.access(at.actor, at.number, Kind::of(manner, false), at.scope);
                self.remember(area, now, at.address, at.object)?;
            }
            if self.areas.all[area].unwritten.as_ref().is_some_and(|it| it.any(at.span())) {
                self.load_holes(at, Some(area));
            }
        }
        Some(())
    }

    /// From an area, or from private memory.
    #[inline(never)]
    fn load_holes(&mut self, at: At<'_>, area: Option<usize>) {
        let mut add = |hole: Hole| {
            // SAFETY: the kernel is about to read them.
            if unsafe { contents(hole.bytes.clone()) }.iter().all(|&byte| byte == POISON_BYTE) {
                self.loaded.push(hole.moved(at.address, 0));
            }
        };
        let hole = |bytes: Range<_>| Hole { source: bytes.start, bytes, watch: at.number };
        for bytes in at.parts() {
            match area.and_then(|area| self.areas.all[area].unwritten.as_ref()) {
                Some(unwritten) => unwritten.runs(bytes).map(hole).for_each(&mut add),
                None => self.holes[at.item].within(bytes).for_each(&mut add),
            }
        }
    }

    /// Requires that all that was loaded is written, or just `some` of it.
    #[inline(always)]
    fn require(&mut self, at: At<'_>, some: bool) -> Option<()> {
        if self.loaded.is_empty() {
            return Some(());
        }
        let loaded = take(&mut self.loaded);
        if some && !at.is_all(&loaded) { Some(()) } else { self.found_unwritten(at, &loaded[0]) }
    }

    /// Notes a write, which takes over the holes in `loaded`.
    #[inline(never)]
    fn store(&mut self, at: At<'_>, manner: Manner) -> Option<()> {
        let loaded = take(&mut self.loaded);
        if at.scope == Scope::Private {
            let holes = &mut self.holes[at.item];
            at.each_written(|bytes| holes.fill(bytes));
            loaded.into_iter().for_each(|hole| holes.add(hole.moved(0, at.address)));
            return Some(());
        }
        // To put it back where it came from changes nothing.
        if let Some(moved) = loaded.iter().find(|it| it.source != at.address + it.bytes.start)
            && at.is_all(&loaded)
        {
            return self.found_unwritten(at, moved);
        }
        let Some(area) = self.area_of(at) else { return Some(()) };
        if let Some(unwritten) = &self.areas.all[area].unwritten {
            at.each_written(|bytes| unwritten.set(bytes, false));
            loaded.into_iter().for_each(|it| unwritten.set(it.moved(0, at.address).bytes, true));
        }
        let kind = Kind::of(manner, true);
        let now = self.order.access(at.actor, at.number, kind, at.scope);
        if !kind.is_store() {
            return self.remember(area, now, at.address, at.object);
        }
        self.replaced.clear();
        // SAFETY: it lies in the area.
        self.replaced.extend_from_slice(unsafe { contents(at.address..at.span().end) });
        self.store = Some((now, area, at.address));
        Some(())
    }

    #[inline(always)]
    fn judge_store(&mut self) {
        if self.store.is_some() {
            self.remember_store();
        }
    }

    #[inline(never)]
    fn remember_store(&mut self) {
        let Some((now, area, address)) = self.store.take() else { return };
        let object = &self.watches[now.watch as usize].object;
        match now.kind {
            // As for a read.
            kind @ Kind::Write => {
                self.remember_inline(area, Access { kind, ..now }, address, object)
            }
            _ => self.remember(area, now, address, object),
        };
    }

    /// Adds an access to the cells of an area, unless it races.
    #[inline(never)]
    fn remember(&mut self, area: usize, now: Access, address: usize, of: &Object) -> Option<()> {
        self.remember_inline(area, now, address, of)
    }

    #[inline(always)]
    fn remember_inline(
        &mut self,
        area: usize,
        now: Access,
        address: usize,
        of: &Object,
    ) -> Option<()> {
        let areas::Area { cells: Some(cells), scope, .. } = &mut self.areas.all[area] else {
            return Some(());
        };
        let changed = |bytes: Range<usize>| {
            let before = &self.replaced[bytes.start - address..bytes.end - address];
            // SAFETY: they lie in the area.
            before != unsafe { contents(bytes) }
        };
        let (scope, bytes_before) = (*scope, cells.bytes);
        for part in &of.parts {
            let bytes = address + part.start..address + part.end;
            if let Some((old, address)) = cells.note(bytes, now, scope, &self.order, changed) {
                return self.found_race(old, now, scope, address);
            }
        }
        if cells.bytes != bytes_before {
            self.keep_to_budget();
        }
        Some(())
    }

    /// A launch over much of the machine's memory forgets its earlier accesses now and then.
    #[cold]
    fn keep_to_budget(&mut self) {
        let cells = self.areas.all.iter().filter_map(|area| area.cells.as_ref());
        if cells.map(|cells| cells.bytes).sum::<usize>() > self.budget {
            for area in self.areas.all.iter_mut().filter(|area| area.cells.is_some()) {
                area.cells = Some(Cells::new(&area.addresses));
            }
        }
    }

    /// An item's share of a group copy. It is done here already, so that each store can be judged.
    #[inline(never)]
    fn copy_share(&mut self, at: At<'_>, [to, from, count, stride]: [usize; 4]) -> Option<()> {
        let (size, actor) = (at.object.size, self.order.copier());
        let (scope, [to_step, from_step]) = match at.scope {
            Scope::Local => (Scope::Global, [size, stride.wrapping_mul(size)]),
            _ => (Scope::Local, [stride.wrapping_mul(size), size]),
        };
        for index in (at.item..count).step_by(self.paths.len()) {
            let nth = |first: usize, step: usize| first.wrapping_add(step.wrapping_mul(index));
            let source = At { actor, scope, address: nth(from, from_step), ..at };
            let target = At { actor, address: nth(to, to_step), ..at };
            if self.area_of(source).and(self.area_of(target)).is_none() {
                break;
            }
            self.load(source, Manner::Plain)?;
            self.store(target, Manner::Plain)?;
            let [from, to] =
                [source, target].map(|it| with_exposed_provenance_mut::<u8>(it.address));
            // SAFETY: both lie in areas, and the kernel is about to do the same.
            unsafe { copy(from, to, size) };
            self.judge_store();
        }
        Some(())
    }

    #[inline(always)]
    fn area_of(&mut self, at: At<'_>) -> Option<usize> {
        self.areas.find(at.span(), &mut self.guesses[at.number as usize])
    }
}

/// An object that an item is about to use.
#[derive(Clone, Copy)]
struct At<'a> {
    item: usize,
    /// The item, or what stands for group copies.
    actor: u16,
    /// That of the watch.
    number: u32,
    object: &'a Object,
    scope: Scope,
    address: usize,
}

impl At<'_> {
    fn parts(self) -> impl Iterator<Item = Range<usize>> {
        self.object.parts.iter().map(move |it| self.address + it.start..self.address + it.end)
    }

    /// From its address to the end of all that it touches.
    #[inline(always)]
    fn span(self) -> Range<usize> {
        let last = self.object.parts.last().map_or(0, |part| part.end);
        self.address..self.address.wrapping_add(last.max(self.object.size))
    }

    /// A store to a whole object writes its padding too.
    #[inline(always)]
    fn each_written(self, mut each: impl FnMut(Range<usize>)) {
        if self.object.size == 0 { self.parts().for_each(each) } else { each(self.span()) }
    }

    /// Whether `holes` are all of its value.
    fn is_all(self, holes: &[Hole]) -> bool {
        let unwritten: usize = holes.iter().map(|hole| hole.bytes.len()).sum();
        unwritten == self.object.parts.iter().map(Range::len).sum::<usize>()
    }
}

//! Which submissions touched an allocation, which parts of it the host holds, and which may be bad.

use std::cell::UnsafeCell;
use std::ops::Range;

use rangemap::RangeMap;
use smallvec::SmallVec;

use super::fate::{Causes, Fate};
use super::point::{Frontier, Point, QueueId};

/// Past this many records, old ones merge. That can add a wait but never lose one.
const MOST_RECORDS: usize = 64;

/// Bounds what a buffer that stops crossing queues still costs in events.
const MOST_EARLY_EVENTS: u32 = 1024;

/// A range of bytes that is read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    pub write: bool,
}

impl Span {
    pub(crate) const fn all(write: bool) -> Self {
        Self { start: 0, end: usize::MAX, write }
    }

    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.write || other.write) && self.overlaps(other)
    }

    fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A submission's use of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub history: &'a SharedHistory,
    pub span: Span,
}

/// A history that its device's schedule guards. A lock of its own would cost a launch 30 ns a buffer.
///
/// It is only ever given to the timeline of the device that made it.
#[derive(Default)]
pub(crate) struct SharedHistory(UnsafeCell<History>);

// SAFETY: shared access goes through `under_schedule`.
unsafe impl Sync for SharedHistory {}

// A history is whole between any two of its calls, as it would be under a mutex.
impl std::panic::RefUnwindSafe for SharedHistory {}

impl SharedHistory {
    pub(crate) fn exclusive(&mut self) -> &mut History {
        self.0.get_mut()
    }

    /// # Safety
    /// The caller holds the schedule while the result lives, and has no other reference to this.
    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "the schedule's lock makes it exclusive")]
    pub(super) unsafe fn under_schedule(&self) -> &mut History {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.0.get() }
    }
}

#[derive(Clone, Copy)]
struct Record {
    span: Span,
    at: Point,
    /// Made for an earlier owner of a pooled block, so no user can have ordered it by hand.
    inherited: bool,
    /// Its queue has waited for all earlier records that conflict with it.
    ordered: bool,
}

/// An earlier submission that has to end first.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub at: Point,
    /// It is an earlier owner's, so its results are not needed.
    pub inherited: bool,
}

/// The work that was in flight when a driver reported a fault, and so may all have failed.
pub(super) struct Loss {
    pub after: Frontier,
    /// None if the device is lost.
    pub through: Option<Frontier>,
    pub fate: Fate,
}

impl Loss {
    fn includes(&self, point: Point) -> bool {
        !self.after.covers(point) && self.through.as_ref().is_none_or(|end| end.covers(point))
    }
}

#[derive(Default)]
pub(crate) struct History {
    /// Whether any use counts as one of the whole, as disjoint parts cannot be used at once.
    pub is_indivisible: bool,
    /// Whether it is scratch memory, through which nothing passes from one launch to the next.
    pub(super) is_scratch: bool,
    /// Oldest first.
    records: SmallVec<[Record; 2]>,
    holds: Vec<Span>,
    /// By byte.
    fates: RangeMap<usize, Fate>,
    /// The bytes that the next write is said to replace. They keep their fates until it is accepted.
    announced: Vec<Range<usize>>,
    /// How many of the device's losses `fates` accounts for.
    losses_known: usize,
    uses_since_crossing: u32,
    /// How many uses after a crossing get an event at once. An event made only when it is needed
    /// also waits for whatever was queued in between, so each late one raises this.
    early_events: u32,
}

impl History {
    /// What a use of `span` counts as, for ordering.
    #[inline(always)]
    pub(super) fn widen(&self, span: Span) -> Span {
        if self.is_indivisible { Span::all(span.write) } else { span }
    }

    /// The submissions that must end before `span` is used. Manual ordering skips the user's own.
    pub(super) fn conflicts(&self, span: Span, manual: bool) -> impl Iterator<Item = Conflict> {
        let counts = move |record: &&Record| {
            record.span.conflicts_with(span) && (record.inherited || !manual)
        };
        self.records
            .iter()
            .filter(counts)
            .map(|&Record { at, inherited, .. }| Conflict { at, inherited })
    }

    /// All submissions that may still use it.
    pub(super) fn points(&self) -> impl Iterator<Item = Point> {
        self.records.iter().map(|record| record.at)
    }

    /// Notes a use of good data that only repeats the last one on the same queue, and so has nothing
    /// to wait for. Gives whether it needs an event now.
    #[inline(always)]
    pub(super) fn repeat(&mut self, span: Span, at: Point, losses: usize) -> Option<bool> {
        let is_plain = self.holds.is_empty() && !self.has_fates() && self.losses_known == losses;
        let last = self.records.last_mut().filter(|last| {
            last.at.queue == at.queue && last.span == span && last.ordered && is_plain
        })?;
        last.at.sequence = at.sequence;
        Some(self.count_use())
    }

    /// Notes a use that is ordered after its conflicts, and says whether it needs an event now.
    pub(super) fn record(
        &mut self,
        span: Span,
        at: Point,
        manual: bool,
        is_done: impl Fn(Point) -> bool,
    ) -> bool {
        self.add(Record { span, at, inherited: false, ordered: !manual }, manual, is_done);
        self.count_use()
    }

    #[inline(always)]
    fn count_use(&mut self) -> bool {
        self.uses_since_crossing = self.uses_since_crossing.saturating_add(1);
        self.uses_since_crossing <= self.early_events
    }

    fn add(&mut self, new: Record, manual: bool, is_done: impl Fn(Point) -> bool) {
        self.records.retain(|old| {
            let same_queue = old.at.queue == new.at.queue;
            let implied =
                if new.span.write { same_queue || !manual } else { same_queue && !old.span.write };
            let needed_by_manual_queues = old.inherited && manual;
            !(is_done(old.at) || implied && new.span.covers(old.span) && !needed_by_manual_queues)
        });
        if self.records.len() >= MOST_RECORDS {
            self.merge_two_oldest();
        }
        self.records.push(new);
    }

    fn merge_two_oldest(&mut self) {
        let key = |record: &Record| (record.at.queue, record.span.write, record.inherited);
        let records = &mut self.records;
        let mut pairs =
            (1..records.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        if let Some((earlier, later)) = pairs.find(|&(a, b)| key(&records[a]) == key(&records[b])) {
            let gone = records.remove(later);
            let kept = &mut records[earlier];
            kept.span.start = kept.span.start.min(gone.span.start);
            kept.span.end = kept.span.end.max(gone.span.end);
            kept.at.sequence = kept.at.sequence.max(gone.at.sequence);
        }
    }

    /// Notes that someone had to wait for this allocation, and whether the event came too late.
    pub(super) fn crossed(&mut self, late: bool) {
        if late {
            self.early_events =
                self.early_events.max(self.uses_since_crossing).min(MOST_EARLY_EVENTS);
        }
        self.uses_since_crossing = 0;
    }

    /// Whether all that is not known to be done is on `queue`.
    #[inline]
    pub(crate) fn is_only_on(
        &self,
        queue: Option<QueueId>,
        is_done: impl Fn(Point) -> bool,
    ) -> bool {
        self.records.iter().all(|record| Some(record.at.queue) == queue || is_done(record.at))
    }

    /// Marks the records as an earlier owner's, whose data is of no more interest.
    pub(crate) fn disown(&mut self) {
        self.is_scratch = false;
        if self.has_fates() {
            self.fates.clear();
            self.announced.clear();
        }
        self.records
            .iter_mut()
            .for_each(|record| (record.inherited, record.ordered) = (true, false));
    }

    #[inline]
    pub(crate) fn is_held_against(&self, span: Span) -> bool {
        self.holds.iter().any(|hold| hold.conflicts_with(span))
    }

    #[inline(always)]
    pub(super) fn has_fates(&self) -> bool {
        !self.fates.is_empty()
    }

    pub(super) fn make_scratch(&mut self) {
        self.is_scratch = true;
    }

    /// Spoils what the work in new `losses` wrote. It comes before any use, as that drops records.
    #[inline]
    pub(super) fn learn_of(&mut self, losses: &[Loss]) {
        for loss in &losses[self.losses_known..] {
            for index in 0..self.records.len() {
                let Record { span, at, inherited, .. } = self.records[index];
                if span.write && !span.is_empty() && !inherited && loss.includes(at) {
                    self.set_fate(span.start..span.end, Some(&loss.fate));
                }
            }
        }
        self.losses_known = losses.len();
    }

    /// Adds the fates of `bytes` to `found`, and forgets those that have turned out good.
    pub(super) fn fates_of(&mut self, bytes: Range<usize>, found: &mut Causes) {
        let mut good = SmallVec::<[Range<usize>; 2]>::new();
        for (range, fate) in self.fates.overlapping(bytes) {
            if fate.is_known_good() { good.push(range.clone()) } else { found.push(fate.clone()) }
        }
        // A range that nothing uses again would else keep all uses of the rest on the slow path.
        let first = self.fates.first_range_value().filter(|(_, fate)| fate.is_known_good());
        good.extend(first.map(|(range, _)| range.clone()));
        good.into_iter().for_each(|range| self.fates.remove(range));
    }

    pub(super) fn announce(&mut self, bytes: Range<usize>) {
        self.announced.extend(self.has_fates().then_some(bytes));
    }

    /// Ends what was announced of `bytes`, whose write is accepted or refused.
    pub(super) fn settle_announced(&mut self, bytes: Range<usize>, is_accepted: bool) {
        let overlaps = |it: &mut Range<usize>| it.start < bytes.end && bytes.start < it.end;
        for announced in self.announced.extract_if(.., overlaps).filter(|_| is_accepted) {
            self.fates.remove(announced);
        }
    }

    pub(super) fn set_fate(&mut self, bytes: Range<usize>, fate: Option<&Fate>) {
        self.settle_announced(bytes.clone(), true);
        match fate {
            Some(fate) if !self.is_scratch => self.fates.insert(bytes, fate.clone()),
            _ => self.fates.remove(bytes),
        }
    }

    pub(super) fn hold(&mut self, span: Span) {
        self.holds.push(span);
    }

    pub(super) fn release(&mut self, span: Span) {
        if let Some(index) = self.holds.iter().position(|&hold| hold == span) {
            self.holds.swap_remove(index);
        }
    }
}

//! The first step of a piece of work: finding its place among the rest.

use std::ops::Range;
use std::sync::Arc;

use super::fate::Fate;
use super::history::{Conflict, History, Span, Use};
use super::point::Point;
use super::queue::{Mark, PlannedMark, QueueState};
use super::schedule::{QueueLog, Schedule};
use super::sync::MutexGuard;
use super::timeline::Timeline;
use super::turn::Turn;
use super::verdict::Verdict;
use crate::error::Result;

/// A transfer this large hides the cost of an event, and is likely to be waited for by another queue.
const MARKED_TRANSFER_BYTES: usize = 256 << 10;

/// The next place in a queue. It holds the device's schedule until [`Submission::take_turn`], which
/// has to follow: histories already count on the waits that this makes.
#[must_use]
pub(crate) struct Submission<'a> {
    timeline: &'a Timeline,
    queue: &'a QueueState,
    schedule: MutexGuard<'a, Schedule>,
    at: Point,
    wants_event: bool,
    uses_fates: bool,
    is_refused: bool,
}

impl Timeline {
    /// Begins work of so many commands.
    #[inline(always)]
    pub(crate) fn submit<'a>(
        &'a self,
        queue: &'a QueueState,
        commands: usize,
    ) -> Result<Submission<'a>> {
        let mut schedule = self.schedule()?;
        let log = &mut schedule.logs[queue.id];
        log.submitted += 1;
        log.batch += commands;
        let at = Point { queue: queue.id, sequence: log.submitted };
        if let Some(null) = schedule.null {
            schedule.follow_null_queue(queue.id, null);
        }
        Ok(Submission {
            timeline: self,
            queue,
            at,
            schedule,
            wants_event: false,
            uses_fates: false,
            is_refused: false,
        })
    }
}

impl<'a> Submission<'a> {
    #[inline(always)]
    fn log(&mut self) -> &mut QueueLog {
        &mut self.schedule.logs[self.at.queue]
    }

    /// Orders this after conflicting uses on other queues, and later ones after this.
    #[inline(always)]
    pub(crate) fn order(&mut self, Use { history, span }: Use<'_>) {
        // SAFETY: a submission holds the schedule, and orders one use at a time.
        let history = unsafe { history.under_schedule() };
        let span = history.widen(span);
        match history.repeat(span, self.at, self.schedule.losses.len()) {
            Some(wants_event) => self.wants_event |= wants_event,
            None => self.order_anew(history, span.start..span.end, span.write),
        }
    }

    #[inline(never)]
    fn order_anew(&mut self, history: &mut History, bytes: Range<usize>, write: bool) {
        let span = Span { start: bytes.start, end: bytes.end, write };
        self.is_refused |= history.is_held_against(span);
        if self.is_refused {
            return;
        }
        history.learn_of(&self.schedule.losses);
        self.uses_fates |= history.has_fates();
        let (id, manual, mut late) = (self.queue.id, self.queue.options.manual, None);
        for Conflict { at, inherited } in history.conflicts(span, manual) {
            let awaited =
                if inherited { self.schedule.outlast(id, at) } else { self.schedule.need(id, at) };
            late = late.max(awaited.map(|awaited| awaited != at));
        }
        if let Some(late) = late {
            history.crossed(late);
        }
        self.wants_event |=
            history.record(span, self.at, manual, |point| self.schedule.is_done(point));
    }

    /// Makes the queue wait for an event of the same device, and need all that led to it.
    pub(crate) fn wait_for(&mut self, mark: &Mark) {
        let log = self.log();
        log.awaited.add(mark.at);
        log.needs.add(mark.at);
        log.needs.join(&mark.needs);
        self.schedule.waits.push(PlannedMark::Made(mark.clone()));
    }

    /// Notes a kernel's name, for the report of a fault.
    #[inline(always)]
    pub(crate) fn note_kernel(&mut self, name: &Arc<str>) {
        self.log().note_kernel(name);
    }

    #[inline]
    pub(crate) fn note_transfer(&mut self, bytes: usize) {
        self.wants_event |= bytes >= MARKED_TRANSFER_BYTES && self.schedule.open_queues > 1;
    }

    /// Notes that another library may have added work to the driver's queue.
    pub(crate) fn note_lending(&mut self) {
        self.log().lent_through = self.at.sequence;
    }

    /// Refuses all later work that conflicts with this use.
    pub(crate) fn refuse_later(&mut self, Use { history, span }: Use<'_>) {
        // SAFETY: a submission holds the schedule.
        unsafe { history.under_schedule() }.hold(span);
    }

    /// Whether `history` is that of a workspace.
    pub(crate) fn is_scratch(&mut self, Use { history, .. }: Use<'_>) -> bool {
        // SAFETY: a submission holds the schedule.
        unsafe { history.under_schedule() }.is_scratch
    }

    /// Whether any memory that it has ordered may be spoiled, so that it has a fate to hand on.
    #[inline(always)]
    pub(crate) fn uses_fates(&self) -> bool {
        self.uses_fates
    }

    /// As [`Timeline::announce_overwrite`].
    pub(crate) fn announce_overwrite<'u>(&mut self, uses: impl IntoIterator<Item = Use<'u>>) {
        if !self.is_refused {
            self.schedule.with_histories(uses, History::announce);
        }
    }

    /// Notes that the work writes `uses`, and so replaces what it was announced to.
    pub(crate) fn overwrite_announced<'u>(&mut self, uses: impl IntoIterator<Item = Use<'u>>) {
        self.schedule.settle_announced(uses, !self.is_refused);
    }

    /// Notes that the work sets `to` to what it computes from `from`.
    pub(crate) fn derive<'u>(
        &mut self,
        from: impl IntoIterator<Item = Use<'u>>,
        to: impl IntoIterator<Item = Use<'u>>,
    ) {
        if !self.is_refused {
            let fate = self.schedule.fate_of(from);
            self.schedule.set_fate(to, fate.as_ref());
        }
    }

    /// As [`Submission::derive`], for work that can fail. It also gives the fate of `from`.
    pub(crate) fn derive_with_verdict<'u>(
        &mut self,
        from: impl IntoIterator<Item = Use<'u>>,
        to: impl IntoIterator<Item = Use<'u>>,
    ) -> (Verdict, Option<Fate>) {
        let failures = &self.timeline.failures;
        failures.expect_fates();
        let cause = self.schedule.fate_of(from);
        let fate = self.schedule.open_fates.add(false, cause.iter().cloned().collect());
        if !self.is_refused {
            self.schedule.set_fate(to, Some(&fate));
        }
        (Verdict::new(&failures.unreported, self.at, Some(fate)), cause)
    }

    /// For work that can fail, and writes no memory.
    pub(crate) fn verdict(&self) -> Verdict {
        Verdict::new(&self.timeline.failures.unreported, self.at, None)
    }

    /// Makes its turn end with an event.
    pub(crate) fn want_event(&mut self) {
        self.wants_event = true;
    }

    /// Lets go of the schedule, waits for the queue's earlier turns, and makes the driver's queue wait
    /// for the conflicts. It fails as `Busy` if the host holds memory that the work uses.
    #[inline(always)]
    pub(crate) fn take_turn(self) -> Result<Turn<'a>> {
        let Self { timeline, queue, schedule, at, wants_event, is_refused, .. } = self;
        Turn::begin(timeline, queue, schedule, at.sequence, wants_event, is_refused)
    }
}

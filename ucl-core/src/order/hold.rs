//! The host's own use of an allocation.

use smallvec::SmallVec;

use super::history::{Conflict, SharedHistory, Use};
use super::queue::Mark;
use super::sync::lock;
use super::timeline::Timeline;
use crate::caller::is_forked;
use crate::error::{Error, ErrorKind, Result};

impl Timeline {
    /// Waits until the host may make this use, and refuses work that conflicts with it until
    /// [`Timeline::let_go`]. If the memory `is_aliased`, so is a conflicting use by the host.
    pub(crate) fn hold(&self, Use { history, span }: Use<'_>, is_aliased: bool) -> Result<()> {
        let mut schedule = self.schedule()?;
        // SAFETY: the schedule is held until the last use of this.
        let locked = unsafe { history.under_schedule() };
        let span = locked.widen(span);
        if is_aliased && locked.is_held_against(span) {
            let message = "the host is using this memory already, through a guard or on another thread; drop the guard, or let that thread finish first";
            return Err(Error::new(ErrorKind::Busy, message));
        }
        let conflicts: SmallVec<[Conflict; 4]> = locked.conflicts(span, false).collect();
        let points = || conflicts.iter().map(|conflict| conflict.at);
        let planned = schedule.plan_marks(points());
        if !planned.is_empty() {
            locked.crossed(planned.iter().any(|mark| points().all(|point| point != mark.at())));
        }
        locked.hold(span);
        if span.write {
            locked.settle_announced(span.start..span.end, true);
        }
        drop(schedule);
        let wait = |mark: Result<Mark>| {
            let mark = mark.map_err(|error| self.failures.report(error))?;
            self.settle(mark.at, mark.event.wait())
        };
        let mut needed = conflicts.iter().filter(|conflict| !conflict.inherited);
        (self.redeem_all(planned).into_iter().try_for_each(wait))
            .and_then(|()| needed.try_for_each(|conflict| self.take_failure(Some(conflict.at))))
            .inspect_err(|_| self.let_go(Use { history, span }))
    }

    /// Ends a [`Timeline::hold`].
    pub(crate) fn let_go(&self, Use { history, span }: Use<'_>) {
        if !is_forked() {
            let _schedule = lock(&self.schedule);
            // SAFETY: the schedule is held.
            let history = unsafe { history.under_schedule() };
            history.release(history.widen(span));
        }
    }

    /// Notes that nothing in `history`'s memory passes from one launch to the next.
    pub(crate) fn make_scratch(&self, history: &SharedHistory) {
        let _schedule = lock(&self.schedule);
        // SAFETY: the schedule is held.
        unsafe { history.under_schedule() }.make_scratch();
    }

    /// Whether all work in `history` is known to be done.
    pub(crate) fn is_done_with(&self, history: &SharedHistory) -> Result<bool> {
        let schedule = self.schedule()?;
        // SAFETY: the schedule is held.
        Ok(unsafe { history.under_schedule() }.is_only_on(None, |point| schedule.is_done(point)))
    }
}

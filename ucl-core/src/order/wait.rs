//! The host's waits for a device's work, and which of them reports a failure.

use std::sync::Arc;

use super::history::History;
use super::point::{Frontier, Point};
use super::queue::{Mark, QueueState};
use super::sync::lock;
use super::timeline::Timeline;
use crate::caller::require_free_caller;
use crate::error::{ErrorKind, Result};

impl Timeline {
    /// Waits for the work so far on `queue`.
    #[inline]
    pub(crate) fn finish(&self, queue: &QueueState) -> Result<()> {
        let schedule = self.schedule()?;
        let (head, turns) = (schedule.head(queue.id), schedule.logs[queue.id].turns);
        drop(schedule);
        queue.turnstile.wait_for(turns);
        self.settle(head, queue.backend.finish())?;
        self.take_failure(Some(head))
    }

    /// Waits for the work so far on every queue, whatever fails.
    pub(crate) fn finish_all(&self) -> Result<()> {
        require_free_caller()?;
        self.wait_for_heads();
        self.take_failure(None)
    }

    pub(super) fn wait_for_heads(&self) {
        let schedule = lock(&self.schedule);
        let pending = schedule.pending_heads().into_iter().map(|head| {
            let log = &schedule.logs[head.queue];
            (head, log.queue.clone(), log.turns, log.mark_covering(head).cloned())
        });
        let pending: Vec<(_, Option<Arc<QueueState>>, _, _)> = pending.collect();
        drop(schedule);
        for (head, queue, turns, mark) in pending {
            match (queue, mark) {
                (Some(queue), _) => {
                    queue.turnstile.wait_for(turns);
                    self.keep_failure(head, self.note_wait(head, queue.backend.finish()));
                }
                (None, mark) => mark.iter().for_each(|mark| self.wait_quietly(mark)),
            }
        }
    }

    pub(crate) fn wait(&self, mark: &Mark) -> Result<()> {
        require_free_caller()?;
        self.settle(mark.at, mark.event.wait())?;
        self.take_failure(Some(mark.at))
    }

    /// Waits on nobody's behalf, and keeps a failure for the next wait that it concerns.
    pub(super) fn wait_quietly(&self, mark: &Mark) {
        self.keep_failure(mark.at, self.note_wait(mark.at, mark.event.wait()));
    }

    /// Waits for the work in `history`, on nobody's behalf.
    pub(crate) fn wait_for_history(&self, history: &History) {
        self.marks_after(history.points()).iter().for_each(|mark| self.wait_quietly(mark));
    }

    /// What to wait for until all `points` are done. A mark that cannot be made has been waited for.
    pub(super) fn marks_after(&self, points: impl IntoIterator<Item = Point>) -> Vec<Mark> {
        let planned = lock(&self.schedule).plan_marks(points.into_iter());
        self.redeem_all(planned).into_iter().flatten().collect()
    }

    /// For another device's queue that waits for `mark`, unless its driver has waited already. A
    /// failure is given, and kept for this device too.
    pub(crate) fn wait_for_another_device(&self, mark: &Mark, has_happened: bool) -> Result<()> {
        if !has_happened {
            // Noting the wait could call the driver of the paused queue, which may be waiting for it.
            let waited = mark.event.wait().map_err(|error| error.about(&self.subject));
            self.keep_failure(mark.at, waited.clone());
            waited?;
        }
        self.failures.peek(|at| mark.follows(at)).map_or(Ok(()), Err)
    }

    pub(crate) fn poll(&self, mark: &Mark) -> Result<bool> {
        require_free_caller()?;
        match mark.event.is_done() {
            Ok(false) => Ok(false),
            // A failed poll does not show that the work has ended, as a failed wait does.
            Err(error) => Err(self.failures.report(self.explain(error))),
            Ok(true) => self.wait(mark).map(|()| true),
        }
    }

    /// Says which submissions are known to be done now.
    pub(crate) fn progress(&self) -> Result<impl Fn(Point) -> bool + use<>> {
        let done: Frontier = self.schedule()?.logs.iter().map(|log| log.done).collect();
        Ok(move |point| done.covers(point))
    }

    /// Notes that a wait of the user's for `at` has returned.
    #[inline]
    pub(super) fn settle(&self, at: Point, waited: Result<()>) -> Result<()> {
        self.note_wait(at, waited).map_err(|error| self.failures.report(error))
    }

    #[inline]
    pub(super) fn note_wait(&self, at: Point, waited: Result<()>) -> Result<()> {
        let waited = waited.map_err(|error| self.explain(error));
        let is_lost = waited.as_ref().is_err_and(|error| error.kind() == ErrorKind::DeviceLost);
        if is_lost {
            // A lost device's waits return at once, but must still mean that no host function runs.
            self.failures.note_device_lost();
        }
        let mut schedule = lock(&self.schedule);
        if let Err(error) = &waited
            && (is_lost || error.kind() == ErrorKind::Fault)
        {
            self.failures.expect_fates();
            schedule.note_loss(error, is_lost);
        }
        let passed = schedule.logs[at.queue].note_done(at.sequence);
        schedule.open_fates.decide();
        drop(schedule);
        drop(passed);
        if let Some(recorder) = &self.recorder {
            recorder.collect_through((at.queue, at.sequence));
        }
        waited
    }

    /// A failure of the work up to `waited`, of work that its queue needed, or of a queue that is
    /// gone. With no queue, any failure.
    #[inline]
    pub(super) fn take_failure(&self, waited: Option<Point>) -> Result<()> {
        let failures = &self.failures;
        // In this order, since a flag stops being pending only after its failure is kept.
        if !failures.flags.any_pending() && !failures.unreported.any() {
            return Ok(());
        }
        let schedule = lock(&self.schedule);
        failures.flags.look(|at| schedule.is_done(at));
        let concerns = |at: Point| match waited {
            None => true,
            Some(waited) if at.queue == waited.queue => at.sequence <= waited.sequence,
            Some(waited) => {
                let is_orphan = schedule.logs.get(at.queue).is_none_or(|log| log.queue.is_none());
                is_orphan || schedule.logs[waited.queue].needs.covers(at)
            }
        };
        failures.unreported.take(concerns).map_or(Ok(()), |error| Err(failures.report(error)))
    }
}

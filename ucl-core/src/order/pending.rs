//! What a wait would wait for, to callers that poll instead.

use super::history::Use;
use super::queue::{Mark, QueueState};
use super::timeline::Timeline;
use crate::error::Result;

/// Whose unfinished work is meant.
pub(crate) enum Pending<'a> {
    OnDevice,
    OnQueue(&'a QueueState),
    Against(Use<'a>),
}

impl Timeline {
    pub(crate) fn marks_of(&self, pending: Pending<'_>) -> Result<Vec<Mark>> {
        let schedule = self.schedule()?;
        let points = match pending {
            Pending::OnDevice => schedule.pending_heads(),
            Pending::OnQueue(queue) => vec![schedule.head(queue.id)],
            Pending::Against(Use { history, span }) => {
                // SAFETY: the schedule is held.
                let history = unsafe { history.under_schedule() };
                history.conflicts(history.widen(span), false).map(|it| it.at).collect()
            }
        };
        drop(schedule);
        Ok(self.marks_after(points))
    }
}

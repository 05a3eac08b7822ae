//! Keeps the host from running so far ahead of the device that pending work fills its memory.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::history::History;
use super::point::Point;
use super::queue::Mark;
use super::schedule::QueueLog;
use super::sync::{lock, thread};
use super::timeline::Timeline;

/// A queue has at most two batches of this many commands pending.
pub(super) const BATCH: usize = if cfg!(test) { 4 } else { 4096 };

/// Far less than a batch takes to run, so that the device never runs dry.
const POLL: Duration = Duration::from_micros(100);

/// A transfer's pieces take less than a sleep, so a wait for one polls this long without any.
const EAGERNESS: Duration = Duration::from_millis(1);

/// Of all devices, since their queues can wait for each other.
static ACTIVE_PAUSES: AtomicUsize = AtomicUsize::new(0);

/// Counts a queue as paused by a job that may be waiting for the program to go on.
pub(crate) struct ActivePause(());

impl ActivePause {
    pub(crate) fn begin() -> Self {
        ACTIVE_PAUSES.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for ActivePause {
    fn drop(&mut self) {
        ACTIVE_PAUSES.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Timeline {
    /// Notes the submission that ends a batch, and waits for the batch before.
    pub(super) fn throttle(&self, end: Point) {
        let mut schedule = lock(&self.schedule);
        let log = &mut schedule.logs[end.queue];
        let sequence = std::mem::replace(&mut log.batch_end, end.sequence);
        let earlier = log.mark_covering(Point { sequence, ..end });
        let earlier = earlier.filter(|_| sequence > log.done).cloned();
        drop(schedule);
        if let Some(earlier) = earlier {
            self.wait_unless_held_up(&earlier, Duration::ZERO);
        }
    }

    /// As [`Timeline::wait_unless_held_up`], for the work in `history`.
    pub(crate) fn wait_for_history_unless_held_up(&self, history: &History) -> bool {
        self.marks_after(history.points())
            .iter()
            .all(|mark| self.wait_unless_held_up(mark, EAGERNESS))
    }

    /// Waits on nobody's behalf, and gives whether the work is done. It gives up where the work may
    /// be behind something that only the caller can end: a pause, or another library's work.
    fn wait_unless_held_up(&self, mark: &Mark, eagerness: Duration) -> bool {
        let has_foreign_work =
            |log: &QueueLog| log.lent_through > log.done || log.options.foreign && !log.is_idle();
        let began = Instant::now();
        loop {
            if !matches!(mark.event.is_done(), Ok(false)) {
                self.wait_quietly(mark);
                return true;
            }
            if began.elapsed() < eagerness {
                thread::yield_now();
                continue;
            }
            if ACTIVE_PAUSES.load(Ordering::Relaxed) > 0
                || lock(&self.schedule).logs.iter().any(has_foreign_work)
            {
                return false;
            }
            thread::sleep(POLL);
        }
    }
}

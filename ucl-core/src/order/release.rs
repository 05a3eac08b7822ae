//! Freeing things after the work that uses them, on a thread of the library's.

use std::sync::Arc;

use super::history::History;
use super::queue::QueueState;
use super::schedule::QueueLog;
use super::sync::lock;
use super::timeline::Timeline;
use crate::caller::{in_host_function, is_forked};

impl Timeline {
    /// Drops `resource` after the work in `history`, or without one after all work so far.
    pub(crate) fn release_after(
        self: &Arc<Self>,
        history: Option<&History>,
        resource: impl Send + 'static,
    ) {
        if is_forked() {
            return std::mem::forget(resource);
        }
        let schedule = lock(&self.schedule);
        // A driver's free may wait for the whole device, whatever uses the resource.
        if !in_host_function() && schedule.logs.iter().all(QueueLog::is_idle) {
            drop(schedule);
            return drop(resource);
        }
        let points: Vec<_> =
            history.map_or_else(|| schedule.pending_heads(), |it| it.points().collect());
        drop(schedule);
        self.in_background(move |timeline| {
            timeline.marks_after(points).iter().for_each(|mark| timeline.wait_quietly(mark));
            drop(resource);
        });
    }

    /// Drops `resource` where a call to its driver cannot wait for the caller.
    pub(crate) fn release(self: &Arc<Self>, resource: impl Send + 'static) {
        if in_host_function() || is_forked() {
            self.release_after(Some(&History::default()), resource);
        }
    }

    /// Takes no more work on `queue`, and frees the driver's after the work that it has.
    pub(crate) fn close(self: &Arc<Self>, queue: Arc<QueueState>) {
        if is_forked() {
            return std::mem::forget(queue);
        }
        if in_host_function() {
            return self.in_background(move |timeline| timeline.close(queue));
        }
        // The last event is made now, since a wrapped queue's owner may destroy it after this.
        let mut schedule = lock(&self.schedule);
        let head = schedule.head(queue.id);
        let planned = schedule.plan_mark(head);
        drop(schedule);
        let last = planned.and_then(|planned| self.redeem(planned).ok());

        let mut schedule = lock(&self.schedule);
        schedule.open_queues -= 1;
        let log = &mut schedule.logs[queue.id];
        let turns = log.turns;
        log.queue = None;
        drop(schedule);
        // Another thread may have planned a mark here just before.
        queue.turnstile.wait_for(turns);
        if let Some(last) = last {
            self.in_background(move |timeline| {
                timeline.wait_quietly(&last);
                drop(queue);
            });
        }
    }

    /// Waits until all that was handed to [`Timeline::release_after`] is dropped.
    pub(crate) fn wait_for_releases(&self) {
        self.reaper.drain();
    }

    /// Waits for everything, as the device closes.
    pub(crate) fn shut_down(&self) {
        self.wait_for_heads();
        // A release that was put off by a host function queues another.
        self.wait_for_releases();
        self.wait_for_releases();
        self.failures.print_unreported();
    }

    fn in_background(self: &Arc<Self>, job: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let timeline = self.clone();
        // With no thread the job leaks, which is safe, and a destructor has nobody to tell.
        let _ = self.reaper.run(move || job(&timeline));
    }
}

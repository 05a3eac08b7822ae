//! Points in a queue that the host and other queues can wait for.

use std::fmt;
use std::mem::ManuallyDrop;
use std::time::Duration;

use crate::caller::InHostFunction;
use crate::order::Mark;
use crate::{Device, Error, Queue, Result};

/// A point in a queue. It happens when the work before it is done.
///
/// ```
/// let device = ucl::open_default()?;
/// let (first, second) = (device.queue()?, device.queue()?);
/// let _zeros = first.zeros::<f32>(1 << 20)?;
/// let zeroed = first.record()?;
/// second.wait_for(&zeroed)?; // The host does not wait.
/// second.record()?.wait()?;
/// assert!(zeroed.is_done()?);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    device: Device,
    mark: ManuallyDrop<Mark>,
    timed: bool,
}

/// How far some work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Earlier work in its queue is not done.
    Waiting,
    /// Its queue has reached it. It may still be waiting for a buffer that another queue uses.
    Running,
    /// It is done.
    Finished,
}

/// The work that [`Queue::track`] watched.
#[derive(Clone, Debug)]
pub struct Progress {
    start: Event,
    end: Event,
}

impl Queue {
    /// An event after the work so far.
    pub fn record(&self) -> Result<Event> {
        let timed = self.options().timed;
        Ok(Event::new(self.device(), self.mark(timed)?, timed))
    }

    /// Makes later work wait for `event`, which may be of any device. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        let mut submission = self.begin(1)?;
        if event.device == *self.device() {
            submission.wait_for(&event.mark);
            return submission.take_turn()?.end();
        }
        let (verdict, turn) = (submission.verdict(), submission.take_turn()?);
        let driver_waits = turn.call(|queue| queue.wait_for(&event.mark.event))?;
        if !driver_waits || event.device.0.timeline.has_own_failures() {
            let (timeline, mark) = (event.device.0.timeline.clone(), Mark::clone(&event.mark));
            self.pause_for(&turn, "wait", verdict, move |cancelled| {
                let waited = if cancelled {
                    Ok(())
                } else {
                    timeline.wait_for_another_device(&mark, driver_waits)
                };
                let _inside = InHostFunction::enter();
                timeline.release(mark);
                waited
            })?;
        }
        turn.end()
    }

    /// Calls `submit`, and gives the progress of the work that it puts on this queue.
    pub fn track(&self, submit: impl FnOnce(&Self) -> Result<()>) -> Result<Progress> {
        let start = self.record()?;
        submit(self)?;
        Ok(Progress { start, end: self.record()? })
    }
}

impl Event {
    pub(super) fn new(device: &Device, mark: Mark, timed: bool) -> Self {
        Self { device: device.clone(), mark: ManuallyDrop::new(mark), timed }
    }

    /// Waits until it has happened.
    pub fn wait(&self) -> Result<()> {
        self.device.0.timeline.wait(&self.mark)
    }

    /// Whether it has happened, without waiting.
    pub fn is_done(&self) -> Result<bool> {
        self.device.0.timeline.poll(&self.mark)
    }

    /// Waits for both events, and gives the device's time between them. Both are of timed queues
    /// of one device. It is an error if `earlier` happened later.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        self.device.require_same(&earlier.device, "the earlier event")?;
        require_timed(self.timed && earlier.timed)?;
        earlier.wait()?;
        self.wait()?;
        self.mark.event.since(&*earlier.mark.event).map_err(|error| self.device.explain(error))
    }
}

pub(super) fn require_timed(timed: bool) -> Result<()> {
    if timed {
        Ok(())
    } else {
        Err(Error::invalid(
            "measuring time needs a timed queue: make it with `queue_builder().timed()`",
        ))
    }
}

impl Progress {
    /// How far it has come, without waiting.
    pub fn status(&self) -> Result<Status> {
        Ok(if self.end.is_done()? {
            Status::Finished
        } else if self.start.is_done()? {
            Status::Running
        } else {
            Status::Waiting
        })
    }

    /// The event at its end.
    pub fn end(&self) -> &Event {
        &self.end
    }

    /// Waits for it, and gives the time that it took. Its queue has to be timed.
    pub fn elapsed(&self) -> Result<Duration> {
        self.end.elapsed_since(&self.start)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: nothing reads the mark after this.
        self.device.0.timeline.release(unsafe { ManuallyDrop::take(&mut self.mark) });
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Event({} of queue {} on {})",
            self.mark.at.sequence, self.mark.at.queue, self.device
        )
    }
}

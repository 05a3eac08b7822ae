//! Device time, added up over many intervals.

use std::collections::VecDeque;
use std::time::Duration;

use super::event::require_timed;
use crate::{Error, Event, Queue, Result};

/// Finished intervals are added up once this many are pending, so that `stop` is usually cheap.
const MOST_UNCOUNTED: usize = 16;

/// Adds up a queue's time between each `start` and `stop`, neither of which waits.
///
/// ```
/// let queue = ucl::open_default()?.queue_builder().timed().build()?;
/// let (mut x, mut timer) = (queue.zeros::<f32>(1 << 20)?, queue.timer()?);
/// for step in 0..3 {
///     timer.start()?;
///     queue.fill(&mut x, step as f32)?;
///     timer.stop()?;
/// }
/// println!("three fills took {:?}", timer.total()?);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Debug)]
pub struct Timer {
    queue: Queue,
    started: Option<Event>,
    pending: VecDeque<(Event, Event)>,
    counted: Duration,
}

impl Queue {
    /// A timer at zero. The queue has to be timed.
    pub fn timer(&self) -> Result<Timer> {
        require_timed(self.options().timed)?;
        Ok(Timer {
            queue: self.clone(),
            started: None,
            pending: VecDeque::new(),
            counted: Duration::ZERO,
        })
    }
}

impl Timer {
    /// Begins an interval after the work so far.
    pub fn start(&mut self) -> Result<()> {
        if self.started.is_some() {
            return Err(Error::invalid("the timer is already running; stop or reset it first"));
        }
        self.started = Some(self.queue.record()?);
        Ok(())
    }

    /// Ends the interval after the work so far.
    pub fn stop(&mut self) -> Result<()> {
        let start = self
            .started
            .take()
            .ok_or_else(|| Error::invalid("the timer was stopped, but not started"))?;
        self.pending.push_back((start, self.queue.record()?));
        if self.pending.len() > MOST_UNCOUNTED {
            self.count(Event::is_done)?;
        }
        Ok(())
    }

    /// The intervals that the device has finished, without waiting.
    pub fn so_far(&mut self) -> Result<Duration> {
        self.count(Event::is_done)
    }

    /// Waits for all intervals that were stopped, and gives their sum: zero if there are none.
    pub fn total(&mut self) -> Result<Duration> {
        self.count(|_| Ok(true))
    }

    /// Sets it back to zero.
    pub fn reset(&mut self) {
        (self.started, self.counted) = (None, Duration::ZERO);
        self.pending.clear();
    }

    fn count(&mut self, include: impl Fn(&Event) -> Result<bool>) -> Result<Duration> {
        while let Some((start, end)) = self.pending.front()
            && include(end)?
        {
            self.counted += end.elapsed_since(start)?;
            self.pending.pop_front();
        }
        Ok(self.counted)
    }
}

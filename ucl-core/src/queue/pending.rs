//! The events that a wait would wait for, so that a caller can poll them and stay interruptible.

use crate::memory::HasRegion;
use crate::order::Pending;
use crate::{Device, DynBuffer, Event, Memory, Queue, Result};

impl Device {
    /// Events after the work so far on all its queues. Work that is known to be done needs none.
    pub fn pending(&self) -> Result<Vec<Event>> {
        self.events_of(Pending::OnDevice)
    }

    fn events_of(&self, pending: Pending<'_>) -> Result<Vec<Event>> {
        let marks = self.0.timeline.marks_of(pending)?;
        Ok(marks.into_iter().map(|mark| Event::new(self, mark, false)).collect())
    }
}

impl Queue {
    /// As [`Device::pending`], for this queue's work.
    pub fn pending(&self) -> Result<Vec<Event>> {
        self.device().events_of(Pending::OnQueue(self.state()))
    }
}

impl DynBuffer {
    /// As [`Device::pending`], for the work that a read of it would wait for, or a `write`.
    pub fn pending(&self, write: bool) -> Result<Vec<Event>> {
        self.device().events_of(Pending::Against(self.region().using(write)))
    }
}

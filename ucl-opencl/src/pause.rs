//! Pausing a queue: a marker's callback tells the host, and a user event holds later work back.
//!
//! Wine has no callbacks, so there a thread waits for the markers.

use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use opencl_sys::*;
use ucl_core::backend::{Paused, lock, spawn};
use ucl_core::{Error, ErrorKind, Result};

use crate::driver::{Class, Owned};
use crate::error;

/// What is released once a pause is over.
type Kept = Mutex<Vec<Arc<dyn Send + Sync>>>;

/// A context's pauses that are not over.
#[derive(Default)]
pub(crate) struct Pauses(Mutex<Vec<Weak<Kept>>>);

impl Pauses {
    /// OpenCL leaves it undefined to release memory whose command waits for a user event. A command
    /// may wait for any queue's pause, so `part` outlives all of them.
    pub(crate) fn release(&self, part: Arc<dyn Send + Sync>) {
        for kept in lock(&self.0).iter().filter_map(Weak::upgrade) {
            lock(&kept).push(part.clone());
        }
    }

    fn begin(&self) -> Arc<Kept> {
        let (kept, mut pauses) = (Arc::default(), lock(&self.0));
        // Sweeping only when the list is full keeps many pauses in a row linear.
        if pauses.len() == pauses.capacity() {
            pauses.retain(|kept| kept.strong_count() > 0);
        }
        pauses.push(Arc::downgrade(&kept));
        kept
    }
}

/// Lets the queue go on when dropped, so that nothing leaves it paused for ever.
struct Gate {
    event: Arc<Owned>,
    _kept: Arc<Kept>,
}

impl Drop for Gate {
    fn drop(&mut self) {
        // SAFETY: it is a live user event, and nothing else sets it.
        let _ = unsafe { call!(clSetUserEventStatus(self.event.raw(), CL_COMPLETE)) };
    }
}

/// What is left to do once a queue has reached a pause.
struct Arrival(Paused, Gate);

impl Arrival {
    fn tell(self) {
        let Self(paused, gate) = self;
        paused(Box::new(move || drop(gate)));
    }
}

/// One queue's thread, which starts when the driver refuses a callback, and ends after this drops.
#[derive(Default)]
pub(crate) struct Waiter(OnceLock<Option<Sender<(Owned, Arrival)>>>);

impl Waiter {
    fn watch(&self, marker: Owned, arrival: Arrival) -> Result<()> {
        let start = || {
            let (sender, pauses) = mpsc::channel::<(Owned, Arrival)>();
            let serve = move || {
                for (marker, arrival) in pauses {
                    // SAFETY: the list has one live event.
                    if unsafe { call!(clWaitForEvents(1, &marker.raw())) }.is_ok() {
                        arrival.tell();
                    }
                }
            };
            spawn("ucl-pause", serve).ok().map(|_| sender)
        };
        let sent =
            self.0.get_or_init(start).as_ref().and_then(|it| it.send((marker, arrival)).ok());
        sent.ok_or_else(|| Error::new(ErrorKind::Driver, "no thread can wait for the queue"))
    }
}

/// Calls `paused` once `marker` has happened, and gives an event that happens when it resumes.
///
/// # Safety
/// `pauses` and `marker` are those of the live `context`, and `waiter` is that of the marker's queue.
pub(crate) unsafe fn at(
    marker: Owned,
    context: *mut c_void,
    (pauses, waiter): (&Pauses, &Waiter),
    paused: Paused,
) -> Result<Arc<Owned>> {
    // SAFETY: the context is alive, and the event is new.
    let event = Arc::new(unsafe { Owned::new(Class::Event, create!(clCreateUserEvent(context))?) });
    let gate = Gate { event: event.clone(), _kept: pauses.begin() };
    let state = Box::into_raw(Box::new(Arrival(paused, gate)));
    // SAFETY: `reached` takes the box back once, unless the driver refuses it and we do.
    unsafe {
        let set = call!(clSetEventCallback(marker.raw(), CL_COMPLETE, Some(reached), state.cast()));
        if let Err(refusal) = set {
            let arrival = *Box::from_raw(state);
            if error::status(&refusal) != Some(CL_INVALID_OPERATION) {
                return Err(refusal);
            }
            waiter.watch(marker, arrival)?;
        }
    }
    Ok(event)
}

/// Runs when the marker completes, or fails.
unsafe extern "C" fn reached(_marker: cl_event, status: cl_int, state: *mut c_void) {
    // SAFETY: `at` made this box for one call.
    let arrival = *unsafe { Box::from_raw(state.cast::<Arrival>()) };
    if status == CL_COMPLETE {
        arrival.tell();
    }
}

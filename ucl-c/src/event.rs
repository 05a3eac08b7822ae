//! Events and timers.

use std::sync::Mutex;

use ucl::{Event, Timer};

use crate::crossing::give;
use crate::exclusive::exclusive;
use crate::handle::{Kind, Object, get, make};
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};

/// A point in a queue. It happens when the work before it is done.
pub struct ucl_event(Event);

impl Object for ucl_event {
    const KIND: Kind = Kind::Event;
}

/// Adds up a queue's time between each start and stop, neither of which waits.
pub struct ucl_timer(Mutex<Timer>);

impl Object for ucl_timer {
    const KIND: Kind = Kind::Timer;
}

/// An event after the queue's work so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_record(
    queue: *mut ucl_queue,
    event: Option<&mut *mut ucl_event>,
) -> ucl_status {
    make(event, || get(queue)?.0.record().map(ucl_event))
}

/// Makes the queue's later work wait for an event of any device. The host does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_wait_for(
    queue: *mut ucl_queue,
    event: *mut ucl_event,
) -> ucl_status {
    call(|| get(queue)?.0.wait_for(&get(event)?.0))
}

/// Waits until it has happened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_event_wait(event: *mut ucl_event) -> ucl_status {
    call(|| get(event)?.0.wait())
}

/// 1 if it has happened, else 0, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_event_is_done(
    event: *mut ucl_event,
    is_done: Option<&mut i32>,
) -> ucl_status {
    give(is_done, || get(event)?.0.is_done().map(i32::from))
}

/// Waits for two events of timed queues of one device, and gives the device's time between them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_event_elapsed(
    earlier: *mut ucl_event,
    later: *mut ucl_event,
    seconds: Option<&mut f64>,
) -> ucl_status {
    give(seconds, || Ok(get(later)?.0.elapsed_since(&get(earlier)?.0)?.as_secs_f64()))
}

/// A timer at zero. The queue has to be timed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_timer_new(
    queue: *mut ucl_queue,
    timer: Option<&mut *mut ucl_timer>,
) -> ucl_status {
    make(timer, || Ok(ucl_timer(get(queue)?.0.timer()?.into())))
}

/// Begins an interval after the work so far. It is an error if one is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_timer_start(timer: *mut ucl_timer) -> ucl_status {
    call(|| exclusive(&get(timer)?.0)?.start())
}

/// Ends the interval after the work so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_timer_stop(timer: *mut ucl_timer) -> ucl_status {
    call(|| exclusive(&get(timer)?.0)?.stop())
}

/// Waits for all intervals that were stopped, and gives their sum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_timer_total(
    timer: *mut ucl_timer,
    seconds: Option<&mut f64>,
) -> ucl_status {
    give(seconds, || Ok(exclusive(&get(timer)?.0)?.total()?.as_secs_f64()))
}

/// The sum of the intervals that the device has finished, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_timer_so_far(
    timer: *mut ucl_timer,
    seconds: Option<&mut f64>,
) -> ucl_status {
    give(seconds, || Ok(exclusive(&get(timer)?.0)?.so_far()?.as_secs_f64()))
}

/// Sets it back to zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_timer_reset(timer: *mut ucl_timer) -> ucl_status {
    call(|| exclusive(&get(timer)?.0).map(|mut timer| timer.reset()))
}

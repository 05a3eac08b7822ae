//! Waiting so that other threads run and Ctrl-C is heard. No driver's own wait can be interrupted.

use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use ucl::{Device, Event};

use crate::error::Result;

/// How often Python gets to run its signal handlers.
const TURN: Duration = Duration::from_millis(20);

/// On the CPU, to poll without a break takes a core from the work.
const EAGERNESS_ON_CPU: Duration = Duration::from_micros(100);

/// A sleep makes a wait longer by at most one such part.
const SLEEP_PARTS: u32 = 32;

/// Waits for the events that `pending` gives.
pub fn outlast(
    py: Python<'_>,
    device: &Device,
    pending: impl FnOnce() -> ucl::Result<Vec<Event>> + Send,
) -> Result<()> {
    let eagerness = if device.info().shares_host_memory { EAGERNESS_ON_CPU } else { TURN };
    let (began, mut events) = (Instant::now(), py.detach(pending)?);
    while !events.is_empty() {
        py.detach(|| poll(&mut events, began, eagerness))?;
        py.check_signals()?;
    }
    Ok(())
}

/// Drops the events that happen during one turn.
fn poll(events: &mut Vec<Event>, began: Instant, eagerness: Duration) -> ucl::Result<()> {
    let end = began.elapsed() + TURN;
    while let Some(event) = events.last() {
        match began.elapsed() {
            _ if event.is_done()? => drop(events.pop()),
            waited if waited > end => break,
            waited if waited < eagerness => thread::yield_now(),
            waited => thread::sleep((waited / SLEEP_PARTS).min(TURN)),
        }
    }
    Ok(())
}

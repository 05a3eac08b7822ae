//! Objects that change, which threads take turns on.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use ucl::{Error, ErrorKind, Result};

thread_local! {
    pub(crate) static IS_IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Locks an object whose holder may wait for a queue, and so for the host function that asks.
#[inline]
pub(crate) fn exclusive<T>(object: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    match object.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::WouldBlock) if IS_IN_HOST_FUNCTION.get() => Err(Error::new(
            ErrorKind::Deadlock,
            "a host function cannot wait for another thread's call on a timer, graph or bound kernel",
        )),
        Err(_) => Ok(lock(object)),
    }
}

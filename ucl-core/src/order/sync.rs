//! The locks, atomics and threads of the code that is model-checked. In tests they are shuttle's.

#[cfg(not(test))]
pub(crate) use {
    crate::{sync::lock, threads::spawn},
    std::sync::{Condvar, Mutex, MutexGuard, atomic, mpsc},
    std::thread,
};
#[cfg(test)]
pub(crate) use {
    shuttle::sync::{Condvar, Mutex, MutexGuard, atomic, mpsc},
    shuttle::thread,
};

#[cfg(test)]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends the test")
}

#[cfg(test)]
pub(crate) fn spawn(_name: &str, work: impl FnOnce() + Send + 'static) -> crate::Result<()> {
    thread::spawn(work);
    Ok(())
}

/// Runs `test` under many interleavings of its threads.
#[cfg(test)]
pub(crate) fn explore(test: fn()) {
    const SCHEDULES: usize = 1000;
    shuttle::check_random(test, SCHEDULES);
    shuttle::check_pct(test, SCHEDULES, 3);
}

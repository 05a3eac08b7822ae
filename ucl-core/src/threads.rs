//! Starting the library's threads, which take over neither the floating-point mode of the thread
//! that starts them nor its binding to a core.

use std::thread::{Builder, JoinHandle};

#[cfg(target_os = "linux")]
use crate::affinity::Affinity;
use crate::error::Result;
use crate::float_mode::StandardFloats;

/// What the main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// `work`, for a new thread.
pub(crate) fn settled<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    #[cfg(target_os = "linux")]
    let cores = Affinity::of_process();
    move || {
        #[cfg(target_os = "linux")]
        cores.apply();
        let _floats = StandardFloats::enter();
        #[cfg(target_os = "linux")]
        let _signal_stack = SignalStack::save();
        work()
    }
}

/// Puts the thread's stack for signals back when dropped. A driver with LLVM in it swaps in its own,
/// and AddressSanitizer ends the process if it finds that at the thread's end.
#[cfg(target_os = "linux")]
struct SignalStack(libc::stack_t);

#[cfg(target_os = "linux")]
impl SignalStack {
    fn save() -> Self {
        let mut stack =
            libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: it only writes `stack`.
        unsafe { libc::sigaltstack(std::ptr::null(), &raw mut stack) };
        Self(stack)
    }
}

#[cfg(target_os = "linux")]
impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: whoever gave the thread that stack frees it only after the thread's work.
        unsafe { libc::sigaltstack(&raw const self.0, std::ptr::null_mut()) };
    }
}

/// Starts a thread. A failure is [`ErrorKind::OutOfMemory`](crate::ErrorKind::OutOfMemory).
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    start(Builder::new().name(name.into()), work)
}

/// As [`spawn`], with a stack of `bytes`.
pub fn spawn_with_stack(
    name: &str,
    bytes: usize,
    work: impl FnOnce() + Send + 'static,
) -> Result<JoinHandle<()>> {
    start(Builder::new().name(name.into()).stack_size(bytes), work)
}

fn start(builder: Builder, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    Ok(builder.spawn(settled(work)).map_err(ucl_lang::Error::no_thread)?)
}

/// Runs `work` on a new thread and waits for it, for a driver whose own threads take after its caller.
pub fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    with_stack(STACK_BYTES, work)
}

/// As [`on_own_thread`], with a stack of `bytes`.
pub(crate) fn with_stack<T: Send>(
    bytes: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    ucl_lang::with_stack(bytes, settled(work))?
}

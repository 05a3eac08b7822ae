//! Names the kernel that crashes the process. It may have written anywhere, so nothing can go on.

use std::cell::Cell;

thread_local! {
    /// The name of the kernel that this thread is running.
    static RUNNING: Cell<Option<*const str>> = const { Cell::new(None) };
}

/// Calls `run`, and blames `kernel` for a crash of this thread meanwhile.
pub(crate) fn blaming<R>(kernel: &str, run: impl FnOnce() -> R) -> R {
    struct Innocent;
    impl Drop for Innocent {
        fn drop(&mut self) {
            RUNNING.set(None);
        }
    }
    let _afterwards = Innocent;
    RUNNING.set(Some(kernel));
    run()
}

/// Starts to watch for crashes. The handlers that the process has already still get every signal.
pub(crate) fn watch() {
    #[cfg(unix)]
    signals::EARLIER.get_or_init(signals::install);
}

#[cfg(unix)]
mod signals {
    use std::ffi::{c_int, c_void};
    use std::mem::{transmute, zeroed};
    use std::sync::{Once, OnceLock};

    const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

    pub(super) static EARLIER: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

    type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

    pub(super) fn install() -> [libc::sigaction; 2] {
        // SAFETY: zeros are a valid action, and `handle` takes what `SA_SIGINFO` passes.
        SIGNALS.map(|signal| unsafe {
            let (mut own, mut earlier): (libc::sigaction, _) = zeroed();
            own.sa_sigaction = handle as Handler as usize;
            own.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &own, &mut earlier);
            earlier
        })
    }

    unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        static TOLD: Once = Once::new();
        // SAFETY: the name lives while its kernel runs, these calls are allowed in a handler, and the
        // earlier handler is called as its flags say.
        unsafe {
            if let Some(kernel) = super::RUNNING.get() {
                let advice = "` crashed on the host by a bad access to memory; run with UCL_CHECK=1 to \
                              see its line, work-item and index\n";
                let write = |text: &str| _ = libc::write(2, text.as_ptr().cast(), text.len());
                TOLD.call_once(|| ["ucl: kernel `", &*kernel, advice].into_iter().for_each(write));
            }
            let earlier =
                EARLIER.get().map_or(zeroed(), |all| all[usize::from(signal != SIGNALS[0])]);
            match earlier.sa_sigaction {
                libc::SIG_DFL | libc::SIG_IGN => {
                    libc::sigaction(signal, &earlier, std::ptr::null_mut());
                    libc::raise(signal);
                }
                handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                    transmute::<usize, Handler>(handler)(signal, info, context);
                }
                handler => transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
            }
        }
    }
}

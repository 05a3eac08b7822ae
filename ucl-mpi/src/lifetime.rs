//! Starting MPI, and checking that it can be called.

use mpi::Threading;
use mpi::environment::{self, Universe};
use ucl::{Error, ErrorKind, Result};

use crate::route;

/// [`initialize_for`] the device that [`Cluster::open_default`](crate::Cluster::open_default) opens.
pub fn initialize() -> Result<Universe> {
    initialize_for("default")
}

/// Starts MPI for a process with threads, of which only this one calls it. MPI ends when the result
/// drops.
///
/// If [`Cluster::open`](crate::Cluster::open) would give this rank a CUDA device for `name`, this
/// makes it the thread's current one, as `cudaSetDevice` does. Without that, Open MPI takes device
/// memory through the host.
pub fn initialize_for(name: &str) -> Result<Universe> {
    if !environment::is_initialized() {
        route::select_card(name);
    }
    let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) else {
        return Err(Error::new(ErrorKind::Invalid, "MPI was started before, and starts only once"));
    };
    require_threads().map(|()| universe)
}

/// MPI ends the process for a call outside its lifetime.
pub fn require_running() -> Result<()> {
    if environment::is_initialized() && !environment::is_finalized() {
        return Ok(());
    }
    let message = "MPI is not running; keep the `Universe` from `ucl_mpi::initialize` alive";
    Err(Error::new(ErrorKind::Unavailable, message))
}

/// An error unless MPI bears ucl's threads, and calls from this one.
pub fn require_threads() -> Result<()> {
    let mut is_main = 0;
    // SAFETY: MPI is running, and any thread may ask this.
    unsafe { mpi::ffi::MPI_Is_thread_main(&raw mut is_main) };
    let message = match environment::threading_support() {
        Threading::Single => {
            "MPI runs with MPI_THREAD_SINGLE, but ucl and its drivers have threads; start it with \
             `ucl_mpi::initialize`, and use an MPI that grants MPI_THREAD_FUNNELED"
        }
        Threading::Funneled if is_main == 0 => {
            "with MPI_THREAD_FUNNELED, only the thread that started MPI may call it; make the \
             cluster there, or ask for `Threading::Multiple`"
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Unsupported, message))
}

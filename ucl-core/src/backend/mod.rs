//! The traits that a backend implements: untyped, unchecked and small.
//! They are no stable interface, and may change in any release.
//!
//! A backend translates calls and errors. It never panics and never falls back silently. Each of
//! its objects keeps alive what it needs, such as its context, so they drop in any order and on
//! any thread.
//!
//! The core owes a backend valid, non-empty commands whose objects all come from the same device.
//! It orders work between queues, and drops no buffer, kernel, graph or queue that work still uses.
//! A method that relies on any of that is `unsafe`; the others take any arguments in any order.

mod buffer;
mod command;
mod compile;
pub mod cores;
mod device;
mod driver;
mod fft;
mod held;
pub mod printed;
mod queue;
mod unwritten;

pub use crate::caller::require_unforked;
#[doc(inline)]
pub use crate::driver_functions;
pub use crate::sync::lock;
pub use crate::threads::{on_own_thread, spawn, spawn_with_stack};
pub use buffer::{Access, Buffer, MemoryKind};
pub(crate) use command::INLINE_ARGUMENTS;
pub use command::{
    Argument, Command, Graph, ImageDescriptor, Launch, Place, Transform, sampler_bits,
};
pub use compile::{Binary, Compiler, Foreign, Kernel, Program, Unit};
pub use device::{Backend, Device, ImageLayout, downcast};
pub use driver::{Library, Shared, load_library, missing_function};
pub use fft::{Fft, FftProblem};
pub use held::HeldCommand;
pub use queue::{Event, Failed, Paused, Queue, Resume, interval};
pub(crate) use ucl_lang::ProgramVariable;
#[doc(hidden)] // Only ucl's own backends need it.
pub use ucl_lang::probe;
pub use ucl_lang::{Bundle, Checking, Checks, Dialect, Options, Target, Translation, watch};
pub use ucl_lang::{CUDA_STANDARD_HEADERS, CppKernel, CppProgram, Driver};
pub use unwritten::{POISON_BYTE, Unwritten};

/// A backend's objects print as their addresses, so that commands can be logged and told apart.
macro_rules! debug_by_address {
    ($($object:ident)*) => {$(
        impl std::fmt::Debug for dyn $object {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({:p})", stringify!($object), std::ptr::from_ref(self).cast::<()>())
            }
        }
    )*};
}

debug_by_address!(Buffer Device Event Fft Graph Kernel Program Queue);

//! A schedule explorer, wrappers for devices, and with the feature `suite`, the conformance suite that
//! defines a backend of ucl.
//!
//! # Running the suite
//!
//! `cargo test -p ucl-test --test conformance [FILTER]` runs every case once per device, under names
//! such as `cuda:0::arguments::every_value_arrives_intact`. A backend in another crate calls
//! [`ucl::register`] and then `run` from the `main` of a test with `harness = false`.
//!
//! `docs/architecture.md` lists the `UCL_TEST_*` variables that steer a run.
//!
//! Cases run in worker processes, one at a time in each, so a crash or a hang fails one case alone.
//! `--skip faults_on_purpose` leaves out those that a memory checker would report.
//!
//! # Adding a case
//!
//! A case is a function in a module of `src/suite`, named for the behaviour that it shows. It fails
//! by panicking or with `?`. The module lists its cases with `cases!`, and `src/suite/mod.rs` lists
//! the modules.
//!
//! ```text
//! use crate::{Context, Outcome};
//!
//! cases![doubles_survive_a_round_trip];
//!
//! fn doubles_survive_a_round_trip(cx: &Context) -> Outcome {
//!     cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
//!     let buffer = cx.queue().upload(&[0.1_f64, 0.2])?;
//!     assert_eq!(cx.queue().download(&buffer)?, [0.1, 0.2]);
//!     Ok(())
//! }
//! ```
//!
//! `cases![a, b; once: c; modules: d, e]` also lists cases that do not depend on the device, which
//! run once as `any::module::c`, and submodules that have a `cases!` of their own. Each part is
//! optional.
//!
//! - Put a module's kernels in one source: `Context::build` compiles it once per run and device.
//! - A case that faults or writes out of bounds has `faults_on_purpose` in its name, and does
//!   anything that may lose the device in `Context::subprocess`.
//! - On CUDA, loading a kernel and freeing memory wait for every queue. Build, launch each kernel
//!   once and allocate before `Context::hold`.
//! - A case that a driver's own fault makes fail is listed in `src/known_faults.rs`.
//! - Use a few KiB of managed memory at most, and never fill a device to run it out of memory.

#[cfg(feature = "suite")]
#[macro_use]
mod case;
#[cfg(feature = "suite")]
mod context;
#[cfg(feature = "suite")]
mod environment;
pub mod explore;
#[cfg(feature = "suite")]
pub mod faulty;
#[cfg(feature = "suite")]
mod known_faults;
#[cfg(feature = "suite")]
mod outcome;
#[cfg(feature = "suite")]
mod process;
#[cfg(feature = "suite")]
mod runner;
#[cfg(feature = "suite")]
mod suite;
#[cfg(feature = "suite")]
mod worker;
#[cfg(feature = "suite")]
mod workers;
pub mod wrap;

#[cfg(feature = "suite")]
pub use runner::run;
#[cfg(feature = "suite")]
use {
    context::{Context, Hold, assert_fails, assert_same},
    outcome::{Outcome, Stop},
    process::Subprocess,
};

/// The manual's examples that need this crate.
#[cfg(doctest)]
#[doc = include_str!("../../docs/debugging.md")]
struct Debugging;

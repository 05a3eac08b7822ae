//! The `ucl` command as users run it, on every available device. `UCL_BIN` names the binary where
//! it is not the one that cargo built.

#[macro_use]
extern crate ucl_harness;

mod archives;
mod arguments;
mod compile;
mod devices;
mod files;
mod kernels;
mod modes;
mod outputs;
mod saved;
mod tune;
mod workshop;

use ucl_harness::main;

//! The backend of ucl that runs kernels on the CPU, through the system's C++ compiler.
//!
//! A program is a shared library. Each queue has a thread, which shares a launch's blocks with a
//! pool of helpers. A block runs on one thread: as loops over its items, or else as fibers.
//!
//! **This crate is internal to ucl, and any release may change it.** Use it through the `host`
//! feature of `ucl-compute`.

mod abi;
mod buffer;
mod code;
mod compiler;
mod crash;
mod cuda;
mod device;
mod event;
mod facts;
#[cfg(feature = "fft")]
mod fft;
mod fibers;
mod gcc_bug;
mod image;
mod kernel;
mod machine;
mod parting;
mod program;
mod queue;
mod scratch;
mod shadow;
mod spare;
mod stacks;
mod sums;
mod threads;
mod toolchain;
mod transfer;
mod warps;

use std::sync::Arc;

use ucl_core::backend::{Backend, Device};
use ucl_core::{DeviceInfo, Error, ErrorKind, Result};

/// The CPU, as the one device `host:0`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host;

impl Backend for Host {
    fn name(&self) -> &str {
        "host"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![machine::info().clone()])
    }

    fn open(&self, index: usize, threads: usize) -> Result<Arc<dyn Device>> {
        if index != 0 {
            let message = format!("there is no host:{index}; the CPU is host:0");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        Ok(Arc::new(device::HostDevice::new(threads)))
    }

    fn can_build(&self) -> bool {
        toolchain::Toolchain::find().is_ok()
    }
}

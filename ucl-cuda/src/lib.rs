//! The CUDA backend of ucl. It needs a driver for CUDA 12 or later, and NVRTC to compile source.
//! Both are loaded at run time.
//!
//! **This crate is internal to ucl, and any release may change it.** Use it through the `cuda`
//! feature of `ucl-compute`.

#[cfg(test)]
#[macro_use]
extern crate ucl_harness;

#[cfg(test)]
use ucl_harness::main;

#[macro_use]
mod call;
mod buffer;
mod compiler;
mod context;
mod copy;
mod cufft;
mod device;
mod driver;
mod early_start;
mod error;
mod event;
mod fill;
#[cfg(test)]
mod fuzz;
mod graph;
#[cfg(test)]
mod header;
mod image;
mod info;
mod kernel;
mod loads;
mod module;
mod native;
mod notes;
mod nvrtc;
#[cfg(test)]
mod oldest;
mod pause;
mod peer;
mod printing;
mod program;
mod ptx;
mod queue;
mod signature;
mod spare_events;
mod sys;

use std::sync::Arc;

use ucl_core::backend::probe::{symbol, tokens};
use ucl_core::backend::{Backend, Compiler, Device, on_own_thread};
use ucl_core::{DeviceInfo, Error, ErrorKind, Result};

/// NVIDIA's GPUs, as `cuda:0`, `cuda:1` and so on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cuda;

impl Backend for Cuda {
    fn name(&self) -> &str {
        "cuda"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        // The driver starts threads, which take after the one that calls it.
        (0..on_own_thread(info::count)?).map(|index| Ok(info::describe(index)?.0)).collect()
    }

    fn open(&self, index: usize, _threads: usize) -> Result<Arc<dyn Device>> {
        if index >= on_own_thread(info::count)? {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("there is no device cuda:{index}"),
            ));
        }
        let (info, facts) = info::describe(index)?;
        Ok(Arc::new(on_own_thread(|| device::Device::open(info, facts))?))
    }
}

/// A compiler for an architecture such as `sm_90`, which needs NVRTC but no GPU. Its binaries tell
/// their kernels' resources. For a virtual architecture such as `compute_90` it makes PTX.
pub fn compiler_for(arch: &str) -> Result<Box<dyn Compiler>> {
    Ok(Box::new(compiler::Compiler::for_architecture(arch)?))
}

//! A kernel, and launching it.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use ucl_core::backend::{self, Launch, Shared, downcast};
use ucl_core::{Resources, Result};

use crate::driver::Functions;
use crate::early_start;
use crate::module::Module;
use crate::sys::CUfunction_attribute::*;
use crate::sys::*;

/// A launch in the driver's terms, for a stream or a graph.
pub(crate) struct Call {
    pub(crate) parameters: CUDA_KERNEL_NODE_PARAMS_v1,
    pub(crate) may_start_early: bool,
}

pub(crate) struct Kernel {
    function: Shared<CUfunc_st>,
    resources: Resources,
    may_start_early: bool,
    /// What each launch adds to its dynamic local memory.
    own_local_bytes: usize,
    _module: Arc<Module>,
}

impl Kernel {
    pub(crate) fn new(module: &Arc<Module>, symbol: &str) -> Result<Self> {
        let (driver, function) = (module.context.enter()?, module.function(symbol)?);
        // SAFETY: the function is loaded in the current context.
        let ask =
            |name| unsafe { get!(driver.cuFuncGetAttribute(name, function)) }.map(|it| it as usize);
        let mut resources = Resources::default();
        resources.registers = Some(ask(CU_FUNC_ATTRIBUTE_NUM_REGS)?);
        resources.local_memory = ask(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        resources.private_memory = ask(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
        resources.largest_block = ask(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;

        // A block gets more than 48 KiB only if its kernel has asked.
        let dynamic = module.context.info.max_local_memory.saturating_sub(resources.local_memory);
        let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        if ask(limit)? < dynamic {
            // SAFETY: as above.
            unsafe { call!(driver.cuFuncSetAttribute(function, limit, dynamic as i32)) }?;
        }
        let function = Shared(function);
        let may_start_early = module.may_start_early(symbol);
        let own_local_bytes = module.launch_local_bytes(symbol);
        resources.local_memory = resources.local_memory.saturating_add(own_local_bytes);
        Ok(Self { function, resources, may_start_early, own_local_bytes, _module: module.clone() })
    }

    #[inline]
    pub(crate) fn raw(&self) -> CUfunction {
        self.function.0
    }

    #[inline]
    pub(crate) fn call(
        &self,
        grid: [usize; 3],
        block: [usize; 3],
        local_bytes: usize,
        arguments: &mut [*mut c_void],
    ) -> Call {
        let parameters = CUDA_KERNEL_NODE_PARAMS_v1 {
            func: self.raw(),
            gridDimX: grid[0] as u32,
            gridDimY: grid[1] as u32,
            gridDimZ: grid[2] as u32,
            blockDimX: block[0] as u32,
            blockDimY: block[1] as u32,
            blockDimZ: block[2] as u32,
            sharedMemBytes: (self.own_local_bytes + local_bytes) as u32,
            kernelParams: arguments.as_mut_ptr(),
            extra: null_mut(),
        };
        Call { parameters, may_start_early: self.may_start_early }
    }
}

impl backend::Kernel for Kernel {
    fn resources(&self) -> Resources {
        self.resources
    }
}

/// Lends `launch` in the driver's terms.
#[inline(always)]
pub(crate) fn with_call<R>(
    launch: &Launch<'_>,
    with: impl FnOnce(&Call) -> Result<R>,
) -> Result<R> {
    let kernel = downcast::<Kernel>(&**launch.kernel)?;
    // Only a portable kernel that calls `get_work_dim` or takes an offset has a parameter for the
    // last pointer. The driver reads as many as a kernel has.
    launch.with_pointers(|pointers| {
        with(&kernel.call(launch.grid, launch.block, launch.local_bytes, pointers))
    })
}

/// # Safety
/// The call is fit for `Queue::submit`, and the stream is of its context.
#[inline(always)]
#[rustfmt::skip]
pub(crate) unsafe fn launch(driver: &Functions, stream: CUstream, call: &Call) -> Result<()> {
    let Call { parameters: call, may_start_early } = call;
    // SAFETY: the caller vouches for all of it, and the driver copies the arguments.
    unsafe {
        if *may_start_early {
            return early_start::launch(driver, stream, call);
        }
        call!(driver.cuLaunchKernel(
            call.func, call.gridDimX, call.gridDimY, call.gridDimZ,
            call.blockDimX, call.blockDimY, call.blockDimZ,
            call.sharedMemBytes, stream, call.kernelParams, null_mut(),
        ))
    }
}

//! Loading the driver.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use ucl_core::backend::{driver_functions, load_library};
use ucl_core::{Error, Result};

use crate::sys::*;

pub(crate) type Status = c_uint;

pub(crate) type Callback = unsafe extern "C" fn(CUstream, Status, *mut c_void);

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        driver_functions!($($name: Option<unsafe extern "C" fn($($parameter),*) -> Status>,)*);

        #[cfg(test)]
        impl Functions {
            #[cfg(target_os = "linux")]
            pub(crate) fn none() -> Self {
                // SAFETY: the C library is loaded already, and has none of the functions.
                unsafe { Self::find(load_library("libc.so.6", "").unwrap()) }
            }

            fn without(mut self, names: &[&str]) -> Self {
                $(self.$name.take_if(|_| names.contains(&stringify!($name)));)*
                self
            }
        }

        /// Each function's name, and the sizes of its parameters.
        #[cfg(test)]
        pub(crate) const PARAMETERS: &[(&str, &[usize])] =
            &[$((stringify!($name), &[$(size_of::<$parameter>()),*]),)*];
    };
}

functions! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetUuid_v2(*mut CUuuid, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceCanAccessPeer(*mut c_int, CUdevice, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxEnablePeerAccess(CUcontext, c_uint);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemAllocManaged(*mut CUdeviceptr, usize, c_uint);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemHostRegister_v2(*mut c_void, usize, c_uint);
    cuMemHostUnregister(*mut c_void);
    cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    cuMemPrefetchAsync(CUdeviceptr, usize, CUdevice, CUstream);
    cuMemPrefetchAsync_v2(CUdeviceptr, usize, Location, c_uint, CUstream);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpy3DAsync_v2(*const CUDA_MEMCPY3D, CUstream);
    cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, usize, CUstream);
    cuMemcpy3DPeerAsync(*const CUDA_MEMCPY3D, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuMemsetD16Async(CUdeviceptr, u16, usize, CUstream);
    cuMemsetD32Async(CUdeviceptr, u32, usize, CUstream);
    cuTexObjectCreate(
        *mut CUtexObject, *const CUDA_RESOURCE_DESC, *const CUDA_TEXTURE_DESC,
        *const c_void
    );
    cuTexObjectDestroy(CUtexObject);
    cuSurfObjectCreate(*mut CUsurfObject, *const CUDA_RESOURCE_DESC);
    cuSurfObjectDestroy(CUsurfObject);
    cuArray3DCreate_v2(*mut CUarray, *const CUDA_ARRAY3D_DESCRIPTOR);
    cuArrayDestroy(CUarray);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut CUjit_option, *mut *mut c_void);
    cuModuleUnload(CUmodule);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleGetGlobal_v2(*mut CUdeviceptr, *mut usize, CUmodule, *const c_char);
    cuModuleGetFunctionCount(*mut c_uint, CUmodule);
    cuModuleEnumerateFunctions(*mut CUfunction, c_uint, CUmodule);
    cuFuncGetName(*mut *const c_char, CUfunction);
    cuFuncGetParamInfo(CUfunction, usize, *mut usize, *mut usize);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream,
        *mut *mut c_void, *mut *mut c_void
    );
    cuLaunchKernelEx(*const Configuration, CUfunction, *mut *mut c_void, *mut *mut c_void);
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamGetCtx(CUstream, *mut CUcontext);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuStreamWaitValue32_v2(CUstream, CUdeviceptr, u32, c_uint);
    cuStreamAddCallback(CUstream, Callback, *mut c_void, c_uint);
    cuStreamBeginCapture_v2(CUstream, c_uint);
    cuStreamEndCapture(CUstream, *mut CUgraph);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventDestroy_v2(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventQuery(CUevent);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventElapsedTime_v2(*mut f32, CUevent, CUevent);
    cuGraphCreate(*mut CUgraph, c_uint);
    cuGraphDestroy(CUgraph);
    cuGraphAddKernelNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS_v1
    );
    cuGraphAddMemcpyNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMCPY3D, CUcontext
    );
    cuGraphAddMemsetNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS,
        CUcontext
    );
    cuGraphAddChildGraphNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, CUgraph);
    cuGraphAddDependencies_v2(CUgraph, *const CUgraphNode, *const CUgraphNode, *const Edge, usize);
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphExecKernelNodeSetParams(CUgraphExec, CUgraphNode, *const CUDA_KERNEL_NODE_PARAMS_v1);
    cuGraphLaunch(CUgraphExec, CUstream);
}

/// The functions, for calls that need no current context. All others get them from `Entered`.
pub(crate) fn without_context() -> Result<&'static Functions> {
    static FUNCTIONS: OnceLock<Result<Functions>> = OnceLock::new();
    FUNCTIONS.get_or_init(load).as_ref().map_err(Error::clone)
}

fn load() -> Result<Functions> {
    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    let advice = format!("{name} cannot be loaded; install NVIDIA's driver, 525 or later");
    // SAFETY: the driver is made to be loaded at run time, and the types are those in `cuda.h`.
    let functions = unsafe { Functions::find(load_library(name, &advice)?) };
    #[cfg(test)]
    let functions = as_oldest(functions);
    Ok(functions)
}

/// The functions that came after CUDA 12.0. Given its header, `header.rs` finds any that is missing.
#[cfg(test)]
pub(crate) const LATER: &[&str] = &[
    "cuMemPrefetchAsync_v2",
    "cuFuncGetName",
    "cuFuncGetParamInfo",
    "cuModuleGetFunctionCount",
    "cuModuleEnumerateFunctions",
    "cuEventElapsedTime_v2",
    "cuGraphAddDependencies_v2",
];

/// Makes any driver one for CUDA 12.0.
#[cfg(test)]
fn as_oldest(functions: Functions) -> Functions {
    unsafe extern "C" fn version(out: *mut c_int) -> Status {
        // SAFETY: the caller passes a place for the result.
        unsafe { out.write(12_000) };
        0
    }
    Functions { cuDriverGetVersion: Some(version), ..functions.without(LATER) }
}

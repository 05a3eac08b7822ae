//! Loading and calling the driver, and owning what it returns.
//!
//! The types are opencl-sys's. The wrappers above it are not used: they make an event for each
//! command, and call C functions as if they were Rust's.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

use bytemuck::Pod;
use opencl_sys::cl_function_types::*;
use ucl_core::backend::{Shared, driver_functions, load_library};
use ucl_core::{Error, Result};

driver_functions! {
    clGetPlatformIDs: clGetPlatformIDs_t,
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clCreateContext: clCreateContext_t,
    clReleaseContext: clReleaseContext_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateSubBuffer: clCreateSubBuffer_t,
    clCreateImage: clCreateImage_t,
    clGetMemObjectInfo: clGetMemObjectInfo_t,
    clRetainMemObject: clRetainMemObject_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clSVMAlloc: clSVMAlloc_t,
    clSVMFree: clSVMFree_t,
    clCreateSampler: clCreateSampler_t,
    clReleaseSampler: clReleaseSampler_t,
    clEnqueueMigrateMemObjects: clEnqueueMigrateMemObjects_t,
    clEnqueueMapBuffer: clEnqueueMapBuffer_t,
    clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t,
    clEnqueueReadBufferRect: clEnqueueReadBufferRect_t,
    clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t,
    clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t,
    clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t,
    clEnqueueFillBuffer: clEnqueueFillBuffer_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clBuildProgram: clBuildProgram_t,
    clGetProgramInfo: clGetProgramInfo_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clReleaseProgram: clReleaseProgram_t,
    clCreateKernel: clCreateKernel_t,
    clGetKernelInfo: clGetKernelInfo_t,
    clGetKernelArgInfo: clGetKernelArgInfo_t,
    clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
    clSetKernelArg: clSetKernelArg_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clReleaseKernel: clReleaseKernel_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clGetCommandQueueInfo: clGetCommandQueueInfo_t,
    clRetainCommandQueue: clRetainCommandQueue_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clFlush: clFlush_t,
    clFinish: clFinish_t,
    clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t,
    clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t,
    clCreateUserEvent: clCreateUserEvent_t,
    clSetUserEventStatus: clSetUserEventStatus_t,
    clSetEventCallback: clSetEventCallback_t,
    clGetEventInfo: clGetEventInfo_t,
    clGetEventProfilingInfo: clGetEventProfilingInfo_t,
    clWaitForEvents: clWaitForEvents_t,
    clReleaseEvent: clReleaseEvent_t,
}

#[inline]
pub(crate) fn functions() -> Result<&'static Functions> {
    static FUNCTIONS: OnceLock<Result<Functions>> = OnceLock::new();
    FUNCTIONS.get_or_init(load).as_ref().map_err(Error::clone)
}

fn load() -> Result<Functions> {
    let name = match std::env::consts::OS {
        "windows" => "OpenCL.dll",
        "macos" => "/System/Library/Frameworks/OpenCL.framework/OpenCL",
        _ => "libOpenCL.so.1",
    };
    let advice = "OpenCL is not installed; install its loader (ocl-icd) and your GPU's driver, or \
                  PoCL for the CPU";
    // SAFETY: the loader is made to be loaded at run time, and the types are those in `cl.h`.
    Ok(unsafe { Functions::find(load_library(name, advice)?) })
}

/// Calls a function, and gives what it returns.
macro_rules! call_raw {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::functions().and_then(|functions| match functions.$name {
            Some(function) => Ok(function($($argument),*)),
            None => Err(ucl_core::backend::missing_function("the OpenCL loader", stringify!($name))),
        })
    };
}

/// Calls a function that returns a status.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        call_raw!($name($($argument),*))
            .and_then(|status| $crate::error::check(stringify!($name), status))
    };
}

/// Calls a function that returns an object, and takes a place for its status last.
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        call_raw!($name($($argument,)* &raw mut status))
            .and_then(|made| $crate::error::check(stringify!($name), status).map(|()| made))
    }};
}

/// Asks one of the `clGet*Info` functions, whose last three arguments it supplies.
macro_rules! query {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::Answer::of(|size, value, size_out| {
            call!($name($($argument,)* size, value, size_out))
        })
    };
}

/// Whether the loader has a function.
macro_rules! has {
    ($name:ident) => {
        $crate::driver::functions().is_ok_and(|functions| functions.$name.is_some())
    };
}

/// What a query gave.
pub(crate) struct Answer(Vec<u8>);

impl Answer {
    pub(crate) fn of(ask: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Self> {
        let mut size = 0;
        ask(0, null_mut(), &raw mut size)?;
        let mut words = vec![0_u64; size.div_ceil(8)];
        if size > 0 {
            ask(size, words.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(Self(bytemuck::cast_slice(&words)[..size].to_vec()))
    }

    /// Its first bytes as a `T`, with zeros for any that it lacks.
    pub(crate) fn value<T: Pod>(self) -> T {
        let mut bytes = self.0;
        bytes.resize(size_of::<T>(), 0);
        bytemuck::pod_read_unaligned(&bytes)
    }

    pub(crate) fn object(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.value())
    }

    pub(crate) fn text(self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').trim().to_owned()
    }
}

/// The kinds of object that have a count of references.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

/// One reference to an object, released when dropped. Every OpenCL call is thread-safe but
/// `clSetKernelArg`, which `Kernel` makes under a lock.
pub(crate) struct Owned(Class, Shared);

impl Owned {
    /// # Safety
    /// `raw` is an object of that class, and the caller gives up one reference to it.
    pub(crate) unsafe fn new(class: Class, raw: *mut c_void) -> Self {
        Self(class, Shared(raw))
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.1.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let raw = self.raw();
        // SAFETY: this value holds a reference to an object of that class.
        let _ = unsafe {
            match self.0 {
                Class::Context => call!(clReleaseContext(raw)),
                Class::Queue => call!(clReleaseCommandQueue(raw)),
                Class::Memory => call!(clReleaseMemObject(raw)),
                Class::Sampler => call!(clReleaseSampler(raw)),
                Class::Program => call!(clReleaseProgram(raw)),
                Class::Kernel => call!(clReleaseKernel(raw)),
                Class::Event => call!(clReleaseEvent(raw)),
            }
        };
    }
}

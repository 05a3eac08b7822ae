//! A built program.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::*;
use ucl_core::backend;
use ucl_core::{Error, ErrorKind, Resources, Result, Signature};

use crate::context::Context;
use crate::driver::{Answer, Class, Owned};
use crate::kernel::Kernel;
use crate::log::without_chatter;

pub(crate) struct Program {
    program: Owned,
    pub(crate) context: Arc<Context>,
    /// What the front end found each kernel to use, where the driver does not tell.
    pub(crate) counted: BTreeMap<String, Resources>,
}

impl Program {
    /// # Safety
    /// The flags do no harm.
    pub(crate) unsafe fn from_source(
        context: &Arc<Context>,
        source: &str,
        flags: &CStr,
    ) -> Result<Self> {
        // A length of 0 would mean that the text ends in a NUL.
        let source = if source.is_empty() { "\n" } else { source };
        let (mut text, length) = (source.as_ptr().cast(), source.len());
        // SAFETY: the text has that length, and the caller vouches for the flags.
        unsafe {
            let raw = create!(clCreateProgramWithSource(context.raw(), 1, &mut text, &length))?;
            Self::build(context, raw, flags)
        }
    }

    /// # Safety
    /// The binary is well formed, and the flags do no harm.
    pub(crate) unsafe fn from_binary(
        context: &Arc<Context>,
        code: &[u8],
        flags: &CStr,
    ) -> Result<Self> {
        if code.is_empty() {
            return Err(Error::new(ErrorKind::Build, "the binary is empty"));
        }
        let (raw, device, mut start) = (context.raw(), context.device(), code.as_ptr());
        // SAFETY: each list has one entry, and the caller vouches for the rest.
        unsafe {
            let made = create!(clCreateProgramWithBinary(
                raw,
                1,
                &device,
                &code.len(),
                &mut start,
                null_mut()
            ))?;
            Self::build(context, made, flags)
        }
    }

    /// # Safety
    /// `raw` is a new program of this context, and the flags do no harm.
    unsafe fn build(context: &Arc<Context>, raw: *mut c_void, flags: &CStr) -> Result<Self> {
        // SAFETY: the caller vouches for both.
        unsafe {
            let (program, counted) = (Owned::new(Class::Program, raw), BTreeMap::new());
            let program = Self { program, context: context.clone(), counted };
            call!(clBuildProgram(raw, 1, &context.device(), flags.as_ptr(), None, null_mut()))
                .map_err(|cause| context.refused(cause).with_log(program.log()))?;
            Ok(program)
        }
    }

    pub(crate) fn log(&self) -> String {
        let (raw, device) = (self.program.raw(), self.context.device());
        // SAFETY: the program is alive, and is this device's.
        let log = unsafe { query!(clGetProgramBuildInfo(raw, device, CL_PROGRAM_BUILD_LOG)) };
        without_chatter(&log.map(Answer::text).unwrap_or_default())
    }

    pub(crate) fn binary(&self) -> Result<Vec<u8>> {
        let (raw, size) = (self.program.raw(), size_of::<usize>());
        // SAFETY: the program has one device, so each answer is one word; `start` has the room.
        unsafe {
            let mut length = 0_usize;
            let out = (&raw mut length).cast();
            call!(clGetProgramInfo(raw, CL_PROGRAM_BINARY_SIZES, size, out, null_mut()))?;
            if length == 0 {
                let message = "the driver gives no binary of what it compiled; use another driver";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            let mut code = vec![0_u8; length];
            let mut start = code.as_mut_ptr();
            let out = (&raw mut start).cast();
            call!(clGetProgramInfo(raw, CL_PROGRAM_BINARIES, size, out, null_mut()))?;
            Ok(code)
        }
    }

    pub(crate) fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: the program is alive.
        let names =
            unsafe { query!(clGetProgramInfo(self.program.raw(), CL_PROGRAM_KERNEL_NAMES)) }?;
        Ok(names.text().split(';').filter(|name| !name.is_empty()).map(String::from).collect())
    }

    pub(crate) fn create_kernel(&self, symbol: &str) -> Result<Owned> {
        // SAFETY: the program is built.
        unsafe { crate::kernel::create(self.program.raw(), symbol) }
    }
}

impl backend::Program for Program {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn backend::Kernel>> {
        let symbol = &signature.symbol;
        let mut kernel = Kernel::new(&self.context, self.create_kernel(symbol)?, signature)?;
        if let Some(counted) = self.counted.get(symbol) {
            kernel.resources.local_memory = counted.local_memory;
        }
        Ok(Arc::new(kernel))
    }
}

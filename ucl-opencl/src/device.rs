//! An open device, which makes all other objects.

use std::sync::Arc;

use ucl_core::backend::{self, Access, Binary, Foreign, ImageLayout, MemoryKind};
use ucl_core::{DeviceInfo, Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::compiler::Compiler;
use crate::context::Context;
use crate::image::Image;
use crate::info::Facts;
use crate::program::Program;
use crate::queue::Queue;
use crate::signature;

pub(crate) struct Device {
    context: Arc<Context>,
    compiler: Compiler,
}

impl Device {
    pub(crate) fn open(info: &'static DeviceInfo, facts: &'static Facts) -> Result<Self> {
        if facts.version < (1, 2) {
            let (major, minor) = facts.version;
            let message = format!("{info} has OpenCL {major}.{minor}; install a driver with 1.2");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if facts.little_endian != cfg!(target_endian = "little") {
            let message = format!("{info} orders the bytes of a number unlike this machine");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        // The driver may start threads, which take after the one that calls it.
        let context = Arc::new(backend::on_own_thread(|| Context::new(info, facts))?);
        Ok(Self { compiler: Compiler::new(&context), context })
    }
}

impl backend::Device for Device {
    fn info(&self) -> &DeviceInfo {
        self.context.info
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        Ok(self.context.facts.free_memory())
    }

    fn compiler(&self) -> &dyn backend::Compiler {
        &self.compiler
    }

    unsafe fn load(&self, binary: &Binary) -> Result<Arc<dyn backend::Program>> {
        // SAFETY: the caller vouches for the binary.
        let mut program = unsafe { Program::from_binary(&self.context, &binary.code, c"") }?;
        program.counted = binary.resources.clone();
        Ok(Arc::new(program))
    }

    unsafe fn load_foreign(
        &self,
        code: Foreign<'_>,
    ) -> Result<(Arc<dyn backend::Program>, Binary)> {
        let Foreign::Binary(code) = code else {
            let message = "OpenCL cannot load PTX; open a CUDA device, or give portable source";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        // SAFETY: the caller vouches for the binary.
        let program = unsafe { Program::from_binary(&self.context, code, c"-cl-kernel-arg-info") }?;
        let mut binary = Binary::default();
        binary.code = code.to_vec();
        binary.signatures = signature::of_all_kernels(&program)?;
        binary.log = program.log();
        Ok((Arc::new(program), binary))
    }

    fn allocate(
        &self,
        kind: MemoryKind,
        access: Access,
        bytes: usize,
    ) -> Result<Arc<dyn backend::Buffer>> {
        let buffer = match kind {
            MemoryKind::Device => Buffer::on_device(&self.context, access, bytes),
            MemoryKind::Pinned => Buffer::pinned(&self.context, bytes),
            MemoryKind::Managed => Buffer::managed(&self.context, access, bytes),
            _ => Err(Error::new(ErrorKind::Unsupported, format!("OpenCL has no {kind:?} memory"))),
        };
        Ok(Arc::new(buffer.map_err(|error| self.context.refused(error))?))
    }

    unsafe fn part(
        &self,
        whole: &Arc<dyn backend::Buffer>,
        offset: usize,
        bytes: usize,
    ) -> Result<Option<Arc<dyn backend::Buffer>>> {
        Ok(Some(Arc::new(Buffer::part(whole, offset, bytes)?)))
    }

    fn part_alignment(&self) -> usize {
        self.context.facts.part_alignment
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<Arc<dyn backend::Buffer>> {
        // SAFETY: the caller keeps the memory alive.
        Ok(Arc::new(unsafe { Buffer::registered(&self.context, start, bytes) }?))
    }

    unsafe fn wrap_buffer(&self, handle: usize, bytes: usize) -> Result<Arc<dyn backend::Buffer>> {
        // SAFETY: the caller vouches for the handle.
        Ok(Arc::new(unsafe { Buffer::foreign(&self.context, handle, bytes) }?))
    }

    unsafe fn image(&self, layout: ImageLayout<'_>) -> Result<Option<Arc<dyn backend::Buffer>>> {
        // SAFETY: the caller's promise.
        Ok(Some(Arc::new(unsafe { Image::new(&self.context, layout) }?)))
    }

    fn queue(&self, timed: bool) -> Result<Arc<dyn backend::Queue>> {
        Ok(Arc::new(Queue::new(&self.context, timed)?))
    }

    unsafe fn wrap_queue(&self, handle: usize) -> Result<Arc<dyn backend::Queue>> {
        // SAFETY: the caller vouches for the handle.
        Ok(Arc::new(unsafe { Queue::foreign(&self.context, handle) }?))
    }

    fn handle(&self) -> Option<usize> {
        Some(self.context.raw().expose_provenance())
    }
}

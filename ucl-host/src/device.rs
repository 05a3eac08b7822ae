//! The open device.

use std::sync::Arc;

use ucl_core::backend::{
    Access, Binary, Buffer, Compiler, Device, ImageLayout, MemoryKind, Program, Queue, downcast,
};
use ucl_core::{DeviceInfo, Result};

use crate::buffer::HostBuffer;
use crate::compiler::HostCompiler;
use crate::image::HostImage;
use crate::machine;
use crate::program::HostProgram;
use crate::queue::HostQueue;

pub(crate) struct HostDevice {
    info: DeviceInfo,
    compiler: HostCompiler,
}

impl HostDevice {
    pub fn new(threads: usize) -> Self {
        let mut info = machine::info().clone();
        info.compute_units = threads;
        Self { info, compiler: HostCompiler::new() }
    }
}

impl Device for HostDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        Ok(Some(machine::memory().free.min(HostBuffer::unclaimed())))
    }

    fn compiler(&self) -> &dyn Compiler {
        &self.compiler
    }

    unsafe fn load(&self, binary: &Binary) -> Result<Arc<dyn Program>> {
        // SAFETY: the caller vouches for the binary.
        Ok(Arc::new(unsafe { HostProgram::load(binary) }?))
    }

    fn allocate(&self, _: MemoryKind, _: Access, bytes: usize) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(HostBuffer::allocate(bytes)?))
    }

    unsafe fn pin(&self, start: *mut u8, _bytes: usize) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(HostBuffer::borrowed(start.expose_provenance())))
    }

    unsafe fn wrap_buffer(&self, handle: usize, _bytes: usize) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(HostBuffer::borrowed(handle)))
    }

    unsafe fn image(&self, layout: ImageLayout<'_>) -> Result<Option<Arc<dyn Buffer>>> {
        Ok(Some(Arc::new(HostImage(layout.descriptor()))))
    }

    #[cfg(feature = "fft")]
    unsafe fn fft(
        &self,
        problem: ucl_core::backend::FftProblem<'_>,
    ) -> Result<Arc<dyn ucl_core::backend::Fft>> {
        Ok(Arc::new(crate::fft::HostFft::new(problem, self.info.compute_units)))
    }

    fn reach(&self, other: &dyn Device) -> Result<bool> {
        Ok(downcast::<Self>(other).is_ok())
    }

    fn queue(&self, _timed: bool) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(HostQueue::start(self.info.compute_units)?))
    }
}

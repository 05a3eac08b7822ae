//! An open device, which makes all other objects.

use std::sync::Arc;

use ucl_core::backend::{
    self, Access, Binary, Command, FftProblem, Foreign, HeldCommand, ImageLayout, MemoryKind,
    downcast,
};
use ucl_core::{DeviceInfo, Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::compiler::Compiler;
use crate::context::Context;
use crate::fill::Filler;
use crate::graph::Graph;
use crate::image::{self, Image};
use crate::info::Facts;
use crate::module::Module;
use crate::peer::Peers;
use crate::program::Program;
use crate::queue::Queue;
use crate::{cufft, ptx, signature};

pub(crate) struct Device {
    context: Arc<Context>,
    compiler: Compiler,
    filler: Arc<Filler>,
    peers: Peers,
}

impl Device {
    pub(crate) fn open(info: DeviceInfo, facts: Facts) -> Result<Self> {
        let compiler = Compiler::for_device(&facts);
        let context = Arc::new(Context::new(info, facts)?);
        Ok(Self {
            filler: Arc::new(Filler::new(&context)),
            compiler,
            context,
            peers: Peers::default(),
        })
    }
}

impl backend::Device for Device {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        let driver = self.context.enter()?;
        let mut total = 0;
        // SAFETY: the context is current.
        Ok(Some(unsafe { get!(driver.cuMemGetInfo_v2(&raw mut total)) }? as u64))
    }

    fn compiler(&self) -> &dyn backend::Compiler {
        &self.compiler
    }

    unsafe fn load(&self, binary: &Binary) -> Result<Arc<dyn backend::Program>> {
        // SAFETY: the caller vouches for the binary.
        Ok(Arc::new(Program(unsafe { Module::load(&self.context, &binary.code) }?.0)))
    }

    unsafe fn load_foreign(
        &self,
        code: Foreign<'_>,
    ) -> Result<(Arc<dyn backend::Program>, Binary)> {
        let mut binary = Binary::default();
        let text = match code {
            Foreign::Ptx(text) => Some(ptx::clean(text)?),
            Foreign::Binary(code) => {
                binary.code = code.to_vec();
                None
            }
            _ => return Err(Error::new(ErrorKind::Unsupported, "CUDA cannot load this format")),
        };
        if let Some(text) = &text {
            binary.code = text.as_bytes().to_vec();
        }
        // SAFETY: the driver checks PTX, and the caller vouches for a binary.
        let (module, log) = unsafe { Module::load(&self.context, &binary.code) }?;
        binary.log = log;
        binary.signatures = match &text {
            Some(text) => ptx::signatures(text),
            None => signature::of_all_kernels(&module)?,
        };
        Ok((Arc::new(Program(module)), binary))
    }

    fn allocate(
        &self,
        kind: MemoryKind,
        _: Access,
        bytes: usize,
    ) -> Result<Arc<dyn backend::Buffer>> {
        Ok(Arc::new(Buffer::allocate(&self.context, kind, bytes)?))
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<Arc<dyn backend::Buffer>> {
        // SAFETY: the caller keeps the memory alive.
        Ok(Arc::new(unsafe { Buffer::registered(&self.context, start, bytes) }?))
    }

    unsafe fn wrap_buffer(&self, handle: usize, _: usize) -> Result<Arc<dyn backend::Buffer>> {
        Ok(Arc::new(Buffer::borrowed(&self.context, handle, None)))
    }

    unsafe fn image(&self, layout: ImageLayout<'_>) -> Result<Option<Arc<dyn backend::Buffer>>> {
        Ok(Some(Arc::new(Image::new(&self.context, layout)?)))
    }

    unsafe fn fft(&self, problem: FftProblem<'_>) -> Result<Arc<dyn backend::Fft>> {
        Ok(Arc::new(cufft::Plan::new(&self.context, problem)?))
    }

    fn queue(&self, _timed: bool) -> Result<Arc<dyn backend::Queue>> {
        Ok(Arc::new(Queue::new(&self.context, &self.filler)?))
    }

    unsafe fn wrap_queue(&self, handle: usize) -> Result<Arc<dyn backend::Queue>> {
        // SAFETY: the caller vouches for the handle.
        Ok(Arc::new(unsafe { Queue::foreign(&self.context, &self.filler, handle) }?))
    }

    unsafe fn graph(&self, commands: &[HeldCommand]) -> Result<Option<Arc<dyn backend::Graph>>> {
        let takes_arrays =
            |it: &Command<'_>| matches!(it, Command::Launch(it) if image::takes_arrays(it));
        if commands.iter().any(|command| command.with(takes_arrays)) {
            return Ok(None);
        }
        // SAFETY: the caller vouches for the commands.
        Ok(Some(Arc::new(unsafe { Graph::new(&self.context, &self.filler, commands) }?)))
    }

    fn reach(&self, other: &dyn backend::Device) -> Result<bool> {
        downcast::<Self>(other).map_or(Ok(false), |it| self.peers.reach(&self.context, &it.context))
    }

    fn while_current(&self, work: &mut dyn FnMut()) -> Result<()> {
        self.context.enter().map(|_entered| work())
    }

    fn handle(&self) -> Option<usize> {
        Some(self.context.raw().expose_provenance())
    }
}

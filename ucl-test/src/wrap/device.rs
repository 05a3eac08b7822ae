//! Forwards a device and its compiler.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ucl::backend::{
    self, Access, Binary, Compiler, FftProblem, Foreign, HeldCommand, ImageLayout, MemoryKind,
    Options, Target, Unit, downcast,
};
use ucl::{DeviceInfo, Result};

use super::layer::Tie;
use super::memory::Buffer;
use super::program::Program;
use super::queue::{Graph, Queue, with_unwrapped};
use super::{Call, Entry, Layer, Object};

pub(super) struct Device {
    inner: Arc<dyn backend::Device>,
    layer: Arc<dyn Layer>,
    info: DeviceInfo,
    target: Target,
    queues: AtomicUsize,
}

impl Device {
    pub(super) fn new(
        inner: Arc<dyn backend::Device>,
        layer: Arc<dyn Layer>,
        info: DeviceInfo,
    ) -> Self {
        let mut target = layer.own_compiler().unwrap_or(inner.compiler()).target().clone();
        target.extensions.retain(|name| info.fp64 || !name.ends_with("_fp64"));
        target.images &= info.capabilities.images;
        Self { inner, layer, info, target, queues: AtomicUsize::new(0) }
    }

    fn before(&self, call: Call) -> Result<()> {
        self.layer.before(Entry { call, queue: None })
    }

    fn inner_compiler(&self) -> &dyn Compiler {
        self.layer.own_compiler().unwrap_or(self.inner.compiler())
    }

    fn tie(&self, object: Object) -> Tie {
        Tie::new(&self.layer, object)
    }

    fn alias(&self, inner: Arc<dyn backend::Buffer>) -> Arc<dyn backend::Buffer> {
        Buffer::alias(inner, self.tie(Object::Alias))
    }

    fn program(&self, inner: Arc<dyn backend::Program>) -> Arc<dyn backend::Program> {
        Arc::new(Program { inner, tie: self.tie(Object::Program) })
    }

    fn numbered(&self, inner: Arc<dyn backend::Queue>) -> Arc<dyn backend::Queue> {
        let number = self.queues.fetch_add(1, Ordering::Relaxed);
        Arc::new(Queue { inner, tie: self.tie(Object::Queue).on(Some(number)) })
    }
}

impl backend::Device for Device {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_memory(&self) -> Result<Option<u64>> {
        self.before(Call::FreeMemory)?;
        Ok(self.layer.free_memory(self.inner.free_memory()?))
    }

    fn compiler(&self) -> &dyn Compiler {
        self
    }

    unsafe fn load(&self, binary: &Binary) -> Result<Arc<dyn backend::Program>> {
        self.before(Call::Load)?;
        // SAFETY: the caller's promise.
        Ok(self.program(self.layer.load(binary, &|| unsafe { self.inner.load(binary) })?))
    }

    unsafe fn load_foreign(
        &self,
        code: Foreign<'_>,
    ) -> Result<(Arc<dyn backend::Program>, Binary)> {
        self.before(Call::Load)?;
        // SAFETY: the caller's promise.
        let (inner, binary) = unsafe { self.inner.load_foreign(code) }?;
        Ok((self.program(inner), binary))
    }

    fn allocate(
        &self,
        kind: MemoryKind,
        access: Access,
        bytes: usize,
    ) -> Result<Arc<dyn backend::Buffer>> {
        self.before(Call::Allocate(kind))?;
        let inner = self.inner.allocate(kind, access, bytes)?;
        self.layer.allocated(kind, &inner, bytes)?;
        Ok(Buffer::distinct(inner, Tie::sized(&self.layer, Object::Memory(kind), bytes), None))
    }

    unsafe fn part(
        &self,
        whole: &Arc<dyn backend::Buffer>,
        offset: usize,
        bytes: usize,
    ) -> Result<Option<Arc<dyn backend::Buffer>>> {
        self.before(Call::Part)?;
        // SAFETY: the caller's promise.
        let part = unsafe { self.inner.part(Buffer::unwrap(whole)?, offset, bytes) }?;
        Buffer::of(whole)?.note_block(offset, bytes);
        Ok(part.map(|inner| Buffer::distinct(inner, self.tie(Object::Alias), Some(whole))))
    }

    fn part_alignment(&self) -> usize {
        self.inner.part_alignment()
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<Arc<dyn backend::Buffer>> {
        self.before(Call::Pin)?;
        // SAFETY: the caller's promise.
        Ok(self.alias(unsafe { self.inner.pin(start, bytes) }?))
    }

    unsafe fn wrap_buffer(&self, handle: usize, bytes: usize) -> Result<Arc<dyn backend::Buffer>> {
        self.before(Call::WrapBuffer)?;
        // SAFETY: the caller's promise.
        Ok(self.alias(unsafe { self.inner.wrap_buffer(handle, bytes) }?))
    }

    unsafe fn image(
        &self,
        mut layout: ImageLayout<'_>,
    ) -> Result<Option<Arc<dyn backend::Buffer>>> {
        self.before(Call::Image)?;
        layout.buffer = Buffer::unwrap(layout.buffer)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.inner.image(layout) }?.map(|inner| self.alias(inner)))
    }

    unsafe fn fft(&self, problem: FftProblem<'_>) -> Result<Arc<dyn backend::Fft>> {
        self.before(Call::Load)?;
        // SAFETY: the caller's promise.
        unsafe { self.inner.fft(problem) }
    }

    fn queue(&self, timed: bool) -> Result<Arc<dyn backend::Queue>> {
        self.before(Call::Queue)?;
        match self.layer.own_queue() {
            Some(queue) => Ok(queue),
            None => Ok(self.numbered(self.inner.queue(timed)?)),
        }
    }

    unsafe fn wrap_queue(&self, handle: usize) -> Result<Arc<dyn backend::Queue>> {
        self.before(Call::WrapQueue)?;
        // SAFETY: the caller's promise.
        Ok(self.numbered(unsafe { self.inner.wrap_queue(handle) }?))
    }

    unsafe fn graph(&self, commands: &[HeldCommand]) -> Result<Option<Arc<dyn backend::Graph>>> {
        self.before(Call::Graph)?;
        if !self.info.capabilities.native_graphs {
            return Ok(None);
        }
        let unwrap = |held: &HeldCommand| {
            held.with(|command| with_unwrapped(command, |_, inner| Ok(HeldCommand::new(inner))))
        };
        let commands = commands.iter().map(unwrap).collect::<Result<Vec<_>>>()?;
        // SAFETY: they are the caller's commands, with the objects that their wrappers keep alive.
        let graph = unsafe { self.inner.graph(&commands) }?;
        Ok(graph.map(|inner| Arc::new(Graph { inner, tie: self.tie(Object::Graph) }) as _))
    }

    fn reach(&self, other: &dyn backend::Device) -> Result<bool> {
        match downcast::<Self>(other) {
            Ok(other) if self.layer.takes_peers() && other.layer.takes_peers() => {
                self.inner.reach(&*other.inner)
            }
            _ => Ok(false),
        }
    }

    fn while_current(&self, work: &mut dyn FnMut()) -> Result<()> {
        self.inner.while_current(work)
    }

    fn handle(&self) -> Option<usize> {
        self.inner.handle()
    }
}

impl Compiler for Device {
    fn target(&self) -> &Target {
        &self.target
    }

    fn identity(&self) -> Result<String> {
        self.before(Call::Identity)?;
        self.inner_compiler().identity()
    }

    unsafe fn compile(&self, unit: Unit<'_>, options: &Options) -> Result<Binary> {
        self.before(Call::Compile)?;
        // SAFETY: the caller's promise.
        let real = || unsafe { self.inner_compiler().compile(unit, options) };
        self.layer.compile(unit, options, &real)
    }

    unsafe fn conversions(&self, code: &str, options: &Options) -> Option<String> {
        // SAFETY: the caller's promise.
        unsafe { self.inner_compiler().conversions(code, options) }
    }
}

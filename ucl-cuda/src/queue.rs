//! A stream.

use std::any::Any;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ucl_core::backend::{self, Command, Paused, Shared, downcast, lock};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::copy::Rows;
use crate::driver::Functions;
use crate::event::Event;
use crate::fill::Filler;
use crate::graph::Graph;
use crate::image::{self, Image};
use crate::pause::Pauser;
use crate::peer;
use crate::sys::*;
use crate::{cufft, kernel};

pub(crate) struct Queue {
    stream: Shared<CUstream_st>,
    owned: bool,
    /// Whether a launch needs the context to be current. The default stream has none of its own.
    needs_context: AtomicBool,
    pauser: Mutex<Option<Pauser>>,
    filler: Arc<Filler>,
    context: Arc<Context>,
}

impl Queue {
    pub(crate) fn new(context: &Arc<Context>, filler: &Arc<Filler>) -> Result<Self> {
        let driver = context.enter()?;
        // SAFETY: the context is current.
        let stream =
            unsafe { get!(driver.cuStreamCreate(CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        Ok(Self::over(stream, true, context, filler))
    }

    /// # Safety
    /// `handle` is a `CUstream` that outlives the result.
    pub(crate) unsafe fn foreign(
        context: &Arc<Context>,
        filler: &Arc<Filler>,
        handle: usize,
    ) -> Result<Self> {
        /// `CU_STREAM_PER_THREAD`.
        const PER_THREAD: usize = 2;
        let (stream, mut owner) = (with_exposed_provenance_mut(handle), std::ptr::null_mut());
        let driver = context.enter()?;
        // SAFETY: the caller vouches for the stream.
        unsafe { call!(driver.cuStreamGetCtx(stream, &raw mut owner)) }?;
        let message = if owner != context.raw() {
            "the stream belongs to another context; create it in this device's primary context"
        } else if handle == PER_THREAD {
            "the per-thread stream is another stream on each thread; wrap one that you created"
        } else {
            return Ok(Self::over(stream, false, context, filler));
        };
        Err(Error::new(ErrorKind::Invalid, message))
    }

    fn over(stream: CUstream, owned: bool, context: &Arc<Context>, filler: &Arc<Filler>) -> Self {
        let (filler, context) = (filler.clone(), context.clone());
        let (needs_context, pauser) = (AtomicBool::new(!owned), Mutex::new(None));
        Self { stream: Shared(stream), owned, needs_context, pauser, filler, context }
    }

    /// # Safety
    /// As for `submit`.
    #[inline(never)]
    unsafe fn submit_in_context(&self, command: &Command<'_>) -> Result<()> {
        let (driver, stream) = (&*self.context.enter()?, self.stream.0);
        // SAFETY: the context is current, and the caller vouches for the command.
        unsafe {
            match *command {
                Command::Launch(ref launch) if image::takes_arrays(launch) => {
                    image::launch(driver, stream, launch)
                }
                Command::Launch(ref launch) => {
                    kernel::with_call(launch, |call| kernel::launch(driver, stream, call))
                        .inspect(|()| self.needs_context.store(true, Relaxed))
                }
                Command::Copy { from, to, width, rows } => Rows::new(from, to, width, rows)?
                    .enqueue(
                        driver,
                        stream,
                        peer::contexts(from, to),
                        self.context.facts.max_pitch,
                    ),
                Command::Fill { buffer, offset, bytes, pattern } => {
                    self.filler.with(buffer.handle() + offset, bytes, pattern, |fill| {
                        fill.enqueue(driver, stream)
                    })
                }
                Command::Prefetch { buffer, offset, bytes, to_host } => {
                    self.prefetch(driver, buffer.handle() + offset, bytes, to_host)
                }
                Command::CopyImage { to_memory: true, .. } => Ok(()),
                Command::CopyImage { image, .. } => downcast::<Image>(&**image).map(Image::outdate),
                Command::Transform(ref transform) => cufft::enqueue(transform, stream),
                Command::Replay(graph) => downcast::<Graph>(&**graph)?.launch(driver, stream),
                _ => Err(Error::new(ErrorKind::Unsupported, "CUDA cannot run this command")),
            }
        }
    }

    /// # Safety
    /// The range is managed memory, and the context is current.
    unsafe fn prefetch(
        &self,
        driver: &Functions,
        start: usize,
        bytes: usize,
        to_host: bool,
    ) -> Result<()> {
        /// `CU_MEM_LOCATION_TYPE_DEVICE`, `CU_MEM_LOCATION_TYPE_HOST` and `CU_DEVICE_CPU`.
        const DEVICE: u32 = 1;
        const HOST: u32 = 2;
        const CPU: CUdevice = -1;
        if !self.context.info.capabilities.managed_host_access {
            // Such a device moves all managed memory at each launch.
            return Ok(());
        }
        let (start, device, stream) =
            (start as CUdeviceptr, self.context.facts.device, self.stream.0);
        // SAFETY: the caller vouches for the range.
        unsafe {
            if driver.cuMemPrefetchAsync_v2.is_some() {
                let (kind, id) = if to_host { (HOST, 0) } else { (DEVICE, device) };
                call!(driver.cuMemPrefetchAsync_v2(start, bytes, Location { kind, id }, 0, stream))
            } else {
                call!(driver.cuMemPrefetchAsync(
                    start,
                    bytes,
                    if to_host { CPU } else { device },
                    stream
                ))
            }
        }
    }
}

impl backend::Queue for Queue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        // A launch runs in its stream's context or is refused, so the context is made current only
        // once that has mended a refusal.
        let driver = self.context.without_context;
        if let Command::Launch(launch) = command
            && !self.needs_context.load(Relaxed)
            && !image::takes_arrays(launch)
            // SAFETY: the caller vouches for the launch, and a refused one has no effect.
            && kernel::with_call(launch, |call| unsafe { kernel::launch(driver, self.stream.0, call) }).is_ok()
        {
            return Ok(());
        }
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit_in_context(command) }
    }

    fn record(&self, timed: bool) -> Result<Arc<dyn backend::Event>> {
        // SAFETY: the stream is alive in the context.
        Ok(Arc::new(unsafe { Event::record(&self.context, self.stream.0, timed) }?))
    }

    fn wait_for(&self, event: &Arc<dyn backend::Event>) -> Result<bool> {
        let Some(event) = (&**event as &dyn Any).downcast_ref::<Event>() else { return Ok(false) };
        let driver = self.context.enter()?;
        // SAFETY: both are alive, and the event may be of any context.
        unsafe { call!(driver.cuStreamWaitEvent(self.stream.0, event.raw(), 0)) }.map(|()| true)
    }

    unsafe fn pause(&self, paused: Paused) -> Result<()> {
        let driver = self.context.enter()?;
        let mut slot = lock(&self.pauser);
        let pauser = match &mut *slot {
            Some(pauser) => pauser,
            empty => empty.insert(Pauser::new(&self.context)?),
        };
        // SAFETY: the stream is alive in the current context, this is its pauser, and the caller
        // keeps both until the pause is over.
        unsafe { pauser.pause(&driver, self.stream.0, paused) }
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        let wait = |driver: &Functions| unsafe { call!(driver.cuStreamSynchronize(self.stream.0)) };
        // As with a launch, our stream names its context. A fault is given again by the second wait.
        if self.owned && wait(self.context.without_context).is_ok() {
            return self.context.write_printed(Ok(()));
        }
        self.context.wait(wait)
    }

    fn handle(&self) -> Option<usize> {
        Some(self.stream.0.expose_provenance())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // The core has waited for its work, pauses too. Another library's stream may be gone by now.
        if self.owned {
            // SAFETY: the stream is ours.
            self.context.free(|driver| unsafe { call!(driver.cuStreamDestroy_v2(self.stream.0)) });
        }
    }
}

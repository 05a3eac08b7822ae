//! An in-order command queue.

use std::any::Any;
use std::ffi::c_void;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::{Arc, OnceLock};

use opencl_sys::*;
use ucl_core::backend::{self, Access, Command, Paused, downcast};
use ucl_core::{Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::context::Context;
use crate::driver::{Class, Owned};
use crate::event::Event;
use crate::flusher::Flushable;
use crate::image::Image;
use crate::kernel::Kernel;
use crate::printing::Printing;
use crate::{copy, pause};

const STAMP: [u8; 4] = [0; 4];

pub(crate) struct Queue {
    queue: Arc<Flushable>,
    /// What a timed queue fills to read the clock.
    stamped: Option<Buffer>,
    /// Made by the first launch that can print.
    printing: OnceLock<Arc<Printing>>,
    waiter: pause::Waiter,
    context: Arc<Context>,
}

impl Queue {
    pub(crate) fn new(context: &Arc<Context>, timed: bool) -> Result<Self> {
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is the context's, and the queue is new.
        let queue = unsafe {
            let made = create!(clCreateCommandQueue(context.raw(), context.device(), properties));
            Owned::new(Class::Queue, made.map_err(|error| context.refused(error))?)
        };
        let stamped = timed.then(|| Buffer::on_device(context, Access::ReadWrite, STAMP.len()));
        Ok(Self {
            queue: Flushable::new(queue),
            stamped: stamped.transpose()?,
            printing: OnceLock::new(),
            waiter: pause::Waiter::default(),
            context: context.clone(),
        })
    }

    /// # Safety
    /// `handle` is a live `cl_command_queue`.
    pub(crate) unsafe fn foreign(context: &Arc<Context>, handle: usize) -> Result<Self> {
        let raw = with_exposed_provenance_mut(handle);
        // SAFETY: the caller vouches for the handle, and we keep a reference of our own.
        let (queue, owner, properties) = unsafe {
            call!(clRetainCommandQueue(raw))?;
            let queue = Owned::new(Class::Queue, raw);
            let ask = |name| query!(clGetCommandQueueInfo(raw, name));
            (queue, ask(CL_QUEUE_CONTEXT)?.object(), ask(CL_QUEUE_PROPERTIES)?.value::<u64>())
        };
        let message = if owner != context.raw() {
            "the queue belongs to another context; create it in this device's"
        } else if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            "the queue runs its commands out of order; wrap one that runs them in order"
        } else {
            return Ok(Self {
                queue: Flushable::new(queue),
                stamped: None,
                printing: OnceLock::new(),
                waiter: pause::Waiter::default(),
                context: context.clone(),
            });
        };
        Err(Error::new(ErrorKind::Invalid, message))
    }

    #[inline]
    fn raw(&self) -> *mut c_void {
        self.queue.raw()
    }

    /// An event for the work so far. It may never happen unless the queue is flushed.
    fn mark(&self) -> Result<Owned> {
        let mut event = null_mut();
        // SAFETY: the queue is alive, and the event is new.
        unsafe {
            call!(clEnqueueMarkerWithWaitList(self.raw(), 0, null(), &raw mut event))?;
            Ok(Owned::new(Class::Event, event))
        }
    }

    /// As [`Queue::mark`], with a true time. Intel's GPUs time a marker as it enters the pipeline,
    /// not once the work before it is done, so this is the event of a real command.
    #[rustfmt::skip]
    fn stamp(&self, stamped: &Buffer) -> Result<Owned> {
        let (mut event, bytes) = (null_mut(), STAMP.len());
        // SAFETY: the buffer has that many bytes and is this queue's alone, and the event is new.
        unsafe {
            call!(clEnqueueFillBuffer(
                self.raw(), stamped.raw(), STAMP.as_ptr().cast(), bytes, 0, bytes,
                0, null(), &raw mut event,
            ))?;
            Ok(Owned::new(Class::Event, event))
        }
    }

    /// Holds later work back until `event`, which is of this context, has happened.
    fn hold_until(&self, event: &Owned) -> Result<()> {
        // SAFETY: the list has one live event.
        unsafe { call!(clEnqueueBarrierWithWaitList(self.raw(), 1, &event.raw(), null_mut())) }
    }

    #[cold]
    fn printing(&self) -> Result<&Printing> {
        if let Some(printing) = self.printing.get() {
            return Ok(printing);
        }
        let printing = Printing::new(&self.context)?;
        Ok(self.printing.get_or_init(|| Arc::new(printing)))
    }

    /// # Safety
    /// As for `submit`.
    #[inline]
    unsafe fn enqueue(&self, command: &Command<'_>) -> Result<()> {
        let queue = self.raw();
        // SAFETY: the caller vouches for the command, whose objects are all this device's.
        unsafe {
            match *command {
                Command::Launch(ref launch) => {
                    let kernel = downcast::<Kernel>(&**launch.kernel)?;
                    if !kernel.prints {
                        return kernel.launch(queue, launch, None);
                    }
                    let printing = self.printing()?;
                    printing.during(|| kernel.launch(queue, launch, Some(&printing.buffer)))
                }
                Command::Copy { from, to, width, rows } => copy::copy(queue, from, to, width, rows),
                Command::Fill { buffer, offset, bytes, pattern } => {
                    copy::fill(queue, buffer, offset, bytes, pattern)
                }
                // Mapping and unmapping move managed memory already.
                Command::Prefetch { .. } => Ok(()),
                Command::CopyImage { image, to_memory } => {
                    Image::of(image)?.copy(queue, to_memory, true)
                }
                _ => Err(Error::new(ErrorKind::Unsupported, "OpenCL cannot run this command")),
            }
        }
    }
}

impl backend::Queue for Queue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        let _alone = self.context.exclude_others();
        // SAFETY: the caller's promise is the same.
        unsafe { self.enqueue(command) }.map_err(|error| self.context.refused(error))?;
        // PoCL starts each command at once. So does NVIDIA's driver on Linux, whose launches the
        // flushes slow by almost half. A simulator would run it on the thread that flushes.
        let facts = &self.context.facts;
        if !(facts.pocl_cpu || facts.nvidia && cfg!(target_os = "linux") || facts.simulator) {
            self.context.flusher.note_command(&self.queue);
        }
        Ok(())
    }

    fn record(&self, timed: bool) -> Result<Arc<dyn backend::Event>> {
        let _alone = self.context.exclude_others();
        let event = match &self.stamped {
            Some(stamped) if timed => self.stamp(stamped),
            _ => self.mark(),
        };
        let event = event.and_then(|event| self.queue.flush().map(|()| event));
        let event = event.map_err(|error| self.context.failed(error))?;
        Ok(Arc::new(Event::new(&self.context, event, self.printing.get())))
    }

    fn wait_for(&self, event: &Arc<dyn backend::Event>) -> Result<bool> {
        let _alone = self.context.exclude_others();
        let ours = (&**event as &dyn Any).downcast_ref::<Event>();
        match ours.filter(|event| Arc::ptr_eq(&event.context, &self.context)) {
            Some(event) => {
                self.hold_until(&event.event).map_err(|error| self.context.refused(error))?;
                Ok(true)
            }
            None => Ok(false),
        }
    }

    unsafe fn pause(&self, paused: Paused) -> Result<()> {
        let _alone = self.context.exclude_others();
        let hold = |marker| {
            let keepers = (&self.context.pauses, &self.waiter);
            // SAFETY: all are of this queue and its context.
            let resumed = unsafe { pause::at(marker, self.context.raw(), keepers, paused) }?;
            // The flush comes first, because a simulator runs all that it is flushed before it returns.
            self.queue.flush()?;
            self.hold_until(&resumed)
        };
        self.mark().and_then(hold).map_err(|error| self.context.refused(error))
    }

    fn finish(&self) -> Result<()> {
        let _alone = self.context.exclude_others();
        let printing = self.printing.get().map(|printing| (printing, printing.begun()));
        self.queue.note_flush();
        // SAFETY: the queue is alive.
        unsafe { call!(clFinish(self.raw())) }.map_err(|error| self.context.failed(error))?;
        printing.map_or(Ok(()), |(printing, done)| printing.write(done))
    }

    fn handle(&self) -> Option<usize> {
        Some(self.raw().expose_provenance())
    }
}

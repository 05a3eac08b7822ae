//! Making queues.

use std::sync::{Arc, Mutex};

use crate::caller::require_free_caller;
use crate::order::{QueueOptions, QueueState};
use crate::sync::lock;
use crate::{Device, Queue, Result};

/// Makes a [`Queue`] with options.
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder {
    device: Device,
    options: QueueOptions,
}

impl QueueBuilder {
    /// Lets its events and [`Timer`](crate::Timer)s measure time. This slows launches on OpenCL.
    pub fn timed(mut self) -> Self {
        self.options.timed = true;
        self
    }

    /// Neither waits for the null queue nor makes it wait.
    pub fn non_blocking(mut self) -> Self {
        self.options.non_blocking = true;
        self
    }

    /// Turns off the ordering by buffers for work on this queue. Guards, drops and the pool still
    /// wait for it.
    ///
    /// # Safety
    /// Events or waits order its work after other queues' conflicting work, such as the zeroing
    /// of a buffer that another queue allocated.
    pub unsafe fn manual_ordering(mut self) -> Self {
        self.options.manual = true;
        self
    }

    /// Makes the queue.
    pub fn build(self) -> Result<Queue> {
        Ok(Queue::new(&self.device, self.device.open_queue(self.options)?, true))
    }
}

impl Device {
    /// A new queue.
    pub fn queue(&self) -> Result<Queue> {
        self.queue_builder().build()
    }

    /// A new queue with options.
    pub fn queue_builder(&self) -> QueueBuilder {
        QueueBuilder { device: self.clone(), options: QueueOptions::default() }
    }

    /// An ordinary queue that is the same on every call.
    pub fn default_queue(&self) -> Result<Queue> {
        self.lasting_queue(&self.0.default_queue, QueueOptions::default())
    }

    /// The queue with CUDA's legacy meaning: its work waits for all earlier work on the device's
    /// other queues, and their later work waits for it. Non-blocking queues take no part.
    pub fn null_queue(&self) -> Result<Queue> {
        self.lasting_queue(
            &self.0.null_queue,
            QueueOptions { null: true, ..QueueOptions::default() },
        )
    }

    /// For its part in the copies that other devices' queues are asked for.
    pub(super) fn peer_queue(&self) -> Result<Queue> {
        let options = QueueOptions { non_blocking: true, ..QueueOptions::default() };
        self.lasting_queue(&self.0.peer_queue, options)
    }

    /// Uses another library's in-order `CUstream` or `cl_command_queue`, and never destroys it.
    ///
    /// # Safety
    /// `handle` is of this device's context, and outlives the queue and its clones, which are not
    /// dropped in a host function.
    pub unsafe fn wrap_queue(&self, handle: usize) -> Result<Queue> {
        require_free_caller()?;
        self.require(
            self.info().capabilities.raw_queues,
            "queues that other libraries could share",
        )?;
        // SAFETY: the caller's promise.
        let backend =
            unsafe { self.0.backend.wrap_queue(handle) }.map_err(|error| self.explain(error))?;
        let options = QueueOptions { foreign: true, ..QueueOptions::default() };
        Ok(Queue::new(self, self.0.timeline.open(backend, options)?, true))
    }

    /// As [`Device::wrap_queue`], and drops `owner` once the queue is dropped and its work is done.
    ///
    /// # Safety
    /// `handle` is of this device's context, and lives as long as `owner`.
    pub unsafe fn wrap_queue_of(
        &self,
        owner: impl Send + Sync + 'static,
        handle: usize,
    ) -> Result<Queue> {
        // SAFETY: the driver's queue is used only through its state, which keeps the owner.
        let queue = unsafe { self.wrap_queue(handle) }?;
        queue.state().owner.get_or_init(|| Box::new(owner));
        Ok(queue)
    }

    fn open_queue(&self, options: QueueOptions) -> Result<Arc<QueueState>> {
        require_free_caller()?;
        let timed = options.timed || self.0.settings.trace.is_some();
        let backend = self.0.backend.queue(timed).map_err(|error| self.explain(error))?;
        self.0.timeline.open(backend, options)
    }

    fn lasting_queue(
        &self,
        slot: &Mutex<Option<Arc<QueueState>>>,
        options: QueueOptions,
    ) -> Result<Queue> {
        require_free_caller()?;
        let mut slot = lock(slot);
        let state = match &*slot {
            Some(state) => state,
            None => slot.insert(self.open_queue(options)?),
        };
        Ok(Queue::new(self, state.clone(), false))
    }
}

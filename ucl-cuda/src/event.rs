//! A point in a stream.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use ucl_core::Result;
use ucl_core::backend::{self, Shared, downcast};

use crate::context::Context;
use crate::driver::Status;
use crate::error;
use crate::sys::*;

pub(crate) struct Event {
    event: Shared<CUevent_st>,
    timed: bool,
    /// Timers wait for an event several times, and the driver takes a microsecond for each.
    was_awaited: AtomicBool,
    context: Arc<Context>,
}

impl Event {
    /// # Safety
    /// The stream is alive in that context.
    pub(crate) unsafe fn record(
        context: &Arc<Context>,
        stream: CUstream,
        timed: bool,
    ) -> Result<Self> {
        let driver = context.enter()?;
        // SAFETY: the context is current, and the caller vouches for the stream.
        unsafe {
            let event = context.spare_events.take(&driver, timed)?;
            let event = Self { event, timed, was_awaited: false.into(), context: context.clone() };
            call!(driver.cuEventRecord(event.raw(), stream)).map(|()| event)
        }
    }

    pub(crate) fn raw(&self) -> CUevent {
        self.event.0
    }
}

impl backend::Event for Event {
    fn wait(&self) -> Result<()> {
        if !self.was_awaited.load(Acquire) {
            // SAFETY: the event is alive.
            self.context.wait(|driver| unsafe { call!(driver.cuEventSynchronize(self.raw())) })?;
            self.was_awaited.store(true, Release);
        }
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        let driver = self.context.enter()?;
        // "Not ready" is the usual answer, so it must not cost the making of an error.
        let query = driver.cuEventQuery.ok_or_else(|| error::missing("cuEventQuery"))?;
        // SAFETY: the event is alive.
        match unsafe { query(self.raw()) } {
            status if status == CUresult::CUDA_ERROR_NOT_READY as Status => Ok(false),
            status => error::check("cuEventQuery", status).map(|()| true),
        }
    }

    fn since(&self, earlier: &dyn backend::Event) -> Result<Duration> {
        let (start, end) = (downcast::<Self>(earlier)?.raw(), self.raw());
        let driver = self.context.enter()?;
        // SAFETY: both events are alive.
        let milliseconds = unsafe {
            if driver.cuEventElapsedTime_v2.is_some() {
                get!(driver.cuEventElapsedTime_v2(start, end))
            } else {
                get!(driver.cuEventElapsedTime(start, end))
            }
        }?;
        backend::interval(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).ok())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if !self.context.spare_events.keep(self.raw(), self.timed) {
            // SAFETY: the event is ours; the driver keeps a pending one until it has happened.
            self.context.free(|driver| unsafe { call!(driver.cuEventDestroy_v2(self.raw())) });
        }
    }
}

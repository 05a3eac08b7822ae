//! The device's primary context, which all of an open device's objects keep alive.

use std::sync::OnceLock;

use ucl_core::backend::Shared;
use ucl_core::{DeviceInfo, ErrorKind, Result};

use crate::call::Entered;
use crate::driver::{Functions, without_context};
use crate::info::Facts;
use crate::printing::Printing;
use crate::spare_events::SpareEvents;
use crate::sys::{CUcontext, CUctx_st};

pub(crate) struct Context {
    pub(crate) info: DeviceInfo,
    pub(crate) facts: Facts,
    context: Shared<CUctx_st>,
    pub(crate) without_context: &'static Functions,
    pub(crate) spare_events: SpareEvents,
    /// Made for the first program that can print.
    printing: OnceLock<Printing>,
}

impl Context {
    pub(crate) fn new(info: DeviceInfo, facts: Facts) -> Result<Self> {
        let driver = without_context()?;
        // SAFETY: the driver gave this device.
        let context = Shared(unsafe { get!(driver.cuDevicePrimaryCtxRetain(facts.device)) }?);
        let (spare_events, printing) = Default::default();
        Ok(Self { info, facts, context, without_context: driver, spare_events, printing })
    }

    pub(crate) fn raw(&self) -> CUcontext {
        self.context.0
    }

    /// Makes it current until the result drops.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Entered<'_>> {
        // SAFETY: this value holds a reference to the context.
        unsafe { Entered::new(self.without_context, self.raw()) }
    }

    pub(crate) fn printing(&self) -> Result<&Printing> {
        if let Some(printing) = self.printing.get() {
            return Ok(printing);
        }
        // SAFETY: `drop` releases the context only after this.
        let printing = unsafe { Printing::new(self.without_context, self.raw()) }?;
        Ok(self.printing.get_or_init(|| printing))
    }

    /// Waits, and writes out what kernels have printed, even if they then failed.
    #[inline]
    pub(crate) fn wait(&self, wait: impl FnOnce(&Functions) -> Result<()>) -> Result<()> {
        self.write_printed(self.enter().and_then(|driver| wait(&driver)))
    }

    #[inline]
    pub(crate) fn write_printed(&self, waited: Result<()>) -> Result<()> {
        let Some(printing) = self.printing.get() else { return waited };
        let written =
            printing.write(waited.as_ref().is_err_and(|it| it.kind() == ErrorKind::DeviceLost));
        waited.and(written)
    }

    /// Frees an object of this context. Nothing can be done about a failure.
    pub(crate) fn free(&self, free: impl FnOnce(&Functions) -> Result<()>) {
        let _ = self.enter().and_then(|driver| free(&driver));
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        drop(self.printing.take());
        // SAFETY: `free` makes the context current.
        self.free(|driver| unsafe { self.spare_events.destroy(driver) });
        let driver = self.without_context;
        // SAFETY: this gives back the reference that `new` took.
        let _ = unsafe { call!(driver.cuDevicePrimaryCtxRelease_v2(self.facts.device)) };
    }
}

//! Fourier transforms by `rustfft`, on the device's threads.

use ucl_core::Result;
use ucl_core::backend::{Fft, FftProblem, Transform, downcast};
use ucl_rustfft::{Plan, Problem};

use crate::threads;

pub(crate) struct HostFft(Box<dyn Plan>);

impl HostFft {
    pub fn new(problem: FftProblem<'_>, threads: usize) -> Self {
        let FftProblem { lengths, batch, is_double, is_real, is_inverse, scale } = problem;
        let problem = Problem { lengths, batch, is_double, is_real, is_inverse, scale, threads };
        Self(ucl_rustfft::plan(problem))
    }

    /// # Safety
    /// The transform is fit for `Queue::submit`.
    pub unsafe fn run(transform: &Transform<'_>, most: usize) -> Result<()> {
        let Self(plan) = downcast(&**transform.plan)?;
        let together = |count, work: &(dyn Fn() + Sync)| threads::together(count, most, work, work);
        // SAFETY: the caller's promise.
        unsafe { plan.run(transform.addresses(), &together) };
        Ok(())
    }
}

impl Fft for HostFft {
    fn library(&self) -> &str {
        "rustfft"
    }

    fn work_bytes(&self) -> usize {
        self.0.work_bytes()
    }

    fn is_bare(&self) -> bool {
        false
    }
}

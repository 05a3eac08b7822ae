//! Submitting the Fourier transforms of a backend's own library.

use std::sync::Arc;

use crate::backend::{self, Access, Command, FftProblem, Transform};
use crate::caller::require_free_caller;
use crate::memory::Region;
use crate::order::Timeline;
use crate::trace::Label;
use crate::{Device, Error, Queue, Result};

/// A plan of a backend's own library, on which `ucl::fft` builds.
#[derive(Clone)]
pub struct LibraryFft(Arc<Planned>, Device);

/// It does not keep its device open, so the device can keep it for all queues and graphs.
struct Planned {
    timeline: Arc<Timeline>,
    /// Its name in traces and in reports of faults.
    name: Arc<str>,
    plan: std::mem::ManuallyDrop<Arc<dyn backend::Fft>>,
}

impl LibraryFft {
    /// Fails as [`backend::Device::fft`] does.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn new(device: &Device, problem: FftProblem<'_>) -> Result<Self> {
        require_free_caller()?;
        let FftProblem { lengths, batch, is_double, is_real, is_inverse, scale } = problem;
        let key = (lengths.to_vec(), batch, is_double, is_real, is_inverse, scale);
        let planned = device.0.plans.get(key, || {
            // SAFETY: the caller's promise.
            let plan = unsafe { device.0.backend.fft(problem) }.map_err(|it| device.explain(it))?;
            let (name, plan) = (plan.library().into(), std::mem::ManuallyDrop::new(plan));
            Ok(Planned { timeline: device.0.timeline.clone(), name, plan })
        })?;
        Ok(Self(planned, device.clone()))
    }

    /// What the library tells of it.
    pub fn plan(&self) -> &dyn backend::Fft {
        &**self.0.plan
    }

    pub(crate) fn name(&self) -> &Arc<str> {
        &self.0.name
    }

    /// Checks the input, the output and the work area, and gives the command for them.
    pub(crate) fn command<'a>(&'a self, memory: [Region<'a>; 3]) -> Result<Command<'a>> {
        for region in memory {
            self.1.require_same(region.device(), "the memory")?;
            if region.is_pinned() {
                return Err(Error::invalid("pinned memory is the host's; copy it to a buffer"));
            }
        }
        if memory[1].allocation.block.access == Access::ReadOnly {
            return Err(Error::invalid("the output was made read-only for kernels"));
        }
        let [from, to, work] = memory.map(Region::place);
        Ok(Command::Transform(Transform { plan: &self.0.plan, from, to, work }))
    }

    /// # Safety
    /// The memory is as [`Transform`] says, and has the plan's sizes.
    pub(crate) unsafe fn run(&self, queue: &Queue, memory: [Region<'_>; 3]) -> Result<()> {
        let (command, [from, to, work]) = (self.command(memory)?, memory);
        let mut submission = queue.begin(1)?;
        for used in [from.using(false), to.using(true), work.using(true)] {
            submission.order(used);
        }
        submission.note_kernel(self.name());
        if submission.uses_fates() {
            submission.derive(from.rows(), to.rows());
        }
        let turn = submission.take_turn()?;
        to.note_written(None);
        // SAFETY: the caller's promise, and the histories now hold the memory.
        turn.run(Label::Kernel(self.name()), |queue| unsafe { queue.submit(&command) })
            .inspect_err(|error| to.spoil(error))?;
        turn.end()
    }
}

impl Drop for Planned {
    fn drop(&mut self) {
        // SAFETY: nothing reads the plan after this.
        let plan = unsafe { std::mem::ManuallyDrop::take(&mut self.plan) };
        self.timeline.release_after(None, plan);
    }
}

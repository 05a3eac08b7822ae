//! Submitting kernels.

use super::inspect::run_and_inspect;
use crate::backend::{Argument, Checking, Command, Failed, Launch};
use crate::launch::{PassAll, Passed, pointer_to, prepare};
use crate::memory::Region;
use crate::order::{Submission, Turn, Use, Verdict};
use crate::trace::Label;
use crate::types::Element;
use crate::{Args, BoundKernel, Error, Kernel, Queue, Result, Shape};

impl Queue {
    /// Checks `args`, a tuple, against the kernel's signature and `shape` against its limits, and
    /// submits it.
    ///
    /// # Safety
    /// With these arguments and this shape, the kernel stays within its buffers and has no other
    /// undefined behaviour.
    #[inline]
    pub unsafe fn launch(&self, kernel: &Kernel, shape: Shape, args: impl Args) -> Result<()> {
        let launched = prepare(
            self.device(),
            kernel,
            &shape,
            &args,
            #[inline(always)]
            |launch, uses| {
                let Some(launch) = launch else { return Ok(()) };
                // SAFETY: it is checked, and the caller vouches for the code.
                unsafe {
                    match kernel.is_watched() {
                        true => self.submit_watched(kernel, launch, uses, &PassAll::to_vec(&args)),
                        false => self.submit_launch(kernel, launch, uses),
                    }
                }
            },
        );
        launched.inspect_err(|_| cancel_overwrites(&args))
    }

    #[cold]
    unsafe fn submit_watched(
        &self,
        kernel: &Kernel,
        command: &Command<'_>,
        uses: &[Use<'_>],
        passed: &[Passed<'_>],
    ) -> Result<()> {
        let Command::Launch(launch) = command else { return Ok(()) };
        let (mut arguments, mut uses, mut passed) =
            (launch.arguments.to_vec(), uses.to_vec(), passed.to_vec());
        if let Some(terms) = &kernel.signature().cuda {
            passed.truncate(arguments.len());
            if terms.shared.is_some() {
                arguments.push(Argument::Local { offset: 0, bytes: launch.local_bytes.max(1) });
                passed
                    .push(Passed::Local { len: launch.local_bytes, element: Element::of::<u8>() });
            }
        }
        let names = kernel.signature().variables.keys();
        for (variable, allocation) in names.filter_map(|name| kernel.program().stored(name)) {
            let (region, mutable) =
                (Region::whole(allocation), variable.parameter.read_only != Some(true));
            allocation.require_current().map_err(|error| error.about(kernel.subject()))?;
            arguments.push(pointer_to(region));
            uses.push(region.using(mutable));
            passed.push(Passed::Memory { region, element: Element::of::<u8>(), mutable });
        }
        let (launch, checks) = (
            Launch { arguments: &arguments, ..*launch },
            kernel.program().checks(kernel.signature()),
        );
        // SAFETY: the caller's promise, and the kernel takes these variables.
        let submit = || unsafe {
            match checks {
                Some(checks) => self.submit_checked(kernel, checks, &launch, &uses, &passed),
                None => self.submit_launch(kernel, &Command::Launch(launch), &uses),
            }
        };
        let device = self.device();
        if device.is_checking() || (checks.is_none() && device.checking() != Checking::Off) {
            return run_and_inspect(self, kernel, &passed, &submit);
        }
        submit()
    }

    #[inline(never)]
    unsafe fn submit_launch(
        &self,
        kernel: &Kernel,
        launch: &Command<'_>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        let mut submission = self.begin(1)?;
        uses.iter().for_each(|&used| submission.order(used));
        kernel.program().order_variables(&mut submission);
        submission.note_kernel(kernel.shared_name());
        let mut verdict = None;
        if submission.uses_fates() || kernel.can_fail() {
            verdict = kernel.hand_on_fate(&mut submission, uses).map(Box::new);
        }
        let turn = submission.take_turn().map_err(|error| error.about(kernel.subject()))?;
        // SAFETY: the launch is checked, histories hold its memory, and the caller vouches for the code.
        turn.run(Label::Kernel(kernel.shared_name()), |queue| unsafe { queue.submit(launch) })
            .map_err(|error| error.about(kernel.subject()))?;
        verdict.map_or(Ok(()), |verdict| kernel.seek_verdict(&turn, *verdict))?;
        turn.end()
    }
}

#[cold]
fn cancel_overwrites(args: &impl Args) {
    for (region, _) in args.to_vec().iter().filter_map(|passed| passed.memory(None)) {
        region.device().0.timeline.cancel_overwrite([region.using(true)]);
    }
}

impl BoundKernel {
    /// Checks and submits it, as [`Queue::launch`] does.
    ///
    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn run(&self, queue: &Queue) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { queue.launch(self.kernel(), self.require_shape()?, self.arguments()) }
    }
}

impl Kernel {
    /// Notes that all that its launch may write is computed from all that it uses. If the launch
    /// can fail, this gives its verdict.
    #[inline(never)]
    pub(crate) fn hand_on_fate(
        &self,
        submission: &mut Submission<'_>,
        uses: &[Use<'_>],
    ) -> Option<Verdict> {
        let variables = self.program().variables();
        let used = variables.iter().map(|variable| Region::whole(variable).using(true));
        let used = used.chain(uses.iter().copied());
        let written = used.clone().filter(|used| used.span.write);
        submission.overwrite_announced(written.clone());
        if !self.can_fail() {
            submission.derive(used, written);
            return None;
        }
        Some(submission.derive_with_verdict(used, written).0)
    }

    /// Has the backend give the verdict on the launch that it has just taken.
    #[inline(always)]
    pub(crate) fn seek_verdict(&self, turn: &Turn<'_>, verdict: Verdict) -> Result<()> {
        self.on_failure(turn, |error| verdict.fail(error))
    }

    #[inline(always)]
    pub(super) fn on_failure(
        &self,
        turn: &Turn<'_>,
        tell: impl FnOnce(Error) + Send + 'static,
    ) -> Result<()> {
        let failed = self.explaining(tell);
        turn.call(|queue| {
            queue.on_failure(failed);
            Ok(())
        })
    }

    #[inline(never)]
    fn explaining(&self, tell: impl FnOnce(Error) + Send + 'static) -> Failed {
        let device = self.device().0.timeline.subject.clone();
        Box::new(move |error| tell(error.followed_by("the device is still usable").about(device)))
    }
}

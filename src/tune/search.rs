//! The course of a search: each variant is built, compared and timed.

use std::time::Duration;

use super::macros::Unread;
use super::output::Output;
use super::reference::Reference;
use super::runner::Runner;
use super::variant::Questions;
use super::{Trial, Tuner, Tuning, Variant};
use crate::{BoundKernel, Device, Error, ErrorKind, Kernel, Queue, Result};

type Bind<'a> = &'a mut dyn FnMut(&Variant, &mut BoundKernel) -> Result<()>;

/// Makes the runner of each variant.
struct Binder<'a> {
    queue: &'a Queue,
    bind: Bind<'a>,
    ignored: &'a [usize],
    /// The macros that `bind` has asked for.
    questions: Questions,
    has_bound: bool,
}

struct Search<'a> {
    binder: Binder<'a>,
    reference: Option<Reference>,
    /// Whether a second variant has run, so that the reference matters.
    has_compared: bool,
}

/// # Safety
/// As for [`Tuner::run`].
pub(super) unsafe fn run(mut tuner: Tuner<'_>, device: &Device, bind: Bind<'_>) -> Result<Tuning> {
    let (queue, mut observer) = (device.queue_builder().timed().build()?, tuner.observer.take());
    let (ignored, questions) = (&tuner.ignored[..], Questions::new());
    let binder = Binder { queue: &queue, bind, ignored, questions, has_bound: false };
    let mut search = Search { binder, reference: None, has_compared: false };
    let (unread, mut trials) = (tuner.unread_macros(device), Vec::<Trial>::new());
    let mut built: Option<Result<(Kernel, String)>> = None;
    for index in 0..tuner.variant_count() {
        let mut variant = tuner.variant(index);
        let block = tuner.block(index, &variant.noting(&search.binder.questions));
        let has_block = block.map(|block| variant.set_block(block));
        // Blocks vary fastest, so that each set of macros is built once.
        if trials.last().is_none_or(|last| !last.variant.defines().eq(variant.defines())) {
            built = None;
        }
        let built = built.get_or_insert_with(|| build(&tuner, device, &variant)).clone();
        let time = has_block.and(built).and_then(|(kernel, digest)| {
            variant.set_origin(&tuner.kernel, digest);
            search.measure(&tuner, &variant, &kernel)
        });
        // A closure that looks at no macro now will hardly do so later.
        if search.binder.has_bound && search.binder.questions.is_empty() {
            search.require_read(&unread)?;
        }
        if let Some(reference) = search.reference.as_ref().filter(|_| search.has_compared) {
            reference.require_usable()?;
        }
        let trial = Trial { variant, time };
        observer.iter_mut().for_each(|observer| observer(&trial));
        match &trial.time {
            Err(error) if error.kind() == ErrorKind::DeviceLost => {
                return Err(error.clone().about(format!("tuning with {}", trial.variant)));
            }
            _ => trials.push(trial),
        }
    }
    let tuning = Tuning::of(trials)?;
    search.require_read(&unread)?;
    search.reference.iter().try_for_each(Reference::require_support).map(|()| tuning)
}

/// The variant's kernel, and the digest of the source that it was built from.
fn build(tuner: &Tuner<'_>, device: &Device, variant: &Variant) -> Result<(Kernel, String)> {
    let program = device.program(&variant.apply(&tuner.source));
    let digest = program.digest();
    let program = match &digest {
        Ok(digest) => program.require_digest(digest, "it was changed during the search"),
        Err(_) => program,
    };
    Ok((program.build()?.kernel(&tuner.kernel)?, digest?))
}

impl<'a> Binder<'a> {
    fn runner(&mut self, variant: &Variant, kernel: &Kernel) -> Result<Runner<'a>> {
        let mut bound = kernel.bind();
        (self.bind)(&variant.noting(&self.questions), &mut bound)?;
        self.has_bound = true;
        if let Some(shape) = bound.shape() {
            bound.set_shape(variant.shape(shape));
        }
        // SAFETY: the promise to `run`, which alone makes a `Binder`.
        unsafe { Runner::new(self.queue, bound, self.ignored) }
    }
}

impl Search<'_> {
    /// Checks a variant's result against the reference, which the first one sets, and times it.
    fn measure(
        &mut self,
        tuner: &Tuner<'_>,
        variant: &Variant,
        kernel: &Kernel,
    ) -> Result<Duration> {
        let runner = self.binder.runner(variant, kernel)?;
        let Some(reference) = &mut self.reference else {
            let alone = tuner.variant_count() == 1;
            let reference = Reference::new(variant, kernel, &runner, tuner.tolerance, alone)?;
            let time = runner.time()?;
            self.reference = Some(reference);
            return Ok(time);
        };
        // The first launch also warms up: some drivers compile only then.
        let mut found = runner.result()?;
        self.has_compared = true;
        let mut how = reference.difference(&found);
        if how.is_none() {
            // A race, or state that a launch leaves behind, may show only in a later one.
            let time = runner.time()?;
            found = runner.outputs()?;
            how = reference.difference(&found);
            if how.is_none() {
                reference.note_supporter();
                return Ok(time);
            }
        }
        if !reference.has_second_sample && runner.result()? != found {
            // The device may have no room for two variants' copies.
            drop(runner);
            reference.sample_again(&self.binder.runner(&reference.variant, &reference.kernel)?)?;
            if reference.difference(&found).is_none() {
                return self.measure(tuner, variant, kernel);
            }
            return Err(refuse(reference, variant, found, false));
        }
        let did_nothing = runner.start()? == found;
        Err(refuse(reference, variant, found, did_nothing))
    }

    fn require_read(&self, unread: &[Unread]) -> Result<()> {
        let mut unasked = unread.iter().filter(|it| !self.binder.questions.contains(&it.name));
        unasked.next().map_or(Ok(()), |unread| Err(unread.error()))
    }
}

/// The reason to skip a variant with a wrong result.
fn refuse(
    reference: &mut Reference,
    variant: &Variant,
    found: Vec<Output>,
    did_nothing: bool,
) -> Error {
    let how = reference.difference(&found).unwrap_or_default();
    // Variants that do nothing agree with each other, which is no sign that they are right.
    if !did_nothing {
        reference.note_rival(variant, found, &how);
    }
    Error::new(ErrorKind::Check, format!("its result differs from the first variant's: {how}"))
}

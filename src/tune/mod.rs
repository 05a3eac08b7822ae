//! Finds the fastest block and macro values for a kernel on a device, and stores them.

mod macros;
mod output;
mod reference;
mod rounding;
mod runner;
mod search;
mod variant;
mod winners;

use std::fmt;
use std::time::Duration;

pub use variant::Variant;
pub use winners::Winners;

use self::rounding::Tolerance;
use crate::{BoundKernel, Device, Error, ErrorKind, Extent, MacroValue, Result, Source};

/// A search past this is a mistake: at a tenth of a second each it would take hours.
const MOST_VARIANTS: usize = 100_000;

type Observer<'a> = Box<dyn FnMut(&Trial) + 'a>;

/// A search over every combination of blocks and macro values.
///
/// The first variant that runs sets the right result, and every other has to give the same.
///
/// ```
/// use ucl::tune::Tuner;
/// use ucl::{Shape, Source};
///
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let device = ucl::open_default()?;
/// let mut x = device.queue()?.zeros::<i32>(4096)?;
///
/// let tuner = Tuner::new(&Source::from_text(source), "add").blocks([32, 64]);
/// // SAFETY: with any block, there is one item for each element.
/// let tuning = unsafe {
///     tuner.run(&device, |_variant, kernel| {
///         kernel.set_shape(Shape::exact(x.len())).set_args((&mut x, 1))?;
///         Ok(())
///     })?
/// };
/// assert_eq!(tuning.trials().len(), 2);
/// println!("the best is {}", tuning.best());
/// # Ok::<(), ucl::Error>(())
/// ```
#[must_use]
pub struct Tuner<'a> {
    source: Source,
    kernel: String,
    /// A formula for each length.
    blocks: Vec<Vec<String>>,
    defines: Vec<(String, Vec<String>)>,
    tolerance: Tolerance,
    ignored: Vec<usize>,
    observer: Option<Observer<'a>>,
}

/// How one variant did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// What was tried.
    pub variant: Variant,
    /// The median time of a launch, or why it was skipped. A different result has the kind `Check`.
    pub time: Result<Duration>,
}

/// What a search found.
#[derive(Clone, Debug)]
pub struct Tuning {
    trials: Vec<Trial>,
    best: usize,
}

impl Tuning {
    fn of(trials: Vec<Trial>) -> Result<Self> {
        let times = trials.iter().enumerate();
        let times = times.filter_map(|(index, trial)| Some((*trial.time.as_ref().ok()?, index)));
        match (times.min(), &trials[0].time) {
            (None, Err(error)) => {
                Err(error.clone().about(format!("no variant ran; with {}", trials[0].variant)))
            }
            (best, _) => Ok(Self { best: best.map_or(0, |(_, index)| index), trials }),
        }
    }

    /// The fastest variant that gave the right result.
    pub fn best(&self) -> &Variant {
        &self.trials[self.best].variant
    }

    /// All trials, in the order that they ran.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }
}

impl<'a> Tuner<'a> {
    /// A search for the kernel of that name in `source`, with nothing to vary yet.
    pub fn new(source: &Source, kernel: impl Into<String>) -> Self {
        Self {
            source: source.clone(),
            kernel: kernel.into(),
            blocks: Vec::new(),
            defines: Vec::new(),
            tolerance: Tolerance::default(),
            ignored: Vec::new(),
            observer: None,
        }
    }

    /// Adds blocks to try. With none, the block is the shape's own.
    pub fn blocks(mut self, blocks: impl IntoIterator<Item = impl Extent>) -> Self {
        let blocks = blocks.into_iter().take(MOST_VARIANTS + 1).map(Extent::axis_lengths);
        self.blocks.extend(blocks.map(|block| block.iter().map(usize::to_string).collect()));
        self
    }

    /// Adds a block whose one to three lengths depend on macros, such as `["TILE", "TILE/2"]`. See
    /// [`Source::evaluate`]. A variant has their values.
    pub fn block_from(mut self, formulas: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.blocks.push(formulas.into_iter().take(4).map(Into::into).collect());
        self
    }

    /// Sets the values to try for a macro.
    pub fn define(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl MacroValue>,
    ) -> Self {
        let name = name.into();
        self.defines.retain(|(defined, _)| *defined != name);
        self.defines.push((
            name,
            values.into_iter().take(MOST_VARIANTS + 1).map(|value| value.spell()).collect(),
        ));
        self
    }

    /// How far a floating-point number may be from the first variant's, as a share of its own size.
    /// The default is 4e-3 for `half`, 1e-5 for `float` and 1e-12 for `double`. Integers have to
    /// match exactly.
    ///
    /// More passes where the first variant's own runs differ, as with atomic sums, and in a number
    /// that cancellation made small if the larger ones beside it show as much rounding.
    pub fn tolerance(mut self, share: f64) -> Self {
        self.tolerance.share = Some(share);
        self
    }

    /// A difference that any floating-point number may have on top of that, for results that are
    /// all near zero, such as the sum of the forces in a closed system.
    pub fn absolute_tolerance(mut self, difference: f64) -> Self {
        self.tolerance.absolute = difference;
        self
    }

    /// Leaves the buffer at this position among the arguments, from 0, out of the comparison. It is
    /// for scratch memory, or contents that are meant to differ, such as one partial sum per block.
    pub fn ignore(mut self, position: usize) -> Self {
        self.ignored.push(position);
        self
    }

    /// Calls `observer` after each trial, to show progress.
    pub fn on_trial(mut self, observer: impl FnMut(&Trial) + 'a) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// The number of variants.
    pub fn variant_count(&self) -> usize {
        self.defines
            .iter()
            .fold(self.blocks.len().max(1), |count, (_, values)| count.saturating_mul(values.len()))
    }

    /// Tries every variant. `bind` sets the shape and the arguments, which may depend on the variant,
    /// as through [`Variant::evaluate`]. It may be called more than once for one.
    ///
    /// Buffers that the kernel may write are replaced by copies, which are restored before every
    /// launch, so the caller's stay as they are. A variant is skipped if it does not build, cannot
    /// launch or gives a different result; it is an error if all are.
    ///
    /// It is an error of kind `Check` if the first variant's result proves nothing: it changes no
    /// buffer, reads only zeros, differs between its own runs, or has fewer variants behind it than
    /// another result. A macro that neither the source nor `bind` reads is one of kind `Invalid`.
    ///
    /// # Safety
    /// As for [`Queue::launch`](crate::Queue::launch), for every variant that builds and passes the launch's checks.
    pub unsafe fn run(
        self,
        device: &Device,
        mut bind: impl FnMut(&Variant, &mut BoundKernel) -> Result<()>,
    ) -> Result<Tuning> {
        let count = self.variant_count();
        if count == 0 || count > MOST_VARIANTS {
            let message = format!("there are {count} variants to tune; give 1 to {MOST_VARIANTS}");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        if self.blocks.iter().any(|block| !(1..=3).contains(&block.len())) {
            return Err(Error::new(ErrorKind::Invalid, "a block has one to three lengths"));
        }
        let mut tolerances = self.tolerance.share.into_iter().chain([self.tolerance.absolute]);
        if let Some(wrong) = tolerances.find(|number| !(0.0..f64::INFINITY).contains(number)) {
            let message =
                format!("the tolerance is {wrong}; give a finite number that is not negative");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        // SAFETY: the caller's promise.
        unsafe { search::run(self, device, &mut bind) }
    }

    /// The block of the variant at `index`, which has those macros.
    fn block(&self, index: usize, macros: &Variant) -> Result<Option<Vec<usize>>> {
        let block = self.blocks.get(index % self.blocks.len().max(1));
        let length = |formula: &String| macros.evaluate(&self.source, formula);
        block.map(|block| block.iter().map(length).collect()).transpose()
    }

    /// The variant at `index`, as yet with no block.
    fn variant(&self, index: usize) -> Variant {
        let mut rest = index / self.blocks.len().max(1);
        let pick = |(name, values): &(String, Vec<String>)| {
            let value = values[rest % values.len()].clone();
            rest /= values.len();
            (name.clone(), value)
        };
        Variant::new(self.defines.iter().rev().map(pick).collect())
    }
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuner")
            .field("kernel", &self.kernel)
            .field("blocks", &self.blocks)
            .field("defines", &self.defines)
            .finish_non_exhaustive()
    }
}

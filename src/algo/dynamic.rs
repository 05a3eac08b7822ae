//! The algorithms for [`DynBuffer`]s, whose types are known only at run time. Each is the one of its
//! name in [`algo`](super). [`Map`](super::Map) and [`Compact`](super::Compact) serve both kinds.
//!
//! ```
//! use ucl::DynBuffer;
//! use ucl::algo::dynamic::{self, Op};
//!
//! let queue = ucl::open_default()?.queue()?;
//! let (x, mut most) = (DynBuffer::from(queue.upload(&[3_i16, 9, 4])?), [0; 2]);
//! dynamic::reduce(&queue, Op::Max, &x, &mut most)?;
//! assert_eq!(i16::from_ne_bytes(most), 9);
//! # Ok::<(), ucl::Error>(())
//! ```

mod indexed;

pub use indexed::*;

use super::built_in::{ITSELF, compact_flagged, compact_flagged_into};
use super::call::Blame;
use super::function::Function;
use super::operand::{refusal, require_number};
pub use super::operator::Op;
use super::operator::Rule;
pub use super::random::{Distribution, random};
use super::reduce::Reduction;
pub use super::reproducible::{round_dyn as round_sum_words, sum_words_dyn as sum_words};
pub use super::sort::dynamic::*;
use super::{Axis, axis, scan, sums};
use crate::{Args, DynArg, DynBuffer, DynType, Error, Queue, Result, Source, Submit};

impl Op {
    /// The type of its result, for values of type `element`.
    pub fn result(self, element: DynType) -> DynType {
        if matches!(self, Self::ArgMin | Self::ArgMax) { DynType::of::<usize>() } else { element }
    }

    fn sum(wraps: bool) -> Self {
        if wraps { Self::WrappingSum } else { Self::Sum }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Sum | Self::WrappingSum => "sum",
            Self::Min => "min",
            Self::Max => "max",
            Self::ArgMin => "argmin",
            Self::ArgMax => "argmax",
            Self::Norm => "norm",
            Self::ReproducibleSum => "reproducible sum",
        }
    }
}

/// An [`Operator`](super::Operator) whose type is a value.
#[derive(Clone, Debug)]
pub struct Operator {
    rule: Rule,
    result: DynType,
}

impl Operator {
    /// A built-in operator over values of type `element`. Sums, minima and maxima take vectors.
    pub fn built_in(op: Op, element: DynType) -> Result<Self> {
        let rule = Rule::checked(op, element).map_err(|error| error.about(op.name()))?;
        Ok(Self { rule, result: op.result(element) })
    }

    /// Your own operator over values of type `element`.
    pub fn new(parameters: &str, expression: &str, identity: &str, element: DynType) -> Self {
        let rule = Rule::custom(parameters, expression, identity, element.data_type().into());
        Self { rule, result: element }
    }

    /// The type of its result.
    pub fn result(&self) -> DynType {
        self.result
    }
}

/// A [`Reduce`](super::Reduce) whose type is a value.
#[derive(Clone, Debug)]
pub struct Reduce {
    function: Function,
    operator: Operator,
}

impl Reduce {
    /// Combines the values of `expression`.
    pub fn new(parameters: &str, expression: &str, operator: Operator) -> Self {
        Self { function: Function::new(parameters, expression), operator }
    }

    /// Sets the source that comes before the expression and the operator.
    #[must_use]
    pub fn with(self, helpers: Source) -> Self {
        Self { function: self.function.with_helpers(helpers), ..self }
    }

    /// The type of its result.
    pub fn result(&self) -> DynType {
        self.operator.result
    }

    /// Runs it, and waits for the bytes of the result.
    ///
    /// # Safety
    /// As for [`Map::run`](super::Map::run), for the expression and the operator.
    pub unsafe fn run(&self, queue: &Queue, args: impl Args, result: &mut [u8]) -> Result<()> {
        let blame = |error| self.function.blame("reduce", error);
        // SAFETY: the caller's promise.
        unsafe { self.wait_for(queue, DynArg::all(&args), result, &blame) }
    }

    /// Submits it to a queue or graph, and does not wait. `result` has one element.
    ///
    /// # Safety
    /// As for [`Reduce::run`].
    pub unsafe fn run_into(
        &self,
        on: &impl Submit,
        args: impl Args,
        result: &DynBuffer,
    ) -> Result<()> {
        let blame = |error| self.function.blame("reduce", error);
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, DynArg::all(&args), result, &blame) }
    }

    /// Submits it along an `axis`, with one of the `results` for each line of values.
    ///
    /// # Safety
    /// As for [`Reduce::run`].
    pub unsafe fn run_axis(
        &self,
        on: &impl Submit,
        args: impl Args,
        axis: Axis<'_>,
        results: &DynBuffer,
    ) -> Result<()> {
        let blame = |error| self.function.blame("reduce", error);
        let code = (&self.function, &self.operator.rule);
        // SAFETY: the caller's promise.
        unsafe { axis::submit(on, code, DynArg::all(&args), axis, results.arg_mut(), &blame) }
    }

    fn built_in(op: Op, x: &DynBuffer) -> Result<Self> {
        Ok(Self { function: ITSELF.clone(), operator: Operator::built_in(op, x.element())? })
    }

    fn dot(wraps: bool, x: &DynBuffer, y: &DynBuffer) -> Result<Self> {
        let suits = require_same_type(x, y).and_then(|()| require_number(x.element(), false));
        suits.map_err(|error| error.about("dot"))?;
        let Operator { rule, result } = Operator::built_in(Op::sum(wraps), x.element())?;
        let (function, rule) = sums::products(rule);
        Ok(Self { function: function.clone(), operator: Operator { rule, result } })
    }

    unsafe fn wait_for(
        &self,
        queue: &Queue,
        args: Vec<DynArg<'_>>,
        result: &mut [u8],
        blame: Blame<'_>,
    ) -> Result<()> {
        DynArg::typed(result, self.result()).map_err(|error| blame(error.about("the result")))?;
        let reduction = Reduction::new(&self.function, &self.operator.rule, blame);
        // SAFETY: the caller's promise.
        unsafe { reduction.wait_for(queue, args, self.result(), result) }
    }

    unsafe fn submit(
        &self,
        on: &impl Submit,
        args: Vec<DynArg<'_>>,
        result: &DynBuffer,
        blame: Blame<'_>,
    ) -> Result<()> {
        let reduction = Reduction::new(&self.function, &self.operator.rule, blame);
        // SAFETY: the caller's promise.
        unsafe { reduction.submit(on, args, result.arg_mut(), None) }.map(drop)
    }
}

/// A [`Scan`](super::Scan) whose type is a value.
#[derive(Clone, Debug)]
pub struct Scan(Reduce);

impl Scan {
    /// Combines the values of `expression` so far.
    pub fn new(parameters: &str, expression: &str, operator: Operator) -> Self {
        Self(Reduce::new(parameters, expression, operator))
    }

    /// Sets the source that comes before the expression and the operator.
    #[must_use]
    pub fn with(self, helpers: Source) -> Self {
        Self(self.0.with(helpers))
    }

    /// Submits it to a queue or graph. The one [`DynBuffer::arg_mut`] gets the results.
    ///
    /// # Safety
    /// As for [`Reduce::run`].
    pub unsafe fn run(&self, on: &impl Submit, args: impl Args, is_exclusive: bool) -> Result<()> {
        let Reduce { function, operator } = &self.0;
        let (rule, blame) = (operator.rule.clone(), |error| function.blame("scan", error));
        // SAFETY: the caller's promise.
        unsafe { scan::submit(on, (function, rule), DynArg::all(&args), is_exclusive, &blame) }
    }
}

/// Combines the elements, and waits for the bytes of the [result](Op::result).
pub fn reduce(queue: &Queue, op: Op, x: &DynBuffer, result: &mut [u8]) -> Result<()> {
    let blame = |error: Error| error.about(op.name());
    // SAFETY: built-in functions touch only their own elements, and none is undefined for any.
    unsafe { Reduce::built_in(op, x)?.wait_for(queue, vec![x.arg()], result, &blame) }
}

/// Submits [`reduce`] to a queue or graph, and does not wait. `result` has one element.
pub fn reduce_into(on: &impl Submit, op: Op, x: &DynBuffer, result: &DynBuffer) -> Result<()> {
    // SAFETY: as in `reduce`.
    unsafe { Reduce::built_in(op, x)?.submit(on, vec![x.arg()], result, &|it| it.about(op.name())) }
}

/// Sets `results` to the reductions along an `axis`.
pub fn reduce_axis(
    on: &impl Submit,
    op: Op,
    x: &DynBuffer,
    axis: Axis<'_>,
    results: &DynBuffer,
) -> Result<()> {
    axis::submit_built_in(on, op, (x.arg(), x.element()), axis, results.arg_mut())
}

/// Waits for the sum of the products. An integer that does not fit is an error, unless it `wraps`.
pub fn dot(
    queue: &Queue,
    wraps: bool,
    x: &DynBuffer,
    y: &DynBuffer,
    result: &mut [u8],
) -> Result<()> {
    let args = vec![x.arg(), y.arg()];
    // SAFETY: as in `reduce`.
    unsafe { Reduce::dot(wraps, x, y)?.wait_for(queue, args, result, &|it| it.about("dot")) }
}

/// Submits [`dot`] to a queue or graph, and does not wait. `result` has one element.
pub fn dot_into(
    on: &impl Submit,
    wraps: bool,
    x: &DynBuffer,
    y: &DynBuffer,
    result: &DynBuffer,
) -> Result<()> {
    let args = vec![x.arg(), y.arg()];
    // SAFETY: as in `reduce`.
    unsafe { Reduce::dot(wraps, x, y)?.submit(on, args, result, &|it| it.about("dot")) }
}

/// Submits an inclusive or exclusive sum. `sums` may be `x` itself.
pub fn running_sum(
    on: &impl Submit,
    wraps: bool,
    is_exclusive: bool,
    x: &DynBuffer,
    sums: &DynBuffer,
) -> Result<()> {
    require_same_type(x, sums).map_err(|error| error.about("running sum"))?;
    let rule = Operator::built_in(Op::sum(wraps), x.element())?.rule;
    let args = [x.arg(), sums.arg_mut()];
    sums::running_sum(on, rule, &args[usize::from(x == sums)..], is_exclusive)
}

/// Copies each `x[i]` whose flag is not zero to the start of `output`, and waits for their number.
pub fn compact(
    queue: &Queue,
    x: &DynBuffer,
    flags: &DynBuffer,
    output: &DynBuffer,
) -> Result<usize> {
    compact_flagged(queue, flagged(x, flags, output)?, output.arg_mut())
}

/// Submits [`compact`] to a queue or graph, and does not wait. `count` is one `usize`.
pub fn compact_into(
    on: &impl Submit,
    x: &DynBuffer,
    flags: &DynBuffer,
    output: &DynBuffer,
    count: &DynBuffer,
) -> Result<()> {
    compact_flagged_into(on, flagged(x, flags, output)?, [output.arg_mut(), count.arg_mut()])
}

fn flagged<'a>(
    x: &'a DynBuffer,
    flags: &'a DynBuffer,
    output: &DynBuffer,
) -> Result<Vec<DynArg<'a>>> {
    require_number(flags.element(), false).map_err(|error| error.about("compact: the flags"))?;
    require_same_type(x, output).map_err(|error| error.about("compact"))?;
    Ok(vec![x.arg(), flags.arg()])
}

fn require_same_type(first: &DynBuffer, second: &DynBuffer) -> Result<()> {
    let (first, second) = (first.element(), second.element());
    if first != second {
        return Err(refusal(format!(
            "its buffers need one type, but have `{first}` and `{second}`"
        )));
    }
    Ok(())
}

//! The safe sums, both those that have to fit and those that wrap around.

use std::sync::LazyLock;

use super::built_in::{ITSELF, reduce, reduce_into};
use super::function::Function;
use super::operand::Element;
use super::operator::{Op, Rule};
use super::{Lanewise, Number, scan};
use crate::{Args, DynArg, Memory, MemoryMut, Queue, Result, Submit};

static COPIED: LazyLock<Function> = LazyLock::new(|| Function::new("x, sums", "x"));
static PRODUCT: LazyLock<Function> = LazyLock::new(|| Function::new("x, y", "x * y"));
static EXACT_PRODUCT: LazyLock<Function> =
    LazyLock::new(|| Function::new("x, y", "algo_product(x, y)"));
/// A signed product that overflows would be undefined.
static WRAPPING_PRODUCT: LazyLock<Function> =
    LazyLock::new(|| Function::new("x, y", "(ulong)x * (ulong)y"));

/// The expression and the operator of a dot product, given the operator of a sum.
pub(super) fn products(sum: Rule) -> (&'static Function, Rule) {
    match (sum.result().integer(), sum.checked_sum()) {
        (None, _) => (&PRODUCT, sum),
        (Some(_), None) => (&WRAPPING_PRODUCT, sum),
        (Some(_), Some(_)) => (&EXACT_PRODUCT, Rule::sum_of_products(sum.result())),
    }
}

/// `args` are the elements and their sums, or one buffer for both.
pub(super) fn running_sum(
    on: &impl Submit,
    sum: Rule,
    args: impl Args,
    is_exclusive: bool,
) -> Result<()> {
    let args = DynArg::all(&args);
    let function: &Function = if args.len() == 1 { &ITSELF } else { &COPIED };
    // SAFETY: this file's functions touch only their own elements, and none is undefined for any.
    unsafe { scan::submit(on, (function, sum), args, is_exclusive, &|it| it.about("running sum")) }
}

/// The rule of a sum of `T`s.
fn rule<T: Lanewise>(op: Op) -> Rule {
    Rule::built_in(op, Element::of::<T>())
}

macro_rules! sums {
    ($op:expr, $overflow:literal) => {
        /// The sum of the elements, which is 0 for none. Vectors give that of each lane.
        #[doc = $overflow]
        pub fn sum<T: Lanewise>(queue: &Queue, x: &impl Memory<Element = T>) -> Result<T> {
            reduce("sum", queue, (&ITSELF, rule::<T>($op)), (DynArg::input(x),))
        }

        /// Submits [`sum`] to a queue or graph, and does not wait. `result` has one element.
        pub fn sum_into<T: Lanewise>(
            on: &impl Submit,
            x: &impl Memory<Element = T>,
            result: &mut impl MemoryMut<Element = T>,
        ) -> Result<()> {
            reduce_into("sum", on, (&ITSELF, rule::<T>($op)), (DynArg::input(x),), result)
        }

        /// The sum of the products of two buffers' elements.
        #[doc = $overflow]
        pub fn dot<T: Number>(
            queue: &Queue,
            x: &impl Memory<Element = T>,
            y: &impl Memory<Element = T>,
        ) -> Result<T> {
            reduce("dot", queue, products(rule::<T>($op)), (DynArg::input(x), DynArg::input(y)))
        }

        /// Submits [`dot`] to a queue or graph, and does not wait. `result` has one element.
        pub fn dot_into<T: Number>(
            on: &impl Submit,
            x: &impl Memory<Element = T>,
            y: &impl Memory<Element = T>,
            result: &mut impl MemoryMut<Element = T>,
        ) -> Result<()> {
            reduce_into(
                "dot",
                on,
                products(rule::<T>($op)),
                (DynArg::input(x), DynArg::input(y)),
                result,
            )
        }

        /// Sets `sums[i]` to `x[0] + ... + x[i]`, on a queue or in a graph.
        #[doc = $overflow]
        pub fn inclusive_sum<T: Lanewise>(
            on: &impl Submit,
            x: &impl Memory<Element = T>,
            sums: &mut impl MemoryMut<Element = T>,
        ) -> Result<()> {
            running_sum(on, rule::<T>($op), (DynArg::input(x), DynArg::output(sums)), false)
        }

        /// Sets `sums[i]` to the sum of the elements before `x[i]`, so the first is 0.
        #[doc = $overflow]
        pub fn exclusive_sum<T: Lanewise>(
            on: &impl Submit,
            x: &impl Memory<Element = T>,
            sums: &mut impl MemoryMut<Element = T>,
        ) -> Result<()> {
            running_sum(on, rule::<T>($op), (DynArg::input(x), DynArg::output(sums)), true)
        }

        /// Replaces the elements with their [`inclusive_sum`].
        pub fn inclusive_sum_in_place<T: Lanewise>(
            on: &impl Submit,
            x: &mut impl MemoryMut<Element = T>,
        ) -> Result<()> {
            running_sum(on, rule::<T>($op), (DynArg::output(x),), false)
        }

        /// Replaces the elements with their [`exclusive_sum`].
        pub fn exclusive_sum_in_place<T: Lanewise>(
            on: &impl Submit,
            x: &mut impl MemoryMut<Element = T>,
        ) -> Result<()> {
            running_sum(on, rule::<T>($op), (DynArg::output(x),), true)
        }
    };
}

sums!(Op::Sum, "An integer result that does not fit `T` is an error.");

/// The sums whose integers wrap around, as for a checksum. For floats they are the same as the others.
///
/// ```
/// use ucl::algo;
///
/// let queue = ucl::open_default()?.queue()?;
/// let bytes = queue.upload(&[200_u8, 100])?;
/// assert!(algo::sum(&queue, &bytes).is_err());
/// assert_eq!(algo::wrapping::sum(&queue, &bytes)?, 44);
/// # Ok::<(), ucl::Error>(())
/// ```
pub mod wrapping {
    use super::*;

    sums!(Op::WrappingSum, "Integers wrap around.");
}

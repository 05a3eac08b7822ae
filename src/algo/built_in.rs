//! The algorithms that run none of the user's code, and so are safe. The sums are in `sums.rs`.

use std::sync::LazyLock;

use super::function::Function;
use super::operator::Rule;
use super::reduce::Reduction;
use super::{Compact, Lanewise, Number, Operator, Real};
use crate::{
    Args, DataType, DynArg, Memory, MemoryMut, Pod, Queue, Result, Scalar, Source, Submit,
};

pub(super) static ITSELF: LazyLock<Function> = LazyLock::new(|| Function::new("x", "x"));

/// Runs the built-in reduction of that `name`, and waits for it.
pub(super) fn reduce<T: Pod>(
    name: &str,
    queue: &Queue,
    (function, rule): (&Function, Rule),
    args: impl Args,
) -> Result<T> {
    // SAFETY: built-in functions touch only their own elements, and none is undefined for any.
    unsafe { Reduction::new(function, &rule, &|error| error.about(name)).value(queue, args) }
}

pub(super) fn reduce_into<T: Pod>(
    name: &str,
    on: &impl Submit,
    (function, rule): (&Function, Rule),
    args: impl Args,
    result: &mut impl MemoryMut<Element = T>,
) -> Result<()> {
    // SAFETY: as in `reduce`.
    unsafe {
        Reduction::new(function, &rule, &|error| error.about(name)).submit_to(on, args, result)
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident, $into:ident: $bound:ident -> $result:ty = $operator:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: $bound>(queue: &Queue, x: &impl Memory<Element = T>) -> Result<$result> {
            reduce(stringify!($name), queue, (&ITSELF, $operator.rule), (DynArg::input(x),))
        }

        #[doc = concat!("Submits [`", stringify!($name), "`] to a queue or graph, and does not wait. `result` has one element.")]
        pub fn $into<T: $bound>(
            on: &impl Submit,
            x: &impl Memory<Element = T>,
            result: &mut impl MemoryMut<Element = $result>,
        ) -> Result<()> {
            reduce_into(stringify!($name), on, (&ITSELF, $operator.rule), (DynArg::input(x),), result)
        }
    )*};
}

reductions! {
    /// The least element, or NaN if there is one. For none it is infinity or `T::MAX`. Vectors
    /// give that of each lane.
    min, min_into: Lanewise -> T = Operator::<T>::min();
    /// The greatest element, or NaN if there is one. For none it is minus infinity or `T::MIN`.
    /// Vectors give that of each lane.
    max, max_into: Lanewise -> T = Operator::<T>::max();
    /// The index of the first NaN, or else of the first least element. For none it is `usize::MAX`.
    argmin, argmin_into: Number -> usize = Operator::argmin::<T>();
    /// The index of the first NaN, or else of the first greatest element. For none it is `usize::MAX`.
    argmax, argmax_into: Number -> usize = Operator::argmax::<T>();
    /// The Euclidean norm. No square overflows or underflows on the way.
    norm, norm_into: Real -> T = Operator::<T>::norm();
}

/// Copies each `x[i]` whose `flags[i]` is not zero to the start of `output`, in order, and waits
/// for their number. It is an error if `output` is too short for them.
pub fn compact<T: Pod, F: Number>(
    queue: &Queue,
    x: &impl Memory<Element = T>,
    flags: &impl Memory<Element = F>,
    output: &mut impl MemoryMut<Element = T>,
) -> Result<usize> {
    compact_flagged(queue, vec![DynArg::input(x), DynArg::input(flags)], DynArg::output(output))
}

/// Submits [`compact`] to a queue or graph, and does not wait. The one element of `count` gets the
/// number of flags that are set. If `output` is too short for them, it and the next wait fail.
pub fn compact_into<T: Pod, F: Number>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    flags: &impl Memory<Element = F>,
    output: &mut impl MemoryMut<Element = T>,
    count: &mut impl MemoryMut<Element = usize>,
) -> Result<()> {
    let outputs = [DynArg::output(output), DynArg::output(count)];
    compact_flagged_into(on, vec![DynArg::input(x), DynArg::input(flags)], outputs)
}

/// `args` are the elements and their flags.
pub(super) fn compact_flagged(
    queue: &Queue,
    mut args: Vec<DynArg<'_>>,
    output: DynArg<'_>,
) -> Result<usize> {
    let compact = flagged(&mut args[0], output);
    // SAFETY: the condition touches only its own element.
    unsafe { compact.wait_for(queue, args, output, &|error| error.about("compact")) }
}

pub(super) fn compact_flagged_into(
    on: &impl Submit,
    mut args: Vec<DynArg<'_>>,
    outputs: [DynArg<'_>; 2],
) -> Result<()> {
    let compact = flagged(&mut args[0], outputs[0]);
    // SAFETY: as above.
    unsafe { compact.submit(on, args, outputs, false) }
}

/// The compaction of `x`, which it casts. Whatever is not one number that kernels can hold is moved
/// as a struct of plain words.
fn flagged(x: &mut DynArg<'_>, output: DynArg<'_>) -> Compact {
    *x = x.cast();
    let size = match x.data_type() {
        DataType::Number { scalar, lanes: 1, .. } if scalar != Scalar::F16 => {
            return Compact::new("x, flags", "flags");
        }
        data => data.size().unwrap_or(1),
    };
    let mut multiple = size;
    for bytes in [*x, output].iter().filter_map(DynArg::byte_rows) {
        multiple |= bytes.alignment();
    }
    let (word, each) = [("ulong", 8), ("uint", 4), ("ushort", 2)]
        .into_iter()
        .find(|&(_, each)| multiple.is_multiple_of(each))
        .unwrap_or(("uchar", 1));
    let words = format!("typedef struct {{ {word} words[{}]; }} Words;", size / each);
    Compact::new("Words x, flags", "flags").with(Source::from_text(words))
}

//! Moving elements by their indices, and finding indices in sorted numbers.

use std::sync::LazyLock;

use super::column::Column;
use super::fault::find_faults;
use super::function::Function;
use super::map::Map;
use super::operator::{Integer, Number};
use crate::{
    Args, DataType, DynArg, DynType, Error, ErrorKind, Memory, MemoryMut, Pod, Result, Scalar,
    Submit,
};

/// Whether an index is out of range, or has its bit in `taken` already.
static CLAIM: LazyLock<Function> = LazyLock::new(|| {
    let is_taken = "atomic_or(taken + index / 32, 1u << index % 32) >> index % 32 & 1";
    Function::new("index, len, taken[]", &format!("(ulong)index >= len || {is_taken}"))
});

/// For the lower and the upper bound. A NaN comes after all numbers.
static SEARCHES: LazyLock<[Map; 2]> = LazyLock::new(|| {
    ["(it < x) | (it == it) & (x != x)", "(it <= x) | (x != x)"].map(|is_before| {
        let code = format!(
            "ulong first = 0; place = 0;
             for (ulong left = len; left > 0; left /= 2) {{
                 const __typeof__(x) it = sorted[first + left / 2];
                 first += {is_before} ? left - left / 2 : 0;
             }}
             place = first"
        );
        Map::new("sorted[], x, place, len", &code)
    })
});

/// Sets `output[i]` to `x[indices[i]]`, on a queue or in a graph. If an index is out of range,
/// `output` and the next wait fail.
pub fn gather<T: Pod, I: Integer>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    indices: &impl Memory<Element = I>,
    output: &mut impl MemoryMut<Element = T>,
) -> Result<()> {
    submit_gather(on, (x.flat()?, indices.flat()?, output.flat_mut()?))
}

/// Sets `output[indices[i]]` to `x[i]`, and leaves its other elements. If an index is out of range or
/// occurs twice, nothing is stored, and `output` and the next wait fail.
pub fn scatter<T: Pod, I: Integer>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    indices: &impl Memory<Element = I>,
    output: &mut impl MemoryMut<Element = T>,
) -> Result<()> {
    submit_scatter(on, (x.flat()?, indices.flat()?, output.flat_mut()?))
}

/// Sets `places[i]` to the number of elements of `sorted` that are less than `x[i]`. A NaN is greater
/// than any number. If `sorted` does not ascend, a place is some number up to its length.
pub fn lower_bound<T: Number, I: Integer>(
    on: &impl Submit,
    sorted: &impl Memory<Element = T>,
    x: &impl Memory<Element = T>,
    places: &mut impl MemoryMut<Element = I>,
) -> Result<()> {
    submit_search(on, false, (sorted.flat()?, x.flat()?, places.flat_mut()?))
}

/// As [`lower_bound`], but it counts the equal elements too.
pub fn upper_bound<T: Number, I: Integer>(
    on: &impl Submit,
    sorted: &impl Memory<Element = T>,
    x: &impl Memory<Element = T>,
    places: &mut impl MemoryMut<Element = I>,
) -> Result<()> {
    submit_search(on, true, (sorted.flat()?, x.flat()?, places.flat_mut()?))
}

pub(super) fn submit_gather(on: &impl Submit, args: impl Args) -> Result<()> {
    let blame = |error: Error| error.about("gather");
    let submit = || {
        let [x, indices, output] = Column::all(["x", "indices", "output"], &args)?;
        indices.integer()?;
        output.require_len(indices.len, "one for each index")?;
        let (word, words) = words_of(x, output)?;
        let index = format!("(ulong)indices[(ulong)i / {words}]");
        let code = format!(
            "y = {index} < len ? x[{index} * {words} + (ulong)i % {words}] : 0, {index} >= len"
        );
        let mut to = output.arg;
        let Some(mut to) = to.flat_mut().transpose()? else { return Ok(()) };
        on.will_overwrite(&mut to)?;
        let (from, to) = (DynArg::view(&x.bytes, word)?, DynArg::view_mut(&mut to, word)?);
        let copy = Function::new("x[], indices[], y, len", &code);
        // SAFETY: there is an index for each element of the output, and it is checked before its use.
        let flag = unsafe { find_faults(on, &copy, (from, indices.arg, to, x.len as u64))? };
        let message = format!("an index is outside the {} elements of `x`", x.len);
        output.fail_if_set(on, flag.view(), blame(Error::new(ErrorKind::Invalid, message)))
    };
    submit().map_err(blame)
}

pub(super) fn submit_scatter(on: &impl Submit, args: impl Args) -> Result<()> {
    let blame = |error: Error| error.about("scatter");
    let submit = || {
        let [x, indices, output] = Column::all(["x", "indices", "output"], &args)?;
        indices.integer()?;
        indices.require_len(x.len, "one for each element of `x`")?;
        let (word, words) = words_of(x, output)?;
        let place = format!("(ulong)indices[(ulong)i / {words}] * {words} + (ulong)i % {words}");
        let copy = Map::new("x, indices[], y[], flag[]", &format!("if (!*flag) y[{place}] = x"));
        let mut to = output.arg;
        let Some(mut to) = to.flat_mut().transpose()? else { return Ok(()) };
        let (from, to) = (DynArg::view(&x.bytes, word)?, DynArg::view_mut(&mut to, word)?);
        // SAFETY: `taken` is cleared, and has a bit for each index in range. The copy stores only if
        // all are in range and differ.
        let flag = unsafe {
            let mut taken = on.uninit::<u32>(output.len.div_ceil(32))?;
            on.zero(&mut taken)?;
            let flag = find_faults(on, &CLAIM, (indices.arg, output.len as u64, &mut taken))?;
            copy.submit(on, DynArg::all(&(from, indices.arg, to, &flag)))?;
            flag
        };
        let message =
            format!("an index is outside the {} elements of `output`, or occurs twice", output.len);
        output.fail_if_set(on, flag.view(), blame(Error::new(ErrorKind::Invalid, message)))
    };
    submit().map_err(blame)
}

pub(super) fn submit_search(on: &impl Submit, is_upper: bool, args: impl Args) -> Result<()> {
    let submit = || {
        let [sorted, x, places] = Column::all(["sorted", "x", "places"], &args)?;
        sorted.number()?;
        x.require_type(sorted.element)?;
        places.require_len(x.len, "one for each element of `x`")?;
        if !places.reaches(sorted.len)? {
            return Err(places.mistyped(&format!("integers up to {}", sorted.len)));
        }
        let args = (sorted.arg, x.arg, places.arg, sorted.len as u64);
        // SAFETY: `first + left` never passes `len`, whatever the comparisons give.
        unsafe { SEARCHES[usize::from(is_upper)].submit(on, DynArg::all(&args)) }
    };
    submit().map_err(|error| error.about(if is_upper { "upper bound" } else { "lower bound" }))
}

/// The widest integer in which elements of any type can be moved, and how many make one element.
fn words_of(x: Column<'_>, output: Column<'_>) -> Result<(DataType, usize)> {
    output.require_type(x.element)?;
    let multiple = x.element.size | x.bytes.alignment() | output.bytes.alignment();
    let word = [Scalar::U64, Scalar::U32, Scalar::U16]
        .into_iter()
        .find(|word| multiple.is_multiple_of(word.size()))
        .unwrap_or(Scalar::U8);
    Ok((DynType::scalar(word).data_type(), x.element.size / word.size()))
}

//! Reducing and scanning each segment of a buffer by itself.

use std::sync::LazyLock;

use super::check::sum_by_op_misfit;
use super::column::Column;
use super::fault::find_faults;
use super::fixed::{Fixed, block_for};
use super::function::Function;
use super::operand::refusal;
use super::operator::{Integer, Number, Op, Rule};
use super::scan;
use super::text::{Types, define};
use super::tiling::WARP;
use crate::{
    Args, Buffer, DataType, DynArg, Error, ErrorKind, Memory, MemoryMut, Null, Result, Submit,
};

const FILE: (&str, &str) = ("ucl/algo/segments.cl", include_str!("kernels/segments.cl"));

/// The items in a GPU's block.
const BLOCK: usize = 256;

/// The most elements that an item loads at once, and on a GPU their bytes. With more, it has
/// registers for fewer items.
const BATCH: usize = 8;
const BATCH_BYTES: usize = 32;

/// A block of the first kernel gets about this many elements and segments, on a GPU and on a CPU.
const GPU_GRAIN: usize = 2 * BATCH * BLOCK;
const CPU_GRAIN: usize = 1 << 14;

/// No shorter segment is listed in pieces. It bounds that list.
const TEAM_LIMIT: usize = 256;

/// The longest piece. An exact partial sum holds no more terms.
const PIECE: usize = 1 << 14;

/// As many blocks as a compute unit runs at once share the pieces.
const BLOCKS_PER_UNIT: usize = 6;

/// The words of the kernels' `status`.
const BAD_OFFSETS: usize = 0;
const OVERFLOW: usize = 1;
const STATUS_WORDS: usize = 3;

/// Whether an offset is bad. Each sets the bit of the element that lies `back` before it, if any does.
static MARK: LazyLock<Function> = LazyLock::new(|| {
    Function::new(
        "offset, offsets[], last, len, back, marks[]",
        "offset - back < len ? atomic_or(marks + (offset - back) / 32, 1u << (offset - back) % 32) : 0,
         (i == 0 ? offset != 0 : offset < offsets[i - 1]) | (i == last && (ulong)offset != len)",
    )
});

/// For a scan into another buffer, and for one in place.
static TERMS: LazyLock<[Function; 2]> = LazyLock::new(|| {
    ["x, marks[], results", "x, marks[]"].map(|list| Function::new(list, "algo_term(x, marks, i)"))
});

/// Sets `results[s]` to the reduction of `x[offsets[s]..offsets[s + 1]]`, on a queue or in a graph.
///
/// The results have the type of `x`, or for [`Op::ArgMin`] and [`Op::ArgMax`] are `usize` indices in
/// all of it. They and the next wait fail unless the offsets rise from 0 to the length of `x`, or if
/// an integer sum does not fit.
///
/// ```
/// use ucl::algo::{self, Op};
///
/// let queue = ucl::open_default()?.queue()?;
/// let (x, offsets) = (queue.upload(&[1, 2, 3, 4])?, queue.upload(&[0_u32, 3, 3, 4])?);
/// let mut sums = queue.zeros::<i32>(3)?;
/// algo::reduce_segments(&queue, Op::Sum, &x, &offsets, &mut sums)?;
/// assert_eq!(queue.download(&sums)?, [6, 0, 4]);
/// # Ok::<(), ucl::Error>(())
/// ```
pub fn reduce_segments<T: Number, I: Integer, R: Number>(
    on: &impl Submit,
    op: Op,
    x: &impl Memory<Element = T>,
    offsets: &impl Memory<Element = I>,
    results: &mut impl MemoryMut<Element = R>,
) -> Result<()> {
    submit_reduction(on, op, (x.flat()?, offsets.flat()?, results.flat_mut()?))
}

/// Sets `results[i]` to the reduction of its segment up to and with `x[i]`. The rest is as for
/// [`reduce_segments`].
pub fn inclusive_scan_segments<T: Number, I: Integer, R: Number>(
    on: &impl Submit,
    op: Op,
    x: &impl Memory<Element = T>,
    offsets: &impl Memory<Element = I>,
    results: &mut impl MemoryMut<Element = R>,
) -> Result<()> {
    submit_scan(on, op, false, (x.flat()?, offsets.flat()?, results.flat_mut()?))
}

/// As [`inclusive_scan_segments`], but each result leaves its own element out.
pub fn exclusive_scan_segments<T: Number, I: Integer, R: Number>(
    on: &impl Submit,
    op: Op,
    x: &impl Memory<Element = T>,
    offsets: &impl Memory<Element = I>,
    results: &mut impl MemoryMut<Element = R>,
) -> Result<()> {
    submit_scan(on, op, true, (x.flat()?, offsets.flat()?, results.flat_mut()?))
}

pub(super) fn submit_reduction(on: &impl Submit, op: Op, args: impl Args) -> Result<()> {
    let blame = |error: Error| error.about("reduce by segment");
    let submit = || {
        let [x, offsets, results] = Column::all(["x", "offsets", "results"], &args)?;
        let rule = rule_for(op, x, results)?;
        offsets.require_len(results.len + 1, "one for each result, and one for the end")?;
        let status = reduce(on, &rule, [x, offsets, results], None)?;
        results.fail_if_set(on, status.slice(BAD_OFFSETS..=BAD_OFFSETS)?, blame(bad_offsets(x)))?;
        require_sums_fit(on, &rule, &status, results, &blame)
    };
    submit().map_err(blame)
}

/// `args` are the elements, the offsets and the results. Without the last, it works in place.
pub(super) fn submit_scan(
    on: &impl Submit,
    op: Op,
    is_exclusive: bool,
    args: impl Args,
) -> Result<()> {
    let blame = |error: Error| error.about("scan by segment");
    let prepare = || {
        let [x, offsets, results] = match DynArg::all(&args).len() {
            2 => Column::all(["x", "offsets"], &args).map(|[x, offsets]| [x, offsets, x])?,
            _ => Column::all(["x", "offsets", "results"], &args)?,
        };
        let rule = rule_for(op, x, results)?.restarting();
        results.require_len(x.len, "one for each element of `x`")?;
        offsets.integer()?;
        let last = offsets.len.checked_sub(1).ok_or_else(|| bad_offsets(x))?;
        // SAFETY: the marks are cleared, and have a bit for each element. No other bit is set.
        unsafe {
            let mut marks = on.uninit::<u32>(x.len.div_ceil(32))?;
            on.zero(&mut marks)?;
            let (len, back) = (x.len as u64, u64::from(is_exclusive));
            let args = (offsets.arg, offsets.arg, last as i64, len, back, &mut marks);
            let flag = find_faults(on, &MARK, args)?;
            Ok((x, results, rule, marks, flag))
        }
    };
    let (x, results, rule, marks, flag) = prepare().map_err(blame)?;
    let (all, in_place) = ((x.arg, &marks, results.arg), usize::from(x.arg.is_mutable()));
    let args = DynArg::all(&all)[..3 - in_place].to_vec();
    // SAFETY: a term reads only its own element and its own bit.
    unsafe { scan::submit(on, (&TERMS[in_place], rule), args, is_exclusive, &blame)? };
    results.fail_if_set(on, flag.view(), blame(bad_offsets(x)))
}

/// The operator that makes `results` of `x`.
pub(super) fn rule_for(op: Op, x: Column<'_>, results: Column<'_>) -> Result<Rule> {
    if !x.number()?.is_float() && op == Op::Norm {
        return Err(x.mistyped("`f32` or `f64` for a norm"));
    }
    let rule = Rule::built_in(op, x.element);
    if op == Op::ReproducibleSum {
        return Err(refusal("only a reduction of all elements takes the reproducible sum"));
    }
    results.require_type(rule.result()).map(|()| rule)
}

/// Submits the kernels, and gives their status. `runs` are the number of runs, the keys and a place
/// for the key of each result. With them, `offsets` has the start of each run, or of one more than
/// there are results.
pub(super) fn reduce(
    on: &impl Submit,
    rule: &Rule,
    [x, offsets, results]: [Column<'_>; 3],
    runs: Option<[Column<'_>; 3]>,
) -> Result<Buffer<u32>> {
    let device = on.device().info();
    let block = block_for(device, BLOCK);
    let batch = if block == 1 { BATCH } else { BATCH.min(BATCH_BYTES / x.element.size) };
    let mut macros = rule.macros(&mut Types::default())?
        + &define("WARPS", u8::from(device.sub_group_width == WARP && block >= WARP))
        + &define("REDUCE", 1)
        + &define("CHECKS_SUM", u8::from(rule.checked_sum().is_some()))
        + &define("OFFSET", offsets.integer()?.kernel_name())
        + &define("BATCH", batch)
        + &define("TEAM_LIMIT", TEAM_LIMIT)
        + &define("PIECE", PIECE);
    if let Some([_, keys, _]) = runs {
        macros += &define("KEY", keys.number()?.kernel_name());
    }
    let program = Fixed::new(on, FILE, block, macros)?;

    let (len, most) = (x.len, results.len);
    let grain = if block == 1 { CPU_GRAIN } else { GPU_GRAIN };
    let blocks = (len + most).div_ceil(grain).min(most).min(device.max_grid[0]).max(1);
    let longest_short = TEAM_LIMIT.max(PIECE / block);
    let room = most.min(len / (longest_short + 1)) + len / PIECE;
    let listed = u32::try_from(room).map_err(|_| refusal("`x` is too long"))?;
    let total = DataType::Record { size: rule.reduction_size(), align: 1 };
    // SAFETY: the kernels check each offset before they use it, and read only the pieces and totals
    // that they have written, which is within `room` if the offsets are good.
    unsafe {
        let mut status = on.uninit::<u32>(STATUS_WORDS)?;
        let mut pieces = on.uninit::<[u64; 2]>(room)?;
        let mut totals = on.uninit::<u8>(room * rule.reduction_size())?;
        on.zero(&mut status)?;
        on.will_overwrite(&mut pieces)?;
        if runs.is_none() {
            results.will_overwrite(on)?;
        }
        let (count, mut pieces) = (runs.map_or(Null.into(), |it| it[0].arg), pieces.view_mut());
        let pieces = DynArg::output(&mut pieces).cast();
        let own =
            (x.arg, len as u64, offsets.arg, most as u64, count, results.arg, &mut status, pieces);
        let (shared, listed) = (DynArg::all(&own), (listed,));
        let keys = runs.map_or(Vec::new(), |[_, keys, unique]| vec![keys.arg, unique.arg]);
        let args = [&shared[..], &DynArg::all(&listed), &keys].concat();
        program.launch(on, "algo_reduce_segments", blocks, &args)?;
        if room > 0 {
            on.will_overwrite(&mut totals)?;
            let mut totals = totals.view_mut();
            let args = [&shared[..], &[DynArg::view_mut(&mut totals, total)?.cast()]].concat();
            let blocks = room.min(BLOCKS_PER_UNIT * device.compute_units).min(device.max_grid[0]);
            program.launch(on, "algo_reduce_pieces", blocks, &args)?;
            if len > PIECE {
                program.launch(on, "algo_join_pieces", blocks, &args)?;
            }
        }
        Ok(status)
    }
}

/// Makes `results` fail if the `status` of their reduction says that a sum did not fit.
pub(super) fn require_sums_fit(
    on: &impl Submit,
    rule: &Rule,
    status: &Buffer<u32>,
    results: Column<'_>,
    blame: &dyn Fn(Error) -> Error,
) -> Result<()> {
    let Some(sum) = rule.checked_sum() else { return Ok(()) };
    let error = blame(Error::new(ErrorKind::Overflow, sum_by_op_misfit(sum)));
    results.fail_if_set(on, status.slice(OVERFLOW..=OVERFLOW)?, error)
}

fn bad_offsets(x: Column<'_>) -> Error {
    let message = format!(
        "the offsets have to start at 0, never fall, and end at {}, the length of `x`",
        x.len
    );
    Error::new(ErrorKind::Invalid, message)
}

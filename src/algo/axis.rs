//! Reducing each row or each column of a matrix, or along any axis of an array.

use super::algorithm::Algorithm;
use super::built_in::ITSELF;
use super::call::{Blame, Call};
use super::function::Function;
use super::operand::{Element, refusal};
use super::operator::{Lanewise, Op, Rule};
use super::reduce::{Reduce, with_scratch};
use super::streams::Rows;
use super::tiling::{CPU_GRAIN, Style, Tiling};
use crate::powers::power_of_two_within;
use crate::{
    Args, DeviceInfo, DynArg, DynType, Error, Memory, MemoryMut, Null, Pod, Result, Submit,
};

/// The items for each multiprocessor that keep its loads busy, and even it out with the others.
const ITEMS_PER_UNIT: usize = 4096;
const MOST_BLOCKS_PER_UNIT: usize = 64;

/// Neighbouring items take up to this many neighbouring slots, and at least this many bytes together.
const MOST_ACROSS: usize = 64;
const RUN_BYTES: usize = 64;

/// An item is worth having for this many elements.
const LEAST_PER_ITEM: usize = 8;

const TASKS_PER_CORE: usize = 8;

/// A core keeps its vector units busy with this many strands, and needs none for a shorter row.
const STRANDS: usize = 256;
const SHORT_ROW: usize = 64;

/// An exact partial sum holds no more terms.
const LONGEST_CPU_SHARE: usize = 1 << 14;

/// The axis that a reduction removes, counted as NumPy does. A plain number is one of a matrix: 0
/// gives a result for each column, and 1 for each row.
#[derive(Clone, Copy, Debug)]
pub struct Axis<'a> {
    index: usize,
    shape: Option<&'a [usize]>,
}

impl<'a> Axis<'a> {
    /// One of an array with that `shape`, whose last axis is the one of neighbouring elements.
    pub fn of(shape: &'a [usize], index: usize) -> Self {
        Self { index, shape: Some(shape) }
    }

    /// The lengths of the axes before it together, its own, and those after it together.
    fn split(self, matrix: [usize; 2]) -> Result<[usize; 3]> {
        let (shape, index, len) =
            (self.shape.unwrap_or(&matrix), self.index, matrix[0] * matrix[1]);
        let own = *shape.get(index).ok_or_else(|| {
            refusal(format!("the shape {shape:?} has no axis {index}; they count from 0"))
        })?;
        let product = |all: &[usize]| all.iter().fold(1_usize, |all, &it| all.saturating_mul(it));
        if product(shape) != len {
            return Err(refusal(format!("{len} elements have not the shape {shape:?}")));
        }
        Ok([product(&shape[..index]), own, product(&shape[index + 1..])])
    }
}

impl From<usize> for Axis<'_> {
    fn from(index: usize) -> Self {
        Self { index, shape: None }
    }
}

/// Sets `results` to the reductions along an `axis`, on a queue or in a graph.
///
/// They have the type of `x`, or for [`Op::ArgMin`] and [`Op::ArgMax`] are `usize` places on the axis.
/// They and the next wait fail if an integer sum does not fit.
///
/// ```
/// use ucl::algo::{self, Op};
///
/// let queue = ucl::open_default()?.queue()?;
/// let (x, mut sums) = (queue.upload(&[1, 2, 3, 4, 5, 6])?, queue.zeros::<i32>(3)?);
/// algo::reduce_axis(&queue, Op::Sum, &x.view().reshape(2, 3)?, 0, &mut sums)?;
/// assert_eq!(queue.download(&sums)?, [5, 7, 9]);
/// # Ok::<(), ucl::Error>(())
/// ```
pub fn reduce_axis<'a, T: Lanewise, R: Lanewise>(
    on: &impl Submit,
    op: Op,
    x: &impl Memory<Element = T>,
    axis: impl Into<Axis<'a>>,
    results: &mut impl MemoryMut<Element = R>,
) -> Result<()> {
    let x = (DynArg::input(x), DynType::of::<T>());
    submit_built_in(on, op, x, axis.into(), DynArg::output(results))
}

impl<T: Pod> Reduce<T> {
    /// Submits it along an `axis` to a queue or graph, as [`reduce_axis`] does.
    ///
    /// # Safety
    /// As for [`Reduce::run`].
    pub unsafe fn run_axis<'a>(
        &self,
        on: &impl Submit,
        args: impl Args,
        axis: impl Into<Axis<'a>>,
        results: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        let blame = |error| self.function.blame("reduce", error);
        let code = (&self.function, &self.operator.rule);
        // SAFETY: the caller's promise.
        unsafe {
            submit(on, code, DynArg::all(&args), axis.into(), DynArg::output(results), &blame)
        }
    }
}

pub(super) fn submit_built_in(
    on: &impl Submit,
    op: Op,
    (x, element): (DynArg<'_>, DynType),
    axis: Axis<'_>,
    results: DynArg<'_>,
) -> Result<()> {
    let blame = |error: Error| error.about("reduce along an axis");
    let rule = Rule::checked(op, element).map_err(blame)?;
    // SAFETY: the function touches only its own element.
    unsafe { submit(on, (&ITSELF, &rule), vec![x], axis, results, &blame) }
}

/// # Safety
/// The user's code has no undefined behaviour.
pub(super) unsafe fn submit(
    on: &impl Submit,
    (function, rule): (&Function, &Rule),
    args: Vec<DynArg<'_>>,
    axis: Axis<'_>,
    results: DynArg<'_>,
    blame: Blame<'_>,
) -> Result<()> {
    let submit = || {
        let rows = Rows::of("results", &results)?;
        let (found, wanted) = (Element::from(results.data_type()), rule.result());
        if found != wanted {
            return Err(refusal(format!("`results` has to hold {wanted}, not {found}")));
        }
        let algorithm = Algorithm::Axis(rule.clone());
        let mut call = Call::new(on, function, algorithm, args, &[results], None)?;
        let shape @ [outer, len, inner] = axis.split(call.shape)?;
        let count = outer.saturating_mul(inner);
        if rows.len() != count {
            return Err(refusal(format!(
                "`results` has {} elements, but needs {count}: one for each line of {len} along the axis",
                rows.len()
            )));
        }
        let mut output = results;
        let Some(mut output) = output.byte_rows_mut().filter(|_| count > 0) else { return Ok(()) };
        on.will_overwrite(&mut output)?;
        // SAFETY: the caller's promise, and the shape fits the streams and the results.
        unsafe { reduce(&mut call, rule, shape, results, rows)? };
        call.flag.enforce(on, &mut output, || blame(call.checks.error()))
    };
    submit().map_err(blame)
}

/// # Safety
/// The user's code has no undefined behaviour, and `shape` is that of the elements and the results.
unsafe fn reduce(
    call: &mut Call<'_, impl Submit>,
    rule: &Rule,
    shape @ [outer, len, inner]: [usize; 3],
    results: DynArg<'_>,
    rows: Rows,
) -> Result<()> {
    let (on, tiling, [columns, gap]) = (call.on, call.tiling, rows.spacing());
    let sizes = (outer as u64, len as u64, inner as u64, results, columns, gap);
    let sizes = DynArg::all(&sizes);
    let first = match tiling.style {
        Style::Cpu => Plan::for_cpu(on.device().info(), tiling, shape, rule.commutes()),
        _ => Plan::for_gpu(on.device().info(), tiling, shape, call.widest),
    };
    let reduce = |call: &mut Call<'_, _>, totals: DynArg<'_>| {
        let plan = first.arguments();
        let args = [&sizes[..], &DynArg::all(&plan), &[totals]].concat();
        // SAFETY: the kernel stays within the shape, and writes a total for each slot if there are parts.
        unsafe { call.launch("algo_reduce_axis", first.blocks, &args) }
    };
    if first.parts == 1 {
        return reduce(call, Null.into());
    }
    // SAFETY: the first kernel writes every total, and the second reads no more.
    unsafe {
        with_scratch(on, outer * first.parts * inner, call.state_size, |totals| {
            reduce(call, totals)?;
            let second = Plan::for_totals(on.device().info(), tiling, [outer, first.parts, inner]);
            let plan = second.arguments();
            let args = [&sizes[..], &DynArg::all(&plan), &[totals]].concat();
            call.launch_alone("algo_conclude_axis", second.blocks, &args)
        })
    }
}

/// How a kernel shares out its work, in the words of `kernels/axis.cl`.
struct Plan {
    parts: usize,
    share: usize,
    across: usize,
    along: usize,
    blocks: usize,
}

impl Plan {
    fn for_cpu(
        device: &DeviceInfo,
        tiling: Tiling,
        [outer, len, inner]: [usize; 3],
        commutes: bool,
    ) -> Self {
        let (across, strands) = (inner.min(tiling.rows), STRANDS.min(tiling.rows));
        let is_serial = !commutes || (inner == 1 && len < SHORT_ROW);
        let along = if is_serial { 1 } else { power_of_two_within((strands / inner).min(len / 2)) };
        let whole = outer * inner.div_ceil(across);
        let wanted = (TASKS_PER_CORE * device.compute_units).min(outer * len * inner / CPU_GRAIN);
        let share = len.div_ceil(wanted.div_ceil(whole).max(1)).clamp(1, LONGEST_CPU_SHARE);
        let parts = len.div_ceil(share).max(1);
        Self { parts, share, across, along, blocks: wanted.clamp(1, whole * parts) }
    }

    /// The elements of the widest stream have `size` bytes.
    fn for_gpu(
        device: &DeviceInfo,
        tiling: Tiling,
        [outer, len, inner]: [usize; 3],
        size: usize,
    ) -> Self {
        let wanted = ITEMS_PER_UNIT * device.compute_units / (outer * inner);
        let across = inner.min(MOST_ACROSS).min(tiling.block);
        let wish = wanted.max(RUN_BYTES / (across * size)).min(len / LEAST_PER_ITEM);
        // Slots side by side leave as few of a block's items idle as they can.
        let room = tiling.block / across;
        let along = room / (room / wish.next_power_of_two()).max(1);
        let parts = (wanted / along).min(len / (2 * along * tiling.rows)).max(1);
        let share = len.div_ceil(parts).max(1).next_multiple_of(along);
        let parts = len.div_ceil(share).max(1);
        Self { parts, share, across, along, blocks: 0 }.filling(
            device,
            tiling,
            outer * parts * inner,
        )
    }

    fn for_totals(device: &DeviceInfo, tiling: Tiling, [outer, parts, inner]: [usize; 3]) -> Self {
        let along = (parts / LEAST_PER_ITEM).next_power_of_two().min(tiling.block);
        let (share, across) = (parts.div_ceil(along), tiling.block / along);
        let plan = Self { parts, share, across, along, blocks: 1 };
        if tiling.style == Style::Cpu { plan } else { plan.filling(device, tiling, outer * inner) }
    }

    /// With the blocks of a GPU for so many `slots`.
    fn filling(self, device: &DeviceInfo, tiling: Tiling, slots: usize) -> Self {
        let each = tiling.block / (self.across * self.along) * self.across;
        let most = device.max_grid[0].min(MOST_BLOCKS_PER_UNIT * device.compute_units);
        Self { blocks: slots.div_ceil(each).min(most), ..self }
    }

    fn arguments(&self) -> (u64, u64, u32, u32) {
        (self.parts as u64, self.share as u64, self.across as u32, self.along as u32)
    }
}

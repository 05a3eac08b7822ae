//! Counting samples, or summing their weights, by bin.

use std::sync::LazyLock;

use super::column::Column;
use super::fault::find_faults;
use super::fixed::{Fixed, block_for};
use super::function::Function;
use super::map::Map;
use super::operand::{VECTOR_BYTES, range};
use super::operator::{Integer, Number};
use super::text::define;
use crate::powers::power_of_two_within;
use crate::{
    Args, DeviceInfo, DynArg, DynType, Error, ErrorKind, Memory, MemoryMut, Null, Result, Scalar,
    Submit, View,
};

const FILE: (&str, &str) = ("ucl/algo/histogram.cl", include_str!("kernels/histogram.cl"));

/// The items that each multiprocessor runs: in one block if it has more local memory than
/// [`SMALL_LOCAL_MEMORY`], which then has all of that, and otherwise in two.
const ITEMS_PER_UNIT: usize = 1024;
const SMALL_LOCAL_MEMORY: usize = 64 << 10;

/// What a GPU's driver may take of a block's local memory.
const RESERVED_BYTES: usize = 1024;

/// More tallies than this would leave a core's cache.
const MOST_CPU_BYTES: usize = 256 << 10;

/// The fewest samples that are worth handing to another core, and the chunks that even out a core.
const CPU_GRAIN: usize = 1 << 14;
const CHUNKS_PER_CORE: usize = 4;

/// An item loads up to this many packs of samples and weights at once, with up to this many samples in all.
const MOST_PACKS: usize = 4;
const MOST_HELD: usize = 16;

/// One copy of the tallies for each bank of local memory, while they take no more bytes than this.
const MOST_COPIES: usize = 32;
const MOST_COPIED_BYTES: usize = 64 << 10;

/// Reading the samples more often than this is slower than adding to the bins directly.
const MOST_SLICES: usize = 4;

/// A block's count of its chunk fits any type of bin.
const LONGEST_CHUNK: usize = 1 << 30;

const MOST_BINS: usize = i32::MAX as usize;

static NARROW: LazyLock<Map> = LazyLock::new(|| Map::new("sum, wide", "sum = wide"));
static HAS_WRAPPED: LazyLock<Function> = LazyLock::new(|| Function::new("carry", "carry != 0"));

/// How a sample finds its bin. The output's length is the number of bins.
///
/// As in NumPy, a bin has its lower edge, and the last one its upper edge too. A NaN or a sample
/// outside the edges is in none.
#[derive(Clone, Copy, Debug)]
pub enum Bins<Edges> {
    /// Each sample is the index of its bin. One that is out of range is an error.
    Keys,
    /// Bins of one width.
    Even {
        /// The first edge.
        low: f64,
        /// The last edge.
        high: f64,
    },
    /// A view of the edges, which are one more than the bins. It is an error if they fall.
    Edges(Edges),
}

impl<Edges> Bins<Edges> {
    pub(super) fn map<'a, To>(&'a self, convert: impl FnOnce(&'a Edges) -> To) -> Bins<To> {
        match self {
            Self::Keys => Bins::Keys,
            &Self::Even { low, high } => Bins::Even { low, high },
            Self::Edges(edges) => Bins::Edges(convert(edges)),
        }
    }
}

/// Sets `counts` to the number of samples in each bin, on a queue or in a graph. They have 32 or 64
/// bits. If one does not fit, or [`Bins`] names an error, they and the next wait fail.
///
/// ```
/// use ucl::algo::{self, Bins};
///
/// let queue = ucl::open_default()?.queue()?;
/// let (x, mut counts) = (queue.upload(&[0.1_f32, 0.5, 1.0, 7.0])?, queue.zeros::<u32>(2)?);
/// algo::histogram(&queue, &x, Bins::Even { low: 0.0, high: 1.0 }, &mut counts)?;
/// assert_eq!(queue.download(&counts)?, [1, 2]);
/// # Ok::<(), ucl::Error>(())
/// ```
pub fn histogram<T: Number, C: Integer>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    bins: Bins<View<'_, T>>,
    counts: &mut impl MemoryMut<Element = C>,
) -> Result<()> {
    let bins = bins.map(|&edges| (edges,));
    submit(on, bins.map(|edges| DynArg::all(edges)[0]), (x.flat()?, counts.flat_mut()?))
}

/// As [`histogram`], but it sums the samples' `weights`. `sums` has their type or a wider one, of 32
/// or 64 bits. Integers are exact; the rounding of floats varies between runs.
pub fn weighted_histogram<T: Number, W: Number, S: Number>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    bins: Bins<View<'_, T>>,
    weights: &impl Memory<Element = W>,
    sums: &mut impl MemoryMut<Element = S>,
) -> Result<()> {
    let (bins, args) =
        (bins.map(|&edges| (edges,)), (x.flat()?, sums.flat_mut()?, weights.flat()?));
    submit(on, bins.map(|edges| DynArg::all(edges)[0]), args)
}

/// `args` are the samples, the output, and any weights.
pub(super) fn submit(on: &impl Submit, bins: Bins<DynArg<'_>>, args: impl Args) -> Result<()> {
    let check_and_submit = || {
        let (x, sums, weights) = match DynArg::all(&args).len() {
            2 => Column::all(["x", "counts"], &args).map(|[x, counts]| (x, counts, None))?,
            _ => Column::all(["x", "sums", "weights"], &args).map(|[x, s, w]| (x, s, Some(w)))?,
        };
        let may_wrap = check_sums(x, weights, sums)?;
        let binning = Binning::new(on.device().info(), bins, x, sums)?;
        if sums.number()? != Scalar::F32 || !on.device().info().fp64 {
            return tally(on, &binning, x, weights, sums, may_wrap);
        }
        // A bin takes its weights one by one, so in `f32` a full one would stop growing.
        // SAFETY: `tally` clears the wide bins, and the map touches only its own elements.
        unsafe {
            let mut wide = on.uninit::<f64>(sums.len)?;
            tally(on, &binning, x, weights, Column::all(["sums"], &(&mut wide,))?[0], false)?;
            NARROW.submit(on, DynArg::all(&(sums.arg, &wide)))
        }
    };
    check_and_submit().map_err(blame)
}

fn blame(error: Error) -> Error {
    error.about("histogram")
}

/// Gives whether a bin may wrap around.
fn check_sums(x: Column<'_>, weights: Option<Column<'_>>, sums: Column<'_>) -> Result<bool> {
    let sum = sums.number()?;
    if sum.size() < size_of::<u32>() {
        return Err(sums.mistyped("numbers of 32 or 64 bits"));
    }
    if sums.len > MOST_BINS {
        let message = format!("it has {} bins; the limit is {MOST_BINS}", sums.len);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let Some(weights) = weights else { return Ok(!sums.reaches(x.len)?) };
    weights.require_len(x.len, "one for each sample")?;
    let weight = weights.number()?;
    let holds_weights = match (weight.is_float(), sum.is_float()) {
        (false, false) => range(sum).0 <= range(weight).0 && range(weight).1 <= range(sum).1,
        (true, true) => weight.size() <= sum.size(),
        _ => false,
    };
    if !holds_weights {
        return Err(sums.mistyped(&format!("`{}` or a wider type", weight.rust_name())));
    }
    Ok(!sum.is_float())
}

/// What the kernel is told of the bins.
struct Binning<'a> {
    /// The kernel's macro.
    name: &'static str,
    /// The type in which samples are compared.
    edge: Scalar,
    edges: DynArg<'a>,
    /// The first and last edge of even bins, their width, and its inverse.
    grid: [f64; 4],
    is_double: bool,
    /// What it means if the kernel sets its flag.
    fault: Option<String>,
}

impl<'a> Binning<'a> {
    fn new(
        device: &DeviceInfo,
        bins: Bins<DynArg<'a>>,
        x: Column<'a>,
        sums: Column<'a>,
    ) -> Result<Self> {
        let (edge, edges, count) = (x.number()?, Null.into(), sums.len);
        let plain =
            Self { name: "KEYS", edge, edges, grid: [0.0; 4], is_double: false, fault: None };
        match bins {
            Bins::Keys => {
                let can_stray = range(x.integer()?).0 < 0 || x.reaches(count)?;
                let fault = can_stray.then(|| format!("a key is outside the {count} bins"));
                Ok(Self { fault, ..plain })
            }
            _ if count == 0 => Err(Error::new(ErrorKind::Invalid, "it needs at least one bin")),
            Bins::Edges(edges) => {
                let edges = Column::new("edges", edges)?;
                edges.require_apart(&sums)?;
                edges.require_len(count + 1, "one more than there are bins")?;
                if edges.number()? != Scalar::F64 {
                    edges.require_type(x.element)?;
                }
                let fault = Some("an edge is a NaN, or less than the one before it".into());
                Ok(Self { name: "EDGES", edge: edges.number()?, edges: edges.arg, fault, ..plain })
            }
            Bins::Even { low, high } => {
                let is_single = edge == Scalar::F32 || !device.fp64;
                let (edge, precision, greatest) = match is_single {
                    true => (Scalar::F32, f32::EPSILON.into(), f32::MAX.into()),
                    false => (Scalar::F64, f64::EPSILON, f64::MAX),
                };
                let (step, reach) = ((high - low) / count as f64, low.abs().max(high.abs()));
                // Otherwise the rounding of an edge could pass for half a bin.
                let finest = (if device.fp64 && is_single { 2.0 } else { 8.0 }) * precision * reach;
                if !(step > finest && 1.0 / step < greatest && reach.max(high - low) <= greatest) {
                    let message = format!(
                        "`{}` cannot tell {count} bins from {low:?} to {high:?} apart; the edges have \
                         to be finite and to rise",
                        edge.rust_name()
                    );
                    return Err(Error::new(ErrorKind::Invalid, message));
                }
                let grid = [low, high, step, 1.0 / step];
                Ok(Self { name: "EVEN", edge, grid, is_double: device.fp64, ..plain })
            }
        }
    }
}

/// How the samples and bins are shared out, in the words of `kernels/histogram.cl`.
struct Plan {
    chunks: usize,
    chunk: usize,
    is_direct: bool,
    slices: usize,
    copies: usize,
    tallies: usize,
}

impl Plan {
    /// A block takes `tile` samples at a time, and a tally has `size` bytes.
    fn new(
        device: &DeviceInfo,
        [block, tile]: [usize; 2],
        [len, bins]: [usize; 2],
        size: usize,
    ) -> Self {
        let (local, units) = (device.max_local_memory, device.compute_units);
        let (room, most_slices, grain, blocks) = match block {
            1 => (local.min(MOST_CPU_BYTES), 1, CPU_GRAIN, CHUNKS_PER_CORE * units),
            _ => {
                let blocks = ITEMS_PER_UNIT / block * units;
                (local.saturating_sub(RESERVED_BYTES), MOST_SLICES, tile, blocks)
            }
        };
        let slices = bins.div_ceil((room / size).max(1));
        // With few samples for each bin, clearing and adding the tallies would cost more than it saves.
        let is_direct = !(1..=most_slices).contains(&slices) || bins > len.max(grain);
        let slices = if is_direct { 1 } else { slices };
        let width = if is_direct { 1 } else { bins.div_ceil(slices) };
        let copies =
            (room.min(MOST_COPIED_BYTES) / (width * size)).clamp(1, MOST_COPIES.min(block));
        let copies = power_of_two_within(copies);
        let share = len.div_ceil((blocks.min(device.max_grid[0]) / slices).max(1));
        let chunk = share.max(width).min(LONGEST_CHUNK).next_multiple_of(grain);
        let chunks = len.div_ceil(chunk).max(1);
        Self { chunks, chunk, is_direct, slices, copies, tallies: width * copies }
    }
}

fn tally(
    on: &impl Submit,
    binning: &Binning<'_>,
    x: Column<'_>,
    weights: Option<Column<'_>>,
    sums: Column<'_>,
    may_wrap: bool,
) -> Result<()> {
    let (device, sum) = (on.device().info(), sums.number()?);
    let halves = if device.max_local_memory > SMALL_LOCAL_MEMORY { 1 } else { 2 };
    let (block, other) = (block_for(device, ITEMS_PER_UNIT / halves), weights.unwrap_or(x));
    let is_aligned = block > 1 && x.bytes.alignment().min(other.bytes.alignment()) >= VECTOR_BYTES;
    let width = if is_aligned { VECTOR_BYTES / x.element.size.max(other.element.size) } else { 1 };
    let rows = (MOST_PACKS / (1 + usize::from(weights.is_some()))).min(MOST_HELD / width);
    let tally = if weights.is_some() { sum } else { Scalar::U32 };
    let plan = Plan::new(device, [block, block * rows * width], [x.len, sums.len], tally.size());

    let is_long = !sum.is_float() && sum.size() == size_of::<u64>();
    let mut macros = define(binning.name, 1)
        + &define("SAMPLE", x.number()?.kernel_name())
        + &define("SUM", sum.kernel_name())
        + &define("EDGE", binning.edge.kernel_name())
        + &define("DOUBLE", u8::from(binning.is_double))
        + &define("ADD", if is_long { "atom_add" } else { "atomic_add" })
        + &define("CHECKS_SUM", u8::from(may_wrap))
        + &define("DIRECT", u8::from(plan.is_direct))
        + &define("ROWS", rows)
        + &define("WIDTH", width);
    if let Some(weights) = weights {
        macros += &define("WEIGHT", weights.number()?.kernel_name());
    }
    let program = Fixed::new(on, FILE, block, macros)?;

    // SAFETY: both are cleared at once.
    let (mut flag, mut carries) =
        unsafe { (on.uninit::<u32>(1)?, on.uninit::<i64>(if may_wrap { sums.len } else { 0 })?) };
    on.zero(&mut carries)?;
    if binning.fault.is_some() {
        on.zero(&mut flag)?;
    }
    sums.zero(on)?;
    let weights = weights.map_or(Null.into(), |it| it.arg);
    let samples = (x.arg, weights, x.len as u64, plan.chunk as u64, sums.len as u32, binning.edges);
    let (doubles, singles): ((_, _, _, _), (_, _, _, _)) =
        (binning.grid.into(), binning.grid.map(|it| it as f32).into());
    let grid = if binning.is_double { DynArg::all(&doubles) } else { DynArg::all(&singles) };
    let tallies = DynArg::typed_local(plan.tallies, DynType::scalar(tally));
    let sink = (plan.slices as u32, plan.copies as u32, tallies, sums.arg, &mut carries, &mut flag);
    let args = [DynArg::all(&samples), grid, DynArg::all(&sink)].concat();
    // SAFETY: the kernel stays within the samples and the edges, and adds only to a bin that exists.
    unsafe { program.launch(on, "algo_histogram", plan.chunks * plan.slices, &args)? };

    if let Some(fault) = &binning.fault {
        sums.fail_if_set(on, flag.view(), blame(Error::new(ErrorKind::Invalid, fault)))?;
    }
    if may_wrap {
        // SAFETY: the code touches only its own element.
        let flag = unsafe { find_faults(on, &HAS_WRAPPED, (&carries,))? };
        let message = format!("a bin does not fit `{}`; use a wider type", sum.rust_name());
        sums.fail_if_set(on, flag.view(), blame(Error::new(ErrorKind::Overflow, message)))?;
    }
    Ok(())
}

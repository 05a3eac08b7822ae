//! Filling buffers with counter-based random numbers.

use std::ops::{Bound, Range, RangeBounds};

use super::fixed::{Fixed, block_for};
use super::operand::{Element, VECTOR_BYTES, range, refusal, unsigned};
use super::text::define;
use super::{Integer, Real};
use crate::{
    Buffer, DeviceKind, DynArg, DynBuffer, DynType, MemoryMut, Queue, Result, Scalar, Submit,
};

const GPU_BLOCK: usize = 256;

/// Enough to even out the multiprocessors. In a long fill, an item's packs share one key schedule.
const BLOCKS_PER_MULTIPROCESSOR: usize = 64;

/// The fewest packs that are worth handing to another core.
const CPU_GRAIN: usize = 1 << 12;

/// The kernel counts a block's packs in 32 bits.
const LONGEST_CHUNK: usize = 1 << 30;

/// A generator of random numbers, Philox 4x32-10. Its state is on the device, so each fill goes on
/// where the last one ended, and so does each replay of a graph.
///
/// Integers and uniform numbers have the same bits on every device, however the fills are cut.
///
/// ```
/// use ucl::algo::Random;
///
/// let queue = ucl::open_default()?.queue()?;
/// let (mut random, mut dice) = (Random::new(&queue, 42)?, queue.zeros::<u8>(100)?);
/// random.integers(&queue, &mut dice, 1..=6)?;
/// assert!(queue.download(&dice)?.iter().all(|die| (1..=6).contains(die)));
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Debug)]
pub struct Random(Buffer<u64>);

impl Random {
    /// At the start of the stream 0 of `seed`.
    pub fn new(queue: &Queue, seed: u64) -> Result<Self> {
        Self::at(queue, seed, 0, 0)
    }

    /// At any `position`, in words of 32 bits, of any of a seed's independent streams.
    pub fn at(queue: &Queue, seed: u64, stream: u64, position: u64) -> Result<Self> {
        queue.upload(&[seed, stream, position]).map(Self)
    }

    /// The seed, the stream and the position: all that [`Random::at`] needs for a restart.
    pub fn state(&self) -> &Buffer<u64> {
        &self.0
    }

    /// Fills `x` with integers of a range, all equally likely. `..` gives the stream's own bits.
    pub fn integers<T: Integer + TryInto<i128>>(
        &mut self,
        on: &impl Submit,
        x: &mut impl MemoryMut<Element = T>,
        values: impl RangeBounds<T>,
    ) -> Result<()> {
        let (least, greatest) = Element::of::<T>().integer().map_or((0, 0), range);
        let end = |bound: Bound<&T>, inwards, limit| match bound {
            Bound::Included(&it) => it.try_into().unwrap_or(limit),
            Bound::Excluded(&it) => it.try_into().unwrap_or(limit) + inwards,
            Bound::Unbounded => limit,
        };
        let least = end(values.start_bound(), 1, least);
        let greatest = end(values.end_bound(), -1, greatest);
        self.fill(on, x, Distribution::Integers { least, greatest })
    }

    /// Fills `x` with numbers that are spread evenly over a range. From `0.0..1.0`, none is 0.
    pub fn uniform<T: Real + Into<f64>>(
        &mut self,
        on: &impl Submit,
        x: &mut impl MemoryMut<Element = T>,
        Range { start, end }: Range<T>,
    ) -> Result<()> {
        self.fill(on, x, Distribution::Uniform { low: start.into(), high: end.into() })
    }

    /// Fills `x` with normal numbers of that mean and standard deviation.
    pub fn normal<T: Real + Into<f64>>(
        &mut self,
        on: &impl Submit,
        x: &mut impl MemoryMut<Element = T>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        self.fill(on, x, Distribution::Normal { mean: mean.into(), deviation: deviation.into() })
    }

    fn fill(&mut self, on: &impl Submit, x: &mut impl MemoryMut, from: Distribution) -> Result<()> {
        fill(on, DynArg::output(&mut self.0.view_mut()), DynArg::output(&mut x.flat_mut()?), from)
    }
}

/// What [`random`] draws. Each is the method of [`Random`] of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields' names tell")]
#[non_exhaustive]
pub enum Distribution {
    /// Integers of the whole range of their type.
    Bits,
    /// Integers from `least` up to and with `greatest`.
    Integers { least: i128, greatest: i128 },
    /// Floats from `low` to just below `high`.
    Uniform { low: f64, high: f64 },
    /// Normal floats.
    Normal { mean: f64, deviation: f64 },
}

/// Fills `x` as a [`Random`] does whose [state](Random::state) is `generator`, and moves that on.
pub fn random(
    on: &impl Submit,
    generator: &DynBuffer,
    x: &DynBuffer,
    from: Distribution,
) -> Result<()> {
    fill(on, generator.arg_mut(), x.arg_mut(), from)
}

/// The settings of `kernels/random.cl`.
struct Recipe {
    distribution: &'static str,
    element: &'static str,
    words: usize,
}

/// The recipe, and the bytes of the kernels' `shift`, `scale` and `top`.
fn plan(from: Distribution, element: Element) -> Result<(Recipe, [Vec<u8>; 3])> {
    let (size, real) = (element.size, element.real());
    let rounded = |it: f64| if size == 4 { f64::from(it as f32) } else { it };
    let floats = |distribution, real: Scalar, numbers: [f64; 3]| {
        let bytes = |it: f64| match real {
            Scalar::F32 => (it as f32).to_ne_bytes().to_vec(),
            _ => it.to_ne_bytes().to_vec(),
        };
        (Recipe { distribution, element: real.kernel_name(), words: size / 4 }, numbers.map(bytes))
    };
    match (from, element.integer(), real) {
        (Distribution::Bits, Some(integer), _) => integers(integer, range(integer)),
        (Distribution::Integers { least, greatest }, Some(integer), _) => {
            integers(integer, (least, greatest))
        }
        (Distribution::Uniform { low, high }, _, Some(real)) => {
            let (start, end) = (rounded(low), rounded(high));
            if start >= end || !rounded(end - start).is_finite() {
                let message = format!("the range from {low:?} to {high:?} is empty or not finite");
                return Err(refusal(format!("{message} in `{}`", real.rust_name())));
            }
            let top = if size == 4 { (end as f32).next_down().into() } else { end.next_down() };
            Ok(floats("UNIFORM", real, [start, end - start, top]))
        }
        (Distribution::Normal { mean, deviation }, _, Some(real)) => {
            if deviation < 0.0 || !rounded(mean).is_finite() || !rounded(deviation).is_finite() {
                return Err(refusal(format!(
                    "the mean is {mean:?} and the deviation {deviation:?}; both have to be finite \
                     in `{}`, and the deviation not negative",
                    real.rust_name()
                )));
            }
            Ok(floats("NORMAL", real, [mean, deviation, 0.0]))
        }
        (Distribution::Bits | Distribution::Integers { .. }, ..) => {
            Err(refusal("integers need a buffer of integers"))
        }
        _ => Err(refusal("uniform and normal numbers need a buffer of `f32` or `f64`")),
    }
}

fn integers(integer: Scalar, (least, greatest): (i128, i128)) -> Result<(Recipe, [Vec<u8>; 3])> {
    let (all, size) = (range(integer), integer.size());
    if least > greatest || least < all.0 || greatest > all.1 {
        return Err(refusal(format!(
            "the range from {least} up to and with {greatest} is empty or does not fit `{}`",
            integer.rust_name()
        )));
    }
    let (element, words) = (unsigned(size).kernel_name(), size.div_ceil(4));
    // Twice the bits leave no bias to speak of, with no draw ever repeated.
    let (distribution, words) =
        if (least, greatest) == all { ("BITS", words) } else { ("INTEGERS", 2 * words) };
    let lowest = if cfg!(target_endian = "little") { 0..size } else { 16 - size..16 };
    let numbers =
        [least, greatest - least + 1, 0].map(|it| it.to_ne_bytes()[lowest.clone()].into());
    Ok((Recipe { distribution, element, words }, numbers))
}

fn fill(on: &impl Submit, state: DynArg<'_>, x: DynArg<'_>, from: Distribution) -> Result<()> {
    submit(on, state, x, from).map_err(|error| error.about("random"))
}

fn submit(
    on: &impl Submit,
    mut state: DynArg<'_>,
    mut x: DynArg<'_>,
    from: Distribution,
) -> Result<()> {
    let (element, word) = (Element::from(x.data_type()), Element::from(state.data_type()));
    let (recipe, numbers) = plan(from, element)?;
    if state.overlaps(&x) {
        return Err(refusal("the buffer to fill overlaps the generator"));
    }
    let is_state = |bytes| word.size == 8 && word.integer().is_some() && bytes == 3 * word.size;
    let state = state.flat_mut().transpose()?.filter(|bytes| is_state(bytes.len()));
    let no_state = || refusal("a generator is three `u64`: a seed, a stream and a position");
    let mut state = state.ok_or_else(no_state)?.cast::<u64>()?;
    let mut bytes = x.flat_mut().ok_or_else(|| refusal("it needs a buffer"))??;
    let (device, len) = (on.device().info(), bytes.len() / element.size);
    if len == 0 {
        return Ok(());
    }

    let is_cpu = device.kind == DeviceKind::Cpu;
    let block = block_for(device, GPU_BLOCK);
    let macros = define(recipe.distribution, 1)
        + &define("ELEMENT", recipe.element)
        + &define("WORDS", recipe.words)
        + &define("CPU", u8::from(is_cpu));
    let file = ("ucl/algo/random.cl", include_str!("kernels/random.cl"));
    let program = Fixed::new(on, file, block, macros)?;
    let packs = len.div_ceil(4 / recipe.words);
    let most = (BLOCKS_PER_MULTIPROCESSOR * device.compute_units).min(device.max_grid[0]).max(1);
    let grain = if is_cpu { CPU_GRAIN } else { block };
    let chunk = packs.div_ceil(most).min(LONGEST_CHUNK).next_multiple_of(grain);
    let sizes = (len as u64, chunk as u32, u32::from(bytes.view().alignment() >= VECTOR_BYTES));
    let sizes = DynArg::all(&sizes);

    on.will_overwrite(&mut bytes)?;
    let stored = DynType::scalar(element.real().unwrap_or_else(|| unsigned(element.size)));
    let mut args = vec![DynArg::view_mut(&mut bytes, stored.data_type())?, sizes[0]];
    for number in &numbers {
        args.push(DynArg::typed(number, stored)?);
    }
    // SAFETY: the kernels stay within `len` elements and the three words of the state.
    unsafe {
        let read = (state.view(),);
        let all = [&DynArg::all(&read), &args, &sizes[1..]].concat();
        program.launch(on, "algo_fill", packs.div_ceil(chunk), &all)?;
        args.insert(0, DynArg::output(&mut state));
        program.launch(on, "algo_advance", 1, &args)
    }
}

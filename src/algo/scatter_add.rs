//! Adding floats to cells by their indices, with sums whose bits no order changes.

use std::sync::LazyLock;

use super::fixed::Fixed;
use super::function::Function;
use super::operand::{Element, refusal};
use super::operator::{Integer, Op, Real, Rule};
use super::reduce::Reduction;
use super::streams::Rows;
use super::text::define;
use crate::{
    Buffer, DeviceKind, DynArg, DynBuffer, DynType, Error, ErrorKind, Memory, MemoryMut, Queue,
    Result, Scalar, Submit, ViewMut,
};

const FILE: (&str, &str) = ("ucl/algo/scatter_add.cl", include_str!("kernels/scatter_add.cl"));

/// `UCL_SCATTER_CELLS` of `<ucl/scatter.h>`. Two words for each cell follow.
const HEAD_WORDS: usize = 16;

const BLOCK: usize = 256;
const BLOCKS_PER_UNIT: usize = 32;

/// A CPU gets an item for each term, since the host's threads then add to copies of their own. Some
/// OpenCL devices count items in 32 bits.
const MOST_ITEMS: usize = 1 << 31;

static MAGNITUDE: LazyLock<Function> = LazyLock::new(|| Function::new("x", "fabs(x)"));

/// Cells that kernels add floats to with `<ucl/scatter.h>`. Their sums have the same bits on every
/// backend, and for any order of the terms.
///
/// ```
/// use ucl::Shape;
/// use ucl::algo::Accumulator;
///
/// let source = "#include <ucl/scatter.h>
///     __kernel void deposit(__global ucl_accumulator *density) {
///         ucl_scatter_add_float(density, get_global_id(0) % 2, 0.25f);
///     }";
/// let queue = ucl::open_default()?.queue()?;
/// let deposit = queue.device().program_from_text(source).build()?.kernel("deposit")?;
/// let (mut cells, mut density) = (Accumulator::new(&queue, 2, 0.25)?, queue.zeros::<f32>(2)?);
/// // SAFETY: the header checks each index.
/// unsafe { queue.launch(&deposit, Shape::exact(7), (cells.arg(),))? };
/// cells.take(&queue, &mut density)?;
/// assert_eq!(queue.download(&density)?, [1.0, 0.75]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Debug)]
pub struct Accumulator(Buffer<i64>);

impl Accumulator {
    /// `len` cells of 0, for terms whose magnitude is at most `limit`. Each term is rounded to a
    /// multiple of the limit's last bit. Their sums are exact, and may be far greater than the limit.
    pub fn new(queue: &Queue, len: usize, limit: f64) -> Result<Self> {
        if !(limit > 0.0 && limit.is_finite()) {
            let message = format!("its limit has to be positive and finite, not {limit:?}");
            return Err(blame(Error::new(ErrorKind::Invalid, message)));
        }
        let mut words = queue.zeros(len.saturating_mul(2).saturating_add(HEAD_WORDS))?;
        let exponent = (limit.to_bits() >> (f64::MANTISSA_DIGITS - 1)).max(1);
        queue.write(&[len as i64, exponent as i64], &mut words.slice_mut(..2)?)?;
        Ok(Self(words))
    }

    /// The argument for a `__global ucl_accumulator *`.
    pub fn arg(&mut self) -> ViewMut<'_, i64> {
        self.0.view_mut()
    }

    /// Sets `sums` to the cells, each rounded once, and clears those. It takes a queue or a graph.
    ///
    /// `sums` and the next wait fail if, since the last time, an index was out of range or a term was
    /// not finite or beyond the limit, or if a sum does not fit `T`.
    pub fn take<T: Real>(
        &mut self,
        on: &impl Submit,
        sums: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        submit_take(on, DynArg::output(&mut self.0), DynArg::output(sums))
    }
}

/// Its words, for [`dynamic::take`](super::dynamic::take).
impl From<Accumulator> for DynBuffer {
    fn from(accumulator: Accumulator) -> Self {
        accumulator.0.into()
    }
}

/// Adds each `x[i]` to `output[indices[i]]`, on a queue or in a graph, with the same bits on every
/// backend and for any order. It is an [`Accumulator`] whose limit is the largest term, so a term
/// below 2⁻⁵³ of that is lost, whichever cell it goes to.
///
/// If an index is out of range, a term is not finite or a sum does not fit, `output` and the next
/// wait fail.
pub fn scatter_add<T: Real, I: Integer>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    indices: &impl Memory<Element = I>,
    output: &mut impl MemoryMut<Element = T>,
) -> Result<()> {
    submit_scatter_add(on, [DynArg::input(x), DynArg::input(indices), DynArg::output(output)])
}

pub(super) fn submit_take(on: &impl Submit, words: DynArg<'_>, sums: DynArg<'_>) -> Result<()> {
    let submit = || {
        let (own, len) = (Rows::of("accumulator", &words)?, Rows::of("sums", &sums)?.len());
        let is_whole = Element::from(words.data_type()) == Element::of::<i64>() && own.gap == 0;
        let cells = own.len().checked_sub(HEAD_WORDS).filter(|it| is_whole && it % 2 == 0);
        let cells = cells.ok_or_else(|| refusal(NO_ACCUMULATOR))? / 2;
        if len != cells {
            return Err(refusal(format!("`sums` has {len} elements, but there are {cells} cells")));
        } else if words.overlaps(&sums) {
            return Err(refusal("`sums` overlaps the accumulator"));
        }
        Kernels::new(on, real("sums", sums)?, None)?.take(words, sums, false)
    };
    submit().map_err(blame)
}

pub(super) fn submit_scatter_add(on: &impl Submit, args: [DynArg<'_>; 3]) -> Result<()> {
    let submit = || {
        let [x, indices, output] = args;
        let (term, index) = (real("x", x)?, Element::from(indices.data_type()));
        let mistyped = || refusal(format!("`indices` has to hold integers, not {index}"));
        let index = index.integer().ok_or_else(mistyped)?;
        let (terms, places) = (Rows::of("x", &x)?, Rows::of("indices", &indices)?);
        let (count, len) = (terms.len(), Rows::of("output", &output)?.len());
        if real("output", output)? != term {
            return Err(refusal("`x` and `output` differ in type"));
        } else if places.len() != count {
            let found = places.len();
            return Err(refusal(format!("`indices` has {found} elements, but `x` has {count}")));
        } else if output.overlaps(&x) || output.overlaps(&indices) {
            return Err(refusal("`output` overlaps an input; copy that first"));
        }
        let (kernels, term) = (Kernels::new(on, term, Some(index))?, DynType::scalar(term));
        // SAFETY: the first kernel writes the largest term, and the second every word. The third has
        // an index for each term, and checks it against the length that the second wrote.
        unsafe {
            let mut largest = on.uninit::<u8>(term.size())?;
            let mut largest = largest.view_mut();
            let largest = DynArg::view_mut(&mut largest, term.data_type())?;
            let rule = Rule::built_in(Op::Max, term.data_type().into());
            Reduction::new(&MAGNITUDE, &rule, &|it| it).submit(on, vec![x], largest, None)?;

            let mut words = on.uninit::<i64>(HEAD_WORDS + 2 * len)?;
            on.will_overwrite(&mut words)?;
            let (items, words) = (words.len(), DynArg::output(&mut words));
            kernels.launch("algo_prepare", items, &DynArg::all(&(words, len as u64, largest)))?;
            let ([a, b], [c, d]) = (terms.spacing(), places.spacing());
            let args = (words, count as u64, x, a, b, indices, c, d);
            kernels.launch("algo_scatter", count, &DynArg::all(&args))?;
            kernels.take(words, output, true)
        }
    };
    submit().map_err(blame)
}

const NO_ACCUMULATOR: &str = "the buffer is no accumulator, or something else has written it";

fn blame(error: Error) -> Error {
    error.about("scatter-add")
}

fn real(name: &str, arg: DynArg<'_>) -> Result<Scalar> {
    let element = Element::from(arg.data_type());
    element.real().ok_or_else(|| {
        let advice = element.integer().map_or("", |_| "; a weighted histogram adds integers");
        refusal(format!("`{name}` has to hold `f32` or `f64`, not {element}{advice}"))
    })
}

struct Kernels<'a, On> {
    on: &'a On,
    program: Fixed,
    block: usize,
    real: Scalar,
}

impl<'a, On: Submit> Kernels<'a, On> {
    fn new(on: &'a On, real: Scalar, index: Option<Scalar>) -> Result<Self> {
        let device = on.device().info();
        let block = BLOCK.min(device.max_block_items).min(device.max_block[0]);
        let mut macros = define("REAL_BITS", 8 * real.size());
        macros.extend(index.map(|index| define("INDEX", index.kernel_name())));
        Ok(Self { on, program: Fixed::new(on, FILE, block, macros)?, block, real })
    }

    /// # Safety
    /// As for [`Submit::launch`].
    unsafe fn launch(&self, kernel: &str, items: usize, args: &[DynArg<'_>]) -> Result<()> {
        let device = self.on.device().info();
        let most = match device.kind {
            DeviceKind::Cpu => MOST_ITEMS / self.block,
            _ => BLOCKS_PER_UNIT * device.compute_units,
        };
        let most = most.min(device.max_grid[0]);
        // SAFETY: the caller's promise.
        unsafe { self.program.launch(self.on, kernel, items.div_ceil(self.block).min(most), args) }
    }

    /// `words` has a cell for each of the `sums`.
    fn take(&self, words: DynArg<'_>, sums: DynArg<'_>, adds: bool) -> Result<()> {
        let (on, rows, mut output) = (self.on, Rows::of("sums", &sums)?, sums);
        let Some(mut output) = output.byte_rows_mut() else { return Ok(()) };
        let (len, [columns, gap]) = (rows.len(), rows.spacing());
        // SAFETY: it is cleared at once.
        let mut fault = unsafe { on.uninit::<u32>(1)? };
        on.zero(&mut fault)?;
        if !adds {
            on.will_overwrite(&mut output)?;
        }
        let args = (words, len as u64, sums, columns, gap, u32::from(adds), &mut fault);
        // SAFETY: the kernel goes by this length, whatever the words say.
        unsafe { self.launch("algo_take", len.max(1), &DynArg::all(&args))? };
        let faults = [
            (ErrorKind::Overflow, format!("a sum does not fit `{}`", self.real.rust_name())),
            (ErrorKind::Overflow, "a term is beyond the limit; give a greater one".into()),
            (ErrorKind::Invalid, "a term is a NaN or infinite".into()),
            (ErrorKind::Invalid, format!("an index is outside the {len} cells")),
            (ErrorKind::Invalid, NO_ACCUMULATOR.into()),
        ];
        let errors = faults.map(|(kind, message)| blame(Error::new(kind, message)));
        on.fail_by_code(&fault, &mut output, errors.into())
    }
}

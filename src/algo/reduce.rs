//! Combining all elements into one value.

use super::algorithm::Algorithm;
use super::call::{Blame, Call};
use super::check::Checks;
use super::function::Function;
use super::operand::{Element, refusal};
use super::operator::{Operator, Rule, SumWords};
use super::tiling::{COUNTER_WORDS, CPU_GRAIN, Chunks, Style, require_state};
use crate::{
    Args, Buffer, DataType, DynArg, DynBuffer, DynType, MemoryKind, MemoryMut, Null, Pod, Queue,
    Result, Source, Submit, ViewMut,
};

/// Many short chunks keep a CPU's running sums short, and so accurate.
const MOST_CPU_CHUNKS: usize = 1 << 14;

/// No strand of `kernels/reduce_cpu.cl` then has more terms than an exact partial sum can hold.
const LONGEST_CPU_CHUNK: usize = 1 << 20;

const FLAG_BYTES: usize = size_of::<u32>();

/// Enough to even out the multiprocessors, and few enough for one block to combine quickly.
const CHUNKS_PER_MULTIPROCESSOR: usize = 32;

/// As many blocks of `kernels/reproducible.cl` as a multiprocessor holds at once.
const REPRODUCIBLE_CHUNKS_PER_MULTIPROCESSOR: usize = 2;

/// A few for each core even out their speeds.
const REPRODUCIBLE_CHUNKS_PER_CORE: usize = 8;

/// On a CPU, no cell of that kernel's table then overflows.
const LONGEST_REPRODUCIBLE_CHUNK: usize = 1 << 26;

/// An expression that is evaluated once for each element, and an [`Operator`] that combines its
/// values. The parameters are as for a [`Map`](super::Map), and the expression may assign to
/// `&mut` arguments too.
///
/// The same arguments give the same bits on every run on one device.
///
/// ```
/// use ucl::algo::{Operator, Reduce};
///
/// let queue = ucl::open_default()?.queue()?;
/// let speeds = queue.upload(&[1.0_f32, 2.0, 3.0])?;
/// let energy = Reduce::<f32>::new("m, v", "m * v * v / 2", Operator::sum());
/// // SAFETY: the expression touches only its own elements.
/// assert_eq!(unsafe { energy.run(&queue, (4.0_f32, &speeds))? }, 28.0);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reduce<T> {
    pub(super) function: Function,
    pub(super) operator: Operator<T>,
}

impl<T: Pod> Reduce<T> {
    /// Combines the values of `expression`, each converted to the operator's type. One that does
    /// not fit an integer type is an error. Mistakes are reported when it runs.
    pub fn new(parameters: &str, expression: &str, operator: Operator<T>) -> Self {
        Self { function: Function::new(parameters, expression), operator }
    }

    /// Sets the source that comes before the expression and the operator.
    #[must_use]
    pub fn with(self, helpers: Source) -> Self {
        Self { function: self.function.with_helpers(helpers), ..self }
    }

    /// Runs it, and waits for the result.
    ///
    /// # Safety
    /// As for [`Map::run`](super::Map::run), for the expression and the operator.
    pub unsafe fn run(&self, queue: &Queue, args: impl Args) -> Result<T> {
        let blame = |error| self.function.blame("reduce", error);
        // SAFETY: the caller's promise.
        unsafe { Reduction::new(&self.function, &self.operator.rule, &blame).value(queue, args) }
    }

    /// Submits it to a queue or graph, and does not wait. `result` has one element.
    ///
    /// # Safety
    /// As for [`Reduce::run`].
    pub unsafe fn run_into(
        &self,
        on: &impl Submit,
        args: impl Args,
        result: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        let blame = |error| self.function.blame("reduce", error);
        let reduction = Reduction::new(&self.function, &self.operator.rule, &blame);
        // SAFETY: the caller's promise.
        unsafe { reduction.submit_to(on, args, result) }
    }
}

/// A reduction, whether its types are known when it is compiled or when it runs. Whoever runs it
/// vouches for the user's code.
pub(super) struct Reduction<'a> {
    function: &'a Function,
    rule: &'a Rule,
    blame: Blame<'a>,
}

impl<'a> Reduction<'a> {
    pub fn new(function: &'a Function, rule: &'a Rule, blame: Blame<'a>) -> Self {
        Self { function, rule, blame }
    }

    pub unsafe fn value<T: Pod>(&self, queue: &Queue, args: impl Args) -> Result<T> {
        require_state(size_of::<T>()).map_err(self.blame)?;
        let (mut value, args) = (T::zeroed(), DynArg::all(&args));
        let bytes = bytemuck::bytes_of_mut(&mut value);
        // SAFETY: the caller's promise.
        unsafe { self.wait_for(queue, args, DynType::of::<T>(), bytes) }.map(|()| value)
    }

    pub unsafe fn submit_to(
        &self,
        on: &impl Submit,
        args: impl Args,
        result: &mut impl MemoryMut,
    ) -> Result<()> {
        let mut result = result.flat_mut().map_err(self.blame)?;
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, DynArg::all(&args), DynArg::output(&mut result), None) }.map(drop)
    }

    /// Sets `value`, which has the size of the result's `element`.
    pub unsafe fn wait_for(
        &self,
        queue: &Queue,
        args: Vec<DynArg<'_>>,
        element: DynType,
        value: &mut [u8],
    ) -> Result<()> {
        if self.rule.checked_value().or(self.rule.checked_sum()).is_none() {
            // SAFETY: it is read only after it is written, and the caller vouches for the code.
            unsafe {
                let result = DynBuffer::uninit(queue, MemoryKind::Device, element, 1)?;
                self.submit(queue, args, result.arg_mut(), None)?;
                return queue.read(&result, value);
            }
        }
        // The flag lies behind the result, so that one read fetches both. A narrow result ends a word.
        let end = value.len().next_multiple_of(FLAG_BYTES);
        let start = end - value.len();
        // SAFETY: only what the kernels write is read.
        let mut both = unsafe { queue.uninit::<u8>(end + FLAG_BYTES)? };
        let (mut result, flag) = both.view_mut().split_at(end)?;
        let mut result = result.slice_mut(start..)?;
        let result = DynArg::view_mut(&mut result, element.data_type())?;
        // SAFETY: the caller's promise.
        let checks = unsafe { self.submit(queue, args, result, Some(flag.cast()?))? };
        let written = start..end + if checks.has_any() { FLAG_BYTES } else { 0 };
        let mut bytes = [0; size_of::<[u64; 16]>() + FLAG_BYTES];
        queue.read(&both.slice(written.clone())?, &mut bytes[written])?;
        if bytes[end..].iter().any(|&byte| byte != 0) {
            return Err((self.blame)(checks.error()));
        }
        value.copy_from_slice(&bytes[start..end]);
        Ok(())
    }

    /// Gives what the kernels check. If the caller lends the `flag`, a failure is the caller's to find.
    pub unsafe fn submit(
        &self,
        on: &impl Submit,
        args: Vec<DynArg<'_>>,
        result: DynArg<'_>,
        mut flag: Option<ViewMut<'_, u32>>,
    ) -> Result<Checks> {
        let submit = || {
            let mut output = result;
            let mut output = one_element("result", &mut output, self.rule.result())?;
            let algorithm = Algorithm::Reduce(self.rule.clone());
            let flag = flag.as_mut().map(|flag| flag.view_mut());
            let mut call = Call::new(on, self.function, algorithm, args, &[result], flag)?;
            on.will_overwrite(&mut output)?;
            let passes = if self.rule.is_reproducible() { reduce_exactly } else { reduce };
            // SAFETY: the caller's promise.
            unsafe { passes(&mut call, result)? };
            call.flag.enforce(on, &mut output, || (self.blame)(call.checks.error()))?;
            Ok(call.checks)
        };
        submit().map_err(self.blame)
    }
}

/// Submits the passes of a reduction.
///
/// # Safety
/// The user's code has no undefined behaviour, and `result` has an element.
unsafe fn reduce(call: &mut Call<'_, impl Submit>, result: DynArg<'_>) -> Result<()> {
    let (on, len) = (call.on, call.len as u64);
    let most = match call.tiling.style {
        // Rows of one element would give all their terms to one strand.
        Style::Cpu if call.tiling.gaps > 0 => call.len.div_ceil(CPU_GRAIN),
        Style::Cpu => MOST_CPU_CHUNKS.max(call.len.div_ceil(LONGEST_CPU_CHUNK)),
        _ => CHUNKS_PER_MULTIPROCESSOR * on.device().info().compute_units,
    };
    // SAFETY: the kernels stay within `len` elements and the room for totals, read only the
    // totals that were written, and leave the counter zero. The caller vouches for the code.
    unsafe {
        if call.tiling.style == Style::Warps {
            let workspace = on.workspace()?;
            let room = (workspace.len() - COUNTER_WORDS) * size_of::<u32>() / call.state_size;
            let chunks = call.tiling.chunks(call.len, most.min(room));
            let more = (len, chunks.len, Null, result, workspace);
            return call.launch("algo_reduce", chunks.count, &DynArg::all(&more));
        }
        let chunks = call.tiling.chunks(call.len, most);
        if chunks.count == 1 {
            let more = (len, chunks.len, Null, result, Null);
            return call.launch("algo_reduce", 1, &DynArg::all(&more));
        }
        with_scratch(on, chunks.count, call.state_size, |totals| {
            reduce_chunks(call, chunks, totals)?;
            let args = (totals, chunks.count as u32, result);
            call.launch_alone("algo_conclude", 1, &DynArg::all(&args))
        })
    }
}

/// Submits the passes of a reproducible sum.
///
/// # Safety
/// As for [`reduce`].
unsafe fn reduce_exactly(call: &mut Call<'_, impl Submit>, result: DynArg<'_>) -> Result<()> {
    let each = match call.tiling.style {
        Style::Cpu => REPRODUCIBLE_CHUNKS_PER_CORE,
        _ => REPRODUCIBLE_CHUNKS_PER_MULTIPROCESSOR,
    };
    let most = each * call.on.device().info().compute_units;
    let most = most.max(call.len.div_ceil(LONGEST_REPRODUCIBLE_CHUNK));
    let chunks = call.tiling.chunks(call.len, most);
    // SAFETY: the first kernel stays within `len` elements, and writes every total.
    unsafe {
        let mut totals = call.on.uninit(chunks.count * SumWords::LEN)?;
        call.on.will_overwrite(&mut totals)?;
        let more = (call.len as u64, chunks.len, &mut totals);
        call.launch("algo_reduce", chunks.count, &DynArg::all(&more))?;
        conclude_exactly(call, &totals, result)
    }
}

/// Adds up the [`SumWords`] in `totals`, and rounds them if `result` is a float.
///
/// # Safety
/// The call is of a reproducible sum, and `result` has an element.
pub(super) unsafe fn conclude_exactly(
    call: &mut Call<'_, impl Submit>,
    totals: &Buffer<i64>,
    mut result: DynArg<'_>,
) -> Result<()> {
    let count = (totals.len() / SumWords::LEN) as u32;
    // SAFETY: the kernel reads `count` totals, and writes only the output that it is told to.
    let mut launch = |args: &[DynArg<'_>]| unsafe { call.launch_alone("algo_conclude", 1, args) };
    if Element::from(result.data_type()).real().is_some() {
        return launch(&DynArg::all(&(totals, count, 1_u32, Null, result)));
    }
    let words = one_element("result", &mut result, Element::of::<SumWords>())?.cast::<i64>()?;
    launch(&DynArg::all(&(totals, count, 0_u32, words, Null)))
}

/// Lends a buffer for `count` totals, as an argument.
///
/// # Safety
/// No total is read before it is written.
pub(super) unsafe fn with_scratch(
    on: &impl Submit,
    count: usize,
    state_size: usize,
    then: impl FnOnce(DynArg<'_>) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let mut bytes = unsafe { on.uninit::<u8>(count * state_size)? };
    // A graph's keeps what its last replay made of failed data.
    on.will_overwrite(&mut bytes)?;
    let total = DataType::Record { size: state_size, align: 1 };
    then(DynArg::view_mut(&mut bytes.view_mut(), total)?.cast())
}

/// Writes the total of each of several chunks.
///
/// # Safety
/// The user's code has no undefined behaviour, and `totals` has room.
pub(super) unsafe fn reduce_chunks(
    call: &mut Call<'_, impl Submit>,
    chunks: Chunks,
    totals: DynArg<'_>,
) -> Result<()> {
    let more = (call.len as u64, chunks.len, totals, Null, Null);
    // SAFETY: the kernel stays within `len` elements and one total per block.
    unsafe { call.launch("algo_reduce", chunks.count, &DynArg::all(&more)) }
}

/// The bytes of an output, which has to be one `element`.
pub(super) fn one_element<'a>(
    what: &str,
    output: &'a mut DynArg<'_>,
    element: Element,
) -> Result<ViewMut<'a, u8>> {
    let passed = Element::from(output.data_type());
    let bytes =
        output.flat_mut().ok_or_else(|| refusal(format!("the {what} needs a buffer")))??;
    if passed != element {
        let name = element.name().unwrap_or_else(|| format!("struct of {} bytes", element.size));
        return Err(refusal(format!("the {what} is a `{name}`, but its buffer has another type")));
    }
    match bytes.len() / element.size {
        1 => Ok(bytes),
        len => Err(refusal(format!(
            "the {what} is one element, but its buffer has {len}; pass a view of one"
        ))),
    }
}

//! Code that runs once for each element.

use super::algorithm::Algorithm;
use super::call::Call;
use super::function::Function;
use super::tiling::Style;
use crate::{Args, DynArg, Pod, Queue, Result, Source, Submit};

/// A few chunks per core even out their speeds.
const CHUNKS_PER_CORE: usize = 8;

/// Keeps the number of items within 32 bits, which is all that some OpenCL devices count.
const MOST_ITEMS: usize = 1 << 31;

/// Statements that run for each element of some buffers. It belongs to no device, takes its types
/// from the arguments of each call, and is cheap to clone.
///
/// | Parameter | Argument | In the code |
/// |---|---|---|
/// | `x` | `&buffer` | element `i`, to read |
/// | `x` | `&mut buffer` | element `i`, to read and assign |
/// | `x` | a number, vector or struct | that value |
/// | `x[]` | a buffer of any length | a pointer to all of it |
///
/// A type before the name, as in `float x`, is checked. A struct needs one. The index `i` is a
/// `long`.
///
/// ```
/// use ucl::algo::Map;
///
/// let queue = ucl::open_default()?.queue()?;
/// let ramp = Map::new("x, y, slope", "y = x + slope * i");
/// // SAFETY: the code touches only its own elements.
/// let y: Vec<f32> = unsafe { ramp.apply(&queue, &[1, 2, 3], (0.5_f32,))? };
/// assert_eq!(y, [1.0, 2.5, 4.0]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Map(Function);

impl Map {
    /// `code` in the portable language, over a list of `parameters` with commas between them.
    /// Mistakes in either are reported when it runs.
    pub fn new(parameters: &str, code: &str) -> Self {
        Self(Function::new(parameters, code))
    }

    /// Sets the source that comes before the code, with its functions, types, defines and options.
    /// Its files are read when this map first runs.
    #[must_use]
    pub fn with(self, helpers: Source) -> Self {
        Self(self.0.with_helpers(helpers))
    }

    /// Submits it to a queue or graph, with a tuple of one argument per parameter.
    ///
    /// # Safety
    /// The code has no undefined behaviour. Above all, it stays within each `[]` buffer.
    pub unsafe fn run(&self, on: &impl Submit, args: impl Args) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, DynArg::all(&args)) }.map_err(|error| self.0.blame("map", error))
    }

    /// Uploads `input` for the first parameter, and returns what the code assigns to the second,
    /// which starts as zero. `rest` is a tuple for the other parameters.
    ///
    /// # Safety
    /// As for [`Map::run`].
    pub unsafe fn apply<T: Pod, U: Pod>(
        &self,
        queue: &Queue,
        input: &[T],
        rest: impl Args,
    ) -> Result<Vec<U>> {
        let (input, mut output) = (queue.upload(input)?, queue.zeros(input.len())?);
        let ends = (&input, &mut output);
        // SAFETY: the caller's promise.
        unsafe { self.run(queue, &[DynArg::all(&ends), DynArg::all(&rest)].concat()[..])? };
        queue.download(&output)
    }

    pub(super) unsafe fn submit(&self, on: &impl Submit, args: Vec<DynArg<'_>>) -> Result<()> {
        let mut call = Call::new(on, &self.0, Algorithm::Map, args, &[], None)?;
        let device = on.device().info();
        let most = match call.tiling.style {
            Style::Cpu => CHUNKS_PER_CORE * device.compute_units,
            _ => device.max_grid[0].min(MOST_ITEMS / call.tiling.block),
        };
        let chunks = call.tiling.chunks(call.len, most);
        let (blocks, sizes) = (chunks.count.min(call.len), (call.len as u64, chunks.len));
        // SAFETY: the kernel stays within `len` elements, and the caller vouches for the code.
        unsafe { call.launch("algo_map", blocks, &DynArg::all(&sizes)) }
    }
}

//! Running totals.

use super::algorithm::Algorithm;
use super::call::{Blame, Call};
use super::function::Function;
use super::operator::{Operator, Rule};
use super::reduce::{reduce_chunks, with_scratch};
use super::tiling::Style;
use crate::{Args, DynArg, Null, Pod, Result, Source, Submit};

/// In two passes, each block combines the totals of all chunks before its own.
const MOST_CHUNKS: usize = 1024;

/// How many totals of one level make one of the next, in `kernels/look_back.cl`.
const RADIX: usize = 32;

/// An expression over each element, and an [`Operator`] that combines its values so far.
///
/// The parameters are as for a [`Map`](super::Map). Exactly one argument is `&mut`, and receives the
/// results; the expression may read it, which makes the scan work in place. The expression may be
/// evaluated twice for an element.
///
/// The same arguments give the same bits on every run on one device.
///
/// ```
/// use ucl::algo::{Operator, Scan};
///
/// let queue = ucl::open_default()?.queue()?;
/// let mut x = queue.upload(&[1, -5, 2, 7])?;
/// let peak = Scan::<i32>::new("x", "abs(x)", Operator::max());
/// // SAFETY: the expression touches only its own element.
/// unsafe { peak.inclusive(&queue, (&mut x,))? };
/// assert_eq!(queue.download(&x)?, [1, 5, 5, 7]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scan<T> {
    function: Function,
    operator: Operator<T>,
}

impl<T: Pod> Scan<T> {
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

    /// Submits it to a queue or graph. Result `i` combines the values up to and with `i`.
    ///
    /// # Safety
    /// As for [`Map::run`](super::Map::run), for the expression and the operator.
    pub unsafe fn inclusive(&self, on: &impl Submit, args: impl Args) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, args, false) }
    }

    /// Submits it to a queue or graph. Result `i` combines the values before `i`, so the first is
    /// the operator's identity.
    ///
    /// # Safety
    /// As for [`Scan::inclusive`].
    pub unsafe fn exclusive(&self, on: &impl Submit, args: impl Args) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.submit(on, args, true) }
    }

    unsafe fn submit(&self, on: &impl Submit, args: impl Args, is_exclusive: bool) -> Result<()> {
        let (rule, blame) =
            (self.operator.rule.clone(), |error| self.function.blame("scan", error));
        // SAFETY: the caller's promise.
        unsafe { submit(on, (&self.function, rule), DynArg::all(&args), is_exclusive, &blame) }
    }
}

/// # Safety
/// The user's code has no undefined behaviour.
pub(super) unsafe fn submit(
    on: &impl Submit,
    (function, rule): (&Function, Rule),
    args: Vec<DynArg<'_>>,
    is_exclusive: bool,
    blame: Blame<'_>,
) -> Result<()> {
    let submit = || {
        let algorithm = Algorithm::Scan { rule, is_exclusive };
        let mut output = args.iter().copied().find(DynArg::is_mutable);
        let mut call = Call::new(on, function, algorithm, args, &[], None)?;
        // SAFETY: the caller's promise.
        unsafe { scan(&mut call, &[])? };
        let Some(mut output) = output.as_mut().and_then(DynArg::byte_rows_mut) else {
            return Ok(());
        };
        call.flag.enforce(on, &mut output, || blame(call.checks.error()))
    };
    submit().map_err(blame)
}

/// Submits the passes of a scan. `sink` is what `kernels/emit.cl` takes besides the user's arguments.
///
/// # Safety
/// The user's code has no undefined behaviour, and `sink` is as that file describes.
pub(super) unsafe fn scan(call: &mut Call<'_, impl Submit>, sink: &[DynArg<'_>]) -> Result<()> {
    let is_one_pass = call.tiling.style == Style::Warps;
    let chunks = call.tiling.chunks(call.len, if is_one_pass { usize::MAX } else { MOST_CHUNKS });
    let (on, state_size) = (call.on, call.state_size);
    let launch = |call: &mut Call<'_, _>, scratch: &[DynArg<'_>]| {
        let sizes = (call.len as u64, chunks.len);
        let more = [sink, &DynArg::all(&sizes), scratch].concat();
        // SAFETY: the kernel stays within `len` elements, and its scratch memory is sized below.
        unsafe { call.launch("algo_scan", chunks.count.min(call.len), &more) }
    };
    if chunks.count == 1 {
        launch(call, &DynArg::all(&(Null,)))
    } else if is_one_pass {
        // SAFETY: it is filled before it is read.
        let mut board = unsafe { on.uninit(board_len(chunks.count, state_size))? };
        on.fill(&mut board, 0_u64)?;
        launch(call, &DynArg::all(&(&mut board,)))
    } else {
        // SAFETY: the first pass writes every total, and the caller vouches for the code.
        unsafe {
            with_scratch(on, chunks.count, state_size, |totals| {
                reduce_chunks(call, chunks, totals)?;
                launch(call, &[totals])
            })
        }
    }
}

/// The words of the board in `kernels/look_back.cl`: a row for the counter, then whole rows of
/// totals for each level.
fn board_len(tiles: usize, state_size: usize) -> usize {
    let rows_above = |&rows: &usize| (rows > 1).then(|| rows.div_ceil(RADIX));
    let rows: usize = std::iter::successors(Some(tiles.div_ceil(RADIX)), rows_above).sum();
    (1 + rows) * RADIX * state_size.div_ceil(size_of::<u32>())
}

//! The transform as its user describes it, and the checks of a call's memory.

use std::sync::Arc;

use super::options::{Direction, Method, Norm};
use super::plan::{Choice, Plan};
use super::problem::{Problem, Sample, refusal};
use crate::{
    Buffer, DataType, DynBuffer, MatrixView, MatrixViewMut, Memory, MemoryMut, Result, Submit,
    View, data_type,
};

/// A Fourier transform over one to three axes, by NumPy's conventions.
///
/// The types of the memory say the rest. A signal of `f32` or `f64` is real, and its spectrum has
/// `n / 2 + 1` elements along the last axis. A complex number is a `[f32; 2]`, a `Float2`, a `Complex32`,
/// or the same of `f64`. Memory with room for several signals is a batch.
///
/// No call waits, and none changes its input. Each queue and graph keeps its last 32 plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fft {
    lengths: [usize; 3],
    axes: usize,
    norm: Norm,
    method: Method,
}

impl Fft {
    /// The lengths of one signal's axes, the slowest first: `[rows, columns]`.
    pub fn new(lengths: impl AsRef<[usize]>) -> Self {
        let (given, mut lengths) = (lengths.as_ref(), [1; 3]);
        lengths.iter_mut().rev().zip(given.iter().rev()).for_each(|(own, given)| *own = *given);
        Self { lengths, axes: given.len(), norm: Norm::default(), method: Method::default() }
    }

    /// The same with another scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// The same by another method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Submits NumPy's `fftn` to a queue or graph, or its `rfftn` if the signal is real.
    pub fn forward<S: Memory, M: MemoryMut>(
        self,
        on: &impl Submit,
        signal: &S,
        spectrum: &mut M,
    ) -> Result<()> {
        let from = (signal.byte_rows(), data_type::<S::Element>());
        let to = (spectrum.byte_rows_mut(), data_type::<M::Element>());
        self.submit(on, Direction::Forward, Some(from), to)
    }

    /// Submits NumPy's `ifftn`, or its `irfftn` if the signal is real.
    pub fn inverse<M: Memory, S: MemoryMut>(
        self,
        on: &impl Submit,
        spectrum: &M,
        signal: &mut S,
    ) -> Result<()> {
        let from = (spectrum.byte_rows(), data_type::<M::Element>());
        let to = (signal.byte_rows_mut(), data_type::<S::Element>());
        self.submit(on, Direction::Inverse, Some(from), to)
    }

    /// Replaces complex numbers with their transform.
    pub fn in_place<M: MemoryMut>(
        self,
        on: &impl Submit,
        direction: Direction,
        data: &mut M,
    ) -> Result<()> {
        self.submit(on, direction, None, (data.byte_rows_mut(), data_type::<M::Element>()))
    }

    /// Any of those, for memory that is typed at run time. `to` may be `from` itself.
    pub fn run_dynamic(
        self,
        on: &impl Submit,
        direction: Direction,
        from: &DynBuffer,
        to: &DynBuffer,
    ) -> Result<()> {
        if from != to && from.arg().overlaps(&to.arg()) {
            let message =
                "the output overlaps the input; only complex numbers can replace themselves";
            return Err(refusal(message).about("fft"));
        }
        let from = (from != to).then(|| (from.byte_rows(), from.element().data_type()));
        self.submit(on, direction, from, (to.clone().byte_rows_mut(), to.element().data_type()))
    }

    /// Makes the plans of both directions now, for `batch` signals of that type, and tells what
    /// computes them. [`data_type`] gives a Rust type's.
    pub fn plan(self, on: &impl Submit, signal: DataType, batch: usize) -> Result<Choice> {
        let plan = |direction| {
            let problem = self.problem(direction, Sample::new(signal, "the signal")?)?;
            kept_plan(on, Problem { batch: batch.max(1), ..problem })
        };
        let plans = plan(Direction::Inverse).and_then(|_| plan(Direction::Forward));
        plans.map(|plan| plan.choice.clone()).map_err(|error| error.about("fft"))
    }

    /// That of one signal.
    fn problem(self, direction: Direction, signal: Sample) -> Result<Problem> {
        let Self { mut lengths, axes, norm, method } = self;
        if !(1..=3).contains(&axes) {
            return Err(refusal(format!("it takes 1 to 3 lengths, not {axes}")));
        }
        Problem::check_lengths(lengths)?;
        if lengths[1] == 1 {
            lengths.swap(0, 1);
        }
        Ok(Problem { lengths, batch: 1, signal, direction, norm, method })
    }

    fn submit(
        self,
        on: &impl Submit,
        direction: Direction,
        from: Option<(MatrixView<'_, u8>, DataType)>,
        (to, to_type): (MatrixViewMut<'_, u8>, DataType),
    ) -> Result<()> {
        let (input, output) =
            (from.unwrap_or((to.byte_rows(), to_type)), (to.byte_rows(), to_type));
        let problem = self.check(direction, input, output);
        let submit = |problem: Problem| match problem.batch {
            0 => Ok(()),
            _ => run(on, &problem, from.map(|it| it.0), to),
        };
        problem.and_then(submit).map_err(|error| error.about("fft"))
    }

    fn check(
        self,
        direction: Direction,
        (from, from_type): (MatrixView<'_, u8>, DataType),
        (to, to_type): (MatrixView<'_, u8>, DataType),
    ) -> Result<Problem> {
        let input = ("the input", from, Sample::new(from_type, "the input")?);
        let output = ("the output", to, Sample::new(to_type, "the output")?);
        let (signal, spectrum) =
            if direction == Direction::Forward { (input, output) } else { (output, input) };
        if spectrum.2 != signal.2.complex() {
            let (name, real) = (spectrum.0, if signal.2.is_double { "f64" } else { "f32" });
            return Err(refusal(format!("{name} has to hold complex numbers of `{real}`")));
        }
        let one = self.problem(direction, signal.2)?;
        let lengths = &self.lengths[3 - self.axes..];
        let count = |(name, bytes, sample): (&str, MatrixView<'_, u8>, Sample), row: usize| {
            let (rows, columns) = (bytes.rows(), bytes.columns() / sample.size());
            let (len, each) = (rows * columns, one.rows() * row);
            if !len.is_multiple_of(each) {
                Err(format!(
                    "{name} has {len} elements, but each transform of {lengths:?} takes {each}"
                ))
            } else if rows > 1 && columns > 1 && !columns.is_multiple_of(row) {
                Err(format!(
                    "{name} has rows of {columns}, but the lengths {lengths:?} take rows of {row}"
                ))
            } else {
                Ok(len / each)
            }
        };
        let batch = count(signal, one.lengths[2]).map_err(refusal)?;
        match count(spectrum, one.modes()).map_err(refusal)? {
            other if other == batch => Ok(Problem { batch, ..one }),
            other => Err(refusal(format!(
                "{} holds {batch} transforms of {lengths:?}, but {} holds {other}",
                signal.0, spectrum.0
            ))),
        }
    }
}

fn kept_plan(on: &impl Submit, problem: Problem) -> Result<Arc<Plan>> {
    on.kept(problem, |queue| Plan::new(queue, &problem))
}

/// Memory with gaps between its rows, or that is not aligned for complex numbers, goes through a copy.
fn run(
    on: &impl Submit,
    problem: &Problem,
    from: Option<MatrixView<'_, u8>>,
    mut to: MatrixViewMut<'_, u8>,
) -> Result<()> {
    let plan = kept_plan(on, *problem)?;
    let suits = |view: &View<'_, u8>| view.alignment() >= problem.signal.complex().size();
    // SAFETY: a copy or the transform fills each of these before it is read.
    let like = |rows: MatrixView<'_, u8>| unsafe { on.uninit::<u8>(rows.rows() * rows.columns()) };
    let copy_of = |rows: MatrixView<'_, u8>| -> Result<Buffer<u8>> {
        let mut copy = like(rows)?;
        on.copy(&rows, &mut copy).map(|()| copy)
    };
    let copy;
    let input = match from.as_ref().map(|rows| (rows, rows.flat().ok().filter(suits))) {
        Some((rows, None)) => {
            copy = copy_of(*rows)?;
            Some(copy.view())
        }
        other => other.and_then(|it| it.1),
    };
    // SAFETY: the sizes are the problem's, and all is aligned.
    unsafe {
        if to.flat().is_ok_and(|view| suits(&view)) {
            return plan.steps.run(on, input, to.flat_mut()?);
        }
        let mut output =
            if from.is_some() { like(to.byte_rows()) } else { copy_of(to.byte_rows()) }?;
        plan.steps.run(on, input, output.view_mut())?;
        on.copy(&output, &mut to)
    }
}

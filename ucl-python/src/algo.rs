//! The algorithms. None waits: Python reads their results as it does any array.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ucl::algo::dynamic::{self, Op, Operator, Reduce, Scan};
use ucl::algo::{Axis, Compact, Map};

use crate::argument::Argument;
use crate::buffer::Buffer;
use crate::error::{Result, choose};
use crate::program::Source;
use crate::queue::{Target, submit};
use crate::types::Type;

pub fn op(name: &str) -> PyResult<Op> {
    use Op::{ArgMax, ArgMin, Max, Min, Norm, Sum, WrappingSum};
    let all = [
        ("sum", Sum),
        ("wrapping_sum", WrappingSum),
        ("min", Min),
        ("max", Max),
        ("argmin", ArgMin),
        ("argmax", ArgMax),
        ("norm", Norm),
        ("reproducible_sum", Op::ReproducibleSum),
    ];
    choose("the operator", name, &all)
}

#[pyfunction]
pub fn reduce(on: Target<'_>, name: &str, x: &Buffer, result: &Buffer) -> Result<()> {
    let op = op(name)?;
    submit!(on, |on| dynamic::reduce_into(on, op, &x.buffer, &result.buffer))
}

#[pyfunction]
pub fn dot(on: Target<'_>, wraps: bool, x: &Buffer, y: &Buffer, result: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::dot_into(on, wraps, &x.buffer, &y.buffer, &result.buffer))
}

#[pyfunction]
pub fn running_sum(
    on: Target<'_>,
    wraps: bool,
    is_exclusive: bool,
    x: &Buffer,
    sums: &Buffer,
) -> Result<()> {
    submit!(on, |on| dynamic::running_sum(on, wraps, is_exclusive, &x.buffer, &sums.buffer))
}

#[pyfunction]
pub fn compact(
    on: Target<'_>,
    x: &Buffer,
    flags: &Buffer,
    output: &Buffer,
    count: &Buffer,
) -> Result<()> {
    submit!(on, |on| dynamic::compact_into(
        on,
        &x.buffer,
        &flags.buffer,
        &output.buffer,
        &count.buffer
    ))
}

/// A built-in operator's name, or the parameters, expression and identity of another.
#[derive(FromPyObject)]
enum Combination {
    BuiltIn(String),
    Own(String, String, String),
}

impl Combination {
    fn over(self, element: &Type) -> Result<Operator> {
        Ok(match self {
            Self::BuiltIn(name) => Operator::built_in(op(&name)?, element.0)?,
            Self::Own(parameters, code, identity) => {
                Operator::new(&parameters, &code, &identity, element.0)
            }
        })
    }
}

/// One that runs the user's code.
#[pyclass(frozen, module = "ucl._ucl")]
pub struct Algorithm(Kind);

enum Kind {
    Map(Map),
    Reduce(Reduce),
    Scan { scan: Scan, is_exclusive: bool },
    Compact(Compact),
}

/// `$algorithm` with its helpers, if it has any.
macro_rules! with {
    ($algorithm:expr, $helpers:expr) => {
        $helpers.into_iter().fold($algorithm, |it, helpers| it.with(helpers.0.clone()))
    };
}

#[pymethods]
impl Algorithm {
    #[staticmethod]
    fn map(parameters: &str, code: &str, helpers: Option<&Source>) -> Self {
        Self(Kind::Map(with!(Map::new(parameters, code), helpers)))
    }

    #[staticmethod]
    fn reduce(
        parameters: &str,
        code: &str,
        helpers: Option<&Source>,
        operator: Combination,
        element: &Type,
    ) -> Result<Self> {
        Ok(Self(Kind::Reduce(with!(
            Reduce::new(parameters, code, operator.over(element)?),
            helpers
        ))))
    }

    #[staticmethod]
    fn scan(
        parameters: &str,
        code: &str,
        helpers: Option<&Source>,
        operator: Combination,
        element: &Type,
        is_exclusive: bool,
    ) -> Result<Self> {
        let scan = with!(Scan::new(parameters, code, operator.over(element)?), helpers);
        Ok(Self(Kind::Scan { scan, is_exclusive }))
    }

    #[staticmethod]
    fn compact(
        parameters: &str,
        condition: &str,
        helpers: Option<&Source>,
        kept: Option<&str>,
        truncates: bool,
    ) -> Self {
        let compact = with!(Compact::new(parameters, condition), helpers);
        let compact = kept.into_iter().fold(compact, Compact::keeping);
        Self(Kind::Compact(if truncates { compact.truncating() } else { compact }))
    }

    /// `along` is a shape and one of its axes.
    fn run_axis(
        &self,
        on: Target<'_>,
        args: Vec<Bound<'_, Argument>>,
        along: (Vec<usize>, usize),
        results: &Buffer,
    ) -> Result<()> {
        let Kind::Reduce(reduce) = &self.0 else {
            return Err(PyValueError::new_err("only a reduction runs along an axis").into());
        };
        let (args, axis) = (&Argument::all(&args, &[])?[..], Axis::of(&along.0, along.1));
        // SAFETY: Python's users answer for their code.
        unsafe { submit!(on, |on| reduce.run_axis(on, args, axis, &results.buffer)) }
    }

    /// `outputs` are a reduction's result, or a compaction's output and count.
    fn run(
        &self,
        on: Target<'_>,
        args: Vec<Bound<'_, Argument>>,
        outputs: Vec<Bound<'_, Buffer>>,
    ) -> Result<()> {
        let args = &Argument::all(&args, &[])?[..];
        let outputs: Vec<_> = outputs.iter().map(|it| &it.get().buffer).collect();
        // SAFETY: Python's users answer for their code.
        unsafe {
            match (&self.0, &outputs[..]) {
                (Kind::Map(map), []) => submit!(on, |on| map.run(on, args)),
                (Kind::Reduce(reduce), [result]) => {
                    submit!(on, |on| reduce.run_into(on, args, result))
                }
                (Kind::Scan { scan, is_exclusive }, []) => {
                    submit!(on, |on| scan.run(on, args, *is_exclusive))
                }
                (Kind::Compact(it), [output, count]) => {
                    submit!(on, |on| it.run_dyn_into(on, args, output, count))
                }
                _ => Err(PyValueError::new_err("the algorithm has other outputs").into()),
            }
        }
    }
}

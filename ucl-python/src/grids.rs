//! Reductions along an axis, and the scatter-add. None waits.

use pyo3::prelude::*;
use ucl::algo::{Accumulator, Axis, dynamic};

use crate::algo::op;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::queue::{Queue, Target, submit};

/// `along` is a shape and one of its axes.
#[pyfunction]
pub fn reduce_axis(
    on: Target<'_>,
    name: &str,
    x: &Buffer,
    along: (Vec<usize>, usize),
    results: &Buffer,
) -> Result<()> {
    let (op, axis) = (op(name)?, Axis::of(&along.0, along.1));
    submit!(on, |on| dynamic::reduce_axis(on, op, &x.buffer, axis, &results.buffer))
}

#[pyfunction]
pub fn scatter_add(on: Target<'_>, x: &Buffer, indices: &Buffer, output: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::scatter_add(on, &x.buffer, &indices.buffer, &output.buffer))
}

#[pyfunction]
pub fn accumulator(py: Python<'_>, queue: &Queue, len: usize, limit: f64) -> Result<Buffer> {
    let made = py.detach(|| Accumulator::new(&queue.queue, len, limit))?;
    Ok(ucl::DynBuffer::from(made).into())
}

#[pyfunction]
pub fn take(on: Target<'_>, accumulator: &Buffer, sums: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::take(on, &accumulator.buffer, &sums.buffer))
}

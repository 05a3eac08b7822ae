//! Random numbers, and the reproducible sum over several arrays or processes.

use pyo3::prelude::*;
use ucl::algo::SumWords;
use ucl::algo::dynamic::{self, Distribution};

use crate::buffer::Buffer;
use crate::error::Result;
use crate::queue::{Queue, Target, submit};
use crate::types::Type;
use crate::wait::outlast;

fn fill(on: Target<'_>, state: &Buffer, x: &Buffer, from: Distribution) -> Result<()> {
    submit!(on, |on| dynamic::random(on, &state.buffer, &x.buffer, from))
}

#[pyfunction]
pub fn random_integers(
    on: Target<'_>,
    state: &Buffer,
    x: &Buffer,
    least: i128,
    greatest: i128,
) -> Result<()> {
    fill(on, state, x, Distribution::Integers { least, greatest })
}

#[pyfunction]
pub fn random_uniform(
    on: Target<'_>,
    state: &Buffer,
    x: &Buffer,
    low: f64,
    high: f64,
) -> Result<()> {
    fill(on, state, x, Distribution::Uniform { low, high })
}

#[pyfunction]
pub fn random_normal(
    on: Target<'_>,
    state: &Buffer,
    x: &Buffer,
    mean: f64,
    deviation: f64,
) -> Result<()> {
    fill(on, state, x, Distribution::Normal { mean, deviation })
}

#[pyfunction]
pub fn sum_words(py: Python<'_>, queue: &Queue, x: &Buffer) -> Result<[i64; SumWords::LEN]> {
    outlast(py, queue.queue.device(), || queue.queue.pending())?;
    Ok(py.detach(|| dynamic::sum_words(&queue.queue, &x.buffer))?.0)
}

/// Gives the bytes of an `element`.
#[pyfunction]
pub fn round_sum_words(
    py: Python<'_>,
    queue: &Queue,
    words: [i64; SumWords::LEN],
    element: &Type,
) -> Result<Vec<u8>> {
    outlast(py, queue.queue.device(), || queue.queue.pending())?;
    let mut sum = vec![0; element.0.size()];
    py.detach(|| dynamic::round_sum_words(&queue.queue, &SumWords(words), element.0, &mut sum))?;
    Ok(sum)
}

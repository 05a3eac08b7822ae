//! The algorithms that go by bins, segments, keys or indices. None waits.

use pyo3::prelude::*;
use ucl::algo::{Bins, dynamic};

use crate::algo::op;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::queue::{Target, submit};

/// With neither `ends` nor `edges`, the samples are keys.
#[pyfunction]
pub fn histogram(
    on: Target<'_>,
    x: &Buffer,
    ends: Option<(f64, f64)>,
    edges: Option<&Buffer>,
    weights: Option<&Buffer>,
    sums: &Buffer,
) -> Result<()> {
    let bins = match (ends, edges) {
        (Some((low, high)), _) => Bins::Even { low, high },
        (None, Some(edges)) => Bins::Edges(&edges.buffer),
        (None, None) => Bins::Keys,
    };
    let weights = weights.map(|it| &it.buffer);
    submit!(on, |on| dynamic::histogram(on, &x.buffer, bins, weights, &sums.buffer))
}

#[pyfunction]
pub fn reduce_segments(
    on: Target<'_>,
    name: &str,
    x: &Buffer,
    offsets: &Buffer,
    results: &Buffer,
) -> Result<()> {
    let op = op(name)?;
    submit!(on, |on| dynamic::reduce_segments(on, op, &x.buffer, &offsets.buffer, &results.buffer))
}

#[pyfunction]
pub fn scan_segments(
    on: Target<'_>,
    name: &str,
    is_exclusive: bool,
    x: &Buffer,
    offsets: &Buffer,
    results: &Buffer,
) -> Result<()> {
    let (op, x, offsets, results) = (op(name)?, &x.buffer, &offsets.buffer, &results.buffer);
    submit!(on, |on| dynamic::scan_segments(on, op, is_exclusive, x, offsets, results))
}

#[pyfunction]
pub fn unique(on: Target<'_>, keys: &Buffer, output: &Buffer, count: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::unique_into(on, &keys.buffer, &output.buffer, &count.buffer))
}

#[pyfunction]
pub fn reduce_by_key(
    on: Target<'_>,
    name: &str,
    keys: &Buffer,
    x: &Buffer,
    firsts: &Buffer,
    results: &Buffer,
    count: &Buffer,
) -> Result<()> {
    let (op, keys, x) = (op(name)?, &keys.buffer, &x.buffer);
    let (firsts, results, count) = (&firsts.buffer, &results.buffer, &count.buffer);
    submit!(on, |on| dynamic::reduce_by_key_into(on, op, keys, x, firsts, results, count))
}

#[pyfunction]
pub fn lower_bound(on: Target<'_>, sorted: &Buffer, x: &Buffer, places: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::lower_bound(on, &sorted.buffer, &x.buffer, &places.buffer))
}

#[pyfunction]
pub fn upper_bound(on: Target<'_>, sorted: &Buffer, x: &Buffer, places: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::upper_bound(on, &sorted.buffer, &x.buffer, &places.buffer))
}

#[pyfunction]
pub fn gather(on: Target<'_>, x: &Buffer, indices: &Buffer, output: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::gather(on, &x.buffer, &indices.buffer, &output.buffer))
}

#[pyfunction]
pub fn scatter(on: Target<'_>, x: &Buffer, indices: &Buffer, output: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::scatter(on, &x.buffer, &indices.buffer, &output.buffer))
}

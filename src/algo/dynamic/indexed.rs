//! The algorithms that go by bins, segments, keys or indices.

use crate::algo::histogram::{self, Bins};
use crate::algo::operator::Op;
use crate::algo::scatter_add::{submit_scatter_add, submit_take};
use crate::algo::{by_key, indexing, segments};
use crate::{DynBuffer, Queue, Result, Submit};

/// Sets `sums` to the number of samples in each bin, or to the sum of their `weights`. Edges have the
/// type of `x`, or are `f64`.
pub fn histogram(
    on: &impl Submit,
    x: &DynBuffer,
    bins: Bins<&DynBuffer>,
    weights: Option<&DynBuffer>,
    sums: &DynBuffer,
) -> Result<()> {
    let args =
        Vec::from_iter([x.arg(), sums.arg_mut()].into_iter().chain(weights.map(DynBuffer::arg)));
    histogram::submit(on, bins.map(|edges| edges.arg()), &args[..])
}

/// Sets `results[s]` to the reduction of `x[offsets[s]..offsets[s + 1]]`.
pub fn reduce_segments(
    on: &impl Submit,
    op: Op,
    x: &DynBuffer,
    offsets: &DynBuffer,
    results: &DynBuffer,
) -> Result<()> {
    segments::submit_reduction(on, op, (x.arg(), offsets.arg(), results.arg_mut()))
}

/// Submits an inclusive or exclusive scan of each segment. `results` may be `x` itself.
pub fn scan_segments(
    on: &impl Submit,
    op: Op,
    is_exclusive: bool,
    x: &DynBuffer,
    offsets: &DynBuffer,
    results: &DynBuffer,
) -> Result<()> {
    if x == results {
        return segments::submit_scan(on, op, is_exclusive, (x.arg_mut(), offsets.arg()));
    }
    segments::submit_scan(on, op, is_exclusive, (x.arg(), offsets.arg(), results.arg_mut()))
}

/// Copies the first of each run of equal keys to the start of `unique`, and waits for their number.
pub fn unique(queue: &Queue, keys: &DynBuffer, unique: &DynBuffer) -> Result<usize> {
    by_key::wait_for_unique(queue, (keys.arg(), unique.arg_mut()))
}

/// Submits [`unique`] to a queue or graph, and does not wait. `count` is one `usize`.
pub fn unique_into(
    on: &impl Submit,
    keys: &DynBuffer,
    unique: &DynBuffer,
    count: &DynBuffer,
) -> Result<()> {
    by_key::submit_unique(on, (keys.arg(), unique.arg_mut(), count.arg_mut()), true).map(drop)
}

/// [`unique`], which also stores the reduction of each run's elements of `x` in `results`.
pub fn reduce_by_key(
    queue: &Queue,
    op: Op,
    keys: &DynBuffer,
    x: &DynBuffer,
    unique: &DynBuffer,
    results: &DynBuffer,
) -> Result<usize> {
    by_key::wait_for_reduction(
        queue,
        op,
        (keys.arg(), x.arg(), unique.arg_mut(), results.arg_mut()),
    )
}

/// Submits [`reduce_by_key`] to a queue or graph, and does not wait. `count` is one `usize`.
pub fn reduce_by_key_into(
    on: &impl Submit,
    op: Op,
    keys: &DynBuffer,
    x: &DynBuffer,
    unique: &DynBuffer,
    results: &DynBuffer,
    count: &DynBuffer,
) -> Result<()> {
    let args = (keys.arg(), x.arg(), unique.arg_mut(), results.arg_mut(), count.arg_mut());
    by_key::submit_reduction(on, op, args, true).map(drop)
}

/// Sets `places[i]` to the number of elements of `sorted` that are less than `x[i]`.
pub fn lower_bound(
    on: &impl Submit,
    sorted: &DynBuffer,
    x: &DynBuffer,
    places: &DynBuffer,
) -> Result<()> {
    indexing::submit_search(on, false, (sorted.arg(), x.arg(), places.arg_mut()))
}

/// As [`lower_bound`], but it counts the equal elements too.
pub fn upper_bound(
    on: &impl Submit,
    sorted: &DynBuffer,
    x: &DynBuffer,
    places: &DynBuffer,
) -> Result<()> {
    indexing::submit_search(on, true, (sorted.arg(), x.arg(), places.arg_mut()))
}

/// Sets `output[i]` to `x[indices[i]]`.
pub fn gather(
    on: &impl Submit,
    x: &DynBuffer,
    indices: &DynBuffer,
    output: &DynBuffer,
) -> Result<()> {
    super::require_same_type(x, output).map_err(|error| error.about("gather"))?;
    indexing::submit_gather(on, (x.arg(), indices.arg(), output.arg_mut()))
}

/// Sets `output[indices[i]]` to `x[i]`.
pub fn scatter(
    on: &impl Submit,
    x: &DynBuffer,
    indices: &DynBuffer,
    output: &DynBuffer,
) -> Result<()> {
    super::require_same_type(x, output).map_err(|error| error.about("scatter"))?;
    indexing::submit_scatter(on, (x.arg(), indices.arg(), output.arg_mut()))
}

/// Adds each `x[i]` to `output[indices[i]]`, with the same bits on every backend.
pub fn scatter_add(
    on: &impl Submit,
    x: &DynBuffer,
    indices: &DynBuffer,
    output: &DynBuffer,
) -> Result<()> {
    submit_scatter_add(on, [x.arg(), indices.arg(), output.arg_mut()])
}

/// [`Accumulator::take`](crate::algo::Accumulator::take), for the buffer that an accumulator became.
pub fn take(on: &impl Submit, accumulator: &DynBuffer, sums: &DynBuffer) -> Result<()> {
    submit_take(on, accumulator.arg_mut(), sums.arg_mut())
}

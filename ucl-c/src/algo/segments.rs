//! The algorithms that go by bins, segments, keys or indices.

use ucl::algo::{Bins, dynamic};
use ucl::{DynBuffer, Result};

use super::built_in::{UCL_ALGO_EXCLUSIVE, op_of};
use crate::buffer::ucl_buffer;
use crate::crossing::{self, give};
use crate::handle::{get, get_if_any};
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::target::{submit, ucl_target};

unsafe fn buffer<'a>(handle: *mut ucl_buffer) -> Result<&'a DynBuffer> {
    get(handle).map(|it| &it.0)
}

unsafe fn histogram(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    bins: Bins<&DynBuffer>,
    weights: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> Result<()> {
    let (x, weights, sums) = (buffer(x)?, get_if_any(weights)?.map(|it| &it.0), buffer(sums)?);
    submit!(target, |on| dynamic::histogram(on, x, bins, weights, sums))
}

/// Sets `sums[k]` to the number of keys that are `k`, or to the sum of their `weights` unless that is
/// NULL. The sums have 32 or 64 bits. A key that is no index of them is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_histogram_keys(
    target: *mut ucl_target,
    keys: *mut ucl_buffer,
    weights: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> ucl_status {
    call(|| histogram(target, keys, Bins::Keys, weights, sums))
}

/// The same for bins of one width. Each has its lower edge, and the last has `high` too. A sample
/// outside them is left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_histogram_even(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    low: f64,
    high: f64,
    weights: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> ucl_status {
    call(|| histogram(target, x, Bins::Even { low, high }, weights, sums))
}

/// The same for bins between `edges`, which never fall, and have the type of `x` or UCL_F64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_histogram_edges(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    edges: *mut ucl_buffer,
    weights: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> ucl_status {
    call(|| histogram(target, x, Bins::Edges(buffer(edges)?), weights, sums))
}

/// Combines the elements from each offset to the next by a UCL_OP_ constant. The offsets rise from 0
/// to the length of `x`, and are one more than the results.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduce_segments(
    target: *mut ucl_target,
    op: u32,
    x: *mut ucl_buffer,
    offsets: *mut ucl_buffer,
    results: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (op, x, offsets, results) =
            (op_of(op)?, buffer(x)?, buffer(offsets)?, buffer(results)?);
        submit!(target, |on| dynamic::reduce_segments(on, op, x, offsets, results))
    })
}

/// A scan that starts anew at each offset, with 0 or UCL_ALGO_EXCLUSIVE. `results` may be `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_scan_segments(
    target: *mut ucl_target,
    op: u32,
    flags: u32,
    x: *mut ucl_buffer,
    offsets: *mut ucl_buffer,
    results: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let is_exclusive = crossing::flags(flags, UCL_ALGO_EXCLUSIVE)?(UCL_ALGO_EXCLUSIVE);
        let (op, x, offsets, results) =
            (op_of(op)?, buffer(x)?, buffer(offsets)?, buffer(results)?);
        submit!(target, |on| dynamic::scan_segments(on, op, is_exclusive, x, offsets, results))
    })
}

/// Stores the first of each run of equal keys, in order, and waits for their count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_unique(
    queue: *mut ucl_queue,
    keys: *mut ucl_buffer,
    unique: *mut ucl_buffer,
    count: Option<&mut usize>,
) -> ucl_status {
    give(count, || dynamic::unique(&get(queue)?.0, buffer(keys)?, buffer(unique)?))
}

/// The same with the count in a buffer of one UCL_U64, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_unique_into(
    target: *mut ucl_target,
    keys: *mut ucl_buffer,
    unique: *mut ucl_buffer,
    count: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (keys, unique, count) = (buffer(keys)?, buffer(unique)?, buffer(count)?);
        submit!(target, |on| dynamic::unique_into(on, keys, unique, count))
    })
}

/// As ucl_unique, and combines each run's elements of `x` by a UCL_OP_ constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduce_by_key(
    queue: *mut ucl_queue,
    op: u32,
    keys: *mut ucl_buffer,
    x: *mut ucl_buffer,
    unique: *mut ucl_buffer,
    results: *mut ucl_buffer,
    count: Option<&mut usize>,
) -> ucl_status {
    give(count, || {
        let (queue, op, keys, x) = (&get(queue)?.0, op_of(op)?, buffer(keys)?, buffer(x)?);
        dynamic::reduce_by_key(queue, op, keys, x, buffer(unique)?, buffer(results)?)
    })
}

/// The same with the count in a buffer of one UCL_U64, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduce_by_key_into(
    target: *mut ucl_target,
    op: u32,
    keys: *mut ucl_buffer,
    x: *mut ucl_buffer,
    unique: *mut ucl_buffer,
    results: *mut ucl_buffer,
    count: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (op, keys, x) = (op_of(op)?, buffer(keys)?, buffer(x)?);
        let (unique, results, count) = (buffer(unique)?, buffer(results)?, buffer(count)?);
        submit!(target, |on| dynamic::reduce_by_key_into(on, op, keys, x, unique, results, count))
    })
}

/// Sets `places[i]` to the number of elements of `sorted` that are less than `x[i]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_lower_bound(
    target: *mut ucl_target,
    sorted: *mut ucl_buffer,
    x: *mut ucl_buffer,
    places: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (sorted, x, places) = (buffer(sorted)?, buffer(x)?, buffer(places)?);
        submit!(target, |on| dynamic::lower_bound(on, sorted, x, places))
    })
}

/// The same for those that are less or equal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_upper_bound(
    target: *mut ucl_target,
    sorted: *mut ucl_buffer,
    x: *mut ucl_buffer,
    places: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (sorted, x, places) = (buffer(sorted)?, buffer(x)?, buffer(places)?);
        submit!(target, |on| dynamic::upper_bound(on, sorted, x, places))
    })
}

/// Sets `output[i]` to `x[indices[i]]`. Indices count from 0, and one out of range is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_gather(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    indices: *mut ucl_buffer,
    output: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (x, indices, output) = (buffer(x)?, buffer(indices)?, buffer(output)?);
        submit!(target, |on| dynamic::gather(on, x, indices, output))
    })
}

/// Sets `output[indices[i]]` to `x[i]`. An index that is out of range or occurs twice is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_scatter(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    indices: *mut ucl_buffer,
    output: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (x, indices, output) = (buffer(x)?, buffer(indices)?, buffer(output)?);
        submit!(target, |on| dynamic::scatter(on, x, indices, output))
    })
}

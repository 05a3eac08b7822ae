//! Reductions along an axis, and the scatter-add.

use ucl::Result;
use ucl::algo::{Accumulator, Axis, dynamic};

use super::built_in::op_of;
use crate::buffer::ucl_buffer;
use crate::crossing::span;
use crate::handle::{get, make};
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::target::{submit, ucl_target};

/// Lends the axis of so many `lengths`, or with none that of a matrix.
pub(super) unsafe fn with_axis(
    (lengths, rank): (*const usize, usize),
    index: usize,
    body: impl FnOnce(Axis<'_>) -> Result<()>,
) -> Result<()> {
    let bytes = &*span(lengths.cast(), rank, size_of::<usize>(), "the list of lengths")?;
    let shape: Vec<usize> = ucl::bytemuck::pod_collect_to_vec(bytes);
    body(if rank == 0 { index.into() } else { Axis::of(&shape, index) })
}

/// Combines numbers along an axis by a UCL_OP_ constant, without waiting. With NULL and a `rank` of 0,
/// `x` is a matrix, whose axis 0 gives a result for each column, and 1 for each row. Otherwise it has
/// those `lengths`, the last for neighbouring elements. An index is a place on the axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduce_axis(
    target: *mut ucl_target,
    op: u32,
    x: *mut ucl_buffer,
    lengths: *const usize,
    rank: usize,
    axis: usize,
    results: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (op, x, results) = (op_of(op)?, &get(x)?.0, &get(results)?.0);
        with_axis((lengths, rank), axis, |axis| {
            submit!(target, |on| dynamic::reduce_axis(on, op, x, axis, results))
        })
    })
}

/// Adds each float `x[i]` to `output[indices[i]]`, with the same bits on every backend and for any
/// order. An index that is out of range, or a term that is not finite, is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_scatter_add(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    indices: *mut ucl_buffer,
    output: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (x, indices, output) = (&get(x)?.0, &get(indices)?.0, &get(output)?.0);
        submit!(target, |on| dynamic::scatter_add(on, x, indices, output))
    })
}

/// The buffer for a kernel's `ucl_accumulator *` of <ucl/scatter.h>: `count` cells of 0, for terms
/// whose magnitude is at most `limit`. Their sums may be far greater.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_accumulator_new(
    queue: *mut ucl_queue,
    count: usize,
    limit: f64,
    accumulator: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(accumulator, || Ok(ucl_buffer(Accumulator::new(&get(queue)?.0, count, limit)?.into())))
}

/// Sets the floats in `sums` to the cells, and clears those. A bad index or term since the last time is
/// an error, as is a sum that does not fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_accumulator_take(
    target: *mut ucl_target,
    accumulator: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> ucl_status {
    call(|| submit!(target, |on| dynamic::take(on, &get(accumulator)?.0, &get(sums)?.0)))
}

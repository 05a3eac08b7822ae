//! The algorithms that need no code.

use std::ffi::c_void;

use ucl::algo::dynamic::{self, Op};
use ucl::{DynType, Result};

use crate::buffer::ucl_buffer;
use crate::crossing::{self, give, span};
use crate::handle::get;
use crate::queue::ucl_queue;
use crate::status::{call, invalid, ucl_status};
use crate::target::{submit, ucl_target};
use crate::types::{require_type, ucl_type};

/// An operator: the sum. That of integers is exact, or else UCL_ERROR_OVERFLOW.
pub const UCL_OP_SUM: u32 = 1;
/// The sum, where integers wrap around.
pub const UCL_OP_WRAPPING_SUM: u32 = 2;
/// The least.
pub const UCL_OP_MIN: u32 = 3;
/// The greatest.
pub const UCL_OP_MAX: u32 = 4;
/// The index of the first least, as a UCL_U64.
pub const UCL_OP_ARGMIN: u32 = 5;
/// The index of the first greatest, as a UCL_U64.
pub const UCL_OP_ARGMAX: u32 = 6;
/// The Euclidean norm of floats.
pub const UCL_OP_NORM: u32 = 7;
/// The exact sum of floats, rounded once, whose bits no order or device changes. Not for scans.
pub const UCL_OP_REPRODUCIBLE_SUM: u32 = 8;

/// A flag of an algorithm: its sums of integers wrap around.
pub const UCL_ALGO_WRAPPING: u32 = 1;
/// Each result of a scan leaves its own element out.
pub const UCL_ALGO_EXCLUSIVE: u32 = 2;
/// A compaction keeps the first elements if its output is too short, which is otherwise an error.
pub const UCL_ALGO_TRUNCATING: u32 = 4;

pub(super) fn op_of(op: u32) -> Result<Op> {
    Ok(match op {
        UCL_OP_SUM => Op::Sum,
        UCL_OP_WRAPPING_SUM => Op::WrappingSum,
        UCL_OP_MIN => Op::Min,
        UCL_OP_MAX => Op::Max,
        UCL_OP_ARGMIN => Op::ArgMin,
        UCL_OP_ARGMAX => Op::ArgMax,
        UCL_OP_NORM => Op::Norm,
        UCL_OP_REPRODUCIBLE_SUM => Op::ReproducibleSum,
        _ => return Err(invalid(format!("{op} is no UCL_OP_ constant"))),
    })
}

/// The caller's room for a result, once its type is the one `wanted`.
pub(super) unsafe fn result_at<'a>(
    start: *mut c_void,
    given: ucl_type,
    wanted: DynType,
) -> Result<&'a mut [u8]> {
    require_type("the result", given, wanted)?;
    Ok(&mut *span(start, 1, wanted.size(), "the place for the result")?)
}

fn wraps(flags: u32) -> Result<bool> {
    crossing::flags(flags, UCL_ALGO_WRAPPING).map(|has| has(UCL_ALGO_WRAPPING))
}

/// Combines numbers by a UCL_OP_ constant, and waits for the result, which has `type`. Sums, minima
/// and maxima also take vectors, lane by lane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduce(
    queue: *mut ucl_queue,
    op: u32,
    x: *mut ucl_buffer,
    r#type: ucl_type,
    result: *mut c_void,
) -> ucl_status {
    call(|| {
        let (queue, op, x) = (&get(queue)?.0, op_of(op)?, &get(x)?.0);
        dynamic::reduce(queue, op, x, result_at(result, r#type, op.result(x.element()))?)
    })
}

/// The same into a buffer of one element, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_reduce_into(
    target: *mut ucl_target,
    op: u32,
    x: *mut ucl_buffer,
    result: *mut ucl_buffer,
) -> ucl_status {
    call(|| submit!(target, |on| dynamic::reduce_into(on, op_of(op)?, &get(x)?.0, &get(result)?.0)))
}

/// The sum of two buffers' products, with 0 or UCL_ALGO_WRAPPING. It waits for the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_dot(
    queue: *mut ucl_queue,
    flags: u32,
    x: *mut ucl_buffer,
    y: *mut ucl_buffer,
    r#type: ucl_type,
    result: *mut c_void,
) -> ucl_status {
    call(|| {
        let (queue, x, y) = (&get(queue)?.0, &get(x)?.0, &get(y)?.0);
        dynamic::dot(queue, wraps(flags)?, x, y, result_at(result, r#type, x.element())?)
    })
}

/// The same into a buffer of one element, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_dot_into(
    target: *mut ucl_target,
    flags: u32,
    x: *mut ucl_buffer,
    y: *mut ucl_buffer,
    result: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (x, y, result) = (&get(x)?.0, &get(y)?.0, &get(result)?.0);
        submit!(target, |on| dynamic::dot_into(on, wraps(flags)?, x, y, result))
    })
}

/// Running sums, with 0 or UCL_ALGO_WRAPPING. `sums` may be `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_inclusive_sum(
    target: *mut ucl_target,
    flags: u32,
    x: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        submit!(target, |on| dynamic::running_sum(
            on,
            wraps(flags)?,
            false,
            &get(x)?.0,
            &get(sums)?.0
        ))
    })
}

/// The same, where each sum leaves its own element out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_exclusive_sum(
    target: *mut ucl_target,
    flags: u32,
    x: *mut ucl_buffer,
    sums: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        submit!(target, |on| dynamic::running_sum(
            on,
            wraps(flags)?,
            true,
            &get(x)?.0,
            &get(sums)?.0
        ))
    })
}

/// Stores the elements of `x` whose element of `keep` is not 0, in order, and waits for their count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_compact(
    queue: *mut ucl_queue,
    x: *mut ucl_buffer,
    keep: *mut ucl_buffer,
    output: *mut ucl_buffer,
    count: Option<&mut usize>,
) -> ucl_status {
    give(count, || dynamic::compact(&get(queue)?.0, &get(x)?.0, &get(keep)?.0, &get(output)?.0))
}

/// The same with the count in a buffer of one UCL_U64, without waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_compact_into(
    target: *mut ucl_target,
    x: *mut ucl_buffer,
    keep: *mut ucl_buffer,
    output: *mut ucl_buffer,
    count: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (x, keep, output, count) = (get(x)?, get(keep)?, get(output)?, get(count)?);
        submit!(target, |on| dynamic::compact_into(on, &x.0, &keep.0, &output.0, &count.0))
    })
}

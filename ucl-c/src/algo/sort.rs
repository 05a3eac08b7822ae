//! Sorting.

use ucl::Result;
use ucl::algo::{Sort, dynamic};

use crate::buffer::ucl_buffer;
use crate::crossing;
use crate::handle::get;
use crate::status::{call, ucl_status};
use crate::target::{submit, ucl_target};

/// A flag of a sort: the greatest key comes first.
pub const UCL_SORT_DESCENDING: u32 = 256;

fn order(flags: u32, first_bit: u32, bits: u32, keys: &ucl_buffer) -> Result<Sort> {
    let is_descending = crossing::flags(flags, UCL_SORT_DESCENDING)?(UCL_SORT_DESCENDING);
    let end =
        if bits == 0 { 8 * keys.0.element().size() as u32 } else { first_bit.saturating_add(bits) };
    let order = Sort::new().bits(first_bit..end);
    Ok(if is_descending { order.descending() } else { order })
}

/// A stable sort of numbers, with 0 or UCL_SORT_DESCENDING. It compares so many `bits` from
/// `first_bit` up, or for 0 all the rest. `sorted` may be `keys`. NaN is greatest, and -0 equals 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_sort(
    target: *mut ucl_target,
    flags: u32,
    first_bit: u32,
    bits: u32,
    keys: *mut ucl_buffer,
    sorted: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (keys, sorted) = (get(keys)?, get(sorted)?);
        let order = order(flags, first_bit, bits, keys)?;
        submit!(target, |on| dynamic::sort(on, order, &keys.0, &sorted.0))
    })
}

/// The same, and moves a value of any type with each key. `sorted_values` may be `values`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_sort_pairs(
    target: *mut ucl_target,
    flags: u32,
    first_bit: u32,
    bits: u32,
    keys: *mut ucl_buffer,
    values: *mut ucl_buffer,
    sorted_keys: *mut ucl_buffer,
    sorted_values: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (keys, values) = (get(keys)?, &get(values)?.0);
        let (sorted, moved) = (&get(sorted_keys)?.0, &get(sorted_values)?.0);
        let order = order(flags, first_bit, bits, keys)?;
        submit!(target, |on| dynamic::sort_pairs(on, order, &keys.0, values, sorted, moved))
    })
}

/// Stores the keys' indices, from 0, in the order of ucl_sort. They may be any integers that hold them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_argsort(
    target: *mut ucl_target,
    flags: u32,
    first_bit: u32,
    bits: u32,
    keys: *mut ucl_buffer,
    indices: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let (keys, indices) = (get(keys)?, get(indices)?);
        let order = order(flags, first_bit, bits, keys)?;
        submit!(target, |on| dynamic::argsort(on, order, &keys.0, &indices.0))
    })
}

//! Sorting.

use pyo3::prelude::*;
use ucl::algo::{Sort, dynamic};

use crate::buffer::Buffer;
use crate::error::Result;
use crate::queue::{Target, submit};

/// Whether it descends, and the range of bits that count.
type Order = (bool, Option<(u32, u32)>);

fn order_of((is_descending, bits): Order) -> Sort {
    let order = bits.map_or_else(Sort::new, |(first, end)| Sort::new().bits(first..end));
    if is_descending { order.descending() } else { order }
}

#[pyfunction]
pub fn sort(on: Target<'_>, order: Order, keys: &Buffer, out: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::sort(on, order_of(order), &keys.buffer, &out.buffer))
}

#[pyfunction]
pub fn sort_pairs(
    on: Target<'_>,
    order: Order,
    keys: &Buffer,
    values: &Buffer,
    sorted_keys: &Buffer,
    sorted_values: &Buffer,
) -> Result<()> {
    let [keys, values, sorted, moved] =
        [keys, values, sorted_keys, sorted_values].map(|it| &it.buffer);
    submit!(on, |on| dynamic::sort_pairs(on, order_of(order), keys, values, sorted, moved))
}

#[pyfunction]
pub fn argsort(on: Target<'_>, order: Order, keys: &Buffer, out: &Buffer) -> Result<()> {
    submit!(on, |on| dynamic::argsort(on, order_of(order), &keys.buffer, &out.buffer))
}

//! The sorts of [`DynBuffer`]s.

use super::order::Sort;
use super::request::{Ends, Request};
use crate::algo::operand::refusal;
use crate::{DynBuffer, Result, Submit};

/// Submits a sort to a queue or graph. `sorted` may be `keys` itself.
pub fn sort(on: &impl Submit, order: Sort, keys: &DynBuffer, sorted: &DynBuffer) -> Result<()> {
    Request::Keys(ends(keys, sorted)?).submit(on, order)
}

/// The same, and moves each value with its key. Each output may be its input.
pub fn sort_pairs(
    on: &impl Submit,
    order: Sort,
    keys: &DynBuffer,
    values: &DynBuffer,
    sorted_keys: &DynBuffer,
    sorted_values: &DynBuffer,
) -> Result<()> {
    Request::Pairs(ends(keys, sorted_keys)?, ends(values, sorted_values)?).submit(on, order)
}

/// Stores the indices of the keys in their sorted order, in any integer type that holds them.
pub fn argsort(on: &impl Submit, order: Sort, keys: &DynBuffer, indices: &DynBuffer) -> Result<()> {
    Request::Indices(keys.arg(), indices.arg_mut()).submit(on, order)
}

fn ends<'a>(input: &'a DynBuffer, output: &'a DynBuffer) -> Result<Ends<'a>> {
    let (from, to) = (input.element(), output.element());
    if from != to {
        return Err(
            refusal(format!("an input has `{from}`, but its output has `{to}`")).about("sort")
        );
    }
    Ok(((input != output).then(|| input.arg()), output.arg_mut()))
}

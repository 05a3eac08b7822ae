//! The sorts of buffers whose types are known.

use super::order::Sort;
use super::request::Request;
use crate::algo::operator::{Integer, Number};
use crate::{DynArg, Memory, MemoryMut, Pod, Result, Submit};

/// Sorts in place, the least first. It does not wait. [`Sort`] has the other orders.
pub fn sort<K: Number>(on: &impl Submit, keys: &mut impl MemoryMut<Element = K>) -> Result<()> {
    Sort::new().keys(on, keys)
}

/// Sorts `keys` in place, and moves each value with its key. Equal keys keep their order.
pub fn sort_pairs<K: Number, V: Pod>(
    on: &impl Submit,
    keys: &mut impl MemoryMut<Element = K>,
    values: &mut impl MemoryMut<Element = V>,
) -> Result<()> {
    Sort::new().pairs(on, keys, values)
}

/// Stores the index of the least key, then that of the next, and so on. Of equal keys, the first
/// comes first. `I` is any integer type that holds the last index.
pub fn argsort<K: Number, I: Integer>(
    on: &impl Submit,
    keys: &impl Memory<Element = K>,
    indices: &mut impl MemoryMut<Element = I>,
) -> Result<()> {
    Sort::new().indices(on, keys, indices)
}

impl Sort {
    /// Submits [`sort`] in this order to a queue or graph.
    pub fn keys<K: Number>(
        self,
        on: &impl Submit,
        keys: &mut impl MemoryMut<Element = K>,
    ) -> Result<()> {
        Request::Keys((None, DynArg::output(&mut keys.flat_mut()?))).submit(on, self)
    }

    /// The same into another buffer.
    pub fn keys_into<K: Number>(
        self,
        on: &impl Submit,
        keys: &impl Memory<Element = K>,
        sorted: &mut impl MemoryMut<Element = K>,
    ) -> Result<()> {
        let args = (keys.flat()?, sorted.flat_mut()?);
        let args = DynArg::all(&args);
        Request::Keys((Some(args[0]), args[1])).submit(on, self)
    }

    /// Submits [`sort_pairs`] in this order.
    pub fn pairs<K: Number, V: Pod>(
        self,
        on: &impl Submit,
        keys: &mut impl MemoryMut<Element = K>,
        values: &mut impl MemoryMut<Element = V>,
    ) -> Result<()> {
        let args = (keys.flat_mut()?, values.flat_mut()?);
        let args = DynArg::all(&args);
        Request::Pairs((None, args[0]), (None, args[1])).submit(on, self)
    }

    /// The same into other buffers.
    pub fn pairs_into<K: Number, V: Pod>(
        self,
        on: &impl Submit,
        keys: &impl Memory<Element = K>,
        values: &impl Memory<Element = V>,
        sorted_keys: &mut impl MemoryMut<Element = K>,
        sorted_values: &mut impl MemoryMut<Element = V>,
    ) -> Result<()> {
        let args =
            (keys.flat()?, sorted_keys.flat_mut()?, values.flat()?, sorted_values.flat_mut()?);
        let args = DynArg::all(&args);
        Request::Pairs((Some(args[0]), args[1]), (Some(args[2]), args[3])).submit(on, self)
    }

    /// Submits [`argsort`] in this order.
    pub fn indices<K: Number, I: Integer>(
        self,
        on: &impl Submit,
        keys: &impl Memory<Element = K>,
        indices: &mut impl MemoryMut<Element = I>,
    ) -> Result<()> {
        let args = (keys.flat()?, indices.flat_mut()?);
        let args = DynArg::all(&args);
        Request::Indices(args[0], args[1]).submit(on, self)
    }
}

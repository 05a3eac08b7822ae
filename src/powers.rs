//! Rounding the sizes of blocks and tiles.

/// The greatest power of two that is at most `limit`, and 1 for 0.
pub(crate) fn power_of_two_within(limit: usize) -> usize {
    1 << limit.max(1).ilog2()
}

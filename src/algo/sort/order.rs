//! Which way, and by which bits, keys are sorted.

use std::ops::Range;

use crate::algo::operand::{range, refusal};
use crate::{Result, Scalar};

/// A stable sort in either direction, by all or some bits of the keys.
///
/// Among floats, -0 equals 0, and all NaNs are equal and greater than infinity. Keys keep their bits.
///
/// ```
/// use ucl::algo::Sort;
///
/// let queue = ucl::open_default()?.queue()?;
/// let mut keys = queue.upload(&[0x21_u8, 0x13, 0x01, 0x32])?;
/// Sort::new().descending().bits(0..4).keys(&queue, &mut keys)?;
/// assert_eq!(queue.download(&keys)?, [0x13, 0x32, 0x21, 0x01]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sort {
    is_descending: bool,
    bits: Option<(u32, u32)>,
}

impl Sort {
    /// Puts the least key first, and compares all bits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts the greatest key first. Equal keys still keep their order.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { is_descending: true, ..self }
    }

    /// Compares only these bits, where 0 is the lowest. The time grows with their number.
    ///
    /// The highest bit of a signed type counts as a sign. A float's bits are those of the signed
    /// integer with its sign and the rest of its bits as the magnitude.
    #[must_use]
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }

    /// The bits that it compares of such a `key`, and those that count inverted.
    pub(super) fn resolve(self, key: Scalar) -> Result<(Range<u32>, u64)> {
        let width = 8 * key.size() as u32;
        let (start, end) = self.bits.unwrap_or((0, width));
        if start > end || end > width {
            let name = key.rust_name();
            return Err(refusal(format!(
                "{start}..{end} is no range of the {width} bits of `{name}`"
            )));
        }
        let sign = u64::from(range(key).0 < 0) << (width - 1);
        Ok((start..end, if self.is_descending { !sign } else { sign }))
    }
}

//! Byte counts: working them out without overflow, and showing them to people.

use std::fmt;

use crate::{Error, ErrorKind, Result};

/// The bytes that `len` elements take.
#[inline]
pub(crate) fn bytes_of<T>(len: usize) -> Result<usize> {
    bytes_for(len, size_of::<T>())
}

/// The same, for elements of `size` bytes.
#[inline]
pub(crate) fn bytes_for(len: usize, size: usize) -> Result<usize> {
    // Half of the range leaves room for rounding and margins.
    len.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize / 2).ok_or_else(|| {
        let message = format!("{len} elements of {size} bytes are more than any memory holds");
        Error::new(ErrorKind::OutOfMemory, message)
    })
}

/// Shows a count of bytes in the unit that suits it.
pub(crate) struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).ilog2() / 10).min(4);
        let unit = ["bytes", "KiB", "MiB", "GiB", "TiB"][power as usize];
        let number = format!("{:.1}", self.0 as f64 / (1_u64 << (10 * power)) as f64);
        f.pad(&format!("{} {unit}", number.trim_end_matches(".0")))
    }
}

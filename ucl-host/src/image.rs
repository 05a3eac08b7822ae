//! What a texture or surface object of CUDA points to.

use ucl_core::backend::{Buffer, ImageDescriptor};
use ucl_core::{Error, ErrorKind, Result};

/// The object is its address, with a sampler in the low bits.
#[repr(C, align(64))]
pub(crate) struct HostImage(pub ImageDescriptor);

impl Buffer for HostImage {
    fn handle(&self) -> usize {
        std::ptr::from_ref(&self.0).expose_provenance()
    }

    fn is_address(&self) -> bool {
        false
    }

    unsafe fn map(&self, _write: bool) -> Result<*mut u8> {
        Err(Error::new(ErrorKind::Invalid, "the host cannot reach an image"))
    }
}

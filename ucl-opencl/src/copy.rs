//! Copies and fills.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl_sys::*;
use ucl_core::backend::{self, Place};
use ucl_core::{Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::error::status;

/// Fills go in pieces that [`Buffer::for_fill`] can bring within a driver's reach.
const LARGEST_FILL: usize = 1 << 30;

/// A [`Place`] in the driver's terms.
#[derive(Clone, Copy)]
struct Side {
    on_host: bool,
    /// A `cl_mem`, or host memory.
    base: *mut c_void,
    offset: usize,
    pitch: usize,
}

impl Side {
    fn new(place: Place<'_>) -> Result<Self> {
        Ok(match place {
            Place::Device { buffer, offset, pitch } => {
                Self { on_host: false, base: Buffer::of(buffer)?.raw(), offset, pitch }
            }
            Place::Host { start, pitch } => {
                Self { on_host: true, base: start.cast(), offset: 0, pitch }
            }
            _ => return Err(Error::new(ErrorKind::Unsupported, "OpenCL cannot reach this memory")),
        })
    }

    /// The same place, as a rectangular copy on the device names it.
    fn for_rectangle(place: Place<'_>) -> Result<Self> {
        let Place::Device { buffer, offset, pitch } = place else { return Self::new(place) };
        let (base, offset) = Buffer::of(buffer)?.for_rectangle(offset)?;
        Ok(Self { on_host: false, base, offset, pitch })
    }

    fn row(self, row: usize) -> Self {
        Self { offset: self.offset + row * self.pitch, ..self }
    }

    fn address(self) -> *mut c_void {
        self.base.wrapping_byte_add(self.offset)
    }

    fn origin(self) -> [usize; 3] {
        let row = self.offset.checked_div(self.pitch).unwrap_or(0);
        [self.offset - row * self.pitch, row, 0]
    }
}

/// # Safety
/// The copy is fit for `Queue::submit`, and `queue` is a live queue of its buffers' context.
pub(crate) unsafe fn copy(
    queue: *mut c_void,
    from: Place<'_>,
    to: Place<'_>,
    width: usize,
    rows: usize,
) -> Result<()> {
    let on_device = matches!((from, to), (Place::Device { .. }, Place::Device { .. }));
    let takes_rectangles = match from {
        Place::Device { buffer, .. } if on_device => Buffer::of(buffer)?.copies_rectangles(),
        _ => true,
    };
    let side = if on_device && rows > 1 { Side::for_rectangle } else { Side::new };
    let (from, to) = (side(from)?, side(to)?);
    if from.on_host && to.on_host {
        return Err(Error::new(ErrorKind::Invalid, "one side of a copy must be on the device"));
    }
    // SAFETY: each call copies some of the bytes that the caller vouches for.
    unsafe {
        if rows == 1 || (from.pitch == width && to.pitch == width) {
            return copy_line(queue, from, to, width * rows);
        }
        let by_rows =
            || (0..rows).try_for_each(|row| copy_line(queue, from.row(row), to.row(row), width));
        if !takes_rectangles {
            return by_rows();
        }
        match copy_rectangle(queue, from, to, [width, rows, 1]) {
            // A rectangle may not have two pitches in one buffer, and some drivers count the
            // padding after a row as part of it.
            Err(error)
                if matches!(status(&error), Some(CL_INVALID_VALUE | CL_MEM_COPY_OVERLAP)) =>
            {
                by_rows()
            }
            result => result,
        }
    }
}

/// # Safety
/// As for [`copy`].
#[rustfmt::skip]
unsafe fn copy_line(queue: *mut c_void, from: Side, to: Side, bytes: usize) -> Result<()> {
    // SAFETY: the caller vouches for both ranges.
    unsafe {
        if from.on_host {
            call!(clEnqueueWriteBuffer(
                queue, to.base, CL_FALSE, to.offset, bytes, from.address(), 0, null(), null_mut(),
            ))
        } else if to.on_host {
            call!(clEnqueueReadBuffer(
                queue, from.base, CL_FALSE, from.offset, bytes, to.address(), 0, null(), null_mut(),
            ))
        } else {
            call!(clEnqueueCopyBuffer(
                queue, from.base, to.base, from.offset, to.offset, bytes, 0, null(), null_mut(),
            ))
        }
    }
}

/// # Safety
/// As for [`copy`].
#[rustfmt::skip]
unsafe fn copy_rectangle(queue: *mut c_void, from: Side, to: Side, size: [usize; 3]) -> Result<()> {
    let origins = (from.origin(), to.origin());
    let (source, target, size) = (origins.0.as_ptr(), origins.1.as_ptr(), size.as_ptr());
    // SAFETY: the caller vouches for both rectangles.
    unsafe {
        if from.on_host {
            call!(clEnqueueWriteBufferRect(
                queue, to.base, CL_FALSE, target, source, size, to.pitch, 0, from.pitch, 0,
                from.base, 0, null(), null_mut(),
            ))
        } else if to.on_host {
            call!(clEnqueueReadBufferRect(
                queue, from.base, CL_FALSE, source, target, size, from.pitch, 0, to.pitch, 0,
                to.base, 0, null(), null_mut(),
            ))
        } else {
            call!(clEnqueueCopyBufferRect(
                queue, from.base, to.base, source, target, size, from.pitch, 0, to.pitch, 0,
                0, null(), null_mut(),
            ))
        }
    }
}

/// # Safety
/// The fill is fit for `Queue::submit`, and `queue` is a live queue of its buffer's context.
#[rustfmt::skip]
pub(crate) unsafe fn fill(
    queue: *mut c_void,
    buffer: &Arc<dyn backend::Buffer>,
    offset: usize,
    bytes: usize,
    pattern: &[u8],
) -> Result<()> {
    (0..bytes).step_by(LARGEST_FILL).try_for_each(|done| {
        let bytes = LARGEST_FILL.min(bytes - done);
        let (part, offset) = Buffer::for_fill(buffer, offset + done, bytes)?;
        let memory = part.as_ref().unwrap_or(Buffer::of(buffer)?).raw();
        // SAFETY: this is part of the caller's range. The driver copies the pattern, and keeps a
        // released sub-buffer until its commands are done.
        unsafe {
            call!(clEnqueueFillBuffer(
                queue, memory, pattern.as_ptr().cast(), pattern.len(), offset, bytes,
                0, null(), null_mut(),
            ))
        }?;
        part.into_iter().for_each(Buffer::retire);
        Ok(())
    })
}

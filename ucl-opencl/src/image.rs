//! Textures and images.
//!
//! A texture shares its buffer. An image is a copy of its memory, and the one that is up to date:
//! a kernel that takes the memory instead has it brought up to date first.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use opencl_sys::*;
use ucl_core::backend::{self, ImageLayout, downcast};
use ucl_core::{Error, ErrorKind, ParameterKind, Result, Scalar};

use crate::buffer::{Buffer, exhausted};
use crate::context::Context;
use crate::driver::{Class, Owned};
use crate::error;

pub(crate) struct Image {
    pub(crate) object: Buffer,
    pub(crate) memory: Arc<dyn backend::Buffer>,
    pub(crate) offset: usize,
    /// `None` for a texture.
    size: Option<[usize; 3]>,
    /// Whether a kernel has written the object since it was last copied with the memory.
    is_ahead: AtomicBool,
}

impl Image {
    /// # Safety
    /// As for `Device::image`.
    pub(crate) unsafe fn new(context: &Arc<Context>, layout: ImageLayout<'_>) -> Result<Self> {
        let format = cl_image_format {
            image_channel_order: match layout.channels {
                1 => CL_R,
                2 => CL_RG,
                _ => CL_RGBA,
            },
            image_channel_data_type: match layout.scalar {
                Scalar::I32 => CL_SIGNED_INT32,
                Scalar::U32 => CL_UNSIGNED_INT32,
                _ => CL_FLOAT,
            },
        };
        let [width, height, depth] = layout.size;
        let bytes = width * height * depth * layout.channels * layout.scalar.size();
        let (image_type, image_height, image_depth) = match layout.kind {
            ParameterKind::Texture => (CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0),
            ParameterKind::Image1d => (CL_MEM_OBJECT_IMAGE1D, 0, 0),
            ParameterKind::Image => (CL_MEM_OBJECT_IMAGE2D, height, 0),
            _ => (CL_MEM_OBJECT_IMAGE3D, height, depth),
        };
        let (texels, access) = match layout.kind {
            ParameterKind::Texture => {
                (Some(Buffer::for_texture(layout.buffer, layout.offset, bytes)?), CL_MEM_READ_ONLY)
            }
            _ => (None, CL_MEM_READ_WRITE),
        };
        let buffer = texels.as_ref().map(Buffer::of).transpose()?.map_or(null_mut(), Buffer::raw);
        let shape = cl_image_desc {
            image_type,
            image_width: width,
            image_height,
            image_depth,
            image_array_size: 0,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        };
        // SAFETY: the descriptions are whole, the image is new, and it keeps `texels` alive.
        let object = unsafe {
            let made = create!(clCreateImage(context.raw(), access, &format, &shape, null_mut()));
            Owned::new(Class::Memory, made.map_err(|error| refused(error, layout))?)
        };
        Ok(Self {
            size: texels.is_none().then_some(layout.size),
            object: Buffer::new(context, object, bytes, texels.map(|texels| texels as _)),
            memory: layout.buffer.clone(),
            offset: layout.offset,
            is_ahead: false.into(),
        })
    }

    #[inline]
    pub(crate) fn of(image: &Arc<dyn backend::Buffer>) -> Result<&Self> {
        downcast(&**image)
    }

    pub(crate) fn note_write(&self) {
        self.is_ahead.store(true, Relaxed);
    }

    /// Copies the memory into the object, or the object back if a kernel has written it. The queue
    /// `is_alone` if the image's later uses all wait for this.
    ///
    /// # Safety
    /// `queue` is a live queue of its context, and is ordered with the image's writes.
    #[rustfmt::skip]
    pub(crate) unsafe fn copy(&self, queue: *mut c_void, to_memory: bool, is_alone: bool) -> Result<()> {
        let Some(size) = self.size.filter(|_| !to_memory || self.is_ahead.load(Relaxed)) else {
            return Ok(());
        };
        let (memory, offset) = Buffer::of(&self.memory)?.for_rectangle(self.offset)?;
        let (object, origin) = (self.object.raw(), [0; 3]);
        // SAFETY: the memory holds exactly the texels.
        unsafe {
            if to_memory {
                call!(clEnqueueCopyImageToBuffer(
                    queue, object, memory, origin.as_ptr(), size.as_ptr(), offset,
                    0, null(), null_mut(),
                ))
            } else {
                call!(clEnqueueCopyBufferToImage(
                    queue, memory, object, offset, origin.as_ptr(), size.as_ptr(),
                    0, null(), null_mut(),
                ))
            }
        }?;
        self.is_ahead.fetch_and(!is_alone, Relaxed);
        Ok(())
    }
}

impl backend::Buffer for Image {
    fn handle(&self) -> usize {
        self.object.raw().expose_provenance()
    }

    fn is_address(&self) -> bool {
        false
    }

    unsafe fn map(&self, _write: bool) -> Result<*mut u8> {
        Err(Error::new(ErrorKind::Invalid, "the host cannot reach an image"))
    }
}

/// OpenCL 1.2 promises only formats of four channels. PoCL calls one that it lacks invalid.
fn refused(cause: Error, layout: ImageLayout<'_>) -> Error {
    match error::status(&cause) {
        Some(CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_OPERATION) if layout.channels != 4 => {
            let message = format!("the driver has no {}-channel texels; use 4", layout.channels);
            error::instead(&cause, Error::new(ErrorKind::Unsupported, message))
        }
        _ => exhausted(cause),
    }
}

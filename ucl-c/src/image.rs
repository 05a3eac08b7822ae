//! Textures and images.

use std::ffi::c_void;

use ucl::DynImage;

use crate::buffer::ucl_buffer;
use crate::crossing::span;
use crate::handle::{Kind, Object, get, make};
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::types::{type_of, ucl_type};

/// An `image1d_buffer_t` or `image2d_t` for kernels to read, or a `cudaTextureObject_t` in CUDA C++.
/// A texel is a UCL_F32, UCL_I32 or UCL_U32, or a vector of 2 or 4 of them.
pub struct ucl_image(pub(crate) DynImage);

impl Object for ucl_image {
    const KIND: Kind = Kind::Image;
}

/// An `image1d_buffer_t` over a buffer. It shows later changes to the buffer, and keeps it alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_texture_new(
    buffer: *mut ucl_buffer,
    texture: Option<&mut *mut ucl_image>,
) -> ucl_status {
    make(texture, || get(buffer)?.0.texture().map(ucl_image))
}

/// An `image2d_t` of the host's texels, row after row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_image_new(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    texels: *const c_void,
    width: usize,
    height: usize,
    image: Option<&mut *mut ucl_image>,
) -> ucl_status {
    make(image, || {
        let (queue, ty) = (&get(queue)?.0, type_of(r#type)?);
        let texels = span(texels, width.saturating_mul(height), ty.size(), "the array of texels")?;
        DynImage::new(queue, [width, height], ty, &*texels).map(ucl_image)
    })
}

/// Replaces all of an image's texels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_copy_to_image(
    queue: *mut ucl_queue,
    from: *mut ucl_buffer,
    to: *mut ucl_image,
) -> ucl_status {
    call(|| get(to)?.0.copy_from(&get(queue)?.0, &get(from)?.0))
}

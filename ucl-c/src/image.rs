//! Textures and images.

use std::ffi::c_void;

use ucl::DynImage;

use crate::buffer::ucl_buffer;
use crate::crossing::span;
use crate::handle::{Kind, Object, get, make};
use crate::queue::ucl_queue;
use crate::status::{call, invalid, ucl_status};
use crate::types::{type_of, ucl_type};

/// An image for kernels to read or write, or a texture or surface object in CUDA C++.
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

/// An `image1d_t`, `image2d_t` or `image3d_t` of the host's texels, row after row, with 1, 2 or 3
/// `dimensions`. Later lengths are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_image_new(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    texels: *const c_void,
    dimensions: u32,
    width: usize,
    height: usize,
    depth: usize,
    image: Option<&mut *mut ucl_image>,
) -> ucl_status {
    make(image, || {
        let (queue, ty, lengths) = (&get(queue)?.0, type_of(r#type)?, [width, height, depth]);
        let size = lengths
            .get(..dimensions as usize)
            .ok_or_else(|| invalid("an image has 1 to 3 dimensions"))?;
        let count = size.iter().copied().fold(1, usize::saturating_mul);
        let texels = span(texels, count, ty.size(), "the array of texels")?;
        DynImage::new(queue, size, ty, &*texels).map(ucl_image)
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

/// Copies all of an image's texels into a buffer of that type and count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_copy_from_image(
    queue: *mut ucl_queue,
    from: *mut ucl_image,
    to: *mut ucl_buffer,
) -> ucl_status {
    call(|| get(from)?.0.copy_to(&get(queue)?.0, &get(to)?.0))
}

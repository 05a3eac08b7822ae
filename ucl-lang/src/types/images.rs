//! The types of images, and the constants that name their formats.
//!
//! An image's type is opaque, and its name starts with its access unless that is `__read_only`.

use super::{Kind, Type};
use crate::ParameterKind;

/// The extension without which an OpenCL driver cannot write an `image3d_t`.
pub(crate) const WRITES_3D: &str = "cl_khr_3d_image_writes";

/// The built-ins of a [direct](Image::is_direct) image have this before their names.
pub(crate) const DIRECT: &str = "ucl_direct_";

/// CUDA's objects. They are direct, and their built-ins have no other form.
pub(crate) const TEXTURE_OBJECT: &str = "cudaTextureObject_t";
pub(crate) const SURFACE_OBJECT: &str = "cudaSurfaceObject_t";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

macro_rules! types {
    ($($kind:ident $axes:literal $name:literal),*) => {
        [$((
            ParameterKind::$kind,
            $axes,
            [$name, concat!("__write_only ", $name), concat!("__read_write ", $name)],
        )),*]
    };
}

/// The names of each are in the order of [`Access`].
const TYPES: [(ParameterKind, u8, [&str; 3]); 4] = types!(
    Texture 1 "image1d_buffer_t", Image1d 1 "image1d_t", Image 2 "image2d_t", Image3d 3 "image3d_t"
);

#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub kind: ParameterKind,
    pub axes: u8,
    pub access: Access,
    names: [&'static str; 3],
}

impl Image {
    pub fn named(name: &str) -> Option<Self> {
        TYPES.into_iter().find_map(|(kind, axes, names)| {
            let access = [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite];
            Some(Self {
                kind,
                axes,
                access: access[names.iter().position(|it| *it == name)?],
                names,
            })
        })
    }

    pub fn of(ty: &Type<'_>) -> Option<Self> {
        if let Kind::Opaque(name) = ty.kind { Self::named(name) } else { None }
    }

    /// The name of its type with this access.
    pub fn name(self, access: Access) -> &'static str {
        self.names[access as usize]
    }

    /// Whether even OpenCL reaches its texels through a pointer. OpenCL C 1.2 cannot both read and
    /// write an image, and PoCL crashes as it writes a texture.
    pub fn is_direct(self) -> bool {
        self.access == Access::ReadWrite
            || (self.access == Access::WriteOnly && self.kind == ParameterKind::Texture)
    }

    /// The lanes of a place in it.
    pub fn lanes(self) -> u8 {
        self.axes.next_power_of_two()
    }
}

pub(crate) fn is_direct(ty: &Type<'_>) -> bool {
    is_object(ty) || Image::of(ty).is_some_and(Image::is_direct)
}

pub(crate) fn is_object(ty: &Type<'_>) -> bool {
    matches!(ty.kind, Kind::Opaque(TEXTURE_OBJECT | SURFACE_OBJECT))
}

/// Whether the built-in `name`, given such an argument, uses texels that the kernel may write.
pub(crate) fn uses_changing_texels(name: &str, argument: &Type<'_>) -> bool {
    let is_written = Image::of(argument).is_some_and(|it| it.access != Access::ReadOnly);
    (is_written && !name.starts_with("get_"))
        || matches!(argument.kind, Kind::Opaque(SURFACE_OBJECT))
}

/// The value of an order of channels or of their type, from its name without `CLK_`.
pub(crate) fn format(name: &str) -> Option<i32> {
    const ORDERS: &str = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH \
        DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR";
    const CHANNELS: &str = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 \
        UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
        UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2";
    let mut all = (0x10b0..).zip(ORDERS.split(' ')).chain((0x10d0..).zip(CHANNELS.split(' ')));
    all.find(|it| it.1 == name).map(|it| it.0)
}

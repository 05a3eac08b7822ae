//! What may be done with an image.

use super::Checker;
use crate::ParameterKind;
use crate::Scalar;
use crate::images::{Access, Image, WRITES_3D};
use crate::types::{Kind, Type};

impl<'a> Checker<'a, '_> {
    /// `ty` with an access qualifier. As in NVIDIA's compiler, only an image heeds one.
    pub fn with_access(&self, ty: Type<'a>, access: Access) -> Type<'a> {
        let Some(image) = Image::of(&ty) else { return ty };
        let is_lacking =
            access == Access::WriteOnly && image.axes == 3 && !self.target.has(WRITES_3D);
        let access = if is_lacking { Access::ReadWrite } else { access };
        Type { kind: Kind::Opaque(image.name(access)), ..ty }
    }
}

/// What an argument has to be for the parameter that `letter` stands for, unless `ty` is that.
pub(super) fn misfit(letter: char, ty: &Type<'_>) -> Option<&'static str> {
    let Some(Image { kind, axes, access, .. }) = Image::of(ty) else { return Some("an image") };
    let (fits, wanted) = match letter {
        'X' => (axes > 1, "an `image2d_t` or an `image3d_t`"),
        'Z' => (axes == 3, "an `image3d_t`"),
        'r' => (access != Access::WriteOnly, "an image that is not `__write_only`"),
        'w' => (access != Access::ReadOnly, "a `__write_only` or `__read_write` image"),
        'R' => (
            access == Access::ReadOnly && kind != ParameterKind::Texture,
            "a `__read_only` image other than an `image1d_buffer_t`; or leave the sampler out",
        ),
        _ => return None,
    };
    (!fits).then_some(wanted)
}

/// The type of a place in `image`.
pub(super) fn place<'a>(image: &Type<'_>, scalar: Scalar) -> Type<'a> {
    Kind::Number(scalar, Image::of(image).map_or(1, Image::lanes)).into()
}

//! Which types can exist, here and on the device.

use super::scope::Meaning;
use super::{Checker, Declared};
use crate::error::Result;
use crate::input::FP64;
use crate::lex::Token;
use crate::tree::{Expr, ExprKind};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{Scalar, limits};

impl<'a> Checker<'a, '_> {
    pub fn pointer_to(&self, target: Type<'a>) -> Type<'a> {
        Kind::Pointer(self.module.arena.alloc(target)).into()
    }

    /// A pointer as a declarator gives it, which may be generic.
    pub fn declared_pointer(&self, target: Type<'a>) -> Type<'a> {
        let is_generic =
            self.module.has_generic_pointers && target.qualifiers.space == Space::Private;
        self.pointer_to(if is_generic { self.moved(target, Space::Generic) } else { target })
    }

    /// `ty` in another address space.
    pub(super) fn moved(&self, ty: Type<'a>, space: Space) -> Type<'a> {
        ty.requalified(self.module.arena, &|qualifiers| Qualifiers { space, ..qualifiers })
    }

    pub fn array_of(&self, element: Type<'a>, length: Option<u64>) -> Result<Type<'a>> {
        self.size_of(&element)?;
        let array = Type::from(Kind::Array(self.module.arena.alloc(element), length));
        self.check_size(array.size().unwrap_or(0))?;
        Ok(array)
    }

    pub fn qualified(&self, ty: Type<'a>, more: Qualifiers) -> Type<'a> {
        ty.requalified(self.module.arena, &|qualifiers| qualifiers.with(more))
    }

    pub fn type_of(&mut self, expr: &'a Expr<'a>) -> Result<Type<'a>> {
        if self.is_cuda() {
            return Ok(self.declarable(expr.ty, Space::Private));
        } else if expr.ty.qualifiers.space == Space::Generic {
            return Ok(self.moved(expr.ty, Space::Private));
        } else if !expr.ty.is_unknown() {
            return Ok(expr.ty);
        }
        let limit = limits::UNKNOWN_TYPE_PARTS;
        let mut parts = 0;
        expr.visit(&mut |part| {
            parts += match (part.kind, part.ty.base().kind) {
                // Such types inside one another could double at each step.
                (ExprKind::Convert(_) | ExprKind::Compound(_), Kind::Unknown(_)) => limit,
                (ExprKind::String(bytes), _) => bytes.len(),
                _ => 1,
            }
        });
        if parts > limit {
            let message = "only the driver knows this type, and the operand is too complex for \
                           `typeof`; name the type";
            return Err(self.error(message));
        }
        self.module.unknown_types.push(expr);
        Ok(Kind::Unknown(Some(self.module.unknown_types.len() - 1)).into())
    }

    pub fn typedef(&mut self, name: Token<'a>, declared: &Declared<'a>) -> Result<()> {
        let (mut ty, aligned) = (declared.ty, declared.attributes.aligned);
        if let Some(lanes) = declared.attributes.lanes {
            let Kind::Number(scalar, 1) = ty.kind else {
                return Err(self.error("the lanes of a vector must be numbers"));
            };
            ty.kind = Kind::Number(scalar, lanes);
        }
        if aligned > 0 && u64::from(aligned) < ty.align() {
            return Err(self.error("a typedef cannot lower an alignment; use `vload` and `vstore`"));
        }
        ty.aligned = ty.aligned.max(aligned);
        ty.may_alias |= declared.attributes.may_alias;
        if let Kind::Record(record) = ty.kind
            && record.is_nameless()
        {
            record.name.set(name.text);
        }
        self.name_enum(&ty, name.text);
        self.declare(name, Meaning::Typedef(ty))
    }

    pub(super) fn size_of(&self, ty: &Type<'a>) -> Result<u64> {
        ty.size().ok_or_else(|| self.error(format!("the size of `{ty}` is not known")))
    }

    pub(super) fn check_size(&self, bytes: u64) -> Result<()> {
        if bytes > limits::OBJECT_BYTES {
            let limit = limits::OBJECT_BYTES >> 30;
            return Err(self.error(format!("this type exceeds the limit of {limit} GiB")));
        }
        Ok(())
    }

    pub fn check_depth(&self, depth: u8) -> Result<()> {
        if depth > limits::TYPE_DEPTH {
            let limit = limits::TYPE_DEPTH;
            return Err(self.error(format!("this type nests deeper than the limit of {limit}")));
        }
        Ok(())
    }

    /// Checks that the device has a type.
    pub fn check_offered(&self, ty: &Type<'a>) -> Result<()> {
        match ty.kind {
            Kind::Number(Scalar::F64, _) if !self.target.has(FP64) => {
                Err(self
                    .error(format!("this device has no `double`, as it lacks {FP64}; use `float`")))
            }
            Kind::Opaque(name)
                if !self.target.images && (name == "sampler_t" || name.contains("image")) =>
            {
                Err(self.error(format!("this device has no images, and so no `{ty}`")))
            }
            _ => Ok(()),
        }
    }

    /// Checks that a pointer to `target` can move.
    pub(super) fn check_step(&self, target: &Type<'a>) -> Result<()> {
        if target.is_void() {
            return Err(self.error("a `void` pointer has no step; cast it to a `char` pointer"));
        }
        self.size_of(target).map(drop)
    }
}

//! `dim3`, which is the one of CUDA's structs that has constructors.

use std::collections::HashSet;

use crate::Scalar;
use crate::check::Checker;
use crate::error::Result;
use crate::tree::{Expr, ExprKind, Features, Initializer};
use crate::types::{Kind, Type};

impl<'a> Checker<'a, '_> {
    pub fn is_dim3(&self, ty: &Type<'a>) -> bool {
        self.is_struct(ty, "dim3")
    }

    /// Refuses a variable in which C++ may construct a `dim3` that the source does not show.
    pub fn require_no_hidden_dim3(
        &self,
        ty: &Type<'a>,
        value: Option<Initializer<'a>>,
    ) -> Result<()> {
        let is_shown =
            matches!(value, Some(Initializer::Value(_))) || (value.is_some() && self.is_dim3(ty));
        let (mut parts, mut seen) = (Vec::from_iter((!is_shown).then_some(*ty)), HashSet::new());
        while let Some(part) = parts.pop() {
            match part.kind {
                _ if self.is_dim3(&part) => {
                    return Err(
                        self.error("C++ would construct a `dim3` in this variable; use `uint3`")
                    );
                }
                Kind::Array(element, _) => parts.push(*element),
                Kind::Record(record) if seen.insert(record.id) => {
                    parts.extend(
                        record.layout.get().iter().flat_map(|it| it.fields).map(|it| it.ty),
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A list for an object of the type `ty`, with 1 for each size that a `dim3` is not given.
    pub fn constructed(&self, ty: &Type<'a>, list: Initializer<'a>) -> Initializer<'a> {
        let (true, Initializer::Parts(given)) = (self.is_dim3(ty), list) else { return list };
        let one = Initializer::Value(self.build().convert(self.build().int(1), Scalar::U32));
        let size = |axis| given.iter().find(|it| it.0 == axis).copied().unwrap_or((axis, one));
        Initializer::Parts(self.module.arena.alloc([0, 1, 2].map(size)))
    }

    /// The `dim3` of up to three sizes, or of one that is such a struct already.
    pub fn dim3_of(&mut self, sizes: &[&'a Expr<'a>], ty: Type<'a>) -> Result<&'a Expr<'a>> {
        match sizes {
            [whole] if whole.ty.is_aggregate() => self.convert(whole, &ty),
            [_, _, _, _, ..] => Err(self.error("a `dim3` has three sizes")),
            _ => self.struct_of(sizes, ty.value()),
        }
    }

    /// `expr` as a `dim3` or a `uint3`, if it is the other and reading it thrice is as reading it once.
    pub(in crate::check) fn as_other_triple(
        &mut self,
        expr: &'a Expr<'a>,
        to: Type<'a>,
    ) -> Option<&'a Expr<'a>> {
        let is_triple = |ty| self.is_dim3(ty) || self.is_struct(ty, "uint3");
        if !is_triple(&expr.ty) || !is_triple(&to) {
            return None;
        } else if let ExprKind::Compound(_) = expr.kind {
            return Some(self.build().node(expr.kind, to));
        } else if expr.has_any(Features::CALL | Features::ASSIGNMENT) {
            return None;
        }
        let [x, y, z] = ["x", "y", "z"].map(|axis| self.part(expr, axis).ok());
        self.struct_of(&[x?, y?, z?], to).ok()
    }

    fn struct_of(&mut self, sizes: &[&'a Expr<'a>], ty: Type<'a>) -> Result<&'a Expr<'a>> {
        let mut parts = Vec::new();
        for (axis, size) in (0..).zip(sizes) {
            parts.push((axis, Initializer::Value(self.convert(size, &Scalar::U32.into())?)));
        }
        let list = Initializer::Parts(self.module.arena.alloc_slice_copy(&parts));
        self.compound_literal(ty, self.constructed(&ty, list))
    }
}

//! Works out the vectors in `__constant` data, where NVIDIA's OpenCL refuses operators on them.

use bumpalo::Bump;

use crate::constant::Value;
use crate::tree::{Builder, Expr, ExprKind, Module, Rewrite, Unary};

pub(super) fn constant_vectors(module: &mut Module<'_>) {
    for (_, initializer) in &mut module.constants {
        *initializer = Fold(module.arena).initializer(*initializer);
    }
}

struct Fold<'a>(&'a Bump);

impl<'a> Rewrite<'a> for Fold<'a> {
    fn arena(&self) -> &'a Bump {
        self.0
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let folded = expr.ty.vector().and_then(|(scalar, _)| Some((scalar, lanes(expr)?)));
        let Some((scalar, lanes)) = folded else { return expr };
        let build = Builder { arena: self.0, place: expr.place };
        let parts = lanes.into_iter().map(|lane| build.literal(lane, scalar));
        build.node(ExprKind::Compose(self.0.alloc_slice_fill_iter(parts)), expr.ty)
    }
}

/// The lanes of a vector or the value of a scalar, if they are known.
pub(super) fn lanes(expr: &Expr<'_>) -> Option<Vec<Value>> {
    let Some((scalar, count)) = expr.ty.vector() else { return Some(vec![expr.value?]) };
    match expr.kind {
        ExprKind::Convert(one) if one.ty.scalar().is_some() => Some(vec![one.value?; count.into()]),
        ExprKind::Convert(same) => lanes(same),
        ExprKind::Compose(parts) => {
            Some(parts.iter().map(|part| lanes(part)).collect::<Option<Vec<_>>>()?.concat())
        }
        ExprKind::Unary(operator, operand) if operator != Unary::Not => {
            lanes(operand)?.into_iter().map(|lane| lane.unary(operator.text(), scalar)).collect()
        }
        ExprKind::Binary(operator, left, right) if !operator.is_test() => {
            let pairs = lanes(left)?.into_iter().zip(lanes(right)?);
            pairs.map(|(a, b)| a.binary(operator.text(), b, scalar)).collect()
        }
        _ => None,
    }
}

//! Chooses the products that fuse with a sum, so that no compiler does.
//!
//! A product fuses if it is an operand of `+` or `-` in the source. Of two, the left one does.

use bumpalo::Bump;

use crate::options::MAD;
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Features, Fusing, Module, Rewrite, Unary,
};
use crate::{Dialect, Options};

/// The targets of `+=` must have no effects.
pub(super) fn products(module: &mut Module<'_>, options: &Options, dialect: Dialect) {
    module.fusing = if options.strict_math {
        Fusing::Never
    } else if options.has(MAD) && !forbids_any(module) {
        Fusing::Free
    } else {
        Fusing::Chosen
    };
    let fuses = module.fusing == Fusing::Chosen;
    let shields = dialect == Dialect::Host && module.fusing != Fusing::Free && !options.debug;
    module.rewrite(Features::PRODUCT, &mut Fuse { arena: module.arena, fuses, shields });
}

fn forbids_any(module: &Module<'_>) -> bool {
    let mut forbids = false;
    for body in module.functions.iter().filter_map(|function| function.body) {
        body.visit_with(Features::PRODUCT, &mut |expr| {
            if let ExprKind::Binary(operator, ..) | ExprKind::Update(operator, ..) = expr.kind {
                forbids |= operator == Binary::MultiplyUnfused;
            }
        });
    }
    forbids
}

struct Fuse<'a> {
    arena: &'a Bump,
    fuses: bool,
    /// Whether the other products need a shield from a compiler that fuses against its orders.
    shields: bool,
}

/// The factors of a product, and whether it is negated.
type Product<'a> = (&'a Expr<'a>, &'a Expr<'a>, bool);

impl<'a> Rewrite<'a> for Fuse<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = Builder { arena: self.arena, place: expr.place };
        match expr.kind {
            _ if expr.is_constant || !expr.has_any(Features::PRODUCT) => expr,
            ExprKind::Update(operator, target, value) if self.changes(operator, value) => {
                let ty = value.ty.value();
                let result = build.binary(operator, build.convert(target, ty), value, ty);
                let assignment = ExprKind::Assign(target, build.convert(result, expr.ty));
                self.operands(build.node(assignment, expr.ty))
            }
            ExprKind::Binary(operator, left, right) if expr.ty.is_float() => {
                let call = |(name, operands): (_, Vec<_>)| {
                    build.call(Callee::Builtin(name), &operands, expr.ty)
                };
                self.operands(self.as_call(build, operator, left, right).map_or(expr, call))
            }
            // NVIDIA's OpenCL would fuse its own product with a sum that follows.
            ExprKind::Call(Callee::Builtin("dot"), &[left, right])
                if left.ty.vector().is_none() =>
            {
                self.expression(build.binary(Binary::Multiply, left, right, expr.ty))
            }
            _ => self.operands(expr),
        }
    }
}

impl<'a> Fuse<'a> {
    /// Whether `target OP= value` becomes a call.
    fn changes(&self, operator: Binary, value: &'a Expr<'a>) -> bool {
        value.ty.is_float()
            && match operator {
                Binary::Add | Binary::Subtract => self.product(value).is_some(),
                Binary::Multiply | Binary::MultiplyUnfused => self.shields,
                _ => false,
            }
    }

    fn as_call(
        &self,
        build: Builder<'a>,
        operator: Binary,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Option<(&'static str, Vec<&'a Expr<'a>>)> {
        let signed = |expr: &'a Expr<'a>, is_negated| match is_negated {
            true => build.node(ExprKind::Unary(Unary::Negate, expr), expr.ty.value()),
            false => expr,
        };
        let subtracts = match operator {
            Binary::Add => false,
            Binary::Subtract => true,
            Binary::Multiply | Binary::MultiplyUnfused if self.shields => {
                return Some(("ucl_product", vec![left, right]));
            }
            _ => return None,
        };
        let operands = if let Some((a, b, is_negated)) = self.product(left) {
            vec![signed(a, is_negated), b, signed(right, subtracts)]
        } else {
            let (a, b, is_negated) = self.product(right)?;
            vec![signed(a, is_negated != subtracts), b, left]
        };
        Some(("ucl_fma", operands))
    }

    fn product(&self, expr: &'a Expr<'a>) -> Option<Product<'a>> {
        match expr.kind {
            _ if !self.fuses || expr.is_constant || expr.ty.is_half() => None,
            ExprKind::Binary(Binary::Multiply, a, b) => Some((a, b, false)),
            ExprKind::Unary(Unary::Negate, inner) => {
                self.product(inner).map(|(a, b, s)| (a, b, !s))
            }
            ExprKind::Convert(inner) if inner.ty.same_as(&expr.ty) => self.product(inner),
            _ => None,
        }
    }
}

//! Rounds `float` quotients and square roots correctly, through `double`, for a driver that cannot.

use crate::Scalar;
use crate::tree::{Binary, Callee, Expr, ExprKind, Features, Module};

/// The targets of `/=` must have no effects.
pub(super) fn round_correctly(module: &mut Module<'_>) {
    module.replace(Features::DIVISION | Features::CALL, |build, expr| {
        let is_single = |it: &Expr<'_>| matches!(it.ty.number(), Some((Scalar::F32, _)));
        match expr.kind {
            ExprKind::Binary(Binary::Divide, left, by) if is_single(expr) && !expr.is_constant => {
                Some(build.builtin("ucl_exact_quotient", &[left, by], expr.ty))
            }
            ExprKind::Update(Binary::Divide, target, by) if is_single(by) => {
                let operands = [build.convert(target, by.ty.value()), by];
                let quotient = build.builtin("ucl_exact_quotient", &operands, by.ty.value());
                Some(
                    build.node(ExprKind::Assign(target, build.convert(quotient, expr.ty)), expr.ty),
                )
            }
            ExprKind::Call(Callee::Builtin("sqrt"), operands) if is_single(expr) => {
                Some(build.builtin("ucl_exact_root", operands, expr.ty))
            }
            _ => None,
        }
    });
}

//! Never divides an integer by zero on OpenCL. A compiler that sees a division takes the divisor
//! for non-zero, and drops the source's own tests of it.

use crate::tree::{Binary, ExprKind, Features, Module};

pub(super) fn avoid_zero(module: &mut Module<'_>) {
    module.replace(Features::DIVISION, |build, expr| match expr.kind {
        ExprKind::Binary(Binary::Divide | Binary::Remainder, left, by)
        | ExprKind::Update(Binary::Divide | Binary::Remainder, left, by)
            if by.ty.number().is_some()
                && !by.ty.is_float()
                && (!by.is_constant || by.is_null()) =>
        {
            let by = build.builtin("ucl_divisor", &[by], by.ty.value());
            Some(expr.on_operands(build.arena, &[left, by]))
        }
        _ => None,
    });
}

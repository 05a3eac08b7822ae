//! Computes in 32 bits where only the low half of a work-item function's result is kept.
//!
//! NVRTC keeps 64-bit arithmetic in `int i = get_global_id(0)`, which CUDA C++ never pays for.

use crate::tree::{Binary, Builder, Callee, Expr, ExprKind, Features, Module};
use crate::{Scalar, library};

pub(super) fn item_arithmetic(module: &mut Module<'_>) {
    module.replace(Features::QUERY, |build, expr| match expr.kind {
        _ if !matches!(expr.ty.scalar(), Some(Scalar::I32 | Scalar::U32)) => None,
        ExprKind::Convert(wide) => Some(build.convert(low_half(build, wide)?, expr.ty)),
        ExprKind::Update(operator, target, wide) if wraps(operator) => {
            Some(build.node(ExprKind::Update(operator, target, low_half(build, wide)?), expr.ty))
        }
        _ => None,
    });
}

/// The low half of `wide` as a `uint`, if that spares a work-item function its high half.
fn low_half<'a>(build: Builder<'a>, wide: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
    let build = Builder { place: wide.place, ..build };
    match wide.kind {
        _ if wide.ty.scalar() != Some(Scalar::U64) => None,
        ExprKind::Call(Callee::Builtin(name), axis)
            if library::ITEM_FUNCTIONS[..library::ITEM_POSITIONS].contains(&name) =>
        {
            let narrow = build.arena.alloc_str(&name.replacen("get", "ucl", 1));
            Some(build.call(Callee::Builtin(narrow), axis, Scalar::U32))
        }
        ExprKind::Binary(operator, left, right) if wraps(operator) => {
            let halves = [low_half(build, left), low_half(build, right)];
            halves.iter().any(Option::is_some).then(|| {
                let left = halves[0].unwrap_or_else(|| cut(build, left));
                let right = halves[1].unwrap_or_else(|| cut(build, right));
                build.binary(operator, left, right, Scalar::U32)
            })
        }
        _ => None,
    }
}

/// `wide` as a `uint`, with no detour through 64 bits.
fn cut<'a>(build: Builder<'a>, wide: &'a Expr<'a>) -> &'a Expr<'a> {
    match wide.kind {
        ExprKind::Convert(narrow) if narrow.ty.is_integer() => build.convert(narrow, Scalar::U32),
        _ => build.convert(wide, Scalar::U32),
    }
}

/// Whether the low half of the result depends on the operands' low halves alone.
fn wraps(operator: Binary) -> bool {
    matches!(operator, Binary::Add | Binary::Subtract | Binary::Multiply)
}

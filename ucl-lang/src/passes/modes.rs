//! Drops the rounding mode from a conversion between integers, where it changes nothing. Rusticl
//! cannot link some of those.

use crate::tree::{Callee, Expr, ExprKind, Features, Module};

pub(super) fn drop_needless(module: &mut Module<'_>) {
    module.replace(Features::CALL, |build, expr| {
        let ExprKind::Call(Callee::Builtin(name), &[from]) = expr.kind else { return None };
        let is_whole = |it: &Expr<'_>| it.ty.number().is_some() && !it.ty.is_float();
        let (plain, _) = name.split_once("_rt").filter(|_| name.starts_with("convert_"))?;
        (is_whole(from) && is_whole(expr)).then(|| build.builtin(plain, &[from], expr.ty))
    });
}

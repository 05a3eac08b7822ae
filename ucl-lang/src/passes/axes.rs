//! Gives work-item functions only literal axes. PoCL 7 answers 0 for any other.

use crate::constant::Value;
use crate::library;
use crate::tree::{Callee, ExprKind, Features, Module};

pub(super) fn literal(module: &mut Module<'_>) {
    module.replace(Features::QUERY, |build, expr| {
        let ExprKind::Call(Callee::Builtin(name), &[axis]) = expr.kind else { return None };
        let along = |axis| build.builtin(name, &[build.int(axis)], expr.ty);
        library::takes_axis(name).then(|| match axis.value {
            Some(Value::Integer(axis @ 0..3)) => along(axis),
            _ => {
                let beyond = build.int((name.ends_with("size") || name.ends_with("groups")).into());
                build.builtin("ucl_by_axis", &[axis, along(0), along(1), along(2), beyond], expr.ty)
            }
        })
    });
}

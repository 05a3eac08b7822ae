//! Keeps private variables in memory on CUDA once their addresses become numbers.
//!
//! ptxas drops a stack frame whose variables all fit in registers. It then makes up their addresses
//! from the frames' sizes, with no regard for alignment.

use crate::tree::{ExprKind, Features, Module};
use crate::types::Space;

pub(super) fn keep_real(module: &mut Module<'_>) {
    module.replace(Features::POINTER_CAST, |build, expr| {
        let ExprKind::Convert(pointer) = expr.kind else { return None };
        let is_number = expr.ty.is_integer() && expr.ty.size() == Some(8) && !expr.is_constant;
        (is_number && pointer.ty.target()?.qualifiers.space == Space::Private)
            .then(|| build.builtin("ucl_real_address", &[expr], expr.ty))
    });
}

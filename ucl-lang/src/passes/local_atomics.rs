//! Makes atomics on `__local` memory plain operations, since the host runs a block on one thread.

use crate::tree::{Callee, ExprKind, Features, Module};
use crate::types::Space;

pub(super) fn make_plain(module: &mut Module<'_>) {
    module.replace(Features::CALL, |build, expr| {
        let ExprKind::Call(Callee::Builtin(name), arguments @ [pointer, ..]) = expr.kind else {
            return None;
        };
        let operation = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?;
        let name = format!("ucl_plain_atomic_{}", operation.split('_').next()?);
        (pointer.ty.target()?.qualifiers.space == Space::Local)
            .then(|| build.builtin(build.arena.alloc_str(&name), arguments, expr.ty))
    });
}

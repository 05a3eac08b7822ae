//! Finds the buffers that a kernel and its helpers only add to, so that each host thread can add to a
//! copy of its own.
//!
//! An atomic addition costs a processor many times what a plain one does, and far more if cores
//! compete for it. A kernel that neither reads the buffer nor uses the old values cannot tell that
//! the additions reach it later.

use std::collections::HashMap;

use bumpalo::Bump;

use crate::Scalar;
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Module, Rewrite, Stmt, StmtKind, VariableId,
};
use crate::types::Space;

/// It reads the first words of an accumulator of `<ucl/scatter.h>`, which each copy has too.
const SETTING: &str = "ucl_scatter_setting";

pub(super) fn find(module: &mut Module<'_>) {
    let mut has_any = false;
    for id in module.call_order.clone() {
        let Some(body) = module[id].body else { continue };
        if module[id].name == SETTING && !module.is_cuda {
            (module[id].sums, has_any) = (1, true);
            continue;
        }
        let mut other_uses = HashMap::new();
        body.visit_statements(&mut |statement| {
            if let Some((buffer, ..)) = addition(statement) {
                *other_uses.entry(buffer).or_insert(0) -= 1;
            }
        });
        if has_any {
            body.visit_expressions(&mut |expr| {
                let ExprKind::Call(Callee::Function(callee), arguments) = expr.kind else { return };
                let all = arguments.iter().zip(0..u64::BITS);
                let summed = all.filter(|(_, index)| module[callee].sums >> index & 1 == 1);
                for buffer in summed.filter_map(|(it, _)| origin(it, it.ty.target()?.scalar()?)) {
                    *other_uses.entry(buffer).or_insert(0) -= 1;
                }
            });
        }
        if other_uses.is_empty() {
            continue;
        }
        body.visit_expressions(&mut |expr| {
            if let ExprKind::Variable(id) = expr.kind {
                other_uses.entry(id).and_modify(|uses| *uses += 1);
            }
        });
        let (arena, function, mut buffers) = (module.arena, &mut module[id], Vec::new());
        for (index, id) in function.parameters.iter().enumerate().take(u64::BITS as usize) {
            if other_uses.get(id) == Some(&0) {
                function.sums |= 1 << index;
                buffers.push(*id);
            }
        }
        has_any |= !buffers.is_empty();
        function.body = Some(Sums { arena, buffers }.block(body));
    }
}

struct Sums<'a> {
    arena: &'a Bump,
    buffers: Vec<VariableId>,
}

impl<'a> Rewrite<'a> for Sums<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        out.push(match addition(statement) {
            Some((buffer, call, arguments)) if self.buffers.contains(&buffer) => {
                let build = Builder { arena: self.arena, place: call.place };
                let call = build.call(Callee::Builtin("ucl_atomic_sum"), arguments, call.ty);
                Stmt { kind: StmtKind::Evaluate(call), ..*statement }
            }
            _ => self.parts(statement),
        });
    }
}

/// The buffer, the call and its arguments, if `statement` adds atomically and drops the old value.
fn addition<'a>(statement: &Stmt<'a>) -> Option<(VariableId, &'a Expr<'a>, &'a [&'a Expr<'a>])> {
    const ADDITIONS: [&str; 6] = [
        "atomic_add_float",
        "atomic_add_double",
        "atomic_add",
        "atom_add",
        "atomic_inc",
        "atom_inc",
    ];
    let StmtKind::Evaluate(call) = statement.kind else { return None };
    let ExprKind::Call(Callee::Builtin(name), arguments) = call.kind else { return None };
    let pointer = arguments.first().filter(|_| ADDITIONS.contains(&name))?;
    Some((origin(pointer, call.ty.scalar()?)?, call, arguments))
}

/// The variable that `pointer` is computed from, if it points all along to a `scalar`.
fn origin(pointer: &Expr<'_>, scalar: Scalar) -> Option<VariableId> {
    let target = pointer.ty.target().filter(|target| target.qualifiers.space == Space::Global)?;
    if target.scalar()? != scalar {
        return None;
    }
    match pointer.kind {
        ExprKind::Variable(id) => Some(id),
        ExprKind::Convert(from)
        | ExprKind::Binary(Binary::Add | Binary::Subtract, from, _)
        | ExprKind::Address(&Expr { kind: ExprKind::Index(from, _), .. }) => origin(from, scalar),
        _ => None,
    }
}

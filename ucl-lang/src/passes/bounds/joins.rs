//! Keeps the branches of the tests from ending where a branch with a barrier does.
//!
//! PoCL copies what follows such a branch for each way out of it, barriers included, and then sends
//! all items the way that the first one takes. A `volatile` variable before each way out makes the
//! inner branches meet first.

use crate::passes::uses;
use crate::tree::{Block, Callee, Expr, ExprKind, FunctionId, Module, StmtKind};
use crate::types::Type;
use crate::{Scalar, library};

pub(super) fn separate(module: &mut Module<'_>) {
    for id in (0..module.functions.len()).map(FunctionId) {
        module[id].body = module[id].body.map(|body| separated(module, body));
    }
}

fn separated<'a>(module: &mut Module<'a>, block: Block<'a>) -> Block<'a> {
    let waits = |expr: &Expr<'a>| match expr.kind {
        ExprKind::Call(Callee::Function(id), _) => uses::waits(&module[id]),
        ExprKind::Call(Callee::Builtin(name), _) => {
            library::is_barrier(name) || uses::barrier(expr).is_some()
        }
        _ => false,
    };
    if !uses::any_expression(block.statements, &waits) {
        return block;
    }
    let (build, mut ty) = (module.at(block.end), Type::from(Scalar::I32));
    ty.qualifiers.is_volatile = true;
    let join = |module: &mut Module<'a>, place| {
        module.at(place).declare(module.temporary("join", ty, place).0, build.int(0))
    };
    let mut statements = Vec::new();
    for statement in block.statements {
        use StmtKind::{Break, Continue, Goto, Return};
        if matches!(statement.kind, Break | Continue | Goto(_) | Return(_)) {
            statements.push(join(module, statement.place));
        }
        statements.push(statement.with_blocks(|inner| separated(module, inner)));
    }
    statements.push(join(module, block.end));
    build.block(&statements)
}

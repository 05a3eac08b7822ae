//! Takes all items through each turn of a loop that some may go on with after its last barrier.
//! PoCL gives every item of a block the same number of turns there, or never ends the loop.

use std::slice::from_ref;

use super::inline::{self, Obstacle};
use super::jumps::Jump;
use super::uniformity::{Across, Uniformity};
use super::{returns, uses};
use crate::error::Result;
use crate::report::Report;
use crate::tree::{FunctionId, Module, Stmt, StmtKind};

pub(super) fn even_out(module: &mut Module<'_>, report: &Report) -> Result<()> {
    let mut bodies = module.functions.iter().filter(|it| uses::waits(it)).filter_map(|it| it.body);
    if !bodies.any(|body| uses::any_statement(body.statements, &|it| may_skip_waits(module, it))) {
        return Ok(());
    }
    for id in (0..module.functions.len()).map(FunctionId) {
        let kernel = &module[id];
        let Some(body) = kernel.body.filter(|_| kernel.is_kernel && uses::waits(kernel)) else {
            continue;
        };
        let (name, flat) = (kernel.name, inline::flatten(module, id, false));
        let all = flat.as_ref().map_or(body.statements, |it| &it.statements);
        let (uniformity, mut uneven) = (Uniformity::of(all, Across::Block, []), None);
        uses::each_statement(all, &mut |it| {
            if may_skip_waits(module, it) && !uniformity.keeps_together(it) {
                uneven.get_or_insert(it.place);
            }
        });
        let Some(uneven) = uneven else { continue };
        let refuse = |Obstacle { place, reason }| {
            let message = format!(
                "items of `{name}` may take different numbers of turns in this loop with a barrier. \
                 This device gets that wrong, and the kernel cannot be rewritten, because it \
                 {reason} ({}:{}); give all items the same turns, and skip work with `if`",
                report.file_name(place),
                place.line
            );
            report.error(uneven, message)
        };
        flat.and_then(|flat| returns::take_along(module, id, flat, true)).map_err(refuse)?;
    }
    Ok(())
}

/// Whether it is a loop that waits, but perhaps not in each turn. Where each does, the language
/// has all items leave together.
fn may_skip_waits(module: &Module<'_>, statement: &Stmt<'_>) -> bool {
    let StmtKind::Loop(it) = statement.kind else { return false };
    uses::any_wait(module, it.body.statements) && !always_waits(it.body.statements)
}

fn always_waits(statements: &[Stmt<'_>]) -> bool {
    let first = statements.iter().find_map(|statement| match statement.kind {
        StmtKind::Evaluate(it) if uses::barrier(it).is_some() => Some(true),
        StmtKind::Block(it) if always_waits(it.statements) => Some(true),
        _ => Jump::Continue.leaves(from_ref(statement)).then_some(false),
    });
    first == Some(true)
}

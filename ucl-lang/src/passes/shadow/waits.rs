//! Tells of barriers and fences. It runs before sub-group functions get barriers of their own, which
//! order none of the user's memory.

use bumpalo::Bump;

use super::{Watches, comma};
use crate::Scalar;
use crate::report::Report;
use crate::tree::{Callee, Expr, ExprKind, Module, Rewrite, Stmt, StmtKind};
use crate::types::Type;
use crate::watch::{Event, Object, Watch};

pub(in crate::passes) fn watch_waits(module: &mut Module<'_>, report: &Report) -> Vec<Watch> {
    let mut watches = Watches::new(Vec::new(), report);
    for id in module.call_order.clone() {
        let Some(body) = module[id].body else { continue };
        let mut jumps = false;
        body.visit_statements(&mut |it| jumps |= matches!(it.kind, StmtKind::Goto(_)));
        let mut pass = Waits {
            module,
            spares: module[id].reach.barrier,
            pending_from: jumps.then_some(watches.all.len() as u32),
            watches: &mut watches,
        };
        module[id].body = Some(pass.block(body));
    }
    watches.all
}

struct Waits<'a, 'm, 'r> {
    module: &'m Module<'a>,
    watches: &'m mut Watches<'r>,
    /// Whether a `return` here may spare its item a barrier.
    spares: bool,
    /// The first watch of the code before this that may still run: a loop, or the other branch.
    pending_from: Option<u32>,
}

impl<'a> Rewrite<'a> for Waits<'a, '_, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, expr) = (self.module.at(expr.place), self.operands(expr));
        let ExprKind::Call(callee, arguments) = expr.kind else { return expr };
        let mut tell =
            |event, operand| self.watches.tell(build, (event, Object::default()), operand);
        match (callee, arguments) {
            (Callee::Builtin("wait_group_events"), _) => {
                comma(build, tell(Event::Wait, build.int(0)), expr)
            }
            (Callee::Builtin(name), &[flags]) => {
                let event = match name {
                    "barrier" => Event::Barrier,
                    "sub_group_barrier" => Event::SubGroupBarrier,
                    "mem_fence" | "write_mem_fence" | "ucl_block_fence" | "ucl_device_fence" => {
                        Event::Fence
                    }
                    _ => return expr,
                };
                expr.on_operands(build.arena, &[tell(event, build.convert(flags, Scalar::U32))])
            }
            // A pointer would lose its extent on the way through the prelude.
            (Callee::Function(id), _)
                if self.module[id].reach.barrier && expr.ty.target().is_none() =>
            {
                let call = comma(build, tell(Event::Call, build.int(0)), expr);
                if expr.ty.is_void() {
                    return comma(
                        build,
                        call,
                        build.convert(tell(Event::Called, build.int(0)), Type::VOID),
                    );
                }
                let end = (Event::Called, Object::default());
                self.watches.call(build, "ucl_watch_after", end, &[build.int(0), call])
            }
            _ => expr,
        }
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let (build, outer) = (self.module.at(statement.place), self.pending_from);
        let next = outer.unwrap_or(self.watches.all.len() as u32);
        match statement.kind {
            StmtKind::Loop(_) => self.pending_from = Some(next),
            StmtKind::If(test, yes, Some(no)) => {
                let (test, yes) = (self.expression(test), self.block(yes));
                self.pending_from = Some(next);
                out.push(build.statement(StmtKind::If(test, yes, Some(self.block(no)))));
                return self.pending_from = outer;
            }
            StmtKind::Return(_) | StmtKind::Goto(_) if self.spares => {
                let what = (Event::Return(next), Object::default());
                out.push(build.evaluate(self.watches.tell(build, what, build.int(0))));
            }
            _ => {}
        }
        out.push(self.parts(statement));
        self.pending_from = outer;
    }
}

//! Gives CUDA's kernels warps on a device that has none: their lanes wait at the block's barriers.
//!
//! Older kernels count on a warp's lanes being in lockstep, and say so only by `volatile`. So each
//! store to `volatile` local memory waits for the other lanes' loads, and they for it.

use std::collections::HashSet;

use bumpalo::Bump;

use super::{calls, uses};
use crate::Scalar;
use crate::error::Result;
use crate::library::{LANES, WARP_BARRIER};
use crate::report::Report;
use crate::tree::{Binary, Block, Builder, Callee, Expr, ExprKind, FunctionId, Module, Rewrite};
use crate::tree::{Stmt, StmtKind};
use crate::types::{Space, Type};

/// Gives the kernels that now have barriers which only some items may come to.
pub(super) fn lower(module: &mut Module<'_>, report: &Report) -> Result<Vec<FunctionId>> {
    let mut pass = Warps { module, users: HashSet::new(), is_user: false, temporaries: Vec::new() };
    let mut kernels = Vec::new();
    for id in pass.module.call_order.clone() {
        let Some(old) = pass.module[id].body else { continue };
        let body = pass.block(old);
        if !std::mem::take(&mut pass.is_user) {
            continue;
        }
        let start =
            [clear_lane(pass.module, id).as_slice(), &std::mem::take(&mut pass.temporaries)]
                .concat();
        let statements = pass.arena().alloc_slice_copy(&[&start, body.statements].concat());
        pass.module[id].body = Some(Block { statements, ..body });
        pass.users.insert(id);
        kernels.extend(pass.module[id].is_kernel.then_some(id));
    }
    if !pass.users.is_empty() {
        calls::follow(module, report)?;
    }
    Ok(kernels)
}

/// What sets the item's word of [`LANES`] to zero, if `function` declares those.
fn clear_lane<'a>(module: &Module<'a>, function: FunctionId) -> Option<Stmt<'a>> {
    let lanes = module[function].local_variables.iter().find(|&&id| module[id].name == LANES)?;
    let build = module.at(module[function].place);
    let ask = |name, axis| build.builtin(name, &[build.int(axis)], Scalar::U64);
    let rank = [1, 0].into_iter().fold(ask("get_local_id", 2), |outer, axis| {
        let before =
            build.binary(Binary::Multiply, outer, ask("get_local_size", axis), Scalar::U64);
        build.binary(Binary::Add, before, ask("get_local_id", axis), Scalar::U64)
    });
    let word = build.element(build.variable(*lanes, &module[*lanes]), rank);
    Some(build.assign(word, build.convert(build.int(0), Scalar::U32)))
}

struct Warps<'a, 'm> {
    module: &'m mut Module<'a>,
    /// The functions so far in which lanes wait.
    users: HashSet<FunctionId>,
    /// Whether the current one is such.
    is_user: bool,
    temporaries: Vec<Stmt<'a>>,
}

impl<'a> Rewrite<'a> for Warps<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (expr, build) = (self.operands(expr), self.module.at(expr.place));
        let is_shared =
            |it: &&Expr<'_>| it.ty.qualifiers.is_volatile && it.ty.qualifiers.space == Space::Local;
        match (expr.kind, uses::target(expr).filter(is_shared)) {
            (ExprKind::Call(Callee::Builtin(WARP_BARRIER), _), _) => return self.barrier(build),
            (ExprKind::Call(Callee::Function(id), _), _) => {
                self.is_user |= self.users.contains(&id)
            }
            (_, Some(target)) if target.ty.scalar().is_some() => {
                return self.in_lockstep(expr, target);
            }
            _ => {}
        }
        expr
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        /// The passes that follow look for barriers that are statements.
        fn split<'a>(build: Builder<'a>, expr: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) {
            match expr.kind {
                ExprKind::Comma(first, last) => {
                    [first, last].into_iter().for_each(|it| split(build, it, out))
                }
                ExprKind::Variable(_) => {}
                _ => out.push(build.evaluate(expr)),
            }
        }
        let new = self.parts(statement);
        match new.kind {
            StmtKind::Evaluate(expr) => split(self.module.at(new.place), expr, out),
            _ => out.push(new),
        }
    }
}

impl<'a> Warps<'a, '_> {
    fn barrier(&mut self, build: Builder<'a>) -> &'a Expr<'a> {
        self.is_user = true;
        let [local, global] =
            ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"].map(|it| build.named(it));
        build.builtin(
            "barrier",
            &[build.binary(Binary::BitOr, local, global, Scalar::I32)],
            Type::VOID,
        )
    }

    /// Adds a step that keeps `value` in a variable, and gives that.
    fn keep(&mut self, value: &'a Expr<'a>, steps: &mut Vec<&'a Expr<'a>>) -> &'a Expr<'a> {
        let (build, ty) = (self.module.at(value.place), value.ty.value());
        let (id, variable) = self.module.temporary("lockstep", ty, value.place);
        self.temporaries.push(build.statement(StmtKind::Declare(id, None)));
        steps.push(build.node(ExprKind::Assign(variable, value), ty));
        variable
    }

    /// `change` as all its loads, a barrier, its store to `target`, and another barrier.
    fn in_lockstep(&mut self, change: &'a Expr<'a>, target: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, mut steps) = (self.module.at(change.place), Vec::new());
        let given = match change.kind {
            ExprKind::Assign(_, value) | ExprKind::Update(_, _, value) => {
                Some(self.keep(value, &mut steps))
            }
            _ => None,
        };
        let place = build
            .node(ExprKind::Dereference(self.keep(build.address(target), &mut steps)), target.ty);
        let (stored, result) = match (change.kind, given) {
            (ExprKind::Assign(..), Some(value)) => (value, value),
            _ => {
                let copy = self.keep(place, &mut steps);
                let changed =
                    change.on_operands(self.arena(), &[&[copy], given.as_slice()].concat());
                (copy, self.keep(changed, &mut steps))
            }
        };
        let store = build.node(ExprKind::Assign(place, stored), change.ty);
        steps.extend([self.barrier(build), store, self.barrier(build)]);
        let before = |last: &'a Expr<'a>, first| build.node(ExprKind::Comma(first, last), last.ty);
        steps.into_iter().rfold(result, before)
    }
}

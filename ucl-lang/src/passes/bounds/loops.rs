//! Ends the loops that a refused access would keep going for ever, such as a search that reads only
//! zeros once it has left its array.

use std::slice::from_ref;

use super::{Bounds, ulong};
use crate::passes::uses::{self, Uses};
use crate::tree::{Builder, Callee, Expr, ExprKind, Loop, Stmt};
use crate::{Scalar, library};

/// The turns that an item has left after a refusal. With some left it mostly ends as it would have,
/// and so leads no other item into a bad access of its own.
const TURNS: u64 = 1 << 8;

/// The same in a loop that it may not leave before the others.
const SHARED_TURNS: u64 = 1 << 16;

impl<'a> Bounds<'a, '_> {
    /// What a loop has to test besides its condition. One that only counts needs nothing, and so
    /// still unrolls.
    pub(super) fn loop_test(&self, statement: &Stmt<'a>, it: &Loop<'a>) -> Option<&'a Expr<'a>> {
        if let (Some(condition), Some(step)) = (it.condition, it.step)
            && !self.survey.is_loaded(condition)
            && !self.survey.is_loaded(step)
        {
            let changed = Uses::of(it.body.statements).assigned;
            let named = [condition, step].map(|it| Uses::of_expression(it).named.into_keys());
            if !named.into_iter().flatten().any(|id| changed.contains(&id)) {
                return None;
            }
        } else if it.condition.is_some_and(Expr::is_null) {
            return None;
        }
        let (mut waits, mut is_shared) = (false, false);
        uses::each_expression(from_ref(statement), &mut |expr| match expr.kind {
            ExprKind::Call(Callee::Builtin(name), _) => {
                waits |= name.starts_with("atom");
                is_shared |= library::is_barrier(name) || name.contains("sub_group");
            }
            ExprKind::Call(Callee::Function(id), _) => {
                waits |= self.survey.has_atomics;
                is_shared |= self.module[id].reach.barrier || self.module[id].reach.sub_groups;
            }
            _ => waits |= expr.ty.qualifiers.is_volatile && uses::owner(expr).is_none(),
        });
        Some(self.goes_on(self.module.at(statement.place), waits, waits || is_shared))
    }

    /// The test before a `goto` that leads back.
    pub(super) fn jump_test(&self, build: Builder<'a>) -> &'a Expr<'a> {
        self.goes_on(build, self.survey.has_atomics, true)
    }

    /// An item that `waits` may do so for a write that another item was refused.
    fn goes_on(&self, build: Builder<'a>, waits: bool, is_shared: bool) -> &'a Expr<'a> {
        let turns = ulong(build, if is_shared { SHARED_TURNS } else { TURNS });
        let arguments = [self.finding, self.state, build.int(waits.into()), turns];
        build.builtin("ucl_goes_on", &arguments, Scalar::I32)
    }
}

//! The statements that each item runs for itself, gathered until something must come after them.

use std::collections::HashSet;
use std::slice;

use super::frame::Frame;
use crate::passes::jumps::Jump;
use crate::passes::uses::{self, Access, Uses};
use crate::tree::{Stmt, StmtKind, VariableId};

#[derive(Default)]
pub(super) struct Pending<'a> {
    statements: Vec<Stmt<'a>>,
    uses: Uses,
    /// Whether they write memory, or may leave a later load with no item that runs it.
    has_effects: bool,
}

impl<'a> Pending<'a> {
    pub fn statements(&self) -> &[Stmt<'a>] {
        &self.statements
    }

    pub fn push(&mut self, statement: &Stmt<'a>) {
        let one = slice::from_ref(statement);
        self.uses.add(one);
        self.has_effects |= uses::any_statement(one, &|it| matches!(it.kind, StmtKind::Goto(_)))
            || [Jump::Return, Jump::Break, Jump::Continue].iter().any(|it| it.leaves(one))
            || uses::accesses(one).iter().any(|it| !matches!(it, Access::Load(_)));
        self.statements.push(*statement);
    }

    /// Whether `statement`, which only sets the variable `id`, may run before all of them.
    pub fn lets_pass(&self, statement: &Stmt<'a>, id: VariableId) -> bool {
        !self.uses.named.contains_key(&id)
            && (!self.has_effects || uses::accesses(slice::from_ref(statement)).is_empty())
    }

    /// Gives them up. Unless their scope `ends` with them, pointers to those of their
    /// variables that have `escaped` live on.
    pub fn take(
        &mut self,
        frame: &mut Frame<'a, '_>,
        escaped: &HashSet<VariableId>,
        ends: bool,
    ) -> Vec<Stmt<'a>> {
        let Self { statements, .. } = std::mem::take(self);
        for statement in statements.iter().filter(|_| !ends) {
            if let StmtKind::Declare(id, _) = statement.kind {
                frame.pinned.extend(escaped.get(&id));
            }
        }
        statements
    }
}

/// Whether `statement` changes a variable that the items share, and so cannot be in an item loop.
pub(super) fn concerns_all(frame: &Frame<'_, '_>, statement: &Stmt<'_>) -> bool {
    Uses::of(slice::from_ref(statement)).assigned.iter().any(|id| frame.outer.contains(id))
}

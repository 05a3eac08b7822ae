//! Declares each variable where it gets a value, and marks the loops that are short enough to unroll.
//!
//! With `int k;` at the top of a kernel, all its loops would share one counter, which would then
//! have to last through them all.

use std::collections::{HashMap, HashSet};
use std::slice;

use bumpalo::Bump;

use super::frame::Frame;
use crate::passes::outline;
use crate::passes::uniformity::known;
use crate::passes::uses::{self, Uses};
use crate::tree::{Binary, Block, Callee, Expr, ExprKind, Initializer, Loop, Module, Rewrite};
use crate::tree::{Stmt, StmtKind, Unroll, VariableId};

// An unrolled loop stays within an item loop, where its totals stay in registers.
const MOST_TURNS: i64 = 32;
const UNROLLED_NODES: usize = 1_000;

pub(super) fn run<'a>(frame: &mut Frame<'a, '_>, statements: &[Stmt<'a>]) -> Vec<Stmt<'a>> {
    let mut movable = HashSet::new();
    uses::each_statement(statements, &mut |statement| match statement.kind {
        StmtKind::Declare(id, None) => _ = movable.insert(id),
        StmtKind::Declare(id, Some(Initializer::Value(value))) if value.is_constant => {
            _ = movable.insert(id)
        }
        _ => {}
    });
    Uses::of(statements).escaped.iter().for_each(|id| _ = movable.remove(id));
    drop_unset(statements, &mut HashSet::new(), &mut movable);
    let body = frame.build.block(statements);
    let mut tidy = Tidy {
        module: frame.module,
        unrolled: &mut frame.unrolled,
        movable,
        twins: HashMap::new(),
    };
    tidy.block(body).statements.to_vec()
}

/// The variable that `statement` gives a whole new value, and that value.
fn assignment<'a>(statement: &Stmt<'a>) -> Option<(VariableId, &'a Expr<'a>)> {
    let StmtKind::Evaluate(expr) = statement.kind else { return None };
    let ExprKind::Assign(&Expr { kind: ExprKind::Variable(id), .. }, value) = expr.kind else {
        return None;
    };
    Some((id, value))
}

/// Leaves in `movable` those that are named only after an assignment in the same or an outer block.
fn drop_unset(
    statements: &[Stmt<'_>],
    set: &mut HashSet<VariableId>,
    movable: &mut HashSet<VariableId>,
) {
    let mut set_here = Vec::new();
    for statement in statements {
        let mut check = |uses: Uses| {
            uses.named.keys().filter(|id| !set.contains(id)).for_each(|id| _ = movable.remove(id))
        };
        if let Some((id, value)) = assignment(statement) {
            check(Uses::of_expression(value));
            set_here.extend(set.insert(id).then_some(id));
        } else if let StmtKind::Switch(..) = statement.kind {
            check(Uses::of(slice::from_ref(statement)));
        } else {
            statement.each_expression(&mut |expr| check(Uses::of_expression(expr)));
            statement.blocks().for_each(|it| drop_unset(it.statements, set, movable));
        }
    }
    set_here.iter().for_each(|id| _ = set.remove(id));
}

struct Tidy<'a, 'm> {
    module: &'m mut Module<'a>,
    unrolled: &'m mut HashSet<VariableId>,
    movable: HashSet<VariableId>,
    /// What stands for each movable variable that has a value here.
    twins: HashMap<VariableId, VariableId>,
}

impl<'a> Rewrite<'a> for Tidy<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        match expr.kind {
            ExprKind::Variable(id) => {
                self.twins.get(&id).map_or(expr, |&twin| self.module.name(twin))
            }
            _ => self.operands(expr),
        }
    }

    fn block(&mut self, block: Block<'a>) -> Block<'a> {
        let (mut out, mut set_here) = (Vec::new(), Vec::new());
        for statement in block.statements {
            match (statement.kind, assignment(statement)) {
                (StmtKind::Declare(id, _), _) if self.movable.contains(&id) => {}
                (_, Some((id, value)))
                    if self.movable.contains(&id) && !self.twins.contains_key(&id) =>
                {
                    let (value, twin) = (self.expression(value), self.module.twin(id));
                    out.push(self.module.at(statement.place).declare(twin, value));
                    self.twins.insert(id, twin);
                    set_here.push(id);
                }
                _ => {
                    let mut new = self.parts(statement);
                    self.compute_first(&mut new, &mut out);
                    if let StmtKind::Loop(it) = &mut new.kind
                        && let Some((counter, turns)) =
                            out.last().and_then(|before| unrolling(before, it))
                    {
                        it.unroll = Some(Unroll::By(turns));
                        self.unrolled.insert(counter);
                    }
                    out.push(new);
                }
            }
        }
        set_here.iter().for_each(|id| _ = self.twins.remove(id));
        self.module.at(block.end).block(&out)
    }
}

impl<'a> Tidy<'a, '_> {
    /// Takes the math out of a store or an atomic, so that it can have an item loop of its own.
    fn compute_first(&mut self, statement: &mut Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let StmtKind::Evaluate(store) = statement.kind else { return };
        let (place, value) = match store.kind {
            ExprKind::Assign(to, value) | ExprKind::Update(_, to, value)
                if uses::owner(to).is_none() =>
            {
                (to, value)
            }
            ExprKind::Call(Callee::Builtin(name), &[to, value]) if name.contains("atom") => {
                (to, value)
            }
            _ => return,
        };
        let build = self.module.at(statement.place);
        let parts = [place, value].map(|it| build.evaluate(it));
        let has_effect = |it: &Expr<'_>| {
            uses::target(it).is_some()
                || (matches!(it.kind, ExprKind::Call(..)) && !uses::is_pure_call(it))
        };
        if uses::any_expression(&parts[1..], &outline::is_long_math)
            && !uses::any_expression(&parts, &has_effect)
            && !value.ty.is_aggregate()
        {
            let (id, computed) = self.module.temporary("value", value.ty.value(), statement.place);
            out.push(build.declare(id, value));
            *statement = build.evaluate(store.on_operands(build.arena, &[place, computed]));
        }
    }
}

/// The counter and the turns of `for (k = a; k < b; k += c)`, if they are few.
fn unrolling(before: &Stmt<'_>, repetition: &Loop<'_>) -> Option<(VariableId, u16)> {
    let StmtKind::Declare(counter, Some(Initializer::Value(start))) = before.kind else {
        return None;
    };
    let is_counter = |it: &Expr<'_>| matches!(it.kind, ExprKind::Variable(id) if id == counter);
    let (step, body) = repetition.body.statements.split_last()?;
    let StmtKind::Evaluate(step) = step.kind else { return None };
    let step = match step.kind {
        _ if !is_counter(uses::target(step)?) => return None,
        ExprKind::Step { is_up: true, .. } => 1,
        ExprKind::Update(Binary::Add, _, by) => known(by).filter(|&by| by > 0)?,
        _ => return None,
    };
    let last = match repetition.condition?.kind {
        ExprKind::Binary(Binary::Less, left, end) if is_counter(left) => {
            known(end)?.checked_sub(1)?
        }
        ExprKind::Binary(Binary::LessOrEqual, left, last) if is_counter(left) => known(last)?,
        _ => return None,
    };
    let turns = (last.checked_sub(known(start)?)? / step).checked_add(1)?;
    let is_short = (1..=MOST_TURNS).contains(&turns)
        && unrolled_nodes(body)? * turns as usize <= UNROLLED_NODES;
    (is_short && Uses::of(body).is_fixed(counter)).then_some((counter, turns as u16))
}

/// `None` if a loop would remain.
fn unrolled_nodes(statements: &[Stmt<'_>]) -> Option<usize> {
    let nodes = |statement: &Stmt<'_>| {
        let mut own = 1;
        statement.each_expression(&mut |expr| expr.visit(&mut |_| own += 1));
        let inner: usize =
            statement.blocks().map(|it| unrolled_nodes(it.statements)).sum::<Option<_>>()?;
        match statement.kind {
            StmtKind::Loop(Loop { unroll: Some(Unroll::By(turns)), .. }) => {
                Some(inner * usize::from(turns))
            }
            StmtKind::Loop(_) => None,
            _ => Some(own + inner),
        }
    };
    statements.iter().map(nodes).sum()
}

//! Cuts a kernel into regions at its barriers, and at the branches and loops around those.

use std::slice;

use super::frame::Frame;
use super::pending::{self, Pending};
use super::roll::{Detour, RETURNED, Roll};
use super::{rows, stages};
use crate::lex::Place;
use crate::passes::inline::{self, Obstacle};
use crate::passes::jumps::Jump;
use crate::passes::uniformity::{Across, Turns, Uniformity};
use crate::passes::uses::{self, Uses};
use crate::sub_groups::BARRIER;
use crate::tree::{Binary, Callee, Expr, ExprKind, Initializer, Loop, Stmt, StmtKind, VariableId};

/// A value with more nodes is cheaper to keep than to compute again.
const RECOMPUTED_NODES: usize = 32;

pub(super) fn run<'a>(
    frame: &mut Frame<'a, '_>,
    statements: &[Stmt<'a>],
) -> Result<Vec<Stmt<'a>>, Obstacle> {
    let uniformity = Uniformity::of(statements, Across::Block, []);
    let is_barrier = |it: &Expr<'_>| uses::barrier(it).is_some_and(|name| name != BARRIER);
    let mut split = Split {
        may_miss_barriers: uses::any_statement(statements, &|it| {
            !uniformity.keeps_together(it) && uses::any_expression(slice::from_ref(it), &is_barrier)
        }),
        uniformity,
        uses: Uses::of(statements),
        frame,
        recomputed: Vec::new(),
        start: Vec::new(),
        roll: None,
        detours: Vec::new(),
        exits: None,
        may_return: false,
        may_hold_lock: false,
    };
    let mut out = Vec::new();
    if uses::any_wait(split.frame.module, statements) {
        out = split.lower(statements, true)?;
    } else {
        let mut all = Pending::default();
        statements.iter().for_each(|it| all.push(it));
        split.region(&mut all, true, true, &mut out);
    }
    Ok([split.start, out].concat())
}

struct Split<'a, 'm, 'f> {
    frame: &'f mut Frame<'a, 'm>,
    uniformity: Uniformity,
    uses: Uses,
    /// The declarations that each region repeats if it needs them, in order.
    recomputed: Vec<(VariableId, Stmt<'a>)>,
    /// What comes before all regions.
    start: Vec<Stmt<'a>>,
    roll: Option<Roll<'a>>,
    /// Those around this point, the nearest last.
    detours: Vec<Detour<'a>>,
    /// The detours that `break` and `continue` end, if items may leave the nearest loop apart.
    exits: Option<[Detour<'a>; 2]>,
    /// Whether a barrier of the block lies in a detour.
    may_miss_barriers: bool,
    /// Whether some items may have returned by now.
    may_return: bool,
    /// Whether a region since the last barrier may have taken a lock.
    may_hold_lock: bool,
}

impl<'a> Split<'a, '_, '_> {
    /// If `is_last`, the kernel ends with `statements`.
    fn lower(&mut self, statements: &[Stmt<'a>], is_last: bool) -> Result<Vec<Stmt<'a>>, Obstacle> {
        let (mut out, mut pending) = (Vec::new(), Pending::default());
        for (index, statement) in statements.iter().enumerate() {
            if let Some(id) = self.uniformity.sets(statement) {
                if !pending.lets_pass(statement, id) {
                    self.region(&mut pending, false, false, &mut out);
                }
                self.frame.outer.insert(id);
                out.push(*statement);
            } else if let Some(id) = self.recomputable(statement) {
                self.recomputed.push((id, *statement));
            } else if let Some(stage) =
                stages::for_each_sub_group(self.frame, &self.uniformity, statement)
            {
                self.region(&mut pending, false, false, &mut out);
                out.push(stage);
            } else if pending::concerns_all(self.frame, statement)
                || uses::any_wait(self.frame.module, slice::from_ref(statement))
                || (self.exits.is_none() && Jump::Break.leaves(slice::from_ref(statement)))
                || (self.detours.is_empty() && self.returns_together(statement))
            {
                self.region(&mut pending, false, false, &mut out);
                self.shared(statement, is_last && index + 1 == statements.len(), &mut out)?;
            } else if self.may_hold_lock {
                return Err(Obstacle { place: statement.place, reason: "may hold a lock here" });
            } else {
                pending.push(statement);
            }
        }
        self.region(&mut pending, true, is_last, &mut out);
        Ok(out)
    }

    /// Lowers a statement that the whole block runs as one.
    fn shared(
        &mut self,
        statement: &Stmt<'a>,
        is_last: bool,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<(), Obstacle> {
        let (build, place) = (self.frame.module.at(statement.place), statement.place);
        if let Some(reason) = inline::hidden_wait(self.frame.module, statement) {
            return Err(Obstacle { place, reason });
        }
        let kind = match statement.kind {
            StmtKind::Evaluate(barrier) => return self.barrier(barrier, out),
            StmtKind::Block(block) => {
                StmtKind::Block(build.block(&self.lower(block.statements, is_last)?))
            }
            StmtKind::If(test, yes, no) if self.uniformity.is_uniform(test) => {
                let held = self.may_hold_lock;
                let yes = self.lower(yes.statements, is_last)?;
                let held = std::mem::replace(&mut self.may_hold_lock, held);
                let no = no.map(|it| self.lower(it.statements, is_last)).transpose()?;
                self.may_hold_lock |= held;
                StmtKind::If(test, build.block(&yes), no.map(|it| build.block(&it)))
            }
            StmtKind::If(test, yes, no) => {
                return self.branch(
                    test,
                    [yes.statements, no.map_or(&[], |it| it.statements)],
                    out,
                );
            }
            StmtKind::Loop(it) => {
                self.may_return |= self.uniformity.returns_apart(slice::from_ref(statement))
                    || (!self.detours.is_empty() && Jump::Return.leaves(it.body.statements));
                let outer = self.exits.take();
                if self.uniformity.turns(&it) == Turns::Together {
                    let body = build.block(&self.lower(it.body.statements, false)?);
                    out.push(build.statement(StmtKind::Loop(Loop { body, unroll: None, ..it })));
                } else {
                    self.loop_apart(&it, place, out)?;
                }
                self.exits = outer;
                return Ok(());
            }
            jump => jump,
        };
        out.push(build.statement(kind));
        Ok(())
    }

    /// A barrier needs no code, unless some items may be missing that should not be.
    fn barrier(&mut self, call: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<(), Obstacle> {
        let (build, place) = (self.frame.module.at(call.place), call.place);
        let mut has_effects = false;
        call.each_operand(&mut |argument| {
            argument.visit(&mut |it| {
                has_effects |= uses::target(it).is_some() || matches!(it.kind, ExprKind::Call(..))
            })
        });
        if has_effects {
            return Err(Obstacle { place, reason: "computes the argument of a barrier" });
        }
        self.may_hold_lock = false;
        let width = match uses::barrier(call) {
            Some(BARRIER) => self.may_be_out().then_some(self.frame.module.sub_groups.width),
            _ => self.may_miss_barriers.then_some(0),
        };
        out.extend(width.map(|width| self.roll().check(self.frame, build, width)));
        Ok(())
    }

    /// Lowers a branch that only some items may take.
    fn branch(
        &mut self,
        mut test: &'a Expr<'a>,
        mut sides: [&'a [Stmt<'a>]; 2],
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<(), Obstacle> {
        let (build, detour) = (self.frame.module.at(test.place), self.start_detour());
        if !uses::any_wait(self.frame.module, sides[0]) {
            (test, sides) = (build.not(test), [sides[1], sides[0]]);
        }
        // A side with no barrier runs first, as it would were each item a thread.
        let [yes, no] = sides;
        let (early, late) =
            if uses::any_wait(self.frame.module, no) { (&[][..], no) } else { (no, &[][..]) };
        let others = [early, &[build.statement(StmtKind::Goto(detour.end))]].concat();
        let first = [&[build.when(build.not(test), &others)], yes].concat();
        out.push(build.scope(&self.lower(&first, false)?));
        if !late.is_empty() {
            self.detours.pop();
            let second = self.start_detour();
            out.push(build.statement(StmtKind::Label(detour.end)));
            out.extend(self.roll().recount(build, Some(detour), true, Some(&second)));
            out.push(build.scope(&self.lower(late, false)?));
        }
        self.end_detour(test.place, out);
        Ok(())
    }

    /// Lowers a loop that items may leave at different times. It ends when the last one has.
    fn loop_apart(
        &mut self,
        old: &Loop<'a>,
        place: Place,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<(), Obstacle> {
        let (build, body) = (self.frame.module.at(place), old.body.statements);
        let (whole, continues) = (self.start_detour(), Jump::Continue.leaves(body));
        self.exits = Some([whole, if continues { self.start_detour() } else { whole }]);
        let leave = [build.statement(StmtKind::Break)];
        let exit = Vec::from_iter(old.condition.map(|it| build.when(build.not(it), &leave)));
        let mut parts = match old.tests_last {
            true => [body.to_vec(), exit],
            false => {
                [[&exit, body].concat(), old.step.iter().map(|it| build.evaluate(it)).collect()]
            }
        };
        let mut turn = Vec::new();
        if continues {
            turn.push(build.scope(&self.lower(&std::mem::take(&mut parts[0]), false)?));
            self.end_detour(place, &mut turn);
        }
        turn.extend(self.lower(&parts.concat(), false)?);
        out.push(build.repeat(None, &turn));
        self.end_detour(place, out);
        Ok(())
    }

    fn start_detour(&mut self) -> Detour<'a> {
        let end = self.frame.module.fresh_name("end", "");
        let detour = Detour { flag: RETURNED + 1 + self.detours.len(), end };
        self.detours.push(detour);
        detour
    }

    fn end_detour(&mut self, place: Place, out: &mut Vec<Stmt<'a>>) {
        let (build, ended) = (self.frame.module.at(place), self.detours.pop());
        out.extend(ended.map(|it| build.statement(StmtKind::Label(it.end))));
        out.extend(self.roll().recount(build, ended, false, self.detours.last()));
    }

    fn may_be_out(&self) -> bool {
        self.may_return || !self.detours.is_empty()
    }

    fn roll(&mut self) -> Roll<'a> {
        *self.roll.get_or_insert_with(|| Roll::new(self.frame, &mut self.start))
    }

    fn returns_together(&self, statement: &Stmt<'a>) -> bool {
        let mut inner = statement.blocks().flat_map(|block| block.statements);
        matches!(statement.kind, StmtKind::Return(_))
            || (self.uniformity.keeps_together(statement)
                && inner.any(|it| self.returns_together(it)))
    }

    /// The variable that `statement` declares, if it is a cheap function of the ids for good.
    fn recomputable(&self, statement: &Stmt<'a>) -> Option<VariableId> {
        let StmtKind::Declare(id, Some(Initializer::Value(value))) = statement.kind else {
            return None;
        };
        let one = slice::from_ref(statement);
        let is_dear = |expr: &Expr<'_>| match expr.kind {
            ExprKind::Binary(Binary::Divide | Binary::Remainder, _, by) => by.value.is_none(),
            ExprKind::Call(Callee::Builtin(name), _) => !name.starts_with("get_"),
            kind => {
                expr.ty.is_float()
                    || uses::target(expr).is_some()
                    || matches!(kind, ExprKind::Compound(_))
            }
        };
        let is_lasting = |id: &VariableId| {
            self.uses.is_fixed(*id)
                && (self.frame.outer.contains(id) || self.recomputed.iter().any(|(it, _)| it == id))
        };
        let is_cheap = uses::weight(one) <= RECOMPUTED_NODES
            && !uses::any_expression(one, &is_dear)
            && !uses::touches_memory(value);
        (is_cheap
            && self.uses.is_fixed(id)
            && Uses::of_expression(value).named.keys().all(is_lasting))
        .then_some(id)
    }

    /// Adds the loops that run `pending` for every item. Its scope `ends` with it, or even the kernel.
    fn region(
        &mut self,
        pending: &mut Pending<'a>,
        ends: bool,
        is_last: bool,
        out: &mut Vec<Stmt<'a>>,
    ) {
        let mut statements = pending.take(self.frame, &self.uses.escaped, ends);
        let Some(&Stmt { place, .. }) = statements.first() else { return };
        let build = self.frame.module.at(place);
        // A variable that other regions name, or reach by a pointer, has a value for each item.
        let mut uses = Uses::of(&statements);
        let is_own = |id: &VariableId| {
            uses.declared.contains(id) && uses.named.get(id) == self.uses.named.get(id)
        };
        let is_recomputed = |id: &VariableId| self.recomputed.iter().any(|(it, _)| it == id);
        let all = uses.named.keys().chain(&uses.declared);
        let mut varying: Vec<_> = all
            .copied()
            .filter(|id| !is_own(id) && !is_recomputed(id) && !self.frame.outer.contains(id))
            .collect();
        for (id, declaration) in self.recomputed.iter().rev() {
            if uses.named.contains_key(id) {
                uses.add(slice::from_ref(declaration));
                statements.insert(0, *declaration);
            }
        }

        let guard = self.may_be_out().then(|| self.roll());
        // An item that jumps out of the region is out from then on.
        let mut jumps = Vec::from_iter((!is_last).then_some((Jump::Return, RETURNED)));
        jumps.extend(self.detours.last().map(|it| (Jump::To(it.end), it.flag)));
        let exits = self.exits.iter().flatten().map(|it| it.flag);
        jumps.extend([Jump::Break, Jump::Continue].into_iter().zip(exits));
        jumps.retain(|(jump, _)| jump.leaves(&statements));
        for &(jump, flag) in &jumps {
            let roll = self.roll();
            let instead = [roll.leave(self.frame, flag).kind, StmtKind::Return(None)];
            statements = jump.replace(build.arena, &statements, &instead);
            varying.extend(uses::owner(roll.flags));
            self.may_return |= jump == Jump::Return;
        }
        let statements = Jump::Return.to_end(self.frame.module, &statements, place);
        self.may_hold_lock |= self.frame.helpers.spins(&statements);
        out.push(rows::run(self.frame, &statements, varying, guard));
        if !jumps.is_empty() {
            out.extend(self.roll().recount(build, None, false, self.detours.last()));
        }
    }
}

//! Lets items return before a barrier on OpenCL, whose drivers for CPUs need every item to reach it.
//!
//! An item that has returned is *out*: it goes on through the barriers, and skips the code between
//! them. So does one that has left a loop with barriers, until the others have too. Where such an
//! item cannot work out which way the block goes, the others tell it through local memory.

use std::collections::HashSet;
use std::slice::from_ref;

use super::inline::{self, Flat, Obstacle};
use super::jumps::Jump;
use super::uniformity::{Across, Uniformity};
use super::uses::{self, Uses};
use crate::error::Result;
use crate::lex::Place;
use crate::report::Report;
use crate::tree::{
    Binary, Block, Builder, Expr, ExprKind, Function, FunctionId, Initializer, Loop, Module,
};
use crate::tree::{Stmt, StmtKind, VariableId};
use crate::types::{Space, Type};
use crate::{Dialect, Scalar, Target};

pub(super) fn pass_barriers(module: &mut Module<'_>, report: &Report) -> Result<()> {
    let jumps = |it: &Stmt<'_>| matches!(it.kind, StmtKind::Return(None) | StmtKind::Goto(_));
    let mut bodies = module.functions.iter().filter(|it| it.reach.barrier).filter_map(|it| it.body);
    if !bodies.any(|body| uses::any_statement(body.statements, &jumps)) {
        return Ok(());
    }
    for id in (0..module.functions.len()).map(FunctionId) {
        let Function { name, body: Some(body), is_kernel: true, reach, .. } = module[id] else {
            continue;
        };
        if !reach.barrier {
            continue;
        }
        let flat = inline::flatten(module, id, false);
        let all = flat.as_ref().map_or(body.statements, |it| &it.statements);
        let uniformity = Uniformity::of(all, Across::Block, []);
        let mut search = Search { module, uniformity: &uniformity, exit: None };
        // The statements before the first `return` stay as they are.
        let first = all.iter().position(|it| Jump::Return.leaves(from_ref(it))).unwrap_or(0);
        let Some(exit) = search.stranding(all) else { continue };
        let refuse = |Obstacle { place, reason }| {
            let message = format!(
                "only some items of `{name}` may return here, before a barrier. This device needs \
                 them all at the barrier, and the kernel cannot be rewritten so, because it {reason} \
                 ({}:{}); skip their work with `if` instead",
                report.file_name(place),
                place.line
            );
            report.error(exit, message)
        };
        let style = Style { may_part: false, is_volatile: true };
        rewrite(module, id, flat.map_err(refuse)?, first, uniformity, style).map_err(refuse)?;
    }
    Ok(())
}

/// Takes all items of a CUDA kernel through each barrier, also where only some lanes wait for each
/// other. One that stays out of a branch or leaves a loop is out until its end.
pub(super) fn converge(
    module: &mut Module<'_>,
    kernel: FunctionId,
    target: &Target,
    report: &Report,
) -> Result<()> {
    let name = module[kernel].name;
    let refuse = |Obstacle { place, reason }| {
        let message = format!(
            "this device has no warps, and `{name}` cannot be given any, because it {reason}"
        );
        report.error(place, message)
    };
    let flat = inline::flatten(module, kernel, false).map_err(refuse)?;
    take_along(module, kernel, flat, target.dialect == Dialect::OpenCl).map_err(refuse)
}

/// Gives `kernel` the body `flat`, with all items in every branch and turn that has a barrier.
pub(super) fn take_along<'a>(
    module: &mut Module<'a>,
    kernel: FunctionId,
    flat: Flat<'a>,
    is_volatile: bool,
) -> std::result::Result<(), Obstacle> {
    let (all, uniformity) = (&flat.statements, Uniformity::of(&flat.statements, Across::Block, []));
    obstacle(module, all).map_or(Ok(()), Err)?;
    let parts = |it: &Stmt<'_>| {
        uses::any_statement(from_ref(it), &|it| !uniformity.keeps_together(it) && waits(it))
    };
    let Some(parting) = all.iter().position(parts) else { return Ok(()) };
    let first =
        all[..parting].iter().position(|it| Jump::Return.leaves(from_ref(it))).unwrap_or(parting);
    rewrite(module, kernel, flat, first, uniformity, Style { may_part: true, is_volatile })
}

#[derive(Clone, Copy)]
struct Style {
    /// Whether the items may take a branch or a loop with barriers apart.
    may_part: bool,
    /// Without `volatile`, PoCL takes one item's reason to be out for that of all.
    is_volatile: bool,
}

/// Gives `kernel` the body `flat`, in which items may be out from the `first` statement on.
fn rewrite<'a>(
    module: &mut Module<'a>,
    kernel: FunctionId,
    Flat { statements: all, local_variables }: Flat<'a>,
    first: usize,
    uniformity: Uniformity,
    Style { may_part, is_volatile }: Style,
) -> std::result::Result<(), Obstacle> {
    let (start, statements) = all.split_at(first);
    obstacle(module, statements).map_or(Ok(()), Err)?;
    let mut lost = Uses::of(&all).escaped;
    uses::each_statement(statements, &mut |statement| {
        if may_part && !uniformity.keeps_together(statement) && waits(statement) {
            let Uses { declared, assigned, .. } = Uses::of(from_ref(statement));
            lost.extend(assigned.difference(&declared));
        }
    });
    let lost = lost_variables(statements, lost);
    let (place, uint) = (module[kernel].place, Type::from(Scalar::U32));
    let (mut own, mut shared) = (uint, uint);
    (own.qualifiers.is_volatile, shared.qualifiers.is_volatile) = (is_volatile, true);
    shared.qualifiers.space = Space::Local;
    let [out, turn, ballot] = [("out", own), ("turn", uint), ("ballot", shared)]
        .map(|(role, ty)| module.temporary(role, ty, place));
    let build = module.at(place);
    let zero = build.convert(build.int(0), uint);
    let mut all = vec![build.declare(out.0, zero), build.declare(turn.0, zero)];
    let (out, turn) = (out.1, turn.1);
    let mut pass = Pass {
        module,
        uniformity,
        may_part,
        lost,
        out,
        turn,
        ballot: ballot.1,
        votes: false,
        depth: 0,
        branches: 0,
    };
    let (rest, votes) = (pass.statements(statements), pass.votes);
    all.extend(votes.then(|| build.assign(ballot.1, zero)));
    all.extend(start.iter().copied().chain(rest));
    let end = module[kernel].body.map_or(place, |body| body.end);
    module[kernel].body = Some(module.at(end).block(&all));
    module[kernel].local_variables = local_variables;
    module[kernel].local_variables.extend(votes.then_some(ballot.0));
    Ok(())
}

fn waits(statement: &Stmt<'_>) -> bool {
    uses::any_expression(from_ref(statement), &|it| uses::barrier(it).is_some())
}

/// Looks for a `return` after which other items may wait.
struct Search<'a, 'm> {
    module: &'m Module<'a>,
    uniformity: &'m Uniformity,
    /// The first one so far that only some items may take.
    exit: Option<Place>,
}

impl<'a> Search<'a, '_> {
    fn stranding(&mut self, statements: &[Stmt<'a>]) -> Option<Place> {
        // With a `goto`, any statement may come before any other.
        let jumps = uses::any_statement(statements, &|it| matches!(it.kind, StmtKind::Goto(_)));
        let inner = match statements {
            [inner @ .., Stmt { kind: StmtKind::Return(_), .. }] => inner,
            _ => statements,
        };
        let strands = self.strands(inner, jumps);
        self.exit.filter(|_| strands || jumps)
    }

    fn strands(&mut self, statements: &[Stmt<'a>], are_apart: bool) -> bool {
        statements.iter().any(|statement| {
            let waits = uses::any_wait(self.module, from_ref(statement));
            if let (StmtKind::Return(_), true) = (statement.kind, are_apart) {
                self.exit.get_or_insert(statement.place);
            }
            // All items take a branch with a barrier, or none.
            let parts = match statement.kind {
                _ if waits => false,
                StmtKind::Switch(subject, _) => !self.uniformity.is_uniform(subject),
                _ => !self.uniformity.keeps_together(statement),
            };
            (waits && self.exit.is_some())
                || statement.blocks().any(|it| self.strands(it.statements, are_apart || parts))
                || (waits && self.exit.is_some() && matches!(statement.kind, StmtKind::Loop(_)))
        })
    }
}

/// Where items wait in something that those which are out cannot go through.
fn obstacle<'a>(module: &Module<'a>, statements: &[Stmt<'a>]) -> Option<Obstacle> {
    statements.iter().find_map(|statement| {
        let reason = match statement.kind {
            StmtKind::Evaluate(it) if uses::barrier(it) == Some("wait_group_events") => {
                "waits for a group copy, of which each item does a part"
            }
            _ => match inline::hidden_wait(module, statement) {
                Some(reason) => reason,
                None => return statement.blocks().find_map(|it| obstacle(module, it.statements)),
            },
        };
        Some(Obstacle { place: statement.place, reason })
    })
}

fn is_left_early(repetition: &Loop<'_>, jumps: &[Jump<'_>]) -> bool {
    jumps.iter().any(|jump| jump.leaves(repetition.body.statements))
}

/// The variables that an item does not keep up once it is out.
fn lost_variables(statements: &[Stmt<'_>], escaped: HashSet<VariableId>) -> HashSet<VariableId> {
    fn add(statements: &[Stmt<'_>], lost: &mut HashSet<VariableId>) {
        for statement in statements {
            let is_kept = match statement.kind {
                StmtKind::Loop(it) if is_left_early(&it, &[Jump::Break, Jump::Continue]) => false,
                _ if waits(statement) => {
                    statement.blocks().for_each(|block| add(block.statements, lost));
                    statement
                        .each_expression(&mut |it| lost.extend(Uses::of_expression(it).assigned));
                    true
                }
                _ => is_for_all(statement, lost),
            };
            if !is_kept {
                let Uses { declared, assigned, .. } = Uses::of(from_ref(statement));
                lost.extend(declared.into_iter().chain(assigned));
            }
        }
    }
    let mut lost = escaped;
    loop {
        let before = lost.len();
        add(statements, &mut lost);
        if lost.len() == before {
            return lost;
        }
    }
}

/// Whether an item that is out can evaluate `expr`.
fn is_known<'a>(expr: &'a Expr<'a>, lost: &HashSet<VariableId>) -> bool {
    let mut is_known = !uses::touches_memory(expr);
    expr.visit(&mut |it| match it.kind {
        ExprKind::Variable(id) => is_known &= !lost.contains(&id),
        // Its index may be out of range.
        ExprKind::Index(..) | ExprKind::Lane(..) => is_known = false,
        _ => {}
    });
    is_known
}

/// Whether `statement` only sets variables that every item keeps up.
fn is_for_all(statement: &Stmt<'_>, lost: &HashSet<VariableId>) -> bool {
    match statement.kind {
        StmtKind::Declare(id, None) => !lost.contains(&id),
        StmtKind::Declare(id, Some(Initializer::Value(it))) => {
            !lost.contains(&id) && is_known(it, lost)
        }
        StmtKind::Evaluate(expr) => is_known(expr, lost),
        _ => false,
    }
}

/// Why an item is out. It has also 2 × depth for `break`, and one more for `continue`.
const RETURNED: u32 = 1;

/// The reasons from here on come in pairs: it waits for the `else` of a branch, or for its end.
const BRANCHED: u32 = 1 << 16;

struct Pass<'a, 'm> {
    module: &'m mut Module<'a>,
    uniformity: Uniformity,
    may_part: bool,
    lost: HashSet<VariableId>,
    /// 0, or why this item is out.
    out: &'a Expr<'a>,
    /// The number of votes so far, and of the last one in which an item said yes.
    turn: &'a Expr<'a>,
    ballot: &'a Expr<'a>,
    votes: bool,
    /// The loops with barriers around this point.
    depth: u32,
    /// The branches so far that items take apart.
    branches: u32,
}

impl<'a> Pass<'a, '_> {
    fn statements(&mut self, statements: &[Stmt<'a>]) -> Vec<Stmt<'a>> {
        let mut all = Vec::new();
        let (mut skip, mut guarded) = (None, Vec::new());
        let jumps = [Jump::Return, Jump::Break, Jump::Continue];
        for statement in statements {
            let build = self.module.at(statement.place);
            let is_for_all = waits(statement) || is_for_all(statement, &self.lost);
            // The host's loops can take only so many labels.
            let stays = !jumps.iter().any(|jump| jump.leaves(from_ref(statement)));
            if self.may_part
                && stays
                && !is_for_all
                && skip.is_none()
                && let Some([declaration, work]) = self.divided(statement)
            {
                all.extend(declaration);
                guarded.extend(work);
                continue;
            }
            all.extend(self.unless_out(&mut guarded));
            if is_for_all {
                all.extend(skip.take().map(|label| build.statement(StmtKind::Label(label))));
                self.together(build, statement, &mut all);
                continue;
            }
            let label = *skip.get_or_insert_with(|| {
                let label = self.module.fresh_name("skip", "");
                all.push(build.when(self.out, &[build.statement(StmtKind::Goto(label))]));
                label
            });
            all.push(self.leaving(statement, label, &jumps));
        }
        all.extend(self.unless_out(&mut guarded));
        let end = skip.zip(statements.last());
        all.extend(end.map(|(label, last)| Stmt { kind: StmtKind::Label(label), ..*last }));
        all
    }

    /// What `statement` declares and what it does, if those can stand apart.
    fn divided(&self, statement: &Stmt<'a>) -> Option<[Option<Stmt<'a>>; 2]> {
        let StmtKind::Declare(id, value) = statement.kind else {
            return Some([None, Some(*statement)]);
        };
        let build = self.module.at(statement.place);
        let work = match value {
            Some(Initializer::Value(value)) => Some(build.assign(self.module.name(id), value)),
            Some(_) => return None,
            None => None,
        };
        Some([Some(build.statement(StmtKind::Declare(id, None))), work])
    }

    /// Takes `statements`, if there are any, into a branch for the items that are not out.
    fn unless_out(&self, statements: &mut Vec<Stmt<'a>>) -> Option<Stmt<'a>> {
        let build = self.module.at(statements.first()?.place);
        Some(build.when(build.not(self.out), &std::mem::take(statements)))
    }

    /// `statement`, in which these `jumps` put the item out and lead to `label`.
    fn leaving(&self, statement: &Stmt<'a>, label: &'a str, jumps: &[Jump<'_>]) -> Stmt<'a> {
        let build = self.module.at(statement.place);
        let leave = |why| {
            let jump = build.statement(StmtKind::Goto(label));
            build.scope(&[build.assign(self.out, uint(build, why)), jump])
        };
        let jumps = match statement.kind {
            StmtKind::Return(_) => return leave(RETURNED),
            StmtKind::Break if jumps.contains(&Jump::Break) => return leave(2 * self.depth),
            StmtKind::Continue if jumps.contains(&Jump::Continue) => {
                return leave(2 * self.depth + 1);
            }
            StmtKind::Loop(_) => &[][..],
            StmtKind::Switch(..) if !jumps.contains(&Jump::Continue) => &[],
            StmtKind::Switch(..) => &[Jump::Continue],
            _ => jumps,
        };
        statement.with_blocks(|block| {
            build.block(&Vec::from_iter(
                block.statements.iter().map(|it| self.leaving(it, label, jumps)),
            ))
        })
    }

    /// Adds a statement that every item runs.
    fn together(&mut self, build: Builder<'a>, statement: &Stmt<'a>, all: &mut Vec<Stmt<'a>>) {
        let statement = match statement.kind {
            StmtKind::Loop(it) => return self.repetition(build, it, all),
            StmtKind::If(test, yes, no) if self.may_part && !self.uniformity.is_uniform(test) => {
                return self.branch(build, test, yes, no, all);
            }
            StmtKind::If(test, yes, no) if !self.is_shared(test) => {
                build.statement(StmtKind::If(self.vote(build, test, all), yes, no))
            }
            _ => *statement,
        };
        all.push(statement.with_blocks(|block| build.block(&self.statements(block.statements))));
    }

    /// Adds a branch that the items take apart: all go through both of its sides.
    fn branch(
        &mut self,
        build: Builder<'a>,
        test: &'a Expr<'a>,
        yes: Block<'a>,
        no: Option<Block<'a>>,
        all: &mut Vec<Stmt<'a>>,
    ) {
        let (for_else, for_end) = (BRANCHED + 2 * self.branches, BRANCHED + 2 * self.branches + 1);
        self.branches += 1;
        all.push(self.go_out(build, Some(test), for_else));
        all.push(build.scope(&self.statements(yes.statements)));
        all.extend(no.map(|_| self.go_out(build, None, for_end)));
        all.push(self.come_back(build, for_else));
        if let Some(no) = no {
            all.extend([
                build.scope(&self.statements(no.statements)),
                self.come_back(build, for_end),
            ]);
        }
    }

    /// Puts an item out that is not, unless the `test` holds for it.
    fn go_out(&self, build: Builder<'a>, test: Option<&'a Expr<'a>>, why: u32) -> Stmt<'a> {
        let is_in = build.not(self.out);
        let leaves =
            test.map_or(is_in, |it| build.binary(Binary::And, is_in, build.not(it), Scalar::I32));
        build.when(leaves, &[build.assign(self.out, uint(build, why))])
    }

    fn come_back(&self, build: Builder<'a>, why: u32) -> Stmt<'a> {
        let is_back = build.binary(Binary::Equal, self.out, uint(build, why), Scalar::I32);
        build.when(is_back, &[build.assign(self.out, uint(build, 0))])
    }

    fn repetition(&mut self, build: Builder<'a>, old: Loop<'a>, all: &mut Vec<Stmt<'a>>) {
        self.depth += 1;
        let (mut body, depth, out) = (self.statements(old.body.statements), self.depth, self.out);
        let is_whole = !is_left_early(&old, &[Jump::Return, Jump::Break, Jump::Continue]);
        if is_whole && old.condition.is_some_and(|test| self.is_shared(test)) {
            all.push(build.statement(StmtKind::Loop(Loop { body: build.block(&body), ..old })));
        } else {
            body.push(self.come_back(build, 2 * depth + 1));
            body.extend(old.step.map(|step| build.when(build.not(out), &[build.evaluate(step)])));
            let mut test = old.condition;
            let own = test.take_if(|_| self.may_part);
            let mut exit = Vec::from_iter(own.map(|it| self.go_out(build, Some(it), 2 * depth)));
            let goes_on = self.vote(build, test.unwrap_or(build.int(1)), &mut exit);
            exit.push(build.when(build.not(goes_on), &[build.statement(StmtKind::Break)]));
            let body = if old.tests_last { [body, exit] } else { [exit, body] }.concat();
            all.extend([build.repeat(None, &body), self.come_back(build, 2 * depth)]);
        }
        self.depth -= 1;
    }

    /// Whether the items that are out get the same value as the others.
    fn is_shared(&self, test: &'a Expr<'a>) -> bool {
        self.uniformity.is_uniform(test) && is_known(test, &self.lost)
    }

    /// Adds a vote, and gives whether `test` held for an item that is not out.
    fn vote(
        &mut self,
        build: Builder<'a>,
        test: &'a Expr<'a>,
        all: &mut Vec<Stmt<'a>>,
    ) -> &'a Expr<'a> {
        let fence = build.named("CLK_LOCAL_MEM_FENCE");
        let barrier = build.evaluate(build.builtin("barrier", &[fence], Type::VOID));
        let next = build.binary(Binary::Add, self.turn, uint(build, 1), Scalar::U32);
        let says_yes = build.binary(Binary::And, build.not(self.out), test, Scalar::I32);
        let yes = build.when(says_yes, &[build.assign(self.ballot, self.turn)]);
        all.extend([barrier, build.assign(self.turn, next), yes, barrier]);
        self.votes = true;
        build.binary(Binary::Equal, self.ballot, self.turn, Scalar::I32)
    }
}

fn uint(build: Builder<'_>, value: u32) -> &Expr<'_> {
    build.convert(build.int(value.into()), Scalar::U32)
}

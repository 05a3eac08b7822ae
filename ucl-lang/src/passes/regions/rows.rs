//! Runs a region row by row, with the control flow that neighbours share outside the item loops.
//!
//! A variable with a stride exists once, with the value that it has for the row's first item. A test
//! such as `i < n` cuts the row into parts on which it is uniform, so it needs no mask. And a loop
//! that the items go through together is turned inside out, so that the vector lanes are items.

use std::collections::HashSet;
use std::slice;

use super::frame::{Frame, Span};
use super::helpers::needs_private_memory;
use super::indices;
use super::items::{self, First};
use super::pending::{self, Pending};
use super::roll::Roll;
use super::segments::Segments;
use crate::Scalar;
use crate::passes::jumps::Jump;
use crate::passes::outline;
use crate::passes::uniformity::{Across, Turns, Uniformity, known};
use crate::passes::uses::{self, Access, Uses};
use crate::tree::{
    Binary, Callee, Expr, ExprKind, Loop, Rewrite, Stmt, StmtKind, Unary, VariableId,
};
use crate::types::{Space, Type};

/// How many items go through a loop together though they leave it apart.
const MASKED_ITEMS: i64 = 32;

/// From this many nodes on, arithmetic is worth an item loop of its own.
const HEAVY_NODES: usize = 60;

/// The loop over rows. With a `roll`, only the items that take part run. Of the variables that the
/// region shares with others, those that are `varying` have slots.
pub(super) fn run<'a>(
    frame: &mut Frame<'a, '_>,
    statements: &[Stmt<'a>],
    mut varying: Vec<VariableId>,
    roll: Option<Roll<'a>>,
) -> Stmt<'a> {
    let (build, zero, [width, height, _]) = (frame.build, frame.long(0), frame.sizes);
    let (segments, statements) = Segments::find(frame, statements);
    let uniformity = loop {
        let uniformity = Uniformity::of(statements, Across::Row, varying.iter().copied());
        let before = varying.len();
        Rows { frame, uniformity: &uniformity }.find_ties(
            statements,
            &mut HashSet::new(),
            &mut varying,
        );
        if varying.len() == before {
            break uniformity;
        }
    };
    let kernel = &mut frame.module[frame.kernel];
    let limit = indices::buffer_limit(&uniformity, &kernel.parameters, statements);
    kernel.buffer_limit = kernel.buffer_limit.min(limit);
    let lower = |frame: &mut Frame<'a, '_>, span| {
        segments.each(frame, span, |frame, span| match frame.helpers.spins(statements) {
            true => vec![items::run(frame, &uniformity, statements, span)],
            false => Rows { frame, uniformity: &uniformity }.lower(statements, span),
        })
    };
    let (row, mut out) = (frame.module.name(frame.row), vec![build.declare(frame.row, zero)]);
    let (y, z) = (frame.counter("y", zero, &mut out), frame.counter("z", zero, &mut out));
    let mut body = vec![build.evaluate(build.builtin("ucl_enter_row", &[y, z], Type::VOID))];
    match roll {
        None => body.extend(lower(frame, (zero, width))),
        Some(Roll { flags, count, .. }) => {
            body.push(frame.parts((zero, width), |frame, (first, end)| {
                let flag = build.element(flags, frame.item(first));
                let address = build.node(ExprKind::Address(flag), flags.ty.value());
                let cut = build.builtin("ucl_cut_at_change", &[address, first, end], Scalar::I64);
                let some_left = frame.compute(count, Binary::Less, frame.items());
                vec![
                    build.when(some_left, &[build.assign(end, cut)]),
                    build.when(build.not(flag), &lower(frame, (first, end))),
                ]
            }))
        }
    }
    body.push(build.evaluate(build.builtin(
        "ucl_next_row",
        &[row, y, z, width, height],
        Type::VOID,
    )));
    out.push(build.repeat(Some(frame.compute(row, Binary::Less, frame.items())), &body));
    build.scope(&out)
}

struct Rows<'a, 'm, 'f> {
    frame: &'f mut Frame<'a, 'm>,
    uniformity: &'f Uniformity,
}

impl<'a> Rows<'a, '_, '_> {
    /// Adds to `ties` the variables with strides that would pull a loop out of its item loop for no
    /// gain. `outer` gathers those that are declared outside item loops.
    fn find_ties(
        &self,
        statements: &[Stmt<'a>],
        outer: &mut HashSet<VariableId>,
        ties: &mut Vec<VariableId>,
    ) {
        for statement in statements {
            let one = slice::from_ref(statement);
            let is_plain = |it: &Stmt<'a>| {
                self.uniformity.sets(it).is_none() && matches!(it.kind, StmtKind::Evaluate(_))
            };
            if let Some(id) = self.uniformity.sets(statement) {
                outer.insert(id);
            } else if self.gains(statement) {
                statement.blocks().for_each(|it| self.find_ties(it.statements, outer, ties));
            } else if self.keeps_loop(one) && uses::any_statement(one, &is_plain) {
                ties.extend(Uses::of(one).assigned.intersection(outer));
            }
        }
    }

    /// Runs `statements` for the items in `span`, of which there is at least one.
    fn lower(&mut self, statements: &[Stmt<'a>], span: Span<'a>) -> Vec<Stmt<'a>> {
        let (mut out, mut pending) = (Vec::new(), Pending::default());
        let escaped = Uses::of(statements).escaped;
        let flush = |this: &mut Self, pending: &mut Pending<'a>, out: &mut Vec<Stmt<'a>>, ends| {
            let statements = pending.take(this.frame, &escaped, ends);
            if !statements.is_empty() {
                out.push(items::run(this.frame, this.uniformity, &statements, span));
            }
        };
        let mut follows_serial = false;
        for (index, statement) in statements.iter().enumerate() {
            if let Some(id) = self.uniformity.sets(statement) {
                if !pending.lets_pass(statement, id) {
                    flush(self, &mut pending, &mut out, false);
                }
                self.frame.outer.insert(id);
                out.push(First(self.frame.build).parts(statement));
            } else if self.gains(statement)
                || pending::concerns_all(self.frame, statement)
                || Jump::Break.leaves(slice::from_ref(statement))
            {
                flush(self, &mut pending, &mut out, false);
                out.push(self.shared(statement, span));
            } else {
                // What no compiler vectorises gets a loop apart from the arithmetic around it.
                let rest = &statements[index..];
                let ahead = || rest.iter().position(|it| self.is_serial(it)).unwrap_or(rest.len());
                let is_serial = self.is_serial(statement);
                if is_serial != follows_serial
                    && is_heavy(if is_serial { pending.statements() } else { &rest[..ahead()] })
                {
                    flush(self, &mut pending, &mut out, false);
                }
                follows_serial = is_serial;
                pending.push(statement);
            }
        }
        flush(self, &mut pending, &mut out, true);
        out
    }

    /// Lowers a statement that neighbours run together.
    fn shared(&mut self, statement: &Stmt<'a>, span: Span<'a>) -> Stmt<'a> {
        let (build, uniformity) = (self.frame.module.at(statement.place), self.uniformity);
        let kind = match statement.kind {
            StmtKind::If(test, ..) if !uniformity.is_uniform(test) => {
                return self.frame.parts(span, |frame, part| {
                    let mut rows = Rows { frame, uniformity };
                    // A compiler that sees one item makes no loop for it.
                    let is_one = matches!(test.kind, ExprKind::Binary(Binary::Equal, ..));
                    let next = rows.frame.compute(part.0, Binary::Add, rows.frame.long(1));
                    let taken = if is_one { (part.0, next) } else { part };
                    vec![rows.branch(statement, rows.cutting(test, part), [taken, part])]
                });
            }
            StmtKind::If(test, ..) => {
                return self.branch(statement, First(build).expression(test), [span; 2]);
            }
            StmtKind::Loop(it @ Loop { condition: Some(test), .. })
                if uniformity.turns(&it) == Turns::Dwindling =>
            {
                return self.dwindling(test, it.body.statements, span);
            }
            StmtKind::Loop(it) if uniformity.turns(&it) == Turns::Apart => {
                return self.masked(&it, span);
            }
            StmtKind::Loop(it) => StmtKind::Loop(Loop {
                condition: it.condition.map(|test| First(build).expression(test)),
                body: build.block(&self.lower(it.body.statements, span)),
                unroll: None,
                ..it
            }),
            StmtKind::Block(block) => {
                StmtKind::Block(build.block(&self.lower(block.statements, span)))
            }
            kind => kind,
        };
        build.statement(kind)
    }

    /// The `if` that `statement` is, with another test and a span for each branch.
    fn branch(
        &mut self,
        statement: &Stmt<'a>,
        test: &'a Expr<'a>,
        mut spans: [Span<'a>; 2],
    ) -> Stmt<'a> {
        let build = self.frame.build;
        let mut lowered = statement.with_blocks(|block| {
            spans.reverse();
            build.block(&self.lower(block.statements, spans[1]))
        });
        if let StmtKind::If(old, ..) = &mut lowered.kind {
            *old = test;
        }
        lowered
    }

    /// Each turn runs the first part for which `test` holds. It holds on another too only once the
    /// counter has wrapped around for some items. Then the first item goes on alone, and the others
    /// later from the same turn.
    fn dwindling(&mut self, test: &'a Expr<'a>, body: &[Stmt<'a>], span: Span<'a>) -> Stmt<'a> {
        let (build, mut all, mut out, mut turn) = (self.frame.build, vec![], vec![], vec![]);
        let next = self.frame.counter("next", span.0, &mut all);
        let last = self.frame.counter("last", span.1, &mut all);
        let first = self.frame.counter("first", next, &mut out);
        let end = self.frame.counter("end", last, &mut out);
        let cut = self.frame.counter("cut", end, &mut turn);
        out.push(build.assign(next, last));

        let second = self.frame.compute(first, Binary::Add, self.frame.long(1));
        let mut put_off = [(cut, second), (next, second), (last, end)]
            .map(|it| build.assign(it.0, it.1))
            .to_vec();
        let mut changed = Vec::from_iter(&Uses::of(body).assigned & &self.frame.outer);
        changed.sort();
        let mut take_up = Vec::new();
        for id in changed {
            let (twin, variable) = (self.frame.module.twin(id), self.frame.module.name(id));
            out.push(build.declare(twin, variable));
            put_off.push(build.assign(self.frame.module.name(twin), variable));
            take_up.push(build.assign(variable, self.frame.module.name(twin)));
        }
        let wraps = self.uniformity.comparison(test).map(|(rising, _, _, stride)| {
            let value = items::at(self.frame, rising, stride, first);
            build.builtin("ucl_wraps", &[value, self.frame.long(stride), first, end], Scalar::I32)
        });
        let mut run = Vec::from_iter(wraps.map(|wraps| build.when(wraps, &put_off)));
        run.push(build.assign(end, cut));
        run.extend(self.lower(body, (first, end)));
        let skip = build.block(&[build.assign(first, cut)]);
        let holds = self.cutting(test, (first, cut));
        turn.push(build.statement(StmtKind::If(holds, build.block(&run), Some(skip))));
        out.push(build.repeat(Some(self.frame.compute(first, Binary::Less, end)), &turn));
        out.extend(take_up);
        all.push(build.repeat(Some(self.frame.compute(next, Binary::Less, last)), &out));
        build.scope(&all)
    }

    /// Whether a loop that items leave apart is mere arithmetic, worth doing for those that have left.
    fn can_mask(&self, repetition: &Loop<'a>) -> bool {
        let body = repetition.body.statements;
        // No vector instruction divides integers, or multiplies those of 64 bits in full.
        let is_scalar = |it: &Expr<'_>| match it.kind {
            ExprKind::Binary(Binary::Divide | Binary::Remainder, _, by)
            | ExprKind::Update(Binary::Divide | Binary::Remainder, _, by) => {
                let is_cheap = |divisor: i64| divisor.count_ones() == 1 || by.ty.size() == Some(4);
                !it.ty.is_float() && !known(by).is_some_and(is_cheap)
            }
            _ => needs_private_memory(it),
        };
        !uses::any_expression(body, &is_scalar)
            && !uses::any_statement(body, &|it| {
                matches!(it.kind, StmtKind::Loop(_) | StmtKind::Switch(..))
            })
            && !Jump::Continue.leaves(body)
            && !Jump::Break.leaves(&Jump::Break.as_branches(self.frame.build, body))
    }

    /// Each turn runs the items that are still in the loop, for a few vectors of them at a time.
    fn masked(&mut self, repetition: &Loop<'a>, span: Span<'a>) -> Stmt<'a> {
        let (build, uniformity) = (self.frame.build, self.uniformity);
        let mut flag = |role| self.frame.module.temporary(role, Scalar::I32.into(), build.place);
        let ((stays_id, stays), (any_id, any)) = (flag("stays"), flag("any"));
        let leave = [build.statement(StmtKind::Break)];
        let exit = repetition.condition.map(|test| build.when(build.not(test), &leave));
        let mut turn = repetition.body.statements.to_vec();
        turn.splice(if repetition.tests_last { turn.len()..turn.len() } else { 0..0 }, exit);
        turn.insert(0, build.assign(stays, build.int(0)));
        turn.push(build.assign(stays, build.int(1)));
        let turn = [build.when(stays, &Jump::Break.as_branches(build, &turn))];
        // Were this in the turn's item loop, GCC would make a branch of it, and not vectorise.
        let count =
            [build.evaluate(build.node(ExprKind::Update(Binary::BitOr, any, stays), any.ty))];
        self.frame.parts(span, |frame, part @ (first, end)| {
            let most = frame.compute(first, Binary::Add, frame.long(MASKED_ITEMS));
            let [turn, count] = [turn, count].map(|it| items::run(frame, uniformity, &it, part));
            let turn = [turn, build.assign(any, build.int(0)), count];
            vec![
                build.when(frame.compute(most, Binary::Less, end), &[build.assign(end, most)]),
                items::run(frame, uniformity, &[build.declare(stays_id, build.int(1))], part),
                build.declare(any_id, build.int(1)),
                build.repeat(Some(any), &turn),
            ]
        })
    }

    /// Whether a row falls into a few parts on which `test` is uniform.
    fn cuts(&self, test: &Expr<'a>) -> bool {
        match test.kind {
            ExprKind::Unary(Unary::Not, inner) => self.cuts(inner),
            ExprKind::Binary(operator, left, right) if operator.is_logical() => {
                self.cuts(left) && self.cuts(right)
            }
            _ => self.uniformity.is_uniform(test) || self.uniformity.comparison(test).is_some(),
        }
    }

    /// `test` for the first item of `part`. It also moves the part's end to where it may change.
    fn cutting(&self, test: &'a Expr<'a>, part @ (first, end): Span<'a>) -> &'a Expr<'a> {
        let build = self.frame.build;
        if self.uniformity.is_uniform(test) {
            return First(build).expression(test);
        }
        let Some((rising, operator, bound, stride)) = self.uniformity.comparison(test) else {
            return test.with_operands(build.arena, &mut |operand| self.cutting(operand, part));
        };
        let (name, holds) = match operator {
            Binary::Less | Binary::GreaterOrEqual => ("ucl_cut_less", operator == Binary::Less),
            Binary::LessOrEqual | Binary::Greater => {
                ("ucl_cut_at_most", operator == Binary::LessOrEqual)
            }
            _ => ("ucl_cut_equal", operator == Binary::Equal),
        };
        let value = items::at(self.frame, rising, stride, first);
        let arguments =
            [value, First(build).expression(bound), self.frame.long(stride), first, end];
        let test = build.builtin(name, &arguments, Scalar::I32);
        if holds { test } else { build.not(test) }
    }

    /// Whether `statement` is better run by neighbours together than within an item loop.
    fn gains(&self, statement: &Stmt<'a>) -> bool {
        let one = slice::from_ref(statement);
        let inside = || statement.blocks().flat_map(|it| it.statements).any(|it| self.gains(it));
        match statement.kind {
            StmtKind::Block(_) => inside(),
            StmtKind::If(test, ..) => {
                let accesses =
                    || statement.blocks().any(|it| !uses::accesses(it.statements).is_empty());
                self.cuts(test) && (accesses() || inside())
            }
            StmtKind::Loop(it) if it.unroll.is_none() => {
                let accesses = uses::accesses(one);
                // Neighbours that read neighbouring addresses at once share the cache's lines.
                let streams = || {
                    accesses.iter().any(|it| matches!(it, Access::Load(object) if items::stride(self.uniformity, object) > Some(0)))
                };
                let is_plain_for_all = |access: &Access<'_>| match access {
                    Access::Load(object) => {
                        let size = object.ty.scalar().map(|it| it.size() as i64);
                        items::stride(self.uniformity, object)
                            .is_some_and(|it| it == 0 || Some(it) == size)
                    }
                    _ => self.frame.helpers.is_arithmetic(*access),
                };
                match self.uniformity.turns(&it) {
                    Turns::Apart => accesses.iter().all(is_plain_for_all) && self.can_mask(&it),
                    // Only a loop that one item runs alone stores to a uniform address.
                    _ if accesses.iter().any(|it| matches!(it, Access::Store(object) if self.uniformity.is_uniform(object))) => false,
                    Turns::Dwindling if streams() => true,
                    _ => {
                        !self.calls(one)
                            && !self.walks_apart(&it, &accesses)
                            && !self.keeps_loop(it.body.statements)
                    }
                }
            }
            _ => false,
        }
    }

    /// Whether each item walks through memory of its own, which suits the cache only item by item.
    fn walks_apart(&self, repetition: &Loop<'a>, accesses: &[Access<'a>]) -> bool {
        let changed = Uses::of(repetition.body.statements).assigned;
        accesses.iter().any(|access| {
            let (Access::Load(object) | Access::Store(object)) = access else { return false };
            let (mut walks, mut is_close) = (false, true);
            uses::each_locator(object, &mut |locator| {
                let named = Uses::of_expression(locator).named;
                walks |=
                    !uses::touches_memory(locator) && named.keys().any(|id| changed.contains(id));
                is_close &= self.is_close(locator);
            });
            walks && !is_close && object.ty.qualifiers.space == Space::Global
        })
    }

    /// Whether `statement` keeps its item loop from being vectorised.
    fn is_serial(&self, statement: &Stmt<'a>) -> bool {
        let one = slice::from_ref(statement);
        let scatters = |it: &Access<'_>| matches!(it, Access::Store(object) if items::stride(self.uniformity, object).is_none());
        self.calls(one)
            || self.keeps_loop(one)
            || uses::accesses(one).iter().any(scatters)
            || uses::any_expression(one, &calls_library)
    }

    /// Whether `statements` make a call that does more than arithmetic.
    fn calls(&self, statements: &[Stmt<'a>]) -> bool {
        let mut accesses = uses::accesses(statements).into_iter();
        accesses.any(|it| matches!(it, Access::Call(_)) && !self.frame.helpers.is_arithmetic(it))
    }

    /// Whether neighbours have nearly the same `index`, as with a clamped or periodic one.
    fn is_close(&self, index: &Expr<'a>) -> bool {
        let combines = match index.kind {
            _ if self.uniformity.stride(index).is_some() => return true,
            ExprKind::Binary(operator, ..) => {
                !matches!(operator, Binary::Multiply | Binary::ShiftLeft)
            }
            ExprKind::Call(..) => uses::is_pure_call(index),
            kind => matches!(kind, ExprKind::Convert(_) | ExprKind::Conditional(..)),
        };
        let mut is_close = combines;
        index.each_operand(&mut |operand| is_close = is_close && self.is_close(operand));
        is_close
    }

    /// Whether a loop would stay inside an item loop, which no compiler then vectorises.
    fn keeps_loop(&self, statements: &[Stmt<'a>]) -> bool {
        let is_loop = |it: &Stmt<'_>| matches!(it.kind, StmtKind::Loop(it) if it.unroll.is_none() && !it.condition.is_some_and(Expr::is_null));
        statements.iter().any(|statement| match statement.kind {
            StmtKind::Loop(_) if is_loop(statement) => !self.gains(statement),
            StmtKind::If(test, ..) if !self.cuts(test) => {
                uses::any_statement(slice::from_ref(statement), &is_loop)
            }
            _ => statement.blocks().any(|it| self.keeps_loop(it.statements)),
        })
    }
}

/// Whether it is a built-in that the host leaves to the C library, at least for some arguments.
fn calls_library(expr: &Expr<'_>) -> bool {
    let names = ["fmod", "remainder", "lgamma", "tgamma", "nextafter", "logb", "ilogb"];
    matches!(expr.kind, ExprKind::Call(Callee::Builtin(name), _) if names.contains(&name))
}

fn is_heavy(statements: &[Stmt<'_>]) -> bool {
    uses::any_expression(statements, &outline::is_long_math)
        || (uses::weight(statements) >= HEAVY_NODES
            && uses::any_expression(statements, &|it| it.ty.is_float()))
}

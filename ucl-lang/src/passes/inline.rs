//! Makes a copy of a kernel's body that holds the bodies of its helpers.
//!
//! In the copy each variable has a spelling of its own, no parameter changes, and there is no `goto`.
//! Calls, barriers and changes of counters are statements of their own where they can be. A loop has
//! a step only if it has a `continue` that could not become a branch.

use std::collections::HashMap;

use bumpalo::Bump;

use super::gotos;
use super::jumps::Jump;
use super::uses::{self, Uses};
use crate::lex::Place;
use crate::tree::{Binary, Rewrite, Stmt, StmtKind, VariableId};
use crate::tree::{Block, Callee, Expr, ExprKind, Function, FunctionId, Initializer, Loop, Module};
use crate::types;

// The passes that follow take more than linear time, and so do compilers.
const MOST_NODES: usize = 40_000;
const MOST_HEIGHT: u32 = 600;
const MOST_DEPTH: usize = 64;

/// Why a kernel cannot be taken apart.
#[derive(Clone, Copy)]
pub(super) struct Obstacle {
    pub place: Place,
    pub reason: &'static str,
}

#[derive(Clone)]
pub(super) struct Flat<'a> {
    pub statements: Vec<Stmt<'a>>,
    /// The `__local` variables, which no statement declares.
    pub local_variables: Vec<VariableId>,
}

/// Inlines the helpers that reach a barrier, or with `all`, any that can be. A call that does not
/// wait stays where it is evaluated only under a condition of its own expression.
pub(super) fn flatten<'a>(
    module: &mut Module<'a>,
    kernel: FunctionId,
    all: bool,
) -> Result<Flat<'a>, Obstacle> {
    let Function { parameters, body, place, .. } = module[kernel].clone();
    let mut inliner = Inliner {
        module,
        all,
        twins: HashMap::new(),
        aliases: HashMap::new(),
        locals: Vec::new(),
        result: None,
        last_call: None,
        nodes: 0,
        depth: 0,
        obstacle: None,
    };
    let mut statements = Vec::new();
    let uses = Uses::of(body.map_or(&[], |it| it.statements));
    for id in parameters.into_iter().filter(|&id| !uses.is_fixed(id)) {
        let value = inliner.module.name(id);
        statements.push(inliner.module.at(place).declare(inliner.twin(id), value));
    }
    statements.extend(inliner.body(kernel, true));
    let local_variables = inliner.locals.into_iter().map(|(_, twin)| twin).collect();
    inliner.obstacle.map_or(Ok(Flat { statements, local_variables }), Err)
}

/// How items wait in a flat `statement` itself, if not as in a barrier that stands alone.
pub(super) fn hidden_wait(module: &Module<'_>, statement: &Stmt<'_>) -> Option<&'static str> {
    let mut waits = false;
    statement.each_expression(&mut |expr| expr.visit(&mut |it| waits |= uses::is_wait(module, it)));
    match statement.kind {
        StmtKind::Evaluate(it) if uses::barrier(it).is_some() => None,
        StmtKind::Switch(_, body) if uses::any_wait(module, body.statements) => {
            Some("waits in a `switch` that has a `case` inside another statement")
        }
        _ => waits.then_some("waits in the middle of an expression"),
    }
}

struct Inliner<'a, 'm> {
    module: &'m mut Module<'a>,
    all: bool,
    /// What stands for each variable of the functions that are being copied.
    twins: HashMap<VariableId, VariableId>,
    /// The pointer parameters that always lead to one private object. Without them, that object
    /// may need no address.
    aliases: HashMap<VariableId, &'a Expr<'a>>,
    /// Each `__local` variable and its twin, which all copies of a function share.
    locals: Vec<(VariableId, VariableId)>,
    /// Where the current helper's value goes.
    result: Option<&'a Expr<'a>>,
    /// The call with which the kernel ends, so that a `return` in there is one from the kernel.
    last_call: Option<&'a Expr<'a>>,
    nodes: usize,
    depth: usize,
    obstacle: Option<Obstacle>,
}

impl<'a> Rewrite<'a> for Inliner<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        self.nodes += 1;
        match expr.kind {
            _ if expr.height > MOST_HEIGHT => self.refuse(expr.place, "is too large"),
            ExprKind::Variable(id) if self.aliases.contains_key(&id) => return self.aliases[&id],
            ExprKind::Variable(id) => {
                let twin = |&id| self.module.at(expr.place).variable(id, &self.module[id]);
                return self.twins.get(&id).map_or(expr, twin);
            }
            _ => return direct(self.operands(expr)),
        }
        expr
    }

    fn block(&mut self, block: Block<'a>) -> Block<'a> {
        let mut out = Vec::new();
        self.depth += 1;
        for statement in block.statements {
            if self.depth > MOST_DEPTH || self.nodes > MOST_NODES {
                self.refuse(statement.place, "is too large");
            }
            if self.obstacle.is_none() {
                self.statement(statement, &mut out);
            }
        }
        self.depth -= 1;
        self.module.at(block.end).block(&out)
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let build = self.module.at(statement.place);
        self.nodes += 1;
        let kind = match statement.kind {
            StmtKind::Evaluate(expr) => return self.evaluate(expr, out),
            StmtKind::Declare(id, initializer) => {
                let twin = self.twin(id);
                let initializer = initializer.map(|it| match it {
                    Initializer::Value(value) => Initializer::Value(self.value(value, out)),
                    _ => self.initializer(it),
                });
                StmtKind::Declare(twin, initializer)
            }
            StmtKind::If(test, yes, no) => {
                let (test, yes) = (self.value(test, out), self.block(yes));
                let Some(no) = no.map(|it| self.block(it)) else {
                    return out.push(build.statement(StmtKind::If(test, yes, None)));
                };
                // The items that return do not decide whether the others reach a barrier.
                let only_returns = |one: Block<'_>, other: Block<'_>| {
                    Jump::Return.ends(one.statements)
                        && uses::any_wait(self.module, other.statements)
                        && !uses::any_wait(self.module, one.statements)
                };
                if only_returns(yes, no) {
                    out.push(build.when(test, yes.statements));
                    StmtKind::Block(no)
                } else if only_returns(no, yes) {
                    out.push(build.when(build.not(test), no.statements));
                    StmtKind::Block(yes)
                } else {
                    StmtKind::If(test, yes, Some(no))
                }
            }
            StmtKind::Switch(subject, body) => {
                StmtKind::Switch(self.value(subject, out), self.block(body))
            }
            StmtKind::Loop(old) => self.repetition(old),
            StmtKind::Return(Some(value)) => {
                match self.result {
                    Some(result) => {
                        let value = self.value(value, out);
                        out.push(build.assign(result, value));
                    }
                    None => self.evaluate(value, out),
                }
                StmtKind::Return(None)
            }
            StmtKind::Goto(_) => {
                return self
                    .refuse(statement.place, "has a `goto` that no branch or loop can replace");
            }
            StmtKind::Label(_) => return,
            _ => self.parts(statement).kind,
        };
        out.push(build.statement(kind));
    }
}

impl<'a> Inliner<'a, '_> {
    fn refuse(&mut self, place: Place, reason: &'static str) {
        self.obstacle.get_or_insert(Obstacle { place, reason });
    }

    fn twin(&mut self, id: VariableId) -> VariableId {
        let twin = self.module.twin(id);
        self.twins.insert(id, twin);
        twin
    }

    fn body(&mut self, function: FunctionId, is_last: bool) -> &'a [Stmt<'a>] {
        for id in self.module[function].local_variables.clone() {
            if !self.twins.contains_key(&id) {
                let twin = self.twin(id);
                self.locals.push((id, twin));
            }
        }
        let Some(body) = self.module[function].body else { return &[] };
        if let (true, [.., Stmt { kind: StmtKind::Evaluate(last), .. }]) =
            (is_last, body.statements)
        {
            self.last_call = Some(last);
        }
        let body = gotos::structure(self.module, body);
        self.block(body).statements
    }

    fn repetition(&mut self, old: Loop<'a>) -> StmtKind<'a> {
        let build = self.module.at(old.body.end);
        let mut body = Jump::Continue.as_branches(build, self.block(old.body).statements);
        let mut new = Loop { condition: None, step: None, unroll: None, ..old };
        let continues = Jump::Continue.leaves(&body);
        match old.step {
            Some(step) if continues => new.step = Some(self.expression(step)),
            Some(step) => self.evaluate(step, &mut body),
            None => {}
        }
        match old.condition {
            Some(test)
                if old.tests_last && test.is_null() && !continues && !Jump::Break.leaves(&body) =>
            {
                return StmtKind::Block(build.block(&body));
            }
            Some(test) if !continues && self.inlines_in(test) => {
                let mut exit = Vec::new();
                let test = self.value(test, &mut exit);
                exit.push(build.when(build.not(test), &[build.statement(StmtKind::Break)]));
                body = if old.tests_last { [body, exit] } else { [exit, body] }.concat();
                new.tests_last = false;
            }
            test => new.condition = test.map(|it| self.expression(it)),
        }
        StmtKind::Loop(Loop { body: build.block(&body), ..new })
    }

    fn inlines(&self, id: FunctionId) -> bool {
        let function = &self.module[id];
        let jumps = |body: Block<'_>| {
            uses::any_statement(body.statements, &|it| matches!(it.kind, StmtKind::Goto(_)))
        };
        uses::waits(function)
            || (self.all
                && function.inlining != Some("noinline")
                && function.local_variables.is_empty()
                && !function.body.is_none_or(jumps))
    }

    /// Whether evaluating `expr` is sure to reach something that becomes a statement.
    fn inlines_in(&self, expr: &Expr<'a>) -> bool {
        match expr.kind {
            _ if expr.height > MOST_HEIGHT => false,
            ExprKind::Call(Callee::Function(id), _) if self.inlines(id) => true,
            _ => {
                uses::barrier(expr).is_some()
                    || counter(expr).is_some()
                    || self.may_wait(expr)
                    || self.last_inlining(expr).is_some()
            }
        }
    }

    /// Whether `expr` has a condition that decides if items wait.
    fn may_wait(&self, expr: &Expr<'a>) -> bool {
        let (test, sides) = match expr.kind {
            ExprKind::Conditional(test, yes, no) => (test, [yes, no]),
            ExprKind::Binary(operator, test, rest) if operator.is_logical() => (test, [rest; 2]),
            _ => return false,
        };
        let sides = sides.map(|it| self.module.at(it.place).evaluate(it));
        test.ty.vector().is_none() && uses::any_wait(self.module, &sides)
    }

    /// The `if` that stands for `expr`, which [may wait](Self::may_wait).
    fn branch(&mut self, expr: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) -> &'a Expr<'a> {
        let build = self.module.at(expr.place);
        let truth = |it| build.not(build.not(it));
        let (test, sides) = match expr.kind {
            ExprKind::Conditional(test, yes, no) => (test, [yes, no]),
            ExprKind::Binary(Binary::And, test, rest) => (test, [truth(rest), build.int(0)]),
            ExprKind::Binary(_, test, rest) => (test, [build.int(1), truth(rest)]),
            _ => return expr,
        };
        let (test, result) = (self.value(test, out), self.result_variable(expr, out));
        let [yes, no] = sides.map(|side| {
            let side = result.map_or(build.evaluate(side), |result| build.assign(result, side));
            self.block(build.block(&[side]))
        });
        out.push(build.statement(StmtKind::If(test, yes, Some(no))));
        result.unwrap_or_else(|| build.int(0))
    }

    fn result_variable(&mut self, of: &Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Option<&'a Expr<'a>> {
        (!of.ty.is_void()).then(|| {
            let (id, result) = self.module.temporary("result", of.ty.value(), of.place);
            out.push(self.module.at(of.place).statement(StmtKind::Declare(id, None)));
            result
        })
    }

    /// The position of the last operand in which something is inlined.
    fn last_inlining(&self, expr: &Expr<'a>) -> Option<usize> {
        let sure = match expr.kind {
            ExprKind::Compound(_) => 0,
            ExprKind::Conditional(..) => 1,
            ExprKind::Binary(operator, ..) if operator.is_logical() => 1,
            _ => usize::MAX,
        };
        let mut operands = Vec::new();
        expr.each_operand(&mut |operand| operands.push(operand));
        operands.truncate(sure);
        operands.iter().rposition(|operand| self.inlines_in(operand))
    }

    fn evaluate(&mut self, expr: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) {
        match expr.kind {
            ExprKind::Comma(first, last) => {
                [first, last].into_iter().for_each(|it| self.evaluate(it, out))
            }
            ExprKind::Convert(inner) if expr.ty.is_void() => self.evaluate(inner, out),
            _ => {
                let is_whole = counter(expr).is_some() && expr.height <= MOST_HEIGHT;
                let rest = if is_whole { self.operation(expr, out) } else { self.value(expr, out) };
                out.extend(
                    (rest.height > 0 || !rest.is_constant)
                        .then(|| self.module.at(expr.place).evaluate(rest)),
                );
            }
        }
    }

    /// Adds to `out` the calls in `expr` and all that must come before them, and gives the rest.
    fn value(&mut self, expr: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) -> &'a Expr<'a> {
        match expr.kind {
            _ if self.obstacle.is_some() || !self.inlines_in(expr) => self.expression(expr),
            ExprKind::Call(Callee::Function(id), arguments) if self.inlines(id) => {
                self.call(expr, id, arguments, out)
            }
            ExprKind::Comma(first, last) => {
                self.evaluate(first, out);
                self.value(last, out)
            }
            _ if self.may_wait(expr) => self.branch(expr, out),
            kind => {
                let Some(counter) = counter(expr) else { return self.operation(expr, out) };
                let mut value = self.expression(counter);
                if let ExprKind::Step { gives_old: true, .. } = kind {
                    value = self.settled(value, false, out);
                }
                self.evaluate(expr, out);
                value
            }
        }
    }

    /// The same for the operands of `expr`.
    fn operation(&mut self, expr: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) -> &'a Expr<'a> {
        let Some(last) = self.last_inlining(expr) else { return self.expression(expr) };
        let names_object = uses::target(expr).is_some() || matches!(expr.kind, ExprKind::Lane(..));
        let mut positions = 0..;
        expr.with_operands(self.arena(), &mut |operand| match positions.next() {
            Some(position) if position < last => {
                let rest = self.value(operand, out);
                self.settled(rest, names_object && position == 0, out)
            }
            _ if positions.start == last + 1 => self.value(operand, out),
            _ => self.expression(operand),
        })
    }

    /// Reads now what `expr` reads, so that a call after it cannot change its value or, if it
    /// `names_object`, its place. Arithmetic stays in its expression, where it may fuse.
    fn settled(
        &mut self,
        expr: &'a Expr<'a>,
        names_object: bool,
        out: &mut Vec<Stmt<'a>>,
    ) -> &'a Expr<'a> {
        let inner = match expr.kind {
            _ if expr.value.is_some() || matches!(expr.ty.kind, types::Kind::Opaque(_)) => {
                return expr;
            }
            ExprKind::Address(_) | ExprKind::Decay(_) => Some(true),
            ExprKind::Member(..) | ExprKind::Swizzle(..) | ExprKind::Lane(..) if names_object => {
                Some(true)
            }
            ExprKind::Variable(_)
            | ExprKind::String(_)
            | ExprKind::Index(..)
            | ExprKind::Dereference(_)
                if names_object =>
            {
                Some(false)
            }
            ExprKind::Binary(operator, ..) if !operator.is_logical() => Some(false),
            ExprKind::Convert(_) | ExprKind::Unary(..) => Some(false),
            _ => None,
        };
        if let Some(mut first_names_object) = inner {
            return expr.with_operands(self.arena(), &mut |operand| {
                self.settled(operand, std::mem::take(&mut first_names_object), out)
            });
        } else if matches!(expr.ty.kind, types::Kind::Array(..)) {
            self.refuse(expr.place, "takes the address of a value that has no name");
        }
        let (id, kept) = self.module.temporary("early", expr.ty.value(), expr.place);
        out.push(self.module.at(expr.place).declare(id, expr));
        kept
    }

    fn call(
        &mut self,
        call: &'a Expr<'a>,
        id: FunctionId,
        arguments: &[&'a Expr<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) -> &'a Expr<'a> {
        let (build, Function { parameters, body, .. }) =
            (self.module.at(call.place), self.module[id].clone());
        let is_last = self.last_call.is_some_and(|it| std::ptr::eq(it, call));
        let uses = Uses::of(body.map_or(&[], |it| it.statements));
        // An argument may call the same helper, so the parameters get their twins after all of them.
        let values: Vec<_> = (parameters.iter().zip(arguments))
            .map(|(&parameter, argument)| {
                let value = self.value(argument, out);
                alias(value).filter(|_| uses.is_fixed(parameter)).ok_or_else(|| {
                    let twin = self.module.twin(parameter);
                    out.push(build.declare(twin, value));
                    twin
                })
            })
            .collect();
        for (parameter, value) in parameters.into_iter().zip(values) {
            self.aliases.remove(&parameter);
            match value {
                Ok(alias) => _ = self.aliases.insert(parameter, alias),
                Err(twin) => _ = self.twins.insert(parameter, twin),
            }
        }
        let result = self.result_variable(call, out);
        let outer = std::mem::replace(&mut self.result, result);
        let body = self.body(id, is_last);
        self.result = outer;
        match is_last {
            true => out.extend(body),
            false => out.extend(Jump::Return.to_end(self.module, body, call.place)),
        }
        result.unwrap_or_else(|| build.int(0))
    }
}

/// The variable that `expr` changes, if it is one that may count or index.
fn counter<'a>(expr: &Expr<'a>) -> Option<&'a Expr<'a>> {
    uses::target(expr).filter(|it| {
        matches!(it.kind, ExprKind::Variable(_))
            && uses::owner(it).is_some()
            && !it.ty.qualifiers.is_volatile
            && (it.ty.is_integer() || it.ty.target().is_some())
    })
}

/// `pointer`, if it leads to the same private object whenever it is evaluated.
fn alias<'a>(pointer: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
    match pointer.kind {
        ExprKind::Convert(inner) => {
            let (to, from) = (pointer.ty.target()?, inner.ty.target()?);
            alias(inner).filter(|_| to.same_as(from) && !to.qualifiers.is_volatile)
        }
        ExprKind::Address(object) | ExprKind::Decay(object) => {
            let mut is_fixed = uses::owner(object).is_some();
            uses::each_locator(object, &mut |index| is_fixed &= index.value.is_some());
            is_fixed.then_some(pointer)
        }
        _ => None,
    }
}

/// `x` for `*&x`.
fn direct<'a>(expr: &'a Expr<'a>) -> &'a Expr<'a> {
    match expr.kind {
        ExprKind::Dereference(&Expr { kind: ExprKind::Address(object), .. }) => object,
        ExprKind::Index(&Expr { kind: ExprKind::Address(object), .. }, index)
            if index.is_null() =>
        {
            object
        }
        _ => expr,
    }
}

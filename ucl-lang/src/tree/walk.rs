//! Visits the tree, and rewrites it. Operands come in the order of the source.

use bumpalo::Bump;

use super::build::Builder;
use super::expression::{Expr, ExprKind, Initializer};
use super::statement::{Block, Loop, Stmt, StmtKind};
use super::{Features, Module};

impl<'a> Expr<'a> {
    #[inline]
    pub fn each_operand(&self, each: &mut dyn FnMut(&'a Expr<'a>)) {
        use ExprKind as E;
        match self.kind {
            E::Literal(_) | E::Named(_) | E::String(_) | E::Variable(_) => {}
            E::Compound(initializer) => initializer.each_value(each),
            E::Dereference(a)
            | E::Member(a, _)
            | E::Swizzle(a, _)
            | E::Address(a)
            | E::Decay(a)
            | E::Convert(a)
            | E::Unary(_, a)
            | E::Step { target: a, .. }
            | E::ForeignMember(a, _) => each(a),
            E::Index(a, b)
            | E::Lane(a, b)
            | E::Binary(_, a, b)
            | E::Assign(a, b)
            | E::Update(_, a, b)
            | E::Comma(a, b) => {
                each(a);
                each(b);
            }
            E::Conditional(a, b, c) => [a, b, c].into_iter().for_each(each),
            E::Compose(all) | E::Call(_, all) => all.iter().copied().for_each(each),
        }
    }

    /// The same operation on other operands. It is no compound literal, unless they are the same.
    pub fn on_operands(&'a self, arena: &'a Bump, new: &[&'a Self]) -> &'a Self {
        let (mut rest, mut is_changed) = (new.iter(), false);
        self.each_operand(&mut |old| {
            is_changed |= rest.next().is_some_and(|&it| !std::ptr::eq(old, it))
        });
        if is_changed { rebuilt(arena, self, new) } else { self }
    }

    /// The same expression with what `change` makes of each of its operands, in their order.
    pub fn with_operands(
        &'a self,
        arena: &'a Bump,
        change: &mut dyn FnMut(&'a Self) -> &'a Self,
    ) -> &'a Self {
        // Most passes change little, so this stays empty until an operand does change.
        let (mut operands, mut position) = (Vec::new(), 0);
        self.each_operand(&mut |old| {
            let new = change(old);
            if !std::ptr::eq(old, new) {
                if operands.is_empty() {
                    self.each_operand(&mut |it| operands.push(it));
                }
                operands[position] = new;
            }
            position += 1;
        });
        if operands.is_empty() { self } else { rebuilt(arena, self, &operands) }
    }

    /// Shows this expression and then all inside it.
    pub fn visit(&'a self, each: &mut dyn FnMut(&'a Expr<'a>)) {
        each(self);
        self.each_operand(&mut |operand| operand.visit(each));
    }
}

impl<'a> Initializer<'a> {
    pub fn each_value(&self, each: &mut dyn FnMut(&'a Expr<'a>)) {
        match *self {
            Self::Value(value) => each(value),
            Self::Bytes(_) => {}
            Self::Parts(parts) => parts.iter().for_each(|(_, part)| part.each_value(each)),
        }
    }
}

impl<'a> Stmt<'a> {
    /// Shows its own expressions, and not those of its blocks.
    pub fn each_expression(&self, each: &mut dyn FnMut(&'a Expr<'a>)) {
        use StmtKind as S;
        match self.kind {
            S::Evaluate(expr) | S::If(expr, ..) | S::Switch(expr, _) => each(expr),
            S::Case(expr) | S::Return(expr) => expr.into_iter().for_each(each),
            S::Declare(_, Some(initializer)) => initializer.each_value(each),
            S::Loop(it) => it.condition.into_iter().chain(it.step).for_each(each),
            S::Declare(_, None) | S::Block(_) => {}
            S::Label(_) | S::Goto(_) | S::Break | S::Continue => {}
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'a>> {
        let blocks = match self.kind {
            StmtKind::Block(body)
            | StmtKind::Switch(_, body)
            | StmtKind::Loop(Loop { body, .. }) => [Some(body), None],
            StmtKind::If(_, yes, no) => [Some(yes), no],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

impl<'a> Block<'a> {
    /// Shows each statement and then all inside it.
    pub fn visit_statements(&self, each: &mut dyn FnMut(&'a Stmt<'a>)) {
        for statement in self.statements {
            each(statement);
            for block in statement.blocks() {
                block.visit_statements(each);
            }
        }
    }

    pub fn visit_expressions(&self, each: &mut dyn FnMut(&'a Expr<'a>)) {
        self.visit_statements(&mut |it| it.each_expression(&mut |expr| expr.visit(each)));
    }
}

/// A pass from tree to tree. It overrides `expression` or `statement`, and calls `operands` or
/// `parts` where it wants to go further down.
pub(crate) trait Rewrite<'a> {
    fn arena(&self) -> &'a Bump;

    /// What takes the place of `expr`, with the same type.
    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        self.operands(expr)
    }

    /// Adds to `out` the statements that take the place of `statement`.
    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        out.push(self.parts(statement));
    }

    fn block(&mut self, block: Block<'a>) -> Block<'a> {
        let mut out = Vec::with_capacity(block.statements.len());
        for statement in block.statements {
            self.statement(statement, &mut out);
        }
        Block { statements: self.arena().alloc_slice_copy(&out), ..block }
    }

    fn initializer(&mut self, initializer: Initializer<'a>) -> Initializer<'a> {
        match initializer {
            Initializer::Value(value) => Initializer::Value(self.initial_value(value)),
            Initializer::Bytes(_) => initializer,
            Initializer::Parts(parts) => {
                let arena = self.arena();
                let parts = parts.iter().map(|&(index, part)| (index, self.initializer(part)));
                Initializer::Parts(arena.alloc_slice_fill_iter(parts))
            }
        }
    }

    /// What an initializer stores in one part of its object.
    fn initial_value(&mut self, value: &'a Expr<'a>) -> &'a Expr<'a> {
        self.expression(value)
    }

    /// `expr` with its operands rewritten. If none changes, that is `expr` itself.
    fn operands(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        if let ExprKind::Compound(initializer) = expr.kind {
            let kind = ExprKind::Compound(self.arena().alloc(self.initializer(*initializer)));
            let build = Builder { arena: self.arena(), place: expr.place };
            return build
                .arena
                .alloc(Expr { is_constant: expr.is_constant, ..build.describe(kind, expr.ty) });
        }
        expr.with_operands(self.arena(), &mut |operand| self.expression(operand))
    }

    /// `statement` with its expressions and blocks rewritten.
    fn parts(&mut self, statement: &Stmt<'a>) -> Stmt<'a> {
        use StmtKind as S;
        let kind = match statement.kind {
            S::Evaluate(expr) => S::Evaluate(self.expression(expr)),
            S::Declare(id, value) => S::Declare(id, value.map(|it| self.initializer(it))),
            S::Block(block) => S::Block(self.block(block)),
            S::If(condition, yes, no) => {
                S::If(self.expression(condition), self.block(yes), no.map(|it| self.block(it)))
            }
            S::Loop(old) => S::Loop(Loop {
                condition: old.condition.map(|it| self.expression(it)),
                step: old.step.map(|it| self.expression(it)),
                body: self.block(old.body),
                ..old
            }),
            S::Switch(subject, body) => S::Switch(self.expression(subject), self.block(body)),
            S::Return(value) => S::Return(value.map(|it| self.expression(it))),
            same @ (S::Case(_) | S::Label(_) | S::Goto(_) | S::Break | S::Continue) => same,
        };
        Stmt { kind, ..*statement }
    }
}

impl<'a> Module<'a> {
    /// Runs `pass` on each body that has any of the `features`.
    pub fn rewrite(&mut self, features: Features, pass: &mut impl Rewrite<'a>) {
        for body in self.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
            if body.has_any(features) {
                *body = pass.block(*body);
            }
        }
    }

    /// Offers each expression with any of the `features` to `change`, from the inside out.
    pub fn replace(&mut self, features: Features, change: Change<'a>) {
        self.rewrite(features, &mut Replace { arena: self.arena, features, change });
    }
}

/// Gives what takes the place of an expression, if anything does.
type Change<'a> = fn(Builder<'a>, &'a Expr<'a>) -> Option<&'a Expr<'a>>;

struct Replace<'a> {
    arena: &'a Bump,
    features: Features,
    change: Change<'a>,
}

impl<'a> Rewrite<'a> for Replace<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        if !expr.has_any(self.features) {
            return expr;
        }
        let expr = self.operands(expr);
        (self.change)(Builder { arena: self.arena, place: expr.place }, expr).unwrap_or(expr)
    }
}

fn rebuilt<'a>(arena: &'a Bump, expr: &Expr<'a>, new: &[&'a Expr<'a>]) -> &'a Expr<'a> {
    use ExprKind as E;
    let kind = match expr.kind {
        E::Literal(_) | E::Named(_) | E::String(_) | E::Variable(_) | E::Compound(_) => expr.kind,
        E::Dereference(_) => E::Dereference(new[0]),
        E::Index(..) => E::Index(new[0], new[1]),
        E::Member(_, field) => E::Member(new[0], field),
        E::Swizzle(_, lanes) => E::Swizzle(new[0], lanes),
        E::Lane(..) => E::Lane(new[0], new[1]),
        E::Address(_) => E::Address(new[0]),
        E::Decay(_) => E::Decay(new[0]),
        E::Convert(_) => E::Convert(new[0]),
        E::Compose(_) => E::Compose(arena.alloc_slice_copy(new)),
        E::Unary(operator, _) => E::Unary(operator, new[0]),
        E::Binary(operator, ..) => E::Binary(operator, new[0], new[1]),
        E::Assign(..) => E::Assign(new[0], new[1]),
        E::Update(operator, ..) => E::Update(operator, new[0], new[1]),
        E::Step { is_up, gives_old, .. } => E::Step { target: new[0], is_up, gives_old },
        E::Conditional(..) => E::Conditional(new[0], new[1], new[2]),
        E::Comma(..) => E::Comma(new[0], new[1]),
        E::Call(callee, _) => E::Call(callee, arena.alloc_slice_copy(new)),
        E::ForeignMember(_, name) => E::ForeignMember(new[0], name),
    };
    Builder { arena, place: expr.place }.node(kind, expr.ty)
}

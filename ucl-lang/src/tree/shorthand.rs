//! Short ways for a pass to make the variables and statements that it adds, and to change a statement.

use super::{Block, Builder, Callee, Expr, ExprKind, Initializer, Loop, Module};
use super::{Stmt, StmtKind, Unary, Variable, VariableId};
use crate::lex::Place;
use crate::types::{Kind, Type};
use crate::{Scalar, library};

impl<'a> Module<'a> {
    /// A new private variable, and the expression that names it. It still has to be declared.
    pub fn temporary(
        &mut self,
        role: &str,
        ty: Type<'a>,
        place: Place,
    ) -> (VariableId, &'a Expr<'a>) {
        let name = self.fresh_name(role, "");
        let id = self.add_variable(Variable { name, spelling: name, ty, place, value: None });
        (id, self.name(id))
    }

    /// A variable like `id` that can be assigned to, with a spelling of its own.
    pub fn twin(&mut self, id: VariableId) -> VariableId {
        let old = self[id];
        let spelling = self.fresh_name("v", old.name);
        let ty = old
            .ty
            .requalified(self.arena, &|it| crate::types::Qualifiers { is_const: false, ..it });
        self.add_variable(Variable { spelling, ty, ..old })
    }

    /// The expression that names a variable.
    pub fn name(&self, id: VariableId) -> &'a Expr<'a> {
        self.at(self[id].place).variable(id, &self[id])
    }
}

impl<'a> Builder<'a> {
    pub fn builtin(
        self,
        name: &'a str,
        arguments: &[&'a Expr<'a>],
        ty: impl Into<Type<'a>>,
    ) -> &'a Expr<'a> {
        self.call(Callee::Builtin(name), arguments, ty)
    }

    /// A scalar or vector with each lane converted to `scalar`.
    pub fn with_lanes(self, value: &'a Expr<'a>, scalar: Scalar) -> &'a Expr<'a> {
        match value.ty.vector() {
            Some((own, _)) if own == scalar => value,
            Some((_, lanes)) => {
                let ty = Type::from(Kind::Number(scalar, lanes));
                self.builtin(self.arena.alloc_str(&format!("convert_{ty}")), &[value], ty)
            }
            None => self.convert(value, scalar),
        }
    }

    /// One of the integers that [`library::constant`] knows, such as `CLK_LOCAL_MEM_FENCE`.
    pub fn named(self, name: &'a str) -> &'a Expr<'a> {
        let named = self.describe(ExprKind::Named(name), Scalar::I32.into());
        self.arena.alloc(Expr { value: library::constant(name).map(|it| it.0), ..named })
    }

    /// `array[index]`.
    pub fn element(self, array: &'a Expr<'a>, index: &'a Expr<'a>) -> &'a Expr<'a> {
        let first = self.node(ExprKind::Decay(array), array.ty.value());
        self.node(ExprKind::Index(first, index), array.ty.target().copied().unwrap_or(Type::VOID))
    }

    /// `!test`, of a scalar or a pointer.
    pub fn not(self, test: &'a Expr<'a>) -> &'a Expr<'a> {
        self.node(ExprKind::Unary(Unary::Not, test), Scalar::I32.into())
    }

    pub fn evaluate(self, expr: &'a Expr<'a>) -> Stmt<'a> {
        self.statement(StmtKind::Evaluate(expr))
    }

    pub fn assign(self, target: &'a Expr<'a>, value: &'a Expr<'a>) -> Stmt<'a> {
        self.evaluate(self.node(ExprKind::Assign(target, value), target.ty.value()))
    }

    pub fn declare(self, id: VariableId, value: &'a Expr<'a>) -> Stmt<'a> {
        self.statement(StmtKind::Declare(id, Some(Initializer::Value(value))))
    }

    /// An `if` with no `else`.
    pub fn when(self, condition: &'a Expr<'a>, statements: &[Stmt<'a>]) -> Stmt<'a> {
        self.statement(StmtKind::If(condition, self.block(statements), None))
    }

    pub fn scope(self, statements: &[Stmt<'a>]) -> Stmt<'a> {
        self.statement(StmtKind::Block(self.block(statements)))
    }

    pub fn repeat(self, condition: Option<&'a Expr<'a>>, body: &[Stmt<'a>]) -> Stmt<'a> {
        let body = self.block(body);
        self.statement(StmtKind::Loop(Loop {
            condition,
            step: None,
            body,
            tests_last: false,
            unroll: None,
        }))
    }
}

impl<'a> Stmt<'a> {
    /// The same statement with what `change` makes of each of its blocks.
    pub fn with_blocks(&self, mut change: impl FnMut(Block<'a>) -> Block<'a>) -> Self {
        let kind = match self.kind {
            StmtKind::Block(block) => StmtKind::Block(change(block)),
            StmtKind::If(test, yes, no) => StmtKind::If(test, change(yes), no.map(change)),
            StmtKind::Loop(it) => StmtKind::Loop(Loop { body: change(it.body), ..it }),
            StmtKind::Switch(subject, body) => StmtKind::Switch(subject, change(body)),
            same => same,
        };
        Self { kind, ..*self }
    }
}

//! Makes nodes, and works out what is known of each. The caller answers for the types.

use bumpalo::Bump;

use super::expression::{Callee, Expr, ExprKind};
use super::operator::Binary;
use super::statement::{Block, Stmt, StmtKind};
use super::{Features, Variable, VariableId};
use crate::Scalar;
use crate::constant::{self, Value};
use crate::lex::Place;
use crate::types::{Kind, Space, Type};

#[derive(Clone, Copy)]
pub(crate) struct Builder<'a> {
    pub arena: &'a Bump,
    pub place: Place,
}

impl<'a> Builder<'a> {
    pub fn node(self, kind: ExprKind<'a>, ty: Type<'a>) -> &'a Expr<'a> {
        self.arena.alloc(self.describe(kind, ty))
    }

    /// A node that is not in the arena yet, for a caller that knows more about it.
    pub fn describe(self, kind: ExprKind<'a>, ty: Type<'a>) -> Expr<'a> {
        let is_constant = !matches!(
            kind,
            ExprKind::Variable(_)
                | ExprKind::Compound(_)
                | ExprKind::Assign(..)
                | ExprKind::Update(..)
                | ExprKind::Step { .. }
                | ExprKind::Comma(..)
                | ExprKind::Call(..)
        );
        let value = value_of(kind, &ty);
        let leaf = Expr {
            kind,
            ty,
            place: self.place,
            value,
            is_constant,
            height: 0,
            features: Features::default(),
        };
        let (mut is_constant, mut height, mut features) =
            (is_constant, 0, Features::of_node(&leaf));
        leaf.each_operand(&mut |operand| {
            is_constant &= operand.is_constant;
            height = height.max(operand.height + 1);
            features = features | operand.features;
        });
        Expr { is_constant, height, features, ..leaf }
    }

    pub fn literal(self, value: Value, ty: impl Into<Type<'a>>) -> &'a Expr<'a> {
        self.node(ExprKind::Literal(value), ty.into())
    }

    pub fn int(self, value: i128) -> &'a Expr<'a> {
        self.literal(Value::Integer(value), Scalar::I32)
    }

    pub fn variable(self, id: VariableId, variable: &Variable<'a>) -> &'a Expr<'a> {
        let Variable { ty, value, .. } = *variable;
        let is_constant = ty.qualifiers.space == Space::Constant || value.is_some();
        self.arena.alloc(Expr { value, is_constant, ..self.describe(ExprKind::Variable(id), ty) })
    }

    /// `expr` as a value of the type `to`, which it may have already.
    pub fn convert(self, expr: &'a Expr<'a>, to: impl Into<Type<'a>>) -> &'a Expr<'a> {
        let to = to.into().value();
        if expr.ty.same_as(&to) {
            return expr;
        }
        let operand = to.vector().map_or(expr, |(lane, _)| self.convert(expr, lane));
        let converted = self.describe(ExprKind::Convert(operand), to);
        match (expr.kind, converted.value) {
            // A driver may read a `double` literal as a `float`, by a build option.
            (ExprKind::Literal(_), Some(value)) if to.scalar().is_some() && is_short(value) => {
                Self { place: expr.place, ..self }.literal(value, to)
            }
            _ => self.arena.alloc(converted),
        }
    }

    pub fn address(self, object: &'a Expr<'a>) -> &'a Expr<'a> {
        self.node(ExprKind::Address(object), Kind::Pointer(self.arena.alloc(object.ty)).into())
    }

    pub fn binary(
        self,
        operator: Binary,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        ty: impl Into<Type<'a>>,
    ) -> &'a Expr<'a> {
        self.node(ExprKind::Binary(operator, left, right), ty.into())
    }

    pub fn call(
        self,
        callee: Callee<'a>,
        arguments: &[&'a Expr<'a>],
        ty: impl Into<Type<'a>>,
    ) -> &'a Expr<'a> {
        self.node(ExprKind::Call(callee, self.arena.alloc_slice_copy(arguments)), ty.into())
    }

    pub fn statement(self, kind: StmtKind<'a>) -> Stmt<'a> {
        Stmt { kind, place: self.place }
    }

    /// A block that ends here.
    pub fn block(self, statements: &[Stmt<'a>]) -> Block<'a> {
        Block { statements: self.arena.alloc_slice_copy(statements), end: self.place }
    }
}

/// Whether it is an integer, or a number that a `float` holds.
fn is_short(value: Value) -> bool {
    matches!(value, Value::Integer(_)) || value.cast(Scalar::F32) == Some(value)
}

fn value_of(kind: ExprKind<'_>, ty: &Type<'_>) -> Option<Value> {
    match kind {
        ExprKind::Literal(value) => Some(value),
        ExprKind::Convert(operand) => match ty.kind {
            Kind::Bool => Some(operand.value?.is_true().into()),
            Kind::Pointer(target) if target.is_void() && operand.is_null() => operand.value,
            _ => operand.value?.cast(ty.scalar()?),
        },
        ExprKind::Unary(operator, operand) => operand.value?.unary(operator.text(), ty.scalar()?),
        ExprKind::Binary(operator, left, right) if operator.is_logical() => {
            constant::logical(left.value, operator.text(), right.value)
        }
        ExprKind::Binary(operator, left, right) => {
            left.value?.binary(operator.text(), right.value?, left.ty.scalar()?)
        }
        ExprKind::Conditional(condition, yes, no) => {
            if condition.value?.is_true() { yes } else { no }.value?.cast(ty.scalar()?)
        }
        _ => None,
    }
}

//! What an expression holds anywhere inside it, so that a pass can skip those that lack what it seeks.

use std::ops::BitOr;

use super::{Binary, Block, Callee, Expr, ExprKind};

/// The built-in that stands for a statement expression.
pub(crate) const BLOCK_VALUE: &str = "ucl_block";

#[derive(Clone, Copy, Default)]
pub(crate) struct Features(u16);

impl Features {
    pub const CALL: Self = Self(1);
    /// A call of a built-in whose name starts with `get_`.
    pub const QUERY: Self = Self(1 << 1);
    pub const ASSIGNMENT: Self = Self(1 << 2);
    /// `&x`, or an array that becomes a pointer.
    pub const ADDRESS: Self = Self(1 << 3);
    pub const POINTER_CAST: Self = Self(1 << 4);
    pub const VOLATILE: Self = Self(1 << 5);
    pub const COMPOUND: Self = Self(1 << 6);
    pub const PRODUCT: Self = Self(1 << 7);
    pub const DIVISION: Self = Self(1 << 8);
    pub const HALF: Self = Self(1 << 14);
    /// A statement expression, which only the checker meets.
    pub const BLOCK: Self = Self(1 << 15);

    /// Those of `expr` apart from its operands.
    pub(super) fn of_node(expr: &Expr<'_>) -> Self {
        let of_operator = |operator| match operator {
            Binary::Multiply | Binary::MultiplyUnfused => Self::PRODUCT,
            Binary::Divide | Binary::Remainder => Self::DIVISION,
            _ => Self::default(),
        };
        let own = match expr.kind {
            ExprKind::Call(Callee::Builtin(name), _) if name.starts_with("get_") => {
                Self::CALL | Self::QUERY
            }
            ExprKind::Call(Callee::Builtin("dot"), _) => Self::CALL | Self::PRODUCT,
            ExprKind::Call(Callee::Builtin(BLOCK_VALUE), _) => Self::CALL | Self::BLOCK,
            ExprKind::Call(..) => Self::CALL,
            ExprKind::Assign(..) | ExprKind::Step { .. } => Self::ASSIGNMENT,
            ExprKind::Update(operator, ..) => Self::ASSIGNMENT | of_operator(operator),
            ExprKind::Binary(operator, ..) => of_operator(operator),
            ExprKind::Address(_) | ExprKind::Decay(_) => Self::ADDRESS,
            ExprKind::Convert(operand) if operand.ty.target().is_some() => Self::POINTER_CAST,
            ExprKind::Compound(_) => Self::COMPOUND,
            _ => Self::default(),
        };
        let own = if expr.ty.is_half() { own | Self::HALF } else { own };
        let is_volatile = expr.ty.qualifiers.is_volatile || expr.ty.base().qualifiers.is_volatile;
        if is_volatile { own | Self::VOLATILE } else { own }
    }
}

impl BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<'a> Expr<'a> {
    pub fn has_any(&self, features: Features) -> bool {
        self.features.0 & features.0 != 0
    }

    fn visit_with(&'a self, features: Features, each: &mut dyn FnMut(&'a Self)) {
        if self.has_any(features) {
            each(self);
            self.each_operand(&mut |operand| operand.visit_with(features, each));
        }
    }
}

impl<'a> Block<'a> {
    pub fn has_any(&self, features: Features) -> bool {
        let mut has = false;
        self.visit_statements(&mut |it| {
            it.each_expression(&mut |expr| has |= expr.has_any(features))
        });
        has
    }

    /// Shows each expression that has any of the `features`, and then those inside it.
    pub fn visit_with(&self, features: Features, each: &mut dyn FnMut(&'a Expr<'a>)) {
        self.visit_statements(&mut |it| {
            it.each_expression(&mut |expr| expr.visit_with(features, each))
        });
    }
}

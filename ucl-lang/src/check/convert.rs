//! C's conversions, each of which becomes a node.

use super::Checker;
use crate::constant::{self, Value};
use crate::error::Result;
use crate::tree::{Expr, ExprKind, Unary};
use crate::types::{Kind, Space, Type};
use crate::{Error, Scalar};

impl<'a> Checker<'a, '_> {
    /// `expr` as an operand, where an array is a pointer to its first element.
    pub fn operand(&self, expr: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        Ok(match expr.ty.kind {
            Kind::Array(..) => self.build().node(ExprKind::Decay(expr), expr.ty.value()),
            _ => expr,
        })
    }

    /// `expr` as an `int`, if it is a narrower integer.
    pub(super) fn promote(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        expr.ty.scalar().map_or(expr, |it| self.build().convert(expr, constant::promoted(it)))
    }

    /// Converts as an assignment does.
    pub(super) fn convert(&mut self, expr: &'a Expr<'a>, to: &Type<'a>) -> Result<&'a Expr<'a>> {
        match to.target() {
            Some(target) if to.is_reference => self.bind(expr, target),
            _ => self.convert_by(expr, to.value(), false),
        }
    }

    pub fn cast(&mut self, expr: &'a Expr<'a>, to: &Type<'a>) -> Result<&'a Expr<'a>> {
        if self.is_cuda() { self.cuda_cast(expr, to) } else { self.plain_cast(expr, to) }
    }

    pub(super) fn plain_cast(&mut self, expr: &'a Expr<'a>, to: &Type<'a>) -> Result<&'a Expr<'a>> {
        let converted = self.convert_by(expr, to.value(), true)?;
        // A cast gives no object, and settles the type of what only a compiler can type.
        let is_exact = matches!(expr.kind, ExprKind::Literal(_)) && !to.is_unknown();
        let is_needed = std::ptr::eq(converted, expr) && !is_exact;
        Ok(if is_needed {
            self.build().node(ExprKind::Convert(expr), to.value())
        } else {
            converted
        })
    }

    fn convert_by(
        &mut self,
        expr: &'a Expr<'a>,
        to: Type<'a>,
        is_cast: bool,
    ) -> Result<&'a Expr<'a>> {
        let (mut expr, build) = (self.operand(expr)?, self.build());
        let from = expr.ty.value();
        match (from.kind, to.kind) {
            (Kind::Unknown(_), _) | (_, Kind::Unknown(_)) => return Ok(expr),
            (_, Kind::Void) if is_cast => {}
            // As in a vector comparison, true is -1.
            (Kind::Bool, Kind::Number(_, 2..)) => {
                let negative = ExprKind::Unary(Unary::Negate, self.promote(expr));
                expr = build.node(negative, Scalar::I32.into());
            }
            (Kind::Bool | Kind::Number(_, 1), Kind::Bool | Kind::Number(..)) => {}
            (Kind::Pointer(_), Kind::Bool) => {}
            (_, Kind::Pointer(_) | Kind::Opaque("event_t")) if expr.is_null() => {
                expr = build.int(0)
            }
            (Kind::Pointer(source), Kind::Pointer(target)) => {
                self.check_pointers(source, target, is_cast)?;
            }
            (Kind::Pointer(_), _) if is_cast && to.is_integer() => {
                expr = build.convert(expr, Type::ADDRESS);
            }
            (_, Kind::Pointer(_)) if is_cast && from.is_integer() => {
                expr = build.convert(expr, Type::ADDRESS);
            }
            (_, Kind::Opaque("sampler_t")) if from.is_integer() => {}
            _ if from.same_as(&to) && !to.is_void() => {}
            _ => {
                let other = self.as_other_triple(expr, to);
                return other.ok_or_else(|| self.inconvertible(&from, &to));
            }
        }
        Ok(build.convert(expr, to))
    }

    fn inconvertible(&self, from: &Type<'a>, to: &Type<'a>) -> Error {
        let advice = match (from.vector(), to.vector()) {
            (Some((_, a)), Some((_, b))) if a == b => format!("; use `convert_{to}` or `as_{to}`"),
            _ => String::new(),
        };
        self.error(format!("cannot convert `{from}` to `{to}`{advice}"))
    }

    fn check_pointers(
        &mut self,
        source: &Type<'a>,
        target: &Type<'a>,
        is_cast: bool,
    ) -> Result<()> {
        let (from, to) = (source.qualifiers, target.qualifiers);
        let may_move = match (from.space, to.space) {
            (Space::Constant, Space::Generic) => self.is_cuda(),
            (_, Space::Generic) => true,
            (Space::Generic, named) => is_cast && named != Space::Constant,
            (from, to) => from == to,
        };
        if !may_move {
            let (from, to) = (from.space.keyword(), to.space.keyword());
            Err(self
                .error(format!("a pointer to `{from}` memory cannot become one to `{to}` memory")))
        } else if is_cast {
            Ok(())
        } else if !source.same_as(target) && !source.is_void() && !target.is_void() {
            self.warn(&format!("a pointer to `{source}` becomes one to `{target}` without a cast"))
        } else if from.is_const && !to.is_read_only() {
            self.warn(&format!("a pointer to `{source}` loses its `const` without a cast"))
        } else {
            Ok(())
        }
    }

    /// Two operands, as generic pointers if they point into different spaces and the language has such.
    pub(super) fn in_one_space(&self, operands: [&'a Expr<'a>; 2]) -> [&'a Expr<'a>; 2] {
        let spaces =
            operands.map(|it| Some(it.ty.target().filter(|_| !it.is_null())?.qualifiers.space));
        let differ =
            self.module.has_generic_pointers && matches!(spaces, [Some(a), Some(b)] if a != b);
        operands.map(|it| match it.ty.target().filter(|_| differ) {
            Some(target) => {
                self.build().convert(it, self.pointer_to(self.moved(*target, Space::Generic)))
            }
            None => it,
        })
    }

    pub fn condition(&self, expr: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        let expr = self.operand(expr)?;
        let ty = expr.ty.value();
        if ty.scalar() == Some(Scalar::F16) {
            // Its bits are not zero for -0.
            return Ok(self.build().convert(expr, Scalar::F32));
        } else if ty.scalar().is_some() || ty.target().is_some() || ty.is_unknown() {
            return Ok(expr);
        }
        let advice = if ty.vector().is_some() { "; use `any` or `all`" } else { "" };
        Err(self.error(format!("`{ty}` is not a condition{advice}")))
    }

    /// The value of `expr`, which stands for `what`.
    pub fn known_integer(&self, expr: &Expr<'a>, what: &str) -> Result<i128> {
        match expr.value {
            Some(Value::Integer(value)) if expr.ty.is_integer() => Ok(value),
            _ => {
                Err(self.error(format!("{what} must be an integer that is known at compile time")))
            }
        }
    }
}

//! Types the operators that compute values, and converts their operands.

use super::Checker;
use crate::error::Result;
use crate::tree::{Binary, Expr, ExprKind, Unary};
use crate::types::{Kind, Type};
use crate::{Error, Scalar, constant, library};

/// A binary operation whose operands are converted.
pub(super) struct Operation<'a> {
    pub operator: Binary,
    pub left: &'a Expr<'a>,
    pub right: &'a Expr<'a>,
    pub ty: Type<'a>,
}

impl<'a> Checker<'a, '_> {
    pub fn unary(&self, operator: Unary, operand: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        let mut operand = self.operand(operand)?;
        let ty = match (operator, operand.ty.number()) {
            _ if operand.ty.is_unknown() => Type::UNKNOWN,
            (Unary::Not, Some((scalar, lanes))) => library::truth_of(scalar, lanes),
            (Unary::Not, None) => self.condition(operand).map(|_| Scalar::I32.into())?,
            (_, Some((scalar, _))) if operator != Unary::Complement || !scalar.is_float() => {
                operand = self.promote(operand);
                operand.ty.value()
            }
            _ => {
                let (operator, ty) = (operator.text(), operand.ty.value());
                return Err(self.error(format!("`{operator}` does not apply to `{ty}`")));
            }
        };
        Ok(self.build().node(ExprKind::Unary(operator, operand), ty))
    }

    pub fn binary(
        &self,
        operator: Binary,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Result<&'a Expr<'a>> {
        // As in GNU C, a pointer to `void` moves by bytes.
        if let Some(&target) = left.ty.target().filter(|target| target.is_void())
            && matches!(operator, Binary::Add | Binary::Subtract)
        {
            let bytes =
                self.pointer_to(Type { qualifiers: target.qualifiers, ..Scalar::U8.into() });
            let build = self.build();
            let right =
                if left.ty.same_as(&right.ty) { build.convert(right, bytes) } else { right };
            let result = self.binary(operator, build.convert(left, bytes), right)?;
            return Ok(if result.ty.is_integer() {
                result
            } else {
                build.convert(result, left.ty)
            });
        }
        let Operation { operator, left, right, ty } = self.operation(operator, left, right)?;
        Ok(self.build().binary(operator, left, right, ty))
    }

    pub(super) fn operation(
        &self,
        mut operator: Binary,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Result<Operation<'a>> {
        let (left, right, build) = (self.operand(left)?, self.operand(right)?, self.build());
        let (a, b) = (left.ty.value(), right.ty.value());
        if operator.needs_integers() && (a.is_float() || b.is_float()) {
            return Err(self.bad_operands(&a, operator.text(), &b, ""));
        }
        let is_rounded = !self.contracts && (a.is_float() || b.is_float());
        if operator == Binary::Multiply && is_rounded && !(left.is_constant && right.is_constant) {
            operator = Binary::MultiplyUnfused;
        }
        let done = |left, right, ty| Ok(Operation { operator, left, right, ty });
        let common = match (a.number(), b.number()) {
            _ if a.is_unknown() || b.is_unknown() => return done(left, right, Type::UNKNOWN),
            (Some((_, lanes)), Some((_, counts))) if operator.is_shift() => {
                return match counts {
                    1 if lanes == 1 => {
                        let left = self.promote(left);
                        done(left, self.promote(right), left.ty.value())
                    }
                    1 => done(left, build.convert(right, a), a),
                    _ if counts == lanes => done(left, right, a),
                    _ => Err(self.bad_operands(&a, operator.text(), &b, "")),
                };
            }
            (Some((_, 2..)), _) | (_, Some((_, 2..))) => {
                self.common_vector(&a, operator.text(), &b)?
            }
            _ if operator.is_logical() => {
                return done(self.condition(left)?, self.condition(right)?, Scalar::I32.into());
            }
            (Some((a, _)), Some((b, _))) => constant::common(a, b).into(),
            _ => return self.pointer_operation(operator, left, right),
        };
        let truth = common.number().filter(|_| operator.is_test());
        let ty = truth.map_or(common, |(scalar, lanes)| library::truth_of(scalar, lanes));
        done(build.convert(left, common), build.convert(right, common), ty)
    }

    fn pointer_operation(
        &self,
        operator: Binary,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    ) -> Result<Operation<'a>> {
        let [mut left, mut right] = self.in_one_space([left, right]);
        let (a, b, compares) = (left.ty.value(), right.ty.value(), operator.is_comparison());
        let ty = match (a.target(), operator, b.target()) {
            (Some(target), Binary::Add | Binary::Subtract, None) if b.is_integer() => {
                self.check_step(target).map(|()| a)?
            }
            (None, Binary::Add, Some(target)) if a.is_integer() => {
                self.check_step(target).map(|()| b)?
            }
            (Some(x), Binary::Subtract, Some(y)) if x.same_as(y) => {
                self.check_step(x).map(|()| Scalar::I64.into())?
            }
            (_, _, Some(_)) if compares && left.is_null() => {
                left = self.branch(left, b);
                Scalar::I32.into()
            }
            (Some(x), _, y)
                if compares
                    && (right.is_null()
                        || y.is_some_and(|y| x.qualifiers.space == y.qualifiers.space)) =>
            {
                right = self.branch(right, a);
                Scalar::I32.into()
            }
            _ => return Err(self.bad_operands(&a, operator.text(), &b, "")),
        };
        Ok(Operation { operator, left, right, ty })
    }

    /// The type of an operation on a vector and a like vector, or a scalar that widens to it.
    fn common_vector(&self, a: &Type<'a>, operator: &str, b: &Type<'a>) -> Result<Type<'a>> {
        let (vector, other) = if a.vector().is_some() { (a, b) } else { (b, a) };
        let advice = match (vector.vector(), other.number()) {
            (Some(_), _) if a.same_as(b) => return Ok(*a),
            (Some((lane, _)), Some((scalar, 1)))
                if constant::rank(scalar) <= constant::rank(lane) =>
            {
                return Ok(*vector);
            }
            (Some((lane, _)), Some((_, 1))) => {
                format!("; cast the scalar to `{}`", lane.kernel_name())
            }
            (Some(_), Some(_)) => "; vectors convert only through `convert_` functions".into(),
            _ => String::new(),
        };
        Err(self.bad_operands(a, operator, b, &advice))
    }

    fn bad_operands(&self, a: &Type<'a>, operator: &str, b: &Type<'a>, advice: &str) -> Error {
        let is_overloaded = self.is_cuda() && (a.layout().is_some() || b.layout().is_some());
        let advice = if is_overloaded {
            "; an overloaded operator is C++ that is no spelling of C"
        } else {
            advice
        };
        self.error(format!("`{operator}` cannot combine `{a}` and `{b}`{advice}"))
    }

    pub fn comma(&self, first: &'a Expr<'a>, last: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        let last = self.operand(last)?;
        Ok(self.build().node(ExprKind::Comma(first, last), last.ty.value()))
    }

    /// Checks what stands before a `?`.
    pub fn chooser(&self, condition: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        if condition.ty.scalar().is_some_and(Scalar::is_float) {
            if self.is_cuda() {
                return Ok(self.build().convert(condition, Kind::Bool));
            }
            let message = "the condition of `?:` cannot be floating-point; compare it with 0";
            return Err(self.error(message));
        }
        if condition.ty.vector().is_some() { Ok(condition) } else { self.condition(condition) }
    }

    pub fn conditional(
        &self,
        condition: &'a Expr<'a>,
        yes: &'a Expr<'a>,
        no: &'a Expr<'a>,
    ) -> Result<&'a Expr<'a>> {
        let [yes, no] = self.in_one_space([self.operand(yes)?, self.operand(no)?]);
        let mut ty = self.branch_type(yes, no)?;
        if let Some((mask, lanes)) = condition.ty.vector() {
            if let (Some(a), Some(b)) = (yes.ty.scalar(), no.ty.scalar()) {
                // Two scalars are not promoted before they widen.
                ty = Kind::Number(std::cmp::max_by_key(a, b, |&s| constant::rank(s)), lanes).into();
            }
            let fits = ty.vector().is_some_and(|it| it.0.size() == mask.size() && it.1 == lanes);
            if mask.is_float() || !(fits || ty.is_unknown()) {
                let message = format!("`{}` cannot choose between values of `{ty}`", condition.ty);
                return Err(self.error(message + "; it needs integer lanes of the same size"));
            }
        } else if condition.ty.is_unknown() {
            // It may be a vector.
            ty = Type::UNKNOWN;
        }
        let kind = ExprKind::Conditional(condition, self.branch(yes, ty), self.branch(no, ty));
        Ok(self.build().node(kind, ty))
    }

    /// `expr` in the type that it shares with another operand.
    fn branch(&self, expr: &'a Expr<'a>, ty: Type<'a>) -> &'a Expr<'a> {
        match ty.kind {
            Kind::Unknown(_) => expr,
            Kind::Pointer(_) if expr.is_null() => self.build().convert(self.build().int(0), ty),
            _ => self.build().convert(expr, ty),
        }
    }

    fn branch_type(&self, yes: &Expr<'a>, no: &Expr<'a>) -> Result<Type<'a>> {
        let (a, b) = (yes.ty.value(), no.ty.value());
        Ok(match (a.kind, b.kind) {
            (Kind::Unknown(_), _) | (_, Kind::Unknown(_)) => Type::UNKNOWN,
            (Kind::Void, _) | (_, Kind::Void) => Type::VOID,
            (Kind::Pointer(_), _) if no.is_null() => a,
            (_, Kind::Pointer(_)) if yes.is_null() => b,
            (Kind::Pointer(x), Kind::Pointer(y)) if x.qualifiers.space == y.qualifiers.space => {
                let target = if x.same_as(y) { *x } else { Type::VOID };
                self.pointer_to(self.qualified(target, x.qualifiers.with(y.qualifiers)))
            }
            _ => match (a.scalar(), b.scalar()) {
                (Some(a), Some(b)) => constant::common(a, b).into(),
                _ if a.same_as(&b) => a,
                _ => self.common_vector(&a, "?:", &b)?,
            },
        })
    }
}

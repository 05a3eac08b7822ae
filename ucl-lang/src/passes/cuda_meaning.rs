//! Gives CUDA's result where C leaves it open and OpenCL C, or a processor, has another.

use bumpalo::Bump;

use super::uses;
use crate::constant::{self, Value};
use crate::library::FAIL;
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Module, Rewrite, Stmt, StmtKind, Unary,
};
use crate::types::{Kind, Type};
use crate::{Scalar, Target};

/// An operand that is evaluated twice is at most this high.
const REPEATED_HEIGHT: u32 = 8;

/// Says whether the program has an assertion.
pub(super) fn apply(module: &mut Module<'_>, target: &Target) -> bool {
    let is_nvidia = target.is_nvidia_opencl();
    let mut pass =
        Meaning { module, temporaries: Vec::new(), is_nvidia, leaves_with: None, asserts: false };
    for index in 0..pass.module.functions.len() {
        let function = &pass.module.functions[index];
        // An item that left a helper would miss its barriers, and no caller expects a null pointer.
        let (returns, Some(body)) = (function.returns, function.body) else { continue };
        let may_leave = function.is_kernel || !function.reach.barrier;
        pass.leaves_with =
            (may_leave && (returns.is_void() || returns.scalar().is_some())).then_some(returns);
        let body = pass.block(body);
        let mut all = std::mem::take(&mut pass.temporaries);
        all.extend(body.statements);
        let build = pass.module.at(pass.module.functions[index].place);
        pass.module.functions[index].body =
            Some(if all.len() > body.statements.len() { build.block(&all) } else { body });
    }
    pass.asserts
}

struct Meaning<'a, 'm> {
    module: &'m mut Module<'a>,
    /// The declarations that the function gets at its start.
    temporaries: Vec<Stmt<'a>>,
    /// Whether the device's own conversions are CUDA's.
    is_nvidia: bool,
    /// What the function returns, if a failed assertion can end it.
    leaves_with: Option<Type<'a>>,
    asserts: bool,
}

impl<'a> Rewrite<'a> for Meaning<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let expr = self.operands(expr);
        self.refined(expr)
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let build = self.module.at(statement.place);
        let StmtKind::Evaluate(expr) = statement.kind else {
            return out.push(self.parts(statement));
        };
        out.push(match (expr.kind, self.leaves_with) {
            (ExprKind::Call(Callee::Printf(_), _), _) => build.evaluate(self.operands(expr)),
            (ExprKind::Conditional(test, _, failure), Some(returns)) if is_failure(failure) => {
                let value = (!returns.is_void()).then(|| build.convert(build.int(0), returns));
                let steps = [
                    build.evaluate(self.expression(failure)),
                    build.statement(StmtKind::Return(value)),
                ];
                build.when(build.not(self.expression(test)), &steps)
            }
            _ => self.parts(statement),
        });
    }
}

impl<'a> Meaning<'a, '_> {
    /// What stands for `expr`, whose operands are done.
    fn refined(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = self.module.at(expr.place);
        self.asserts |= is_failure(expr);
        let is_whole = matches!(expr.ty.kind, Kind::Number(..)) && expr.ty.is_integer();
        match expr.kind {
            ExprKind::Convert(real) if is_whole && real.ty.is_float() && expr.value.is_none() => {
                if self.is_nvidia {
                    expr
                } else {
                    saturated(build, real, expr.ty)
                }
            }
            ExprKind::Binary(operator, value, count)
                if is_whole && self.differs(operator, value, count) =>
            {
                let mut steps = Vec::new();
                let [value, count] = match can_repeat(count) {
                    true => [value, count],
                    false => [value, count].map(|it| self.held(it, &mut steps)),
                };
                let result = if operator.is_shift() { clamped_shift } else { division };
                after(build, steps, result(build, operator, value, count, expr.ty))
            }
            ExprKind::Update(operator, target, value)
                if is_whole && (value.ty.is_float() || self.differs(operator, target, value)) =>
            {
                let mut steps = Vec::new();
                let (value, target) = match can_repeat(target) {
                    true => (value, target),
                    false => (self.held(value, &mut steps), self.found(target, &mut steps)),
                };
                let own = target.ty.scalar().map_or(expr.ty, |it| constant::promoted(it).into());
                let ty = if operator.is_shift() { own } else { value.ty.value() };
                let result =
                    self.refined(build.binary(operator, build.convert(target, ty), value, ty));
                let stored = build.convert(result, expr.ty);
                let stored = if ty.is_float() { self.refined(stored) } else { stored };
                after(build, steps, build.node(ExprKind::Assign(target, stored), expr.ty))
            }
            ExprKind::Binary(Binary::Add, a, b) => {
                global_id(build, a, b).or_else(|| global_id(build, b, a)).unwrap_or(expr)
            }
            ExprKind::Call(Callee::Printf(_), values) => {
                build.node(ExprKind::Comma(expr, build.int(values.len() as i128)), expr.ty)
            }
            _ => expr,
        }
    }

    /// Whether this operation on integers may give something else on a GPU.
    fn differs(&self, operator: Binary, left: &Expr<'a>, right: &'a Expr<'a>) -> bool {
        match operator {
            Binary::Divide | Binary::Remainder => !self.is_nvidia && may_be_zero(right),
            _ => may_shift_out(operator, left, right),
        }
    }

    /// What gives the value of `expr` any number of times, after the `steps`.
    fn held(&mut self, expr: &'a Expr<'a>, steps: &mut Vec<&'a Expr<'a>>) -> &'a Expr<'a> {
        if expr.is_constant {
            return expr;
        }
        let build = self.module.at(expr.place);
        let (id, variable) = self.module.temporary("operand", expr.ty.value(), expr.place);
        self.temporaries.push(build.statement(StmtKind::Declare(id, None)));
        steps.push(build.node(ExprKind::Assign(variable, expr), variable.ty));
        variable
    }

    /// The same for an object.
    fn found(&mut self, object: &'a Expr<'a>, steps: &mut Vec<&'a Expr<'a>>) -> &'a Expr<'a> {
        let mut is_whole = object.object_operand().is_some();
        object.with_operands(self.module.arena, &mut |it| match std::mem::take(&mut is_whole)
            || matches!(it.kind, ExprKind::Decay(_))
        {
            true => self.found(it, steps),
            false => self.held(it, steps),
        })
    }
}

fn after<'a>(build: Builder<'a>, steps: Vec<&'a Expr<'a>>, last: &'a Expr<'a>) -> &'a Expr<'a> {
    steps.into_iter().rfold(last, |last, first| build.node(ExprKind::Comma(first, last), last.ty))
}

fn is_failure(expr: &Expr<'_>) -> bool {
    matches!(expr.kind, ExprKind::Call(Callee::Builtin(FAIL), _))
}

/// A number that is out of range gives the nearest `int` or `long`, which is then cut.
fn saturated<'a>(build: Builder<'a>, real: &'a Expr<'a>, to: Type<'a>) -> &'a Expr<'a> {
    let own = to.scalar().unwrap_or(Scalar::I32);
    let wide = constant::integer_of(own.size().max(4), constant::is_signed(own));
    let name = build.arena.alloc_str(&format!("convert_{}_sat", wide.kernel_name()));
    let real = if real.ty.size() == Some(2) { build.convert(real, Scalar::F32) } else { real };
    build.convert(build.builtin(name, &[real], wide), to)
}

fn can_repeat<'a>(expr: &'a Expr<'a>) -> bool {
    let mut is_plain = expr.height <= REPEATED_HEIGHT;
    if is_plain {
        expr.visit(&mut |it| {
            let is_call = matches!(it.kind, ExprKind::Call(..)) && !uses::is_pure_call(it);
            is_plain &= !is_call && uses::target(it).is_none() && !it.ty.qualifiers.is_volatile;
        });
    }
    is_plain
}

fn bits(value: &Expr<'_>) -> i128 {
    8 * value.ty.size().unwrap_or(0).max(4) as i128
}

/// Whether this is a shift whose count may reach the width, where OpenCL C would take a remainder.
fn may_shift_out<'a>(operator: Binary, value: &Expr<'a>, count: &'a Expr<'a>) -> bool {
    let is_below =
        |it: &Expr<'_>, end| matches!(it.value, Some(Value::Integer(n)) if (0..end).contains(&n));
    let is_small = match count.kind {
        ExprKind::Binary(Binary::BitAnd, _, mask) => is_below(mask, bits(value)),
        ExprKind::Binary(Binary::Remainder, _, by) => is_below(by, bits(value) + 1),
        _ => false,
    };
    operator.is_shift() && !is_small && !is_below(count, bits(value))
}

fn clamped_shift<'a>(
    build: Builder<'a>,
    operator: Binary,
    value: &'a Expr<'a>,
    count: &'a Expr<'a>,
    ty: Type<'a>,
) -> &'a Expr<'a> {
    let (count, last) =
        (build.convert(count, Scalar::U32), build.convert(build.int(bits(value) - 1), Scalar::U32));
    let fits = build.binary(Binary::LessOrEqual, count, last, Scalar::I32);
    if operator == Binary::ShiftRight && ty.scalar().is_some_and(constant::is_signed) {
        let count = build.node(ExprKind::Conditional(fits, count, last), count.ty.value());
        return build.binary(operator, value, count, ty);
    }
    let mask = build.convert(build.node(ExprKind::Unary(Unary::Negate, fits), fits.ty), ty);
    build.binary(Binary::BitAnd, build.binary(operator, value, count, ty), mask, ty)
}

fn may_be_zero(divisor: &Expr<'_>) -> bool {
    match divisor.kind {
        ExprKind::Convert(inner)
            if inner.ty.is_integer() && divisor.ty.size() >= Some(4) && !divisor.is_constant =>
        {
            may_be_zero(inner)
        }
        ExprKind::Call(Callee::Builtin("get_local_size" | "get_num_groups"), _) => false,
        _ => !divisor.is_constant || divisor.is_null(),
    }
}

/// A division by zero sets all bits.
fn division<'a>(
    build: Builder<'a>,
    operator: Binary,
    value: &'a Expr<'a>,
    by: &'a Expr<'a>,
    ty: Type<'a>,
) -> &'a Expr<'a> {
    let is_zero = build.binary(Binary::Equal, by, build.convert(build.int(0), by.ty), Scalar::I32);
    let mask = build.convert(build.node(ExprKind::Unary(Unary::Negate, is_zero), is_zero.ty), ty);
    build.binary(Binary::BitOr, build.binary(operator, value, by, ty), mask, ty)
}

/// `blockIdx.x * blockDim.x + threadIdx.x` as the id that the host's loops know to be consecutive.
fn global_id<'a>(
    build: Builder<'a>,
    product: &'a Expr<'a>,
    item: &'a Expr<'a>,
) -> Option<&'a Expr<'a>> {
    fn query<'a>(expr: &'a Expr<'a>) -> Option<(&'a str, &'a Expr<'a>)> {
        match expr.kind {
            ExprKind::Convert(inner) if expr.ty.is_integer() && expr.ty.size() >= Some(4) => {
                query(inner)
            }
            ExprKind::Call(Callee::Builtin(name), &[axis]) => Some((name, axis)),
            _ => None,
        }
    }
    let ExprKind::Binary(Binary::Multiply, a, b) = product.kind else { return None };
    let mut parts = [query(a)?, query(b)?, query(item)?];
    parts[..2].sort_by_key(|it| it.0);
    let axis = parts[0].1;
    let is_id = parts.map(|it| it.0) == ["get_group_id", "get_local_size", "get_local_id"]
        && parts.iter().all(|it| it.1.value == axis.value);
    is_id.then(|| build.convert(build.builtin("get_global_id", &[axis], Scalar::U64), product.ty))
}

//! Computes with `half` where the compiler has no such type. The emitters then spell it `ushort`.
//!
//! Each operation is done in `float` and rounded. That has over twice the digits, so the second
//! rounding changes nothing.

use std::mem::{replace, take};

use bumpalo::Bump;

use super::fold;
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Features, FunctionId, Module, Rewrite, Stmt, StmtKind,
};
use crate::types::{Kind, Type};
use crate::{Scalar, Target};

/// The targets of `+=` and `++` must have no effects.
pub(super) fn emulate(module: &mut Module<'_>, target: &Target) {
    let mut has_constants = false;
    for (_, initializer) in &module.constants {
        initializer.each_value(&mut |value| has_constants |= value.has_any(Features::HALF));
    }
    let mut pass = Halves { module, exact: target.exact_quotients(), temporaries: Vec::new() };
    if has_constants {
        fold::constant_vectors(pass.module);
        for index in 0..pass.module.constants.len() {
            pass.module.constants[index].1 = pass.initializer(pass.module.constants[index].1);
        }
    }
    for id in (0..pass.module.functions.len()).map(FunctionId) {
        if let Some(body) = pass.module[id].body.filter(|body| body.has_any(Features::HALF)) {
            pass.module[id].body = Some(pass.block(body));
        }
    }
}

struct Halves<'a, 'm> {
    module: &'m mut Module<'a>,
    /// The type in which to divide.
    exact: Scalar,
    /// The declarations that the current statement needs.
    temporaries: Vec<Stmt<'a>>,
}

impl<'a> Rewrite<'a> for Halves<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let outer = take(&mut self.temporaries);
        let statement = match statement.kind {
            StmtKind::Case(Some(label)) => {
                Stmt { kind: StmtKind::Case(Some(self.expression(label))), ..*statement }
            }
            _ => self.parts(statement),
        };
        out.extend(replace(&mut self.temporaries, outer));
        out.push(statement);
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        use ExprKind as E;
        let build = self.module.at(expr.place);
        match (expr.kind, expr.value) {
            _ if !expr.has_any(Features::HALF) => expr,
            (_, Some(value)) if !expr.is_object() => build.literal(value, expr.ty.value()),
            (E::Update(operator, target, value), _)
                if target.ty.is_half() || value.ty.is_half() =>
            {
                self.expression(assignment(build, target, operator, target, value))
            }
            (E::Step { target, is_up, gives_old }, _) if target.ty.is_half() => {
                let step = build.convert(build.int(if is_up { 1 } else { -1 }), expr.ty);
                if !gives_old {
                    return self.expression(assignment(build, target, Binary::Add, target, step));
                }
                let (id, old) = self.module.temporary("old", expr.ty, expr.place);
                self.temporaries.push(build.statement(StmtKind::Declare(id, None)));
                let keep = build.node(E::Assign(old, target), expr.ty);
                let change = assignment(build, target, Binary::Add, old, step);
                let both = build.node(E::Comma(keep, change), expr.ty);
                self.expression(build.node(E::Comma(both, old), expr.ty))
            }
            _ => {
                let expr = self.operands(expr);
                operation(build, expr, self.exact).unwrap_or(expr)
            }
        }
    }
}

/// `target = old OPERATOR value`.
fn assignment<'a>(
    build: Builder<'a>,
    target: &'a Expr<'a>,
    operator: Binary,
    old: &'a Expr<'a>,
    value: &'a Expr<'a>,
) -> &'a Expr<'a> {
    let result = build.binary(operator, build.convert(old, value.ty), value, value.ty.value());
    build.node(ExprKind::Assign(target, build.convert(result, target.ty)), target.ty.value())
}

/// What takes the place of an operation whose operands are rewritten, unless it only moves bits.
fn operation<'a>(build: Builder<'a>, expr: &'a Expr<'a>, exact: Scalar) -> Option<&'a Expr<'a>> {
    use ExprKind as E;
    let computed = |kind| {
        let scalar = if expr.ty.is_half() { Scalar::F32 } else { Scalar::I32 };
        let (own, lanes) = expr.ty.number()?;
        let wide = build.node(kind, Kind::Number(scalar, lanes).into());
        Some(if own == Scalar::F16 {
            round(build, wide, "rte")
        } else {
            build.with_lanes(wide, own)
        })
    };
    match expr.kind {
        E::Convert(from) if from.ty.is_half() == expr.ty.is_half() || expr.ty.is_void() => None,
        E::Convert(from) if from.ty.is_half() => Some(build.convert(widen(build, from), expr.ty)),
        E::Convert(from) => Some(round(build, from, "rte")),
        E::Unary(operator, operand) if operand.ty.is_half() => {
            computed(E::Unary(operator, widen(build, operand)))
        }
        E::Binary(Binary::Divide, left, right) if expr.ty.is_half() => {
            let [left, right] = [left, right].map(|it| build.with_lanes(widen(build, it), exact));
            Some(round(build, build.binary(Binary::Divide, left, right, left.ty), "rte"))
        }
        E::Binary(operator, left, right) if left.ty.is_half() && right.ty.is_half() => {
            computed(E::Binary(operator, widen(build, left), widen(build, right)))
        }
        // C would promote the bits to an `int`.
        E::Conditional(..) if expr.ty.scalar() == Some(Scalar::F16) => {
            Some(build.node(E::Convert(expr), expr.ty))
        }
        E::Call(Callee::Builtin(name), &[from]) if name.starts_with("as_half") => {
            let name = build.arena.alloc_str(&name.replace("half", "ushort"));
            Some(build.builtin(name, &[from], expr.ty))
        }
        E::Call(Callee::Builtin(name), &[from]) if name.starts_with("convert_half") => {
            Some(round(build, widen(build, from), name.splitn(3, '_').nth(2).unwrap_or("rte")))
        }
        E::Call(Callee::Builtin(name), &[from]) if name.starts_with("convert_") => {
            Some(expr.on_operands(build.arena, &[widen(build, from)]))
        }
        _ => None,
    }
}

fn shaped_like<'a>(value: &Expr<'a>, scalar: Scalar) -> Type<'a> {
    Kind::Number(scalar, value.ty.number().map_or(1, |(_, lanes)| lanes)).into()
}

/// `value` as a `float`, if it is a `half`.
fn widen<'a>(build: Builder<'a>, value: &'a Expr<'a>) -> &'a Expr<'a> {
    match value.value {
        _ if !value.ty.is_half() => value,
        Some(known) => build.literal(known, Scalar::F32),
        None => build.builtin("ucl_from_half", &[value], shaped_like(value, Scalar::F32)),
    }
}

/// `value` as a `half`. An integer that a `float` cannot hold is far beyond any `half`.
fn round<'a>(build: Builder<'a>, value: &'a Expr<'a>, mode: &str) -> &'a Expr<'a> {
    let real = if value.ty.is_float() { value } else { build.with_lanes(value, Scalar::F32) };
    let name = build.arena.alloc_str(&format!("ucl_to_half_{mode}"));
    build.builtin(name, &[real], shaped_like(value, Scalar::F16))
}

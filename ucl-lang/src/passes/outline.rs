//! Keeps the host's math functions out of line in kernels that call very many.
//!
//! Inline, they let the loop over items vectorise, but each call then adds about 10 ms to the build.
//! Their results are the same either way.

use bumpalo::Bump;

use crate::tree::{Builder, Callee, Expr, ExprKind, Features, Module, Rewrite};
use crate::{Scalar, builtins};

/// The most that a function may cost with all its calls inline, counted in calls of a float's `exp`.
const BUDGET: u32 = 48;

pub(super) fn crowded_math(module: &mut Module<'_>) {
    let mut costs = vec![0_u32; module.functions.len()];
    for &id in &module.call_order {
        let Some(body) = module[id].body else { continue };
        body.visit_with(Features::CALL, &mut |expr| {
            let cost = match expr.kind {
                ExprKind::Call(Callee::Function(callee), _) => costs[callee.0],
                _ => outlined(expr).map_or(0, |(_, cost)| cost),
            };
            costs[id.0] = costs[id.0].saturating_add(cost);
        });
    }
    let crowded = costs.into_iter().map(|cost| cost > BUDGET).collect();
    let mut pass = Outline { arena: module.arena, crowded };
    for id in module.call_order.clone().into_iter().rev() {
        if pass.crowded[id.0] {
            module[id].body = module[id].body.map(|body| pass.block(body));
        }
    }
}

/// Whether `expr` calls one of the math functions that take dozens of instructions.
pub(super) fn is_long_math(expr: &Expr<'_>) -> bool {
    outlined(expr).is_some()
}

/// The function that stands for `call` out of line, and what `call` costs inline.
fn outlined(call: &Expr<'_>) -> Option<(String, u32)> {
    let ExprKind::Call(Callee::Builtin(name), _) = call.kind else { return None };
    let name = name.trim_start_matches("native_").trim_start_matches("half_");
    let stand_in = format!("ucl_outlined_{name}");
    let is_double = matches!(call.ty.number(), Some((Scalar::F64, _)));
    let cost = match name {
        "sin" | "cos" | "tan" | "sincos" if is_double => 8,
        "sin" | "cos" | "tan" | "sincos" | "pow" | "powr" | "erf" | "erfc" => 3,
        _ => 1 + u32::from(is_double),
    };
    builtins::is_builtin(&stand_in).then_some((stand_in, cost))
}

struct Outline<'a> {
    arena: &'a Bump,
    /// For each function, whether it or a caller is over the budget.
    crowded: Vec<bool>,
}

impl<'a> Rewrite<'a> for Outline<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let expr = self.operands(expr);
        match (expr.kind, outlined(expr)) {
            (ExprKind::Call(Callee::Function(callee), _), _) => self.crowded[callee.0] = true,
            (ExprKind::Call(_, arguments), Some((name, _))) => {
                let callee = Callee::Builtin(self.arena.alloc_str(&name));
                return Builder { arena: self.arena, place: expr.place }
                    .call(callee, arguments, expr.ty);
            }
            _ => {}
        }
        expr
    }
}

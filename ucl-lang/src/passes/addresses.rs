//! Keeps private variables in memory on CUDA once their addresses become numbers.
//!
//! ptxas drops a stack frame whose variables all fit in registers. It then makes up their addresses
//! from the frames' sizes, with no regard for alignment.

use bumpalo::Bump;

use crate::tree::{Builder, Callee, Expr, ExprKind, Module, Rewrite};
use crate::types::Space;

pub(super) fn keep_real(module: &mut Module<'_>) {
    for function in &mut module.functions {
        function.body = function.body.map(|body| Addresses(module.arena).block(body));
    }
}

struct Addresses<'a>(&'a Bump);

impl<'a> Rewrite<'a> for Addresses<'a> {
    fn arena(&self) -> &'a Bump {
        self.0
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, expr) = (Builder { arena: self.0, place: expr.place }, self.operands(expr));
        match expr.kind {
            ExprKind::Convert(pointer)
                if !expr.is_constant
                    && expr.ty.is_pointer_sized
                    && pointer
                        .ty
                        .target()
                        .is_some_and(|it| it.qualifiers.space == Space::Private) =>
            {
                build.call(Callee::Builtin("ucl_real_address"), &[expr], expr.ty)
            }
            _ => expr,
        }
    }
}

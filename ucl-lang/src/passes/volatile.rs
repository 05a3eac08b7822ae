//! Copies `volatile` structs and unions through the prelude, since C++ has no way to.

use bumpalo::Bump;

use crate::tree::{Builder, Callee, Expr, ExprKind, Features, Module, Rewrite};
use crate::types::Type;

pub(super) fn records(module: &mut Module<'_>) {
    module.rewrite(Features::VOLATILE, &mut Copies(module.arena));
}

struct Copies<'a>(&'a Bump);

impl<'a> Rewrite<'a> for Copies<'a> {
    fn arena(&self) -> &'a Bump {
        self.0
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, expr) = (Builder { arena: self.0, place: expr.place }, self.unread(expr));
        let copy =
            |name, operands: &[_]| build.call(Callee::Builtin(name), operands, expr.ty.value());
        match expr.kind {
            ExprKind::Assign(target, value) if is_volatile_record(&target.ty) => {
                copy("ucl_store", &[build.address(target), value])
            }
            _ if is_volatile_record(&expr.ty) && expr.is_object() => {
                copy("ucl_load", &[build.address(expr)])
            }
            _ => expr,
        }
    }
}

impl<'a> Copies<'a> {
    /// `expr` with its operands rewritten.
    fn unread(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        if expr.object_operand().is_none() {
            return self.operands(expr);
        }
        let mut operands = Vec::new();
        expr.each_operand(&mut |it| {
            operands.push(if operands.is_empty() { self.unread(it) } else { self.expression(it) });
        });
        let expr = expr.on_operands(self.0, &operands);
        match expr.kind {
            ExprKind::Member(whole, index)
                if whole.ty.layout().is_some_and(|it| it.fields[index].is_volatile_class()) =>
            {
                let build = Builder { arena: self.0, place: expr.place };
                let address = build.address(expr);
                let cast = build.node(ExprKind::Convert(address), address.ty);
                build.node(ExprKind::Dereference(cast), expr.ty)
            }
            _ => expr,
        }
    }
}

fn is_volatile_record(ty: &Type<'_>) -> bool {
    ty.qualifiers.is_volatile && ty.layout().is_some()
}

//! Writes as bytes the `__constant` data that sets a union's later member, which C++17 cannot.

use std::collections::HashMap;

use bumpalo::Bump;

use super::statics;
use crate::error::Result;
use crate::report::Report;
use crate::tree::{Builder, Expr, ExprKind, Initializer, Module, Rewrite, Variable, VariableId};
use crate::types::{Kind, Type};
use crate::{Scalar, limits};

pub(super) fn constants_as_bytes(module: &mut Module<'_>, report: &Report) -> Result<()> {
    let mut pass = Unions { arena: module.arena, arrays: HashMap::new() };
    let mut room = limits::INITIAL_BYTES;
    for (index, (id, initializer)) in module.constants.clone().into_iter().enumerate() {
        let old @ Variable { ty, .. } = module[id];
        if sets_later_member(initializer, &ty) {
            let bytes = statics::first_bytes(&old, Some(initializer), &mut room, report)?;
            let byte = pass.arena.alloc(Type { qualifiers: ty.qualifiers, ..Scalar::U8.into() });
            let ty = Type { aligned: ty.align() as u16, ..Kind::Array(byte, ty.size()).into() };
            let array = module.add_variable(Variable { ty, ..old });
            module.constants[index] =
                (array, Initializer::Bytes(pass.arena.alloc_slice_copy(&bytes)));
            pass.arrays.insert(id, module.name(array));
        }
    }
    if !pass.arrays.is_empty() {
        for body in module.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
            *body = pass.block(*body);
        }
    }
    Ok(())
}

fn sets_later_member(initializer: Initializer<'_>, ty: &Type<'_>) -> bool {
    match initializer {
        Initializer::Parts(parts) => parts.iter().any(|&(index, part)| {
            (ty.is_union() && index > 0) || sets_later_member(part, &ty.part(index).unwrap_or(*ty))
        }),
        Initializer::Value(&Expr { kind: ExprKind::Compound(inner), .. }) => {
            sets_later_member(*inner, ty)
        }
        _ => false,
    }
}

struct Unions<'a> {
    arena: &'a Bump,
    /// The bytes that take the place of each variable.
    arrays: HashMap<VariableId, &'a Expr<'a>>,
}

impl<'a> Rewrite<'a> for Unions<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let ExprKind::Variable(id) = expr.kind else { return self.operands(expr) };
        let Some(&array) = self.arrays.get(&id) else { return expr };
        let build = Builder { arena: self.arena, place: expr.place };
        let pointer = build.convert(build.address(array), build.address(expr).ty);
        build.node(ExprKind::Dereference(pointer), expr.ty)
    }
}

//! Refuses what an OpenCL driver lacks, or gets wrong with no way round.

use super::uses;
use crate::error::Result;
use crate::report::Report;
use crate::tree::{Callee, Expr, ExprKind, Module};
use crate::types::{Kind, Type};
use crate::{Driver, Target};

pub(super) fn refuse(module: &Module<'_>, target: &Target, report: &Report) -> Result<()> {
    let is_rusticl = target.driver == Driver::Rusticl;
    let has_wide_atomics = target.has("cl_khr_int64_base_atomics");
    if has_wide_atomics && !is_rusticl {
        return Ok(());
    }
    let is_wide = |pointer: &Expr<'_>| pointer.ty.target().and_then(Type::size) == Some(8);
    let mut first = None;
    for function in module.call_order.iter().map(|&id| &module[id]) {
        let mut parameters = module.parameters_of(function);
        let packed =
            parameters.find(|it| is_rusticl && function.is_kernel && has_unaligned(&it.ty));
        let advice =
            "rusticl misreads a packed struct that a kernel takes by value; pass it in a buffer";
        first = first.or(packed.map(|it| (it.place, advice)));
        uses::each_expression(function.body.map_or(&[], |it| it.statements), &mut |expr| {
            let advice = match expr.kind {
                ExprKind::Call(Callee::Builtin("tgamma"), _) if is_rusticl => {
                    "rusticl gets `tgamma` wrong; use `lgamma`, or the `host` backend"
                }
                ExprKind::Call(Callee::Builtin(name), [pointer, ..])
                    if !has_wide_atomics && name.starts_with("atom") && is_wide(pointer) =>
                {
                    "this device has no 64-bit atomics; use 32 bits, or the `host` backend"
                }
                _ => return,
            };
            first.get_or_insert((expr.place, advice));
        });
    }
    first.map_or(Ok(()), |(place, advice)| Err(report.error(place, advice)))
}

/// Whether `packed` may put any part of it off its alignment.
fn has_unaligned(ty: &Type<'_>) -> bool {
    if let Kind::Array(element, _) = ty.kind {
        return has_unaligned(element);
    }
    let fields = ty.layout().map_or(&[][..], |it| it.fields);
    fields.iter().any(|field| field.align < field.ty.align() || has_unaligned(&field.ty))
}

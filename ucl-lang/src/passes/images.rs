//! Finds what each image and sampler is read as, since OpenCL leaves a wrong read undefined: one of
//! another type than the image has, or one that blends integers.

use std::collections::HashSet;

use crate::Scalar;
use crate::constant::Value;
use crate::error::Result;
use crate::library;
use crate::report::Report;
use crate::tree::{Callee, Expr, ExprKind, Initializer, Module, StmtKind, VariableId};
use crate::types::Kind;

/// Fills [`Module::read_as`], with which a launch checks its arguments. A constant sampler is
/// checked here.
pub(super) fn follow(module: &mut Module<'_>, report: &Report) -> Result<()> {
    let mut linear = HashSet::new();
    for &(id, initializer) in &module.constants {
        linear.extend(starts_linear(module, id, initializer).then_some(id));
    }
    for &function in &module.call_order {
        let function = &module.functions[function.0];
        let takes_image = module.parameters_of(function).any(|it| is_opaque(&it.ty.kind));
        let Some(body) = function.body.filter(|_| takes_image) else { continue };
        body.visit_statements(&mut |statement| {
            if let StmtKind::Declare(id, Some(initializer)) = statement.kind {
                linear.extend(starts_linear(module, id, initializer).then_some(id));
            }
        });
        let mut reads = Vec::new();
        body.visit_expressions(&mut |expr| match expr.kind {
            ExprKind::Call(Callee::Builtin(name), [resources @ .., _])
                if name.starts_with("read_image") =>
            {
                let scalar = expr.ty.vector().map(|(scalar, _)| scalar);
                reads.extend(resources.iter().filter_map(|&it| Some((it, scalar?))));
            }
            ExprKind::Call(Callee::Function(callee), arguments) => {
                for (&argument, parameter) in arguments.iter().zip(&module[callee].parameters) {
                    let scalars = module.read_as.get(parameter).into_iter().flatten();
                    reads.extend(scalars.map(|&scalar| (argument, scalar)));
                }
            }
            _ => {}
        });
        for (resource, scalar) in reads {
            let variable = resource.root();
            let blends = is_linear(resource) || variable.is_some_and(|id| linear.contains(&id));
            if blends && scalar != Scalar::F32 {
                let message = "integers cannot be blended; use `CLK_FILTER_NEAREST` for this read";
                return Err(report.error(resource.place, message));
            }
            if let Some(known) = variable.map(|id| module.read_as.entry(id).or_default())
                && !known.contains(&scalar)
            {
                known.push(scalar);
            }
        }
    }
    Ok(())
}

fn is_opaque(kind: &Kind<'_>) -> bool {
    matches!(kind, Kind::Opaque(_))
}

fn starts_linear(module: &Module<'_>, id: VariableId, initializer: Initializer<'_>) -> bool {
    is_opaque(&module[id].ty.kind) && matches!(initializer, Initializer::Value(it) if is_linear(it))
}

fn is_linear(sampler: &Expr<'_>) -> bool {
    match (sampler.kind, sampler.value, library::constant("CLK_FILTER_LINEAR")) {
        (_, Some(Value::Integer(bits)), Some((Value::Integer(linear), _))) => bits & linear != 0,
        (ExprKind::Convert(bits), ..) => is_linear(bits),
        _ => false,
    }
}

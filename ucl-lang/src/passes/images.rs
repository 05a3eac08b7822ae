//! Finds what each image and sampler is used as, since OpenCL leaves a wrong read undefined: one of
//! another type than the image has, or one that blends integers. It also gives direct images
//! their own built-ins.

use std::collections::HashSet;

use crate::constant::Value;
use crate::error::Result;
use crate::images::{DIRECT, Image, is_direct};
use crate::report::Report;
use crate::tree::{
    Builder, Callee, Expr, ExprKind, Features, Initializer, Module, StmtKind, VariableId,
};
use crate::types::Kind;
use crate::{Dialect, Scalar, library};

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
            ExprKind::Call(Callee::Builtin(name), &[image, _, colour])
                if name.starts_with("write_image") =>
            {
                reads.extend(colour.ty.vector().map(|(scalar, _)| (image, scalar)));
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

/// On OpenCL such a kernel takes a pointer, where its callers have the whole image.
pub(super) fn has_called_direct_kernel(module: &Module<'_>) -> bool {
    module.kernels().any(|it| it.is_called && module.parameters_of(it).any(|it| is_direct(&it.ty)))
}

/// In C++ only the reads differ, which must see the kernel's own writes.
pub(super) fn name_direct_calls(module: &mut Module<'_>, dialect: Dialect) {
    if !module.functions.iter().any(|it| module.parameters_of(it).any(|it| is_direct(&it.ty))) {
        return;
    }
    match dialect {
        Dialect::OpenCl => module.replace(Features::CALL, |build, call| direct(build, call, "")),
        _ => module.replace(Features::CALL, |build, call| direct(build, call, "read_")),
    }
}

fn direct<'a>(build: Builder<'a>, call: &'a Expr<'a>, prefix: &str) -> Option<&'a Expr<'a>> {
    let ExprKind::Call(Callee::Builtin(name), arguments @ [image, ..]) = call.kind else {
        return None;
    };
    (Image::of(&image.ty).is_some_and(Image::is_direct) && name.starts_with(prefix)).then(|| {
        let own = build.arena.alloc_str(&format!("{DIRECT}{name}"));
        if call.ty.vector() != Some((Scalar::I32, 2)) {
            return build.builtin(own, arguments, call.ty);
        }
        // The prelude's `get_image_dim` gives a depth too.
        let all = build.builtin(own, arguments, Kind::Number(Scalar::I32, 4));
        build.node(ExprKind::Swizzle(all, &[0, 1]), call.ty)
    })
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

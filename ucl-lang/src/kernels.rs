//! What a launch and a backend must know of each kernel, read from the tree.

use crate::error::Result;
use crate::images::{self, Access, Image};
use crate::report::Report;
use crate::tree::{Function, Module, VariableId};
use crate::{CudaTerms, Signature, library, limits, names};
use crate::{DataType, Detail, Dialect, Needs, Parameter, ParameterKind, ProgramVariable};

pub(crate) fn signatures(
    module: &Module<'_>,
    dialect: Dialect,
    report: &Report,
) -> Result<Vec<Signature>> {
    let mut room = limits::PARAMETER_FIELDS;
    let signature = |kernel: &Function<'_>| {
        let parameters = kernel.parameters.iter().map(|&id| describe(module, id, &mut room));
        let mut parameters = parameters.collect::<Option<Vec<_>>>().ok_or_else(|| {
            let (name, limit) = (kernel.name, limits::PARAMETER_FIELDS);
            let message = format!(
                "with those of `{name}`, the structs that kernels take exceed the limit of \
                 {limit} fields"
            );
            report.error(kernel.place, message)
        })?;
        Ok(Signature {
            cuda: module.is_cuda.then(|| cuda_terms(module, kernel, &mut parameters)),
            symbol: symbol(kernel, dialect),
            required_block: kernel.required_block.map(|block| block.map(|items| items as usize)),
            depends_on_block: kernel.reach.barrier || kernel.reach.local_memory,
            portable: true,
            variables: kernel.globals.iter().map(|&name| (name.into(), true)).collect(),
            ..Signature::new(kernel.name, parameters, Detail::Types)
        })
    };
    module.kernels().map(signature).collect()
}

/// Also puts what CUDA says of the kernel's own `parameters` in their place.
fn cuda_terms(
    module: &Module<'_>,
    kernel: &Function<'_>,
    parameters: &mut Vec<Parameter>,
) -> CudaTerms {
    let shared = kernel.cuda.shared.map(|id| {
        let (name, ty) = (module[id].name, module[id].ty.value());
        let data = ty.target().map_or(DataType::Unknown, |element| element.data());
        Parameter {
            name: Some(name.into()),
            ..Parameter::new(ParameterKind::Local, data, ty.to_string())
        }
    });
    let known = Vec::from_iter(kernel.cuda.parameters.iter().chain(&shared).cloned());
    parameters.splice(..known.len(), known);
    let largest_block = kernel.cuda.most_items.unwrap_or(u32::MAX).min(library::CUDA_BLOCK_ITEMS);
    CudaTerms { shared, largest_block: largest_block as usize }
}

pub(crate) fn variables(module: &Module<'_>, report: &Report) -> Result<Vec<ProgramVariable>> {
    let mut room = limits::PARAMETER_FIELDS;
    let variable = |(pointer, bytes, initial): &(VariableId, u64, Vec<u8>)| {
        let parameter = describe(module, *pointer, &mut room).ok_or_else(|| {
            let limit = limits::PARAMETER_FIELDS;
            let message = format!("the program's variables exceed the limit of {limit} fields");
            report.error(module[*pointer].place, message)
        })?;
        Ok(ProgramVariable { parameter, bytes: *bytes as usize, initial: initial.clone() })
    };
    module.globals.iter().map(variable).collect()
}

/// The name of a kernel's entry point.
pub(crate) fn symbol(kernel: &Function<'_>, dialect: Dialect) -> String {
    match dialect {
        // CUDA declares hundreds of C functions, such as `norm`, that a kernel's name would meet.
        Dialect::Cuda => names::prefixed("ucl_kernel", kernel.name),
        Dialect::OpenCl | Dialect::Host => kernel.spelling.into(),
    }
}

/// Gives `None` if the parameter's fields are more than `room`, which they use up.
fn describe(module: &Module<'_>, id: VariableId, room: &mut usize) -> Option<Parameter> {
    let parameter = &module[id];
    let ty = &parameter.ty;
    let kind = ty.parameter_kind().unwrap_or(ParameterKind::Value);
    let held = ty.target().unwrap_or(ty);
    let read_only = ty.target().map(|target| target.qualifiers.is_read_only());
    let is_record = matches!(held.data(), DataType::Record { .. });
    Some(Parameter {
        name: Some(parameter.name.into()),
        read_only: read_only.or(Image::of(ty).map(|image| image.access == Access::ReadOnly)),
        is_direct: images::is_direct(ty),
        layout: if is_record { Some(held.type_layout(room)?) } else { None },
        read_as: module.read_as.get(&id).cloned().unwrap_or_default(),
        ..Parameter::new(kind, held.data(), ty.value().to_string())
    })
}

pub(crate) fn needs(module: &Module<'_>, kernel: &Function<'_>) -> Needs {
    let sizes = kernel.local_variables.iter().filter_map(|&id| module[id].ty.size());
    Needs {
        sums: kernel.sums,
        has_barrier: kernel.reach.barrier || kernel.reach.sub_group_barrier,
        prints: kernel.reach.printf,
        local_bytes: sizes.sum::<u64>() as usize,
        private_bytes: kernel.private_bytes as usize,
        is_small: kernel.is_small,
        has_whole_block: kernel.whole_block.is_some(),
        buffer_limit: kernel.buffer_limit,
        block_limit: kernel.block_limit,
        launch_local_bytes: kernel.launch_local.map_or(0, |(bytes, _)| bytes as usize),
    }
}

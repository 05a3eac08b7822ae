//! What the driver tells about the kernels of another tool's binary.

use opencl_sys::*;
use ucl_core::{DataType, Detail, Parameter, ParameterKind, Result, Signature};

use crate::driver::Owned;
use crate::kernel;
use crate::program::Program;

pub(crate) fn of_all_kernels(program: &Program) -> Result<Vec<Signature>> {
    program.kernel_names()?.iter().map(|name| of_kernel(program, name)).collect()
}

fn of_kernel(program: &Program, name: &str) -> Result<Signature> {
    let kernel = program.create_kernel(name)?;
    // SAFETY: the kernel is alive.
    let count: u32 = unsafe { query!(clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS)) }?.value();
    // A binary need not keep its parameters' descriptions.
    let mut signature = match (0..count).map(|index| parameter(&kernel, index)).collect() {
        Ok(parameters) => Signature::new(name, parameters, Detail::Types),
        Err(_) => {
            let unknown = Parameter::new(ParameterKind::Value, DataType::Unknown, "?");
            Signature::new(name, vec![unknown; count as usize], Detail::Count)
        }
    };
    let ask = |name| kernel::ask(&program.context, &kernel, name);
    let block: [usize; 3] = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.value();
    signature.required_block = (!block.contains(&0)).then_some(block);
    // NVIDIA's driver counts one byte for a kernel that has none.
    signature.depends_on_block = ask(CL_KERNEL_LOCAL_MEM_SIZE)?.value::<u64>() > 1
        || signature.parameters.iter().any(|it| it.kind == ParameterKind::Local);
    Ok(signature)
}

fn parameter(kernel: &Owned, index: u32) -> Result<Parameter> {
    // SAFETY: the kernel is alive.
    let ask = |name| unsafe { query!(clGetKernelArgInfo(kernel.raw(), index, name)) };
    let written = ask(CL_KERNEL_ARG_TYPE_NAME)?.text();
    let base = written.trim_end_matches(['*', ' ']);
    let (kind, space) = match (base, ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?.value()) {
        ("image1d_buffer_t", _) => (ParameterKind::Texture, None),
        ("image2d_t", _) => (ParameterKind::Image, None),
        ("image1d_t", _) => (ParameterKind::Image1d, None),
        ("image3d_t", _) => (ParameterKind::Image3d, None),
        ("sampler_t", _) => (ParameterKind::Sampler, None),
        (_, CL_KERNEL_ARG_ADDRESS_GLOBAL) => (ParameterKind::Global, Some("__global")),
        (_, CL_KERNEL_ARG_ADDRESS_CONSTANT) => (ParameterKind::Constant, Some("__constant")),
        (_, CL_KERNEL_ARG_ADDRESS_LOCAL) => (ParameterKind::Local, Some("__local")),
        _ => (ParameterKind::Value, None),
    };
    let is_const = ask(CL_KERNEL_ARG_TYPE_QUALIFIER)?.value::<u64>()
        & u64::from(CL_KERNEL_ARG_TYPE_CONST)
        != 0;
    let type_name = match space {
        Some(space) if is_const => format!("{space} const {base} *"),
        Some(space) => format!("{space} {base} *"),
        None => base.to_owned(),
    };
    // A typedef's name says nothing of the type behind it.
    let data = DataType::from_kernel_name(base).unwrap_or(DataType::Unknown);
    let mut parameter = Parameter::new(kind, data, type_name);
    parameter.name = Some(ask(CL_KERNEL_ARG_NAME)?.text()).filter(|name| !name.is_empty());
    parameter.read_only = space.map(|_| is_const || kind == ParameterKind::Constant);
    if kind.image_axes().is_some() {
        let access: u32 = ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)?.value();
        parameter.read_only = Some(access == CL_KERNEL_ARG_ACCESS_READ_ONLY);
    }
    Ok(parameter)
}

//! What C++ needs on CUDA: kernels' entry points, and the places of local and constant memory.

use super::c;
use super::cpp::Platform;
use crate::tree::{Expr, Function, Module, Unroll};
use crate::types::{Kind, Space, Type};
use crate::{Dialect, Options, kernels};

/// What the constant bank holds, less room for the compiler's own use. The rest goes to ordinary
/// device memory.
const CONSTANT_BYTES: u64 = 60 << 10;

pub(super) struct Cuda {
    /// Whether the program calls `get_work_dim`, which only the launch can answer.
    needs_work_dim: bool,
    takes_offset: bool,
    constant_bytes: u64,
}

impl Cuda {
    pub fn new(module: &Module<'_>, options: &Options) -> Self {
        let needs_work_dim = module.functions.iter().any(|function| function.reach.work_dim);
        Self { needs_work_dim, takes_offset: options.global_offset, constant_bytes: 0 }
    }
}

impl Platform for Cuda {
    const PRELUDE: &'static str = include_str!("../../prelude/cuda.h");
    const LOCAL_STORAGE: &'static str = "__shared__";
    const LOCAL_MEMORY: &'static str = "ucl_local_memory";
    const STRING_STORAGE: &'static str = "__device__ ";
    const DIVISION_TRAPS: bool = false;

    fn preamble(&self, module: &Module<'_>) -> Option<String> {
        let parameters = module.kernels().flat_map(|kernel| module.parameters_of(kernel));
        let targets = parameters.filter_map(|parameter| parameter.ty.target());
        let local = targets.filter(|target| target.qualifiers.space == Space::Local);
        let moved = module.kernels().filter_map(|kernel| Some(kernel.launch_local?.1));
        let align = local.map(Type::align).chain(moved).max().map(|align| align.max(16));
        let memory =
            align.map(|it| format!("extern __shared__ __align__({it}) char ucl_local_memory[];"));
        let offset =
            self.takes_offset.then(|| include_str!("../../prelude/cuda_offset.h").to_owned());
        offset.into_iter().chain(memory).reduce(|first, second| first + &second)
    }

    fn constant_storage(&mut self, ty: &Type<'_>) -> &'static str {
        let end = self.constant_bytes.next_multiple_of(ty.align()) + ty.size().unwrap_or(0);
        if matches!(ty.kind, Kind::Opaque(_)) {
            ""
        } else if end > CONSTANT_BYTES {
            "__device__ "
        } else {
            self.constant_bytes = end;
            "__constant__ "
        }
    }

    fn item_parameter(&self) -> Option<&'static str> {
        match self.takes_offset {
            true => Some("ucl_launch ucl_self"),
            false => self.needs_work_dim.then_some("uint ucl_self"),
        }
    }

    fn entry<'a>(
        &self,
        module: &Module<'a>,
        kernel: &Function<'a>,
        mut parameters: Vec<String>,
    ) -> String {
        let (symbol, block) = (kernels::symbol(kernel, Dialect::Cuda), kernel.required_block);
        parameters.extend(self.item_parameter().map(String::from));
        let mut text = String::from("extern \"C\" __global__ void ");
        if let Some(block) = block {
            let items = block.into_iter().fold(1, u32::saturating_mul).min(1024);
            text += &format!("__launch_bounds__({items}) ");
        }
        text += &format!("{symbol}({}) {{ ", parameters.join(", "));
        for parameter in module.parameters_of(kernel) {
            if parameter.ty.qualifiers.is_restrict && parameter.ty.is_buffer() {
                let pointer = parameter.spelling;
                text +=
                    &format!("if (!UCL_IS_SET(ucl_read_only_{symbol})) ucl_expose({pointer}); ");
            }
        }
        text += "ucl_follow_earlier_work(); ";
        // A block that is known makes its sizes constants.
        for (items, axis) in block.into_iter().flatten().zip(["x", "y", "z"]) {
            text += &format!("__builtin_assume(blockDim.{axis} == {items}u); ");
            text += &format!("__builtin_assume(threadIdx.{axis} < {items}u); ");
        }
        text
    }

    fn unroll_pragma<'a>(unroll: Unroll, _: Option<&'a Expr<'a>>) -> Option<String> {
        Some(c::unroll_pragma(unroll))
    }
}

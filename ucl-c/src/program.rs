//! Programs, and what they tell of their kernels.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use ucl::{
    Detail, Device, DynType, Kernel, Parameter, ParameterKind, Program, Result, SavedProgram,
    Source, TypeLayout,
};

use crate::buffer::ucl_buffer;
use crate::crossing::{
    Strings, describe, give, list, path_at, required, span, string, text, text_if_any,
};
use crate::device::ucl_device;
use crate::handle::{Kind, Object, get, make};
use crate::source::{source_of, ucl_source};
use crate::status::{call, invalid, ucl_status};
use crate::types::{number_of, type_of, ucl_type};

/// Kernels that were compiled together for one device.
pub struct ucl_program {
    program: Program,
    strings: Strings,
    saved: OnceLock<Vec<u8>>,
}

impl Object for ucl_program {
    const KIND: Kind = Kind::Program;
}

/// A function that a queue can launch. It keeps its program alive.
pub struct ucl_kernel {
    pub(crate) kernel: Kernel,
    strings: Strings,
}

impl Object for ucl_kernel {
    const KIND: Kind = Kind::Kernel;
}

/// What came of a build.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_program_info {
    /// sizeof(ucl_program_info)
    pub size: usize,
    /// The compiler's warnings.
    pub log: *const c_char,
    /// How many kernels it has.
    pub kernel_count: usize,
    /// 1 if its binary came from the cache or a saved program, so that no compiler ran.
    pub was_reused: u64,
    /// What was asked to be checked and could not be, or "".
    pub unchecked: *const c_char,
}

/// How much a launch can check: nothing, as for a cubin under an old driver.
pub const UCL_DETAIL_NOTHING: u32 = 0;
/// The number of arguments.
pub const UCL_DETAIL_COUNT: u32 = 1;
/// Also their sizes, as for PTX.
pub const UCL_DETAIL_SIZES: u32 = 2;
/// Also their kinds, types and constness, as for any source.
pub const UCL_DETAIL_TYPES: u32 = 3;

/// A kernel's signature and limits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_kernel_info {
    /// sizeof(ucl_kernel_info)
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// Its name and parameters, to print.
    pub signature: *const c_char,
    /// How many parameters it has.
    pub parameter_count: usize,
    /// A UCL_DETAIL_ constant.
    pub detail: u32,
    /// 1 if it uses local memory or barriers, so that a launch has to give a block.
    pub depends_on_block: u32,
    /// The most items in one of its blocks.
    pub largest_block: usize,
    /// Its `reqd_work_group_size`, or zeros.
    pub required_block: [usize; 3],
    /// Registers per item, or 0 if the driver does not tell.
    pub registers: usize,
    /// Bytes of local memory per block, without what a launch adds.
    pub local_memory: usize,
    /// Bytes of stack and spills per item.
    pub private_memory: usize,
}

/// A kind of parameter: a number, vector or struct. In PTX, all are.
pub const UCL_PARAMETER_VALUE: u32 = 1;
/// A pointer to device memory.
pub const UCL_PARAMETER_GLOBAL: u32 = 2;
/// A pointer to `__constant` memory.
pub const UCL_PARAMETER_CONSTANT: u32 = 3;
/// A pointer to `__local` memory.
pub const UCL_PARAMETER_LOCAL: u32 = 4;
/// An `image1d_buffer_t`.
pub const UCL_PARAMETER_TEXTURE: u32 = 5;
/// An `image2d_t`.
pub const UCL_PARAMETER_IMAGE: u32 = 6;
/// A `sampler_t`.
pub const UCL_PARAMETER_SAMPLER: u32 = 7;
/// An `image1d_t`.
pub const UCL_PARAMETER_IMAGE_1D: u32 = 8;
/// An `image3d_t`.
pub const UCL_PARAMETER_IMAGE_3D: u32 = 9;

/// One parameter of a kernel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_parameter {
    /// sizeof(ucl_parameter)
    pub size: usize,
    /// Its name, or "" if the program does not tell.
    pub name: *const c_char,
    /// Its type to print, such as "__global const float *".
    pub type_name: *const c_char,
    /// A UCL_PARAMETER_ constant.
    pub kind: u32,
    /// The type of the value or of what it points to, or 0 for `void` and the unknown.
    pub element: ucl_type,
    /// 1 if it is known to point to `const` data.
    pub is_read_only: u64,
}

/// The body of a function that gives a program.
unsafe fn build(
    device: *mut ucl_device,
    out: Option<&mut *mut ucl_program>,
    body: impl FnOnce(&Device) -> Result<Program>,
) -> ucl_status {
    make(out, || {
        let program = body(&get(device)?.0)?;
        Ok(ucl_program { program, strings: Strings::new(), saved: OnceLock::new() })
    })
}

unsafe fn with_options(device: &Device, source: Source, options: *const c_char) -> Result<Program> {
    let options = text_if_any(options, "the string of options")?.unwrap_or_default();
    device.program(&source.options(options)?).build()
}

/// Builds a source file, or takes it from the cache.
///
/// `options` is NULL, or one string as for `clBuildProgram`, on every backend: `-D NAME=VALUE`,
/// `-I FOLDER`, `-include FILE`, `-g`, and OpenCL's standard options such as `-cl-mad-enable`.
/// Double quotes keep spaces in a word, and `\"` is a quote itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_from_file(
    device: *mut ucl_device,
    path: *const c_char,
    options: *const c_char,
    program: Option<&mut *mut ucl_program>,
) -> ucl_status {
    build(device, program, |on| with_options(on, Source::from_file(path_at(path)?), options))
}

/// The same for portable source text. For CUDA C++ or PTX as text, use a ucl_source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_from_text(
    device: *mut ucl_device,
    text: *const c_char,
    options: *const c_char,
    program: Option<&mut *mut ucl_program>,
) -> ucl_status {
    build(device, program, |on| {
        with_options(on, Source::from_text(string(text, "the text")?), options)
    })
}

/// Builds a source, or takes it from the cache.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_build(
    device: *mut ucl_device,
    source: *mut ucl_source,
    program: Option<&mut *mut ucl_program>,
) -> ucl_status {
    build(device, program, |device| device.program(&source_of(source)?).build())
}

/// Loads a saved program, cubin, fatbin or OpenCL binary, which has to come from a trusted compiler.
/// A saved program whose binary does not fit the device is rebuilt from the sources in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_from_binary(
    device: *mut ucl_device,
    binary: *const c_void,
    bytes: usize,
    program: Option<&mut *mut ucl_program>,
) -> ucl_status {
    build(device, program, |on| on.program_from_binary(&*span(binary, bytes, 1, "the binary")?))
}

/// The same from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_from_binary_file(
    device: *mut ucl_device,
    path: *const c_char,
    program: Option<&mut *mut ucl_program>,
) -> ucl_status {
    build(device, program, |device| device.program_from_binary_file(path_at(path)?))
}

/// Its binary, signatures and sources as a saved program, which lasts as long as the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_binary(
    program: *mut ucl_program,
    binary: Option<&mut *const c_void>,
    bytes: Option<&mut usize>,
) -> ucl_status {
    give(bytes, || {
        let (program, binary) = (get(program)?, required(binary, "the place for the binary")?);
        let saved = program.program.save().to_bytes()?;
        let saved = program.saved.get_or_init(|| saved);
        *binary = saved.as_ptr().cast();
        Ok(saved.len())
    })
}

/// Writes the same to a file. Of what is at `path`, only a saved program is replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_save(
    program: *mut ucl_program,
    path: *const c_char,
) -> ucl_status {
    call(|| SavedProgram::FILE.write(path_at(path)?, &get(program)?.program.save().to_bytes()?))
}

/// Its log, and how many kernels it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_describe(
    program: *mut ucl_program,
    info: *mut ucl_program_info,
) -> ucl_status {
    describe(info, || {
        let ucl_program { program, strings, .. } = get(program)?;
        Ok(ucl_program_info {
            size: 0,
            log: strings.keep(program.log()),
            kernel_count: program.signatures().len(),
            was_reused: program.was_reused().into(),
            unchecked: strings.keep(program.unchecked().unwrap_or_default()),
        })
    })
}

/// The name of one of its kernels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_kernel_name(
    program: *mut ucl_program,
    index: usize,
    name: Option<&mut *const c_char>,
) -> ucl_status {
    give(name, || {
        let ucl_program { program, strings, .. } = get(program)?;
        let all = program.signatures();
        let missing = || invalid(format!("the index {index} is not within {} kernels", all.len()));
        Ok(strings.keep(&all.get(index).ok_or_else(missing)?.name))
    })
}

/// The kernel of that name as it is written, such as "saxpy" or "physics::scale<double>".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_kernel(
    program: *mut ucl_program,
    name: *const c_char,
    kernel: Option<&mut *mut ucl_kernel>,
) -> ucl_status {
    make(kernel, || {
        let kernel = get(program)?.program.kernel(text(name, "the kernel's name")?)?;
        Ok(ucl_kernel { kernel, strings: Strings::new() })
    })
}

/// A program's `__global`, `__device__` or `__constant__` variable, as a buffer of `type`. That is
/// compared with its type in CUDA C++, unless it is UCL_U8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_program_variable(
    program: *mut ucl_program,
    name: *const c_char,
    r#type: ucl_type,
    buffer: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(buffer, || {
        let (program, name) = (&get(program)?.program, text(name, "the variable's name")?);
        program.variable_dyn(name, type_of(r#type)?).map(ucl_buffer)
    })
}

/// Its signature and limits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_kernel_describe(
    kernel: *mut ucl_kernel,
    info: *mut ucl_kernel_info,
) -> ucl_status {
    describe(info, || {
        let ucl_kernel { kernel, strings } = get(kernel)?;
        let (signature, resources) = (kernel.signature(), kernel.resources());
        Ok(ucl_kernel_info {
            size: 0,
            name: strings.keep(&signature.name),
            signature: strings.keep(&signature.to_string()),
            parameter_count: signature.parameters.len(),
            detail: match signature.detail {
                Detail::Nothing => UCL_DETAIL_NOTHING,
                Detail::Count => UCL_DETAIL_COUNT,
                Detail::Sizes => UCL_DETAIL_SIZES,
                _ => UCL_DETAIL_TYPES,
            },
            depends_on_block: signature.depends_on_block.into(),
            largest_block: resources.largest_block,
            required_block: signature.required_block.unwrap_or_default(),
            registers: resources.registers.unwrap_or(0),
            local_memory: resources.local_memory,
            private_memory: resources.private_memory,
        })
    })
}

/// Counts its parameters, and describes up to `capacity` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_kernel_parameters(
    kernel: *mut ucl_kernel,
    parameters: *mut ucl_parameter,
    capacity: usize,
    count: Option<&mut usize>,
) -> ucl_status {
    list(parameters, capacity, count, || {
        let ucl_kernel { kernel, strings } = get(kernel)?;
        let parameter = |it: &Parameter| ucl_parameter {
            size: 0,
            name: strings.keep(it.name.as_deref().unwrap_or_default()),
            type_name: strings.keep(&it.type_name),
            kind: match it.kind {
                ParameterKind::Global => UCL_PARAMETER_GLOBAL,
                ParameterKind::Constant => UCL_PARAMETER_CONSTANT,
                ParameterKind::Local => UCL_PARAMETER_LOCAL,
                ParameterKind::Texture => UCL_PARAMETER_TEXTURE,
                ParameterKind::Image => UCL_PARAMETER_IMAGE,
                ParameterKind::Image1d => UCL_PARAMETER_IMAGE_1D,
                ParameterKind::Image3d => UCL_PARAMETER_IMAGE_3D,
                ParameterKind::Sampler => UCL_PARAMETER_SAMPLER,
                _ => UCL_PARAMETER_VALUE,
            },
            element: DynType::new(it.layout.as_ref().unwrap_or(&TypeLayout::Plain(it.data)))
                .map_or(0, number_of),
            is_read_only: (it.read_only == Some(true)).into(),
        };
        Ok(kernel.signature().parameters.iter().map(parameter).collect())
    })
}

//! From CUDA C++, which the front end has made plain C++, to a shared library.

use memchr::memmem;
use ucl_core::backend::{Binary, CppProgram, Options};
use ucl_core::{Error, ErrorKind, Resources, Result};

use crate::facts::Facts;
use crate::toolchain::Toolchain;
use crate::{machine, sums};

pub(crate) const ENTRIES: &str = include_str!("cpp/cuda.h");

/// NVIDIA's compilers let these pass, and the probes ask for offsets in any struct.
const FLAGS: [&str; 5] = [
    "-Wno-narrowing",
    "-Wno-write-strings",
    "-Wno-invalid-offsetof",
    "-Wno-attributes",
    "-Wno-dangling-else",
];

/// The first lets GCC cut a row of threads at `x < n && y < n`.
const GCC_FLAGS: [&str; 2] =
    ["--param=logical-op-non-short-circuit=0", "-fno-aggressive-loop-optimizations"];

/// The symbol of a variable's `ucl_host::variable`.
pub(crate) fn variable_symbol(name: &str) -> String {
    format!("ucl_variable_{}", name.trim_start_matches("::").replace("::", "_0_"))
}

fn after_headers(code: &str, headers: &str) -> String {
    format!("#define UCL_LOCAL_BYTES {}\n{headers}\n{code}", machine::info().max_local_memory)
}

/// The compiler's warnings of floating-point numbers that become integers, unless it refuses `code`.
pub(crate) fn conversions(code: &str, headers: &str, options: &Options) -> Option<String> {
    let own = options.raw_flags.iter().map(String::as_str);
    let own = own.filter(|flag| {
        *flag != "-w" && !flag.starts_with("-W") && !flag.starts_with("-fdiagnostics")
    });
    let flags = Vec::from_iter(own.chain(FLAGS).chain(["-Wfloat-conversion"]));
    // A compiler that is told to keep quiet would seem to have found none.
    let source = after_headers(code, headers)
        + "#line 1 \"<known>\"\nint ucl_known(float x) { return x; }\n";
    Toolchain::find().ok()?.examine(&source, &flags).filter(|log| log.contains("<known>:1:"))
}

pub(crate) fn compile(program: &CppProgram, headers: &str, options: &Options) -> Result<Binary> {
    // There some conversions do not saturate as a GPU's do, and the clocks do not link.
    if cfg!(windows) {
        let message =
            "on Windows the host runs only CUDA kernels that are C; use the `cuda` backend";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let facts = Facts::declare(options.debug, program.prints);
    let mut source = after_headers(&program.code, headers) + ENTRIES + &facts;
    for kernel in &program.kernels {
        let hint = if kernel.is_small && !kernel.waits && !options.debug { "flatten" } else { "" };
        let (has_guards, sums) =
            if options.debug { (false, 0) } else { (kernel.has_guards, kernel.sums) };
        let start = match (kernel.waits, kernel.stops) {
            (true, _) => "UCL_CUDA_FIBER(fiber".into(),
            (false, true) => "UCL_CUDA_FIBER(lone".into(),
            (false, false) => format!("UCL_CUDA_LOOP({has_guards}, {sums}u"),
        };
        source += &format!("{start}, {hint}, {}, {})\n", kernel.symbol, kernel.address);
        source += &sums::declare(&kernel.symbol, sums);
    }
    for name in &program.variables {
        source += &format!("UCL_CUDA_VARIABLE({}, ucl_cuda::{name})\n", variable_symbol(name));
    }
    let mut options = options.clone();
    let (toolchain, mut flags) = (Toolchain::find()?, FLAGS.to_vec());
    // An `int` index that may wrap around keeps a loop from being vectorised, and NVRTC lets none.
    if program.kernels.iter().any(|kernel| !kernel.waits) {
        flags.push("-fno-wrapv");
    }
    flags.extend(toolchain.is_gcc()?.then_some(GCC_FLAGS).into_iter().flatten());
    options.raw_flags.splice(..0, flags.into_iter().map(String::from));
    let compiled = toolchain.compile(&source, !options.strict_math, &options)?;

    let refuse = |message: &str| Error::new(ErrorKind::Build, message).with_log(&compiled.log);
    if !program.is_examined {
        return Err(refuse(
            "the compiler did not tell where floating-point numbers become integers; let CXX give \
             warnings, with `-Wfloat-conversion`",
        ));
    }
    // Building is safe, so loading must run none of the user's code. A constructor may be empty,
    // which only an optimised build shows.
    let optimised = || {
        let mut options = options.clone();
        options.raw_flags.extend(["-O2", "-g0"].map(String::from));
        toolchain.compile(&source, false, &options)
    };
    if has_initializers(&compiled.library) && has_initializers(&optimised()?.library) {
        return Err(refuse(
            "a variable outside the functions has a constructor or a first value that is not \
             constant, which CUDA does not allow either; make it `constexpr`, or set it from the host",
        ));
    }
    let (kernels, variables) = program.describe(&compiled.library).ok_or_else(|| {
        refuse("the compiler did not tell the kernels' types; do not strip the library's symbols")
    })?;
    let mut binary = Binary::default();
    for (signature, bound) in kernels {
        let mut resources = Resources::default();
        resources.largest_block = bound.unwrap_or(machine::MAX_BLOCK).min(machine::MAX_BLOCK);
        binary.resources.insert(signature.symbol.clone(), resources);
        binary.signatures.push(signature);
    }
    (binary.code, binary.log, binary.variables) = (compiled.library, compiled.log, variables);
    Ok(binary)
}

fn has_initializers(library: &[u8]) -> bool {
    let has = |name: &str| memmem::find(library, name.as_bytes()).is_some();
    let sections = [".init_array\0", ".fini_array\0", "__mod_init_func\0", "__init_offsets\0"];
    // Zig always links the start files, which have such sections of their own.
    has("_GLOBAL__sub_I_") || (sections.into_iter().any(has) && !has("frame_dummy\0"))
}

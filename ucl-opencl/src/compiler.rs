//! Compiling portable source with the driver's compiler.

use std::ffi::CString;
use std::sync::Arc;

use ucl_core::backend::{self, Binary, Checking, Options, Target, Translation, Unit};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::log::relocate;
use crate::program::Program;

pub(crate) struct Compiler {
    context: Arc<Context>,
    target: Target,
}

impl Compiler {
    pub(crate) fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), target: context.facts.target(context.info) }
    }

    fn flags(&self, options: &Options, translation: &Translation) -> Result<CString> {
        let facts = self.context.facts;
        // Whatever version the source has, the front end writes 1.2.
        let standard = options.standard.iter().filter(|flag| !flag.starts_with("-cl-std="));
        let mut flags: Vec<&str> = standard.map(String::as_str).collect();
        flags.extend(options.raw_flags.iter().map(String::as_str));
        // Drivers split one string of options, and each has its own rules for quotes.
        let splits = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\0');
        if let Some(flag) = flags.iter().find(|flag| flag.contains(splits)) {
            let message = format!(
                "OpenCL cannot take the flag {flag:?} as one argument, as it has a space or a \
                 quote; give macros as defines, folders as include folders, and other flags singly"
            );
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        if !flags.iter().any(|flag| flag.starts_with("-cl-std=")) {
            flags.push("-cl-std=CL1.2");
        }
        if facts.pocl_cpu && translation.code.contains("image") {
            // PoCL 7 declares the functions of images only under this macro of OpenCL C 3.0.
            flags.push("-D__opencl_c_images=1");
        }
        if options.strict_math && !facts.exact_division {
            let info = self.context.info;
            let message = format!("{info} cannot round division exactly, as strict math needs");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        // CUDA rounds them so unless it is asked for fast math.
        let is_cuda = translation.kernels.iter().any(|it| it.cuda.is_some());
        let is_exact = is_cuda && !options.standard.contains("-cl-unsafe-math-optimizations");
        if options.strict_math || (is_exact && facts.exact_division) {
            flags.push("-cl-fp32-correctly-rounded-divide-sqrt");
        }
        if facts.nvidia && options.checking != Checking::Off {
            // Checks take registers, and the largest block has to fit as it does without them.
            flags.push("-cl-nv-maxrregcount=64");
        }
        if options.debug {
            flags.push("-cl-opt-disable");
            // `-g` came with OpenCL C 2.0, which NVIDIA's driver lacks.
            flags.extend((facts.version >= (2, 0) && !facts.nvidia).then_some("-g"));
        }
        Ok(CString::new(flags.join(" ")).unwrap_or_default())
    }
}

impl backend::Compiler for Compiler {
    fn target(&self) -> &Target {
        &self.target
    }

    fn identity(&self) -> Result<String> {
        Ok(self.context.facts.identity.clone())
    }

    unsafe fn compile(&self, unit: Unit<'_>, options: &Options) -> Result<Binary> {
        let Unit::Portable(translation) = unit else {
            let message = "OpenCL cannot compile CUDA C++; give it portable source";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let source = &translation.code;
        let flags = self.flags(options, translation)?;
        // SAFETY: the caller vouches for the flags.
        let built = unsafe { Program::from_source(&self.context, source, &flags) };
        let program = built.map_err(|error| match error.log().map(String::from) {
            Some(log) => error.with_log(relocate(log, source)),
            None => error,
        })?;
        let mut binary = Binary::default();
        binary.log = relocate(program.log(), source);
        binary.code = program.binary()?;
        binary.signatures = translation.kernels.clone();
        Ok(binary)
    }
}

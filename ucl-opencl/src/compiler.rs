//! Compiling portable source with the driver's compiler.

use std::ffi::CString;
use std::sync::Arc;

use ucl_core::backend::{self, Binary, Checking, Driver, Options, Target, Translation, Unit};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::log::relocate;
use crate::program::Program;

const EXACT_DIVISION: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
const NO_WARNINGS: &str = "-Werror";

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
        let is_passed = |flag: &&String| !flag.starts_with("-cl-std=") && *flag != EXACT_DIVISION;
        let standard = options.standard.iter().filter(is_passed);
        let mut flags: Vec<&str> = standard.map(String::as_str).collect();
        flags.extend(options.raw_flags.iter().map(String::as_str));
        // NVIDIA's compiler would keep this for the process's later builds.
        flags.retain(|flag| !(facts.nvidia && *flag == NO_WARNINGS));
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
        let is_cuda = translation.kernels.iter().any(|it| it.cuda.is_some());
        if facts.exact_division {
            flags.extend(options.divides_exactly(is_cuda).then_some(EXACT_DIVISION));
        } else if options.divides_exactly(false) && !self.context.info.fp64 {
            // With `double`, the front end has done it.
            let info = self.context.info;
            let message = format!("{info} cannot round division exactly, as these options need");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if facts.nvidia && options.checking != Checking::Off {
            // Checks take registers, and the largest block has to fit as it does without them.
            flags.push("-cl-nv-maxrregcount=64");
        }
        if options.debug {
            flags.push("-cl-opt-disable");
            // `-g` came with OpenCL C 2.0, which these two drivers lack.
            let lacks = facts.nvidia || facts.driver == Driver::Rusticl;
            flags.extend((facts.version >= (2, 0) && !lacks).then_some("-g"));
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
        let refuses_warnings = self.context.facts.nvidia
            && options.standard.iter().chain(&options.raw_flags).any(|flag| flag == NO_WARNINGS);
        if refuses_warnings && binary.log.contains("warning") {
            let error =
                Error::new(ErrorKind::Build, "-Werror makes the compiler's warnings errors");
            return Err(error.with_log(binary.log));
        }
        binary.code = program.binary()?;
        binary.signatures = translation.kernels.clone();
        // PoCL 5 says that no kernel has local variables.
        let info = self.context.info;
        if self.context.facts.pocl_cpu && info.driver_version.starts_with("5.") {
            for (kernel, needs) in translation.kernels.iter().zip(&translation.needs) {
                let resources = binary.resources.entry(kernel.symbol.clone()).or_default();
                resources.local_memory = needs.local_bytes;
                resources.largest_block = info.max_block_items;
            }
        }
        Ok(binary)
    }
}

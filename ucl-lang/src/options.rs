//! OpenCL's standard build options.

use crate::{Error, Options};

pub(crate) const FAST_MATH: &str = "-cl-fast-relaxed-math";
pub(crate) const SINGLE_CONSTANTS: &str = "-cl-single-precision-constant";
const VERSION_2: &str = "-cl-std=CL2.0";
const VERSION_3: &str = "-cl-std=CL3.0";
const UNSAFE_MATH: &str = "-cl-unsafe-math-optimizations";
pub(crate) const MAD: &str = "-cl-mad-enable";
const EXACT_DIVISION: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
const NO_SIGNED_ZEROS: &str = "-cl-no-signed-zeros";
const FINITE_MATH: &str = "-cl-finite-math-only";

impl Options {
    /// Adds standard OpenCL build options, separated by spaces, and those that they imply.
    /// If one is refused, none is added.
    #[doc(hidden)] // Backends see `Options`, but only the core fills them.
    pub fn add(&mut self, option: &str) -> Result<(), Error> {
        let mut added = Vec::new();
        for word in option.split_whitespace() {
            match word {
                FAST_MATH => added.extend([word, FINITE_MATH, UNSAFE_MATH, MAD, NO_SIGNED_ZEROS]),
                UNSAFE_MATH => added.extend([word, MAD, NO_SIGNED_ZEROS]),
                MAD
                | NO_SIGNED_ZEROS
                | FINITE_MATH
                | SINGLE_CONSTANTS
                | "-cl-denorms-are-zero"
                | EXACT_DIVISION
                | "-cl-opt-disable"
                | "-w"
                | "-Werror" => added.push(word),
                // OpenCL C 1.2 contains the earlier versions.
                "-cl-std=CL1.0" | "-cl-std=CL1.1" | "-cl-std=CL1.2" => added.push("-cl-std=CL1.2"),
                VERSION_2 | VERSION_3 => added.push(word),
                // Blocks are always whole, and no kernel is promised that sub-groups run independently.
                "-cl-uniform-work-group-size" | "-cl-no-subgroup-ifp" => {}
                // Signatures are always known, and OpenCL 1.1 retired the aliasing option.
                "-cl-kernel-arg-info" | "-cl-strict-aliasing" => {}
                _ => return Err(refused(word)),
            }
        }
        self.standard.extend(added.into_iter().map(String::from));
        Ok(())
    }

    /// Whether `float` quotients and square roots are to be rounded correctly. CUDA C++ has them so
    /// unless it is asked for fast math.
    #[doc(hidden)]
    pub fn divides_exactly(&self, is_cuda: bool) -> bool {
        self.strict_math || self.has(EXACT_DIVISION) || (is_cuda && !self.has(UNSAFE_MATH))
    }

    pub(crate) fn has(&self, option: &str) -> bool {
        self.standard.contains(option)
    }

    /// The highest version of OpenCL C that they name, as `__OPENCL_C_VERSION__` gives it.
    pub(crate) fn version(&self) -> u32 {
        let named = [(VERSION_3, 300), (VERSION_2, 200)].into_iter().find(|it| self.has(it.0));
        named.map_or(120, |(_, version)| version)
    }

    /// Refuses options that contradict one another.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match [FAST_MATH, UNSAFE_MATH, MAD].into_iter().find(|option| self.has(option)) {
            Some(option) if self.strict_math => Err(Error::refusal(format!(
                "the build option `{option}` contradicts strict math; drop one of them"
            ))),
            _ => Ok(()),
        }
    }
}

fn refused(option: &str) -> Error {
    let advice = match option.get(..2) {
        Some("-D") => "give it as a define",
        Some("-I") => "give it as an include folder",
        _ if option.starts_with("-cl-std=") => "the portable language is OpenCL C 1.2, 2.0 or 3.0",
        _ => "it is not a standard option of OpenCL; pass a compiler's own as a raw flag",
    };
    Error::refusal(format!("the build option `{option}` is not supported: {advice}"))
}

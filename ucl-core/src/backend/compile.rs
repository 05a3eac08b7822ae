//! From source to kernels.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Buffer, Bundle, Checks, CppProgram, Options, ProgramVariable, Target, Translation};
use crate::{Parameter, Resources, Result, Signature};

/// Source that is ready for a compiler.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Unit<'a> {
    /// Portable source, rewritten for the compiler's [`Target`].
    Portable(&'a Translation),
    /// CUDA C++. Only a compiler whose dialect is CUDA gets it.
    Cuda {
        /// The source and its headers.
        bundle: &'a Bundle,
        /// Where to look for the headers that the bundle lacks.
        include_dirs: &'a [PathBuf],
        /// Kernel templates to instantiate, such as `scale<double>`.
        instances: &'a [String],
    },
    /// CUDA C++ as plain C++. Only a compiler whose dialect is the host's gets it.
    Cpp {
        /// The variables, and the kernels that need a C++ compiler.
        program: &'a CppProgram,
        /// The other kernels, if there are any.
        others: Option<&'a Translation>,
    },
}

/// Code that another tool made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Foreign<'a> {
    /// PTX, as the user saved it.
    Ptx(&'a [u8]),
    /// The driver's own format: a cubin or fatbin, an OpenCL program binary.
    Binary(&'a [u8]),
}

/// A compiled program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Binary {
    /// What the driver loads.
    pub code: Vec<u8>,
    /// Its kernels.
    pub signatures: Vec<Signature>,
    /// The variables of CUDA C++ whose types are known, each as a pointer to its elements.
    pub variables: Vec<Parameter>,
    /// The variables of portable source, which the core fills in and holds in buffers.
    pub(crate) storage: Vec<ProgramVariable>,
    /// The kernels of CUDA source that it lacks, each with its refusal. The core fills this in.
    pub(crate) refused: BTreeMap<String, String>,
    /// What the compiler told of the kernels' needs, by symbol, for builds that have no device to ask.
    pub resources: BTreeMap<String, Resources>,
    /// The compiler's whole log.
    pub log: String,
    /// What its findings stand for, if it is checked. The core fills this in.
    pub checks: Option<Arc<Checks>>,
}

/// Turns source into binaries.
pub trait Compiler: Send + Sync {
    /// What portable source is rewritten for.
    fn target(&self) -> &Target;

    /// Text that changes whenever the same source would give another binary: with the compiler,
    /// or the processor compiled for. It is quick, and neither loads nor runs the compiler.
    fn identity(&self) -> Result<String>;

    /// Compiles, on a thread with a large stack. A failure carries the whole log.
    ///
    /// # Safety
    /// The raw flags in `options` do no harm.
    unsafe fn compile(&self, unit: Unit<'_>, options: &Options) -> Result<Binary>;

    /// On the host, what `ucl_lang::CppRequest::conversions` asks of such `code`.
    ///
    /// # Safety
    /// As for [`Compiler::compile`].
    unsafe fn conversions(&self, _code: &str, _options: &Options) -> Option<String> {
        None
    }
}

/// A loaded program.
pub trait Program: Any + Send + Sync {
    /// One of the kernels that its binary lists.
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn Kernel>>;

    /// The memory and size in bytes of a program-scope variable, if there is one of that name.
    fn variable(&self, _name: &str) -> Result<Option<(Arc<dyn Buffer>, usize)>> {
        Ok(None)
    }
}

/// A kernel that any number of threads may launch at once.
pub trait Kernel: Any + Send + Sync {
    /// What it needs.
    fn resources(&self) -> Resources;

    /// Whether a launch can fail and leave the device usable, in a way that
    /// [`Queue::on_failure`](super::Queue::on_failure) tells.
    fn can_fail(&self) -> bool {
        false
    }
}

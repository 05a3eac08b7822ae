//! Reads kernel source for ucl: finds its files, learns its kernels' signatures, and rewrites
//! portable OpenCL C for the compiler that a backend has. It knows no device and runs nothing.
//!
//! **This crate is internal to ucl, and any release may change it.** Do not depend on it. The types
//! that `ucl` re-exports from it are stable under those names.

mod builtins;
mod bundle;
mod check;
mod checks;
mod constant;
mod cuda;
mod data_type;
mod emit;
mod error;
mod finder;
mod input;
mod integer;
mod kernels;
mod lex;
mod library;
mod limits;
mod literal;
mod names;
mod options;
mod output;
mod parse;
mod passes;
mod preprocess;
#[doc(hidden)] // Only the backends need it.
pub mod probe;
mod report;
mod sight;
mod signature;
mod stack;
mod sub_groups;
mod translate;
mod tree;
mod type_layout;
mod types;
mod variables;
pub mod watch;

pub use bundle::{bundle, bundle_cuda, has_word};
pub use checks::{Action, Checking, Checks, Finding, Origin, Site};
pub use cuda::{CppKernel, CppProgram, CppRequest, cuda_as_cpp, without_host_code};
pub use data_type::{DataType, Scalar};
pub use error::{Error, ErrorKind};
pub use finder::{clean, not_saved, supplied, without_dots};
pub use input::{Contents, Dialect, Driver, Files, Include, Includes, Options, Sources, Target};
pub use integer::{read_integer, spell_integer};
pub use output::{Bundle, Needs, Translation};
pub use preprocess::{CUDA_STANDARD_HEADERS, Inventory, inventory, macro_value};
pub use signature::{CudaTerms, Detail, Parameter, ParameterKind, Signature};
pub use stack::with_stack;
pub use translate::{translate, translate_cuda};
pub use type_layout::{Field, Fields, Numbers, TypeLayout};
use types::images;
pub use variables::ProgramVariable;

/// Changes with this crate's code, so that a cache can trust a translation without repeating it.
pub const FINGERPRINT: &str = env!("UCL_LANG_FINGERPRINT");

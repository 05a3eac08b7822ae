//! What the front end hands to a backend's compiler.

use std::collections::BTreeMap;

use crate::{Checks, Dialect, Files, Includes, ProgramVariable, Signature};

/// Portable source, rewritten for one target. It includes no file of the user's.
///
/// # Calling convention
///
/// - Everywhere: a kernel takes a `__local` pointer if it reaches an `extern __shared__` array, and
///   then a pointer to each [`ProgramVariable`] that it reaches.
/// - OpenCL: a kernel with `__global` or `__constant` pointers takes one more parameter, last: a
///   struct of one `ulong` per such pointer, the byte offset that the kernel adds to it. Views
///   then need no sub-buffers. A kernel that can reach `printf` takes a buffer for its records
///   before that. For an image that [is direct](crate::Parameter::is_direct) it takes a pointer, and
///   the four words of its descriptor stand in place of that pointer's offset.
/// - CUDA and host: a `__local` pointer parameter becomes an `unsigned` byte offset into the
///   block's dynamic local memory, a sampler an `unsigned`, and an image a 32-byte descriptor.
/// - CUDA: a kernel is `extern "C" __global__` under its signature's `symbol`. If the program
///   uses `get_work_dim`, it takes that as one more `unsigned`, last. If it is built for a global
///   offset, it takes four `ulong`s there: the dimensions and the offset.
/// - Host: a kernel is the function `ucl_program::SYMBOL`. It, and every other function of the
///   user's, takes `const ucl_item &ucl_self` first. The backend defines `ucl_item` before this
///   code, and adds entry points after it. `ucl_program::ucl_whole_SYMBOL`, if there is one, takes
///   the same parameters and runs all of that item's block. The global ids along x of one block
///   must not pass a multiple of 2^31, and the launch must keep the limits in [`Needs`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Translation {
    /// The text to compile.
    pub code: String,
    /// The kernels, in the order of their first declarations.
    pub kernels: Vec<Signature>,
    /// What each of `kernels` needs.
    pub needs: Vec<Needs>,
    /// The kernels of CUDA source that are left out, each with its refusal.
    pub refused: BTreeMap<String, String>,
    /// Its `__global` variables, sorted by name.
    pub variables: Vec<ProgramVariable>,
    /// Whether the compiler may fuse products with sums. If not, `code` spells out those that fuse.
    pub may_fuse: bool,
    /// What its findings stand for, if it is checked. Its kernels then take more parameters.
    pub checks: Option<Checks>,
    /// Every file that was read.
    pub files: Files,
    #[doc(hidden)] // Only the core needs them.
    pub includes: Includes,
    /// The front end's warnings.
    pub log: String,
}

impl Dialect {
    /// Rises when this dialect's kernels are called in a new way, so that a saved binary that was
    /// made for the old way is rebuilt from its source.
    pub fn calling_convention(self) -> u32 {
        match self {
            Self::OpenCl => 1,
            Self::Cuda => 1,
            Self::Host => 3,
        }
    }
}

/// What a backend must know of a kernel, beyond its signature.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Needs {
    /// Whether it can reach a barrier of its block or, on the host, of a sub-group.
    pub has_barrier: bool,
    /// Whether it can reach `printf`.
    pub prints: bool,
    /// The bytes of its `__local` variables.
    pub local_bytes: usize,
    /// On the host, a bit for each parameter that it only adds to. For those the backend may pass
    /// the address, plus 1, of a copy that no other thread uses.
    pub sums: u64,
    /// On the host, the bytes of an item's private variables, along its deepest chain of calls.
    pub private_bytes: usize,
    /// On the host, whether it also has a function that runs a whole block.
    pub has_whole_block: bool,
    /// The most bytes that a buffer may have for that function.
    pub buffer_limit: u64,
    /// The most items that a block may have for it.
    pub block_limit: u64,
    /// On CUDA, the bytes of those that are too large to declare. Each launch adds them to its
    /// dynamic local memory.
    pub launch_local_bytes: usize,
    /// On the host, whether a compiler can afford to inline all that it calls.
    pub is_small: bool,
}

/// A source with the headers that it may include, as clean text.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Bundle {
    /// The defines, forced includes and roots, as one source.
    pub code: String,
    /// Headers as (name, text), under the names that the rewritten `#include` lines spell.
    pub headers: Vec<(String, String)>,
    /// False if the compiler may read a file that is not in `headers`, because a macro names it.
    pub complete: bool,
    /// Every file that was read.
    pub files: Files,
    #[doc(hidden)] // Only the core needs them.
    pub includes: Includes,
}

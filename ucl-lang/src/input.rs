//! What the front end is given: the sources, the build options and the compiler to write for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use crate::limits::SUB_GROUP_ITEMS;
use crate::{Checking, Scalar};

pub(crate) const FP16: &str = "cl_khr_fp16";
pub(crate) const FP64: &str = "cl_khr_fp64";

/// File contents by the path under which the front end looks for them.
pub type Files = BTreeMap<PathBuf, Contents>;

/// A file's bytes, which its copies share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Contents(Arc<Vec<u8>>);

impl<T: Into<Vec<u8>>> From<T> for Contents {
    fn from(bytes: T) -> Self {
        Self(Arc::new(bytes.into()))
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// An `#include`: the file that has it, unless it is of the `<name>` form, and the name in it.
pub type Include = (Option<PathBuf>, PathBuf);

/// The file to which each `#include` leads, if any.
pub type Includes = BTreeMap<Include, Option<PathBuf>>;

/// The text of one program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// The files that make up the program, read in order as one translation unit.
    pub roots: Vec<PathBuf>,
    /// Headers read before the roots, looked for as given and then in `include_dirs`.
    pub forced_includes: Vec<PathBuf>,
    /// Macros as (name, replacement). A name may carry a parameter list.
    pub defines: Vec<(String, String)>,
    /// Where `#include` looks, after the including file's own folder.
    pub include_dirs: Vec<PathBuf>,
    /// Files held in memory, which win over files on disk. An `#include` also finds one by the
    /// very name that it spells.
    pub embedded: Files,
    /// Files as an earlier build read them, which stand for those on disk.
    pub seen: Files,
    /// The `#include` lines that need no search.
    pub includes: Includes,
    /// Whether the disk is out of bounds, as it is for a saved program.
    pub is_sealed: bool,
}

/// How to compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The OpenCL build options in force, with those that they imply.
    pub standard: BTreeSet<String>,
    /// No contraction; division and square roots are rounded correctly.
    pub strict_math: bool,
    /// No optimisation, and debug information that points at the user's files.
    pub debug: bool,
    /// What portable source checks as it runs.
    pub checking: Checking,
    /// Passed to the backend's compiler unchanged, one argument each.
    pub raw_flags: Vec<String>,
    /// Whether kernels on CUDA take a global offset. Elsewhere they always do.
    pub global_offset: bool,
}

/// The language that a backend's compiler reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenCL C 1.2.
    OpenCl,
    /// C++17 for NVRTC with `-default-device`.
    Cuda,
    /// C++17 for GCC or Clang.
    Host,
}

/// The OpenCL drivers whose faults the front end writes around. NVIDIA's is known by its extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Driver {
    /// Any other, or no OpenCL driver.
    Other,
    /// PoCL on a CPU.
    PoclCpu,
    /// Intel's CPU runtime.
    IntelCpu,
    /// Mesa's rusticl.
    Rusticl,
}

/// What portable source may assume about the device that it is built for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The language to write.
    pub dialect: Dialect,
    /// The OpenCL extensions on offer, such as `cl_khr_fp64`. Each is a predefined macro.
    pub extensions: Vec<String>,
    /// Whether kernels can use images.
    pub images: bool,
    /// How many items run in lockstep, or 1. Geryon's `MEM_THREADS` derives from it.
    pub warp_width: usize,
    /// The widths of the device's own sub-groups. On OpenCL these are NVIDIA's warps, or what
    /// `cl_intel_required_subgroup_size` offers.
    pub sub_group_widths: Vec<usize>,
    /// The most items in a block.
    pub max_block_items: usize,
    /// The GPU that CUDA C++ takes itself to run on: 70 for `sm_70`.
    pub cuda_architecture: u32,
    /// Whose faults to write around.
    pub driver: Driver,
    /// Whether the compiler can be told to round `float` quotients and square roots correctly.
    pub rounds_division: bool,
    /// Whether it loads from an address that all items share even in a branch that none takes.
    pub loads_eagerly: bool,
}

impl Target {
    /// A target with images, no lockstep, and the extensions that the C++ preludes provide.
    /// An OpenCL device replaces these with its own.
    pub fn new(dialect: Dialect) -> Self {
        let extensions = [
            FP64,
            crate::images::WRITES_3D,
            "cl_khr_byte_addressable_store",
            "cl_khr_global_int32_base_atomics",
            "cl_khr_global_int32_extended_atomics",
            "cl_khr_local_int32_base_atomics",
            "cl_khr_local_int32_extended_atomics",
            "cl_khr_int64_base_atomics",
            "cl_khr_int64_extended_atomics",
        ];
        Self {
            dialect,
            extensions: extensions.map(String::from).into(),
            images: true,
            warp_width: 1,
            sub_group_widths: if dialect == Dialect::OpenCl {
                vec![]
            } else {
                vec![SUB_GROUP_ITEMS as usize]
            },
            max_block_items: 1024,
            cuda_architecture: 70,
            driver: Driver::Other,
            rounds_division: true,
            loads_eagerly: false,
        }
    }

    /// The width of the sub-groups of a program that requires none.
    pub fn sub_group_width(&self) -> usize {
        let widths = self.sub_group_widths.iter().copied();
        widths
            .filter(|&width| width.is_power_of_two() && width <= SUB_GROUP_ITEMS as usize)
            .max()
            .unwrap_or(1)
    }

    pub(crate) fn is_nvidia_opencl(&self) -> bool {
        self.dialect == Dialect::OpenCl && self.has("cl_nv_compiler_options")
    }

    /// The narrowest type whose quotients and square roots are close enough to round to a `half`.
    /// NVIDIA's OpenCL is a few steps off in `float`.
    pub(crate) fn exact_quotients(&self) -> Scalar {
        if self.is_nvidia_opencl() && self.has(FP64) { Scalar::F64 } else { Scalar::F32 }
    }

    pub(crate) fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|offered| offered == extension)
    }
}

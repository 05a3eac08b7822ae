//! The checked types of ucl, over the traits that a backend implements. Every rule lives here.
//!
//! Programs depend on the package `ucl-compute`, which finds devices and re-exports all of this as
//! `ucl`, the name that the examples use. A backend needs only this crate.

// No module imports from a later group.
#[cfg(target_os = "linux")]
mod affinity;
mod caller;
mod error;
mod file;
mod float_mode;
mod info;
mod packages;
mod size;
mod switch;
mod sync;
mod threads;
mod types;

pub mod backend;
mod trace;

mod compile;
mod order;
mod pool;
mod settings;

mod device;
mod memory;
mod program;

mod launch;
mod transfer;

mod queue;

mod display;
mod graph;
mod mirrored;
mod sandbox;

pub use backend::{Access, MemoryKind};
pub use bytemuck::{Pod, Zeroable};
pub use compile::{Cache, CacheUsage, Language, MacroValue, plain_value};
pub use device::{Device, Pool, WeakDevice};
pub use error::{Error, ErrorKind, Result};
pub use file::{FileKind, NewFile};
pub use graph::{Graph, Node, Submit};
pub use info::{Capabilities, DeviceInfo, DeviceKind, Resources};
pub use launch::{Arg, Args, BoundKernel, DynArg, Extent, Local, Null, Shape};
pub use memory::{
    Addressing, Buffer, DynBuffer, DynGuard, DynImage, Image, Managed, Matrix, MatrixView,
    MatrixViewMut, Memory, MemoryMut, Pinned, PinnedMatrix, ReadGuard, Sampler, Texture, View,
    ViewMut, WriteGuard, location,
};
pub use mirrored::{Mirrored, MirroredMatrix};
#[doc(hidden)] // For the Python package and the backends.
pub use packages::{add_package_folders, package_folders};
pub use pool::PoolUsage;
pub use program::{Kernel, MacroUse, Program, ProgramBuilder, SavedProgram, Source};
#[doc(hidden)] // For `ucl::fft`.
pub use queue::LibraryFft;
pub use queue::{
    Borrower, Event, HostElements, Lender, MemoryBuilder, Progress, Queue, QueueBuilder, RawMemory,
    Status, Timer,
};
pub use sandbox::Sandbox;
pub use settings::Settings;
pub use trace::{Profile, ProfileEntry, Trace};
#[doc(hidden)]
pub use types::description;
pub use types::description::{declaration, type_layout};
pub use types::{Cast, CastTo, DynType, data_type, vector};
pub use ucl_lang::{
    DataType, Detail, Field, Fields, Numbers, Parameter, ParameterKind, Scalar, Signature,
    TypeLayout,
};

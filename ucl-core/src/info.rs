//! Facts about a device or a kernel, as its backend reports them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What sort of processor a device is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// Another coprocessor.
    Accelerator,
    /// The host's own processor.
    Cpu,
    /// Anything else, such as a simulator.
    #[default]
    Other,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Accelerator => "accelerator",
            Self::Cpu => "cpu",
            Self::Other => "other",
        })
    }
}

/// The fixed facts about a device. Sizes are in bytes.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that opens it, such as `cuda:0`.
    pub id: String,
    /// The product's name.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// What sort of processor it is.
    pub kind: DeviceKind,
    /// Its UUID, where the driver has one. A GPU has the same under CUDA and OpenCL.
    pub uuid: Option<String>,
    /// The driver's version.
    pub driver_version: String,
    /// Its multiprocessors or cores.
    pub compute_units: usize,
    /// Its highest clock rate, or 0 if unknown.
    pub clock_mhz: u32,
    /// All of its memory.
    pub total_memory: u64,
    /// The largest single allocation.
    pub max_allocation: u64,
    /// The cache in front of its memory, or 0 if unknown.
    pub memory_cache: u64,
    /// The most items in a block.
    pub max_block_items: usize,
    /// The largest block in each dimension.
    pub max_block: [usize; 3],
    /// The most blocks in each dimension.
    pub max_grid: [usize; 3],
    /// The most local memory, static and dynamic together, that a block can have.
    pub max_local_memory: usize,
    /// The largest buffer that a `__constant` parameter takes.
    pub max_constant_memory: u64,
    /// The most elements in a texture, or 0 if it has no images.
    pub max_texture: usize,
    /// The largest width and height of an image.
    pub max_image: [usize; 2],
    /// The largest width, height and depth of an image of three dimensions.
    pub max_image_3d: [usize; 3],
    /// How many items run in lockstep, or 1.
    pub warp_width: usize,
    /// The items in a whole sub-group, unless a kernel requires another width.
    pub sub_group_width: usize,
    /// Under CUDA its compute capability, as 90 for `sm_90`. Elsewhere 0.
    pub cuda_architecture: usize,
    /// Whether kernels can use `double`.
    pub fp64: bool,
    /// Whether its memory is the host's.
    pub shares_host_memory: bool,
    /// Its optional abilities.
    pub capabilities: Capabilities,
}

impl DeviceInfo {
    /// The backend's name: the part of the id before the colon.
    pub fn backend(&self) -> &str {
        self.id.split(':').next().unwrap_or_default()
    }

    /// Sets `uuid` from a driver's bytes, in the form that all backends give it.
    pub fn set_uuid(&mut self, bytes: [u8; 16]) {
        let hex = format!("{:032x}", u128::from_be_bytes(bytes));
        self.uuid =
            Some([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"));
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id, self.name)
    }
}

/// What a device can do beyond the basics. A call that needs a missing ability gives an error.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Capabilities {
    /// It has managed memory.
    pub managed_memory: bool,
    /// The host can reach managed memory while the device works on other memory.
    pub managed_host_access: bool,
    /// Kernels can read and write textures and images.
    pub images: bool,
    /// Programs have variables that the host can look up by name.
    pub program_variables: bool,
    /// Another library's queues can be wrapped, and ours handed out.
    pub raw_queues: bool,
    /// The driver replays a graph as a whole, which is faster than its commands one by one.
    pub native_graphs: bool,
    /// Queues can write disjoint parts of one buffer at the same time.
    pub concurrent_parts: bool,
    /// A block that has started keeps running while others wait for it.
    pub block_progress: bool,
}

/// What a compiled kernel needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resources {
    /// Registers per item, where the driver tells.
    pub registers: Option<usize>,
    /// Bytes of local memory per block, without what a launch adds.
    pub local_memory: usize,
    /// Bytes of stack and spills per item.
    pub private_memory: usize,
    /// The most items in a block of this kernel.
    pub largest_block: usize,
}

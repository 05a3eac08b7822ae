//! Listing, opening and describing devices.

use std::ffi::c_char;

use ucl::{Cache, Device, DeviceInfo, DeviceKind, Pool, Result, Settings};

use crate::crossing::{Strings, describe, flags, give, list, path_at, read_struct, text_if_any};
use crate::handle::{Kind, Object, get, get_if_any, make};
use crate::status::{call, ucl_status};
use crate::trace::ucl_trace;

/// A GPU, another coprocessor or the CPU.
pub struct ucl_device(pub(crate) Device);

impl Object for ucl_device {
    const KIND: Kind = Kind::Device;
}

/// A kind of device: none of those below, such as a simulator.
pub const UCL_KIND_OTHER: u32 = 0;
/// A graphics processor.
pub const UCL_KIND_GPU: u32 = 1;
/// Another coprocessor.
pub const UCL_KIND_ACCELERATOR: u32 = 2;
/// The host's own processor.
pub const UCL_KIND_CPU: u32 = 3;

/// An ability of a device: kernels can use `double`.
pub const UCL_HAS_FP64: u32 = 1;
/// Its memory is the host's.
pub const UCL_HAS_HOST_MEMORY: u32 = 2;
/// It has managed memory.
pub const UCL_HAS_MANAGED_MEMORY: u32 = 4;
/// The host can reach managed memory while the device works on other memory.
pub const UCL_HAS_MANAGED_HOST_ACCESS: u32 = 8;
/// Kernels can read and write textures and images.
pub const UCL_HAS_IMAGES: u32 = 16;
/// ucl_program_variable works.
pub const UCL_HAS_PROGRAM_VARIABLES: u32 = 32;
/// Another library's queues can be wrapped, and ours handed out.
pub const UCL_HAS_RAW_QUEUES: u32 = 64;
/// The driver replays a graph as a whole.
pub const UCL_HAS_NATIVE_GRAPHS: u32 = 128;
/// Queues can write disjoint parts of one buffer at the same time.
pub const UCL_HAS_CONCURRENT_PARTS: u32 = 256;
/// A block that has started keeps running while others wait for it.
pub const UCL_HAS_BLOCK_PROGRESS: u32 = 512;

/// The fixed facts about a device. Memory is in bytes. Its strings last as long as the process.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_device_info {
    /// sizeof(ucl_device_info)
    pub size: usize,
    /// The name that opens it, such as "cuda:0".
    pub id: *const c_char,
    /// "cuda", "opencl" or "host".
    pub backend: *const c_char,
    /// The product's name.
    pub name: *const c_char,
    /// Its maker.
    pub vendor: *const c_char,
    /// Its UUID, or "". A GPU has the same under CUDA and OpenCL.
    pub uuid: *const c_char,
    /// The driver's version.
    pub driver_version: *const c_char,
    /// A UCL_KIND_ constant.
    pub kind: u32,
    /// UCL_HAS_ flags.
    pub abilities: u32,
    /// Its multiprocessors or cores.
    pub compute_units: usize,
    /// Its highest clock rate, or 0 if unknown.
    pub clock_mhz: usize,
    /// All of its memory.
    pub total_memory: u64,
    /// The largest single allocation.
    pub max_allocation: u64,
    /// The cache in front of its memory, or 0 if unknown.
    pub memory_cache: u64,
    /// The most local memory that a block can have.
    pub max_local_memory: usize,
    /// The largest buffer that a `__constant` parameter takes.
    pub max_constant_memory: u64,
    /// The most items in a block.
    pub max_block_items: usize,
    /// The largest block in each dimension.
    pub max_block: [usize; 3],
    /// The most blocks in each dimension.
    pub max_grid: [usize; 3],
    /// The most elements in a texture.
    pub max_texture: usize,
    /// The largest width and height of an image.
    pub max_image: [usize; 2],
    /// How many items run in lockstep, or 1.
    pub warp_width: usize,
    /// The items in a whole sub-group, unless a kernel requires another width.
    pub sub_group_width: usize,
    /// Under CUDA its compute capability, as 90 for `sm_90`. Elsewhere 0.
    pub cuda_architecture: usize,
    /// The largest width, height and depth of an image of three dimensions.
    pub max_image_3d: [usize; 3],
}

impl ucl_device_info {
    fn of(info: &DeviceInfo) -> Self {
        static STRINGS: Strings = Strings::new();
        let able = info.capabilities;
        let abilities = [
            (info.fp64, UCL_HAS_FP64),
            (info.shares_host_memory, UCL_HAS_HOST_MEMORY),
            (able.managed_memory, UCL_HAS_MANAGED_MEMORY),
            (able.managed_host_access, UCL_HAS_MANAGED_HOST_ACCESS),
            (able.images, UCL_HAS_IMAGES),
            (able.program_variables, UCL_HAS_PROGRAM_VARIABLES),
            (able.raw_queues, UCL_HAS_RAW_QUEUES),
            (able.native_graphs, UCL_HAS_NATIVE_GRAPHS),
            (able.concurrent_parts, UCL_HAS_CONCURRENT_PARTS),
            (able.block_progress, UCL_HAS_BLOCK_PROGRESS),
        ];
        Self {
            size: 0,
            id: STRINGS.keep(&info.id),
            backend: STRINGS.keep(info.backend()),
            name: STRINGS.keep(&info.name),
            vendor: STRINGS.keep(&info.vendor),
            uuid: STRINGS.keep(info.uuid.as_deref().unwrap_or_default()),
            driver_version: STRINGS.keep(&info.driver_version),
            kind: match info.kind {
                DeviceKind::Gpu => UCL_KIND_GPU,
                DeviceKind::Accelerator => UCL_KIND_ACCELERATOR,
                DeviceKind::Cpu => UCL_KIND_CPU,
                _ => UCL_KIND_OTHER,
            },
            abilities: abilities.iter().filter(|it| it.0).map(|it| it.1).sum(),
            compute_units: info.compute_units,
            clock_mhz: info.clock_mhz as usize,
            total_memory: info.total_memory,
            max_allocation: info.max_allocation,
            memory_cache: info.memory_cache,
            max_local_memory: info.max_local_memory,
            max_constant_memory: info.max_constant_memory,
            max_block_items: info.max_block_items,
            max_block: info.max_block,
            max_grid: info.max_grid,
            max_texture: info.max_texture,
            max_image: info.max_image,
            max_image_3d: info.max_image_3d,
            warp_width: info.warp_width,
            sub_group_width: info.sub_group_width,
            cuda_architecture: info.cuda_architecture,
        }
    }
}

/// A flag of ucl_settings: the checking mode, as with UCL_CHECK=1.
pub const UCL_OPEN_CHECKING: u32 = 1;
/// No cache of compiled programs.
pub const UCL_OPEN_NO_CACHE: u32 = 2;
/// Ignore what the environment says of checking, traces, the cache and threads.
pub const UCL_OPEN_PLAIN: u32 = 4;
/// Every program is built with UCL_BUILD_CHECKED, as with UCL_CHECK=bounds. No launch waits.
pub const UCL_OPEN_CHECKING_BOUNDS: u32 = 8;
/// Each buffer is an exact allocation of the driver's, as with UCL_POOL=0, for other tools to check.
pub const UCL_OPEN_NO_POOL: u32 = 16;

/// The modes of a device. What is 0 stays as the environment says.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_settings {
    /// sizeof(ucl_settings)
    pub size: usize,
    /// UCL_OPEN_ flags.
    pub flags: u32,
    /// The most threads of the CPU that work at once, up to 4096.
    pub threads: u32,
    /// Where to record its work.
    pub trace: *mut ucl_trace,
    /// Where to keep compiled programs.
    pub cache_folder: *const c_char,
}

/// What a pool holds, in bytes. Released memory returns to its pool.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_pool_usage {
    /// sizeof(ucl_pool_usage)
    pub size: usize,
    /// In buffers that are alive.
    pub in_use: u64,
    /// Held from the driver beyond that.
    pub cached: u64,
    /// The most that was ever in use.
    pub peak: u64,
}

unsafe fn name_or_default<'a>(name: *const c_char) -> Result<&'a str> {
    Ok(text_if_any(name, "the device's name")?.unwrap_or("default"))
}

/// Counts devices, and describes up to `capacity` of them, without opening any.
///
/// With `like` NULL these are all. Else they are those among which to share out work: the one that
/// ucl_open would choose and, unless `like` is an id, the others of its backend, kind and vendor.
/// If there is none, the error says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_devices(
    like: *const c_char,
    infos: *mut ucl_device_info,
    capacity: usize,
    count: Option<&mut usize>,
) -> ucl_status {
    list(infos, capacity, count, || {
        let like = text_if_any(like, "the device's name")?;
        let all = like.map_or_else(|| Ok(ucl::devices()), ucl::devices_like)?;
        Ok(all.iter().map(ucl_device_info::of).collect())
    })
}

/// Opens a device by its id ("cuda:0"), the best of a backend ("opencl") or the "best" of all. NULL
/// and "default" mean what UCL_DEVICE names, or else the best. One that is open already is shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_open(
    name: *const c_char,
    device: Option<&mut *mut ucl_device>,
) -> ucl_status {
    make(device, || ucl::open(name_or_default(name)?).map(ucl_device))
}

/// Opens a separate device with its own settings. It shares no buffers with any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_open_with(
    name: *const c_char,
    settings: *const ucl_settings,
    device: Option<&mut *mut ucl_device>,
) -> ucl_status {
    make(device, || {
        let wanted = read_struct(settings)?;
        let checks = UCL_OPEN_CHECKING | UCL_OPEN_CHECKING_BOUNDS | UCL_OPEN_NO_POOL;
        let has = flags(wanted.flags, checks | UCL_OPEN_NO_CACHE | UCL_OPEN_PLAIN)?;
        let mut settings =
            if has(UCL_OPEN_PLAIN) { Settings::plain() } else { Settings::from_environment()? };
        if has(UCL_OPEN_CHECKING) {
            settings = settings.checking(true);
        }
        if has(UCL_OPEN_CHECKING_BOUNDS) {
            settings = settings.checking_bounds(true);
        }
        if has(UCL_OPEN_NO_POOL) {
            settings = settings.pooling(false);
        }
        if wanted.threads != 0 {
            settings = settings.threads(wanted.threads as usize);
        }
        if let Some(trace) = get_if_any(wanted.trace)? {
            settings = settings.trace(trace.trace.clone());
        }
        if has(UCL_OPEN_NO_CACHE) {
            settings = settings.cache(None);
        } else if !wanted.cache_folder.is_null() {
            settings = settings.cache(Cache::new(path_at(wanted.cache_folder)?));
        }
        ucl::open_with(name_or_default(name)?, settings).map(ucl_device)
    })
}

/// Its name, limits and abilities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_device_describe(
    device: *mut ucl_device,
    info: *mut ucl_device_info,
) -> ucl_status {
    describe(info, || Ok(ucl_device_info::of(get(device)?.0.info())))
}

/// Waits for the work so far on all its queues.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_device_finish(device: *mut ucl_device) -> ucl_status {
    call(|| get(device)?.0.finish())
}

/// The bytes that are free on it now, not counting what its pool has cached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_device_free_memory(
    device: *mut ucl_device,
    bytes: Option<&mut u64>,
) -> ucl_status {
    give(bytes, || get(device)?.0.free_memory())
}

/// Whether ucl_buffer_copy brings the memory of `other` here without going through the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_device_copies_directly_from(
    device: *mut ucl_device,
    other: *mut ucl_device,
    is_direct: Option<&mut i32>,
) -> ucl_status {
    give(is_direct, || get(device)?.0.copies_directly_from(&get(other)?.0).map(i32::from))
}

unsafe fn pool(device: *mut ucl_device, is_pinned: i32) -> Result<Pool> {
    get(device).map(|it| if is_pinned == 0 { it.0.pool() } else { it.0.pinned_pool() })
}

/// What its pool of device memory holds, or if `is_pinned` is not 0, its pool of pinned memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_pool_describe(
    device: *mut ucl_device,
    is_pinned: i32,
    usage: *mut ucl_pool_usage,
) -> ucl_status {
    describe(usage, || {
        let usage = pool(device, is_pinned)?.usage();
        Ok(ucl_pool_usage { size: 0, in_use: usage.in_use, cached: usage.cached, peak: usage.peak })
    })
}

/// Caps the bytes that a pool has in use and cached together. 0 lifts the cap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_pool_set_limit(
    device: *mut ucl_device,
    is_pinned: i32,
    bytes: u64,
) -> ucl_status {
    call(|| pool(device, is_pinned)?.set_limit((bytes > 0).then_some(bytes)))
}

/// Gives what a pool has cached back to the driver, for another library to use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_pool_trim(device: *mut ucl_device, is_pinned: i32) -> ucl_status {
    call(|| pool(device, is_pinned)?.trim())
}

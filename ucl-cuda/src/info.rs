//! Listing the devices, and their fixed facts.

use std::ffi::CStr;

use ucl_core::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};

use crate::driver::without_context;
use crate::sys::CUdevice;
use crate::sys::CUdevice_attribute::*;

/// What this backend needs to know beyond [`DeviceInfo`].
pub(crate) struct Facts {
    pub(crate) device: CUdevice,
    /// 90 for `sm_90`.
    pub(crate) architecture: u32,
    /// The newest CUDA that the driver runs, as (major, minor).
    pub(crate) version: (u32, u32),
    /// The largest distance between rows that one copy takes.
    pub(crate) max_pitch: usize,
}

pub(crate) fn count() -> Result<usize> {
    let driver = without_context()?;
    // SAFETY: neither call has preconditions.
    let count = unsafe { call!(driver.cuInit(0)).and_then(|()| get!(driver.cuDeviceGetCount())) }?;
    let (major, minor) = version()?;
    if major < 12 {
        let message = format!("the driver is for CUDA {major}.{minor}; install 525 or later");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    if count <= 0 {
        return Err(Error::new(ErrorKind::Unavailable, "NVIDIA's driver finds no GPU"));
    }
    Ok(count as usize)
}

fn version() -> Result<(u32, u32)> {
    let driver = without_context()?;
    // SAFETY: the call has no preconditions.
    let version = unsafe { get!(driver.cuDriverGetVersion()) }? as u32;
    Ok((version / 1000, version % 1000 / 10))
}

pub(crate) fn describe(index: usize) -> Result<(DeviceInfo, Facts)> {
    let (driver, mut name) = (without_context()?, [0_u8; 256]);
    // SAFETY: the driver checks the index, and the name has more room than it is told.
    let (device, identity, memory) = unsafe {
        let device = get!(driver.cuDeviceGet(index as i32))?;
        call!(driver.cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        (device, get!(driver.cuDeviceGetUuid_v2(device)), get!(driver.cuDeviceTotalMem_v2(device))?)
    };
    // SAFETY: the driver gave this device.
    let ask =
        |name| unsafe { get!(driver.cuDeviceGetAttribute(name, device)) }.map(|it| it as usize);
    let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let facts = Facts {
        device,
        architecture: (10 * major + ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?) as u32,
        version: version()?,
        max_pitch: ask(CU_DEVICE_ATTRIBUTE_MAX_PITCH)?,
    };

    let mut info = DeviceInfo::default();
    info.id = format!("cuda:{index}");
    info.name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
    info.vendor = "NVIDIA Corporation".to_owned();
    info.kind = DeviceKind::Gpu;
    if let Ok(identity) = identity {
        info.set_uuid(identity.bytes.map(|byte| byte.to_ne_bytes()[0]));
    }
    info.driver_version = format!("CUDA {}.{}", facts.version.0, facts.version.1);
    info.compute_units = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
    info.clock_mhz = (ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(0) / 1000) as u32;
    info.total_memory = memory as u64;
    info.max_allocation = info.total_memory;
    info.memory_cache = ask(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as u64;
    info.max_block_items = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
    info.max_block = [
        ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
        ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
        ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
    ];
    info.max_grid = [
        ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
        ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
    ];
    info.max_local_memory = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
        .max(ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?);
    // A `__constant` parameter is an ordinary pointer here.
    info.max_constant_memory = info.total_memory;
    // The attribute is deprecated, and every GPU that CUDA 12 runs on has at least this.
    info.max_texture = ask(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH).unwrap_or(1 << 27);
    info.max_image = [
        ask(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH)?,
        ask(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT)?,
    ];
    info.max_image_3d = [
        ask(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH)?,
        ask(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT)?,
        ask(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)?,
    ];
    info.warp_width = ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;
    info.sub_group_width = info.warp_width;
    info.cuda_architecture = facts.architecture as usize;
    info.fp64 = true;

    let can = &mut info.capabilities;
    can.managed_memory = ask(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)? != 0;
    can.managed_host_access = ask(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0;
    can.images = true;
    can.program_variables = true;
    can.raw_queues = true;
    can.native_graphs = true;
    can.concurrent_parts = true;
    can.block_progress = true;
    info.shares_host_memory = can.managed_host_access && ask(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0;
    Ok((info, facts))
}

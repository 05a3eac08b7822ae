//! Listing the devices, and their fixed facts.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

use opencl_sys::*;
use ucl_core::backend::{Dialect, Driver, Shared, Target, on_own_thread};
use ucl_core::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};

use crate::driver::Answer;
use crate::environment;
use crate::error::status;

const NVIDIA: u32 = 0x10de;

/// A place in the list: a device, or a platform that failed.
pub(crate) struct Listed {
    pub(crate) info: DeviceInfo,
    pub(crate) facts: Result<Facts>,
}

/// What this backend needs to know beyond [`DeviceInfo`].
pub(crate) struct Facts {
    pub(crate) platform: Shared,
    pub(crate) device: Shared,
    /// The names and versions of the platform, device and driver.
    pub(crate) identity: String,
    pub(crate) extensions: Vec<String>,
    pub(crate) version: (u32, u32),
    pub(crate) nvidia: bool,
    /// PoCL on the CPU, where a buffer is host memory that stays in place.
    pub(crate) pocl_cpu: bool,
    pub(crate) driver: Driver,
    /// Oclgrind, which is not thread-safe, and runs the work on each thread that flushes or waits.
    pub(crate) simulator: bool,
    pub(crate) little_endian: bool,
    pub(crate) svm: bool,
    pub(crate) exact_division: bool,
    pub(crate) part_alignment: usize,
}

impl Facts {
    pub(crate) fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }

    /// What portable source may assume about the device.
    pub(crate) fn target(&self, info: &DeviceInfo) -> Target {
        let mut target = Target::new(Dialect::OpenCl);
        target.extensions = self.extensions.clone();
        target.images = info.capabilities.images;
        target.warp_width = info.warp_width;
        target.max_block_items = info.max_block_items;
        target.rounds_division = self.exact_division;
        target.driver = self.driver;
        target.loads_eagerly = self.driver == Driver::Rusticl && info.kind == DeviceKind::Cpu;
        if self.nvidia {
            target.sub_group_widths = vec![info.warp_width];
        } else if self.has("cl_intel_subgroups") && !self.pocl_cpu {
            // PoCL's sub-groups give wrong values when they take different paths, or are partial.
            let widths = ask(self.device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
            let widths = widths.map(Answer::value::<[usize; 8]>).unwrap_or_default();
            target.sub_group_widths = widths.into_iter().filter(|&width| width > 0).collect();
        }
        target
    }

    pub(crate) fn free_memory(&self) -> Option<u64> {
        let told = self.has("cl_amd_device_attribute_query");
        let kibibytes = told.then(|| ask(self.device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD))?.ok()?;
        Some(kibibytes.value::<usize>() as u64 * 1024)
    }
}

/// Asks once: loaders fix their platforms at the first call, and some crash if two make it at once.
pub(crate) fn list() -> Result<&'static [Listed]> {
    static LIST: OnceLock<Result<Vec<Listed>>> = OnceLock::new();
    // A driver for the CPU starts its threads now, and they take after the one that calls it.
    LIST.get_or_init(|| on_own_thread(list_platforms)).as_deref().map_err(Error::clone)
}

fn list_platforms() -> Result<Vec<Listed>> {
    let platforms = environment::keeping(environment::LISTS, || {
        // SAFETY: `objects` passes room for `room` platforms.
        objects(|room, out, count| unsafe { call!(clGetPlatformIDs(room, out, count)) })
    })?;
    let mut list = Vec::new();
    for platform in platforms {
        // SAFETY: the loader listed this platform.
        let text = |name| unsafe { query!(clGetPlatformInfo(platform.0, name)) }.map(Answer::text);
        let name = text(CL_PLATFORM_NAME).unwrap_or_else(|_| "an OpenCL platform".to_owned());
        let label = format!("{name} {}", text(CL_PLATFORM_VERSION).unwrap_or_default());
        // SAFETY: as above, with room for `room` devices.
        let devices = objects(|room, out, count| unsafe {
            call!(clGetDeviceIDs(platform.0, CL_DEVICE_TYPE_ALL, room, out, count))
        });
        match devices {
            Ok(devices) => list.extend(devices.into_iter().map(|device| {
                describe(platform, &label, device).unwrap_or_else(|error| failing(&name, error))
            })),
            Err(error) => list.push(failing(&name, error)),
        }
    }
    for (index, listed) in list.iter_mut().enumerate() {
        listed.info.id = format!("opencl:{index}");
    }
    match list.first() {
        None => Err(Error::new(
            ErrorKind::Unavailable,
            "no OpenCL platform has a device; install your GPU's OpenCL driver, or PoCL for the CPU",
        )),
        Some(Listed { facts: Err(error), .. }) if list.iter().all(|it| it.facts.is_err()) => {
            Err(error.clone())
        }
        Some(_) => Ok(list),
    }
}

fn objects(ask: impl Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>) -> Result<Vec<Shared>> {
    let mut count = 0;
    if let Err(error) = ask(0, null_mut(), &raw mut count) {
        let none = matches!(status(&error), Some(CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND));
        return if none { Ok(Vec::new()) } else { Err(error) };
    }
    let mut found = vec![null_mut(); count as usize];
    if count > 0 {
        ask(count, found.as_mut_ptr(), null_mut())?;
    }
    Ok(found.into_iter().map(Shared).collect())
}

fn failing(platform: &str, error: Error) -> Listed {
    let mut info = DeviceInfo::default();
    info.name = format!("{platform}, which is failing");
    Listed { info, facts: Err(error.about(platform)) }
}

fn ask(device: Shared, name: cl_device_info) -> Result<Answer> {
    // SAFETY: a platform listed this device, and such a device is never released.
    unsafe { query!(clGetDeviceInfo(device.0, name)) }
}

fn describe(platform: Shared, label: &str, device: Shared) -> Result<Listed> {
    let text = |name| ask(device, name).map(Answer::text);
    let int = |name| ask(device, name).map(Answer::value::<u32>);
    let long = |name| ask(device, name).map(Answer::value::<u64>);
    let size = |name| ask(device, name).map(Answer::value::<usize>);

    let mut info = DeviceInfo::default();
    info.name = text(CL_DEVICE_NAME)?;
    info.vendor = text(CL_DEVICE_VENDOR)?;
    info.driver_version = text(CL_DRIVER_VERSION)?;
    // A simulator claims every type at once.
    info.kind = match long(CL_DEVICE_TYPE)? & !CL_DEVICE_TYPE_DEFAULT {
        CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
        CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
        CL_DEVICE_TYPE_ACCELERATOR => DeviceKind::Accelerator,
        _ => DeviceKind::Other,
    };
    let version = version(&text(CL_DEVICE_VERSION)?).unwrap_or((1, 2));
    let driver = driver(label, &info)?;
    let mut extensions =
        Vec::from_iter(text(CL_DEVICE_EXTENSIONS)?.split_whitespace().map(String::from));
    // On the CPU, rusticl's `double` is an experiment whose math is far off.
    let is_experiment = driver == Driver::Rusticl && info.kind == DeviceKind::Cpu;
    extensions.retain(|name| !(is_experiment && name == "cl_khr_fp64"));
    let facts = Facts {
        platform,
        device,
        identity: format!("{label}, {}, {}", info.name, info.driver_version),
        extensions,
        version,
        nvidia: int(CL_DEVICE_VENDOR_ID)? == NVIDIA && label.starts_with("NVIDIA"),
        pocl_cpu: driver == Driver::PoclCpu,
        driver,
        simulator: label.starts_with("Oclgrind"),
        little_endian: int(CL_DEVICE_ENDIAN_LITTLE)? != 0,
        svm: version >= (2, 0)
            && has!(clSVMAlloc)
            && long(CL_DEVICE_SVM_CAPABILITIES).is_ok_and(|bits| bits != 0),
        exact_division: long(CL_DEVICE_SINGLE_FP_CONFIG)? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
            != 0,
        part_alignment: (int(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8).next_power_of_two(),
    };

    if facts.has("cl_khr_device_uuid")
        && let Ok(answer) = ask(device, CL_DEVICE_UUID_KHR)
    {
        info.set_uuid(answer.value());
    }
    info.compute_units = int(CL_DEVICE_MAX_COMPUTE_UNITS)? as usize;
    info.clock_mhz = int(CL_DEVICE_MAX_CLOCK_FREQUENCY)?;
    info.total_memory = long(CL_DEVICE_GLOBAL_MEM_SIZE)?;
    info.max_allocation = long(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    info.max_block_items = size(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    info.max_block = ask(device, CL_DEVICE_MAX_WORK_ITEM_SIZES)?.value();
    // OpenCL has no query for this. Drivers count blocks in 32 bits, and NVIDIA's GPUs in fewer.
    let most = i32::MAX as usize;
    info.max_grid = if facts.nvidia { [most, 65_535, 65_535] } else { [most; 3] };
    info.max_local_memory = long(CL_DEVICE_LOCAL_MEM_SIZE)? as usize;
    info.memory_cache = long(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE).unwrap_or(0);
    info.max_constant_memory = long(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?;
    // Rusticl loses rows of an image that it copies, and samples the border wrongly.
    let images = int(CL_DEVICE_IMAGE_SUPPORT)? != 0 && driver != Driver::Rusticl;
    if images {
        info.max_texture = size(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE).unwrap_or(0);
        info.max_image = [size(CL_DEVICE_IMAGE2D_MAX_WIDTH)?, size(CL_DEVICE_IMAGE2D_MAX_HEIGHT)?];
        let limits = [
            CL_DEVICE_IMAGE3D_MAX_WIDTH,
            CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_DEPTH,
        ];
        info.max_image_3d = limits.map(|limit| size(limit).unwrap_or(0));
    }
    let warp = [
        ("cl_nv_device_attribute_query", CL_DEVICE_WARP_SIZE_NV),
        ("cl_amd_device_attribute_query", CL_DEVICE_WAVEFRONT_WIDTH_AMD),
    ];
    let warp = warp.iter().filter(|(name, _)| facts.has(name)).find_map(|&(_, key)| int(key).ok());
    info.warp_width = warp.unwrap_or(1).max(1) as usize;
    info.fp64 = facts.has("cl_khr_fp64");
    info.shares_host_memory = int(CL_DEVICE_HOST_UNIFIED_MEMORY).is_ok_and(|shared| shared != 0);

    let can = &mut info.capabilities;
    can.managed_memory = facts.svm || info.shares_host_memory;
    can.managed_host_access = can.managed_memory;
    can.images = images;
    can.raw_queues = true;
    can.program_variables = true;
    can.block_progress = facts.nvidia;
    info.sub_group_width = facts.target(&info).sub_group_width();
    Ok(Listed { info, facts: Ok(facts) })
}

/// Tells a driver by its platform's `label`, and refuses one that cannot be trusted.
fn driver(label: &str, info: &DeviceInfo) -> Result<Driver> {
    let on_cpu = |name| info.kind == DeviceKind::Cpu && label.starts_with(name);
    if on_cpu("Portable Computing Language") {
        Ok(Driver::PoclCpu)
    } else if on_cpu("Intel(R) ") {
        Ok(Driver::IntelCpu)
    } else if !label.starts_with("rusticl") {
        Ok(Driver::Other)
    } else if version(&info.driver_version) >= Some((26, 1)) {
        Ok(Driver::Rusticl)
    } else {
        let message = format!(
            "Mesa {} may lose the fields of a struct that a kernel copies; install Mesa 26.1 or \
             later, or use another device",
            info.driver_version
        );
        Err(Error::new(ErrorKind::Unavailable, message))
    }
}

/// Reads the first `<major>.<minor>`, as in `OpenCL 3.0 PoCL` or `26.1.6-1`.
fn version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
    numbers.next().zip(numbers.next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rusticl_is_refused_before_mesa_26_1() {
        let of = |version: &str| {
            let mut info = DeviceInfo::default();
            info.driver_version = version.into();
            driver("rusticl OpenCL 3.0", &info).ok()
        };
        let (old, new) = (["25.0.7-2+deb13u1", "26.0.8", ""], ["26.1.6-1~bpo13+1", "27.0.0"]);
        assert_eq!((old.map(of), new.map(of)), ([None; 3], [Some(Driver::Rusticl); 2]));
    }
}

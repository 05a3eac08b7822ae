//! Facts about this machine's processor and memory.

use std::sync::LazyLock;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, System};
use ucl_core::backend::{Dialect, Target, cores};
use ucl_core::{DeviceInfo, DeviceKind};

/// As on GPUs, so that a launch that works here works there.
pub(crate) const MAX_BLOCK: usize = 1024;

/// The fixed facts about `host:0`.
pub(crate) fn info() -> &'static DeviceInfo {
    static INFO: LazyLock<DeviceInfo> = LazyLock::new(describe);
    &INFO
}

fn describe() -> DeviceInfo {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    let cpu = system.cpus().first();
    let brand = cpu.map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());

    let mut info = DeviceInfo::default();
    info.id = "host:0".into();
    info.name = brand.unwrap_or(std::env::consts::ARCH).into();
    info.vendor = cpu.map_or("", |cpu| cpu.vendor_id()).into();
    info.kind = DeviceKind::Cpu;
    info.driver_version = env!("CARGO_PKG_VERSION").into();
    info.compute_units = cores::share();
    info.clock_mhz = clock_mhz().unwrap_or(0);
    info.total_memory = memory().total;
    info.max_allocation = info.total_memory;
    info.max_block_items = MAX_BLOCK;
    info.max_block = [MAX_BLOCK; 3];
    info.max_grid = [usize::MAX / MAX_BLOCK; 3];
    info.max_local_memory = 256 << 10;
    info.max_constant_memory = info.total_memory;
    info.max_texture = i32::MAX as usize;
    info.max_image = [1 << 16; 2];
    info.max_image_3d = [1 << 16; 3];
    info.warp_width = 1;
    info.sub_group_width = Target::new(Dialect::Host).sub_group_width();
    info.fp64 = true;
    info.shares_host_memory = true;
    info.capabilities.managed_memory = true;
    info.capabilities.managed_host_access = true;
    info.capabilities.images = true;
    info.capabilities.program_variables = true;
    info.capabilities.concurrent_parts = true;
    info.capabilities.block_progress = true;
    info
}

/// sysinfo would give the rate of the moment, and take long over it on a machine of many cores.
#[cfg(target_os = "linux")]
fn clock_mhz() -> Option<u32> {
    use std::fs::read_to_string;
    if let Ok(khz) = read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq") {
        return Some(khz.trim().parse::<u32>().ok()? / 1000);
    }
    let cpus = read_to_string("/proc/cpuinfo").ok()?;
    let line = cpus.lines().find(|line| line.starts_with("cpu MHz"))?;
    line.split([':', '.']).nth(1)?.trim().parse().ok()
}

#[cfg(not(target_os = "linux"))]
fn clock_mhz() -> Option<u32> {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing().with_frequency());
    system.cpus().first()?.frequency().try_into().ok()
}

/// Bytes of memory, within a container's limit.
pub(crate) struct Memory {
    pub total: u64,
    pub free: u64,
}

pub(crate) fn memory() -> Memory {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let total = match system.total_memory() {
        // Unknown, as without /proc: leave refusals to the allocator.
        0 => return Memory { total: isize::MAX as u64, free: isize::MAX as u64 },
        all => system.cgroup_limits().map_or(all, |limits| limits.total_memory.min(all)),
    };
    Memory { total, free: system.available_memory().min(total) }
}

/// Among the features of a [`processor`] whose list has all that a compiler uses unasked.
const WHOLE_LIST: &str = "listed";

/// Names what code optimised for this processor may rely on: its model, system and features.
pub(crate) fn processor() -> &'static str {
    use std::env::consts::{ARCH, OS};
    static NAME: LazyLock<String> =
        LazyLock::new(|| format!("{} ({ARCH} {OS} {})", info().name, features().join(" ")));
    &NAME
}

/// What code for the [`processor`] `there` may need, and the one `here` lacks.
pub(crate) fn lacking<'a>(there: &'a str, here: &str) -> Vec<&'a str> {
    fn parts(processor: &str) -> (&str, Vec<&str>) {
        let (model, rest) = processor.rsplit_once(" (").unwrap_or((processor, ""));
        (model, rest.trim_end_matches(')').split_whitespace().collect())
    }
    let ((model, mut needed), (own_model, present)) = (parts(there), parts(here));
    // The model stands in for the features that are not listed.
    if model != own_model && !needed.contains(&WHOLE_LIST) {
        return vec![model];
    }
    needed.retain(|feature| *feature != WHOLE_LIST && !present.contains(feature));
    needed
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! detected {
    ($detect:ident: $($name:tt)*) => {
        [$(std::arch::$detect!($name).then_some($name)),*].into_iter().flatten()
    };
}

#[cfg(target_arch = "x86_64")]
fn features() -> Vec<String> {
    use std::arch::x86_64::__cpuid_count;
    let named = detected!(is_x86_feature_detected:
        "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "bmi1" "bmi2" "adx" "movbe" "tbm"
        "f16c" "fma" "avx" "avx2" "gfni" "avx512f" "avx512cd" "avx512bw" "avx512dq" "avx512vl"
        "avx512ifma" "avx512vbmi" "avx512vbmi2" "avx512vnni" "avx512bitalg" "avx512vpopcntdq"
        "avx512bf16" "avx512fp16" "avx512er" "avxvnni" "avxvnniint8" "avxvnniint16" "avxifma"
        "avxneconvert");
    // Rust has no names for XOP, FMA4, AVX10 and APX.
    #[allow(unused_unsafe, reason = "it is safe in later versions of Rust")]
    // SAFETY: every x86-64 processor has the instruction.
    let (amd, late) = unsafe { (__cpuid_count(0x8000_0001, 0).ecx, __cpuid_count(7, 1).edx) };
    let has_more = amd & (1 << 11 | 1 << 16) != 0
        || is_x86_feature_detected!("avx2") && late & (1 << 19 | 1 << 21) != 0;
    named.chain((!has_more).then_some(WHOLE_LIST)).map(String::from).collect()
}

#[cfg(target_arch = "aarch64")]
fn features() -> Vec<String> {
    let named = detected!(is_aarch64_feature_detected:
        "neon" "fp16" "lse" "rdm" "rcpc" "rcpc2" "dotprod" "fcma" "frintts" "i8mm" "bf16" "sha3"
        "sve" "sve2");
    let features = named.map(String::from);
    // Compilers go by the kernel's own list.
    #[cfg(target_os = "linux")]
    let features = {
        // SAFETY: it has no preconditions.
        let [low, high] =
            [libc::AT_HWCAP, libc::AT_HWCAP2].map(|it| unsafe { libc::getauxval(it) });
        let bits =
            (0..128).filter(move |bit| (u128::from(high) << 64 | u128::from(low)) >> bit & 1 != 0);
        features.chain(bits.map(|bit| format!("hwcap{bit}"))).chain([WHOLE_LIST.into()])
    };
    features.collect()
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn features() -> Vec<String> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::lacking;

    #[test]
    fn code_needs_its_features_and_its_model_only_if_they_are_not_all_listed() {
        let (old, new) = ("A (tm) (x86_64 linux avx listed)", "B (x86_64 linux avx fma listed)");
        assert!(lacking(old, new).is_empty());
        assert_eq!(lacking(new, old), ["fma"]);
        assert_eq!(lacking("B (x86_64 macos avx listed)", new), ["macos"]);
        assert_eq!(lacking("A (x86_64 linux avx)", new), ["A"]);
        assert!(lacking("B (x86_64 linux avx)", new).is_empty());
    }
}

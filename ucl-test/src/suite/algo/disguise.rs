//! The kernels for one kind of device, run on another that claims to be of that kind.

use std::sync::Arc;

use ucl::algo::{self, Bins, Compact, Op, Operator, Reduce, Scan};
use ucl::backend::{Binary, Compiler, Program};
use ucl::fft::{Fft, Method};
use ucl::{DeviceInfo, DeviceKind, Error, ErrorKind, Queue, Result, Source};

use super::{
    compact, grids, histogram, is_simulated, map, names, overflow, random, reduce, reproducible,
    scan, scatter_add, segments, sort, vectors,
};
use crate::suite::chains::inspect_early_kernels;
use crate::suite::rules::rig::bare;
use crate::wrap::{Layer, Load};
use crate::{Context, Outcome, assert_fails};

cases![
    gpu_maps_are_right,
    gpu_reductions_are_right,
    gpu_reproducible_sums_are_right,
    gpu_random_fills_are_right,
    gpu_scans_and_compaction_are_right,
    gpu_sums_are_exact_or_an_error,
    gpu_scans_and_conversions_find_what_does_not_fit,
    gpu_histograms_are_right,
    gpu_segments_are_right,
    gpu_views_are_right,
    gpu_axes_are_right,
    gpu_vectors_and_scatter_adds_are_right,
    gpu_kernels_do_not_see_the_helpers_names,
    gpu_sorts_are_right,
    kernels_for_warps_are_right,
    kernels_for_warps_compile_for_cuda,
    kernels_for_warps_start_early_and_soundly,
    cpu_kernels_are_right_on_the_simulator
];

/// With such small blocks, the last has several tiles in each chunk.
const LENGTHS: &[usize] = &[0, 1, 17, 256, 257, 5003, 300_007];

/// It may have a compiler for another machine, whose programs are built and not loaded.
struct Disguise(Option<Box<dyn Compiler>>);

const NOT_LOADED: &str = "it compiled, and cannot run here";

impl Layer for Disguise {
    fn own_compiler(&self) -> Option<&dyn Compiler> {
        self.0.as_deref()
    }

    fn load(&self, binary: &Binary, real: Load<'_>) -> Result<Arc<dyn Program>> {
        if self.0.is_none() {
            return real();
        }
        let is_ptx = !binary.code.starts_with(b"\x7fELF");
        let is_late = is_ptx && inspect_early_kernels(&binary.code).len() < binary.signatures.len();
        let message = if is_late { "it compiled, but does not start early" } else { NOT_LOADED };
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}

fn small_gpu(cx: &Context) -> Outcome<Queue> {
    gpu(cx, 8, 1)
}

fn gpu(cx: &Context, block: usize, sub_group: usize) -> Outcome<Queue> {
    disguised(cx, gpu_info(cx, block, sub_group), true)
}

fn gpu_info(cx: &Context, block: usize, sub_group: usize) -> DeviceInfo {
    let mut info = cx.info().clone();
    (info.kind, info.max_block_items, info.max_grid) = (DeviceKind::Gpu, block, [1024; 3]);
    info.sub_group_width = sub_group;
    info
}

fn disguised(cx: &Context, info: DeviceInfo, is_checked: bool) -> Outcome<Queue> {
    cx.only_on("host")?;
    Ok(bare(cx)
        .behind(Arc::new(Disguise(None)), info)
        .device(cx.settings().checking(is_checked))
        .queue()?)
}

/// Oclgrind, which finds races, gets the kernels for GPUs in every other case.
fn cpu_kernels_are_right_on_the_simulator(cx: &Context) -> Outcome {
    cx.skip_unless(is_simulated(cx), "only for Oclgrind")?;
    let mut info = cx.info().clone();
    (info.kind, info.compute_units) = (DeviceKind::Cpu, 4);
    let device = bare(cx).behind(Arc::new(Disguise(None)), info).device(cx.settings());
    // The last length makes three chunks.
    let (queue, lengths) = (device.queue()?, &[0, 17, 33_000]);
    map::check_views(&queue, lengths)?;
    reduce::check_sums(&queue, lengths)?;
    scan::check_sums(&queue, lengths)?;
    compact::check_flags(&queue, lengths)
}

fn gpu_maps_are_right(cx: &Context) -> Outcome {
    map::check_views(&small_gpu(cx)?, LENGTHS)
}

fn gpu_reductions_are_right(cx: &Context) -> Outcome {
    let queue = small_gpu(cx)?;
    reduce::check_sums(&queue, LENGTHS)?;
    reduce::check_order(&queue, LENGTHS)
}

fn gpu_reproducible_sums_are_right(cx: &Context) -> Outcome {
    reproducible::check_singles(&gpu(cx, 256, 32)?, &[0, 17, 9003])?;
    // Each of two blocks would overflow its table's cells several times. Checking that takes long.
    let mut info = small_gpu(cx)?.device().info().clone();
    info.compute_units = 1;
    let device = bare(cx).behind(Arc::new(Disguise(None)), info).device(cx.settings());
    reproducible::check_doubles(&device.queue()?, &[0, 17, 140_007])
}

fn gpu_random_fills_are_right(cx: &Context) -> Outcome {
    random::check_fills(&small_gpu(cx)?, &LENGTHS[..6])
}

fn gpu_scans_and_compaction_are_right(cx: &Context) -> Outcome {
    let queue = small_gpu(cx)?;
    scan::check_sums(&queue, LENGTHS)?;
    scan::check_order(&queue, LENGTHS)?;
    compact::check_flags(&queue, LENGTHS)
}

fn gpu_sums_are_exact_or_an_error(cx: &Context) -> Outcome {
    let queue = small_gpu(cx)?;
    overflow::check_sums::<i8>(&queue, 5002)?;
    overflow::check_sums::<u32>(&queue, 5002)?;
    overflow::check_sums::<i64>(&queue, 5002)?;
    overflow::check_dots::<i64>(&queue, 5002)
}

fn gpu_scans_and_conversions_find_what_does_not_fit(cx: &Context) -> Outcome {
    let queue = small_gpu(cx)?;
    overflow::check_scans::<i8>(&queue, 5003)?;
    overflow::check_scans::<u64>(&queue, 5003)?;
    overflow::check_conversions(&queue, 5003)
}

fn gpu_histograms_are_right(cx: &Context) -> Outcome {
    let queue = small_gpu(cx)?;
    histogram::check_keys(&queue, &[0, 257, 70_001], &[5, 66_000])?;
    histogram::check_edges(&queue, 1003)?;
    histogram::check_integer_weights(&queue, 1001, 3)
}

fn gpu_segments_are_right(cx: &Context) -> Outcome {
    let queue = gpu(cx, 64, 32)?;
    segments::check_sums(&queue, &[0, 257, 50_003])?;
    segments::check_scans(&queue, &[0, 257, 5003], true)
}

fn gpu_views_are_right(cx: &Context) -> Outcome {
    grids::check_views(&gpu(cx, 64, 32)?, &grids::SHAPES[..3])?;
    // Without checks, nothing touches the memory between the rows.
    grids::check_far_rows(&disguised(cx, gpu_info(cx, 8, 1), false)?)
}

fn gpu_axes_are_right(cx: &Context) -> Outcome {
    grids::check_axes(
        &gpu(cx, 64, 1)?,
        &[[2, 1], [301, 3], [3, 1027], [70, 65], [1, 9001], [4001, 3]],
    )
}

fn gpu_vectors_and_scatter_adds_are_right(cx: &Context) -> Outcome {
    vectors::check_lanes(&gpu(cx, 64, 32)?, &[0, 17, 5003])?;
    scatter_add::check_sums(&small_gpu(cx)?, &[9001])
}

fn gpu_kernels_do_not_see_the_helpers_names(cx: &Context) -> Outcome {
    names::check_helpers(&small_gpu(cx)?)
}

/// With no sub-groups, with warps, and as on NVIDIA's GPUs.
fn gpu_sorts_are_right(cx: &Context) -> Outcome {
    let info = |sub_group, block_progress| {
        let mut info = gpu_info(cx, 64, sub_group);
        // Tiles of 128 pairs are quick to build.
        info.max_local_memory = if sub_group == 1 { 3400 } else { 2900 };
        (info.capabilities.block_progress, info.compute_units) = (block_progress, 1);
        info
    };
    for info in [info(1, false), info(32, false), info(32, true)] {
        sort::check_pairs(&disguised(cx, info, true)?, &[100, 531], &[0x8f03_00ff])?;
    }
    // Only without checks do blocks run at once, and find the ones before them unfinished.
    sort::check_pairs(&disguised(cx, info(32, true), false)?, &[128, 129, 60_001], &[u32::MAX])
}

fn kernels_for_warps_are_right(cx: &Context) -> Outcome {
    let queue = gpu(cx, 64, 32)?;
    reduce::check_order(&queue, LENGTHS)?;
    scan::check_order(&queue, LENGTHS)?;
    compact::check_flags(&queue, LENGTHS)
}

fn kernels_for_warps_compile_for_cuda(cx: &Context) -> Outcome {
    compile_kernels_for_warps(cx, "sm_90")
}

fn kernels_for_warps_start_early_and_soundly(cx: &Context) -> Outcome {
    compile_kernels_for_warps(cx, "compute_90")
}

#[cfg_attr(not(feature = "cuda"), expect(unused_variables, reason = "there is no compiler"))]
fn compile_kernels_for_warps(cx: &Context, architecture: &str) -> Outcome {
    cx.only_on("host")?;
    cx.compile_for_cuda(&Source::from_text("__kernel void nothing(void) {}"))?;
    #[cfg(feature = "cuda")]
    let compiler = Some(ucl_cuda::compiler_for(architecture)?);
    #[cfg(not(feature = "cuda"))]
    let compiler = None;
    let mut info = cx.info().clone();
    (info.id, info.kind) = ("cuda:0".into(), DeviceKind::Gpu);
    let queue =
        &bare(cx).behind(Arc::new(Disguise(compiler)), info).device(cx.settings()).queue()?;

    let compiles =
        |outcome: Result<()>| assert_fails(outcome, ErrorKind::Unsupported, &[NOT_LOADED]);
    macro_rules! sums {
        ($($type:ty)*) => {$(
            let (x, mut sums) = (queue.zeros::<$type>(1 << 18)?, queue.zeros(1 << 18)?);
            compiles(algo::sum(queue, &x).map(drop));
            compiles(algo::dot(queue, &x, &x).map(drop));
            compiles(algo::exclusive_sum(queue, &x, &mut sums));
        )*};
    }
    sums!(u8 i32 i64 f64);
    let (x, mut bytes) = (queue.zeros::<f32>(300)?, queue.zeros::<u8>(300)?);
    let (mut random, mut doubles) = (algo::Random::new(queue, 0)?, queue.zeros::<f64>(300)?);
    compiles(random.normal(queue, &mut doubles, 0.0, 1.0));
    compiles(random.integers(queue, &mut bytes, 1..7));
    compiles(algo::reproducible_sum(queue, &doubles).map(drop));
    compiles(algo::reproducible_sum(queue, &x).map(drop));
    for (len, signal) in [(16, ucl::data_type::<f32>()), (22, ucl::data_type::<f64>())] {
        compiles(Fft::new([len]).method(Method::Portable).plan(queue, signal, 1).map(drop));
    }
    let (even, mut counts) = (Bins::Even { low: 0.0, high: 1.0 }, queue.zeros::<u64>(299)?);
    compiles(algo::histogram(queue, &x, even, &mut counts));
    compiles(algo::reduce_segments(queue, Op::ArgMax, &x, &bytes, &mut counts));
    let (mut keys, mut values) = (queue.zeros::<f64>(1 << 19)?, queue.zeros::<[u8; 12]>(1 << 19)?);
    compiles(algo::sort_pairs(queue, &mut keys, &mut values));
    let (mut vectors, mut sums) = (queue.zeros::<[i16; 3]>(300)?, queue.zeros::<[i16; 3]>(9)?);
    let mut grid = vectors.view_mut().reshape(30, 10)?;
    compiles(algo::inclusive_sum_in_place(queue, &mut grid.block_mut(.., 1..)?));
    compiles(algo::reduce_axis(queue, Op::Sum, &grid.block(.., 1..)?, 0, &mut sums));
    compiles(algo::scatter_add(queue, &x, &bytes, &mut queue.zeros(3)?));
    let helpers = names::defining_each(|name| format!("#undef {name}\n#define {name} 2\n"));
    // SAFETY: nothing runs.
    unsafe {
        let total = Reduce::<i64>::new("x", "x", Operator::sum()).with(helpers.clone());
        compiles(total.run(queue, (&x,)).map(drop));
        let sums = Scan::<u8>::new("x, y", "x", Operator::sum()).with(helpers);
        compiles(sums.inclusive(queue, (&x, &mut bytes)));
        let (indices, mut count) = (Compact::new("x", "x").keeping("i"), queue.zeros(1)?);
        // It reads again between its stores, so it may keep read-only loads instead of early starts.
        let kept = indices.run_into(queue, (&x,), &mut bytes.slice_mut(..9)?, &mut count);
        assert_fails(kept, ErrorKind::Unsupported, &["it compiled"]);
    }
    Ok(())
}

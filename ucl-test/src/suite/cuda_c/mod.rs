//! CUDA whose device code is C gives CUDA's results on every backend.

use ucl::{ErrorKind, Kernel, Local, Null, Pod, Program, Shape, Source, Zeroable};

use super::common::{check_saxpy, count, launch, with_toolkit};
use crate::{Context, Outcome, assert_fails};

cases![
    spellings_of_c_are_read,
    results_are_cudas_where_opencl_has_others,
    single_ptx_instructions_run,
    operands_with_effects_give_cudas_results,
    curand_gives_nvidias_sequences,
    clock_advances,
    gnus_short_choice_and_ranges_of_cases_are_read,
    values_arrive_with_cudas_layout,
    signatures_are_those_of_nvrtc,
    one_helper_serves_all_memories,
    extern_shared_memory_is_sized_by_the_launch,
    warps_exchange_values_in_branches_and_loops,
    volatile_lanes_are_in_lockstep,
    failed_assertion_names_its_line,
    accesses_and_races_are_checked_exactly,
    checked_references_to_shared_arrays_do_not_crash_pocl,
    kernel_in_cpp_does_not_stop_the_others_on_opencl,
];

const KERNELS: &str = include_str!("kernels.cu");

/// A failed assertion would take a GPU's context with it, so CUDA never runs these.
const FAULTY: &str = "#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __device__ int half_of(int n) { assert(n % 2 == 0); return n / 2; }
    __global__ void halve(int *x, unsigned n) {
        assert(threadIdx.x < n);
        x[threadIdx.x] = half_of(x[threadIdx.x]);
    }
    __global__ void rotate(int *x, bool waits) {
        extern __shared__ int tile[];
        cg::thread_block block = cg::this_thread_block();
        tile[block.thread_rank()] = x[block.thread_index().x];
        if (waits) cg::sync(block);
        x[threadIdx.x] = tile[(threadIdx.x + 1) % block.size()];
    }";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Particle {
    place: [f32; 3],
    padding: u32,
    speed: [f32; 4],
    is_live: u8,
    more_padding: [u8; 7],
    id: u64,
}

fn source(name: &str, text: &str) -> Source {
    Source::from_file(name).embed(name, text)
}

/// It has come through the tree, unless the device is CUDA's.
fn program(cx: &Context) -> Outcome<Program> {
    let program = cx.build_source(&source("kernels.cu", KERNELS))?;
    let is_read = program.signatures().iter().all(|kernel| kernel.portable);
    assert!(cx.is_on("cuda") || is_read, "{}", program.log());
    Ok(program)
}

fn kernel(cx: &Context, name: &str) -> Outcome<Kernel> {
    Ok(program(cx)?.kernel(name)?)
}

#[track_caller]
fn assert_facts(found: &[i32], facts: i32) {
    let line = KERNELS.lines().nth((found[1] as usize).wrapping_sub(1));
    assert_eq!((found[0], line), (facts, None));
}

fn spellings_of_c_are_read(cx: &Context) -> Outcome {
    let mut out = cx.queue().zeros::<i32>(2)?;
    launch!(cx.queue(), kernel(cx, "spellings")?, Shape::exact(1), (&mut out, 1))?;
    assert_facts(&cx.queue().download(&out)?, 12);
    check_saxpy(&kernel(cx, "saxpy")?)
}

fn results_are_cudas_where_opencl_has_others(cx: &Context) -> Outcome {
    let mut out = cx.queue().zeros::<i32>(3)?;
    launch!(cx.queue(), kernel(cx, "meaning")?, Shape::exact(1), (&mut out, 1, 32, 1e30_f32))?;
    assert_facts(&cx.queue().download(&out)?, 24);
    Ok(())
}

fn idiom(cx: &Context, name: &str) -> Outcome<Kernel> {
    let kernel = cx.build_source(&source("idioms.cu", include_str!("idioms.cu")))?.kernel(name)?;
    assert!(cx.is_on("cuda") || kernel.signature().portable, "{}", kernel.program().log());
    Ok(kernel)
}

fn single_ptx_instructions_run(cx: &Context) -> Outcome {
    let (a, b, queue) = (0x89ab_cdef_u32, 0x1234_5678_u32, cx.queue());
    let (mut out, from) = (queue.zeros::<f64>(20)?, queue.upload(&[1_u32, 2])?);
    let shape = Shape::grid(1).block(37);
    launch!(queue, idiom(cx, "instructions")?, shape, (&mut out, a, b, &from))?;
    let high = ((i64::from(a as i32) * i64::from(b)) >> 32) as u32;
    let moved = [4, 36, 0xf, 37, 0xbcd, 8, 0x1234_5ef8, 0x12ff_78ef, !(a ^ b), 0x889a_bcde];
    let computed = [high, a.wrapping_mul(b) + 7, 28, u32::MAX, 2, 0xc000_0000, 0];
    let words = moved.into_iter().chain(computed).map(f64::from);
    assert_eq!(queue.download(&out)?, Vec::from_iter(words.chain([0.25, 3.0, b.into()])));
    Ok(())
}

fn operands_with_effects_give_cudas_results(cx: &Context) -> Outcome {
    let mut out = cx.queue().zeros::<f64>(8)?;
    launch!(cx.queue(), idiom(cx, "dialect")?, Shape::exact(1), (&mut out, 0, 1e30_f32))?;
    assert_eq!(
        cx.queue().download(&out)?,
        [0.0, 0.0, u32::MAX.into(), 3.0, f32::MAX.into(), -1.0, -1.0, 4.0]
    );
    Ok(())
}

fn curand_gives_nvidias_sequences(cx: &Context) -> Outcome {
    // From cuRAND of CUDA 13.0 on an H200.
    const EXPECTED: [f64; 26] = [
        48.0,
        1952911979.0,
        0.19928261637687683,
        0.17618922058679437,
        181290318.0,
        0.7365619638616737,
        0.9670130179045248,
        1.9572925387894504,
        -0.13735871016979218,
        2.867555856704712,
        -0.3349355161190033,
        64.0,
        22313855.0,
        0.6337880492210388,
        0.7057118720840663,
        1260392296.0,
        -0.6373453442166775,
        0.9087221281223683,
        4.665740609874973,
        0.9264864921569824,
        5.378006458282471,
        2.3049933910369873,
        447002182.0,
        0.8275250792503357,
        0.6488131618505188,
        0.08673478662967682,
    ];
    let draw = with_toolkit(cx, &source("random.cu", include_str!("random.cu")))?.kernel("draw")?;
    let (mut out, mut kept) = (cx.queue().zeros::<f64>(26)?, cx.queue().zeros::<u64>(6)?);
    launch!(cx.queue(), draw, Shape::grid(1).block(1), (&mut out, ucl::Cast(&mut kept)))?;
    for (at, (found, wanted)) in cx.queue().download(&out)?.into_iter().zip(EXPECTED).enumerate() {
        // Normal numbers come from sines and logarithms.
        let bound = match at {
            5..8 | 16..19 => 1e-14,
            8..11 | 19..22 | 25 => 1e-5,
            _ => 0.0,
        };
        assert!((found - wanted).abs() <= bound, "number {at} is {found}, not {wanted}");
    }
    Ok(())
}

fn clock_advances(cx: &Context) -> Outcome {
    let text = "__global__ void wait(long long *ticks) {
            const clock_t first = clock64();
            for (int turn = 0; turn < 100000000 && *ticks < 1000; ++turn) *ticks = clock64() - first;
        }";
    let built = cx.device().program(&source("clock.cu", text)).build();
    let lacks = built.as_ref().is_err_and(|it| it.to_string().contains("is a clock"));
    cx.skip_unless(!(lacks && cx.is_on("opencl")), "its OpenCL C has no clock")?;
    let mut ticks = cx.queue().zeros::<i64>(1)?;
    launch!(cx.queue(), built?.kernel("wait")?, Shape::exact(1), (&mut ticks,))?;
    assert!(cx.queue().download(&ticks)?[0] >= 1000);
    Ok(())
}

/// NVRTC takes neither in CUDA C++, so this is portable source.
fn gnus_short_choice_and_ranges_of_cases_are_read(cx: &Context) -> Outcome {
    let text = "kernel void k(global int *x) {
            int i = get_global_id(0), next = i - 1;
            switch (i - 2) { case -2 ... 0: x[i] = next++ ?: 9; break; case 2 ... 2: x[i] = 7; }
            x[i] += 100 * (next - i);
        }";
    let mut x = cx.queue().zeros::<i32>(5)?;
    launch!(cx.queue(), cx.build(text)?.kernel("k")?, Shape::exact(5), (&mut x,))?;
    assert_eq!(cx.queue().download(&x)?, [-1, 9, 1, -100, -93]);
    Ok(())
}

fn values_arrive_with_cudas_layout(cx: &Context) -> Outcome {
    let (values, queue) = (kernel(cx, "values")?, cx.queue());
    let particle =
        Particle { speed: [0.0, 0.0, 0.0, 4.0], is_live: 1, id: 6, ..Zeroable::zeroed() };
    let (pairs, mut out) = (queue.upload(&[0.0, 0.0, 0.0, 9.0])?, queue.zeros::<f64>(9)?);
    let (one, place) = (Shape::exact(1), [0.0, 0.0, 3.0_f32]);
    launch!(
        queue,
        values,
        one,
        (1_u8, 2_u64, place, particle, 1, -8_i64, &pairs, Null, Null, Null, &mut out)
    )?;
    assert_eq!(queue.download(&out)?, [1.0, 2.0, 3.0, 4.0, 1.0, 6.0, 1.0, -8.0, 9.0]);
    let padded = ucl::vector::Float3::default();
    let wrong = launch!(
        queue,
        values,
        one,
        (1_u8, 2_u64, padded, particle, 1, 8_i64, Null, Null, Null, Null, &mut out)
    );
    assert_fails(wrong, ErrorKind::Argument, &["`place` is `float3`", "12 bytes"]);
    Ok(())
}

fn signatures_are_those_of_nvrtc(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    let (own, nvrtcs) = (program(cx)?, cx.compile_for_cuda(&source("kernels.cu", KERNELS))?);
    assert_eq!(own.signatures().len(), nvrtcs.signatures().len());
    for expected in nvrtcs.signatures() {
        let found =
            own.signatures().iter().find(|it| it.name == expected.name).expect(&expected.name);
        // On Windows, NVRTC has another name for the type of `size_t`.
        let [own, nvrtcs] = [found, expected].map(|it| {
            let text = format!("{:?}", it.parameters);
            if cfg!(windows) { text.replace("long long", "long") } else { text }
        });
        assert_eq!(own, nvrtcs, "{expected}");
        assert_eq!(found.depends_on_block, expected.depends_on_block, "{expected}");
    }
    Ok(())
}

fn one_helper_serves_all_memories(cx: &Context) -> Outcome {
    let (program, queue) = (program(cx)?, cx.queue());
    let (x, mut out) = (queue.upload(&[1.0_f32, 2.0])?, queue.zeros::<f32>(2)?);
    queue.write(&[20_000.0], &mut program.variable::<f32>("weights")?.slice_mut(2..)?)?;
    launch!(queue, program.kernel("spaces")?, Shape::grid(1).block(2), (&x, &mut out))?;
    assert_eq!(queue.download(&out)?, [3.0 + 3000.0 + 20_003.0 + 110.0 + 0.75 + 2000.0; 2]);
    assert_eq!(queue.download(&program.variable::<u64>("grid::launches")?)?, [2]);
    Ok(())
}

fn extern_shared_memory_is_sized_by_the_launch(cx: &Context) -> Outcome {
    let (reverse, queue) = (kernel(cx, "reverse")?, cx.queue());
    let (mut x, mut counts) =
        (queue.upload(&Vec::from_iter((0..10).map(f64::from)))?, queue.zeros::<i32>(10)?);
    launch!(
        queue,
        reverse,
        Shape::grid(1).block(10),
        (&mut x, &mut counts, Local::<u8>::new(120))
    )?;
    assert_eq!(queue.download(&x)?, Vec::from_iter((0..10).rev().map(f64::from)));
    assert_eq!(queue.download(&counts)?, [104; 10]);
    let bounded = launch!(queue, reverse, Shape::grid(1).block(128), (Null, Null));
    assert_fails(bounded, ErrorKind::Shape, &["128", "limit of 64"]);
    Ok(())
}

fn warps_exchange_values_in_branches_and_loops(cx: &Context) -> Outcome {
    let mut out = cx.queue().zeros::<i64>(5 * 96)?;
    launch!(cx.queue(), kernel(cx, "warps")?, Shape::grid(1).block(96), (&mut out,))?;
    let odd_thirds: i64 = (3..32).step_by(6).map(|lane| 1 << lane).sum();
    let expected = |row, item: i64| match (row, item / 32, item % 32) {
        (0, ..) => i64::from(item == 0) * 95 * 48,
        (1, ..) => {
            ((item ^ 5) << 33) + item - 2 * i64::from(item % 8 >= 2) + 1000 * (item / 16 * 16 + 3)
        }
        (2, _, lane) if lane % 3 == 0 => odd_thirds,
        (2, warp, _) => -(32 * warp + 1) - 1000 * i64::from(warp < 2),
        (3, warp, _) => (warp + 1) * (warp + 2) / 2,
        (_, warp, _) => i64::from(warp == 1),
    };
    for (row, found) in cx.queue().download(&out)?.chunks(96).enumerate() {
        assert_eq!(found, Vec::from_iter((0..96).map(|item| expected(row, item))), "row {row}");
    }
    Ok(())
}

fn volatile_lanes_are_in_lockstep(cx: &Context) -> Outcome {
    let (x, mut out) = (cx.queue().upload(&count(128))?, cx.queue().zeros::<i32>(2)?);
    launch!(cx.queue(), kernel(cx, "lockstep")?, Shape::grid(2).block(64), (&x, &mut out))?;
    assert_eq!(cx.queue().download(&out)?, [63 * 32, 63 * 32 + 64 * 64]);
    Ok(())
}

fn failed_assertion_names_its_line(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_on("cuda"), "on CUDA a failed assertion ends the context")?;
    let halve = cx.device().program(&source("faulty.cu", FAULTY)).build()?.kernel("halve")?;
    let queue = cx.queue();
    let (mut x, four) = (queue.upload(&[4, 8, 6, 12])?, Shape::grid(1).block(4));
    launch!(queue, halve, four, (&mut x, 4_u32))?;
    assert_eq!(queue.download(&x)?, [2, 4, 3, 6]);
    launch!(queue, halve, four, (&mut x, 4_u32))?;
    let odd = "faulty.cu:3: work-item (2, 0, 0) of halve failed the assertion `n % 2 == 0`";
    assert_fails(queue.finish(), ErrorKind::Fault, &[odd]);
    launch!(queue, halve, four, (Null, 0_u32))?;
    assert_fails(queue.finish(), ErrorKind::Fault, &["faulty.cu:5", "`threadIdx.x < n`"]);
    Ok(())
}

fn checked_references_to_shared_arrays_do_not_crash_pocl(cx: &Context) -> Outcome {
    cx.skip_unless(cx.is_on("opencl"), "only for opencl")?;
    let text = "__device__ void order(unsigned &a, unsigned &b, unsigned &c, unsigned &d, unsigned way) {
            unsigned t;
            if ((a > b) == way) { t = a, a = b, b = t, t = c, c = d, d = t; }
        }
        __global__ void sort(unsigned *x, unsigned n, unsigned way) {
            __shared__ unsigned keys[64], values[64];
            unsigned own = threadIdx.x;
            keys[own] = values[own] = x[own];
            for (unsigned size = 2; size <= n; size *= 2) {
                __syncthreads();
                order(keys[own], keys[own + size], values[own], values[own + size], way);
                for (unsigned by = size / 4; by > 0; by /= 2) {
                    __syncthreads();
                    if (own >= by) order(keys[own - by], keys[own], values[own - by], values[own], way);
                }
            }
            __syncthreads();
            x[own] = values[own];
        }";
    cx.build_source(&source("sort.cu", text).checked())?.kernel("sort")?;
    Ok(())
}

fn accesses_and_races_are_checked_exactly(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_on("cuda"), "on CUDA the source goes to NVRTC as it is")?;
    let queue = cx.open(cx.settings().checking(true)).queue()?;
    let rotate = queue.device().program(&source("faulty.cu", FAULTY)).build()?.kernel("rotate")?;
    let run = |waits: u8, words| {
        let mut x = queue.upload(&count(4))?;
        launch!(queue, rotate, Shape::grid(1).block(4), (&mut x, waits, Local::<i32>::new(words)))?;
        queue.download(&x)
    };
    assert_eq!(run(1, 4)?, [1, 2, 3, 0]);
    let outside = "faulty.cu:11: work-item (3, 0, 0) of rotate wrote tile[3], which has 3 elements";
    assert_fails(run(1, 3), ErrorKind::Check, &[outside]);
    if cx.is_on("host") {
        assert_fails(run(0, 4), ErrorKind::Check, &["faulty.cu:13", "tile[1]"]);
    }
    Ok(())
}

fn kernel_in_cpp_does_not_stop_the_others_on_opencl(cx: &Context) -> Outcome {
    cx.only_on("opencl")?;
    let text = "template <class T> __device__ T twice(T x) { return x + x; }
        __global__ void doubled(int *x) { *x = twice(*x); }
        template <class T> __global__ void clear(T *x) { *x = 0; }
        __global__ void plain(int *x) { int twice = 2 * *x; *x = twice; }";
    let (program, mut x) = (cx.build_source(&source("mixed.cu", text))?, cx.queue().upload(&[21])?);
    launch!(cx.queue(), program.kernel("plain")?, Shape::exact(1), (&mut x,))?;
    assert_eq!(cx.queue().download(&x)?, [42]);
    for (name, line) in [("doubled", "mixed.cu:1"), ("clear<int>", "mixed.cu:3")] {
        assert_fails(
            program.kernel(name),
            ErrorKind::Build,
            &[line, "a template", "`host` and `cuda`"],
        );
    }
    Ok(())
}

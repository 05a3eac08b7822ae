//! CUDA C++ that takes a C++ compiler, on CUDA and on the host, and whole programs on every backend.

use ucl::{ErrorKind, Language, Local, Pod, Program, Shape, Source, Zeroable};

use super::common::{launch, needs_cpp, with_toolkit};
use super::saved::load;
use crate::{Context, Outcome, assert_fails};

cases![
    templates_classes_and_lambdas_run,
    blocks_share_memory_and_count_at_barriers,
    warps_shuffle_and_vote_under_masks,
    volatile_shared_memory_keeps_a_warp_in_lockstep,
    atomics_lose_no_update,
    intrinsics_give_the_documented_values,
    host_names_the_thread_that_fails_or_is_stranded,
    groups_and_halves_need_no_toolkit_on_the_host,
    cubs_reductions_keep_their_order,
    thrusts_complex_numbers_compute,
    what_cpp_leaves_open_has_a_gpus_result,
    threads_run_once_whichever_way_their_guards_go,
    whole_program_loads_without_its_host_code,
    host_says_which_way_it_took_and_what_it_cannot_check,
    host_refuses_what_only_a_gpu_has;
    once: whole_program_compiles_with_nvrtc,
];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scale {
    by: f32,
}

fn file(name: &str, text: &str) -> Source {
    Source::from_file(name).embed(name, text)
}

fn whole() -> Source {
    file("whole.cu", include_str!("whole.cu"))
}

fn features(cx: &Context) -> Outcome<Program> {
    needs_cpp(cx)?;
    let source = file("features.cu", include_str!("features.cu"));
    cx.build_source(
        &source
            .instantiate("language<Cube, 64>")
            .instantiate("positive<float>")
            .instantiate("guarded<int>"),
    )
}

/// Compares each row with a function of the thread.
#[track_caller]
fn assert_rows<T: Into<i64> + Copy>(found: &[T], rows: &[&dyn Fn(i64) -> i64]) {
    let threads = found.len() / rows.len();
    for (number, (found, row)) in found.chunks(threads).zip(rows).enumerate() {
        let found: Vec<i64> = found.iter().map(|&value| value.into()).collect();
        assert_eq!(found, (0..threads as i64).map(row).collect::<Vec<_>>(), "row {number}");
    }
}

/// A bit for each of the `width` threads around `me` of which something `holds`.
fn bits(me: i64, width: i64, holds: impl Fn(i64) -> bool) -> i64 {
    (0..width).filter(|lane| holds(me / width * width + lane)).map(|lane| 1 << lane).sum()
}

fn templates_classes_and_lambdas_run(cx: &Context) -> Outcome {
    let (kernel, queue) = (features(cx)?.kernel("language<Cube,64>")?, cx.queue());
    assert_eq!(kernel.signature().to_string(), "language<Cube, 64>(int *out, int bias)");
    let mut out = queue.zeros::<i32>(4 * 40)?;
    launch!(queue, kernel, Shape::grid([1, 1]).block([10, 4]), (&mut out, 9))?;
    assert_rows(
        &queue.download(&out)?,
        &[
            &|me| me.pow(3) + 9,
            &|me| me * me,
            &|me| 4 + me + [2, 3, 5, 7][me as usize % 4] + 2 * me,
            &|me| me.min(5) + i64::from(u32::MAX % 10),
        ],
    );
    let large = launch!(queue, kernel, Shape::grid(1).block(65), (&mut out, 9));
    assert_fails(large, ErrorKind::Shape, &["limit of 64"]);
    Ok(())
}

fn blocks_share_memory_and_count_at_barriers(cx: &Context) -> Outcome {
    let (kernel, queue) = (features(cx)?.kernel("blocks")?, cx.queue());
    let mut out = queue.zeros::<i32>(4 * 80)?;
    launch!(queue, kernel, Shape::grid([3, 1]).block([16, 5]), (&mut out, Local::<i32>::new(80)))?;
    let mirrored = |me: i64| (79 - me).pow(2) + 3 * ((me + 1) % 80);
    assert_rows(&queue.download(&out)?, &[&mirrored, &|_| 27, &|_| 2, &|_| 2]);
    Ok(())
}

fn warps_shuffle_and_vote_under_masks(cx: &Context) -> Outcome {
    let (kernel, queue) = (features(cx)?.kernel("warps")?, cx.queue());
    let mut out = queue.zeros::<i64>(12 * 64)?;
    launch!(queue, kernel, Shape::grid([1, 1]).block([8, 8]), (&mut out,))?;
    assert_rows(
        &queue.download(&out)?,
        &[
            &|me| me / 32 * 32 + 5,
            &|me| me / 8 * 8 + (me + 1) % 8,
            &|me| if me % 16 < 3 { me } else { me - 3 },
            &|me| (if me % 32 < 27 { me + 5 } else { me }) << 33,
            // A lane may read from an earlier part of the warp, but not from a later one.
            &|me| 2 * if me & 8 == 0 { me } else { me ^ 9 },
            &|me| bits(me, 32, |other| other % 3 == 0),
            &|me| if me < 32 { 0 } else { 3 },
            &|me| bits(me, 32, |other| other / 5 == me / 5),
            &|me| if me % 2 == 1 { me ^ 2 } else { 5 },
            &|me| if me % 32 < 12 { me | 31 } else { -(me & 32) },
            &|me| 7 * (me ^ 31),
            &|me| if me % 32 < 20 { 0xffff0 } else { 0 },
        ],
    );
    Ok(())
}

fn volatile_shared_memory_keeps_a_warp_in_lockstep(cx: &Context) -> Outcome {
    let (kernel, queue) = (features(cx)?.kernel("lockstep")?, cx.queue());
    let mut out = queue.zeros::<i32>(2 * 64)?;
    launch!(queue, kernel, Shape::grid(1).block(64), (&mut out,))?;
    let squares = |_| (0..64).map(|it| it * it).sum();
    assert_rows(&queue.download(&out)?, &[&|me| (me / 32 * 32..=me).sum(), &squares]);
    Ok(())
}

fn atomics_lose_no_update(cx: &Context) -> Outcome {
    let (kernel, queue) = (features(cx)?.kernel("atomics")?, cx.queue());
    let (mut ints, mut wide) = (queue.zeros::<i32>(9)?, queue.zeros::<u64>(1)?);
    let mut reals = queue.zeros::<f64>(1)?;
    launch!(queue, kernel, Shape::grid(41).block(50), (&mut ints, &mut wide, &mut reals))?;
    let mixed = (0..2050).fold(0, |all, it| all ^ (it * it));
    let expected = [2049 * 1025, -4100, -2049, 2049, 0xfffff, mixed, 50, 50, 6150];
    assert_eq!(queue.download(&ints)?, expected);
    assert_eq!((queue.download(&wide)?, queue.download(&reals)?), (vec![2050 << 33], vec![1025.0]));
    Ok(())
}

fn intrinsics_give_the_documented_values(cx: &Context) -> Outcome {
    let (kernel, queue) = (features(cx)?.kernel("numbers")?, cx.queue());
    let ulp = f64::from(f32::EPSILON);
    let below = |x: f32| f64::from(x.next_down());
    let integers: [i64; 17] = [
        8,
        32,
        5,
        0x6000_0000,
        -3,
        3,
        -2,
        0x1177_0055,
        3,
        8,
        0xff30_0001,
        0x3f80_0000,
        3,
        2,
        -1,
        0,
        0x7fff_ffff,
    ];
    let rounded =
        [1.0 + ulp, -below(1.0), below(1.0 / 3.0), 1.0 + 3.0 * ulp, 16_777_218.0, below(0.1), 1.0];
    let others = [0.5_f64.powi(11), 84.0, -4.0, 1.0, 2.5, 1.0, 0.0, i32::MAX.into(), 0.0, 1.0];
    let exact = [&integers.map(|it| it as f64)[..], &rounded, &others].concat();
    let root = 0.5_f64.sqrt();
    let close = [
        1_f64.sin(),
        1_f64.cos(),
        1_f64.exp(),
        root,
        3.375,
        root,
        0.476_936_276_204_47,
        4.572_824_967_389_49,
        0.841_344_746_068_543,
        1.959_963_984_540_05,
        3.0,
    ];
    let mut out = queue.zeros::<f64>(exact.len() + close.len())?;
    launch!(queue, kernel, Shape::exact(1), (&mut out, 1.0_f32))?;
    let found = queue.download(&out)?;
    assert_eq!(found[..exact.len()], exact);
    for (index, (found, wanted)) in found[exact.len()..].iter().zip(close).enumerate() {
        let bound = if (4..10).contains(&index) { 1e-13 } else { 1e-6 };
        assert!((found - wanted).abs() < bound, "{found} for {wanted}");
    }
    Ok(())
}

fn host_names_the_thread_that_fails_or_is_stranded(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let (program, queue) = (features(cx)?, cx.device().queue()?);
    assert_fails(program.kernel("leave"), ErrorKind::Build, &["features.cu:", "only the `cuda`"]);
    let (positive, shape) = (program.kernel("positive<float>")?, Shape::grid(2).block(3));
    launch!(queue, positive, shape, (&queue.upload(&[1.0_f32; 6])?,))?;
    queue.finish()?;
    launch!(queue, positive, shape, (&queue.upload(&[1.0_f32, 1.0, 1.0, 1.0, 1.0, 0.0])?,))?;
    let said = ["features.cu:", "block [1], thread [2]", "threadIdx.x] > 0`"];
    assert_fails(queue.finish(), ErrorKind::Fault, &said);
    let (stranded, mut x) = (program.kernel("stranded")?, queue.zeros::<i32>(1)?);
    launch!(queue, stranded, Shape::grid(1).block(32), (&mut x,))?;
    assert_fails(
        queue.finish(),
        ErrorKind::Fault,
        &["thread [0] waits", "0xffffffff", "thread [8]"],
    );
    Ok(())
}

fn with_libraries(cx: &Context, name: &str, text: &str) -> Outcome<Program> {
    needs_cpp(cx)?;
    with_toolkit(cx, &file(name, text))
}

fn groups_and_halves_need_no_toolkit_on_the_host(cx: &Context) -> Outcome {
    let program = with_libraries(cx, "libraries.cu", include_str!("libraries.cu"))?;
    let (queue, mut out) = (cx.queue(), cx.queue().zeros::<i32>(9 * 64)?);
    launch!(queue, program.kernel("groups")?, Shape::grid(1).block(64), (&mut out,))?;
    let tile = |me: i64| me / 16 * 16..me / 16 * 16 + 16;
    let peers = |me: i64| bits(me, 32, |other| (other % 3 == 0) == (me % 3 == 0));
    assert_rows(
        &queue.download(&out)?,
        &[
            &|_| 63 * 32,
            &|me| tile(me).sum(),
            &|me| 100 * (me / 16) + me % 16,
            &|me| (if me % 16 < 13 { me + 3 } else { me }) + 100 * (tile(me).start + 2),
            &|me| bits(me, 16, |other| other % 5 == 0),
            &|me| tile(me).map(|it| it * it % 23).fold(0, i64::max),
            &|me| (tile(me).start..=me).sum(),
            &|me| (me ^ 1) + 100 * i64::from(me / 4 == 2),
            &|me| {
                (100 * peers(me).count_ones() + (peers(me) % (1 << (me % 32))).count_ones()).into()
            },
        ],
    );

    // 2.5 and 0.5.
    let (x, mut out) = (queue.upload(&[0x4100_u16, 0x3800])?, queue.zeros::<f32>(10)?);
    launch!(queue, program.kernel("halves")?, Shape::exact(1), (ucl::Cast(&x), &mut out))?;
    let expected = [2.75, 1707.0 / 2048.0, 31744.0, 31743.0, 2.0, 32769.0, 6.0, 3.0, 1.0, 2.0];
    assert_eq!(queue.download(&out)?, expected);
    Ok(())
}

fn cubs_reductions_keep_their_order(cx: &Context) -> Outcome {
    let kernel = with_libraries(cx, "cub.cu", include_str!("cub.cu"))?.kernel("reductions")?;
    let mut out = cx.queue().zeros::<f32>(16)?;
    launch!(cx.queue(), kernel, Shape::grid([1, 1]).block([40, 2]), (&mut out,))?;
    fn in_pairs(all: &[f32]) -> f32 {
        let (first, second) = all.split_at(all.len() / 2);
        if first.is_empty() { all[0] } else { in_pairs(first) + in_pairs(second) }
    }
    let term = |me: u8| [-1000.0, 1000.0][usize::from(me % 2)] + 1.0 / f32::from(me + 3);
    let sum = Vec::from_iter((0..80).map(term)).chunks(32).map(in_pairs).sum();
    let out = cx.queue().download(&out)?;
    assert_eq!(out[..6], [79.0 * 40.0, 17.0 * 35.0, 81.0 * 40.0, 79.0, 79.0, sum]);
    assert_eq!(out[6..], Vec::from_iter((0..10).map(|eight| (64 * eight + 28) as f32)));
    Ok(())
}

fn thrusts_complex_numbers_compute(cx: &Context) -> Outcome {
    needs_cpp(cx)?;
    let kernel =
        cx.build_source(&file("complex.cu", include_str!("complex.cu")))?.kernel("complexes")?;
    let (mut out, x) = (cx.queue().zeros::<f64>(24)?, cx.queue().upload(&[3.0, 4.0, 0.5, -0.25])?);
    launch!(cx.queue(), kernel, Shape::exact(1), (ucl::Cast(&mut out), &x))?;
    let (a, b) = (3.0_f64, 4.0_f64);
    let tanh =
        [(2.0 * a).sinh(), (2.0 * b).sin()].map(|it| it / ((2.0 * a).cosh() + (2.0 * b).cos()));
    let expected = [
        [
            [3.5, 1.25],
            [0.4, -8.8],
            [3.0, 4.0],
            [5.0, 0.3125],
            [1.0, -2.0],
            [a.exp() * b.cos(), a.exp() * b.sin()],
        ],
        [
            [5_f64.ln(), b.atan2(a)],
            [-7.0, 24.0],
            [a.sin() * b.cosh(), a.cos() * b.sinh()],
            tanh,
            [4.0, 3.5],
            [1.0, 24.0],
        ],
    ];
    for (found, wanted) in
        cx.queue().download(&out)?.iter().zip(expected.as_flattened().as_flattened())
    {
        assert!((found - wanted).abs() < 1e-13, "{found} for {wanted}");
    }
    Ok(())
}

fn what_cpp_leaves_open_has_a_gpus_result(cx: &Context) -> Outcome {
    let mut out = cx.queue().zeros::<f64>(30)?;
    launch!(
        cx.queue(),
        features(cx)?.kernel("undefined")?,
        Shape::exact(1),
        (&mut out, 32, 1e30_f32)
    )?;
    let (out, most) = (cx.queue().download(&out)?, f64::from(i32::MAX));
    assert_eq!(out[..9], [0.0, 0.0, -1.0, 0.0, 3.0 * 2_f64.powi(32), 0.0, 0.0, 0.0, most]);
    assert_eq!(
        out[9..18],
        [most, 0.0, most, 0.0, most, most, u32::MAX.into(), 0.0, u64::MAX as f64]
    );
    assert_eq!(
        out[18..27],
        [4.0, 8.0, 1.0, 3.0, i32::MIN.into(), -1.0, -1.0, u32::MAX.into(), -1.0]
    );
    assert_eq!(out[27..], [0.0, most, most]);
    Ok(())
}

fn threads_run_once_whichever_way_their_guards_go(cx: &Context) -> Outcome {
    const WIDTH: i32 = 1000;
    let (guarded, queue) = (features(cx)?.kernel("guarded<int>")?, cx.queue());
    let (mut out, mut totals) = (queue.zeros::<i32>(6000)?, queue.upload(&[5, 7])?);
    launch!(queue, guarded, Shape::grid([16, 3]).block([64, 2]), (&mut out, &mut totals, WIDTH))?;
    let (mut expected, mut sums) = (vec![0; 6000], [5, 7]);
    for (x, y) in (0..6000).map(|at| (at % WIDTH, at / WIDTH)).filter(|it| it.1 != 3) {
        let is_edge = x == 0 || (y == 2 && x % 3 == 0);
        expected[(y * WIDTH + x) as usize] = if is_edge { -1 } else { x + 101 * y };
        sums[x as usize % 2] += (x + y) * if is_edge { 1 } else { 2 };
    }
    assert_eq!((queue.download(&out)?, queue.download(&totals)?), (expected, sums.to_vec()));
    Ok(())
}

fn check_shift(cx: &Context, program: &Program) -> Outcome {
    let (shift, mut x) = (program.kernel("shift")?, cx.queue().upload(&[1.0_f32, 2.0, 3.0])?);
    launch!(cx.queue(), shift, Shape::grid(1).block(8), (Scale { by: 1.5 }, &mut x, 3_u32))?;
    assert_eq!(cx.queue().download(&x)?, [132.0, 135.0, 138.0]);
    Ok(())
}

fn whole_program_loads_without_its_host_code(cx: &Context) -> Outcome {
    let program = cx.build_source(&whole())?;
    assert!(program.log().contains("whole.cu:8: warning: `helper_timer.h`"), "{}", program.log());
    check_shift(cx, &program)?;
    check_shift(cx, &load(cx.device(), &program.save().to_bytes()?)?)?;
    let broken = cx.device().program(&whole().define("BROKEN", 1)).build();
    let line = if cx.is_on("cuda") { "whole.cu(35)" } else { "whole.cu:35" };
    assert_fails(broken, ErrorKind::Build, &[line, "absent"]);
    Ok(())
}

fn whole_program_compiles_with_nvrtc(cx: &Context) -> Outcome {
    let saved = cx.compile_for_cuda(&whole().define("TEMPLATE", 1).instantiate("clear<int>"))?;
    let mut kernels: Vec<_> = saved.signatures().iter().map(ToString::to_string).collect();
    kernels.sort();
    let shift = "shift(Scale scale, float *x, unsigned int n)";
    assert_eq!(kernels, ["clear<float>(float *x)", "clear<int>(int *x)", shift]);
    // With no host code too, a source has what `nvcc` gives it unasked.
    for value in ["M_PI", "uint(1)", "uint8_t(1)"] {
        let text = format!("__global__ void k(float *x) {{ *x = {value}; }}");
        let saved = cx.compile_for_cuda(&file("bare.cu", &text))?;
        assert_eq!(saved.signatures()[0].to_string(), "k(float *x)");
    }
    Ok(())
}

fn host_says_which_way_it_took_and_what_it_cannot_check(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    let program = cx.build_source(&whole().define("TEMPLATE", 1).checked())?;
    let (log, unchecked) = (program.log(), program.unchecked().unwrap_or_default());
    assert!(log.contains("the C++ compiler builds it except for `shift`"), "{log}");
    assert!(
        unchecked.contains("`clear<float>` in whole.cu is CUDA C++ that only a"),
        "{unchecked}"
    );
    assert_eq!(program.signatures()[1].to_string(), "clear<float>(float *x)");
    let queue = cx.device().queue()?;
    for program in [&program, &load(cx.device(), &program.save().to_bytes()?)?] {
        check_shift(cx, program)?;
        let mut x = queue.upload(&[1.0_f32, 2.0])?;
        launch!(queue, program.kernel("clear<float>")?, Shape::grid(1).block(1), (&mut x,))?;
        assert_eq!(queue.download(&x)?, [0.0, 2.0]);
        let (shift, shape) = (program.kernel("shift")?, Shape::grid(1).block(3));
        let past = launch!(queue, shift, shape, (Scale { by: 1.0 }, &mut x, 3_u32));
        assert_fails(
            past.and_then(|()| queue.finish()),
            ErrorKind::Check,
            &["whole.cu:32", "x[2]"],
        );
    }
    Ok(())
}

fn host_refuses_what_only_a_gpu_has(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    for (text, phrases) in [
        ("__global__ void k(int *x) {\n asm(\"exit;\"); }", [":2:", "inline PTX"]),
        ("__global__ void k() {\n cub::BlockScan<int, 8> s; }", [":2:", "`cub::BlockScan`"]),
        ("__global__ void k(int *x) {\n k<<<1, 1>>>(x); }", [":2:", "`cuda` backend"]),
        (
            "__global__ void k(int *x) { float all[] = {1e30f};\n for (int it : all) *x = it; }",
            [":2:", "write a cast"],
        ),
        ("\n#include \"settings.h\"\n__global__ void k() {}", [":2:", "cannot find `settings.h`"]),
        ("__global__ void k() {\n if (true { }", [":2:", "no partner"]),
        (
            "struct S { int n; S() { n = printf(\"ran\"); } }; __device__ S s; template <int> __global__ void k() {}",
            ["constructor", "set it from the host"],
        ),
    ] {
        let built = cx.device().program_from_text(text).language(Language::Cuda).build();
        assert_fails(built, ErrorKind::Build, &phrases);
    }
    Ok(())
}

//! What is particular to kernels on the host. The conformance suite covers the rest.

#[macro_use]
extern crate ucl_harness;

use std::hint::black_box;
use std::sync::LazyLock;

use ucl_core::backend::{Backend, Binary};
use ucl_core::{Args, Device, ErrorKind, Local, Program, Result, Settings, Shape, Source};
use ucl_harness::{main, skip};
use ucl_host::Host;

fn open(checking: bool) -> Device {
    // SAFETY: this is the backend under test.
    unsafe { Device::from_backend(Host.open(0, 2).unwrap(), Settings::plain().checking(checking)) }
}

fn source() -> Source {
    Source::from_file("kernels.cl").embed("kernels.cl", include_str!("kernels.cl"))
}

/// The test kernels on a device of their own, so that no test sees another's fault.
fn program(checking: bool) -> Program {
    static SAVED: LazyLock<Vec<u8>> = LazyLock::new(|| {
        open(false).program(&source()).build().unwrap().save().to_bytes().unwrap()
    });
    // SAFETY: it was just built.
    unsafe { open(checking).program_from_binary(&SAVED) }.unwrap()
}

fn run(program: &Program, name: &str, shape: Shape, args: impl Args) -> Result<()> {
    let queue = program.device().default_queue()?;
    // SAFETY: each test gives its kernel buffers that are large enough.
    unsafe { queue.launch(&program.kernel(name)?, shape, args) }?;
    queue.finish()
}

#[test]
fn different_barriers_are_a_fault_with_both_lines_and_the_device_goes_on() -> Result<()> {
    let program = program(false);
    let queue = program.device().default_queue()?;
    let mut x = queue.upload(&[0_i32; 3])?;
    let error = run(&program, "split", Shape::grid(9).block(4), (&mut x,)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(
        ["kernels.cl:4", "kernels.cl:6"].iter().all(|line| error.to_string().contains(line)),
        "{error}"
    );
    queue.fill(&mut x, 0)?;
    run(&program, "leave", Shape::grid(1).block(8), (&mut x,))?;
    assert_eq!(queue.download(&x)?, [2, 1, 0]);
    Ok(())
}

#[test]
fn items_keep_their_private_memory_across_a_barrier() -> Result<()> {
    let values: Vec<f32> = (0..5 * 1024).map(|i| i as f32).collect();
    let expected: Vec<f32> =
        (0..values.len()).map(|i| values[i ^ 1023] + values[i] / 2.0).collect();
    for program in [program(false), program(true)] {
        let queue = program.device().default_queue()?;
        let mut x = queue.upload(&values)?;
        let shape = Shape::grid([5, 1]).block([64, 16]);
        run(&program, "mirror", shape, (&mut x, Local::<f32>::new(1024)))?;
        assert!(queue.download(&x)? == expected);
    }
    Ok(())
}

#[test]
fn items_on_both_sides_of_a_guard_run_once() -> Result<()> {
    let program = program(false);
    let queue = program.device().default_queue()?;
    for (width, height) in [(37, 5), (-1, 5), (0, 0), (64, 8), (i32::MAX, u32::MAX)] {
        let mut x = queue.upload(&[0_i32; 64 * 8])?;
        run(&program, "sides", Shape::exact([64, 8]).block([16, 4]), (&mut x, width, height))?;
        let expected = (0..64 * 8).map(|i: i32| {
            let inside = i % 64 < width && ((i / 64) as u32) < height;
            (if inside { 101 } else { 2 }) + if i % 64 + 3 < width { 10 } else { 0 }
        });
        assert_eq!(queue.download(&x)?, expected.collect::<Vec<_>>(), "{width} x {height}");
    }
    Ok(())
}

#[test]
fn a_hint_on_a_loop_whose_test_branches_draws_no_warning() -> Result<()> {
    let text = "kernel void k(global int *x) {
        int i = 0;
        _Pragma(\"unroll 4\") while (i < 3 && x[i] > 0) i++;
        _Pragma(\"unroll 2\") for (int j = 0; j < (i > 1 ? x[1] : 0); j++) x[2] += i;
    }";
    let program = open(false).program_from_text(text).option("-Werror").build()?;
    let queue = program.device().default_queue()?;
    let mut x = queue.upload(&[1_i32, 5, 0])?;
    run(&program, "k", Shape::grid(1).block(1), (&mut x,))?;
    assert_eq!(queue.download(&x)?, [1, 5, 10]);
    Ok(())
}

#[test]
fn division_by_zero_does_not_end_the_process() -> Result<()> {
    let program = program(false);
    let queue = program.device().default_queue()?;
    let mut x = queue.upload(&[0, i32::MIN, -1, 17, 5])?;
    let (mut y, mut z) = (queue.upload(&[0_u64, 9])?, queue.upload(&[0_u8, 9])?);
    run(&program, "divide", Shape::exact(1), (&mut x, &mut y, &mut z))?;
    assert_eq!(queue.download(&x)?[2..4], [-17, 2]);
    Ok(())
}

#[test]
fn guards_totals_chunks_and_trees_are_vectorised() -> Result<()> {
    if is_clang() {
        skip("it reads GCC's report, and the compiler is Clang");
    }
    let guarded = "kernel void k(global float *x, global const float *y, int n) {
        int i = get_global_id(0); if (i < n) x[i] += y[i]; }";
    let total = "kernel void k(global const uint *x, uint n, global int *out) {
        int total = x[0]; for (ulong i = out[1]; i < n; ++i) total += x[i]; *out = total; }";
    let chunk = "kernel void k(global float *x, ulong n) {
        ulong i = get_group_id(0) * n, end = i + n; for (; i < end; ++i) x[i] *= 3; }";
    let tree = "kernel void k(global float *x, local float *s) {
        uint i = get_local_id(0); s[i] = x[i];
        for (uint d = get_local_size(0) / 2; d; d /= 2) { barrier(1); if (i < d) s[i] += s[i + d]; }
        if (i == 0) *x = *s; }";
    for text in [guarded, total, chunk, tree] {
        // SAFETY: the flag only adds to the log.
        let program =
            unsafe { open(false).program_from_text(text).raw_flag("-fopt-info-vec") }.build()?;
        assert!(program.log().contains("loop vectorized"), "{text}\n{}", program.log());
    }
    Ok(())
}

#[test]
fn integer_totals_that_change_signedness_lose_no_lane() -> Result<()> {
    let values: Vec<u32> = (0..4096).map(|i| i * i % 1009).collect();
    let even: u32 = values.iter().step_by(2).sum();
    let odd: u32 = values.iter().skip(1).step_by(2).sum();
    let strands = "int s[16] = {0}, total = 0; ulong i = get_group_id(0) * n;
        for (; i + 16 <= n; i += 16)
            for (uint j = 0; j < 16; ++j) s[j] = (ulong)s[j] + x[i + j];
        for (uint j = 0; j < 16; ++j) total = (ulong)total + (ulong)s[j];
        for (; i < n; ++i) total += x[i];
        *out = total;";
    let pair = "int p = 0, q = 0;
        for (ulong i = 0; i < n / 2; ++i) { p += x[2 * i]; q += x[2 * i + 1]; }
        *out = p + 3u * q;";
    let last_step = "int p = 0, q = 0; uint u; ulong i = 0;
        do { p += x[2 * i]; u = q + x[2 * i + 1]; q = u; } while (++i < n / 2);
        *out = p + 3 * u;";
    let device = open(false);
    let queue = device.default_queue()?;
    let (x, mut out) = (queue.upload(&values)?, queue.upload(&[0_u32])?);
    // Separate programs, as one suspect loop changes how all of a program is built.
    for (body, expected) in
        [(strands, even + odd), (pair, even + 3 * odd), (last_step, even + 3 * odd)]
    {
        let text =
            format!("kernel void k(global const uint *x, ulong n, global uint *out) {{ {body} }}");
        let program = device.program_from_text(&text).build()?;
        run(&program, "k", Shape::exact(1), (&x, values.len() as u64, &mut out))?;
        assert_eq!(queue.download(&out)?, [expected], "{body}");
    }
    Ok(())
}

fn is_clang() -> bool {
    let probe = open(false).program_from_text("kernel void k() {}");
    // SAFETY: the flag only adds to the log.
    unsafe { probe.raw_flag("-v") }.build().unwrap().log().contains("clang")
}

#[test]
fn fast_math_leaves_denormals_to_the_process() -> Result<()> {
    let builder =
        open(false).program_from_text("kernel void k() {}").option("-cl-fast-relaxed-math");
    // SAFETY: the flag changes only arithmetic.
    let _loaded = unsafe { builder.raw_flag("-ffast-math") }.build()?;
    assert_eq!((black_box(f32::MIN_POSITIVE) / black_box(2.0)).to_bits(), 1 << 22);
    Ok(())
}

#[test]
fn resources_tell_local_and_private_memory() -> Result<()> {
    let program = program(false);
    if cfg!(target_os = "linux") {
        assert_eq!(program.kernel("leave")?.resources().local_memory, 32);
    }
    assert!((100_000..101_000).contains(&program.kernel("mirror")?.resources().private_memory));
    Ok(())
}

#[test]
fn private_memory_past_the_stack_is_refused() {
    let text = "kernel void k(global char *x) { volatile char a[1 << 24]; a[*x] = 1; *x = a[0]; }";
    let error = open(false).program_from_text(text).build().unwrap_err();
    assert!(error.to_string().contains("private memory"), "{error}");
}

#[test]
fn a_binary_for_another_processor_is_refused() -> Result<()> {
    let device = Host.open(0, 2)?;
    let mut binary = Binary::default();
    binary.code = program(false).save().native_code().into();
    let name = memchr::memmem::find(&binary.code, device.info().name.as_bytes()).unwrap();
    binary.code[name] = b'#';
    // SAFETY: only a string has changed.
    let error = unsafe { device.load(&binary) }.err().unwrap();
    assert!(error.to_string().contains("#"), "{error}");
    Ok(())
}

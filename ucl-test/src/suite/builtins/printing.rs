//! What `printf` writes to the process's standard output.

use ucl::{ErrorKind, Language, Shape, Source};

use super::mismatches::Mismatches;
use crate::{Context, Outcome, assert_fails};

cases![
    printf_writes_opencl_formats_before_the_queue_finishes,
    a_million_lines_all_appear,
    a_million_lines_of_cuda_cpp_all_appear,
    lines_that_find_no_room_fail_the_wait,
    cuda_cpp_prints_c_formats_and_then_faults_on_purpose,
];

/// A call's arguments, in which `one` is an `int` that the compiler does not know, and its output.
const CALLS: &[(&str, &str)] = &[
    (r#""plain 100%%""#, "plain 100%"),
    (r#""%d %5i|%-5u|%04x %#o %c", -one, 42, 7u, 255, 8, 'A'"#, "-1    42|7    |00ff 010 A"),
    (r#""%hhd %hu %hhx", (char)(-3 * one), (ushort)65535, (uchar)171"#, "-3 65535 ab"),
    (
        r#""%ld %lu %lX", one * -5000000000L, ULONG_MAX, 0xABCDEF012345UL"#,
        "-5000000000 18446744073709551615 ABCDEF012345",
    ),
    (
        r#""%f %.2e %g %+8.3f", 0.5f * one, 12345.678, 0.25f, -2.0"#,
        "0.500000 1.23e+04 0.25   -2.000",
    ),
    (
        r#""%g %g %g %.3e", -0.0f * one, INFINITY * one, FLT_MAX * one, as_float(one)"#,
        "-0 inf 3.40282e+38 1.401e-45",
    ),
    (r#""[%5.2s] %s??!", "text", one ? "exactly8" : "no""#, "[   te] exactly8??!"),
    (r#""%s", word"#, "ok"),
    (
        r#""%d %f %u %ld", 1.5f * one, 3, -2.0f * one, 1e30 * one"#,
        "1 3.000000 4294967294 9223372036854775807",
    ),
    (r#""%s and %" "d", "text", one"#, "text and 1"),
    (r#""%.1v4hlf", (float4)(one, 2, 3, 4.5f)"#, "1.0,2.0,3.0,4.5"),
    (r#""%v3hld %.2v2lf", (int3)(one, -2, 3), (double2)(0.25, one)"#, "1,-2,3 0.25,1.00"),
    (
        r#""%v4hhx %v2hd %v2lu", (uchar4)(one, 2, 254, 255), (short2)(-1, 2), (ulong2)(one, 1UL << 40)"#,
        "1,2,fe,ff -1,2 1,1099511627776",
    ),
];

fn printf_writes_opencl_formats_before_the_queue_finishes(cx: &Context) -> Outcome {
    let calls = CALLS.iter().map(|(arguments, _)| {
        format!(r#"failures += printf("[ucl]"); failures += printf({arguments}); printf("\n");"#)
    });
    let source = format!(
        "__kernel void print(int one, __global int *out) {{ int failures = 0; char word[] = {{'o', 'k', 0}};\n{}\n*out = failures; }}",
        calls.collect::<Vec<_>>().join("\n")
    );
    let kernel = super::build(cx, &source)?.kernel("print")?;
    if cx.role().is_some() {
        let mut failures = cx.queue().upload(&[-1])?;
        // SAFETY: the kernel writes one number.
        unsafe { cx.queue().launch(&kernel, Shape::exact(1), (1, &mut failures))? };
        cx.queue().finish()?;
        println!("[ucl]finished with {:?}", cx.queue().download(&failures)?);
        return Ok(());
    }
    let output = cx.subprocess("print").run()?;
    let lines: Vec<&str> = output.lines().filter_map(|line| line.strip_prefix("[ucl]")).collect();
    let wanted: Vec<&str> = CALLS.iter().map(|call| call.1).chain(["finished with [0]"]).collect();
    let mut mismatches = Mismatches::default();
    mismatches.compare("lines", &lines, &wanted);
    mismatches.verdict()
}

const MILLION: usize = 1 << 20;

/// Only helpers print, one of which is declared before it is defined.
const NUMBERS: &str = r#"
void say(void);
__kernel void quiet(int unused) {}
__kernel void print(int unused) { say(); }
int line(uint number) { return printf("[ucl]%u%.0s\n", number, PADDING); }
void say(void) { line(get_global_id(0)); }"#;

/// How many numbers below `MILLION` have exactly one line.
fn count(output: &str) -> usize {
    let mut times = vec![0; MILLION];
    for line in output.lines().filter_map(|line| line.strip_prefix("[ucl]")) {
        times[line.parse::<usize>().expect("a whole line")] += 1;
    }
    times.into_iter().filter(|&times| times == 1).count()
}

fn assert_a_million_lines(cx: &Context, source: &Source) -> Outcome {
    cx.skip_unless(!cx.is_under_tool(), "it takes too long under a tool")?;
    let kernel = cx.build_source(source)?.kernel("print")?;
    if cx.role().is_some() {
        // SAFETY: the kernel uses no memory.
        unsafe { cx.queue().launch(&kernel, Shape::exact(MILLION), (0,))? };
        return Ok(cx.queue().record()?.wait()?);
    }
    assert_eq!(count(&cx.subprocess("print").run()?), MILLION);
    Ok(())
}

fn a_million_lines_all_appear(cx: &Context) -> Outcome {
    let padding = r#""a line as long as usual""#;
    assert_a_million_lines(cx, &Source::from_text(NUMBERS.replace("PADDING", padding)))
}

fn a_million_lines_of_cuda_cpp_all_appear(cx: &Context) -> Outcome {
    crate::suite::common::needs_cpp(cx)?;
    let text = r#"#include <cstdio>
        __global__ void print(int) { std::printf("[ucl]%u\n", blockIdx.x * blockDim.x + threadIdx.x); }"#;
    assert_a_million_lines(cx, &Source::from_text(text).language(Language::Cuda))
}

fn lines_that_find_no_room_fail_the_wait(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_on("host"), "the host writes each line at once")?;
    cx.skip_unless(!cx.is_under_tool(), "it takes too long under a tool")?;
    let padding = format!("\"{}\"", "x".repeat(2000));
    let kernel = cx.build(&NUMBERS.replace("PADDING", &padding))?.kernel("print")?;
    if cx.role().is_some() {
        // SAFETY: the kernel uses no memory.
        let print = |items: usize| unsafe { cx.queue().launch(&kernel, Shape::exact(items), (0,)) };
        print(80_000)?;
        assert_fails(cx.queue().finish(), ErrorKind::Fault, &["printed more", "`print`"]);
        println!("[later]");
        print(5000)?;
        return Ok(cx.queue().finish()?);
    }
    let output = cx.subprocess("print").run()?;
    let (first, later) = output.split_once("[later]").expect("both launches ran");
    // A record has a word for its length, 2 for the format, 1 for the number and 251 of padding.
    assert_eq!((count(first), count(later)), ((128 << 20) / (255 * 8), 5000));
    Ok(())
}

fn cuda_cpp_prints_c_formats_and_then_faults_on_purpose(cx: &Context) -> Outcome {
    let text = r#"extern "C" __device__ int printf(const char *, ...);
    __global__ void print(int one) {
        int count = printf("[ucl]%*d %zu %lld %hhd %.1f %s 1%%\n", 3, one, sizeof one, -5000000000LL, 'A', 0.5f, "text");
        printf("[ucl]%d\n", count);
        __trap();
    }"#;
    crate::suite::common::needs_cpp(cx)?;
    let kernel =
        cx.build_source(&Source::from_text(text).language(Language::Cuda))?.kernel("print")?;
    if cx.role().is_some() {
        // SAFETY: the kernel uses no memory.
        unsafe { cx.queue().launch(&kernel, Shape::exact(1), (1,))? };
        let kind = if cx.is_on("host") { ErrorKind::Fault } else { ErrorKind::DeviceLost };
        assert_fails(cx.queue().finish(), kind, &[]);
        return Ok(());
    }
    let output = cx.subprocess("print").run()?;
    assert!(output.contains("[ucl]  1 4 -5000000000 65 0.5 text 1%\n[ucl]6\n"), "{output}");
    Ok(())
}

//! Building programs from files, text and options, and what is said when that fails.

use std::path::Path;

use ucl::{ErrorKind, Program, Shape, Source};

use super::common::{self, launch};
use crate::{Context, Outcome, assert_fails};

cases![
    sources_includes_and_defines_make_one_program,
    files_as_editors_save_them_build_alike,
    relative_paths_follow_the_working_directory,
    embedded_files_need_no_disk,
    variant_replaces_the_source_on_its_backend_alone,
    syntax_error_names_the_header_and_line,
    long_log_arrives_whole,
    missing_file_is_named,
    absent_kernel_lists_those_present,
    program_without_kernels_builds,
    options_are_applied_or_refused,
    raw_flag_reaches_the_compiler,
    text_in_a_define_stays_text,
    numbers_in_defines_keep_their_values_and_types,
    integers_in_defines_keep_their_types,
    ptx_is_refused_away_from_cuda,
    cuda_in_portable_text_is_told_how_to_name_its_language,
    double_builds_exactly_where_the_device_has_it,
    kernel_outlives_its_program;
    once: integers_in_defines_keep_their_types_in_cuda,
    saved_cuda_asserts_by_a_relative_path,
];

/// A kernel that stores `expression`.
pub(super) fn answering(expression: &str) -> String {
    format!("__kernel void answer(__global int *out) {{ *out = {expression}; }}\n")
}

/// What the program's kernel `answer` stores.
pub(super) fn answer(program: &Program) -> Outcome<i32> {
    let queue = program.device().queue()?;
    let mut out = queue.zeros::<i32>(1)?;
    launch!(queue, program.kernel("answer")?, Shape::exact(1), (&mut out,))?;
    Ok(queue.download(&out)?[0])
}

fn sources_includes_and_defines_make_one_program(cx: &Context) -> Outcome {
    let forced = cx.write("forced one.h", "#define FORCED 1\n")?;
    cx.write("my kernels/beside.h", "#define BESIDE 20\n")?;
    cx.write("include dir/beside.h", "#error the including file's folder comes first\n")?;
    cx.write("include dir/sub/far.h", "#pragma once\nint far(void) { return 300; }\n")?;
    let first = "#include \"beside.h\"\n#include <sub/far.h>\n#include \"sub/far.h\"\n";
    let source = Source::from_file(cx.write("my kernels/först.cl", first)?)
        .text("int text(void) { return 4000 * FORCED; }")
        .file(cx.write("last.cl", answering("FORCED + BESIDE + far() + text() + SUM"))?)
        .force_include(forced)
        .include_dir(cx.folder().join("include dir"))
        .define("SUM", 7)
        .define("SUM", "(20000 + 30000)");
    assert_eq!(answer(&cx.build_source(&source)?)?, 54_321);
    Ok(())
}

/// The clean text first, and then the other ways to save it.
pub(super) fn as_editors_save(clean: &str) -> [Vec<u8>; 6] {
    [
        clean.into(),
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        format!("{clean}// Ångström").into_bytes(),
        [b"/* \xc5ngstr\xf6m */", clean.as_bytes()].concat(),
        clean.trim_end().into(),
    ]
}

fn files_as_editors_save_them_build_alike(cx: &Context) -> Outcome {
    let clean = format!("#define TWICE(x) \\\n (2 * (x))\n{}", answering("TWICE(21) + __LINE__"));
    for contents in as_editors_save(&clean) {
        let program = cx.device().program_from_file(cx.write("saved.cl", &contents)?).build()?;
        assert_eq!(answer(&program)?, 45);
        let including = Source::from_text("#include <saved.cl>").include_dir(cx.folder());
        assert_eq!(answer(&cx.device().program(&including).build()?)?, 45);
    }
    Ok(())
}

fn relative_paths_follow_the_working_directory(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        cx.write("kernels/main.cl", format!("#include <value.h>\n{}", answering("VALUE")))?;
        cx.write("headers/value.h", "#include \"../kernels/more.h\"\n#define VALUE (MORE + 1)\n")?;
        cx.write("kernels/more.h", "#define MORE 8\n")?;
        return cx.subprocess("moved").current_dir(cx.folder()).run().map(drop);
    }
    let builder = cx.device().program_from_file("kernels/main.cl").include_dir("headers");
    assert_eq!(answer(&builder.build()?)?, 9);
    Ok(())
}

fn embedded_files_need_no_disk(cx: &Context) -> Outcome {
    let source = Source::from_file("no such folder/main.cl")
        .embed("no such folder/main.cl", format!("#include \"a/b.h\"\n{}", answering("B + C")))
        .embed("no such folder/a/b.h", "#include <c.h>\n#define B 60\n")
        .embed("c.h", "#define C 7\n");
    assert_eq!(answer(&cx.build_source(&source)?)?, 67);
    Ok(())
}

fn variant_replaces_the_source_on_its_backend_alone(cx: &Context) -> Outcome {
    let (own, broken) = (Source::from_text(answering("N + 2")), Source::from_text("not code"));
    let program = cx.device().program_from_text(answering("N + 1")).define("N", 10);
    let program = program.variant("another", broken);
    assert_eq!(answer(&program.clone().build()?)?, 11);
    assert_eq!(answer(&program.variant(cx.info().backend(), own).build()?)?, 12);
    Ok(())
}

fn syntax_error_names_the_header_and_line(cx: &Context) -> Outcome {
    cx.write("broken header.h", "\r\n".repeat(6) + "int f(void) { return 1 +; }\r\n")?;
    let main =
        cx.write("main.cl", format!("\n#include \"broken header.h\"\n{}", answering("1")))?;
    let built = cx.device().program_from_file(main).build();
    let error = assert_fails(built, ErrorKind::Build, &["main.cl", cx.id(), "broken header.h:7"]);
    assert!(error.log().is_some_and(|log| log.contains("broken header.h:7")));
    Ok(())
}

fn long_log_arrives_whole(cx: &Context) -> Outcome {
    let warnings: String = (0..900).map(|n| format!("#warning remark number {n}.\n")).collect();
    let is_whole = |log: &str| log.matches("remark number").count() >= 900 && log.contains("899.");
    for _cold_then_warm in 0..2 {
        assert!(is_whole(cx.build(&(warnings.clone() + &answering("1")))?.log()));
    }
    let failed = cx.device().program_from_text(warnings + &answering("unknown")).build();
    let error = assert_fails(failed, ErrorKind::Build, &["unknown", ":901"]);
    assert!(error.log().is_some_and(is_whole), "the warnings before the error were lost");
    Ok(())
}

fn missing_file_is_named(cx: &Context) -> Outcome {
    let build = |path: &Path| cx.device().program_from_file(path).build();
    assert_fails(build(&cx.folder().join("absent.cl")), ErrorKind::Io, &["absent.cl"]);
    assert_fails(build(cx.folder()), ErrorKind::Io, &[&cx.folder().display().to_string()]);
    let main = cx.write("main.cl", "\n\n#include \"absent.h\"\n")?;
    assert_fails(build(&main), ErrorKind::Build, &["main.cl:3", "absent.h"]);
    assert_fails(
        build(&cx.write("noise.cl", common::noise(4096))?),
        ErrorKind::Build,
        &["noise.cl"],
    );
    Ok(())
}

fn absent_kernel_lists_those_present(cx: &Context) -> Outcome {
    let program = cx.build_source(&common::source())?;
    for name in ["saxpi", "", "saxpy<float>", "sax\0py"] {
        assert_fails(program.kernel(name), ErrorKind::NotFound, &["`saxpy`", "`append`", "`poke`"]);
    }
    Ok(())
}

fn program_without_kernels_builds(cx: &Context) -> Outcome {
    for text in ["", "int helper(void) { return 1; }"] {
        assert_fails(cx.build(text)?.kernel("helper"), ErrorKind::NotFound, &["no kernels"]);
    }
    Ok(())
}

fn options_are_applied_or_refused(cx: &Context) -> Outcome {
    let source = Source::from_text(answering("__FAST_RELAXED_MATH__ + sizeof(1.5)"));
    let fast = source.option("-cl-fast-relaxed-math").option("-cl-single-precision-constant");
    assert_eq!(answer(&cx.build_source(&fast)?)?, 5);
    let builder = cx.device().program(&fast);
    assert_fails(builder.clone().option("-O9").build(), ErrorKind::Build, &["-O9", "raw flag"]);
    assert_fails(builder.strict_math().build(), ErrorKind::Build, &["strict"]);
    Ok(())
}

fn raw_flag_reaches_the_compiler(cx: &Context) -> Outcome {
    let builder = cx.device().program_from_text(answering("3"));
    // SAFETY: one flag only silences warnings, and no compiler knows the other.
    let [known, unknown] =
        ["-w", "--no-such-flag"].map(|it| unsafe { builder.clone().raw_flag(it) });
    assert_eq!(answer(&known.build()?)?, 3);
    assert_fails(unknown.build(), ErrorKind::Build, &[]);
    Ok(())
}

fn text_in_a_define_stays_text(cx: &Context) -> Outcome {
    let source =
        Source::from_text(answering("sizeof(TEXT)")).define("TEXT", r#""a 'b'; $c `d` -w""#);
    assert_eq!(answer(&cx.build_source(&source)?)?, 17);
    let misnamed = cx.device().program(&source).define("TWO WORDS", 1).build();
    assert_fails(misnamed, ErrorKind::Build, &["TWO WORDS"]);
    Ok(())
}

fn numbers_in_defines_keep_their_values_and_types(cx: &Context) -> Outcome {
    let mut truths = vec![
        "ONE / 2 == 0.5f && sizeof(ONE) == 4",
        "as_uint(THIRD) == 0x3eaaaaab && as_uint(TINY) == 0x00800000 && as_uint(ZERO) == 0x80000000",
        "1-BACK == 3.5f",
        "isnan(ODD) && isinf(LOW) && LOW < 0",
        "MOST > 0 && MOST + 1 == 0 && LEAST < 0 && LEAST + 1 == -LONG_MAX",
        "sizeof(VECTOR(LANES)) == 16",
        "CHOSEN == 7",
    ];
    if cx.info().fp64 {
        truths.push("WIDE / 4 == 0.5 && sizeof(WIDE) == 8 && sizeof(HIGH) == 8 && isinf(HIGH)");
    }
    let bits = truths.iter().enumerate().map(|(bit, truth)| format!("({truth}) << {bit}"));
    let start = "#define JOIN(n) float ## n\n#define VECTOR(n) JOIN(n)\n\
                 #if ON && !OFF\n#define CHOSEN 7\n#endif\n";
    let source = Source::from_text(start)
        .text(answering(&bits.collect::<Vec<_>>().join(" | ")))
        .define("ONE", 1.0_f32)
        .define("THIRD", 1.0_f32 / 3.0)
        .define("TINY", f32::MIN_POSITIVE)
        .define("ZERO", -0.0_f32)
        .define("BACK", -2.5_f32)
        .define("ODD", f32::NAN)
        .define("LOW", f32::NEG_INFINITY)
        .define("MOST", u64::MAX)
        .define("LEAST", i64::MIN)
        .define("LANES", 4_usize)
        .define("ON", true)
        .define("OFF", false)
        .define("WIDE", 2.0)
        .define("HIGH", f64::INFINITY);
    assert_eq!(answer(&cx.build_source(&source)?)?, (1 << truths.len()) - 1);
    Ok(())
}

/// Asserts at compile time, in words that C and C++ share but for `ASSERT`.
fn typed_integers(kernel: &str) -> Source {
    let checks = "
        ASSERT(LONG * LONG == 10000000000 && SIZE * SIZE == 10000000000, \"products\");
        ASSERT(UINT - 5 > 0 && sizeof(UINT) == 4 && 1-BACK == 4 && sizeof(BACK) == 8, \"wide\");
        ASSERT(sizeof(LOWEST) == 4 && LOWEST < 0, \"lowest\");
        ASSERT(sizeof(BYTE) == 1 && BYTE == 200 && sizeof(CHAR) == 1 && CHAR == -128, \"bytes\");
        ASSERT(sizeof(SHORT) == 2 && SHORT == 4 && sizeof(USHORT) == 2 && USHORT == 65535, \"shorts\");
        #if BYTE != 200 || CHAR * 2 != -256 || SHORT != 4 || UINT - 5 < 0 || BACK > 0 || LOWEST > 0
        #error conditions
        #endif\n";
    Source::from_text([checks, kernel].concat())
        .define("LONG", 100_000_i64)
        .define("SIZE", 100_000_usize)
        .define("UINT", 4_u32)
        .define("BACK", -3_isize)
        .define("LOWEST", i32::MIN)
        .define("BYTE", 200_u8)
        .define("CHAR", i8::MIN)
        .define("SHORT", 4_i16)
        .define("USHORT", u16::MAX)
}

fn integers_in_defines_keep_their_types(cx: &Context) -> Outcome {
    let kernel = "#define JOIN(a, b) a ## b\n#define PASTE(a, b) JOIN(a, b)
        #define QUOTE(n) #n\n#define TEXT(n) QUOTE(n)
        __kernel __attribute__((reqd_work_group_size(ONE, 1, 1))) void answer(__global int *out) {
            PASTE(uchar, SHORT) lanes = (PASTE(uchar, UINT))(1) + BYTE;
            int counts[SHORT] = {0};
            #pragma unroll FOUR
            for (int i = 0; i < FOUR; i++) counts[i] = i;
            *out = LONG * LONG / 1000000 + lanes.w + sizeof(TEXT(SIZE)) + counts[3] + PASTE(ONE, .0f);
        }";
    let source = typed_integers(kernel).define("ASSERT", "_Static_assert");
    let program = cx.build_source(&source.define("ONE", 1_usize).define("FOUR", 4_u64))?;
    assert_eq!(answer(&program)?, 10_000 + 201 + 7 + 3 + 1);
    Ok(())
}

fn integers_in_defines_keep_their_types_in_cuda(cx: &Context) -> Outcome {
    let source = typed_integers("__global__ void k() {}").define("ASSERT", "static_assert");
    assert_eq!(cx.compile_for_cuda(&source.language(ucl::Language::Cuda))?.log(), "");
    Ok(())
}

fn saved_cuda_asserts_by_a_relative_path(cx: &Context) -> Outcome {
    let file = cx.write("my kernel.cu", "__global__ void k(int *x) { assert(*x); }")?;
    let saved = cx.compile_for_cuda(&Source::from_file(file))?;
    let code = String::from_utf8_lossy(saved.native_code());
    assert!(code.contains("my kernel.cu") && !code.contains(&*cx.folder().to_string_lossy()));
    Ok(())
}

fn ptx_is_refused_away_from_cuda(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_on("cuda"), "CUDA runs it")?;
    let ptx = cx.device().program_from_ptx(".version 7.0");
    assert_fails(ptx.build(), ErrorKind::Unsupported, &["PTX", "`cuda`"]);
    Ok(())
}

fn cuda_in_portable_text_is_told_how_to_name_its_language(cx: &Context) -> Outcome {
    let build = |text: &str| cx.device().program(&Source::from_text(text)).build();
    let advice = ["`.language(Language::Cuda)`", ".cu file"];
    assert_fails(build("__global__ void k() {}"), ErrorKind::Build, &advice);
    assert_fails(build("extern \"C\" __global__ void k() {}"), ErrorKind::Build, &advice);
    assert_fails(
        build("#include <cuda_fp16.h>\n__global__ void k() {}"),
        ErrorKind::Build,
        &advice,
    );
    let other = assert_fails(build("// not __global__\nint f("), ErrorKind::Build, &[":2"]);
    assert!(!other.to_string().contains("CUDA"), "{other}");
    Ok(())
}

fn double_builds_exactly_where_the_device_has_it(cx: &Context) -> Outcome {
    let built = cx.device().program_from_text(answering("sizeof(double)")).build();
    match cx.info().fp64 {
        true => assert_eq!(answer(&built?)?, 8),
        false => drop(assert_fails(built, ErrorKind::Build, &["double", "device"])),
    }
    Ok(())
}

fn kernel_outlives_its_program(cx: &Context) -> Outcome {
    let saxpy = cx.open(cx.settings()).program(&common::source()).build()?.kernel("saxpy")?;
    common::check_saxpy(&saxpy)
}

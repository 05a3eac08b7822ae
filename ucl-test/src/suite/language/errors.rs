//! Errors name the user's own file and line, and options have their effect.

use ucl::{ErrorKind, Shape, Source};

use crate::{Context, Outcome, assert_fails};

cases![errors_name_the_header_and_line, build_options_reach_the_kernel];

fn errors_name_the_header_and_line(cx: &Context) -> Outcome {
    let source = |line_7: &str| {
        let header = format!(
            "#define TWICE(x) \\\r\n (2 * (x))\r\n/* Å\r\n */\r\nfloat f(float x) {{\r\n\r\n{line_7}\r\n}}"
        );
        let source = "#include \"my Å/util.h\"\nkernel void k(global float *x) { x[0] = f(x[0]); }";
        Source::from_text(source).embed("my Å/util.h", header)
    };
    let refuse = |line_7, phrases: &[&str]| {
        assert_fails(cx.device().program(&source(line_7)).build(), ErrorKind::Build, phrases)
    };
    refuse("return TWICE(x +);", &["my Å/util.h:7: error: expected a value"]);
    refuse("return f(x);", &["my Å/util.h:7: error: ", "recursion"]);

    // Only the backend's compiler finds this one, and each has its own way to write a place.
    let text = refuse("goto nowhere;", &["nowhere"]).to_string();
    assert!(text.contains("util.h:7") || text.contains("util.h(7)"), "{text}");
    cx.build_source(&source("return TWICE(x);").debug())?;
    Ok(())
}

fn build_options_reach_the_kernel(cx: &Context) -> Outcome {
    let source = "
        kernel void k(global float *x) {
            x[0] = x[0] * x[0] + x[1];
            x[1] = sizeof(0.5);
        #ifdef __FAST_RELAXED_MATH__
            x[2] = native_recip(x[2]);
        #else
            x[2] = 1 / sqrt(x[2] + 1);
        #endif
        }";
    let (a, b) = (1.0 + 2_f32.powi(-12), -1.0 - 2_f32.powi(-11));
    let queue = cx.queue();
    let run = |program: ucl::Program| {
        let mut x = queue.upload(&[a, b, 2.0])?;
        // SAFETY: one item touches three elements.
        unsafe { queue.launch(&program.kernel("k")?, Shape::exact(1), (&mut x,))? };
        queue.download(&x)
    };
    let base = || Source::from_text(source).option("-cl-single-precision-constant");
    assert_eq!(run(cx.build_source(&base().strict_math())?)?, [a * a + b, 4.0, 1.0 / 3_f32.sqrt()]);
    let fast = run(cx.build_source(&base().option("-cl-fast-relaxed-math -Werror"))?)?;
    assert!((fast[2] - 0.5).abs() < 1e-3, "{fast:?}");
    let refused = cx.device().program(&base().option("-cl-std=CLC++")).build();
    assert_fails(refused, ErrorKind::Build, &["-cl-std=CLC++", "1.2"]);
    // Clang warns of the constant operand, and no option of an earlier build may still hold.
    let doubtful = "kernel void k(global int *x) { const int two = 2; x[0] = x[1] || (two & 6); }";
    cx.device().program_from_text(doubtful).build()?;
    Ok(())
}

//! Which function a call reaches, and which calls are refused.

use ucl::{ErrorKind, Shape};

use super::mismatches::Mismatches;
use crate::{Context, Outcome, assert_fails};

cases![
    arguments_convert_as_in_opencl,
    own_functions_replace_extras_without_changing_others,
    functions_outside_the_language_are_refused_with_their_line,
];

/// Runs the body of a kernel for each expression, and compares its value as a `double`.
fn evaluate(cx: &Context, before: &str, locals: &str, table: &[(&str, f64)]) -> Outcome {
    let stores: String = table.iter().map(|(call, _)| format!("*out++ = {call};\n")).collect();
    let source =
        format!("{before}\n__kernel void run(__global double *out) {{ {locals}\n{stores}}}");
    let kernel = super::build(cx, &source)?.kernel("run")?;
    let mut out = cx.queue().upload(&vec![0.0_f64; table.len()])?;
    // SAFETY: there is a place for each expression's value.
    unsafe { cx.queue().launch(&kernel, Shape::exact(1).block(1), (&mut out,))? };
    let mut mismatches = Mismatches::default();
    for (&(call, wanted), got) in table.iter().zip(cx.queue().download(&out)?) {
        mismatches.compare_by(call, &[got], &[wanted], |a, b| (a - b).abs() <= 1e-5 * b.abs());
    }
    mismatches.verdict()
}

fn arguments_convert_as_in_opencl(cx: &Context) -> Outcome {
    let locals =
        "float x = 3; double d = -2.5; float4 v = (float4)(1, -2, 3, -4); uint4 u = (uint4)(5);
                  volatile float2 held = (float2)(3, 4); uchar small = 200; const int n = -7;";
    evaluate(
        cx,
        "enum { THREE = 3 };",
        locals,
        &[
            ("pow(x, 2)", 9.0),
            ("sizeof(pow(x, 2))", 4.0),
            ("fmax(d, 0)", 0.0),
            ("clamp(x, 0.0f, 1.0f)", 1.0),
            ("clamp(v, 0, 2).z", 2.0),
            ("fmax(v, 0.5).y", 0.5),
            ("pow(v, 2.0f).w", 16.0),
            ("mad(2.0f, v, 1.0f).y", -3.0),
            ("step(0, v).y + 2 * step(0, v).z", 2.0),
            ("max(u, 9).x", 9.0),
            ("min(get_global_size(0), (size_t)5)", 1.0),
            ("max(THREE, n)", 3.0),
            ("min(small + 100, 255)", 255.0),
            ("abs(n) - 8", 4_294_967_295.0),
            ("select(1.0f, 2.0f, x > 0)", 2.0),
            ("select(v, -v, v < 0).w", 4.0),
            ("any(v.xz < 0) + 2 * all(v.odd < 0)", 2.0),
            ("dot(v.xyz, v.zyx)", 10.0),
            ("length(held)", 5.0),
            ("native_sqrt(6.25)", 2.5),
            ("convert_int(x > 0) + as_int(x > 0)", 2.0),
            ("mul24(small, small)", 40_000.0),
        ],
    )
}

fn own_functions_replace_extras_without_changing_others(cx: &Context) -> Outcome {
    let before = "int sub_group_reduce_add(int x) { return x + 40; }
                  float atomic_add_float(float a, float b) { return a * b; }
                  uint get_sub_group_local_id(void) { return 9; }
                  int larger(int x) { return -x; }";
    evaluate(
        cx,
        before,
        "float length = 2, sign = -1, cross = 5, pi = 3;",
        &[
            ("sub_group_reduce_add(2)", 42.0),
            ("sub_group_reduce_max(2)", 2.0),
            ("get_sub_group_local_id()", 9.0),
            ("atomic_add_float(length, cross)", 10.0),
            ("larger(max(1, 2))", -2.0),
            ("distance((float2)(pi, 0), (float2)(0, 4)) * sign", -5.0),
        ],
    )
}

fn functions_outside_the_language_are_refused_with_their_line(cx: &Context) -> Outcome {
    for (statement, advice) in [
        ("write_imagef(image, (int2)(0), (float4)(0));", "`__write_only`"),
        ("get_image_array_size(image);", "no arrays of images"),
        ("sub_group_non_uniform_reduce_add(*p);", "reductions"),
        ("sub_group_shuffle(*p, p);", "argument 2"),
        ("work_group_reduce_add(p);", "of scalars"),
        ("atomic_fetch_add(p);", "`atomic_fetch_add(pointer, value)`"),
        (r#"printf("%n", 1L);"#, "no `*` or `n`"),
    ] {
        let source =
            format!("__kernel void k(image2d_t image, __global int *p) {{\n\n{statement} }}");
        let built = cx.device().program_from_text(source).build();
        assert_fails(built, ErrorKind::Build, &[":3", advice]);
    }
    Ok(())
}

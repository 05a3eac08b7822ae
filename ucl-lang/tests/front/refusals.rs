//! What is not portable OpenCL C is refused for every backend, with its line and a reason.

use ucl_lang::Dialect;

use crate::{DIALECTS, assert_refused, translate};

fn assert_all_refused(before: &str, cases: &[(&str, &str)], after: &str) {
    for (text, why) in cases {
        for dialect in DIALECTS {
            let result = translate(&format!("{before}\n{text}\n{after}"), dialect);
            assert_refused(result, &["k.cl:2: error: ", why]);
        }
    }
}

#[test]
fn nothing_that_could_run_while_loading_gets_through() {
    let cases = [
        ("__attribute__((constructor)) void f(void) {}", "`constructor` is not supported"),
        ("void f(void) __attribute__((__destructor__));", "`destructor` is not supported"),
        ("constant int x __attribute__((section(\".init_array\"))) = 1;", "`section`"),
        ("void f(void) { int x __attribute__((cleanup(f))); }", "`cleanup`"),
        ("asm(\".text\");", "assembly"),
        ("void f(void) { __asm__ volatile(\"nop\"); }", "assembly"),
        ("void f(void) { __asm__(\"nop\"); }", "assembly"),
        ("void f(void) __asm__(\"exit\");", "assembly"),
        ("int f(void) { return 1; } constant int x = f();", "must be constant"),
        ("constant float x = sqrt(2.0f);", "must be constant"),
        ("int system(constant char *); void f(void) { system(\"\"); }", "never defined"),
        ("struct S { S() {} };", "not a known type"),
        ("[[gnu::constructor]] void f(void) {}", "expected a type"),
    ];
    assert_all_refused("", &cases, "");
    for dialect in [Dialect::Cuda, Dialect::Host] {
        assert_refused(translate("void f(void) { __builtin_trap(); }", dialect), &["not declared"]);
        let code = translate("#pragma GCC optimize(\"O0\")", dialect).unwrap().code;
        assert!(!code.contains("optimize"));
    }
}

#[test]
fn declarations_outside_opencl_c_are_refused() {
    let cases = [
        ("template <class T> T f(T x);", "it is C++"),
        ("__global__ void k(float *x) {}", "it is CUDA C++"),
        ("void f(int &x) {}", "expected `,` or `)`"),
        ("void f(int x) {} void f(float x) {}", "`__attribute__((overloadable))`"),
        ("int f(int n) { return f(n - 1); }", "no recursion"),
        ("void g(void); void f(void) { g(); } void g(void) { f(); }", "no recursion"),
        ("void f(void (*g)(void)) {}", "pointers to functions"),
        ("void f(int n, ...) {}", "variable number"),
        ("struct S { int a : 3; };", "bit-fields"),
        ("struct __attribute__((packed)) S { char c; float4 v[2]; };", "add `aligned(16)`"),
        ("struct S { int a; }; S s;", "needs `struct`"),
        ("struct S { int a; } int x;", "is a `;` missing"),
        ("void f(global float restrict *x) {}", "after the `*`"),
        ("local int f(void) { return 1; }", "no address space"),
        ("void f(void) { int i; _Pragma(\"OPENCL FP_CONTRACT OFF\") }", "first in its block"),
        ("local int counter;", "must be `__global` or `__constant`"),
        ("constant int x = 1; constant int *p = &x;", "only numbers and null pointers"),
        ("int x; global int *p = &x;", "store a `__global` address in a kernel"),
        ("extern int x; int f(void) { return x; }", "`x` is declared but never defined"),
        ("constant int x;", "needs an initialiser"),
        ("_Pragma(\"pack(3)\")", "1, 2, 4, 8 or 16"),
        ("struct S { int none[0]; };", "member that has a size"),
        ("constant int x = ({ 1; });", "only stand in a function"),
        (
            "#define O __attribute__((overloadable))\n#line 2\n\
             O void f(long x) {} O void f(float x) {} void g(void) { f(1); }",
            "several overloads of `f` take (int)",
        ),
        ("void f(void) { local int x; }", "only a kernel"),
        ("kernel int k(void) { return 1; }", "must return `void`"),
        ("kernel void k(float *x) {}", "`x`: a pointer must be to `__global`"),
        ("kernel void k(size_t n) {}", "`n`: `bool`, `size_t`"),
        ("kernel void k(global int **x) {}", "pass indices"),
        ("struct S { global int *p; }; kernel void k(struct S s) {}", "hold no pointer"),
        ("kernel void k(image2d_array_t image) {}", "no arrays of images"),
        ("kernel void k(image2d_t i) { write_imagef(i, 0, 0); }", "`__write_only` or"),
        ("kernel void k(write_only image2d_t i) { read_imagef(i, 0); }", "not `__write_only`"),
        ("kernel void k(read_write image2d_t i) { read_imagef(i, 0, 0); }", "sampler out"),
        ("kernel void k(write_only image3d_t i) { write_imagei(i, (int2)0, 0); }", "`int4`"),
        ("kernel void k(write_only image2d_t i) { write_imagei(i, 0, (float4)0); }", "takes `int`"),
        ("kernel void k(image2d_t i) { get_image_depth(i); }", "an `image3d_t`"),
        (
            "void f(image2d_t i) {} kernel void k(write_only image2d_t i) { f(i); }",
            "cannot convert",
        ),
        ("_Static_assert(sizeof(float3) == 12, \"twelve\");", "assertion failed: twelve"),
    ];
    assert_all_refused("", &cases, "");
}

#[test]
fn statements_outside_opencl_c_are_refused() {
    let cases = [
        ("x[0] = missing;", "`missing` is not declared"),
        ("x[threadIdx.x] = 0;", "it is CUDA C++"),
        ("break;", "outside a loop"),
        ("switch (n) { default: continue; }", "outside a loop"),
        ("goto nowhere;", "no label `nowhere`"),
        ("twice: twice: ;", "two labels"),
        ("printf(\"%d %d\", n);", "takes 2 values"),
        ("x[0] = 1", "expected `;`"),
        ("int local = 1;", "`local` is a keyword"),
        ("float a[n];", "known at compile time"),
        ("static int count = n;", "must be constant"),
        ("global int count;", "must be `static`"),
        ("local int shared = 0;", "cannot have an initialiser"),
        ("float *p = x;", "`__global` memory cannot become one to `__private`"),
        ("local float *p = (local float *)x;", "cannot become"),
        ("table[0] = 1;", "cannot be changed"),
        ("int4 w = v;", "use `convert_int4`"),
        ("v = (float4)(1, 2, 3);", "4 lanes, but 3"),
        ("v = (float4)((int2)(1), 2, 3);", "cannot be part of"),
        ("v = float4(1, 2, 3, 4);", "a cast is written"),
        ("v = v * 2.0;", "cast the scalar to `float`"),
        ("v.xx = 1;", "repeats a lane"),
        ("v.xy.z = 1;", "no lanes `z`"),
        ("float *p = &v.x;", "no address"),
        ("if (v > 0) {}", "use `any` or `all`"),
        ("v = v ? v : v;", "integer lanes"),
        ("n = x[0] ? 1 : 2;", "cannot be floating-point"),
        ("x[0] = x[1] % 2;", "cannot combine"),
        ("int none[0];", "0 elements"),
        ("int a[1][1] = {{1}, {2}};", "too many"),
        ("printf(table);", "string literal"),
        ("v = work_group_reduce_add(v);", "`work_group_reduce_add(value)`, of scalars"),
        ("atomic_load_explicit(x);", "`atomic_load_explicit(pointer, order[, scope])`"),
        ("atomic_store(table, 1);", "a pointer to an atomic type"),
        ("ctz(v);", "of an integer"),
        ("x[0] = ({ if (n) 1; });", "cannot convert `void`"),
        ("x[0] = 1.0q;", "not a number"),
        ("x[0] = 99999999999999999999;", "too large"),
    ];
    let kernel = "kernel void k(global float *x, constant char *table, float4 v, int n) {";
    assert_all_refused(kernel, &cases, "}");
}

#[test]
fn integers_are_not_blended() {
    let before = "constant sampler_t smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR; \
        uint4 read(image2d_t i, sampler_t s) { return read_imageui(i, s, (float2)(0)); } \
        kernel void k(image2d_t i) { read_imagef(i, smooth, (float2)(0));";
    let cases = [
        "read_imagei(i, smooth, (float2)(0));",
        "read(i, smooth);",
        "read_imagei(i, CLK_FILTER_LINEAR, (float2)(0));",
        "const sampler_t own = CLK_FILTER_LINEAR; read(i, own);",
    ];
    assert_all_refused(before, &cases.map(|text| (text, "`CLK_FILTER_NEAREST`")), "}");
}

#[test]
fn what_rusticl_lacks_or_gets_wrong_is_refused_with_its_line() {
    let mut target = ucl_lang::Target::new(Dialect::OpenCl);
    target.driver = ucl_lang::Driver::Rusticl;
    target.extensions.retain(|name| !name.contains("int64"));
    let translate = |parameter: &str, statement: &str| {
        let text = format!(
            "struct __attribute__((packed)) P {{ char c; int i; }}; struct Q {{ struct P p[2]; }};
             kernel void k(global long *x, {parameter}) {{\n{statement} }}"
        );
        ucl_lang::translate(&crate::sources(&[("k.cl", &text)]), &Default::default(), &target)
    };
    assert_refused(translate("struct Q q", "*x = q.p[1].i;"), &["k.cl:2", "packed", "buffer"]);
    assert_refused(translate("float f", "*x = tgamma(f);"), &["k.cl:3", "`tgamma`"]);
    assert_refused(translate("int n", "atom_add(x, n);"), &["k.cl:3", "64-bit atomics"]);
    translate("global struct Q *q", "atomic_add((global int *)x, q->p[1].i);").unwrap();
}

//! What the tree refuses of CUDA and of generic pointers, and what it makes of CUDA's idioms.

use ucl_lang::{Dialect, Error, Options, Target, Translation};

use crate::{assert_refused, sources, squeezed};

fn translate_on(text: &str, target: &Target) -> Result<Translation, Error> {
    ucl_lang::translate_cuda(&sources(&[("k.cu", text)]), &Options::default(), target)
}

fn translate(text: &str) -> Result<Translation, Error> {
    translate_on(text, &Target::new(Dialect::OpenCl))
}

/// A program with `before` on its first line and `body` on its second.
fn program(before: &str, body: &str) -> String {
    format!("{before}\n__global__ void k(float *x, int n) {{ {body} }}")
}

#[test]
fn cpp_that_spells_no_c_is_refused_at_its_line() {
    for (before, body, line, why) in [
        ("template <class T> __device__ T f(T x) { return x; }", "*x = f(*x);", 1, "a template"),
        (
            "__device__ int f(int x) { return 1; } __device__ int f(float x) { return 2; }",
            "*x = f(n);",
            1,
            "overloaded",
        ),
        (
            "struct S { int a; __device__ int get() { return a; } };",
            "S s; *x = s.get();",
            1,
            "a class",
        ),
        ("struct S { int a = 1; };", "S s; *x = s.a;", 1, "not C"),
        (
            "__device__ float2 operator+(float2 a, float2) { return a; }",
            "float2 a = {}; a = a + a;",
            2,
            "overloaded operator",
        ),
        (
            "namespace a { const int N = 1; } namespace b { const int N = 2; }",
            "*x = a::N + b::N;",
            1,
            "already declared",
        ),
        (
            "enum class A { one }; enum class B { zero, one };",
            "*x = (int)A::one + (int)B::one;",
            1,
            "already declared",
        ),
        (
            "namespace own { __device__ float exp(float x) { return 1; } }",
            "*x = exp(own::exp(*x));",
            1,
            "namespace",
        ),
        ("", "asm volatile(\"exit;\");", 2, "inline PTX"),
        ("", "asm(\"add.cc.u32 %0, %0, 1;\" : \"+r\"(n));", 2, "inline PTX"),
        ("", "asm(\"not.b32 %0, %0; not.b32 %0, %0;\" : \"+r\"(n));", 2, "inline PTX"),
        ("", "switch (n) { case 0 ... 70000: break; }", 2, "limit of 65536 cases"),
        ("", "dim3 d[2]; *x = d[n].y;", 2, "construct"),
        ("struct S { int a; dim3 d; };", "S s = {n}; *x = s.d.y;", 2, "construct"),
        ("__device__ dim3 d;", "*x = d.y;", 1, "construct"),
        ("", "dim3 d(1, 2, 3, 4);", 2, "three sizes"),
        ("", "float &r = n;", 2, "needs an object"),
        (
            "namespace cg = cooperative_groups;",
            "cg::this_grid().sync();",
            2,
            "`grid_group` has no `sync`",
        ),
    ] {
        assert_refused(translate(&program(before, body)), &[&format!("k.cu:{line}: "), why]);
    }
}

#[test]
fn pointer_whose_space_is_not_one_is_refused_at_its_line() {
    for (before, body, why) in [
        ("", "__shared__ float s[1]; *(n ? s : x) = 1;", "global or to local"),
        ("struct P { float *to; };", "float own; P a = {x}, b = {&own};", "private or to global"),
        ("", "int own; atomicAdd(&own, 1);", "private memory"),
        ("const float table[] = {1};", "*(float *)table = 2;", "changes a constant"),
        (
            "__device__ float *at(size_t a) { return (float *)a; }",
            "__shared__ float s[1]; *at((size_t)s) = 1;",
            "global or in local",
        ),
    ] {
        assert_refused(translate(&program(before, body)), &["k.cu:", why]);
    }
    let mut options = Options::default();
    options.add("-cl-std=CL3.0").unwrap();
    let text = "kernel void k(global int *x, local int *y) {\n int *p = x;\n p = y; }";
    let refused =
        ucl_lang::translate(&sources(&[("k.cl", text)]), &options, &Target::new(Dialect::Cuda));
    assert_refused(refused, &["k.cl:3: ", "global or to local"]);
}

#[test]
fn copies_for_address_spaces_are_bounded() {
    let names = |at: usize, own: &str| {
        Vec::from_iter((0..24).map(|it| if it == at { own.into() } else { format!("p{it}") }))
    };
    let parameters = Vec::from_iter(names(24, "").iter().map(|it| format!("int *{it}"))).join(", ");
    let mut text = format!("__device__ void f24({parameters}) {{ {} }}\n", "++*p0;".repeat(2000));
    for at in (0..24).rev() {
        let [same, other] = [names(24, ""), names(at, "&own")].map(|it| it.join(", "));
        let next = at + 1;
        text += &format!(
            "__device__ void f{at}({parameters}) {{ int own; f{next}({same}); f{next}({other}); }}\n"
        );
    }
    text += &format!("__global__ void k(int *x) {{ f0({}); }}", ["x"; 24].join(", "));
    assert_refused(translate(&text), &["copies of functions", "limit"]);
}

#[test]
fn kernels_that_are_not_c_are_left_out() {
    let text = program("template <int N> __global__ void many() {}", "*x = n;");
    let translation = translate(&text).unwrap();
    assert_eq!(
        (translation.kernels.len(), Vec::from_iter(translation.refused.keys())),
        (1, vec![&"many".into()])
    );
    // The host's C++ compiler gets the variables too, and so their kernels.
    let before = "__device__ int v; __global__ void w() { v = 1; } __global__ void many() { asm(\"exit;\"); }";
    for (dialect, kept) in [(Dialect::OpenCl, &["w", "k"][..]), (Dialect::Host, &["k"])] {
        let found = translate_on(&program(before, "*x = n;"), &Target::new(dialect)).unwrap();
        assert_eq!(Vec::from_iter(found.refused.keys()), ["many"]);
        assert_eq!(Vec::from_iter(found.kernels.iter().map(|it| &it.name)), kept);
        assert_eq!(found.variables.len(), kept.len() - 1);
    }
}

#[test]
fn usual_index_and_functions_are_those_of_an_opencl_kernel() {
    let body = "atomicAdd(x, sqrtf(x[threadIdx.y + blockDim.y * blockIdx.y]));";
    let code = squeezed(&translate(&program("", body)).unwrap());
    assert!(code.contains("atomic_add_float(x,sqrt(x[(uint)get_global_id(1)]));"), "{code}");
}

#[test]
fn packing_and_assertions_follow_the_preprocessor() {
    let text =
        "#define NDEBUG\n#pragma pack(push, 1)\nstruct S { char c; int i; };\n#pragma pack(pop)
        __global__ void k(S s) { assert(s.i); }";
    let translation = translate(text).unwrap();
    assert_eq!(translation.kernels[0].parameters[0].data.size(), Some(5));
    assert!(translation.checks.is_none());
}

#[test]
fn only_a_source_that_insists_sees_gccs_macros() {
    let size = |otherwise: &str| {
        let text = format!(
            "#if __GNUC__ >= 5\ntypedef int T;\n#else\n{otherwise}\n#endif\n__global__ void k(T t) {{}}"
        );
        translate(&text).unwrap().kernels[0].parameters[0].data.size()
    };
    assert_eq!([size("typedef char T;"), size("#error unknown compiler")], [Some(1), Some(4)]);
    assert_refused(translate(&program("#error no size", "")), &["k.cu:1: ", "no size"]);
}

#[test]
fn words_for_operators_mean_their_signs() {
    let code = |body| translate(&program("", body)).unwrap().code;
    assert_eq!(
        code("n and_eq n xor 1; n or_eq n bitand 2; n xor_eq n bitor 4; *x = compl n not_eq 8;"),
        code("n &= n ^ 1; n |= n & 2; n ^= n | 4; *x = ~n != 8;")
    );
}

#[test]
fn device_without_doubles_refuses_a_literal_of_one() {
    let mut target = Target::new(Dialect::OpenCl);
    target.extensions.retain(|it| it != "cl_khr_fp64");
    translate_on(&program("", "*x = sqrt(*x) + min(n, 2);"), &target).unwrap();
    assert_refused(translate_on(&program("", "*x *= 0.1;"), &target), &["k.cu:2: ", "no `double`"]);
}

#[test]
fn nvidias_opencl_uses_its_own_warps() {
    let mut target = Target::new(Dialect::OpenCl);
    target.extensions.push("cl_nv_compiler_options".into());
    let code =
        translate_on(&program("", "if (n) *x = __shfl_xor_sync(3, *x, 1);"), &target).unwrap().code;
    assert!(code.contains("shfl.sync.idx") && !code.contains("barrier("), "{code}");
}

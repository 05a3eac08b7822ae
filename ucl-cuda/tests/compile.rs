//! What NVRTC alone can show: building for a named architecture, with no GPU.

#[macro_use]
extern crate ucl_harness;

use ucl_core::backend::{Binary, Bundle, Compiler, Options, Translation, Unit};
use ucl_core::{DataType, Detail, ErrorKind, ParameterKind, Result, Scalar, Signature};
use ucl_harness::{lacks, main, skip};

fn compiler(arch: &str) -> Box<dyn Compiler> {
    match ucl_cuda::compiler_for(arch) {
        Err(error) if error.kind() == ErrorKind::Unavailable => lacks("nvrtc", error),
        compiler => compiler.unwrap(),
    }
}

fn native(compiler: &dyn Compiler, code: &str, instances: &[&str]) -> Result<Binary> {
    let mut bundle = Bundle::default();
    bundle.code = format!("#line 1 \"kernels.cu\"\n{code}");
    let instances: Vec<_> = instances.iter().map(|&name| name.to_owned()).collect();
    let unit = Unit::Cuda { bundle: &bundle, include_dirs: &[], instances: &instances };
    // SAFETY: there are no raw flags.
    unsafe { compiler.compile(unit, &Options::default()) }
}

fn find<'a>(binary: &'a Binary, name: &str) -> &'a Signature {
    let found = binary.signatures.iter().find(|kernel| kernel.name == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {:#?}", binary.signatures))
}

#[test]
fn types_are_known_through_typedefs_and_macros() {
    let compiler = compiler("sm_90");
    let code = r#"
        #define T double
        #define type_of_index unsigned long long
        typedef float real;
        struct Cell { char tag; double mass; float4 at; };
        struct Hidden;
        enum Mode { FAST, SLOW };
        extern "C" __global__ void mixed(real a, const T *__restrict__ x, type_of_index n, Cell cell,
            float3 v, volatile int *flag, const Cell cells[], void *raw, Hidden *hidden, Mode mode,
            bool, const float *const *rows) {}"#;
    let binary = native(&*compiler, code, &[]).unwrap();
    let mixed = find(&binary, "mixed");
    let written = "mixed(float a, const double *x, unsigned long long n, Cell cell, float3 v, \
        int *flag, const Cell *cells, void *raw, Hidden *hidden, Mode mode, bool, \
        float const* const *rows)";
    assert_eq!((mixed.to_string(), mixed.detail), (written.to_owned(), Detail::Types));
    let number = |scalar| DataType::number(scalar, 1);
    let cell = DataType::Record { size: 32, align: 16 };
    let (value, pointer) = (ParameterKind::Value, ParameterKind::Global);
    let expected = [
        (value, number(Scalar::F32), None),
        (pointer, number(Scalar::F64), Some(true)),
        (value, number(Scalar::U64), None),
        (value, cell, None),
        (value, DataType::Number { scalar: Scalar::F32, lanes: 3, size: 12, align: 4 }, None),
        (pointer, number(Scalar::I32), Some(false)),
        (pointer, cell, Some(true)),
        (pointer, DataType::Unknown, Some(false)),
        (pointer, DataType::Unknown, Some(false)),
        (value, DataType::Word { size: 4 }, None),
        (value, number(Scalar::U8), None),
        (pointer, DataType::Word { size: 8 }, Some(true)),
    ];
    let found: Vec<_> =
        mixed.parameters.iter().map(|it| (it.kind, it.data, it.read_only)).collect();
    assert_eq!(found, expected);
    assert_eq!((&binary.code[..4], &*binary.log), (&b"\x7fELF"[..], ""));
}

#[test]
fn kernels_go_by_their_written_names() {
    let compiler = compiler("sm_90");
    let code = r#"
        __global__ void plain(float *x) {}
        __global__ void empty() {}
        extern "C" __global__ void any(float *x) {}
        static __global__ void hidden(int n) {}
        namespace { __global__ void anonymous(int n) {} }
        namespace a::b { __global__ void inner(int n) {} extern "C" __global__ void in_c(int m) {} }
        __global__ void twice(float *x) {}
        __global__ void twice(double *x, int n) {}
        template <class T, int N = 2> __global__ void scale(T *x, T by) { x[0] *= N * by; }
        template __global__ void scale<int, 3>(int *, int);
        #define MAKE(name) __global__ void name(short value) {}
        MAKE(made)
        #if 0
        __global__ void plain(int one, int other) {}
        #endif"#;
    let binary = native(&*compiler, code, &["scale<double>"]).unwrap();
    let mut found: Vec<_> = binary.signatures.iter().map(ToString::to_string).collect();
    found.sort();
    let expected = [
        "a::b::inner(int n)",
        "anonymous(int n)",
        "any(float *x)",
        "empty()",
        "hidden(int n)",
        "in_c(int m)",
        "made(short)",
        "plain(float *x)",
        "scale<double>(double *x, double by)",
        "scale<int, 3>(int *x, int by)",
        "twice(double*, int)(double *x, int n)",
        "twice(float*)(float *x)",
    ];
    assert_eq!(found, expected);
    assert!(binary.signatures.iter().all(|kernel| kernel.detail == Detail::Types));
    assert_eq!(find(&binary, "plain").symbol, "_Z5plainPf");
}

#[test]
fn instance_of_no_template_is_not_found_but_a_broken_one_fails_to_build() {
    let compiler = compiler("sm_90");
    let code = "template <class T> __global__ void scale(T *x) { x[0] %= 2; }";
    let kind = |instance| native(&*compiler, code, &[instance]).unwrap_err().kind();
    assert_eq!(kind("shift<double>"), ErrorKind::NotFound);
    assert_eq!(kind("scale<double>"), ErrorKind::Build);
}

#[test]
fn resources_and_use_of_the_block_are_reported() {
    let compiler = compiler("sm_90");
    let code = r#"
        __global__ void __launch_bounds__(128) tiled(float *x) {
            __shared__ float tile[100];
            tile[threadIdx.x] = x[0];
            __syncthreads();
            x[1] = tile[99 - threadIdx.x];
        }
        __global__ void alone(float *x) { x[threadIdx.x] = 1; __syncwarp(); }"#;
    let binary = native(&*compiler, code, &[]).unwrap();
    for (name, local_memory, largest_block) in [("tiled", 400, 128), ("alone", 0, 1024)] {
        let kernel = find(&binary, name);
        let resources = binary.resources[&kernel.symbol];
        assert_eq!(
            (resources.local_memory, resources.largest_block),
            (local_memory, largest_block)
        );
        assert!(resources.registers.is_some_and(|count| count > 0));
        assert_eq!(kernel.depends_on_block, local_memory > 0);
    }
}

#[test]
fn standard_headers_build() {
    let compiler = compiler("compute_80");
    let headers = "stdint.h cstdint math.h cmath float.h climits cstddef stdio.h cstdlib cstring \
        assert.h inttypes.h stdbool.h cuda_runtime.h";
    let includes: Vec<_> = headers.split(' ').map(|name| format!("#include <{name}>\n")).collect();
    let code = r#"
        struct Pair { char a; int b; };
        static_assert(offsetof(Pair, b) == 4 && sizeof(std::int64_t) == 8 && INT_MAX == INT32_MAX);
        static_assert(1.0f + FLT_EPSILON > 1.0f && 1.0f + FLT_EPSILON / 2 == 1.0f);
        __global__ void all(double *x, uint16_t n) {
            assert(n > 0);
            x[0] = std::sqrt(x[0]) * M_PI + std::abs(x[1]);
            x[1] = x[2] < INFINITY ? NAN : HUGE_VAL;
            printf("%" PRIu64, UINT64_C(1));
        }"#;
    let binary = native(&*compiler, &(includes.concat() + code), &[]).unwrap();
    assert_eq!(find(&binary, "all").parameters[1].data, DataType::number(Scalar::U16, 1));
    assert_eq!(binary.log, "");
    assert!(String::from_utf8(binary.code).unwrap().contains(".target sm_80"));
}

#[test]
fn long_log_arrives_whole_with_file_and_line() {
    let compiler = compiler("sm_90");
    let lines: Vec<_> = (1..=90).map(|line| format!("int v{line} = absent{line};\n")).collect();
    let error = native(&*compiler, &lines.concat(), &[]).unwrap_err();
    let log = error.log().unwrap();
    assert!(log.contains("kernels.cu(1): error") && log.contains("kernels.cu(90): error"), "{log}");
}

#[test]
fn options_reach_the_compiler() {
    let compiler = compiler("compute_80");
    let mut translation = Translation::default();
    translation.code =
        "extern \"C\" __global__ void f(float *x) { x[0] = x[1] * x[2] + x[3] / x[4]; }".into();
    translation.may_fuse = true;
    let ptx = |standard: &[&str], strict_math, debug| {
        let mut options = Options::default();
        options.standard = standard.iter().map(|&option| option.to_owned()).collect();
        (options.strict_math, options.debug) = (strict_math, debug);
        // SAFETY: there are no raw flags.
        let binary = unsafe { compiler.compile(Unit::Portable(&translation), &options) };
        String::from_utf8(binary.unwrap().code).unwrap()
    };
    let plain = ptx(&["-cl-opt-disable", "-w"], false, false);
    assert!(plain.contains("fma.rn.f32") && plain.contains("div.rn.f32"));
    let strict = ptx(&["-cl-fast-relaxed-math"], true, false);
    assert!(!strict.contains("fma") && strict.contains("div.rn.f32"));
    assert!(ptx(&["-cl-fast-relaxed-math"], false, false).contains("div.approx"));
    assert!(
        ptx(&["-cl-unsafe-math-optimizations", "-cl-denorms-are-zero"], false, false)
            .contains("div.full.ftz")
    );
    assert!(ptx(&[], false, true).contains(".loc"));

    translation.may_fuse = false;
    let mut options = Options::default();
    options.standard.insert("-cl-fast-relaxed-math".into());
    // SAFETY: there are no raw flags.
    let binary = unsafe { compiler.compile(Unit::Portable(&translation), &options) };
    let chosen = String::from_utf8(binary.unwrap().code).unwrap();
    assert!(chosen.contains("mul.rn") && !chosen.contains("fma"), "{chosen}");
}

#[test]
fn native_functions_flush_subnormal_numbers_only_with_fast_math() {
    let text = "kernel void f(global float *x) { x[0] = native_sqrt(x[1]) + native_recip(x[2]); }";
    for (options, flush) in [("", ""), ("-cl-fast-relaxed-math", ".ftz")] {
        let source = ucl_core::Source::from_text(text).option(options);
        let saved = source.compile_with("cuda", &*compiler("compute_80")).unwrap();
        let ptx = String::from_utf8_lossy(saved.native_code());
        assert!(ptx.contains(&format!("sqrt.approx{flush}.f32")), "{ptx}");
        assert_eq!(ptx.matches(&format!(".approx{flush}.f32")).count(), 2, "{ptx}");
    }
}

#[test]
fn name_of_no_architecture_is_refused() {
    assert_eq!(ucl_cuda::compiler_for("hopper").err().unwrap().kind(), ErrorKind::Invalid);
}

#[test]
fn unknown_architecture_is_refused_with_the_known_ones() {
    let compiler = compiler("sm_11");
    assert!(native(&*compiler, "", &[]).unwrap_err().to_string().contains("sm_80"));
}

#[test]
fn clean_source_for_an_old_gpu_has_no_warning() {
    let compiler = compiler("sm_70");
    match native(&*compiler, "__global__ void old(int *x) { *x = 1; }", &[]) {
        Err(error) if error.kind() == ErrorKind::Unsupported => skip(error),
        binary => assert_eq!(binary.unwrap().log, ""),
    }
}

#[test]
#[cfg(target_os = "linux")]
fn compiling_leaves_the_limits_of_the_process_alone() {
    let compiler = compiler("sm_90");
    let limits = || std::fs::read_to_string("/proc/self/limits").unwrap_or_default();
    let stack = || limits().lines().find(|line| line.contains("stack")).map(String::from);
    let before = stack();
    let code = "__global__ void f(double *x) { *x = tgamma(*x); }";
    let build = std::thread::spawn(move || native(&*compiler, code, &[]).unwrap());
    while !build.is_finished() {
        assert_eq!(stack(), before);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    build.join().unwrap();
}

#[test]
fn kernels_whose_types_cannot_be_named_leave_the_others_theirs() {
    let compiler = compiler("compute_80");
    let code = "
        template <class T> __global__ void apply(T, int n) {}
        __device__ void *choose(bool one) {
            auto first = [] {}; auto second = [] {};
            return one ? (void *)apply<decltype(first)> : (void *)apply<decltype(second)>;
        }
        __global__ void plain(void **x) { *x = choose(*x); }";
    let binary = native(&*compiler, code, &[]).unwrap();
    let mut details: Vec<_> = binary.signatures.iter().map(|kernel| kernel.detail).collect();
    details.sort();
    assert_eq!(details, [Detail::Sizes, Detail::Sizes, Detail::Types]);
    assert_eq!(find(&binary, "plain").detail, Detail::Types);
}

#[test]
fn shipped_kernels_compile_for_the_oldest_and_a_new_gpu() {
    macro_rules! files {
        ($($name:literal)*) => {
            [$(($name, include_str!(concat!("../../kernels/", $name, ".cl")))),*]
        };
    }
    let new = compiler("sm_90");
    let mut old = ["sm_50", "sm_75"].into_iter().map(compiler);
    let old = old.find(|compiler| native(&**compiler, "", &[]).is_ok()).unwrap();
    let files = files!("bitonic" "cg" "cholesky" "heat" "matmul" "md" "reduce" "saxpy" "stencil");
    for ((name, text), compiler) in files.iter().flat_map(|file| [(file, &old), (file, &new)]) {
        let saved = ucl_core::Source::from_text(text).compile_with("cuda", &**compiler);
        let saved = saved.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(saved.native_code().starts_with(b"\x7fELF"), "{name}");
        assert_eq!(saved.log(), "", "{name}");
    }
}

#[test]
fn a_no_break_space_is_named() {
    let compiler = compiler("compute_80");
    let error = native(&*compiler, "__global__ void\u{a0}k() {}", &[]).unwrap_err();
    assert!(error.to_string().contains("U+00A0"), "{error}");
}

#[test]
fn fields_of_structs_are_known() {
    let many: String = (0..2000).map(|index| format!("int other{index}; ")).collect();
    let code = r#"
        #define TAG char tag;
        #define mass weight
        namespace a { struct Base { TAG }; enum Mode { FAST }; }
        template <class T> struct Point { T x, y; __device__ Point() {} __device__ T norm() const { return x; } };
        struct Cell : a::Base {
            static const int count = 2;
            alignas(8) const short mass = 1;
            Point<float> corners[count][2];
            union { int whole; float real; };
            float3 at;
            a::Mode mode;
            unsigned bits : 3;
            Cell *next;
        };
        class Secret { float x; };
        __global__ void k(int n, const Cell *cells, Secret secret, Point<double> point) {}
        __global__ void none(float *x) {}"#;
    let binary =
        native(&*compiler("sm_90"), &format!("struct Many {{ {many} }}; {code}"), &[]).unwrap();
    let layouts: Vec<_> =
        find(&binary, "k").parameters.iter().map(|it| it.layout.as_ref()).collect();
    let runs = |index: usize| -> Vec<_> {
        let layout = layouts[index].unwrap();
        let numbers = layout.numbers().into_iter();
        let show = |it: ucl_core::Numbers| {
            let scalar = it.scalar.map_or("?", Scalar::rust_name);
            format!("{} {} {scalar} {}", it.offset, layout.path_to(it.end() - 1), it.count)
        };
        numbers.map(show).collect()
    };
    let cell = [
        "0 tag i8 1",
        "8 weight i16 1",
        "12 corners[1][1].y f32 8",
        "44 real u8 4",
        "48 at f32 3",
        "60 mode u32 1",
        "72 next u64 1",
    ];
    assert_eq!(runs(1), cell);
    assert_eq!(runs(3), ["0 y f64 2"]);
    assert!(layouts[0].is_none() && layouts[2].unwrap().is_opaque());
}

#[test]
fn types_of_variables_are_known() {
    let code = "struct Step { int n; float dt; };
        __constant__ Step steps[2][3];
        namespace field { __device__ volatile double2 total; }
        static __device__ int hidden;
        __global__ void k(int i) {
            static int calls;
            field::total.x = steps[i][0].dt + hidden++ + calls++ + sin(1e9 * i);
        }";
    let binary = native(&*compiler("sm_90"), code, &[]).unwrap();
    let named = |name| binary.variables.iter().find(|it| it.name.as_deref() == Some(name)).unwrap();
    assert_eq!(named("field::total").data, DataType::number(Scalar::F64, 2));
    assert_eq!(named("steps").layout.as_ref().unwrap().path_to(4), "dt");
    assert_eq!(binary.signatures.len(), 1);
}

#[test]
fn only_the_build_for_a_global_offset_takes_one() {
    let text = "size_t id(uint axis) { return get_global_id(axis) + get_global_offset(axis); }
        kernel void k(global long *x, local int *y) { int i = get_global_id(0); x[i] = id(*y) + get_work_dim(); }";
    let (compiler, mut sources) = (compiler("compute_90"), ucl_lang::Sources::default());
    sources.embedded.insert("k.cl".into(), text.into());
    sources.roots.push("k.cl".into());
    for global_offset in [false, true] {
        let mut options = Options::default();
        options.global_offset = global_offset;
        let translation = ucl_lang::translate(&sources, &options, compiler.target()).unwrap();
        // SAFETY: there are no raw flags.
        let binary = unsafe { compiler.compile(Unit::Portable(&translation), &options) }.unwrap();
        let ptx = String::from_utf8_lossy(&binary.code);
        for word in ["k_param_2[32]", "k_param_2+8]"] {
            assert_eq!(ptx.contains(word), global_offset, "{ptx}");
        }
    }
}

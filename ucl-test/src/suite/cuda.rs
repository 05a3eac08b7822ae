//! Programs of CUDA C++, and what only CUDA runs: PTX and cubins.

use std::sync::Arc;

use ucl::vector::{Float3, Float4};
use ucl::{Cache, Detail, ErrorKind, Language, Local, Pod, Program, Shape, Source, Zeroable};

use super::common::{self, check_saxpy, count, launch, needs_cpp};
use super::drivers::driver;
use super::programs::{answer, as_editors_save};
use super::rules::{rig, tour};
use super::saved::load;
use crate::wrap::{Entry, Layer, Object};
use crate::{Context, Outcome, assert_fails};

cases![
    native_kernel_runs_and_is_checked_through_typedefs,
    native_values_arrive_intact,
    kernels_are_found_by_their_written_names_cold_and_warm,
    overloaded_name_lists_the_choices,
    extern_shared_memory_is_sized_by_a_last_argument,
    program_variables_are_buffers,
    late_template_cannot_have_its_own_copy_of_a_shared_variable,
    geryon_file_takes_the_branch_asked_for,
    ptx_runs_as_editors_save_it,
    ptx_arguments_are_checked_as_far_as_it_tells,
    bad_ptx_gives_the_log_or_both_versions,
    cubin_runs,
    native_program_is_rebuilt_when_its_header_changes,
    current_context_of_another_library_has_no_effect;
    once: native_sources_compile,
    native_files_as_editors_save_them_compile_alike,
    native_error_names_the_header_and_line,
    kernels_know_the_variables_that_they_reach,
    program_compiled_with_no_gpu_runs_on_any_device,
];

const PTX: &str = include_str!("kernels/saxpy.ptx");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pair {
    count: i16,
    padding: [u16; 3],
    weight: f64,
}

fn source() -> Source {
    let text = include_str!("kernels/native.cu");
    Source::from_file("native.cu").embed("native.cu", text).instantiate("scale<double>")
}

fn geryon() -> Source {
    Source::from_file("geryon.cu").embed("geryon.cu", include_str!("kernels/geryon.cu"))
}

fn native(cx: &Context) -> Outcome<Program> {
    needs_cpp(cx)?;
    cx.build_source(&source())
}

fn native_kernel_runs_and_is_checked_through_typedefs(cx: &Context) -> Outcome {
    let (saxpy, queue) = (native(cx)?.kernel("saxpy")?, cx.queue());
    check_saxpy(&saxpy)?;
    let (x, ints) = (queue.zeros::<f32>(1)?, queue.zeros::<i32>(1)?);
    let double = launch!(queue, saxpy, Shape::exact(1), (2.0_f64, &x, &x, 1_u32));
    assert_fails(double, ErrorKind::Argument, &["`a` is `float`", "`f64`"]);
    let pointee = launch!(queue, saxpy, Shape::exact(1), (2.0_f32, &ints, &x, 1_u32));
    assert_fails(pointee, ErrorKind::Argument, &["`x`", "buffer of `i32`"]);
    Ok(())
}

fn native_values_arrive_intact(cx: &Context) -> Outcome {
    let (mixed, mut out) = (native(cx)?.kernel("mixed")?, cx.queue().zeros::<f64>(7)?);
    let pair = Pair { count: 4, padding: [0; 3], weight: 0.5 };
    let (one, quad) = (Shape::exact(1), Float4::from([0.0, 0.0, 0.0, 7.0]));
    let arguments = (1_i8, 4.0, -3_i16, pair, [0.0, 0.0, 6.0_f32], quad, &mut out);
    launch!(cx.queue(), mixed, one, arguments)?;
    assert_eq!(cx.queue().download(&out)?, [1.0, 2.0, -3.0, 4.0, 0.5, 6.0, 7.0]);
    let padded = (1_i8, 4.0, -3_i16, pair, Float3::default(), quad, &mut out);
    assert_fails(launch!(cx.queue(), mixed, one, padded), ErrorKind::Argument, &["12 bytes", "16"]);
    Ok(())
}

fn kernels_are_found_by_their_written_names_cold_and_warm(cx: &Context) -> Outcome {
    needs_cpp(cx)?;
    let queue = cx.open(cx.settings().cache(Cache::new(cx.folder()))).queue()?;
    for is_warm in [false, true] {
        let program = queue.device().program(&source()).build()?;
        assert_eq!(program.was_reused(), is_warm);
        let (mut x, mut n) = (queue.upload(&[0.1, 0.2])?, queue.zeros::<i32>(1)?);
        launch!(queue, program.kernel("scale<double>")?, Shape::exact(2), (2.0, &mut x))?;
        launch!(queue, program.kernel("physics::set< 42 >")?, Shape::exact(1), (&mut n,))?;
        assert_eq!((queue.download(&x)?, queue.download(&n)?), (vec![0.2, 0.4], vec![42]));
        assert_fails(program.kernel("evaluate"), ErrorKind::NotFound, &["`physics::evaluate`"]);
    }
    assert_fails(native(cx)?.kernel("shrink<int>"), ErrorKind::NotFound, &["shrink<int>"]);
    Ok(())
}

fn overloaded_name_lists_the_choices(cx: &Context) -> Outcome {
    let (program, mut x) = (native(cx)?, cx.queue().zeros::<f32>(1)?);
    let choices = ["overloaded(int*)", "overloaded(float*)"];
    assert_fails(program.kernel("overloaded"), ErrorKind::NotFound, &choices);
    launch!(cx.queue(), program.kernel(choices[1])?, Shape::exact(1), (&mut x,))?;
    assert_eq!(cx.queue().download(&x)?, [2.0]);
    Ok(())
}

fn extern_shared_memory_is_sized_by_a_last_argument(cx: &Context) -> Outcome {
    let (reverse, queue) = (native(cx)?.kernel("reverse")?, cx.queue());
    for stride in [1, cx.info().max_local_memory / 16] {
        let mut x = queue.upload(&count(4))?;
        let arguments = (&mut x, stride as i32, Local::<i32>::new(4 * stride));
        launch!(queue, reverse, Shape::grid(1).block(4), arguments)?;
        assert_eq!(queue.download(&x)?, [3, 2, 1, 0]);
    }
    let bounded = launch!(queue, reverse, Shape::grid(1).block(128), (ucl::Null, 1));
    assert_fails(bounded, ErrorKind::Shape, &["128", "limit of 64"]);
    let guessed = launch!(queue, reverse, Shape::exact(4), (ucl::Null, 1));
    assert_fails(guessed, ErrorKind::Shape, &["give a block"]);
    Ok(())
}

fn program_variables_are_buffers(cx: &Context) -> Outcome {
    let (program, queue, other) = (native(cx)?, cx.queue(), cx.device().queue()?);
    let (evaluate, mut x) = (program.kernel("physics::evaluate")?, queue.upload(&[2.0_f32])?);
    let mut coefficients = program.variable::<f32>("coefficients")?;
    let launches = program.variable::<i32>("launches")?;
    assert_eq!(queue.download(&coefficients)?, [1.0, 2.0, 3.0]);
    other.write(&[10.0], &mut coefficients.slice_mut(2..)?)?;
    other.fill(&mut program.variable::<i32>("physics::steps")?, 6)?;
    launch!(queue, evaluate, Shape::exact(1), (&mut x,))?;
    assert_fails(program.variable::<f32>("absent"), ErrorKind::NotFound, &["`absent`"]);
    assert_fails(program.variable::<f64>("coefficients"), ErrorKind::Invalid, &["12 bytes"]);
    assert_fails(
        program.variable::<i32>("coefficients"),
        ErrorKind::Invalid,
        &["`float`", "`i32`"],
    );
    assert_eq!(queue.download(&program.variable::<[f32; 3]>("coefficients")?)?, [[1.0, 2.0, 10.0]]);
    assert_eq!(queue.download(&program.variable::<u8>("physics::steps")?)?, 6_i32.to_ne_bytes());
    drop((program, evaluate));
    assert_eq!((other.download(&launches)?, other.download(&x)?), (vec![6], vec![45.0]));
    Ok(())
}

fn with_variables() -> Source {
    let text = "namespace physics { __constant__ int gain = 1; }
        __device__ int total;
        __device__ __noinline__ int gained(int x) { return physics::gain * x; }
        __global__ void report(int *x) { *x = total; }
        template <class T> __global__ void amplify(T *x) { *x = gained(*x); }
        template <class T> __global__ void count(T *x) { total += *x; }
        template <class T> __global__ void clear(T *x) { *x = 0; }";
    Source::from_text(text).language(Language::Cuda)
}

fn kernels_know_the_variables_that_they_reach(cx: &Context) -> Outcome {
    let instances = ["amplify<int>", "count<int>", "clear<int>"];
    let source = instances.into_iter().fold(with_variables(), Source::instantiate);
    for source in [source.clone(), source.debug()] {
        let saved = cx.compile_for_cuda(&source)?;
        let found: Vec<_> =
            saved.signatures().iter().map(|it| format!("{} {:?}", it.name, it.variables)).collect();
        let expected = [
            r#"report {"total": true}"#,
            r#"amplify<int> {"physics::gain": false}"#,
            r#"count<int> {"total": true}"#,
            "clear<int> {}",
        ];
        assert_eq!(found, expected);
    }
    Ok(())
}

fn late_template_cannot_have_its_own_copy_of_a_shared_variable(cx: &Context) -> Outcome {
    needs_cpp(cx)?;
    let build = || cx.device().program(&with_variables()).build();
    let (first, second) = (build()?, build()?);
    let advice = ["`physics::gain`", ".instantiate(\"amplify<int>\")"];
    assert_fails(first.kernel("count<int>"), ErrorKind::Invalid, &["`total`"]);
    first.variable::<i32>("physics::gain")?;
    assert_fails(first.kernel("amplify<int>"), ErrorKind::Invalid, &advice);
    first.kernel("clear<int>")?;
    second.kernel("amplify<int>")?;
    assert_fails(second.variable::<i32>("physics::gain"), ErrorKind::Invalid, &advice);

    let whole = cx.device().program(&with_variables().instantiate("amplify<int>")).build()?;
    let (queue, mut x) = (cx.queue(), cx.queue().upload(&[7])?);
    queue.fill(&mut whole.variable::<i32>("physics::gain")?, 6)?;
    launch!(queue, whole.kernel("amplify<int>")?, Shape::exact(1), (&mut x,))?;
    assert_eq!(queue.download(&x)?, [42]);
    Ok(())
}

fn geryon_file_takes_the_branch_asked_for(cx: &Context) -> Outcome {
    assert_eq!(answer(&cx.build_source(&geryon())?)?, 42);
    let both = geryon().variant("cuda", geryon().define("NV_KERNEL", ""));
    assert_eq!(answer(&cx.build_source(&both)?)?, if cx.is_on("cuda") { 41 } else { 42 });
    Ok(())
}

fn ptx_runs_as_editors_save_it(cx: &Context) -> Outcome {
    cx.only_on("cuda")?;
    for contents in as_editors_save(PTX) {
        let program = cx.device().program_from_file(cx.write("my saxpy.ptx", contents)?).build()?;
        check_saxpy(&program.kernel("saxpy")?)?;
        assert_eq!(cx.queue().download(&program.variable::<u32>("last_count")?)?, [3]);
        check_saxpy(&load(cx.device(), &program.save().to_bytes()?)?.kernel("saxpy")?)?;
    }
    Ok(())
}

fn ptx_arguments_are_checked_as_far_as_it_tells(cx: &Context) -> Outcome {
    cx.only_on("cuda")?;
    let (queue, one) = (cx.queue(), Shape::exact(1));
    let saxpy = cx.device().program_from_ptx(PTX).build()?.kernel("saxpy")?;
    assert_eq!(saxpy.signature().detail, Detail::Sizes);
    let x = queue.zeros::<f32>(1)?;
    for (result, phrase) in [
        (launch!(queue, saxpy, one, (2.0_f32, &x, &x)), "takes 4"),
        (launch!(queue, saxpy, one, (2.0_f64, &x, &x, 1_u32)), "`f64`"),
        (launch!(queue, saxpy, one, (2_i32, &x, &x, 1_u32)), "`i32`"),
        (launch!(queue, saxpy, one, (2.0_f32, &x, &x, &x)), "argument 4"),
    ] {
        assert_fails(result, ErrorKind::Argument, &[phrase]);
    }
    Ok(())
}

fn bad_ptx_gives_the_log_or_both_versions(cx: &Context) -> Outcome {
    cx.only_on("cuda")?;
    let build = |from, to| cx.device().program_from_ptx(PTX.replace(from, to)).build();
    assert_fails(build("fma.rn", "fmx.rn"), ErrorKind::Build, &["line 26", "fmx"]);
    assert_fails(build("version 7.0", "version 99.9"), ErrorKind::Build, &["99.9", "reads up to"]);
    check_saxpy(&cx.device().program_from_ptx(PTX).build()?.kernel("saxpy")?)
}

fn cubin_runs(cx: &Context) -> Outcome {
    cx.only_on("cuda")?;
    let cubin = native(cx)?.save().native_code().to_vec();
    assert!(cubin.starts_with(b"\x7fELF"));
    let foreign = load(cx.device(), &cubin)?;
    for program in [load(cx.device(), &foreign.save().to_bytes()?)?, foreign] {
        let saxpy = program.kernel("saxpy")?;
        check_saxpy(&saxpy)?;
        if saxpy.signature().detail >= Detail::Sizes {
            let wide = launch!(cx.queue(), saxpy, Shape::exact(1), (2.0, ucl::Null, ucl::Null, 0));
            assert_fails(wide, ErrorKind::Argument, &["argument 1", "4 bytes"]);
        }
    }
    Ok(())
}

fn native_program_is_rebuilt_when_its_header_changes(cx: &Context) -> Outcome {
    needs_cpp(cx)?;
    let text = "#include \"value.h\"\n__global__ void answer(int *out) { *out = VALUE; }";
    let source = Source::from_file(cx.write("main.cu", text)?);
    let cache = Cache::new(cx.folder().join("cache"));
    for (value, is_reused) in [(1, false), (2, false), (1, true)] {
        cx.write("value.h", format!("#define VALUE {value}\n"))?;
        assert_eq!(super::cache::build(cx, &cache, &source)?, (value, is_reused));
    }
    Ok(())
}

/// Makes a context current before each call to the backend, and after each object is freed.
struct Meddler(usize);

impl Meddler {
    fn meddle(&self) -> Outcome {
        driver!(cuCtxSetCurrent(self.0 => usize));
        Ok(())
    }
}

impl Layer for Meddler {
    fn before(&self, _: Entry) -> ucl::Result<()> {
        self.meddle().expect("the driver has the function");
        Ok(())
    }

    fn count(&self, _: Object, _: usize, _: bool) {
        self.meddle().expect("the driver has the function");
    }
}

fn current_context_of_another_library_has_no_effect(cx: &Context) -> Outcome {
    cx.only_on("cuda")?;
    let (saxpy, mut foreign) = (common::kernel(cx, "saxpy")?, 0);
    driver!(cuCtxCreate_v2(&raw mut foreign => *mut usize, 0 => u32, 0 => i32));
    for context in [foreign, 0] {
        let meddled = rig::bare(cx).behind(Arc::new(Meddler(context)), cx.info().clone());
        let device = meddled.device(cx.settings());
        [tour::CORE, tour::LAYERS].concat().iter().try_for_each(|scene| scene(&device))?;
    }
    driver!(cuCtxDestroy_v2(foreign => usize));
    check_saxpy(&saxpy)
}

fn native_sources_compile(cx: &Context) -> Outcome {
    let compiled = cx.compile_for_cuda(&source().instantiate("physics::set< 42 >"))?;
    let kernels = compiled.signatures();
    let mut names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    names.sort_unstable();
    let expected = "fetch; mixed; overloaded(float*); overloaded(int*); physics::evaluate; \
                    physics::set< 42 >; reverse; saxpy; scale<double>";
    assert_eq!(names.join("; "), expected);
    for kernel in kernels {
        assert_eq!(
            (kernel.detail, kernel.depends_on_block),
            (Detail::Types, kernel.name == "reverse")
        );
    }
    let branch = cx.compile_for_cuda(&geryon().define("NV_KERNEL", ""))?;
    assert!(!branch.signatures()[0].portable);
    Ok(())
}

fn native_files_as_editors_save_them_compile_alike(cx: &Context) -> Outcome {
    let header = as_editors_save("#define TWICE(x) \\\n (2 * (x))\n");
    let main = as_editors_save(
        "#include \"twice.h\"\n__global__ void k(int *x) { *x = TWICE(__LINE__); }\n",
    );
    let mut clean = None;
    for (header, main) in header.into_iter().zip(main) {
        cx.write("twice.h", header)?;
        let compiled = cx.compile_for_cuda(&Source::from_file(cx.write("saved.cu", main)?))?;
        let code = compiled.native_code().to_vec();
        assert!(*clean.get_or_insert_with(|| code.clone()) == code);
    }
    Ok(())
}

fn native_error_names_the_header_and_line(cx: &Context) -> Outcome {
    cx.write("my headers/broken.h", "\r\n".repeat(6) + "__device__ int f() { return 1 +; }")?;
    let source = Source::from_text("\u{feff}#include <broken.h>").language(Language::Cuda);
    match cx.compile_for_cuda(&source.include_dir(cx.folder().join("my headers"))) {
        Err(crate::Stop::Failed(text)) => assert!(text.contains("broken.h(7)"), "{text}"),
        other => panic!("it compiled: {:?}", other?),
    }
    Ok(())
}

fn program_compiled_with_no_gpu_runs_on_any_device(cx: &Context) -> Outcome {
    let bytes = cx.compile_for_cuda(&common::source())?.to_bytes()?;
    for info in ucl::devices() {
        check_saxpy(&load(&ucl::open(&info.id)?, &bytes)?.kernel("saxpy")?)?;
    }
    Ok(())
}

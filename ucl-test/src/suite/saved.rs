//! Saved programs, and the drivers' own binaries.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ucl::{Detail, Device, ErrorKind, Program, SavedProgram, Shape, Source};

use super::common::{self, check_saxpy, launch};
use super::programs::{answer, answering};
use crate::{Context, Outcome, assert_fails};

cases![
    saved_program_loads_without_compiling,
    saved_program_is_rebuilt_from_its_sources_on_other_backends,
    binary_of_another_calling_convention_is_rebuilt,
    variant_keeps_its_embedded_files_to_itself,
    saved_code_names_its_file_by_a_relative_path,
    program_of_format_1_still_runs,
    program_of_format_2_still_runs,
    damaged_program_is_refused,
    program_of_a_later_release_says_to_upgrade,
    opencl_binary_runs_and_saves_again,
    saved_program_holds_only_what_some_backend_would_compile,
    rebuilt_program_reads_nothing_from_disk,
    dots_lead_out_of_the_folder_behind_a_link,
    template_of_a_saved_program_reads_nothing_from_disk;
    once: saved_cuda_holds_only_what_some_gpu_would_compile,
    cuda_finds_headers_as_a_c_compiler_does,
];

pub(super) fn load(device: &Device, bytes: &[u8]) -> ucl::Result<Program> {
    // SAFETY: the cases pass what a compiler made, or a container that fails its checksum.
    unsafe { device.program_from_binary(bytes) }
}

fn saved_bytes(cx: &Context) -> Outcome<Vec<u8>> {
    Ok(cx.build_source(&common::source())?.save().to_bytes()?)
}

fn saved_program_loads_without_compiling(cx: &Context) -> Outcome {
    let (bytes, uncached) = (saved_bytes(cx)?, cx.open(ucl::Settings::plain()));
    assert!(SavedProgram::recognizes(&bytes) && !SavedProgram::recognizes(b"__kernel"));
    // SAFETY: this library has just made the file.
    let program = unsafe { uncached.program_from_binary_file(cx.write("my saved.ucl", &bytes)?)? };
    assert!(program.was_reused());
    assert_eq!(program.signatures(), SavedProgram::from_bytes(&bytes)?.signatures());
    let saxpy = program.kernel("saxpy")?;
    check_saxpy(&saxpy)?;
    let mistyped = launch!(uncached.queue()?, saxpy, Shape::exact(1), (1, 2, 3, 4));
    assert_fails(mistyped, ErrorKind::Argument, &["`a` is `float`"]);
    Ok(())
}

fn saved_program_is_rebuilt_from_its_sources_on_other_backends(cx: &Context) -> Outcome {
    let others: Vec<_> =
        ucl::devices().into_iter().filter(|info| !cx.is_on(info.backend())).collect();
    cx.skip_unless(!others.is_empty(), "there is no other backend")?;
    let header = cx.write("headers/value.h", "#define VALUE 70\n")?;
    let main = cx.write("main.cl", format!("#include <value.h>\n{}", answering("VALUE + MORE")))?;
    let source = Source::from_file(&main).include_dir(cx.folder().join("headers"));
    let bytes = cx.build_source(&source.define("MORE", 4))?.save().to_bytes()?;
    std::fs::remove_file(main)?;
    std::fs::write(header, "#error the saved header is the one to use\n")?;
    for other in others {
        assert_eq!(answer(&load(&ucl::open(&other.id)?, &bytes)?)?, 74, "{other}");
    }
    Ok(())
}

fn binary_of_another_calling_convention_is_rebuilt(cx: &Context) -> Outcome {
    let bytes = with_header(&saved_bytes(cx)?, |header| header["convention"] = json!(0))?;
    let program = load(&cx.open(ucl::Settings::plain()), &bytes)?;
    assert!(!program.was_reused());
    check_saxpy(&program.kernel("saxpy")?)
}

fn variant_keeps_its_embedded_files_to_itself(cx: &Context) -> Outcome {
    let with_value = |value| {
        let text = format!("#include \"value.h\"\n{}", answering("VALUE"));
        Source::from_file("k.cl")
            .embed("k.cl", text)
            .embed("value.h", format!("#define VALUE {value}"))
    };
    let elsewhere = with_value(1).variant("absent", with_value(2));
    let here = elsewhere.clone().variant(cx.info().backend(), with_value(3));
    for (source, expected) in [(elsewhere, 1), (here, 3)] {
        let program = cx.build_source(&source)?;
        let rebuilt = load(cx.device(), &foreign(&program.save().to_bytes()?, |_| {})?)?;
        assert_eq!([answer(&program)?, answer(&rebuilt)?], [expected; 2]);
    }
    Ok(())
}

fn saved_code_names_its_file_by_a_relative_path(cx: &Context) -> Outcome {
    let file = cx.write("k.cl", answering("sizeof(__FILE__)"))?;
    let program = cx.build_source(&Source::from_file(&file))?;
    assert_eq!(answer(&program)? as usize, file.as_os_str().len() + 1);
    assert_eq!(answer(&load(cx.device(), &program.save().to_bytes()?)?)?, 5);
    Ok(())
}

/// The file is never made again: it is what the first release wrote, for `sm_90`. Its kernel stores
/// 70 from a header plus 4 from a define.
fn program_of_format_1_still_runs(cx: &Context) -> Outcome {
    let program = load(cx.device(), include_bytes!("program-1.ucl"))?;
    assert_eq!(program.signatures()[0].to_string(), "answer(__global int *out)");
    assert_eq!(answer(&program)?, 74);
    Ok(())
}

/// Nor is this one, which is for `sm_90` too. Its kernel adds `pace.step`, 300, to `total[0]`, which
/// starts at 4000, and stores that plus the values of [`behind_a_link`]'s headers.
fn program_of_format_2_still_runs(cx: &Context) -> Outcome {
    let program = load(cx.device(), include_bytes!("program-2.ucl"))?;
    assert_eq!([answer(&program)?, answer(&program)?], [4321, 4621]);
    assert_eq!(cx.queue().download(&program.variable::<i32>("total")?)?, [4600, 0, 0]);
    Ok(())
}

fn damaged_program_is_refused(cx: &Context) -> Outcome {
    let bytes = saved_bytes(cx)?;
    for at in [12, 20, bytes.len() / 2, bytes.len() - 1] {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert_fails(load(cx.device(), &flipped), ErrorKind::Format, &["damaged"]);
        assert_fails(load(cx.device(), &bytes[..at]), ErrorKind::Format, &["cut short"]);
    }
    assert_fails(load(cx.device(), &[]), ErrorKind::Format, &["empty"]);
    assert_fails(SavedProgram::from_bytes(b"text"), ErrorKind::Format, &["not a program"]);
    Ok(())
}

fn program_of_a_later_release_says_to_upgrade(cx: &Context) -> Outcome {
    let mut bytes = saved_bytes(cx)?;
    bytes[8..12].copy_from_slice(&99_u32.to_le_bytes());
    assert_fails(load(cx.device(), &bytes), ErrorKind::Format, &["format 99", "upgrade"]);
    Ok(())
}

/// A binary that ucl compiled has its hidden parameters, so this one comes from the driver alone.
fn opencl_binary_runs_and_saves_again(cx: &Context) -> Outcome {
    cx.only_on("opencl")?;
    let code = super::drivers::opencl_binary(cx.device(), include_str!("kernels/common.cl"))?;
    let foreign = load(cx.device(), &code)?;
    for program in [load(cx.device(), &foreign.save().to_bytes()?)?, foreign] {
        let saxpy = program.kernel("saxpy")?;
        assert!(saxpy.signature().detail >= Detail::Count);
        check_saxpy(&saxpy)?;
        let few = launch!(cx.queue(), saxpy, Shape::exact(1), (1.0_f32,));
        assert_fails(few, ErrorKind::Argument, &["takes 4"]);
        assert_fails(program.kernel("absent"), ErrorKind::NotFound, &["`saxpy`"]);
    }
    Ok(())
}

/// A saved program with its header changed, and marked as another backend's so that it is rebuilt.
pub(super) fn foreign(saved: &[u8], change: impl FnOnce(&mut Value)) -> Outcome<Vec<u8>> {
    with_header(saved, |header| {
        header["backend"] = json!("another");
        change(header);
    })
}

pub(super) fn with_header(saved: &[u8], change: impl FnOnce(&mut Value)) -> Outcome<Vec<u8>> {
    let length = u64::from_le_bytes(saved[12..20].try_into()?) as usize;
    let (header, rest) = saved[20..saved.len() - 32].split_at(length);
    let mut header: Value = serde_json::from_slice(header)?;
    change(&mut header);
    let header = header.to_string().into_bytes();
    let bytes = [&saved[..12], &(header.len() as u64).to_le_bytes(), &header, rest].concat();
    Ok([&bytes[..], &Sha256::digest(&bytes)].concat())
}

#[track_caller]
fn assert_holds(saved: &[u8], cx: &Context, texts: &[&str]) {
    let saved = String::from_utf8_lossy(saved);
    texts.iter().for_each(|text| assert!(saved.contains(text), "no `{text}`"));
    assert!(!saved.contains("secret") && !saved.contains(&*cx.folder().to_string_lossy()));
}

const HIDDEN: &str = "#ifdef NEVER\n#include \"private.h\"\n#endif\n";

fn saved_program_holds_only_what_some_backend_would_compile(cx: &Context) -> Outcome {
    cx.write("src/private.h", "// secret")?;
    cx.write("src/rare.h", "// for a rare device")?;
    cx.write("include/value.h", "#define VALUE 70")?;
    let rare = "#ifdef cl_rare_extension\n#include \"rare.h\"\n#endif\n#include <value.h>\n";
    let main = cx.write("src/main.cl", [HIDDEN, rare, &answering("VALUE + MORE")].concat())?;
    let variant =
        cx.write("other/main.cl", format!("#include <value.h>\n{}", answering("-VALUE")))?;
    let source = Source::from_file(main)
        .include_dir(cx.folder().join("include"))
        .force_include(cx.write("forced/more.h", "#define MORE 4")?)
        .embed("unused.h", "// secret")
        .variant("absent", Source::from_file(variant));
    let devices = [cx.device().clone(), cx.open(ucl::Settings::plain())];
    let saved = devices.map(|device| device.program(&source).build()?.save().to_bytes());
    std::fs::remove_dir_all(cx.folder())?;
    for saved in saved {
        let saved = saved?;
        assert_holds(&saved, cx, &["for a rare device"]);
        assert_eq!(saved[8], 1, "it needs no later format");
        assert_eq!(answer(&load(cx.device(), &foreign(&saved, |_| {})?)?)?, 74);
        let as_variant = foreign(&saved, |header| {
            let variants = &mut header["recipe"]["variants"];
            variants[cx.info().backend()] = variants["absent"].take();
            variants["absent"] = json!({});
        });
        assert_eq!(answer(&load(cx.device(), &as_variant?)?)?, -70);
    }
    Ok(())
}

fn rebuilt_program_reads_nothing_from_disk(cx: &Context) -> Outcome {
    let header = cx.write("private.h", "#error it came from the disk")?;
    let saved = cx.build(&[HIDDEN, &answering("1")].concat())?.save().to_bytes()?;
    let with_header = foreign(&saved, |stored| {
        stored["recipe"]["defines"] = json!([["NEVER", ""]]);
        stored["recipe"]["include_dirs"] = json!([cx.folder()]);
    });
    let with_root = foreign(&saved, |stored| stored["recipe"]["roots"] = json!([header]));
    for bytes in [with_header?, with_root?] {
        assert_fails(load(cx.device(), &bytes), ErrorKind::Build, &["does not hold", "private.h"]);
    }
    Ok(())
}

/// A source that sees 1 in `NEAR` and 20 in `FAR`, from two headers that both look like `cfg.h`.
fn behind_a_link(cx: &Context, name: &str, kernel: &str) -> Outcome<Source> {
    cx.skip_unless(cfg!(unix), "links need privileges")?;
    cx.write("project/cfg.h", "#define NEAR 1")?;
    cx.write("library/cfg.h", "#define FAR 20")?;
    cx.write(
        "library/include/a.h",
        "#pragma once\n#include \"../cfg.h\"\nstruct once { int x; };",
    )?;
    #[cfg(unix)]
    std::os::unix::fs::symlink("../library/include", cx.folder().join("project/link"))?;
    let start = "#include \"cfg.h\"\n#include \"link/a.h\"\n#include \"../library/include/a.h\"\n";
    Ok(Source::from_file(cx.write(&format!("project/{name}"), [start, kernel].concat())?))
}

fn dots_lead_out_of_the_folder_behind_a_link(cx: &Context) -> Outcome {
    let source = behind_a_link(cx, "k.cl", &answering("NEAR + FAR"))?;
    assert_eq!(answer(&cx.build_source(&source)?)?, 21);
    cx.write("library/cfg.h", "#define FAR 30")?;
    let program = cx.build_source(&source)?;
    std::fs::remove_dir_all(cx.folder())?;
    let saved = program.save().to_bytes()?;
    let rebuilt = load(cx.device(), &foreign(&saved, |_| {})?)?;
    let again = load(cx.device(), &foreign(&rebuilt.save().to_bytes()?, |_| {})?)?;
    assert_eq!([answer(&program)?, answer(&rebuilt)?, answer(&again)?], [31; 3]);
    Ok(())
}

const TEMPLATE: &str = "#define NAME \"named.h\"\n#include NAME
    #if __has_include(\"probed.h\") && !__has_include(\"absent.h\")\n#define PROBED 4000\n#endif
    static_assert(NEAR + FAR + NAMED + PROBED == 4321);
    template <class T> __global__ void answer(T *out) {
        assert(out);
        *out = NEAR + FAR + NAMED + PROBED;
    }";

fn template_source(cx: &Context) -> Outcome<Source> {
    cx.write("project/named.h", "#define NAMED 300")?;
    cx.write("project/probed.h", "// secret")?;
    behind_a_link(cx, "k.cu", TEMPLATE)
}

fn template_of_a_saved_program_reads_nothing_from_disk(cx: &Context) -> Outcome {
    super::common::needs_cpp(cx)?;
    let source = template_source(cx)?.include_dir(cx.folder().join("project"));
    let saved = cx.device().program(&source).build()?.save().to_bytes()?;
    for header in ["project/named.h", "project/absent.h", "library/cfg.h"] {
        cx.write(header, "#error it came from the disk")?;
    }
    let kernel = load(cx.device(), &saved)?.kernel("answer<int>")?;
    let mut out = cx.queue().zeros::<i32>(1)?;
    launch!(cx.queue(), kernel, Shape::exact(1), (&mut out,))?;
    assert_eq!(cx.queue().download(&out)?, [4321]);
    Ok(())
}

fn cuda_finds_headers_as_a_c_compiler_does(cx: &Context) -> Outcome {
    if cx.role().is_some() {
        let refused = cx.compile_for_cuda(&Source::from_file("project/stray.cu"));
        let Err(crate::Stop::Failed(message)) = refused else { panic!("it compiled") };
        assert!(message.contains("open source file \"stray.h\""), "{message}");
        return Ok(());
    }
    let saved = cx.compile_for_cuda(&template_source(cx)?.instantiate("answer<int>"))?;
    assert_holds(&saved.to_bytes()?, cx, &["NAMED 300", "FAR 20", "NEAR 1"]);
    cx.write("project/stray.cu", "#include \"stray.h\"")?;
    cx.write("stray.h", "// in the current folder, which is not the source's")?;
    cx.subprocess("stray").current_dir(cx.folder()).run().map(drop)
}

fn saved_cuda_holds_only_what_some_gpu_would_compile(cx: &Context) -> Outcome {
    cx.write("private.h", "// secret")?;
    cx.write("old.h", "// for an old GPU")?;
    let text = "#include <stdint.h>\n#if __CUDA_ARCH__ < 800\n#include \"old.h\"\n#endif\n";
    let main = cx.write("k.cu", [text, HIDDEN, "__global__ void k() { int unused; }"].concat())?;
    let saved = cx.compile_for_cuda(&Source::from_file(main).include_dir(cx.folder()))?;
    assert_holds(&saved.to_bytes()?, cx, &["for an old GPU", "k.cu(8): warning"]);
    Ok(())
}

//! The search for a kernel's best variant, and the file of winners.

mod comparing;

use ucl::tune::{Tuner, Tuning, Variant, Winners};
use ucl::{BoundKernel, ErrorKind, Language, Shape, Source};

use super::common::together;
use crate::{Context, Outcome, assert_fails};

cases![
    variants_start_from_the_same_data_and_leave_the_callers_alone,
    views_of_one_buffer_still_alias_in_the_copy,
    variants_that_fail_or_differ_are_skipped_with_the_reason,
    search_with_nothing_to_run_is_an_error,
    file_of_format_1_is_read_and_keeps_its_other_entries,
    stored_digest_still_names_its_source,
    winner_applies_only_to_the_source_that_it_was_tuned_for,
    macro_that_nothing_reads_is_an_error,
    macro_that_only_a_size_reads_is_tuned,
    macro_that_cuda_cpp_does_not_read_is_an_error;
    once:
    sizes_are_formulas_of_defines_and_of_the_sources_macros,
    file_that_is_not_understood_is_refused_and_kept,
    stores_at_the_same_time_are_all_kept,
    storing_keeps_a_link_and_a_mode_and_passes_a_foreign_lock;
    modules: comparing
];

const FORMAT_1: &str = include_str!("tuning-1.json");

fn tuner<'a>(kernel: &str) -> Tuner<'a> {
    Tuner::new(&Source::from_text(include_str!("kernels/tune.cl")), kernel)
}

/// Searches with 4 items.
fn search(
    cx: &Context,
    tuner: Tuner<'_>,
    mut bind: impl FnMut(&mut BoundKernel) -> ucl::Result<&mut BoundKernel>,
) -> ucl::Result<Tuning> {
    // SAFETY: the cases pass buffers of 4 elements.
    unsafe { tuner.run(cx.device(), |_, bound| bind(bound.set_shape(Shape::exact(4))).map(drop)) }
}

/// Why each variant was skipped.
fn skips(tuning: &Tuning) -> Vec<Option<ErrorKind>> {
    tuning.trials().iter().map(|trial| trial.time.as_ref().err().map(ucl::Error::kind)).collect()
}

fn variants_start_from_the_same_data_and_leave_the_callers_alone(cx: &Context) -> Outcome {
    let (mut x, mut seen) = (cx.queue().upload(&[1, 2, 3, 4, 5])?, Vec::new());
    let tuner = tuner("advance").blocks([1, 2, 4]);
    let tuner = tuner.on_trial(|trial| seen.push(trial.variant.to_string()));
    let tuning = search(cx, tuner, |bound| bound.add_arg(&mut x.slice_mut(1..)?))?;
    assert_eq!(skips(&tuning), [None; 3]);
    assert_eq!(seen, ["block 1", "block 2", "block 4"]);
    assert_eq!(cx.queue().download(&x)?, [1, 2, 3, 4, 5]);
    let fastest = tuning.trials().iter().min_by_key(|trial| trial.time.clone().ok());
    assert_eq!(Some(tuning.best()), fastest.map(|trial| &trial.variant));
    Ok(())
}

fn views_of_one_buffer_still_alias_in_the_copy(cx: &Context) -> Outcome {
    let (mut x, mut seen) = (cx.queue().zeros::<i32>(9)?, cx.queue().zeros::<i32>(4)?);
    for (from, second) in [(1..5, None), (5..9, Some(ErrorKind::Check))] {
        let tuning = search(cx, tuner("through").blocks([1, 2]), |bound| {
            bound.add_arg(&mut x.slice_mut(1..5)?)?;
            bound.add_arg(x.slice(from.clone())?)?.add_arg(&mut seen)
        })?;
        assert_eq!(skips(&tuning), [None, second]);
    }
    assert_eq!(cx.queue().download(&x)?, [0; 9]);
    Ok(())
}

fn variants_that_fail_or_differ_are_skipped_with_the_reason(cx: &Context) -> Outcome {
    use ErrorKind::{Build, Check, Shape};
    let mut x = cx.queue().zeros::<i32>(4)?;
    let tuner = tuner("advance").blocks([3, 2]).define("STEP", [0_usize, 1, 2]);
    assert_eq!(tuner.variant_count(), 6);
    let tuning = search(cx, tuner, |bound| bound.add_arg(&mut x))?;
    let expected = [Some(Build), Some(Build), Some(Shape), None, Some(Shape), Some(Check)];
    assert_eq!(skips(&tuning), expected);
    assert_fails(tuning.trials()[0].time.clone(), Build, &["no step"]);
    assert_fails(tuning.trials()[5].time.clone(), Check, &["differs", "element 0"]);
    assert_eq!(tuning.best().to_string(), "block 2, STEP=1");
    assert_eq!(tuning.best().value("STEP"), Some("1"));
    Ok(())
}

fn search_with_nothing_to_run_is_an_error(cx: &Context) -> Outcome {
    for (tuner, kind, phrase) in [
        (tuner("absent"), ErrorKind::NotFound, "no variant ran"),
        (tuner("advance").define("STEP", 0..0), ErrorKind::Invalid, "0 variants"),
        (tuner("advance").define("STEP", 1_u64..), ErrorKind::Invalid, "give 1 to 100000"),
        (tuner("advance").tolerance(f64::NAN), ErrorKind::Invalid, "tolerance is NaN"),
    ] {
        assert_fails(search(cx, tuner, |bound| Ok(bound)), kind, &[phrase]);
    }
    Ok(())
}

/// A stored file, with its entries made this device's.
fn for_this_device(cx: &Context, file: &str) -> String {
    let name = serde_json::Value::from(cx.info().name.as_str()).to_string();
    file.replace("BACKEND", cx.info().backend()).replace("\"DEVICE\"", &name)
}

fn file_of_format_1_is_read_and_keeps_its_other_entries(cx: &Context) -> Outcome {
    let text = for_this_device(cx, FORMAT_1);
    let path = cx.write("my tuning.json", format!("\u{feff}{}", text.replace('\n', "\r\n")))?;
    let (winners, device) = (Winners::new(&path), cx.device());
    let matmul = winners.find(device, "matmul")?.expect("the file has it");
    assert_eq!((matmul.block(), matmul.value("UNROLL")), (Some(&[16, 8][..]), Some("4")));
    assert_eq!(matmul.shape(Shape::covering([5, 5])), Shape::covering([5, 5]).block([16, 8]));
    let source = Source::from_text("");
    assert_eq!(matmul.apply(&source), source.define("TILE", 16).define("UNROLL", 4));
    assert_eq!(winners.find(device, "sort")?, None);

    let scan = winners.find(device, "scan")?.expect("the file has it");
    winners.store(device, "matmul", &scan)?;
    for label in ["matmul", "scan"] {
        assert_eq!(winners.find(device, label)?.expect("it is kept").to_string(), "ITEMS=8");
    }
    assert!(std::fs::read_to_string(path)?.contains("Another Card"));
    Ok(())
}

/// The file is never made again. Its digest is that of the source's and the two headers' digests.
fn stored_digest_still_names_its_source(cx: &Context) -> Outcome {
    let text = for_this_device(cx, include_str!("tuning-1-tuned-for.json"));
    let winners = Winners::new(cx.write("tuning.json", text)?);
    let kernel =
        "#include <ucl/random.h>\n#include \"a.h\"\n#include \"b.h\"\n__kernel void k() {}\n";
    let source = Source::from_text(kernel).embed("a.h", "// first\n");
    let find = |b| winners.find_for(cx.device(), "k", &source.clone().embed("b.h", b));
    let found = find("// second\n")?.expect("it is the same source");
    assert_eq!((found.kernel(), found.value("TILE")), (Some("k"), Some("16")));
    assert_eq!(find("// edited\n")?, None);
    Ok(())
}

fn winner_applies_only_to_the_source_that_it_was_tuned_for(cx: &Context) -> Outcome {
    const KERNEL: &str =
        "#include \"step.h\"\n__kernel void k(__global int *x) { x[get_global_id(0)] += STEP; }\n";
    let project = |folder: &str, kernel: &str, header: &str| -> Outcome<Source> {
        std::fs::create_dir_all(cx.folder().join(folder))?;
        cx.write(&format!("{folder}/step.h"), header)?;
        Ok(Source::from_file(cx.write(&format!("{folder}/k.cl"), kernel)?))
    };
    let (winners, device) = (Winners::new(cx.folder().join("tuning.json")), cx.device());
    let (source, mut x) =
        (project("here", KERNEL, "#define STEP 1\n")?, cx.queue().zeros::<i32>(4)?);
    let tuning = search(cx, Tuner::new(&source, "k").blocks([2]), |bound| bound.add_arg(&mut x))?;
    winners.store(device, "k", tuning.best())?;
    let best = winners.find(device, "k")?.expect("it was stored");
    assert_eq!((&best, best.kernel()), (tuning.best(), Some("k")));

    let moved = project("there", &KERNEL.replace('\n', "\r\n"), "\u{feff}#define STEP 1\r\n")?;
    for source in [&source, &moved] {
        device.program(&best.apply(source)).build()?;
        assert_eq!(winners.find_for(device, "k", source)?.as_ref(), Some(&best));
    }
    let other = project("other", &KERNEL.replace("+=", "-="), "#define STEP 1\n")?;
    let edited = project("here", KERNEL, "#define STEP 2\n")?;
    for source in [other, edited] {
        let applied = best.apply(&source);
        let nested = Source::from_text("").variant(cx.info().backend(), applied.clone());
        for source in [applied, nested] {
            assert_fails(
                device.program(&source).build(),
                ErrorKind::Stale,
                &["k.cl", "tune again"],
            );
        }
        assert_eq!(winners.find_for(device, "k", &source)?, None);
    }

    // Stored entries depend on it: the SHA-256 of the SHA-256 of no bytes.
    let digest = "5df6e0e2761359d30a8275058e299fcc0381534545f55cf43e41983f5d4c9456";
    assert_eq!(device.program_from_text("").digest()?, digest);
    Ok(())
}

/// `kernel` adds `ADDED`, which each case defines in its own way, to its buffer of integers.
fn check_macros(cx: &Context, language: Language, kernel: &str) -> Outcome {
    let mut x = cx.queue().zeros::<i32>(4)?;
    let tuner = |start: &str| {
        let source = Source::from_text(format!("{start}\n{kernel}")).language(language);
        Tuner::new(&source, "k").blocks([2]).define("PRE", [1, 8])
    };
    for (start, phrase) in [
        ("#define ADDED 1 // PRE", "reads the macro `PRE`"),
        ("#ifdef PRE\n#define ADDED 1\n#endif", "reads the value of the macro `PRE`"),
        ("#undef PRE\n#define PRE 1\n#define ADDED PRE", "reads the value of the macro `PRE`"),
    ] {
        let tuning = search(cx, tuner(start), |bound| bound.add_arg(&mut x));
        assert_fails(tuning, ErrorKind::Invalid, &[phrase]);
    }
    let switched =
        "#if ON && defined(FLAG)\n#define ADDED (PRE > 0)\n#else\n#define ADDED 1\n#endif";
    for tuner in [
        tuner("#define JOIN(a, b) a##b\n#define ADDED (JOIN(P, RE) > 0)"),
        tuner(switched).define("ON", [0, 1]).define("FLAG", [1]),
    ] {
        assert!(
            skips(&search(cx, tuner, |bound| bound.add_arg(&mut x))?).iter().all(Option::is_none)
        );
    }
    // SAFETY: there is an element for each item.
    let read_by_the_closure = unsafe {
        tuner("#define ADDED 1").run(cx.device(), |variant, bound| {
            assert!(variant.value("PRE").is_some());
            bound.set_shape(Shape::exact(4)).add_arg(&mut x).map(drop)
        })?
    };
    assert_eq!(skips(&read_by_the_closure), [None; 2]);
    Ok(())
}

fn macro_that_nothing_reads_is_an_error(cx: &Context) -> Outcome {
    let kernel = "__kernel void k(__global int *x) { x[get_global_id(0)] += ADDED; }";
    check_macros(cx, Language::Portable, kernel)
}

fn macro_that_cuda_cpp_does_not_read_is_an_error(cx: &Context) -> Outcome {
    super::common::needs_cpp(cx)?;
    let kernel = "__global__ void k(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += ADDED; }";
    check_macros(cx, Language::Cuda, kernel)
}

fn file_that_is_not_understood_is_refused_and_kept(cx: &Context) -> Outcome {
    for (text, phrase) in [
        (r#"{"version": 2, "winners": {}}"#, "upgrade ucl"),
        (&FORMAT_1[..100], "is not a tuning file"),
        (&FORMAT_1.replace("[64]", "[]"), "1 to 3 dimensions"),
        (&FORMAT_1.replace(r#""block": [16"#, r#""Block": [16"#), r#"entry 2 the field "Block""#),
        (&FORMAT_1.replace(r#""block": [16"#, r#""blocks": [16"#), r#"write "block""#),
        (&FORMAT_1.replace("null", r#"null, "blocks": [8]"#), r#"entry 3 the field "blocks""#),
        (&FORMAT_1.replace(r#""block": [16"#, r#""local_size": [16"#), r#"but "local_size""#),
        (&FORMAT_1.replace("null", r#"null, "block": [8]"#), "duplicate field `block`"),
        (&FORMAT_1.replace("UNROLL", "TILE"), "`TILE` is given twice"),
        (&FORMAT_1.replace("scan", "matmul"), "twice, as entries 2 and 3"),
    ] {
        let path = cx.write("tuning.json", text)?;
        let stored = Winners::new(&path).store(cx.device(), "new", &Variant::default());
        assert_fails(stored, ErrorKind::Format, &["tuning.json", phrase]);
        assert_fails(Winners::new(&path).find(cx.device(), "new"), ErrorKind::Format, &[phrase]);
        assert_eq!(std::fs::read_to_string(path)?, text);
    }
    assert!(!cx.folder().join("tuning.json.lock").exists());
    Ok(())
}

fn stores_at_the_same_time_are_all_kept(cx: &Context) -> Outcome {
    let (winners, device) = (Winners::new(cx.folder().join("tuning.json")), cx.device());
    let labels = ["a", "b", "c", "d", "e", "f"];
    assert_eq!(winners.find(device, "a")?, None);
    together(labels.len(), |at| Ok(winners.store(device, labels[at], &Variant::default())?))?;
    for label in labels {
        assert_eq!(winners.find(device, label)?, Some(Variant::default()), "{label}");
    }
    Ok(())
}

#[cfg(unix)]
fn storing_keeps_a_link_and_a_mode_and_passes_a_foreign_lock(cx: &Context) -> Outcome {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (file, link) = (cx.write("real.json", FORMAT_1)?, cx.folder().join("link.json"));
    fs::set_permissions(&file, Permissions::from_mode(0o600))?;
    symlink("real.json", &link)?;
    let mode = |path| fs::metadata(path).map(|found| found.permissions().mode() & 0o777);
    let lock = cx.folder().join("real.json.lock");
    Winners::new(&link).store(cx.device(), "first", &Variant::default())?;
    assert_eq!(mode(&lock)?, 0o666);
    // As another user finds the lock that release 0.1.0 made.
    fs::set_permissions(&lock, Permissions::from_mode(0o444))?;
    Winners::new(&link).store(cx.device(), "second", &Variant::default())?;
    for label in ["first", "second"] {
        assert_eq!(Winners::new(&file).find(cx.device(), label)?, Some(Variant::default()));
    }
    assert_eq!((link.is_symlink(), mode(&file)?), (true, 0o600));
    Ok(())
}

#[cfg(not(unix))]
fn storing_keeps_a_link_and_a_mode_and_passes_a_foreign_lock(cx: &Context) -> Outcome {
    cx.skip("modes are Unix's")
}

fn macro_that_only_a_size_reads_is_tuned(cx: &Context) -> Outcome {
    let text = "__kernel void add(__global int *x) {
        for (size_t i = get_global_id(0); i < 10; i += get_global_size(0)) x[i]++;
    }";
    let (source, mut x, mut sizes) =
        (Source::from_text(text), cx.queue().zeros::<i32>(10)?, Vec::new());
    let mut search = |tuner: Tuner<'_>| {
        // SAFETY: with any shape, it stays within the 10 elements.
        unsafe {
            tuner.define("PER", [1_u8, 3]).run(cx.device(), |variant, bound| {
                sizes.push(variant.evaluate(&source, "10/PER")?);
                bound.set_shape(Shape::exact(sizes[sizes.len() - 1])).set_args((&mut x,)).map(drop)
            })
        }
    };
    let tuning = search(Tuner::new(&source, "add").block_from(["5/PER"]))?;
    let tried = tuning.trials().iter().map(|trial| trial.variant.to_string());
    assert_eq!(Vec::from_iter(tried), ["block 5, PER=1", "block 2, PER=3"]);
    assert_eq!(skips(&tuning), [None; 2]);
    assert_fails(
        search(Tuner::new(&source, "add").block_from([""; 0])),
        ErrorKind::Invalid,
        &["block"],
    );
    assert_fails(
        search(Tuner::new(&source, "add").define("PRE", [1])),
        ErrorKind::Invalid,
        &["`PRE`"],
    );
    assert_eq!(sizes[..2], [10, 4]);
    Ok(())
}

fn sizes_are_formulas_of_defines_and_of_the_sources_macros(_: &Context) -> Outcome {
    let text = "#include <sizes.h>
        #define HALF (TILE / 2)
        #define REAL 1.5
        #define NAMED (SOME_ENUM + 1)
        #ifdef __IMAGE_SUPPORT__
        #define VARIES 1
        #else
        #define VARIES 2
        #endif";
    for language in [Language::Portable, Language::Cuda] {
        let source = Source::from_text(text).language(language).define("PER", 3_u8);
        let source = source.embed("sizes.h", "#ifndef TILE\n#define TILE 5\n#endif\n");
        for (formula, size) in
            [("7", 7), (" 10 / PER ", 4), ("9/PER", 3), ("(TILE+1)*2-HALF*PER", 6), ("1-2+3", 2)]
        {
            assert_eq!(source.evaluate(formula)?, size, "{formula}");
        }
        assert_eq!(source.clone().define("TILE", "4 + 4").evaluate("2*TILE")?, 16);
        let (deep, large) = ("(".repeat(100_000), "4294967296*".repeat(4) + "1");
        for formula in [
            "",
            "1,2",
            "(1",
            "1.5",
            "0x10",
            "2-PER",
            "1/(PER-3)",
            "PRE",
            "REAL",
            "NAMED",
            "VARIES",
            "é",
            &deep,
            &large,
        ] {
            assert_fails(source.evaluate(formula), ErrorKind::Invalid, &["is not a size"]);
        }
    }
    Ok(())
}

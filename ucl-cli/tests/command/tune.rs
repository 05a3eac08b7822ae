//! `ucl tune`, and `ucl run` with what it stored.

use serde_json::{Value, json};

use crate::workshop::{Outcome, SAXPY, Workshop, each_device, json, one_device};

const SCALE: &str = "
#if FACTOR == 0
#error no factor
#endif
__kernel void scale(__global float *x) { x[get_global_id(0)] *= FACTOR; }
__kernel void show(__global int *x, int all) { x[0] = FACTOR; if (all) x[1] = get_local_size(0); }
";

fn with_kernels(workshop: Workshop) -> Workshop {
    workshop.write("scale.cl", SCALE);
    workshop
}

fn trials(workshop: &Workshop, line: &str) -> Vec<Value> {
    json(workshop.command(line).arg("--json").succeeds())["trials"].as_array().unwrap().clone()
}

#[test]
fn every_combination_is_timed_or_skipped_with_its_reason() {
    for workshop in each_device().map(with_kernels) {
        let line = "tune scale.cl scale --size 4 --block 2 --block 3 -D FACTOR=2,0,3 [1,2,3,4]";
        let report = json(workshop.command(line).arg("--json").succeeds());
        assert_eq!(report["best"], json!({ "block": [2], "defines": { "FACTOR": "2" } }));
        assert_eq!(report["device"], workshop.device.unwrap());
        let trials = report["trials"].as_array().unwrap();
        assert_eq!((trials.len(), &trials[0]["variant"]), (6, &report["best"]));
        assert!(trials[0]["seconds"].is_f64());
        let reasons = ["block", "no factor", "no factor", "differs", "block"];
        for (trial, reason) in trials[1..].iter().zip(reasons) {
            assert!(trial["skipped"].as_str().unwrap().contains(reason), "{trial}");
        }
    }
}

#[test]
fn table_has_the_winner_first_and_a_line_for_each_variant() {
    let line = "tune scale.cl scale --size 1 -D FACTOR=0,2 [1]";
    let text = with_kernels(one_device()).command(line).succeeds();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines.len(), 5, "{text}");
    assert!(lines[1].starts_with("FACTOR=2") && lines[1].ends_with("1.00"), "{text}");
    assert!(lines[2].starts_with("FACTOR=0  skipped") && lines[2].contains("no factor"), "{text}");
    assert!(lines[4].starts_with("best on ") && lines[4].ends_with(": FACTOR=2"), "{text}");
}

#[test]
fn tolerance_admits_near_results_and_commas_in_brackets_stay_in_a_value() {
    let workshop = with_kernels(one_device());
    workshop.write("near.cl", "__kernel void near(__global float *x) { *x = VALUE; }");
    let line = "tune near.cl near --size 1 -D VALUE=max(1.0f,2.0f) -D VALUE=2.01f [0]";
    let strict = trials(&workshop, line);
    assert_eq!(strict[0]["variant"]["defines"]["VALUE"], "max(1.0f,2.0f)");
    assert!(strict.len() == 2 && strict[1]["skipped"].is_string());
    assert!(trials(&workshop, &format!("{line} --tolerance 0.01"))[1]["seconds"].is_f64());
}

#[test]
fn run_uses_the_stored_winner_unless_told_otherwise() {
    let workshop = with_kernels(one_device());
    let tune = "tune scale.cl show --size 8 zeros:2 0 --store t.json";
    workshop.command(&format!("{tune} --block 3 --block 4 -D FACTOR=0,2")).succeeds();
    workshop.command(&format!("{tune} --block 2 -D FACTOR=3 --label small")).succeeds();
    let run = "run scale.cl show --size 8 zeros:2 1 --tuned t.json";
    assert_eq!(workshop.outputs(run), json!([[2, 4]]));
    assert_eq!(workshop.outputs(&format!("{run} --label small")), json!([[3, 2]]));
    assert_eq!(workshop.outputs(&format!("{run} --block 8 -D FACTOR=3")), json!([[3, 8]]));
    workshop.command(&format!("{run} --label large")).fails_with(&["t.json has no `large` for"]);
    workshop.command(&format!("{SAXPY} --tuned no.json")).fails_with(&["cannot read no.json"]);
}

#[test]
fn large_value_hides_no_wrong_variant() {
    for workshop in each_device() {
        workshop.write(
            "count.cl",
            "__kernel void count(__global float *x) { x[0] = FLT_MAX; for (int i = 0; i < N; i++) x[1] += 1; }",
        );
        let trials = trials(&workshop, "tune count.cl count --size 1 -D N=2000,1 zeros:2");
        assert!(trials[0]["seconds"].is_f64());
        let reason = trials[1]["skipped"].as_str().unwrap();
        assert!(reason.contains("element 1 of `x` (position 0) is 1.0, not 2000.0"), "{reason}");
    }
}

#[test]
fn search_that_compares_nothing_is_an_error_and_stores_nothing() {
    let workshop = with_kernels(one_device());
    for (rest, message) in [
        ("-D FACTOR=2,1 zeros:1", "a variant that does nothing would pass"),
        ("-D FACTOR=3,2,1+1 [1]", "only 1 gave its result, while 2 agree on another"),
        ("-D FACTOR=2 -D PRE=1,8 [1]", "nothing in the source reads the macro `PRE`"),
    ] {
        let line = format!("tune scale.cl scale --size 1 --store t.json {rest}");
        workshop.command(&line).fails_with(&[message]);
        assert!(!workshop.path("t.json").exists());
    }
    for admit in ["--ignore 0", "--absolute-tolerance 1.5"] {
        let trials =
            trials(&workshop, &format!("tune scale.cl scale --size 1 -D FACTOR=4,3 [1] {admit}"));
        assert!(trials[1]["seconds"].is_f64(), "{admit}");
    }
}

#[test]
fn winner_applies_only_to_the_kernel_and_source_that_it_was_tuned_for() {
    let workshop = one_device();
    let source = "__kernel void k(__global int *x) { x[get_global_id(0)] = get_local_size(0); }
                  __kernel void other(__global int *x) {}\n";
    workshop.write("a.cl", source);
    workshop.command("tune a.cl k --size 4 --block 2 zeros:4 --store t.json").succeeds();
    workshop.write("moved.cl", source.replace('\n', "\r\n"));
    workshop.write("b.cl", source.replace("= get", "= 1 + get"));
    workshop.command("compile a.cl -o a.ucl").succeeds();
    workshop.command("compile b.cl -o b.ucl").succeeds();
    let run = |start| format!("run {start} --size 4 zeros:4 --tuned t.json");
    for start in ["a.cl k", "moved.cl k", "a.ucl k"] {
        assert_eq!(workshop.outputs(&run(start)), json!([[2, 2, 2, 2]]), "{start}");
    }
    workshop.write("a.cl", source.replace("= get", "= 2 * get"));
    for start in ["a.cl k", "b.cl k", "b.ucl k", "moved.cl other --label k"] {
        workshop.command(&run(start)).fails_with(&["`k`", "tune again"]);
    }
}

#[test]
fn mistakes_are_named_and_a_foreign_file_is_left_alone() {
    let (workshop, tune) = (one_device(), SAXPY.replace("run", "tune"));
    for (extra, message) in [
        ("4", "takes 4 arguments, but got 5"),
        ("--block 2", "no variant ran"),
        ("--tolerance -1", "the tolerance is -1"),
        ("--store saxpy.cl", "saxpy.cl is not a tuning file"),
        ("--label x", "--store"),
    ] {
        workshop.command(&format!("{tune} {extra}")).fails_with(&[message]);
    }
    assert_eq!(workshop.outputs(SAXPY), json!([[12.0, 24.0, 36.0]]));
    workshop.command("compile saxpy.cl -o saved").succeeds();
    workshop.command(&tune.replace("saxpy.cl", "saved")).fails_with(&["give its source"]);
}

#[test]
fn result_is_printed_even_if_it_cannot_be_stored() {
    let line = SAXPY.replace("run", "tune") + " --store missing/t.json";
    let workshop = one_device();
    let output = workshop.command(&line).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("best on"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write missing/t.json"));
}

const SIZES: &str = "
#ifndef PER
#define PER (4 / 3 + 1)
#endif
__kernel void fill(__global int *x, __local int *tile, __global int *told, int n) {
    for (int i = get_global_id(0) * PER, end = min(i + PER, n); i < end; i++) x[i] = i + 1;
    tile[2 * PER - 1] = 0;
    if (get_global_id(0) == 0) told[0] = get_global_size(0), told[1] = get_local_size(0);
}";

#[test]
fn sizes_depend_on_the_macros_of_each_variant_and_of_the_winner() {
    let workshop = one_device();
    workshop.write("k.cl", SIZES);
    let line =
        |start: &str| format!("{start} k.cl fill --cover 7/PER zeros:7 local:2*PER zeros:2 7");
    let tune = line("tune") + " --block 6/PER --ignore 2 --store t.json";
    let tried = trials(&workshop, &format!("{tune} -D PER=1,3"));
    assert!(tried.iter().all(|trial| trial["seconds"].is_f64()), "{tried:?}");
    assert_eq!(
        [&tried[0]["variant"]["block"], &tried[1]["variant"]["block"]],
        [&json!([6]), &json!([2])]
    );
    workshop.command(&format!("{tune} -D PER=0,3")).succeeds();
    let file = json(std::fs::read_to_string(workshop.path("t.json")).unwrap());
    assert_eq!((&file["version"], &file["winners"][0]["block"]), (&json!(1), &json!([2])));

    workshop.command("compile k.cl -D PER=3 -o k.ucl").succeeds();
    let x = [1, 2, 3, 4, 5, 6, 7];
    for (line, told) in [
        (line("run") + " --tuned t.json", [4, 2]),
        (line("run") + " --tuned t.json -D PER=1", [8, 2]),
        (line("run") + " --block (PER-1)", [4, 1]),
        (line("run").replace("k.cl", "k.ucl") + " --block PER", [3, 3]),
    ] {
        assert_eq!(workshop.outputs(&line), json!([x, told]), "{line}");
    }
    for start in ["run", "tune"] {
        let exact = line(start).replace("--cover", "--size") + " --block 1";
        workshop.command(&exact).fails_with(&["2 does not divide 7"]);
        for (block, part) in
            [("PRE", "`PRE` is no macro"), ("1-PER", "it is -1"), ("1/0", "--block")]
        {
            workshop.command(&format!("{} --block {block}", line(start))).fails_with(&[part]);
        }
    }
}

//! The command as scripts use it.

use std::process::Command;

use serde_json::Value;

/// The rows of a run on the host that succeeds, and what it says on the side.
fn run(arguments: &str) -> (Vec<Value>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ucl-bench"));
    command.args(["--device", "host", "--json", "--time", "0"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{notes}");
    (serde_json::from_slice(&output.stdout).unwrap(), notes)
}

#[test]
fn json_has_a_row_for_each_subject_and_a_case_that_does_not_apply_is_no_failure() {
    let (rows, notes) = run("overlap launch_wait");
    assert!(notes.contains("overlap does not apply"), "{notes}");
    let labels =
        rows.iter().map(|row| ["case", "subject", "unit"].map(|key| row[key].as_str().unwrap()));
    let expected = [["launch_wait", "ucl", "µs"], ["launch_wait", "driver", "µs"]];
    assert_eq!(labels.collect::<Vec<_>>(), expected);
    assert!(rows.iter().all(|row| row["median"].as_f64().is_some_and(|median| median > 0.0)));
}

#[test]
fn startup_times_processes_of_its_own() {
    let (rows, _) = run("startup");
    let summary = rows.iter().map(|row| (row["subject"].as_str(), row["samples"].as_u64()));
    assert_eq!(summary.collect::<Vec<_>>(), [(Some("ucl"), Some(5))]);
}

#[test]
fn portable_gives_the_speed_and_build_of_the_chosen_kernels_and_their_means() {
    let (rows, _) = run("portable --kernel sparse --kernel stencil");
    let ours = rows.iter().filter(|row| row["subject"] == "ucl");
    assert_eq!(
        ours.map(|row| row["case"].as_str().unwrap()).collect::<Vec<_>>().join(" "),
        "portable/stencil portable/sparse portable/mean build/stencil build/sparse build/mean"
    );
}

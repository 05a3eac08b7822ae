//! Runs the case `check` again in a process that another tool watches.

use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cases::Bench;
use crate::measure::{COUNTS_CPU_TIME, Row};

/// The rows of these `subjects`, from a `command` that runs this case again.
pub(super) fn rerun(
    bench: &Bench,
    command: &mut Command,
    subjects: &[&'static str],
) -> Result<Vec<Row>> {
    command.args(COUNTS_CPU_TIME.load(Relaxed).then_some("--cpu-time"));
    command.args(["--device", &bench.device.info().id, "--json", "--time", "0", "check"]);
    command.args(bench.kernels.iter().flat_map(|name| ["--kernel", name]));
    let output = match command.stderr(Stdio::inherit()).output() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            eprintln!(
                "check has no rows for {}, which is not on the PATH",
                command.get_program().display()
            );
            return Ok(Vec::new());
        }
        output => output?,
    };
    let text = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{}: {text}", output.status);
    let rows = text.lines().filter(|line| !line.starts_with("=====")).collect::<String>();
    let read = |row: &Value| {
        let [median, low, high] = ["median", "low", "high"].map(|key| row[key].as_f64());
        let (case, samples) = (row["case"].as_str()?.into(), row["samples"].as_u64()? as usize);
        Some(Row {
            case,
            subject: subjects.iter().find(|&&subject| row["subject"] == subject)?,
            unit: "µs",
            median: median?,
            low: low?,
            high: high?,
            samples,
        })
    };
    let rows: Vec<Value> = serde_json::from_str(&rows)?;
    rows.iter().map(|row| read(row).context("a row is not whole")).collect()
}

//! What it costs to check the bounds of the portable kernels, beside compute-sanitizer's price.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use ucl::Source;

use super::{chosen, means, size, through_ucl};
use crate::cases::Bench;
use crate::measure::{Comparison, Row, Work, attempt};

const SANITIZER: &str = "compute-sanitizer";

/// Set in the process that runs under the sanitizer.
const IS_SANITIZED: &str = "UCL_BENCH_SANITIZED";

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let ((scale, mut launches), mut kernels) = (size(bench), Vec::new());
    let mut subjects = vec![("ucl", true), ("unchecked", false)];
    if std::env::var_os(IS_SANITIZED).is_some() {
        (launches, subjects) = (1, vec![("sanitizer", false)]);
    }
    for &(name, text, problem) in chosen(bench) {
        let (problem, case) = (problem(scale), format!("check/{name}"));
        let mut comparison = Comparison::new(case, Work::Quick(launches), bench.time / 4);
        for &(subject, is_checked) in &subjects {
            let source = Source::from_text(text);
            let source = if is_checked { source.checked() } else { source };
            let (launch, _) = through_ucl(bench, name, &source, &problem).context(name)?;
            comparison.subject(subject, move || launch(launches));
        }
        kernels.push(comparison.run()?);
    }
    if bench.device.info().backend() == "cuda" && subjects.len() > 1 {
        let rows = attempt("check", SANITIZER, || sanitized(bench)).unwrap_or_default();
        kernels.iter_mut().zip(rows).for_each(|(own, row)| own.push(row));
    }
    Ok([kernels.concat(), means("check/mean", "µs", &kernels)].concat())
}

/// A row for each kernel, from this program run again under the sanitizer.
fn sanitized(bench: &Bench) -> Result<Vec<Row>> {
    let mut command = Command::new(SANITIZER);
    command.args(["--tool", "memcheck", "--quiet"]).arg(std::env::current_exe()?);
    command.args(["--device", &bench.device.info().id, "--json", "--time", "0", "check"]);
    command.args(bench.kernels.iter().flat_map(|name| ["--kernel", name]));
    let output = match command.env(IS_SANITIZED, "1").stderr(Stdio::inherit()).output() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            eprintln!("check has no rows for {SANITIZER}, which is not on the PATH");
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
            subject: "sanitizer",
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

//! What it costs to check the bounds of the portable kernels, beside compute-sanitizer's price.

use std::process::Command;

use anyhow::{Context, Result};
use ucl::Source;

use super::rerun::rerun;
use super::{chosen, means, races, size, through_ucl};
use crate::cases::Bench;
use crate::measure::{Comparison, Row, Work, attempt};

const SANITIZER: &str = "compute-sanitizer";

/// Set in the process that runs under the sanitizer.
const IS_SANITIZED: &str = "UCL_BENCH_SANITIZED";

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    if races::has_oclgrind() {
        return races::compare(bench);
    }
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
            let (launch, _) = through_ucl(&bench.queue, name, &source, &problem).context(name)?;
            comparison.subject(subject, move || launch(launches));
        }
        kernels.push(comparison.run()?);
    }
    if bench.device.info().backend() == "cuda" && subjects.len() > 1 {
        let rows = attempt("check", SANITIZER, || sanitized(bench)).unwrap_or_default();
        kernels.iter_mut().zip(rows).for_each(|(own, row)| own.push(row));
    }
    let races =
        if bench.device.info().backend() == "host" { races::run(bench)? } else { Vec::new() };
    Ok([kernels.concat(), means("check/mean", "µs", &kernels), races].concat())
}

/// A row for each kernel, from this program run again under the sanitizer.
fn sanitized(bench: &Bench) -> Result<Vec<Row>> {
    let mut command = Command::new(SANITIZER);
    command.args(["--tool", "memcheck", "--quiet"]).arg(std::env::current_exe()?);
    rerun(bench, command.env(IS_SANITIZED, "1"), &["sanitizer"])
}

//! The portable kernels in the checking mode on the host, beside Oclgrind's search for races.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use ucl::{Settings, Source};

use super::rerun::rerun;
use super::{chosen, means, through_ucl};
use crate::cases::Bench;
use crate::measure::{Comparison, Row, Work};

/// A 64th of the elements that a small machine gets otherwise, which take Oclgrind about a second.
const SCALE: usize = 2;

/// What `oclgrind --data-races` sets.
const FINDS_RACES: &str = "OCLGRIND_DATA_RACES";

/// Whether this is the process that [`run`] starts.
pub(super) fn has_oclgrind() -> bool {
    std::env::var_os(FINDS_RACES).is_some()
}

/// The OpenCL loader learns its drivers once, so Oclgrind needs a process of its own.
pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let Some(driver) = driver() else {
        eprintln!("check has no rows for races, as Oclgrind is not installed");
        return Ok(Vec::new());
    };
    let mut command = Command::new(std::env::current_exe()?);
    // It takes the read before a compare-and-swap for a race, thousands of times.
    command.env("OCLGRIND_LOG", "/dev/null");
    rerun(bench, command.env("OCL_ICD_VENDORS", driver).env(FINDS_RACES, "1"), &["ucl", "oclgrind"])
}

fn driver() -> Option<PathBuf> {
    let beside = |bin: PathBuf| bin.join("../lib/oclgrind/liboclgrind-rt-icd.so");
    std::env::split_paths(&std::env::var_os("PATH")?).map(beside).find(|file| file.exists())
}

pub(super) fn compare(bench: &Bench) -> Result<Vec<Row>> {
    let host = ucl::open_with("host", Settings::plain().checking(true))?.queue()?;
    let oclgrind = ucl::open_with("opencl", Settings::plain().pooling(false))?.queue()?;
    let mut kernels = Vec::new();
    for &(name, text, problem) in chosen(bench) {
        let (problem, source) = (problem(SCALE), Source::from_text(text));
        let mut comparison = Comparison::new(format!("races/{name}"), Work::Quick(1), bench.time);
        for (subject, queue) in [("ucl", &host), ("oclgrind", &oclgrind)] {
            let (launch, _) = through_ucl(queue, name, &source, &problem).context(name)?;
            comparison.subject(subject, move || launch(1));
        }
        kernels.push(comparison.run()?);
    }
    Ok([kernels.concat(), means("races/mean", "µs", &kernels)].concat())
}

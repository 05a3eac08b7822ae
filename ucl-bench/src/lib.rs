//! Measures ucl beside the bare driver, and checks that both give the right results.

#![expect(missing_docs, reason = "only `peers/` uses it as a library")]

#[cfg(test)]
#[macro_use]
extern crate ucl_harness;
#[cfg(test)]
use ucl_harness::main;

mod allocations;
mod bare;
mod cases;
#[cfg(test)]
mod cuda_builds;
mod measure;
pub mod peers;
mod report;
mod vendor;

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use cases::{Bench, CASES, Inapplicable, KERNELS};

/// Measures ucl beside the bare driver. The subjects of a case alternate within one run.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The device, such as cuda:0
    #[arg(long, env = "UCL_DEVICE", default_value = "best", value_name = "ID")]
    device: String,
    /// Print an array of {case, subject, unit, median, low, high, samples}
    #[arg(long)]
    json: bool,
    /// How long each comparison goes on, in milliseconds, once it has five rounds
    #[arg(long, default_value_t = 1000, value_name = "MS")]
    time: u64,
    /// Compare by processor time, summed over threads and child processes, as on a busy machine
    #[arg(long)]
    cpu_time: bool,
    /// A kernel that `portable` and `check` run [default: all]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(KERNELS.iter().map(|kernel| kernel.0)))]
    kernel: Vec<String>,
    /// Leave out a peer, in a build that has them
    #[arg(long, value_name = "PEER", value_parser = PossibleValuesParser::new(peers::subjects()))]
    without: Vec<String>,
    /// Print the kernels and sizes with which scripts/peers.py does the same work
    #[arg(long, hide = true)]
    plan: bool,
    /// Be the process that `startup` times
    #[arg(long, hide = true)]
    first_result: Option<String>,
    /// The cases to run [default: all]
    #[arg(value_name = "CASE", value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.0)))]
    cases: Vec<String>,
}

pub fn run(peers: &'static [peers::Entry]) -> Result<ExitCode> {
    peers::PEERS.get_or_init(|| peers);
    let arguments = Arguments::parse();
    if let Some(order) = &arguments.first_result {
        return cases::first_result(order).map(|()| ExitCode::SUCCESS);
    }
    ensure!(cfg!(unix) || !arguments.cpu_time, "--cpu-time needs Unix");
    measure::COUNTS_CPU_TIME.store(arguments.cpu_time, Relaxed);
    // A cache of its own, so that cold builds are cold and leave nothing behind.
    let cache = tempfile::tempdir()?;
    let settings = ucl::Settings::from_environment()?.cache(ucl::Cache::new(cache.path()));
    let device = ucl::open_with(&arguments.device, settings)?;
    let bench = || Bench::new(&device, &arguments);
    if arguments.plan {
        writeln!(stdout(), "{}", cases::plan(&bench()?))?;
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("{}", device.info());
    if cfg!(debug_assertions) {
        eprintln!("this is a debug build, whose times mean little; build with --release");
    }
    if !arguments.json {
        writeln!(stdout(), "{}", report::heading())?;
    }
    let (mut all, mut code) = (Vec::new(), ExitCode::SUCCESS);
    let chosen = |name| arguments.cases.is_empty() || arguments.cases.iter().any(|it| it == name);
    for (name, case) in CASES.iter().filter(|case| chosen(case.0)) {
        match bench().and_then(|it| case(&it)) {
            Ok(rows) if arguments.json => all.extend(rows),
            Ok(rows) => report::lines(&rows).try_for_each(|line| writeln!(stdout(), "{line}"))?,
            Err(why) if why.is::<Inapplicable>() => eprintln!("{name} does not apply: {why}"),
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                code = ExitCode::FAILURE;
            }
        }
    }
    if arguments.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&all)?)?;
    }
    Ok(if measure::a_peer_failed() { ExitCode::FAILURE } else { code })
}

//! The `ucl` command: list devices, and compile, run and tune kernel files.

mod cache;
mod compile;
mod data;
mod devices;
#[cfg(test)]
mod fuzz;
mod launch;
mod output;
mod program;
mod run;
mod save;
mod sizes;
mod tune;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Run your own kernels on CUDA, OpenCL and the CPU
#[derive(Parser)]
#[command(name = "ucl", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// A device such as `cuda:0`, or the best of a backend such as `opencl` [default: UCL_DEVICE,
    /// else the best of all]
    #[arg(long, global = true, value_name = "ID")]
    device: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, and why a backend has none
    Devices(devices::Devices),
    /// Run a kernel, and print or save the buffers that it may write
    Run(run::Run),
    /// Find the fastest block and macro values for a kernel
    Tune(tune::Tune),
    /// Build a file, and print the log and each kernel's signature and resources
    Compile(compile::Compile),
    /// Show or empty the cache of compiled programs
    #[command(subcommand)]
    Cache(cache::CacheCommand),
}

fn main() -> ExitCode {
    let Err(error) = execute(Cli::parse_from(std::env::args_os().map(shield_number))) else {
        return ExitCode::SUCCESS;
    };
    // The reader has seen enough, as in `ucl run ... | head`.
    if error.is::<output::ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}

fn execute(cli: Cli) -> Result<()> {
    let device = cli.device.as_deref();
    match cli.command {
        Command::Devices(command) => command.execute(device),
        Command::Run(command) => command.execute(device),
        Command::Tune(command) => command.execute(device),
        Command::Compile(command) => command.execute(device),
        Command::Cache(command) => command.execute(),
    }
}

/// Puts a space before a negative number, since clap takes `-inf` or `-1e-3` for options.
fn shield_number(word: OsString) -> OsString {
    match word.to_str() {
        Some(text) if text.starts_with('-') && data::is_number(text) => format!(" {text}").into(),
        _ => word,
    }
}

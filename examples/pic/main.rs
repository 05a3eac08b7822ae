//! The two-stream instability, by particles in cells: `cargo run --release --example pic`.

mod phase_space;
mod plasma;
#[cfg(test)]
mod tests;
mod theory;

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use plasma::{Plasma, RECORD_STEPS, State, TIME_STEP, Totals};
use ucl::npy::NPZ;
use ucl_examples::heat::options::PICTURE;

/// How far the growth rate may be from theory, as a share of it.
const TOLERANCE: f64 = 0.02;

/// Sends two cold beams of electrons through each other, and compares the growth of a wave with theory.
#[derive(Parser)]
struct Options {
    /// The device, such as cuda:0
    #[arg(long, env = "UCL_DEVICE", default_value = "best")]
    device: String,
    /// Points of the grid
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(64..=65_536))]
    cells: u32,
    /// Electrons of each beam in a cell
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..=16_384))]
    per_cell: u32,
    /// The beams' speed, between 0 and 1; the default grows fastest
    #[arg(long, default_value_t = 0.6124)]
    speed: f64,
    /// The step to stop at; each is 0.1 over the plasma frequency
    #[arg(long, default_value_t = 600)]
    steps: u64,
    /// Steps between reports and checkpoints
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(1..))]
    every: u64,
    /// Keeps a checkpoint in this file
    #[arg(long, value_name = "NPZ")]
    checkpoint: Option<PathBuf>,
    /// Goes on from a checkpoint
    #[arg(long, value_name = "NPZ", conflicts_with_all = ["cells", "per_cell", "speed"])]
    restart: Option<PathBuf>,
    /// The picture of phase space to write
    #[arg(long, value_name = "PNG", default_value = "pic.png")]
    output: PathBuf,
}

fn main() -> Result<()> {
    simulate(&Options::parse(), &mut stdout()).map(drop)
}

/// Gives the growth rate, if the run was long enough to show it.
fn simulate(options: &Options, out: &mut impl Write) -> Result<Option<f64>> {
    ensure!(options.speed > 0.0 && options.speed < 1.0, "only a speed between 0 and 1 is unstable");
    PICTURE.check(&options.output)?;
    options.checkpoint.iter().try_for_each(|path| NPZ.check(path))?;
    let queue = ucl::open(&options.device)?.queue()?;
    let state = match &options.restart {
        Some(path) => State::restore(&queue, path)?,
        None => State::new(&queue, options.speed, options.cells, options.per_cell)?,
    };
    let mut plasma = Plasma::new(&queue, state)?;

    writeln!(out, "{} electrons on {}", plasma.state.x.len(), queue.device())?;
    writeln!(
        out,
        "{:>8} {:>10} {:>10} {:>10} {:>10}",
        "step", "momentum", "kinetic", "field", "total"
    )?;
    let bar = ucl_examples::progress_bar(options.steps);
    loop {
        let step = plasma.state.step;
        if step.is_multiple_of(options.every) || step >= options.steps {
            let Totals { momentum, kinetic, field } = plasma.totals()?;
            let total = kinetic + field;
            bar.suspend(|| {
                writeln!(
                    out,
                    "{step:>8} {momentum:>10.1e} {kinetic:>10.6} {field:>10.3e} {total:>10.6}"
                )
            })?;
            options.checkpoint.iter().try_for_each(|path| plasma.state.save(&queue, path))?;
        }
        if step >= options.steps {
            break;
        }
        plasma.advance()?;
        bar.set_position(step);
    }
    bar.finish_and_clear();
    PICTURE.write(&options.output, &phase_space::draw(&plasma)?)?;

    let expected = theory::growth_rate(plasma.state.speed);
    let found = theory::measured_rate(&plasma.state.amplitudes, RECORD_STEPS as f64 * TIME_STEP);
    let shown = found.map_or("takes more steps to show".into(), |rate| format!("is {rate:.4}"));
    writeln!(out, "the growth rate {shown}; theory gives {expected:.4}")?;
    ensure!(
        found.is_none_or(|rate| (rate / expected - 1.0).abs() < TOLERANCE),
        "that is too far off"
    );
    Ok(found)
}

//! `ucl run`.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use ucl::tune::{Variant, Winners};
use ucl::{Device, Settings, Source};

use crate::data::{Value, numbers};
use crate::launch::{LaunchOptions, Output};
use crate::output::{note, print, print_json, with_stdout_diverted};
use crate::program::ProgramOptions;
use crate::save::Target;
use crate::sizes::{Formulas, Macros, formulas, with_extent};

/// A fault shows only at a wait, and should end a long run early.
const STEPS_BETWEEN_WAITS: u64 = 1024;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    program: ProgramOptions,

    #[command(flatten)]
    launch: LaunchOptions,

    /// The items of a block; needed if the kernel uses local memory or barriers
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = formulas)]
    block: Option<Formulas>,

    /// Launch it this many times on the same buffers, as for time steps
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u64).range(1..))]
    repeat: u64,

    /// Exchange the buffers of two parameters between launches; repeat it for each pair
    #[arg(long = "swap", value_name = "OLD,NEW", requires = "repeat")]
    swaps: Vec<String>,

    /// Use the block and macros that `ucl tune --store` found, except where --block or -D is given
    #[arg(long, value_name = "FILE")]
    tuned: Option<PathBuf>,

    /// The name under which they were stored [default: the kernel's]
    #[arg(long, requires = "tuned")]
    label: Option<String>,

    /// Do not check the bounds of the kernel's reads and writes, unless UCL_CHECK asks for that
    #[arg(long)]
    unchecked: bool,

    /// Print {"outputs": [{"index": 2, "name": "y", "values": [...]}]}
    #[arg(long)]
    json: bool,

    /// Save the buffers instead of printing them: in FILE.npz by name, or as DIR/<position>.npy, with
    /// positions from 0
    #[arg(long, value_name = "FILE.npz|DIR")]
    save: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    outputs: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    index: usize,
    name: Option<&'a str>,
    #[serde(flatten)]
    contents: Contents<'a>,
}

enum Contents<'a> {
    Values(&'a Output),
    File(String),
}

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut entry = to.serialize_map(None)?;
        match self {
            Self::File(file) => entry.serialize_entry("file", file)?,
            Self::Values(Output { array, layout, .. }) => {
                entry.serialize_entry("values", &Items(|| numbers(array)))?;
                if let Some(layout) = layout {
                    entry
                        .serialize_entry("structs", &Items(|| Value::each(layout, &array.bytes)))?;
                }
            }
        }
        entry.end()
    }
}

/// A list that is written as it is made.
struct Items<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Items<F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0())
    }
}

impl Run {
    pub fn execute(mut self, device: Option<&str>) -> Result<()> {
        let (outputs, target) = match self.json {
            true => with_stdout_diverted(|| self.compute(device))?,
            false => self.compute(device)?,
        };
        target.iter().try_for_each(|target| target.save(&outputs))?;
        let entries = outputs.iter().map(|output| {
            let contents = match &target {
                Some(target) => Contents::File(target.file(output.index).display().to_string()),
                None => Contents::Values(output),
            };
            Entry { index: output.index, name: output.name.as_deref(), contents }
        });
        let report = Report { outputs: entries.collect() };
        if self.json { print_json(&report) } else { print_text(&report) }
    }

    /// The stored variant, or one that changes nothing.
    fn variant(&self, device: &Device) -> Result<Variant> {
        let Some(file) = &self.tuned else { return Ok(Variant::default()) };
        let (label, path) = (self.label.as_ref().unwrap_or(&self.launch.kernel), file.display());
        std::fs::metadata(file).with_context(|| format!("cannot read {path}"))?;
        let variant = Winners::new(file).find(device, label)?.with_context(|| {
            format!("{path} has no `{label}` for {device}; add it with `ucl tune --store`")
        })?;
        let (asked, tuned) = (&self.launch.kernel, variant.kernel());
        if let Some(tuned) = tuned.filter(|tuned| tuned != asked) {
            bail!(
                "`{label}` in {path} was tuned for the kernel `{tuned}`, not `{asked}`; tune again"
            );
        }
        Ok(variant)
    }

    fn compute(&mut self, device: Option<&str>) -> Result<(Vec<Output>, Option<Target>)> {
        let mut settings = Settings::from_environment()?;
        if !self.unchecked {
            settings = settings.checking_bounds(true);
        }
        let device = ucl::open_with(device.unwrap_or("default"), settings)?;
        let variant = self.variant(&device)?;
        self.program.default_to(&variant);
        let program = self.program.build(&device)?;
        note(program.log());
        let queue = device.queue()?;
        let source = program.source().unwrap_or_else(|| Source::from_text(""));
        // It has the winner's macros already, unless the command line overrides them.
        let macros = Macros { source: &source, variant: &Variant::default() };
        let mut launch =
            self.launch.prepare(&program.kernel(&self.launch.kernel)?, &queue, macros)?;
        let shape = self.launch.shape(macros)?;
        launch.bound.set_shape(match &self.block {
            Some(block) => {
                with_extent!(block.lengths(|it| macros.evaluate(it))?, |items| shape.block(items))
            }
            None => variant.shape(shape),
        });
        let pair = |names: &String| launch.pair(names).with_context(|| format!("--swap {names}"));
        let pairs = self.swaps.iter().map(pair).collect::<Result<Vec<_>>>()?;
        let target = self.save.as_ref().map(|path| Target::prepare(path, &launch)).transpose()?;
        for step in 0..self.repeat {
            if step > 0 {
                pairs.iter().try_for_each(|&pair| launch.swap(pair))?;
            }
            // SAFETY: the user answers for their kernel, and it can harm only this process.
            unsafe { launch.bound.run(&queue) }?;
            if step % STEPS_BETWEEN_WAITS == STEPS_BETWEEN_WAITS - 1 {
                queue.finish()?;
            }
        }
        queue.finish()?;
        Ok((launch.download(&queue)?, target))
    }
}

fn print_text(report: &Report<'_>) -> Result<()> {
    print(|out| {
        for Entry { index, name, contents } in &report.outputs {
            let name = name.map_or_else(|| format!("#{index}"), String::from);
            match contents {
                Contents::File(file) => writeln!(out, "{name} -> {file}")?,
                Contents::Values(Output { array, layout: Some(layout), .. }) => {
                    write_list(out, &name, Value::each(layout, &array.bytes))?;
                }
                Contents::Values(output) => write_list(out, &name, output.array.numbers())?,
            }
        }
        Ok(())
    })
}

fn write_list(
    out: &mut (impl Write + ?Sized),
    name: &str,
    items: impl Iterator<Item: Display>,
) -> io::Result<()> {
    write!(out, "{name} = [")?;
    for (place, item) in items.enumerate() {
        write!(out, "{}{item}", if place == 0 { "" } else { ", " })?;
    }
    writeln!(out, "]")
}

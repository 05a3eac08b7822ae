//! `ucl tune`.

use std::collections::BTreeMap;
use std::num::ParseFloatError;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use ucl::tune::{Trial, Tuner, Tuning, Variant, Winners};
use ucl::{Device, Error, ErrorKind};

use crate::launch::LaunchOptions;
use crate::output::{print, print_json, with_stdout_diverted, write_table};
use crate::program::{ProgramOptions, open};
use crate::sizes::{Formulas, Macros, formulas};

#[derive(clap::Args)]
#[command(mut_arg("defines", |define| {
    define.value_name("NAME=V1,V2").help("Values to try for a macro; put one that works first")
}))]
pub struct Tune {
    #[command(flatten)]
    program: ProgramOptions,

    #[command(flatten)]
    launch: LaunchOptions,

    /// A block to try; repeat it for each
    #[arg(long = "block", value_name = "X[,Y[,Z]]", value_parser = formulas)]
    blocks: Vec<Formulas>,

    /// How far a number may be from the first variant's, as a share of its size [default: 4e-3 for
    /// half, 1e-5 for float, 1e-12 for double]
    #[arg(long, value_name = "SHARE", value_parser = number)]
    tolerance: Option<f64>,

    /// A difference that any floating-point number may have on top of that
    #[arg(long, value_name = "DIFFERENCE", value_parser = number, default_value = "0")]
    absolute_tolerance: f64,

    /// Do not compare the buffer at this position among the arguments, from 0; repeat it for each
    #[arg(long = "ignore", value_name = "POSITION")]
    ignored: Vec<usize>,

    /// Keep the winner in this file, for `ucl run --tuned` or the library
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,

    /// The name to store it under [default: the kernel's]
    #[arg(long, requires = "store")]
    label: Option<String>,

    /// Print {"device": ..., "best": {"block": [64], "defines": {...}}, "trials": [...]}
    #[arg(long)]
    json: bool,
}

impl Tune {
    pub fn execute(self, device: Option<&str>) -> Result<()> {
        let file = self.program.file.display();
        ensure!(!self.program.is_binary(), "{file} is compiled already; give its source");
        let (device, label) = (open(device)?, self.label.as_ref().unwrap_or(&self.launch.kernel));
        let winners = self.store.as_ref().map(Winners::new);
        // A file that is not understood shows now, not after a long search.
        winners.iter().try_for_each(|winners| winners.find(&device, label).map(drop))?;
        let tuning = with_stdout_diverted(|| self.search(&device))?;
        // If one of storing and printing fails, the other still keeps the result.
        let stored = winners.map_or(Ok(()), |winners| winners.store(&device, label, tuning.best()));
        let printed = if self.json { report(&tuning, &device) } else { table(&tuning, &device) };
        stored.map_err(Into::into).and(printed)
    }

    fn search(&self, device: &Device) -> Result<Tuning> {
        let source = self.program.source();
        let mut tuner = Tuner::new(&source, &self.launch.kernel);
        tuner = self.blocks.iter().fold(tuner, |tuner, block| tuner.block_from(&block.0));
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for (name, list) in self.program.defines() {
            values.entry(name).or_default().extend(split_list(list));
        }
        tuner = values.into_iter().fold(tuner, |tuner, (name, values)| tuner.define(name, values));
        if let Some(tolerance) = self.tolerance {
            tuner = tuner.tolerance(tolerance);
        }
        tuner = tuner.absolute_tolerance(self.absolute_tolerance);
        tuner = self.ignored.iter().copied().fold(tuner, Tuner::ignore);
        let bar = ProgressBar::new(tuner.variant_count() as u64)
            .with_style(ProgressStyle::with_template("{bar:40} {pos}/{len} {eta} {wide_msg}")?)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        let tuner = tuner.on_trial(move |trial| {
            bar.set_message(trial.variant.to_string());
            bar.inc(1);
        });
        let queue = device.queue()?;
        // A macro can change a parameter's type, so each variant reads the arguments anew.
        let bind = |variant: &Variant, bound: &mut ucl::BoundKernel| {
            let macros = Macros { source: &source, variant };
            let launch = self.launch.prepare(bound.kernel(), &queue, macros);
            let refuse = |error| Error::new(ErrorKind::Argument, format!("{error:#}"));
            launch.map(|launch| *bound = launch.bound).map_err(refuse)
        };
        // SAFETY: the user answers for their kernel, and it can harm only this process.
        Ok(unsafe { tuner.run(device, bind) }?)
    }
}

fn number(text: &str) -> Result<f64, ParseFloatError> {
    text.trim().parse()
}

/// Splits at the commas that are outside brackets and quotes.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0_usize, None);
    let separates = move |character| {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0 && quote.is_none()
    };
    list.split(separates).map(str::trim)
}

fn report(tuning: &Tuning, device: &Device) -> Result<()> {
    let shown = |variant: &Variant| json!({ "block": variant.block(), "defines": BTreeMap::from_iter(variant.defines()) });
    let entry = |Trial { variant, time, .. }: &Trial| match time {
        Ok(time) => json!({ "variant": shown(variant), "seconds": time.as_secs_f64() }),
        Err(error) => json!({ "variant": shown(variant), "skipped": error.to_string() }),
    };
    let trials: Vec<_> = tuning.trials().iter().map(entry).collect();
    print_json(
        &json!({ "device": device.info().id, "best": shown(tuning.best()), "trials": trials }),
    )
}

/// The fastest first, and the skipped last.
fn table(tuning: &Tuning, device: &Device) -> Result<()> {
    let mut trials: Vec<_> = tuning.trials().iter().collect();
    trials.sort_by_key(|trial| trial.time.as_ref().copied().map_err(drop));
    let mut rows = vec![["variant", "time", "relative"].map(String::from).to_vec()];
    let mut best = None;
    for Trial { variant, time, .. } in trials {
        let [time, remark] = match time {
            Ok(time) => {
                let relative = time.div_duration_f64(*best.get_or_insert(*time));
                [format!("{time:.1?}"), format!("{:.2}", relative.max(1.0))]
            }
            Err(error) => ["skipped".into(), reason(error)],
        };
        rows.push(vec![variant.to_string(), time, remark]);
    }
    print(|out| {
        write_table(out, &rows)?;
        writeln!(out, "\nbest on {device}: {}", tuning.best())
    })
}

/// One line: the compiler's first complaint, or else the message.
fn reason(error: &Error) -> String {
    let complaint = error.log().and_then(|log| log.lines().find(|line| line.contains("error")));
    complaint.map_or_else(|| error.to_string().replace('\n', " "), String::from)
}

//! Ordinary kernels through ucl, beside the same text through each bare driver of the processor.

pub mod check;
mod problems;
mod races;
mod rerun;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result};
use ucl::{Cast, DeviceKind, Shape, Submit};

use super::Bench;
use crate::bare::{self, Argument, Bare, Source, salt};
use crate::measure::{Comparison, Row, Work, attempt, timed};
use crate::peers::work::{as_cuda, as_opencl};
pub use problems::KERNELS;
use problems::{Entry, Problem};

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let drivers = bench.compiling_drivers()?;
    let (mut speeds, mut builds) = (Vec::new(), Vec::new());
    for entry in chosen(bench) {
        let (speed, build) = compare(bench, &drivers, entry).context(entry.0)?;
        speeds.push(speed);
        builds.push(build);
    }
    let means = (means("portable/mean", "G/s", &speeds), means("build/mean", "ms", &builds));
    Ok([speeds.concat(), means.0, builds.concat(), means.1].concat())
}

fn chosen(bench: &Bench) -> impl Iterator<Item = &'static Entry> {
    let is_chosen = |name| bench.kernels.is_empty() || bench.kernels.iter().any(|it| it == name);
    KERNELS.iter().filter(move |entry| is_chosen(entry.0))
}

/// The scale of the problems that suits the device, and how many launches are timed together.
fn size(bench: &Bench) -> (usize, usize) {
    let info = bench.device.info();
    match info.kind {
        DeviceKind::Gpu => (128, 5),
        _ => (if info.compute_units < 8 { 16 } else { 32 }, 1),
    }
}

/// The geometric mean of each subject that has a row for every kernel.
fn means(case: &str, unit: &'static str, kernels: &[Vec<Row>]) -> Vec<Row> {
    let mean = |subject| {
        let rows = kernels.iter().map(|rows| rows.iter().find(|row| row.subject == subject));
        let sum: f64 = rows.map(|row| Some(row?.median.ln())).sum::<Option<_>>()?;
        Some(Row::new(case, subject, unit, vec![(sum / kernels.len() as f64).exp()]))
    };
    kernels[0].iter().filter_map(|row| mean(row.subject)).collect()
}

/// The rows of one kernel's speed, and those of its cold build.
fn compare(
    bench: &Bench,
    drivers: &[(&'static str, ucl::Device)],
    &(kernel, text, problem): &Entry,
) -> Result<(Vec<Row>, Vec<Row>)> {
    let (scale, launches) = size(bench);
    let problem = problem(scale);
    // No cache has seen a kernel of this name.
    let name = &format!("{kernel}_{}", salt());
    let text = &text.replace(&format!("void {kernel}("), &format!("void {name}("));

    let work = match problem.work {
        Work::Bytes(bytes) => Work::Bytes(launches * bytes),
        Work::Rate(count, unit) => Work::Rate(launches * count, unit),
        other => other,
    };
    let mut comparison = Comparison::new(format!("portable/{kernel}"), work, bench.time / 2);
    let row = |subject, ms| Row::new(&format!("build/{kernel}"), subject, "ms", vec![ms]);
    let (launch, ms) = through_ucl(&bench.queue, name, &ucl::Source::from_text(text), &problem)
        .context("subject `ucl`")?;
    let mut builds = vec![row("ucl", ms)];
    comparison.subject("ucl", move || launch(launches));

    if bench.device.info().backend() == "host" {
        let twin = |text: &str| ucl::Source::from_text(as_cuda(text)).language(ucl::Language::Cuda);
        // A template goes to the C++ compiler.
        let (instance, template) = (format!("{name}<0>"), "template <int> __global__");
        let template = twin(&text.replace("__kernel", template)).instantiate(&instance);
        for (subject, name, twin) in
            [("cuda_c", name, twin(text)), ("cuda_cpp", &instance, template)]
        {
            let (launch, ms) = through_ucl(&bench.queue, name, &twin, &problem).context(subject)?;
            builds.push(row(subject, ms));
            comparison.subject(subject, move || launch(launches));
        }
    }

    let source = Source { name, opencl: &as_opencl(text), cuda: &as_cuda(text), host: None };
    for (subject, device) in drivers {
        let started = attempt(kernel, subject, || through_driver(device, &source, &problem));
        if let Some((launch, ms)) = started {
            builds.push(row(subject, ms));
            comparison.peer(subject, (), move |()| launch(launches), |()| Ok(()));
        }
    }
    Ok((comparison.run()?, builds))
}

/// Launches a kernel so many times, and waits.
type Launcher<'a> = Box<dyn Fn(usize) -> Result<()> + 'a>;

/// Builds a kernel, checks its first result, and gives the milliseconds that the build took. Some
/// drivers compile at the first launch, so what that takes more than the second counts too.
fn start<'a>(
    problem: &Problem,
    build: impl FnOnce() -> Result<Launcher<'a>>,
    output: impl FnOnce() -> Result<Vec<u32>>,
) -> Result<(Launcher<'a>, f64)> {
    let (launch, building) = timed(build)?;
    let first = timed(|| launch(1))?.1;
    (problem.expected.check)(&output()?)?;
    let second = timed(|| launch(1))?.1;
    Ok((launch, (building + first.saturating_sub(second)).as_secs_f64() * 1e3))
}

fn through_ucl<'a>(
    queue: &'a ucl::Queue,
    name: &str,
    source: &ucl::Source,
    problem: &Problem,
) -> Result<(Launcher<'a>, f64)> {
    let output = RefCell::new(queue.zeros::<u32>(problem.expected.words)?);
    let inputs = problem.inputs.iter().map(|input| queue.upload(input));
    let inputs = inputs.collect::<ucl::Result<Vec<_>>>()?;
    queue.finish()?;
    let build = || -> Result<Launcher<'a>> {
        let mut bound = queue.device().program(source).build()?.kernel(name)?.bind();
        bound.set_shape(Shape::covering(problem.items).block(problem.block));
        bound.add_arg(Cast(&mut *output.borrow_mut()))?;
        inputs.iter().try_for_each(|input| bound.add_arg(Cast(input)).map(drop))?;
        problem.numbers.iter().try_for_each(|&number| bound.add_arg(number as i32).map(drop))?;
        Ok(Box::new(move |count| {
            // SAFETY: with its problem's shape and inputs, each kernel stays within its buffers.
            (0..count).try_for_each(|_| unsafe { queue.launch_bound(&bound) })?;
            Ok(queue.finish()?)
        }))
    };
    start(problem, build, || Ok(queue.download(&*output.borrow())?))
}

fn through_driver(
    device: &ucl::Device,
    source: &Source<'_>,
    problem: &Problem,
) -> Result<(Launcher<'static>, f64)> {
    let (bare, words) = (Rc::<dyn Bare>::from(bare::open(device)?), problem.expected.words);
    let output = bare.holding(&vec![0_u32; words])?;
    let mut arguments = vec![Argument::Memory(output)];
    for input in &problem.inputs {
        arguments.push(Argument::Memory(bare.holding(input)?));
    }
    arguments.extend(problem.numbers.iter().map(|&number| Argument::U32(number as u32)));
    let grid = [0, 1].map(|axis| problem.items[axis].div_ceil(problem.block[axis]));
    let build = || -> Result<Launcher<'static>> {
        let (launch, bare) = (bare.prepare(source, grid, problem.block, &arguments)?, bare.clone());
        Ok(Box::new(move |count| {
            // SAFETY: with its problem's shape and inputs, each kernel stays within its buffers.
            (0..count).try_for_each(|_| unsafe { bare.launch(0, &launch) })?;
            bare.finish(0)
        }))
    };
    // SAFETY: the output has that many words.
    start(problem, build, || unsafe { bare.read(output, words) })
}

#[test]
fn mean_is_geometric_and_leaves_out_a_subject_that_lacks_a_kernel() {
    let row = |subject, value| Row::new("kernel", subject, "ms", vec![value]);
    let means =
        means("mean", "ms", &[vec![row("ucl", 2.0), row("pocl", 1.0)], vec![row("ucl", 8.0)]]);
    assert!(matches!(&means[..], [it] if it.subject == "ucl" && (it.median - 4.0).abs() < 1e-12));
}

//! The cases. To add one, write a function from a [`Bench`] to its rows and list it in [`CASES`].

mod algo;
mod alloc;
mod build;
mod bump;
mod fft;
mod graph;
mod grids;
mod languages;
mod launch;
mod overlap;
mod pipeline;
mod poisson;
mod portable;
mod random;
mod scale;
mod segments;
mod sort;
mod startup;
mod tasks;
mod threads;
mod transfer;
mod triad;

use std::cell::OnceCell;
use std::fmt::Debug;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use ucl::{Device, DeviceInfo, DeviceKind, Kernel, Queue};

use crate::Arguments;
use crate::bare::{self, Bare, Source};
use crate::measure::{Comparison, Row, Work};
use crate::peers::Peers;
pub use portable::KERNELS;
pub use startup::first_result;

type Case = fn(&Bench) -> Result<Vec<Row>>;

pub const CASES: &[(&str, Case)] = &[
    ("launch", launch::queued),
    ("launch_wait", launch::waited),
    ("languages", languages::run),
    ("startup", startup::run),
    ("triad", triad::run),
    ("portable", portable::run),
    ("check", portable::check::run),
    ("build_cold", build::cold),
    ("build_warm", build::warm),
    ("upload", transfer::upload),
    ("download", transfer::download),
    ("upload_cast", transfer::upload_cast),
    ("upload_pinned", transfer::upload_pinned),
    ("download_pinned", transfer::download_pinned),
    ("alloc", alloc::run),
    ("graph", graph::run),
    ("overlap", overlap::run),
    ("poisson", poisson::run),
    ("pipeline", pipeline::run),
    ("tasks", tasks::run),
    ("map", algo::map),
    ("reduce", algo::reduce),
    ("reproducible_sum", random::reproducible),
    ("random", random::run),
    ("scan", algo::scan),
    ("views", grids::views),
    ("axes", grids::axes),
    ("scatter_add", grids::scatter_add),
    ("histogram", segments::histogram),
    ("segments", segments::segments),
    ("sort", sort::run),
    ("fft", fft::run),
    // Last, since it changes how the process allocates.
    ("scale", scale::run),
];

/// What a script needs to do the same work with CUDA.
pub fn plan(bench: &Bench) -> serde_json::Value {
    serde_json::json!({ "launch": crate::peers::work::LAUNCH_CUDA, "poisson": poisson::plan(bench) })
}

/// What a case runs on. Each gets a new one.
pub struct Bench {
    pub device: Device,
    pub queue: Queue,
    pub bare: Box<dyn Bare>,
    time: Duration,
    without: Vec<String>,
    /// Those that `portable` and `check` run, or none for all.
    kernels: Vec<String>,
    peers: OnceCell<Peers>,
}

impl Bench {
    pub(crate) fn new(device: &Device, arguments: &Arguments) -> Result<Self> {
        device.pool().trim()?;
        Ok(Self {
            device: device.clone(),
            queue: device.queue()?,
            bare: bare::open(device)?,
            time: Duration::from_millis(arguments.time),
            without: arguments.without.clone(),
            kernels: arguments.kernel.clone(),
            peers: OnceCell::new(),
        })
    }

    pub fn peers(&self) -> &Peers {
        self.peers.get_or_init(|| Peers::open(self.device.info(), &self.without))
    }

    pub fn compare<'a>(&self, case: impl Into<String>, work: Work) -> Comparison<'a> {
        Comparison::new(case, work, self.time)
    }

    /// Builds the portable form of `source` with the library.
    pub fn kernel(&self, source: &Source<'_>) -> Result<Kernel> {
        Ok(self.device.program_from_text(source.opencl).build()?.kernel(source.name)?)
    }

    /// A size that suits the device.
    pub fn size(&self, on_a_gpu: usize, elsewhere: usize) -> usize {
        if self.device.info().kind == DeviceKind::Gpu { on_a_gpu } else { elsewhere }
    }

    /// The drivers that compile kernels for this processor, each with its name as a subject. The
    /// host has none of its own, so there they are OpenCL's CPU runtimes, such as `pocl:0`.
    pub fn compiling_drivers(&self) -> Result<Vec<(&'static str, Device)>> {
        if self.device.info().backend() != "host" {
            return Ok(vec![("driver", self.device.clone())]);
        }
        let is_runtime = |it: &DeviceInfo| it.backend() == "opencl" && it.kind == DeviceKind::Cpu;
        let runtimes = ucl::devices().into_iter().filter(is_runtime).map(|info| {
            // PoCL gives the processor's maker as its vendor.
            let is_pocl = info.name.starts_with("pthread-") || info.name.starts_with("cpu-");
            let vendor =
                info.vendor.split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
            let subject = info.id.replace("opencl", if is_pocl { "pocl" } else { vendor });
            let subject = &*subject.to_lowercase().leak();
            eprintln!("`{subject}` is {info}, version {}", info.driver_version);
            Ok((subject, ucl::open(&info.id)?))
        });
        runtimes.collect()
    }
}

/// The error of a case that this device cannot run, which is no failure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Inapplicable(pub &'static str);

/// Fails unless a subject's result has `len` values, each the one expected at its index.
pub fn check<T: PartialEq + Debug>(
    subject: &str,
    found: &[T],
    len: usize,
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    ensure!(found.len() == len, "`{subject}` gave {} values, not {len}", found.len());
    match (0..len).find(|&index| found[index] != expected(index)) {
        Some(at) => bail!("`{subject}` gave {:?} at {at}, not {:?}", found[at], expected(at)),
        None => Ok(()),
    }
}

#[test]
fn wrong_result_is_an_error_with_its_place() {
    let error = check("ucl", &[0, 2, 5], 3, |index| 2 * index).unwrap_err();
    assert_eq!(error.to_string(), "`ucl` gave 5 at 2, not 4");
}

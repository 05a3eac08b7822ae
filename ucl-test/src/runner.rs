//! The test binary's main process: one trial for each case and device.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::environment::{is_set, words};
use crate::workers::Workers;
use crate::{Outcome, Stop, known_faults, suite, worker};

/// Each worker holds a context on its device, so more of them would only take memory.
const MOST_WORKERS: usize = 8;

/// Runs the suite on the devices of every registered backend, with the arguments of `cargo test`.
pub fn run() -> ExitCode {
    if let Some(code) = worker::serve_if_asked() {
        return code;
    }
    let mut arguments = Arguments::from_args();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(cores.min(MOST_WORKERS));
    if is_set("UCL_TEST_IN_PROCESS") {
        arguments.test_threads = Some(1);
    }
    let folder = tempfile::tempdir().expect("the suite needs a temporary folder");
    let workers = Arc::new(Workers::new(folder.path(), arguments.nocapture));
    let conclusion = libtest_mimic::run(&arguments, trials(&workers));
    let complaints = workers.finish();
    complaints.iter().for_each(|complaint| eprintln!("FAILED: {complaint}"));
    if complaints.is_empty() { conclusion.exit_code() } else { ExitCode::FAILURE }
}

fn trials(workers: &Arc<Workers>) -> Vec<Trial> {
    let (devices, mut trials) = devices();
    for (index, device) in devices.iter().enumerate() {
        let is_last = index + 1 == devices.len();
        for case in suite::cases().into_iter().filter(|case| case.per_device || is_last) {
            let prefix = if case.per_device { &device.id } else { "any" };
            let name = format!("{prefix}::{}", case.name);
            let (workers, device) = (workers.clone(), device.clone());
            let run =
                move || known_faults::judge(&device, &case.name, workers.run(&device.id, &case));
            trials.push(trial(name, run));
        }
    }
    trials
}

/// The devices to test, and a trial that reports each backend or device that is missing.
fn devices() -> (Vec<ucl::DeviceInfo>, Vec<Trial>) {
    let (wanted, required) = (words("UCL_TEST_DEVICES"), words("UCL_TEST_REQUIRE"));
    let backends = ucl::backends();
    let present = || backends.iter().flat_map(|backend| backend.devices.iter().flatten());
    let is_named =
        |info: &ucl::DeviceInfo, name: &String| *name == info.id || name == info.backend();
    let devices: Vec<_> = present()
        .filter(|info| wanted.is_empty() || wanted.iter().any(|name| is_named(info, name)))
        .cloned()
        .collect();

    let mut expected: Vec<_> = wanted.iter().chain(&required).collect();
    expected.extend(backends.iter().map(|backend| &backend.name).filter(|_| wanted.is_empty()));
    let is_tool =
        |name: &str| ["nvrtc", "headers", "cublas", "cufft", "numpy", "direct"].contains(&name);
    expected.retain(|name| !is_tool(name) && !present().any(|info| is_named(info, name)));
    expected.sort();
    expected.dedup();
    let report = |name: &String| {
        let error = ucl::open_backend_device(name).err();
        let is_absent = error.as_ref().is_some_and(|e| e.kind() == ucl::ErrorKind::Unavailable);
        let may_skip =
            is_absent && !devices.is_empty() && wanted.is_empty() && !required.contains(name);
        let reason = error.map_or("it is not listed".into(), |error| error.to_string());
        let stop = if may_skip { Stop::Skipped(reason) } else { Stop::Failed(reason) };
        trial(format!("{name}::is_available"), move || Err(stop))
    };
    let reports = expected.into_iter().map(report).collect();
    (devices, reports)
}

fn trial(name: String, run: impl FnOnce() -> Outcome + Send + 'static) -> Trial {
    Trial::ignorable_test(name.clone(), move || match timed(&name, run) {
        Ok(()) => Ok(Completion::Completed),
        Err(Stop::Skipped(reason)) => Ok(Completion::ignored_with(reason)),
        Err(Stop::Failed(message)) => {
            // The summary repeats it, but a run that is cut off has none.
            note(format!("\n{name} failed:\n{message}"));
            Err(Failed::from(message))
        }
    })
}

fn timed(name: &str, run: impl FnOnce() -> Outcome) -> Outcome {
    if !is_set("UCL_TEST_TIMES") {
        return run();
    }
    note(format!("started {name}"));
    let (start, outcome) = (Instant::now(), run());
    note(format!("took {:.2} s {name}", start.elapsed().as_secs_f64()));
    outcome
}

/// Prints a line in one write, so that those of several threads do not mix.
fn note(line: String) {
    eprint!("{}", line + "\n");
}

//! Every call to a backend may fail.

use std::collections::BTreeSet;
use std::sync::mpsc;

use ucl::backend::MemoryKind;
use ucl::{ErrorKind, Settings, Trace};

use super::rig::{bare, eventually, soaks, staged};
use super::tour::{CORE, LAYERS, Scene, TRANSFERS, algorithms, pipeline, programs, tasks, tuning};
use crate::wrap::{Bare, Call, Failing, Recording};
use crate::{Context, Outcome, assert_fails};

cases![
    each_backend_call_can_fail_in_turn,
    each_backend_call_can_fail_in_turn_in_algorithms_and_tuning,
    each_backend_call_can_fail_in_turn_in_tasks_and_pipelines,
    each_backend_call_can_fail_in_turn_with_a_warm_cache,
    each_backend_call_can_fail_in_turn_while_checking_and_tracing,
    device_can_be_lost_at_each_backend_call,
    a_host_function_whose_submission_fails_never_runs,
];

fn each_backend_call_can_fail_in_turn(cx: &Context) -> Outcome {
    use Call::*;
    let failed = Sweep::new(bare(cx)).run(CORE)?;
    let mut wanted = vec![FreeMemory, Compile, Load, Kernel, Part, Pin, WrapBuffer, Map, Queue];
    wanted.extend([Allocate(MemoryKind::Device), Allocate(MemoryKind::Pinned), Graph, Launch]);
    wanted.extend([Copy, Fill, Record, WaitFor, Pause, Finish, Wait, IsDone, Since]);
    let can = cx.info().capabilities;
    for (applies, calls) in [
        (can.managed_memory, &[Allocate(MemoryKind::Managed), Prefetch][..]),
        (can.managed_memory && can.managed_host_access, &[Unmap]),
        (can.images, &[Image, CopyImage]),
        (can.raw_queues, &[WrapQueue]),
        (can.native_graphs, &[Replay, Update]),
        (cx.is_on("cuda"), &[Variable]),
    ] {
        wanted.extend(calls.iter().filter(|_| applies));
    }
    wanted.retain(|call| !failed.contains(call));
    assert_eq!(wanted, [], "these were never made");
    if cx.info().shares_host_memory {
        assert!(Sweep::new(staged(cx)).run(TRANSFERS)?.contains(&Copy));
    }
    Ok(())
}

fn each_backend_call_can_fail_in_turn_in_algorithms_and_tuning(cx: &Context) -> Outcome {
    let failed = Sweep { in_full: 3, ..Sweep::new(staged(cx)) }.run(&[algorithms, tuning])?;
    assert!([Call::Compile, Call::Launch, Call::Since].iter().all(|call| failed.contains(call)));
    Ok(())
}

fn each_backend_call_can_fail_in_turn_in_tasks_and_pipelines(cx: &Context) -> Outcome {
    let failed = Sweep::new(staged(cx)).run(&[tasks, pipeline])?;
    assert!([Call::Launch, Call::Copy, Call::Fill].iter().all(|call| failed.contains(call)));
    Ok(())
}

fn each_backend_call_can_fail_in_turn_with_a_warm_cache(cx: &Context) -> Outcome {
    let settings = cx.settings();
    let sweep = Sweep { settings: Box::new(move || settings.clone()), ..Sweep::new(bare(cx)) };
    assert!(sweep.run(&[programs])?.contains(&Call::Identity));
    Ok(())
}

fn each_backend_call_can_fail_in_turn_while_checking_and_tracing(cx: &Context) -> Outcome {
    let settings = Box::new(|| Settings::plain().checking(true).trace(Trace::new()));
    let mut sweep = Sweep { settings, in_full: 1, ..Sweep::new(staged(cx)) };
    // A trace leaves out work whose times cannot be had.
    sweep.spared.push(Call::Since);
    assert!(sweep.run(&[CORE, if soaks() { LAYERS } else { &[] }].concat())?.len() > 15);
    Ok(())
}

fn device_can_be_lost_at_each_backend_call(cx: &Context) -> Outcome {
    let sweep = Sweep { kind: ErrorKind::DeviceLost, in_full: 1, ..Sweep::new(staged(cx)) };
    assert!(sweep.run(&[CORE, LAYERS].concat())?.len() > 15);
    Ok(())
}

fn a_host_function_whose_submission_fails_never_runs(cx: &Context) -> Outcome {
    let failing = Failing::new(&bare(cx));
    let queue = failing.bare().device(Settings::plain().trace(Trace::new())).queue()?;
    let (hold, (sender, ran)) = (cx.hold(&queue)?, mpsc::channel());
    // A traced pause lies between two events, so the second fails with the pause in place.
    failing.fail_call(2, ErrorKind::Driver);
    let submitted = queue.call(move || sender.send(()).map_err(ucl::Error::user));
    drop(hold);
    assert_fails(submitted, ErrorKind::Driver, &["Record was failed on purpose"]);
    queue.finish()?;
    assert_eq!(ran.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    Ok(())
}

/// Fails each call of a scene in a run of its own.
///
/// Each kind is counted apart. How often the library polls depends on timing, so in one count of
/// all calls the others shift from run to run, and one can be stepped over.
struct Sweep {
    bare: Bare,
    settings: Box<dyn Fn() -> Settings>,
    kind: ErrorKind,
    /// Past so many calls of one kind, only the long form fails them all.
    in_full: usize,
    /// The calls that the library can do without.
    spared: Vec<Call>,
}

impl Sweep {
    fn new(bare: Bare) -> Self {
        // It builds a graph anew, waits for a whole queue, or compiles a stored program again.
        let spared = vec![Call::Update, Call::Record, Call::Load];
        let (settings, kind) = (Box::new(Settings::plain), ErrorKind::Driver);
        Self { bare: bare.remembering_builds(), settings, kind, in_full: usize::MAX, spared }
    }

    /// Gives the kinds of call that were failed.
    fn run(&self, scenes: &[Scene]) -> Outcome<BTreeSet<Call>> {
        let (mut failed, mut runs) = (BTreeSet::new(), 0);
        for (index, &scene) in scenes.iter().enumerate() {
            let survey = Recording::new(&self.bare);
            let (played, calls) =
                survey.calls_during(|| scene(&survey.bare().device((self.settings)())));
            played?;
            for call in BTreeSet::from_iter(calls.iter().map(|entry| entry.call)) {
                let mut passes = 0;
                while self.fail(scene, call, passes, &format!("scene {index}"))? {
                    failed.insert(call);
                    runs += 1;
                    passes = if passes + 1 < self.in_full || soaks() {
                        passes + 1
                    } else {
                        3 * passes + 4
                    };
                }
            }
        }
        println!("{runs} calls were failed");
        Ok(failed)
    }

    /// Whether the scene made that many calls.
    fn fail(&self, scene: Scene, call: Call, passes: usize, name: &str) -> Outcome<bool> {
        let place = format!("in {name}, after {call:?} number {passes} failed");
        let recording = Recording::new(&self.bare);
        let failing = Failing::new(recording.bare());
        let (device, is_lost) =
            (failing.bare().device((self.settings)()), self.kind == ErrorKind::DeviceLost);
        failing.fail_only(call, passes, self.kind);
        let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scene(&device)));
        let mut errors =
            Vec::from_iter(played.unwrap_or_else(|_| panic!("it panicked {place}")).err());
        // A lost device stays lost until all that was made on it is gone.
        let mut sprung = if is_lost { None } else { failing.disarm() };
        // The library's own thread may have met the failure, which the next wait then reports.
        let later = [device.pool().trim(), device.queue().and_then(|_| device.finish())];
        errors.extend(later.into_iter().filter_map(Result::err));
        if sprung.is_some() {
            scene(&device).map_err(|error| error.about(&place))?;
        }
        drop(device);
        assert!(eventually(|| recording.alive().is_empty()), "{place}: {:?}", recording.alive());

        // A failure while the device closes has nobody to tell.
        sprung = sprung.or(failing.disarm().filter(|_| !errors.is_empty()));
        let is_ours = |error: &ucl::Error| {
            sprung.is_some()
                && error.kind() == self.kind
                && error.to_string().contains("on purpose")
        };
        assert!(errors.iter().all(is_ours), "{place}: {errors:?}");
        let is_silent = sprung.is_some() && errors.is_empty();
        assert!(!is_silent || self.spared.contains(&call), "no error {place}");
        Ok(sprung.is_some())
    }
}

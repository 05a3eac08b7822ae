//! Runs the ordering under shuttle, which explores the interleavings of its threads.
//!
//! The backend here runs nothing. It gives each command a vector clock, so that a test can ask
//! whether one command is certain to run before another.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shuttle::thread;

use super::sync::atomic::Ordering::SeqCst;
use super::sync::atomic::{AtomicBool, AtomicU64};
use super::sync::explore;
use super::turnstile::Turnstile;
use super::{QueueOptions, QueueState, SharedHistory, Span, Timeline, Use};
use crate::backend::{Command, Event, Paused, Queue, downcast};
use crate::error::{Error, ErrorKind, Result};
use crate::info::DeviceInfo;
use crate::trace::Label;

/// For each queue, how many of its commands are certain to have run.
type Clock = BTreeMap<usize, u64>;

fn join(clock: &mut Clock, other: &Clock) {
    for (&queue, &commands) in other {
        clock.insert(queue, commands.max(clock.get(&queue).copied().unwrap_or(0)));
    }
}

fn is_before(earlier: &Clock, later: &Clock) -> bool {
    earlier.iter().all(|(queue, commands)| later.get(queue) >= Some(commands))
}

/// What the host knows to have run.
type Finished = Arc<Mutex<Clock>>;

struct ModelQueue {
    name: usize,
    clock: Mutex<Clock>,
    finished: Finished,
    in_call: AtomicBool,
    /// Whether it refuses to make events.
    is_broken: bool,
}

struct ModelEvent(Clock, Finished);

impl ModelQueue {
    /// The flag is shuttle's, so other threads may run while it is set.
    fn call<R>(&self, call: impl FnOnce(&mut Clock) -> R) -> R {
        assert!(!self.in_call.swap(true, SeqCst), "two threads are in one queue");
        let result = call(&mut self.clock.lock().unwrap());
        self.in_call.store(false, SeqCst);
        result
    }
}

impl Queue for ModelQueue {
    unsafe fn submit(&self, _: &Command<'_>) -> Result<()> {
        unreachable!("the tests count commands themselves")
    }

    fn record(&self, _timed: bool) -> Result<Arc<dyn Event>> {
        let clock = self.call(|clock| clock.clone());
        if self.is_broken {
            return Err(Error::new(ErrorKind::Driver, "no events"));
        }
        Ok(Arc::new(ModelEvent(clock, self.finished.clone())))
    }

    fn wait_for(&self, event: &Arc<dyn Event>) -> Result<bool> {
        let event = downcast::<ModelEvent>(&**event)?;
        self.call(|clock| join(clock, &event.0));
        Ok(true)
    }

    unsafe fn pause(&self, _: Paused) -> Result<()> {
        unreachable!("the tests have no host functions")
    }

    fn finish(&self) -> Result<()> {
        join(&mut self.finished.lock().unwrap(), &self.clock.lock().unwrap());
        Ok(())
    }
}

impl Event for ModelEvent {
    fn wait(&self) -> Result<()> {
        join(&mut self.1.lock().unwrap(), &self.0);
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn since(&self, _: &dyn Event) -> Result<Duration> {
        unreachable!("the tests measure no time")
    }
}

/// A device with two buffers.
struct Model {
    timeline: Arc<Timeline>,
    finished: Finished,
    buffers: [SharedHistory; 2],
    /// The buffer of each use, whether it writes, and when it runs.
    uses: Mutex<Vec<(usize, bool, Clock)>>,
}

impl Model {
    fn new() -> Arc<Self> {
        let (finished, buffers, uses) = Default::default();
        let timeline = Timeline::new(&DeviceInfo::default(), None);
        Arc::new(Self { timeline, finished, buffers, uses })
    }

    fn queue(&self, name: usize, options: QueueOptions, is_broken: bool) -> Arc<QueueState> {
        let (clock, finished, in_call) = (Mutex::default(), self.finished.clone(), false.into());
        let backend = Arc::new(ModelQueue { name, clock, finished, in_call, is_broken });
        self.timeline.open(backend, options).unwrap()
    }

    fn using(&self, buffer: usize, write: bool) -> Use<'_> {
        Use { history: &self.buffers[buffer], span: Span::all(write) }
    }

    /// Notes a use at `clock`, which has to be after all that conflict with it.
    fn note(&self, buffer: usize, write: bool, clock: &Clock) {
        let mut uses = self.uses.lock().unwrap();
        for (_, _, earlier) in uses.iter().filter(|used| used.0 == buffer && (used.1 || write)) {
            assert!(is_before(earlier, clock), "{earlier:?} races with {clock:?}");
        }
        uses.push((buffer, write, clock.clone()));
    }

    /// Submits a command that reads one buffer and writes the other.
    fn copy_to(&self, queue: &QueueState, to: usize) -> Result<()> {
        let mut submission = self.timeline.submit(queue, 1)?;
        submission.order(self.using(1 - to, false));
        submission.order(self.using(to, true));
        let turn = submission.take_turn()?;
        turn.run(Label::Other("copy"), |queue| {
            let queue = downcast::<ModelQueue>(queue)?;
            let clock = queue.call(|clock| {
                *clock.entry(queue.name).or_default() += 1;
                join(clock, &self.finished.lock().unwrap());
                clock.clone()
            });
            self.note(1 - to, false, &clock);
            self.note(to, true, &clock);
            Ok(())
        })?;
        turn.end()
    }

    fn write_on_host(&self, buffer: usize) -> Result<()> {
        self.timeline.hold(self.using(buffer, true), false)?;
        let now = self.finished.lock().unwrap().clone();
        self.note(buffer, true, &now);
        self.timeline.let_go(self.using(buffer, true));
        Ok(())
    }

    /// Runs `work` in three threads, and closes the device.
    fn in_threads(self: Arc<Self>, work: impl Fn(&Self, usize) + Clone + Send + 'static) {
        let start = |index| {
            let (model, work) = (self.clone(), work.clone());
            thread::spawn(move || work(&model, index))
        };
        [0, 1, 2].map(start).into_iter().for_each(|thread| thread.join().unwrap());
        self.timeline.shut_down();
        let finished = self.finished.lock().unwrap().clone();
        [0, 1].into_iter().for_each(|buffer| self.note(buffer, true, &finished));
    }
}

#[test]
fn turnstile_lets_each_turn_through_in_order() {
    let test = || {
        let shared = Arc::new((Turnstile::default(), AtomicU64::new(0)));
        let take = |turn: u64| {
            let shared = shared.clone();
            thread::spawn(move || {
                shared.0.wait_for(turn - 1);
                assert_eq!(shared.1.swap(turn, SeqCst), turn - 1);
                shared.0.end(turn);
            })
        };
        [3, 2, 1].map(take).into_iter().for_each(|thread| thread.join().unwrap());
    };
    shuttle::check_dfs(test, Some(20_000));
    explore(test);
}

#[test]
fn conflicting_work_from_threads_is_ordered_while_queues_come_and_go() {
    explore(|| {
        Model::new().in_threads(|model, index| {
            for round in 0..2 {
                let queue = model.queue(2 * index + round, QueueOptions::default(), false);
                (0..2).for_each(|step| model.copy_to(&queue, (index + step) % 2).unwrap());
                model.timeline.close(queue);
            }
        });
    });
}

#[test]
fn threads_share_a_queue_beside_the_null_queue_and_across_batches() {
    explore(|| {
        let model = Model::new();
        let null = QueueOptions { null: true, ..QueueOptions::default() };
        let queues = [model.queue(0, QueueOptions::default(), false), model.queue(1, null, false)];
        model.in_threads(move |model, index| {
            (0..5).for_each(|step| model.copy_to(&queues[index / 2], step / 3).unwrap());
            model.timeline.finish(&queues[index % 2]).unwrap();
        });
    });
}

#[test]
fn host_has_memory_to_itself_even_if_events_fail() {
    explore(|| {
        Model::new().in_threads(|model, index| {
            let queue = model.queue(index, QueueOptions::default(), index == 0);
            for step in 0..3 {
                let done = if index == 2 {
                    model.write_on_host(0)
                } else {
                    model.copy_to(&queue, step % 2)
                };
                let kind = done.err().map(|error| error.kind());
                assert!(
                    matches!(kind, None | Some(ErrorKind::Busy | ErrorKind::Driver)),
                    "{kind:?}"
                );
            }
        });
    });
}

#[test]
fn failure_is_reported_once_and_spoils_what_came_from_it() {
    explore(|| {
        let model = Model::new();
        let queues = [0, 1].map(|name| model.queue(name, QueueOptions::default(), false));
        let mut submission = model.timeline.submit(&queues[0], 1).unwrap();
        submission.order(model.using(0, true));
        let (verdict, _) = submission.derive_with_verdict([], [model.using(0, true)]);
        submission.take_turn().unwrap().end().unwrap();
        let failing = thread::spawn(move || verdict.fail(Error::new(ErrorKind::User, "it failed")));

        let mut submission = model.timeline.submit(&queues[1], 1).unwrap();
        submission.order(model.using(0, false));
        submission.order(model.using(1, true));
        submission.derive([model.using(0, false)], [model.using(1, true)]);
        submission.take_turn().unwrap().end().unwrap();
        failing.join().unwrap();

        let waits = queues.map(|queue| {
            let model = model.clone();
            thread::spawn(move || {
                let finished = model.timeline.finish(&queue);
                let fate = model.timeline.fate_of([model.using(1, false)]);
                assert!(model.timeline.require_good(fate).is_err());
                finished.is_err()
            })
        });
        assert_eq!(
            waits.map(|wait| wait.join().unwrap()).iter().filter(|&&failed| failed).count(),
            1
        );
    });
}

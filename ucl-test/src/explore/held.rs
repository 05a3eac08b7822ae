//! The device that an explored program sees: real memory and kernels, but the scheduler's queues.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;

use ucl::backend::{
    self, Argument, Binary, Command, HeldCommand, MemoryKind, Options, Paused, Place, Unit,
    downcast,
};
use ucl::{Device, Result, Settings};

use super::clock::Clock;
use super::runner::Runner;
use super::scheduler::{Action, Scheduler};
use super::step::Effect;
use crate::wrap::{Compile, Entry, Layer, Load, with_unwrapped};

/// A fresh device whose work `scheduler` holds back.
pub(super) fn device(runner: &Arc<Runner>, scheduler: &Arc<Scheduler>) -> Device {
    let mut info = runner.bare.info().clone();
    // Neither the inside of a driver's graph nor another library's work could be held back.
    (info.capabilities.native_graphs, info.capabilities.raw_queues) = (false, false);
    let layer = Holding { runner: runner.clone(), scheduler: scheduler.clone() };
    runner.bare.behind(Arc::new(layer), info).device(Settings::plain())
}

#[derive(Clone)]
struct Holding {
    runner: Arc<Runner>,
    scheduler: Arc<Scheduler>,
}

impl Holding {
    fn while_busy<R>(&self, work: impl FnOnce() -> R) -> R {
        self.scheduler.update(|state| state.busy += 1);
        let result = work();
        self.scheduler.update(|state| state.busy -= 1);
        result
    }
}

impl Layer for Holding {
    fn before(&self, _: Entry) -> Result<()> {
        self.scheduler.update(|_| {});
        Ok(())
    }

    fn compile(&self, _: Unit<'_>, _: &Options, real: Compile<'_>) -> Result<Binary> {
        self.while_busy(real)
    }

    fn load(&self, _: &Binary, real: Load<'_>) -> Result<Arc<dyn backend::Program>> {
        self.while_busy(real)
    }

    /// The driver may hand out the last run's memory, whose results would hide a read that is early.
    fn allocated(
        &self,
        kind: MemoryKind,
        buffer: &Arc<dyn backend::Buffer>,
        bytes: usize,
    ) -> Result<()> {
        if kind == MemoryKind::Pinned {
            return Ok(());
        }
        let poison = Command::Fill { buffer, offset: 0, bytes, pattern: &[0xff] };
        // SAFETY: it fills a new buffer exactly.
        self.while_busy(|| unsafe { self.runner.run(&poison) })
    }

    fn takes_peers(&self) -> bool {
        false
    }

    fn own_queue(&self) -> Option<Arc<dyn backend::Queue>> {
        let number = self.scheduler.open_queue(self.runner.bare.info().id.as_str().into());
        Some(Arc::new(Queue { device: self.clone(), number }))
    }
}

struct Queue {
    device: Holding,
    number: usize,
}

impl backend::Queue for Queue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        let (effect, uses) = (Effect::of(command)?, objects(command));
        let command = with_unwrapped(command, |_, inner| Ok(HeldCommand::new(inner)))?;
        let action = Action::Command { command, runner: self.device.runner.clone(), uses };
        self.device.scheduler.submit(self.number, effect, action);
        Ok(())
    }

    fn record(&self, _timed: bool) -> Result<Arc<dyn backend::Event>> {
        let scheduler = self.device.scheduler.clone();
        Ok(Arc::new(Event { after: scheduler.frontier(self.number), scheduler }))
    }

    fn wait_for(&self, event: &Arc<dyn backend::Event>) -> Result<bool> {
        let scheduler = &self.device.scheduler;
        let ours = downcast::<Event>(&**event).ok();
        let ours = ours.filter(|event| Arc::ptr_eq(&event.scheduler, scheduler));
        Ok(ours.map(|event| scheduler.follow(self.number, &event.after)).is_some())
    }

    unsafe fn pause(&self, paused: Paused) -> Result<()> {
        let action = Action::HostFunction(paused);
        self.device.scheduler.submit(self.number, Effect::of_host_function(), action);
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.device.scheduler.wait(&self.device.scheduler.frontier(self.number))
    }
}

/// The buffers and the kernel that the library has to keep until the command has run.
fn objects(command: &Command<'_>) -> Vec<Weak<dyn Any + Send + Sync>> {
    let watch = |buffer: &Arc<dyn backend::Buffer>| Arc::downgrade(buffer) as Weak<_>;
    match *command {
        Command::Launch(launch) => {
            let buffers = launch.arguments.iter().filter_map(|argument| match *argument {
                Argument::Memory { buffer, .. } => Some(watch(buffer)),
                Argument::Image { object, .. } => object.map(watch),
                _ => None,
            });
            buffers.chain([Arc::downgrade(launch.kernel) as Weak<_>]).collect()
        }
        Command::Copy { from, to, .. } => {
            let side = |place| match place {
                Place::Device { buffer, .. } => Some(watch(buffer)),
                _ => None,
            };
            [from, to].into_iter().filter_map(side).collect()
        }
        Command::Fill { buffer, .. } | Command::Prefetch { buffer, .. } => vec![watch(buffer)],
        Command::CopyImage { image, .. } => vec![watch(image)],
        _ => Vec::new(),
    }
}

struct Event {
    scheduler: Arc<Scheduler>,
    after: Clock,
}

impl backend::Event for Event {
    fn wait(&self) -> Result<()> {
        self.scheduler.wait(&self.after)
    }

    fn is_done(&self) -> Result<bool> {
        Ok(self.scheduler.poll(&self.after))
    }

    fn since(&self, earlier: &dyn backend::Event) -> Result<Duration> {
        let [start, end] =
            [downcast::<Self>(earlier)?, self].map(|event| self.scheduler.time_of(&event.after));
        backend::interval(end.checked_duration_since(start))
    }
}

//! Forwards a queue, its events and graphs, and the commands that name wrapped objects.

use std::sync::Arc;
use std::time::Duration;

use ucl::backend::{self, Argument, Command, Failed, Launch, Paused, Place, downcast};
use ucl::{Error, ErrorKind, Result};

use super::layer::Tie;
use super::memory::Buffer;
use super::program::Kernel;
use super::{Call, Object};

pub(super) struct Queue {
    pub inner: Arc<dyn backend::Queue>,
    pub tie: Tie,
}

impl backend::Queue for Queue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        with_unwrapped(command, |call, command| {
            self.tie.before(call)?;
            // SAFETY: it is the caller's command, with the objects that its wrappers keep alive.
            unsafe { self.inner.submit(command) }
        })
    }

    fn on_failure(&self, failed: Failed) {
        self.inner.on_failure(failed);
    }

    fn record(&self, timed: bool) -> Result<Arc<dyn backend::Event>> {
        self.tie.before(Call::Record)?;
        let inner = self.inner.record(timed)?;
        let tie = Tie::new(&self.tie.layer, Object::Event).on(self.tie.queue);
        Ok(Arc::new(Event { inner, tie }))
    }

    fn wait_for(&self, event: &Arc<dyn backend::Event>) -> Result<bool> {
        self.tie.before(Call::WaitFor)?;
        self.inner.wait_for(downcast::<Event>(&**event).map_or(event, |event| &event.inner))
    }

    unsafe fn pause(&self, paused: Paused) -> Result<()> {
        self.tie.before(Call::Pause)?;
        // SAFETY: the caller's promise.
        unsafe { self.inner.pause(paused) }
    }

    fn finish(&self) -> Result<()> {
        self.tie.regardless(Call::Finish, || self.inner.finish())
    }

    fn handle(&self) -> Option<usize> {
        self.inner.handle()
    }
}

struct Event {
    inner: Arc<dyn backend::Event>,
    tie: Tie,
}

impl backend::Event for Event {
    fn wait(&self) -> Result<()> {
        self.tie.regardless(Call::Wait, || self.inner.wait())
    }

    fn is_done(&self) -> Result<bool> {
        self.tie.before(Call::IsDone)?;
        self.inner.is_done()
    }

    fn since(&self, earlier: &dyn backend::Event) -> Result<Duration> {
        self.tie.before(Call::Since)?;
        self.inner.since(&*downcast::<Self>(earlier)?.inner)
    }
}

pub(super) struct Graph {
    pub inner: Arc<dyn backend::Graph>,
    pub tie: Tie,
}

impl backend::Graph for Graph {
    unsafe fn update(&self, index: usize, launch: &Launch<'_>) -> Result<()> {
        self.tie.before(Call::Update)?;
        // SAFETY: it is the caller's launch, with the objects that its wrappers keep alive.
        with_unwrapped_launch(launch, |launch| unsafe { self.inner.update(index, &launch) })
    }
}

/// Calls `with` on the same command for the wrapped device.
pub(crate) fn with_unwrapped<R>(
    command: &Command<'_>,
    with: impl FnOnce(Call, &Command<'_>) -> Result<R>,
) -> Result<R> {
    let mut command = *command;
    let (call, buffers) = match &mut command {
        Command::Launch(launch) => {
            return with_unwrapped_launch(launch, |launch| {
                with(Call::Launch, &Command::Launch(launch))
            });
        }
        Command::Copy { from, to, .. } => (Call::Copy, [buffer_of(from), buffer_of(to)]),
        Command::Fill { buffer, .. } => (Call::Fill, [Some(buffer), None]),
        Command::Prefetch { buffer, .. } => (Call::Prefetch, [Some(buffer), None]),
        Command::CopyImage { image, .. } => (Call::CopyImage, [Some(image), None]),
        Command::Transform(transform) => {
            if let Some(work) = buffer_of(&mut transform.work) {
                *work = Buffer::unwrap(work)?;
            }
            (Call::Launch, [buffer_of(&mut transform.from), buffer_of(&mut transform.to)])
        }
        Command::Replay(graph) => {
            *graph = &downcast::<Graph>(&***graph)?.inner;
            (Call::Replay, [None, None])
        }
        _ => return Err(Error::new(ErrorKind::Unsupported, "the wrapper lacks this command")),
    };
    for buffer in buffers.into_iter().flatten() {
        *buffer = Buffer::unwrap(buffer)?;
    }
    with(call, &command)
}

fn buffer_of<'p, 'a>(place: &'p mut Place<'a>) -> Option<&'p mut &'a Arc<dyn backend::Buffer>> {
    if let Place::Device { buffer, .. } = place { Some(buffer) } else { None }
}

fn with_unwrapped_launch<R>(
    launch: &Launch<'_>,
    with: impl FnOnce(Launch<'_>) -> Result<R>,
) -> Result<R> {
    let mut arguments = launch.arguments.to_vec();
    for argument in &mut arguments {
        if let Argument::Memory { buffer, .. } | Argument::Image { object: Some(buffer), .. } =
            argument
        {
            *buffer = Buffer::unwrap(buffer)?;
        }
    }
    let mut launch = *launch;
    (launch.kernel, launch.arguments) = (&Kernel::of(launch.kernel)?.inner, &arguments);
    with(launch)
}

//! Queues, and all that is asked of them: a file for each kind of work.

#[cfg(feature = "ndarray")]
mod array;
mod borrow;
mod builder;
mod checked;
mod copy;
mod dynamic;
mod event;
mod flag;
mod host_function;
mod image;
mod inspect;
mod launch;
mod lend;
mod memory;
mod memory_builder;
mod peer;
mod pending;
mod resize;
mod slices;
mod timer;
mod transform;

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

pub use borrow::Borrower;
pub use builder::QueueBuilder;
pub use dynamic::HostElements;
pub use event::{Event, Progress, Status};
pub(crate) use flag::flag_verdict;
pub use lend::{Lender, RawMemory};
pub use memory_builder::MemoryBuilder;
pub use timer::Timer;
pub use transform::LibraryFft;

use crate::backend::{self, Command};
use crate::device::Recent;
use crate::order::{Mark, QueueOptions, QueueState, Submission, Timeline, Use};
use crate::trace::Label;
use crate::{Buffer, Device, Result};

/// Runs work on a device in the order that it was submitted. Clones are the same queue.
///
/// Work on different queues overlaps, except that it waits for earlier work that writes what it
/// uses, or reads what it writes. Dropping a queue does not cancel its work.
///
/// ```
/// let device = ucl::open_default()?;
/// let (first, second) = (device.queue()?, device.queue()?);
/// let mut x = first.zeros::<u32>(2)?;
/// first.fill(&mut x, 7)?;
/// assert_eq!(second.download(&x)?, [7, 7]); // It runs after the fill, which writes what it reads.
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<Handle>);

struct Handle {
    device: Device,
    state: ManuallyDrop<Arc<QueueState>>,
    /// The default and null queues stay open as long as their device.
    closes: bool,
    workspace: OnceLock<Buffer<u32>>,
    recent: Recent,
}

impl Queue {
    fn new(device: &Device, state: Arc<QueueState>, closes: bool) -> Self {
        let state = ManuallyDrop::new(state);
        let (workspace, recent) = Default::default();
        Self(Arc::new(Handle { device: device.clone(), state, closes, workspace, recent }))
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for the work so far, and reports it if any of that failed.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        if self.options().null {
            self.begin(0)?.take_turn()?.end()?;
        }
        self.finish_own_work()
    }

    #[inline]
    pub(crate) fn finish_own_work(&self) -> Result<()> {
        self.timeline().finish(&self.0.state)
    }

    #[inline]
    fn state(&self) -> &QueueState {
        &self.0.state
    }

    #[inline]
    fn options(&self) -> QueueOptions {
        self.0.state.options
    }

    /// Begins work of so many commands.
    #[inline(always)]
    pub(crate) fn begin(&self, commands: usize) -> Result<Submission<'_>> {
        self.timeline().submit(&self.0.state, commands)
    }

    /// An event after the work so far.
    pub(crate) fn mark(&self, timed: bool) -> Result<Mark> {
        let mut submission = self.begin(1)?;
        submission.want_event();
        submission.take_turn()?.end_with_event(timed)
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Timeline {
        &self.0.device.0.timeline
    }

    #[inline]
    pub(crate) fn backend(&self) -> &dyn backend::Queue {
        &*self.0.state.backend
    }

    pub(crate) fn workspace_slot(&self) -> &OnceLock<Buffer<u32>> {
        &self.0.workspace
    }

    pub(crate) fn recent(&self) -> &Recent {
        &self.0.recent
    }

    /// Submits one command in order.
    ///
    /// # Safety
    /// As for [`backend::Queue::submit`], where `uses` keep the library's memory valid.
    pub(crate) unsafe fn submit(
        &self,
        uses: &[Use<'_>],
        label: Label<'_>,
        command: &Command<'_>,
    ) -> Result<()> {
        let mut submission = self.begin(1)?;
        uses.iter().for_each(|&used| submission.order(used));
        submission.note_transfer(label.bytes());
        let turn = submission.take_turn()?;
        // SAFETY: the caller's promise.
        turn.run(label, |queue| unsafe { queue.submit(command) })?;
        turn.end()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let timeline = &self.device.0.timeline;
        if self.closes {
            timeline.close(Arc::clone(&self.state));
        }
        // SAFETY: nothing reads the state after this.
        timeline.release(unsafe { ManuallyDrop::take(&mut self.state) });
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue({} on {})", self.state().id, self.device())
    }
}

//! Copies from one device's memory straight into another's.

use crate::backend::{Command, MemoryKind};
use crate::memory::Region;
use crate::order::Mark;
use crate::trace::Label;
use crate::transfer;
use crate::{Device, Queue, Result};

impl Device {
    /// Whether [`Queue::copy`] brings the memory of `other` here without going through the host.
    pub fn copies_directly_from(&self, other: &Self) -> Result<bool> {
        if self == other || !(self.0.settings.direct_copies && other.0.settings.direct_copies) {
            return Ok(self == other);
        }
        crate::caller::require_free_caller()?;
        self.0.backend.reach(&*other.0.backend).map_err(|error| self.explain(error))
    }
}

/// Whether [`copy`] serves these sides, which are of two devices.
pub(super) fn serves(from: Region<'_>, to: Region<'_>) -> Result<bool> {
    let is_on_device = |side: Region<'_>| side.allocation.kind == MemoryKind::Device;
    Ok(is_on_device(from) && is_on_device(to) && to.device().copies_directly_from(from.device())?)
}

/// The writer copies, and the reader keeps later work on `from` back until then. The host waits for
/// `from` first, as no driver hands one device's failure on to another.
pub(super) fn copy(on: &Queue, from: Region<'_>, to: Region<'_>) -> Result<()> {
    let queue_of = |side: Region<'_>| match side.device() {
        device if device == on.device() => Ok(on.clone()),
        device => device.peer_queue(),
    };
    let (reader, writer) = (queue_of(from)?, queue_of(to)?);
    if from.device() == on.device() {
        on.finish_own_work()?;
    }
    wait_until_good(from)?;
    let copied = writer.fetch_from_peer(from, to);
    if !copied.as_ref().is_ok_and(|done| reader.read_until(from, done).unwrap_or(false)) {
        // Nothing else keeps `from` for a copy that may be under way.
        let finished = writer.finish_own_work();
        return copied.and(finished);
    }
    Ok(())
}

fn wait_until_good(region: Region<'_>) -> Result<()> {
    let timeline = &region.device().0.timeline;
    timeline.hold(region.using(false), false)?;
    let fate = timeline.fate_of(region.rows());
    timeline.let_go(region.using(false));
    timeline.require_good(fate)
}

impl Queue {
    fn fetch_from_peer(&self, from: Region<'_>, to: Region<'_>) -> Result<Mark> {
        let (from, to) = (from.simplified(), to.simplified());
        let rows = from.layout.rows.max(to.layout.rows);
        let [source, target] = [from, to].map(|side| side.in_rows(rows));
        let width = source.layout.width;
        let command = Command::Copy { from: source.place(), to: target.place(), width, rows };
        let label = Label::Transfer { name: "direct copy", bytes: to.bytes() };
        let mut submission = self.begin(1)?;
        submission.want_event();
        // SAFETY: the command stays within the regions, this device reaches `from`, and `copy`
        // keeps that valid until the command has run.
        unsafe { transfer::submit(submission, None, Some(to), label, |emit| emit(&command)) }?
            .end_with_event(false)
    }

    /// Counts as reading `region` until `end`, which is another device's. Gives whether it can.
    fn read_until(&self, region: Region<'_>, end: &Mark) -> Result<bool> {
        let mut submission = self.begin(1)?;
        submission.order(region.using(false));
        let turn = submission.take_turn()?;
        let waits = turn.call(|queue| queue.wait_for(&end.event))?;
        turn.end().map(|()| waits)
    }
}

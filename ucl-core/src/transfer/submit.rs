//! Puts a transfer in its place among the other work.

use super::Emit;
use crate::memory::Region;
use crate::order::{Submission, Turn};
use crate::trace::Label;
use crate::{ErrorKind, Result};

/// Submits commands that read `from` and replace all of `to`, and leaves their turn to be ended.
/// A side that is not the library's memory is `None`.
///
/// # Safety
/// The commands are fit for the backend, given that the two regions stay valid.
#[inline]
pub(crate) unsafe fn submit<'a>(
    mut submission: Submission<'a>,
    from: Option<Region<'_>>,
    to: Option<Region<'_>>,
    label: Label<'_>,
    commands: impl FnOnce(Emit<'_>) -> Result<()>,
) -> Result<Turn<'a>> {
    from.inspect(|from| submission.order(from.using(false)));
    to.inspect(|to| submission.order(to.using(true)));
    submission.note_transfer(label.bytes());
    // Its fate is already that of the new contents.
    let mut has_begun = submission.uses_fates();
    if has_begun && let Some(to) = to {
        submission.derive(from.into_iter().flat_map(Region::rows), to.rows());
    }
    let submitted = submission.take_turn().and_then(|turn| {
        to.inspect(|to| to.note_written(from));
        // SAFETY: the caller's promise, and the histories now hold both regions.
        turn.run(label, |queue| unsafe {
            commands(&mut |command| queue.submit(command).map(|()| has_begun = true))
        })
        .map(|()| turn)
    });
    submitted.inspect_err(|error| {
        if has_begun && error.kind() != ErrorKind::Busy {
            to.inspect(|to| to.spoil(error));
        }
    })
}

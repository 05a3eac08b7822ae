//! Kernels that report a failure of their own by setting a flag.

use crate::backend::{Access, Command, MemoryKind, Place};
use crate::memory::Region;
use crate::order::{Submission, Turn, Verdict};
use crate::trace::Label;
use crate::{Device, Error, Queue, Result};

/// Pinned memory for flags is taken this much at a time.
const SLOTS_BYTES: usize = 4096;

impl Device {
    /// An error unless these suit [`Submit::fail_if_set`](crate::Submit::fail_if_set).
    pub(crate) fn require_flag(&self, flag: Region<'_>, output: Region<'_>) -> Result<()> {
        self.require_same(flag.device(), "the flag")?;
        self.require_same(output.device(), "the flag's output")?;
        if flag.is_pinned() || flag.bytes() != size_of::<u32>() {
            return Err(Error::invalid("a flag is one element of device or managed memory"));
        }
        Ok(())
    }

    /// The address of pinned memory that is the caller's to copy one flag of so many bytes to.
    pub(crate) fn flag_slot(&self, bytes: usize) -> Result<usize> {
        let timeline = &self.0.timeline;
        loop {
            if let Some(address) = timeline.flags().take_slot(bytes) {
                return Ok(address);
            }
            let block =
                self.0.pools.take_idle(MemoryKind::Pinned, Access::ReadWrite, SLOTS_BYTES)?;
            let start =
                block.host_address.ok_or_else(|| Error::invalid("the memory is not pinned"))?;
            // SAFETY: no work uses the block, and it is aligned.
            unsafe { timeline.flags().add_slots(start..start + SLOTS_BYTES, block) };
        }
    }
}

impl Queue {
    pub(crate) fn fail_if_region_is_set(
        &self,
        flag: Region<'_>,
        output: Region<'_>,
        errors: Vec<Error>,
    ) -> Result<()> {
        let word = self.device().flag_slot(flag.bytes())?;
        let mut submission = self.begin(1)?;
        submission.order(flag.using(false));
        // Whoever waits for the output then waits for the flag too.
        submission.order(output.using(true));
        let verdict = flag_verdict(&mut submission, flag, output);
        let turn = submission.take_turn()?;
        // SAFETY: the word is new, and the flag is ordered.
        unsafe { self.fetch_flag(&turn, word, [flag, output], verdict, errors)? };
        turn.end()
    }

    /// # Safety
    /// `word` is fresh from [`Device::flag_slot`], and the turn's submission has ordered the flag.
    pub(crate) unsafe fn fetch_flag(
        &self,
        turn: &Turn<'_>,
        word: usize,
        [flag, output]: [Region<'_>; 2],
        verdict: Verdict,
        errors: Vec<Error>,
    ) -> Result<()> {
        let judge = |words: &[u32]| errors.into_iter().take(words[0] as usize).next_back();
        // SAFETY: the caller's promise.
        unsafe { self.fetch(turn, word, flag, verdict, judge) }
            .inspect_err(|unchecked| output.spoil(unchecked))
    }

    /// Copies `flag` to the host, where `judge` gives the verdict on it.
    ///
    /// # Safety
    /// As for [`Queue::fetch_flag`].
    pub(super) unsafe fn fetch(
        &self,
        turn: &Turn<'_>,
        slot: usize,
        flag: Region<'_>,
        verdict: Verdict,
        judge: impl FnOnce(&[u32]) -> Option<Error> + Send + 'static,
    ) -> Result<()> {
        let width = flag.bytes();
        let to = Place::Host { start: std::ptr::with_exposed_provenance_mut(slot), pitch: width };
        let copy = Command::Copy { from: flag.place(), to, width, rows: 1 };
        // SAFETY: the slot lives as long as the device, and the flag's history holds the flag.
        let fetch = |queue: &dyn crate::backend::Queue| unsafe { queue.submit(&copy) };
        turn.run(Label::Transfer { name: "download", bytes: width }, fetch)?;
        self.timeline().flags().expect(slot, width, verdict, Box::new(judge));
        Ok(())
    }
}

pub(crate) fn flag_verdict(
    submission: &mut Submission<'_>,
    flag: Region<'_>,
    output: Region<'_>,
) -> Verdict {
    submission.derive_with_verdict(flag.rows().chain(output.rows()), output.rows()).0
}

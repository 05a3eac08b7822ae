//! The user's functions, run in queue order on a thread of the library's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};

use bytemuck::Pod;

use crate::backend::Resume;
use crate::caller::InHostFunction;
use crate::memory::HasRegion;
use crate::order::{ActivePause, Turn, Use, Verdict};
use crate::sync::lock;
use crate::trace::Label;
use crate::{Error, Pinned, Queue, Result};

impl Queue {
    /// Runs `function` after the work so far, and before later work.
    ///
    /// It must leave devices alone: a call in it that submits, allocates, builds or waits gives an
    /// error of kind `Deadlock`. Its error or panic is reported by the next wait, and later work
    /// still runs.
    pub fn call(&self, function: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        self.call_using(None, function)
    }

    /// Runs `function` as [`Queue::call`] does, on pinned memory, after the copies that use that.
    ///
    /// If it fails, it spoils that memory. It is not called on spoiled memory.
    pub fn call_with<T: Pod>(
        &self,
        memory: &mut Pinned<T>,
        function: impl FnOnce(&mut [T]) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let region = memory.region();
        self.device().require_same(region.device(), "the pinned memory")?;
        let (allocation, len) = (region.allocation.clone(), memory.len());
        let address = allocation
            .block
            .host_address
            .ok_or_else(|| Error::invalid("the memory is not pinned"))?;
        region.note_written(None);
        self.call_using(Some(region.using(true)), move || {
            let _alive = allocation;
            // SAFETY: this runs as a write in the allocation's history, so guards and work wait for it.
            function(unsafe {
                std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), len)
            })
        })
    }

    fn call_using(
        &self,
        used: Option<Use<'_>>,
        function: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        // Whoever takes it out runs it or cancels it.
        let shared = Arc::new(Mutex::new(Some(function)));
        let (own, timeline) = (shared.clone(), self.device().0.timeline.clone());
        let mut submission = self.begin(1)?;
        let (verdict, fate) = match used {
            Some(used) => {
                submission.order(used);
                submission.derive_with_verdict([used], [used])
            }
            None => (submission.verdict(), None),
        };
        let job = move |cancelled: bool| {
            let (function, _inside) = (lock(&own).take(), InHostFunction::enter());
            // Even to drop the function runs the user's code.
            let call = || {
                let Some(function) = function.filter(|_| !cancelled) else { return Ok(()) };
                timeline.require_good(fate).map_err(|error| error.about("it did not run"))?;
                function()
            };
            catch_unwind(AssertUnwindSafe(call))
                .unwrap_or_else(|panic| Err(Error::from_panic(panic)))
                .map_err(|error| error.about("a host function failed"))
        };
        let submitted = submission.take_turn().and_then(|turn| {
            self.pause_for(&turn, "host function", verdict, job)?;
            turn.end()
        });
        let _cancelled = submitted.is_err().then(|| lock(&shared).take());
        submitted
    }

    /// Holds the queue at this turn while `job` runs on the queue's own thread. If the pause or
    /// earlier work fails in the driver, the job is told that it is cancelled.
    pub(super) fn pause_for(
        &self,
        turn: &Turn<'_>,
        name: &'static str,
        verdict: Verdict,
        job: impl FnOnce(bool) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let ((reached, resume), (in_place, is_in_place)) =
            (mpsc::channel::<Resume>(), mpsc::channel());
        let timeline = self.device().0.timeline.clone();
        self.state().pause_worker.run(move || {
            // A pause that half failed may call back without holding the queue.
            let (resume, is_in_place) = (resume.recv(), is_in_place.recv().is_ok());
            let active = ActivePause::begin();
            match timeline.run_job(|is_lost| job(is_lost || resume.is_err() || !is_in_place)) {
                Ok(()) => drop(verdict),
                Err(error) => verdict.fail(error),
            }
            // Once the queue goes on, the device may close, and nothing of it should be left here.
            drop((active, timeline));
            resume.into_iter().for_each(|resume| resume());
        })?;
        let paused = Box::new(move |resume| {
            reached.send(resume).unwrap_or_else(|mpsc::SendError(resume)| resume())
        });
        turn.run(Label::Other(name), move |queue| {
            // SAFETY: the function only sends or resumes, and a queue is kept until its work is done.
            unsafe { queue.pause(paused) }.map(|()| _ = in_place.send(()))
        })
    }
}

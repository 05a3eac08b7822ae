//! The host's copy or conversion of one piece, which threads share in chunks.

use std::ops::Range;
use std::sync::Arc;

use rayon::ThreadPool;

use super::{Conversion, HostRows};
use crate::order::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use crate::order::sync::{Mutex, lock, thread};
use crate::{Error, Result};

/// What a thread takes of a piece at a time.
const CHUNK_BYTES: usize = if cfg!(test) { 2 } else { 256 << 10 };

/// What [`Conversion::apply`] takes.
pub(super) struct Work {
    pub conversion: Conversion,
    pub from: HostRows,
    pub elements: Range<usize>,
    pub to: HostRows,
    pub first: usize,
}

/// Once it is finished or dropped, no helper touches its memory. Helpers only copy, and never wait
/// for a device, so no queue can hold up another through them.
pub(super) struct Task(Arc<Shared>);

struct Shared {
    work: Work,
    chunk_elements: usize,
    chunks: usize,
    claimed: AtomicUsize,
    done: AtomicUsize,
    /// That of the earliest chunk, whichever thread meets one first.
    failure: Mutex<Option<(usize, Error)>>,
}

impl Task {
    /// Asks at most `wanted` of the helpers to begin.
    ///
    /// # Safety
    /// As for [`Conversion::apply`], until the task is dropped, which it has to be.
    pub(super) unsafe fn start(work: Work, helpers: Option<&ThreadPool>, wanted: usize) -> Self {
        let widest = work.conversion.from_size.max(work.conversion.to_size);
        let chunk_elements = (CHUNK_BYTES / widest).max(1);
        let chunks = work.elements.len().div_ceil(chunk_elements);
        let (claimed, done, failure) = Default::default();
        let task = Self(Arc::new(Shared { work, chunk_elements, chunks, claimed, done, failure }));
        if let Some(helpers) = helpers {
            for _ in 0..wanted.min(chunks).min(helpers.current_num_threads()) {
                let shared = task.0.clone();
                helpers.spawn_fifo(move || shared.take_part());
            }
        }
        task
    }

    /// Does what no helper has begun, and waits for the rest.
    pub(super) fn finish(self) -> Result<()> {
        self.0.take_part();
        self.0.wait_for(self.0.chunks);
        lock(&self.0.failure).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}

impl Shared {
    fn claim(&self) -> Option<usize> {
        self.claimed.fetch_update(SeqCst, SeqCst, |it| (it < self.chunks).then_some(it + 1)).ok()
    }

    fn take_part(&self) {
        let Work { conversion, from, ref elements, to, first } = self.work;
        while let Some(chunk) = self.claim() {
            let skipped = chunk * self.chunk_elements;
            let start = elements.start + skipped;
            let part = start..elements.end.min(start + self.chunk_elements);
            // SAFETY: the task lives while a claimed chunk is not done, and chunks are apart.
            if let Err(error) = unsafe { conversion.apply(from, part, to, first + skipped) } {
                let mut failure = lock(&self.failure);
                if failure.as_ref().is_none_or(|(known, _)| chunk < *known) {
                    *failure = Some((chunk, error));
                }
            }
            self.done.fetch_add(1, SeqCst);
        }
    }

    /// A chunk takes less time than sleeping and waking would.
    fn wait_for(&self, chunks: usize) {
        while self.done.load(SeqCst) < chunks {
            thread::yield_now();
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if self.0.done.load(SeqCst) < self.0.chunks {
            self.0.wait_for(self.0.claimed.swap(self.0.chunks, SeqCst));
        }
    }
}

/// Runs a task under shuttle, with two threads in place of the pool's.
#[cfg(test)]
mod model {
    use super::*;
    use crate::CastTo;
    use crate::order::sync::explore;

    /// A byte that fits unless it is 0, and lets other threads run before it is stored.
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(transparent)]
    struct Slow(u8);

    impl CastTo<u8> for Slow {
        fn cast(self) -> u8 {
            thread::yield_now();
            self.0
        }

        fn fits(self) -> bool {
            self.0 != 0
        }
    }

    /// Converts four chunks, and gives what `end` gave and what was written when it returned.
    /// Nothing may be written later.
    fn convert<R>(values: [u8; 7], end: fn(Task) -> R) -> (R, [u8; 7]) {
        let mut converted = [0_u8; 7];
        let target = &raw mut converted;
        let (from, to) =
            (HostRows::line(values.as_ptr(), 7), HostRows::line(target.cast::<u8>(), 7));
        let conversion = Conversion::between::<Slow, u8>();
        // SAFETY: both arrays outlive the helpers, and shuttle runs one thread at a time.
        unsafe {
            let task =
                Task::start(Work { conversion, from, elements: 0..7, to, first: 0 }, None, 0);
            let helpers =
                [task.0.clone(), task.0.clone()].map(|it| thread::spawn(move || it.take_part()));
            let ended = (end(task), target.replace([0; 7]));
            helpers.into_iter().for_each(|helper| helper.join().unwrap());
            assert_eq!(*target, [0; 7], "a helper wrote after the task had ended");
            ended
        }
    }

    #[test]
    fn finished_task_has_converted_every_element() {
        explore(|| {
            let (finished, converted) = convert([1, 2, 3, 4, 5, 6, 7], Task::finish);
            assert_eq!(finished.map(|()| converted).unwrap(), [1, 2, 3, 4, 5, 6, 7]);
        });
    }

    #[test]
    fn earliest_failure_is_the_one_reported() {
        explore(|| {
            let error = convert([1, 2, 3, 0, 0, 6, 0], Task::finish).0.unwrap_err();
            assert!(error.to_string().contains("at index 3"), "{error}");
        });
    }

    #[test]
    fn dropped_task_ends_the_chunks_that_were_begun_and_no_more() {
        explore(|| {
            let ((), converted) = convert([1; 7], drop);
            let written = converted.iter().take_while(|&&value| value == 1).count();
            assert!([0, 2, 4, 6, 7].contains(&written) && !converted[written..].contains(&1));
        });
    }
}

//! Slots of pinned memory through which kernels report a failure, with no pause in their queue.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use smallvec::SmallVec;

use super::point::Point;
use super::sync::atomic::AtomicBool;
use super::sync::{Mutex, lock};
use super::verdict::Verdict;
use crate::error::Error;

/// The size of the largest flag.
const SLOT_BYTES: usize = 128;

/// What a word holds until its flag arrives.
const ON_ITS_WAY: u32 = 0x8b5d_a3c6;

/// Gives the failure that a flag's words tell of, if any.
type Judge = Box<dyn FnOnce(&[u32]) -> Option<Error> + Send>;

#[derive(Default)]
pub(crate) struct Flags {
    state: Mutex<State>,
    any_pending: AtomicBool,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Pending>,
    /// The addresses of the slots that no copy will write.
    free: Vec<usize>,
    memory: Vec<Box<dyn Send>>,
}

struct Pending {
    address: usize,
    bytes: usize,
    verdict: Verdict,
    judge: Judge,
}

impl State {
    fn words(&self, address: usize, bytes: usize) -> &[AtomicU32] {
        let count = bytes.min(SLOT_BYTES) / size_of::<u32>();
        // SAFETY: every address here came through `add_slots`, and its memory is kept.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address), count) }
    }

    /// Gives `flag` back unless it has arrived.
    fn judge(&mut self, flag: Pending, is_done: impl Fn(Point) -> bool) -> Option<Pending> {
        let is_done = is_done(flag.verdict.point());
        let words = self.words(flag.address, flag.bytes).iter();
        let words: SmallVec<[_; SLOT_BYTES / 4]> =
            words.map(|word| word.load(Ordering::Acquire)).collect();
        if words.contains(&ON_ITS_WAY) && !is_done {
            return Some(flag);
        }
        self.free.push(flag.address);
        if let Some(error) = (flag.judge)(&words) {
            flag.verdict.fail(error);
        }
        None
    }
}

impl Flags {
    /// # Safety
    /// `addresses` are of aligned pinned memory that `memory` keeps, and nothing else uses.
    pub(crate) unsafe fn add_slots(&self, addresses: Range<usize>, memory: Box<dyn Send>) {
        let mut state = lock(&self.state);
        state.free.extend(addresses.step_by(SLOT_BYTES));
        state.memory.push(memory);
    }

    /// The address of a slot to copy a flag of so many bytes to, if one is free.
    pub(crate) fn take_slot(&self, bytes: usize) -> Option<usize> {
        let mut state = lock(&self.state);
        while let Some(oldest) = state.pending.pop_front() {
            if let Some(oldest) = state.judge(oldest, |_| false) {
                state.pending.push_front(oldest);
                break;
            }
        }
        let address = state.free.pop()?;
        state
            .words(address, bytes)
            .iter()
            .for_each(|word| word.store(ON_ITS_WAY, Ordering::Release));
        Some(address)
    }

    /// Fails `verdict` with what `judge` makes of the flag that is being copied to `address`.
    pub(crate) fn expect(&self, address: usize, bytes: usize, verdict: Verdict, judge: Judge) {
        let mut state = lock(&self.state);
        state.pending.push_back(Pending { address, bytes, verdict, judge });
        self.any_pending.store(true, Ordering::SeqCst);
    }

    #[inline]
    pub(super) fn any_pending(&self) -> bool {
        self.any_pending.load(Ordering::SeqCst)
    }

    /// Judges the flags that have arrived.
    pub(super) fn look(&self, is_done: impl Fn(Point) -> bool) {
        let mut state = lock(&self.state);
        for flag in std::mem::take(&mut state.pending) {
            let waiting = state.judge(flag, &is_done);
            state.pending.extend(waiting);
        }
        self.any_pending.store(!state.pending.is_empty(), Ordering::SeqCst);
    }
}

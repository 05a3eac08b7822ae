//! Which bytes of an allocation nothing has written, for the checking mode on the host.
//! The core changes the marks for transfers, and the backend for kernels.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use crate::sync::lock;

/// What unwritten memory holds in the checking mode: NaN as any float, -1 as any integer.
pub const POISON_BYTE: u8 = 0xff;

/// What unwritten words hold under a guard, whose owner may well store -1. It is a NaN too.
const UNDER_GUARD: u64 = 0xfff9_c3a7_fffd_5e61;

/// The marks of all allocations, by their first addresses.
static ALL: Mutex<BTreeMap<usize, Weak<Unwritten>>> = Mutex::new(BTreeMap::new());

/// A mark for each byte in a range of the process's addresses.
///
/// Code outside ucl cannot clear marks, so a marked byte is unwritten only while it holds
/// [`POISON_BYTE`].
pub struct Unwritten {
    addresses: Range<usize>,
    marks: Box<[AtomicU64]>,
}

impl Unwritten {
    /// With every byte marked.
    pub fn new(addresses: Range<usize>) -> Self {
        let marks = (0..addresses.len().div_ceil(64)).map(|_| u64::MAX.into()).collect();
        Self { addresses, marks }
    }

    /// The same, which [`Unwritten::at`] finds while they live.
    pub(crate) fn listed(addresses: Range<usize>) -> Arc<Self> {
        let marks = Arc::new(Self::new(addresses));
        lock(&ALL).insert(marks.addresses.start, Arc::downgrade(&marks));
        marks
    }

    /// Those of the allocation that holds `address`, if it has any.
    pub fn at(address: usize) -> Option<Arc<Self>> {
        let found = lock(&ALL).range(..=address).next_back()?.1.clone();
        found.upgrade().filter(|found| found.addresses.contains(&address))
    }

    /// Whether any of these bytes is marked.
    #[inline(always)]
    pub fn any(&self, bytes: Range<usize>) -> bool {
        self.words(bytes).fold(0, |all, (word, mask)| all | word.load(Relaxed) & mask) != 0
    }

    /// Marks these bytes, or clears their marks.
    #[inline(always)]
    pub fn set(&self, bytes: Range<usize>, is_unwritten: bool) {
        for (word, mask) in self.words(bytes) {
            if is_unwritten {
                word.fetch_or(mask, Relaxed);
            } else if word.load(Relaxed) & mask != 0 {
                word.fetch_and(!mask, Relaxed);
            }
        }
    }

    /// The runs of marked bytes among these.
    pub fn runs(&self, bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (mut from, end) = (bytes.start, bytes.end);
        std::iter::from_fn(move || {
            let start = self.first(from..end, 0)?;
            from = self.first(start..end, u64::MAX).unwrap_or(end.min(self.addresses.end));
            Some(start..from)
        })
    }

    /// The first of these bytes whose mark differs from the bits of `other`.
    fn first(&self, bytes: Range<usize>, other: u64) -> Option<usize> {
        let skipped = bytes.start.saturating_sub(self.addresses.start) / 64;
        self.words(bytes).zip(skipped..).find_map(|((word, mask), index)| {
            let found = (word.load(Relaxed) ^ other) & mask;
            (found != 0)
                .then(|| self.addresses.start + 64 * index + found.trailing_zeros() as usize)
        })
    }

    /// The words that have the marks of these bytes, each with the bits that count.
    #[inline(always)]
    fn words(&self, bytes: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let Range { start: first, end: last } = self.addresses;
        let offset = |address: usize| address.min(last).saturating_sub(first);
        let (start, end) = (offset(bytes.start), offset(bytes.end));
        (start / 64..end.div_ceil(64)).map(move |index| {
            let (low, high) = (start.saturating_sub(64 * index), (end - 64 * index).min(64));
            (&self.marks[index], u64::MAX << low & u64::MAX >> (64 - high))
        })
    }

    /// Before the host may write any of these bytes, or none.
    ///
    /// # Safety
    /// The caller may write them.
    pub(crate) unsafe fn open_guard(&self, bytes: Range<usize>) {
        for word in self.runs(bytes.clone()).flat_map(whole_words) {
            // SAFETY: the caller's promise.
            unsafe {
                if word.read() == u64::from_ne_bytes([POISON_BYTE; 8]) {
                    word.write(UNDER_GUARD);
                }
            }
        }
    }

    /// After that. A word counts as written if any of it has changed.
    ///
    /// # Safety
    /// As for `open_guard`.
    pub(crate) unsafe fn close_guard(&self, bytes: Range<usize>) {
        for run in Vec::from_iter(self.runs(bytes)) {
            self.set(run.clone(), false);
            // SAFETY: the caller's promise.
            for word in whole_words(run).filter(|word| unsafe { word.read() } == UNDER_GUARD) {
                // SAFETY: likewise.
                unsafe { word.write_bytes(POISON_BYTE, 1) };
                self.set(word.addr()..word.addr() + 8, true);
            }
        }
    }
}

fn whole_words(bytes: Range<usize>) -> impl Iterator<Item = *mut u64> {
    (bytes.start.div_ceil(8)..bytes.end / 8).map(|word| with_exposed_provenance_mut(8 * word))
}

impl Drop for Unwritten {
    fn drop(&mut self) {
        let mut all = lock(&ALL);
        // The memory may have its next owner already.
        if all.get(&self.addresses.start).is_some_and(|it| it.strong_count() == 0) {
            all.remove(&self.addresses.start);
        }
    }
}

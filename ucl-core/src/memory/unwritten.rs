//! Which bytes of an allocation nothing has written, for the checking mode on the host.
//!
//! The marks change as work is submitted. That is also the order in which it uses any one byte, and
//! the checking mode waits for each launch.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::{Layout, Region};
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

    /// Those of the allocation that holds `address`, if it has any.
    pub fn at(address: usize) -> Option<Arc<Self>> {
        let found = lock(&ALL).range(..=address).next_back()?.1.clone();
        found.upgrade().filter(|found| found.addresses.contains(&address))
    }

    /// Whether any of these bytes is marked.
    #[inline]
    pub fn any(&self, bytes: Range<usize>) -> bool {
        self.words(bytes).any(|(word, mask)| word.load(Relaxed) & mask != 0)
    }

    /// Marks these bytes, or clears their marks.
    #[inline]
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
    #[inline]
    fn words(&self, bytes: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let Range { start: first, end: last } = self.addresses;
        let [start, end] = [bytes.start, bytes.end].map(|it| it.clamp(first, last) - first);
        (start / 64..end.div_ceil(64)).map(move |index| {
            let (low, high) = (start.saturating_sub(64 * index), (end - 64 * index).min(64));
            (&self.marks[index], u64::MAX << low & u64::MAX >> (64 - high))
        })
    }

    /// Before the host may write any of these bytes, or none.
    ///
    /// # Safety
    /// The caller may write them.
    pub(super) unsafe fn open_guard(&self, bytes: Range<usize>) {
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
    pub(super) unsafe fn close_guard(&self, bytes: Range<usize>) {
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

impl Region<'_> {
    /// Starts to track an allocation in the process's memory, of which this is all.
    pub(crate) fn track_writes(self) {
        let Some(bytes) = self.addresses().next().filter(|bytes| !bytes.is_empty()) else { return };
        let marks = self.allocation.unwritten.get_or_init(|| Unwritten::new(bytes.clone()).into());
        lock(&ALL).insert(bytes.start, Arc::downgrade(marks));
    }

    /// Notes that work replaces it, perhaps with as many bytes from `source`.
    #[inline(always)]
    pub(crate) fn note_written(self, source: Option<Region<'_>>) {
        if let Some(marks) = self.allocation.unwritten.get() {
            self.replace_marks(marks, source);
        }
    }

    #[cold]
    fn replace_marks(self, marks: &Unwritten, source: Option<Region<'_>>) {
        let to = self.simplified();
        to.addresses().for_each(|row| marks.set(row, false));
        let Some(from) = source.map(Region::simplified) else { return };
        let Some(theirs) = from.allocation.unwritten.get() else { return };
        let rows = from.layout.rows.max(to.layout.rows);
        for (from, to) in from.in_rows(rows).addresses().zip(to.in_rows(rows).addresses()) {
            let moved = |address: usize| address - from.start + to.start;
            for run in theirs.runs(from.clone()) {
                marks.set(moved(run.start)..moved(run.end), true);
            }
        }
    }

    /// Its rows, if it lies in the process's memory.
    fn addresses(self) -> impl Iterator<Item = Range<usize>> {
        let (block, Layout { offset, width, rows, pitch }) = (&self.allocation.block, self.layout);
        let first = block.host_address.unwrap_or_else(|| block.buffer.handle() + block.offset);
        (0..rows).map(move |row| first + offset + row * pitch).map(move |it| it..it + width)
    }
}

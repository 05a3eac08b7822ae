//! Keeps the marks of [unwritten](Unwritten) bytes up to date with transfers.
//!
//! They change as work is submitted. That is also the order in which it uses any one byte, and the
//! checking mode waits for each launch.

use std::ops::Range;

use super::{Layout, Region};
use crate::backend::Unwritten;

impl Region<'_> {
    /// Starts to track an allocation in the process's memory, of which this is all.
    pub(crate) fn track_writes(self) {
        if let Some(bytes) = self.addresses().next().filter(|bytes| !bytes.is_empty()) {
            self.allocation.unwritten.get_or_init(|| Unwritten::listed(bytes));
        }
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

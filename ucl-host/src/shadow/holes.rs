//! The unwritten bytes of one item's private memory.

use std::ops::Range;

/// Unwritten bytes, and how they came to be where they are.
#[derive(Clone)]
pub(super) struct Hole {
    pub bytes: Range<usize>,
    /// The variable's declaration, or the read that fetched them from shared memory.
    pub watch: u32,
    /// The first one's offset in that variable, or its address in that memory.
    pub source: usize,
}

impl Hole {
    fn within(&self, bytes: &Range<usize>) -> Self {
        let (start, end) = (self.bytes.start.max(bytes.start), self.bytes.end.min(bytes.end));
        Self { bytes: start..end, source: self.source + (start - self.bytes.start), ..*self }
    }

    /// The same hole in a copy at `to` of the object at `from`.
    pub fn moved(self, from: usize, to: usize) -> Self {
        Self { bytes: self.bytes.start - from + to..self.bytes.end - from + to, ..self }
    }
}

/// They do not overlap, and their addresses rise.
#[derive(Clone, Default)]
pub(super) struct Holes(pub Vec<Hole>);

impl Holes {
    fn meeting(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = self.0.partition_point(|hole| hole.bytes.end <= bytes.start);
        first..first + self.0[first..].partition_point(|hole| hole.bytes.start < bytes.end)
    }

    pub fn within(&self, bytes: Range<usize>) -> impl Iterator<Item = Hole> {
        self.0[self.meeting(&bytes)].iter().map(move |hole| hole.within(&bytes))
    }

    /// Notes that `bytes` are written.
    pub fn fill(&mut self, bytes: Range<usize>) {
        let met = self.meeting(&bytes);
        if !met.is_empty() && !bytes.is_empty() {
            let before = self.0[met.start].within(&(0..bytes.start));
            let after = self.0[met.end - 1].within(&(bytes.end..usize::MAX));
            self.0.splice(met, [before, after].into_iter().filter(|it| !it.bytes.is_empty()));
        }
    }

    /// Adds one that meets no other.
    pub fn add(&mut self, hole: Hole) {
        self.0.insert(self.meeting(&hole.bytes).start, hole);
    }
}

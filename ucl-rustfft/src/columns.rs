//! The transforms along any other axis. Neighbouring columns are copied into rows, and back.

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use rustfft::num_complex::Complex;
use rustfft::{Fft, FftNum};

use crate::Pass;

/// A piece stays in the second-level cache, and takes whole cache lines of each row.
const PIECE_BYTES: usize = 256 << 10;
const LINE_BYTES: usize = 64;
const MOST_LINES: usize = 8;

/// So many elements of a column are moved together.
const RUN: usize = 4;

pub(crate) struct Columns<T> {
    fft: Arc<dyn Fft<T>>,
    /// The distance between a column's elements, and so the number of columns side by side.
    inner: usize,
    /// How many such groups there are.
    outer: usize,
    /// The columns of a piece.
    width: usize,
    /// The distance between their copies, which must not all fall into one set of the cache.
    pitch: usize,
}

impl<T: FftNum> Columns<T> {
    pub fn new(fft: Arc<dyn Fft<T>>, inner: usize, elements: usize, threads: usize) -> Self {
        let (len, per_line) = (fft.len(), LINE_BYTES / size_of::<Complex<T>>());
        let bytes = PIECE_BYTES.min(elements * size_of::<Complex<T>>() / threads);
        let width = (bytes / (len * LINE_BYTES)).clamp(1, MOST_LINES) * per_line;
        let pitch = (len.div_ceil(per_line) | 1) * per_line;
        Self { fft, inner, outer: elements / (len * inner), width: width.min(inner), pitch }
    }

    /// Calls `with` on the place of each element in the array and in the copy.
    #[inline(always)]
    fn for_each_element(&self, width: usize, mut with: impl FnMut(usize, usize)) {
        let (len, inner, pitch) = (self.fft.len(), self.inner, self.pitch);
        for first in (0..len - len % RUN).step_by(RUN) {
            for column in 0..width {
                for row in first..first + RUN {
                    with(row * inner + column, column * pitch + row);
                }
            }
        }
        for row in len - len % RUN..len {
            (0..width).for_each(|column| with(row * inner + column, column * pitch + row));
        }
    }
}

impl<T: FftNum> Pass<T> for Columns<T> {
    fn pieces(&self) -> usize {
        self.outer * self.inner.div_ceil(self.width)
    }

    fn scratch_len(&self) -> usize {
        self.width * self.pitch + self.fft.get_inplace_scratch_len()
    }

    unsafe fn run(&self, piece: usize, from: usize, to: usize, scratch: &mut [Complex<T>]) {
        let (len, across) = (self.fft.len(), self.inner.div_ceil(self.width));
        let column = piece % across * self.width;
        let (first, width) =
            (piece / across * len * self.inner + column, self.width.min(self.inner - column));
        let (copies, scratch) = scratch.split_at_mut(self.width * self.pitch);
        // SAFETY: these columns are this piece's, and there is room for their copies.
        unsafe {
            let [from, to] =
                [from, to].map(|it| with_exposed_provenance_mut::<Complex<T>>(it).add(first));
            self.for_each_element(width, |at, copy| {
                *copies.get_unchecked_mut(copy) = *from.add(at)
            });
            for copy in copies.chunks_mut(self.pitch).take(width) {
                self.fft.process_with_scratch(&mut copy[..len], scratch);
            }
            self.for_each_element(width, |at, copy| *to.add(at) = *copies.get_unchecked(copy));
        }
    }
}

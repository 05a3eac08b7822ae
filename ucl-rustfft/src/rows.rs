//! The transforms along the last axis, whose elements are neighbours.

use std::sync::Arc;

use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

use crate::{Pass, elements, elements_mut};

/// A piece is still in the first-level cache when it is scaled.
const PIECE_ELEMENTS: usize = 1024;

enum Kind<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

pub(crate) struct Rows<T> {
    kind: Kind<T>,
    len: usize,
    count: usize,
    per_piece: usize,
    scale: Option<T>,
}

impl<T: FftNum> Rows<T> {
    pub fn new(
        planner: &mut FftPlanner<T>,
        len: usize,
        count: usize,
        is_real: bool,
        direction: FftDirection,
        scale: Option<T>,
    ) -> Self {
        let kind = match direction {
            _ if !is_real => Kind::Complex(planner.plan_fft(len, direction)),
            FftDirection::Forward => Kind::FromReal(RealFftPlanner::new().plan_fft_forward(len)),
            FftDirection::Inverse => Kind::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
        };
        Self { kind, len, count, per_piece: PIECE_ELEMENTS.div_ceil(len), scale }
    }
}

impl<T: FftNum> Pass<T> for Rows<T> {
    fn pieces(&self) -> usize {
        self.count.div_ceil(self.per_piece)
    }

    fn scratch_len(&self) -> usize {
        // `realfft` overwrites its input, so it gets a copy of each row.
        let copy = self.len / 2 + 1;
        match &self.kind {
            Kind::Complex(fft) => {
                fft.get_inplace_scratch_len().max(fft.get_immutable_scratch_len())
            }
            Kind::FromReal(fft) => copy + fft.get_scratch_len(),
            Kind::ToReal(fft) => copy + fft.get_scratch_len(),
        }
    }

    unsafe fn run(&self, piece: usize, from: usize, to: usize, scratch: &mut [Complex<T>]) {
        let rows = piece * self.per_piece..self.count.min((piece + 1) * self.per_piece);
        let (len, modes) = (self.len, self.len / 2 + 1);
        let part = |each: usize| rows.start * each..rows.end * each;
        // SAFETY: these rows are this piece's, and a complex number is two real ones. `realfft` does
        // not fail, as all lengths are right.
        unsafe {
            let numbers = match &self.kind {
                Kind::Complex(fft) => {
                    let output = elements_mut(to, part(len));
                    if from == to {
                        fft.process_with_scratch(output, scratch);
                    } else {
                        fft.process_immutable_with_scratch(
                            elements(from, part(len)),
                            output,
                            scratch,
                        );
                    }
                    2 * len
                }
                Kind::FromReal(fft) => {
                    let (copy, scratch) = scratch.split_at_mut(modes);
                    let copy = std::slice::from_raw_parts_mut(copy.as_mut_ptr().cast::<T>(), len);
                    let outputs = elements_mut(to, part(modes)).chunks_mut(modes);
                    for (input, output) in elements(from, part(len)).chunks(len).zip(outputs) {
                        copy.copy_from_slice(input);
                        _ = fft.process_with_scratch(copy, output, scratch);
                    }
                    2 * modes
                }
                Kind::ToReal(fft) => {
                    let (copy, scratch) = scratch.split_at_mut(modes);
                    let outputs = elements_mut(to, part(len)).chunks_mut(len);
                    for (input, output) in elements(from, part(modes)).chunks(modes).zip(outputs) {
                        copy.copy_from_slice(input);
                        copy[0].im = T::zero();
                        if len.is_multiple_of(2) {
                            copy[modes - 1].im = T::zero();
                        }
                        _ = fft.process_with_scratch(copy, output, scratch);
                    }
                    len
                }
            };
            if let Some(scale) = self.scale {
                elements_mut::<T>(to, part(numbers)).iter_mut().for_each(|it| *it = *it * scale);
            }
        }
    }
}

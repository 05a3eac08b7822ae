//! Fourier transforms of many axes on many threads, over `rustfft`.
//!
//! `rustfft` is generic, so its code is compiled where it is first used. That is here, in a crate that
//! depends on no other of ucl's: it is built once, and a profile can optimise it alone.
//!
//! **This crate is internal to ucl, and any release may change it.** Use it through the `fft` feature
//! of `ucl-compute`.

mod columns;
mod rows;

use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use columns::Columns;
use rows::Rows;
use rustfft::num_complex::Complex;
use rustfft::{FftDirection, FftNum, FftPlanner};

/// Less is done sooner than another thread wakes.
const BYTES_PER_THREAD: usize = 64 << 10;

/// Keeps the threads' scratch memory on cache lines of its own.
const SCRATCH_ALIGNMENT: usize = 128;

/// What to compute, by NumPy's conventions.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// The lengths of the axes, the slowest first. There is at least one, and none is 0.
    pub lengths: &'a [usize],
    /// How many transforms lie one after another.
    pub batch: usize,
    /// Whether the numbers are `f64`, not `f32`.
    pub is_double: bool,
    /// Whether the signal is real, so that its spectrum has half of the last axis.
    pub is_real: bool,
    /// Whether it goes from the spectrum to the signal.
    pub is_inverse: bool,
    /// A factor for the result.
    pub scale: f64,
    /// The most threads that work on it.
    pub threads: usize,
}

/// Runs a function on up to so many threads at once, and waits for them.
pub type Together<'a> = &'a dyn Fn(usize, &(dyn Fn() + Sync));

/// A problem made ready to run.
pub trait Plan: Send + Sync {
    /// The size of its work area.
    fn work_bytes(&self) -> usize;

    /// Runs it on the addresses of the input, the output and the work area.
    ///
    /// # Safety
    /// They have the problem's sizes, are aligned for complex numbers, and nothing else writes them or
    /// reads the last two. They do not overlap, except that a complex input may be the output.
    unsafe fn run(&self, addresses: [usize; 3], together: Together<'_>);
}

/// Chooses the algorithms, and computes their tables.
pub fn plan(problem: Problem<'_>) -> Box<dyn Plan> {
    match problem.is_double {
        true => Box::new(Passes::new(problem, problem.scale)),
        false => Box::new(Passes::new(problem, problem.scale as f32)),
    }
}

/// The transforms along one axis.
trait Pass<T>: Send + Sync {
    /// The number of pieces, of which no two touch the same element.
    fn pieces(&self) -> usize;

    fn scratch_len(&self) -> usize;

    /// # Safety
    /// As for [`Plan::run`], for the elements of this piece.
    unsafe fn run(&self, piece: usize, from: usize, to: usize, scratch: &mut [Complex<T>]);
}

struct Passes<T> {
    /// Each with its number of threads.
    passes: Vec<(Box<dyn Pass<T>>, usize)>,
    /// The bytes of one thread's scratch memory, and of all.
    scratch: (usize, usize),
    /// The size of a spectrum that fits in neither the input nor the output, or 0.
    spectrum_bytes: usize,
}

impl<T: FftNum> Passes<T> {
    fn new(problem: Problem<'_>, scale: T) -> Self {
        let direction =
            if problem.is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let (leading, last) = problem.lengths.split_at(problem.lengths.len() - 1);
        let count = problem.batch * leading.iter().product::<usize>();
        let mut inner = if problem.is_real { last[0] / 2 + 1 } else { last[0] };
        let (elements, mut planner) = (count * inner, FftPlanner::new());
        let size = size_of::<Complex<T>>();
        let threads = (elements * size / BYTES_PER_THREAD).clamp(1, problem.threads);
        let scale = (problem.scale != 1.0).then_some(scale);
        let rows = Rows::new(&mut planner, last[0], count, problem.is_real, direction, scale);
        let mut passes: Vec<Box<dyn Pass<T>>> = vec![Box::new(rows)];
        for &len in leading.iter().rev() {
            let fft = planner.plan_fft(len, direction);
            passes.push(Box::new(Columns::new(fft, inner, elements, threads)));
            inner *= len;
        }
        let ends_real = problem.is_real && problem.is_inverse;
        if ends_real {
            passes.reverse();
        }
        let spectrum_bytes = if ends_real && passes.len() > 1 { elements * size } else { 0 };
        let longest = passes.iter().map(|pass| pass.scratch_len()).max().unwrap_or(0);
        let each = (longest * size).next_multiple_of(SCRATCH_ALIGNMENT);
        let with_threads = |pass: Box<dyn Pass<T>>| {
            let threads = threads.min(pass.pieces());
            (pass, threads)
        };
        let passes: Vec<_> = passes.into_iter().map(with_threads).collect();
        let most = passes.iter().map(|pass| pass.1).max().unwrap_or(1);
        Self { passes, scratch: (each, each * most), spectrum_bytes }
    }
}

impl<T: FftNum> Plan for Passes<T> {
    fn work_bytes(&self) -> usize {
        self.scratch.1 + self.spectrum_bytes
    }

    unsafe fn run(&self, [mut from, output, work]: [usize; 3], together: Together<'_>) {
        for (index, (pass, threads)) in self.passes.iter().enumerate() {
            let is_put_aside = self.spectrum_bytes > 0 && index + 1 < self.passes.len();
            let to = if is_put_aside { work + self.scratch.1 } else { output };
            let (started, taken) = (AtomicUsize::new(0), AtomicUsize::new(0));
            let run = pass.pieces().div_ceil(8 * threads);
            together(*threads, &|| {
                let own = work + started.fetch_add(1, Relaxed) * self.scratch.0;
                // SAFETY: each thread has its own part of the work area, and takes its own pieces.
                unsafe {
                    let scratch = elements_mut(own, 0..pass.scratch_len());
                    while let first = taken.fetch_add(run, Relaxed)
                        && first < pass.pieces()
                    {
                        let pieces = first..pass.pieces().min(first + run);
                        pieces.for_each(|piece| pass.run(piece, from, to, scratch));
                    }
                }
            });
            from = to;
        }
    }
}

/// # Safety
/// The array at `address` has these elements, and nothing writes them meanwhile.
unsafe fn elements<'a, E>(address: usize, range: Range<usize>) -> &'a [E] {
    let start = with_exposed_provenance_mut::<E>(address + range.start * size_of::<E>());
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start, range.len()) }
}

/// # Safety
/// The array at `address` has these elements, and nothing else uses them meanwhile.
unsafe fn elements_mut<'a, E>(address: usize, range: Range<usize>) -> &'a mut [E] {
    if range.is_empty() {
        return &mut [];
    }
    let start = with_exposed_provenance_mut::<E>(address + range.start * size_of::<E>());
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(start, range.len()) }
}

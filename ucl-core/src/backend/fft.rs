//! Fourier transforms by a backend's own library.

use std::any::Any;

/// A Fourier transform of dense arrays, the last axis fastest.
#[derive(Clone, Copy, Debug)]
pub struct FftProblem<'a> {
    /// One to three lengths, of which none is 0 and only the last can be 1.
    pub lengths: &'a [usize],
    /// How many transforms lie one after another; at least 1.
    pub batch: usize,
    /// Whether the numbers are `f64`, not `f32`.
    pub is_double: bool,
    /// Whether the signal is real, so that its spectrum has `n / 2 + 1` elements along the last axis.
    pub is_real: bool,
    /// Whether it goes from the spectrum to the signal.
    pub is_inverse: bool,
    /// A factor for the result.
    pub scale: f64,
}

/// A library's plan for a problem, run by [`Command::Transform`](super::Command::Transform).
pub trait Fft: Any + Send + Sync {
    /// The library's name.
    fn library(&self) -> &str;

    /// The size of the work area that each run needs.
    fn work_bytes(&self) -> usize;

    /// Whether it only computes the sums. It then leaves the scale out, and a spectrum that it turns
    /// into a real signal has to be exactly symmetric, and is overwritten.
    fn is_bare(&self) -> bool;
}

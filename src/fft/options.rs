//! What a transform can be told besides its lengths.

/// Which way a transform goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the signal to its spectrum, with exp(-2πi jk/n).
    Forward,
    /// From the spectrum to the signal, with exp(+2πi jk/n).
    Inverse,
}

/// Which direction is scaled, where n is the product of the lengths. The names are NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// The inverse, by 1/n.
    #[default]
    Backward,
    /// Both, by 1/√n.
    Ortho,
    /// The forward transform, by 1/n.
    Forward,
    /// Neither, as in FFTW and cuFFT.
    Unscaled,
}

impl Norm {
    pub(super) fn scale(self, direction: Direction, n: usize) -> f64 {
        match (self, direction) {
            (Self::Backward, Direction::Inverse) | (Self::Forward, Direction::Forward) => {
                1.0 / n as f64
            }
            (Self::Ortho, _) => 1.0 / (n as f64).sqrt(),
            _ => 1.0,
        }
    }
}

/// What computes a transform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The backend's library if it has one for the problem, and else the portable kernel.
    #[default]
    Best,
    /// cuFFT on CUDA, and `rustfft` on the host. Where there is none, the call fails and says why.
    Library,
    /// ucl's own kernel.
    Portable,
}

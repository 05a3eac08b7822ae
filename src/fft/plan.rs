//! Chooses between a backend's library and the portable kernel.

use std::fmt;

use super::options::Method;
use super::portable;
use super::problem::Problem;
use super::rearrange::{Mode, Rearranging};
use super::step::{Step, Steps};
use crate::backend::FftProblem;
use crate::{Device, ErrorKind, LibraryFft, Queue, Result};

/// What computes a transform. It prints as `cuFFT`, as `rustfft`, or as `portable kernel` with the
/// reason why no library does.
#[derive(Clone, Debug)]
pub struct Choice {
    method: Method,
    text: String,
}

impl Choice {
    /// [`Method::Library`] or [`Method::Portable`].
    pub fn method(&self) -> Method {
        self.method
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

pub(super) struct Plan {
    pub choice: Choice,
    pub steps: Steps,
}

impl Plan {
    pub fn new(queue: &Queue, problem: &Problem) -> Result<Self> {
        let device = queue.device();
        problem.require_fit(device.info())?;
        let text = match (problem.method != Method::Portable).then(|| library(device, problem)) {
            Some(Ok(fft)) => {
                let choice = Choice { method: Method::Library, text: fft.plan().library().into() };
                return Ok(Self { choice, steps: around(fft, device, problem)? });
            }
            Some(Err(error)) => {
                let is_absent =
                    [ErrorKind::Unavailable, ErrorKind::Unsupported].contains(&error.kind());
                if !is_absent || problem.method == Method::Library {
                    return Err(error);
                }
                format!("portable kernel; {error}")
            }
            None => "portable kernel".into(),
        };
        let choice = Choice { method: Method::Portable, text };
        Ok(Self { choice, steps: portable::steps(queue, problem)? })
    }
}

fn library(device: &Device, problem: &Problem) -> Result<LibraryFft> {
    let unused = problem.lengths[..2].iter().filter(|&&len| len == 1).count();
    let problem = FftProblem {
        lengths: &problem.lengths[unused..],
        batch: problem.batch,
        is_double: problem.signal.is_double,
        is_real: problem.signal.is_real,
        is_inverse: problem.is_inverse(),
        scale: problem.scale(),
    };
    // SAFETY: the lengths are checked, the ones among them come first, and the arrays fit.
    unsafe { LibraryFft::new(device, problem) }
}

/// The library's step, and what a bare one lacks of NumPy's conventions.
fn around(fft: LibraryFft, device: &Device, problem: &Problem) -> Result<Steps> {
    let (is_bare, is_real) = (fft.plan().is_bare(), problem.signal.is_real);
    let bytes =
        if problem.is_inverse() { problem.signal_bytes() } else { problem.spectrum_bytes() };
    let library = Step::library(fft, bytes, !is_real);
    let scaling = |mode| -> Result<Step> {
        let rows = Rearranging::new(mode, problem.rows(), [problem.modes(); 2]);
        Ok(Step { scale: problem.scale(), ..rows.step(device, problem, None)? })
    };
    Ok(Steps(if is_bare && is_real && problem.is_inverse() {
        vec![scaling(Mode::Symmetrize)?, library]
    } else if is_bare && problem.scale() != 1.0 {
        vec![library, scaling(Mode::Multiply)?]
    } else {
        vec![library]
    }))
}

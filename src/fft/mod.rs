//! Fourier transforms on every device: by cuFFT or `rustfft` where there is one, and else by a portable
//! kernel. It needs the feature `fft`.
//!
//! ```
//! use ucl::fft::Fft;
//!
//! let queue = ucl::open_default()?.queue()?;
//! let signal = queue.upload(&[1.0_f32, 2.0, 3.0, 4.0])?;
//! let mut modes = queue.zeros::<[f32; 2]>(3)?;
//! Fft::new([4]).forward(&queue, &signal, &mut modes)?;
//! assert_eq!(queue.download(&modes)?, [[10.0, 0.0], [-2.0, 2.0], [-2.0, 0.0]]);
//! # Ok::<(), ucl::Error>(())
//! ```

mod call;
mod kernel;
mod options;
mod pass;
mod plan;
mod portable;
mod problem;
mod rearrange;
mod roots;
mod step;

pub use call::Fft;
pub use options::{Direction, Method, Norm};
pub use plan::Choice;

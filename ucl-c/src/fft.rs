//! Fourier transforms.

use std::ffi::c_char;

use ucl::Result;
use ucl::fft::{Direction, Fft, Method, Norm};

use crate::buffer::ucl_buffer;
use crate::crossing::{self, Strings, give, span};
use crate::handle::get;
use crate::status::{call, invalid, ucl_status};
use crate::target::{submit, ucl_target};
use crate::types::{type_of, ucl_type};

/// A flag of a Fourier transform: from the spectrum to the signal. Unless another flag says otherwise,
/// only this direction is scaled, by 1/n.
pub const UCL_FFT_INVERSE: u32 = 4096;
/// Both directions are scaled, by 1/sqrt(n).
pub const UCL_FFT_NORM_ORTHO: u32 = 8192;
/// Only the forward direction is scaled, by 1/n.
pub const UCL_FFT_NORM_FORWARD: u32 = 16384;
/// Neither is scaled, as in FFTW and cuFFT.
pub const UCL_FFT_NORM_UNSCALED: u32 = 32768;
/// It fails if the backend has no library for it, as cuFFT is on CUDA.
pub const UCL_FFT_LIBRARY: u32 = 65536;
/// It uses the portable kernel even if there is a library.
pub const UCL_FFT_PORTABLE: u32 = 131072;

unsafe fn described(flags: u32, lengths: *const usize, axes: usize) -> Result<(Fft, Direction)> {
    const NORMS: u32 = UCL_FFT_NORM_ORTHO | UCL_FFT_NORM_FORWARD | UCL_FFT_NORM_UNSCALED;
    const METHODS: u32 = UCL_FFT_LIBRARY | UCL_FFT_PORTABLE;
    let is_inverse = crossing::flags(flags, UCL_FFT_INVERSE | NORMS | METHODS)?(UCL_FFT_INVERSE);
    let norm = match flags & NORMS {
        0 => Norm::Backward,
        UCL_FFT_NORM_ORTHO => Norm::Ortho,
        UCL_FFT_NORM_FORWARD => Norm::Forward,
        UCL_FFT_NORM_UNSCALED => Norm::Unscaled,
        _ => return Err(invalid("the flags name more than one scaling")),
    };
    let method = match flags & METHODS {
        0 => Method::Best,
        UCL_FFT_LIBRARY => Method::Library,
        UCL_FFT_PORTABLE => Method::Portable,
        _ => return Err(invalid("the flags name more than one method")),
    };
    span(lengths.cast(), axes, size_of::<usize>(), "the array of lengths")?;
    let lengths = if axes == 0 { &[] } else { std::slice::from_raw_parts(lengths, axes) };
    let direction = if is_inverse { Direction::Inverse } else { Direction::Forward };
    Ok((Fft::new(lengths).norm(norm).method(method), direction))
}

/// A Fourier transform over 1 to 3 axes, the slowest first, with UCL_FFT_ flags. Complex numbers are
/// vectors of 2. A real signal's spectrum has n / 2 + 1 of them along the last axis. Buffers with room for
/// several signals are a batch. `from` stays as it is, unless it is complex and `to` is the same buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_fft(
    target: *mut ucl_target,
    flags: u32,
    lengths: *const usize,
    axes: usize,
    from: *mut ucl_buffer,
    to: *mut ucl_buffer,
) -> ucl_status {
    call(|| {
        let ((fft, direction), from, to) = (described(flags, lengths, axes)?, get(from)?, get(to)?);
        submit!(target, |on| fft.run_dynamic(on, direction, &from.0, &to.0))
    })
}

/// Makes the plans of both directions now, for `batch` signals of a type. It tells what computes them:
/// "cuFFT", "rustfft", or "portable kernel" with the reason. That text lasts as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_fft_plan(
    target: *mut ucl_target,
    flags: u32,
    lengths: *const usize,
    axes: usize,
    signal: ucl_type,
    batch: usize,
    method: Option<&mut *const c_char>,
) -> ucl_status {
    static METHODS: Strings = Strings::new();
    give(method, || {
        let (fft, signal) = (described(flags, lengths, axes)?.0, type_of(signal)?.data_type());
        let choice = submit!(target, |on| fft.plan(on, signal, batch))?;
        Ok(METHODS.keep(&choice.to_string()))
    })
}

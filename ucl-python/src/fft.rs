//! Fourier transforms.

use pyo3::prelude::*;
use ucl::fft::{Direction, Fft, Method, Norm};

use crate::buffer::Buffer;
use crate::error::{Result, choose};
use crate::queue::{Target, submit};
use crate::types::Type;

/// The lengths, the norm and the method.
type Described = (Vec<usize>, String, String);

fn described((lengths, norm, method): Described) -> PyResult<Fft> {
    use Method::{Best, Library, Portable};
    use Norm::{Backward, Forward, Ortho, Unscaled};
    let norms =
        [("backward", Backward), ("ortho", Ortho), ("forward", Forward), ("unscaled", Unscaled)];
    let methods = [("best", Best), ("library", Library), ("portable", Portable)];
    let (norm, method) = (choose("`norm`", &norm, &norms)?, choose("`method`", &method, &methods)?);
    Ok(Fft::new(lengths).norm(norm).method(method))
}

#[pyfunction]
pub fn fft(
    on: Target<'_>,
    how: Described,
    is_inverse: bool,
    x: &Buffer,
    out: &Buffer,
) -> Result<()> {
    let fft = described(how)?;
    let direction = if is_inverse { Direction::Inverse } else { Direction::Forward };
    submit!(on, |on| fft.run_dynamic(on, direction, &x.buffer, &out.buffer))
}

#[pyfunction]
pub fn fft_plan(on: Target<'_>, how: Described, signal: &Type, batch: usize) -> Result<String> {
    let (fft, signal) = (described(how)?, signal.0.data_type());
    submit!(on, |on| fft.plan(on, signal, batch).map(|choice| choice.to_string()))
}

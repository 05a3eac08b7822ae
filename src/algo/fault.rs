//! Finding bad indices and their like on the device, without waiting.

use super::function::Function;
use super::operator::Operator;
use super::reduce::Reduction;
use crate::{Args, Buffer, Result, Submit};

/// Evaluates `is_fault` once for each element. The flag is not 0 if it was 1 for any.
///
/// # Safety
/// The code has no undefined behaviour.
pub(super) unsafe fn find_faults(
    on: &impl Submit,
    is_fault: &Function,
    args: impl Args,
) -> Result<Buffer<u32>> {
    // A count in `f32` needs no check, and never wraps around to 0.
    let count = Operator::<f32>::sum().rule;
    // SAFETY: the reduction writes the flag, and the caller vouches for the code.
    unsafe {
        let mut flag = on.uninit::<u32>(1)?;
        let reduction = Reduction::new(is_fault, &count, &|error| error);
        reduction.submit_to(on, args, &mut flag.view_mut().cast::<f32>()?)?;
        Ok(flag)
    }
}

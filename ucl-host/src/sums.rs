//! A thread's own copies of the buffers that a kernel only adds to. It adds to those with plain
//! operations, and they join the buffers when its share of the launch ends.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ucl_core::backend::{Argument, Launch, Library};
use ucl_core::{DataType, Scalar, Signature};

/// A share with fewer items is over before a copy could pay.
const LEAST_ITEMS: usize = 1024;

/// The most memory that a thread takes for one copy.
const MOST_BYTES: usize = 16 << 20;

/// An accumulator of `<ucl/scatter.h>` starts with so many words that kernels read, also in a copy.
const SETTINGS: usize = 2;

/// C++ that tells [`parameters`] which of a kernel's parameters it only adds to.
pub(crate) fn declare(symbol: &str, mask: u64) -> String {
    format!("UCL_HOST_EXPORT const unsigned long long ucl_sums_{symbol} = {mask}u;\n")
}

/// The index and the element type of each parameter that a kernel only adds to.
pub(crate) fn parameters(library: &Library, signature: &Signature) -> Vec<(usize, Scalar)> {
    let name = format!("ucl_sums_{}", signature.symbol);
    // SAFETY: `declare` gives the symbol this type.
    let mask = unsafe { library.get::<*const u64>(name.as_str()).map_or(0, |mask| **mask) };
    let summed = signature.parameters.iter().zip(0..64).filter(|(_, bit)| mask >> bit & 1 == 1);
    summed
        .filter_map(|(parameter, index)| match parameter.data {
            DataType::Number { scalar, .. } if scalar.size() >= 4 => Some((index, scalar)),
            _ => None,
        })
        .collect()
}

struct Sum {
    parameter: usize,
    scalar: Scalar,
    buffer: Range<usize>,
    copy: Vec<u64>,
    /// What the copy started with, where that was not nothing.
    settings: Vec<u64>,
    /// The copy's address plus 1, by which `ucl_atomic_sum` knows that no other thread adds to it.
    marked: usize,
}

/// Dropping it adds the copies to their buffers.
pub(crate) struct Sums {
    sums: Vec<Sum>,
    arguments: Vec<*mut c_void>,
}

impl Sums {
    /// For a thread that expects so many `items`. It is `None` if no copy is worth making.
    ///
    /// # Safety
    /// The launch is fit for `Queue::submit`, and lasts as long as the result.
    pub unsafe fn new(
        summed: &[(usize, Scalar)],
        launch: &Launch<'_>,
        arguments: &[*mut c_void],
        items: usize,
    ) -> Option<Self> {
        if summed.is_empty() || items < LEAST_ITEMS {
            return None;
        }
        let copy = |&(parameter, scalar): &(usize, Scalar)| {
            let buffer = addresses(&launch.arguments[parameter])?;
            let most = items.saturating_mul(scalar.size()).min(MOST_BYTES);
            // Through another argument, the kernel could look at the sums.
            let mut all = launch.arguments.iter().enumerate();
            let is_seen = all.any(|(other, argument)| {
                let meets = |it: Range<usize>| it.start < buffer.end && buffer.start < it.end;
                other != parameter && addresses(argument).is_some_and(meets)
            });
            (buffer.len() <= most && !is_seen).then(|| {
                let mut copy = vec![nothing(scalar); buffer.len().div_ceil(8)];
                let words = buffer.clone().step_by(8).take(if scalar == Scalar::I64 {
                    SETTINGS
                } else {
                    0
                });
                let read = |at| {
                    // SAFETY: they are elements of the buffer, which the launch changes only atomically.
                    unsafe { AtomicU64::from_ptr(with_exposed_provenance_mut(at)) }.load(Relaxed)
                };
                let settings = Vec::from_iter(words.map(read));
                copy[..settings.len()].copy_from_slice(&settings);
                let marked = copy.as_mut_ptr().expose_provenance() + 1;
                Sum { parameter, scalar, buffer, copy, settings, marked }
            })
        };
        let mut sums: Vec<Sum> = summed.iter().filter_map(copy).collect();
        let mut arguments = arguments.to_vec();
        for sum in &mut sums {
            arguments[sum.parameter] = (&raw mut sum.marked).cast();
        }
        (!sums.is_empty()).then_some(Self { sums, arguments })
    }

    /// The launch's arguments, with the copies in the buffers' places.
    pub fn arguments(&self) -> &[*mut c_void] {
        &self.arguments
    }
}

impl Drop for Sums {
    fn drop(&mut self) {
        macro_rules! merge {
            ($sum:ident, $bits:ty, $atomic:ty, $add:expr) => {{
                // SAFETY: any bits are an integer, and none needs more alignment than the copy has.
                let parts = unsafe { $sum.copy.align_to::<$bits>() }.1;
                let nothing = nothing($sum.scalar) as $bits;
                for (address, &part) in $sum.buffer.clone().step_by(size_of::<$bits>()).zip(parts) {
                    if part != nothing {
                        // SAFETY: it is an element of the buffer, which the launch changes only atomically.
                        let total = unsafe { <$atomic>::from_ptr(with_exposed_provenance_mut(address)) };
                        let _ = total.fetch_update(Relaxed, Relaxed, |old| Some($add(old, part)));
                    }
                }
            }};
        }
        let floats = |a, b| (f32::from_bits(a) + f32::from_bits(b)).to_bits();
        let doubles = |a, b| (f64::from_bits(a) + f64::from_bits(b)).to_bits();
        for sum in &mut self.sums {
            for (word, setting) in sum.copy.iter_mut().zip(&sum.settings) {
                *word = word.wrapping_sub(*setting);
            }
            match sum.scalar {
                Scalar::F32 => merge!(sum, u32, AtomicU32, floats),
                Scalar::F64 => merge!(sum, u64, AtomicU64, doubles),
                Scalar::I32 | Scalar::U32 => merge!(sum, u32, AtomicU32, u32::wrapping_add),
                _ => merge!(sum, u64, AtomicU64, u64::wrapping_add),
            }
        }
    }
}

/// Eight bytes of the value that changes no sum, which for floating-point numbers is -0.
fn nothing(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::F32 => 1 << 63 | 1 << 31,
        Scalar::F64 => 1 << 63,
        _ => 0,
    }
}

/// The memory that a kernel can reach through `argument`.
fn addresses(argument: &Argument<'_>) -> Option<Range<usize>> {
    match *argument {
        Argument::Memory { buffer, offset, bytes } => {
            Some(buffer.handle() + offset..buffer.handle() + offset + bytes)
        }
        _ => None,
    }
}

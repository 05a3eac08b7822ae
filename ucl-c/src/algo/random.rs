//! Filling buffers with random numbers.

use ucl::algo::dynamic::{self, Distribution};

use crate::buffer::ucl_buffer;
use crate::handle::{get, make};
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::target::{submit, ucl_target};

/// A generator of random numbers: a buffer of these three UCL_U64. Each fill moves its position on,
/// and so does each replay of a graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_random_new(
    queue: *mut ucl_queue,
    seed: u64,
    stream: u64,
    position: u64,
    generator: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(generator, || Ok(ucl_buffer(get(queue)?.0.upload(&[seed, stream, position])?.into())))
}

unsafe fn fill(
    target: *mut ucl_target,
    generator: *mut ucl_buffer,
    x: *mut ucl_buffer,
    from: Distribution,
) -> ucl_status {
    call(|| submit!(target, |on| dynamic::random(on, &get(generator)?.0, &get(x)?.0, from)))
}

/// Fills a buffer with random integers of the whole range of their type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_random_bits(
    target: *mut ucl_target,
    generator: *mut ucl_buffer,
    x: *mut ucl_buffer,
) -> ucl_status {
    fill(target, generator, x, Distribution::Bits)
}

/// The same with integers from `least` up to and with `greatest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_random_integers(
    target: *mut ucl_target,
    generator: *mut ucl_buffer,
    x: *mut ucl_buffer,
    least: i64,
    greatest: i64,
) -> ucl_status {
    let (least, greatest) = (least.into(), greatest.into());
    fill(target, generator, x, Distribution::Integers { least, greatest })
}

/// The same with floats from `low` to just below `high`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_random_uniform(
    target: *mut ucl_target,
    generator: *mut ucl_buffer,
    x: *mut ucl_buffer,
    low: f64,
    high: f64,
) -> ucl_status {
    fill(target, generator, x, Distribution::Uniform { low, high })
}

/// The same with normal floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_random_normal(
    target: *mut ucl_target,
    generator: *mut ucl_buffer,
    x: *mut ucl_buffer,
    mean: f64,
    deviation: f64,
) -> ucl_status {
    fill(target, generator, x, Distribution::Normal { mean, deviation })
}

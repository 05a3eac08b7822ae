//! Map, reduce, scan and compaction, for any length on any device.
//!
//! The functions are safe. [`Map`], [`Reduce`], [`Scan`] and [`Compact`] take your own expressions
//! in the portable language, so running them is `unsafe`. All are built for a device when it first
//! runs them, and stay built until it closes.
//!
//! An integer result that does not fit its type is an error. Where a call does not wait, the error
//! comes from the next wait, and from each read of the result.
//!
//! ```
//! use ucl::algo::{self, Map};
//!
//! let queue = ucl::open_default()?.queue()?;
//! let x = queue.upload(&[1.0_f32, 2.0, 3.0])?;
//! let mut y = queue.upload(&[10.0_f32, 20.0, 30.0])?;
//!
//! let axpy = Map::new("a, x, y", "y += a * x");
//! // SAFETY: the code touches only its own elements.
//! unsafe { axpy.run(&queue, (2.0_f32, &x, &mut y))? };
//! assert_eq!(algo::sum(&queue, &y)?, 72.0);
//! # Ok::<(), ucl::Error>(())
//! ```

mod algorithm;
mod axis;
mod built_in;
mod by_key;
mod call;
mod check;
mod column;
mod compact;
pub mod dynamic;
mod fault;
mod fixed;
mod function;
mod generate;
mod histogram;
mod indexing;
mod map;
mod operand;
mod operator;
mod random;
mod reduce;
mod reproducible;
mod scan;
mod scatter_add;
mod segments;
mod sort;
mod streams;
mod sums;
mod text;
mod tiling;
mod usage;

pub use axis::{Axis, reduce_axis};
pub use built_in::*;
pub use by_key::{reduce_by_key, reduce_by_key_into, unique, unique_into};
pub use compact::Compact;
pub use histogram::{Bins, histogram, weighted_histogram};
pub use indexing::{gather, lower_bound, scatter, upper_bound};
pub use map::Map;
pub use operator::{Integer, Lanewise, Number, Op, Operator, Real, SumWords};
pub use random::Random;
pub use reduce::Reduce;
pub use reproducible::{reproducible_sum, reproducible_sum_into, round_sum_words, sum_words};
pub use scan::Scan;
pub use scatter_add::{Accumulator, scatter_add};
pub use segments::{exclusive_scan_segments, inclusive_scan_segments, reduce_segments};
pub use sort::{Sort, argsort, sort, sort_pairs};
pub use sums::*;

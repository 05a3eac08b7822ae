//! A stable radix sort. `program.cl` describes the kernels.

pub(super) mod dynamic;
mod order;
mod passes;
mod plan;
mod request;
mod typed;

pub use order::Sort;
pub use typed::*;

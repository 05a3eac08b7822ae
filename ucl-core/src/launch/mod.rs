//! What a launch takes, and its checks. A queue or a graph submits the result.

mod argument;
mod bound;
mod dynamic;
mod matching;
mod prepare;
mod shape;

pub use argument::{Arg, Args, Local, Null};
pub(crate) use argument::{Pass, PassAll, Passed, pass_memory};
pub use bound::BoundKernel;
pub use dynamic::DynArg;
pub(crate) use matching::position;
pub(crate) use prepare::{pointer_to, prepare};
pub use shape::{Extent, Shape};

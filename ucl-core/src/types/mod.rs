//! What Rust's types are to a kernel.

mod accepted;
mod cast;
#[doc(hidden)]
pub mod description;
mod dynamic;
mod element;
mod number;
pub mod vector;

pub(crate) use accepted::{Accepted, compare_fields};
pub use cast::CastTo;
pub use dynamic::DynType;
pub use element::Cast;
pub(crate) use element::{Element, MOST_ALIGNMENT, Origin, require_storable};
pub use number::data_type;

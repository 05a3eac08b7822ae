//! The data that a command passes to a kernel and gets back. Nothing here knows a device.

mod argument;
mod array;
mod dtype;
mod image;
mod list;
mod literal;
mod npy;
mod number;
mod records;

pub use argument::{Argument, Elements, file_of, parse_all};
pub use array::Array;
pub use image::Image;
pub use npy::write;
pub use number::{Number, is_number};
pub use records::{Value, numbers};

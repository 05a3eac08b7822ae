//! The data that a command passes to a kernel and gets back. Nothing here knows a device.

mod argument;
mod file;
mod image;
mod list;
mod names;
mod number;
mod records;

pub use argument::{Argument, Elements, input_of, parse_all};
pub use file::{Input, ends_with};
pub use image::Image;
pub use names::{assign, name_of, position_of};
pub use number::is_number;
pub use records::{Value, numbers};

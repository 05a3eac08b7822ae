//! How elements are moved, filled and converted.

mod commands;
mod conversion;
mod pieces;
mod staged;
mod stores;
mod submit;
mod task;

pub(crate) use commands::{
    Emit, copy_commands, copy_label, fill_commands, host_copy, require_matching_shapes,
    require_same_shape,
};
pub(crate) use conversion::{Conversion, HostRows};
pub(crate) use pieces::Pieces;
pub(crate) use staged::{stage_in, stage_out};
pub(crate) use submit::submit;

//! From sources to a binary, with no device: what a build is told, the cache, and the stored form.

mod artifact;
mod cache;
mod container;
mod digest;
mod job;
mod key;
mod macro_value;
mod pack;
mod recipe;

pub(crate) use artifact::Artifact;
pub use cache::{Cache, CacheUsage};
pub(crate) use container::{Container, is_container};
pub(crate) use digest::{Requirement, checked_recipe, digest};
pub(crate) use job::{Job, is_checkable, recover_fields, without_device};
pub use macro_value::{MacroValue, plain_value};
pub(crate) use pack::{packed, with_relative_code};
pub use recipe::Language;
pub(crate) use recipe::{Recipe, read_file};

//! Buffers, matrices, views and images. A queue makes them, and moves their elements.
//!
//! Each is a typed name for a [`Region`] of an [`Allocation`], which holds a block of the pool.

mod allocation;
mod buffer;
mod dynamic;
mod foreign;
mod guard;
mod image;
pub mod location;
mod marks;
mod matrix;
mod matrix_view;
mod region;
mod traits;
mod view;

pub(crate) use allocation::{Allocation, Owner};
pub use buffer::{Buffer, Managed, Pinned};
pub use dynamic::{DynBuffer, DynGuard, DynImage};
pub(crate) use guard::HostAccess;
pub use guard::{ReadGuard, WriteGuard};
pub use image::{Addressing, Image, Sampler, Texture};
pub(crate) use image::{Texels, require_texel_count};
pub use matrix::{Matrix, PinnedMatrix};
pub use matrix_view::{MatrixView, MatrixViewMut};
pub(crate) use region::{HasRegion, HeldRegion, Layout, Region, flatten, in_bytes, within};
pub use traits::{Memory, MemoryMut};
pub use view::{View, ViewMut};

//! NumPy's `.npy` and `.npz` files, for results and checkpoints. It needs the feature `npy`.
//!
//! ```
//! use ucl::npy::{Archive, Data, NewArchive};
//!
//! let queue = ucl::open_default()?.queue()?;
//! let x = queue.upload(&[1.5_f32, 2.5])?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("state.npz");
//!
//! let mut checkpoint = NewArchive::create(&path)?;
//! checkpoint.add("x", Data::device(&queue, &x))?;
//! checkpoint.add("step", Data::value(&100_u64))?;
//! checkpoint.finish()?; // Only now does it replace the last one.
//!
//! let checkpoint = Archive::open(&path)?;
//! let x = checkpoint.get("x")?.load::<f32>(&queue)?;
//! assert_eq!(queue.download(&x)?, [1.5, 2.5]);
//! assert_eq!(checkpoint.get("step")?.value::<u64>()?, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod data;
mod header;
mod inflate;
mod literal;
mod new_archive;
mod order;
mod pieces;
mod refusal;
mod stored;

// The command makes its arguments with these. They may change in any release.
#[doc(hidden)]
pub mod array;
#[doc(hidden)]
pub mod dtype;
#[doc(hidden)]
pub mod fields;
#[doc(hidden)]
pub mod number;

pub use archive::Archive;
pub use data::{Data, NPY, save};
pub use new_archive::{NPZ, NewArchive};
pub use pieces::Shaped;
pub use stored::{Stored, open};

//! ucl across MPI ranks: a device for each rank, messages of device memory, and halo exchanges.
//!
//! ```no_run
//! use ucl_mpi::{Cluster, Operation};
//!
//! let universe = ucl_mpi::initialize()?;
//! let cluster = Cluster::open_default(&universe.world())?;
//! let (rank, ranks, queue) = (cluster.rank(), cluster.size(), cluster.device().queue()?);
//!
//! let (mine, mut theirs) = (queue.upload(&[rank; 4])?, queue.zeros::<i32>(4)?);
//! let (right, left) = ((rank + 1) % ranks, (rank + ranks - 1) % ranks);
//! cluster.exchange().send(&mine, right).receive(&mut theirs, left).run()?;
//! cluster.all_reduce(&mut theirs, Operation::Max)?;
//! assert_eq!(queue.download(&theirs)?, [ranks - 1; 4]);
//! # Ok::<(), ucl::Error>(())
//! ```
//!
//! A CUDA-aware MPI gets device memory, and any other gets pinned host memory: see [`Route`].

mod carry;
mod cluster;
mod combine;
mod exchange;
mod fields;
mod lifetime;
mod placement;
mod plan;
mod reduce;
mod route;
mod staging;

pub use cluster::Cluster;
pub use combine::Operation;
pub use exchange::Exchange;
pub use lifetime::{initialize, initialize_for};
pub use mpi;
pub use reduce::Number;
pub use route::Route;

/// The manual's examples that need this crate.
#[cfg(doctest)]
#[doc = include_str!("../../docs/clusters.md")]
struct Clusters;

//! A group of ranks, each with its device.

use std::fmt;
use std::mem::ManuallyDrop;

use mpi::Rank;
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use ucl::{Device, Error, ErrorKind, Result};

use crate::lifetime::{require_running, require_threads};
use crate::placement;
use crate::plan::failure_of;
use crate::route::{self, Route};
use crate::staging::Staging;

/// This rank's part in a group of ranks: its device, and its messages to the others.
///
/// Transfers run on a queue of their own, in order with all other work on the same memory. They
/// use a copy of the communicator, so they never meet the program's own messages.
pub struct Cluster {
    communicator: ManuallyDrop<SimpleCommunicator>,
    rank: Rank,
    size: Rank,
    pub(crate) staging: Staging,
}

impl Cluster {
    /// Opens a device as [`Cluster::open`] does, by the name in `UCL_DEVICE`, or else `best`.
    pub fn open_default(ranks: &impl Communicator) -> Result<Self> {
        Self::open(ranks, "default")
    }

    /// Opens a device for each of `ranks`, which all call this. If one cannot, all get an error.
    ///
    /// For `best` or a backend, the ranks of a node take [`ucl::devices_like`] in turn, and share
    /// them if there are too few. So do ranks in different communicators. An id such as `cuda:1`
    /// means that very device.
    pub fn open(ranks: &impl Communicator, name: &str) -> Result<Self> {
        Self::join(ranks, |ranks| {
            ucl::open(&ucl::device_for_rank(name, &placement::node_ranks(ranks))?.id)
        })
    }

    /// Uses a device that the program has chosen. All of `ranks` call this.
    pub fn with_device(ranks: &impl Communicator, device: &Device) -> Result<Self> {
        Self::join(ranks, |_| Ok(device.clone()))
    }

    fn join(
        ranks: &impl Communicator,
        open: impl FnOnce(&SimpleCommunicator) -> Result<Device>,
    ) -> Result<Self> {
        require_running()?;
        require_threads()?;
        if ranks.test_inter() {
            let message = "a cluster cannot use an inter-communicator; merge it first";
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        let ranks = ranks.duplicate();
        let prepare = |device| Ok((Staging::new(&device)?, Route::from_environment()?));
        let (staging, demand) = agree(&ranks, open(&ranks).and_then(prepare))?;
        let (rank, size) = (ranks.rank(), ranks.size());
        let mut cluster = Self { communicator: ManuallyDrop::new(ranks), rank, size, staging };
        // The host's memory gains nothing by going directly.
        let is_cuda = cluster.device().info().backend() == "cuda";
        let usual = if is_cuda { Route::Direct } else { Route::Staged };
        let routed = cluster.set_route(demand.unwrap_or(usual));
        let insisted =
            routed.or_else(|why| demand.map_or(Ok(()), |_| Err(why.about("UCL_MPI_ROUTE"))));
        cluster.agree(insisted).map(|()| cluster)
    }

    /// How messages reach MPI. Unless `UCL_MPI_ROUTE` names one, it starts as `Direct` on CUDA if
    /// every rank's MPI says that it takes device memory, and otherwise as `Staged`.
    pub fn route(&self) -> Route {
        self.staging.route()
    }

    /// Chooses the route of later messages. All ranks call this. If one's MPI is not known to take
    /// its device's memory, all get an error that says why, and nothing changes.
    pub fn set_route(&mut self, route: Route) -> Result<()> {
        require_running()?;
        let lending = (route == Route::Direct).then(|| route::lending_queue(self.device()));
        self.staging.lending = self.agree(lending.transpose())?;
        self.staging.forget_spares();
        Ok(())
    }

    /// This rank's device.
    pub fn device(&self) -> &Device {
        self.staging.device()
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> Rank {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> Rank {
        self.size
    }

    /// Gives `outcome` if every rank's is `Ok`, and otherwise an error on all of them, so that none
    /// is left waiting for a rank that has given up. All ranks call this.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        agree(self.communicator()?, outcome)
    }

    pub(crate) fn communicator(&self) -> Result<&SimpleCommunicator> {
        require_running().map(|()| &*self.communicator)
    }
}

fn agree<T>(ranks: &SimpleCommunicator, outcome: Result<T>) -> Result<T> {
    let (mine, mut first) = (if outcome.is_ok() { Rank::MAX } else { ranks.rank() }, 0);
    ranks.all_reduce_into(&mine, &mut first, SystemOperation::min());
    if first == Rank::MAX {
        return outcome;
    }
    let mut reason = outcome.as_ref().err().map(Error::to_string).unwrap_or_default().into_bytes();
    let (teller, mut len) = (ranks.process_at_rank(first), reason.len());
    teller.broadcast_into(&mut len);
    reason.resize(len, 0);
    teller.broadcast_into(&mut reason[..]);
    outcome.and(Err(failure_of(first, &String::from_utf8_lossy(&reason))))
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if require_running().is_ok() {
            // SAFETY: nothing uses it after this.
            unsafe { ManuallyDrop::drop(&mut self.communicator) }
        }
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {} on {}, {}", self.rank, self.size, self.device(), self.route())
    }
}

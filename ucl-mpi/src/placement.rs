//! The numbers of a communicator's ranks on their node.

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

/// The number on this node, among all of the job's ranks there, of each of `ranks` that is on it,
/// up to and with this one. All of `ranks` call this.
///
/// MPI could tell that number only if the whole job called, which a part of it cannot ask for.
pub fn node_ranks(ranks: &SimpleCommunicator) -> Vec<usize> {
    // Launchers number a node's ranks one after another unless they are told otherwise.
    let mine: usize =
        ucl::node_rank().unwrap_or_else(|| SimpleCommunicator::world().rank() as usize);
    let node = ranks.split_shared(0);
    let mut all = vec![0; node.size() as usize];
    node.all_gather_into(&mine, &mut all[..]);
    all.truncate(node.rank() as usize + 1);
    all
}

//! Which of a node's devices each of a job's ranks takes.

use crate::{DeviceInfo, Error, ErrorKind, Result, devices_like};

/// Where launchers put a process's number on its node. Slurm's is last, as the processes that
/// `mpirun` starts within a job all inherit one value of it.
const NODE_RANK_VARIABLES: [&str; 6] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "PALS_LOCAL_RANKID",
    "FLUX_TASK_LOCAL_ID",
    "SLURM_LOCALID",
];

/// This process's number among its job's ranks on this node, if its launcher states it.
pub fn node_rank() -> Option<usize> {
    NODE_RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

/// The one of [`devices_like`] that is for the last of `node_ranks`: the [`node_rank`]s of a group's
/// members on this node, up to and with the caller.
///
/// Each takes that of its own number, which spreads groups that know nothing of each other, or the
/// next that fewer of its own group have taken.
pub fn device_for_rank(name: &str, node_ranks: &[usize]) -> Result<DeviceInfo> {
    let mut devices = devices_like(name)?;
    let (count, mut taken) = (devices.len(), None);
    let mut users = vec![0_usize; count];
    for rank in node_ranks {
        let from_own = (0..count).map(|step| (rank % count + step) % count);
        taken = from_own.min_by_key(|&index| users[index]);
        taken.inspect(|&index| users[index] += 1);
    }
    let none = || Error::new(ErrorKind::Invalid, "there is no rank, or no device for it");
    taken.map(|index| devices.swap_remove(index)).ok_or_else(none)
}

//! Which memory MPI gets, and from which threads.

use ucl::{Error, ErrorKind, Result, Settings, Submit};
use ucl_mpi::mpi::topology::SimpleCommunicator;
use ucl_mpi::{Cluster, Route};

use crate::assert_fails;

pub fn direct_route_copies_nothing_or_says_why_not(usual: &Cluster) -> Result<()> {
    let device = ucl::open_with(&usual.device().info().id, Settings::plain())?;
    let mut cluster = Cluster::with_device(&SimpleCommunicator::world(), &device)?;
    let (queue, rank, chosen) = (device.queue()?, cluster.rank(), cluster.route());
    if let Err(why) = cluster.set_route(Route::Direct) {
        assert_fails(Err::<(), _>(why), ErrorKind::Unsupported, "MPI cannot take the memory of");
        assert_eq!([chosen, cluster.route()], [Route::Staged; 2]);
        assert_ne!(device.info().backend(), "host");
        return Ok(());
    }
    assert_eq!(chosen == Route::Direct, device.info().backend() == "cuda");
    let (mut mine, mut theirs) = (queue.zeros::<i32>(999)?, queue.zeros::<i32>(999)?);
    queue.fill(&mut mine, rank + 1)?;
    cluster.exchange().send(&mine, 1 - rank).receive(&mut theirs, 1 - rank).run()?;
    assert_eq!(device.pinned_pool().usage().peak, 0);
    assert_eq!(device.pool().usage().peak, 2 * 4096, "nothing was copied");
    assert_eq!(queue.download(&theirs)?, [2 - rank; 999]);

    // The two ends of a message may differ.
    cluster.set_route([Route::Direct, Route::Staged][rank as usize])?;
    cluster.exchange().send(&theirs, 1 - rank).receive(&mut mine, 1 - rank).run()?;
    assert_eq!(queue.download(&mine)?, [rank + 1; 999]);
    Ok(())
}

pub fn spoiled_data_is_not_sent_and_harms_no_later_message(cluster: &Cluster) -> Result<()> {
    let (queue, rank) = (cluster.device().queue()?, cluster.rank());
    let mut x = queue.upload(&[rank; 5])?;
    if rank == 0 {
        queue.fail_if_set(&queue.upload(&[1_u32])?, &mut x, Error::user("it diverged"))?;
        assert_fails(cluster.send(&x, 1), ErrorKind::User, "it diverged");
        _ = queue.finish();
        cluster.receive(&mut x, 1)?;
        assert_eq!(queue.download(&x)?, [7; 5]);
        return Ok(());
    }
    assert_fails(cluster.receive(&mut x, 0), ErrorKind::Fault, "rank 0 failed");
    cluster.send(&queue.upload(&[7; 5])?, 0)
}

pub fn only_the_thread_that_started_mpi_makes_a_cluster(_: &Cluster) -> Result<()> {
    let open = || Cluster::open_default(&SimpleCommunicator::world()).map(drop);
    assert_fails(
        std::thread::spawn(open).join().unwrap(),
        ErrorKind::Unsupported,
        "only the thread",
    );
    assert_fails(ucl_mpi::initialize().map(drop), ErrorKind::Invalid, "only once");
    Ok(())
}

/// MPI was started with no level of threads for this.
pub fn mpi_for_one_thread_is_refused() {
    let opened = Cluster::open_default(&SimpleCommunicator::world());
    assert_fails(opened, ErrorKind::Unsupported, "MPI_THREAD_SINGLE");
}

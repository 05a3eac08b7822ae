//! A driver that fails part of the way through a transfer.

use ucl::{ErrorKind, Result, Settings};
use ucl_mpi::mpi::topology::SimpleCommunicator;
use ucl_mpi::{Cluster, Operation, Route};
use ucl_test::wrap::{Bare, Failing};

/// Fails each of rank 0's driver calls in turn, with messages of two chunks.
pub fn failed_driver_call_gives_no_hang_and_no_wrong_data(sound: &Cluster) -> Result<()> {
    let failing = Failing::new(&Bare::open(&sound.device().info().id)?);
    let (rank, peer, len) = (sound.rank(), 1 - sound.rank(), (1 << 20) + 9);
    for reduces in [false, true] {
        let mut errors = 0;
        for passes in 0.. {
            let device = failing.bare().device(Settings::plain());
            let mut cluster = Cluster::with_device(&SimpleCommunicator::world(), &device)?;
            cluster.set_route(sound.route())?;
            let (queue, value) = (device.queue()?, |rank| 2 * passes as i32 + rank + 1);
            let (mut mine, mut theirs) = (queue.zeros::<i32>(len)?, queue.zeros::<i32>(len)?);
            queue.fill(&mut mine, value(rank))?;
            if rank == 0 {
                failing.fail_call(passes, ErrorKind::Driver);
            }
            let (outcome, result, expected) = if reduces {
                (cluster.all_reduce(&mut mine, Operation::Sum), &mine, value(0) + value(1))
            } else {
                let exchange = cluster.exchange().send(&mine, peer).receive(&mut theirs, peer);
                (exchange.run(), &theirs, value(peer))
            };
            let failed = failing.disarm();
            match outcome.and_then(|()| queue.download(result)) {
                Ok(found) => assert!(found == vec![expected; len], "call {passes}: {failed:?}"),
                Err(_) => errors += 1,
            }
            let mut goes_on = sound.device().default_queue()?.pinned::<u8>(1)?;
            goes_on.host_mut()?[0] = failed.is_some().into();
            sound.all_reduce(&mut goes_on, Operation::Max)?;
            if goes_on.host()?[0] == 0 {
                break;
            }
        }
        // Lent memory needs only one wait, and what cannot be lent is copied instead.
        let least = if sound.route() == Route::Direct && !reduces { 1 } else { 2 };
        assert!(errors >= least, "rank {rank} saw {errors} errors");
    }
    Ok(())
}

//! Times a halo exchange around a ring of ranks by each route: `mpirun -n 2 halo [DEVICE]`.

use std::time::Instant;

use anyhow::{Result, ensure};
use ucl_mpi::mpi::traits::Communicator;
use ucl_mpi::{Cluster, Route};

const ROUNDS: usize = 11;

fn main() -> Result<()> {
    let name = std::env::args().nth(1).unwrap_or("default".into());
    let universe = ucl_mpi::initialize_for(&name)?;
    let world = universe.world();
    if let Err(error) = compare(&world, &name) {
        eprintln!("error on rank {}: {error:#}", world.rank());
        world.abort(1);
    }
    Ok(())
}

fn compare(world: &impl Communicator, name: &str) -> Result<()> {
    let mut cluster = Cluster::open(world, name)?;
    let is_first = cluster.rank() == 0;
    let say = |line: String| is_first.then(|| println!("-- {line}"));
    say(format!("{cluster:?}"));
    for route in [Route::Staged, Route::Direct] {
        if let Err(why) = cluster.set_route(route) {
            say(format!("{route}: {why}"));
            continue;
        }
        for kib in [4, 64, 1024, 16384] {
            let seconds = median_seconds(&cluster, kib * 1024 / size_of::<i32>())?;
            say(format!("{route}: two halos of {kib:5} KiB in {:8.1} µs", seconds * 1e6));
        }
    }
    Ok(())
}

/// From the call until both halos are on the device. Every round's are checked.
fn median_seconds(cluster: &Cluster, len: usize) -> Result<f64> {
    let (device, rank, ranks) = (cluster.device(), cluster.rank(), cluster.size());
    let (queue, left, right) = (device.queue()?, (rank + ranks - 1) % ranks, (rank + 1) % ranks);
    let [mut west, mut east] = [queue.zeros::<i32>(len)?, queue.zeros(len)?];
    let (mut edges, mut times) = (queue.matrix::<i32>(2, len)?, Vec::new());
    for round in 0..ROUNDS as i32 {
        let value = |rank: i32, side: i32| 2 * (round * ranks + rank) + side + 1;
        queue.fill(&mut edges.row_mut(0)?, value(rank, 0))?;
        queue.fill(&mut edges.row_mut(1)?, value(rank, 1))?;
        cluster.agree(device.finish())?;
        let began = Instant::now();
        (cluster.exchange())
            .send(&edges.row(0)?, left)
            .receive(&mut east, right)
            .send(&edges.row(1)?, right)
            .receive(&mut west, left)
            .run()?;
        device.finish()?;
        times.push(began.elapsed().as_secs_f64());
        cluster.agree(Ok(()))?;
        for (halo, expected) in [(&east, value(right, 0)), (&west, value(left, 1))] {
            ensure!(queue.download(halo)? == [expected].repeat(len), "a halo is wrong");
        }
    }
    times.sort_by(f64::total_cmp);
    Ok(times[ROUNDS / 2])
}

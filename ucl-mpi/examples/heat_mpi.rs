//! The `heat` example across ranks: `mpirun -n 4 target/release/examples/heat_mpi`.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use ucl_examples::heat::options::{self, Options};
use ucl_examples::heat::{scene, stencil::Stencil, strips};
use ucl_mpi::Cluster;
use ucl_mpi::mpi::traits::Communicator;

fn main() -> Result<()> {
    let options = Options::parse();
    let universe = ucl_mpi::initialize_for(&options.device)?;
    let world = universe.world();
    if let Err(error) = simulate(&world, &options) {
        // One write, so that the ranks' lines do not mix.
        let line = format!("error on rank {}: {error:#}\n", world.rank());
        eprint!("{line}");
        // Returning would wait for the other ranks, which may be waiting for this one.
        world.abort(1);
    }
    Ok(())
}

fn simulate(world: &impl Communicator, options: &Options) -> Result<()> {
    let &Options { width, height, steps, .. } = options;
    let cluster = Cluster::open(world, &options.device)?;
    let (rank, ranks) = (cluster.rank(), cluster.size());
    ensure!(height >= ranks as usize, "{ranks} ranks need a height of {ranks} or more");
    if rank == 0 {
        options::PICTURE.check(&options.output)?;
    }
    let strip = scene::lettered(width, height, strips::rows_of(&cluster, rank, height));
    let stencil = cluster.agree(cluster.device().queue().and_then(Stencil::new))?;

    let bar = (rank == 0).then(|| ucl_examples::progress_bar(steps as u64));
    let show = |done| bar.iter().for_each(|bar| bar.set_position(done as u64));
    let began = Instant::now();
    let whole = strips::run(&cluster, &stencil, (&strip, height), steps, show)?;
    bar.inspect(|bar| bar.finish_and_clear());
    let place = format!("{ranks} x {} ({})", cluster.device().info().name, cluster.route());
    whole.map_or(Ok(()), |whole| options.report(&whole, &place, began.elapsed()))
}

//! Monte Carlo transport of light through a cloudy sphere. However strongly the cloud scatters, the
//! mean path in it is four times its volume over its surface, which the example checks. Its one
//! argument is the number of photons in a batch.

use anyhow::{Result, ensure};
use ucl::algo::{Operator, Random, Reduce};
use ucl::{Queue, Source};

/// For a radius of 1.
const EXACT: f64 = 4.0 / 3.0;

/// Their scatter gives the error of the mean.
const BATCHES: usize = 32;

/// The mean path, and its standard error, from batches of so many `photons`.
fn mean_path(queue: &Queue, free_path: f32, photons: usize) -> Result<(f64, f64)> {
    let code = "path = path_length(seed[0], i, free_path)";
    let walk = Reduce::<f32>::new("seed[], free_path, path", code, Operator::reproducible_sum())
        .with(Source::from_text(include_str!("../kernels/photons.cl")));
    let (mut random, mut seed) = (Random::new(queue, 2024)?, queue.zeros::<u64>(1)?);
    let (mut paths, mut total) = (queue.zeros::<f32>(photons)?, queue.zeros(1)?);

    // Each replay draws a new seed, of which each photon has a stream.
    let batch = queue.device().graph();
    random.integers(&batch, &mut seed, ..)?;
    // SAFETY: the code reads the one seed, and writes its own element.
    unsafe { walk.run_into(&batch, (&seed, free_path, &mut paths), &mut total)? };

    let mut means = [0.0; BATCHES];
    for mean in &mut means {
        queue.replay(&batch)?;
        *mean = f64::from(queue.download(&total)?[0]) / photons as f64;
    }
    let mean = means.iter().sum::<f64>() / BATCHES as f64;
    let variance = means.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (BATCHES - 1) as f64;
    Ok((mean, (variance / BATCHES as f64).sqrt()))
}

fn simulate_and_check(photons: usize) -> Result<()> {
    let queue = ucl::open_default()?.queue()?;
    println!("{} photons on {}; the exact mean is {EXACT:.5}", BATCHES * photons, queue.device());
    for free_path in [10.0, 1.0, 0.1] {
        let (mean, error) = mean_path(&queue, free_path, photons)?;
        println!("free path {free_path:4}: mean path {mean:.5} ± {error:.5}");
        let is_precise = error < (photons as f64).powf(-0.5);
        ensure!(is_precise && (mean - EXACT).abs() < 5.0 * error, "that is too far off");
    }
    Ok(())
}

fn main() -> Result<()> {
    simulate_and_check(std::env::args().nth(1).map_or(Ok(1 << 20), |photons| photons.parse())?)
}

#[test]
fn mean_path_does_not_depend_on_the_scattering() -> Result<()> {
    simulate_and_check(1 << 14)
}

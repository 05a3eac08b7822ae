//! Solves Poisson's equation on a periodic grid, with Fourier transforms around a kernel.
//!
//! It solves -∇²u = f on [0, 2π)² for u = exp(sin x) sin 2y, and checks that the error falls faster
//! than any power of the spacing, down to rounding.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use ucl::fft::{Fft, Norm};
use ucl::{Kernel, Queue, Shape};

const SOURCE: &str = "
// The spectrum of a real field has only the modes with kx >= 0. Those with ky < 0 come last.
__kernel void invert_laplacian(__global double2 *modes, int columns, int rows) {
    int kx = get_global_id(0), row = get_global_id(1), width = columns / 2 + 1;
    if (kx >= width || row >= rows) return;
    double ky = 2 * row > rows ? row - rows : row;
    double k2 = (double)kx * kx + ky * ky;
    // The mean of u is free, and is set to zero. To scale here spares cuFFT a pass over the grid.
    modes[(size_t)row * width + kx] *= k2 > 0 ? 1 / (k2 * columns * rows) : 0.0;
}";

/// Rows, columns, and the error to stay below.
const GRIDS: [(usize, usize, f64); 4] =
    [(6, 8, 1e-2), (12, 17, 1e-7), (24, 32, 1e-12), (768, 1024, 1e-12)];

fn solution(x: f64, y: f64) -> f64 {
    x.sin().exp() * (2.0 * y).sin()
}

fn source_term(x: f64, y: f64) -> f64 {
    (4.0 + x.sin() - x.cos().powi(2)) * solution(x, y)
}

fn sample(rows: usize, columns: usize, field: fn(f64, f64) -> f64) -> Vec<f64> {
    let at = |index: usize, of: usize| TAU * index as f64 / of as f64;
    (0..rows * columns).map(|i| field(at(i % columns, columns), at(i / columns, rows))).collect()
}

fn solve(queue: &Queue, invert: &Kernel, rows: usize, columns: usize) -> Result<Vec<f64>> {
    let (fft, width) = (Fft::new([rows, columns]).norm(Norm::Unscaled), columns / 2 + 1);
    let mut field = queue.upload(&sample(rows, columns, source_term))?;
    let mut modes = queue.zeros::<[f64; 2]>(rows * width)?;
    fft.forward(queue, &field, &mut modes)?;
    let args = (&mut modes, columns as i32, rows as i32);
    // SAFETY: the kernel touches only that many modes.
    unsafe { queue.launch(invert, Shape::covering([width, rows]), args)? };
    fft.inverse(queue, &modes, &mut field)?;
    Ok(queue.download(&field)?)
}

fn solve_and_check(grids: &[(usize, usize, f64)]) -> Result<()> {
    let queue = ucl::open_default()?.queue()?;
    let invert = queue.device().program_from_text(SOURCE).build()?.kernel("invert_laplacian")?;
    println!("-∇²u = f on {}", queue.device());
    for &(rows, columns, tolerance) in grids {
        let u = solve(&queue, &invert, rows, columns)?;
        let errors =
            u.iter().zip(sample(rows, columns, solution)).map(|(u, exact)| (u - exact).abs());
        let error = errors.max_by(f64::total_cmp).unwrap_or(f64::NAN);
        let fft = Fft::new([rows, columns]).norm(Norm::Unscaled);
        let method = fft.plan(&queue, ucl::data_type::<f64>(), 1)?;
        println!("{columns:>5} x {rows:<4} largest error {error:.1e}, by {method}");
        ensure!(error < tolerance, "the error should be below {tolerance:e}");
    }
    Ok(())
}

fn main() -> Result<()> {
    solve_and_check(&GRIDS)
}

#[test]
fn error_falls_to_rounding() -> Result<()> {
    solve_and_check(&GRIDS[..3])
}

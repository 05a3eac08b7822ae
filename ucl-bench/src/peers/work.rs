//! The work that is the same for every peer: kernel sources, layouts and the solver's outer loop.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use ucl::{DeviceInfo, DeviceKind};

use ucl_examples::poisson::solver::{self, ITERATIONS_PER_GRAPH, Layout, REPLAYS_PER_LOOK};
use ucl_examples::poisson::sparse::Problem;

pub const ITERATIONS_PER_LOOK: usize = ITERATIONS_PER_GRAPH * REPLAYS_PER_LOOK;

pub const LAUNCH_CUDA: &str = include_str!("../../kernels/launch.cu");
pub const LAUNCH_OPENCL: &str = include_str!("../../kernels/launch.cl");

/// Makes a portable source fit for a peer's compiler.
pub type Adapter = fn(&str) -> String;

pub fn as_cuda(portable: &str) -> String {
    // No macro can tell a pointer to local memory, which CUDA does not mark, from that memory.
    let kernels = portable.replace("__local double *", "double *");
    [include_str!("../../kernels/peers/as_cuda.cu"), &kernels].concat()
}

pub fn as_opencl(portable: &str) -> String {
    [include_str!("../../kernels/peers/as_opencl.cl"), portable].concat()
}

/// A vector to add up, and how `kernels/peers/sum.cl` takes it.
pub struct Sum<'a> {
    pub values: &'a [u8],
    /// The bytes of an element: 4 for `f32`, or 8 for `f64`.
    pub width: usize,
    pub tiles: u32,
    pub block: usize,
    pub blocks: usize,
}

impl<'a> Sum<'a> {
    pub fn new<T: bytemuck::Pod>(device: &DeviceInfo, values: &'a [T]) -> Result<Self> {
        const BYTES_PER_ITEM: usize = 64;
        const BLOCKS_PER_UNIT: usize = 8;
        let block = if device.kind == DeviceKind::Gpu { 256 } else { 1 };
        let values = bytemuck::cast_slice(values);
        let tile = block * BYTES_PER_ITEM;
        ensure!(values.len().is_multiple_of(tile), "the vector is no whole number of tiles");
        let tiles = values.len() / tile;
        let blocks = tiles.min(BLOCKS_PER_UNIT * device.compute_units);
        Ok(Self { values, width: size_of::<T>(), tiles: tiles.try_into()?, block, blocks })
    }

    pub fn source(&self, adapt: Adapter) -> String {
        let (block, real) = (self.block, if self.width == 4 { "float" } else { "double" });
        let kernel = adapt(include_str!("../../kernels/peers/sum.cl"));
        format!("#define BLOCK {block}\n#define REAL {real}\n{kernel}")
    }
}

/// A linear system, and the layout with which ucl solves it.
pub struct System {
    pub problem: Problem,
    pub layout: Layout,
}

/// `kernels/cg.cl` for one compiler.
pub fn solver_source(adapt: Adapter, block: usize) -> String {
    format!("#define BLOCK {block}\n{}", adapt(solver::SOURCE))
}

impl System {
    pub fn poisson(device: &DeviceInfo, side: usize) -> Result<Self> {
        Ok(Self { problem: Problem::poisson(side)?, layout: Layout::new(device, side * side) })
    }

    /// The solver's `state` at the start, and the squared residual at which to stop. The host works
    /// them out while the uploads end, which costs a peer less than a round trip to the device.
    pub fn start(&self, tolerance: f64) -> ([f64; 4], f64) {
        let squares = |run: &[f64]| {
            let mut lanes = [0.0; 8];
            for values in run.chunks(lanes.len()) {
                lanes.iter_mut().zip(values).for_each(|(lane, value)| *lane += value * value);
            }
            lanes.iter().sum::<f64>()
        };
        let first: f64 = self.problem.right_side.par_chunks(1 << 16).map(squares).sum();
        ([first, 0.0, 0.0, 0.0], tolerance * tolerance * first)
    }

    /// Runs batches until the residual is at most `goal`, and gives the number of iterations.
    ///
    /// `submit` queues a batch and a copy of the residual and the count, which `read` waits for. As
    /// with ucl, the host looks at one batch while the device runs the next.
    pub fn converge<L>(
        &self,
        goal: f64,
        looks: &mut [L; 2],
        mut submit: impl FnMut(&mut L) -> Result<()>,
        mut read: impl FnMut(&mut L) -> Result<[f64; 2]>,
    ) -> Result<usize> {
        submit(&mut looks[0])?;
        for batch in 0..=self.problem.matrix.rows() / ITERATIONS_PER_LOOK {
            submit(&mut looks[(batch + 1) % 2])?;
            let [residual, done] = read(&mut looks[batch % 2])?;
            if residual <= goal {
                return Ok(done as usize);
            }
            let expected = (batch + 1) * ITERATIONS_PER_LOOK;
            ensure!(done as usize == expected, "the solve stopped at {done}, with {residual}");
        }
        anyhow::bail!("the solve does not converge")
    }
}

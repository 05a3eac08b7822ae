//! Two beams of electrons on a device: their time step, their totals and their checkpoint.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Result, ensure};
use ucl::algo::{self, Accumulator, Operator, Reduce};
use ucl::fft::Fft;
use ucl::npy::{Archive, Data, NewArchive};
use ucl::vector::Double2;
use ucl::{Buffer, Graph, Queue, Shape};

pub const TIME_STEP: f64 = 0.1;

/// The steps between two records of the wave's amplitude.
pub const RECORD_STEPS: u64 = 10;

/// The line holds this many waves of number 1.
const WAVES: usize = 2;
pub const LENGTH: f64 = WAVES as f64 * TAU;

/// How far the first wave moves an electron.
const RIPPLE: f64 = 1e-6;

/// All that a restart needs. The field follows from the positions.
pub struct State {
    pub speed: f64,
    pub cells: u32,
    pub step: u64,
    pub x: Buffer<f64>,
    pub v: Buffer<f64>,
    /// Those of the wave's field so far.
    pub amplitudes: Vec<f64>,
}

impl State {
    /// Each beam has its electrons evenly spaced, so that there is no noise but the ripple.
    pub fn new(queue: &Queue, speed: f64, cells: u32, per_cell: u32) -> Result<Self> {
        let each = cells as usize * per_cell as usize;
        let even = (0..each).map(|index| (index as f64 + 0.5) / each as f64 * LENGTH);
        let beam: Vec<_> = even.map(|x| x + RIPPLE * x.sin()).collect();
        let x = queue.upload(&beam.repeat(2))?;
        let v = queue.upload(&[vec![speed; each], vec![-speed; each]].concat())?;
        Ok(Self { speed, cells, step: 0, x, v, amplitudes: Vec::new() })
    }

    pub fn save(&self, queue: &Queue, path: &Path) -> Result<()> {
        let mut file = NewArchive::create(path)?;
        file.add("speed", Data::value(&self.speed))?;
        file.add("cells", Data::value(&self.cells))?;
        file.add("step", Data::value(&self.step))?;
        file.add("x", Data::device(queue, &self.x))?;
        file.add("v", Data::device(queue, &self.v))?;
        file.add("amplitudes", Data::host(&self.amplitudes))?;
        Ok(file.finish()?)
    }

    pub fn restore(queue: &Queue, path: &Path) -> Result<Self> {
        let file = Archive::open(path)?;
        Ok(Self {
            speed: file.get("speed")?.value()?,
            cells: file.get("cells")?.value()?,
            step: file.get("step")?.value()?,
            x: file.get("x")?.load(queue)?,
            v: file.get("v")?.load(queue)?,
            amplitudes: file.get("amplitudes")?.to_vec()?,
        })
    }
}

/// Means over the electrons.
pub struct Totals {
    pub momentum: f64,
    pub kinetic: f64,
    pub field: f64,
}

pub struct Plasma {
    pub queue: Queue,
    pub state: State,
    field: Buffer<f64>,
    modes: Buffer<[f64; 2]>,
    step: Graph,
    motion: Reduce<Double2>,
}

impl Plasma {
    pub fn new(queue: &Queue, mut state: State) -> Result<Self> {
        let (cells, x, v) = (state.cells, &mut state.x, &mut state.v);
        let (n, points) = (u32::try_from(x.len())?, cells as usize);
        ensure!(n > 0 && v.len() == x.len(), "it needs electrons, each with a velocity");
        ensure!(points > 2 * WAVES, "it needs more than {} cells", 2 * WAVES);

        let program =
            queue.device().program_from_text(include_str!("../../kernels/pic.cl")).build()?;
        let [drift, solve, kick] = ["drift", "solve", "kick"].map(|name| program.kernel(name));
        let (drift, solve, kick) = (drift?, solve?, kick?);
        // An electron adds at most 1 to a point.
        let (mut sums, fft) = (Accumulator::new(queue, points, 1.0)?, Fft::new([points]));
        let (mut counts, mut field) = (queue.zeros::<f64>(points)?, queue.zeros::<f64>(points)?);
        let mut modes = queue.zeros::<[f64; 2]>(points / 2 + 1)?;
        let (electrons, waves) = (Shape::covering(x.len()), Shape::covering(modes.len()));
        let mut step_of = |dt: f64| -> Result<Graph> {
            let step = queue.device().graph();
            // SAFETY: each kernel guards its tail, and takes the index of a point modulo their number.
            unsafe {
                step.launch(
                    &drift,
                    electrons,
                    (&mut *x, &mut *v, n, &field, sums.arg(), cells, LENGTH, dt),
                )?;
                sums.take(&step, &mut counts)?;
                fft.forward(&step, &counts, &mut modes)?;
                step.launch(&solve, waves, (&mut modes, n, cells, LENGTH))?;
                fft.inverse(&step, &modes, &mut field)?;
                step.launch(&kick, electrons, (&*x, &mut *v, n, &field, cells, LENGTH, dt))?;
            }
            Ok(step)
        };
        // A step of no time only finds the field.
        queue.replay(&step_of(0.0)?)?;
        let step = step_of(TIME_STEP)?;
        let motion = Reduce::new("v", "(double2)(v, v * v / 2)", Operator::sum());
        Ok(Self { queue: queue.clone(), state, field, modes, step, motion })
    }

    pub fn advance(&mut self) -> Result<()> {
        if self.state.step.is_multiple_of(RECORD_STEPS) {
            let [real, imaginary] = self.queue.download(&self.modes.slice(WAVES..=WAVES)?)?[0];
            self.state.amplitudes.push(2.0 * real.hypot(imaginary) / f64::from(self.state.cells));
        }
        self.state.step += 1;
        Ok(self.queue.replay(&self.step)?)
    }

    pub fn totals(&self) -> Result<Totals> {
        // SAFETY: the expression reads only its own element.
        let sums = unsafe { self.motion.run(&self.queue, (&self.state.v,))? };
        let [momentum, kinetic] = sums.map(|sum| sum / self.state.v.len() as f64);
        let squares = algo::dot(&self.queue, &self.field, &self.field)?;
        Ok(Totals { momentum, kinetic, field: squares / 2.0 / f64::from(self.state.cells) })
    }
}

//! Atoms on a device, and the kernels that move them.

use ucl::algo::{self, Real, Sort};
use ucl::vector::{Double4, Float4};
use ucl::{
    Buffer, CastTo, Error, ErrorKind, Graph, Kernel, Matrix, Mirrored, Pod, Queue, Result, Shape,
    Submit, Zeroable,
};

use crate::melt::{CUTOFF, Melt, TIME_STEP};

/// How far beyond the cutoff neighbours are listed, so that a list lasts several steps.
const SKIN: f64 = 0.4;

/// Room in a cell and in a list, as a multiple of what the mean density puts there.
const ROOM: f64 = 1.6;

const STEPS_PER_GRAPH: usize = 10;

/// Atoms diffuse slowly, so their order stays good for long.
const STEPS_PER_SORT: usize = 200;
const BLOCK: usize = 128;

/// Places in the kernels' `flags`.
const STALE: usize = 0;
const OVERFLOW: usize = 1;
const REBUILDS: usize = 2;

/// `float` or `double`.
pub trait Float: Real + Into<f64> {
    const NAME: &str;
    type Vector: CastTo<Double4>;

    fn new(value: f64) -> Self;
}

impl Float for f32 {
    const NAME: &str = "float";
    type Vector = Float4;

    fn new(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    const NAME: &str = "double";
    type Vector = Double4;

    fn new(value: f64) -> Self {
        value
    }
}

/// The kernels' `Box`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Cube<Sum> {
    side: Sum,
    time_step: Sum,
    cutoff: Sum,
    skin: Sum,
    atoms: u32,
    cells_per_side: u32,
    cell_capacity: u32,
    list_capacity: u32,
    list_pitch: u32,
    unused: u32,
}

// SAFETY: all fields are numbers.
unsafe impl<Sum: Float> Zeroable for Cube<Sum> {}
// SAFETY: with `f32` or `f64` first and an even count of `u32`s, it has no padding.
unsafe impl<Sum: Float> Pod for Cube<Sum> {}
ucl::describe!(Cube<f32>, Cube<f64> {
    side, time_step, cutoff, skin, atoms, cells_per_side, cell_capacity, list_capacity, list_pitch, unused
});

/// Per atom.
#[derive(Clone, Copy, Debug)]
pub struct Energies {
    pub potential: f64,
    pub kinetic: f64,
}

/// A simulation that works out pair forces in `Pair`, and adds them up and moves atoms in `Sum`.
pub struct System<Pair: Float, Sum: Float> {
    queue: Queue,
    atoms: Atoms<Pair, Sum>,
    steps: Graph,
    /// The steps until the atoms are sorted again.
    until_sort: usize,
}

struct Atoms<Pair: Float, Sum: Float> {
    cube: Cube<Sum>,
    kernels: [Kernel; 6],
    sorting: [Kernel; 2],
    /// Where each atom was in the `Melt`.
    label: Buffer<u32>,
    position: Mirrored<Double4, Sum::Vector>,
    velocity: Mirrored<Double4, Sum::Vector>,
    force: Mirrored<Double4, Sum::Vector>,
    /// Positions in the pair precision: now, and when the lists were made.
    near: Buffer<Pair::Vector>,
    listed_at: Buffer<Pair::Vector>,
    filled: Buffer<u32>,
    cells: Buffer<u32>,
    members: Buffer<u32>,
    members_at: Buffer<Pair::Vector>,
    list: Matrix<u32>,
    listed: Buffer<u32>,
    flags: Buffer<u32>,
}

impl<Pair: Float, Sum: Float> System<Pair, Sum>
where
    Double4: CastTo<Sum::Vector>,
{
    pub fn new(queue: &Queue, melt: &Melt) -> Result<Self> {
        let (count, reach) = (melt.positions.len(), CUTOFF + SKIN);
        let cells_per_side = (melt.side / reach) as usize;
        if cells_per_side < 3 || count > 1 << 28 {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("the box needs a side of at least {} and at most 2^28 atoms", 3.0 * reach),
            ));
        }
        let cells = cells_per_side.pow(3);
        let cell_capacity = (ROOM * count as f64 / cells as f64) as usize + 16;
        let list_capacity = (ROOM * count as f64 * 4.2 * (reach / melt.side).powi(3)) as usize;

        let source = queue
            .device()
            .program_from_file("md.cl")
            .embed("md.cl", include_str!("../../kernels/md.cl"));
        let program = source.define("PAIR", Pair::NAME).define("SUM", Sum::NAME).build()?;
        let [a, b, c, d, e, f] =
            ["drift", "bin", "sort_cells", "list_neighbours", "force", "energies"]
                .map(|name| program.kernel(name));
        let mirror = |values: &[[f64; 3]]| -> Result<Mirrored<Double4, Sum::Vector>> {
            let mut mirrored = queue.mirrored(count)?;
            mirrored
                .host_mut()?
                .iter_mut()
                .zip(values)
                .for_each(|(to, &[x, y, z])| *to = [x, y, z, 0.0].into());
            mirrored.update_device(queue, ..)?;
            Ok(mirrored)
        };
        let list = queue.memory_builder().padded_rows().matrix(list_capacity, count)?;
        let mut flags = [0; 3];
        flags[STALE] = 1;
        let mut atoms = Atoms {
            cube: Cube {
                side: Sum::new(melt.side),
                time_step: Sum::new(TIME_STEP),
                cutoff: Sum::new(CUTOFF),
                skin: Sum::new(SKIN),
                atoms: count as u32,
                cells_per_side: cells_per_side as u32,
                cell_capacity: cell_capacity as u32,
                list_capacity: list_capacity as u32,
                list_pitch: list.pitch() as u32,
                unused: 0,
            },
            kernels: [a?, b?, c?, d?, e?, f?],
            sorting: [program.kernel("find_cells")?, program.kernel("reorder")?],
            label: queue.upload(&Vec::from_iter(0..count as u32))?,
            position: mirror(&melt.positions)?,
            velocity: mirror(&melt.velocities)?,
            force: mirror(&[])?,
            near: queue.zeros(count)?,
            listed_at: queue.zeros(count)?,
            filled: queue.zeros(cells)?,
            cells: queue.zeros(cells * cell_capacity)?,
            members: queue.zeros(cells * cell_capacity)?,
            members_at: queue.zeros(cells * cell_capacity)?,
            list,
            listed: queue.zeros(count)?,
            flags: queue.upload(&flags)?,
        };
        atoms.sort(queue)?;
        atoms.update_forces(queue, 0.0)?;
        let steps = queue.device().graph();
        (0..STEPS_PER_GRAPH).try_for_each(|_| atoms.step(&steps))?;
        Ok(Self { queue: queue.clone(), atoms, steps, until_sort: STEPS_PER_SORT })
    }

    /// Submits time steps, without waiting for them.
    pub fn advance(&mut self, mut steps: usize) -> Result<()> {
        while steps > 0 {
            if self.until_sort == 0 {
                self.atoms.sort(&self.queue)?;
                self.until_sort = STEPS_PER_SORT;
            }
            let run = steps.min(self.until_sort);
            (0..run / STEPS_PER_GRAPH).try_for_each(|_| self.queue.replay(&self.steps))?;
            (0..run % STEPS_PER_GRAPH).try_for_each(|_| self.atoms.step(&self.queue))?;
            (steps, self.until_sort) = (steps - run, self.until_sort - run);
        }
        Ok(())
    }

    /// How often the neighbour lists were made. It is an error if one ever ran out of room.
    pub fn rebuilds(&self) -> Result<u32> {
        let flags = self.queue.download(&self.atoms.flags)?;
        if flags[OVERFLOW] != 0 {
            return Err(Error::new(
                ErrorKind::Invalid,
                "atoms have crowded together, so neighbours were lost; lower the temperature",
            ));
        }
        Ok(flags[REBUILDS])
    }

    pub fn energies(&self) -> Result<Energies> {
        let (Atoms { cube, kernels: [.., energies], near, list, listed, velocity, .. }, queue) =
            (&self.atoms, &self.queue);
        let count = near.len();
        let (mut potential, mut kinetic) = (queue.zeros::<Sum>(count)?, queue.zeros::<Sum>(count)?);
        // SAFETY: every buffer has an element for each atom, and lists hold only atoms' indices.
        unsafe {
            queue.launch(
                energies,
                Shape::covering(count).block(BLOCK),
                (*cube, near, list, listed, velocity, &mut potential, &mut kinetic),
            )?
        };
        self.rebuilds()?;
        let mean =
            |values: &Buffer<Sum>| algo::sum(queue, values).map(|sum| sum.into() / count as f64);
        Ok(Energies { potential: mean(&potential)?, kinetic: mean(&kinetic)? })
    }

    pub fn positions(&mut self) -> Result<Vec<[f64; 3]>> {
        fetch(&self.queue, &mut self.atoms.position, &self.atoms.label)
    }

    #[cfg(test)]
    pub fn forces(&mut self) -> Result<Vec<[f64; 3]>> {
        fetch(&self.queue, &mut self.atoms.force, &self.atoms.label)
    }
}

/// In the order of the `Melt`.
fn fetch<V: CastTo<Double4>>(
    queue: &Queue,
    vectors: &mut Mirrored<Double4, V>,
    label: &Buffer<u32>,
) -> Result<Vec<[f64; 3]>>
where
    Double4: CastTo<V>,
{
    vectors.update_host(queue, ..)?;
    let mut all = vec![[0.0; 3]; label.len()];
    for (vector, label) in vectors.host()?.iter().zip(queue.download(label)?) {
        all[label as usize] = [vector[0], vector[1], vector[2]];
    }
    Ok(all)
}

impl<Pair: Float, Sum: Float> Atoms<Pair, Sum> {
    /// Puts the atoms in the order of their cells, which makes the lists stale.
    fn sort(&mut self, queue: &Queue) -> Result<()> {
        let Self {
            cube,
            sorting: [find_cells, reorder],
            position,
            velocity,
            force,
            label,
            flags,
            ..
        } = self;
        let (count, bits) = (label.len(), cube.cells_per_side.pow(3).next_power_of_two().ilog2());
        let atoms = Shape::covering(count).block(BLOCK);
        let (mut cell, mut order) = (queue.zeros::<u32>(count)?, queue.zeros::<u32>(count)?);
        // SAFETY: both buffers have an element for each atom.
        unsafe { queue.launch(find_cells, atoms, (*cube, &*position, &mut cell))? };
        Sort::new().bits(0..bits).indices(queue, &cell, &mut order)?;

        let (mut old, mut old_label) = (queue.zeros::<Sum::Vector>(3 * count)?, cell);
        for (part, vectors) in [&*position, &*velocity, &*force].into_iter().enumerate() {
            queue.copy(vectors, &mut old.slice_mut(part * count..(part + 1) * count)?)?;
        }
        queue.copy(&*label, &mut old_label)?;
        let args = (*cube, &order, &old, &old_label, position, velocity, force, label, flags);
        // SAFETY: `order` has each atom's index once.
        unsafe { queue.launch(reorder, atoms, args) }
    }

    fn step(&mut self, on: &impl Submit) -> Result<()> {
        let Self {
            cube,
            kernels: [drift, ..],
            position,
            velocity,
            force,
            near,
            listed_at,
            flags,
            ..
        } = self;
        let atoms = Shape::covering(near.len()).block(BLOCK);
        // SAFETY: every buffer has an element for each atom.
        unsafe {
            on.launch(drift, atoms, (*cube, position, velocity, &*force, near, &*listed_at, flags))?
        };
        self.update_forces(on, TIME_STEP / 2.0)
    }

    /// Remakes the lists if they are stale, works out the forces, and kicks by them for `kick`.
    fn update_forces(&mut self, on: &impl Submit, kick: f64) -> Result<()> {
        let (cube, [_, bin, sort_cells, list_neighbours, force, _]) = (self.cube, &self.kernels);
        let [atoms, slots] =
            [self.near.len(), self.cells.len()].map(|items| Shape::covering(items).block(BLOCK));
        // SAFETY: `cube` gives the sizes of the buffers, and the kernels clamp every index to them.
        unsafe {
            on.launch(
                bin,
                atoms,
                (
                    cube,
                    &mut self.position,
                    &mut self.near,
                    &mut self.listed_at,
                    &mut self.filled,
                    &mut self.cells,
                    &mut self.flags,
                ),
            )?;
            on.launch(
                sort_cells,
                slots,
                (
                    cube,
                    &self.filled,
                    &self.cells,
                    &self.near,
                    &mut self.members,
                    &mut self.members_at,
                    &self.flags,
                ),
            )?;
            on.launch(
                list_neighbours,
                atoms,
                (
                    cube,
                    &self.position,
                    &self.filled,
                    &self.members,
                    &self.members_at,
                    &mut self.list,
                    &mut self.listed,
                    &mut self.flags,
                ),
            )?;
            on.launch(
                force,
                atoms,
                (
                    cube,
                    Sum::new(kick),
                    &self.near,
                    &self.list,
                    &self.listed,
                    &mut self.force,
                    &mut self.velocity,
                    &mut self.filled,
                    &mut self.flags,
                ),
            )
        }
    }
}

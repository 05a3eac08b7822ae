//! Seeded random task graphs, against the same steps taken one after another.

use std::sync::Arc;

use fastrand::Rng;
use ucl::flow::{Data, Tasks};

use super::{Kernels, Rig, two_devices};
use crate::explore::Explorer;
use crate::suite::rules::rig::bare;
use crate::{Context, Outcome};

cases![
    random_graphs_equal_their_sequential_result,
    random_graphs_equal_their_sequential_result_on_full_devices,
    random_graphs_equal_their_sequential_result_under_the_explorer,
];

const ARRAYS: usize = 8;

/// A task, over arrays that are given by index.
#[derive(Clone)]
enum Step {
    Affine {
        x: usize,
        b: u32,
        device: Option<usize>,
    },
    Combine {
        xyz: [usize; 3],
        b: u32,
        device: Option<usize>,
    },
    /// A closure that rotates `y` and adds `x` to it.
    Rotate {
        x: usize,
        y: usize,
    },
    /// An iterated closure that adds the last of `x` and its own index to each quarter of `y`.
    Quarters {
        x: usize,
        y: usize,
    },
    Set {
        x: usize,
        b: u32,
    },
    /// A closure that fails, so that `x` is lost until it is produced again.
    Fail {
        x: usize,
    },
    Spawn {
        lent: Vec<usize>,
        children: Vec<Step>,
    },
}

struct Random(Rng);

impl Random {
    /// Steps over at least 3 `arrays`.
    fn steps(&mut self, count: usize, arrays: &[usize]) -> Vec<Step> {
        (0..count).map(|_| self.step(arrays.to_vec())).collect()
    }

    fn step(&mut self, mut arrays: Vec<usize>) -> Step {
        self.0.shuffle(&mut arrays);
        let (x, y, z, b) = (arrays[0], arrays[1], arrays[2], self.0.u32(..1 << 30));
        let device = [None, None, Some(0), Some(1)][self.0.usize(..4)];
        match self.0.usize(..100) {
            0..30 => Step::Affine { x, b, device },
            30..60 => Step::Combine { xyz: [x, [x, y][self.0.usize(..2)], z], b, device },
            60..75 => Step::Rotate { x, y },
            75..85 => Step::Quarters { x, y },
            85..90 => Step::Set { x, b },
            90 => Step::Fail { x },
            _ => {
                arrays.truncate(3 + self.0.usize(..3));
                Step::Spawn { children: self.steps(4, &arrays), lent: arrays }
            }
        }
    }
}

fn rotate(x: &[u32], y: &mut [u32]) {
    y.rotate_left(1);
    y.iter_mut().zip(x).for_each(|(y, x)| *y = y.wrapping_add(*x));
}

fn add_to_quarter(x: &[u32], index: usize, quarter: &mut [u32]) {
    let added = x[x.len() - 1].wrapping_add(index as u32);
    quarter.iter_mut().for_each(|y| *y = y.wrapping_add(added));
}

impl Step {
    /// Takes the step in plain Rust. An array that is lost is `None`.
    fn apply(&self, arrays: &mut [Option<Vec<u32>>], len: usize) {
        let change =
            |x: &Option<Vec<u32>>, y: &Option<Vec<u32>>, change: &dyn Fn(&[u32], &mut [u32])| {
                let (x, mut y) = (x.as_ref()?, y.clone()?);
                change(x, &mut y);
                Some(y)
            };
        match *self {
            Self::Affine { x, b, .. } => {
                arrays[x].iter_mut().flatten().for_each(|x| *x = x.wrapping_mul(5).wrapping_add(b))
            }
            Self::Combine { xyz: [x, y, z], b, .. } => {
                arrays[z] = change(&arrays[x], &arrays[y], &|x, y| {
                    y.iter_mut()
                        .zip(x)
                        .for_each(|(y, x)| *y = x.wrapping_mul(3).wrapping_add(*y ^ b))
                })
            }
            Self::Rotate { x, y } => arrays[y] = change(&arrays[x], &arrays[y], &rotate),
            Self::Quarters { x, y } => {
                arrays[y] = change(&arrays[x], &arrays[y], &|x, y| {
                    let quarters = y.chunks_mut(len / 4).enumerate();
                    quarters.for_each(|(index, quarter)| add_to_quarter(x, index, quarter))
                })
            }
            Self::Set { x, b } => arrays[x] = Some(Vec::from_iter(b..b + len as u32)),
            Self::Fail { x } => arrays[x] = None,
            Self::Spawn { ref children, .. } => {
                children.iter().for_each(|child| child.apply(arrays, len))
            }
        }
    }

    fn submit(
        self,
        tasks: &Tasks,
        kernels: &Kernels,
        arrays: &Arc<[Data<u32>]>,
    ) -> ucl::Result<()> {
        let on = |device: Option<usize>| match device.and_then(|index| tasks.devices().nth(index)) {
            Some(device) => tasks.task().on(device),
            None => tasks.task(),
        };
        match self {
            Self::Affine { x, b, device } => kernels.affine(on(device), &arrays[x], 5, b),
            Self::Combine { xyz, b, device } => {
                kernels.combine(on(device), xyz.map(|index| &arrays[index]), b)
            }
            Self::Rotate { x, y } => {
                on(None).run((arrays[x].read(), arrays[y].write()), |_, (x, y)| {
                    rotate(x, y);
                    Ok(())
                })
            }
            Self::Quarters { x, y } => {
                on(None).for_each(4, (arrays[x].read(), arrays[y].write()), |_, index, (x, y)| {
                    add_to_quarter(x, index, y);
                    Ok(())
                })
            }
            Self::Set { x, b } => {
                tasks.set(&arrays[x], Vec::from_iter(b..b + arrays[x].len() as u32))
            }
            Self::Fail { x } => on(None).run(arrays[x].write(), |_, _| Err("on purpose".into())),
            Self::Spawn { lent, children } => {
                let lent = Vec::from_iter(lent.iter().map(|&index| arrays[index].lend()));
                let (kernels, arrays) = (kernels.clone(), arrays.clone());
                on(None).run(lent, move |tasks, _| {
                    Ok(children
                        .into_iter()
                        .try_for_each(|child| child.submit(tasks, &kernels, &arrays))?)
                })
            }
        }
        .map(drop)
    }
}

/// Runs the graph of `seed`, in rounds of 20 steps with all arrays compared after each.
fn check_graph(
    Rig { tasks, kernels }: &Rig,
    seed: u64,
    len: usize,
    rounds: usize,
) -> ucl::Result<()> {
    let (mut random, all) = (Random(Rng::with_seed(seed)), Vec::from_iter(0..ARRAYS));
    let arrays: Arc<[_]> = all.iter().map(|_| tasks.expect(len)).collect::<ucl::Result<_>>()?;
    let mut expected = vec![None; ARRAYS];
    let inputs = Vec::from_iter(all.iter().map(|&x| Step::Set { x, b: x as u32 * 1000 }));
    // These are submitted before the inputs that they wait for.
    let first = [Step::Rotate { x: 0, y: 1 }, Step::Quarters { x: 2, y: 3 }];
    inputs.iter().chain(&first).for_each(|step| step.apply(&mut expected, len));
    for step in first.into_iter().chain(inputs) {
        step.submit(tasks, kernels, &arrays)?;
    }
    for round in 0..rounds {
        for step in random.steps(20, &all) {
            step.apply(&mut expected, len);
            step.submit(tasks, kernels, &arrays)?;
        }
        for index in 0..ARRAYS {
            match (tasks.get(&arrays[index]), &expected[index]) {
                (Ok(found), Some(expected)) if found == *expected => {}
                (Err(error), None) if error.to_string().contains("on purpose") => {}
                (found, _) => {
                    panic!("seed {seed}, round {round}, array {index}: {:?}", found.err())
                }
            }
        }
    }
    tasks.wait().or_else(|error| match error.to_string().contains("on purpose") {
        true => Ok(()),
        false => Err(error),
    })
}

fn random_graphs_equal_their_sequential_result(cx: &Context) -> Outcome {
    let rig = Rig::over(&two_devices(cx))?;
    Ok((0..20).try_for_each(|seed| check_graph(&rig, seed, 64, 4))?)
}

fn random_graphs_equal_their_sequential_result_on_full_devices(cx: &Context) -> Outcome {
    let devices = two_devices(cx);
    devices.iter().try_for_each(|device| device.pool().set_limit(Some(2 << 20)))?;
    let rig = Rig::over(&devices)?;
    Ok((100..102).try_for_each(|seed| check_graph(&rig, seed, 1 << 17, 2))?)
}

fn random_graphs_equal_their_sequential_result_under_the_explorer(cx: &Context) -> Outcome {
    let explorer = Explorer::new(&[bare(cx), bare(cx)])?.bound(1).samples(4);
    for (seed, len) in [(200, 16), (201, 16), (202, 16), (203, 1 << 17)] {
        let agreement = explorer.clone().seed(seed).explore(move |devices| {
            devices.iter().try_for_each(|device| device.pool().set_limit(Some(2 << 20)))?;
            check_graph(&Rig::over(devices)?, seed, len, 1)
        })?;
        assert!(agreement.orders > 1);
    }
    Ok(())
}

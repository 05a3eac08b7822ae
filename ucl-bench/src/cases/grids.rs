//! Algorithms on the interior of a grid and along its axes, and the scatter-add beside float atomics.

use anyhow::Result;
use ucl::Shape;
use ucl::algo::{self, Accumulator, Map, Op};

use super::segments::scrambled;
use super::{Bench, check};
use crate::measure::{Comparison, Row, Work};

const SCATTER_ADD: &str = include_str!("../../kernels/scatter_add.cl");

fn calls(bench: &Bench) -> usize {
    bench.size(10, 2)
}

/// Adds a subject that makes a batch of calls, and one wait.
fn time<'a>(
    (comparison, bench): (&mut Comparison<'a>, &'a Bench),
    subject: &'static str,
    mut call: impl FnMut() -> ucl::Result<()> + 'a,
) {
    comparison.subject(subject, move || {
        (0..calls(bench)).try_for_each(|_| call())?;
        Ok(bench.queue.finish()?)
    });
}

/// One element in 16 is 1 and the rest are 0, so that every sum is exact in `f32`.
fn mark(index: usize) -> f32 {
    f32::from(index % 16 == 3)
}

/// A grid of `f32` with one ghost cell on each side, beside the same elements with no gaps.
pub fn views(bench: &Bench) -> Result<Vec<Row>> {
    let (queue, side, mut rows) = (&bench.queue, bench.size(11_000, 3000), Vec::new());
    let (len, inside) = (side * side, 1..=side);
    let marks = Vec::from_iter((0..len).map(mark));
    let (x, mut y) = (queue.upload(&marks)?, queue.zeros::<f32>(len)?);
    let (mut grid, mut other) =
        (queue.matrix(side + 2, side + 2)?, queue.matrix(side + 2, side + 2)?);
    queue.fill(&mut grid, f32::NAN)?;
    queue.write(&marks, &mut grid.block_mut(inside.clone(), inside.clone())?)?;
    let (from, mut to) =
        (grid.block(inside.clone(), inside.clone())?, other.block_mut(inside.clone(), inside)?);
    let compare = |name, bytes| {
        bench.compare(format!("views/{name}"), Work::Bytes(calls(bench) * bytes * len))
    };

    let (twice, mut comparison) = (Map::new("x, y", "y = 2 * x"), compare("map", 8));
    // SAFETY: the code touches only its own elements.
    unsafe {
        time((&mut comparison, bench), "ucl", || twice.run(queue, (from, &mut to)));
        time((&mut comparison, bench), "contiguous", || twice.run(queue, (&x, &mut y)));
    }
    rows.extend(comparison.run()?);
    check("ucl", &queue.download(&to)?, len, |index| 2.0 * mark(index))?;

    let (mut ours, mut theirs, mut comparison) =
        (queue.zeros(1)?, queue.zeros(1)?, compare("reduce", 4));
    time((&mut comparison, bench), "ucl", || algo::sum_into(queue, &from, &mut ours));
    time((&mut comparison, bench), "contiguous", || algo::sum_into(queue, &x, &mut theirs));
    rows.extend(comparison.run()?);
    check("ucl", &queue.download(&ours)?, 1, |_| ((len + 12) / 16) as f32)?;

    let mut comparison = compare("scan", 8);
    time((&mut comparison, bench), "ucl", || algo::inclusive_sum(queue, &from, &mut to));
    time((&mut comparison, bench), "contiguous", || algo::inclusive_sum(queue, &x, &mut y));
    rows.extend(comparison.run()?);
    check("ucl", &queue.download(&to)?, len, |index| ((index + 13) / 16) as f32)?;
    Ok(rows)
}

/// Sums of `f32` along each axis of a square, tall and wide matrices, beside the sum of all. The
/// bytes are those read and written.
pub fn axes(bench: &Bench) -> Result<Vec<Row>> {
    let (queue, side, mut rows) = (&bench.queue, bench.size(8192, 2048), Vec::new());
    let len = 2 * side * side;
    let (x, mut total) = (queue.upload(&Vec::from_iter((0..len).map(mark)))?, queue.zeros(1)?);
    let compare = |name, count| bench.compare(name, Work::Bytes(calls(bench) * 4 * (len + count)));
    let mut comparison = compare("axes/all".into(), 0);
    time((&mut comparison, bench), "ucl", || algo::sum_into(queue, &x, &mut total));
    rows.extend(comparison.run()?);
    for columns in [4, 32, 256, side, len / 32, len / 4] {
        let shape = [len / columns, columns];
        let matrix = x.view().reshape(shape[0], columns)?;
        for axis in [0, 1] {
            let mut expected = vec![0.0; shape[1 - axis]];
            (3..len).step_by(16).for_each(|at| expected[[at % columns, at / columns][axis]] += 1.0);
            let mut sums = queue.zeros::<f32>(expected.len())?;
            let mut comparison =
                compare(format!("axes/{}x{columns}/{axis}", shape[0]), expected.len());
            let sum = || algo::reduce_axis(queue, Op::Sum, &matrix, axis, &mut sums);
            time((&mut comparison, bench), "ucl", sum);
            rows.extend(comparison.run()?);
            check("ucl", &queue.download(&sums)?, expected.len(), |at| expected[at])?;
        }
    }
    Ok(rows)
}

/// Particles at random places of a small and a large grid. Each call starts from zeros and ends with
/// floats, whose sums are exact in any order.
pub fn scatter_add(bench: &Bench) -> Result<Vec<Row>> {
    let (queue, len, mut rows) = (&bench.queue, bench.size(1 << 24, 1 << 21), Vec::new());
    let program = bench.device.program_from_text(SCATTER_ADD).build()?;
    let [with_atomics, with_header, by_index] =
        ["with_atomics", "with_header", "by_index"].map(|name| program.kernel(name));
    let (with_atomics, with_header, by_index) = (with_atomics?, with_header?, by_index?);
    for side in [32, bench.size(1024, 256)] {
        let (cells, shape) = (side * side, Shape::exact(len));
        let places = (0..2 * len).map(|index| scrambled(index, 4 * (side - 1)) as f32 / 4.0);
        let (places, ones) =
            (queue.upload(&Vec::from_iter(places))?, queue.upload(&vec![1.0_f32; len])?);
        let indices =
            queue.upload(&Vec::from_iter((0..len).map(|at| scrambled(at, cells) as u32)))?;
        let (mut ours, mut theirs) = (queue.zeros::<f32>(cells)?, queue.zeros::<f32>(cells)?);
        let mut accumulator = Accumulator::new(queue, cells, 1.0)?;
        for (name, terms) in [("kernel", 4 * len), ("algorithm", len)] {
            let work = Work::Rate(calls(bench) * terms, "Gelem/s");
            let mut comparison = bench.compare(format!("scatter_add/{name}/{cells}"), work);
            // SAFETY: there is an item for each particle, whose points lie within the grid.
            time((&mut comparison, bench), "ucl", || unsafe {
                if name == "algorithm" {
                    queue.zero(&mut ours)?;
                    return algo::scatter_add(queue, &ones, &indices, &mut ours);
                }
                queue.launch(&with_header, shape, (accumulator.arg(), &places, side as i32))?;
                accumulator.take(queue, &mut ours)
            });
            // SAFETY: as above.
            time((&mut comparison, bench), "float atomics", || unsafe {
                queue.zero(&mut theirs)?;
                match name {
                    "algorithm" => queue.launch(&by_index, shape, (&mut theirs, &ones, &indices)),
                    _ => queue.launch(&with_atomics, shape, (&mut theirs, &places, side as i32)),
                }
            });
            rows.extend(comparison.run()?);
            let expected = queue.download(&theirs)?;
            check("ucl", &queue.download(&ours)?, cells, |at| expected[at])?;
        }
    }
    Ok(rows)
}

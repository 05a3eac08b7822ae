//! Histograms of `f32`s in even bins, and sums of `f64`s by segment, beside CUB's.

use anyhow::{Result, ensure};
use ucl::algo::{self, Bins, Op};

use super::{Bench, Inapplicable, check};
use crate::bare::Argument::{self, Memory, U64};
use crate::measure::{Row, Work};
use crate::vendor::Vendor;

const CUB: &str = include_str!("../../kernels/vendor/segments.cu");

/// A number below `bound`, with no pattern in `index`.
pub(super) fn scrambled(index: usize, bound: usize) -> usize {
    let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize % bound
}

/// Times `ours` on `len` elements, and any of CUB's entries with its arguments.
fn compare(
    bench: &Bench,
    (name, size): (&str, usize),
    len: usize,
    mut ours: impl FnMut() -> ucl::Result<()>,
    theirs: Option<(Vendor, [Argument; 4])>,
) -> Result<Vec<Row>> {
    let calls = bench.size(10, 2);
    let mut comparison =
        bench.compare(format!("{name}/{size}"), Work::Rate(calls * len, "Gelem/s"));
    comparison.subject("ucl", move || {
        (0..calls).try_for_each(|_| ours())?;
        Ok(bench.queue.finish()?)
    });
    if let Some((cub, arguments)) = theirs {
        // SAFETY: the callers pass what the entry of that name takes.
        comparison.subject("cub", move || unsafe { cub.run(name, calls, &arguments) });
    }
    comparison.run()
}

pub fn histogram(bench: &Bench) -> Result<Vec<Row>> {
    let (queue, len) = (&bench.queue, bench.size(1 << 27, 1 << 23));
    let (cub, mut rows) = (Vendor::build(&bench.device, CUB, &[])?, Vec::new());
    for bins in [256, 65_536] {
        let samples = Vec::from_iter((0..len).map(|index| scrambled(index, bins) as f32 + 0.5));
        let mut expected = vec![0_u32; bins];
        samples.iter().for_each(|&sample| expected[sample as usize] += 1);
        let (x, mut counts) = (queue.upload(&samples)?, queue.zeros::<u32>(bins)?);
        let (mut theirs, their_counts) = (None, bench.bare.holding(&vec![0_u32; bins])?);
        if let Some(cub) = cub {
            let x = bench.bare.holding(&samples)?;
            theirs =
                Some((cub, [Memory(x), Memory(their_counts), U64(len as u64), U64(bins as u64)]));
        }
        let even = Bins::Even { low: 0.0, high: bins as f64 };
        let ours = || algo::histogram(queue, &x, even, &mut counts);
        rows.extend(compare(bench, ("histogram", bins), len, ours, theirs)?);
        check("ucl", &queue.download(&counts)?, bins, |bin| expected[bin])?;
        if cub.is_some() {
            // SAFETY: it has that many, and CUB has finished.
            check("cub", &unsafe { bench.bare.read(their_counts, bins)? }, bins, |bin| {
                expected[bin]
            })?;
        }
    }
    Ok(rows)
}

pub fn segments(bench: &Bench) -> Result<Vec<Row>> {
    ensure!(bench.device.info().fp64, Inapplicable("the device has no `double`"));
    let (queue, len) = (&bench.queue, bench.size(1 << 27, 1 << 23));
    let values = Vec::from_iter((0..len).map(|index| scrambled(index, 100) as f64));
    let (x, mut rows) = (queue.upload(&values)?, Vec::new());
    let cub = Vendor::build(&bench.device, CUB, &[])?;
    let cub = cub.map(|cub| bench.bare.holding(&values).map(|x| (cub, x))).transpose()?;
    for length in [32, 4096] {
        let (count, expected) = (len / length, |row| values[row * length..][..length].iter().sum());
        let starts = Vec::from_iter((0..=count).map(|row| (row * length) as i32));
        let (offsets, mut sums) = (queue.upload(&starts)?, queue.zeros::<f64>(count)?);
        let (at, their_sums) =
            (bench.bare.holding(&starts)?, bench.bare.holding(&vec![0.0; count])?);
        let theirs = cub
            .map(|(cub, x)| (cub, [Memory(x), Memory(at), Memory(their_sums), U64(count as u64)]));
        let ours = || algo::reduce_segments(queue, Op::Sum, &x, &offsets, &mut sums);
        rows.extend(compare(bench, ("segments", length), len, ours, theirs)?);
        check::<f64>("ucl", &queue.download(&sums)?, count, expected)?;
        if cub.is_some() {
            // SAFETY: it has that many, and CUB has finished.
            check::<f64>("cub", &unsafe { bench.bare.read(their_sums, count)? }, count, expected)?;
        }
    }
    Ok(rows)
}

//! Sorts random keys into another buffer, beside CUB on CUDA and rayon on the host.
//!
//! A case's name ends in the power of two that is its length.

use std::fmt::Debug;

use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use ucl::algo::{Number, Sort};

use super::{Bench, check};
use crate::bare::Argument;
use crate::measure::{Row, Work};
use crate::vendor::Vendor;

trait Key: Number + PartialOrd + Debug + Send + Sync {
    /// One that follows from its `index`, and has no relation to its neighbours.
    fn at(index: usize) -> Self;
}

fn random_bits(index: usize) -> u64 {
    fastrand::Rng::with_seed((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}

impl Key for u32 {
    fn at(index: usize) -> Self {
        random_bits(index) as Self
    }
}

impl Key for f64 {
    fn at(index: usize) -> Self {
        random_bits(index) as i64 as Self
    }
}

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let cub = Vendor::build(&bench.device, include_str!("../../kernels/vendor/sort.cu"), &[])?;
    let mut rows = Vec::new();
    for power in [16, 18, 20, bench.size(27, 23)] {
        rows.extend(compare::<u32>(bench, cub, "sort_u32", power, false)?);
        rows.extend(compare::<u32>(bench, cub, "sort_pairs", power, true)?);
        rows.extend(compare::<f64>(bench, cub, "sort_f64", power, false)?);
    }
    Ok(rows)
}

/// The values, if it `has_values`, are the keys' indices.
fn compare<K: Key>(
    bench: &Bench,
    cub: Option<Vendor>,
    name: &str,
    power: usize,
    has_values: bool,
) -> Result<Vec<Row>> {
    let (queue, bare, len) = (&bench.queue, &bench.bare, 1 << power);
    let calls = if power <= 20 { bench.size(20, 1) } else { 1 };
    let keys: Vec<K> = (0..len).into_par_iter().map(K::at).collect();
    let values = Vec::from_iter(0..if has_values { len as u32 } else { 1 });
    let by_key = |a: &K, b: &K| a.partial_cmp(b).expect("no key is NaN");
    let (mut plain, mut pairs) = (Vec::new(), Vec::new());
    let mut sort_on_the_host = || {
        if has_values {
            keys.par_iter().copied().zip(values.par_iter().copied()).collect_into_vec(&mut pairs);
            pairs.par_sort_by(|a, b| by_key(&a.0, &b.0));
        } else {
            keys.par_iter().copied().collect_into_vec(&mut plain);
            plain.par_sort_unstable_by(by_key);
        }
    };

    let (x, y) = (queue.upload(&keys)?, queue.upload(&values)?);
    let (mut sorted, mut moved) = (queue.zeros::<K>(len)?, queue.zeros::<u32>(values.len())?);
    let mut comparison =
        bench.compare(format!("{name}/{power}"), Work::Rate(calls * len, "Gkey/s"));
    comparison.subject("ucl", || {
        for _ in 0..calls {
            if has_values {
                Sort::new().pairs_into(queue, &x, &y, &mut sorted, &mut moved)?;
            } else {
                Sort::new().keys_into(queue, &x, &mut sorted)?;
            }
        }
        Ok(queue.finish()?)
    });
    let mut theirs = None;
    if let Some(cub) = cub {
        let outputs = [bare.allocate(size_of_val(&*keys))?, bare.allocate(size_of_val(&*values))?];
        let memory = [bare.holding(&keys)?, outputs[0], bare.holding(&values)?, outputs[1]];
        let arguments = [&[Argument::U64(len as u64)][..], &memory.map(Argument::Memory)].concat();
        // SAFETY: each buffer that the entry uses has `len` elements.
        comparison.subject("cub", move || unsafe { cub.run(name, calls, &arguments) });
        theirs = Some(outputs);
    }
    if bench.device.info().backend() == "host" {
        let pool =
            ThreadPoolBuilder::new().num_threads(bench.device.info().compute_units).build()?;
        let sort = &mut sort_on_the_host;
        comparison.subject("rayon", move || {
            pool.install(&mut *sort);
            Ok(())
        });
    }
    let rows = comparison.run()?;

    sort_on_the_host();
    let right = |subject, sorted: Vec<K>, moved: Vec<u32>| {
        if !has_values {
            return check(subject, &sorted, len, |index| plain[index]);
        }
        check(subject, &sorted, len, |index| pairs[index].0)?;
        check(subject, &moved, len, |index| pairs[index].1)
    };
    if let Some([sorted, moved]) = theirs {
        // SAFETY: they were allocated for so many.
        unsafe { right("cub", bare.read(sorted, len)?, bare.read(moved, values.len())?)? };
    }
    right("ucl", queue.download(&sorted)?, queue.download(&moved)?).map(|()| rows)
}

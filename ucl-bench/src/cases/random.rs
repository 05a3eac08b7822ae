//! Random numbers beside cuRAND's Philox, and the reproducible sum of such numbers beside the plain one.

use anyhow::{Result, ensure};
use ucl::algo::{self, Random, Real};

use super::{Bench, Inapplicable};
use crate::bare::Argument;
use crate::measure::{Row, Work};
use crate::vendor::Vendor;

/// How many numbers of each subject are checked.
const SAMPLE: usize = 1 << 20;

trait Element: Real + From<f32> + Into<f64> {}

impl Element for f32 {}
impl Element for f64 {}

/// The length, and the calls in a batch.
fn sizes(bench: &Bench) -> Result<(usize, usize)> {
    ensure!(bench.device.info().fp64, Inapplicable("the device has no `double`"));
    Ok((bench.size(1 << 27, 1 << 23), bench.size(10, 2)))
}

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let source = include_str!("../../kernels/vendor/random.cu");
    let (curand, mut rows) = (Vendor::build(&bench.device, source, &["-lcurand"])?, Vec::new());
    for is_normal in [false, true] {
        rows.extend(fill::<f32>(bench, curand, is_normal)?);
        rows.extend(fill::<f64>(bench, curand, is_normal)?);
    }
    Ok(rows)
}

fn fill<T: Element>(bench: &Bench, curand: Option<Vendor>, is_normal: bool) -> Result<Vec<Row>> {
    let (queue, (len, calls)) = (&bench.queue, sizes(bench)?);
    let (name, moments) =
        if is_normal { ("normal", [0.0, 1.0]) } else { ("uniform", [0.5, 1.0 / 3.0]) };
    let name = &format!("{name}_{}", std::any::type_name::<T>());
    let (mut random, mut x) = (Random::new(queue, 1)?, queue.zeros::<T>(len)?);
    let (zero, one) = (T::from(0.0), T::from(1.0));

    let mut comparison =
        bench.compare(format!("random/{name}"), Work::Rate(calls * len, "Gelem/s"));
    comparison.subject("ucl", || {
        (0..calls).try_for_each(|_| match is_normal {
            true => random.normal(queue, &mut x, zero, one),
            false => random.uniform(queue, &mut x, zero..one),
        })?;
        Ok(queue.finish()?)
    });
    let theirs = curand.map(|_| bench.bare.allocate(len * size_of::<T>())).transpose()?;
    if let Some((curand, memory)) = curand.zip(theirs) {
        let arguments = [Argument::Memory(memory), Argument::U64(len as u64)];
        // SAFETY: each entry takes a buffer of its type, and its length.
        comparison.subject("curand", move || unsafe { curand.run(name, calls, &arguments) });
    }
    let rows = comparison.run()?;
    check_moments("ucl", &queue.download(&x.slice(len - SAMPLE..)?)?, moments)?;
    if let Some(memory) = theirs {
        // SAFETY: it has that many, which cuRAND has written.
        check_moments("curand", &unsafe { bench.bare.read::<T>(memory, SAMPLE)? }, moments)?;
    }
    Ok(rows)
}

/// The mean and the mean square are within seven standard errors.
fn check_moments<T: Element>(subject: &str, sample: &[T], expected: [f64; 2]) -> Result<()> {
    for (power, expected) in (1..).zip(expected) {
        let found = sample.iter().map(|&x| x.into().powi(power)).sum::<f64>() / SAMPLE as f64;
        ensure!((found - expected).abs() < 0.01, "`{subject}` gave {found} as moment {power}");
    }
    Ok(())
}

pub fn reproducible(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = sums::<f64>(bench, "reproducible_sum")?;
    rows.extend(sums::<f32>(bench, "reproducible_sum_f32")?);
    Ok(rows)
}

/// The second half is the first with the other sign, but for one term.
fn sums<T: Element>(bench: &Bench, case: &str) -> Result<Vec<Row>> {
    let (queue, (len, calls)) = (&bench.queue, sizes(bench)?);
    let (mut x, zero, one) = (queue.zeros::<T>(len)?, T::from(0.0), T::from(1.0));
    let (mut first, mut second) = x.view_mut().split_at(len / 2)?;
    Random::new(queue, 1)?.normal(queue, &mut first, zero, one)?;
    // SAFETY: the code touches only its own elements.
    unsafe {
        algo::Map::new("x, y", "y = i ? -x : 1; x = i ? x : 0")
            .run(queue, (&mut first, &mut second))?
    };
    let (mut exact, mut plain) = (queue.zeros::<T>(1)?, queue.zeros::<T>(1)?);

    let mut comparison = bench.compare(case, Work::Bytes(calls * len * size_of::<T>()));
    comparison.subject("ucl", || {
        (0..calls).try_for_each(|_| algo::reproducible_sum_into(queue, &x, &mut exact))?;
        Ok(queue.finish()?)
    });
    comparison.subject("plain", || {
        (0..calls).try_for_each(|_| algo::sum_into(queue, &x, &mut plain))?;
        Ok(queue.finish()?)
    });
    let rows = comparison.run()?;
    let (exact, plain): (f64, f64) =
        (queue.download(&exact)?[0].into(), queue.download(&plain)?[0].into());
    ensure!(exact == 1.0 && (plain - 1.0).abs() < 0.5, "the sums are {exact} and {plain}, not 1");
    Ok(rows)
}

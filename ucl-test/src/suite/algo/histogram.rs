//! Histograms.

use ucl::algo::{self, Bins};
use ucl::{DeviceKind, ErrorKind, Memory, Queue};

use super::{fewer_lengths, is_simulated, scrambled};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    keys_are_counted_in_few_bins_and_in_many,
    even_bins_have_numpys_edges,
    weights_are_summed_between_given_edges,
    full_f32_bin_keeps_growing,
    integer_weights_are_exact_or_an_error,
    unsuitable_bins_are_refused
];

/// Half of the keys are in one bin.
pub(super) fn check_keys(queue: &Queue, lengths: &[usize], bins: &[u32]) -> Outcome {
    for (&len, &bins) in lengths.iter().flat_map(|len| bins.iter().map(move |bins| (len, bins))) {
        let crowd = |key: u32| if key >> 31 == 0 { bins - 1 } else { key % bins };
        let keys: Vec<_> = scrambled(len).into_iter().map(crowd).collect();
        let mut expected = vec![0_u64; bins as usize];
        keys.iter().for_each(|&key| expected[key as usize] += 1);
        let mut counts = queue.upload(&vec![7; bins as usize])?;
        algo::histogram(queue, &queue.upload(&keys)?, Bins::Keys, &mut counts)?;
        assert_same(&queue.download(&counts)?, &expected);
    }
    Ok(())
}

fn keys_are_counted_in_few_bins_and_in_many(cx: &Context) -> Outcome {
    let queue = cx.queue();
    if is_simulated(cx) {
        check_keys(queue, &[0, 33, 16_385], &[300, 9001, 40_001])?;
    } else {
        check_keys(queue, &fewer_lengths(cx), &[1, 300, 20_001, 65_536, 300_007])?;
    }
    if cx.info().kind == DeviceKind::Gpu && !is_simulated(cx) {
        // Each block then has several tiles.
        check_keys(queue, &[5_000_011], &[65_536])?;
    }
    for bins in [0, 3, if is_simulated(cx) { 40_001 } else { 300_007 }] {
        let keys = queue.upload(&[0, bins as u32, 1, u32::MAX])?;
        let mut counts = queue.zeros::<u64>(bins + 1)?;
        algo::histogram(queue, &keys, Bins::Keys, &mut counts.slice_mut(..bins)?)?;
        assert_fails(queue.finish(), ErrorKind::Invalid, &[&format!("outside the {bins} bins")]);
        assert!(bins == 0 || queue.download(&counts).is_err());
    }
    Ok(())
}

/// The bin of `x` by the definition.
fn bin_of(x: f32, edges: &[f32]) -> Option<usize> {
    let last = edges.len() - 1;
    (edges[0] <= x && x <= edges[last]).then(|| edges[1..last].partition_point(|&edge| edge <= x))
}

fn even_bins_have_numpys_edges(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "edges differ in their last bits without `double`")?;
    let (queue, len) = (cx.queue(), fewer_lengths(cx).into_iter().max().unwrap_or(0));
    for (low, high, bins) in [(0.0, 1.0, 10), (-3.3, 7.1, 1001)] {
        let step = (high - low) / f64::from(bins);
        let edges: Vec<_> = (0..=bins).map(|edge| (low + f64::from(edge) * step) as f32).collect();
        let mut xs = vec![f32::NAN, f32::INFINITY, -1e30];
        xs.extend(edges.iter().flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]));
        xs.extend(scrambled(len).into_iter().map(|x| x as f32 / 4e8 - 3.5));
        let mut expected = vec![0_u32; bins as usize];
        xs.iter().filter_map(|&x| bin_of(x, &edges)).for_each(|bin| expected[bin] += 1);
        let (graph, mut counts) = (cx.device().graph(), queue.zeros(bins as usize)?);
        algo::histogram(&graph, &queue.upload(&xs)?, Bins::Even { low, high }, &mut counts)?;
        (0..2).try_for_each(|_| queue.replay(&graph))?;
        assert_same(&queue.download(&counts)?, &expected);
    }
    if cx.info().kind == DeviceKind::Gpu && !is_simulated(cx) {
        let bytes: Vec<_> = (0..245 * 400).map(|index| (index % 245) as u8).collect();
        let (bins, mut counts) = (Bins::Even { low: 0.0, high: 245.0 }, queue.zeros::<i32>(5)?);
        algo::histogram(queue, &queue.upload(&bytes)?, bins, &mut counts)?;
        assert_eq!(queue.download(&counts)?, [49 * 400; 5]);
    }
    Ok(())
}

/// The samples start off a vector's alignment, and every sum is exact.
pub(super) fn check_edges(queue: &Queue, len: usize) -> Outcome {
    let edges = [-1.0, 0.0, 0.0, 2.5, 40.0, 90.0];
    let xs: Vec<_> = scrambled(len + 1).into_iter().map(|x| (x % 200) as f32 / 2.0 - 3.0).collect();
    let weights: Vec<_> = (0..len).map(|index| (index % 5) as f32 - 1.5).collect();
    let mut expected = [0.0; 5];
    for (&x, &weight) in xs[1..].iter().zip(&weights) {
        bin_of(x, &edges).into_iter().for_each(|bin| expected[bin] += f64::from(weight));
    }
    let (x, weights, mut sums) = (queue.upload(&xs)?, queue.upload(&weights)?, queue.zeros(5)?);
    let mut run = |edges: [f32; 6]| {
        let edges = queue.upload(&edges)?;
        let bins = Bins::Edges(edges.flat()?);
        algo::weighted_histogram(queue, &x.slice(1..)?, bins, &weights, &mut sums)?;
        queue.download::<f64>(&sums)
    };
    for bad in [-2.0, f32::NAN] {
        assert_fails(run([-1.0, 0.0, 1.0, 2.0, 3.0, bad]), ErrorKind::Invalid, &["an edge"]);
    }
    assert_eq!(run(edges)?, expected);
    Ok(())
}

fn weights_are_summed_between_given_edges(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    cx.skip_unless(
        !is_simulated(cx),
        "Oclgrind takes the first load of `atomic_add_double` for a race",
    )?;
    check_edges(cx.queue(), fewer_lengths(cx).into_iter().max().unwrap_or(0))
}

fn full_f32_bin_keeps_growing(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    cx.skip_unless(!is_simulated(cx), "it is too long for Oclgrind")?;
    // In `f32`, 2^24 + 1 is 2^24.
    let (queue, mut weights) = (cx.queue(), vec![1.0_f32; 100_001]);
    weights[0] = 16_777_216.0;
    let (keys, mut sums) = (queue.zeros::<u8>(weights.len())?, queue.upload(&[7.0_f32; 2])?);
    algo::weighted_histogram(queue, &keys, Bins::Keys, &queue.upload(&weights)?, &mut sums)?;
    assert_eq!(queue.download(&sums)?, [16_877_216.0, 0.0]);
    Ok(())
}

/// The first half of the weights overflows many times, and the second takes that back.
pub(super) fn check_integer_weights(queue: &Queue, half: usize, bins: usize) -> Outcome {
    let keys = Vec::from_iter((0..2 * half + 1).map(|index| (index % half % 3) as i16));
    let (keys, mut sums) = (queue.upload(&keys)?, queue.zeros::<i64>(bins)?);
    let mut run = |first: i64, last: i64| {
        let mut weights = [vec![i64::MAX; half], vec![-i64::MAX; half], vec![last]].concat();
        weights[half] = first;
        algo::weighted_histogram(queue, &keys, Bins::Keys, &queue.upload(&weights)?, &mut sums)?;
        queue.download(&sums.slice(..3)?)
    };
    assert_fails(run(0, 1), ErrorKind::Overflow, &["histogram", "does not fit `i64`"]);
    assert_fails(run(i64::MIN, i64::MIN), ErrorKind::Overflow, &[]);
    assert_eq!(run(-1, 1)?, [i64::MAX, 0, 0]);
    assert_eq!(run(-i64::MAX, i64::MIN)?, [i64::MIN, 0, 0]);
    Ok(())
}

fn integer_weights_are_exact_or_an_error(cx: &Context) -> Outcome {
    check_integer_weights(cx.queue(), if is_simulated(cx) { 3001 } else { 50_001 }, 3)?;
    if cx.info().kind == DeviceKind::Gpu && !is_simulated(cx) {
        check_integer_weights(cx.queue(), 3001, 300_007)?;
    }
    Ok(())
}

fn unsuitable_bins_are_refused(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (x, mut counts) = (queue.zeros::<f32>(4)?, queue.zeros::<u32>(4)?);
    let mut run = |bins| algo::histogram(queue, &x, bins, &mut counts);
    for (low, high) in [(1.0, 1.0), (2.0, 1.0), (0.0, f64::NAN), (0.0, 1e300), (1e9, 1e9 + 1.0)] {
        assert_fails(run(Bins::Even { low, high }), ErrorKind::Invalid, &["cannot tell 4 bins"]);
    }
    assert_fails(run(Bins::Keys), ErrorKind::Argument, &["`x` has to hold integers, not `f32`"]);
    assert_fails(run(Bins::Edges(x.flat()?)), ErrorKind::Argument, &["has 4 elements", "needs 5"]);
    let even = Bins::Even { low: 0.0, high: 1.0 };
    let narrow = algo::histogram(queue, &x, even, &mut queue.zeros::<u8>(4)?);
    assert_fails(narrow, ErrorKind::Argument, &["32 or 64 bits"]);
    let lossy = algo::weighted_histogram(queue, &x, even, &x, &mut counts);
    assert_fails(lossy, ErrorKind::Argument, &["`f32` or a wider type"]);
    Ok(())
}

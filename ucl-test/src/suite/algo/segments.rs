//! Reductions and scans by segment and by key.

use ucl::algo::{self, Op, dynamic};
use ucl::{DeviceKind, DynBuffer, ErrorKind, Queue};

use super::{fewer_lengths, is_simulated, scrambled};
use crate::suite::rules::rig::soaks;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    segments_of_any_lengths_are_summed_exactly,
    bad_offsets_are_errors,
    scans_start_anew_in_each_segment,
    runs_of_keys_are_reduced,
    unique_keeps_the_first_of_each_run,
    every_operator_works_by_segment
];

/// For `len` elements: one segment, short ones, middling ones, and a mix with empty and long ones.
fn cuts(len: usize) -> [Vec<i32>; 4] {
    let cut = |length: &dyn Fn(u32) -> u32| {
        let ends = scrambled(len + 1).into_iter().scan(0, |end, x| {
            *end += length(x) as usize;
            (*end < len).then_some(*end as i32)
        });
        Vec::from_iter([0].into_iter().chain(ends).chain([len as i32]))
    };
    let mixed = |x| match x % 997 {
        0 => 16_383 + x % 3,
        1 => x % 40_000,
        2..9 => 255 + x % 3,
        _ => x % 3,
    };
    [cut(&|_| u32::MAX), cut(&|x| x % 64), cut(&|x| 2000 + x % 4000), cut(&mixed)]
}

fn segments<'a, T>(xs: &'a [T], offsets: &'a [i32]) -> impl Iterator<Item = &'a [T]> {
    offsets.windows(2).map(|ends| &xs[ends[0] as usize..ends[1] as usize])
}

fn small_numbers(len: usize) -> Vec<i32> {
    scrambled(len).into_iter().map(|x| (x % 201) as i32 - 100).collect()
}

fn sums(queue: &Queue, xs: &[i32], offsets: &[i32]) -> ucl::Result<Vec<i32>> {
    let mut sums = queue.upload(&vec![7; offsets.len() - 1])?;
    algo::reduce_segments(queue, Op::Sum, &queue.upload(xs)?, &queue.upload(offsets)?, &mut sums)?;
    queue.download(&sums)
}

pub(super) fn check_sums(queue: &Queue, lengths: &[usize]) -> Outcome {
    for &len in lengths {
        let xs = small_numbers(len);
        for offsets in cuts(len) {
            let expected: Vec<i32> = segments(&xs, &offsets).map(|it| it.iter().sum()).collect();
            assert_same(&sums(queue, &xs, &offsets)?, &expected);
        }
    }
    // In a team, in one piece, and in several. Empty segments keep the teams small.
    for half in [2, 1000, 17_000] {
        let mut xs = [vec![i32::MAX; half], vec![-i32::MAX; half], vec![i32::MAX]].concat();
        let offsets = [vec![0; 300], vec![xs.len() as i32]].concat();
        assert_eq!(sums(queue, &xs, &offsets)?[298..], [0, i32::MAX]);
        xs[half] += 1;
        assert_fails(sums(queue, &xs, &offsets), ErrorKind::Overflow, &["does not fit `i32`"]);
    }
    Ok(())
}

fn segments_of_any_lengths_are_summed_exactly(cx: &Context) -> Outcome {
    check_sums(cx.queue(), &fewer_lengths(cx))?;
    assert!(sums(cx.queue(), &[], &[0])?.is_empty());
    Ok(())
}

fn scanned(queue: &Queue, is_exclusive: bool, xs: &[i32], at: &[i32]) -> ucl::Result<Vec<i32>> {
    let (x, offsets) = (queue.upload(xs)?, queue.upload(at)?);
    if is_exclusive {
        let (x, offsets) = (DynBuffer::from(x), DynBuffer::from(offsets));
        dynamic::scan_segments(queue, Op::Sum, true, &x, &offsets, &x)?;
        return Ok(bytemuck::pod_collect_to_vec(&queue.download(&x)?));
    }
    let mut sums = queue.zeros(xs.len())?;
    algo::inclusive_scan_segments(queue, Op::Sum, &x, &offsets, &mut sums)?;
    queue.download(&sums)
}

/// On a GPU, the overlapping segments overflow the list of pieces.
fn bad_offsets_are_errors(cx: &Context) -> Outcome {
    let (queue, xs, len) = (cx.queue(), vec![1; 1000], 1000);
    let overlapping = [[0, len].repeat(400), vec![len]].concat();
    let faults =
        [&[1, len][..], &[0, 5], &[0, 9, 8, len], &[0, -1, len], &[0, i32::MAX, len], &overlapping];
    for offsets in faults {
        assert_fails(sums(queue, &xs, offsets), ErrorKind::Invalid, &["end at 1000"]);
        assert_fails(scanned(queue, false, &xs, offsets), ErrorKind::Invalid, &["end at 1000"]);
    }
    let (x, mut two) = (queue.zeros::<i32>(2)?, queue.zeros::<i32>(2)?);
    let mut run = |op| algo::reduce_segments(queue, op, &x, &x, &mut two);
    assert_fails(run(Op::Max), ErrorKind::Argument, &["`offsets` has 2 elements, but needs 3"]);
    assert_fails(run(Op::ArgMax), ErrorKind::Argument, &["`results` has to hold `u64`"]);
    assert_fails(run(Op::Norm), ErrorKind::Argument, &["for a norm"]);
    let both = DynBuffer::from(x);
    let overlap = dynamic::reduce_segments(queue, Op::Sum, &both, &both, &both.slice(1..)?);
    assert_fails(overlap, ErrorKind::Argument, &["`results` overlaps `x`"]);
    Ok(())
}

pub(super) fn check_scans(queue: &Queue, lengths: &[usize], is_exclusive: bool) -> Outcome {
    for &len in lengths {
        let xs = small_numbers(len);
        for offsets in cuts(len) {
            let running = segments(&xs, &offsets).flat_map(|segment| {
                segment.iter().scan(0, |sum, x| {
                    *sum += x;
                    Some(if is_exclusive { *sum - x } else { *sum })
                })
            });
            assert_same(&scanned(queue, is_exclusive, &xs, &offsets)?, &Vec::from_iter(running));
        }
    }
    // No step from one segment to the next is an overflow, and neither is a sum that is not stored.
    let (xs, most) = ([i32::MAX, 0, i32::MIN, i32::MAX, 1, 0], i32::MAX);
    let run = |offsets: &[i32]| scanned(queue, is_exclusive, &xs, offsets);
    assert_fails(
        run(&[0, 2, 3, 6]),
        ErrorKind::Overflow,
        &["scan by segment", "`Op::WrappingSum`"],
    );
    if is_exclusive {
        assert_eq!(run(&[0, 2, 3, 5, 6])?, [0, most, 0, 0, most, 0]);
    } else {
        assert_eq!(run(&[0, 2, 3, 4, 6])?, [most, most, i32::MIN, most, 1, 1]);
    }
    Ok(())
}

fn scans_start_anew_in_each_segment(cx: &Context) -> Outcome {
    check_scans(cx.queue(), &fewer_lengths(cx), false)?;
    check_scans(cx.queue(), &fewer_lengths(cx), true)
}

/// The position of each run's least element, in a graph.
fn check_keys(queue: &Queue, lengths: &[usize]) -> Outcome {
    for &len in lengths {
        let xs: Vec<_> = scrambled(len).into_iter().map(|x| (x % 5000) as f32).collect();
        for mut offsets in cuts(len) {
            offsets.dedup();
            let (mut keys, mut firsts, mut expected) = (Vec::new(), Vec::new(), Vec::new());
            for (run, segment) in segments(&xs, &offsets).enumerate() {
                let least = (0..segment.len()).min_by_key(|&index| segment[index] as u32);
                expected.extend(least.map(|index| keys.len() + index));
                firsts.push((run % 3) as u8);
                keys.resize(keys.len() + segment.len(), firsts[run]);
            }
            let (keys, x, runs) = (queue.upload(&keys)?, queue.upload(&xs)?, firsts.len());
            let (mut unique, mut places) =
                (queue.zeros(runs + 1)?, queue.zeros::<usize>(runs + 1)?);
            let (graph, mut count, op) = (queue.device().graph(), queue.zeros(1)?, Op::ArgMin);
            algo::reduce_by_key_into(&graph, op, &keys, &x, &mut unique, &mut places, &mut count)?;
            (0..2).try_for_each(|_| queue.replay(&graph))?;
            assert_eq!(queue.download(&count)?, [runs]);
            assert_same(&queue.download(&unique)?, &[firsts, vec![0]].concat());
            assert_same(&queue.download(&places)?, &[expected, vec![0]].concat());
        }
    }
    let (keys, x) = (queue.upload(&[5_u8, 5, 6, 5])?, queue.upload(&[2.0_f32, 1.0, 0.0, 0.0])?);
    let (mut unique, mut places, op) = (queue.zeros(2)?, queue.zeros::<usize>(2)?, Op::ArgMin);
    let short = algo::reduce_by_key(queue, op, &keys, &x, &mut unique, &mut places);
    assert_fails(short, ErrorKind::Invalid, &["3 runs of keys, but `unique` has only 2"]);
    assert_eq!(queue.download(&places)?, [1, 2]);
    algo::reduce_by_key_into(queue, op, &keys, &x, &mut unique, &mut places, &mut queue.zeros(1)?)?;
    assert_fails(queue.finish(), ErrorKind::Overflow, &["more runs of keys than the 2"]);
    assert!(queue.download(&unique).is_err() && queue.download(&places).is_err());
    Ok(())
}

fn runs_of_keys_are_reduced(cx: &Context) -> Outcome {
    check_keys(cx.queue(), &fewer_lengths(cx))
}

fn unique_keeps_the_first_of_each_run(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let keys = queue.upload(&[-0.0, 0.0, 2.0, 2.0, f32::NAN, -f32::NAN, 2.0])?;
    let mut unique = queue.zeros(4)?;
    assert_eq!(algo::unique(queue, &keys, &mut unique)?, 4);
    assert_eq!(format!("{:?}", queue.download(&unique)?), "[-0.0, 2.0, NaN, 2.0]");
    assert_eq!(algo::unique(queue, &keys.slice(..0)?, &mut unique)?, 0);
    let short = algo::unique(queue, &keys, &mut unique.slice_mut(..3)?);
    assert_fails(short, ErrorKind::Invalid, &["unique: there are 4 runs"]);
    Ok(())
}

fn every_operator_works_by_segment(cx: &Context) -> Outcome {
    let is_gpu = cx.info().kind == DeviceKind::Gpu && !is_simulated(cx) && cx.info().fp64;
    cx.skip_unless(is_gpu || soaks(), "it builds many programs, so it needs a GPU or a soak")?;
    let (queue, at) = (cx.queue(), [0_usize, 2, 2, 40_002]);
    let (xs, offsets) = ([vec![-3.0, 4.0], vec![0.5_f64; 40_000]].concat(), queue.upload(&at)?);
    let (x, mut three, mut all) = (queue.upload(&xs)?, queue.zeros(3)?, queue.zeros(xs.len())?);
    for (op, [first, empty, last], start) in [
        (Op::Sum, [1.0, 0.0, 20_000.0], [0.0, -3.0, 0.0, 0.5]),
        (Op::Min, [-3.0, f64::INFINITY, 0.5], [f64::INFINITY, -3.0, f64::INFINITY, 0.5]),
        (Op::Norm, [5.0, 0.0, 100.0], [0.0, 3.0, 0.0, 0.5]),
    ] {
        algo::reduce_segments(queue, op, &x, &offsets, &mut three)?;
        assert_eq!(queue.download::<f64>(&three)?, [first, empty, last]);
        algo::exclusive_scan_segments(queue, op, &x, &offsets, &mut all)?;
        assert_eq!(queue.download::<f64>(&all)?[..4], start);
        algo::inclusive_scan_segments(queue, op, &x, &offsets, &mut all)?;
        assert_eq!(queue.download(&all)?[40_001], last);
    }
    let mut places = queue.zeros::<usize>(xs.len())?;
    algo::inclusive_scan_segments(queue, Op::ArgMax, &x, &offsets, &mut places)?;
    assert_same(&queue.download(&places)?, &[vec![0, 1], vec![2; 40_000]].concat());

    let (bytes, mut sums) = (queue.upload(&vec![201_u8; 40_002])?, queue.zeros::<u8>(40_002)?);
    algo::inclusive_scan_segments(queue, Op::WrappingSum, &bytes, &offsets, &mut sums)?;
    let expected = Vec::from_iter((1..=2).chain(1..=40_000).map(|count| (201 * count) as u8));
    assert_same(&queue.download(&sums)?, &expected);
    let (keys, longs) = (queue.upload(&[1.0_f64; 2])?, queue.upload(&[u64::MAX, 1])?);
    let (mut unique, mut sum) = (queue.zeros(1)?, queue.zeros::<u64>(1)?);
    let overflow = algo::reduce_by_key(queue, Op::Sum, &keys, &longs, &mut unique, &mut sum);
    assert_fails(overflow, ErrorKind::Overflow, &["reduce by key: a sum does not fit `u64`"]);
    Ok(())
}

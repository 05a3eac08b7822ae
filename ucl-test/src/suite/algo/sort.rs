//! The radix sort, beside the standard library's stable sort.

use std::cmp::Ordering;
use std::fmt::Debug;

use ucl::algo::{self, Map, Number, Operator, Reduce, Sort, dynamic};
use ucl::bytemuck::{cast_slice, pod_collect_to_vec};
use ucl::{DeviceKind, DynBuffer, Error, ErrorKind, Pod, Queue, Submit};

use super::{Affine, is_simulated, scrambled};
use crate::suite::rules::rig::soaks;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    every_type_of_key_sorts_both_ways,
    pairs_of_any_length_and_spread_keep_their_order,
    only_the_chosen_bits_count,
    zeros_are_equal_and_nans_are_greatest,
    values_of_any_size_follow_their_keys,
    each_replay_sorts_new_keys_and_forgets_a_failure,
    mistakes_are_refused,
    places_pass_two_to_the_32,
];

const SLOW: &str = "Oclgrind is slow, and other cases give it the same accesses";

/// Several tiles or chunks, except on the slow simulator.
fn middling(cx: &Context) -> usize {
    if is_simulated(cx) { 300 } else { 20_001 }
}

/// Any bits at all, so floats have NaNs of both signs.
fn random<T: Pod>(len: usize) -> Vec<T> {
    pod_collect_to_vec(&scrambled(2 * len))[..len].to_vec()
}

fn compare<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

fn order_of<T: PartialOrd>(keys: &[T], is_descending: bool) -> Vec<u32> {
    let mut order: Vec<_> = (0..keys.len() as u32).collect();
    order.sort_by(|&a, &b| {
        let ascending = compare(&keys[a as usize], &keys[b as usize]);
        if is_descending { ascending.reverse() } else { ascending }
    });
    order
}

fn picked<T: Copy>(all: &[T], order: &[u32]) -> Vec<T> {
    order.iter().map(|&at| all[at as usize]).collect()
}

#[track_caller]
fn assert_same_bits<T: Pod>(found: &[T], expected: &[T]) {
    assert_same::<u8>(cast_slice(found), cast_slice(expected));
}

fn check_keys<T: Number + PartialOrd + Debug>(queue: &Queue, keys: &[T]) -> Outcome {
    let (mut x, mut sorted) = (queue.upload(keys)?, queue.zeros(keys.len())?);
    Sort::new().descending().keys_into(queue, &x, &mut sorted)?;
    assert_same_bits(&queue.download(&sorted)?, &picked(keys, &order_of(keys, true)));
    // A view at an odd place, whose neighbours have to stay.
    let inner = 1..keys.len() - 1;
    algo::sort(queue, &mut x.slice_mut(inner.clone())?)?;
    let mut expected = keys.to_vec();
    expected[inner].sort_by(compare);
    assert_same_bits(&queue.download(&x)?, &expected);
    Ok(())
}

/// Each mask says which bits of the keys vary.
pub(super) fn check_pairs(queue: &Queue, lengths: &[usize], masks: &[u32]) -> Outcome {
    for &len in lengths {
        for mask in masks {
            let keys: Vec<_> = scrambled(len).into_iter().map(|key| key & mask).collect();
            let mut expected: Vec<_> = keys.iter().copied().zip(0_u32..).collect();
            expected.sort_unstable();
            let (mut x, mut order) = (queue.upload(&keys)?, queue.zeros::<u32>(len)?);
            let mut values = queue.upload(&Vec::from_iter(0..len as u32))?;
            algo::argsort(queue, &x, &mut order)?;
            algo::sort_pairs(queue, &mut x, &mut values)?;
            let (sorted, indices): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
            assert_same(&queue.download(&order)?, &indices);
            assert_same(&queue.download(&x)?, &sorted);
            assert_same(&queue.download(&values)?, &indices);
        }
    }
    Ok(())
}

fn every_type_of_key_sorts_both_ways(cx: &Context) -> Outcome {
    cx.skip_unless(!is_simulated(cx), SLOW)?;
    macro_rules! check {
        ($($type:ty)*) => {$(check_keys(cx.queue(), &random::<$type>(middling(cx)))?;)*};
    }
    check!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
    if cx.info().kind == DeviceKind::Gpu {
        // Long inputs get larger tiles.
        check_keys(cx.queue(), &random::<i32>(1_000_003))?;
        check_keys(cx.queue(), &random::<f64>(300_007))?;
    }
    Ok(())
}

fn pairs_of_any_length_and_spread_keep_their_order(cx: &Context) -> Outcome {
    if is_simulated(cx) {
        return check_pairs(cx.queue(), &[0, 1, 2049], &[0x8f03_00ff]);
    }
    if cx.info().kind == DeviceKind::Gpu {
        // More tiles than run at once.
        check_pairs(cx.queue(), &[5_000_011], &[0xff1f_03ff])?;
    }
    check_pairs(cx.queue(), &[0, 1, 2, 33, 2048, 2049, 16_385, 70_001], &[u32::MAX, 0x8103_0081, 0])
}

fn only_the_chosen_bits_count(cx: &Context) -> Outcome {
    cx.skip_unless(!is_simulated(cx), SLOW)?;
    let (queue, keys) = (cx.queue(), random::<i32>(middling(cx)));
    // They take from one pass to four.
    for bits in [7..7, 32..32, 2..5, 3..14, 15..32, 1..31] {
        let part = |&key: &i32| match bits.end {
            32 if !bits.is_empty() => key >> bits.start,
            _ => (i64::from(key) >> bits.start & ((1 << bits.len()) - 1)) as i32,
        };
        let order = order_of(&Vec::from_iter(keys.iter().map(part)), true);
        let sort = Sort::new().descending().bits(bits.clone());
        let (mut x, mut values) = (queue.upload(&keys)?, queue.upload(&keys)?);
        let mut indices = queue.zeros::<u32>(keys.len())?;
        sort.indices(queue, &x, &mut indices)?;
        sort.pairs(queue, &mut x, &mut values)?;
        assert_same(&queue.download(&indices)?, &order);
        assert_same(&queue.download(&x)?, &picked(&keys, &order));
        assert_same(&queue.download(&values)?, &picked(&keys, &order));
    }
    Ok(())
}

fn zeros_are_equal_and_nans_are_greatest(cx: &Context) -> Outcome {
    cx.skip_unless(!is_simulated(cx), SLOW)?;
    let (nan, infinity, tiny) = (f64::NAN, f64::INFINITY, f64::from_bits(1));
    let keys = [nan, 0.0, -nan, -0.0, infinity, -tiny, 0.0, -infinity, tiny];
    let (queue, mut indices) = (cx.queue(), cx.queue().zeros::<usize>(keys.len())?);
    let x = queue.upload(&keys)?;
    algo::argsort(queue, &x, &mut indices)?;
    assert_eq!(queue.download(&indices)?, [7, 5, 1, 3, 6, 8, 4, 0, 2]);
    Sort::new().descending().indices(queue, &x, &mut indices)?;
    assert_eq!(queue.download(&indices)?, [0, 2, 4, 8, 1, 3, 6, 5, 7]);
    check_keys(queue, &keys)?;
    check_keys(queue, &keys.map(|key| key as f32))
}

fn values_of_any_size_follow_their_keys(cx: &Context) -> Outcome {
    let (queue, keys) = (cx.queue(), random::<i16>(middling(cx)));
    fn check<V: Pod>(queue: &Queue, keys: &[i16], values: &[V]) -> Outcome {
        let (mut x, mut y) = (queue.upload(keys)?, queue.upload(values)?);
        let (mut sorted, mut moved) = (queue.zeros(keys.len())?, queue.zeros(keys.len())?);
        Sort::new().pairs_into(queue, &x, &y, &mut sorted, &mut moved)?;
        algo::sort_pairs(queue, &mut x, &mut y)?;
        let order = order_of(keys, false);
        for (x, y) in [(sorted, moved), (x, y)] {
            assert_same(&queue.download(&x)?, &picked(keys, &order));
            assert_same_bits(&queue.download(&y)?, &picked(values, &order));
        }
        Ok(())
    }
    check(queue, &keys, &random::<u8>(keys.len()))?;
    check(queue, &keys, &Affine::many(keys.len()))
}

fn each_replay_sorts_new_keys_and_forgets_a_failure(cx: &Context) -> Outcome {
    let (queue, graph, len) = (cx.queue(), cx.device().graph(), middling(cx));
    let (mut x, mut order) = (queue.zeros::<u32>(len)?, queue.zeros::<u32>(len)?);
    algo::argsort(&graph, &x, &mut order)?;
    queue.fail_if_set(&queue.upload(&[1_u32])?, &mut x, Error::user("bad keys"))?;
    assert_fails(queue.finish(), ErrorKind::User, &["bad keys"]);
    assert!(queue.replay(&graph).and_then(|()| queue.download(&order)).is_err());
    for turn in [0, 11] {
        let keys = Vec::from_iter(scrambled(len).into_iter().map(|key| key.rotate_left(turn)));
        queue.copy(&queue.upload(&keys)?, &mut x)?;
        queue.replay(&graph)?;
        assert_same(&queue.download(&order)?, &order_of(&keys, false));
    }
    Ok(())
}

fn mistakes_are_refused(cx: &Context) -> Outcome {
    let (queue, order) = (cx.queue(), Sort::new());
    let refused = |result, phrase| assert_fails(result, ErrorKind::Argument, &[phrase]);
    let mut x = queue.zeros::<u16>(129)?;
    refused(order.bits(4..17).keys(queue, &mut x), "4..17 is no range of the 16 bits of `u16`");
    let short = algo::sort_pairs(queue, &mut x, &mut queue.zeros::<f32>(3)?);
    refused(short, "`values` has 3 elements, but needs 129");
    refused(algo::argsort(queue, &x, &mut queue.zeros::<i8>(129)?), "integers up to 128");

    let (x, structs) = (DynBuffer::from(x), DynBuffer::from(queue.zeros::<Affine>(129)?));
    refused(dynamic::sort(queue, order, &x.slice(1..)?, &x.slice(..128)?), "overlaps `keys`");
    refused(dynamic::sort_pairs(queue, order, &x, &x, &x, &x), "`values` overlaps `keys`");
    refused(dynamic::argsort(queue, order, &x, &x), "`indices` overlaps `keys`");
    refused(dynamic::sort(queue, order, &x, &structs), "an input has `u16`");
    refused(dynamic::sort(queue, order, &structs, &structs), "integers or floats");
    Ok(())
}

fn places_pass_two_to_the_32(cx: &Context) -> Outcome {
    let (queue, each) = (cx.queue(), (1_u64 << 24) + 3);
    let len = 256 * each as usize;
    let has_room = cx.info().max_allocation.min(cx.device().free_memory()?) > 3 * len as u64;
    cx.skip_unless(has_room, "the device cannot spare 12 GiB")?;
    cx.skip_unless(!cx.info().shares_host_memory || soaks(), "a CPU takes UCL_TEST_SOAK for it")?;
    let (mut x, mut sorted) = (queue.zeros::<u8>(len)?, queue.zeros::<u8>(len)?);
    let misplaced = Reduce::<u64>::new("x, each", "x != i / each", Operator::sum());
    // SAFETY: the code touches only its own element.
    unsafe {
        Map::new("x", "x = i * 37").run(queue, (&mut x,))?;
        Sort::new().keys_into(queue, &x, &mut sorted)?;
        assert_eq!(misplaced.run(queue, (&sorted, each))?, 0);
    }
    Ok(())
}

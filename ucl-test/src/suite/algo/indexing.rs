//! Gather, scatter and sorted search.

use ucl::ErrorKind;
use ucl::algo;

use super::{Affine, fewer_lengths, scrambled};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    scatter_undoes_gather,
    a_bad_index_is_an_error_and_no_stray_access,
    sorted_search_finds_both_bounds
];

fn scatter_undoes_gather(cx: &Context) -> Outcome {
    let queue = cx.queue();
    for len in fewer_lengths(cx) {
        let (xs, keys) = (Affine::many(len), scrambled(len));
        let mut order = Vec::from_iter(0..len as i32);
        order.sort_unstable_by_key(|&index| keys[index as usize]);
        let (x, indices, graph) = (queue.upload(&xs)?, queue.upload(&order)?, cx.device().graph());
        let (mut moved, mut back) = (queue.zeros(len)?, queue.zeros(len + 1)?);
        algo::gather(&graph, &x, &indices, &mut moved)?;
        algo::scatter(&graph, &moved, &indices, &mut back)?;
        (0..2).try_for_each(|_| queue.replay(&graph))?;
        let expected = Vec::from_iter(order.iter().map(|&index| xs[index as usize]));
        assert_same(&queue.download(&moved)?, &expected);
        assert_same(&queue.download(&back)?, &[xs, vec![ucl::Zeroable::zeroed()]].concat());
    }
    Ok(())
}

fn a_bad_index_is_an_error_and_no_stray_access(cx: &Context) -> Outcome {
    let (queue, xs) = (cx.queue(), Affine::many(3));
    let (x, mut output) = (queue.upload(&xs)?, queue.zeros(3)?);
    for bad in [3, -1, i32::MAX, i32::MIN] {
        let indices = queue.upload(&[0, bad, 1])?;
        algo::gather(queue, &x, &indices, &mut output)?;
        assert_fails(queue.finish(), ErrorKind::Invalid, &["gather", "outside the 3 elements"]);
        assert!(queue.download(&output).is_err());
        algo::scatter(queue, &x, &indices, &mut queue.zeros(3)?)?;
        assert_fails(queue.finish(), ErrorKind::Invalid, &["scatter", "outside the 3 elements"]);
    }
    let repeated = queue.upload(&[2, 0, 2])?;
    algo::gather(queue, &x.slice(..0)?, &repeated, &mut output)?;
    assert_fails(queue.finish(), ErrorKind::Invalid, &["outside the 0 elements"]);
    algo::gather(queue, &x, &repeated, &mut output)?;
    assert_eq!(queue.download(&output)?, [xs[2], xs[0], xs[2]]);
    algo::scatter(queue, &x, &repeated, &mut output)?;
    assert_fails(queue.download(&output), ErrorKind::Invalid, &["occurs twice"]);
    let short = algo::gather(queue, &x, &repeated, &mut queue.zeros(2)?);
    assert_fails(short, ErrorKind::Argument, &["`output` has 2 elements, but needs 3"]);
    Ok(())
}

fn sorted_search_finds_both_bounds(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let xs = Vec::from_iter((-2..40).map(|x| x as f32 / 2.0).chain([f32::INFINITY, f32::NAN]));
    let (x, mut places) = (queue.upload(&xs)?, queue.zeros::<u8>(xs.len())?);
    for len in [0, 1, 2, 7, 64, 255] {
        let numbers = scrambled(len).into_iter().map(|x| x % 20);
        let mut all = Vec::from_iter(numbers.map(|x| if x == 19 { f32::NAN } else { x as f32 }));
        all.sort_by(f32::total_cmp);
        let sorted = queue.upload(&all)?;
        let counts = |is_before: fn(std::cmp::Ordering) -> bool| {
            let count = |x| all.iter().filter(|it| is_before(it.total_cmp(x))).count() as u8;
            Vec::from_iter(xs.iter().map(count))
        };
        algo::lower_bound(queue, &sorted, &x, &mut places)?;
        assert_eq!(queue.download(&places)?, counts(|it| it.is_lt()));
        algo::upper_bound(queue, &sorted, &x, &mut places)?;
        assert_eq!(queue.download(&places)?, counts(|it| it.is_le()));
    }
    let narrow = algo::lower_bound(queue, &queue.zeros(256)?, &x, &mut places);
    assert_fails(narrow, ErrorKind::Argument, &["integers up to 256, not `u8`"]);
    Ok(())
}

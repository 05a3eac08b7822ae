//! `all_reduce` and the reproducible sum.

use ucl::{ErrorKind, Result};
use ucl_mpi::{Cluster, Number, Operation};

use crate::assert_fails;

pub fn every_operation_combines_all_ranks(cluster: &Cluster) -> Result<()> {
    let (queue, mine) = (cluster.device().queue()?, f64::from(cluster.rank() + 2));
    for (operation, of_three) in [
        (Operation::Sum, [9.0, -9.0]),
        (Operation::Product, [24.0, -24.0]),
        (Operation::Min, [2.0, -4.0]),
        (Operation::Max, [4.0, -2.0]),
    ] {
        let [a, b] = if cluster.size() == 3 { of_three } else { [2.0, -2.0] };
        let mut values = queue.upload(&[mine, mine, -mine, mine])?;
        cluster.all_reduce(&mut values.slice_mut(1..3)?, operation)?;
        assert_eq!(queue.download(&values)?, [mine, a, b, mine], "{operation:?}");
    }
    cluster.all_reduce(&mut queue.zeros::<u8>(0)?, Operation::Sum)
}

pub fn nan_on_any_rank_is_the_least_and_the_greatest(cluster: &Cluster) -> Result<()> {
    let (queue, rank, ranks) = (cluster.device().queue()?, cluster.rank(), cluster.size());
    // Each rank has a NaN of its own in each run, and the last element of a run has none.
    let mine = |at| if at % (ranks + 1) == rank { f32::NAN } else { (at + rank) as f32 };
    let mine: Vec<f32> = (0..5000).map(mine).collect();
    for (operation, winner) in [(Operation::Min, 0), (Operation::Max, ranks - 1)] {
        let mut values = queue.upload(&mine)?;
        cluster.all_reduce(&mut values, operation)?;
        for (at, found) in (0..).zip(queue.download(&values)?) {
            let expected = (at % (ranks + 1) == ranks).then_some((at + winner) as f32);
            assert_eq!((!found.is_nan()).then_some(found), expected, "{operation:?} at {at}");
        }
    }
    Ok(())
}

/// Every triple of some values at the type's limits, against arithmetic in 128 bits.
fn check_integers<T>(cluster: &Cluster, least: i128, greatest: i128) -> Result<()>
where
    T: Number + TryFrom<i128> + Into<i128>,
{
    let (queue, rank) = (cluster.device().queue()?, cluster.rank() as usize);
    let mut edges = vec![least, least + 1, -1, 0, 1, 2, greatest / 2 + 1, greatest];
    edges.retain(|&edge| edge >= least);
    let count = edges.len();
    let triple = |n: usize| [n, n / count, n / count / count].map(|digit| edges[digit % count]);
    let triples: Vec<[i128; 3]> = (0..count.pow(3)).map(triple).collect();
    let run = |operation, triples: &[[i128; 3]]| {
        let mine: Vec<T> = triples.iter().flat_map(|terms| T::try_from(terms[rank])).collect();
        let mut values = queue.upload(&mine)?;
        cluster.all_reduce(&mut values, operation)?;
        Ok(queue.download(&values)?.into_iter().map(Into::into).collect::<Vec<i128>>())
    };
    let wrap = |value: i128| value.wrapping_sub(least).rem_euclid(greatest - least + 1) + least;
    type Step<'a> = &'a dyn Fn(i128, i128) -> i128;
    let steps: [(Operation, Step<'_>); 6] = [
        (Operation::Sum, &|a, b| a + b),
        (Operation::Product, &i128::saturating_mul),
        (Operation::WrappingSum, &|a, b| wrap(a + b)),
        (Operation::WrappingProduct, &|a, b| wrap(a.wrapping_mul(b))),
        (Operation::Min, &i128::min),
        (Operation::Max, &i128::max),
    ];
    for (operation, step) in steps {
        let exact = |&[a, b, c]: &[i128; 3]| step(step(a, b), c);
        let (fitting, misfits): (Vec<_>, Vec<_>) =
            triples.iter().partition(|terms| (least..=greatest).contains(&exact(terms)));
        let expected: Vec<_> = fitting.iter().map(exact).collect();
        assert_eq!(run(operation, &fitting)?, expected, "{operation:?} up to {greatest}");
        for misfit in misfits.into_iter().step_by(13) {
            let outcome = run(operation, &[fitting[0], misfit]);
            assert_fails(outcome, ErrorKind::Overflow, "element 1 does not fit");
        }
    }
    Ok(())
}

pub fn integers_of_every_type_are_exact_or_an_error_on_every_rank(cluster: &Cluster) -> Result<()> {
    macro_rules! check {
        ($($type:ty)*) => {
            $(check_integers::<$type>(cluster, <$type>::MIN.into(), <$type>::MAX.into())?;)*
        };
    }
    check!(i8 u8 i16 u16 i32 u32 i64 u64);
    Ok(())
}

pub fn overflow_in_a_later_chunk_leaves_no_half_result(cluster: &Cluster) -> Result<()> {
    let (queue, len) = (cluster.device().queue()?, (1 << 20) + 70_000);
    let mut values = queue.upload(&[vec![1; len], vec![u32::MAX]].concat())?;
    let phrase = format!("the sum of the ranks' element {len} does not fit `u32`");
    let outcome = cluster.all_reduce(&mut values, Operation::Sum);
    assert_fails(outcome, ErrorKind::Overflow, &phrase);
    assert!(queue.download(&values).unwrap_err().to_string().contains(&phrase));
    // Neither a call nor a message that met the failed data harms a later one.
    assert!(cluster.all_reduce(&mut values, Operation::Max).is_err());
    let (mut theirs, peer) = (queue.zeros::<u32>(len + 1)?, 1 - cluster.rank());
    assert!(cluster.exchange().send(&values, peer).receive(&mut theirs, peer).run().is_err());
    assert!(queue.download(&theirs).is_err());

    queue.fill(&mut values, 3)?;
    cluster.all_reduce(&mut values, Operation::Sum)?;
    cluster.exchange().send(&values, peer).receive(&mut theirs, peer).run()?;
    assert!(queue.download(&theirs)? == vec![6; len + 1]);
    Ok(())
}

pub fn block_of_several_chunks_is_reduced_in_place(cluster: &Cluster) -> Result<()> {
    let (queue, rank, side) = (cluster.device().queue()?, cluster.rank() as usize, 1100);
    let mut matrix = queue.matrix::<usize>(side, side)?;
    queue.write(&(rank..side * side + rank).collect::<Vec<_>>(), &mut matrix)?;
    cluster.all_reduce(&mut matrix.block_mut(1.., 3..)?, Operation::Sum)?;
    let expected = |i: usize| if i >= side && i % side >= 3 { 2 * i + 1 } else { i + rank };
    assert!(queue.download(&matrix)?.into_iter().eq((0..side * side).map(expected)));
    Ok(())
}

pub fn disagreement_is_an_error_on_every_rank(cluster: &Cluster) -> Result<()> {
    let (queue, is_odd) = (cluster.device().queue()?, cluster.rank() == 2);
    let kind = if is_odd { ErrorKind::Invalid } else { ErrorKind::Fault };
    let mut ones = queue.upload(&[1_i32; 4])?;

    let shorter = cluster.all_reduce(&mut ones.slice_mut(usize::from(is_odd)..)?, Operation::Sum);
    assert_fails(shorter, kind, "rank 2 reduces 3 `i32`, but rank 0 reduces 4 `i32`");
    let retyped = match is_odd {
        true => cluster.all_reduce(&mut ones.view_mut().cast::<f32>()?, Operation::Sum),
        false => cluster.all_reduce(&mut ones, Operation::Sum),
    };
    assert_fails(retyped, kind, "rank 2 reduces 4 `f32`");
    let operation = if is_odd { Operation::Max } else { Operation::Sum };
    assert_fails(cluster.all_reduce(&mut ones, operation), kind, "another operation");

    cluster.all_reduce(&mut ones, Operation::Sum)?;
    assert_eq!(queue.download(&ones)?, [3; 4]);
    Ok(())
}

pub fn reproducible_sum_is_the_same_for_any_number_of_ranks(cluster: &Cluster) -> Result<()> {
    let (queue, rank, ranks) = (cluster.device().queue()?, cluster.rank(), cluster.size());
    let term = |i: i32| (i128::from(i * 7919 % 10_007 - 5003) << (i % 90)) as f32;
    // The last of several ranks has nothing.
    let holders = (ranks - 1).max(1);
    let mine: Vec<f32> = (0..30_000).filter(|i| i % holders == rank).map(term).collect();
    let exact: i128 = (0..30_000).map(|i| term(i) as i128).sum();
    assert_eq!(cluster.reproducible_sum(&queue, &queue.upload(&mine)?)?, exact as f32);
    Ok(())
}

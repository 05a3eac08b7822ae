//! Sums, minima and maxima of vectors.

use std::array::from_fn;

use ucl::algo::{self, Operator, Reduce};
use ucl::vector::{Float3, Int2};
use ucl::{ErrorKind, Queue};

use super::{fewer_lengths, scrambled};
use crate::{Context, Outcome, assert_fails, assert_same};

cases![each_lane_follows_the_rules_of_a_number, one_pass_gives_momentum_and_energy];

pub(super) fn check_lanes(queue: &Queue, lengths: &[usize]) -> Outcome {
    for &len in lengths {
        let numbers = Vec::from_iter(scrambled(len).into_iter().map(|x| (x % 7) as i16 - 3));
        let packed = Vec::from_iter(numbers.iter().map(|&x| [x, -x, x / 2]));
        let mut x = queue.upload(&packed)?;
        algo::inclusive_sum_in_place(queue, &mut x)?;
        let running = packed.iter().scan([0; 3], |sum, x| {
            *sum = from_fn(|lane| sum[lane] + x[lane]);
            Some(*sum)
        });
        assert_same(&queue.download(&x)?, &Vec::from_iter(running));

        // Only the middle lane has a NaN.
        let point = |(at, &x): (usize, &i16)| {
            Float3::from([x.into(), if at == len / 2 { f32::NAN } else { 0.0 }, -(at as f32)])
        };
        let least = algo::min(
            queue,
            &queue.upload(&Vec::from_iter(numbers.iter().enumerate().map(point)))?,
        )?;
        match numbers.iter().min() {
            Some(&x) => {
                assert!(least[1].is_nan() && [least[0], least[2]] == [x.into(), 1.0 - len as f32])
            }
            None => assert_eq!(*least, [f32::INFINITY; 3]),
        }

        let mut pairs = Vec::from_iter(numbers.iter().map(|&x| Int2::from([x.into(), 0])));
        pairs.extend([i32::MAX, 1, -1].map(|it| Int2::from([0, it])));
        let (x, total) = (queue.upload(&pairs)?, numbers.iter().map(|&x| i32::from(x)).sum());
        assert_eq!(*algo::sum(queue, &x)?, [total, i32::MAX]);
        assert_fails(algo::sum(queue, &x.slice(..len + 2)?), ErrorKind::Overflow, &["`i32`"]);
    }
    algo::inclusive_sum_in_place(queue, &mut queue.upload(&[[0, 0, i16::MIN], [0, 0, -1]])?)?;
    assert_fails(queue.finish(), ErrorKind::Overflow, &["running sum", "`i16`"]);
    Ok(())
}

fn each_lane_follows_the_rules_of_a_number(cx: &Context) -> Outcome {
    check_lanes(cx.queue(), &fewer_lengths(cx))
}

fn one_pass_gives_momentum_and_energy(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    let (queue, code) = (cx.queue(), "v += kick, (double3)(v.xz, dot(v, v) / 2)");
    let mut v = queue.upload(&Vec::from_iter((0..1000).map(|i| [f64::from(i), 1.0, -2.0])))?;
    // SAFETY: the code touches only its own element.
    unsafe {
        let totals = Reduce::<[f64; 3]>::new("kick, v", code, Operator::sum());
        let squares = 1000.0 * 1001.0 * 2001.0 / 6.0 + 1000.0 * (9.0 + 4.0);
        let found = totals.run(queue, ([1.0, 2.0, 0.0], &mut v))?;
        assert_eq!(found, [500_500.0, -2000.0, squares / 2.0]);
        assert_eq!(queue.download(&v)?[999], [1000.0, 3.0, -2.0]);
        let uncast = Reduce::<[f64; 3]>::new("v", "(v.x, v.y, v.z)", Operator::sum());
        assert_fails(uncast.run(queue, (&v,)), ErrorKind::Build, &["has to give a vector"]);
    }
    Ok(())
}

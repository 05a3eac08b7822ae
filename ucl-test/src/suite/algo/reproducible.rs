//! The sum whose bits depend on its terms alone.

use ucl::algo::{self, Operator, Reduce, Scan, SumWords};
use ucl::{ErrorKind, Queue};

use super::{is_simulated, lengths, scrambled};
use crate::{Context, Outcome, assert_fails};

cases![
    f32_sum_is_the_nearest_to_the_exact_one,
    f64_sum_is_the_nearest_to_the_exact_one,
    words_of_any_parts_add_up_to_the_same_bits,
    expression_is_summed_exactly_in_a_graph,
];

macro_rules! checks {
    ($name:ident, $real:ident, $bits:ident) => {
        pub(super) fn $name(queue: &Queue, lengths: &[usize]) -> Outcome {
            let check = |terms: &[$real], expected: $real| -> Outcome {
                let found = algo::reproducible_sum(queue, &queue.upload(terms)?)?;
                let (len, first) = (terms.len(), &terms[..terms.len().min(4)]);
                assert_eq!(found.to_bits(), expected.to_bits(), "{found:e} from {len}: {first:?}");
                Ok(())
            };
            for &len in lengths {
                // Whole numbers of up to 2^92, among pairs of any size that cancel.
                let (words, mut exact, mut terms) = (scrambled(len + 1), 0_i128, vec![0.0; len]);
                for (at, pair) in words.windows(2).enumerate().take(len - len / 3) {
                    let bits = u64::from(pair[0]) << 32 | u64::from(pair[1]);
                    if at < len / 3 {
                        let any = $real::from_bits(bits as $bits).max($real::MIN).min($real::MAX);
                        (terms[at], terms[len - 1 - at]) = (any, -any);
                    } else {
                        terms[at] = (i128::from(bits as i64) << (pair[0] % 30)) as $real;
                        exact += terms[at] as i128;
                    }
                }
                check(&terms, exact as $real)?;
            }
            // These have the largest pieces that there are, and fill the table's cells.
            let (len, unit) = (lengths[lengths.len() - 1], 2.0 * $real::EPSILON);
            for whole in [1, -1].map(|sign| sign * ((1_i128 << $real::MANTISSA_DIGITS) - 1)) {
                check(&vec![whole as $real * unit; len], (whole * len as i128) as $real * unit)?;
            }
            let (half, least, max) = ($real::EPSILON / 2.0, $real::from_bits(1), $real::MAX);
            let (infinity, nan, gap) = ($real::INFINITY, $real::NAN, max - max.next_down());
            let quiet = $real::from_bits(infinity.to_bits() | 1 << ($real::MANTISSA_DIGITS - 2));
            let edges: [(&[$real], $real); 17] = [
                (&[1.0, half], 1.0),
                (&[1.0, half, least], 1.0 + 2.0 * half),
                (&[-1.0, -half, -half, -half], -1.0 - 4.0 * half),
                (&[1.0, half, half, half, -least], 1.0 + 2.0 * half),
                (&[1.0, -least], 1.0),
                (&[max, max, least, -max, least, -max], $real::from_bits(2)),
                (&[$real::MIN_POSITIVE, -least], $real::MIN_POSITIVE.next_down()),
                (&[-0.0, -0.0], 0.0),
                (&[max, gap / 2.0, -least], max),
                (&[max, gap / 2.0], infinity),
                (&[-max; 9], -infinity),
                (&[-max, -max, infinity], infinity),
                (&[max, max, -infinity], -infinity),
                (&[infinity, 1.0, -infinity], quiet),
                (&[1.0, nan, infinity], quiet),
                (&[-nan, 1.0], quiet),
                (&[$real::from_bits(infinity.to_bits() + 1)], quiet),
            ];
            edges.into_iter().try_for_each(|(terms, expected)| check(terms, expected))
        }
    };
}

checks!(check_singles, f32, u32);
checks!(check_doubles, f64, u64);

fn some_lengths(cx: &Context) -> Vec<usize> {
    if is_simulated(cx) { vec![33, 8193] } else { lengths(cx) }
}

fn f32_sum_is_the_nearest_to_the_exact_one(cx: &Context) -> Outcome {
    check_singles(cx.queue(), &some_lengths(cx))
}

fn f64_sum_is_the_nearest_to_the_exact_one(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    check_doubles(cx.queue(), &some_lengths(cx))
}

fn words_of_any_parts_add_up_to_the_same_bits(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let terms: Vec<f32> = scrambled(20_001).into_iter().map(|x| x as i32 as f32).collect();
    let (x, exact) = (queue.upload(&terms)?, terms.iter().map(|&x| x as i64).sum::<i64>());
    for each in [20_001, 7_001] {
        let mut words = SumWords::ZERO;
        for start in (0..terms.len()).step_by(each) {
            words += algo::sum_words(queue, &x.slice(start..terms.len().min(start + each))?)?;
        }
        assert_eq!(algo::round_sum_words::<f32>(queue, &words)?, exact as f32);
    }
    let [plus, minus] =
        [f32::INFINITY, f32::NEG_INFINITY].map(|it| algo::sum_words(queue, &queue.upload(&[it])?));
    let (plus, minus) = (plus?, minus?);
    assert_eq!(algo::round_sum_words::<f32>(queue, &(minus + minus))?, f32::NEG_INFINITY);
    assert!(algo::round_sum_words::<f32>(queue, &(plus + minus))?.is_nan());
    Ok(())
}

fn expression_is_summed_exactly_in_a_graph(cx: &Context) -> Outcome {
    let (queue, graph, len) = (cx.queue(), cx.device().graph(), 20_001);
    let (mut x, mut sum) = (queue.upload(&vec![1_u32; len])?, queue.zeros(1)?);
    let code = "x *= 3, i == 0 ? 1e30f : i == 20000 ? -1e30f : x";
    let step = Reduce::<f32>::new("x", code, Operator::reproducible_sum());
    // SAFETY: the code touches only its own element.
    unsafe { step.run_into(&graph, (&mut x,), &mut sum)? };
    for each in [3.0, 9.0] {
        queue.replay(&graph)?;
        assert_eq!(queue.download(&sum)?, [each * 19_999.0]);
    }
    let scan = Scan::<f32>::new("x", "x", Operator::reproducible_sum());
    // SAFETY: nothing runs.
    let refused = unsafe { scan.inclusive(queue, (&mut sum,)) };
    assert_fails(refused, ErrorKind::Argument, &["only a reduction"]);
    Ok(())
}

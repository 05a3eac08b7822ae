//! The scatter-add, in kernels and as an algorithm.

use ucl::algo::{self, Accumulator};
use ucl::{ErrorKind, Language, Queue, Shape, Source};

use super::{fewer_lengths, is_simulated, scrambled};
use crate::suite::common::launch;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    kernels_of_both_languages_get_the_exact_sums_in_any_block,
    the_algorithm_adds_the_exact_sums,
    the_algorithm_rounds_once_and_reports_its_worst_fault,
];

const DEPOSIT: &str = "#include <ucl/scatter.h>
    DEVICE void share(GLOBAL ucl_accumulator *cells, int cell, double term) {
        ucl_scatter_add_double(cells, cell, term);
        ucl_scatter_add_float(cells, cell + 1, (float)term);
    }
    KERNEL void deposit(GLOBAL ucl_accumulator *cells, GLOBAL const int *places, GLOBAL const double *terms, unsigned n) {
        const unsigned i = ID;
        if (i < n) share(cells, places[i], terms[i]);
    }";

/// With a limit from 1 to just below 2.
const UNIT: f64 = f64::EPSILON;

/// Each cell's sum in units. Rust rounds a half away from zero too.
fn exact_sums(terms: impl Iterator<Item = (i32, f64)>, len: usize) -> Vec<i128> {
    let mut sums = vec![0; len];
    terms.for_each(|(cell, term)| sums[cell as usize] += (term / UNIT).round() as i128);
    sums
}

/// Cells from 0 to 7. The first two get so much of one sign that 64 bits wrap around.
fn deposits(len: usize) -> (Vec<i32>, Vec<f64>) {
    let deposit = |x: u32| {
        let (cell, size) = (x as i32 & 7, 1.0 + f64::from(x) / 4.3e9);
        let small = if x & 8 == 0 { size } else { -size } * 0.5_f64.powi(x as i32 >> 4 & 63);
        (cell, [size, -size].get(cell as usize).copied().unwrap_or(small))
    };
    scrambled(len).into_iter().map(deposit).unzip()
}

fn kernels_of_both_languages_get_the_exact_sums_in_any_block(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    let (queue, len) = (cx.queue(), if is_simulated(cx) { 1000 } else { 100_003 });
    let (places, terms) = deposits(len);
    let both = |(&cell, &term): (&i32, &f64)| [(cell, term), (cell + 1, (term as f32).into())];
    let exact = exact_sums(places.iter().zip(&terms).flat_map(both), 9);
    let expected = Vec::from_iter(exact.iter().map(|&units| units as f64 * UNIT));
    let (places, terms) = (queue.upload(&places)?, queue.upload(&terms)?);
    let (mut cells, mut sums) = (Accumulator::new(queue, 9, 1.9999)?, queue.zeros::<f64>(9)?);
    for (language, words) in [
        (Language::Portable, ["__kernel", "", "__global", "get_global_id(0)"]),
        (Language::Cuda, ["__global__", "__device__", "", "blockIdx.x * blockDim.x + threadIdx.x"]),
    ] {
        let names = ["KERNEL", "DEVICE", "GLOBAL", "ID"].into_iter().zip(words);
        let text = names.fold(DEPOSIT.to_owned(), |text, (name, word)| text.replace(name, word));
        let deposit =
            cx.build_source(&Source::from_text(text).language(language))?.kernel("deposit")?;
        // PoCL builds a kernel anew for each block.
        let blocks: &[usize] = if cx.is_on("opencl") { &[64] } else { &[1, 64, 96] };
        for (bad, kind, phrase) in [
            ([(0, 1.0), (0, 2.0)], ErrorKind::Overflow, "a term is beyond the limit"),
            ([(0, f64::NAN), (0, -2.0)], ErrorKind::Invalid, "a term is a NaN or infinite"),
            ([(0, f64::INFINITY), (8, 1.0)], ErrorKind::Invalid, "an index is outside the 9 cells"),
            ([(-1, 0.0), (0, 1.0)], ErrorKind::Invalid, "an index is outside the 9 cells"),
        ] {
            let (places, terms) =
                (queue.upload(&bad.map(|it| it.0))?, queue.upload(&bad.map(|it| it.1))?);
            launch!(
                queue,
                deposit,
                Shape::covering(2).block(64),
                (cells.arg(), &places, &terms, 2_u32)
            )?;
            cells.take(queue, &mut sums)?;
            assert_fails(queue.finish(), kind, &["scatter-add", phrase]);
            assert!(queue.download(&sums).is_err());
        }
        // Each take leaves the accumulator as new, even after a failure.
        for &block in blocks {
            let (graph, shape) = (cx.device().graph(), Shape::covering(len).block(block));
            launch!(graph, deposit, shape, (cells.arg(), &places, &terms, len as u32))?;
            cells.take(&graph, &mut sums)?;
            (0..2).try_for_each(|_| queue.replay(&graph))?;
            assert_same(&queue.download(&sums)?, &expected);
        }
    }
    let short = cells.take(queue, &mut sums.slice_mut(1..)?);
    assert_fails(short, ErrorKind::Argument, &["`sums` has 8 elements, but there are 9 cells"]);
    assert_fails(
        Accumulator::new(queue, 9, f64::NAN),
        ErrorKind::Invalid,
        &["positive and finite"],
    );
    queue.zero(&mut cells.arg())?;
    cells.take(queue, &mut sums)?;
    assert_fails(queue.finish(), ErrorKind::Invalid, &["no accumulator"]);
    Ok(())
}

pub(super) fn check_sums(queue: &Queue, lengths: &[usize]) -> Outcome {
    for &len in lengths {
        let (mut places, terms) = deposits(len);
        // It sets the limit.
        let singles = Vec::from_iter(terms.iter().map(|&term| term as f32).chain([1.0]));
        places.push(0);
        let exact = exact_sums(places.iter().copied().zip(singles.iter().map(|&it| it.into())), 8);
        // Each operand is a view with gaps.
        let pairs = queue.upload(&Vec::from_iter(singles.iter().flat_map(|&x| [x, f32::NAN])))?;
        let triples = queue.upload(&Vec::from_iter(places.iter().flat_map(|&at| [-1, at, -1])))?;
        let x = pairs.view().reshape(len + 1, 2)?.block(.., ..1)?;
        let indices = triples.view().reshape(len + 1, 3)?.block(.., 1..2)?;
        let mut output = queue.matrix(2, 5)?;
        queue.fill(&mut output, 0.5)?;
        algo::scatter_add(queue, &x, &indices, &mut output.block_mut(.., ..4)?)?;
        let sum =
            |at: usize| if at % 5 < 4 { exact[at - at / 5] as f32 * UNIT as f32 } else { 0.0 };
        assert_same(&queue.download(&output)?, &Vec::from_iter((0..10).map(|at| 0.5 + sum(at))));
    }
    Ok(())
}

fn the_algorithm_adds_the_exact_sums(cx: &Context) -> Outcome {
    check_sums(cx.queue(), &fewer_lengths(cx))
}

fn the_algorithm_rounds_once_and_reports_its_worst_fault(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let add = |terms: &[f32], indices: &[i32], old: f32| {
        let mut output = queue.upload(&[old])?;
        algo::scatter_add(queue, &queue.upload(terms)?, &queue.upload(indices)?, &mut output)?;
        queue.finish().and_then(|()| queue.download(&output)).map(|sums| sums[0])
    };
    let (half, least) = (f32::EPSILON / 2.0, f32::from_bits(1));
    for (terms, sum) in [
        (&[][..], 0.0),
        (&[1.0, half], 1.0),
        (&[1.0, half, half * half], 1.0 + f32::EPSILON),
        (&[-1.0, -half, -f32::EPSILON], -1.0 - 2.0 * f32::EPSILON),
        (&[f32::MAX, f32::MAX, -f32::MAX], f32::MAX),
        (&[least, 2.0 * least], 3.0 * least),
    ] {
        assert_eq!(add(terms, &vec![0; terms.len()], 0.0)?, sum, "{terms:?}");
    }
    assert_fails(add(&[f32::MAX; 2], &[0, 0], 0.0), ErrorKind::Overflow, &["does not fit `f32`"]);
    assert_fails(add(&[f32::MAX], &[0], f32::MAX), ErrorKind::Overflow, &["does not fit `f32`"]);
    assert_fails(add(&[1.0, f32::NAN], &[0, 0], 0.0), ErrorKind::Invalid, &["a NaN or infinite"]);
    assert_fails(add(&[f32::INFINITY, 1.0], &[0, 1], 0.0), ErrorKind::Invalid, &["outside the 1"]);
    assert_fails(add(&[1.0], &[0, 0], 0.0), ErrorKind::Argument, &["`indices` has 2 elements"]);
    Ok(())
}

//! Random numbers, from fills and from the header.

use std::f64::consts::FRAC_PI_2;

use ucl::algo::dynamic::{self, Distribution};
use ucl::algo::{Map, Random};
use ucl::{DynBuffer, ErrorKind, Language, Queue, SavedProgram, Shape, Source};

use super::lengths;
use crate::suite::common::launch;
use crate::{Context, Outcome, assert_fails, assert_same};

cases![
    header_gives_the_published_answers_in_both_languages,
    header_serves_a_maps_helpers,
    fills_give_the_stream_however_they_are_cut,
    integers_cover_their_range,
    uniform_numbers_have_known_bits_and_stay_in_range,
    normal_numbers_are_box_and_mullers,
    each_replay_draws_anew,
    bad_ranges_and_generators_are_refused,
];

/// The seed, stream and block, and their words, from the file `kat_vectors` of Random123.
const PUBLISHED: [([u64; 3], [u32; 4]); 3] = [
    ([0; 3], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([u64::MAX; 3], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

const SEED: u64 = 0x0123_4567_89ab_cdef;
const STREAM: u64 = 0xfedc_ba98_7654_3210;

fn philox([seed, stream, block]: [u64; 3]) -> [u32; 4] {
    let start = [block, block >> 32, stream, stream >> 32].map(|it| it as u32);
    (0..10_u32).fold(start, |[a, b, c, d], round| {
        let low_key = (seed as u32).wrapping_add(round.wrapping_mul(0x9e37_79b9));
        let high_key = ((seed >> 32) as u32).wrapping_add(round.wrapping_mul(0xbb67_ae85));
        let (a, c) = (u64::from(a) * 0xd251_1f53, u64::from(c) * 0xcd9e_8d57);
        [(c >> 32) as u32 ^ b ^ low_key, c as u32, (a >> 32) as u32 ^ d ^ high_key, a as u32]
    })
}

/// Draws of `each` words, the lowest first, from the start of a block on.
fn draws(stream: u64, block: u64, each: usize, count: usize) -> Vec<u128> {
    let words = (block..).flat_map(|block| philox([SEED, stream, block]));
    let words: Vec<u32> = words.take(each * count).collect();
    let join = |words: &[u32]| words.iter().rfold(0, |all, &word| all << 32 | u128::from(word));
    words.chunks(each).map(join).collect()
}

/// The middle of the interval that the upper `kept` of `all` bits choose.
fn unit(bits: u128, all: u32, kept: u32) -> f64 {
    ((bits >> (all - kept)) as f64 + 0.5) / (1_u64 << kept) as f64
}

/// From the lower and the upper half of `2 * width` bits.
fn normal_pair(bits: u128, width: u32) -> [f64; 2] {
    let [length, angle] = [bits % (1 << width), bits >> width];
    let radius = (-2.0 * unit(length, width, width.min(52)).ln()).sqrt();
    let turn = unit(angle % (1 << (width - 2)), width - 2, (width - 2).min(52));
    // The `float` form reads the angle with a sign.
    let turn = if width == 32 { turn - turn.round() } else { turn - 0.5 };
    let (sine, cosine) = (turn * FRAC_PI_2).sin_cos();
    let pair = if angle >> (width - 2) & 1 == 1 { [sine, cosine] } else { [cosine, sine] };
    pair.map(|it| if angle >> (width - 1) == 1 { -radius * it } else { radius * it })
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64], tolerance: f64) {
    for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < tolerance, "{found} for {expected} at {at}");
    }
}

/// A root near 0 magnifies the rounding of a `float`'s logarithm.
const SINGLE_TOLERANCE: f64 = 1e-4;

const DRAWS: &str = "#include <ucl/random.h>
    KERNEL void draw(GLOBAL const ucl_random_u64 *inputs, GLOBAL unsigned *words, GLOBAL float *singles, GLOBAL double *doubles) {
        const unsigned i = ID, known = i % 3 * 3;
        const ucl_random_words block = ucl_philox(inputs[known], inputs[known + 1], inputs[known + 2]);
        ucl_random random = ucl_random_at(inputs[9], i, 7);
        words += 6 * i, singles += 3 * i, doubles += 3 * i;
        words[0] = block.x, words[1] = block.y, words[2] = block.z, words[3] = block.w;
        words[4] = ucl_random_uint(&random);
        words[5] = ucl_random_below(&random, 1000);
        for (int n = 0; n < 2; ++n) singles[n] = ucl_random_normal_float(&random);
        for (int n = 0; n < 2; ++n) doubles[n] = ucl_random_normal_double(&random);
        doubles[2] = ucl_random_double(&random);
        singles[2] = ucl_random_float(&random);
    }";

fn header_gives_the_published_answers_in_both_languages(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    assert!(PUBLISHED.iter().all(|&(input, words)| philox(input) == words));
    let (queue, items) = (cx.queue(), 64);
    let inputs: Vec<u64> = PUBLISHED.iter().flat_map(|it| it.0).chain([SEED]).collect();
    let inputs = queue.upload(&inputs)?;
    for (language, [kernel, global, id], block) in [
        (Language::Portable, ["__kernel", "__global", "get_global_id(0)"], 8),
        (Language::Cuda, ["__global__", "", "blockIdx.x * blockDim.x + threadIdx.x"], 32),
    ] {
        let text = DRAWS.replace("KERNEL", kernel).replace("GLOBAL", global).replace("ID", id);
        let program = cx.build_source(&Source::from_text(text).language(language))?;
        let saved = SavedProgram::from_bytes(&program.save().to_bytes()?)?;
        assert_eq!(saved.signatures(), program.signatures());
        let (mut words, mut singles) = (queue.zeros::<u32>(6 * items)?, queue.zeros(3 * items)?);
        let (mut doubles, shape) = (queue.zeros(3 * items)?, Shape::exact(items).block(block));
        let args = (&inputs, &mut words, &mut singles, &mut doubles);
        launch!(queue, program.kernel("draw")?, shape, args)?;
        let (words, singles): (_, Vec<f32>) = (queue.download(&words)?, queue.download(&singles)?);
        let doubles: Vec<f64> = queue.download(&doubles)?;
        for i in 0..items {
            let draw = |position: usize, each| draws(i as u64, 0, each, 20)[position / each];
            assert_eq!(words[6 * i..][..4], PUBLISHED[i % 3].1);
            let expected = [draw(7, 1), (draw(8, 2) * 1000) >> 64];
            assert_eq!(words[6 * i + 4..][..2], expected.map(|it| it as u32));
            let (singles, doubles) = (&singles[3 * i..], &doubles[3 * i..]);
            let pair = normal_pair(draw(10, 2), 32);
            assert_near(singles.iter().map(|&it| it.into()), &pair, SINGLE_TOLERANCE);
            assert_near(doubles.iter().copied(), &normal_pair(draw(12, 4), 64), 1e-14);
            assert_eq!(doubles[2], unit(draw(16, 2), 64, 52));
            assert_eq!(f64::from(singles[2]), unit(draw(18, 1), 32, 23));
        }
    }
    Ok(())
}

fn header_serves_a_maps_helpers(cx: &Context) -> Outcome {
    let helpers =
        Source::from_text("#define seed 1\n#define x 2\n#include \"ucl/random.h\"\n#undef x");
    let map = Map::new("at, y", "y = ucl_philox(0, 0, at).x").with(helpers);
    // SAFETY: the code touches only its own elements.
    let words: Vec<u32> = unsafe { map.apply(cx.queue(), &[0_u32], ())? };
    assert_eq!(words, [PUBLISHED[0].1[0]]);
    Ok(())
}

pub(super) fn check_fills(queue: &Queue, lengths: &[usize]) -> Outcome {
    // The counter's low word overflows on the way.
    let block = u64::from(u32::MAX) - 3;
    for &len in lengths {
        let expected: Vec<_> =
            draws(STREAM, block, 1, len).into_iter().map(|it| it as u32).collect();
        for cuts in [vec![0, len], vec![0, len.min(1), len.min(2), (len / 2).max(len.min(2)), len]]
        {
            let mut random = Random::at(queue, SEED, STREAM, 4 * block)?;
            let (mut x, start) = (queue.zeros::<u32>(len + 8)?, cuts.len() / 4);
            for cut in cuts.windows(2) {
                random.integers(queue, &mut x.slice_mut(start + cut[0]..start + cut[1])?, ..)?;
            }
            let around = [&[0; 8][..start], &expected, &[0; 8][start..]].concat();
            assert_same(&queue.download(&x)?, &around);
            assert_eq!(queue.download(random.state())?, [SEED, STREAM, 4 * block + len as u64]);
        }
    }
    Ok(())
}

fn fills_give_the_stream_however_they_are_cut(cx: &Context) -> Outcome {
    let lengths = lengths(cx).into_iter().map(|len| len.min(9_000_011));
    check_fills(cx.queue(), &lengths.collect::<Vec<_>>())
}

fn integers_cover_their_range(cx: &Context) -> Outcome {
    let (queue, len) = (cx.queue(), 1001);
    let (mut random, mut narrow) = (Random::at(queue, SEED, STREAM, 3)?, queue.zeros::<i8>(len)?);
    random.integers(queue, &mut narrow, -100..100)?;
    let scaled = |bits: u128| (((bits * 200) >> 64) as i32 - 100) as i8;
    let expected: Vec<_> = draws(STREAM, 1, 2, len).into_iter().map(scaled).collect();
    assert_same(&queue.download(&narrow)?, &expected);
    assert!(expected.contains(&-100) && expected.contains(&99));

    let (mut random, mut wide) = (Random::at(queue, SEED, STREAM, 0)?, queue.zeros::<i64>(len)?);
    random.integers(queue, &mut wide, -(1 << 62)..=i64::MAX)?;
    // Three quarters of the upper half.
    let scaled = |bits: u128| (((bits >> 2) * 3) >> 64) as i128 - (1 << 62);
    let expected: Vec<_> =
        draws(STREAM, 0, 4, len).into_iter().map(|it| scaled(it) as i64).collect();
    assert_same(&queue.download(&wide)?, &expected);
    Ok(())
}

fn uniform_numbers_have_known_bits_and_stay_in_range(cx: &Context) -> Outcome {
    let (queue, len) = (cx.queue(), 5001);
    let mut singles = queue.zeros::<f32>(len)?;
    // The last range has one number.
    for range in [0.0..1.0, -0.3..7.1, 1.0..1.0_f32.next_up()] {
        Random::at(queue, SEED, STREAM, 0)?.uniform(queue, &mut singles, range.clone())?;
        // MinGW's own `fma` is not exact.
        let scaled =
            |bits| libm::fmaf(unit(bits, 32, 23) as f32, range.end - range.start, range.start);
        let expected = draws(STREAM, 0, 1, len).into_iter().map(scaled);
        let expected: Vec<_> = expected.map(|it| it.min(range.end.next_down())).collect();
        assert_same(&queue.download(&singles)?, &expected);
    }
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    let mut doubles = queue.zeros::<f64>(len)?;
    Random::at(queue, SEED, STREAM, 0)?.uniform(queue, &mut doubles, -0.25..7.0)?;
    let scaled = |bits| libm::fma(unit(bits, 64, 52), 7.25, -0.25);
    let expected: Vec<_> = draws(STREAM, 0, 2, len).into_iter().map(scaled).collect();
    assert_same(&queue.download(&doubles)?, &expected);
    Ok(())
}

fn normal_numbers_are_box_and_mullers(cx: &Context) -> Outcome {
    let (queue, len) = (cx.queue(), 20_000);
    let expected = |words: usize| -> Vec<f64> {
        let draws = draws(STREAM, (words as u64) << 62, 2 * words, len / 2).into_iter();
        draws
            .flat_map(|bits| normal_pair(bits, 32 * words as u32))
            .map(|it| 5.0 + it / 2.0)
            .collect()
    };
    // The reference itself is normal: 68.27% lie within a deviation, and the moments fit.
    for numbers in [expected(1), expected(2)] {
        let mean =
            |f: fn(f64) -> f64| numbers.iter().map(|x| f(2.0 * (x - 5.0))).sum::<f64>() / 2e4;
        let found = [mean(|z| z), mean(|z| z * z), mean(|z| z.powi(4) / 9.0)];
        assert_near(found, &[0.0, 1.0, 1.0 / 3.0], 0.035);
        assert_near([mean(|z| f64::from(u8::from(z.abs() < 1.0)))], &[0.6827], 0.012);
    }
    let (mut random, mut singles) = (Random::at(queue, SEED, STREAM, 0)?, queue.zeros::<f32>(len)?);
    for part in [0..777, 777..len] {
        random.normal(queue, &mut singles.slice_mut(part)?, 5.0, 0.5)?;
    }
    let singles = queue.download(&singles)?.into_iter().map(f64::from);
    assert_near(singles, &expected(1), SINGLE_TOLERANCE);
    cx.skip_unless(cx.info().fp64, "the device has no `double`")?;
    let mut doubles = queue.zeros::<f64>(len)?;
    Random::at(queue, SEED, STREAM, 0)?.normal(queue, &mut doubles, 5.0, 0.5)?;
    assert_near(queue.download(&doubles)?, &expected(2), 1e-14);
    Ok(())
}

fn each_replay_draws_anew(cx: &Context) -> Outcome {
    let (queue, graph, len) = (cx.queue(), cx.device().graph(), 1001);
    let (mut random, mut x) = (Random::at(queue, SEED, STREAM, 0)?, queue.zeros::<u32>(len)?);
    random.integers(&graph, &mut x, ..)?;
    let stream: Vec<_> = draws(STREAM, 0, 1, 4 * len).into_iter().map(|it| it as u32).collect();
    for (turn, expected) in stream.chunks(len).enumerate() {
        if turn == 2 {
            random.integers(queue, &mut x, ..)?
        } else {
            queue.replay(&graph)?
        }
        assert_same(&queue.download(&x)?, expected);
    }
    Ok(())
}

fn bad_ranges_and_generators_are_refused(cx: &Context) -> Outcome {
    let queue = cx.queue();
    let (mut random, mut x) = (Random::new(queue, 1)?, queue.zeros::<f32>(4)?);
    let refused = |outcome, phrase| assert_fails(outcome, ErrorKind::Argument, &["random", phrase]);
    for range in [1.0..1.0, 0.0..f32::NAN, f32::MIN..f32::MAX] {
        refused(random.uniform(queue, &mut x, range), "empty or not finite");
    }
    refused(random.normal(queue, &mut x, 0.0, -1.0), "not negative");
    refused(random.normal(queue, &mut x, 0.0, f32::NAN), "finite");
    refused(random.integers(queue, &mut queue.zeros::<u8>(4)?, ..0), "is empty");

    let (state, x) = (DynBuffer::from(queue.zeros::<u64>(3)?), DynBuffer::from(x));
    let (bytes, bits) = (DynBuffer::from(queue.zeros::<u8>(24)?), Distribution::Bits);
    let wide = Distribution::Integers { least: 0, greatest: 256 };
    let normal = Distribution::Normal { mean: 0.0, deviation: 1.0 };
    refused(dynamic::random(queue, &state, &bytes, wide), "does not fit `u8`");
    refused(dynamic::random(queue, &state, &x, bits), "buffer of integers");
    refused(dynamic::random(queue, &state, &bytes, normal), "`f32` or `f64`");
    refused(dynamic::random(queue, &state, &state, bits), "overlaps");
    refused(dynamic::random(queue, &state.slice(..2)?, &bytes, bits), "three `u64`");
    refused(dynamic::random(queue, &bytes, &x, normal), "three `u64`");
    assert_eq!(queue.download(random.state())?, [1, 0, 0]);
    Ok(())
}

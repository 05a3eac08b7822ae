//! `half` values, on devices with and without `cl_khr_fp16`.

use half::f16;
use ucl::Shape;

use super::probe::{check, probe};
use crate::suite::common::launch;
use crate::{Context, Outcome};

cases![every_half_is_rounded_once_in_each_operation, halves_mix_with_the_rest_of_the_language];

/// What `RESULTS` in `halves.cl` gives.
fn results(a: f16, b: f16) -> [f16; 12] {
    let (x, y, near) = (a.to_f32(), b.to_f32(), f16::from_f32);
    let beside = |value: f16, is_up: bool| match value.to_bits() {
        0 | 0x8000 => f16::from_bits(if is_up { 1 } else { 0x8001 }),
        bits if is_up == value.is_sign_positive() => f16::from_bits(bits.wrapping_add(1)),
        bits => f16::from_bits(bits - 1),
    };
    let (exact, nearest) = (0.75 * x, near(0.75 * x));
    let is_over = nearest.to_f32().abs() > exact.abs();
    [
        near(x + y),
        near(x - y),
        near(x * y),
        near(x / y),
        -a,
        if x < y { a } else { b },
        near(x.floor()),
        if x == y {
            b
        } else if (x - y).is_nan() {
            f16::NAN
        } else {
            beside(a, x < y)
        },
        if is_over { beside(nearest, exact < 0.0) } else { nearest },
        if nearest.to_f32() < exact { beside(nearest, true) } else { nearest },
        near(if a.is_normal() { 1.0 } else { 2.0 }),
        near(x.sqrt()),
    ]
}

fn every_half_is_rounded_once_in_each_operation(cx: &Context) -> Outcome {
    let (program, queue) = (cx.build(include_str!("halves.cl"))?, cx.queue());
    let all = (0..=u16::MAX).step_by(if cx.is_under_tool() { 256 } else { 1 });
    let x = Vec::from_iter(all.clone().map(f16::from_bits));
    let y =
        Vec::from_iter(all.map(|bits| f16::from_bits(bits.wrapping_mul(40_503).rotate_left(3))));
    let expected = Vec::from_iter(x.iter().zip(&y).map(|(&a, &b)| results(a, b)));
    let (firsts, seconds) = (queue.upload(&x)?, queue.upload(&y)?);
    for (name, lanes) in [("scalars", 1), ("vectors", 4)] {
        let (mut out, shape) = (queue.zeros::<f16>(12 * x.len())?, Shape::exact(x.len() / lanes));
        launch!(queue, program.kernel(name)?, shape, (&firsts, &seconds, &mut out))?;
        for (at, found) in queue.download(&out)?.into_iter().enumerate() {
            let (row, i) = (at / x.len(), at % x.len());
            let wanted = expected[i][row];
            let is_right =
                found.to_bits() == wanted.to_bits() || (found.is_nan() && wanted.is_nan());
            assert!(is_right, "{name}, row {row} of {} and {}: {found}, not {wanted}", x[i], y[i]);
        }
    }
    Ok(())
}

fn halves_mix_with_the_rest_of_the_language(cx: &Context) -> Outcome {
    let probes = [
        probe(
            "conversions round to even",
            "half h = 2048 + in[1]; put(h); h = 2048 + in[3]; put(h); put(as_ushort((half)(0.1f * in[1])));
             put(as_ushort((half)(in[255] * 257))); put(convert_uchar_sat((half)in[299])); put(as_half((ushort)(0x4500 + in[0])));
             put(as_ushort(0.1h)); put(sizeof(h + 1)); put(sizeof(h + 1.0f)); put(sizeof(half3));",
            &[2048, 2052, 0x2e66, 0x7c00, 255, 5, 0x2e66, 2, 4, 8],
        )
        .after("#pragma OPENCL EXTENSION cl_khr_fp16 : enable"),
        probe(
            "a target is found once",
            "half h[3] = { 1, 2.5f, 2048 }; int i = in[0], n = 7; h[i++] += 2; put(h[i++]++ * 2); put(++h[i]); put(i);
             put(h[0]); put(h[1] * 2); n *= h[1]; put(n); h[0] *= 0.5f; put(h[0]-- * 2); put(h[0] * 2);",
            &[5, 2048, 2, 3, 7, 24, 3, 1],
        ),
        probe(
            "a negative zero is false",
            "half zero = -(half)in[0]; put(as_ushort(zero)); put(!zero); put(zero || in[0]); put((bool)zero); put(zero == 0);
             if (zero) put(7); put(as_short(in[1] ? zero : 1.0h));",
            &[0x8000, 1, 0, 0, 1, -0x8000],
        ),
        probe(
            "vectors have lanes and masks",
            "half4 v = (half4)(1, 2, (half2)(in[3], 4)); v.xy += v.wz * 2.0h; put4(v); short4 more = v > 4.0h; put4(more);
             put4(select(v, -v, more)); put2(!(half2)(in[0], 1)); put2(isnan((half2)(NAN, in[1])));",
            &[9, 8, 3, 4, -1, -1, 0, 0, -9, -8, 3, 4, -1, 0, -1, 0],
        ),
        probe(
            "built-ins take halves",
            "half h = in[2], whole; put(as_ushort(exp2(h + h))); put(max(h, 3.0h)); put(dot((half2)(h), (half2)(3, 4)));
             put(fract(h + 0.25h, &whole) * 4); put(whole); put(as_ushort(fract(-0x1p-24h * in[1], &whole)));
             int power; put(frexp(h * 3, &power) * 4); put(power); put(fma(h, 1024.0h, 3.0h)); put(HALF_MAX);",
            &[0x4c00, 3, 14, 1, 2, 0x3bff, 3, 3, 2052, 65504],
        ),
        probe(
            "data holds halves",
            "Sample s = SAMPLES[in[1]]; put(sizeof s); put(as_ushort(s.weight)); put2(s.place); put(twice(s).weight * 3 + 0.5f);
             ushort bits; vstore_half(1.5f * in[1], 0, (half *)&bits); put(bits); put(vload_half(in[0], (half *)&bits) * 2);",
            &[8, 0x3555, 4, 6, 2, 0x3e00, 3],
        )
        .after(
            "typedef struct { half weight; half2 place; } Sample;
             constant Sample SAMPLES[] = { { 1 }, { 1.0f / 3, (half2)(2, 3) * 2.0h } };
             Sample twice(Sample s) { s.weight += s.weight; return s; }",
        ),
    ];
    check(cx, &probes)
}

//! The host's own math functions, in loops that the C++ compiler vectorises.

use std::f64::consts::FRAC_PI_2;

use ucl_core::backend::Backend;
use ucl_core::{Device, Program, Result, Settings, Shape};
use ucl_host::Host;

/// A call, its bound in ulp, and a reference that is correctly rounded.
type Function = (&'static str, f64, fn(f64, f64) -> f64);

const FUNCTIONS: &[Function] = &[
    ("acos(x)", 4.0, |x, _| pxfm::f_acos(x)),
    ("acosh(x)", 4.0, |x, _| pxfm::f_acosh(x)),
    ("asin(x)", 4.0, |x, _| pxfm::f_asin(x)),
    ("asinh(x)", 4.0, |x, _| pxfm::f_asinh(x)),
    ("atan(x)", 5.0, |x, _| pxfm::f_atan(x)),
    ("atan2(x, y)", 6.0, pxfm::f_atan2),
    ("atanh(x)", 5.0, |x, _| pxfm::f_atanh(x)),
    ("cbrt(x)", 2.0, |x, _| pxfm::f_cbrt(x)),
    ("cos(x)", 4.0, |x, _| pxfm::f_cos(x)),
    ("cosh(x)", 4.0, |x, _| pxfm::f_cosh(x)),
    ("cospi(x)", 4.0, |x, _| pxfm::f_cospi(x)),
    ("erf(x)", 16.0, |x, _| pxfm::f_erf(x)),
    ("erfc(x)", 16.0, |x, _| pxfm::f_erfc(x)),
    ("exp(x)", 3.0, |x, _| pxfm::f_exp(x)),
    ("exp10(x)", 3.0, |x, _| pxfm::f_exp10(x)),
    ("exp2(x)", 3.0, |x, _| pxfm::f_exp2(x)),
    ("expm1(x)", 3.0, |x, _| pxfm::f_expm1(x)),
    ("fmod(x, y)", 0.0, |x, y| x % y),
    ("hypot(x, y)", 4.0, pxfm::f_hypot),
    ("ldexp(x, (int)clamp(y, -760, 760) * 3)", 0.0, |x, y| {
        ldexp(x, y.clamp(-760.0, 760.0) as i32 * 3)
    }),
    ("frexp(x, &e)", 0.0, |x, _| ldexp(x, -exponent(x))),
    ("(frexp(x, &e), e)", 0.0, |x, _| exponent(x).into()),
    ("log(x)", 3.0, |x, _| pxfm::f_log(x)),
    ("log10(x)", 3.0, |x, _| pxfm::f_log10(x)),
    ("log1p(x)", 2.0, |x, _| pxfm::f_log1p(x)),
    ("log2(x)", 3.0, |x, _| pxfm::f_log2(x)),
    ("pow(x, y)", 16.0, pxfm::f_pow),
    ("sin(x)", 4.0, |x, _| pxfm::f_sin(x)),
    ("sinh(x)", 4.0, |x, _| pxfm::f_sinh(x)),
    ("sinpi(x)", 4.0, |x, _| pxfm::f_sinpi(x)),
    ("tan(x)", 5.0, |x, _| pxfm::f_tan(x)),
    ("tanh(x)", 5.0, |x, _| pxfm::f_tanh(x)),
];

unsafe extern "C" {
    /// The C library's.
    safe fn ldexp(x: f64, n: i32) -> f64;
}

/// The least `n` for which `x` is smaller than 2 to the power of `n`.
fn exponent(x: f64) -> i32 {
    let estimate = x.abs().log2() as i32;
    let fitting = (-1..3)
        .map(|more| estimate.saturating_add(more))
        .find(|&n| x.abs() < ldexp(1.0, n) || n == 1024);
    fitting.filter(|_| x != 0.0 && x.is_finite()).unwrap_or(0)
}

const COUNT: usize = 1 << 15;

fn device() -> Device {
    // SAFETY: this is the backend under test.
    unsafe { Device::from_backend(Host.open(0, 2).unwrap(), Settings::plain()) }
}

/// Kernels `k0`, `k1`... that each compute one of `calls` in the type `real`.
fn kernels<'a>(real: &str, calls: impl IntoIterator<Item = &'a str>) -> String {
    let kernel = |(index, call)| {
        format!(
            "kernel void k{index}(global double *out, global const double *xs, global const double *ys) {{
                size_t i = get_global_id(0);
                {real} x = xs[i], y = ys[i];
                int e;
                out[i] = {call};
            }}\n"
        )
    };
    calls.into_iter().enumerate().map(kernel).collect()
}

fn evaluate(program: &Program, index: usize, block: usize, xy: [&[f64]; 2]) -> Result<Vec<f64>> {
    let queue = program.device().default_queue()?;
    let (mut out, x, y) = (queue.upload(xy[0])?, queue.upload(xy[0])?, queue.upload(xy[1])?);
    let (kernel, shape) = (program.kernel(&format!("k{index}"))?, Shape::exact(x.len()));
    // SAFETY: each item has its elements.
    unsafe { queue.launch(&kernel, shape.block(block), (&mut out, &x, &y)) }?;
    queue.download(&out)
}

/// Numbers of every size, and those where the functions change method or lose digits.
fn arguments(seed: u64, widest_exponent: i32) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut draw = || {
        let unit = 2.0 * rng.f64() - 1.0;
        match rng.usize(..9) {
            0 | 1 => unit * 2.0_f64.powi(widest_exponent - rng.i32(0..2 * widest_exponent)),
            2 => 1.0 + unit * 2.0_f64.powi(rng.i32(-20..0)),
            3 => FRAC_PI_2 * (unit * 2.0_f64.powi(rng.i32(0..40))).round(),
            kind => unit * [1.0, 2.0, 10.0, 110.0, 760.0][kind - 4],
        }
    };
    // Of all doubles and of all floats, these lie closest to a multiple of pi / 2.
    let hardest = [6_381_956_970_095_103.0 * 2.0_f64.powi(797), 16_367_173.0 * 2.0_f64.powi(72)];
    hardest.into_iter().chain(std::iter::repeat_with(&mut draw)).take(COUNT).collect()
}

/// `narrow` rounds to the type, which has `digits` after the point and `least` as its least exponent.
fn check(real: &str, narrow: fn(f64) -> f64, digits: i32, least: i32) -> Result<()> {
    let text = kernels(real, FUNCTIONS.iter().map(|function| function.0));
    let program = device().program_from_text(&text).build()?;
    let [x, y] = [1, 2].map(|seed| arguments(seed, 1 - least).into_iter().map(narrow));
    let (x, y): (Vec<f64>, Vec<f64>) = x.zip(y).unzip();
    for (index, &(call, bound, reference)) in FUNCTIONS.iter().enumerate() {
        let in_vectors = evaluate(&program, index, 256, [&x, &y])?;
        let alone = evaluate(&program, index, 1, [&x, &y])?;
        for i in 0..COUNT {
            let (got, exact) = (in_vectors[i], reference(x[i], y[i]));
            let same = |other: f64| got == other || (got.is_nan() && other.is_nan());
            let ulp = f64::from((exact.abs().log2().floor() as i32).max(least) - digits).exp2();
            // A double's reference is itself up to half a unit off.
            let close = same(narrow(exact)) || (got - exact).abs() / ulp <= bound - 0.5;
            let (x, y, alone) = (x[i], y[i], alone[i]);
            assert!(close, "{real} {call} of {x:e}, {y:e}: got {got:e}, wanted {exact:e}");
            assert!(same(alone), "{real} {call} of {x:e}, {y:e}: {got:e}, but alone {alone:e}");
        }
    }
    Ok(())
}

#[test]
fn floats_keep_their_bounds_and_are_the_same_in_a_vector_as_alone() -> Result<()> {
    check("float", |x| f64::from(x as f32), 23, -126)
}

#[test]
fn doubles_keep_their_bounds_and_are_the_same_in_a_vector_as_alone() -> Result<()> {
    check("double", |x| x, 52, -1022)
}

#[test]
fn whole_powers_roots_and_logarithms_are_exact() -> Result<()> {
    for (real, largest) in [("float", 1 << 24), ("double", 1_u64 << 53)] {
        let text = kernels(real, ["pow(x, y)", "cbrt(x)", "log10(x)", "exp10(x)", "log2(x)"]);
        let program = device().program_from_text(&text).build()?;
        let all = (-300_i64..300).flat_map(|x| (0..53).map(move |n| (x, n, x.checked_pow(n))));
        let fitting = all.filter_map(|(x, n, power)| Some((x, n, power?)));
        let fitting = fitting.filter(|row| row.2.unsigned_abs() <= largest);
        let rows: Vec<_> =
            fitting.map(|(x, n, power)| [x as f64, n.into(), power as f64]).collect();
        let compare = |index, keep: fn(&[f64; 3]) -> bool, given: usize, wanted: usize| {
            let column = |k: usize| rows.iter().copied().filter(keep).map(|row| row[k]).collect();
            let [x, y, wanted]: [Vec<f64>; 3] = [given, 1, wanted].map(column);
            let got = evaluate(&program, index, 1, [&x, &y]).unwrap();
            assert_eq!(got.iter().zip(&wanted).find(|(a, b)| a != b), None, "k{index} in {real}");
        };
        compare(0, |_| true, 0, 2);
        compare(1, |row| row[1] == 3.0, 2, 0);
        compare(2, |row| row[0] == 10.0, 2, 1);
        compare(3, |row| row[0] == 10.0, 1, 2);
        compare(4, |row| row[0] == 2.0, 2, 1);
    }
    Ok(())
}

#[test]
fn a_loop_over_items_is_vectorised_whatever_common_functions_it_calls() -> Result<()> {
    let others = "sqrt(x) + rsqrt(y) + floor(x) + round(y) + fmin(x, y) + clamp(x, y, y+1) + \
        mad(x, y, x) + convert_int_sat_rte(x) + powr(x, y) + fdim(x, y) + tanpi(x) + pown(x, 3) + \
        smoothstep(y, y+1, x) + sign(x) + native_exp((float)x) + (x > y ? sincos(x, &y) : 0)"
        .split(" + ");
    let calls: Vec<&str> = FUNCTIONS
        .iter()
        .map(|function| function.0)
        .filter(|it| !it.contains("fmod"))
        .chain(others)
        .collect();
    for (real, calls) in calls.chunks(8).flat_map(|calls| [("float", calls), ("double", calls)]) {
        let text = kernels(real, [calls.join(" + ").as_str()]);
        // Each compiler refuses the other's way to ask for a report.
        let build = |flag| {
            // SAFETY: the flag changes no code.
            unsafe { device().program_from_text(&text).raw_flag(flag) }.build()
        };
        let program = build("-fopt-info-vec").or_else(|_| build("-Rpass=loop-vectorize"))?;
        assert!(program.log().contains("vectorized"), "{real} {calls:?}: {}", program.log());
    }
    Ok(())
}

#[test]
fn a_kernel_with_hundreds_of_calls_shares_their_code_and_gets_the_same_values() -> Result<()> {
    let all = "sin(x) + exp(y) + pow(x, y) + pow(x, 3.0) + native_log((float)x)";
    let many = format!("atan2(x, y) * (1 + isnan({}) * (x != x))", [all; 100].join(" + "));
    let (x, y) = (arguments(1, 8), arguments(2, 8));
    let [(few, small), (crowded, large)] = ["atan2(x, y)", &many].map(|call| {
        let program = device().program_from_text(kernels("double", [call])).build().unwrap();
        let values = evaluate(&program, 0, 256, [&x[..1024], &y[..1024]]).unwrap();
        (values, program.save().to_bytes().unwrap().len())
    });
    assert_eq!(crowded, few);
    assert!(large < small + 100_000, "{large} bytes against {small}");
    Ok(())
}

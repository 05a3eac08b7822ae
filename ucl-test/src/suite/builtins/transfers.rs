//! Vector loads and stores, of halves too. Each reaches into the middle of the 16 lanes of `y`.

use ucl::Scalar::{F32, U16};

use super::convert::MODES;
use super::relational::same;
use super::samples::{Row, noise, wide};
use super::table::{Table, Type, WIDTHS};
use super::value::{NUMBERS, REALS, Value, Want};
use crate::{Context, Outcome};

cases![vectors_load_and_store_at_any_element, halves_load_exactly_and_store_in_each_rounding_mode,];

/// The offset and pointer that name the lanes of `y` from `first` on.
fn place(element: &str, first: usize, stride: usize) -> String {
    format!("1, (__global {element} *)at_y + {first} - {stride}")
}

fn vectors_load_and_store_at_any_element(cx: &Context) -> Outcome {
    let mut table = Table::default();
    for (number, lanes) in NUMBERS.into_iter().flat_map(|number| WIDTHS.map(|n| (number, n))) {
        let rows = noise(&[number; 2], 32);
        let first = usize::from(lanes < 16);
        let place = place(number.kernel_name(), first, lanes);
        table.whole(&format!("vload{lanes}({place})"), &[1, 16], Type(number, lanes), &rows, |v| {
            v[1][first..][..lanes].iter().copied().map(same).collect()
        });
        let all = Type(number, 16);
        let store = format!("(vstore{lanes}(x, {place}), *(__global {all} *)at_y)");
        table.whole(&store, &[lanes, 16], all, &rows, |v| {
            [&v[1][..first], &v[0], &v[1][first + lanes..]].concat().into_iter().map(same).collect()
        });
    }
    table.run(cx)
}

fn halves_load_exactly_and_store_in_each_rounding_mode(cx: &Context) -> Outcome {
    let mut table = Table::default();
    let sizes: Vec<f64> = (0..=0x7c00).map(half_size).collect();
    let halves = (0..1 << 16).step_by(5).chain([1, 0x3ff, 0x400, 0x7bff, 0x7c00, 0x8000, 0xfc00]);
    let stored: Vec<Row> = halves.map(|bits| vec![Value::wrapped(U16, bits); 2]).collect();
    let plain =
        [1].into_iter().chain(WIDTHS).map(|lanes| ("", lanes, lanes, usize::from(lanes < 16)));
    let aligned = WIDTHS.map(|n| ("a", n, n.next_power_of_two(), n.next_power_of_two() % 16));
    for (nth, (a, lanes, stride, first)) in plain.chain(aligned).enumerate() {
        let name = if lanes == 1 { "_half".into() } else { format!("{a}_half{lanes}") };
        let place = place("half", first, stride);
        table.whole(&format!("vload{name}({place})"), &[1, 16], Type(F32, lanes), &stored, |v| {
            v[1][first..][..lanes].iter().map(|half| Want::Real(from_half(half.bits))).collect()
        });
        for (index, mode) in MODES.into_iter().enumerate() {
            let reals = if lanes == 1 { &REALS[..] } else { &REALS[(nth + index) % 2..][..1] };
            for &real in reals {
                let mut rows = wide(&[real]);
                rows.extend(near_halves(&sizes).map(|x| vec![Value::nearest(real, x)]));
                rows.iter_mut().for_each(|row| row.push(Value::wrapped(U16, 7)));
                let store = format!("(vstore{name}{mode}(x, {place}), *(__global ushort16 *)at_y)");
                // Sixteen rows fill `y`, but only `lanes` of them `x`: repeat each run to lose none.
                let runs = rows.chunks(lanes).flat_map(|run| run.iter().cycle().take(16).cloned());
                table.whole(&store, &[lanes, 16], Type(U16, 16), &runs.collect::<Vec<_>>(), |v| {
                    let mut wanted = vec![Want::Int(7); 16];
                    let written = wanted[first..].iter_mut().zip(&v[0]);
                    written.for_each(|(lane, x)| *lane = to_half(&sizes, x.real(), mode));
                    wanted
                });
            }
        }
    }
    table.run(cx)
}

/// Of a positive half, with infinity as the step after the greatest.
fn half_size(bits: u64) -> f64 {
    match (bits >> 10, (bits & 0x3ff) as f64) {
        (0, fraction) => libm::scalbn(fraction, -24),
        (exponent, fraction) => libm::scalbn(1024.0 + fraction, exponent as i32 - 25),
    }
}

fn from_half(bits: u64) -> f64 {
    let size = match bits & 0x7fff {
        0x7c00 => f64::INFINITY,
        0x7c01.. => f64::NAN,
        size => half_size(size),
    };
    if bits & 0x8000 == 0 { size } else { -size }
}

/// Halves, the ties between them, and numbers just off both.
fn near_halves(sizes: &[f64]) -> impl Iterator<Item = f64> {
    let gaps = [0, 1, 0x3fe, 0x3ff, 0x400, 0x3bff, 0x3c00, 0x3c01, 0x7bfe, 0x7bff];
    let parts = [0.0, 1e-9, 0.25, 0.5 - 1e-9, 0.5, 0.5 + 1e-9, 0.75];
    let within =
        move |gap: usize| parts.map(|part| sizes[gap] + part * (sizes[gap + 1] - sizes[gap]));
    gaps.into_iter().flat_map(within).flat_map(|x| [x, -x])
}

fn to_half(sizes: &[f64], x: f64, mode: &str) -> Want {
    if x.is_nan() {
        return Want::HalfNan;
    }
    let size = x.abs();
    let below = (sizes.partition_point(|&half| half <= size) - 1).min(0x7bff);
    let tie = (sizes[below] + sizes[below + 1]) / 2.0;
    let up = match mode {
        _ if size.is_infinite() => true,
        "_rtz" => false,
        "_rtp" => x > sizes[below],
        "_rtn" => x < -sizes[below],
        _ => size > tie || (size == tie && below % 2 == 1),
    };
    Want::Int(below as i128 + i128::from(up) + 0x8000 * i128::from(x.is_sign_negative()))
}

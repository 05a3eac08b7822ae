//! Roots of unity, each within a rounding error or so of the truth.

use std::f64::consts::FRAC_PI_2;

/// exp(-2πi power / order). The angle is reduced in integers, so quarter turns are exact.
pub(super) fn root(power: usize, order: usize) -> [f64; 2] {
    let quarters = 4 * (power % order);
    let nearest = (quarters + order / 2) / order;
    let rest = (quarters as f64 - (nearest * order) as f64) / order as f64;
    let (sin, cos) = (FRAC_PI_2 * rest).sin_cos();
    match nearest % 4 {
        0 => [cos, -sin],
        1 => [-sin, -cos],
        2 => [-cos, sin],
        _ => [sin, cos],
    }
}

/// A root less 1, which keeps the digits of one that is near 1.
pub(super) fn root_less_one(power: usize, order: usize) -> [f64; 2] {
    let [cos, sin] = root(power, 2 * order);
    [-2.0 * sin * sin, 2.0 * sin * cos]
}

/// The table of `untangle` for `half` complex numbers: from their spectrum to that of twice as many real
/// ones, or with `joins` back.
pub(super) fn untangling(half: usize, joins: bool) -> impl Iterator<Item = [f64; 2]> {
    let roots = (0..=half).map(move |power| root(power, 2 * half));
    roots.map(move |[x, y]| if joins { [-y, x] } else { [y, -x] })
}

/// Bluestein's chirp: exp(-πi k² / len).
pub(super) fn chirp(len: usize) -> Vec<[f64; 2]> {
    (0..len).map(|k| root(k * k, 2 * len)).collect()
}

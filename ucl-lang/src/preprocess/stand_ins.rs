//! The toolkit's headers that ucl has its own of. They are read as part of the user's source.

use std::sync::LazyLock;

use crate::Dialect;

/// What stands in for a header that is not found. NVRTC reads cuRAND's own, but not Thrust's.
pub(super) fn text(name: &str, dialect: Dialect) -> Option<&'static str> {
    match name {
        "curand_kernel.h" if dialect != Dialect::Cuda => Some(&CURAND),
        "thrust/complex.h" => Some(include_str!("../../prelude/stand_ins/complex.h")),
        _ => None,
    }
}

static CURAND: LazyLock<String> = LazyLock::new(|| {
    let jumps = std::iter::successors(Some([2, 0, 0, 0, 0]), |last| Some(squared(last)));
    let rows =
        jumps.take(131).map(|row| format!("{{{}}}", row.map(|it| format!("{it}u")).join(",")));
    include_str!("../../prelude/stand_ins/curand_kernel.h")
        .replace("UCL_XORWOW_JUMPS", &Vec::from_iter(rows).join(","))
});

/// A bit for each power below 160, the lowest first.
type Polynomial = [u32; 5];

/// What 160 steps of XORWOW's shifts equal, as the Berlekamp-Massey algorithm finds from any of its bits.
const WRAPPED: Polynomial = [0x0006_0001, 0x0861_0030, 0x0006_2121, 0x0f3c_0035, 0x0000_0f0e];

fn squared(factor: &Polynomial) -> Polynomial {
    (0..160).rev().fold([0; 5], |sum: Polynomial, power| {
        let (carry, bit) = (sum[4] >> 31, factor[power / 32] >> (power % 32) & 1);
        std::array::from_fn(|at| {
            let doubled = sum[at] << 1 | at.checked_sub(1).map_or(0, |lower| sum[lower] >> 31);
            doubled ^ (carry * WRAPPED[at]) ^ (bit * factor[at])
        })
    })
}

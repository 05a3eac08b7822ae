//! Map, reduce, scan and compaction.

mod compact;
mod disguise;
mod grids;
mod histogram;
mod indexing;
mod life;
mod map;
mod names;
mod overflow;
mod random;
mod reduce;
mod reproducible;
mod scan;
mod scatter_add;
mod segments;
mod sort;
mod vectors;

use ucl::algo::Operator;
use ucl::{DeviceKind, Pod, Source, Zeroable};

use crate::Context;

cases![
    modules: map, reduce, reproducible, random, scan, compact, sort, histogram, segments, indexing, overflow,
    grids, vectors, scatter_add, names, life, disguise
];

/// Lengths around the edges of packs, tiles and chunks.
fn lengths(cx: &Context) -> Vec<usize> {
    let mut lengths = vec![0, 1, 2, 33, 1023, 8192, 8193, 16_385];
    if !is_simulated(cx) {
        lengths.push(100_003);
    }
    if cx.info().kind == DeviceKind::Gpu && !is_simulated(cx) {
        // A one-pass scan needs a third level of totals for this.
        lengths.push(17_000_011);
    }
    lengths
}

/// For the cases that run several times at each length.
fn fewer_lengths(cx: &Context) -> Vec<usize> {
    match cx.info().kind {
        _ if is_simulated(cx) => vec![0, 33, 1023],
        DeviceKind::Gpu => vec![0, 1, 33, 8193, 100_003, 500_009],
        _ => vec![0, 1, 33, 8193, 100_003],
    }
}

fn is_simulated(cx: &Context) -> bool {
    cx.info().name.contains("Oclgrind")
}

/// Numbers with no short period.
fn scrambled(len: usize) -> Vec<u32> {
    (1..=len as u64)
        .map(|i| (i.wrapping_mul(i).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32)
        .collect()
}

/// The function `scale * x + shift`. Composing them is associative, and does not commute. Its size
/// is no power of two.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Affine {
    scale: u32,
    shift: u32,
    steps: u32,
}

impl Affine {
    const IDENTITY: Self = Self { scale: 1, shift: 0, steps: 0 };

    fn many(len: usize) -> Vec<Self> {
        scrambled(len).into_iter().map(|x| Self { scale: x | 1, shift: x >> 7, steps: 1 }).collect()
    }

    fn then(self, next: Self) -> Self {
        Self {
            scale: next.scale.wrapping_mul(self.scale),
            shift: next.scale.wrapping_mul(self.shift).wrapping_add(next.shift),
            steps: self.steps + next.steps,
        }
    }

    fn operator() -> Operator<Self> {
        Operator::new("Affine f, Affine g", "then(f, g)", "no_change()")
    }

    fn source() -> Source {
        Source::from_text(ucl::declaration::<Self>().unwrap()).text(
            "Affine no_change(void) { Affine f = {1, 0, 0}; return f; }
             Affine then(Affine f, Affine g) {
                 Affine both = {g.scale * f.scale, g.scale * f.shift + g.shift, f.steps + g.steps};
                 return both;
             }",
        )
    }
}

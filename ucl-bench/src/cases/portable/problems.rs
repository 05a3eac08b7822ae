//! The input of each kernel in `kernels/portable`, and its result as plain Rust works it out.

use anyhow::{Result, bail};
use bytemuck::{Pod, pod_collect_to_vec};
use rayon::prelude::*;

use crate::measure::Work;

/// A kernel's name and text, and its problem at a scale. Most have `scale`² times 2^12 elements.
pub type Entry = (&'static str, &'static str, fn(usize) -> Problem);

macro_rules! entries {
    ($($name:ident)*) => {
        &[$((
            stringify!($name),
            include_str!(concat!("../../../kernels/portable/", stringify!($name), ".cl")),
            $name,
        )),*]
    };
}

pub const KERNELS: &[Entry] = entries!(
    reduction product stencil transpose scan nbody sparse histogram deposit black_scholes
    lennard_jones
);

const BLOCK: usize = 256;
const TILE: usize = 16;

/// A launch. Its arguments are an output of zeros, the inputs, and the numbers as `int`s.
pub struct Problem {
    pub inputs: Vec<Vec<u32>>,
    pub numbers: Vec<usize>,
    pub items: [usize; 2],
    pub block: [usize; 2],
    pub work: Work,
    pub expected: Expected,
}

type Check = Box<dyn Fn(&[u32]) -> Result<()>>;

/// The output after one launch.
pub struct Expected {
    pub words: usize,
    pub check: Check,
}

impl Expected {
    fn within<T: Pod + Into<f64>>(tolerance: f64, values: Vec<T>) -> Self {
        let words = size_of_val(&*values) / 4;
        let check = move |found: &[u32]| {
            let found: Vec<T> = pod_collect_to_vec(found);
            for (at, &value) in values.iter().enumerate() {
                let (found, value): (f64, f64) = (found[at].into(), value.into());
                if found.is_nan() || (found - value).abs() > tolerance {
                    bail!("it gave {found} at {at}, not {value}");
                }
            }
            Ok(())
        };
        Self { words, check: Box::new(check) }
    }

    /// For inputs of small whole numbers, which keep every sum exact, whatever its order.
    fn exactly<T: Pod + Into<f64>>(values: Vec<T>) -> Self {
        Self::within(0.0, values)
    }
}

fn table<T: Send>(len: usize, value: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(value).collect()
}

fn words<T: Pod>(values: &[T]) -> Vec<u32> {
    pod_collect_to_vec(values)
}

/// Whole numbers below `limit`, the same in every run.
fn random(len: usize, limit: u16, seed: u64) -> Vec<f32> {
    let mut generator = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| generator.u16(..limit).into()).collect()
}

/// Numbers from `low` up to `high`, in 4096 steps.
fn between(len: usize, low: f32, high: f32, seed: u64) -> Vec<f32> {
    random(len, 4096, seed).into_iter().map(|it| low + (high - low) * it / 4096.0).collect()
}

fn reduction(scale: usize) -> Problem {
    let n = (scale * scale) << 12;
    let (a, b) = (random(n, 16, 1), random(n, 16, 2));
    let part = |part| (part * BLOCK..(part + 1) * BLOCK).map(|at| a[at] * b[at]).sum::<f32>();
    Problem {
        inputs: vec![words(&a), words(&b)],
        numbers: vec![n],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Bytes(8 * n),
        expected: Expected::exactly(table(n / BLOCK, part)),
    }
}

fn product(scale: usize) -> Problem {
    // The left factor repeats a few rows, and so does the product, which is then quick to work out.
    const ROWS: usize = 17;
    let n = 16 * scale;
    let (a, b) = (random(ROWS * n, 16, 1), random(n * n, 16, 2));
    let c = table(ROWS * n, |at| (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum());
    let repeated = |rows: &[f32]| table(n * n, |at| rows[at % rows.len()]);
    Problem {
        inputs: vec![words(&repeated(&a)), words(&b)],
        numbers: vec![n],
        items: [n; 2],
        block: [TILE; 2],
        work: Work::Rate(2 * n * n * n, "GFLOP/s"),
        expected: Expected::exactly(repeated(&c)),
    }
}

fn stencil(scale: usize) -> Problem {
    let n = 64 * scale;
    let (u, f) = (random(n * n, 16, 1), random(n * n, 16, 2));
    let inside = |at: usize| [at / n, at % n].iter().all(|place| (1..n - 1).contains(place));
    let step = |at: usize| (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + f[at]) / 4.0;
    Problem {
        inputs: vec![words(&u), words(&f)],
        numbers: vec![n],
        items: [n; 2],
        block: [64, 4],
        work: Work::Bytes(12 * n * n),
        expected: Expected::exactly(table(n * n, |at| if inside(at) { step(at) } else { 0.0 })),
    }
}

fn transpose(scale: usize) -> Problem {
    let n = 125 * scale / 2;
    let from = random(n * n, u16::MAX, 1);
    Problem {
        inputs: vec![words(&from)],
        numbers: vec![n],
        items: [n; 2],
        block: [TILE; 2],
        work: Work::Bytes(8 * n * n),
        expected: Expected::exactly(table(n * n, |at| from[at % n * n + at / n])),
    }
}

fn scan(scale: usize) -> Problem {
    let n = (scale * scale) << 12;
    let values: Vec<_> = random(n, 1000, 1).into_iter().map(|it| it as u32).collect();
    let mut totals = values.clone();
    (0..n).filter(|at| at % BLOCK != 0).for_each(|at| totals[at] += totals[at - 1]);
    Problem {
        inputs: vec![values],
        numbers: vec![n],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Bytes(8 * n),
        expected: Expected::exactly(totals),
    }
}

/// The vector from one place to another, and its length.
fn separation(from: &[f32], to: &[f32]) -> ([f64; 3], f64) {
    let (x, y, z) = ((to[0] - from[0]) as f64, (to[1] - from[1]) as f64, (to[2] - from[2]) as f64);
    ([x, y, z], (x * x + y * y + z * z).sqrt())
}

fn nbody(scale: usize) -> Problem {
    let n = 256 * scale;
    let bodies = between(4 * n, 0.0, 1.0, 1);
    let acceleration = |body: usize| {
        let sum = bodies.chunks(4).fold([0.0; 4], |sum, other| {
            let ([x, y, z], distance) = separation(&bodies[4 * body..], other);
            let softened = distance * distance + 0.01;
            let pull = f64::from(other[3]) / (softened * softened.sqrt());
            [sum[0] + pull * x, sum[1] + pull * y, sum[2] + pull * z, 0.0]
        });
        sum.map(|it| it as f32)
    };
    Problem {
        inputs: vec![words(&bodies)],
        numbers: vec![n],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Rate(n * n, "Gpair/s"),
        expected: Expected::within(5e-5 * n as f64, table(n, acceleration).into_flattened()),
    }
}

fn sparse(scale: usize) -> Problem {
    // A row has 8 to 23 entries, within 512 columns of the diagonal.
    let n = (scale * scale) << 8;
    let (mut starts, mut columns) = (vec![0], Vec::new());
    let mut generator = fastrand::Rng::with_seed(1);
    for row in 0..n {
        let length = generator.usize(8..24);
        let near = (0..length).map(|k| (row + n - 512 + k * 44 + generator.usize(..44)) % n);
        columns.extend(near.map(|column| column as u32));
        starts.push(columns.len() as u32);
    }
    let [values, x]: [Vec<f64>; 2] =
        [columns.len(), n].map(|len| random(len, 16, 2).into_iter().map(f64::from).collect());
    let entries = |row: usize| starts[row] as usize..starts[row + 1] as usize;
    let y = table(n, |row| entries(row).map(|at| values[at] * x[columns[at] as usize]).sum());
    Problem {
        inputs: vec![starts, columns, words(&values), words(&x)],
        numbers: vec![n],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Rate(2 * values.len(), "GFLOP/s"),
        expected: Expected::exactly::<f64>(y),
    }
}

fn histogram(scale: usize) -> Problem {
    let n = (scale * scale) << 12;
    let (values, mut counts) = (between(n, 0.0, 1.0, 1), vec![0_u32; 256]);
    values.iter().for_each(|value| counts[(value * 256.0) as usize] += 1);
    Problem {
        inputs: vec![words(&values)],
        numbers: vec![n],
        items: [n / 16, 1],
        block: [counts.len(), 1],
        work: Work::Rate(n, "Gelem/s"),
        expected: Expected::exactly(counts),
    }
}

fn deposit(scale: usize) -> Problem {
    // As some steps after a sort: four particles from each cell, which have drifted a few cells.
    let side = 16 * scale;
    let n = 4 * side * side;
    let (drift, charges) = (between(2 * n, 0.0, 4.0, 1), between(n, -1.0, 1.0, 2));
    let cell = |at: usize| [at / 8 % side, at / 8 / side][at % 2];
    let places = table(2 * n, |at| (cell(at) as f32 + drift[at]) % side as f32);
    let mut density = vec![0.0; side * side];
    for (place, charge) in places.chunks(2).zip(&charges) {
        for [right, up] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let (x, y) = (place[0] as usize + right, place[1] as usize + up);
            let share = (1.0 - (x as f32 - place[0]).abs()) * (1.0 - (y as f32 - place[1]).abs());
            density[y % side * side + x % side] += charge * share;
        }
    }
    Problem {
        inputs: vec![words(&places), words(&charges)],
        numbers: vec![n, side],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Rate(n, "Gelem/s"),
        expected: Expected::within(1e-5, density),
    }
}

fn black_scholes(scale: usize) -> Problem {
    unsafe extern "C" {
        safe fn erfc(x: f64) -> f64;
    }
    let n = (scale * scale) << 11;
    let inputs = [between(n, 5.0, 30.0, 1), between(n, 1.0, 100.0, 2), between(n, 0.25, 10.0, 3)];
    let price = |at: usize| {
        let [spot, strike, years] = inputs.each_ref().map(|input| f64::from(input[at % n]));
        let (spread, discounted) = (0.3 * years.sqrt(), strike * (-0.02 * years).exp());
        let middle = (spot / discounted).ln() / spread;
        let below = |d: f64| erfc(-d / std::f64::consts::SQRT_2) / 2.0;
        let call = spot * below(middle + spread / 2.0) - discounted * below(middle - spread / 2.0);
        (if at < n { call } else { call - spot + discounted }) as f32
    };
    Problem {
        inputs: inputs.iter().map(|input| words(input)).collect(),
        numbers: vec![n],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Rate(n, "Gelem/s"),
        expected: Expected::within(2e-4, table(2 * n, price)),
    }
}

fn lennard_jones(scale: usize) -> Problem {
    // A shaken cubic lattice. Places are multiples of 1/256, so that the test of the cutoff is exact.
    let sides = [2 * scale, 2 * scale, 16];
    let n = sides.iter().product();
    let site = |atom: usize| [atom % sides[0], atom / sides[0] % sides[1], atom / (n / 16), 0];
    let shake = random(4 * n, 48, 1);
    let places = table(4 * n, |at| 1.125 * site(at / 4)[at % 4] as f32 + shake[at] / 256.0);
    let lists = table(n, |atom| {
        let (own, mut list) = (site(atom), Vec::new());
        let near = |axis: usize| own[axis].saturating_sub(2)..sides[axis].min(own[axis] + 3);
        for z in near(2) {
            for y in near(1) {
                list.extend(near(0).map(|x| (z * sides[1] + y) * sides[0] + x));
            }
        }
        let distance = |other: usize| separation(&places[4 * atom..], &places[4 * other..]).1;
        list.retain(|&other| other != atom && distance(other) < 2.8);
        list
    });
    let force = |atom: usize| {
        let pairs = lists[atom].iter().map(|it| separation(&places[4 * it..], &places[4 * atom..]));
        let sum = pairs.filter(|pair| pair.1 < 2.5).fold([0.0; 4], |sum, ([x, y, z], r)| {
            let push = 48.0 * r.powi(-14) - 24.0 * r.powi(-8);
            let energy = 4.0 * (r.powi(-12) - r.powi(-6));
            [sum[0] + push * x, sum[1] + push * y, sum[2] + push * z, sum[3] + energy / 2.0]
        });
        sum.map(|it| it as f32)
    };
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    let neighbours = table(longest * n, |at| lists[at % n].get(at / n).map_or(0, |&it| it as u32));
    Problem {
        inputs: vec![words(&places), table(n, |atom| lists[atom].len() as u32), neighbours],
        numbers: vec![n],
        items: [n, 1],
        block: [BLOCK, 1],
        work: Work::Rate(lists.iter().map(Vec::len).sum(), "Gpair/s"),
        expected: Expected::within(1e-3, table(n, force).into_flattened()),
    }
}

#[test]
fn result_out_of_tolerance_or_not_a_number_is_an_error_with_its_place() {
    let expected = Expected::within(0.25, vec![1.0_f32, 2.0]);
    let check = |found: [f32; 2]| (expected.check)(&words(&found)).map_err(|it| it.to_string());
    assert_eq!(check([1.25, 1.75]), Ok(()));
    assert_eq!(check([1.0, 2.5]), Err("it gave 2.5 at 1, not 2".into()));
    assert_eq!(check([f32::NAN, 2.0]), Err("it gave NaN at 0, not 1".into()));
}

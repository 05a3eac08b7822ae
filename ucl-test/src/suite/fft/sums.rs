//! Compares transforms with the sums that define them.

use std::f64::consts::TAU;

use num_complex::Complex64;
use ucl::fft::{Direction, Fft, Method};
use ucl::{DynBuffer, DynType, Queue, Scalar};

use crate::{Outcome, assert_same};

/// Of a larger output, only so many elements are summed. The way back then checks all.
const SUMMED: usize = 12;

/// A transform's lengths, and how many there are.
pub(super) type Shape = (&'static [usize], usize);

pub(super) struct Trial<'a> {
    pub queue: &'a Queue,
    pub method: Method,
    pub scalar: Scalar,
}

impl Trial<'_> {
    /// Checks both directions, for real and for complex signals.
    pub fn check(&self, shapes: &[Shape]) -> Outcome {
        for &(lengths, batch) in shapes {
            self.check_one(lengths, batch, 1)?;
            self.check_one(lengths, batch, 2)?;
        }
        Ok(())
    }

    fn check_one(&self, lengths: &[usize], batch: usize, lanes: usize) -> Outcome {
        let (queue, fft) = (self.queue, Fft::new(lengths).method(self.method));
        let what = format!("{batch} of {lengths:?}, {:?} x {lanes}", self.scalar);
        let (points, last) = (lengths.iter().product::<usize>(), lengths[lengths.len() - 1]);
        let modes = if lanes == 1 { last / 2 + 1 } else { last };
        let random = &mut fastrand::Rng::with_seed(points as u64);
        let mut noise =
            |len, lanes| self.upload((0..len * lanes).map(|_| random.f64() - 0.5), lanes);
        // The spectrum is not that of a real signal, so the inverse has parts to ignore.
        let (signal, spectrum) =
            (noise(batch * points, lanes)?, noise(batch * points / last * modes, 2)?);
        let (result, output) = (noise(signal.len(), lanes)?, noise(spectrum.len(), 2)?);
        let inputs = [self.download(&signal)?, self.download(&spectrum)?];

        fft.run_dynamic(queue, Direction::Forward, &signal, &output)?;
        let forward = Sums::new(lengths, [last, modes], -1.0);
        self.compare(&self.download(&output)?, SUMMED, |at| forward.at(&inputs[0], at), &what);

        fft.run_dynamic(queue, Direction::Inverse, &spectrum, &result)?;
        let inverse = Sums::new(lengths, [modes, last], 1.0);
        let sum = |at| match inverse.at(&inputs[1], at) / points as f64 {
            sum if lanes == 1 => sum.re.into(),
            sum => sum,
        };
        self.compare(&self.download(&result)?, SUMMED, sum, &format!("the inverse of {what}"));

        // Complex numbers go back in place.
        let back = if lanes == 1 { &result } else { &output };
        fft.run_dynamic(queue, Direction::Inverse, &output, back)?;
        let what = format!("the way back of {what}");
        self.compare(&self.download(back)?, usize::MAX, |at| inputs[0][at], &what);
        assert_same(&self.download(&signal)?, &inputs[0]);
        assert_same(&self.download(&spectrum)?, &inputs[1]);
        Ok(())
    }

    /// The error may be a few roundings of the mean size.
    fn compare(
        &self,
        found: &[Complex64],
        most: usize,
        exact: impl Fn(usize) -> Complex64,
        what: &str,
    ) {
        let (len, count) = (found.len(), found.len().min(most));
        let scattered =
            (0..count).map(|it| if count == len { it } else { (it * it * 7919 + len - 1) % len });
        let error =
            scattered.map(|at| (found[at] - exact(at)).norm_sqr()).sum::<f64>() / count as f64;
        let size = found.iter().map(Complex64::norm_sqr).sum::<f64>() / len as f64;
        let epsilon = if self.scalar == Scalar::F64 { f64::EPSILON } else { f32::EPSILON.into() };
        let roundings = (error / size).sqrt() / epsilon;
        let limit = if self.method == Method::Portable { 8.0 } else { 32.0 };
        assert!(roundings < limit, "{what} is off by {roundings:.1} roundings");
    }

    fn upload(&self, numbers: impl Iterator<Item = f64>, lanes: usize) -> Outcome<DynBuffer> {
        let buffer: DynBuffer = match self.scalar {
            Scalar::F64 => self.queue.upload(&numbers.collect::<Vec<_>>())?.into(),
            _ => self.queue.upload(&numbers.map(|it| it as f32).collect::<Vec<_>>())?.into(),
        };
        Ok(buffer.cast(DynType::vector(self.scalar, lanes)?)?)
    }

    fn download(&self, buffer: &DynBuffer) -> Outcome<Vec<Complex64>> {
        let bytes = self.queue.download(buffer)?;
        let numbers: Vec<f64> = match self.scalar {
            Scalar::F64 => bytemuck::pod_collect_to_vec(&bytes),
            _ => {
                bytemuck::pod_collect_to_vec::<_, f32>(&bytes).into_iter().map(f64::from).collect()
            }
        };
        Ok(match buffer.element().as_scalar() {
            Some(_) => numbers.into_iter().map(Complex64::from).collect(),
            None => bytemuck::pod_collect_to_vec(&numbers),
        })
    }
}

struct Sums {
    /// The roots of unity of each axis.
    roots: Vec<Vec<Complex64>>,
    /// The elements in a row of the input, and of the output.
    rows: [usize; 2],
}

impl Sums {
    fn new(lengths: &[usize], rows: [usize; 2], sign: f64) -> Self {
        // A small angle has a small error.
        let turn = |k: usize, len: usize| {
            (k as f64 - if 2 * k > len { len as f64 } else { 0.0 }) / len as f64
        };
        let of_axis = |&len| (0..len).map(|k| Complex64::cis(sign * TAU * turn(k, len))).collect();
        Self { roots: lengths.iter().map(of_axis).collect(), rows }
    }

    /// An element of the output. One axis is summed after another, the last first.
    fn at(&self, input: &[Complex64], index: usize) -> Complex64 {
        let (last, leading) = self.roots.split_last().unwrap();
        let (len, [from, to]) = (last.len(), self.rows);
        let rows: usize = leading.iter().map(Vec::len).product();
        let input = &input[index / to / rows * rows * from..][..rows * from];
        // In half a spectrum, a mode also stands for its mirror image unless it is its own.
        let weight = |j: usize| if from < len && j > 0 && 2 * j != len { 2.0 } else { 1.0 };
        let row = |row: &[Complex64]| {
            sum(0..from, &|j| row[j] * last[j * (index % to) % len] * weight(j))
        };
        let (mut sums, mut rest): (Vec<_>, _) = (input.chunks(from).map(row).collect(), index / to);
        for roots in leading.iter().rev() {
            let len = roots.len();
            let line =
                |line: &[Complex64]| sum(0..len, &|j| line[j] * roots[j * (rest % len) % len]);
            (sums, rest) = (sums.chunks(len).map(line).collect(), rest / len);
        }
        sums[0]
    }
}

/// By halves, so that its own error stays small.
fn sum(range: std::ops::Range<usize>, term: &dyn Fn(usize) -> Complex64) -> Complex64 {
    if range.len() <= 8 {
        return range.map(term).sum();
    }
    let middle = range.start.midpoint(range.end);
    sum(range.start..middle, term) + sum(middle..range.end, term)
}

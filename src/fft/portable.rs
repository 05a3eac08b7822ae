//! Breaks a transform into the steps of the portable kernels.
//!
//! All steps go forward. An inverse transform is the conjugate of the forward one of the conjugate.

use super::kernel::upload;
use super::pass::{PRIMES, Pass, Passes};
use super::problem::{Problem, refusal};
use super::rearrange::{Mode, Rearranging};
use super::roots::{chirp, untangling};
use super::step::{Step, Steps};
use crate::{Buffer, Queue, Result};

pub(super) fn steps(queue: &Queue, problem: &Problem) -> Result<Steps> {
    let planner = Planner { queue, problem, passes: Passes::new(queue, problem.signal.complex()) };
    let (is_real, [planes, rows, columns]) = (problem.signal.is_real, problem.lengths);
    let mut axes = vec![match is_real {
        true => planner.real_rows()?,
        false => planner.axis(problem.rows(), columns, 1)?,
    }];
    for (outer, len, inner) in [(planes, rows, 1), (1, planes, rows)] {
        if len > 1 {
            axes.push(planner.axis(problem.batch * outer, len, inner * problem.modes())?);
        }
    }
    if is_real && problem.is_inverse() {
        axes.reverse();
    }
    let mut steps: Vec<_> = axes.into_iter().flatten().collect();
    let last = steps.len() - 1;
    steps[0].conjugates[0] ^= problem.is_inverse();
    steps[last].conjugates[1] ^= problem.is_inverse() && !is_real;
    steps[last].scale *= problem.scale();
    Ok(Steps(steps))
}

struct Planner<'a> {
    queue: &'a Queue,
    problem: &'a Problem,
    passes: Passes<'a>,
}

impl Planner<'_> {
    fn upload(&self, table: &[[f64; 2]]) -> Result<Buffer<u8>> {
        upload(self.queue, self.problem.signal, table)
    }

    fn rearrange(&self, how: Rearranging, table: Option<Buffer<u8>>) -> Result<Step> {
        how.step(self.queue.device(), self.problem, table)
    }

    fn real_rows(&self) -> Result<Vec<Step>> {
        let (problem, joins) = (self.problem, self.problem.is_inverse());
        let (rows, len, half) = (problem.rows(), problem.lengths[2], problem.lengths[2] / 2);
        let each = |mode, sizes, table| self.rearrange(Rearranging::new(mode, rows, sizes), table);
        if len % 2 == 1 {
            let (before, after) = match joins {
                true => ((Mode::Mirror, [half + 1, len]), (Mode::Narrow, [len, len])),
                false => ((Mode::Widen, [len, len]), (Mode::Multiply, [len, half + 1])),
            };
            let mut steps = self.axis(rows, len, 1)?;
            steps.insert(0, each(before.0, before.1, None)?);
            steps.push(each(after.0, after.1, None)?);
            return Ok(steps);
        }
        let mut steps = if self.factors(half, true).is_some_and(|factors| factors.len() == 1) {
            let untangles = [joins, !joins];
            let pass = Pass { len: half, lines: rows, inner: 1, done: 1, others: 1, untangles };
            vec![self.passes.step(pass)?]
        } else {
            let table = Some(self.upload(&untangling(half, joins).collect::<Vec<_>>())?);
            let mut steps = self.axis(rows, half, 1)?;
            match joins {
                true => steps.insert(0, each(Mode::Join, [half + 1, half], table)?),
                false => steps.push(each(Mode::Split, [half, half + 1], table)?),
            }
            steps
        };
        if let (false, Some(last)) = (joins, steps.last_mut()) {
            last.scale /= 2.0;
        }
        Ok(steps)
    }

    /// The complex transforms along the middle axis of an array of this shape.
    fn axis(&self, outer: usize, len: usize, inner: usize) -> Result<Vec<Step>> {
        let Some(factors) = self.factors(len, inner == 1) else {
            return self.convolution(outer, len, inner);
        };
        let mut done = 1;
        let pass = |factor: usize| {
            let (others, untangles) = (len / factor, [false; 2]);
            let pass =
                Pass { len: factor, lines: outer * others * inner, inner, done, others, untangles };
            done *= factor;
            self.passes.step(pass)
        };
        factors.into_iter().map(pass).collect()
    }

    /// The fewest lengths of passes whose product is `len`, about equal. None if it has a large prime.
    fn factors(&self, len: usize, is_row: bool) -> Option<Vec<usize>> {
        let (mut primes, mut rest) = (Vec::new(), len);
        for prime in PRIMES {
            while rest.is_multiple_of(prime) {
                primes.push(prime);
                rest /= prime;
            }
        }
        (1..).take_while(|_| rest == 1).find_map(|count| {
            let mut factors = vec![1; count];
            for prime in &primes {
                *factors.iter_mut().min()? *= prime;
            }
            let longest = self.passes.longest(is_row && count == 1);
            factors.iter().all(|&factor| factor <= longest).then_some(factors)
        })
    }

    /// Bluestein's algorithm: between two products with a chirp, the transform is a convolution, which
    /// transforms of any longer length compute.
    fn convolution(&self, outer: usize, len: usize, inner: usize) -> Result<Vec<Step>> {
        let least = 2 * len - 1;
        let lengths = [1, 3, 5, 9].map(|odd| odd * least.div_ceil(odd).next_power_of_two());
        let long = lengths.into_iter().fold(usize::MAX, usize::min);
        if u32::try_from(long).is_err() {
            return Err(refusal(format!("{len} is too long for its prime factors above 13")));
        }

        let chirp = chirp(len);
        let mut response = vec![[0.0; 2]; long];
        for (index, [x, y]) in chirp.iter().enumerate() {
            response[index] = [x / long as f64, -y / long as f64];
            response[(long - index) % long] = response[index];
        }
        let mut response = self.upload(&response)?;
        // SAFETY: it is one whole line, in a buffer of its own.
        unsafe { Steps(self.axis(1, long, 1)?).run(self.queue, None, response.view_mut()) }?;

        let multiply = |lengths, table, conjugates| -> Result<Vec<Step>> {
            let how = Rearranging::new(Mode::Multiply, outer, lengths).side_by_side(inner);
            Ok(vec![Step { conjugates, ..self.rearrange(how, Some(table))? }])
        };
        let steps = [
            multiply([len, long], self.upload(&chirp)?, [false, false])?,
            self.axis(outer, long, inner)?,
            multiply([long, long], response, [false, true])?,
            self.axis(outer, long, inner)?,
            multiply([long, len], self.upload(&chirp)?, [true, false])?,
        ];
        Ok(steps.into_iter().flatten().collect())
    }
}

//! The safe forms of the sum whose bits depend on its terms alone.

use std::ops::{Add, AddAssign};

use super::algorithm::Algorithm;
use super::built_in::{ITSELF, reduce, reduce_into};
use super::call::Call;
use super::operand::{Element, refusal};
use super::operator::{Op, Rule, SumWords};
use super::reduce::{Reduction, conclude_exactly};
use super::{Operator, Real};
use crate::{
    DynArg, DynBuffer, DynType, Error, Memory, MemoryKind, MemoryMut, Queue, Result, Submit,
};

const NAME: &str = "reproducible sum";

/// The exact sum of the elements, rounded once to the nearest `T`. So its bits are the same on
/// every device, and for any order of the elements.
///
/// ```
/// let queue = ucl::open_default()?.queue()?;
/// let x = queue.upload(&[1e30_f32, 1.0, -1e30])?;
/// assert_eq!(ucl::algo::reproducible_sum(&queue, &x)?, 1.0);
/// # Ok::<(), ucl::Error>(())
/// ```
pub fn reproducible_sum<T: Real>(queue: &Queue, x: &impl Memory<Element = T>) -> Result<T> {
    reduce(NAME, queue, (&ITSELF, Operator::<T>::reproducible_sum().rule), (DynArg::input(x),))
}

/// Submits [`reproducible_sum`] to a queue or graph, and does not wait. `result` has one element.
pub fn reproducible_sum_into<T: Real>(
    on: &impl Submit,
    x: &impl Memory<Element = T>,
    result: &mut impl MemoryMut<Element = T>,
) -> Result<()> {
    reduce_into(
        NAME,
        on,
        (&ITSELF, Operator::<T>::reproducible_sum().rule),
        (DynArg::input(x),),
        result,
    )
}

/// The exact sum of the elements, to add to those of other buffers, devices or processes.
pub fn sum_words<T: Real>(queue: &Queue, x: &impl Memory<Element = T>) -> Result<SumWords> {
    reduce(NAME, queue, (&ITSELF, Operator::sum_words::<T>().rule), (DynArg::input(x),))
}

/// The `T` that is nearest to an exact sum.
pub fn round_sum_words<T: Real>(queue: &Queue, words: &SumWords) -> Result<T> {
    let mut sum = T::zeroed();
    round_dyn(queue, words, DynType::of::<T>(), bytemuck::bytes_of_mut(&mut sum)).map(|()| sum)
}

/// The exact sum of `f32`s or `f64`s.
pub fn sum_words_dyn(queue: &Queue, x: &DynBuffer) -> Result<SumWords> {
    let rule = Rule::sum_words(real(x.element())?);
    // SAFETY: the function touches only its own element.
    unsafe { Reduction::new(&ITSELF, &rule, &blame).value(queue, &[x.arg()][..]) }
}

/// Sets `result` to the bytes of the `f32` or `f64` that is nearest to an exact sum.
pub fn round_dyn(
    queue: &Queue,
    words: &SumWords,
    element: DynType,
    result: &mut [u8],
) -> Result<()> {
    let rule = Rule::built_in(Op::ReproducibleSum, real(element)?);
    DynArg::typed(result, element).map_err(|error| blame(error.about("the result")))?;
    // SAFETY: the kernel writes it before it is read.
    let sum = unsafe { DynBuffer::uninit(queue, MemoryKind::Device, element, 1)? };
    // The program is that of a sum, which gets no elements.
    let (none, words) = (sum.slice(..0)?, queue.upload(&words.0)?);
    let mut call = Call::new(queue, &ITSELF, Algorithm::Reduce(rule), vec![none.arg()], &[], None)?;
    // SAFETY: `sum` has an element.
    unsafe { conclude_exactly(&mut call, &words, sum.arg_mut())? };
    queue.read(&sum, result)
}

fn blame(error: Error) -> Error {
    error.about(NAME)
}

fn real(element: DynType) -> Result<Element> {
    let value = Element::from(element.data_type());
    let other = || blame(refusal(format!("it takes `f32` or `f64`, not `{element}`")));
    value.real().map(|_| value).ok_or_else(other)
}

impl AddAssign for SumWords {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, word)| *sum = sum.wrapping_add(word));
    }
}

impl Add for SumWords {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

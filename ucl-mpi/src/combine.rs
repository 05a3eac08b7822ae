//! Combining the ranks' numbers in host memory.
//!
//! Only floating-point sums and products are left to MPI's own operations. Its others lose NaNs and
//! wrap around in silence, and some releases get them wrong for unsigned or narrow integers.

use std::cmp::Ordering;
use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use mpi::collective::{SystemOperation, UnsafeUserOperation};
use mpi::datatype::{MutView, UserDatatype, View};
use mpi::ffi::MPI_Datatype;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{CommunicatorCollectives, Equivalence};

/// How [`all_reduce`](crate::Cluster::all_reduce) combines the ranks' elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Their sum. MPI chooses the order, so rounding may depend on the number of ranks;
    /// that of [`reproducible_sum`](crate::Cluster::reproducible_sum) does not.
    Sum,
    /// Their product.
    Product,
    /// The least, or NaN if there is one.
    Min,
    /// The greatest, or NaN if there is one.
    Max,
    /// As `Sum`, but integers wrap around.
    WrappingSum,
    /// As `Product`, but integers wrap around.
    WrappingProduct,
}

/// How many elements are widened at a time.
const PIECE: usize = 1 << 16;

/// Counts the steps that overflowed, on any thread. Another cluster's costs only a second look.
static OVERFLOWS: AtomicU64 = AtomicU64::new(0);

/// A type that ranks can combine.
pub trait Combine: bytemuck::Pod + Equivalence {
    /// Sets `results` on all ranks, or gives all the index of the first that does not fit.
    fn combine(
        ranks: &SimpleCommunicator,
        operation: Operation,
        terms: &[Self],
        results: &mut [Self],
    ) -> Result<(), usize>;
}

/// An operation for MPI from a closure that commutes, and says whether it overflowed.
macro_rules! operation {
    ($number:ty, $step:expr) => {{
        unsafe extern "C" fn apply(
            from: *mut c_void,
            to: *mut c_void,
            len: *mut c_int,
            _: *mut MPI_Datatype,
        ) {
            // SAFETY: MPI passes two arrays of `len` elements, of the type that was reduced.
            unsafe { apply_each::<$number>(from.cast(), to.cast(), *len as usize, $step) }
        }
        // SAFETY: it is used only for this type, and never panics.
        unsafe { UnsafeUserOperation::commutative(apply) }
    }};
}

/// # Safety
/// Both have `len` elements, which need not be aligned.
unsafe fn apply_each<T>(from: *const T, to: *mut T, len: usize, step: impl Fn(T, T) -> (T, bool)) {
    let mut has_overflowed = false;
    for at in 0..len {
        // SAFETY: the caller's promise.
        unsafe {
            let (result, overflows) =
                step(from.add(at).read_unaligned(), to.add(at).read_unaligned());
            to.add(at).write_unaligned(result);
            has_overflowed |= overflows;
        }
    }
    if has_overflowed {
        OVERFLOWS.fetch_add(1, SeqCst);
    }
}

macro_rules! integers {
    ($($number:ty)*) => {$(
        impl Combine for $number {
            fn combine(
                ranks: &SimpleCommunicator,
                operation: Operation,
                terms: &[Self],
                results: &mut [Self],
            ) -> Result<(), usize> {
                let step = match operation {
                    // Unlike `overflowing_add`, this is vectorised.
                    Operation::Sum => operation!($number, |a, b| {
                        let sum = a.wrapping_add(b);
                        (sum, (sum > a) != (b > 0))
                    }),
                    Operation::Product => operation!($number, |a, b| a.overflowing_mul(b)),
                    Operation::WrappingSum => operation!($number, |a, b| (a.wrapping_add(b), false)),
                    Operation::WrappingProduct => {
                        operation!($number, |a, b| (a.wrapping_mul(b), false))
                    }
                    Operation::Min => operation!($number, |a, b| (a.min(b), false)),
                    Operation::Max => operation!($number, |a, b| (a.max(b), false)),
                };
                let before = OVERFLOWS.load(SeqCst);
                ranks.all_reduce_into(terms, &mut *results, &step);
                let is_checked = matches!(operation, Operation::Sum | Operation::Product);
                if !is_checked || !on_any(ranks, OVERFLOWS.load(SeqCst) != before) {
                    return Ok(());
                }
                // A step that overflowed may have been undone by a later one.
                first_misfit(ranks, operation, terms, |number| number as i128).map_or(Ok(()), Err)
            }
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

macro_rules! floats {
    ($($number:ty)*) => {$(
        impl Combine for $number {
            fn combine(
                ranks: &SimpleCommunicator,
                operation: Operation,
                terms: &[Self],
                results: &mut [Self],
            ) -> Result<(), usize> {
                // All ranks get the same bits, as neither NaNs nor zeros depend on the order.
                fn extreme(a: $number, b: $number, wins: Ordering) -> ($number, bool) {
                    let winner = if a.total_cmp(&b) == wins { a } else { b };
                    (if a.is_nan() | b.is_nan() { <$number>::NAN } else { winner }, false)
                }
                match operation {
                    Operation::Sum | Operation::WrappingSum => {
                        ranks.all_reduce_into(terms, results, SystemOperation::sum());
                    }
                    Operation::Product | Operation::WrappingProduct => {
                        ranks.all_reduce_into(terms, results, SystemOperation::product());
                    }
                    Operation::Min => {
                        let least = operation!($number, |a, b| extreme(a, b, Ordering::Less));
                        ranks.all_reduce_into(terms, results, &least);
                    }
                    Operation::Max => {
                        let greatest = operation!($number, |a, b| extreme(a, b, Ordering::Greater));
                        ranks.all_reduce_into(terms, results, &greatest);
                    }
                }
                Ok(())
            }
        }
    )*};
}

floats!(f32 f64);

fn on_any(ranks: &SimpleCommunicator, holds_here: bool) -> bool {
    let mut count = 0;
    ranks.all_reduce_into(&i32::from(holds_here), &mut count, SystemOperation::sum());
    count > 0
}

/// Repeats a sum or product in 128 bits, and finds the first result that does not fit `T`. Where all
/// do, those that wrapped around on the way are right.
fn first_misfit<T: Copy + TryFrom<i128>>(
    ranks: &SimpleCommunicator,
    operation: Operation,
    terms: &[T],
    widen: fn(T) -> i128,
) -> Option<usize> {
    let step = match operation {
        // A product that saturates stays too large in any order, unless a factor is zero.
        Operation::Product => operation!(i128, |a, b| (a.saturating_mul(b), false)),
        _ => operation!(i128, |a, b| (a.wrapping_add(b), false)),
    };
    let wide = UserDatatype::contiguous(2, &u64::equivalent_datatype());
    terms.chunks(PIECE).enumerate().find_map(|(number, piece)| {
        let mine: Vec<i128> = piece.iter().copied().map(widen).collect();
        let (mut exact, count) = (vec![0_i128; mine.len()], mine.len() as mpi::Count);
        let from: &[u64] = bytemuck::cast_slice(&mine);
        let to: &mut [u64] = bytemuck::cast_slice_mut(&mut exact);
        // SAFETY: each has two words for each of `count` elements.
        unsafe {
            let mut to = MutView::with_count_and_datatype(to, count, &wide);
            ranks.all_reduce_into(
                &View::with_count_and_datatype(from, count, &wide),
                &mut to,
                &step,
            );
        }
        let misfit = exact.into_iter().position(|result| T::try_from(result).is_err());
        misfit.map(|at| number * PIECE + at)
    })
}

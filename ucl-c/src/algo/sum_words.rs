//! The reproducible sum over several buffers or processes.

use std::ffi::c_void;

use ucl::algo::{SumWords, dynamic};

use super::built_in::result_at;
use crate::buffer::ucl_buffer;
use crate::crossing::required;
use crate::handle::get;
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::types::{type_of, ucl_type};

/// The number of words in an exact sum of floats.
pub const UCL_SUM_WORD_COUNT: u32 = 72;

const _: () = assert!(UCL_SUM_WORD_COUNT as usize == SumWords::LEN);

/// Waits for the exact sum of floats, as UCL_SUM_WORD_COUNT integers. Such sums can be added word by
/// word in any order, as by MPI_SUM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_sum_words(
    queue: *mut ucl_queue,
    x: *mut ucl_buffer,
    words: *mut i64,
) -> ucl_status {
    call(|| {
        let words = required(words.cast::<SumWords>().as_mut(), "the place for the words")?;
        dynamic::sum_words(&get(queue)?.0, &get(x)?.0).map(|sum| *words = sum)
    })
}

/// Waits for the UCL_F32 or UCL_F64 that is nearest to such a sum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_round_sum_words(
    queue: *mut ucl_queue,
    words: *const i64,
    r#type: ucl_type,
    result: *mut c_void,
) -> ucl_status {
    call(|| {
        let words = *required(words.cast::<SumWords>().as_ref(), "the array of words")?;
        let (queue, element) = (&get(queue)?.0, type_of(r#type)?);
        dynamic::round_sum_words(queue, &words, element, result_at(result, r#type, element)?)
    })
}

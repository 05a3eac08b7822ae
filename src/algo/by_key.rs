//! Runs of equal keys: the first key of each, and the reduction of their values.

use std::sync::LazyLock;

use super::column::Column;
use super::compact::Compact;
use super::fault::find_faults;
use super::function::Function;
use super::operand::Element;
use super::operator::{Number, Op};
use super::segments::{reduce, require_sums_fit, rule_for};
use crate::{
    Args, DynArg, DynType, Error, ErrorKind, Memory, MemoryMut, Queue, Result, Scalar, Submit,
};

/// Keeps the first key of each run. All NaNs are equal.
static FIRST_KEYS: LazyLock<Compact> = LazyLock::new(|| {
    let differs = "key != keys[i - 1] && (key == key || keys[i - 1] == keys[i - 1])";
    Compact::new("key, keys[]", &format!("i == 0 || {differs}"))
});
static STARTS: LazyLock<Compact> = LazyLock::new(|| FIRST_KEYS.clone().keeping("i"));
static IS_TOO_MANY: LazyLock<Function> =
    LazyLock::new(|| Function::new("count, room", "count > room"));

const UNIQUE: &str = "unique";
const BY_KEY: &str = "reduce by key";

/// Copies the first of each run of equal `keys` to the start of `unique`, and waits for their number.
/// It is an error if `unique` is too short for them. All NaNs are equal, and so are 0 and -0.
///
/// Only neighbours are compared, so sort the keys first to get each once.
pub fn unique<K: Number>(
    queue: &Queue,
    keys: &impl Memory<Element = K>,
    unique: &mut impl MemoryMut<Element = K>,
) -> Result<usize> {
    wait_for_unique(queue, (keys.flat()?, unique.flat_mut()?))
}

/// Submits [`unique`] to a queue or graph, and does not wait. The one element of `count` gets the
/// number of runs. If `unique` is too short for them, it and the next wait fail.
pub fn unique_into<K: Number>(
    on: &impl Submit,
    keys: &impl Memory<Element = K>,
    unique: &mut impl MemoryMut<Element = K>,
    count: &mut impl MemoryMut<Element = usize>,
) -> Result<()> {
    submit_unique(on, (keys.flat()?, unique.flat_mut()?, count.flat_mut()?), true).map(drop)
}

/// [`unique`], which also stores the reduction of each run's elements of `x` in `results`. That is as
/// long as `unique`, and has the type that [`reduce_segments`](super::reduce_segments) gives.
///
/// ```
/// use ucl::algo::{self, Op};
///
/// let queue = ucl::open_default()?.queue()?;
/// let (cell, mass) = (queue.upload(&[4, 4, 9])?, queue.upload(&[1.0_f32, 2.0, 5.0])?);
/// let (mut cells, mut masses) = (queue.zeros(3)?, queue.zeros::<f32>(3)?);
/// let count = algo::reduce_by_key(&queue, Op::Sum, &cell, &mass, &mut cells, &mut masses)?;
/// assert_eq!(queue.download(&masses.slice(..count)?)?, [3.0, 5.0]);
/// # Ok::<(), ucl::Error>(())
/// ```
pub fn reduce_by_key<K: Number, T: Number, R: Number>(
    queue: &Queue,
    op: Op,
    keys: &impl Memory<Element = K>,
    x: &impl Memory<Element = T>,
    unique: &mut impl MemoryMut<Element = K>,
    results: &mut impl MemoryMut<Element = R>,
) -> Result<usize> {
    wait_for_reduction(
        queue,
        op,
        (keys.flat()?, x.flat()?, unique.flat_mut()?, results.flat_mut()?),
    )
}

/// Submits [`reduce_by_key`] to a queue or graph, and does not wait. The one element of `count` gets
/// the number of runs. If the outputs are too short for them, they and the next wait fail.
pub fn reduce_by_key_into<K: Number, T: Number, R: Number>(
    on: &impl Submit,
    op: Op,
    keys: &impl Memory<Element = K>,
    x: &impl Memory<Element = T>,
    unique: &mut impl MemoryMut<Element = K>,
    results: &mut impl MemoryMut<Element = R>,
    count: &mut impl MemoryMut<Element = usize>,
) -> Result<()> {
    let args =
        (keys.flat()?, x.flat()?, unique.flat_mut()?, results.flat_mut()?, count.flat_mut()?);
    submit_reduction(on, op, args, true).map(drop)
}

pub(super) fn wait_for_unique(queue: &Queue, args: impl Args) -> Result<usize> {
    wait_for_count(queue, UNIQUE, args, |all| submit_unique(queue, all, false))
}

pub(super) fn wait_for_reduction(queue: &Queue, op: Op, args: impl Args) -> Result<usize> {
    wait_for_count(queue, BY_KEY, args, |all| submit_reduction(queue, op, all, false))
}

/// Gives the output's length. Unless it `checks_room`, comparing the count with that is the caller's job.
pub(super) fn submit_unique(on: &impl Submit, args: impl Args, checks_room: bool) -> Result<usize> {
    let submit = || {
        let [keys, unique, count] = Column::all(["keys", "unique", "count"], &args)?;
        require_keys(keys, unique, count)?;
        // SAFETY: the condition reads only its own key and the one before it.
        unsafe { FIRST_KEYS.submit(on, vec![keys.arg; 2], [unique.arg, count.arg], true)? };
        if checks_room && unique.len < keys.len {
            require_room(on, UNIQUE, count, &[unique])?;
        }
        Ok(unique.len)
    };
    submit().map_err(|error: Error| error.about(UNIQUE))
}

/// As [`submit_unique`].
pub(super) fn submit_reduction(
    on: &impl Submit,
    op: Op,
    args: impl Args,
    checks_room: bool,
) -> Result<usize> {
    let blame = |error: Error| error.about(BY_KEY);
    let submit = || {
        let [keys, x, unique, results, count] =
            Column::all(["keys", "x", "unique", "results", "count"], &args)?;
        require_keys(keys, unique, count)?;
        let rule = rule_for(op, x, results)?;
        x.require_len(keys.len, "one for each key")?;
        results.require_len(unique.len, "as many as `unique`")?;
        let offset = if u32::try_from(keys.len).is_ok() { Scalar::U32 } else { Scalar::U64 };
        // SAFETY: only the starts that the compaction has stored are read.
        let mut starts = unsafe { on.uninit::<u8>(keys.len.min(unique.len + 1) * offset.size())? };
        on.will_overwrite(&mut starts)?;
        let mut starts = starts.view_mut();
        let starts = DynArg::view_mut(&mut starts, DynType::scalar(offset).data_type())?;
        // SAFETY: as in `submit_unique`.
        unsafe { STARTS.submit(on, vec![keys.arg; 2], [starts, count.arg], true)? };
        let segments = [x, Column::new("starts", starts)?, results];
        let status = reduce(on, &rule, segments, Some([count, keys, unique]))?;
        if checks_room && unique.len < keys.len {
            require_room(on, BY_KEY, count, &[unique, results])?;
        }
        require_sums_fit(on, &rule, &status, results, &blame).map(|()| unique.len)
    };
    submit().map_err(blame)
}

fn require_keys(keys: Column<'_>, unique: Column<'_>, count: Column<'_>) -> Result<()> {
    keys.number()?;
    unique.require_type(keys.element)?;
    count.require_type(Element::of::<usize>())?;
    count.require_len(1, "pass a view of one")
}

/// Makes the `outputs` of the algorithm `name` fail if they are shorter than `count` says.
fn require_room(
    on: &impl Submit,
    name: &str,
    count: Column<'_>,
    outputs: &[Column<'_>],
) -> Result<()> {
    let (room, count) = (outputs[0].len, count.bytes.cast::<usize>()?);
    // SAFETY: the code touches only its own element.
    let flag = unsafe { find_faults(on, &IS_TOO_MANY, (count, room as u64))? };
    let message = format!("there are more runs of keys than the {room} elements of `unique`");
    let error = Error::new(ErrorKind::Overflow, message).about(name);
    outputs.iter().try_for_each(|output| output.fail_if_set(on, flag.view(), error.clone()))
}

/// `submit` takes `args` and a count, and gives the number of runs that there is room for.
fn wait_for_count(
    queue: &Queue,
    name: &str,
    args: impl Args,
    submit: impl FnOnce(&[DynArg<'_>]) -> Result<usize>,
) -> Result<usize> {
    // SAFETY: it is read only after it is written.
    let (mut buffer, mut count) = (unsafe { queue.uninit::<usize>(1)? }, [0]);
    let room = submit(&[DynArg::all(&args), DynArg::all(&(&mut buffer,))].concat())?;
    queue.read(&buffer, &mut count)?;
    match count {
        [count] if count <= room => Ok(count),
        [count] => {
            let message = format!("there are {count} runs of keys, but `unique` has only {room}");
            Err(Error::new(ErrorKind::Invalid, message).about(name))
        }
    }
}

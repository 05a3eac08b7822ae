//! Checks the buffers of a sort, whatever their types, and chooses its way.

use super::order::Sort;
use super::passes::{Input, Part, Passes};
use super::plan::Plan;
use crate::algo::column::Column;
use crate::algo::operand::refusal;
use crate::{DynArg, Result, Submit};

/// The input of the keys or the values, unless they are sorted in place, and their output.
pub(super) type Ends<'a> = (Option<DynArg<'a>>, DynArg<'a>);

/// What is to be sorted.
#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    Keys(Ends<'a>),
    Pairs(Ends<'a>, Ends<'a>),
    /// The keys, and the output for their indices.
    Indices(DynArg<'a>, DynArg<'a>),
}

/// The widest value that moves with its key in each pass.
const WIDEST_VALUE: usize = 8;

impl Request<'_> {
    pub fn submit(self, on: &impl Submit, order: Sort) -> Result<()> {
        let (name, buffers) = match self {
            Self::Keys(keys) => ("sort", [keys.0, Some(keys.1), None, None]),
            Self::Pairs(keys, values) => ("sort", [keys.0, Some(keys.1), values.0, Some(values.1)]),
            Self::Indices(keys, indices) => ("argsort", [Some(keys), None, None, Some(indices)]),
        };
        submit(on, order, buffers).map_err(|error| error.about(name))
    }
}

/// `buffers` are the input and output of the keys, and those of the values.
fn submit(on: &impl Submit, order: Sort, buffers: [Option<DynArg<'_>>; 4]) -> Result<()> {
    let [keys, mut sorted_keys, values, mut sorted_values] = buffers;
    let columns = columns(buffers)?;
    let of_part = |part: usize| columns[2 * part..][..2].iter().flatten();
    let alignment = |part| of_part(part).fold(0, |all, it| all | it.bytes.alignment());
    let (first, value) = (of_part(0).next().ok_or_else(|| refusal("it has no keys"))?, columns[3]);
    let key = first.element.scalar().ok_or_else(|| first.mistyped("integers or floats"))?;
    let (bits, flip) = order.resolve(key)?;
    let (len, size, is_argsort) =
        (first.len, value.map_or(0, |it| it.element.size), sorted_keys.is_none());
    if let Some(indices) = value.filter(|_| is_argsort)
        && !indices.reaches(len.saturating_sub(1))?
    {
        return Err(indices.mistyped(&format!("integers up to {}", len - 1)));
    }
    let word = 1 << (size | alignment(1) | WIDEST_VALUE).trailing_zeros();
    let is_gathered = size > word;
    if !alignment(0).is_multiple_of(key.size()) || (is_argsort && is_gathered) {
        return Err(refusal("its keys and indices have to start at a multiple of their size"));
    }
    if len == 0 {
        return Ok(());
    }

    let moved = if !is_gathered {
        size
    } else if u32::try_from(len).is_ok() {
        4
    } else {
        8
    };
    let mut plan = Plan::new(on.device().info(), key, moved, len);
    if is_gathered {
        plan.words = (word, size / word);
    }
    let program = on.device().kept_program(&plan, || Ok(plan.source()))?;
    let passes = Passes { on, plan, program, len, bits, flip };
    let keys = part(keys, &mut sorted_keys, Input::InPlace)?;
    let otherwise = if is_argsort || size == 0 { Input::Indices } else { Input::InPlace };
    // SAFETY: the lengths and alignments are checked above.
    unsafe {
        match part(values, &mut sorted_values, otherwise)? {
            Part { input, output: Some(output) } if is_gathered => {
                passes.sort_and_gather(keys, input, output)
            }
            values => passes.sort(keys, values),
        }
    }
}

fn part<'a>(
    input: Option<DynArg<'a>>,
    output: &'a mut Option<DynArg<'_>>,
    otherwise: Input<'a>,
) -> Result<Part<'a>> {
    Ok(Part {
        input: input.and_then(|it| it.flat()).transpose()?.map_or(otherwise, Input::Given),
        output: output.as_mut().and_then(DynArg::flat_mut).transpose()?,
    })
}

/// The buffers with their names, once they have one length and no output overlaps another.
fn columns(buffers: [Option<DynArg<'_>>; 4]) -> Result<[Option<Column<'_>>; 4]> {
    let names = [
        "keys",
        if buffers[0].is_some() { "sorted_keys" } else { "keys" },
        "values",
        match buffers {
            [_, None, ..] => "indices",
            [_, _, None, _] => "values",
            _ => "sorted_values",
        },
    ];
    let mut columns = [None::<Column<'_>>; 4];
    for (at, buffer) in buffers.into_iter().enumerate() {
        let Some(buffer) = buffer else { continue };
        let column = Column::new(names[at], buffer)?;
        for earlier in columns.iter().flatten() {
            column.require_len(earlier.len, "one for each key")?;
            column.require_apart(earlier)?;
        }
        columns[at] = Some(column);
    }
    Ok(columns)
}

//! How the buffers that an algorithm takes element by element lie in memory.

use super::function::Parameter;
use super::operand::{Operand, Role, VECTOR_BYTES, refusal};
use crate::{DynArg, Result};

/// A buffer as rows of elements. A vector is one row.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    /// The rows and the columns.
    pub shape: [usize; 2],
    /// The elements between two rows.
    pub gap: usize,
    /// A power of two that divides the address of each run of elements, and its size if there are gaps.
    pub alignment: usize,
}

impl Rows {
    pub fn of(name: &str, arg: &DynArg<'_>) -> Result<Self> {
        let size = arg.data_type().size().filter(|&size| size > 0);
        let (bytes, size) =
            arg.byte_rows().zip(size).ok_or_else(|| refusal(format!("`{name}` needs a buffer")))?;
        let (rows, width) = (bytes.rows(), bytes.columns());
        let gap = if rows > 1 && width > 0 { bytes.pitch() - width } else { 0 };
        let multiple = bytes.alignment() | if gap > 0 { gap | width } else { 0 };
        let alignment = 1 << multiple.trailing_zeros();
        Ok(Self { shape: [rows, width / size], gap: gap / size, alignment })
    }

    pub fn len(self) -> usize {
        self.shape[0] * self.shape[1]
    }

    /// The columns and the gap, as kernels take them.
    pub fn spacing(self) -> [u64; 2] {
        [self.shape[1] as u64, self.gap as u64]
    }
}

/// What the streams of a call have in common.
pub(super) struct Streams {
    pub len: usize,
    /// That of the first matrix, or else one row.
    pub shape: [usize; 2],
    /// The bytes of the largest element.
    pub widest: usize,
    /// The least of their alignments.
    pub alignment: usize,
    /// The gap of each, unless none has any.
    pub gaps: Vec<u64>,
}

impl Streams {
    /// Matrices need one shape if one has gaps, or if the algorithm `uses_shape`.
    pub fn measure(
        parameters: &[Parameter],
        operands: &[Operand],
        args: &[DynArg<'_>],
        uses_shape: bool,
    ) -> Result<Self> {
        let all = || {
            let all = parameters.iter().zip(operands).zip(args);
            let streams = all.filter(|((_, operand), _)| operand.role == Role::Stream);
            streams.map(|((it, _), arg)| Rows::of(&it.name, arg).map(|rows| (&it.name, rows)))
        };
        let (mut first, mut matrix, mut other_matrix) = (None, None, None);
        let (mut alignment, mut has_gaps) = (VECTOR_BYTES, false);
        for stream in all() {
            let (name, rows) = stream?;
            let (len, (first_name, first_len)) =
                (rows.len(), *first.get_or_insert((name, rows.len())));
            if len != first_len {
                return Err(refusal(format!(
                    "`{first_name}` has {first_len} elements, but `{name}` has {len}; pass views of \
                     one length, or write `{name}[]` for a buffer that the code indexes by itself"
                )));
            }
            if rows.shape[0] != 1 && matrix.get_or_insert((name, rows.shape)).1 != rows.shape {
                other_matrix = Some((name, rows.shape));
            }
            (alignment, has_gaps) = (alignment.min(rows.alignment), has_gaps || rows.gap > 0);
        }
        if let Some(((one, [a, b]), (other, [c, d]))) = matrix.zip(other_matrix)
            && (has_gaps || uses_shape)
        {
            return Err(refusal(format!(
                "`{one}` has {a} rows of {b}, but `{other}` has {c} of {d}; pass views of one shape"
            )));
        }
        let (_, len) = first.ok_or_else(|| {
            refusal("it needs a buffer without `[]`, which gives the number of elements")
        })?;
        let gaps = match has_gaps {
            true => all().flatten().map(|(_, rows)| rows.gap as u64).collect(),
            false => Vec::new(),
        };
        let streams = operands.iter().filter(|operand| operand.role == Role::Stream);
        let widest = streams.map(|stream| stream.element.size).max().unwrap_or(1);
        Ok(Self { len, shape: matrix.map_or([1, len], |it| it.1), widest, alignment, gaps })
    }

    /// The elements from the first to the last, in the stream with the widest gaps.
    pub fn reach(&self) -> u64 {
        self.len as u64 + self.gaps.iter().max().map_or(0, |gap| gap * (self.shape[0] as u64 - 1))
    }

    /// What `kernels/gaps.cl` takes, for integers of so many `bits`.
    pub fn into_arguments(self, bits: usize) -> Vec<u64> {
        if bits == 0 {
            return Vec::new();
        }
        // Rounded up, the inverse gives the exact quotient of any index that leaves the top bit free.
        let columns = self.shape[1] as u64;
        let shift = columns.next_power_of_two().ilog2();
        let inverse = (1_u128 << (bits as u32 - 1 + shift)).div_ceil(columns.into()) as u64;
        [vec![columns, inverse, shift.into()], self.gaps].concat()
    }
}

//! Copies and fills as backend commands, for queues and graphs alike.

use std::sync::Arc;

use crate::backend::{Command, Place};
use crate::memory::{Layout, Region};
use crate::trace::Label;
use crate::{Error, Result};

/// Takes the commands one by one.
pub(crate) type Emit<'e> = &'e mut dyn FnMut(&Command<'_>) -> Result<()>;

/// An error unless both have as many elements and, if both are matrices, one shape.
pub(crate) fn require_matching_shapes<T, U>(from: Region<'_>, to: Region<'_>) -> Result<()> {
    require_same_shape([
        (from.layout.rows, from.layout.width / size_of::<T>()),
        (to.layout.rows, to.layout.width / size_of::<U>()),
    ])
}

/// The same, given the rows and columns of each side.
#[inline]
pub(crate) fn require_same_shape(shapes: [(usize, usize); 2]) -> Result<()> {
    let [(rows, columns), (to_rows, to_columns)] = shapes;
    if rows * columns == to_rows * to_columns
        && (rows == to_rows || rows == 1 || to_rows == 1 || rows * columns == 0)
    {
        return Ok(());
    }
    let [from, to] =
        shapes.map(
            |(rows, columns)| {
                if rows == 1 { columns.to_string() } else { format!("{rows} x {columns}") }
            },
        );
    Err(Error::invalid(format!(
        "cannot copy {from} elements into {to}; take a part of the larger side"
    )))
}

pub(crate) fn copy_label(from: Region<'_>, to: Region<'_>) -> Label<'static> {
    let name = match (from.is_pinned(), to.is_pinned()) {
        (true, _) => "upload",
        (_, true) => "download",
        _ => "copy",
    };
    Label::Transfer { name, bytes: from.bytes() }
}

/// A copy between a region that is not pinned and as many bytes at `address`, with no gaps.
#[inline]
pub(crate) fn host_copy(
    address: usize,
    region: Region<'_>,
    upload: bool,
) -> (Label<'static>, Command<'_>) {
    let Layout { width, rows, .. } = region.layout;
    let host = Place::Host { start: std::ptr::with_exposed_provenance_mut(address), pitch: width };
    let (name, from, to) =
        if upload { ("upload", host, region.place()) } else { ("download", region.place(), host) };
    (Label::Transfer { name, bytes: region.bytes() }, Command::Copy { from, to, width, rows })
}

/// Copies between regions of one device that have matching shapes and are not both pinned.
pub(crate) fn copy_commands(from: Region<'_>, to: Region<'_>, emit: Emit<'_>) -> Result<()> {
    let (from, to) = (from.simplified(), to.simplified());
    let rows = from.layout.rows.max(to.layout.rows);
    let (from, to) = (from.in_rows(rows), to.in_rows(rows));
    let width = from.layout.width;
    // A program's variable and a `DynBuffer` can be reached under two names.
    from.require_apart(to)?;
    let same_memory = Arc::ptr_eq(from.allocation, to.allocation);
    if same_memory && rows > 1 && from.layout.pitch != to.layout.pitch {
        // OpenCL wants one pitch for a rectangle that moves within a buffer.
        return (0..rows).try_for_each(|row| {
            copy_commands(from.part(row..row + 1, 0..width), to.part(row..row + 1, 0..width), emit)
        });
    }
    emit(&Command::Copy { from: from.place(), to: to.place(), width, rows })
}

/// Repeats `element` over a region that is neither empty nor pinned.
///
/// Drivers fill only with short patterns, so anything else is seeded and then doubled by copies.
pub(crate) fn fill_commands(region: Region<'_>, element: &[u8], emit: Emit<'_>) -> Result<()> {
    let region = region.simplified();
    let Layout { width, rows, .. } = region.layout;
    let (buffer, offset) = (&region.allocation.block.buffer, region.buffer_offset());
    let fitting = [1, 2, 4, 8, 16]
        .into_iter()
        .filter(|&size| element.len().is_multiple_of(size) && size <= region.alignment());
    let mut filled = width;
    if let Some(period) =
        fitting.clone().find(|&size| element.chunks(size).all(|chunk| chunk == &element[..size]))
    {
        emit(&Command::Fill { buffer, offset, bytes: width, pattern: &element[..period] })?;
    } else {
        let word = fitting.filter(|&size| size <= 4).max().unwrap_or(1);
        for (index, pattern) in element.chunks(word).enumerate() {
            emit(&Command::Fill { buffer, offset: offset + index * word, bytes: word, pattern })?;
        }
        filled = element.len();
    }
    for (done, more) in doublings(filled, width) {
        copy_commands(region.part(0..1, 0..more), region.part(0..1, done..done + more), emit)?;
    }
    for (done, more) in doublings(1, rows) {
        copy_commands(
            region.part(0..more, 0..width),
            region.part(done..done + more, 0..width),
            emit,
        )?;
    }
    Ok(())
}

/// How much is done and how much to add, at each step from `start` to `total`.
fn doublings(start: usize, total: usize) -> impl Iterator<Item = (usize, usize)> {
    std::iter::successors(Some(start), |done| done.checked_mul(2))
        .take_while(move |&done| done < total)
        .map(move |done| (done, done.min(total - done)))
}

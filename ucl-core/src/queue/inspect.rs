//! The checking mode: finds writes that a kernel should not have made.

use std::sync::Arc;

use super::memory::MARGIN_BYTE;
use crate::launch::{Passed, position};
use crate::memory::{Layout, Region};
use crate::{Error, ErrorKind, Kernel, Queue, Result};

struct Watched<'a> {
    index: usize,
    region: Region<'a>,
    element_size: usize,
    mutable: bool,
    may_write: bool,
}

impl Watched<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.region, other.region);
        let reaches = |a: Region<'_>, b: Region<'_>| a.layout.offset < b.layout.offset + b.extent();
        Arc::ptr_eq(a.allocation, b.allocation) && reaches(a, b) && reaches(b, a)
    }

    /// The element, counted from the argument's first, that holds a byte of the block.
    fn element_at(&self, byte: usize) -> isize {
        (byte as isize - self.region.layout.offset as isize).div_euclid(self.element_size as isize)
    }
}

#[cold]
pub(super) fn run_and_inspect(
    queue: &Queue,
    kernel: &Kernel,
    passed: &[Passed<'_>],
    submit: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let parameters = &kernel.launched_signature().parameters;
    let mut watched = Vec::new();
    for (index, passed) in passed.iter().enumerate() {
        if let (Passed::Memory { element, mutable, .. }, Some((region, may_write))) =
            (*passed, passed.memory(parameters.get(index)))
        {
            watched.push(Watched { index, region, element_size: element.size, mutable, may_write });
        }
    }
    // Passing a buffer twice by `&` is the only way to write an in-place call as a tuple.
    let is_in_place = |one: &Watched<'_>| {
        watched.iter().any(|other| {
            other.index != one.index && one.overlaps(other) && (one.may_write || other.may_write)
        })
    };
    let read_only: Vec<_> =
        watched.iter().filter(|one| !one.mutable && !is_in_place(one)).collect();
    let before =
        read_only.iter().map(|one| bytes(queue, one.region)).collect::<Result<Vec<_>>>()?;

    submit()?;
    let finished = queue.finish().map_err(|error| match error.kind() {
        // A finding names its kernel.
        ErrorKind::Check => error,
        _ => error.about(kernel.subject()),
    });

    let mut findings = Vec::new();
    let mut written: Vec<_> = watched.iter().filter(|one| one.may_write).collect();
    let name = |one: &Watched<'_>| position(one.index, parameters.get(one.index));
    let mut inspect = || -> Result<()> {
        // Of the arguments that share a buffer, a writable one is the likelier culprit.
        for one in watched
            .iter()
            .filter(|one| one.may_write)
            .chain(watched.iter().filter(|one| !one.may_write))
        {
            for (side, byte) in broken_margins(queue, one.region)? {
                let len = one.region.extent() / one.element_size;
                findings.push(format!(
                    "it wrote {side} the buffer of {}, at offset {} of its {len} elements",
                    name(one),
                    one.element_at(byte)
                ));
            }
        }
        for (one, before) in read_only.iter().zip(&before) {
            let Layout { offset, width, pitch, .. } = one.region.layout;
            if let Some(byte) = bytes(queue, one.region)?
                .iter()
                .zip(before)
                .position(|(after, before)| after != before)
            {
                let element = one.element_at(offset + byte / width * pitch + byte % width);
                written.push(one);
                findings.push(format!("it wrote {} at offset {element}, but that was passed as read-only; pass it as `&mut` if that is meant", name(one)));
            }
        }
        Ok(())
    };
    // The margins are restored even after a fault, so that the next kernel is not blamed.
    let inspected = inspect();
    finished.and(inspected)?;
    if findings.is_empty() {
        return Ok(());
    }
    let error = Error::new(ErrorKind::Check, findings.join("; ")).about(kernel.subject());
    queue.timeline().spoil(written.iter().map(|one| one.region.using(true)), &error);
    Err(error)
}

/// The changed byte nearest to the contents in each margin, which is then restored.
fn broken_margins(queue: &Queue, region: Region<'_>) -> Result<Vec<(&'static str, usize)>> {
    let (margin, contents) = (region.allocation.margin, region.allocation.bytes);
    let mut broken = Vec::new();
    for (side, start) in [("before", 0), ("past the end of", margin + contents)] {
        let bytes_there = region.with(Layout::line(start, margin));
        let found = bytes(queue, bytes_there)?;
        let mut changed = (0..margin).filter(|&byte| found[byte] != MARGIN_BYTE);
        if let Some(byte) = if start == 0 { changed.next_back() } else { changed.next() } {
            broken.push((side, start + byte));
            queue.fill_region(bytes_there, &[MARGIN_BYTE])?;
        }
    }
    Ok(broken)
}

fn bytes(queue: &Queue, region: Region<'_>) -> Result<Vec<u8>> {
    queue.download_even_if_spoiled(region)
}

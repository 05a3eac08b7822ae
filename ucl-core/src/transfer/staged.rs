//! Moves ordinary memory through pinned slots, which is several times as fast as the drivers do it.
//!
//! One thread's `memcpy` is the drivers' limit. Here several fill or drain the next pieces while the
//! device works on the others. Only the caller submits and waits.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use rayon::ThreadPool;

use super::stores::Stores;
use super::task::{Task, Work};
use super::{Conversion, HostRows, Pieces, host_copy, submit};
use crate::Result;
use crate::caller::require_free_caller;
use crate::memory::Region;
use crate::order::{QueueState, Turn};
use crate::pool::{Room, Staging};

/// Up to this size a transfer is one piece, and the caller's alone.
const SMALLEST_PIECE_BYTES: usize = 256 << 10;

/// The bytes that make a helper worth waking.
const BYTES_PER_HELPER: usize = 1 << 20;

/// How many pieces the helpers work on beyond the one that the caller waits for.
const PIECES_AHEAD: usize = 2;

/// How many pieces of a download the device has before it. With three, helpers often ran it dry.
const PIECES_ARRIVING: usize = 5;

/// The same for a caller with no helpers, whose first piece would wait while it asks for more.
const PIECES_ARRIVING_ALONE: usize = 2;

/// # Safety
/// `from` holds an element for each of `to`'s, and stays valid and unchanged for the call. `to` is
/// of the queue's device, and neither empty nor pinned.
pub(crate) unsafe fn stage_in(
    queue: &QueueState,
    from: HostRows,
    to: Region<'_>,
    conversion: Conversion,
) -> Result<()> {
    require_free_caller()?;
    let (staging, bytes) = (&*to.device().0.staging, to.bytes());
    let conversion = conversion.storing(Stores::for_upload(bytes));
    if bytes <= SMALLEST_PIECE_BYTES {
        let room = staging.reserve(queue.id, bytes)?;
        // SAFETY: the caller vouches for `from`, and the room has the size.
        unsafe { conversion.apply(from, 0..conversion.count_to(bytes), rows(&room, to), 0)? };
        return submit_piece(queue, to, &room, true, room.is_first)?.end();
    }
    let large = Large::new(staging, to, conversion, true);
    // A task comes before its room, so that it is dropped first.
    let (mut filling, mut has_begun) = (VecDeque::<(Task, Room, Region<'_>)>::new(), false);
    let mut send = |(task, room, piece): (Task, Room, _)| {
        task.finish()?;
        let turn =
            submit_piece(queue, piece, &room, true, large.helpers.is_some() || room.is_first)?;
        has_begun = true;
        turn.end()
    };
    let sent = large.pieces.iter().try_for_each(|(elements, piece)| {
        let room = staging.reserve(queue.id, piece.bytes())?;
        let work = Work { conversion, from, elements, to: rows(&room, piece), first: 0 };
        // SAFETY: the task ends within this call, and before its room does.
        filling.push_back((unsafe { large.start(work) }, room, piece));
        filling.drain(..filling.len().saturating_sub(large.ahead)).try_for_each(&mut send)
    });
    let sent = sent.and_then(|()| filling.drain(..).try_for_each(&mut send));
    sent.inspect_err(|error| {
        if has_begun {
            to.spoil(error);
        }
    })
}

/// # Safety
/// `to` has room for each of `from`'s elements, and nothing else uses it during the call. `from` is
/// of the queue's device, and neither empty nor pinned.
pub(crate) unsafe fn stage_out(
    queue: &QueueState,
    from: Region<'_>,
    to: HostRows,
    conversion: Conversion,
) -> Result<()> {
    require_free_caller()?;
    let (device, bytes) = (&*from.device().0, from.bytes());
    let conversion = conversion.storing(Stores::for_download(bytes));
    if bytes <= SMALLEST_PIECE_BYTES {
        let room = device.staging.reserve(queue.id, bytes)?;
        drop(submit_piece(queue, from, &room, false, false)?);
        device.timeline.finish(queue)?;
        // SAFETY: the elements have arrived, and the caller vouches for `to`.
        return unsafe {
            conversion.apply(rows(&room, from), 0..conversion.count_from(bytes), to, 0)
        };
    }
    let large = Large::new(&device.staging, from, conversion, false);
    let (mut pieces, mut arriving) = (large.pieces.iter(), VecDeque::new());
    // A task comes before its room, so that it is dropped first.
    let mut draining = VecDeque::<(Task, Room)>::new();
    let most = if large.helpers.is_some() { PIECES_ARRIVING } else { PIECES_ARRIVING_ALONE };
    let finish = |(task, _room): (Task, Room)| task.finish();
    loop {
        for (elements, piece) in pieces.by_ref().take(most - arriving.len()) {
            let room = device.staging.reserve(queue.id, piece.bytes())?;
            let arrival = submit_piece(queue, piece, &room, false, true)?.end_with_event(false)?;
            arriving.push_back((arrival, rows(&room, piece), room, elements));
        }
        let Some((arrival, staged, room, elements)) = arriving.pop_front() else {
            return draining.into_iter().try_for_each(finish);
        };
        device.timeline.wait(&arrival)?;
        let (first, elements) = (elements.start, 0..elements.len());
        let work = Work { conversion: conversion.after(first), from: staged, elements, to, first };
        // SAFETY: the piece has arrived, and the task ends within this call, before its room does.
        draining.push_back((unsafe { large.start(work) }, room));
        draining.drain(..draining.len().saturating_sub(large.ahead)).try_for_each(finish)?;
    }
}

/// How a transfer of several pieces is shared out. Those that run at the same time take smaller
/// pieces, so that together they need the slots of one.
struct Large<'a> {
    staging: &'a Staging,
    pieces: Pieces<'a>,
    helpers: Option<&'a ThreadPool>,
    wanted: usize,
    ahead: usize,
}

impl<'a> Large<'a> {
    fn new(staging: &'a Staging, region: Region<'a>, conversion: Conversion, upload: bool) -> Self {
        let device_size = if upload { conversion.to_size } else { conversion.from_size };
        let widest = conversion.to_size.max(conversion.from_size);
        let touched = (region.bytes() / device_size).saturating_mul(widest);
        let wanted = (touched / BYTES_PER_HELPER).saturating_sub(1);
        let helpers = if wanted > 0 { staging.helpers() } else { None };
        let transfers = staging.transfers.fetch_add(1, Relaxed) + 1;
        let largest = staging.slot_bytes / transfers.next_power_of_two();
        // Each piece costs an event, but for a caller that uploads alone.
        let parts = if upload && helpers.is_none() { 4 } else { 2 };
        let bytes =
            (region.bytes() / parts).next_power_of_two().min(largest).max(SMALLEST_PIECE_BYTES);
        let pieces = Pieces::new(region, device_size, (bytes / device_size).max(1));
        let ahead = if helpers.is_some() { PIECES_AHEAD } else { 0 };
        Self { staging, pieces, helpers, wanted, ahead }
    }

    /// # Safety
    /// As for [`Task::start`].
    unsafe fn start(&self, work: Work) -> Task {
        // SAFETY: the caller's promise.
        unsafe { Task::start(work, self.helpers, self.wanted) }
    }
}

impl Drop for Large<'_> {
    fn drop(&mut self) {
        self.staging.transfers.fetch_sub(1, Relaxed);
    }
}

fn rows(room: &Room, piece: Region<'_>) -> HostRows {
    HostRows { address: room.address, width: piece.bytes(), pitch: piece.bytes() }
}

/// With `wants_event`, the turn has to end with one.
fn submit_piece<'a>(
    queue: &'a QueueState,
    piece: Region<'a>,
    room: &Room,
    upload: bool,
    wants_event: bool,
) -> Result<Turn<'a>> {
    let (label, command) = host_copy(room.address, piece, upload);
    let mut submission = piece.device().0.timeline.submit(queue, 1)?;
    submission.order(room.using());
    if wants_event {
        submission.want_event();
    }
    let (from, to) = if upload { (None, Some(piece)) } else { (Some(piece), None) };
    // SAFETY: both sides have the piece's size, and the room's history now holds it for the copy.
    unsafe { submit(submission, from, to, label, |emit| emit(&command)) }
}

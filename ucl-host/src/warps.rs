//! The warps of CUDA C++, whose lanes are fibers. Lanes that name each other in a mask go on once all
//! of them wait or have returned, wherever they are. Those that name none go on when nothing else
//! can, from the earliest place in the source.

use std::ffi::CStr;

use ucl_core::{Error, ErrorKind, Result};

use crate::abi::{Fiber, Meeting, Work, position};

pub(crate) const WIDTH: usize = 32;

/// The members of a set of lanes.
pub(crate) fn each(lanes: u32) -> impl Iterator<Item = usize> {
    (0..WIDTH).filter(move |lane| lanes >> lane & 1 != 0)
}

fn lanes_where(warp: &[Fiber], holds: impl Fn(&Fiber) -> bool) -> u32 {
    warp.iter().enumerate().fold(0, |lanes, (lane, it)| lanes | u32::from(holds(it)) << lane)
}

/// The lanes that go on together next, unless all have returned or wait for their block.
pub(crate) fn next_meeting(warp: &[Fiber], group: [usize; 3], work: &Work) -> Result<Option<u32>> {
    if warp.iter().all(|it| it.meeting.get().lanes == 0 && it.meeting.get().failure.is_null()) {
        return Ok(None);
    }
    let place = |index: usize| position(index, work.block)[..work.dimensions].to_vec();
    let fault = |fiber: &Fiber, index: usize, what: &str| {
        let (stop, group) = (fiber.stop.get(), &group[..work.dimensions]);
        let message = format!("{stop}: in block {group:?}, thread {:?} {what}", place(index));
        Err(Error::new(ErrorKind::Fault, message))
    };
    if let Some(fiber) = warp.iter().find(|it| !it.meeting.get().failure.is_null()) {
        let Meeting { failure, given, .. } = fiber.meeting.get();
        // SAFETY: it is a literal in the running library.
        return fault(fiber, given as usize, &unsafe { CStr::from_ptr(failure) }.to_string_lossy());
    }
    let alive = lanes_where(warp, |it| !it.stop.get().file.is_null());
    let is_masked = |it: &Fiber| matches!(it.meeting.get(), Meeting { lanes: 1.., order: 0, .. });
    let (mut left, mut stuck) = (lanes_where(warp, is_masked), None);
    while let Some(waiter) = warp.get(left.trailing_zeros() as usize) {
        let mask = waiter.meeting.get().lanes;
        let present = lanes_where(warp, |it| is_masked(it) && it.meeting.get().lanes == mask);
        match warp.get((mask & alive & !present).trailing_zeros() as usize) {
            None => return Ok(Some(present)),
            Some(absent) => stuck = stuck.or(Some((waiter, absent))),
        }
        left &= !present;
    }
    let first = warp.iter().map(|it| it.meeting.get().order).filter(|&order| order != 0).min();
    match (first, stuck) {
        (Some(first), _) => Ok(Some(lanes_where(warp, |it| it.meeting.get().order == first))),
        (None, Some((waiter, absent))) => {
            let what = format!(
                "waits for the lanes {:#010x} of its warp, but thread {:?} waits at {}; each thread \
                 in a mask must make the call with that mask",
                waiter.meeting.get().lanes,
                place(absent.index),
                absent.stop.get()
            );
            fault(waiter, waiter.index, &what)
        }
        (None, None) => Ok(None),
    }
}

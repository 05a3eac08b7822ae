//! Handing one chunk of each message to MPI.

use mpi::Rank;
use mpi::datatype::{DynBuffer, DynBufferMut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};
use ucl::{Buffer, Lender, Queue, ReadGuard, Result, WriteGuard};

use crate::plan::{DATA, FirstFailure};
use crate::staging::Slot;

/// Bytes on their way to or from `peer`.
pub struct Chunk<'s> {
    pub peer: Rank,
    pub len: usize,
    pub place: Place<'s>,
}

pub enum Place<'s> {
    Slot(&'s mut Slot),
    /// The address in the message's own memory, which is lent and ready.
    Own(usize),
    /// The device could not bring it.
    Lost,
}

/// Calls `work` once, whatever fails. With a `queue`, it gets a lender and a current context if it can.
pub fn lending(
    queue: Option<&Queue>,
    failure: &mut FirstFailure,
    work: impl FnOnce(Option<&mut Lender<'_>>, &mut FirstFailure),
) {
    let mut work = Some(work);
    if let Some(queue) = queue {
        let lent = queue.lend(|lender| Ok(work.take().map(|work| work(Some(lender), failure))));
        failure.note(lent);
    }
    work.into_iter().for_each(|work| work(None, failure));
}

/// Keeps slots to MPI.
struct Loan<'s, 'l, 'q> {
    device: Option<(&'l Queue, &'l mut Lender<'q>)>,
    reads: Vec<ReadGuard<'s, u8>>,
    writes: Vec<WriteGuard<'s, u8>>,
}

impl<'s> Loan<'s, '_, '_> {
    /// The address of a place whose work is done, if it can be had.
    fn add(&mut self, place: Place<'s>, write: bool) -> Result<Option<*mut u8>> {
        Ok(match place {
            Place::Own(address) => Some(std::ptr::with_exposed_provenance_mut(address)),
            Place::Lost => None,
            Place::Slot(Slot::Host(pinned)) => {
                if write {
                    self.writes.push(pinned.host_mut()?);
                    self.writes.last_mut().map(|guard| guard.as_mut_ptr())
                } else {
                    self.reads.push(pinned.host()?);
                    self.reads.last().map(|guard| guard.as_ptr().cast_mut())
                }
            }
            Place::Slot(Slot::Device(buffer)) => self.add_device_memory(buffer, write)?,
        })
    }

    fn add_device_memory(&mut self, slot: &mut Buffer<u8>, write: bool) -> Result<Option<*mut u8>> {
        let Some((queue, lender)) = &mut self.device else { return Ok(None) };
        let raw = if write { lender.write(slot) } else { lender.read(slot) }?;
        // MPI knows nothing of queues.
        queue.finish()?;
        if !write {
            // Only now is it known whether the data is good.
            lender.read(slot)?;
        }
        Ok(Some(std::ptr::with_exposed_provenance_mut(raw.handle)))
    }
}

/// Moves all, and says for each of `receives` whether it came. An empty chunk stands for a lost one.
pub fn carry(
    ranks: &SimpleCommunicator,
    queue: Option<&Queue>,
    failure: &mut FirstFailure,
    [sends, receives]: [Vec<Chunk<'_>>; 2],
) -> Vec<bool> {
    let has_slots = sends.iter().chain(&receives).any(|it| matches!(it.place, Place::Slot(_)));
    let (queue, mut arrived) = (queue.filter(|_| has_slots), Vec::new());
    lending(queue, failure, |lender, failure| {
        let mut loan = Loan { device: queue.zip(lender), reads: Vec::new(), writes: Vec::new() };
        let (byte, mut spares) = (u8::equivalent_datatype(), Vec::new());
        let (mut outgoing, mut incoming) = (Vec::new(), Vec::new());
        for Chunk { peer, len, place } in sends {
            let start = failure.note(loan.add(place, false)).flatten();
            let (start, len) = start.map_or((std::ptr::dangling_mut(), 0), |start| (start, len));
            // SAFETY: the loan keeps so many bytes there, of a kind that this MPI takes.
            outgoing.push((peer, unsafe { DynBuffer::from_raw(start, len as _, byte) }));
        }
        for Chunk { peer, len, place } in receives {
            let own = failure.note(loan.add(place, true)).flatten();
            // Without its slot, a chunk still needs somewhere to land.
            let mut spare = vec![0_u8; if own.is_some() { 0 } else { len }];
            let start = own.unwrap_or(spare.as_mut_ptr());
            spares.push(spare);
            // SAFETY: as above, or `spares` does.
            let room = unsafe { DynBufferMut::from_raw(start, len as _, byte) };
            incoming.push((peer, room, own.is_some()));
        }
        arrived = mpi::request::scope(|scope| {
            let receiving: Vec<_> = (incoming.iter_mut())
                .map(|(peer, room, is_kept)| {
                    let peer = ranks.process_at_rank(*peer);
                    (peer.immediate_receive_into_with_tag(scope, room, DATA), *is_kept)
                })
                .collect();
            let sending: Vec<_> = (outgoing.iter())
                .map(|(peer, bytes)| {
                    ranks.process_at_rank(*peer).immediate_send_with_tag(scope, bytes, DATA)
                })
                .collect();
            sending.into_iter().for_each(|request| request.wait_without_status());
            let statuses =
                receiving.into_iter().map(|(request, is_kept)| (request.wait(), is_kept));
            statuses.map(|(status, is_kept)| is_kept && status.count(byte) > 0).collect()
        });
    });
    arrived
}

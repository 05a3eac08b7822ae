//! Messages that travel at the same time, such as a domain's halos.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use ucl::{Error, ErrorKind, Lender, MatrixView, MatrixViewMut, Memory, MemoryMut, Result};

use crate::Cluster;
use crate::carry::{Chunk, Place, carry, lending};
use crate::plan::{self, Entry, FirstFailure, Plan, failure_of};
use crate::staging::Stage;

/// Sends and receives that happen together, so that no order among them can deadlock.
///
/// It meets the next call of each peer that names this rank, and starts when all of them have come.
/// Between two ranks, the first send fills the first receive, and so on. If their numbers, lengths or
/// types differ, down to a struct's fields, both ranks get an error and nothing moves between them.
#[must_use = "nothing is sent until `run` or `during`"]
pub struct Exchange<'a> {
    cluster: &'a Cluster,
    plans: BTreeMap<Rank, Plan<'static>>,
    sends: Vec<Message<'a, MatrixView<'a, u8>>>,
    receives: Vec<Message<'a, MatrixViewMut<'a, u8>>>,
    failure: FirstFailure,
}

struct Message<'a, V> {
    peer: Rank,
    memory: V,
    stage: Stage<'a>,
    /// Where MPI reaches the memory itself, which then has no slots.
    address: Option<usize>,
    /// Whether a copy to the stage was refused, which leaves stale bytes there.
    is_lost: bool,
}

impl<'a, V: Memory> Message<'a, V> {
    fn new(cluster: &'a Cluster, peer: Rank, memory: V) -> Self {
        let stage = cluster.staging.bare_stage(memory.byte_rows());
        Self { peer, memory, stage, address: None, is_lost: false }
    }

    /// Lends its memory where it is, or else takes slots: for gaps, or for memory that is refused,
    /// such as a spoiled target or another device's.
    fn prepare(
        &mut self,
        cluster: &'a Cluster,
        lend: impl FnOnce(&mut V) -> Option<ucl::RawMemory>,
    ) -> Result<()> {
        let is_one_run = self.stage.chunks() > 0 && self.memory.flat().is_ok();
        self.address = is_one_run.then(|| lend(&mut self.memory)).flatten().map(|raw| raw.handle);
        if self.address.is_none() {
            self.stage = cluster.staging.stage(self.memory.byte_rows(), cluster.route())?;
        }
        Ok(())
    }

    fn chunk(&mut self, chunk: usize) -> Chunk<'_> {
        let bytes = self.stage.range(chunk);
        let place = match self.address {
            Some(address) => Place::Own(address + bytes.start),
            None if self.is_lost => Place::Lost,
            None => Place::Slot(self.stage.slot(chunk)),
        };
        Chunk { peer: self.peer, len: bytes.len(), place }
    }
}

impl Cluster {
    /// Sends `memory`, and waits for the rank `to` to [receive](Cluster::receive) it. Ranks that
    /// send and receive at once use an [`Exchange`].
    pub fn send(&self, memory: &impl Memory, to: Rank) -> Result<()> {
        self.exchange().send(memory, to).run()
    }

    /// Fills `memory` with what the rank `from` sends, which has the same type and length.
    pub fn receive(&self, memory: &mut impl MemoryMut, from: Rank) -> Result<()> {
        self.exchange().receive(memory, from).run()
    }

    /// Starts a list of messages that travel at the same time.
    pub fn exchange(&self) -> Exchange<'_> {
        let (plans, sends, receives, failure) = Default::default();
        Exchange { cluster: self, plans, sends, receives, failure }
    }
}

impl<'a> Exchange<'a> {
    /// Adds a message to the rank `to`. `None`, as at the edge of a domain, adds nothing.
    pub fn send(mut self, memory: &'a impl Memory, to: impl Into<Option<Rank>>) -> Self {
        let Some(peer) = self.existing(to.into()) else { return self };
        self.plans.entry(peer).or_default().sends.push(Entry::of(memory));
        self.sends.push(Message::new(self.cluster, peer, memory.byte_rows()));
        self
    }

    /// Adds a message from the rank `from`. `None` leaves `memory` as it is.
    pub fn receive(
        mut self,
        memory: &'a mut impl MemoryMut,
        from: impl Into<Option<Rank>>,
    ) -> Self {
        let Some(peer) = self.existing(from.into()) else { return self };
        self.plans.entry(peer).or_default().receives.push(Entry::of(memory));
        self.receives.push(Message::new(self.cluster, peer, memory.byte_rows_mut()));
        self
    }

    /// Moves all messages. Later work on any queue sees what was received.
    pub fn run(self) -> Result<()> {
        self.during(|| Ok(()))
    }

    /// Moves all messages while the device does what `submit` puts on its queues, such as the
    /// interior of a domain. If that fails or panics, this gives an error, and so do the peers.
    pub fn during(mut self, submit: impl FnOnce() -> Result<()>) -> Result<()> {
        let (cluster, mut failure) = (self.cluster, std::mem::take(&mut self.failure));
        let ranks = cluster.communicator()?;
        // While it waits for a plan, MPI may already need the context for a faster peer's data.
        lending(cluster.staging.lending.as_ref(), &mut failure, |mut lender, failure| {
            self.failure = std::mem::take(failure);
            // This comes first, so that it waits for none of the new work.
            let prepared = self.prepare(lender.as_deref_mut());
            self.failure.note(prepared);
            if self.failure.0.is_none() {
                let outcome = catch_unwind(AssertUnwindSafe(submit));
                let submitted = outcome.unwrap_or_else(|panic| Err(Error::from_panic(panic)));
                let ready = submitted.and_then(|()| self.wait_for_lent(lender));
                self.failure.note(ready);
            }
            self.complete(ranks);
            *failure = std::mem::take(&mut self.failure);
        });
        drop(self);
        // A slot may be left with failed data.
        failure.0.map_or(Ok(()), Err).inspect_err(|_| cluster.staging.forget_spares())
    }

    fn prepare(&mut self, mut lender: Option<&mut Lender<'_>>) -> Result<()> {
        for message in &mut self.sends {
            message.prepare(self.cluster, |memory| lender.as_mut()?.read(memory).ok())?;
        }
        for message in &mut self.receives {
            message.prepare(self.cluster, |memory| lender.as_mut()?.write(memory).ok())?;
        }
        self.fetch(0);
        Ok(())
    }

    /// MPI knows nothing of queues, and only the wait shows whether the data to send is good.
    fn wait_for_lent(&self, lender: Option<&mut Lender<'_>>) -> Result<()> {
        let Some((lender, queue)) = lender.zip(self.cluster.staging.lending.as_ref()) else {
            return Ok(());
        };
        queue.finish()?;
        let mut lent = self.sends.iter().filter(|message| message.address.is_some());
        lent.try_for_each(|message| lender.read(&message.memory).map(drop))
    }

    fn complete(&mut self, ranks: &SimpleCommunicator) {
        let plans: Vec<_> = std::mem::take(&mut self.plans).into_iter().collect();
        let verdicts = plan::compare(ranks, &plans, self.failure.0.as_ref().map_or(Ok(()), Err));
        if self.failure.0.is_some() {
            return;
        }
        for ((peer, _), verdict) in plans.iter().zip(verdicts) {
            if self.failure.note(verdict).is_none() {
                self.sends.retain(|message| message.peer != *peer);
                self.receives.retain(|message| message.peer != *peer);
            }
        }
        for chunk in 0.. {
            self.sends.retain(|message| chunk < message.stage.chunks());
            self.receives.retain(|message| chunk < message.stage.chunks());
            if self.sends.is_empty() && self.receives.is_empty() {
                break;
            }
            self.fetch(chunk + 1);
            self.carry(ranks, chunk);
        }
    }

    fn existing(&mut self, peer: Option<Rank>) -> Option<Rank> {
        let (peer, size) = (peer?, self.cluster.size());
        let missing = || {
            let message = format!("there is no rank {peer}; the ranks are 0 to {}", size - 1);
            Error::new(ErrorKind::Invalid, message)
        };
        self.failure.note((0..size).contains(&peer).then_some(peer).ok_or_else(missing))
    }

    fn fetch(&mut self, chunk: usize) {
        for Message { memory, stage, is_lost, .. } in &mut self.sends {
            *is_lost |= self.failure.note(stage.fetch(chunk, *memory)).is_none();
        }
    }

    /// Moves one chunk of every message.
    fn carry(&mut self, ranks: &SimpleCommunicator, chunk: usize) {
        let Self { cluster, sends, receives, failure, .. } = self;
        let outgoing = sends.iter_mut().map(|message| message.chunk(chunk)).collect();
        let incoming = receives.iter_mut().map(|message| message.chunk(chunk)).collect();
        let arrived = carry(ranks, cluster.staging.lending.as_ref(), failure, [outgoing, incoming]);
        for (Message { peer, memory, stage, .. }, arrived) in receives.iter_mut().zip(arrived) {
            let delivered = match arrived {
                true => stage.deliver(chunk, memory),
                false => Err(failure_of(*peer, "it could not read the message from its device")),
            };
            failure.note(delivered.inspect_err(|error| cluster.staging.spoil(memory, error)));
        }
    }
}

impl fmt::Debug for Exchange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("peers", &self.plans.keys()).finish_non_exhaustive()
    }
}

//! Combining device memory across all ranks.

use bytemuck::{Pod, Zeroable};
use mpi::collective::SystemOperation;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use ucl::algo::{self, Real, SumWords};
use ucl::{Error, ErrorKind, Memory, MemoryMut, Queue, Result};

use crate::Cluster;
use crate::combine::{Combine, Operation};
use crate::plan::Contents;
use crate::route::Route;

/// An integer of 8 to 64 bits, `f32` or `f64`. To reduce vectors or complex sums, cast a view.
pub trait Number: Combine {}

impl<T: Combine> Number for T {}

/// What all ranks have to agree on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Call {
    contents: Contents,
    operation: u64,
}

impl Cluster {
    /// Replaces each element by its combination over all ranks, which all call this.
    ///
    /// If their types, lengths or operations differ, all get an error and nothing changes.
    /// An integer result that does not fit `T` is an error on all of them too. After any error,
    /// `memory` is either as it was, or reads as failed until it is written anew.
    pub fn all_reduce<T: Number>(
        &self,
        memory: &mut impl MemoryMut<Element = T>,
        operation: Operation,
    ) -> Result<()> {
        let ranks = self.communicator()?;
        let mine = Call { contents: Contents::of(memory), operation: operation as u64 };
        let mut first = mine;
        ranks.process_at_rank(0).broadcast_into(bytemuck::bytes_of_mut(&mut first));
        let mut memory = memory.byte_rows_mut();
        let prepared = require_same(mine, first, ranks.rank()).and_then(|()| {
            // The host combines, whatever the route of messages.
            let mut terms = self.staging.stage(memory.view(), Route::Staged)?;
            terms.fetch(0, memory.view())?;
            Ok((terms, self.staging.stage(memory.view(), Route::Staged)?))
        });
        let (mut terms, mut results) = self.agree(prepared)?;
        let (mut delivered, mut has_changed) = (Ok(()), false);
        let outcome = (0..terms.chunks()).try_for_each(|chunk| {
            let bytes = terms.range(chunk);
            let guards = delivered.clone().and_then(|()| {
                terms.fetch(chunk + 1, memory.view())?;
                Ok((terms.slot(chunk).pinned()?.host()?, results.slot(chunk).pinned()?.host_mut()?))
            });
            let (from, mut to) = self.agree(guards)?;
            let from = bytemuck::cast_slice(&from[..bytes.len()]);
            T::combine(ranks, operation, from, bytemuck::cast_slice_mut(&mut to[..bytes.len()]))
                .map_err(|index| misfit::<T>(operation, bytes.start / size_of::<T>() + index))?;
            drop(to);
            (delivered, has_changed) = (results.deliver(chunk, &mut memory), true);
            Ok(())
        });
        outcome.and(delivered).inspect_err(|error| {
            if has_changed {
                self.staging.spoil(&mut memory, error);
            }
        })
    }

    /// The [reproducible sum](algo::reproducible_sum) of the elements of all ranks, which all call
    /// this. Its bits depend neither on the number of ranks nor on who has which elements.
    pub fn reproducible_sum<T: Real>(
        &self,
        queue: &Queue,
        x: &impl Memory<Element = T>,
    ) -> Result<T> {
        self.sum_of_words(queue, &self.agree(algo::sum_words(queue, x))?)
    }

    /// The same for each rank's exact sum, such as that of an expression.
    pub fn sum_of_words<T: Real>(&self, queue: &Queue, mine: &SumWords) -> Result<T> {
        let mut all = SumWords::ZERO;
        self.communicator()?.all_reduce_into(&mine.0[..], &mut all.0[..], SystemOperation::sum());
        self.agree(algo::round_sum_words(queue, &all))
    }
}

fn misfit<T>(operation: Operation, index: usize) -> Error {
    let message = format!(
        "the {} of the ranks' element {index} does not fit `{}`; use a wider type, or ask for \
         `Operation::Wrapping{operation:?}`",
        format!("{operation:?}").to_lowercase(),
        std::any::type_name::<T>()
    );
    Error::new(ErrorKind::Overflow, message)
}

fn require_same(mine: Call, first: Call, rank: mpi::Rank) -> Result<()> {
    let (Call { contents: here, .. }, Call { contents: there, .. }) = (mine, first);
    let message = if !here.fits(there) {
        format!("rank {rank} reduces {here}, but rank 0 reduces {there}")
    } else if mine.operation != first.operation {
        format!("rank {rank} reduces with another operation than rank 0")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Invalid, message))
}

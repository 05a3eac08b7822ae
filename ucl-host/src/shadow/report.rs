//! Puts races and reads of unwritten memory into words.

use ucl_core::backend::watch::{Event, Scope};

use super::areas::element;
use super::holes::Hole;
use super::order::{Access, Kind};
use super::{At, Shadow};
use crate::abi::position;

impl Shadow<'_> {
    /// Keeps the first, and gives `None`, since the item may not go on.
    #[cold]
    pub(super) fn found_race(
        &mut self,
        old: Access,
        now: Access,
        scope: Scope,
        address: usize,
    ) -> Option<()> {
        let copier = self.order.copier();
        let [first, second] = [old, now].map(|access| {
            let block = self.order.block_of(access);
            match access.item == copier {
                true => format!("the group copy of {}", self.work_item(block, 0)),
                false => self.work_item(block, access.item.into()),
            }
        });
        let fence = if scope == Scope::Local { "LOCAL" } else { "GLOBAL" };
        let cause = match self.order.barrier_since(old) {
            _ if !self.order.is_of_this_block(old) => {
                "no barrier orders two blocks; use atomics, or two launches".into()
            }
            _ if old.item == copier => "no `wait_group_events` lies between them".into(),
            Some(barrier) => {
                format!("the barrier at {} lacks `CLK_{fence}_MEM_FENCE`", self.place(barrier))
            }
            None => "no barrier lies between them".into(),
        };
        let message = format!(
            "{}: {second} of {} {} {}, which {first} {} at {}: a race, since {cause}",
            self.place(now.watch),
            self.kernel,
            verb(now.kind),
            self.areas.element_at(address),
            verb(old.kind),
            self.place(old.watch),
        );
        self.race.get_or_insert(message);
        None
    }

    /// Likewise. `at` is where the value is needed.
    #[cold]
    pub(super) fn found_unwritten(&mut self, at: At<'_>, hole: &Hole) -> Option<()> {
        let (origin, here) = (&self.watches[hole.watch as usize], self.place(at.number));
        let (place, what) = match origin.event {
            Event::Declare => {
                (here, element(&origin.object.name, &origin.object.strides, hole.source))
            }
            _ => (origin.place.as_str(), self.areas.element_at(hole.source)),
        };
        let item = self.work_item(self.order.current_block(), at.item);
        let later = if place == here { String::new() } else { format!(", and used it at {here}") };
        let message =
            format!("{place}: {item} of {} read {what}, which nothing wrote{later}", self.kernel);
        self.unwritten_read.get_or_insert(message);
        None
    }

    pub(super) fn place(&self, watch: u32) -> &str {
        &self.watches[watch as usize].place
    }

    /// By its global id.
    pub(super) fn work_item(&self, block: usize, item: usize) -> String {
        let (group, local) = (position(block, self.grid), position(item, self.block));
        let [x, y, z] =
            [0, 1, 2].map(|axis| self.offset[axis] + group[axis] * self.block[axis] + local[axis]);
        format!("work-item ({x}, {y}, {z})")
    }
}

fn verb(kind: Kind) -> &'static str {
    match kind {
        _ if kind.is_read() => "read",
        _ if kind.is_store() => "wrote",
        _ => "atomically changed",
    }
}

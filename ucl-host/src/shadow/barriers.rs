//! Checks that all items of a block wait at one barrier, and notes what that orders.

use ucl_core::backend::watch::Event;
use ucl_core::{Error, ErrorKind, Result};

use super::Shadow;

/// Where an item is in its kernel.
#[derive(Clone, Default)]
pub(super) struct Path {
    /// The watches of the calls that it is in, and then that of the barrier at which it waits.
    watches: Vec<u32>,
    is_waiting: bool,
    /// Those of the barrier at which it waits.
    flags: usize,
    /// Whether it has done nothing since a `return`.
    pub has_returned: bool,
    /// Then the barriers go on without it from these watches on.
    spared: Vec<u32>,
    /// Whether a barrier has already gone on without it.
    is_gone: bool,
}

impl Path {
    pub fn restart(&mut self) {
        self.watches.clear();
        (self.is_waiting, self.flags, self.has_returned, self.is_gone) = Default::default();
    }

    #[inline]
    pub fn note(&mut self, event: Event, watch: u32, flags: usize) {
        match event {
            Event::Call => self.watches.push(watch),
            Event::Called => _ = self.watches.pop(),
            Event::Return(first) if !std::mem::replace(&mut self.has_returned, true) => {
                self.spared.clone_from(&self.watches);
                self.spared.push(first);
            }
            Event::SubGroupBarrier => self.flags = flags,
            Event::Barrier | Event::Wait => {
                self.watches.push(watch);
                (self.is_waiting, self.has_returned) = (true, false);
                self.flags = if event == Event::Wait { usize::MAX } else { flags };
            }
            _ => {}
        }
    }
}

impl Shadow<'_> {
    /// The `width` items from `first` on have all waited for each other. A shuffle does that too,
    /// with no flags.
    pub fn pass_sub_group_barrier(&mut self, first: usize, width: usize) {
        let members = self.paths.iter_mut().skip(first).take(width);
        let flags = members.fold(usize::MAX, |all, it| all & std::mem::take(&mut it.flags));
        self.order.pass_sub_group_barrier(first, width, flags);
    }

    /// Each item of the block waits at a barrier, or has ended.
    pub fn pass_barrier(&mut self) -> Result<()> {
        let Some(first) = self.paths.iter().position(|path| path.is_waiting) else { return Ok(()) };
        let way = &self.paths[first].watches;
        let barrier = way[way.len() - 1];
        // Each item has a share of a group copy.
        let ends_copies = self.watches[barrier as usize].event == Event::Wait;
        let strays = |path: &Path| match path.is_waiting {
            true => !path.watches.iter().eq(way),
            false => ends_copies || !(path.is_gone || (path.has_returned && path.spared <= *way)),
        };
        if let Some(stray) = self.paths.iter().position(strays) {
            return Err(Error::new(ErrorKind::Check, self.split_barrier(first, stray)));
        }
        let mut flags = usize::MAX;
        for path in &mut self.paths {
            if std::mem::take(&mut path.is_waiting) {
                path.watches.pop();
                flags &= std::mem::take(&mut path.flags);
            } else {
                path.is_gone = true;
            }
        }
        self.order.pass_barrier(barrier, flags, ends_copies);
        Ok(())
    }

    #[cold]
    fn split_barrier(&self, first: usize, stray: usize) -> String {
        let (way, its) = (&self.paths[first].watches, &self.paths[stray]);
        let arrived = self.paths.iter().filter(|it| it.is_waiting && it.watches == *way).count();
        let instead = match its.is_waiting {
            true => format!("waits at {}", self.chain(&its.watches)),
            false if its.has_returned => "has returned".into(),
            false => "ended without it".into(),
        };
        let [first, stray] =
            [first, stray].map(|it| self.work_item(self.order.current_block(), it));
        format!(
            "{}: {first} of {} reached a barrier that only {arrived} of its block's {} items \
             reach; {stray} {instead}",
            self.chain(way),
            self.kernel,
            self.paths.len(),
        )
    }

    /// A barrier's place, with those of the calls that lead to it.
    fn chain(&self, watches: &[u32]) -> String {
        let places = watches.iter().rev().map(|&watch| self.place(watch));
        Vec::from_iter(places).join(", called from ")
    }
}

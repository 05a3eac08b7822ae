//! Blocks whose barriers the front end could not turn into loops, and those that are checked or
//! debugged. Each item is a fiber; a round runs every item up to its next barrier. Sub-groups that
//! wait for their own items alone then go on, one by one, to the block's barrier.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::ops::Range;
use std::ptr;
use std::rc::Rc;

use corosensei::{Coroutine, Yielder};
use ucl_core::{Error, ErrorKind, Result};

use crate::abi::{Fiber, FiberEntry, Stop, Work, position};
use crate::parting::Parting;
use crate::stacks::{FiberStack, Stacks};

unsafe extern "C" fn suspend(fiber: *const Fiber, file: *const c_char, line: c_int) {
    // SAFETY: a kernel passes the fiber that it runs on, whose coroutine stored its yielder.
    unsafe {
        (*fiber).stop.set(Stop { file, line });
        (*(*fiber).context.get().cast::<Yielder<(), ()>>()).suspend(());
    }
}

/// One thread's fibers for one launch.
pub(crate) struct Fibers<'a> {
    work: &'a Work,
    /// The current block, where the fibers read it.
    group: Rc<Cell<[usize; 3]>>,
    fibers: Vec<Fiber>,
    /// One for each fiber.
    coroutines: Vec<Coroutine<(), (), (), FiberStack>>,
    /// The indices in `fibers` of the items that have not returned.
    running: Vec<usize>,
    stacks: Stacks,
}

impl<'a> Fibers<'a> {
    /// # Safety
    /// `work` suits `entry`, and `stacks` has one for each item of a block.
    pub unsafe fn new(entry: FiberEntry, work: &'a Work, mut stacks: Stacks) -> Self {
        let group = Rc::new(Cell::new([0; 3]));
        let fiber = |index| Fiber::new(suspend, group.as_ptr(), position(index, work.block));
        let fibers: Vec<Fiber> = (0..stacks.0.len()).map(fiber).collect();
        let coroutines = fibers.iter().zip(stacks.0.drain(..)).map(|(fiber, stack)| {
            let (work, fiber) = (ptr::from_ref(work), ptr::from_ref(fiber));
            // SAFETY: the caller's promise; and the result, which alone resumes this coroutine,
            // keeps both pointers valid.
            Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| unsafe {
                (*fiber).context.set(ptr::from_ref(yielder).cast());
                entry(work, fiber);
            })
        });
        let coroutines = coroutines.collect();
        Self { work, group, fibers, coroutines, running: Vec::new(), stacks }
    }

    /// Runs `blocks`. After an error they are only fit to be dropped.
    pub fn run(&mut self, blocks: Range<usize>) -> Result<()> {
        for block in blocks {
            self.group.set(position(block, self.work.grid));
            self.running.extend(0..self.fibers.len());
            if self.work.checking() {
                self.running.reverse();
            }
            while !self.running.is_empty() {
                self.round(0..self.running.len());
                self.run_sub_groups()?;
                self.review()?;
            }
        }
        Ok(())
    }

    /// Runs this part of `running`.
    fn round(&mut self, part: Range<usize>) {
        self.running[part].iter().for_each(|&item| _ = self.coroutines[item].resume(()));
    }

    /// Runs each sub-group until it no longer waits for itself.
    fn run_sub_groups(&mut self) -> Result<()> {
        let mut first = 0;
        while let Some(&item) = self.running.get(first) {
            let width = self.fibers[item].sub_group.get();
            if width == 0 {
                first += 1;
                continue;
            }
            let start = item / width * width;
            let members = start..self.fibers.len().min(start + width);
            while let Some(waiter) =
                members.clone().find(|&it| self.fibers[it].sub_group.get() != 0)
            {
                members.clone().try_for_each(|other| self.waits_with(waiter, other))?;
                // None has returned, so they are neighbours in `running` too.
                self.round(first..first + members.len());
            }
            first += members.len();
        }
        Ok(())
    }

    fn waits_with(&self, waiter: usize, other: usize) -> Result<()> {
        let [stop, its] = [waiter, other].map(|item| self.fibers[item].stop.get());
        let is_same = || stop == its || stop.to_string() == its.to_string();
        if self.fibers[other].sub_group.get() != 0 && is_same() {
            return Ok(());
        }
        Err(self.parting([waiter, other], true))
    }

    fn parting(&self, items: [usize; 2], is_in_sub_group: bool) -> Error {
        let stops = items.map(|item| self.fibers[item].stop.get());
        Parting { group: self.group.get(), items, stops, is_in_sub_group }.error(self.work)
    }

    /// Checks where the items stopped, and retires those that returned.
    fn review(&mut self) -> Result<()> {
        let mut barrier = None;
        let mut returned = None;
        let mut waiting = 0;
        for place in 0..self.running.len() {
            let item = self.running[place];
            let stop = self.fibers[item].stop.get();
            if stop.file.is_null() {
                returned = Some(item);
                continue;
            }
            let first = *barrier.get_or_insert(stop);
            // One file's name may be stored twice.
            if stop != first && stop.to_string() != first.to_string() {
                return Err(self.parting([self.running[0], item], false));
            }
            self.running[waiting] = item;
            waiting += 1;
        }
        self.running.truncate(waiting);
        match (barrier, returned) {
            (Some(barrier), Some(item)) if self.work.checking() => {
                let message = format!(
                    "{barrier}: only {waiting} of the {} items of block {:?} reached this barrier; \
                     item {:?} returned before it",
                    self.fibers.len(),
                    self.shown(self.group.get()),
                    self.shown(position(item, self.work.block)),
                );
                Err(Error::new(ErrorKind::Check, message))
            }
            _ => Ok(()),
        }
    }

    fn shown(&self, position: [usize; 3]) -> Vec<usize> {
        position.into_iter().take(self.work.dimensions).collect()
    }
}

impl Drop for Fibers<'_> {
    fn drop(&mut self) {
        for mut coroutine in self.coroutines.drain(..) {
            // SAFETY: neither kernels nor our frames below them hold anything with a destructor.
            unsafe { coroutine.force_reset() };
            self.stacks.0.push(coroutine.into_stack());
        }
    }
}

//! Blocks whose barriers the front end could not turn into loops, and those that are checked or
//! debugged. Each item is a fiber; a round runs every item up to its next barrier. Sub-groups that
//! wait for their own items alone then go on, one by one, to the block's barrier.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int};
use std::ops::Range;
use std::ptr;
use std::rc::Rc;

use corosensei::{Coroutine, Yielder};
use ucl_core::{Error, Result};

use crate::abi::{Fiber, FiberEntry, Meeting, Parting, Stop, Work, position};
use crate::shadow::Shadow;
use crate::stacks::{FiberStack, Stacks};
use crate::warps;

unsafe extern "C" fn suspend(fiber: *const Fiber, file: *const c_char, line: c_int) {
    // SAFETY: a kernel passes the fiber that it runs on, whose coroutine stored its yielder.
    unsafe {
        (*fiber).stop.set(Stop { file, line });
        (*(*fiber).context.get().cast::<Yielder<(), ()>>()).suspend(());
    }
}

/// An item that may not go on waits until its launch is given up.
unsafe extern "C" fn tell(fiber: *const Fiber, watch: u32, a: usize, b: usize, c: usize, d: usize) {
    // SAFETY: a kernel that calls this has a shadow, and passes its fiber and the watch's operands.
    unsafe {
        let Fiber { index, shadow, ref has_holes, .. } = *fiber;
        let mut shadow = (*shadow.cast::<RefCell<Shadow<'_>>>()).borrow_mut();
        let may_go_on = shadow.note(index, watch, [a, b, c, d]);
        has_holes.set(shadow.watches_private(index));
        drop(shadow);
        if !may_go_on {
            suspend(fiber, ptr::null(), 0);
        }
    }
}

/// One thread's fibers for one launch.
pub(crate) struct Fibers<'a, 's> {
    work: &'a Work,
    shadow: Option<&'a RefCell<Shadow<'s>>>,
    /// The current block, where the fibers read it.
    group: Rc<Cell<[usize; 3]>>,
    /// Where the fibers read what a meeting gave. Only CUDA C++ has it.
    taken: Option<Rc<Cell<[u64; warps::WIDTH]>>>,
    fibers: Vec<Fiber>,
    /// One for each fiber.
    coroutines: Vec<Coroutine<(), (), (), FiberStack>>,
    /// The indices in `fibers` of the items that have not returned.
    running: Vec<usize>,
    stacks: Stacks,
}

impl<'a, 's> Fibers<'a, 's> {
    /// # Safety
    /// `work` and `shadow` suit `entry`, and `stacks` has one for each item of a block.
    pub unsafe fn new(
        entry: FiberEntry,
        work: &'a Work,
        mut stacks: Stacks,
        shadow: Option<&'a RefCell<Shadow<'s>>>,
        has_warps: bool,
    ) -> Self {
        let group = Rc::new(Cell::new([0; 3]));
        let told = shadow.map_or(ptr::null(), |shadow| ptr::from_ref(shadow).cast());
        let fiber = |index| Fiber::new(suspend, tell, told, group.as_ptr(), index, work.block);
        let mut fibers: Vec<Fiber> = (0..stacks.0.len()).map(fiber).collect();
        let taken = has_warps.then(Rc::<Cell<_>>::default);
        if let Some(taken) = &taken {
            fibers.iter_mut().for_each(|fiber| fiber.taken = taken.as_ptr());
        }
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
        Self { work, shadow, group, taken, fibers, coroutines, running: Vec::new(), stacks }
    }

    /// Runs `blocks`. After an error they are only fit to be dropped.
    pub fn run(&mut self, blocks: Range<usize>) -> Result<()> {
        for block in blocks {
            self.group.set(position(block, self.work.grid));
            self.running.extend(0..self.fibers.len());
            self.shadow.inspect(|shadow| shadow.borrow_mut().begin_block());
            while !self.running.is_empty() {
                self.round(0..self.running.len())?;
                match self.taken.clone() {
                    Some(taken) => self.run_warps(&taken)?,
                    None => self.run_sub_groups()?,
                }
                self.with_shadow(Shadow::pass_barrier)?;
                self.review()?;
            }
        }
        Ok(())
    }

    /// Runs this part of `running`.
    fn round(&mut self, part: Range<usize>) -> Result<()> {
        self.running[part].iter().for_each(|&item| _ = self.coroutines[item].resume(()));
        self.with_shadow(Shadow::verdict)
    }

    fn with_shadow(&self, step: impl FnOnce(&mut Shadow<'s>) -> Result<()>) -> Result<()> {
        self.shadow.map_or(Ok(()), |shadow| step(&mut shadow.borrow_mut()))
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
                self.shadow.inspect(|it| it.borrow_mut().pass_sub_group_barrier(start, width));
                // None has returned, so they are neighbours in `running` too.
                self.round(first..first + members.len())?;
            }
            first += members.len();
        }
        Ok(())
    }

    /// Runs each warp until it waits for its block, and counts for that barrier.
    fn run_warps(&mut self, taken: &Cell<[u64; warps::WIDTH]>) -> Result<()> {
        let mut counts = [0; warps::WIDTH];
        let coroutines = self.coroutines.chunks_mut(warps::WIDTH);
        for (warp, coroutines) in self.fibers.chunks(warps::WIDTH).zip(coroutines) {
            while let Some(lanes) = warps::next_meeting(warp, self.group.get(), self.work)? {
                let mut given = [0; warps::WIDTH];
                warps::each(lanes).for_each(|lane| given[lane] = warp[lane].meeting.get().given);
                taken.set(given);
                for lane in warps::each(lanes) {
                    warp[lane].meeting.set(Meeting { lanes, ..Meeting::default() });
                    coroutines[lane].resume(());
                    if warp[lane].stop.get().file.is_null() {
                        warp[lane].meeting.take();
                    }
                }
            }
            counts[0] += warp.iter().map(|lane| lane.meeting.take().given).sum::<u64>();
        }
        taken.set(counts);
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
        let mut waiting = 0;
        for place in 0..self.running.len() {
            let item = self.running[place];
            let stop = self.fibers[item].stop.get();
            if stop.file.is_null() {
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
        Ok(())
    }
}

impl Drop for Fibers<'_, '_> {
    fn drop(&mut self) {
        for mut coroutine in self.coroutines.drain(..) {
            // SAFETY: neither kernels nor our frames below them hold anything with a destructor.
            unsafe { coroutine.force_reset() };
            self.stacks.0.push(coroutine.into_stack());
        }
    }
}

//! Using another library's memory for the length of a closure, with no wait at its end.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use bytemuck::Pod;

use crate::backend::Access;
use crate::memory::{HeldRegion, Owner, Region};
use crate::trace::Label;
use crate::{Queue, Result, View, ViewMut};

/// Makes views of another library's memory inside [`Queue::borrow`].
pub struct Borrower {
    queue: Queue,
    /// Each has an address of its own, which its view refers to.
    borrowed: RefCell<Vec<Rc<HeldRegion>>>,
}

impl Queue {
    /// Lets ucl work on memory that another library uses in this queue's order.
    ///
    /// What `work` submits on the [`Borrower`]'s views, to any queue, runs after this queue's work so
    /// far, and this queue's later work waits for it. The host does not wait. A bound kernel or a
    /// graph that took such a view is stale afterwards.
    pub fn borrow<R>(&self, work: impl FnOnce(&Borrower) -> Result<R>) -> Result<R> {
        let mut borrower = Borrower { queue: self.clone(), borrowed: RefCell::default() };
        let result = work(&borrower);
        let given_back = borrower.give_back();
        result.and_then(|result| given_back.map(|()| result))
    }
}

impl Borrower {
    /// Borrows memory to read. `access` is what the driver lets kernels do with it.
    ///
    /// # Safety
    /// Unless `len` is 0, `handle` is as in [`RawMemory`](crate::RawMemory), and names `len`
    /// initialised elements in the device's context. Others write or free them only in the queue's
    /// order, and not before [`Queue::borrow`] ends.
    pub unsafe fn read<T: Pod>(
        &self,
        handle: usize,
        len: usize,
        access: Access,
    ) -> Result<View<'_, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.add::<T>(handle, len, access) }.map(View::new)
    }

    /// Borrows memory to read and write.
    ///
    /// # Safety
    /// As for [`Borrower::read`], and the same holds for others' reads.
    pub unsafe fn write<T: Pod>(
        &self,
        handle: usize,
        len: usize,
        access: Access,
    ) -> Result<ViewMut<'_, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.add::<T>(handle, len, access) }.map(ViewMut::new)
    }

    /// # Safety
    /// As for [`Borrower::read`].
    unsafe fn add<T: Pod>(&self, handle: usize, len: usize, access: Access) -> Result<Region<'_>> {
        let buffer = match len {
            0 => self.queue.zeros::<T>(0)?,
            // SAFETY: the caller keeps the memory until the queue has passed `give_back`, after
            // which no work on it is pending or accepted.
            _ => unsafe {
                self.queue.device().wrap_as(handle, len, access, Owner::Allocation, None)
            }?,
        };
        let held = Rc::new(Region::whole(&buffer.allocation).to_held());
        let address = Rc::as_ptr(&held);
        self.order(std::slice::from_ref(&held), false)?;
        self.borrowed.borrow_mut().push(held);
        // SAFETY: only `give_back` takes it from the list, and that needs `&mut self`.
        Ok(unsafe { &*address }.region())
    }

    fn give_back(&mut self) -> Result<()> {
        let borrowed = self.borrowed.take();
        if borrowed.is_empty() {
            return Ok(());
        }
        self.order(&borrowed, true).inspect_err(|_| {
            // The owner may free the memory next, and the queue may not be waiting for its work.
            let _ = self.queue.device().finish();
        })
    }

    /// Counts as a write on the queue, which stands for the owner's work before or after ours.
    fn order(&self, borrowed: &[Rc<HeldRegion>], is_last: bool) -> Result<()> {
        let used = || borrowed.iter().map(|held| held.region()).filter(|region| region.bytes() > 0);
        if is_last {
            used().for_each(|region| region.allocation.make_stale());
        }
        let mut submission = self.queue.begin(1)?;
        for region in used() {
            submission.order(region.using(true));
            if is_last {
                // Another thread's replay may already be past its look at the stale flag.
                submission.refuse_later(region.using(true));
            }
        }
        submission.note_lending();
        let turn = submission.take_turn()?;
        turn.run(Label::Other("borrow"), |_| Ok(()))?;
        turn.end()
    }
}

impl fmt::Debug for Borrower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Borrower").field("queue", &self.queue).finish_non_exhaustive()
    }
}

impl Drop for Borrower {
    fn drop(&mut self) {
        // Only a panic leaves anything borrowed.
        let _ = self.give_back();
    }
}

//! What the core's API shows with no real device. The conformance suite in `ucl-test` has the rest.

mod cache;
#[cfg(unix)]
mod files;
mod idle;
mod registered;
mod saved;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use ucl_harness::property::{Heap, bounded_heap};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting(Heap);

#[global_allocator]
static ALLOCATOR: Counting = Counting(bounded_heap());

// SAFETY: it passes each call on to another allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.0.dealloc(start, layout) }
    }
}

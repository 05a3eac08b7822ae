//! The types that kernels share with this crate. cpp/item.h has their other half.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;
use std::mem::MaybeUninit;

/// Runs a number of blocks, given the first.
pub(crate) type LoopEntry = unsafe extern "C" fn(*const Work, usize, usize);

/// `ucl_host::work` in cpp/item.h.
#[repr(C)]
pub(crate) struct Work {
    pub arguments: *const *mut c_void,
    pub local_memory: *mut LocalLine,
    pub dimensions: usize,
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub parting: *mut Parting,
    pub offset: [usize; 3],
}

/// `ucl_host::parting` in cpp/item.h.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Parting {
    pub group: [usize; 3],
    /// The first one waits, unless nothing has happened.
    pub items: [usize; 2],
    /// If the second has no file, its line is 0 for an item that has returned.
    pub stops: [Stop; 2],
    pub is_in_sub_group: bool,
}

#[repr(align(128))]
pub(crate) struct LocalLine(#[expect(dead_code, reason = "kernels use it")] MaybeUninit<[u8; 128]>);

/// The place of the `index`th element of a box, x first.
pub(crate) fn position(index: usize, [x, y, _]: [usize; 3]) -> [usize; 3] {
    [index % x, index / x % y, index / x / y]
}

/// Runs one item of block after block, and never returns.
pub(crate) type FiberEntry = unsafe extern "C" fn(*const Work, *const Fiber);

/// Notes where a fiber stops, and returns in its next round.
pub(crate) type Wait = unsafe extern "C" fn(*const Fiber, *const c_char, c_int);

/// Tells the shadow of an event, given its watch and its operands.
pub(crate) type Tell = unsafe extern "C" fn(*const Fiber, u32, usize, usize, usize, usize);

/// It starts as `ucl_host::fiber` in cpp/item.h does.
#[repr(C)]
pub(crate) struct Fiber {
    wait: Wait,
    group: *const [usize; 3],
    local: [usize; 3],
    /// While it waits for its sub-group alone, the width of that. Otherwise 0.
    pub sub_group: Cell<usize>,
    tell: Tell,
    /// Whether it has to tell of private memory too.
    pub has_holes: Cell<bool>,
    pub meeting: Cell<Meeting>,
    /// What each lane gave at the last meeting, or the count of a block's barrier.
    pub taken: *const [u64; 32],
    /// Its place in its block.
    pub index: usize,
    /// The launch's `RefCell<Shadow>`, if it has one.
    pub shadow: *const (),
    pub stop: Cell<Stop>,
    /// Its coroutine's `Yielder`.
    pub context: Cell<*const ()>,
}

impl Fiber {
    pub fn new(
        wait: Wait,
        tell: Tell,
        shadow: *const (),
        group: *const [usize; 3],
        index: usize,
        block: [usize; 3],
    ) -> Self {
        let (local, (sub_group, has_holes, stop, context)) =
            (position(index, block), Default::default());
        let (meeting, taken) = (Cell::default(), std::ptr::null());
        Self {
            wait,
            group,
            local,
            sub_group,
            tell,
            has_holes,
            meeting,
            taken,
            index,
            shadow,
            stop,
            context,
        }
    }
}

/// `ucl_host::meeting` in cpp/item.h.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Meeting {
    /// Its mask, or 0 if it waits for its block. Afterwards, the lanes that met.
    pub lanes: u32,
    /// If it waits for no lanes in particular, its place in the source. Otherwise 0.
    pub order: u32,
    /// Its value for the others, or the index of an item that has failed.
    pub given: u64,
    pub failure: *const c_char,
}

/// Where an item waits: at a barrier or, with no file, at the kernel's end.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Stop {
    pub file: *const c_char,
    pub line: c_int,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: only barriers are shown, whose file is a literal in the running library.
        write!(f, "{}:{}", unsafe { CStr::from_ptr(self.file) }.to_string_lossy(), self.line)
    }
}

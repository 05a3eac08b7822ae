//! Counted handles.
//!
//! A handle is no address, but a kind, a generation and the index of a slot. Slots are never freed,
//! so any value can be checked, and a look-up takes no lock.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use ucl::{Error, ErrorKind, Result};

use crate::crossing::{give, required};
use crate::exclusive::lock;
use crate::status::{call, invalid, ucl_status};

const PAGE: usize = 1 << 12;
const SLOTS: usize = PAGE * PAGE;
const GENERATIONS: usize = 1 << 32;
/// The kind is the top byte, which is 0 in an address.
const KIND_SHIFT: u32 = 56;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Device = 1,
    Trace,
    Queue,
    Event,
    Timer,
    Source,
    Program,
    Kernel,
    Buffer,
    Guard,
    Archive,
    NewArchive,
    Image,
    Bound,
    Graph,
    Node,
    Algorithm,
}

/// What follows `ucl_` in the name of each kind.
const KINDS: &str = "device trace queue event timer source program kernel buffer guard \
                     archive new_archive image bound \
                     graph node algorithm";

/// What a handle stands for.
pub(crate) trait Object: Send + Sync + 'static {
    const KIND: Kind;
}

#[derive(Default)]
struct Slot {
    /// The handle that it answers to, or 0.
    handle: AtomicUsize,
    object: AtomicPtr<()>,
}

static PAGES: [OnceLock<Box<[Slot]>>; PAGE] = [const { OnceLock::new() }; PAGE];

/// The part of each slot that only changes of its count need.
#[derive(Default)]
struct Owner {
    object: Option<Arc<dyn Send + Sync>>,
    count: usize,
    generation: usize,
}

struct Owners {
    all: Vec<Owner>,
    free: Vec<usize>,
}

static OWNERS: Mutex<Owners> = Mutex::new(Owners { all: Vec::new(), free: Vec::new() });

fn new<T: Object>(object: T) -> Result<*mut T> {
    let object = Arc::new(object);
    let owners = &mut *lock(&OWNERS);
    let index = owners.free.pop().unwrap_or(owners.all.len());
    if index == SLOTS {
        let message = format!("{SLOTS} handles are alive; pass those that are done to ucl_release");
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    if index == owners.all.len() {
        owners.all.push(Owner::default());
    }
    let page = PAGES[index / PAGE].get_or_init(|| (0..PAGE).map(|_| Slot::default()).collect());
    let (slot, owner) = (&page[index % PAGE], &mut owners.all[index]);
    let generation = (owner.generation + 1) % GENERATIONS;
    let handle = ((T::KIND as usize) << KIND_SHIFT) + generation * SLOTS + index;
    slot.object.store(Arc::as_ptr(&object).cast_mut().cast(), Ordering::Relaxed);
    slot.handle.store(handle, Ordering::Release);
    *owner = Owner { object: Some(object), count: 1, generation };
    Ok(std::ptr::without_provenance_mut(handle))
}

/// The body of a function that gives a handle.
pub(crate) fn make<T: Object>(
    out: Option<&mut *mut T>,
    body: impl FnOnce() -> Result<T>,
) -> ucl_status {
    call(|| {
        let out = required(out, "the place for the new handle")?;
        *out = std::ptr::null_mut();
        body().and_then(new).map(|handle| *out = handle)
    })
}

#[inline(always)]
fn slot(handle: usize) -> Option<&'static Slot> {
    let slot = PAGES[handle / PAGE % PAGE].get()?.get(handle % PAGE)?;
    (slot.handle.load(Ordering::Acquire) == handle).then_some(slot)
}

#[inline(always)]
pub(crate) fn is<T: Object>(handle: *const c_void) -> bool {
    handle.addr() >> KIND_SHIFT == T::KIND as usize
}

/// # Safety
/// The handle's count does not reach 0 during `'a`.
#[inline(always)]
pub(crate) unsafe fn get<'a, T: Object>(handle: *const T) -> Result<&'a T> {
    match slot(handle.addr()) {
        Some(slot) if is::<T>(handle.cast()) => {
            // SAFETY: a live handle of this kind stands for a `T`, which its owner keeps.
            Ok(unsafe { &*slot.object.load(Ordering::Relaxed).cast() })
        }
        _ => Err(refusal(handle.addr(), &[T::KIND])),
    }
}

/// As [`get`], where null means none.
pub(crate) unsafe fn get_if_any<'a, T: Object>(handle: *const T) -> Result<Option<&'a T>> {
    if handle.is_null() { Ok(None) } else { get(handle).map(Some) }
}

/// Says why `handle` is none of the `wanted` kinds, or of any.
#[cold]
pub(crate) fn refusal(handle: usize, wanted: &[Kind]) -> Error {
    let name = |kind: usize| Some(format!("a ucl_{}", KINDS.split(' ').nth(kind.checked_sub(1)?)?));
    let passed = match name(handle >> KIND_SHIFT) {
        None if handle == 0 => "NULL".into(),
        None => format!("{handle:#x}, which is no handle,"),
        Some(name) if slot(handle).is_none() => format!("{name} that has been released"),
        Some(name) => name,
    };
    let wanted: Vec<_> = wanted.iter().filter_map(|&kind| name(kind as usize)).collect();
    let wanted = if wanted.is_empty() { "a handle".into() } else { wanted.join(" or ") };
    invalid(format!("{passed} was passed for {wanted}"))
}

fn live_slot(handle: usize) -> Result<&'static Slot> {
    slot(handle).filter(|_| handle != 0).ok_or_else(|| refusal(handle, &[]))
}

/// Adds 1 to the count of a handle of any kind.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_retain(handle: *mut c_void) -> ucl_status {
    call(|| {
        let mut owners = lock(&OWNERS);
        live_slot(handle.addr()).map(|_| owners.all[handle.addr() % SLOTS].count += 1)
    })
}

/// Takes 1 from the count of a handle of any kind, which ends at 0. Like `free`, it ignores NULL.
///
/// What other objects or pending work still use stays alive for them. Releasing the last thing of a
/// device waits for its work, and so does releasing memory from ucl_pin or ucl_wrap_buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_release(handle: *mut c_void) -> ucl_status {
    call(|| {
        if handle.is_null() {
            return Ok(());
        }
        let (mut owners, index) = (lock(&OWNERS), handle.addr() % SLOTS);
        let slot = live_slot(handle.addr())?;
        owners.all[index].count -= 1;
        if owners.all[index].count == 0 {
            slot.handle.store(0, Ordering::Release);
            owners.free.push(index);
            let object = owners.all[index].object.take();
            // Its drop may wait, and a host function that it waits for may use handles.
            drop(owners);
            drop(object);
        }
        Ok(())
    })
}

/// How many handles are alive in the process, to find those that are never released.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_live_handles(count: Option<&mut usize>) -> ucl_status {
    give(count, || {
        let owners = lock(&OWNERS);
        Ok(owners.all.len() - owners.free.len())
    })
}

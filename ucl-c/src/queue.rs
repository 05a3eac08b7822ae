//! Queues, and functions of the host in their order.

use std::ffi::c_void;

use ucl::Queue;

use crate::crossing::{self, required};
use crate::device::ucl_device;
use crate::exclusive::IS_IN_HOST_FUNCTION;
use crate::handle::{Kind, Object, get, make};
use crate::status::{call, call_back, ucl_status};

/// Runs work on a device in order. Work on different queues overlaps, except that it waits for
/// earlier work that writes what it uses, or reads what it writes.
pub struct ucl_queue(pub(crate) Queue);

impl Object for ucl_queue {
    const KIND: Kind = Kind::Queue;
}

/// A flag of ucl_queue_new: its events and timers measure time. This slows launches on OpenCL.
pub const UCL_QUEUE_TIMED: u32 = 1;
/// It neither waits for the null queue nor makes that wait.
pub const UCL_QUEUE_NON_BLOCKING: u32 = 2;
/// Buffers do not order its work with other queues'. You do, with events or waits.
pub const UCL_QUEUE_MANUAL_ORDERING: u32 = 4;

/// Runs in a queue's order, and returns 0 unless it fails. It must not throw or `longjmp`.
pub type ucl_host_function = Option<unsafe extern "C" fn(context: *mut c_void) -> i32>;

/// Frees the context of a host function.
pub type ucl_disposer = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// A new queue, with 0 or UCL_QUEUE_ flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_new(
    device: *mut ucl_device,
    flags: u32,
    queue: Option<&mut *mut ucl_queue>,
) -> ucl_status {
    make(queue, || {
        let known = UCL_QUEUE_TIMED | UCL_QUEUE_NON_BLOCKING | UCL_QUEUE_MANUAL_ORDERING;
        let (mut builder, has) = (get(device)?.0.queue_builder(), crossing::flags(flags, known)?);
        if has(UCL_QUEUE_TIMED) {
            builder = builder.timed();
        }
        if has(UCL_QUEUE_NON_BLOCKING) {
            builder = builder.non_blocking();
        }
        if has(UCL_QUEUE_MANUAL_ORDERING) {
            builder = builder.manual_ordering();
        }
        builder.build().map(ucl_queue)
    })
}

/// A new handle to an ordinary queue that is the same on every call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_default_queue(
    device: *mut ucl_device,
    queue: Option<&mut *mut ucl_queue>,
) -> ucl_status {
    make(queue, || get(device)?.0.default_queue().map(ucl_queue))
}

/// A new handle to the queue with CUDA's legacy meaning: its work waits for all earlier work on the
/// device's other queues, and their later work waits for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_null_queue(
    device: *mut ucl_device,
    queue: Option<&mut *mut ucl_queue>,
) -> ucl_status {
    make(queue, || get(device)?.0.null_queue().map(ucl_queue))
}

/// A new handle to the device that it runs on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_device(
    queue: *mut ucl_queue,
    device: Option<&mut *mut ucl_device>,
) -> ucl_status {
    make(device, || Ok(ucl_device(get(queue)?.0.device().clone())))
}

/// Waits for its work so far, and reports it if any of that failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_finish(queue: *mut ucl_queue) -> ucl_status {
    call(|| get(queue)?.0.finish())
}

/// What a host function is given. It is disposed of when the function is dropped, called or not.
struct Context(*mut c_void, ucl_disposer);

// SAFETY: the header says that ucl's threads get the context.
unsafe impl Send for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it is the function that the user gave for this very context.
        self.1.inspect(|dispose| unsafe { dispose(self.0) });
    }
}

/// Runs `function(context)` on a thread of ucl's, after the work so far and before later work. The
/// next wait reports its failure. A call in it that submits, allocates, builds or waits is the
/// error UCL_ERROR_DEADLOCK.
///
/// It is left out if this call or the driver fails. Either way `dispose`, unless it is NULL, gets the
/// context once when that is no longer needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_call(
    queue: *mut ucl_queue,
    function: ucl_host_function,
    context: *mut c_void,
    dispose: ucl_disposer,
) -> ucl_status {
    let context = Context(context, dispose);
    call(|| {
        // The function may release the handle before this returns.
        let (queue, function) = (get(queue)?.0.clone(), required(function, "the function")?);
        queue.call(move || {
            let whole = context;
            let was_in = IS_IN_HOST_FUNCTION.replace(true);
            let outcome = call_back(|| function(whole.0));
            IS_IN_HOST_FUNCTION.set(was_in);
            outcome
        })
    })
}

//! Sharing memory and queues with the program and with other libraries.

use std::ffi::c_void;

use ucl::{DynBuffer, Lender};

use crate::buffer::ucl_buffer;
use crate::crossing::{Structs, give, read_structs, required, span};
use crate::device::ucl_device;
use crate::handle::{get, make};
use crate::queue::ucl_queue;
use crate::status::{call, call_back, ucl_status};
use crate::types::{type_of, ucl_type};

/// One buffer of ucl_lend.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_loan {
    /// sizeof(ucl_loan)
    pub size: usize,
    /// What to lend.
    pub buffer: *mut ucl_buffer,
    /// Not 0 if the other library writes it.
    pub is_written: u64,
    /// ucl sets it: a `CUdeviceptr`, a `cl_mem`, or an address on the host and for pinned memory.
    pub raw: *mut c_void,
    /// ucl sets it: the bytes from `raw` to the first element. Only a `cl_mem` has any.
    pub offset: usize,
}

/// Adds another library's work to a `CUstream` or `cl_command_queue`, and returns 0 unless it fails.
/// On the host `raw_queue` is NULL, and it does the work at once. It must not throw or `longjmp`.
pub type ucl_borrower =
    Option<unsafe extern "C" fn(context: *mut c_void, raw_queue: *mut c_void) -> i32>;

fn pointer(raw: Option<usize>) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(raw.unwrap_or(0))
}

/// Page-locks `count` elements of your own memory as a pinned buffer, so that ucl_buffer_copy moves them
/// without waiting. Use them only while no pending work conflicts. Keep them until the buffer and
/// all that took it are released, which waits for that work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_pin(
    device: *mut ucl_device,
    r#type: ucl_type,
    address: *mut c_void,
    count: usize,
    buffer: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(buffer, || {
        let (device, ty) = (&get(device)?.0, type_of(r#type)?);
        let bytes = span(address, count, ty.size(), "the address")?;
        DynBuffer::from(device.pin_raw(bytes.cast::<u8>(), bytes.len())?).cast(ty).map(ucl_buffer)
    })
}

/// A buffer over a `CUdeviceptr` or `cl_mem` of the device's context, or on the host an address. ucl
/// never frees it; keep it as for ucl_pin, and order others' work on it yourself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_wrap_buffer(
    device: *mut ucl_device,
    r#type: ucl_type,
    raw: *mut c_void,
    count: usize,
    buffer: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(buffer, || {
        let (device, ty) = (&get(device)?.0, type_of(r#type)?);
        let bytes = span(raw, count, ty.size(), "the raw memory")?.len();
        let bytes = device.wrap_buffer::<u8>(raw.expose_provenance(), bytes)?;
        DynBuffer::from(bytes).cast(ty).map(ucl_buffer)
    })
}

/// A queue over a `CUstream` or an in-order `cl_command_queue` of the device's context, which has to
/// outlive it. ucl never destroys that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_wrap_queue(
    device: *mut ucl_device,
    raw: *mut c_void,
    queue: Option<&mut *mut ucl_queue>,
) -> ucl_status {
    make(queue, || get(device)?.0.wrap_queue(raw.expose_provenance()).map(ucl_queue))
}

/// Its primary `CUcontext` or its `cl_context`; NULL on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_device_raw(
    device: *mut ucl_device,
    raw: Option<&mut *mut c_void>,
) -> ucl_status {
    give(raw, || Ok(pointer(get(device)?.0.raw_context())))
}

/// Its `CUstream` or `cl_command_queue`; NULL on the host. Add work on ucl's memory in ucl_lend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_raw(
    queue: *mut ucl_queue,
    raw: Option<&mut *mut c_void>,
) -> ucl_status {
    give(raw, || get(queue)?.0.lend(|lender| Ok(pointer(lender.raw_queue()))))
}

/// Lets another library work on ucl's memory in a queue's order: fills in the loans, then calls
/// `borrower` on this thread, on CUDA with the device's context current. Its work runs after
/// pending work on that memory, and later work waits for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_lend(
    queue: *mut ucl_queue,
    loans: *mut ucl_loan,
    count: usize,
    borrower: ucl_borrower,
    context: *mut c_void,
) -> ucl_status {
    let lend = |lender: &mut Lender<'_>| {
        let borrower = required(borrower, "the function")?;
        for (index, loan) in read_structs(loans, count)?.into_iter().enumerate() {
            let mut buffer = get(loan.buffer)?.0.clone();
            let lent = if loan.is_written == 0 {
                lender.read(&buffer)
            } else {
                lender.write(&mut buffer)
            }?;
            let (raw, offset) = (pointer(Some(lent.handle)), lent.offset);
            Structs::at(loans)?.write(index, ucl_loan { raw, offset, ..loan });
        }
        call_back(|| borrower(context, pointer(lender.raw_queue())))
    };
    // The borrower may release the handle.
    call(|| get(queue)?.0.clone().lend(lend))
}

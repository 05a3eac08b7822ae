//! Moving and setting elements.

use std::ffi::{c_char, c_void};

use ucl::{DynBuffer, Error, HostElements, Memory, MemoryKind, Result, Submit};

use crate::buffer::{range, ucl_buffer};
use crate::crossing::{self, read_struct, span, text};
use crate::handle::{get, make};
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::target::{submit, ucl_target};
use crate::types::{UCL_U32, number_of, require_type, type_of, ucl_type};

/// A flag of ucl_host_rows: convert each number, as ucl_buffer_copy_converting does.
pub const UCL_TRANSFER_CONVERTING: u32 = 1;

/// Rows of the host's ordinary memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_host_rows {
    /// sizeof(ucl_host_rows)
    pub size: usize,
    /// The first element.
    pub address: *mut c_void,
    /// The type of the elements.
    pub element: ucl_type,
    /// 0 or UCL_TRANSFER_CONVERTING.
    pub flags: u32,
    /// 1 for a vector.
    pub rows: usize,
    /// The elements in a row.
    pub columns: usize,
    /// The elements from the start of one row to the next, or 0 for `columns`.
    pub pitch: usize,
}

impl ucl_host_rows {
    fn line(element: ucl_type, address: *const c_void, columns: usize) -> Self {
        Self { size: 0, address: address.cast_mut(), element, flags: 0, rows: 1, columns, pitch: 0 }
    }

    fn elements(self) -> Result<HostElements> {
        let pitch = if self.pitch == 0 { self.columns } else { self.pitch };
        let size = [self.rows, self.columns];
        let elements = HostElements::new(self.address.cast(), type_of(self.element)?, size, pitch)?;
        let has = crossing::flags(self.flags, UCL_TRANSFER_CONVERTING)?;
        Ok(if has(UCL_TRANSFER_CONVERTING) { elements.converting() } else { elements })
    }
}

/// A new buffer on the device that holds `count` elements of the host's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_upload(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    from: *const c_void,
    count: usize,
    buffer: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(buffer, || {
        let (queue, from) = (&get(queue)?.0, ucl_host_rows::line(r#type, from, count).elements()?);
        let buffer = DynBuffer::uninit(queue, MemoryKind::Device, type_of(r#type)?, count)?;
        buffer.write(queue, from).map(|()| ucl_buffer(buffer))
    })
}

/// Copies the host's elements into a buffer of that type and count. It is done with `from` when it
/// returns, perhaps before the data arrives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_write(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    from: *const c_void,
    count: usize,
    to: *mut ucl_buffer,
) -> ucl_status {
    call(|| get(to)?.0.write(&get(queue)?.0, ucl_host_rows::line(r#type, from, count).elements()?))
}

/// Waits for the work so far, and copies a buffer of that type and count to the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_read(
    queue: *mut ucl_queue,
    from: *mut ucl_buffer,
    r#type: ucl_type,
    to: *mut c_void,
    count: usize,
) -> ucl_status {
    call(|| get(from)?.0.read(&get(queue)?.0, ucl_host_rows::line(r#type, to, count).elements()?))
}

/// ucl_write from rows that may have gaps, or another type. They fill `to` in row-major order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_write_rows(
    queue: *mut ucl_queue,
    from: *const ucl_host_rows,
    to: *mut ucl_buffer,
) -> ucl_status {
    call(|| get(to)?.0.write(&get(queue)?.0, read_struct(from)?.elements()?))
}

/// ucl_read into rows that may have gaps, or another type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_read_rows(
    queue: *mut ucl_queue,
    from: *mut ucl_buffer,
    to: *const ucl_host_rows,
) -> ucl_status {
    call(|| get(from)?.0.read(&get(queue)?.0, read_struct(to)?.elements()?))
}

/// Copies all of `from` into `to`, which has the same type and count, and does not overlap it. Two
/// matrices have the same rows and columns; a vector stands for a matrix's rows one after another.
///
/// Within a device, and between it and its pinned memory, this returns at once. A copy between
/// devices, or between pinned buffers, waits for `from`. It goes directly between CUDA devices where
/// the driver allows, and otherwise through the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_copy(
    target: *mut ucl_target,
    from: *mut ucl_buffer,
    to: *mut ucl_buffer,
) -> ucl_status {
    call(|| submit!(target, |on| get(from)?.0.copy_to(on, &get(to)?.0)))
}

/// ucl_buffer_copy of a slice of each, with no handles to make.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_copy_part(
    target: *mut ucl_target,
    from: *mut ucl_buffer,
    from_first: usize,
    to: *mut ucl_buffer,
    to_first: usize,
    count: usize,
) -> ucl_status {
    call(|| {
        let from = get(from)?.0.slice(range(from_first, count))?;
        submit!(target, |on| from.copy_to(on, &get(to)?.0.slice(range(to_first, count))?))
    })
}

/// ucl_buffer_copy between any two numbers but `half`, or vectors of `float` and `double`. The host
/// converts, so this waits for `from`. A value that the other type cannot hold is UCL_ERROR_OVERFLOW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_copy_converting(
    queue: *mut ucl_queue,
    from: *mut ucl_buffer,
    to: *mut ucl_buffer,
) -> ucl_status {
    call(|| get(from)?.0.convert_to(&get(queue)?.0, &get(to)?.0))
}

/// Sets every element to `*value`, which has the buffer's type. The host fills pinned memory, after
/// the work on it and before this returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_fill(
    target: *mut ucl_target,
    to: *mut ucl_buffer,
    r#type: ucl_type,
    value: *const c_void,
) -> ucl_status {
    call(|| {
        let to = &get(to)?.0;
        require_type("the value", r#type, to.element())?;
        submit!(target, |on| to.fill(on, &*span(value, 1, to.element().size(), "the value")?))
    })
}

/// Sets every byte of its elements to zero, as ucl_fill would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_zero(target: *mut ucl_target, to: *mut ucl_buffer) -> ucl_status {
    call(|| submit!(target, |on| on.zero(&mut get(to)?.0.clone())))
}

/// Starts moving managed memory to the device, or if `to_host` is not 0, to the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_prefetch(
    queue: *mut ucl_queue,
    buffer: *mut ucl_buffer,
    to_host: i32,
) -> ucl_status {
    call(|| {
        let (queue, buffer) = (&get(queue)?.0, &get(buffer)?.0);
        if to_host == 0 { queue.prefetch_to_device(buffer) } else { queue.prefetch_to_host(buffer) }
    })
}

/// Says that the next kernel to write the buffer sets every element and reads none, so that what
/// failed work left in it no longer counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_will_overwrite(
    target: *mut ucl_target,
    buffer: *mut ucl_buffer,
) -> ucl_status {
    call(|| submit!(target, |on| on.will_overwrite(&mut get(buffer)?.0.clone())))
}

/// Lets kernels fail: if the one UCL_U32 of `flag` is not 0 after the work so far, the next wait and
/// every read of `output` give UCL_ERROR_USER with `message`. Nothing waits here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_fail_if_set(
    target: *mut ucl_target,
    flag: *mut ucl_buffer,
    output: *mut ucl_buffer,
    message: *const c_char,
) -> ucl_status {
    call(|| {
        let (flag, mut output) = (&get(flag)?.0, get(output)?.0.clone());
        require_type("the flag", number_of(flag.element()), type_of(UCL_U32)?)?;
        let (flag, error) =
            (flag.flat()?.cast::<u32>()?, Error::user(text(message, "the message")?));
        submit!(target, |on| on.fail_if_set(&flag, &mut output, error))
    })
}

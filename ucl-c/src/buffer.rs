//! Allocating memory, views of it, and the host's access to it.

use std::ffi::c_void;

use ucl::{Access, DynBuffer, DynGuard, MemoryKind, Result};

use crate::crossing::{self, describe, required};
use crate::handle::{Kind, Object, get, make};
use crate::queue::ucl_queue;
use crate::status::{call, invalid, ucl_status};
use crate::types::{number_of, type_of, ucl_type};

/// Elements of one type in device, pinned or managed memory: a vector, a row-major matrix, or a view
/// of a part of either. A view keeps its memory alive, and goes wherever a buffer does.
pub struct ucl_buffer(pub(crate) DynBuffer);

impl Object for ucl_buffer {
    const KIND: Kind = Kind::Buffer;
}

/// The host's turn on pinned or managed memory, until it is released.
pub struct ucl_guard(#[expect(dead_code, reason = "it is only dropped")] DynGuard);

impl Object for ucl_guard {
    const KIND: Kind = Kind::Guard;
}

/// A flag of new memory: page-locked host memory, which ucl_buffer_copy reaches at full speed and without
/// waiting. It is no kernel argument.
pub const UCL_MEMORY_PINNED: u32 = 1;
/// Memory that both kernels and the host reach.
pub const UCL_MEMORY_MANAGED: u32 = 2;
/// It is not zeroed. Read no element before it is written.
pub const UCL_MEMORY_UNINITIALIZED: u32 = 4;
/// A hint that kernels only read this device memory. Transfers are not restricted.
pub const UCL_MEMORY_READ_ONLY: u32 = 8;
/// A hint that kernels only write it.
pub const UCL_MEMORY_WRITE_ONLY: u32 = 16;
/// Each row of a matrix starts on a 128-byte boundary, so kernels index it by its pitch.
pub const UCL_MEMORY_PADDED_ROWS: u32 = 32;

/// What a buffer holds. Element (row, column) is at index row * pitch + column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_buffer_info {
    /// sizeof(ucl_buffer_info)
    pub size: usize,
    /// The type of its elements.
    pub element: ucl_type,
    /// UCL_MEMORY_PINNED, UCL_MEMORY_MANAGED, or 0 for the device's own memory.
    pub place: u32,
    /// Its elements: rows * columns.
    pub count: usize,
    /// 1 for a vector.
    pub rows: usize,
    /// The elements in a row.
    pub columns: usize,
    /// The elements from the start of one row to the next.
    pub pitch: usize,
    /// The first element of pinned memory, which never moves; else NULL. Use it only while no
    /// pending work conflicts, as after ucl_buffer_wait or ucl_queue_finish.
    pub host_address: *mut c_void,
}

pub(crate) unsafe fn allocate(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    size: [usize; 2],
    flags: u32,
) -> Result<ucl_buffer> {
    let places = UCL_MEMORY_PINNED | UCL_MEMORY_MANAGED;
    let hints = UCL_MEMORY_READ_ONLY | UCL_MEMORY_WRITE_ONLY;
    let others = UCL_MEMORY_UNINITIALIZED | UCL_MEMORY_PADDED_ROWS;
    let has = crossing::flags(flags, places | hints | others)?;
    let kind = match flags & places {
        0 => MemoryKind::Device,
        UCL_MEMORY_PINNED => MemoryKind::Pinned,
        UCL_MEMORY_MANAGED => MemoryKind::Managed,
        _ => return Err(invalid("memory cannot be both pinned and managed")),
    };
    let mut builder = get(queue)?.0.memory_builder().access(match flags & hints {
        0 => Access::ReadWrite,
        UCL_MEMORY_READ_ONLY => Access::ReadOnly,
        UCL_MEMORY_WRITE_ONLY => Access::WriteOnly,
        _ => return Err(invalid("memory cannot be both read-only and write-only")),
    });
    if has(UCL_MEMORY_PADDED_ROWS) {
        builder = builder.padded_rows();
    }
    let ty = type_of(r#type)?;
    Ok(ucl_buffer(if has(UCL_MEMORY_UNINITIALIZED) {
        builder.uninit_dyn(kind, ty, size)?
    } else {
        builder.zeros_dyn(kind, ty, size)?
    }))
}

/// `count` zeros, with 0 or UCL_MEMORY_ flags. Any queue of the device can use them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_new(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    count: usize,
    flags: u32,
    buffer: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(buffer, || allocate(queue, r#type, [1, count], flags))
}

/// A matrix of zeros, with 0 or UCL_MEMORY_ flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_matrix_new(
    queue: *mut ucl_queue,
    r#type: ucl_type,
    rows: usize,
    columns: usize,
    flags: u32,
    matrix: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(matrix, || allocate(queue, r#type, [rows, columns], flags))
}

/// Its type, size and place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_describe(
    buffer: *mut ucl_buffer,
    info: *mut ucl_buffer_info,
) -> ucl_status {
    describe(info, || {
        let buffer = &get(buffer)?.0;
        Ok(ucl_buffer_info {
            size: 0,
            element: number_of(buffer.element()),
            place: match buffer.kind() {
                MemoryKind::Pinned => UCL_MEMORY_PINNED,
                MemoryKind::Managed => UCL_MEMORY_MANAGED,
                _ => 0,
            },
            count: buffer.len(),
            rows: buffer.rows(),
            columns: buffer.columns(),
            pitch: buffer.pitch(),
            host_address: buffer.host_address().unwrap_or_default().cast(),
        })
    })
}

/// `count` indices from `first` on. A range whose end overflows lies within no buffer.
pub(crate) fn range(first: usize, count: usize) -> std::ops::Range<usize> {
    first..first.saturating_add(count)
}

/// A view of `count` elements from `first` on. The buffer has no gaps between its rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_slice(
    buffer: *mut ucl_buffer,
    first: usize,
    count: usize,
    view: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(view, || get(buffer)?.0.slice(range(first, count)).map(ucl_buffer))
}

/// A view of a rectangle of a matrix, with the matrix's pitch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_block(
    matrix: *mut ucl_buffer,
    first_row: usize,
    first_column: usize,
    rows: usize,
    columns: usize,
    view: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(view, || {
        get(matrix)?.0.block(range(first_row, rows), range(first_column, columns)).map(ucl_buffer)
    })
}

/// A view of any rows in a buffer's memory. `first` and `pitch` count from its first element, and
/// include the gaps between its own rows. `pitch` is at least `columns`, and no row ends after the
/// buffer's last element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_view(
    buffer: *mut ucl_buffer,
    first: usize,
    rows: usize,
    columns: usize,
    pitch: usize,
    view: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(view, || {
        get(buffer)?.0.span().slice(first..)?.strided(rows, columns, pitch).map(ucl_buffer)
    })
}

/// A view of the same bytes as elements of another type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_as_type(
    buffer: *mut ucl_buffer,
    r#type: ucl_type,
    view: Option<&mut *mut ucl_buffer>,
) -> ucl_status {
    make(view, || get(buffer)?.0.cast(type_of(r#type)?).map(ucl_buffer))
}

/// Waits for the work that writes pinned or managed memory, and if `to_write` is not 0, also for
/// the work that reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_wait(buffer: *mut ucl_buffer, to_write: i32) -> ucl_status {
    call(|| get(buffer)?.0.hold(to_write != 0).map(drop))
}

/// Waits in the same way, and gives the address of the first element, to use until the guard is
/// released. Meanwhile, work that conflicts with it is the error UCL_ERROR_BUSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_buffer_hold(
    buffer: *mut ucl_buffer,
    to_write: i32,
    address: Option<&mut *mut c_void>,
    guard: Option<&mut *mut ucl_guard>,
) -> ucl_status {
    make(guard, || {
        let address = required(address, "the place for the address")?;
        let guard = get(buffer)?.0.hold(to_write != 0)?;
        *address = guard.as_ptr().cast();
        Ok(ucl_guard(guard))
    })
}

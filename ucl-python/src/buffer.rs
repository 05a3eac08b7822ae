//! Memory, and its transfers to and from Python's buffers.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use pyo3::ffi;
use pyo3::prelude::*;
use ucl::backend::lock;
use ucl::{Access, DynBuffer, DynGuard, DynImage, Memory, MemoryKind};

use crate::argument::Argument;
use crate::device::Device;
use crate::error::{Result, choose};
use crate::queue::{Queue, Target, submit};
use crate::types::Type;
use crate::wait::outlast;

/// A longer upload to a GPU may have to wait for earlier work.
const PROMPT_UPLOAD: usize = 4 << 20;

/// The same, where the device's memory is the host's.
const PROMPT_UPLOAD_TO_CPU: usize = 64 << 10;

/// Up to this size, a download from a GPU takes about as long as a wait for it does.
const SHORT_DOWNLOAD: usize = 256 << 10;

#[pyclass(frozen, subclass, module = "ucl._ucl")]
pub struct Buffer {
    pub buffer: DynBuffer,
    /// The length of the array's last axis if it has several, or else 0.
    pub row: usize,
}

impl From<DynBuffer> for Buffer {
    fn from(buffer: DynBuffer) -> Self {
        Self { buffer, row: 0 }
    }
}

#[pymethods]
impl Buffer {
    #[new]
    fn new(other: &Self, row: usize) -> Self {
        Self { buffer: other.buffer.clone(), row }
    }

    #[staticmethod]
    fn _allocate(
        py: Python<'_>,
        queue: &Queue,
        memory: &str,
        element: &Type,
        len: usize,
        zeros: bool,
    ) -> Result<Self> {
        use MemoryKind::{Device, Managed, Pinned};
        let kind = choose(
            "memory",
            memory,
            &[("device", Device), ("pinned", Pinned), ("managed", Managed)],
        )?;
        let allocate = if zeros { DynBuffer::zeros } else { DynBuffer::uninit };
        // SAFETY: as with `numpy.empty`, Python's users answer for writing it first.
        Ok(py.detach(|| unsafe { allocate(&queue.queue, kind, element.0, len) })?.into())
    }

    /// PyO3 puts off the release of `owner` until a thread has the GIL.
    #[staticmethod]
    fn _foreign(
        device: &Device,
        address: usize,
        element: &Type,
        len: usize,
        owner: Py<PyAny>,
    ) -> Result<Self> {
        let (access, owner) = (Access::ReadWrite, Arc::new(owner));
        // SAFETY: the caller vouches for the address.
        let buffer =
            unsafe { DynBuffer::foreign(&device.0, address, element.0, len, access, owner)? };
        buffer.share();
        Ok(buffer.into())
    }

    /// `first` and `pitch` count the gaps between its own rows too.
    fn _rows(&self, first: usize, rows: usize, columns: usize, pitch: usize) -> Result<Self> {
        Ok(self.buffer.span().slice(first..)?.strided(rows, columns, pitch)?.into())
    }

    fn _cast(&self, element: &Type) -> Result<Self> {
        Ok(self.buffer.cast(element.0)?.into())
    }

    #[getter]
    fn _bytes(&self) -> usize {
        self.buffer.bytes()
    }

    #[getter]
    fn _is_shared(&self) -> bool {
        self.buffer.is_shared()
    }

    fn _share(&self) {
        self.buffer.share();
    }

    /// Waits for the work that conflicts with a read, or with a write.
    fn _wait(&self, py: Python<'_>, write: bool) -> Result<()> {
        outlast(py, self.buffer.device(), || self.buffer.pending(write))
    }

    /// Counts as a write on `queue`, and gives its address.
    fn _lend(&self, py: Python<'_>, queue: &Queue) -> Result<usize> {
        let lend = || queue.queue.lend(|lender| lender.write(&mut self.buffer.clone()));
        Ok(py.detach(lend)?.handle)
    }

    fn _hold(&self, py: Python<'_>, write: bool) -> Result<Guard> {
        self._wait(py, write)?;
        let guard = py.detach(|| self.buffer.hold(write))?;
        Ok(Guard { address: guard.as_ptr().expose_provenance(), guard: Some(guard).into() })
    }

    fn _read(&self, py: Python<'_>, queue: &Queue, to: &Bound<'_, PyAny>) -> Result<()> {
        let (queue, mut from) = (&queue.queue, self.buffer.clone());
        let is_on_gpu =
            from.kind() != MemoryKind::Pinned && !from.device().info().shares_host_memory;
        if is_on_gpu && from.bytes() <= SHORT_DOWNLOAD && from.device() == queue.device() {
            // So one wait serves for the work before the copy, and for the copy.
            from = py.detach(|| {
                // SAFETY: the copy sets every element, or it is dropped.
                let near = unsafe {
                    DynBuffer::uninit(queue, MemoryKind::Pinned, from.element(), from.len())?
                };
                from.copy_to(queue, &near).map(|()| near)
            })?;
        }
        wait_in(py, queue, &from, false)?;
        with_bytes(to, ffi::PyBUF_WRITABLE, |bytes| {
            // SAFETY: the object lends them to write.
            let bytes = unsafe { &mut *bytes };
            Ok(py.detach(|| queue.read(&from, bytes))?)
        })
    }

    fn _write(&self, py: Python<'_>, queue: &Queue, source: &Bound<'_, PyAny>) -> Result<()> {
        let on_cpu = self.buffer.device().info().shares_host_memory;
        let prompt = if on_cpu { PROMPT_UPLOAD_TO_CPU } else { PROMPT_UPLOAD };
        if self.buffer.kind() == MemoryKind::Pinned || self.buffer.bytes() > prompt {
            wait_in(py, &queue.queue, &self.buffer, true)?;
        }
        queue.pace(py)?;
        with_bytes(source, ffi::PyBUF_SIMPLE, |bytes| {
            // SAFETY: the object lends them to read.
            let bytes = unsafe { &*bytes };
            Ok(py.detach(|| queue.queue.write(bytes, &mut self.buffer.clone()))?)
        })
    }

    fn _fill(&self, on: Target<'_>, element: &[u8]) -> Result<()> {
        submit!(on, |on| self.buffer.fill(on, element))
    }

    fn _copy_to(&self, on: Target<'_>, to: &Self) -> Result<()> {
        submit!(on, |on| self.buffer.copy_to(on, &to.buffer))
    }

    /// As an argument. Unless `is_written` says, the kernel's parameter does.
    fn _argument(&self, is_written: Option<bool>) -> Argument {
        Argument::of_buffer(self.buffer.clone(), is_written)
    }

    fn _texture(&self, py: Python<'_>) -> Result<Argument> {
        Ok(py.detach(|| self.buffer.texture())?.into())
    }

    /// An image that holds a copy of it.
    fn _image(&self, py: Python<'_>, queue: &Queue, size: Vec<usize>) -> Result<Argument> {
        let (queue, element) = (&queue.queue, self.buffer.element());
        Ok(py
            .detach(|| DynImage::new(queue, &size, element, &queue.download(&self.buffer)?))?
            .into())
    }

    fn _copy_image(&self, py: Python<'_>, queue: &Queue, image: &Argument) -> Result<()> {
        let image = image.image()?;
        Ok(py.detach(|| image.copy_to(&queue.queue, &self.buffer))?)
    }
}

/// Waits for what a transfer on `queue` would, so that the transfer itself is soon over.
fn wait_in(py: Python<'_>, queue: &ucl::Queue, buffer: &DynBuffer, write: bool) -> Result<()> {
    outlast(py, queue.device(), || {
        let mut events = buffer.pending(write)?;
        if buffer.kind() != MemoryKind::Pinned {
            events.extend(queue.pending()?);
        }
        Ok(events)
    })
}

/// Lends the bytes of an object that has no gaps between them.
pub fn with_bytes(
    object: &Bound<'_, PyAny>,
    flags: i32,
    work: impl FnOnce(*mut [u8]) -> Result<()>,
) -> Result<()> {
    let mut view = MaybeUninit::<ffi::Py_buffer>::uninit();
    // SAFETY: this thread has the GIL. The view is set if the call succeeds, and is released once.
    unsafe {
        if ffi::PyObject_GetBuffer(object.as_ptr(), view.as_mut_ptr(), flags) != 0 {
            return Err(PyErr::fetch(object.py()).into());
        }
        let view = view.assume_init_mut();
        let start =
            std::ptr::NonNull::new(view.buf.cast()).unwrap_or(std::ptr::NonNull::dangling());
        let result = work(std::ptr::slice_from_raw_parts_mut(start.as_ptr(), view.len as usize));
        ffi::PyBuffer_Release(view);
        result
    }
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Guard {
    guard: Mutex<Option<DynGuard>>,
    #[pyo3(get)]
    address: usize,
}

#[pymethods]
impl Guard {
    fn release(&self) {
        lock(&self.guard).take();
    }
}

//! Memory objects: device, pinned and managed buffers, and their parts.

use std::ffi::c_void;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use opencl_sys::*;
use ucl_core::backend::{self, Access, Shared, downcast};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::driver::{Class, Owned};
use crate::error;
use crate::managed::{HOST_ALIGNMENT, Managed};

pub(crate) struct Buffer {
    /// Never reused, unlike the address of a `cl_mem`, and never 0.
    pub(crate) serial: u64,
    memory: Owned,
    bytes: usize,
    /// Pinned memory's mapping, and the start that the host is given within it.
    pinned: Option<(Shared, Shared)>,
    /// What holds the bytes. It drops after `memory`.
    _backing: Option<Arc<dyn Send + Sync>>,
    context: Arc<Context>,
}

impl Buffer {
    pub(crate) fn new(
        context: &Arc<Context>,
        memory: Owned,
        bytes: usize,
        backing: Option<Arc<dyn Send + Sync>>,
    ) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (serial, context) = (NEXT.fetch_add(1, Relaxed), context.clone());
        Self { serial, memory, bytes, pinned: None, _backing: backing, context }
    }

    pub(crate) fn on_device(context: &Arc<Context>, access: Access, bytes: usize) -> Result<Self> {
        // SAFETY: there is no host pointer.
        let memory = unsafe { create(context, flags(access), bytes, null_mut()) }?;
        if !context.info.shares_host_memory {
            // Drivers allocate at first use. Making that now lets the caller free memory and retry.
            let (queue, raw) = (context.private_queue.raw(), memory.raw());
            let flags = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
            // SAFETY: the list has one live buffer of the queue's context.
            unsafe {
                call!(clEnqueueMigrateMemObjects(queue, 1, &raw, flags, 0, null(), null_mut()))
            }
            .map_err(exhausted)?;
            context.finish()?;
        }
        Ok(Self::new(context, memory, bytes, None))
    }

    /// Drivers page-lock a buffer in host memory, and know its mapping when a copy names it.
    pub(crate) fn pinned(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let attempt = |padding: usize| {
            let bytes = bytes.saturating_add(padding);
            // SAFETY: there is no host pointer.
            let memory = unsafe { create(context, CL_MEM_ALLOC_HOST_PTR, bytes, null_mut()) }?;
            Self::new(context, memory, bytes, None).map_for_life(padding.max(1))
        };
        let exact = attempt(0)?;
        match exact.pinned {
            Some((_, start)) if start.0.addr() % HOST_ALIGNMENT == 0 => Ok(exact),
            _ => attempt(HOST_ALIGNMENT),
        }
    }

    /// # Safety
    /// The memory outlives the result.
    pub(crate) unsafe fn registered(
        context: &Arc<Context>,
        start: *mut u8,
        bytes: usize,
    ) -> Result<Self> {
        // SAFETY: the caller keeps the memory alive.
        let memory = unsafe { create(context, CL_MEM_USE_HOST_PTR, bytes, start.cast()) }?;
        let mut buffer = Self::new(context, memory, bytes, None).map_for_life(1)?;
        buffer.pinned = buffer.pinned.map(|(mapping, _)| (mapping, Shared(start.cast())));
        Ok(buffer)
    }

    pub(crate) fn managed(context: &Arc<Context>, access: Access, bytes: usize) -> Result<Self> {
        if !context.info.capabilities.managed_memory {
            let message = format!("{} has no managed memory", context.info);
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let (managed, flags) = (Managed::new(context, bytes)?, flags(access) | CL_MEM_USE_HOST_PTR);
        // SAFETY: the buffer keeps that memory alive.
        let memory = unsafe { create(context, flags, bytes, managed.start()) }?;
        Ok(Self::new(context, memory, bytes, Some(Arc::new(managed))))
    }

    pub(crate) fn part(
        whole: &Arc<dyn backend::Buffer>,
        offset: usize,
        bytes: usize,
    ) -> Result<Self> {
        let parent = Self::of(whole)?;
        let memory = parent.sub_buffer(offset, bytes)?;
        Ok(Self::new(&parent.context, memory, bytes, Some(whole.clone())))
    }

    /// A buffer for a texture over some bytes of `whole`. PoCL takes no sub-buffer there, so it
    /// gets a buffer of its own on the same addresses.
    pub(crate) fn for_texture(
        whole: &Arc<dyn backend::Buffer>,
        offset: usize,
        bytes: usize,
    ) -> Result<Arc<dyn backend::Buffer>> {
        let parent = Self::of(whole)?;
        if parent.for_rectangle(offset)? == (parent.raw(), 0) {
            return Ok(whole.clone());
        }
        if !parent.context.facts.pocl_cpu {
            return Ok(Arc::new(Self::part(whole, offset, bytes)?));
        }
        let start = parent.map_all(CL_MAP_READ)?;
        // SAFETY: this driver maps a buffer's own memory, which the result keeps alive.
        let memory = unsafe {
            parent.unmap_all(start)?;
            create(&parent.context, CL_MEM_USE_HOST_PTR, bytes, start.byte_add(offset))?
        };
        Ok(Arc::new(Self::new(&parent.context, memory, bytes, Some(whole.clone()))))
    }

    /// # Safety
    /// `handle` is a live `cl_mem`.
    pub(crate) unsafe fn foreign(
        context: &Arc<Context>,
        handle: usize,
        bytes: usize,
    ) -> Result<Self> {
        let raw = with_exposed_provenance_mut(handle);
        // SAFETY: the caller vouches for the handle, and we keep a reference of our own.
        let (memory, owner, size) = unsafe {
            call!(clRetainMemObject(raw))?;
            let memory = Owned::new(Class::Memory, raw);
            let ask = |name| query!(clGetMemObjectInfo(raw, name));
            (memory, ask(CL_MEM_CONTEXT)?.object(), ask(CL_MEM_SIZE)?.value::<usize>())
        };
        let message = if owner != context.raw() {
            "the cl_mem belongs to another context; create it in this device's".to_owned()
        } else if size < bytes {
            format!("the cl_mem has {size} bytes, not {bytes}")
        } else {
            return Ok(Self::new(context, memory, bytes, None));
        };
        Err(Error::new(ErrorKind::Invalid, message))
    }

    #[inline]
    pub(crate) fn of(buffer: &Arc<dyn backend::Buffer>) -> Result<&Self> {
        downcast(&**buffer)
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.memory.raw()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// A `cl_mem` for some of these bytes.
    fn sub_buffer(&self, offset: usize, size: usize) -> Result<Owned> {
        let alignment = self.context.facts.part_alignment;
        if !offset.is_multiple_of(alignment) {
            let message = format!(
                "the view starts at byte {offset}, but here {} needs a multiple of {alignment}",
                self.context.info
            );
            return Err(Error::new(ErrorKind::Argument, message));
        }
        // Sub-buffers do not nest, so a part of a part is cut from the whole.
        let (whole, origin) = self.in_whole(offset)?;
        // SAFETY: this buffer and so its parent are alive, and the driver checks the region.
        unsafe {
            let region = cl_buffer_region { origin, size };
            let region = (&raw const region).cast();
            let part = create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, region))?;
            Ok(Owned::new(Class::Memory, part))
        }
    }

    /// The `cl_mem` and offset by which a rectangular copy on the device names a byte. PoCL
    /// crashes on a sub-buffer there, and on a CPU the whole is the very same memory.
    pub(crate) fn for_rectangle(&self, offset: usize) -> Result<(*mut c_void, usize)> {
        if self.context.facts.pocl_cpu { self.in_whole(offset) } else { Ok((self.raw(), offset)) }
    }

    /// Whether the driver copies a rectangle from one buffer to another rightly.
    pub(crate) fn copies_rectangles(&self) -> bool {
        self.context.facts.driver != backend::Driver::Rusticl
    }

    /// The sub-buffer, if one is needed, and the offset by which a fill names some bytes. NVIDIA's
    /// driver counts a fill's bytes from the start of its `cl_mem` in an `int`.
    pub(crate) fn for_fill(
        whole: &Arc<dyn backend::Buffer>,
        offset: usize,
        bytes: usize,
    ) -> Result<(Option<Self>, usize)> {
        if !Self::of(whole)?.context.facts.nvidia || i32::try_from(offset + bytes).is_ok() {
            return Ok((None, offset));
        }
        Self::around(whole, offset, bytes).map(|(part, lead)| (Some(part), lead))
    }

    /// A part that holds some bytes at any offset, and where they start in it.
    pub(crate) fn around(
        whole: &Arc<dyn backend::Buffer>,
        offset: usize,
        bytes: usize,
    ) -> Result<(Self, usize)> {
        let lead = offset % Self::of(whole)?.context.facts.part_alignment;
        Ok((Self::part(whole, offset - lead, lead + bytes)?, lead))
    }

    /// Ends a part that a command was just given.
    pub(crate) fn retire(self) {
        self.context.clone().pauses.release(Arc::new(self));
    }

    /// The buffer that this one is a part of, or else itself, and where `offset` lies in that.
    fn in_whole(&self, offset: usize) -> Result<(*mut c_void, usize)> {
        // SAFETY: this buffer is alive.
        let ask = |name| unsafe { query!(clGetMemObjectInfo(self.raw(), name)) };
        let parent = ask(CL_MEM_ASSOCIATED_MEMOBJECT)?.object();
        let whole = if parent.is_null() { self.raw() } else { parent };
        Ok((whole, ask(CL_MEM_OFFSET)?.value::<usize>() + offset))
    }

    fn map_for_life(mut self, alignment: usize) -> Result<Self> {
        let mapping = self.map_all(CL_MAP_READ | CL_MAP_WRITE)?;
        let start = mapping.map_addr(|address| address.next_multiple_of(alignment));
        self.pinned = Some((Shared(mapping), Shared(start)));
        Ok(self)
    }

    fn map_all(&self, flags: cl_map_flags) -> Result<*mut c_void> {
        let (queue, raw, bytes) = (self.context.private_queue.raw(), self.raw(), self.bytes);
        // SAFETY: the range is the whole buffer.
        unsafe {
            create!(clEnqueueMapBuffer(queue, raw, CL_TRUE, flags, 0, bytes, 0, null(), null_mut()))
        }
        .map_err(|error| self.context.refused(exhausted(error)))
    }

    /// # Safety
    /// `mapping` came from `map_all`, and is not used again.
    unsafe fn unmap_all(&self, mapping: *mut c_void) -> Result<()> {
        let queue = self.context.private_queue.raw();
        // SAFETY: the caller vouches for the mapping.
        unsafe {
            call!(clEnqueueUnmapMemObject(queue, self.raw(), mapping, 0, null(), null_mut()))
        }
        .map_err(|error| self.context.refused(error))?;
        self.context.finish()
    }
}

impl backend::Buffer for Buffer {
    fn handle(&self) -> usize {
        self.raw().expose_provenance()
    }

    fn is_address(&self) -> bool {
        false
    }

    unsafe fn map(&self, write: bool) -> Result<*mut u8> {
        match self.pinned {
            Some((_, start)) => Ok(start.0.cast()),
            None => Ok(self.map_all(CL_MAP_READ | if write { CL_MAP_WRITE } else { 0 })?.cast()),
        }
    }

    unsafe fn unmap(&self, start: *mut u8) -> Result<()> {
        // SAFETY: the caller passes what `map` gave.
        if self.pinned.is_some() { Ok(()) } else { unsafe { self.unmap_all(start.cast()) } }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some((mapping, _)) = self.pinned {
            // SAFETY: the mapping ends with the buffer.
            let _ = unsafe { self.unmap_all(mapping.0) };
        }
    }
}

/// # Safety
/// `host` is null, or `bytes` bytes that outlive the result.
unsafe fn create(
    context: &Context,
    flags: cl_mem_flags,
    bytes: usize,
    host: *mut c_void,
) -> Result<Owned> {
    // SAFETY: the caller vouches for `host`, and the buffer is new.
    unsafe {
        let raw = create!(clCreateBuffer(context.raw(), flags, bytes, host)).map_err(exhausted)?;
        Ok(Owned::new(Class::Memory, raw))
    }
}

fn flags(access: Access) -> cl_mem_flags {
    match access {
        Access::ReadOnly => CL_MEM_READ_ONLY,
        Access::WriteOnly => CL_MEM_WRITE_ONLY,
        _ => CL_MEM_READ_WRITE,
    }
}

/// The only resource that an allocation can lack is memory.
pub(crate) fn exhausted(cause: Error) -> Error {
    match error::status(&cause) {
        Some(CL_OUT_OF_RESOURCES | CL_MAP_FAILURE) => error::instead(
            &cause,
            Error::new(ErrorKind::OutOfMemory, "the device is out of memory"),
        ),
        _ => cause,
    }
}

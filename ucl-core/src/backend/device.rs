//! Finding and opening devices.

use std::any::Any;
use std::sync::Arc;

use super::{
    Access, Binary, Buffer, Compiler, Fft, FftProblem, Foreign, Graph, HeldCommand,
    ImageDescriptor, MemoryKind, Program, Queue,
};
use crate::{DeviceInfo, Error, ErrorKind, ParameterKind, Result, Scalar};

/// A family of devices behind one driver.
pub trait Backend: Send + Sync {
    /// The first part of its devices' ids, such as `cuda`.
    fn name(&self) -> &str;

    /// Its devices, in the order of their ids, without opening any.
    ///
    /// A driver that is absent or has no device is [`ErrorKind::Unavailable`], with what to
    /// install. One that is installed and failing is any other kind.
    fn devices(&self) -> Result<Vec<DeviceInfo>>;

    /// Opens the device at `index` in [`Backend::devices`]. If the backend itself runs kernels on
    /// the CPU, it uses at most `threads` threads, which is at least 1.
    fn open(&self, index: usize, threads: usize) -> Result<Arc<dyn Device>>;

    /// False if its devices should come after their equals, because it lacks a compiler.
    fn can_build(&self) -> bool {
        true
    }
}

/// The texels of a texture or image.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ImageLayout<'a> {
    /// The memory that holds them.
    pub buffer: &'a Arc<dyn Buffer>,
    /// Where they start, in bytes: a multiple of 512.
    pub offset: usize,
    /// The kind of parameter that takes it.
    pub kind: ParameterKind,
    /// Its width, height and depth. Rows have no padding.
    pub size: [usize; 3],
    /// The type of a channel: `F32`, `I32` or `U32`.
    pub scalar: Scalar,
    /// 1, 2 or 4.
    pub channels: usize,
}

impl ImageLayout<'_> {
    /// The same for a kernel.
    pub fn descriptor(&self) -> ImageDescriptor {
        let Self { buffer, offset, size: [width, height, depth], .. } = *self;
        ImageDescriptor {
            address: if buffer.is_address() { (buffer.handle() + offset) as u64 } else { 0 },
            width: width as u64,
            height: height as u32,
            depth: depth as u32,
            channels: self.channels as u32,
            channel_type: match self.scalar {
                Scalar::I32 => 0x10d9,
                Scalar::U32 => 0x10dc,
                _ => 0x10de,
            },
        }
    }
}

/// An open device.
pub trait Device: Any + Send + Sync {
    /// Its fixed facts.
    fn info(&self) -> &DeviceInfo;

    /// Its free memory in bytes, if the driver tells.
    fn free_memory(&self) -> Result<Option<u64>>;

    /// The compiler whose binaries it loads.
    fn compiler(&self) -> &dyn Compiler;

    /// Loads what a compiler of this backend made. One that does not fit is an error.
    ///
    /// # Safety
    /// The binary is intact, and its signatures describe it.
    unsafe fn load(&self, binary: &Binary) -> Result<Arc<dyn Program>>;

    /// Loads what another tool made, and describes it in a form that [`Device::load`] takes.
    ///
    /// # Safety
    /// A [`Foreign::Binary`] is well formed: drivers do not check.
    unsafe fn load_foreign(&self, _code: Foreign<'_>) -> Result<(Arc<dyn Program>, Binary)> {
        Err(lacks("load another tool's PTX or binary; give it portable source"))
    }

    /// Allocates `bytes`, never 0, with any contents, aligned to at least 128 bytes.
    fn allocate(&self, kind: MemoryKind, access: Access, bytes: usize) -> Result<Arc<dyn Buffer>>;

    /// Makes part of a `MemoryKind::Device` buffer a buffer of its own, if queues can only use
    /// parts at the same time that way. An `offset` that is no multiple of
    /// [`Device::part_alignment`] is an error.
    ///
    /// # Safety
    /// The range is not empty, and lies within `whole`, which is of this device.
    unsafe fn part(
        &self,
        _whole: &Arc<dyn Buffer>,
        _offset: usize,
        _bytes: usize,
    ) -> Result<Option<Arc<dyn Buffer>>> {
        Ok(None)
    }

    /// The alignment that [`Device::part`] needs: a power of two.
    fn part_alignment(&self) -> usize {
        1
    }

    /// Page-locks host memory until the result drops. [`Buffer::map`] gives `start` back.
    ///
    /// # Safety
    /// The memory outlives the result.
    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<Arc<dyn Buffer>>;

    /// Wraps another library's device memory, and never frees it.
    ///
    /// # Safety
    /// `handle` is what [`Buffer::handle`] would give for at least `bytes` bytes on this device,
    /// and outlives the result.
    unsafe fn wrap_buffer(&self, handle: usize, bytes: usize) -> Result<Arc<dyn Buffer>>;

    /// The driver's own object for a texture or image, if it has one. A texture's uses the
    /// buffer itself; an image's is filled by [`Command::CopyImage`](super::Command::CopyImage).
    ///
    /// # Safety
    /// The texels are as [`ImageLayout`] says, and lie within a buffer of this device.
    unsafe fn image(&self, _layout: ImageLayout<'_>) -> Result<Option<Arc<dyn Buffer>>> {
        Ok(None)
    }

    /// A plan of its own library for Fourier transforms. If that is not installed this is
    /// [`ErrorKind::Unavailable`], and if it lacks the problem [`ErrorKind::Unsupported`].
    ///
    /// # Safety
    /// The problem is as [`FftProblem`] says, and its arrays fit in an allocation.
    unsafe fn fft(&self, _problem: FftProblem<'_>) -> Result<Arc<dyn Fft>> {
        Err(Error::new(ErrorKind::Unsupported, "this backend has no library for transforms"))
    }

    /// A new in-order queue, independent of all others. Only a `timed` one records timed events.
    fn queue(&self, timed: bool) -> Result<Arc<dyn Queue>>;

    /// Wraps another library's in-order queue, and never destroys it.
    ///
    /// # Safety
    /// `handle` is what [`Queue::handle`] would give on this device, and outlives the result.
    unsafe fn wrap_queue(&self, _handle: usize) -> Result<Arc<dyn Queue>> {
        Err(lacks("wrap another library's queue"))
    }

    /// The driver's own graph of launches, copies, fills and transforms that run one after another, if it has
    /// graphs.
    ///
    /// # Safety
    /// The commands are fit for [`Queue::submit`].
    unsafe fn graph(&self, _commands: &[HeldCommand]) -> Result<Option<Arc<dyn Graph>>> {
        Ok(None)
    }

    /// Lets its queues copy from the `MemoryKind::Device` buffers of `other`, if the driver can do
    /// so without the host, and gives whether they may. It is asked before each such copy.
    fn reach(&self, _other: &dyn Device) -> Result<bool> {
        Ok(false)
    }

    /// Calls `work` once, with the context current on this thread if the driver has such a notion.
    /// Like every other call and drop, it leaves the thread's context as it was.
    fn while_current(&self, work: &mut dyn FnMut()) -> Result<()> {
        work();
        Ok(())
    }

    /// The driver's context (`CUcontext`, `cl_context`), if it has one.
    fn handle(&self) -> Option<usize> {
        None
    }
}

/// A backend's own type behind one of its trait objects.
#[inline]
pub fn downcast<T: Any>(object: &dyn Any) -> Result<&T> {
    object
        .downcast_ref()
        .ok_or_else(|| Error::new(ErrorKind::Invalid, "the object belongs to another backend"))
}

fn lacks(ability: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this backend cannot {ability}"))
}

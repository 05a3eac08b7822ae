//! The work that a queue takes.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::{Buffer, Fft, Kernel};
use crate::Result;

/// Launches with at most this many arguments make no heap allocation.
pub(crate) const INLINE_ARGUMENTS: usize = 64;

/// One piece of work. Offsets and sizes are in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Command<'a> {
    /// Runs a kernel.
    Launch(Launch<'a>),
    /// Copies rows between places that do not overlap, at most one of them on the host. The source
    /// may be of a device that this one [reaches](super::Device::reach).
    Copy {
        /// Where the first row is.
        from: Place<'a>,
        /// Where it goes.
        to: Place<'a>,
        /// The length of a row.
        width: usize,
        /// How many rows. With one, the pitches mean nothing.
        rows: usize,
    },
    /// Repeats a pattern of 1, 2, 4, 8 or 16 bytes, whose length divides `offset` and `bytes`.
    Fill {
        /// The memory to fill.
        buffer: &'a Arc<dyn Buffer>,
        /// Where to start.
        offset: usize,
        /// How much to fill.
        bytes: usize,
        /// What to repeat.
        pattern: &'a [u8],
    },
    /// Moves managed memory ahead of its use. It is a hint, so a backend may do nothing.
    Prefetch {
        /// The managed memory.
        buffer: &'a Arc<dyn Buffer>,
        /// Where to start.
        offset: usize,
        /// How much to move.
        bytes: usize,
        /// Towards the host, not the device.
        to_host: bool,
    },
    /// Brings an image that [`Device::image`](super::Device::image) made up to date with its memory.
    /// A backend whose objects hold no texels of their own does nothing.
    CopyImage {
        /// The image, which is no texture.
        image: &'a Arc<dyn Buffer>,
        /// The other way: the memory gets what kernels have written.
        to_memory: bool,
    },
    /// Runs a plan that [`Device::fft`](super::Device::fft) made.
    Transform(Transform<'a>),
    /// Runs a graph that [`Device::graph`](super::Device::graph) made.
    Replay(&'a Arc<dyn Graph>),
}

/// A driver's own graph, run by [`Command::Replay`].
pub trait Graph: Any + Send + Sync {
    /// Gives the launch at `index` a new shape and arguments, for replays not yet submitted.
    ///
    /// # Safety
    /// `launch` has the same kernel as before, and is fit for [`Queue::submit`](super::Queue::submit).
    unsafe fn update(&self, index: usize, launch: &Launch<'_>) -> Result<()>;
}

/// One run of a Fourier transform's plan. Each place is on the device, and aligned for complex numbers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transform<'a> {
    /// What to run.
    pub plan: &'a Arc<dyn Fft>,
    /// The input.
    pub from: Place<'a>,
    /// The output, which may be the input if both are complex.
    pub to: Place<'a>,
    /// The work area. If the plan needs none, this is the output again.
    pub work: Place<'a>,
}

impl Transform<'_> {
    /// The input, the output and the work area, for a backend whose buffers are addresses.
    pub fn addresses(&self) -> [usize; 3] {
        [self.from, self.to, self.work].map(|place| match place {
            Place::Device { buffer, offset, .. } => buffer.handle() + offset,
            Place::Host { start, .. } => start.expose_provenance(),
        })
    }
}

/// One side of a copy or a transform.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Place<'a> {
    /// Device or managed memory.
    Device {
        /// The allocation.
        buffer: &'a Arc<dyn Buffer>,
        /// Where the first row starts.
        offset: usize,
        /// The distance between rows.
        pitch: usize,
    },
    /// Host memory.
    Host {
        /// Where the first row starts.
        start: *mut u8,
        /// The distance between rows.
        pitch: usize,
    },
}

/// A kernel with its shape and arguments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// What to run.
    pub kernel: &'a Arc<dyn Kernel>,
    /// What `get_work_dim` gives.
    pub dimensions: usize,
    /// Blocks in each dimension.
    pub grid: [usize; 3],
    /// Items of a block in each dimension.
    pub block: [usize; 3],
    /// The global id of the first item. A kernel on CUDA has one only if it was built for it.
    pub offset: [usize; 3],
    /// One for each parameter.
    pub arguments: &'a [Argument<'a>],
    /// The block's dynamic local memory, which holds every [`Argument::Local`].
    pub local_bytes: usize,
}

/// A checked argument.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A scalar, vector or struct, at any alignment.
    Value(&'a [u8]),
    /// A pointer to device memory.
    Memory {
        /// The allocation.
        buffer: &'a Arc<dyn Buffer>,
        /// Any byte offset within it.
        offset: usize,
        /// How far from there the kernel may reach.
        bytes: usize,
    },
    /// A null pointer.
    Null,
    /// A part of the block's dynamic local memory.
    Local {
        /// Where it starts.
        offset: usize,
        /// Its size, never 0.
        bytes: usize,
    },
    /// A texture or image.
    Image {
        /// What [`Device::image`](super::Device::image) gave.
        object: Option<&'a Arc<dyn Buffer>>,
        /// What the C++ preludes read instead.
        descriptor: &'a ImageDescriptor,
        /// Whether the kernel may write it.
        writes: bool,
        /// Set where CUDA C++ takes it as a texture object with these [`sampler_bits`] or, if it
        /// `writes`, as a surface object. A texture's bits are 0.
        sampler: Option<u32>,
    },
    /// A sampler, made of [`sampler_bits`].
    Sampler(u32),
}

/// An image as the C++ preludes take it. Rows have no padding.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ImageDescriptor {
    /// Of the first texel, or 0 on a backend whose buffers are no addresses.
    pub address: u64,
    /// Texels in a row.
    pub width: u64,
    /// Rows in a slice.
    pub height: u32,
    /// Slices.
    pub depth: u32,
    /// 1, 2 or 4, each of 4 bytes.
    pub channels: u32,
    /// OpenCL's `cl_channel_type`.
    pub channel_type: u32,
}

/// The parts of a sampler: the values of OpenCL C's `CLK_` constants in the C++ preludes.
#[allow(missing_docs, reason = "each is named after its OpenCL constant")]
pub mod sampler_bits {
    pub const NORMALIZED_COORDS: u32 = 0x1;
    pub const ADDRESS_MASK: u32 = 0xe;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 0x2;
    pub const ADDRESS_CLAMP: u32 = 0x4;
    pub const ADDRESS_REPEAT: u32 = 0x6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 0x8;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
}

impl Argument<'_> {
    /// Its bytes for a backend whose buffers are addresses. Those that it does not hold already
    /// are written to `word`.
    #[inline(never)]
    fn flat<'s>(&'s self, word: &'s mut [u8; 8]) -> &'s [u8] {
        let mut put = |bytes: &[u8]| {
            word[..bytes.len()].copy_from_slice(bytes);
            bytes.len()
        };
        let length = match *self {
            Self::Value(bytes) => return bytes,
            Self::Image { object: Some(object), sampler: Some(bits), .. } => {
                put(&(object.handle() | bits as usize).to_ne_bytes())
            }
            Self::Image { descriptor, .. } => return bytemuck::bytes_of(descriptor),
            Self::Memory { buffer, offset, .. } => put(&(buffer.handle() + offset).to_ne_bytes()),
            Self::Null => put(&0_usize.to_ne_bytes()),
            Self::Local { offset, .. } => put(&(offset as u32).to_ne_bytes()),
            Self::Sampler(bits) => put(&bits.to_ne_bytes()),
        };
        &word[..length]
    }
}

impl Launch<'_> {
    /// For a backend whose buffers are addresses: calls `with` on an array that points at each
    /// argument, and then at the number of dimensions and the offset, as four `usize`s.
    ///
    /// Memory is its address, local memory its offset as a `u32`, and an image its descriptor.
    /// A texture object is its handle, with its sampler in the low bits.
    #[inline(always)]
    pub fn with_pointers<R>(&self, with: impl FnOnce(&mut [*mut c_void]) -> R) -> R {
        let count = self.arguments.len();
        let mut words = SmallVec::<[[u8; 8]; INLINE_ARGUMENTS]>::new();
        let mut pointers = SmallVec::<[*mut c_void; INLINE_ARGUMENTS + 1]>::new();
        if count > INLINE_ARGUMENTS {
            words.grow(count);
            pointers.grow(count + 1);
        }
        let (words, start, [x, y, z]) = (words.as_mut_ptr(), pointers.as_mut_ptr(), self.offset);
        let mut last = [self.dimensions, x, y, z];
        // SAFETY: both vectors have the capacity, and each element is written before it is read.
        let pointers = unsafe {
            for (index, argument) in self.arguments.iter().enumerate() {
                let word = words.add(index);
                // Two tests cost less than a jump to one of many cases.
                let pointer = match *argument {
                    Argument::Value(bytes) => bytes.as_ptr(),
                    Argument::Memory { buffer, offset, .. } => {
                        word.cast::<usize>().write_unaligned(buffer.handle() + offset);
                        word.cast()
                    }
                    _ => {
                        word.write([0; 8]);
                        argument.flat(&mut *word).as_ptr()
                    }
                };
                start.add(index).write(pointer.cast_mut().cast());
            }
            start.add(count).write((&raw mut last).cast());
            std::slice::from_raw_parts_mut(start, count + 1)
        };
        with(pointers)
    }
}

//! A kernel, and launching it.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use ucl_core::backend::{self, Argument, ImageDescriptor, Launch, lock};
use ucl_core::{Error, ErrorKind, ParameterKind, Resources, Result, Signature};

use crate::buffer::Buffer;
use crate::context::Context;
use crate::driver::{Answer, Class, Owned};
use crate::error;
use crate::image::Image;

pub(crate) struct Kernel {
    kernel: Owned,
    pub(crate) resources: Resources,
    /// The most items in a block that the driver promises to run.
    assured_block: usize,
    /// Whether it adds offsets to its pointers itself, from a last parameter that holds them.
    takes_offsets: bool,
    /// Whether it takes a buffer for the records of `printf`, before those offsets.
    pub(crate) prints: bool,
    /// Whether it takes the memory of any image.
    has_direct_images: bool,
    /// For each parameter, the largest `cl_mem` that it takes.
    limits: Vec<usize>,
    /// Arguments are state of the `cl_kernel`, so this is held from setting them to enqueueing.
    arguments: Mutex<Arguments>,
    /// More of the same kernel, for threads that find this one in use.
    spares: Mutex<Vec<Kernel>>,
    signature: Signature,
    context: Arc<Context>,
}

struct Arguments {
    /// What the driver holds for each parameter. Setting it again would cost time for nothing.
    set: Vec<Setting>,
    offsets: Vec<u64>,
}

/// The bytes of a value, or those of a number that identifies any other argument.
struct Setting {
    kind: Option<Kind>,
    key: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Value,
    Memory,
    Local,
    Sampler,
}

impl Setting {
    /// Runs `set` unless the driver has this argument already.
    #[inline]
    fn change(&mut self, kind: Kind, key: &[u8], set: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.kind != Some(kind) || self.key != key {
            self.kind = None;
            set()?;
            self.kind = Some(kind);
            self.key.clear();
            self.key.extend_from_slice(key);
        }
        Ok(())
    }
}

/// # Safety
/// `program` is alive and built.
pub(crate) unsafe fn create(program: *mut c_void, symbol: &str) -> Result<Owned> {
    let name = CString::new(symbol)
        .map_err(|_| error::failure("clCreateKernel", CL_INVALID_KERNEL_NAME))?;
    // SAFETY: the caller's promise, and the kernel is new.
    unsafe {
        let raw = create!(clCreateKernel(program, name.as_ptr()))
            .map_err(|cause| cause.about(format_args!("kernel `{symbol}`")))?;
        Ok(Owned::new(Class::Kernel, raw))
    }
}

pub(crate) fn ask(context: &Context, kernel: &Owned, name: cl_uint) -> Result<Answer> {
    // SAFETY: the kernel is alive, and is this device's.
    unsafe { query!(clGetKernelWorkGroupInfo(kernel.raw(), context.device(), name)) }
}

impl Kernel {
    pub(crate) fn new(
        context: &Arc<Context>,
        kernel: Owned,
        signature: &Signature,
    ) -> Result<Self> {
        let ask = |name| ask(context, &kernel, name);
        let mut resources = Resources::default();
        resources.local_memory = ask(CL_KERNEL_LOCAL_MEM_SIZE)?.value::<u64>() as usize;
        resources.private_memory = ask(CL_KERNEL_PRIVATE_MEM_SIZE)?.value::<u64>() as usize;
        let assured_block = ask(CL_KERNEL_WORK_GROUP_SIZE)?.value();
        // NVIDIA's driver answers 256 even for kernels that run in far larger blocks. It refuses
        // the launch of a block that is really too large.
        let understated = context.facts.nvidia && assured_block == 256;
        resources.largest_block =
            if understated { context.info.max_block_items } else { assured_block };

        let parameters = signature.parameters.iter();
        let is_pointer = |kind| matches!(kind, ParameterKind::Global | ParameterKind::Constant);
        let pointers = parameters.clone().filter(|it| is_pointer(it.kind)).count();
        let direct_images = parameters.clone().filter(|it| it.is_direct).count();
        let pointers = pointers + direct_images * size_of::<ImageDescriptor>() / size_of::<u64>();
        let limits = parameters.clone().map(|it| match it.kind {
            ParameterKind::Constant => context.info.max_constant_memory as usize,
            _ => usize::MAX,
        });
        // All the room is made now, so that no launch allocates.
        let sizes = parameters.map(|it| match it.kind {
            ParameterKind::Value => it.data.size().unwrap_or(0).max(8),
            _ => 8,
        });
        let set = sizes
            .chain([8 * pointers; 2])
            .map(|size| Setting { kind: None, key: Vec::with_capacity(size) })
            .collect();
        let takes_offsets = signature.portable && pointers > 0;
        // SAFETY: the kernel is alive.
        let count: u32 =
            unsafe { query!(clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS)) }?.value();
        Ok(Self {
            kernel,
            resources,
            assured_block,
            takes_offsets,
            has_direct_images: direct_images > 0,
            prints: count as usize > signature.parameters.len() + usize::from(takes_offsets),
            limits: limits.collect(),
            arguments: Mutex::new(Arguments { set, offsets: Vec::with_capacity(pointers) }),
            spares: Mutex::default(),
            signature: signature.clone(),
            context: context.clone(),
        })
    }

    #[cold]
    fn another(&self) -> Result<Self> {
        // SAFETY: the kernel is alive, and keeps its program so.
        let kernel = unsafe {
            let program = query!(clGetKernelInfo(self.kernel.raw(), CL_KERNEL_PROGRAM))?.object();
            create(program, &self.signature.symbol)?
        };
        Self::new(&self.context, kernel, &self.signature)
    }

    /// # Safety
    /// The launch is fit for `Queue::submit`, and `queue` is a live queue of this context. There
    /// is an `output` if it prints.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        queue: *mut c_void,
        launch: &Launch<'_>,
        output: Option<&Buffer>,
    ) -> Result<()> {
        let Ok(mut arguments) = self.arguments.try_lock() else {
            // SAFETY: the caller's promise.
            return unsafe { self.launch_spare(queue, launch, output) };
        };
        let Arguments { set, offsets } = &mut *arguments;
        let count = launch.arguments.len() + usize::from(output.is_some());
        if set.len() <= count {
            set.resize_with(count + 1, || Setting { kind: None, key: Vec::new() });
        }
        offsets.clear();
        // Sub-buffers for views. The enqueued command keeps them alive.
        let mut views = Vec::new();
        for (index, (argument, setting)) in launch.arguments.iter().zip(&mut *set).enumerate() {
            // SAFETY: the lock is held, and the caller vouches for the argument.
            unsafe { self.pass(index, argument, setting, offsets, &mut views) }
                .map_err(|error| error.about(format_args!("argument {}", index + 1)))?;
        }
        let items: [usize; 3] = std::array::from_fn(|axis| launch.grid[axis] * launch.block[axis]);
        let (kernel, dimensions) = (self.kernel.raw(), launch.dimensions as u32);
        let (items, block) = (items.as_ptr(), launch.block.as_ptr());
        let first_id = match launch.offset {
            [0, 0, 0] => null(),
            _ => self.global_offset(launch)?,
        };
        // SAFETY: the lock is held, the offsets are the last parameter, and the shape is checked.
        unsafe {
            if let Some(output) = output {
                self.set(count - 1, &[output.raw()])?;
            }
            if self.takes_offsets {
                let bytes: &[u8] = bytemuck::cast_slice(offsets);
                set[count].change(Kind::Value, bytes, || self.set(count, bytes))?;
            }
            if self.has_direct_images {
                self.copy_direct_images(queue, launch, true)?;
            }
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                dimensions,
                first_id,
                items,
                block,
                0,
                null(),
                null_mut()
            ))
        }
        .map_err(|cause| self.explain(cause, launch.block.iter().product(), &views))?;
        views.into_iter().for_each(Buffer::retire);
        if self.has_direct_images {
            // SAFETY: the caller's promise.
            return unsafe { self.copy_direct_images(queue, launch, false) };
        }
        Ok(())
    }

    #[cold]
    fn global_offset(&self, launch: &Launch<'_>) -> Result<*const usize> {
        let end = |axis: usize| launch.offset[axis] + launch.grid[axis] * launch.block[axis];
        if self.context.facts.nvidia && (0..3).any(|axis| end(axis) > 1 << 31) {
            let message = "with a global offset, this driver's ids have to stay below 2^31; use a `cuda` device";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(launch.offset.as_ptr())
    }

    /// Before a launch, brings the memory up to date of each image whose memory it takes. After it,
    /// does so for the objects of those that it wrote.
    ///
    /// # Safety
    /// As for `launch`.
    #[cold]
    unsafe fn copy_direct_images(
        &self,
        queue: *mut c_void,
        launch: &Launch<'_>,
        is_before: bool,
    ) -> Result<()> {
        for (argument, parameter) in launch.arguments.iter().zip(&self.signature.parameters) {
            if let Argument::Image { object: Some(image), writes, .. } = *argument
                && parameter.is_direct
                && (is_before || writes)
            {
                // SAFETY: the launch is ordered with the image's writes.
                unsafe { Image::of(image)?.copy(queue, is_before, writes) }?;
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for `launch`.
    #[inline(never)]
    unsafe fn launch_spare(
        &self,
        queue: *mut c_void,
        launch: &Launch<'_>,
        output: Option<&Buffer>,
    ) -> Result<()> {
        let spare = lock(&self.spares).pop();
        let spare = spare.map_or_else(|| self.another(), Ok)?;
        // SAFETY: the caller's promise.
        let launched = unsafe { spare.launch(queue, launch, output) };
        lock(&self.spares).push(spare);
        launched
    }

    #[cold]
    fn explain(&self, cause: Error, block: usize, views: &[Buffer]) -> Error {
        if error::status(&cause) != Some(CL_OUT_OF_RESOURCES) {
            return cause;
        }
        // A view's length is not known here, so one that is not aligned may pass the limit.
        let limit = self.context.info.max_constant_memory;
        if self.takes_offsets && views.iter().any(|view| view.bytes() as u64 > limit) {
            let message = format!(
                "this driver needs a `__constant` view of a buffer of more than {limit} bytes to \
                 start at a multiple of {}",
                self.context.facts.part_alignment
            );
            return error::instead(&cause, Error::new(ErrorKind::Argument, message));
        }
        if block <= self.assured_block {
            return cause;
        }
        let message = format!(
            "a block of {block} items needs too many registers; one of {} fits",
            self.assured_block
        );
        error::instead(&cause, Error::new(ErrorKind::Shape, message))
    }

    /// # Safety
    /// The lock is held, and the argument suits its parameter.
    #[inline]
    unsafe fn pass(
        &self,
        index: usize,
        argument: &Argument<'_>,
        setting: &mut Setting,
        offsets: &mut Vec<u64>,
        views: &mut Vec<Buffer>,
    ) -> Result<()> {
        // SAFETY: the caller holds the lock, and every object passed here is alive.
        let set_object = |raw: *mut c_void| unsafe { self.set(index, &[raw]) };
        let set_buffer = |setting: &mut Setting, buffer: &Buffer| {
            setting.change(Kind::Memory, &buffer.serial.to_ne_bytes(), || set_object(buffer.raw()))
        };
        match *argument {
            Argument::Value(bytes) => {
                // SAFETY: the caller holds the lock, and vouches for the value.
                setting.change(Kind::Value, bytes, || unsafe { self.set(index, bytes) })
            }
            Argument::Memory { buffer: whole, offset, .. } => {
                let buffer = Buffer::of(whole)?;
                let limit = self.limits.get(index).copied().unwrap_or(usize::MAX);
                if (offset == 0 || self.takes_offsets) && buffer.bytes() <= limit {
                    offsets.push(offset as u64);
                    return set_buffer(setting, buffer);
                }
                let bytes = limit.min(buffer.bytes() - offset);
                let (view, lead) = match self.takes_offsets {
                    true => Buffer::around(whole, offset, bytes)?,
                    false => (Buffer::part(whole, offset, bytes)?, 0),
                };
                offsets.push(lead as u64);
                set_buffer(setting, &view)?;
                views.push(view);
                Ok(())
            }
            Argument::Image { object: Some(image), descriptor, sampler, .. }
                if self.signature.parameters.get(index).is_some_and(|it| it.is_direct) =>
            {
                let image = Image::of(image)?;
                let address = image.offset as u64 | u64::from(sampler.unwrap_or(0)) << 56;
                let words: [u64; 4] = bytemuck::cast(ImageDescriptor { address, ..*descriptor });
                offsets.extend(words);
                set_buffer(setting, Buffer::of(&image.memory)?)
            }
            Argument::Image { object: Some(image), writes, sampler: None, .. } => {
                let image = Image::of(image)?;
                if writes {
                    image.note_write();
                }
                set_buffer(setting, &image.object)
            }
            Argument::Null => {
                offsets.push(0);
                setting.change(Kind::Memory, &[0; 8], || set_object(null_mut()))
            }
            Argument::Local { bytes, .. } => {
                setting.change(Kind::Local, &bytes.to_ne_bytes(), || {
                    // SAFETY: the caller holds the lock; local memory has a size and no value.
                    unsafe { call!(clSetKernelArg(self.kernel.raw(), index as u32, bytes, null())) }
                })
            }
            Argument::Sampler(bits) => setting.change(Kind::Sampler, &bits.to_ne_bytes(), || {
                set_object(self.context.sampler(bits)?)
            }),
            _ => {
                Err(Error::new(ErrorKind::Unsupported, "OpenCL cannot pass this kind of argument"))
            }
        }
    }

    /// # Safety
    /// The lock is held, and `value` suits the parameter.
    #[inline]
    unsafe fn set<T>(&self, index: usize, value: &[T]) -> Result<()> {
        let (size, start) = (size_of_val(value), value.as_ptr().cast());
        // SAFETY: the driver copies `size` bytes; the caller vouches for the rest.
        unsafe { call!(clSetKernelArg(self.kernel.raw(), index as u32, size, start)) }
    }
}

impl backend::Kernel for Kernel {
    fn resources(&self) -> Resources {
        self.resources
    }
}

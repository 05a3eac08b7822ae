//! Texture and surface objects, for native kernels. Portable ones use the memory itself.
//!
//! A texture's object reads its buffer. An image's need a CUDA array, which the first launch that
//! takes one makes. The memory stays up to date: the array is filled from it before a launch, if it
//! may differ, and copied back after a launch that writes it.

use std::collections::BTreeMap;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ucl_core::backend::sampler_bits as bits;
use ucl_core::backend::{self, Argument, ImageLayout, Launch, Shared, downcast, lock};
use ucl_core::{Error, ErrorKind, ParameterKind, Result, Scalar};

use crate::context::Context;
use crate::driver::Functions;
use crate::kernel;
use crate::sys::CUaddress_mode::*;
use crate::sys::CUfilter_mode::*;
use crate::sys::CUmemorytype::{CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_DEVICE};
use crate::sys::CUresourcetype::*;
use crate::sys::*;

/// A wider array of one dimension can have no surface.
const WIDEST_SURFACE_LINE: usize = 32_768;

pub(crate) struct Image {
    /// A texture's object, or 0 for an image.
    linear: CUtexObject,
    address: CUdeviceptr,
    shape: CUDA_ARRAY3D_DESCRIPTOR,
    /// Whether a portable kernel writes it. A graph may then do so at any time.
    is_written: AtomicBool,
    array: Mutex<Option<Array>>,
    _texels: Arc<dyn backend::Buffer>,
    context: Arc<Context>,
}

struct Array {
    array: Shared<CUarray_st>,
    /// The texture object for each sampler, and under `None` the surface object.
    objects: BTreeMap<Option<u32>, u64>,
    /// The stream that has filled it. Another cannot tell when that is done, so it fills it again.
    filled_by: Option<usize>,
}

impl Image {
    pub(crate) fn new(context: &Arc<Context>, layout: ImageLayout<'_>) -> Result<Self> {
        let ([width, height, depth], axes) = (layout.size, layout.kind.image_axes().unwrap_or(1));
        let has_surface = axes > 1 || width <= WIDEST_SURFACE_LINE;
        let shape = CUDA_ARRAY3D_DESCRIPTOR {
            Width: width,
            Height: if axes > 1 { height } else { 0 },
            Depth: if axes > 2 { depth } else { 0 },
            Format: match layout.scalar {
                Scalar::I32 => CUarray_format::CU_AD_FORMAT_SIGNED_INT32,
                Scalar::U32 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32,
                _ => CUarray_format::CU_AD_FORMAT_FLOAT,
            },
            NumChannels: layout.channels as u32,
            Flags: if has_surface { CUDA_ARRAY3D_SURFACE_LDST } else { 0 },
        };
        let mut image = Self {
            linear: 0,
            address: (layout.buffer.handle() + layout.offset) as CUdeviceptr,
            shape,
            is_written: false.into(),
            array: Mutex::default(),
            _texels: layout.buffer.clone(),
            context: context.clone(),
        };
        if layout.kind == ParameterKind::Texture {
            let resource = CUDA_RESOURCE_DESC {
                resType: CU_RESOURCE_TYPE_LINEAR,
                devPtr: image.address,
                format: shape.Format,
                numChannels: shape.NumChannels,
                sizeInBytes: image.row_bytes(),
                _zeros: [0; 28],
            };
            // SAFETY: the context is current, and the texture keeps its memory alive.
            image.linear = unsafe { image.texture(&*context.enter()?, &resource, 0) }?;
        }
        Ok(image)
    }

    /// Takes note that its memory has new texels.
    pub(crate) fn outdate(&self) {
        lock(&self.array).iter_mut().for_each(|array| array.filled_by = None);
    }

    fn row_bytes(&self) -> usize {
        self.shape.Width * self.shape.NumChannels as usize * size_of::<u32>()
    }

    /// # Safety
    /// The context is current, and `resource` describes this image.
    unsafe fn texture(
        &self,
        driver: &Functions,
        resource: &CUDA_RESOURCE_DESC,
        sampler: u32,
    ) -> Result<CUtexObject> {
        let is_float = matches!(self.shape.Format, CUarray_format::CU_AD_FORMAT_FLOAT);
        let addressing = match sampler & bits::ADDRESS_MASK {
            bits::ADDRESS_CLAMP => CU_TR_ADDRESS_MODE_BORDER,
            bits::ADDRESS_REPEAT => CU_TR_ADDRESS_MODE_WRAP,
            bits::ADDRESS_MIRRORED_REPEAT => CU_TR_ADDRESS_MODE_MIRROR,
            _ => CU_TR_ADDRESS_MODE_CLAMP,
        };
        let has = |bit| sampler & bit != 0;
        let reading = CUDA_TEXTURE_DESC {
            // A line is read at the edge of its one row, where a border would be blended in.
            addressMode: [1, self.shape.Height, self.shape.Depth]
                .map(|length| if length > 0 { addressing } else { CU_TR_ADDRESS_MODE_CLAMP }),
            filterMode: if has(bits::FILTER_LINEAR) {
                CU_TR_FILTER_MODE_LINEAR
            } else {
                CU_TR_FILTER_MODE_POINT
            },
            flags: if is_float { 0 } else { CU_TRSF_READ_AS_INTEGER }
                | if has(bits::NORMALIZED_COORDS) { CU_TRSF_NORMALIZED_COORDINATES } else { 0 },
            _zeros: [0; 21],
        };
        // SAFETY: the caller's promise.
        unsafe { get!(driver.cuTexObjectCreate(resource, &reading, null())) }
    }

    /// The texture object with this sampler or else the surface object, for `stream`'s next launch.
    ///
    /// # Safety
    /// The context is current, and the stream is ordered with the image's writes.
    unsafe fn object(
        &self,
        driver: &Functions,
        stream: CUstream,
        sampler: Option<u32>,
    ) -> Result<u64> {
        let mut array = lock(&self.array);
        // SAFETY: the caller's promise, and the array is this image's.
        unsafe {
            let array = match &mut *array {
                Some(array) => array,
                empty => empty.insert(Array {
                    array: Shared(get!(driver.cuArray3DCreate_v2(&self.shape))?),
                    objects: BTreeMap::new(),
                    filled_by: None,
                }),
            };
            if array.filled_by != Some(stream.addr()) || self.is_written.load(Relaxed) {
                self.copy(driver, stream, array, false)?;
                array.filled_by = Some(stream.addr());
            }
            if let Some(&object) = array.objects.get(&sampler) {
                return Ok(object);
            }
            // An array stands where linear memory has its address, and the driver reads no more.
            let resource = CUDA_RESOURCE_DESC {
                resType: CU_RESOURCE_TYPE_ARRAY,
                devPtr: array.array.0.expose_provenance() as CUdeviceptr,
                format: self.shape.Format,
                numChannels: 0,
                sizeInBytes: 0,
                _zeros: [0; 28],
            };
            let object = match sampler {
                Some(sampler) => self.texture(driver, &resource, sampler),
                None => get!(driver.cuSurfObjectCreate(&resource)),
            }?;
            Ok(*array.objects.entry(sampler).or_insert(object))
        }
    }

    /// # Safety
    /// As for `object`.
    unsafe fn copy(
        &self,
        driver: &Functions,
        stream: CUstream,
        array: &Array,
        to_memory: bool,
    ) -> Result<()> {
        let (width, height) = (self.row_bytes(), self.shape.Height.max(1));
        let memory = (CU_MEMORYTYPE_DEVICE, self.address, null_mut(), width, height);
        let array = (CU_MEMORYTYPE_ARRAY, 0, array.array.0.cast(), 0, 0);
        let (from, to) = if to_memory { (array, memory) } else { (memory, array) };
        #[rustfmt::skip]
        let copy = CUDA_MEMCPY3D {
            srcXInBytes: 0, srcY: 0, srcZ: 0, srcLOD: 0, srcHost: null(), reserved0: null_mut(),
            dstXInBytes: 0, dstY: 0, dstZ: 0, dstLOD: 0, dstHost: null_mut(), reserved1: null_mut(),
            srcMemoryType: from.0, srcDevice: from.1, srcArray: from.2, srcPitch: from.3, srcHeight: from.4,
            dstMemoryType: to.0, dstDevice: to.1, dstArray: to.2, dstPitch: to.3, dstHeight: to.4,
            WidthInBytes: width, Height: height, Depth: self.shape.Depth.max(1),
        };
        // SAFETY: both sides hold exactly the texels.
        unsafe { call!(driver.cuMemcpy3DAsync_v2(&copy, stream)) }
    }
}

/// Whether `launch` takes the array of an image, and so needs [`launch`]. It also takes note of the
/// images whose memory it writes.
#[inline]
pub(crate) fn takes_arrays(launch: &Launch<'_>) -> bool {
    let mut takes = false;
    for argument in launch.arguments {
        if let Argument::Image { object: Some(object), writes, sampler, .. } = *argument {
            takes |= sampler.is_some() && object.handle() == 0;
            if let (true, None, Ok(image)) = (writes, sampler, downcast::<Image>(&**object)) {
                image.is_written.store(true, Relaxed);
            }
        }
    }
    takes
}

/// # Safety
/// The launch is fit for `Queue::submit`, and the stream's context is current.
pub(crate) unsafe fn launch(
    driver: &Functions,
    stream: CUstream,
    launch: &Launch<'_>,
) -> Result<()> {
    let mut objects = Vec::new();
    for (index, argument) in launch.arguments.iter().enumerate() {
        if let Argument::Image { object: Some(object), writes, sampler: sampler @ Some(_), .. } =
            *argument
            && object.handle() == 0
        {
            let image = downcast::<Image>(&**object)?;
            // SAFETY: the caller's promise.
            let object = unsafe { image.object(driver, stream, sampler.filter(|_| !writes)) }?;
            objects.push((index, object.to_ne_bytes(), Some(image).filter(|_| writes)));
        }
    }
    let (mut arguments, mut launch): (Vec<Argument<'_>>, Launch<'_>) =
        (launch.arguments.to_vec(), *launch);
    objects.iter().for_each(|(index, object, _)| arguments[*index] = Argument::Value(object));
    launch.arguments = &arguments;
    // SAFETY: the caller's promise.
    unsafe {
        kernel::with_call(&launch, |call| kernel::launch(driver, stream, call))?;
        for image in objects.iter().filter_map(|object| object.2) {
            lock(&image.array)
                .iter()
                .try_for_each(|array| image.copy(driver, stream, array, true))?;
        }
    }
    Ok(())
}

impl backend::Buffer for Image {
    fn handle(&self) -> usize {
        self.linear as usize
    }

    fn is_address(&self) -> bool {
        false
    }

    unsafe fn map(&self, _write: bool) -> Result<*mut u8> {
        Err(Error::new(ErrorKind::Invalid, "the host cannot reach an image"))
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let array = lock(&self.array).take();
        let objects = array.iter().flat_map(|array| array.objects.clone());
        // SAFETY: they are ours, and no work uses them.
        unsafe {
            for (sampler, object) in
                objects.chain((self.linear != 0).then_some((Some(0), self.linear)))
            {
                self.context.free(|driver| match sampler {
                    Some(_) => call!(driver.cuTexObjectDestroy(object)),
                    None => call!(driver.cuSurfObjectDestroy(object)),
                });
            }
            if let Some(Array { array, .. }) = &array {
                self.context.free(|driver| call!(driver.cuArrayDestroy(array.0)));
            }
        }
    }
}

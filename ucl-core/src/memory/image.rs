//! Read-only textures and images, and samplers.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use super::location::Location;
use super::{Buffer, HasRegion, HeldRegion, Region};
use crate::backend::{self, Access, ImageDescriptor, ImageLayout, sampler_bits};
use crate::caller::require_free_caller;
use crate::types::Element;
use crate::{Device, Error, ErrorKind, Result, Scalar};

/// A buffer as an `image1d_buffer_t`, or as a `cudaTextureObject_t` in CUDA C++. It shows later
/// changes to the buffer, and keeps it alive.
///
/// A texel is an `f32`, `i32` or `u32`, or a vector of 2 or 4 of them.
pub struct Texture<T>(pub(crate) Arc<Texels>, PhantomData<fn() -> T>);

/// An `image2d_t` for kernels to read. Its texels are as a [`Texture`]'s.
///
/// ```
/// use ucl::{Addressing, Sampler, Shape};
///
/// let source = "__kernel void probe(__read_only image2d_t image, sampler_t how, __global float *out) {
///     *out = read_imagef(image, how, (float2)(1.0f, 0.5f)).x;
/// }";
/// let device = ucl::open_default()?;
/// let (queue, probe) = (device.queue()?, device.program_from_text(source).build()?.kernel("probe")?);
///
/// let (image, mut out) = (queue.image([2, 1], &[10.0_f32, 20.0])?, queue.zeros::<f32>(1)?);
/// let blend = Sampler::linear(Addressing::ClampToEdge);
/// // SAFETY: the one item writes the one element.
/// unsafe { queue.launch(&probe, Shape::exact(1), (&image, blend, &mut out))? };
/// assert_eq!(queue.download(&out)?, [15.0]);
/// # Ok::<(), ucl::Error>(())
/// ```
pub struct Image<T>(pub(crate) Arc<Texels>, PhantomData<fn() -> T>);

pub struct Texels {
    pub(crate) memory: HeldRegion,
    pub(crate) object: Option<Arc<dyn backend::Buffer>>,
    pub(crate) descriptor: ImageDescriptor,
    pub(crate) scalar: Scalar,
    pub(crate) element: Element,
    pub(crate) is_2d: bool,
    /// The object's handle, as CUDA C++ takes it.
    pub(crate) handle: u64,
}

impl Texels {
    /// A texture over one row.
    pub(crate) fn of_line(line: Region<'_>, element: Element) -> Result<Arc<Self>> {
        let (device, len) = (line.device(), line.bytes() / element.size);
        require_texel_count(device, "the texture", len, device.info().max_texture)?;
        Self::new(line, element, None)
    }

    pub(crate) fn size(&self) -> [usize; 2] {
        [self.descriptor.width as usize, self.descriptor.height as usize]
    }

    /// A texture, or with a `height` an image.
    pub(crate) fn new(
        region: Region<'_>,
        element: Element,
        height: Option<usize>,
    ) -> Result<Arc<Self>> {
        let width = region.layout.width / element.size;
        let (device, buffer, offset) =
            (region.device(), &region.allocation.block.buffer, region.buffer_offset());
        let (scalar, channels, channel_type) = match element.number {
            Some((scalar @ Scalar::F32, channels @ (1 | 2 | 4))) => (scalar, channels, 0x10de),
            Some((scalar @ Scalar::I32, channels @ (1 | 2 | 4))) => (scalar, channels, 0x10d9),
            Some((scalar @ Scalar::U32, channels @ (1 | 2 | 4))) => (scalar, channels, 0x10dc),
            _ => {
                let message = format!(
                    "`{element}` cannot be a texel; use `f32`, `i32`, `u32` or a vector of 2 or 4"
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        };
        if region.is_pinned() || region.alignment() < element.size {
            return Err(Error::invalid(
                "a texture needs device or managed memory that is aligned to its texels",
            ));
        }
        if region.allocation.block.access == Access::WriteOnly {
            return Err(Error::invalid(
                "kernels read a texture, so its buffer cannot be `WriteOnly`",
            ));
        }
        let layout =
            ImageLayout { buffer, offset, width, height, scalar, channels: channels.into() };
        // SAFETY: the texels are the region, which was checked above.
        let object =
            unsafe { device.0.backend.image(layout) }.map_err(|error| device.explain(error))?;
        let address = if buffer.is_address() { (buffer.handle() + offset) as u64 } else { 0 };
        let descriptor = ImageDescriptor {
            address,
            width: width as u64,
            height: height.unwrap_or(1) as u64,
            channels: channels.into(),
            channel_type,
        };
        let handle = object.as_ref().map_or(0, |object| object.handle() as u64);
        Ok(Arc::new(Self {
            memory: region.to_held(),
            object,
            descriptor,
            element,
            scalar,
            is_2d: height.is_some(),
            handle,
        }))
    }
}

impl Drop for Texels {
    fn drop(&mut self) {
        if let Some(object) = self.object.take() {
            let allocation = &self.memory.allocation;
            allocation
                .device
                .0
                .timeline
                .release_after(None, (object, allocation.block.buffer.clone()));
        }
    }
}

pub(crate) fn require_texel_count(
    device: &Device,
    what: &str,
    size: usize,
    limit: usize,
) -> Result<()> {
    require_free_caller()?;
    device.require(device.info().capabilities.images, "images")?;
    if size == 0 || size > limit {
        return Err(Error::invalid(format!(
            "{what} is {size} texels; {device} takes 1 to {limit}"
        )));
    }
    Ok(())
}

impl<T: Pod, L: Location> Buffer<T, L> {
    /// A texture over all of it.
    pub fn texture(&self) -> Result<Texture<T>> {
        Ok(Texture(Texels::of_line(self.region(), Element::of::<T>())?, PhantomData))
    }
}

impl<T> Image<T> {
    pub(crate) fn new(texels: Arc<Texels>) -> Self {
        Self(texels, PhantomData)
    }

    /// The texels in a row.
    pub fn width(&self) -> usize {
        self.0.size()[0]
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.0.size()[1]
    }
}

/// What a [`Sampler`] reads outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Addressing {
    /// The nearest texel on the edge.
    ClampToEdge,
    /// Zero.
    Border,
    /// The image again. It needs normalised coordinates.
    Repeat,
    /// The image again, mirrored. It needs normalised coordinates.
    Mirror,
}

/// A `sampler_t` argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler(pub(crate) u32);

impl Sampler {
    /// Reads the nearest texel.
    pub fn nearest(addressing: Addressing) -> Self {
        Self::new(sampler_bits::FILTER_NEAREST, addressing)
    }

    /// Blends the four nearest texels of an `f32` image. GPUs may weigh them with as few as 8 bits.
    pub fn linear(addressing: Addressing) -> Self {
        Self::new(sampler_bits::FILTER_LINEAR, addressing)
    }

    /// Takes coordinates from 0 to 1 instead of in texels.
    #[must_use]
    pub fn normalized(self) -> Self {
        Self(self.0 | sampler_bits::NORMALIZED_COORDS)
    }

    fn new(filter: u32, addressing: Addressing) -> Self {
        let addressing = match addressing {
            Addressing::ClampToEdge => sampler_bits::ADDRESS_CLAMP_TO_EDGE,
            Addressing::Border => sampler_bits::ADDRESS_CLAMP,
            Addressing::Repeat => sampler_bits::ADDRESS_REPEAT,
            Addressing::Mirror => sampler_bits::ADDRESS_MIRRORED_REPEAT,
        };
        Self(filter | addressing)
    }

    pub(crate) fn blends(self) -> bool {
        self.0 & sampler_bits::FILTER_LINEAR != 0
    }

    /// OpenCL leaves repeating with texel coordinates undefined.
    pub(crate) fn is_defined(self) -> bool {
        self.0 & sampler_bits::NORMALIZED_COORDS != 0
            || self.0 & sampler_bits::ADDRESS_MASK < sampler_bits::ADDRESS_REPEAT
    }
}

//! Textures and images, and samplers.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use super::location::Location;
use super::{Buffer, HasRegion, HeldRegion, Region};
use crate::backend::{self, Access, ImageDescriptor, ImageLayout, sampler_bits};
use crate::caller::require_free_caller;
use crate::types::Element;
use crate::{Device, Error, ErrorKind, ParameterKind, Result, Scalar};

/// A buffer as an `image1d_buffer_t`, or as a `cudaTextureObject_t` in CUDA C++. It shows later
/// changes to the buffer, and keeps it alive.
///
/// A texel is an `f32`, `i32` or `u32`, or a vector of 2 or 4 of them.
pub struct Texture<T>(pub(crate) Arc<Texels>, PhantomData<fn() -> T>);

/// An `image1d_t`, `image2d_t` or `image3d_t`. Its texels are as a [`Texture`]'s.
///
/// A kernel that writes it takes it by `&mut`. In CUDA C++, `&image` is a `cudaTextureObject_t`
/// and `&mut image` a `cudaSurfaceObject_t`.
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
    /// The kind of parameter that takes it.
    pub(crate) kind: ParameterKind,
}

impl Texels {
    /// A texture over one row.
    pub(crate) fn of_line(line: Region<'_>, element: Element) -> Result<Arc<Self>> {
        let (device, len) = (line.device(), line.bytes() / element.size);
        require_texel_count(device, "the texture", len, device.info().max_texture)?;
        Self::new(line, element, ParameterKind::Texture, &[len])
    }

    pub(crate) fn size(&self) -> [usize; 3] {
        let ImageDescriptor { width, height, depth, .. } = self.descriptor;
        [width as usize, height as usize, depth as usize]
    }

    /// `region` holds the texels of this `size`, with no gaps.
    pub(crate) fn new(
        region: Region<'_>,
        element: Element,
        kind: ParameterKind,
        size: &[usize],
    ) -> Result<Arc<Self>> {
        let (device, buffer, offset) =
            (region.device(), &region.allocation.block.buffer, region.buffer_offset());
        let (scalar, channels) = match element.number {
            Some((scalar @ (Scalar::F32 | Scalar::I32 | Scalar::U32), lanes @ (1 | 2 | 4))) => {
                (scalar, lanes.into())
            }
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
        let size = [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
        let layout = ImageLayout { buffer, offset, kind, size, scalar, channels };
        // SAFETY: the texels are the region, which was checked above.
        let object =
            unsafe { device.0.backend.image(layout) }.map_err(|error| device.explain(error))?;
        let (memory, descriptor) = (region.to_held(), layout.descriptor());
        Ok(Arc::new(Self { memory, object, descriptor, element, scalar, kind }))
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

    /// The number of slices, each of so many rows.
    pub fn depth(&self) -> usize {
        self.0.size()[2]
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

    /// Blends the nearest texels of an `f32` image. GPUs may weigh them with as few as 8 bits.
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

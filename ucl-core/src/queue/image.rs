//! Making images, and moving their texels.

use bytemuck::Pod;

use crate::backend::Command;
use crate::memory::{HasRegion, Layout, Region, Texels, require_texel_count};
use crate::trace::Label;
use crate::transfer::require_same_shape;
use crate::types::require_storable;
use crate::{DynBuffer, DynImage, DynType, Error, Extent, Image, MatrixView, Memory, MemoryMut};
use crate::{ParameterKind, Queue, Result};

impl Queue {
    /// An image of `texels`, row after row. Its `size` is `width`, `[width, height]` or
    /// `[width, height, depth]`, in the order of a [`Shape`](crate::Shape) and of a kernel's coordinates.
    pub fn image<T: Pod>(&self, size: impl Extent, texels: &[T]) -> Result<Image<T>> {
        require_storable::<T>()?;
        let (size, texels) = (size.axis_lengths(), bytemuck::cast_slice(texels));
        Ok(Image::new(DynImage::new(self, &size, DynType::of::<T>(), texels)?.0))
    }

    /// Replaces all of an image's texels.
    pub fn copy_to_image<T: Pod>(
        &self,
        from: &impl Memory<Element = T>,
        to: &mut Image<T>,
    ) -> Result<()> {
        self.replace_texels(from.region(), &to.0)
    }

    /// Copies all of an image's texels.
    pub fn copy_from_image<T: Pod>(
        &self,
        from: &Image<T>,
        to: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        self.copy_texels(&from.0, to.region())
    }

    /// An image's texels, row after row, once the work that writes them is done.
    pub fn download_image<T: Pod>(&self, image: &Image<T>) -> Result<Vec<T>> {
        self.download(&MatrixView::<T>::new(self.store_image(&image.0)?))
    }

    /// `from` has the image's type.
    pub(crate) fn replace_texels(&self, from: Region<'_>, image: &Texels) -> Result<()> {
        self.device().require_same(image.memory.region().device(), "the image")?;
        require_same_shape([from, image.memory.region()].map(|side| shape(side, image)))?;
        self.copy_region(from, image.memory.region())?;
        self.copy_image(image, false)
    }

    /// So has `to`.
    fn copy_texels(&self, image: &Texels, to: Region<'_>) -> Result<()> {
        require_same_shape([image.memory.region(), to].map(|side| shape(side, image)))?;
        if to.overlaps(image.memory.region()) {
            return Err(Error::invalid("a texture cannot be copied into its own buffer"));
        }
        self.copy_region(self.store_image(image)?, to)
    }

    /// An image's memory, which then holds what kernels have written.
    pub(crate) fn store_image<'a>(&self, image: &'a Texels) -> Result<Region<'a>> {
        let region = image.memory.region();
        self.device().require_same(region.device(), "the image")?;
        region.allocation.require_current()?;
        self.copy_image(image, true).map(|()| region)
    }

    pub(crate) fn copy_image(&self, texels: &Texels, to_memory: bool) -> Result<()> {
        let object = texels.object.as_ref().filter(|_| texels.kind != ParameterKind::Texture);
        let (Some(image), region) = (object, texels.memory.region()) else { return Ok(()) };
        let label = Label::Transfer { name: "copy", bytes: region.bytes() };
        // SAFETY: the object was made for this memory, whose history stands for both.
        unsafe {
            self.submit(&[region.using(true)], label, &Command::CopyImage { image, to_memory })
        }
    }
}

fn shape(side: Region<'_>, image: &Texels) -> (usize, usize) {
    (side.layout.rows, side.layout.width / image.element.size)
}

impl DynImage {
    /// [`Queue::image`], with the texels as bytes.
    pub fn new(queue: &Queue, size: &[usize], element: DynType, texels: &[u8]) -> Result<Self> {
        element.require_whole(texels.len())?;
        let (device, info) = (queue.device(), queue.device().info());
        let (kind, limits) = match size.len() {
            1 => (ParameterKind::Image1d, &info.max_image[..]),
            2 => (ParameterKind::Image, &info.max_image[..]),
            3 => (ParameterKind::Image3d, &info.max_image_3d[..]),
            axes => {
                return Err(Error::invalid(format!("an image has 1 to 3 dimensions, not {axes}")));
            }
        };
        for (axis, (&length, &limit)) in size.iter().zip(limits).enumerate() {
            let what = ["the image's width", "the image's height", "the image's depth"][axis];
            require_texel_count(device, what, length, limit)?;
        }
        let count = texels.len() / element.size();
        if size.iter().copied().try_fold(1, usize::checked_mul) != Some(count) {
            let size = Vec::from_iter(size.iter().map(usize::to_string)).join(" x ");
            return Err(Error::invalid(format!(
                "an image of {size} cannot be made of {count} texels"
            )));
        }
        let storage = queue.upload(texels)?;
        let (whole, row) = (storage.region(), size[0] * element.size());
        let rows =
            Layout { offset: whole.layout.offset, width: row, rows: count / size[0], pitch: row };
        let image = Texels::new(whole.with(rows), element.0, kind, size)?;
        queue.copy_image(&image, false).map(|()| Self(image))
    }

    /// [`Queue::copy_to_image`].
    pub fn copy_from(&self, queue: &Queue, from: &DynBuffer) -> Result<()> {
        from.element().require_copy_to(self.element())?;
        queue.replace_texels(from.region(), &self.0)
    }

    /// [`Queue::copy_from_image`].
    pub fn copy_to(&self, queue: &Queue, to: &DynBuffer) -> Result<()> {
        self.element().require_copy_to(to.element())?;
        queue.copy_texels(&self.0, to.region())
    }

    /// [`Queue::download_image`], as bytes.
    pub fn download(&self, queue: &Queue) -> Result<Vec<u8>> {
        queue.download(&MatrixView::<u8>::new(queue.store_image(&self.0)?))
    }
}

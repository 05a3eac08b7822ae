//! Making and filling images.

use bytemuck::Pod;

use crate::backend::Command;
use crate::memory::{HasRegion, Layout, Region, Texels, require_texel_count};
use crate::trace::Label;
use crate::transfer::require_same_shape;
use crate::types::require_storable;
use crate::{DynBuffer, DynImage, DynType, Error, Image, Memory, Queue, Result};

impl Queue {
    /// An image of `texels`, row after row. Its `size` is `[width, height]`, in the order of a
    /// [`Shape`](crate::Shape) and of a kernel's coordinates.
    pub fn image<T: Pod>(&self, size: [usize; 2], texels: &[T]) -> Result<Image<T>> {
        require_storable::<T>()?;
        let image = DynImage::new(self, size, DynType::of::<T>(), bytemuck::cast_slice(texels))?;
        Ok(Image::new(image.0))
    }

    /// Replaces all of an image's texels.
    pub fn copy_to_image<T: Pod>(
        &self,
        from: &impl Memory<Element = T>,
        to: &mut Image<T>,
    ) -> Result<()> {
        self.replace_texels(from.region(), &to.0)
    }

    /// `from` has the image's type.
    fn replace_texels(&self, from: Region<'_>, image: &Texels) -> Result<()> {
        let to = image.memory.region();
        self.device().require_same(to.device(), "the image")?;
        let shape = |side: Region<'_>| (side.layout.rows, side.layout.width / image.element.size);
        require_same_shape([from, to].map(shape))?;
        self.copy_region(from, to)?;
        self.load_image(image)
    }

    fn load_image(&self, image: &Texels) -> Result<()> {
        let Some(object) = image.object.as_ref().filter(|_| image.is_2d) else { return Ok(()) };
        let region = image.memory.region();
        let (buffer, offset) = (&region.allocation.block.buffer, region.buffer_offset());
        let command = Command::LoadImage { image: object, buffer, offset, size: image.size() };
        // SAFETY: the buffer holds exactly the image's texels. Its history stands for the image's.
        unsafe {
            self.submit(
                &[region.using(true)],
                Label::Transfer { name: "copy", bytes: region.bytes() },
                &command,
            )
        }
    }
}

impl DynImage {
    /// [`Queue::image`], with the texels as bytes.
    pub fn new(queue: &Queue, size: [usize; 2], element: DynType, texels: &[u8]) -> Result<Self> {
        element.require_whole(texels.len())?;
        let ([width, height], count) = (size, texels.len() / element.size());
        let (device, [widest, highest]) = (queue.device(), queue.device().info().max_image);
        require_texel_count(device, "the image's width", width, widest)?;
        require_texel_count(device, "the image's height", height, highest)?;
        if width.checked_mul(height) != Some(count) {
            return Err(Error::invalid(format!(
                "an image of {width} x {height} cannot be made of {count} texels"
            )));
        }
        let storage = queue.upload(texels)?;
        let (whole, row) = (storage.region(), width * element.size());
        let rows = whole.with(Layout {
            offset: whole.layout.offset,
            width: row,
            rows: height,
            pitch: row,
        });
        let image = Texels::new(rows, element.0, Some(height))?;
        queue.load_image(&image).map(|()| Self(image))
    }

    /// [`Queue::copy_to_image`].
    pub fn copy_from(&self, queue: &Queue, from: &DynBuffer) -> Result<()> {
        from.element().require_copy_to(DynType(self.0.element))?;
        queue.replace_texels(from.region(), &self.0)
    }
}

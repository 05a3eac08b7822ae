//! A bound kernel that writes to copies of its buffers.

use std::fmt;
use std::sync::Arc;

use crate::backend::{Access, MemoryKind};
use crate::memory::{Allocation, HeldRegion, Region, Texels};
use crate::types::Element;
use crate::{BoundKernel, DataType, MatrixView, Parameter, Queue, Result, TypeLayout};

/// A [`BoundKernel`] with a copy in place of each buffer and image that it may write, for trial runs that
/// leave the caller's data alone.
///
/// ```
/// use ucl::{Sandbox, Shape};
///
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global uchar *x, uchar step) { x[get_global_id(0)] += step; }";
/// let mut add = device.program_from_text(source).build()?.kernel("add")?.bind();
/// let queue = device.queue()?;
/// let mut x = queue.upload(&[1_u8, 2])?;
/// add.set_shape(Shape::exact(2)).set_args((&mut x, 10_u8))?;
///
/// let sandbox = Sandbox::new(&queue, add)?;
/// // SAFETY: there is one item for each element.
/// unsafe { sandbox.kernel().run(&queue)? };
/// let (_, copy, _) = sandbox.outputs().next().expect("it has one");
/// assert_eq!((queue.download(&copy)?, queue.download(&x)?), (vec![11, 12], vec![1, 2]));
/// # Ok::<(), ucl::Error>(())
/// ```
pub struct Sandbox {
    kernel: BoundKernel,
    /// Whole allocations and their copies, so that views which overlap still do.
    copies: Vec<(Arc<Allocation>, Arc<Allocation>)>,
    /// The images that lie in those.
    images: Vec<Arc<Texels>>,
    /// The caller's own.
    originals: Vec<Arc<Texels>>,
    outputs: Vec<(usize, HeldRegion, Element)>,
    inputs: Vec<HeldRegion>,
}

impl Sandbox {
    /// Makes the copies. A view needs room for its whole buffer.
    pub fn new(queue: &Queue, mut kernel: BoundKernel) -> Result<Self> {
        let mut copies = Vec::<(Arc<Allocation>, _)>::new();
        let buffers =
            kernel.buffers_mut().map(|(_, held, _, write)| (held.allocation.clone(), write));
        let mut used = Vec::from_iter(buffers);
        used.extend(
            kernel.images_mut().map(|(_, it, write)| (it.memory.allocation.clone(), write)),
        );
        for &(ref allocation, write) in &used {
            if write && !copies.iter().any(|(original, _)| Arc::ptr_eq(original, allocation)) {
                let (kind, access) = (MemoryKind::Device, Access::ReadWrite);
                let copy = queue.allocate::<u8>(kind, access, allocation.bytes)?;
                if let Some(&rows) = allocation.padded_rows.get() {
                    copy.padded_rows.get_or_init(|| rows);
                }
                copies.push((allocation.clone(), copy));
            }
        }
        let copy_of = |held: &HeldRegion| {
            let (_, copy) = copies.iter().find(|it| Arc::ptr_eq(&it.0, &held.allocation))?;
            let mut layout = held.layout;
            layout.offset = layout.offset - held.allocation.margin + copy.margin;
            Some(HeldRegion { allocation: copy.clone(), layout })
        };
        let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
        for (index, held, element, write) in kernel.buffers_mut() {
            match copy_of(held) {
                Some(copy) => *held = copy,
                None => inputs.push(held.clone()),
            }
            outputs.extend(write.then(|| (index, held.clone(), element)));
        }
        let (mut images, mut originals) = (Vec::new(), Vec::new());
        for (index, texels, write) in kernel.images_mut() {
            let Some(held) = copy_of(&texels.memory) else { continue };
            let copy = Texels::new(held.region(), texels.element, texels.kind, &texels.size())?;
            outputs.extend(write.then_some((index, held, texels.element)));
            images.push(copy.clone());
            originals.push(std::mem::replace(texels, copy));
        }
        outputs.sort_by_key(|output| output.0);
        let sandbox = Self { kernel, copies, images, originals, outputs, inputs };
        sandbox.restore(queue).map(|()| sandbox)
    }

    /// The kernel, with the copies as its arguments.
    pub fn kernel(&self) -> &BoundKernel {
        &self.kernel
    }

    /// Gives the copies the contents of the caller's buffers again.
    pub fn restore(&self, queue: &Queue) -> Result<()> {
        self.originals.iter().try_for_each(|image| queue.copy_image(image, true))?;
        self.copies.iter().try_for_each(|(original, copy)| {
            queue.copy_region(Region::whole(original), Region::whole(copy))
        })?;
        self.images.iter().try_for_each(|image| queue.copy_image(image, false))
    }

    /// Makes [`Sandbox::outputs`] show what launches have written to images.
    pub fn fetch_images(&self, queue: &Queue) -> Result<()> {
        self.images.iter().try_for_each(|image| queue.copy_image(image, true))
    }

    /// Each buffer or image that the kernel may write: its position from 0, the bytes of its copy,
    /// and the type that the kernel takes them for.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, MatrixView<'_, u8>, TypeLayout)> {
        self.outputs.iter().map(|(index, held, element)| {
            let layout = match self.kernel.kernel().signature().parameters.get(*index) {
                Some(Parameter { layout: Some(layout), .. }) => layout.clone(),
                Some(Parameter { data: data @ DataType::Number { .. }, .. }) => {
                    TypeLayout::Plain(*data)
                }
                _ => element.layout().into_owned(),
            };
            (*index, MatrixView::new(held.region()), layout)
        })
    }

    /// The bytes of each buffer argument that has no copy, since the kernel cannot change it.
    pub fn inputs(&self) -> impl Iterator<Item = MatrixView<'_, u8>> {
        self.inputs.iter().map(|held| MatrixView::new(held.region()))
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sandbox").field(&self.kernel).finish()
    }
}

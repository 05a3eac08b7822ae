//! Arguments whose types are known only at run time.

use std::borrow::Cow;
use std::fmt;

use super::argument::{Pass, PassAll};
use super::{Args, Null, Passed};
use crate::memory::{HasRegion, Region, flatten};
use crate::types::{Element, Origin};
use crate::{
    Access, DataType, DynBuffer, DynImage, DynType, Error, Image, MatrixView, MatrixViewMut,
    Memory, MemoryMut, Parameter, ParameterKind, Result, Sampler, TypeLayout, View, ViewMut,
};

/// Bytes that are said to be of some type, and are checked as an argument of that type would be.
/// It is for interpreters and commands, with [`BoundKernel::add_arg`](crate::BoundKernel::add_arg).
/// A struct also needs [`DynArg::with_layout`] or [`DynArg::cast`], unless it has a [`DynType`].
///
/// ```
/// use ucl::{DynArg, Shape};
///
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let add = device.program_from_text(source).build()?.kernel("add")?;
/// let queue = device.queue()?;
/// let mut bytes = queue.zeros::<u8>(4)?;
///
/// let [x, step] = [0, 1].map(|index| add.signature().parameters[index].data);
/// let (mut view, seven) = (bytes.view_mut(), 7_i32.to_ne_bytes());
/// let args = [DynArg::view_mut(&mut view, x)?, DynArg::value(&seven, step)?];
/// // SAFETY: the one item has an element.
/// unsafe { queue.launch(&add, Shape::exact(1), &args[..])? };
/// assert_eq!(queue.download(&bytes)?, seven);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct DynArg<'a>(Passed<'a>);

impl<'a> DynArg<'a> {
    /// Each of `args`, for code that writes a kernel to suit them or adds arguments of its own.
    pub fn all(args: &'a impl Args) -> Vec<Self> {
        PassAll::to_vec(args).into_iter().map(Self).collect()
    }

    /// A number, vector or struct.
    pub fn value(bytes: &'a [u8], data: DataType) -> Result<Self> {
        Self::typed(bytes, element(data, bytes.len())?)
    }

    /// A number, vector or struct, whose type has its fields already.
    #[inline]
    pub fn typed(bytes: &'a [u8], element: DynType) -> Result<Self> {
        element.require_one(bytes)?;
        Ok(Self(Passed::Value { bytes, element: element.0 }))
    }

    /// A buffer passed by `&`.
    pub fn view(bytes: &'a View<'_, u8>, data: DataType) -> Result<Self> {
        Self::memory(bytes.region(), data, false)
    }

    /// A buffer passed by `&mut`.
    pub fn view_mut(bytes: &'a mut ViewMut<'_, u8>, data: DataType) -> Result<Self> {
        Self::memory(ViewMut::region(bytes), data, true)
    }

    /// Local memory for `len` elements.
    pub fn local(len: usize, data: DataType) -> Result<Self> {
        Ok(Self::typed_local(len, element(data, 0)?))
    }

    /// The same, of a type that has its fields already.
    pub fn typed_local(len: usize, element: DynType) -> Self {
        Self(Passed::Local { len, element: element.0 })
    }

    /// Any container passed by `&`.
    #[inline]
    pub fn input<M: Memory>(memory: &'a M) -> Self {
        let (region, element) = (memory.region(), Element::of::<M::Element>());
        Self(Passed::Memory { region, element, mutable: false })
    }

    /// Any container passed by `&mut`.
    #[inline]
    pub fn output<M: MemoryMut>(memory: &'a mut M) -> Self {
        let (region, element) = (M::region(memory), Element::of::<M::Element>());
        Self(Passed::Memory { region, element, mutable: true })
    }

    /// The same argument with the fields of its struct, which a launch needs to compare them.
    ///
    /// A kernel remembers the layouts that it has accepted, so each lives as long as the process.
    /// [`Box::leak`] one that is built at run time, once.
    pub fn with_layout(mut self, layout: &'static TypeLayout) -> Result<Self> {
        let element = self.0.element_mut().filter(|element| element.size == layout.size());
        let other_size = || {
            Error::invalid(format!(
                "the argument's type has not the {} bytes of `{layout}`",
                layout.size()
            ))
        };
        element.ok_or_else(other_size)?.origin = Origin::Described(layout);
        Ok(self)
    }

    /// The same argument as a [`Cast`](crate::Cast).
    pub fn cast(self) -> Self {
        Self(self.0.cast())
    }

    /// Whether it is a [`Cast`](crate::Cast).
    pub fn is_cast(&self) -> bool {
        self.element().is_some_and(Element::is_cast)
    }

    /// The type of a value or of a buffer's elements. That of any other argument is unknown.
    pub fn data_type(&self) -> DataType {
        self.element().map_or(DataType::Unknown, Element::data_type)
    }

    /// The fields of a value or of a buffer's elements.
    pub fn type_layout(&self) -> Option<Cow<'static, TypeLayout>> {
        self.element().map(Element::layout)
    }

    fn element(&self) -> Option<&Element> {
        match &self.0 {
            Passed::Value { element, .. } | Passed::Memory { element, .. } => Some(element),
            _ => None,
        }
    }

    /// Whether it is a buffer passed by `&mut`.
    pub fn is_mutable(&self) -> bool {
        matches!(self.0, Passed::Memory { mutable: true, .. })
    }

    /// Whether both are buffers, with a byte in common.
    #[inline]
    pub fn overlaps(&self, other: &DynArg<'_>) -> bool {
        let (Passed::Memory { region, .. }, Passed::Memory { region: other, .. }) =
            (self.0, other.0)
        else {
            return false;
        };
        region.overlaps(other)
    }

    /// If it is a buffer, its bytes as from [`Memory::flat`].
    pub fn flat(&self) -> Option<Result<View<'a, u8>>> {
        let Passed::Memory { region, .. } = self.0 else { return None };
        Some(flatten(region).map(View::new))
    }

    /// If it is a buffer passed by `&mut`, its bytes as from [`DynArg::flat`], to write.
    pub fn flat_mut(&mut self) -> Option<Result<ViewMut<'_, u8>>> {
        let Passed::Memory { region, mutable: true, .. } = self.0 else { return None };
        Some(flatten(region).map(ViewMut::new))
    }

    /// If it is a buffer, its bytes as from [`Memory::byte_rows`].
    #[inline]
    pub fn byte_rows(&self) -> Option<MatrixView<'a, u8>> {
        let Passed::Memory { region, .. } = self.0 else { return None };
        Some(MatrixView::new(region))
    }

    /// If it is a buffer passed by `&mut`, the same to write.
    pub fn byte_rows_mut(&mut self) -> Option<MatrixViewMut<'_, u8>> {
        self.byte_rows().filter(|_| self.is_mutable()).map(MatrixViewMut)
    }

    fn memory(region: Region<'a>, data: DataType, mutable: bool) -> Result<Self> {
        Ok(Self(Passed::Memory { region, element: element(data, region.bytes())?.0, mutable }))
    }
}

/// `data` as the type of whole elements that fill `bytes`.
fn element(data: DataType, bytes: usize) -> Result<DynType> {
    let element = Element::from_data_type(data)
        .map(DynType)
        .ok_or_else(|| Error::invalid("an argument's type needs a size"))?;
    element.require_whole(bytes).map(|()| element)
}

impl DynBuffer {
    /// As the argument for a kernel's `parameter`, in a language that has no `&mut`: it is passed so
    /// unless the signature or the memory's hint rules a write out.
    #[inline]
    pub fn arg_for(&self, parameter: Option<&Parameter>) -> DynArg<'_> {
        let is_input = parameter
            .is_some_and(|it| it.read_only == Some(true) || it.kind == ParameterKind::Constant);
        let (region, element) = (self.region(), self.element().0);
        let mutable = !is_input && region.allocation.block.access != Access::ReadOnly;
        DynArg(Passed::Memory { region, element, mutable })
    }

    /// As an argument passed by `&`.
    #[inline]
    pub fn arg(&self) -> DynArg<'_> {
        DynArg(Passed::Memory { region: self.region(), element: self.element().0, mutable: false })
    }

    /// As an argument passed by `&mut`, such as an algorithm's output.
    #[inline]
    pub fn arg_mut(&self) -> DynArg<'_> {
        DynArg(Passed::Memory { region: self.region(), element: self.element().0, mutable: true })
    }
}

impl DynImage {
    /// As an argument passed by `&`.
    pub fn arg(&self) -> DynArg<'_> {
        DynArg(Passed::Image { texels: &self.0, mutable: false, sampler: None })
    }

    /// As an argument passed by `&mut`, which in CUDA C++ is a surface object.
    pub fn arg_mut(&self) -> DynArg<'_> {
        DynArg(Passed::Image { texels: &self.0, mutable: true, sampler: None })
    }

    /// As the argument for a kernel's `parameter`: by `&mut` if that is an image that it may write.
    pub fn arg_for(&self, parameter: Option<&Parameter>) -> DynArg<'_> {
        let is_output =
            |it: &Parameter| it.kind.image_axes().is_some() && it.read_only == Some(false);
        if parameter.is_some_and(is_output) { self.arg_mut() } else { self.arg() }
    }

    /// [`Image::sampled`].
    pub fn sampled(&self, sampler: Sampler) -> DynArg<'_> {
        DynArg(Passed::Image { texels: &self.0, mutable: false, sampler: Some(sampler) })
    }
}

impl<T> Image<T> {
    /// As a `cudaTextureObject_t` that reads through `sampler`. `&image` reads the nearest texel, and
    /// outside the image the nearest on the edge.
    pub fn sampled(&self, sampler: Sampler) -> DynArg<'_> {
        DynArg(Passed::Image { texels: &self.0, mutable: false, sampler: Some(sampler) })
    }
}

impl From<Null> for DynArg<'_> {
    fn from(_: Null) -> Self {
        Self(Passed::Null)
    }
}

impl From<Sampler> for DynArg<'_> {
    fn from(sampler: Sampler) -> Self {
        Self(Passed::Sampler(sampler))
    }
}

impl Pass for DynArg<'_> {
    #[inline]
    fn pass(&self) -> Passed<'_> {
        self.0
    }
}

impl fmt::Debug for DynArg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynArg").finish_non_exhaustive()
    }
}

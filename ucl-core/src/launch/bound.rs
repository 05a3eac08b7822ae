//! A kernel that remembers its arguments and shape.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Arg, Args, Pass, PassAll, Passed, Shape};
use crate::memory::{HeldRegion, Texels};
use crate::types::Element;
use crate::{Error, ErrorKind, Kernel, Result, Sampler};

/// A kernel with arguments and a shape, set one by one and kept between runs.
///
/// It keeps its buffers alive without borrowing them. If one is resized, it fails as stale until
/// that argument is set again.
///
/// ```
/// use ucl::Shape;
///
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let add = device.program_from_text(source).build()?.kernel("add")?;
/// let queue = device.queue()?;
/// let mut x = queue.zeros::<i32>(2)?;
///
/// let mut bound = add.bind();
/// bound.set_shape(Shape::exact(2)).add_arg(&mut x)?.add_arg(0)?;
/// for step in [1, 20] {
///     // SAFETY: there is one item for each element.
///     unsafe { bound.set_arg(1, step)?.run(&queue)? };
/// }
/// assert_eq!(queue.download(&x)?, [21, 21]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct BoundKernel {
    kernel: Kernel,
    shape: Option<Shape>,
    arguments: Vec<Held>,
}

#[derive(Clone)]
enum Held {
    Value { bytes: SmallVec<[u8; 16]>, element: Element },
    Memory { region: HeldRegion, element: Element, mutable: bool },
    Null,
    Local { len: usize, element: Element },
    Image { texels: Arc<Texels>, mutable: bool, sampler: Option<Sampler> },
    Sampler(Sampler),
}

impl Held {
    fn new(passed: &Passed<'_>) -> Self {
        match *passed {
            Passed::Value { bytes, element } => Self::Value { bytes: bytes.into(), element },
            Passed::Memory { region, element, mutable } => {
                Self::Memory { region: region.to_held(), element, mutable }
            }
            Passed::Null => Self::Null,
            Passed::Local { len, element } => Self::Local { len, element },
            Passed::Image { texels, mutable, sampler } => {
                Self::Image { texels: texels.clone(), mutable, sampler }
            }
            Passed::Sampler(sampler) => Self::Sampler(sampler),
        }
    }
}

impl Pass for Held {
    #[inline]
    fn pass(&self) -> Passed<'_> {
        match *self {
            Self::Value { ref bytes, element } => Passed::Value { bytes, element },
            Self::Memory { ref region, element, mutable } => {
                Passed::Memory { region: region.region(), element, mutable }
            }
            Self::Null => Passed::Null,
            Self::Local { len, element } => Passed::Local { len, element },
            Self::Image { ref texels, mutable, sampler } => {
                Passed::Image { texels, mutable, sampler }
            }
            Self::Sampler(sampler) => Passed::Sampler(sampler),
        }
    }
}

impl Kernel {
    /// This kernel with no arguments and no shape yet.
    pub fn bind(&self) -> BoundKernel {
        BoundKernel { kernel: self.clone(), shape: None, arguments: Vec::new() }
    }
}

impl BoundKernel {
    /// Takes all arguments at once. They are checked with the shape, later.
    pub(crate) fn unchecked(kernel: &Kernel, shape: Shape, args: impl Args) -> Self {
        Self {
            kernel: kernel.clone(),
            shape: Some(shape),
            arguments: PassAll::to_vec(&args).iter().map(Held::new).collect(),
        }
    }

    /// The kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The shape, once it is set.
    pub fn shape(&self) -> Option<Shape> {
        self.shape
    }

    /// How many arguments it has so far.
    pub fn arg_count(&self) -> usize {
        self.arguments.len()
    }

    /// Checks and appends an argument.
    pub fn add_arg(&mut self, arg: impl Arg) -> Result<&mut Self> {
        let held = self.hold(self.arguments.len(), &arg.pass())?;
        self.arguments.push(held);
        Ok(self)
    }

    /// Checks an argument, and replaces the one at `index`, which counts from 0.
    pub fn set_arg(&mut self, index: usize, arg: impl Arg) -> Result<&mut Self> {
        let added = self.arguments.len();
        if index >= added {
            let message = format!(
                "cannot set the argument at index {index}, because only {added} were added"
            );
            return Err(Error::new(ErrorKind::Argument, message).about(self.kernel.subject()));
        }
        self.arguments[index] = self.hold(index, &arg.pass())?;
        Ok(self)
    }

    /// Checks a tuple of arguments, and replaces all with them. After an error nothing has changed.
    pub fn set_args(&mut self, args: impl Args) -> Result<&mut Self> {
        let mut held = Vec::with_capacity(args.count());
        args.pass_each(|index, arg| self.hold(index, &arg.pass()).map(|it| held.push(it)))?;
        self.arguments = held;
        Ok(self)
    }

    /// Removes all arguments.
    pub fn clear_args(&mut self) -> &mut Self {
        self.arguments.clear();
        self
    }

    /// Sets the shape, which is checked when it runs.
    pub fn set_shape(&mut self, shape: Shape) -> &mut Self {
        self.shape = Some(shape);
        self
    }

    #[inline]
    pub(crate) fn require_shape(&self) -> Result<Shape> {
        self.shape.ok_or_else(|| {
            Error::new(ErrorKind::Shape, "it has no shape; call `set_shape` first")
                .about(self.kernel.subject())
        })
    }

    pub(crate) fn arguments(&self) -> impl Args {
        &self.arguments[..]
    }

    /// Each buffer argument with its position and element type, and whether the kernel may write it.
    pub(crate) fn buffers_mut(
        &mut self,
    ) -> impl Iterator<Item = (usize, &mut HeldRegion, Element, bool)> {
        let parameters = &self.kernel.signature().parameters;
        self.arguments.iter_mut().enumerate().filter_map(|(index, held)| {
            let write = held.pass().memory(parameters.get(index))?.1;
            let Held::Memory { region, element, .. } = held else { return None };
            Some((index, region, *element, write))
        })
    }

    /// Each image argument with its position, and whether the kernel may write it.
    pub(crate) fn images_mut(&mut self) -> impl Iterator<Item = (usize, &mut Arc<Texels>, bool)> {
        self.arguments.iter_mut().enumerate().filter_map(|(index, held)| match held {
            Held::Image { texels, mutable, .. } => Some((index, texels, *mutable)),
            _ => None,
        })
    }

    fn hold(&self, index: usize, passed: &Passed<'_>) -> Result<Held> {
        self.kernel
            .check_argument(index, passed)
            .map_err(|error| error.about(self.kernel.subject()))?;
        Ok(Held::new(passed))
    }
}

impl fmt::Debug for BoundKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoundKernel")
            .field("kernel", &self.kernel)
            .field("shape", &self.shape)
            .field("arguments", &self.arguments.len())
            .finish()
    }
}

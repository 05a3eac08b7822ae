//! What can be passed to a kernel.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use crate::memory::location::Location;
use crate::memory::{HasRegion, Region, Texels};
use crate::types::{Element, Origin};
use crate::{
    Buffer, Cast, Image, Matrix, MatrixView, MatrixViewMut, Result, Sampler, Texture, View, ViewMut,
};

/// An argument with its type erased.
#[derive(Clone, Copy)]
pub enum Passed<'a> {
    Value {
        bytes: &'a [u8],
        element: Element,
    },
    Memory {
        region: Region<'a>,
        element: Element,
        mutable: bool,
    },
    Null,
    Local {
        len: usize,
        element: Element,
    },
    /// A `sampler` is that of CUDA's texture object.
    Image {
        texels: &'a Arc<Texels>,
        mutable: bool,
        sampler: Option<Sampler>,
    },
    Sampler(Sampler),
}

impl Passed<'_> {
    #[inline]
    pub(super) fn element_mut(&mut self) -> Option<&mut Element> {
        match self {
            Self::Value { element, .. }
            | Self::Memory { element, .. }
            | Self::Local { element, .. } => Some(element),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn cast(mut self) -> Self {
        if let Some(element) = self.element_mut() {
            element.origin = Origin::Cast;
        }
        self
    }
}

mod sealed {
    use super::Passed;
    use crate::Result;

    pub trait Pass {
        fn pass(&self) -> Passed<'_>;
    }

    pub trait PassAll {
        fn count(&self) -> usize;

        /// Calls `take` with each and its position. For a tuple there is no loop, so that what the
        /// types tell costs nothing.
        fn pass_each<'a>(
            &'a self,
            take: impl FnMut(usize, &'a dyn Pass) -> Result<()>,
        ) -> Result<()>;

        #[inline(never)]
        fn to_vec(&self) -> Vec<Passed<'_>> {
            let mut all = Vec::with_capacity(self.count());
            let _ = self.pass_each(|_, arg| {
                all.push(arg.pass());
                Ok(())
            });
            all
        }
    }
}

pub(crate) use sealed::{Pass, PassAll};

/// One argument of a kernel.
///
/// | Parameter | Argument |
/// |---|---|
/// | a number, vector or struct | a [`Pod`] value with the same numbers in the same places |
/// | a `__global` or `__constant` pointer | `&` or `&mut` to a buffer, matrix, view or mirrored array; a view; [`Null`] |
/// | a `__local` pointer | [`Local`] |
/// | an image or sampler | `&` or `&mut` to a [`Texture`] or an [`Image`]; [`Sampler`] |
/// | one of another type than the argument's | [`Cast`] |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass a buffer as `&buffer` or `&mut buffer`, upload a slice first, and derive `ucl::Pod` for a struct"
)]
pub trait Arg: Pass {}

impl<A: Pass> Arg for A {}

/// All arguments of a kernel: a tuple of up to 32 [`Arg`]s, or a slice of one
/// kind, such as [`DynArg`](crate::DynArg). Write a single one as `(arg,)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of kernel arguments",
    note = "write a single argument as `(arg,)`; for more than 32, use `Kernel::bind`"
)]
pub trait Args: PassAll {}

impl<A: PassAll> Args for A {}

/// A null pointer.
#[derive(Clone, Copy, Debug)]
pub struct Null;

impl<A: Arg> Pass for Cast<A> {
    #[inline]
    fn pass(&self) -> Passed<'_> {
        self.0.pass().cast()
    }
}

/// Dynamic local memory for each block.
///
/// It is the argument for a `__local` pointer. For a CUDA C++ or PTX kernel, one after the last
/// parameter sizes `extern __shared__`.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    len: usize,
    marker: PhantomData<fn() -> T>,
}

impl<T: Pod> Local<T> {
    /// Room for `len` elements.
    pub fn new(len: usize) -> Self {
        Self { len, marker: PhantomData }
    }
}

impl<T: Pod> Pass for T {
    #[inline]
    fn pass(&self) -> Passed<'_> {
        Passed::Value { bytes: bytemuck::bytes_of(self), element: Element::of::<T>() }
    }
}

impl Pass for Null {
    fn pass(&self) -> Passed<'_> {
        Passed::Null
    }
}

impl<T: Pod> Pass for Local<T> {
    fn pass(&self) -> Passed<'_> {
        Passed::Local { len: self.len, element: Element::of::<T>() }
    }
}

macro_rules! pass_image {
    ($($mutable:literal for $image:ty),*) => {$(
        impl<T> Pass for $image {
            fn pass(&self) -> Passed<'_> {
                Passed::Image { texels: &self.0, mutable: $mutable, sampler: None }
            }
        }
    )*};
}

pass_image!(false for &Texture<T>, false for &Image<T>, true for &mut Texture<T>, true for &mut Image<T>);

impl Pass for Sampler {
    fn pass(&self) -> Passed<'_> {
        Passed::Sampler(*self)
    }
}

macro_rules! pass_memory {
    ($mutable:literal for $([$($generics:tt)*] $memory:ty),* $(,)?) => {$(
        impl<T: Pod, $($generics)*> $crate::launch::Pass for $memory {
            #[inline]
            fn pass(&self) -> $crate::launch::Passed<'_> {
                let (region, element) = (self.region(), $crate::types::Element::of::<T>());
                $crate::launch::Passed::Memory { region, element, mutable: $mutable }
            }
        }
    )*};
}

pub(crate) use pass_memory;

pass_memory!(false for
    [L: Location] &Buffer<T, L>, [L: Location] &Matrix<T, L>,
    [] View<'_, T>, [] &View<'_, T>, [] &ViewMut<'_, T>,
    [] MatrixView<'_, T>, [] &MatrixView<'_, T>, [] &MatrixViewMut<'_, T>,
);
pass_memory!(true for
    [L: Location] &mut Buffer<T, L>, [L: Location] &mut Matrix<T, L>,
    [] ViewMut<'_, T>, [] &mut ViewMut<'_, T>, [] MatrixViewMut<'_, T>, [] &mut MatrixViewMut<'_, T>,
);

impl<A: Arg> PassAll for &[A] {
    fn count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn pass_each<'a>(
        &'a self,
        mut take: impl FnMut(usize, &'a dyn Pass) -> Result<()>,
    ) -> Result<()> {
        self.iter().enumerate().try_for_each(|(index, arg)| take(index, arg))
    }
}

macro_rules! pass_tuple {
    ($($arg:ident)*) => {
        #[allow(non_snake_case, reason = "each value is named after its type")]
        #[allow(unused_mut, unused_variables, unused_assignments, reason = "a tuple ends")]
        impl<$($arg: Arg),*> PassAll for ($($arg,)*) {
            #[inline(always)]
            fn count(&self) -> usize {
                <[&str]>::len(&[$(stringify!($arg)),*])
            }

            #[inline(always)]
            fn pass_each<'a>(
                &'a self,
                mut take: impl FnMut(usize, &'a dyn Pass) -> Result<()>,
            ) -> Result<()> {
                let (($($arg,)*), mut index) = (self, 0);
                $(take(index, $arg)?; index += 1;)*
                Ok(())
            }
        }
    };
}

macro_rules! pass_tuples {
    () => { pass_tuple!(); };
    ($first:ident $($rest:ident)*) => {
        pass_tuple!($first $($rest)*);
        pass_tuples!($($rest)*);
    };
}

pass_tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A1 B1 C1 D1 E1 F1);

//! The arguments and shape of a launch.

use std::ffi::c_void;

use smallvec::SmallVec;
use ucl::{Addressing, DynArg, Kernel, Null, Result, Sampler, Shape};

use crate::buffer::ucl_buffer;
use crate::crossing::{flags, read_struct, read_structs, span};
use crate::handle::get;
use crate::image::ucl_image;
use crate::status::invalid;
use crate::types::{type_of, ucl_type};

/// A kind of argument: a value of `element`, of up to 8 bytes, in the first bytes of `bits`.
pub const UCL_ARG_NUMBER: u32 = 1;
/// A number, vector or struct of `element` at `pointer`. It is read by the call that takes it.
pub const UCL_ARG_VALUE: u32 = 2;
/// The ucl_buffer in `pointer`. A kernel counts as writing it unless its parameter is `const`.
pub const UCL_ARG_BUFFER: u32 = 3;
/// The ucl_buffer in `pointer`, which an algorithm's code may assign to.
pub const UCL_ARG_OUTPUT: u32 = 4;
/// A null pointer.
pub const UCL_ARG_NULL: u32 = 5;
/// Local memory for `bits` elements. After the last argument of CUDA C++ or PTX, it sizes
/// `extern __shared__`.
pub const UCL_ARG_LOCAL: u32 = 6;
/// The ucl_image in `pointer`.
pub const UCL_ARG_IMAGE: u32 = 7;
/// A `sampler_t`, with UCL_SAMPLER_ flags in `bits`. With none, it reads the nearest texel, and
/// outside the image the nearest on the edge.
pub const UCL_ARG_SAMPLER: u32 = 8;
/// Added to a kind: the kernel reads the bytes as its own type, and only sizes are compared.
pub const UCL_ARG_CAST: u32 = 256;

/// A flag of a sampler: blend the four nearest texels.
pub const UCL_SAMPLER_LINEAR: u32 = 1;
/// Coordinates run from 0 to 1.
pub const UCL_SAMPLER_NORMALIZED: u32 = 2;
/// Outside the image is zero.
pub const UCL_SAMPLER_BORDER: u32 = 4;
/// Or the image again, which needs normalised coordinates.
pub const UCL_SAMPLER_REPEAT: u32 = 8;
/// Or the image mirrored, which needs them too.
pub const UCL_SAMPLER_MIRROR: u32 = 16;

/// One argument, with its type. ucl_float, ucl_memory, UCL_ARG and the like make one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_arg {
    /// sizeof(ucl_arg)
    pub size: usize,
    /// A UCL_ARG_ constant, which says what the other fields mean.
    pub kind: u32,
    /// The type of a value or of local memory.
    pub element: ucl_type,
    /// The address of a value, or a handle.
    pub pointer: *const c_void,
    /// A number, a count or flags.
    pub bits: u64,
}

/// How a shape counts: at least so many items, in whole blocks. The kernel guards its tail.
pub const UCL_SHAPE_COVERING: u32 = 0;
/// Exactly so many items, which the block has to divide.
pub const UCL_SHAPE_EXACT: u32 = 1;
/// So many blocks, as in CUDA.
pub const UCL_SHAPE_GRID: u32 = 2;

/// The items of a launch. One of no items does nothing. ucl_covering and the like make one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_shape {
    /// sizeof(ucl_shape)
    pub size: usize,
    /// A UCL_SHAPE_ constant.
    pub counting: u32,
    /// 1, 2 or 3.
    pub dimensions: u32,
    /// The items or blocks in each of those. The first varies fastest.
    pub extent: [usize; 3],
    /// The items of a block; a 0 after the first means 1. All zeros leave it to the kernel's
    /// `reqd_work_group_size` or to ucl, which does not choose if the result could depend on it.
    pub block: [usize; 3],
}

/// Whether `pointer` is to a struct of this very header, which needs no copy.
#[inline(always)]
unsafe fn is_current<T>(pointer: *const T) -> bool {
    pointer.cast::<usize>().as_ref() == Some(&size_of::<T>())
}

#[inline(always)]
pub(crate) unsafe fn shape_at(shape: *const ucl_shape) -> Result<Shape> {
    let ucl_shape { counting, dimensions, extent: [x, y, z], block, .. } =
        if is_current(shape) { *shape } else { read_struct(shape)? };
    macro_rules! counted {
        ($extent:expr) => {
            match counting {
                UCL_SHAPE_COVERING => Shape::covering($extent),
                UCL_SHAPE_EXACT => Shape::exact($extent),
                UCL_SHAPE_GRID => Shape::grid($extent),
                _ => return Err(no_such(counting, "UCL_SHAPE_ constant")),
            }
        };
    }
    let shape = match dimensions {
        1 => counted!(x),
        2 => counted!([x, y]),
        3 => counted!([x, y, z]),
        _ => return Err(no_such(dimensions, "number of dimensions; a shape has 1 to 3")),
    };
    Ok(match block {
        [0, 0, 0] => shape,
        [x, 0 | 1, 0 | 1] => shape.block(x),
        [x, y, 0 | 1] => shape.block([x, y]),
        [x, y, z] => shape.block([x, y.max(1), z]),
    })
}

#[cold]
fn no_such(number: u32, what: &str) -> ucl::Error {
    invalid(format!("{number} is no {what}"))
}

fn sampler(bits: u64) -> Result<Sampler> {
    let outside = UCL_SAMPLER_BORDER | UCL_SAMPLER_REPEAT | UCL_SAMPLER_MIRROR;
    let bits = bits.try_into().unwrap_or(u32::MAX);
    let has = flags(bits, UCL_SAMPLER_LINEAR | UCL_SAMPLER_NORMALIZED | outside)?;
    let addressing = match bits & outside {
        0 => Addressing::ClampToEdge,
        UCL_SAMPLER_BORDER => Addressing::Border,
        UCL_SAMPLER_REPEAT => Addressing::Repeat,
        UCL_SAMPLER_MIRROR => Addressing::Mirror,
        _ => return Err(invalid("a sampler takes one of BORDER, REPEAT and MIRROR")),
    };
    let filter = if has(UCL_SAMPLER_LINEAR) { Sampler::linear } else { Sampler::nearest };
    Ok(if has(UCL_SAMPLER_NORMALIZED) {
        filter(addressing).normalized()
    } else {
        filter(addressing)
    })
}

impl ucl_arg {
    #[inline(always)]
    pub(crate) unsafe fn to_dynamic(
        &self,
        kernel: Option<&Kernel>,
        index: usize,
    ) -> Result<DynArg<'_>> {
        let arg = match self.kind & !UCL_ARG_CAST {
            UCL_ARG_NUMBER => {
                let (ty, bits) = (type_of(self.element)?, ucl::bytemuck::bytes_of(&self.bits));
                DynArg::typed(bits.get(..ty.size()).unwrap_or(bits), ty)?
            }
            UCL_ARG_VALUE => {
                let ty = type_of(self.element)?;
                DynArg::typed(&*span(self.pointer, 1, ty.size(), "the value")?, ty)?
            }
            UCL_ARG_BUFFER => {
                let buffer = &get(self.pointer.cast::<ucl_buffer>())?.0;
                kernel
                    .map_or(buffer.arg(), |it| buffer.arg_for(it.signature().parameters.get(index)))
            }
            UCL_ARG_OUTPUT => get(self.pointer.cast::<ucl_buffer>())?.0.arg_mut(),
            UCL_ARG_NULL => Null.into(),
            UCL_ARG_LOCAL => DynArg::typed_local(self.bits as usize, type_of(self.element)?),
            UCL_ARG_IMAGE => get(self.pointer.cast::<ucl_image>())?.0.arg(),
            UCL_ARG_SAMPLER => sampler(self.bits)?.into(),
            _ => return Err(no_such(self.kind, "UCL_ARG_ constant")),
        };
        Ok(if self.kind & UCL_ARG_CAST == 0 { arg } else { arg.cast() })
    }
}

/// Calls `work` with the `count` arguments at `first`, which are for a kernel or else an algorithm.
#[inline(always)]
pub(crate) unsafe fn with_args<R>(
    kernel: Option<&Kernel>,
    first: *const ucl_arg,
    count: usize,
    work: impl FnOnce(&[DynArg<'_>]) -> Result<R>,
) -> Result<R> {
    let copied;
    let given = if count > 0 && is_current(first) {
        std::slice::from_raw_parts(first, count)
    } else {
        copied = read_structs(first, count)?;
        &copied[..]
    };
    let mut args = SmallVec::<[DynArg<'_>; 32]>::new();
    for (index, arg) in given.iter().enumerate() {
        args.push(arg.to_dynamic(kernel, index).map_err(|error| about_argument(error, index))?);
    }
    work(&args)
}

#[cold]
fn about_argument(error: ucl::Error, index: usize) -> ucl::Error {
    error.about(format!("argument {}", index + 1))
}

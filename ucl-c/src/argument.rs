//! The arguments and shape of a launch.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use ucl::{Addressing, DynArg, Kernel, Null, Parameter, Result, Sampler, Shape};

use crate::buffer::ucl_buffer;
use crate::crossing::{flags, read_struct, read_structs, span};
use crate::handle::get;
use crate::image::ucl_image;
use crate::status::invalid;
use crate::types::{scalar_type, type_of, ucl_type};

/// A launch with no more arguments allocates nothing here.
const ARGS_ON_STACK: usize = 32;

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
/// The ucl_image in `pointer`. As a `cudaTextureObject_t`, it reads through the UCL_SAMPLER_ flags in
/// `bits`.
pub const UCL_ARG_IMAGE: u32 = 7;
/// A `sampler_t`, with UCL_SAMPLER_ flags in `bits`. With none, it reads the nearest texel, and
/// outside the image the nearest on the edge.
pub const UCL_ARG_SAMPLER: u32 = 8;
/// The ucl_image in `pointer`, as a `cudaSurfaceObject_t`.
pub const UCL_ARG_SURFACE: u32 = 9;
/// Added to a kind: the kernel reads the bytes as its own type, and only sizes are compared.
pub const UCL_ARG_CAST: u32 = 256;

/// A flag of a sampler: blend the nearest texels.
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
    /// The global id of the first item.
    pub offset: [usize; 3],
}

/// Whether `pointer` is to a struct of this very header, which needs no copy.
#[inline(always)]
unsafe fn is_current<T>(pointer: *const T) -> bool {
    pointer.cast::<usize>().as_ref() == Some(&size_of::<T>())
}

#[inline(always)]
pub(crate) unsafe fn shape_at(shape: *const ucl_shape) -> Result<Shape> {
    let ucl_shape { counting, dimensions, extent: [x, y, z], block, offset, .. } =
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
    let shape = shape.offset(offset);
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
    /// As the argument at `index` of a kernel, or else of an algorithm.
    pub(crate) unsafe fn as_dynamic(
        &self,
        kernel: Option<&Kernel>,
        index: usize,
    ) -> Result<DynArg<'_>> {
        let mut place = MaybeUninit::uninit();
        self.store(parameters_of(kernel), index, &mut place).map(|()| place.assume_init())
    }

    /// Each kind is written in place, since copying the result would cost more than making it.
    #[inline(always)]
    unsafe fn store<'a>(
        &'a self,
        parameters: Option<&[Parameter]>,
        index: usize,
        place: &mut MaybeUninit<DynArg<'a>>,
    ) -> Result<()> {
        let kind = self.kind & !UCL_ARG_CAST;
        let arg = if let (UCL_ARG_BUFFER, Some(parameters)) = (kind, parameters) {
            place.write(get(self.pointer.cast::<ucl_buffer>())?.0.arg_for(parameters.get(index)))
        } else if let (UCL_ARG_NUMBER | UCL_ARG_VALUE, Some(&ty)) =
            (kind, scalar_type(self.element))
            && let start =
                if kind == UCL_ARG_VALUE { self.pointer } else { (&raw const self.bits).cast() }
            && !start.is_null()
        {
            place.write(DynArg::typed(std::slice::from_raw_parts(start.cast(), ty.size()), ty)?)
        } else {
            place.write(self.of_any_kind(kind, parameters.and_then(|all| all.get(index)))?)
        };
        if kind != self.kind {
            *arg = arg.cast();
        }
        Ok(())
    }

    #[inline(never)]
    unsafe fn of_any_kind(&self, kind: u32, parameter: Option<&Parameter>) -> Result<DynArg<'_>> {
        Ok(match kind {
            UCL_ARG_NUMBER => {
                let (ty, bits) = (type_of(self.element)?, ucl::bytemuck::bytes_of(&self.bits));
                DynArg::typed(bits.get(..ty.size()).unwrap_or(bits), ty)?
            }
            UCL_ARG_VALUE => {
                let ty = type_of(self.element)?;
                DynArg::typed(&*span(self.pointer, 1, ty.size(), "the value")?, ty)?
            }
            UCL_ARG_BUFFER => get(self.pointer.cast::<ucl_buffer>())?.0.arg(),
            UCL_ARG_OUTPUT => get(self.pointer.cast::<ucl_buffer>())?.0.arg_mut(),
            UCL_ARG_NULL => Null.into(),
            UCL_ARG_LOCAL => DynArg::typed_local(self.bits as usize, type_of(self.element)?),
            UCL_ARG_IMAGE => match &get(self.pointer.cast::<ucl_image>())?.0 {
                image if self.bits == 0 => image.arg_for(parameter),
                image => image.sampled(sampler(self.bits)?),
            },
            UCL_ARG_SURFACE => get(self.pointer.cast::<ucl_image>())?.0.arg_mut(),
            UCL_ARG_SAMPLER => sampler(self.bits)?.into(),
            _ => return Err(no_such(self.kind, "UCL_ARG_ constant")),
        })
    }
}

#[inline(always)]
fn parameters_of(kernel: Option<&Kernel>) -> Option<&[Parameter]> {
    kernel.map(|kernel| &kernel.signature().parameters[..])
}

/// Calls `work` with the `count` arguments at `first`, which are for a kernel or else an algorithm.
#[inline(always)]
pub(crate) unsafe fn with_args<R>(
    kernel: Option<&Kernel>,
    first: *const ucl_arg,
    count: usize,
    work: impl FnOnce(&[DynArg<'_>]) -> Result<R>,
) -> Result<R> {
    let (copied, mut on_heap, mut on_stack);
    let (given, room) = if (1..=ARGS_ON_STACK).contains(&count) && is_current(first) {
        on_stack = [const { MaybeUninit::uninit() }; ARGS_ON_STACK];
        (std::slice::from_raw_parts(first, count), &mut on_stack[..count])
    } else {
        copied = read_structs(first, count)?;
        on_heap = Box::new_uninit_slice(count);
        (&copied[..], &mut on_heap[..])
    };
    let parameters = parameters_of(kernel);
    for (index, (arg, place)) in given.iter().zip(&mut *room).enumerate() {
        arg.store(parameters, index, place).map_err(|error| about_argument(error, index))?;
    }
    // SAFETY: the loop has written each.
    work(unsafe { std::slice::from_raw_parts(room.as_ptr().cast(), count) })
}

#[cold]
fn about_argument(error: ucl::Error, index: usize) -> ucl::Error {
    error.about(format!("argument {}", index + 1))
}

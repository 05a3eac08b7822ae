//! Launching kernels, at once or bound.

use std::sync::Mutex;

use ucl::{BoundKernel, Kernel, Submit};

use crate::argument::{shape_at, ucl_arg, ucl_shape, with_args};
use crate::crossing::read_struct;
use crate::exclusive::exclusive;
use crate::handle::{Kind, Object, get, make};
use crate::program::ucl_kernel;
use crate::status::{call, ucl_status};
use crate::target::{submit, ucl_target};

/// A kernel with arguments and a shape that it keeps between runs. It holds each value as it was
/// when it was given, and keeps its buffers alive.
pub struct ucl_bound {
    bound: Mutex<BoundKernel>,
    kernel: Kernel,
}

impl Object for ucl_bound {
    const KIND: Kind = Kind::Bound;
}

/// Checks the arguments against the kernel's signature and the shape against its limits, and
/// submits it. It does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_launch(
    target: *mut ucl_target,
    kernel: *mut ucl_kernel,
    shape: *const ucl_shape,
    args: *const ucl_arg,
    count: usize,
) -> ucl_status {
    call(|| {
        let (kernel, shape) = (&get(kernel)?.kernel, shape_at(shape)?);
        with_args(Some(kernel), args, count, |args| {
            submit!(target, |on| Submit::launch(on, kernel, shape, args))
        })
    })
}

/// The kernel with no arguments and no shape yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_bind(
    kernel: *mut ucl_kernel,
    bound: Option<&mut *mut ucl_bound>,
) -> ucl_status {
    make(bound, || {
        let kernel = get(kernel)?.kernel.clone();
        Ok(ucl_bound { bound: kernel.bind().into(), kernel })
    })
}

/// Checks arguments, and replaces all with them. They may be too few as yet, or none. After an
/// error nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_bound_set_args(
    bound: *mut ucl_bound,
    args: *const ucl_arg,
    count: usize,
) -> ucl_status {
    call(|| {
        let ucl_bound { bound, kernel } = get(bound)?;
        with_args(Some(kernel), args, count, |args| exclusive(bound)?.set_args(args).map(drop))
    })
}

/// Checks an argument, and appends it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_bound_add_arg(
    bound: *mut ucl_bound,
    arg: *const ucl_arg,
) -> ucl_status {
    call(|| {
        let (ucl_bound { bound, kernel }, arg) = (get(bound)?, read_struct(arg)?);
        let mut bound = exclusive(bound)?;
        let index = bound.arg_count();
        bound.add_arg(arg.as_dynamic(Some(kernel), index)?).map(drop)
    })
}

/// Checks an argument, and replaces the one at `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_bound_set_arg(
    bound: *mut ucl_bound,
    index: usize,
    arg: *const ucl_arg,
) -> ucl_status {
    call(|| {
        let (ucl_bound { bound, kernel }, arg) = (get(bound)?, read_struct(arg)?);
        exclusive(bound)?.set_arg(index, arg.as_dynamic(Some(kernel), index)?).map(drop)
    })
}

/// Sets the shape, which is checked when it runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_bound_set_shape(
    bound: *mut ucl_bound,
    shape: *const ucl_shape,
) -> ucl_status {
    call(|| {
        exclusive(&get(bound)?.bound)?.set_shape(shape_at(shape)?);
        Ok(())
    })
}

/// Launches it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_bound_run(
    target: *mut ucl_target,
    bound: *mut ucl_bound,
) -> ucl_status {
    call(|| {
        let bound = exclusive(&get(bound)?.bound)?;
        submit!(target, |on| Submit::launch_bound(on, &bound))
    })
}

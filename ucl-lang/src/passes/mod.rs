//! The passes from tree to tree, and which dialect gets which.

mod addresses;
mod axes;
mod bounds;
mod calls;
mod carriers;
mod cuda_meaning;
mod divisors;
mod emulation;
mod fold;
mod fuse;
mod gotos;
mod halves;
mod images;
mod inline;
mod jumps;
mod lacks;
mod large_local;
mod local_atomics;
mod modes;
mod narrow;
mod order;
mod outline;
mod parameters;
mod private;
mod quotients;
mod regions;
mod returns;
mod shadow;
mod spaces;
mod statics;
mod sub_groups;
mod sums;
mod uneven_loops;
mod uniformity;
mod unions;
mod unset;
mod uses;
mod volatile;
mod warps;

use crate::error::Result;
use crate::input::{FP16, FP64};
use crate::report::Report;
use crate::tree::Module;
use crate::{Checking, Checks, Dialect, Driver, Options, Target};

pub(crate) fn run(
    module: &mut Module<'_>,
    options: &Options,
    target: &Target,
    report: &mut Report,
) -> Result<Option<Checks>> {
    if module.has_generic_pointers {
        spaces::settle(module, report)?;
    }
    calls::follow(module, report)?;
    statics::hand_down(module, report)?;
    unset::warn(module, report)?;
    images::follow(module, report)?;
    let (mut asserts, mut with_warps) = (false, Vec::new());
    if module.is_cuda {
        asserts = cuda_meaning::apply(module, target);
        carriers::wrap_parameters(module);
        if !target.is_nvidia_opencl() {
            with_warps = warps::lower(module, report)?;
        }
    }
    order::as_the_language_says(module);
    module.has_native_half = target.dialect == Dialect::OpenCl && target.has(FP16);
    if !module.has_native_half {
        halves::emulate(module, target);
    }
    fuse::products(module, options, target.dialect);
    if !target.rounds_division && target.has(FP64) && options.divides_exactly(module.is_cuda) {
        quotients::round_correctly(module);
    }
    for kernel in with_warps {
        returns::converge(module, kernel, target, report)?;
    }
    let is_watched = options.checking == Checking::All && target.dialect == Dialect::Host;
    let waits = is_watched.then(|| shadow::watch_waits(module, report));
    sub_groups::lower(module, target, report)?;
    if target.dialect == Dialect::OpenCl {
        lacks::refuse(module, target, report)?;
        emulation::check(module, report)?;
        if target.driver == Driver::PoclCpu {
            uneven_loops::even_out(module, report)?;
        }
        if !target.is_nvidia_opencl() {
            returns::pass_barriers(module, report)?;
        }
    }
    let mut checks = match options.checking {
        Checking::Off if !asserts => None,
        level => Some(bounds::check(module, level, target, report)?),
    };
    if let Some((checks, waits)) = checks.as_mut().zip(waits) {
        checks.watches = shadow::watch_accesses(module, waits, report);
    }
    if target.dialect == Dialect::OpenCl && images::has_called_direct_kernel(module) {
        bounds::split_kernels(module, report)?;
    }
    images::name_direct_calls(module, target.dialect);
    if target.dialect != Dialect::OpenCl {
        unions::constants_as_bytes(module, report)?;
        volatile::records(module);
    }
    match target.dialect {
        Dialect::OpenCl => {
            fold::constant_vectors(module);
            if !target.is_nvidia_opencl() {
                divisors::avoid_zero(module);
            }
            if target.driver == Driver::Rusticl {
                modes::drop_needless(module);
            }
            parameters::copy_structs(module);
            axes::literal(module);
        }
        Dialect::Cuda => {
            narrow::item_arithmetic(module);
            addresses::keep_real(module);
            large_local::move_to_launch(module);
        }
        Dialect::Host => {
            private::measure(module, report)?;
            if !options.debug && checks.is_none() {
                sums::find(module);
                outline::crowded_math(module);
            }
            local_atomics::make_plain(module);
            if options.checking < Checking::All {
                regions::run(module, options, report);
            }
        }
    }
    Ok(checks)
}

//! The passes from tree to tree, and which dialect gets which.

mod addresses;
mod axes;
mod calls;
mod divisors;
mod emulation;
mod fold;
mod fuse;
mod gotos;
mod images;
mod inline;
mod jumps;
mod large_local;
mod local_atomics;
mod narrow;
mod order;
mod outline;
mod parameters;
mod private;
mod regions;
mod returns;
mod sub_groups;
mod sums;
mod uniformity;
mod unset;
mod uses;
mod volatile;

use crate::error::Result;
use crate::report::Report;
use crate::tree::Module;
use crate::{Dialect, Options, Target};

pub(crate) fn run(
    module: &mut Module<'_>,
    options: &Options,
    target: &Target,
    report: &mut Report,
) -> Result<()> {
    calls::follow(module, report)?;
    unset::warn(module, report)?;
    images::follow(module, report)?;
    order::left_to_right(module);
    fuse::products(module, options, target.dialect);
    if target.dialect != Dialect::OpenCl {
        volatile::records(module);
    }
    sub_groups::lower(module, target, report)?;
    match target.dialect {
        Dialect::OpenCl => {
            emulation::check(module, report)?;
            fold::constant_vectors(module);
            if !target.is_nvidia_opencl() {
                returns::pass_barriers(module, report)?;
                divisors::avoid_zero(module);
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
            if !options.debug {
                sums::find(module);
                outline::crowded_math(module);
            }
            local_atomics::make_plain(module);
            regions::run(module, options, report);
        }
    }
    Ok(())
}

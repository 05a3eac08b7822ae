//! Gives each generic pointer its address space, so that no later pass or compiler meets one.
//!
//! A variable, a field and a function's result each point into one space. A function is copied for
//! each combination of spaces that it is called with, and one that no kernel reaches is dropped.
//!
//! | Step | Does |
//! |---|---|
//! | [`infer`] | Finds which pointers must agree, function by function from the callees up |
//! | [`assign`] | Writes the copies, from the kernels down |

mod assign;
mod infer;

use super::calls;
use crate::error::Result;
use crate::report::Report;
use crate::tree::Module;
use crate::types::{Kind, Space, Type};

pub(super) fn settle(module: &mut Module<'_>, report: &Report) -> Result<()> {
    calls::follow(module, report)?;
    let facts = infer::facts(module, report)?;
    assign::spaces(module, facts, report)
}

/// The space of an object of this type, then that of what it points to, and so on.
fn levels(mut ty: &Type<'_>) -> Vec<Space> {
    let mut all = vec![ty.qualifiers.space];
    while let Some(target) = ty.target() {
        all.extend(matches!(ty.kind, Kind::Pointer(_)).then_some(target.qualifiers.space));
        ty = target;
    }
    all
}

fn is_generic(ty: &Type<'_>) -> bool {
    ty.qualifiers.space == Space::Generic || ty.target().is_some_and(is_generic)
}

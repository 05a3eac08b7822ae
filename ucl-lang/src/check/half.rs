//! Has the built-ins compute in `float` what they are given in `half`, on every backend.

use super::Checker;
use crate::input::FP64;
use crate::tree::{Builder, Expr};
use crate::types::Type;
use crate::{Scalar, library};

impl<'a> Checker<'a, '_> {
    /// The call of the built-in `name` that gives `ty`, if it computes with a `half`.
    pub(super) fn in_float(
        &self,
        build: Builder<'a>,
        name: &'a str,
        arguments: &[&'a Expr<'a>],
        ty: Type<'a>,
    ) -> Option<&'a Expr<'a>> {
        let takes_halves = ["as_", "convert_", "select", "bitselect", "shuffle"];
        if !arguments.iter().any(|argument| argument.ty.is_half())
            || takes_halves.iter().any(|prefix| name.starts_with(prefix))
            || (name.starts_with("vstore") && !name.contains("_half"))
        {
            return None;
        }
        let wide = match name {
            // A `float` would round the sum twice.
            "fma" if self.target.has(FP64) => Scalar::F64,
            "sqrt" => self.target.exact_quotients(),
            _ => Scalar::F32,
        };
        let widen =
            |&it: &&'a Expr<'a>| if it.ty.is_half() { build.with_lanes(it, wide) } else { it };
        let arguments = Vec::from_iter(arguments.iter().map(widen));
        let types = Vec::from_iter(arguments.iter().map(|it| it.ty.value()));
        let call = build.builtin(name, &arguments, library::result(name, &types)?);
        Some(ty.number().map_or(call, |(scalar, _)| build.with_lanes(call, scalar)))
    }
}

//! What C++ needs on the host, where a kernel is a function of one item that the backend calls.

use super::cpp::Platform;
use crate::tree::{Expr, ExprKind, Function, Module, Unroll};
use crate::types::Type;
use crate::{Dialect, kernels};

const ITEM_PARAMETER: &str = "const ucl_item &ucl_self";

pub(super) struct Host;

impl Platform for Host {
    const PRELUDE: &'static str =
        concat!(include_str!("../../prelude/host.h"), include_str!("../../prelude/blocks.h"));
    // All items of a block run on one thread.
    const LOCAL_STORAGE: &'static str = "static thread_local";
    const LOCAL_MEMORY: &'static str = "ucl_self.local_memory()";
    const STRING_STORAGE: &'static str = "";
    const DIVISION_TRAPS: bool = true;

    fn preamble(&self, _: &Module<'_>) -> Option<String> {
        None
    }

    fn constant_storage(&mut self, _: &Type<'_>) -> &'static str {
        ""
    }

    fn item_parameter(&self) -> Option<&'static str> {
        Some(ITEM_PARAMETER)
    }

    fn entry<'a>(
        &self,
        _: &Module<'a>,
        kernel: &Function<'a>,
        mut parameters: Vec<String>,
    ) -> String {
        parameters.insert(0, ITEM_PARAMETER.into());
        let symbol = kernels::symbol(kernel, Dialect::Host);
        format!("static inline void {symbol}({}) {{ ", parameters.join(", "))
    }

    fn unroll_pragma<'a>(unroll: Unroll, condition: Option<&'a Expr<'a>>) -> Option<String> {
        match unroll {
            Unroll::Fully => None,
            Unroll::Lanes => Some("UCL_INDEPENDENT".into()),
            // GCC would ignore the hint, with a warning.
            Unroll::By(_) if condition.is_some_and(branches) => None,
            Unroll::By(count) => Some(format!("#pragma GCC unroll {count}")),
        }
    }
}

fn branches<'a>(condition: &'a Expr<'a>) -> bool {
    let mut found = false;
    condition.visit(&mut |it| match it.kind {
        ExprKind::Binary(operator, ..) => found |= operator.is_logical(),
        kind => found |= matches!(kind, ExprKind::Conditional(..)),
    });
    found
}

//! GCC's and Clang's `__builtin_` functions that mean what one of OpenCL C's does, and their `a ?: b`.

use super::{Checker, Derived};
use crate::builtins::overloads;
use crate::constant::Value;
use crate::error::Result;
use crate::tree::{Expr, ExprKind, StmtKind};
use crate::types::Type;
use crate::{Scalar, builtins};

pub(super) enum Gnu<'a> {
    /// A promise to the optimiser, whose operand is not evaluated.
    Promise,
    Infinity(Scalar),
    /// OpenCL's function of this name, on operands of this type.
    Call(&'a str, Scalar),
}

pub(super) fn named(name: &str) -> Option<Gnu<'_>> {
    let rest = name.strip_prefix("__builtin_")?;
    let is_real = |name: &str| {
        let takes_reals = |it: overloads::Overloads| {
            matches!(it.family, overloads::Family::Real)
                && it.parameters.chars().all(|letter| letter == 'T')
        };
        // These give an `int`, or take operands of any type.
        let differs = name.starts_with("is") || matches!(name, "signbit" | "ilogb");
        !differs && builtins::is_builtin(name) && overloads::of(name).is_some_and(takes_reals)
    };
    Some(match (rest, rest.trim_end_matches('l')) {
        ("unreachable" | "assume", _) => Gnu::Promise,
        ("inf" | "huge_val", _) => Gnu::Infinity(Scalar::F64),
        ("inff" | "huge_valf", _) => Gnu::Infinity(Scalar::F32),
        (_, count @ ("popcount" | "clz" | "ctz")) if rest.len() <= count.len() + 2 => {
            Gnu::Call(count, if rest == count { Scalar::U32 } else { Scalar::U64 })
        }
        _ if is_real(rest) => Gnu::Call(rest, Scalar::F64),
        _ => Gnu::Call(rest.strip_suffix('f').filter(|name| is_real(name))?, Scalar::F32),
    })
}

impl<'a> Checker<'a, '_> {
    /// What evaluates `expr`, and what then gives its value again.
    pub fn evaluated_once(&mut self, expr: &'a Expr<'a>) -> Result<(&'a Expr<'a>, &'a Expr<'a>)> {
        let (value, build) = (self.operand(expr)?, self.build());
        if value.is_constant || self.body.is_none() {
            return Ok((value, value));
        } else if value.ty.is_unknown() || value.ty.vector().is_some() || value.ty.is_void() {
            return Err(self.error("`?:` needs its middle operand after this condition"));
        }
        let (id, variable) = self.module.temporary("tested", value.ty.value(), self.place);
        let declaration = build.statement(StmtKind::Declare(id, None));
        self.body.iter_mut().for_each(|body| body.temporaries.push(declaration));
        Ok((build.node(ExprKind::Assign(variable, value), variable.ty), variable))
    }

    pub(super) fn gnu_call(&mut self, gnu: Gnu<'a>, given: &[&'a Expr<'a>]) -> Result<Derived<'a>> {
        let build = self.build();
        Ok(match gnu {
            Gnu::Promise => Derived::Value(build.convert(build.int(0), Type::VOID)),
            Gnu::Infinity(scalar) => {
                Derived::Value(build.literal(Value::Float(f64::INFINITY), scalar))
            }
            Gnu::Call(name, scalar) => {
                self.check_offered(&scalar.into())?;
                let arguments = given.iter().map(|it| self.convert(it, &scalar.into()));
                let result = if scalar.is_float() { scalar } else { Scalar::I32 };
                Derived::Other(name, arguments.collect::<Result<_>>()?, Some(result.into()))
            }
        })
    }
}

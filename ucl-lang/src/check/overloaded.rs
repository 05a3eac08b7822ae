//! Functions with the attribute `overloadable`, among which a call chooses as one in C++ does.

use super::{Checker, Parameter};
use crate::error::Result;
use crate::lex::Place;
use crate::tree::{Callee, Expr, FunctionId};
use crate::types::{Kind, Space, Type};
use crate::{Scalar, builtins, constant, limits};

/// How well an argument suits a parameter, the best first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Rank {
    Exact,
    Qualified,
    Promoted,
    Converted,
    Widened,
}

impl<'a> Checker<'a, '_> {
    /// The overload of `name` that has these parameters, if it was declared before.
    pub(super) fn overload_with(
        &self,
        name: &str,
        parameters: &[Parameter<'a>],
    ) -> Result<Option<FunctionId>> {
        let known = self.overloads.get(name).map_or(&[][..], Vec::as_slice);
        if known.len() > limits::OVERLOADS {
            let limit = limits::OVERLOADS;
            return Err(self.error(format!("`{name}` exceeds the limit of {limit} overloads")));
        }
        Ok(known.iter().copied().find(|&id| self.has_parameters(id, parameters)))
    }

    /// The name of the overloads that `callee` stands for, if it has any.
    pub fn overloaded(&self, callee: Callee<'a>) -> Option<&'a str> {
        let Callee::Function(id) = callee else { return None };
        Some(self.module[id].name)
            .filter(|name| self.overloads.get(name).is_some_and(|it| it[0] == id))
    }

    /// The function that a call of `name` means. Built-ins of that name are among its overloads.
    pub fn choose(
        &self,
        name: &'a str,
        given: &[&'a Expr<'a>],
        place: Place,
    ) -> Result<Callee<'a>> {
        let ranks = |&id: &FunctionId| {
            let wanted = self.module.parameters_of(&self.module[id]);
            let ranks = wanted.zip(given).map(|(to, from)| self.rank(from, &to.ty.value()));
            let ranks = ranks.collect::<Option<Vec<_>>>()?;
            (self.module[id].parameters.len() == given.len()).then_some((id, ranks))
        };
        let fitting = Vec::from_iter(self.overloads[name].iter().filter_map(ranks));
        let beats = |a: &[Rank], b: &[Rank]| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        let best = fitting.iter().reduce(|best, it| if beats(&it.1, &best.1) { it } else { best });
        let best =
            best.filter(|best| fitting.iter().all(|it| it.0 == best.0 || beats(&best.1, &it.1)));
        let is_exact = best.is_some_and(|best| best.1.iter().all(|&it| it <= Rank::Qualified));
        if builtins::is_function(name) && !is_exact {
            let mut converted = given.to_vec();
            let fits = self.resolve(name, &mut converted).is_ok();
            // A built-in has overloads in which a scalar stands beside a vector.
            let keeps = |(a, b): (&&Expr<'a>, &&Expr<'a>)| {
                a.ty.number().map(|it| it.0) == b.ty.number().map(|it| it.0)
            };
            if fitting.is_empty() || (fits && given.iter().zip(&converted).all(keeps)) {
                return Ok(Callee::Builtin(name));
            }
        }
        best.map(|best| Callee::Function(best.0)).ok_or_else(|| {
            let given = Vec::from_iter(given.iter().map(|it| it.ty.value().to_string())).join(", ");
            let message = match fitting.len() {
                0 => format!("no overload of `{name}` takes ({given})"),
                _ => format!("several overloads of `{name}` take ({given}); cast the arguments"),
            };
            self.report.error(place, message)
        })
    }

    pub(super) fn rank(&self, argument: &Expr<'a>, to: &Type<'a>) -> Option<Rank> {
        let from = argument.ty.value();
        Some(match (from.kind, to.kind) {
            _ if from.same_as(to) => Rank::Exact,
            (Kind::Unknown(_), _) => Rank::Exact,
            (Kind::Bool | Kind::Number(_, 1), Kind::Number(_, 2..)) => Rank::Widened,
            (Kind::Bool | Kind::Number(_, 1), Kind::Number(scalar, 1)) => {
                let wider = match from.scalar()? {
                    Scalar::F16 => Scalar::F32,
                    Scalar::F32 => Scalar::F64,
                    integer => constant::promoted(integer),
                };
                if wider == scalar { Rank::Promoted } else { Rank::Converted }
            }
            (Kind::Number(_, 1) | Kind::Pointer(_), Kind::Bool) => Rank::Converted,
            (Kind::Number(..), Kind::Opaque("sampler_t")) if from.is_integer() => Rank::Converted,
            (_, Kind::Pointer(_)) if argument.is_null() => Rank::Converted,
            (Kind::Pointer(source), Kind::Pointer(target)) => {
                let (had, has) = (source.qualifiers, target.qualifiers);
                let is_generic =
                    has.space == Space::Generic && (had.space != Space::Constant || self.is_cuda());
                match (had.space == has.space || is_generic, source.same_as(target)) {
                    (false, _) => return None,
                    _ if had.is_const && !has.is_read_only() => Rank::Widened,
                    (true, true) => Rank::Qualified,
                    _ if source.is_void() || target.is_void() => Rank::Converted,
                    _ => Rank::Widened,
                }
            }
            _ => return None,
        })
    }
}

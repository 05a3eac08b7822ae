//! Chooses among a built-in's overloads and converts the arguments to it, so that no compiler has a
//! choice or a complaint.

use super::{Checker, image};
use crate::Scalar;
use crate::builtins::overloads::{self, Family, Overloads};
use crate::constant::{self, Value};
use crate::tree::{Binary, Callee, Expr};
use crate::types::{Kind, Qualifiers, Space, Type};

/// Why the arguments fit no overload.
type Fit<T> = Result<T, String>;

impl<'a> Checker<'a, '_> {
    /// Converts the arguments of the built-in `name`, and gives the name of the function to call.
    pub(super) fn resolve(&self, name: &'a str, arguments: &mut [&'a Expr<'a>]) -> Fit<&'a str> {
        let name = self.atomic_for(name, arguments);
        let Some(overloads) = overloads::of(name) else { return Ok(name) };
        let mut lists = overloads.parameters.split('|');
        let Some(letters) = lists.find(|list| list.len() == arguments.len()) else {
            return Err(format!("write `{name}({})`", overloads.usage()));
        };
        if arguments.iter().any(|argument| argument.ty.is_unknown()) {
            return Ok(name);
        }
        let roles = Vec::from_iter(letters.chars().zip(arguments.iter().copied()));
        let (scalar, lanes) = self.generic_type(name, overloads, &roles)?;
        for (position, (letter, argument)) in roles.iter().copied().enumerate() {
            let converted = self.fit(name, letter, argument, (scalar, lanes), &roles);
            arguments[position] = converted
                .map_err(|wanted| format!("argument {} must be {wanted}", position + 1))?;
        }
        Ok(name)
    }

    /// The atomic function that does what `name` does, for the type that its pointer has.
    fn atomic_for(&self, name: &'a str, arguments: &[&'a Expr<'a>]) -> &'a str {
        let held = arguments.first().and_then(|pointer| pointer.ty.target()?.scalar());
        match (name.strip_prefix("atomic_").or(name.strip_prefix("atom_")), held) {
            (Some("add"), Some(Scalar::F32)) => "atomic_add_float",
            (Some("add"), Some(Scalar::F64)) => "atomic_add_double",
            (Some("xchg"), Some(Scalar::F32)) => "atomic_xchg",
            (Some(operation), Some(Scalar::I64 | Scalar::U64)) if !operation.contains('_') => {
                self.module.arena.alloc_str(&format!("atom_{operation}"))
            }
            _ => name,
        }
    }

    /// The type that `T` stands for in this call.
    fn generic_type(
        &self,
        name: &str,
        Overloads { family, lanes: widths, .. }: Overloads,
        roles: &[(char, &'a Expr<'a>)],
    ) -> Fit<(Scalar, u8)> {
        let with = |letters: &'static str| {
            roles.iter().filter(|role| letters.contains(role.0)).map(|role| role.1)
        };
        let pointed = with("OALSG").find_map(|pointer| pointer.ty.target()?.number());
        let vector = with("T").find_map(|value| value.ty.vector());
        let scalar = match pointed.or(vector) {
            Some((scalar, _)) => scalar,
            None => self.common_scalar(name, family, &Vec::from_iter(with("T")))?,
        };
        let lanes = match widths {
            &[only] => only,
            _ => {
                pointed.or(vector).or(with("ic").find_map(|it| it.ty.vector())).map_or(1, |it| it.1)
            }
        };
        if !family.has(scalar) {
            let advice = match name {
                "abs" => "; write `fabs`",
                _ if name.starts_with("atom") => "; write a loop over `atomic_cmpxchg`",
                _ if lanes > 1 => "; convert the vector with a `convert_` function",
                _ => "; cast the value",
            };
            Err(format!("it takes {}{advice}", family.description()))
        } else if !widths.contains(&lanes) {
            let widths = Vec::from_iter(widths.iter().map(u8::to_string)).join(", ");
            Err(format!("it takes these numbers of lanes: {widths}"))
        } else {
            Ok((scalar, lanes))
        }
    }

    /// The type in which a function of this family combines `values`, none of which is a vector.
    fn common_scalar(&self, name: &str, family: Family, values: &[&Expr<'a>]) -> Fit<Scalar> {
        let scalars = || values.iter().filter_map(|value| value.ty.scalar());
        let Some(first) = scalars().next() else { return Ok(family.usual()) };
        let is_mixed = scalars().any(|scalar| scalar != first);
        let common = scalars().fold(first, constant::common);
        let may_be_negative = |value: &Expr<'_>| !fits(value, Scalar::U64);
        Ok(match family {
            Family::Only(scalar) => scalar,
            Family::Real if !common.is_float() => self.unsuffixed(),
            Family::Real | Family::Wide => common,
            Family::Int32 if !common.is_float() => {
                // Geryon's kernels pass `size_t`. Every argument has to fit in 24 bits.
                let is_signed = common.size() == 8 && scalars().any(constant::is_signed);
                constant::integer_of(
                    4,
                    is_signed
                        || constant::is_signed(common)
                        || values.iter().any(|it| may_be_negative(it)),
                )
            }
            Family::Unsigned if !common.is_float() => constant::integer_of(common.size(), false),
            _ if !is_mixed => first,
            _ if common.is_float() || name == "select" => common,
            // The result's type holds the true result, whatever the signs are.
            _ if is_ordering(name) && !constant::is_signed(common) => {
                let is_signed = match name {
                    "min" => values.iter().any(|value| may_be_negative(value)),
                    _ => values[..2].iter().all(|value| may_be_negative(value)),
                };
                constant::integer_of(common.size(), is_signed)
            }
            _ if is_ordering(name) => common,
            // The width matters, so only constants give way.
            _ => {
                let mut variable = values.iter().filter(|value| value.value.is_none());
                let own = if name == "rotate" {
                    Some(first)
                } else {
                    variable.next().and_then(|it| it.ty.scalar())
                };
                let own = own.unwrap_or(common);
                let gives_way = |it: &&Expr<'_>| {
                    it.ty.scalar() == Some(own) || (it.value.is_some() && fits(it, own))
                };
                if name != "rotate" && !values.iter().all(gives_way) {
                    return Err("its result depends on the type; cast them to one type".into());
                }
                own
            }
        })
    }

    /// `argument` as the parameter that `letter` stands for, or else what that has to be.
    fn fit(
        &self,
        name: &str,
        letter: char,
        argument: &'a Expr<'a>,
        (scalar, lanes): (Scalar, u8),
        roles: &[(char, &'a Expr<'a>)],
    ) -> Fit<&'a Expr<'a>> {
        let argument = self.repointed(letter, argument, scalar);
        let (build, ty) = (self.build(), argument.ty.value());
        let of = |scalar: Scalar, lanes: u8| Type::from(Kind::Number(scalar, lanes));
        let (generic, unsigned) = (of(scalar, lanes), constant::integer_of(scalar.size(), false));
        let number = |wanted: Type<'a>| match ty.scalar().is_some() || ty.same_as(&wanted) {
            true => Ok(build.convert(argument, wanted)),
            false => Err(format!("`{wanted}`")),
        };
        let such =
            |holds: bool, wanted: &str| if holds { Ok(argument) } else { Err(wanted.to_owned()) };
        let opaque = |name: &str| matches!(ty.kind, Kind::Opaque(own) if own == name);
        let space = |pointer: &Expr<'_>| pointer.ty.target().map(|target| target.qualifiers.space);
        let (writable, shared) =
            (&[Space::Private, Space::Global, Space::Local], &[Space::Global, Space::Local]);
        match letter {
            'T' if is_ordering(name)
                && lanes == 1
                && ty.is_integer()
                && !scalar.is_float()
                && !fits(argument, scalar) =>
            {
                Ok(self.saturated(argument, scalar, 1))
            }
            'T' => number(generic),
            'i' => number(of(Scalar::I32, lanes)),
            'u' => number(of(unsigned, lanes)),
            'n' if ty.is_integer() => Ok(argument),
            'n' | 'l' => number(Scalar::I64.into()),
            'c' if lanes == 1 && ty.is_integer() && ty.size() != generic.size() => {
                let condition = self.promote(argument);
                let zero = build.convert(build.int(0), condition.ty);
                Ok(build.convert(
                    build.binary(Binary::NotEqual, condition, zero, Scalar::I32),
                    unsigned,
                ))
            }
            'c' => {
                let is_mask = ty.number().is_some_and(|it| it.1 == lanes) && !ty.is_float();
                such(
                    is_mask && ty.size() == generic.size(),
                    &format!("`{}` or signed", of(unsigned, lanes)),
                )
            }
            'm' => {
                let is_mask = ty.vector().is_some_and(|it| it.0 == unsigned && it.1 != 3);
                such(is_mask, &format!("a vector of 2, 4, 8 or 16 `{}`", unsigned.kernel_name()))
            }
            'v' => {
                let lanes = Type::named(overloads::named_type(name))
                    .and_then(|it| it.number())
                    .map_or(1, |it| it.1);
                such(
                    ty.number().is_some_and(|it| it.1 == lanes),
                    &format!("a number with {lanes} lanes"),
                )
            }
            'b' => {
                let size = Type::named(overloads::named_type(name)).and_then(|it| it.size());
                let wanted = format!(
                    "a number of {} bytes; `convert_` functions convert a value",
                    size.unwrap_or(0)
                );
                such(ty.number().is_some() && ty.size() == size, &wanted)
            }
            'O' => self.pointer(argument, generic, writable, true),
            'I' => self.pointer(argument, of(Scalar::I32, lanes), writable, true),
            'A' => self.pointer(argument, generic, shared, true),
            'L' => self.pointer(argument, scalar.into(), &[], false),
            'S' => self.pointer(argument, scalar.into(), writable, true),
            'h' => self.pointer(argument, Scalar::F16.into(), &[], false),
            'H' => self.pointer(argument, Scalar::F16.into(), writable, true),
            'G' if roles.len() > 2 && space(roles[0].1) == Some(Space::Global) => {
                self.pointer(argument, generic, &[Space::Local], false)
            }
            'G' => self.pointer(argument, generic, &[Space::Global], false),
            'e' if argument.is_null() => Ok(build.convert(build.int(0), Kind::Opaque("event_t"))),
            'e' => such(opaque("event_t"), "an `event_t` or 0"),
            'E' => self.pointer(argument, Kind::Opaque("event_t").into(), &[Space::Private], true),
            'x' | 'X' | 'Z' | 'r' | 'R' | 'w' => {
                image::misfit(letter, &ty).map_or(Ok(argument), |wanted| Err(wanted.into()))
            }
            's' => such(opaque("sampler_t") || ty.is_integer(), "a `sampler_t`"),
            'q' if ty.is_float() => number(image::place(&roles[0].1.ty, Scalar::F32)),
            _ => number(image::place(&roles[0].1.ty, Scalar::I32)),
        }
    }

    /// `argument` as a pointer to what `letter` stands for, if that leaves no doubt and no byte out.
    fn repointed(&self, letter: char, argument: &'a Expr<'a>, lane: Scalar) -> &'a Expr<'a> {
        let Some(&target) = argument.ty.target() else { return argument };
        let kind = match (letter, target.number()) {
            ('h' | 'H', Some((Scalar::I16 | Scalar::U16 | Scalar::F16, _))) => {
                Kind::Number(Scalar::F16, 1)
            }
            ('I', Some((Scalar::U32, lanes))) => Kind::Number(Scalar::I32, lanes),
            ('S', Some((own, 2..))) if own == lane => Kind::Number(lane, 1),
            _ => return argument,
        };
        self.build().convert(argument, self.pointer_to(Type { kind, aligned: 0, ..target }))
    }

    /// `argument` if it points to `held` in one of `spaces`, or in any if there are none.
    fn pointer(
        &self,
        argument: &'a Expr<'a>,
        held: Type<'a>,
        spaces: &[Space],
        is_written: bool,
    ) -> Fit<&'a Expr<'a>> {
        let fits = |target: &&Type<'a>| {
            target.same_as(&held)
                && match target.qualifiers.space {
                    Space::Generic => spaces.len() != 1,
                    space => spaces.is_empty() || spaces.contains(&space),
                }
                && !(is_written && target.qualifiers.is_read_only())
        };
        let Some(target) = argument.ty.target().filter(fits) else {
            let spaces =
                Vec::from_iter(spaces.iter().map(|space| format!("`{}`", space.keyword())));
            let place = if matches!(spaces.len(), 1 | 2) {
                format!(" in {} memory", spaces.join(" or "))
            } else {
                String::new()
            };
            let access = if is_written { " that is not `const`" } else { "" };
            return Err(format!("a pointer to `{held}`{place}{access}"));
        };
        // Only atomics have overloads for `volatile`, and they add it themselves.
        let qualifiers = Qualifiers { is_volatile: false, ..target.qualifiers };
        Ok(self.build().convert(argument, self.pointer_to(Type { qualifiers, ..*target })))
    }

    /// `value` with lanes of the integer type `to`, or the nearest that those can hold.
    pub(super) fn saturated(&self, value: &'a Expr<'a>, to: Scalar, lanes: u8) -> &'a Expr<'a> {
        let to = Type::from(Kind::Number(to, lanes));
        let name = self.module.arena.alloc_str(&format!("convert_{to}_sat"));
        self.build().call(Callee::Builtin(name), &[value], to)
    }
}

fn is_ordering(name: &str) -> bool {
    matches!(name, "min" | "max" | "clamp")
}

/// Whether the integer type `scalar` is sure to hold `value`.
fn fits(value: &Expr<'_>, scalar: Scalar) -> bool {
    match (value.value, value.ty.scalar()) {
        (Some(known @ Value::Integer(_)), _) => known.cast(scalar) == Some(known),
        (_, Some(own)) if constant::is_signed(own) => {
            constant::is_signed(scalar) && own.size() <= scalar.size()
        }
        (_, own) => own.is_some_and(|own| {
            own.size() + usize::from(constant::is_signed(scalar)) <= scalar.size()
        }),
    }
}

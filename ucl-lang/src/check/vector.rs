//! Types vector literals and swizzles.

use super::Checker;
use crate::Scalar;
use crate::constant::Value;
use crate::error::Result;
use crate::tree::{Binary, Expr, ExprKind};
use crate::types::{Kind, Type};

impl<'a> Checker<'a, '_> {
    /// A vector of type `ty` from the parts that stand in brackets, or `in_braces`.
    pub fn vector(
        &mut self,
        ty: Type<'a>,
        parts: &[&'a Expr<'a>],
        in_braces: bool,
    ) -> Result<&'a Expr<'a>> {
        let (ty, build) = (ty.value(), self.build());
        let (lane, lanes) = ty.vector().ok_or_else(|| self.error("expected a vector"))?;
        match *parts {
            [one] if one.ty.scalar().is_none() => return self.cast(one, &ty),
            [one] if in_braces && !one.is_null() => {
                let message = format!("braces must give every lane; `({ty})(x)` repeats one value");
                return Err(self.error(message));
            }
            [one] => return Ok(build.convert(one, ty)),
            _ => {}
        }
        let (mut converted, mut given) = (Vec::new(), Some(0));
        for &part in parts {
            let count = match part.ty.number() {
                Some((scalar, count)) if count == 1 || scalar == lane => Some(usize::from(count)),
                _ if part.ty.is_unknown() => None,
                _ => {
                    let message = format!("`{}` cannot be part of `{ty}`", part.ty.value());
                    return Err(self.error(message));
                }
            };
            converted.push(if count == Some(1) { build.convert(part, lane) } else { part });
            given = given.zip(count).map(|(given, count)| given + count);
        }
        if let Some(given) = given.filter(|&given| given != lanes.into()) {
            return Err(self.error(format!("`{ty}` has {lanes} lanes, but {given} were given")));
        }
        Ok(build.node(ExprKind::Compose(build.arena.alloc_slice_copy(&converted)), ty))
    }

    /// `vector.name`, for a vector of `width` lanes of `scalar`.
    pub(super) fn swizzle(
        &self,
        vector: &'a Expr<'a>,
        scalar: Scalar,
        width: u8,
        name: &str,
    ) -> Result<&'a Expr<'a>> {
        let picked = lanes_of(name, width).filter(|lanes| matches!(lanes.len(), 1..=4 | 8 | 16));
        let picked = picked
            .ok_or_else(|| self.error(format!("`{}` has no lanes `{name}`", vector.ty.value())))?;
        let ExprKind::Swizzle(first, inner) = vector.kind else {
            return Ok(self.pick_lanes(vector, scalar, &picked));
        };
        // A swizzle of a swizzle picks from the first vector, so that it can be assigned to.
        let lanes: Option<Vec<u8>> =
            picked.iter().map(|&lane| inner.get(usize::from(lane)).copied()).collect();
        let lanes = lanes.ok_or_else(|| self.error("this lane is undefined"))?;
        Ok(self.pick_lanes(first, scalar, &lanes))
    }

    /// `vector[index]`. A swizzle's lane is one of the first vector, so that it can be assigned to.
    pub(super) fn lane(
        &self,
        vector: &'a Expr<'a>,
        scalar: Scalar,
        index: &'a Expr<'a>,
    ) -> &'a Expr<'a> {
        let (build, ty) =
            (self.build(), Type { qualifiers: vector.ty.qualifiers, ..scalar.into() });
        let ExprKind::Swizzle(first, lanes) = vector.kind else {
            return build.node(ExprKind::Lane(vector, index), ty);
        };
        // Each hexadecimal digit of the table is a lane.
        let ulong = |value| build.literal(Value::Integer(value), Scalar::U64);
        let apply = |operator, left, right| build.binary(operator, left, right, Scalar::U64);
        let table = lanes.iter().rev().fold(0, |table, &lane| table << 4 | i128::from(lane));
        let shift = apply(Binary::Multiply, build.convert(index, Scalar::U64), ulong(4));
        let lane = apply(Binary::BitAnd, apply(Binary::ShiftRight, ulong(table), shift), ulong(15));
        match lane.value {
            Some(Value::Integer(lane)) => self.pick_lanes(first, scalar, &[lane as u8]),
            _ => build.node(ExprKind::Lane(first, lane), ty),
        }
    }

    pub(super) fn pick_lanes(
        &self,
        vector: &'a Expr<'a>,
        scalar: Scalar,
        lanes: &[u8],
    ) -> &'a Expr<'a> {
        let qualifiers = vector.ty.qualifiers;
        let ty = Type { qualifiers, ..Kind::Number(scalar, lanes.len() as u8).into() };
        self.build().node(ExprKind::Swizzle(vector, self.module.arena.alloc_slice_copy(lanes)), ty)
    }
}

/// The lanes that `name` picks from a vector that has `width` of them.
fn lanes_of(name: &str, width: u8) -> Option<Vec<u8>> {
    let half = width.next_power_of_two() / 2;
    let within = |lane: Option<usize>| lane.map(|lane| lane as u8).filter(|&lane| lane < width);
    match name {
        "lo" => Some((0..half).collect()),
        "hi" => Some((half..2 * half).collect()),
        "even" => Some((0..half).map(|index| 2 * index).collect()),
        "odd" => Some((0..half).map(|index| 2 * index + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => {
                digits.chars().map(|c| within(c.to_digit(16).map(|lane| lane as usize))).collect()
            }
            None => ["xyzw", "rgba"]
                .into_iter()
                .find_map(|letters| name.chars().map(|c| within(letters.find(c))).collect()),
        },
    }
}

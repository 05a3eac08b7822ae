//! Which bytes an access touches.

use std::iter::successors;
use std::ops::Range;

use crate::Scalar;
use crate::constant::Value;
use crate::tree::{Binary, Builder, Expr, ExprKind, Variable};
use crate::types::{Kind, Space, Type};
use crate::watch::{Object, Scope};

/// The padding of a type with more fields and elements than this counts as part of its value.
const MOST_PARTS: usize = 256;

/// A whole object of this type.
pub(super) fn of_type(ty: &Type<'_>) -> Object {
    let (size, mut parts) = (ty.size().unwrap_or(0) as usize, Vec::new());
    if add_parts(ty, 0, &mut parts, &mut { MOST_PARTS }).is_none() {
        parts = Vec::from_iter(Some(0..size));
    }
    let scope = match ty.qualifiers.space {
        Space::Private => Scope::Private,
        Space::Local => Scope::Local,
        Space::Global | Space::Constant | Space::Generic => Scope::Global,
    };
    Object { scope, parts: joined(parts), size, ..Object::default() }
}

pub(super) fn of_variable(variable: &Variable<'_>) -> Object {
    let element = |ty: &&Type<'_>| matches!(ty.kind, Kind::Array(..));
    let levels = successors(Some(&variable.ty), |ty| Some(*ty).filter(element)?.target());
    let strides = levels.skip(1).map(|ty| ty.size().unwrap_or(1).max(1) as usize).collect();
    Object { name: variable.name.into(), strides, ..of_type(&variable.ty) }
}

/// `count` numbers like `first`, one after another.
pub(super) fn of_run(first: &Type<'_>, count: u64) -> Object {
    let size = (first.size().unwrap_or(0) * count) as usize;
    Object { parts: Vec::from_iter(Some(0..size)), size, ..of_type(first) }
}

/// What `object` names, and its address as a `ulong`.
pub(super) fn of_expression<'a>(
    build: Builder<'a>,
    object: &'a Expr<'a>,
) -> (Object, &'a Expr<'a>) {
    let lane_bytes = object.ty.number().map_or(0, |(scalar, _)| scalar.size());
    let lane = |vector: &'a Expr<'a>, index| {
        let lane = Object { scope: of_type(&vector.ty).scope, ..of_type(&object.ty) };
        (lane, step(build, build.address(vector), index, lane_bytes as u64))
    };
    match object.kind {
        ExprKind::Lane(vector, index) => lane(vector, index),
        ExprKind::Swizzle(vector, &[index]) => lane(vector, build.int(index.into())),
        ExprKind::Swizzle(vector, lanes) => {
            let starts = lanes.iter().map(|&lane| usize::from(lane) * lane_bytes);
            let parts = joined(starts.map(|start| start..start + lane_bytes).collect());
            let address = build.convert(build.address(vector), Scalar::U64);
            (Object { parts, size: 0, ..of_type(&vector.ty) }, address)
        }
        _ => (of_type(&object.ty), build.convert(build.address(object), Scalar::U64)),
    }
}

/// The address `count` times `bytes` after `pointer`, as a `ulong`.
pub(super) fn step<'a>(
    build: Builder<'a>,
    pointer: &'a Expr<'a>,
    count: &'a Expr<'a>,
    bytes: u64,
) -> &'a Expr<'a> {
    let [pointer, count] = [pointer, count].map(|it| build.convert(it, Scalar::U64));
    let bytes = build.literal(Value::Integer(bytes.into()), Scalar::U64);
    build.binary(
        Binary::Add,
        pointer,
        build.binary(Binary::Multiply, count, bytes, Scalar::U64),
        Scalar::U64,
    )
}

/// Gives `None` if they are more than `room`, which they use up.
fn add_parts(
    ty: &Type<'_>,
    at: usize,
    parts: &mut Vec<Range<usize>>,
    room: &mut usize,
) -> Option<()> {
    *room = room.checked_sub(1)?;
    match (ty.kind, ty.layout()) {
        (Kind::Number(scalar, lanes), _) => parts.push(at..at + scalar.size() * usize::from(lanes)),
        (Kind::Array(element, Some(length)), _) if element.scalar().is_none() => {
            let stride = element.size()? as usize;
            (0..length as usize)
                .try_for_each(|it| add_parts(element, at + it * stride, parts, room))?;
        }
        (_, Some(layout)) => {
            let mut fields = layout.fields.iter();
            fields.try_for_each(|it| add_parts(&it.ty, at + it.offset as usize, parts, room))?;
        }
        _ => parts.push(at..at + ty.size().unwrap_or(0) as usize),
    }
    Some(())
}

/// The same bytes in as few rising ranges as can be.
fn joined(mut parts: Vec<Range<usize>>) -> Vec<Range<usize>> {
    parts.retain(|part| !part.is_empty());
    parts.sort_by_key(|part| part.start);
    parts.dedup_by(|next, last| {
        let meets = next.start <= last.end;
        last.end = if meets { last.end.max(next.end) } else { last.end };
        meets
    });
    parts
}

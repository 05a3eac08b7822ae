//! Makes a kernel's structs from an array, field by field, and shows them.

use std::fmt;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Serialize, Serializer};
use ucl::npy::array::{Array, Grouping, axes_of_rows, byte_count, group};
use ucl::npy::dtype::{Structured, members};
use ucl::npy::fields::{Moves, Place, places};
use ucl::npy::number::Number;
use ucl::{DataType, Field, Scalar, TypeLayout};

use super::number::{append, rounding};

/// `array` as structs of the `kernel`'s layout. `prefix` is the type that the user stated.
pub fn convert(array: Array, kernel: &TypeLayout, prefix: Option<Scalar>) -> Result<Array> {
    let round = prefix.is_some_and(Scalar::is_float);
    if let Grouping::Records(Structured { layout, .. }) = &array.grouping {
        ensure!(round || prefix.is_none(), "its fields have types of their own; drop the prefix");
        if layout.suits(kernel).is_ok() {
            return Ok(array);
        }
        let moves = Moves::by_name(layout, kernel)?;
        return rearrange(&array, &moves, zeros(kernel, array.shape.clone())?, round);
    }
    let (size, places, axes) = (kernel.size(), places(0, kernel), array.axes());
    let count = places.len();
    // Bytes are taken as they are: on request, or in rows that hold one struct each.
    let has_byte_rows = array.scalar == Scalar::U8
        && matches!(axes[..], [_, .., row] if row == size as u64 && size != count);
    if prefix.map_or(has_byte_rows, |prefix| prefix == Scalar::U8) {
        return Ok(array.convert(Scalar::U8, rounding(false))?);
    }
    let scalar = prefix.or(places.first().map(|it| it.1)).unwrap_or(Scalar::U8);
    let is_uniform = require_scalar(kernel, scalar);
    if prefix.is_some() && (!round || array.scalar == scalar) {
        is_uniform.as_ref().map_err(|error| anyhow!("{error}"))?;
    }
    // Numbers of one type need no more than a conversion, if they come with the struct's gaps.
    let with_gaps = size / scalar.size();
    let comes_with_gaps = match axes[..] {
        [_] => prefix.is_some(),
        _ => axes_of_rows(&axes, count).is_none() && axes_of_rows(&axes, with_gaps).is_some(),
    };
    if is_uniform.is_ok() && (with_gaps == count || comes_with_gaps) {
        group(&axes, with_gaps, "struct")?;
        return Ok(array.convert(scalar, rounding(round))?);
    }
    let moves = Moves::in_order(array.scalar, kernel);
    rearrange(&array, &moves, room_for_numbers(kernel, &axes)?, round)
}

/// Structs from a list, whose items are each read for the type of their field.
pub fn parse(items: &[&str], axes: &[u64], kernel: &TypeLayout) -> Result<Array> {
    let (mut result, places, mut number) =
        (room_for_numbers(kernel, axes)?, places(0, kernel), Vec::new());
    for (items, target) in
        items.chunks(places.len()).zip(result.bytes.chunks_exact_mut(kernel.size()))
    {
        for (item, &(offset, scalar)) in items.iter().zip(&places) {
            number.clear();
            append(item, scalar, &mut number)
                .with_context(|| format!("field `{}`", kernel.path_to(offset)))?;
            target[offset..][..number.len()].copy_from_slice(&number);
        }
    }
    Ok(result)
}

/// As many zeroed structs as plain numbers of this shape fill.
fn room_for_numbers(kernel: &TypeLayout, axes: &[u64]) -> Result<Array> {
    let places = places(0, kernel);
    let (count, bytes) = (places.len(), places.iter().map(|it| it.1.size()).sum::<usize>());
    // A flat list does not tell whether it has numbers for the gaps.
    ensure!(
        bytes == kernel.size() || !matches!(axes, &[len] if len > count as u64),
        "the struct has padding; give each one as a row of its {count} numbers"
    );
    let array = zeros(kernel, group(axes, count, "struct")?)?;
    Ok(Array { grouping: Grouping::Fields(Structured::from_layout(kernel)), ..array })
}

/// Requires that the struct has only such numbers, unless they stand for its bytes.
pub fn require_scalar(kernel: &TypeLayout, scalar: Scalar) -> Result<()> {
    let number = TypeLayout::Plain(DataType::number(scalar, 1));
    let suits = number.array(kernel.size() / scalar.size()).suits(kernel);
    let other = places(0, kernel).into_iter().find(|it| it.1 != scalar).unwrap_or((0, scalar));
    ensure!(
        suits.is_ok(),
        "the struct's field `{}` is `{}`, not `{}`; drop the prefix",
        kernel.path_to(other.0),
        other.1.kernel_name(),
        scalar.kernel_name()
    );
    Ok(())
}

/// Fills the structs of `result` from `array`.
fn rearrange(array: &Array, moves: &Moves<'_>, mut result: Array, round: bool) -> Result<Array> {
    moves.apply(&array.bytes, &mut result.bytes, 0, rounding(round))?;
    Ok(result)
}

pub fn zeros(kernel: &TypeLayout, shape: Vec<u64>) -> Result<Array> {
    let bytes = Array::zeros(Scalar::U8, vec![byte_count(&shape, kernel.size())? as u64])?;
    Ok(Array { shape, grouping: Grouping::Records(Structured::from_layout(kernel)), ..bytes })
}

/// An array's numbers, but field by field where it holds structs that were given so.
pub fn numbers(array: &Array) -> Box<dyn Iterator<Item = Number> + '_> {
    let Grouping::Fields(dtype) = &array.grouping else { return Box::new(array.numbers()) };
    let places = places(0, &dtype.layout);
    Box::new(array.bytes.chunks_exact(dtype.layout.size()).flat_map(move |bytes| {
        places.iter().map(|&(at, scalar)| Number::read(&bytes[at..], scalar)).collect::<Vec<_>>()
    }))
}

/// The value that a struct, or a part of one, has in some bytes.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Value {
    Number(Number),
    List(Vec<Value>),
    Struct(#[serde(serialize_with = "in_order")] Vec<(String, Value)>),
}

fn in_order<S: Serializer>(fields: &[(String, Value)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(fields.iter().map(|(name, value)| (name, value)))
}

impl Value {
    /// Each struct in `bytes`.
    pub fn each(layout: &TypeLayout, bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.chunks_exact(layout.size()).map(|bytes| Self::read(layout, bytes))
    }

    fn read(layout: &TypeLayout, bytes: &[u8]) -> Self {
        match layout {
            TypeLayout::Array { element, .. } => {
                Self::List(Self::each(element, &bytes[..layout.size()]).collect())
            }
            TypeLayout::Struct(all) => {
                let read = |it: Field| (it.name, Self::read(&it.layout, &bytes[it.offset..]));
                Self::Struct(members(all).into_iter().map(read).collect())
            }
            _ => {
                let read = |(at, scalar): Place| Self::Number(Number::read(&bytes[at..], scalar));
                match places(0, layout)[..] {
                    [one] => read(one),
                    ref many => Self::List(many.iter().copied().map(read).collect()),
                }
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Struct(fields) => {
                let fields = fields.iter().map(|(name, value)| format!("{name}: {value}"));
                write!(f, "{{{}}}", fields.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

//! Makes elements of one type from those of another, number by number.

use super::dtype::members;
use super::number::{Number, Rounding};
use super::refusal::{refusal, require};
use crate::{Field, Result, Scalar, TypeLayout};

/// A number's offset in its element, and its type.
pub type Place = (usize, Scalar);

/// Where each number of an element comes from.
pub struct Moves<'a> {
    pairs: Vec<(Place, Place)>,
    /// The bytes that make one element.
    pub(super) from_size: usize,
    to: &'a TypeLayout,
    is_from_structs: bool,
}

impl<'a> Moves<'a> {
    /// From structs, whose fields have the same names.
    pub fn by_name(from: &TypeLayout, to: &'a TypeLayout) -> Result<Self> {
        let mut pairs = Vec::new();
        pair((0, from), (0, to), &mut pairs)?;
        Ok(Self { pairs, from_size: from.size(), to, is_from_structs: true })
    }

    /// From plain numbers, one for each of the element's.
    pub fn in_order(from: Scalar, to: &'a TypeLayout) -> Self {
        let given = (0..).map(|index| (index * from.size(), from));
        let pairs: Vec<_> = given.zip(places(0, to)).collect();
        Self { from_size: pairs.len() * from.size(), pairs, to, is_from_structs: false }
    }

    pub(super) fn change_nothing(&self) -> bool {
        self.from_size == self.to.size() && self.pairs.iter().all(|(from, to)| from == to)
    }

    /// Sets the elements in `to`, but for their padding. Errors count them from `first`.
    pub fn apply(
        &self,
        from: &[u8],
        to: &mut [u8],
        first: usize,
        rounding: Rounding,
    ) -> Result<()> {
        let elements = from.chunks_exact(self.from_size).zip(to.chunks_exact_mut(self.to.size()));
        let mut number = Vec::new();
        for (index, (source, target)) in (first..).zip(elements) {
            for &((from, given), (to, wanted)) in &self.pairs {
                // Bytes have no sign worth refusing, if they come from a struct.
                let is_byte = self.is_from_structs && (given.size(), wanted.size()) == (1, 1);
                let bytes = if given == wanted || is_byte {
                    &source[from..][..given.size()]
                } else {
                    number.clear();
                    let outcome =
                        Number::read(&source[from..], given).write(&mut number, wanted, rounding);
                    outcome.map_err(|error| match self.to.path_to(to) {
                        path if path.is_empty() || path.starts_with('[') => {
                            error.about(format!("element {index}"))
                        }
                        path => error.about(format!("field `{path}` of struct {index}")),
                    })?;
                    &number
                };
                target[to..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        Ok(())
    }
}

/// Each number of a type that starts at `start`.
pub fn places(start: usize, layout: &TypeLayout) -> Vec<Place> {
    let each = layout.numbers().into_iter().flat_map(|run| {
        let scalar = run.scalar.unwrap_or(Scalar::U8);
        (0..run.count).map(move |index| (start + run.offset + index * scalar.size(), scalar))
    });
    each.collect()
}

/// Finds in a file's type, at its offset, the number for each of the wanted type's.
fn pair(
    (from, file): (usize, &TypeLayout),
    (to, kernel): (usize, &TypeLayout),
    moves: &mut Vec<(Place, Place)>,
) -> Result<()> {
    use TypeLayout::{Array, Struct};
    match (file, kernel) {
        (Struct(file), Struct(kernel)) => {
            for (given, wanted) in namesakes(members(file), members(kernel))? {
                pair(
                    (from + given.offset, &given.layout),
                    (to + wanted.offset, &wanted.layout),
                    moves,
                )
                .map_err(|error| error.about(format!("field `{}`", wanted.name)))?;
            }
        }
        (Array { element: given, len }, Array { element: wanted, len: same }) if len == same => {
            for index in 0..*len {
                pair(
                    (from + index * given.size(), given),
                    (to + index * wanted.size(), wanted),
                    moves,
                )?;
            }
        }
        _ => {
            let is_same = file.suits(kernel).is_ok();
            let has_fields = |mut layout: &TypeLayout| loop {
                let Array { element, .. } = layout else {
                    break !matches!(layout, TypeLayout::Plain(_));
                };
                layout = element;
            };
            let wanted = places(to, kernel);
            if is_same {
                moves.extend(wanted.into_iter().map(|it| ((it.0 - to + from, it.1), it)));
                return Ok(());
            }
            let is_union = matches!(kernel, TypeLayout::Union(_)) || kernel.is_opaque();
            let count = || file.numbers().iter().map(|run| run.count).sum::<usize>();
            require!(
                !has_fields(file) && !is_union && count() == wanted.len(),
                Invalid,
                "the file has `{file}` for `{kernel}`"
            );
            moves.extend(places(from, file).into_iter().zip(wanted));
        }
    }
    Ok(())
}

/// The file's field for each that is wanted: the one of its name or, if that is only spelled
/// differently, the one with its position and type.
fn namesakes(mut file: Vec<Field>, mut kernel: Vec<Field>) -> Result<Vec<(Field, Field)>> {
    let find = |all: &[Field], field: &Field| {
        let exact = all.iter().position(|it| it.name == field.name);
        exact.or_else(|| all.iter().position(|it| it.key() == field.key()))
    };
    file.retain(|it| !it.is_padding() || find(&kernel, it).is_some());
    kernel.retain(|it| !it.is_padding() || find(&file, it).is_some());
    let mut unused: Vec<_> = file.iter().cloned().map(Some).collect();
    let mut pairs = Vec::new();
    for (position, wanted) in kernel.iter().enumerate() {
        let is_respelled =
            |it: &Field| find(&kernel, it).is_none() && it.layout.suits(&wanted.layout).is_ok();
        let index = find(&file, wanted)
            .or(file.get(position).filter(|it| is_respelled(it)).map(|_| position));
        let Some(given) = index.and_then(|index| unused[index].take()) else {
            let names: Vec<_> = file.iter().map(|it| format!("`{}`", it.name)).collect();
            let (wanted, names) = (&wanted.name, names.join(", "));
            return Err(refusal!(
                Invalid,
                "it has no field `{wanted}` of the struct, only {names}"
            ));
        };
        pairs.push((given, wanted.clone()));
    }
    if let Some(extra) = unused.iter().flatten().next() {
        let name = &extra.name;
        return Err(refusal!(
            Invalid,
            "the struct has no field `{name}`; save the others without it"
        ));
    }
    Ok(pairs)
}

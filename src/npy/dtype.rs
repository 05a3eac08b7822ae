//! Between NumPy's description of a type and ucl's.

use super::literal::Literal;
use super::refusal::{refusal, require};
use crate::{DataType, Field, Fields, Numbers, Result, Scalar, TypeLayout};

const NATIVE: char = if cfg!(target_endian = "little") { '<' } else { '>' };

/// Comparing two types takes time for each of their numbers.
const MOST_STRUCT_BYTES: usize = 16 << 20;

/// A dtype with no fields, such as `<f4`.
pub(super) struct Plain<'a> {
    text: &'a str,
    letter: char,
    size: usize,
    pub is_native: bool,
}

impl<'a> Plain<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut rest = text.trim_start_matches(['<', '>', '|', '=']).chars();
        let letter = rest.next().unwrap_or_default();
        require!(letter != 'O', Unsupported, "it holds Python objects; save an array of numbers");
        // A date has its unit in brackets.
        let size = rest.as_str().split('[').next().and_then(|digits| digits.parse().ok());
        let size = size.ok_or_else(|| refusal!(Format, "`{text}` is not a dtype"))?;
        let is_native = !text.starts_with(['<', '>']) || text.starts_with(NATIVE);
        Ok(Self { text, letter, size, is_native })
    }

    /// The type of its numbers, and how many it has: two if it is complex.
    pub fn number(&self) -> Result<(Scalar, usize)> {
        let (letter, lanes) = match self.letter {
            'b' => ('u', 1),
            'c' => ('f', 2),
            letter => (letter, 1),
        };
        let suits =
            |it: &&Scalar| it.rust_name().starts_with(letter) && it.size() * lanes == self.size;
        let scalar = Scalar::ALL.iter().find(suits).ok_or_else(|| {
            let text = self.text;
            refusal!(
                Unsupported,
                "kernels have no type like its dtype `{text}`; convert it with `astype`"
            )
        })?;
        Ok((*scalar, lanes))
    }

    /// In a struct, text and dates are the integers that they are made of.
    fn layout(&self) -> Result<TypeLayout> {
        let number = |scalar, lanes| TypeLayout::Plain(DataType::number(scalar, lanes));
        Ok(match self.letter {
            'S' | 'V' => number(Scalar::U8, 1).array(self.size),
            'U' => number(Scalar::U32, 1).array(self.size),
            'M' | 'm' => number(Scalar::I64, 1),
            _ => self.number().map(|(scalar, lanes)| number(scalar, lanes))?,
        })
    }
}

/// The dtype of one number or, with two `lanes`, of a complex one.
pub(super) fn of_number(scalar: Scalar, lanes: usize) -> Literal {
    let letter = if lanes == 2 { "c" } else { &scalar.rust_name()[..1] };
    Literal::Text(format!("{NATIVE}{letter}{}", scalar.size() * lanes))
}

/// A structured dtype, in both forms.
#[derive(Clone, Debug, PartialEq)]
pub struct Structured {
    pub(super) descr: Literal,
    pub layout: TypeLayout,
}

impl Structured {
    /// The dtype in this machine's byte order.
    pub(super) fn from_descr(descr: &Literal) -> Result<Self> {
        let layout = layout_of(descr, &Plain::layout)?;
        layout.check().map_err(|why| refusal!(Format, "its dtype is impossible: {why}"))?;
        require!(
            layout.size() <= MOST_STRUCT_BYTES,
            Unsupported,
            "its structs exceed the limit of {MOST_STRUCT_BYTES} bytes"
        );
        Ok(Self { descr: made_native(descr), layout })
    }

    pub fn from_layout(layout: &TypeLayout) -> Self {
        let fields = match layout {
            TypeLayout::Struct(all) => members(all),
            _ => vec![Field { name: "value".into(), offset: 0, layout: layout.clone() }],
        };
        Self { descr: describe_fields(&fields, layout.size()), layout: layout.clone() }
    }
}

/// The numbers of a valid dtype whose bytes are in the other order.
pub(super) fn reversed_numbers(descr: &Literal) -> Result<Vec<Numbers>> {
    if made_native(descr) == *descr {
        return Ok(Vec::new());
    }
    let byte = || TypeLayout::Plain(DataType::number(Scalar::U8, 1));
    let mut all = layout_of(descr, &|plain| {
        plain
            .layout()
            .map(|layout| if plain.is_native { byte().array(layout.size()) } else { layout })
    })?
    .numbers();
    all.retain(|run| run.scalar.is_some_and(|scalar| scalar.size() > 1));
    Ok(all)
}

fn made_native(descr: &Literal) -> Literal {
    let field = |entry: &Literal| {
        let mut entry = entry.clone();
        if let Literal::Tuple(parts) | Literal::List(parts) = &mut entry
            && let Some(dtype) = parts.get_mut(1)
        {
            *dtype = made_native(dtype);
        }
        entry
    };
    match descr {
        Literal::Text(text) => Literal::Text(text.replace(['<', '>'], &NATIVE.to_string())),
        Literal::List(entries) => Literal::List(entries.iter().map(field).collect()),
        other => other.clone(),
    }
}

fn layout_of<'a>(
    descr: &'a Literal,
    of_plain: &dyn Fn(&Plain<'a>) -> Result<TypeLayout>,
) -> Result<TypeLayout> {
    use Literal::{List, Text, Tuple};
    let entries = match descr {
        Text(text) => return of_plain(&Plain::parse(text)?),
        List(entries) => entries,
        _ => return Err(refusal!(Format, "{descr} is not a dtype")),
    };
    let mut all = Fields { name: "struct".into(), size: 0, align: 1, fields: Vec::new() };
    for entry in entries {
        let no_field = || refusal!(Format, "{entry} is not a field");
        let (Tuple(parts) | List(parts)) = entry else { return Err(no_field()) };
        let (name, dtype, lengths) = match &parts[..] {
            [name, dtype] => (name, dtype, Vec::new()),
            [name, dtype, shape] => (name, dtype, shape.lengths()?),
            _ => return Err(no_field()),
        };
        // A title comes before the name.
        let name = if let Tuple(both) = name { both.last().unwrap_or(name) } else { name };
        let Text(name) = name else { return Err(no_field()) };
        require!(lengths.len() <= 64, Format, "field `{name}` has more axes than NumPy's 64");
        let mut layout = layout_of(dtype, of_plain)?;
        for &len in lengths.iter().rev() {
            layout = layout.array(len.try_into().unwrap_or(usize::MAX));
        }
        let (offset, size) = (all.size, layout.size());
        all.size = offset.saturating_add(size);
        // NumPy writes gaps as fields with no name.
        if !name.is_empty() && size > 0 {
            all.fields.push(Field { name: name.clone(), offset, layout });
        }
    }
    Ok(TypeLayout::Struct(all))
}

/// A struct's fields by the names that a kernel uses. An anonymous union gets its first member's.
pub fn members(all: &Fields) -> Vec<Field> {
    let named = all.fields.iter().flat_map(|field| match &field.layout {
        TypeLayout::Struct(inner) if field.name.is_empty() => {
            let moved = |it: Field| Field { offset: field.offset + it.offset, ..it };
            members(inner).into_iter().map(moved).collect()
        }
        TypeLayout::Union(inner) if field.name.is_empty() => {
            let name = members(inner).into_iter().next().map(|it| it.name).unwrap_or_default();
            vec![Field { name, ..field.clone() }]
        }
        _ => vec![field.clone()],
    });
    named.collect()
}

fn describe_fields(fields: &[Field], size: usize) -> Literal {
    let void = |bytes: usize| Literal::Text(format!("|V{bytes}"));
    let gap = |from: usize, to: usize| {
        (to > from).then(|| Literal::Tuple(vec![Literal::Text(String::new()), void(to - from)]))
    };
    let (mut entries, mut end) = (Vec::new(), 0);
    for Field { name, offset, layout } in fields {
        entries.extend(gap(end, *offset));
        end = offset + layout.size();
        let (mut element, mut lengths) = (layout, Vec::new());
        while let TypeLayout::Array { element: inner, len } = element {
            lengths.push(*len as u64);
            element = inner;
        }
        let dtype = match *element {
            TypeLayout::Plain(DataType::Number { scalar, lanes, size, .. }) => {
                // An axis cannot have gaps, so an array of 3-vectors shows their fourth lanes.
                let shown = if lengths.is_empty() { lanes } else { size / scalar.size() };
                end -= size - shown * scalar.size();
                lengths.extend((shown > 1).then_some(shown as u64));
                of_number(scalar, 1)
            }
            TypeLayout::Plain(DataType::Word { size }) => Literal::Text(format!("{NATIVE}u{size}")),
            TypeLayout::Struct(ref all) => describe_fields(&members(all), all.size),
            _ => void(element.size()),
        };
        let mut parts = vec![Literal::Text(name.clone()), dtype];
        parts.extend((!lengths.is_empty()).then(|| Literal::from_lengths(&lengths)));
        entries.push(Literal::Tuple(parts));
    }
    entries.extend(gap(end, size));
    Literal::List(entries)
}

//! Structs, unions and enums, and where their members lie.

use std::cell::Cell;

use super::scope::Meaning;
use super::{Attributes, Checker, Declared, Storage};
use crate::Scalar;
use crate::constant::{self, Value};
use crate::error::Result;
use crate::lex::{Place, Token};
use crate::types::{Field, Kind, Layout, Record, Space, Type};

/// A field as it was declared.
pub(crate) struct Member<'a> {
    /// Empty if it is anonymous.
    pub name: &'a str,
    pub ty: Type<'a>,
    pub attributes: Attributes,
}

impl<'a> Checker<'a, '_> {
    pub fn new_record(&mut self, keyword: &'a str, tag: Option<&'a str>) -> &'a Record<'a> {
        let arena = self.module.arena;
        let name = match tag {
            Some(tag) if !self.is_cuda() => arena.alloc_str(&format!("{keyword} {tag}")),
            _ => tag.unwrap_or(keyword),
        };
        let record = &*arena.alloc(Record {
            id: self.module.records.len(),
            is_union: keyword == "union",
            name: Cell::new(name),
            spelling: self.module.fresh_name(keyword, tag.unwrap_or_default()),
            layout: Cell::new(None),
            vector: Cell::new(None),
        });
        self.scope().tags.extend(tag.map(|tag| (tag, Kind::Record(record).into())));
        self.module.records.push(record);
        record
    }

    pub fn member(&self, name: &'a str, declared: &Declared<'a>) -> Result<Member<'a>> {
        let Declared { mut ty, attributes, .. } = *declared;
        if let Kind::Array(_, length @ None) = &mut ty.kind {
            *length = Some(0);
        }
        if declared.storage != Storage::None || ty.is_reference {
            return Err(self.error("a member of a struct can only be data"));
        } else if ty.qualifiers.space != Space::Private {
            return Err(self.error("a member has no address space; only what it points to has"));
        }
        self.size_of(&ty)?;
        Ok(Member { name, ty, attributes })
    }

    /// Ends the definition of a record that starts at `place`, where `#pragma pack` set this `limit`.
    pub fn complete_record(
        &mut self,
        record: &'a Record<'a>,
        members: &[Member<'a>],
        attributes: Attributes,
        limit: Option<u64>,
        place: Place,
    ) -> Result<()> {
        if record.layout.get().is_some() {
            let message = format!("`{}` is already defined", record.name.get());
            return Err(self.report.error(place, message));
        } else if members.iter().all(|member| member.ty.is_empty()) {
            return Err(self.error("a struct or union needs at least one member that has a size"));
        }
        self.name_members(record, members)?;
        let (mut end, mut fields) = (0_u64, Vec::new());
        for &Member { name, ty, attributes: own } in members {
            let natural = if attributes.packed || own.packed { 1 } else { ty.stated_align() };
            let align = natural.max(own.aligned.into()).min(limit.unwrap_or(u64::MAX));
            let offset = if record.is_union { 0 } else { end.next_multiple_of(align) };
            end = end.max(offset + ty.size().unwrap_or(0));
            self.check_size(end)?;
            let spelling = match name {
                "" => self.module.fresh_name("anonymous", ""),
                _ => self.spelling(name, false),
            };
            fields.push(Field { name, spelling, offset, align, is_misaligned: false, ty });
        }
        let stated_align =
            fields.iter().map(|field| field.align).fold(attributes.aligned.into(), u64::max);
        let size = end.next_multiple_of(stated_align);
        // Vectors inside an array or a struct need their alignment, so the whole gets it if it can.
        let holders = fields.iter().filter(|it| it.ty.has_vector() && it.ty.vector().is_none());
        let needed = holders.map(|field| field.ty.align()).fold(stated_align, u64::max);
        let align = if size.is_multiple_of(needed) { needed } else { stated_align };
        for Field { name, offset, is_misaligned, ty, .. } in &mut fields {
            *is_misaligned = ty.has_vector() && (align | *offset) % ty.align() != 0;
            if *is_misaligned && ty.vector().is_none() {
                return Err(self.error(format!(
                    "`packed` misaligns the vectors inside `{name}`; add `aligned({})`",
                    ty.align()
                )));
            }
        }
        let layout = Layout {
            size,
            align,
            stated_align,
            depth: 1 + fields.iter().map(|field| field.ty.full_depth()).max().unwrap_or(0),
            is_packed: attributes.packed
                || members.iter().any(|it| it.attributes.packed)
                || fields.iter().any(|field| field.align < field.ty.align()),
            is_passable: fields.iter().all(|field| field.ty.is_passable()),
            has_vector: fields.iter().any(|field| field.ty.has_vector()),
            fields: self.module.arena.alloc_slice_copy(&fields),
            place,
        };
        self.check_depth(layout.depth)?;
        record.layout.set(Some(layout));
        self.module.complete_records.push(record);
        Ok(())
    }

    fn name_members(&mut self, record: &Record<'a>, members: &[Member<'a>]) -> Result<()> {
        for (index, member) in members.iter().enumerate() {
            let names = match (member.name, member.ty.kind) {
                ("", Kind::Record(inner)) => {
                    self.member_names.remove(&inner.id).unwrap_or_default()
                }
                _ => vec![member.name],
            };
            for name in names {
                if self.members.insert((record.id, name), index).is_some() {
                    return Err(self.error(format!("two members are named `{name}`")));
                }
                self.member_names.entry(record.id).or_default().push(name);
            }
        }
        Ok(())
    }

    /// The fields that lead from a record to its member `name`, through anonymous ones.
    pub fn fields_to(&self, ty: &Type<'a>, name: &'a str) -> Result<Vec<(usize, Field<'a>)>> {
        let (mut path, mut holder) = (Vec::new(), *ty);
        while let Kind::Record(record) = holder.kind
            && let Some((&index, layout)) =
                self.members.get(&(record.id, name)).zip(holder.layout())
        {
            let field = layout.fields[index];
            path.push((index, field));
            if !field.name.is_empty() {
                return Ok(path);
            }
            holder = field.ty;
        }
        Err(self.error(format!("`{}` has no member `{name}`", ty.value())))
    }

    pub fn enumerator(&mut self, name: Token<'a>, value: i128, base: Option<Scalar>) -> Result<()> {
        let mut scalars = [Scalar::I32, Scalar::U32, Scalar::I64].into_iter();
        let scalar = base.or(scalars.find(|&scalar| holds(scalar, value))).unwrap_or(Scalar::U64);
        self.declare(name, Meaning::Enumerator(Value::Integer(value), scalar))
    }

    /// An enum is the first type from `int` on, or from `char` if it is packed, that holds its values.
    /// It is unsigned if none is negative, as OpenCL's compilers have it.
    pub fn complete_enum(
        &mut self,
        tag: Option<&'a str>,
        values: &[(&'a str, i128)],
        base: Option<Scalar>,
        attributes: Attributes,
    ) -> Result<Type<'a>> {
        let is_signed = values.iter().any(|it| it.1 < 0)
            || (self.is_cuda() && values.iter().all(|it| holds(Scalar::I32, it.1)));
        let sizes = if attributes.packed { &[1, 2, 4, 8][..] } else { &[4, 8] };
        let mut scalars =
            sizes.iter().map(|&size| base.unwrap_or(constant::integer_of(size, is_signed)));
        let scalar = scalars.find(|&scalar| values.iter().all(|it| holds(scalar, it.1)));
        let Some(scalar) = scalar.filter(|_| attributes.aligned == 0) else {
            return Err(self.error("an enum must have the range and alignment of an integer type"));
        };
        for &(name, value) in values.iter().filter(|it| !holds(Scalar::I32, it.1)) {
            self.scope().names.insert(name, Meaning::Enumerator(Value::Integer(value), scalar));
        }
        let ty = if self.is_cuda() { self.cuda_enum(tag, scalar) } else { scalar.into() };
        self.scope().tags.extend(tag.map(|tag| (tag, ty)));
        Ok(ty)
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    Value::Integer(value).cast(scalar) == Some(Value::Integer(value))
}

//! OpenCL C's types and their layout, which is the same on every backend.

pub(crate) mod images;

use std::cell::Cell;
use std::fmt;

use bumpalo::Bump;

use self::images::{Access, Image};
use crate::lex::Place;
use crate::{DataType, Fields, ParameterKind, Scalar, TypeLayout};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    #[default]
    Private,
    Global,
    Local,
    Constant,
    /// Any, until `passes/spaces` has found which.
    Generic,
}

impl Space {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Private => "__private",
            Self::Global => "__global",
            Self::Local => "__local",
            Self::Constant => "__constant",
            Self::Generic => "__generic",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Space,
}

impl Qualifiers {
    pub fn is_read_only(self) -> bool {
        self.is_const || self.space == Space::Constant
    }

    pub fn with(self, more: Self) -> Self {
        Self {
            is_const: self.is_const || more.is_const,
            is_volatile: self.is_volatile || more.is_volatile,
            is_restrict: self.is_restrict || more.is_restrict,
            space: if more.space == Space::Private { self.space } else { more.space },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    pub kind: Kind<'a>,
    /// An array's are also its elements'.
    pub qualifiers: Qualifiers,
    /// The alignment that a typedef asked for, or 0.
    pub aligned: u16,
    /// How many pointers, arrays and structs lie inside it.
    pub depth: u8,
    /// Whether it is `size_t` or its like, which a kernel cannot take.
    pub is_pointer_sized: bool,
    /// Whether a typedef let it stand for objects of any type.
    pub may_alias: bool,
    /// Whether it is a pointer that stands for a reference of C++.
    pub is_reference: bool,
    pub cpp_name: CppName,
}

/// Tells apart the integer types that are one in OpenCL C, for the signatures of CUDA's kernels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct CppName(u16);

impl CppName {
    pub const PLAIN: Self = Self(0);
    pub const LONG_LONG: Self = Self(1);
    pub const SIGNED_CHAR: Self = Self(2);
    const FIRST_ENUM: u16 = 3;

    pub fn of_enum(index: usize) -> Self {
        Self(u16::try_from(index).unwrap_or(u16::MAX).saturating_add(Self::FIRST_ENUM))
    }

    /// Which of the program's enums it is.
    pub fn enumeration(self) -> Option<usize> {
        self.0.checked_sub(Self::FIRST_ENUM).map(usize::from)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Void,
    Bool,
    /// A scalar, with one lane, or a vector.
    Number(Scalar, u8),
    Pointer(&'a Type<'a>),
    Array(&'a Type<'a>, Option<u64>),
    Record(&'a Record<'a>),
    /// An image, sampler or event, by its name.
    Opaque(&'static str),
    /// What a name gives that only an OpenCL driver knows. The driver checks its uses.
    /// One that `typeof` gave has its index among the module's unknown types.
    Unknown(Option<usize>),
}

/// A struct or union.
pub(crate) struct Record<'a> {
    pub id: usize,
    pub is_union: bool,
    /// Its tag, or else the first typedef of it.
    pub name: Cell<&'a str>,
    /// Its tag in the output.
    pub spelling: &'a str,
    /// Absent until its definition ends.
    pub layout: Cell<Option<Layout<'a>>>,
    /// The type and number of its lanes, if it is one of CUDA's vectors.
    pub vector: Cell<Option<(Scalar, u8)>>,
}

impl Record<'_> {
    pub fn keyword(&self) -> &'static str {
        if self.is_union { "union" } else { "struct" }
    }

    /// Whether it has neither a tag nor a typedef.
    pub fn is_nameless(&self) -> bool {
        self.name.get() == self.keyword()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub fields: &'a [Field<'a>],
    pub size: u64,
    pub align: u64,
    /// The alignment by which another struct places it. `packed` makes it the lower one where the
    /// vectors inside still have theirs.
    pub stated_align: u64,
    pub depth: u8,
    pub place: Place,
    /// Whether any field may have less than its type's alignment.
    pub is_packed: bool,
    /// Whether a kernel can take it by value.
    pub is_passable: bool,
    pub has_vector: bool,
}

impl<'a> Layout<'a> {
    /// The fields to declare. Some compilers have no arrays of no elements, so each of those only
    /// hands its alignment to the next field.
    pub fn sized_fields(self) -> impl Iterator<Item = Field<'a>> {
        let mut align = 1;
        self.fields.iter().filter_map(move |field| {
            align = field.align.max(align);
            (!field.ty.is_empty())
                .then(|| Field { align: std::mem::replace(&mut align, 1), ..*field })
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    /// As the user wrote it, and empty if it is anonymous.
    pub name: &'a str,
    /// Its name in the output, which an anonymous member has too.
    pub spelling: &'a str,
    pub offset: u64,
    pub align: u64,
    /// Whether it has a vector that `packed` may leave off its alignment.
    pub is_misaligned: bool,
    pub ty: Type<'a>,
}

impl Field<'_> {
    /// Whether C++ could not copy a struct that has it. It is then declared without `volatile`, and
    /// each use puts that back.
    pub fn is_volatile_class(&self) -> bool {
        let mut ty = &self.ty;
        while let Kind::Array(element, _) = ty.kind {
            ty = element;
        }
        let is_class = ty.layout().is_some() || (ty.vector().is_some() && !self.is_misaligned);
        is_class && ty.qualifiers.is_volatile
    }
}

impl<'a> From<Kind<'a>> for Type<'a> {
    fn from(kind: Kind<'a>) -> Self {
        let (qualifiers, depth) = match kind {
            Kind::Array(element, _) => (element.qualifiers, element.full_depth().saturating_add(1)),
            Kind::Pointer(target) => (Qualifiers::default(), target.depth.saturating_add(1)),
            _ => (Qualifiers::default(), 0),
        };
        Self { qualifiers, depth, ..Self::plain(kind) }
    }
}

impl From<Scalar> for Type<'_> {
    fn from(scalar: Scalar) -> Self {
        Kind::Number(scalar, 1).into()
    }
}

impl<'a> Type<'a> {
    pub const VOID: Self = Self::plain(Kind::Void);
    pub const UNKNOWN: Self = Self::plain(Kind::Unknown(None));
    /// `size_t`, through which pointers and integers convert.
    pub const ADDRESS: Self =
        Self { is_pointer_sized: true, ..Self::plain(Kind::Number(Scalar::U64, 1)) };

    const fn plain(kind: Kind<'a>) -> Self {
        let qualifiers = Qualifiers {
            is_const: false,
            is_volatile: false,
            is_restrict: false,
            space: Space::Private,
        };
        Self {
            kind,
            qualifiers,
            aligned: 0,
            depth: 0,
            is_pointer_sized: false,
            may_alias: false,
            is_reference: false,
            cpp_name: CppName::PLAIN,
        }
    }

    /// The type that OpenCL C predefines under `name`, keywords such as `int` aside.
    pub fn named(name: &str) -> Option<Self> {
        let pointer_sized = |scalar: Scalar| Some(Self { is_pointer_sized: true, ..scalar.into() });
        match name {
            "size_t" | "uintptr_t" => pointer_sized(Scalar::U64),
            "ptrdiff_t" | "intptr_t" => pointer_sized(Scalar::I64),
            "cl_mem_fence_flags" | "memory_order" | "memory_scope" => Some(Scalar::U32.into()),
            // Only the functions are atomic.
            "atomic_flag" => Some(Scalar::I32.into()),
            "atomic_int" | "atomic_uint" | "atomic_long" | "atomic_ulong" | "atomic_float"
            | "atomic_double" | "atomic_size_t" | "atomic_ptrdiff_t" | "atomic_intptr_t"
            | "atomic_uintptr_t" => Self::named(&name["atomic_".len()..]),
            _ => match DataType::from_kernel_name(name) {
                Some(DataType::Number { scalar, lanes, .. }) => {
                    Some(Kind::Number(scalar, lanes as u8).into())
                }
                _ => ["event_t", "sampler_t"]
                    .into_iter()
                    .find(|opaque| *opaque == name)
                    .or_else(|| Some(Image::named(name)?.name(Access::ReadOnly)))
                    .map(|opaque| Kind::Opaque(opaque).into()),
            },
        }
    }

    /// Its depth, with that of a struct that was defined after this type was made.
    pub fn full_depth(&self) -> u8 {
        self.layout().map_or(self.depth, |layout| layout.depth)
    }

    pub fn layout(&self) -> Option<Layout<'a>> {
        if let Kind::Record(record) = self.kind { record.layout.get() } else { None }
    }

    /// Its element type and lanes, if arithmetic works on it. A `bool` counts as a `uchar`.
    pub fn number(&self) -> Option<(Scalar, u8)> {
        match self.kind {
            Kind::Number(scalar, lanes) => Some((scalar, lanes)),
            Kind::Bool => Some((Scalar::U8, 1)),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        self.number().filter(|&(_, lanes)| lanes == 1).map(|(scalar, _)| scalar)
    }

    pub fn vector(&self) -> Option<(Scalar, u8)> {
        self.number().filter(|&(_, lanes)| lanes > 1)
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    /// Whether it is a floating-point scalar or vector.
    pub fn is_float(&self) -> bool {
        self.number().is_some_and(|(scalar, _)| scalar.is_float())
    }

    /// Whether it is a `half` or a vector of them.
    pub fn is_half(&self) -> bool {
        matches!(self.kind, Kind::Number(Scalar::F16, _))
    }

    pub fn is_union(&self) -> bool {
        matches!(self.kind, Kind::Record(record) if record.is_union)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_))
    }

    /// Whether it is an array of no elements.
    pub fn is_empty(&self) -> bool {
        self.size() == Some(0)
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Record(_))
    }

    /// What it points to; an array counts as a pointer.
    pub fn target(&self) -> Option<&'a Self> {
        if let Kind::Pointer(target) | Kind::Array(target, _) = self.kind {
            Some(target)
        } else {
            None
        }
    }

    /// The type of its element or field with this index, if it has one.
    pub fn part(&self, index: u64) -> Option<Self> {
        match self.kind {
            Kind::Array(element, length) => length.is_none_or(|it| index < it).then_some(*element),
            _ => Some(self.layout()?.fields.get(index as usize)?.ty),
        }
    }

    pub fn requalified(
        mut self,
        arena: &'a Bump,
        change: &dyn Fn(Qualifiers) -> Qualifiers,
    ) -> Self {
        let qualifiers = change(self.qualifiers);
        if let Kind::Array(element, _) = &mut self.kind
            && qualifiers != self.qualifiers
        {
            *element = arena.alloc(element.requalified(arena, change));
        }
        Self { qualifiers, ..self }
    }

    /// The same type for a private object that can be assigned to.
    pub fn writable(self, arena: &'a Bump) -> Self {
        self.requalified(arena, &|old| Qualifiers { is_const: false, space: Space::Private, ..old })
    }

    /// Whether it has more alignment than its name tells.
    pub fn is_overaligned(&self) -> bool {
        self.aligned > 0 || matches!(self.kind, Kind::Array(element, _) if element.is_overaligned())
    }

    /// The type of the value that reading an object of this type gives.
    pub fn value(&self) -> Self {
        match self.kind {
            Kind::Array(element, _) => Kind::Pointer(element).into(),
            _ => Self { qualifiers: Qualifiers::default(), ..*self },
        }
    }

    /// Its size in bytes, unless it is incomplete.
    pub fn size(&self) -> Option<u64> {
        match self.kind {
            Kind::Bool => Some(1),
            Kind::Number(scalar, lanes) => {
                Some(scalar.size() as u64 * u64::from(lanes.next_power_of_two()))
            }
            Kind::Pointer(_) | Kind::Opaque("event_t") => Some(8),
            Kind::Array(element, length) => Some(element.size()?.saturating_mul(length?)),
            Kind::Record(_) => Some(self.layout()?.size),
            Kind::Void | Kind::Opaque(_) | Kind::Unknown(_) => None,
        }
    }

    pub fn align(&self) -> u64 {
        let natural = match self.kind {
            Kind::Array(element, _) => Some(element.align()),
            Kind::Record(_) => self.layout().map(|layout| layout.align),
            _ => self.size(),
        };
        natural.unwrap_or(1).max(self.aligned.into())
    }

    /// The alignment that the language gives it. See [`Layout::stated_align`].
    pub fn stated_align(&self) -> u64 {
        match (self.kind, self.layout()) {
            (Kind::Array(element, _), _) => element.stated_align().max(self.aligned.into()),
            (_, Some(layout)) => layout.stated_align.max(self.aligned.into()),
            _ => self.align(),
        }
    }

    /// Whether a kernel can take it by value.
    pub fn is_passable(&self) -> bool {
        match self.kind {
            Kind::Number(..) => !self.is_pointer_sized,
            Kind::Array(element, _) => element.is_passable(),
            _ => self.layout().is_some_and(|layout| layout.is_passable),
        }
    }

    /// How a kernel takes a parameter of this type, or why it cannot.
    pub fn parameter_kind(&self) -> Result<ParameterKind, &'static str> {
        if let Some(image) = Image::of(self) {
            return Ok(image.kind);
        }
        match self.kind {
            Kind::Pointer(target) if matches!(target.kind, Kind::Pointer(_)) => {
                Err("pointers differ between devices; pass indices")
            }
            Kind::Pointer(target) => match target.qualifiers.space {
                Space::Global => Ok(ParameterKind::Global),
                Space::Constant => Ok(ParameterKind::Constant),
                Space::Local => Ok(ParameterKind::Local),
                Space::Private | Space::Generic => {
                    Err("a pointer must be to `__global`, `__constant` or `__local` memory")
                }
            },
            Kind::Opaque("sampler_t") => Ok(ParameterKind::Sampler),
            _ if self.is_passable() || images::is_object(self) => Ok(ParameterKind::Value),
            Kind::Record(_) => {
                Err("a struct must be complete, and hold no pointer, `bool` or `size_t`")
            }
            _ => Err("`bool`, `size_t` and their like have no fixed size; use `int` or `ulong`"),
        }
    }

    /// Whether it is a parameter that points into a buffer.
    pub fn is_buffer(&self) -> bool {
        matches!(self.parameter_kind(), Ok(ParameterKind::Global | ParameterKind::Constant))
    }

    /// Whether it is a vector or holds one.
    pub fn has_vector(&self) -> bool {
        match self.kind {
            Kind::Array(element, _) => element.has_vector(),
            _ => self.vector().is_some() || self.layout().is_some_and(|layout| layout.has_vector),
        }
    }

    /// Whether both are one type, their outermost qualifiers aside.
    pub fn same_as(&self, other: &Self) -> bool {
        match (self.kind, other.kind) {
            (Kind::Void, Kind::Void) | (Kind::Bool, Kind::Bool) => true,
            (Kind::Number(a, m), Kind::Number(b, n)) => (a, m) == (b, n),
            (Kind::Pointer(a), Kind::Pointer(b)) => a.qualifiers == b.qualifiers && a.same_as(b),
            (Kind::Array(a, m), Kind::Array(b, n)) => m == n && a.same_as(b),
            (Kind::Record(a), Kind::Record(b)) => a.id == b.id,
            (Kind::Opaque(a), Kind::Opaque(b)) => a == b,
            _ => false,
        }
    }

    /// How a launch sees it.
    pub fn data(&self) -> DataType {
        if let (Kind::Record(record), Some(layout)) = (self.kind, self.layout())
            && let Some((scalar, lanes)) = record.vector.get()
        {
            let (size, align) = (layout.size as usize, layout.align as usize);
            return DataType::Number { scalar, lanes: lanes.into(), size, align };
        }
        match (self.number(), self.size()) {
            (_, Some(size)) if self.cpp_name.enumeration().is_some() => {
                DataType::Word { size: size as usize }
            }
            (Some((scalar, lanes)), _) => DataType::number(scalar, lanes.into()),
            (_, Some(size)) => {
                DataType::Record { size: size as usize, align: self.align() as usize }
            }
            _ => DataType::Unknown,
        }
    }

    /// Its fields as a launch compares them, unless they are more than `room`, which they use up.
    pub fn type_layout(&self, room: &mut usize) -> Option<TypeLayout> {
        let (record, layout) = match (self.kind, self.layout()) {
            (Kind::Record(record), Some(layout)) if record.vector.get().is_none() => {
                (record, layout)
            }
            (Kind::Array(element, Some(len)), _) => {
                *room = room.checked_sub(1)?;
                return Some(element.type_layout(room)?.array(len as usize));
            }
            (Kind::Pointer(_), _) => return Some(TypeLayout::Plain(DataType::Word { size: 8 })),
            _ => return Some(TypeLayout::Plain(self.data())),
        };
        *room = room.checked_sub(layout.fields.len())?;
        let fields = layout.fields.iter().map(|field| {
            let (name, offset) = (field.name.into(), field.offset as usize);
            Some(crate::Field { name, offset, layout: field.ty.type_layout(room)? })
        });
        let all = Fields {
            name: record.name.get().into(),
            size: layout.size as usize,
            align: self.align() as usize,
            fields: fields.collect::<Option<_>>()?,
        };
        Some(if record.is_union { TypeLayout::Union(all) } else { TypeLayout::Struct(all) })
    }

    /// The innermost type, behind all pointers and arrays.
    pub fn base(&self) -> &Self {
        self.target().map_or(self, Self::base)
    }

    /// Declares `inner`, which may be empty, in C's inside-out way. `words` gives the qualifiers of
    /// a pointer or of the innermost type, each with a space after it, and `name` names that type.
    pub fn declare(&self, inner: &str, words: impl Fn(Qualifiers) -> String, name: &str) -> String {
        let (mut ty, mut inner) = (self, inner.to_owned());
        while let Some(target) = ty.target() {
            inner = match ty.kind {
                Kind::Array(_, length) => {
                    let length = length.map(|length| length.to_string()).unwrap_or_default();
                    let open = if inner.starts_with('*') { format!("({inner})") } else { inner };
                    format!("{open}[{length}]")
                }
                _ => format!("*{}{inner}", words(ty.qualifiers)),
            };
            ty = target;
        }
        format!("{}{name} {inner}", words(ty.qualifiers)).trim_end().to_owned()
    }

    /// The name in OpenCL C of a type that is neither a pointer nor an array.
    pub fn plain_name(&self) -> String {
        match self.kind {
            Kind::Bool => "bool".into(),
            Kind::Number(scalar, 1) => scalar.kernel_name().into(),
            Kind::Number(scalar, lanes) => format!("{}{lanes}", scalar.kernel_name()),
            Kind::Record(record) => record.name.get().into(),
            Kind::Opaque(name) => name.into(),
            _ => "void".into(),
        }
    }
}

/// The words whose conditions hold, each with a space after it.
pub(crate) fn words<const N: usize>(choices: [(bool, &str); N]) -> String {
    choices.iter().filter(|choice| choice.0).flat_map(|choice| [choice.1, " "]).collect()
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifiers = |q: Qualifiers| {
            let space = (!matches!(q.space, Space::Private | Space::Generic), q.space.keyword());
            words([space, (q.is_const, "const"), (q.is_volatile, "volatile")])
        };
        f.write_str(&self.declare("", qualifiers, &self.base().plain_name()))
    }
}

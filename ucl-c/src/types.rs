//! The types of elements and arguments, as numbers.

use std::ffi::c_char;
use std::sync::{PoisonError, RwLock};

use ucl::{DataType, DynType, Field, Fields, Result, Scalar, TypeLayout};

use crate::crossing::{give, read_structs, text};
use crate::status::{invalid, ucl_status};

/// The type of an element or argument: a number such as UCL_F32, UCL_VECTOR(UCL_F32, 4),
/// UCL_BYTES(12), or what ucl_struct_type gives. It is below 2^31, and needs no release.
pub type ucl_type = u32;

/// `int8_t`, which kernels call `char`.
pub const UCL_I8: ucl_type = 1;
/// `uint8_t`, or `uchar`.
pub const UCL_U8: ucl_type = 2;
/// `int16_t`, or `short`.
pub const UCL_I16: ucl_type = 3;
/// `uint16_t`, or `ushort`.
pub const UCL_U16: ucl_type = 4;
/// `int32_t`, or `int`.
pub const UCL_I32: ucl_type = 5;
/// `uint32_t`, or `uint`.
pub const UCL_U32: ucl_type = 6;
/// `int64_t`, or `long`.
pub const UCL_I64: ucl_type = 7;
/// `uint64_t`, or `ulong`.
pub const UCL_U64: ucl_type = 8;
/// `half`.
pub const UCL_F16: ucl_type = 9;
/// `float`.
pub const UCL_F32: ucl_type = 10;
/// `double`.
pub const UCL_F64: ucl_type = 11;
/// A vector's type is its scalar's plus its lanes times this.
pub const UCL_LANE: ucl_type = 256;
/// The type of unchecked bytes is their count plus this.
pub const UCL_UNCHECKED: ucl_type = 0x4000_0000;

/// The type of the first struct.
const FIRST_STRUCT: ucl_type = 0x1_0000;

/// In the order of their numbers.
static SCALARS: [(ucl_type, DynType); 11] = [
    (UCL_I8, DynType::scalar(Scalar::I8)),
    (UCL_U8, DynType::scalar(Scalar::U8)),
    (UCL_I16, DynType::scalar(Scalar::I16)),
    (UCL_U16, DynType::scalar(Scalar::U16)),
    (UCL_I32, DynType::scalar(Scalar::I32)),
    (UCL_U32, DynType::scalar(Scalar::U32)),
    (UCL_I64, DynType::scalar(Scalar::I64)),
    (UCL_U64, DynType::scalar(Scalar::U64)),
    (UCL_F16, DynType::scalar(Scalar::F16)),
    (UCL_F32, DynType::scalar(Scalar::F32)),
    (UCL_F64, DynType::scalar(Scalar::F64)),
];

static STRUCTS: RwLock<Vec<DynType>> = RwLock::new(Vec::new());

#[inline(always)]
pub(crate) fn scalar_type(number: ucl_type) -> Option<&'static DynType> {
    SCALARS.get(number.wrapping_sub(UCL_I8) as usize).map(|it| &it.1)
}

pub(crate) fn type_of(number: ucl_type) -> Result<DynType> {
    let found = match number {
        ..UCL_LANE => scalar_type(number).copied().map(Ok),
        UCL_LANE..FIRST_STRUCT => scalar_type(number % UCL_LANE)
            .and_then(|lane| lane.as_scalar())
            .map(|scalar| DynType::vector(scalar, (number / UCL_LANE) as usize)),
        FIRST_STRUCT..UCL_UNCHECKED => {
            let structs = STRUCTS.read().unwrap_or_else(PoisonError::into_inner);
            structs.get((number - FIRST_STRUCT) as usize).copied().map(Ok)
        }
        UCL_UNCHECKED..0x8000_0000 => Some(DynType::bytes((number - UCL_UNCHECKED) as usize)),
        _ => None,
    };
    found.unwrap_or_else(|| Err(invalid(format!("{number} is no ucl_type"))))
}

pub(crate) fn number_of(ty: DynType) -> ucl_type {
    let spelled = match ty.data_type() {
        DataType::Number { scalar, lanes, .. } => {
            let lanes = if lanes > 1 { lanes as ucl_type * UCL_LANE } else { 0 };
            SCALARS.iter().find(|it| it.1 == DynType::scalar(scalar)).map_or(0, |it| it.0 + lanes)
        }
        _ => UCL_UNCHECKED.wrapping_add(ty.size() as ucl_type),
    };
    // Equal structs may name their fields differently, which a launch tells apart.
    let is_same = |other: DynType| other.layout() == ty.layout();
    if type_of(spelled).is_ok_and(|it| if spelled < FIRST_STRUCT { it == ty } else { is_same(it) })
    {
        return spelled;
    }
    let mut structs = STRUCTS.write().unwrap_or_else(PoisonError::into_inner);
    let index = structs.iter().position(|&known| is_same(known)).unwrap_or_else(|| {
        structs.push(ty);
        structs.len() - 1
    });
    FIRST_STRUCT + index as ucl_type
}

/// An error unless the host's `what` is of the type that it has to be.
pub(crate) fn require_type(what: &str, given: ucl_type, wanted: DynType) -> Result<()> {
    match type_of(given)? {
        given if given == wanted => Ok(()),
        given => {
            // It may be one that only Rust has, such as `usize`.
            let wanted = type_of(number_of(wanted))?;
            Err(invalid(format!("{what} has to be `{wanted}`, not `{given}`")))
        }
    }
}

/// A member of a struct. UCL_FIELD and UCL_ARRAY_FIELD write one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ucl_field {
    /// sizeof(ucl_field)
    pub size: usize,
    /// Its name. Where the kernel's struct has the same, it has to be in the same place.
    pub name: *const c_char,
    /// Its `offsetof`.
    pub offset: usize,
    /// The length of its array, or 0 if it is none.
    pub count: u32,
    /// Its type, or that of its array's elements.
    pub element: ucl_type,
}

/// The type of a struct of `bytes` with these fields, in any order. A launch compares them with the
/// kernel's, and names the one that differs. The same description gives the same type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_struct_type(
    name: *const c_char,
    bytes: usize,
    fields: *const ucl_field,
    count: usize,
    r#type: Option<&mut ucl_type>,
) -> ucl_status {
    give(r#type, || {
        let field = |field: ucl_field| {
            let name = text(field.name, "a field's name")?.into();
            let element = type_of(field.element)?.layout().into_owned();
            let layout =
                if field.count == 0 { element } else { element.array(field.count as usize) };
            Ok(Field { name, offset: field.offset, layout })
        };
        let fields = read_structs(fields, count)?.into_iter().map(field);
        let mut fields = fields.collect::<Result<Vec<_>>>()?;
        fields.sort_by_key(|field| field.offset);
        let align = fields.iter().map(|field| field.layout.align()).max().unwrap_or(1);
        // A packed struct, or one that holds a vector as an array, is less aligned than its fields.
        let align = 1 << (align | bytes).trailing_zeros();
        let name = text(name, "the struct's name")?.into();
        DynType::new(&TypeLayout::Struct(Fields { name, size: bytes, align, fields }))
            .map(number_of)
    })
}

/// The bytes of one element of a type.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_type_bytes(r#type: ucl_type, bytes: Option<&mut usize>) -> ucl_status {
    give(bytes, || Ok(type_of(r#type)?.size()))
}

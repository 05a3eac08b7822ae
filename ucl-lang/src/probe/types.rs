//! A kernel's parameter types, read from the symbols of the variables in `probes.cuh`.

use crate::{DataType, Parameter, ParameterKind, Scalar, TypeLayout};

use super::symbol;

pub const PROBES: &str = include_str!("probes.cuh");

const POINTER: u64 = 1;
const CONST: u64 = 2;
const ENUM: u64 = 4;

/// The name expressions whose symbols [`parameters`] takes.
pub fn probes(kernel_type: &str) -> [String; 2] {
    ["types", "bits"].map(|part| format!("&ucl_probe<{kernel_type}::ucl_all_{part}>"))
}

pub fn parameters(types: &str, bits: &str) -> Option<Vec<Parameter>> {
    let probe = symbol::demangle(types, true)?;
    let names = symbol::template_arguments(symbol::template_arguments(&probe).first()?);
    let bits = symbol::numbers(bits);
    (names.len() == bits.len()).then(|| names.into_iter().zip(bits).map(parameter).collect())
}

/// The type of this name, whose layout is in `bits`.
pub fn data(name: &str, bits: u64) -> DataType {
    let (size, align) = ((bits >> 24) as usize, (bits >> 8 & 0xffff) as usize);
    match number(name, size) {
        Some((scalar, lanes)) => DataType::Number { scalar, lanes, size, align },
        None if size == 0 => DataType::Unknown,
        None if bits & ENUM != 0 || name.ends_with('*') => DataType::Word { size },
        None => DataType::Record { size, align },
    }
}

/// `name` and the layout in `bits` are those of the value, or of what the pointer points to.
fn parameter((name, bits): (&str, u64)) -> Parameter {
    let mut parameter = Parameter::new(ParameterKind::Value, data(name, bits), name);
    let is_record = matches!(parameter.data, DataType::Record { .. });
    parameter.layout = is_record.then_some(TypeLayout::Plain(parameter.data));
    if bits & POINTER == 0 {
        return parameter;
    }
    let read_only = bits & CONST != 0;
    parameter.type_name = match (read_only, name.ends_with('*')) {
        (true, true) => format!("{name} const *"),
        (true, false) => format!("const {name} *"),
        (false, _) => format!("{name} *"),
    };
    (parameter.kind, parameter.read_only) = (ParameterKind::Global, Some(read_only));
    parameter
}

/// The scalar and lanes of one of C++'s numbers or CUDA's vectors.
fn number(name: &str, size: usize) -> Option<(Scalar, usize)> {
    let name = name.trim_end_matches("_16a").trim_end_matches("_32a");
    let (stem, lanes) = match name.strip_suffix(['1', '2', '3', '4']) {
        Some(stem) => (stem, name[stem.len()..].parse().ok()?),
        None => (name, 1),
    };
    let stem = stem.replace("unsigned ", "u").replace("signed ", "").replace(' ', "");
    let scalars = match &*stem {
        "__half" | "float" | "double" => [Scalar::F16, Scalar::F32, Scalar::F64].as_slice(),
        "char" | "short" | "int" | "long" | "longlong" => {
            &[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]
        }
        "bool" | "uchar" | "ushort" | "uint" | "ulong" | "ulonglong" => {
            &[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]
        }
        _ => return None,
    };
    // The size tells the width, since that of `long` depends on the host.
    Some((*scalars.iter().find(|scalar| scalar.size() * lanes == size)?, lanes))
}

//! What the checker must know of the names that OpenCL C and Geryon predefine: values and types.

use crate::constant::{self, Value};
use crate::images::{self, Image};
use crate::types::{Kind, Space, Type};
use crate::{Scalar, Target};

pub(crate) const MEM_THREADS: &str = "MEM_THREADS";

/// GCC's hint for branches, which the compilers of all backends have.
pub(crate) const EXPECT: &str = "__builtin_expect";

/// What stands in the tree for a failed assertion of CUDA's, and takes its words.
pub(crate) const FAIL: &str = "ucl_fail";

/// What stands for a barrier of a warp, and the array through which its lanes exchange values.
pub(crate) const WARP_BARRIER: &str = "ucl_warp_barrier";
pub(crate) const CLOCK: &str = "ucl_clock";
pub(crate) const LANES: &str = "ucl_lanes";

/// The most items in one of CUDA's blocks.
pub(crate) const CUDA_BLOCK_ITEMS: u32 = 1024;

/// The space that `to_global` or its like asks about.
pub(crate) fn asked_space(name: &str) -> Option<Space> {
    let all =
        [("to_global", Space::Global), ("to_local", Space::Local), ("to_private", Space::Private)];
    all.into_iter().find(|it| it.0 == name).map(|it| it.1)
}

/// The functions of the core preludes.
pub(crate) const ITEM_FUNCTIONS: [&str; 12] = [
    "get_global_id",
    "get_global_size",
    "get_local_id",
    "get_local_size",
    "get_group_id",
    "get_num_groups",
    "get_global_offset",
    "get_work_dim",
    "barrier",
    "mem_fence",
    "read_mem_fence",
    "write_mem_fence",
];

/// How many of those, from the first, give an id or a size that CUDA has in 32 bits too.
pub(crate) const ITEM_POSITIONS: usize = 6;

pub(crate) fn takes_axis(name: &str) -> bool {
    ITEM_FUNCTIONS[..=ITEM_POSITIONS].contains(&name)
}

/// Whether the built-in `name` changes memory or waits for other items.
pub(crate) fn has_effects(name: &str, takes_pointer: bool) -> bool {
    (takes_pointer && !name.starts_with("vload"))
        || name.starts_with("sub_group_")
        || name.ends_with("fence")
        || is_barrier(name)
}

/// Whether all items of a block must call the built-in `name` together.
pub(crate) fn is_barrier(name: &str) -> bool {
    matches!(name, "barrier" | "wait_group_events") || name.starts_with("async_work_group_")
}

pub(crate) fn mem_threads(target: &Target) -> Value {
    Value::Integer(target.warp_width.clamp(1, 1024) as i128)
}

/// The function and the axis that one of Geryon's names, such as `GLOBAL_ID_X`, stands for.
pub(crate) fn geryon_call(name: &str) -> Option<(&'static str, usize)> {
    let (stem, axis) = name.rsplit_once('_')?;
    let dimension = ["X", "Y", "Z"].iter().position(|known| *known == axis)?;
    let function = match stem {
        "GLOBAL_ID" => "get_global_id",
        "GLOBAL_SIZE" => "get_global_size",
        "THREAD_ID" => "get_local_id",
        "BLOCK_ID" => "get_group_id",
        "BLOCK_SIZE" => "get_local_size",
        _ => return None,
    };
    Some((function, dimension))
}

/// The value in the C++ preludes of a constant that each OpenCL compiler spells in its own way.
pub(crate) fn constant(name: &str) -> Option<(Value, Scalar)> {
    let integer = match name {
        "INFINITY" | "HUGE_VALF" => return Some((Value::Float(f64::INFINITY), Scalar::F32)),
        "HUGE_VAL" => return Some((Value::Float(f64::INFINITY), Scalar::F64)),
        "NAN" => return Some((Value::Float(f64::NAN), Scalar::F32)),
        "FP_ILOGB0" => i32::MIN,
        "FP_ILOGBNAN" => i32::MAX,
        _ => match name.strip_prefix("CLK_")? {
            "NORMALIZED_COORDS_FALSE" | "ADDRESS_NONE" => 0,
            "LOCAL_MEM_FENCE" | "NORMALIZED_COORDS_TRUE" => 1,
            "GLOBAL_MEM_FENCE" | "ADDRESS_CLAMP_TO_EDGE" => 2,
            "ADDRESS_CLAMP" => 4,
            "ADDRESS_REPEAT" => 6,
            "ADDRESS_MIRRORED_REPEAT" => 8,
            "FILTER_NEAREST" => 0x10,
            "FILTER_LINEAR" => 0x20,
            format => images::format(format)?,
        },
    };
    Some((Value::Integer(integer.into()), Scalar::I32))
}

/// What comparing two numbers of this type gives.
pub(crate) fn truth_of<'a>(scalar: Scalar, lanes: u8) -> Type<'a> {
    let size = if lanes == 1 { 4 } else { scalar.size() };
    Kind::Number(constant::integer_of(size, true), lanes).into()
}

/// What the built-in `name` returns for these arguments. They fit one of its overloads.
pub(crate) fn result<'a>(name: &str, arguments: &[Type<'a>]) -> Option<Type<'a>> {
    let number = |(scalar, lanes)| Some(Type::from(Kind::Number(scalar, lanes)));
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let argument = |index: usize| arguments.get(index)?.number();
    if let Some(rest) = name.strip_prefix("convert_").or(name.strip_prefix("as_")) {
        return Type::named(rest).or_else(|| Type::named(rest.split('_').next()?));
    } else if starts(&["vload"]) {
        let lanes = name.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(1);
        let (stored, _) = arguments.get(1)?.target()?.number()?;
        return number((if name.contains("half") { Scalar::F32 } else { stored }, lanes));
    } else if starts(&["vstore", "write_image", "prefetch"])
        || name.ends_with("barrier")
        || name.ends_with("fence")
    {
        return Some(Type::VOID);
    } else if starts(&["atom"]) {
        return Some(arguments.first()?.target()?.value());
    }
    match name {
        "ucl_fetched_word" | "ucl_texture_word" | "ucl_surface_word" => number((Scalar::U32, 1)),
        "ucl_surface_allows" => number((Scalar::I32, 1)),
        "wait_group_events" | "ucl_set_surface_word" => Some(Type::VOID),
        "read_imagef" => number((Scalar::F32, 4)),
        "read_imagei" => number((Scalar::I32, 4)),
        "read_imageui" => number((Scalar::U32, 4)),
        "get_image_dim" => number((Scalar::I32, Image::of(arguments.first()?)?.lanes())),
        "any" | "all" | "sub_group_any" | "sub_group_all" | "printf" => number((Scalar::I32, 1)),
        "sub_group_ballot" => number((Scalar::U32, 4)),
        _ if starts(&["async_"]) => Type::named("event_t"),
        _ if starts(&["get_image_"]) => number((Scalar::I32, 1)),
        _ if starts(&["get_"]) && (name.contains("sub_group") || name == "get_work_dim") => {
            number((Scalar::U32, 1))
        }
        _ if starts(&["get_"]) => number((Scalar::U64, 1)),
        _ if starts(&["sub_group_"]) => {
            number((constant::promoted(arguments.first()?.scalar()?), 1))
        }
        "shuffle" | "shuffle2" => number((argument(0)?.0, arguments.last()?.number()?.1)),
        _ => {
            let is_known = !arguments.iter().any(Type::is_unknown);
            let (scalar, lanes) = argument(0).filter(|_| is_known)?;
            number(match name.trim_start_matches("fast_") {
                "dot" | "length" | "distance" => (scalar, 1),
                "abs" | "abs_diff" => (constant::integer_of(scalar.size(), false), lanes),
                "ilogb" => (Scalar::I32, lanes),
                "nan" => (if scalar.size() == 8 { Scalar::F64 } else { Scalar::F32 }, lanes),
                "upsample" => {
                    let high = argument(0)?.0;
                    (constant::integer_of(2 * high.size(), constant::is_signed(high)), lanes)
                }
                _ if name == "signbit" || starts(&["is"]) => truth_of(scalar, lanes).number()?,
                _ => (scalar, lanes),
            })
        }
    }
}

/// What a sub-group function does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    Width,
    /// An id, or a count that depends on the block.
    Place,
    Barrier,
    Shuffle,
    Reduce,
    InclusiveScan,
    ExclusiveScan,
    Any,
    All,
    Ballot,
}

impl Operation {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "get_max_sub_group_size" => Self::Width,
            "get_sub_group_size"
            | "get_sub_group_local_id"
            | "get_sub_group_id"
            | "get_num_sub_groups" => Self::Place,
            _ => match name.strip_prefix("sub_group_")? {
                "barrier" => Self::Barrier,
                "broadcast" | "shuffle" | "shuffle_up" | "shuffle_down" | "shuffle_xor" => {
                    Self::Shuffle
                }
                "any" => Self::Any,
                "all" => Self::All,
                "ballot" => Self::Ballot,
                rest => match rest.rsplit_once('_')? {
                    ("reduce", "add" | "min" | "max") => Self::Reduce,
                    ("scan_inclusive", "add" | "min" | "max") => Self::InclusiveScan,
                    ("scan_exclusive", "add" | "min" | "max") => Self::ExclusiveScan,
                    _ => return None,
                },
            },
        })
    }
}

/// What the first item of the exclusive scan `name` gets.
pub(crate) fn neutral(name: &str, scalar: Scalar) -> Value {
    let bits = 8 * scalar.size() as u32;
    let lowest = if constant::is_signed(scalar) { -(1 << (bits - 1)) } else { 0 };
    match (name.rsplit('_').next(), scalar.is_float()) {
        (Some("min"), true) => Value::Float(f64::INFINITY),
        (Some("max"), true) => Value::Float(f64::NEG_INFINITY),
        (_, true) => Value::Float(0.0),
        (Some("min"), false) => Value::Integer(lowest + (1 << bits) - 1),
        (Some("max"), false) => Value::Integer(lowest),
        (_, false) => Value::Integer(0),
    }
}

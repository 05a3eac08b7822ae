//! The parameters of the built-in functions. Each is a letter, and `T` is the type that varies.
//!
//! | Letter | Parameter |
//! |---|---|
//! | `T` | `T`, to which a scalar widens |
//! | `i`, `u` | `int` with the lanes of `T`; the unsigned type of its shape |
//! | `n`, `l` | Any integer; a `long` |
//! | `c`, `m` | The condition of `select`; the mask of a shuffle |
//! | `v`, `b` | A number with the lanes, or the size, of the type in the function's name |
//! | `O`, `I` | Where a result of the type `T`, or `i`, goes |
//! | `A`, `G` | A pointer to `T` that a block shares; the source of a group copy |
//! | `L`, `S`; `h`, `H` | Pointers to lanes of `T`, to load and to store; the same for `half` |
//! | `e`, `E` | An event; a pointer to events |
//! | `x`, `X`, `Z` | Any image; one with a height; one with a depth |
//! | `r`, `R`, `w`; `s` | An image to read, to sample, to write; a sampler |
//! | `p`, `q` | A place in an image; one that may lie between texels |

use super::family;
use crate::{Scalar, constant, library};

#[derive(Clone, Copy)]
pub(crate) struct Overloads {
    /// A list for each number of arguments, with `|` between them.
    pub parameters: &'static str,
    /// What the lanes of `T` can be, and how many.
    pub family: Family,
    pub lanes: &'static [u8],
}

#[derive(Clone, Copy)]
pub(crate) enum Family {
    Number,
    Real,
    Integer,
    Signed,
    /// `uint` and `ulong`.
    Unsigned,
    /// `int` and `uint`.
    Int32,
    /// The integers that a wider one exists for.
    Narrow,
    /// The integers of 32 and 64 bits.
    Word,
    /// The numbers of 32 and 64 bits, and `half`.
    Wide,
    /// The integers of 32 and 64 bits, and `float`.
    Exchanged,
    Only(Scalar),
}

impl Family {
    pub fn has(self, scalar: Scalar) -> bool {
        let (is_integer, size) = (!scalar.is_float(), scalar.size());
        match self {
            Self::Number => true,
            Self::Real => !is_integer,
            Self::Integer => is_integer,
            Self::Signed => constant::is_signed(scalar),
            Self::Unsigned => matches!(scalar, Scalar::U32 | Scalar::U64),
            Self::Int32 => is_integer && size == 4,
            Self::Narrow => is_integer && size < 8,
            Self::Word => is_integer && size >= 4,
            Self::Wide => size >= 4 || !is_integer,
            Self::Exchanged => size >= 4 && scalar != Scalar::F64,
            Self::Only(only) => scalar == only,
        }
    }

    /// The member to name when the arguments suggest none.
    pub fn usual(self) -> Scalar {
        let liked = [Scalar::I32, Scalar::F32, Scalar::U32];
        liked.into_iter().find(|&scalar| self.has(scalar)).unwrap_or(Scalar::F64)
    }

    pub fn description(self) -> String {
        let members = Scalar::ALL.iter().filter(|&&scalar| self.has(scalar));
        let names = Vec::from_iter(members.map(|scalar| format!("`{}`", scalar.kernel_name())));
        if matches!(self, Self::Integer) { "integers".into() } else { names.join(", ") }
    }
}

impl Overloads {
    /// What stands between the brackets of a call.
    pub fn usage(self) -> String {
        let word = |letter| match letter {
            'n' | 'l' | 'i' | 'u' => "integer",
            'c' | 'm' => "mask",
            'T' | 'v' | 'b' => "value",
            'e' => "event",
            'x' | 'X' | 'Z' | 'r' | 'R' | 'w' => "image",
            's' => "sampler",
            'p' | 'q' => "place",
            _ => "pointer",
        };
        let shortest = self.parameters.split('|').next().unwrap_or_default();
        Vec::from_iter(shortest.chars().map(word)).join(", ")
    }
}

/// The type in a name such as `convert_int4_sat` or `as_size_t`.
pub(crate) fn named_type(name: &str) -> &str {
    match name.strip_prefix("as_") {
        Some(rest) => rest,
        None => name.split('_').nth(1).unwrap_or_default(),
    }
}

const ANY: &[u8] = &[1, 2, 3, 4, 8, 16];
const ONE: &[u8] = &[1];
const GEOMETRIC: &[u8] = &[1, 2, 3, 4];

pub(crate) fn of(name: &str) -> Option<Overloads> {
    use Family::*;
    const FLOAT: Family = Only(Scalar::F32);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if let Some(member) = family::member(name) {
        let at = ANY.iter().position(|&lanes| usize::from(lanes) == member.lanes)?;
        let (parameters, family) = match member.form {
            "vload" => ("nL", Number),
            "vstore" => ("TnS", Number),
            "read_image" => ("rp|Rsq", Number),
            "write_image" if member.element == "float" => ("wpT", FLOAT),
            "write_image" if member.element == "int" => ("wpT", Only(Scalar::I32)),
            "write_image" => ("wpT", Only(Scalar::U32)),
            _ if starts(&["vload"]) => ("nh", Number),
            _ if starts(&["vstore"]) => ("TnH", Real),
            _ if starts(&["as_"]) => ("b", Number),
            _ => ("v", Number),
        };
        return Some(Overloads { parameters, family, lanes: &ANY[at..=at] });
    }
    let (parameters, family, lanes) = match name {
        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi"
        | "cbrt" | "ceil" | "cos" | "cosh" | "cospi" | "erf" | "erfc" | "exp" | "exp2"
        | "exp10" | "expm1" | "fabs" | "floor" | "ilogb" | "lgamma" | "log" | "log2" | "log10"
        | "log1p" | "logb" | "rint" | "round" | "rsqrt" | "sin" | "sinh" | "sinpi" | "sqrt"
        | "tan" | "tanh" | "tanpi" | "tgamma" | "trunc" | "degrees" | "radians" | "sign"
        | "signbit" | "isfinite" | "isinf" | "isnan" | "isnormal" => ("T", Real, ANY),
        "atan2" | "atan2pi" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot"
        | "maxmag" | "minmag" | "nextafter" | "pow" | "powr" | "remainder" | "step" => {
            ("TT", Real, ANY)
        }
        _ if starts(&["is"]) => ("TT", Real, ANY),
        "fma" | "mad" | "mix" | "smoothstep" => ("TTT", Real, ANY),
        "ldexp" | "pown" | "rootn" => ("Ti", Real, ANY),
        "fract" | "modf" | "sincos" => ("TO", Real, ANY),
        "frexp" | "lgamma_r" => ("TI", Real, ANY),
        "remquo" => ("TTI", Real, ANY),
        "nan" => ("T", Unsigned, ANY),
        "native_divide" | "native_powr" | "half_divide" | "half_powr" => ("TT", FLOAT, ANY),
        _ if starts(&["native_", "half_"]) => ("T", FLOAT, ANY),
        "abs" | "clz" | "popcount" => ("T", Integer, ANY),
        "abs_diff" | "add_sat" | "hadd" | "mul_hi" | "rhadd" | "rotate" | "sub_sat" => {
            ("TT", Integer, ANY)
        }
        "mad_hi" | "mad_sat" => ("TTT", Integer, ANY),
        "mul24" => ("TT", Int32, ANY),
        "mad24" => ("TTT", Int32, ANY),
        "upsample" => ("Tu", Narrow, ANY),
        "max" | "min" => ("TT", Number, ANY),
        "clamp" | "bitselect" => ("TTT", Number, ANY),
        "select" => ("TTc", Number, ANY),
        "any" | "all" => ("T", Signed, ANY),
        "length" | "normalize" => ("T", Real, GEOMETRIC),
        "dot" | "distance" => ("TT", Real, GEOMETRIC),
        "fast_length" | "fast_normalize" => ("T", FLOAT, GEOMETRIC),
        "fast_distance" => ("TT", FLOAT, GEOMETRIC),
        "cross" => ("TT", Real, &[3, 4][..]),
        "shuffle" => ("Tm", Number, &[2, 4, 8, 16][..]),
        "shuffle2" => ("TTm", Number, &[2, 4, 8, 16][..]),
        "async_work_group_copy" => ("AGne", Number, ANY),
        "async_work_group_strided_copy" => ("AGnne", Number, ANY),
        "wait_group_events" => ("nE", Number, ONE),
        "prefetch" => ("Gn", Number, ANY),
        "atomic_add_float" => ("AT", FLOAT, ONE),
        "atomic_add_double" => ("AT", Only(Scalar::F64), ONE),
        "atomic_xchg" => ("AT", Exchanged, ONE),
        "atomic_inc" | "atom_inc" | "atomic_dec" | "atom_dec" => ("A", Word, ONE),
        "atomic_cmpxchg" | "atom_cmpxchg" => ("ATT", Word, ONE),
        _ if starts(&["atom"]) => ("AT", Word, ONE),
        "get_image_height" | "get_image_dim" => ("X", Number, ONE),
        "get_image_depth" => ("Z", Number, ONE),
        _ if starts(&["get_image_"]) => ("x", Number, ONE),
        _ if library::takes_axis(name) => ("n", Number, ONE),
        _ if starts(&["get_"]) => ("", Number, ONE),
        _ if name.ends_with("barrier") || name.ends_with("fence") => ("n", Number, ONE),
        "sub_group_any" | "sub_group_all" | "sub_group_ballot" => ("n", Number, ONE),
        _ if starts(&["sub_group_reduce_", "sub_group_scan_"]) => ("T", Wide, ONE),
        _ if starts(&["sub_group_shuffle", "sub_group_broadcast"]) => ("Tn|Tnn", Wide, ONE),
        library::EXPECT => ("ll", Number, ONE),
        _ => return None,
    };
    Some(Overloads { parameters, family, lanes })
}

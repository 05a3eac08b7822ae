//! The built-ins whose names carry their types: `convert_`, `as_`, `vload`, `vstore`, those of texels.

use super::types::spelling;
use crate::{DataType, Scalar};

/// What one such name asks for.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The `+` section that defines it.
    pub(super) form: &'static str,
    /// The type of the result's lanes, where the name tells it.
    pub(super) element: &'static str,
    pub(super) lanes: usize,
    /// Elements from one vector in memory to the next.
    pub(super) stride: usize,
    pub(super) saturate: bool,
    pub(super) mode: &'static str,
}

impl Member {
    fn new(form: &'static str, element: &'static str, lanes: usize) -> Self {
        Self { form, element, lanes, stride: lanes, saturate: false, mode: "to_even" }
    }

    fn by_lanes([scalar, vector]: [&'static str; 2], element: &'static str, lanes: usize) -> Self {
        Self::new(if lanes == 1 { scalar } else { vector }, element, lanes)
    }

    pub(super) fn makes_vectors(&self) -> bool {
        self.lanes > 1
    }
}

/// Reads `name`, if it is one of these built-ins.
pub(super) fn member(name: &str) -> Option<Member> {
    if let Some(rest) = name.strip_prefix("convert_") {
        conversion(rest)
    } else if let Some(rest) = name.strip_prefix("as_") {
        let (scalar, lanes) = match rest {
            "size_t" | "uintptr_t" => (Scalar::U64, 1),
            "ptrdiff_t" | "intptr_t" => (Scalar::I64, 1),
            _ => number_type(rest)?,
        };
        Some(Member::by_lanes(["as_scalar", "as_vector"], spelling(scalar), lanes))
    } else if let Some(rest) = name.strip_prefix("vload") {
        transfer(rest, "vload", ["vload_half_scalar", "vload_half_vector"])
    } else if let Some(rest) = name.strip_prefix("vstore") {
        let (rest, mode) = rounding(rest);
        let member = transfer(rest, "vstore", ["vstore_half_scalar", "vstore_half_vector"])?;
        let rounds = member.form != "vstore";
        (rounds || mode.is_none()).then(|| Member { mode: mode.unwrap_or("to_even"), ..member })
    } else {
        texel(name)
    }
}

/// A function that reads or writes an image.
fn texel(name: &str) -> Option<Member> {
    let (function, suffix) = name.split_once("_image")?;
    let form = match function {
        "read" => "read_image",
        "write" => "write_image",
        "ucl_direct_read" => "direct_read_image",
        "ucl_direct_write" => "direct_write_image",
        _ => return None,
    };
    let element = match suffix {
        "f" => "float",
        "i" => "int",
        "ui" => "uint",
        _ => return None,
    };
    Some(Member::new(form, element, 4))
}

fn conversion(rest: &str) -> Option<Member> {
    let (rest, mode) = rounding(rest);
    let unsaturated = rest.strip_suffix("_sat");
    let (scalar, lanes) = number_type(unsaturated.unwrap_or(rest))?;
    let saturate = unsaturated.is_some();
    let mode = mode.unwrap_or(if scalar.is_float() { "to_even" } else { "to_zero" });
    let plain = Member::by_lanes(["convert_scalar", "convert_vector"], spelling(scalar), lanes);
    (!(saturate && scalar.is_float())).then_some(Member { saturate, mode, ..plain })
}

/// What follows `vload` or `vstore`: `4`, `_half`, `_half4` or `a_half4`.
fn transfer(rest: &str, plain: &'static str, halves: [&'static str; 2]) -> Option<Member> {
    let lanes = |digits: &str| match digits {
        "" => Some(1),
        "2" | "3" | "4" | "8" | "16" => digits.parse().ok(),
        _ => None,
    };
    if let Some(digits) = rest.strip_prefix("_half") {
        Some(Member::by_lanes(halves, "", lanes(digits)?))
    } else if let Some(digits) = rest.strip_prefix("a_half") {
        let lanes: usize = lanes(digits)?;
        Some(Member { stride: lanes.next_power_of_two(), ..Member::by_lanes(halves, "", lanes) })
    } else {
        lanes(rest).filter(|&lanes| lanes > 1).map(|lanes| Member::new(plain, "", lanes))
    }
}

/// Splits off a suffix that names a rounding mode.
fn rounding(name: &str) -> (&str, Option<&'static str>) {
    [("_rte", "to_even"), ("_rtz", "to_zero"), ("_rtp", "to_positive"), ("_rtn", "to_negative")]
        .into_iter()
        .find_map(|(suffix, mode)| Some((name.strip_suffix(suffix)?, Some(mode))))
        .unwrap_or((name, None))
}

fn number_type(name: &str) -> Option<(Scalar, usize)> {
    match DataType::from_kernel_name(name)? {
        DataType::Number { scalar, lanes, .. } => Some((scalar, lanes)),
        _ => None,
    }
}

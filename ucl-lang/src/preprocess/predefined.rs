//! The macros that OpenCL C defines.

use crate::input::FP64;
use crate::options::FAST_MATH;
use crate::{Dialect, Options, Target, library};

pub(super) fn has_parameters(name: &str) -> bool {
    matches!(name, "kernel_exec" | "__kernel_exec" | "ATOMIC_VAR_INIT")
}

/// What follows `name` in its `#define`.
pub(super) fn definition<'a>(name: &'a str, options: &Options, target: &Target) -> Option<&'a str> {
    if target.has(name) {
        return Some("1");
    } else if library::constant(name).is_some() {
        // Its value depends on the compiler, so the name stands for itself until it is parsed.
        return Some(name);
    }
    Some(match name {
        "__OPENCL_VERSION__" | "__OPENCL_C_VERSION__" => match options.version() {
            300 => "300",
            200 => "200",
            _ => "120",
        },
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_0" => "100",
        "__STDC__" => "1",
        "__STDC_VERSION__" => "199901L",
        "__ENDIAN_LITTLE__" if cfg!(target_endian = "little") => "1",
        "__UCL_HOST__" if target.dialect == Dialect::Host => "1",
        "__IMAGE_SUPPORT__" if target.images => "1",
        "__FAST_RELAXED_MATH__" if options.has(FAST_MATH) => "1",
        "ATOMIC_VAR_INIT" => "(value) (value)",
        "ATOMIC_FLAG_INIT" => "0",
        _ if options.version() >= 200 && has_feature(name, target) => "1",
        _ if has_parameters(name) => {
            "(X, T) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(T)))"
        }
        "NULL" => "((void *)0)",

        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" => "2147483647",
        "INT_MIN" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",

        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_RADIX" | "DBL_RADIX" => "2",
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1p-126f",
        "FLT_EPSILON" => "0x1p-23f",
        "M_E_F" => "2.718281828459045f",
        "M_LOG2E_F" => "1.4426950408889634f",
        "M_LOG10E_F" => "0.4342944819032518f",
        "M_LN2_F" => "0.6931471805599453f",
        "M_LN10_F" => "2.302585092994046f",
        "M_PI_F" => "3.141592653589793f",
        "M_PI_2_F" => "1.5707963267948966f",
        "M_PI_4_F" => "0.7853981633974483f",
        "M_1_PI_F" => "0.3183098861837907f",
        "M_2_PI_F" => "0.6366197723675814f",
        "M_2_SQRTPI_F" => "1.1283791670955126f",
        "M_SQRT2_F" => "1.4142135623730951f",
        "M_SQRT1_2_F" => "0.7071067811865476f",

        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MIN" => "0x1p-1022",
        "DBL_EPSILON" => "0x1p-52",
        "M_E" => "2.718281828459045",
        "M_LOG2E" => "1.4426950408889634",
        "M_LOG10E" => "0.4342944819032518",
        "M_LN2" => "0.6931471805599453",
        "M_LN10" => "2.302585092994046",
        "M_PI" => "3.141592653589793",
        "M_PI_2" => "1.5707963267948966",
        "M_PI_4" => "0.7853981633974483",
        "M_1_PI" => "0.3183098861837907",
        "M_2_PI" => "0.6366197723675814",
        "M_2_SQRTPI" => "1.1283791670955126",
        "M_SQRT2" => "1.4142135623730951",
        "M_SQRT1_2" => "0.7071067811865476",
        _ => return None,
    })
}

/// Whether `name` is the macro of an optional feature that the target has.
fn has_feature(name: &str, target: &Target) -> bool {
    match name.strip_prefix("__opencl_c_").unwrap_or_default() {
        "fp64" => target.has(FP64),
        "images" | "read_write_images" | "3d_image_writes" => target.images,
        "atomic_order_acq_rel" | "atomic_order_seq_cst" | "atomic_scope_device" => true,
        "generic_address_space" | "program_scope_global_variables" => true,
        "int64" | "work_group_collective_functions" => true,
        _ => false,
    }
}

/// The macros of `cl_khr_fp16`.
pub(super) fn of_halves(name: &str) -> Option<&'static str> {
    Some(match name {
        "cl_khr_fp16" => "1",
        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_RADIX" => "2",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1p-14h",
        "HALF_EPSILON" => "0x1p-10h",
        "M_E_H" => "2.718282h",
        "M_LOG2E_H" => "1.442695h",
        "M_LOG10E_H" => "0.4342945h",
        "M_LN2_H" => "0.6931472h",
        "M_LN10_H" => "2.302585h",
        "M_PI_H" => "3.141593h",
        "M_PI_2_H" => "1.570796h",
        "M_PI_4_H" => "0.7853982h",
        "M_1_PI_H" => "0.3183099h",
        "M_2_PI_H" => "0.6366198h",
        "M_2_SQRTPI_H" => "1.128379h",
        "M_SQRT2_H" => "1.414214h",
        "M_SQRT1_2_H" => "0.7071068h",
        _ => return None,
    })
}

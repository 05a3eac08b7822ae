//! OpenCL C's built-in functions for the C++ dialects, and the portable extras for all dialects.
//!
//! A program gets only the functions that it names, since compile time grows with every one.

pub(crate) mod cuda;
pub(crate) mod derived;
mod family;
pub(crate) mod overloads;
mod printf;
mod sections;
mod types;

use std::collections::BTreeSet;

use crate::input::FP64;
use crate::integer::HAS_NARROW_LONG;
use crate::library;
use crate::sub_groups::SubGroups;
use crate::{Dialect, Target};
pub(crate) use printf::{Format, OUTPUT_PARAMETER};
use sections::{Library, Writer};

/// The scalar types in C++. It may make `long` a macro, which the namespace's end has to undefine.
pub(crate) const CORE: &str = match HAS_NARROW_LONG {
    true => concat!("#define UCL_NARROW_LONG\n", include_str!("../../prelude/core.h")),
    false => include_str!("../../prelude/core.h"),
};

/// The definitions of the built-ins among `used`: the identifiers that a source uses and does not
/// declare. In C++ the text belongs inside `namespace ucl_program`, after the core prelude.
pub(crate) fn prelude(target: &Target, groups: SubGroups, used: &BTreeSet<&str>) -> String {
    let library = Library::of(target, groups.exchange);
    let names: Vec<&str> = used.iter().copied().filter(|name| library.offers(name)).collect();
    if names.is_empty() {
        return String::new();
    }
    let mut writer = Writer::new(library, target.has(FP64));
    names.iter().for_each(|name| writer.define(name));
    let definitions = writer.finish().replace("$L", &format!("{}u", groups.width));
    let definitions = definitions.replace("$M", &target.max_block_items.to_string());
    let functions = names.iter().filter(|name| library.is_exported(name));
    if target.dialect == Dialect::OpenCl {
        // The compiler may have functions or macros of these names, which ours must not meet.
        let renamed: String =
            functions.map(|name| format!("#undef {name}\n#define {name} ucl_{name}\n")).collect();
        let overloaded = "static inline __attribute__((overloadable)) ";
        return renamed + &definitions.replace("inline ", overloaded);
    }
    // In a namespace of their own, built-ins can use each other whatever the user declares.
    let exported: String = functions.map(|name| format!("using ucl_builtin::{name};\n")).collect();
    let definitions = if target.dialect == Dialect::Cuda {
        definitions.replace("libm::", "::")
    } else {
        // A call keeps a loop from being vectorised, and Clang's `flatten` goes only one call deep.
        let pragma = |text| format!("#ifdef __clang__\n#pragma clang {text}\n#endif\n");
        pragma("diagnostic ignored \"-Wpragma-clang-attribute\"")
            + &pragma("attribute push(__attribute__((always_inline)), apply_to = function)")
            + &definitions.replace("libm::", "__builtin_")
            + &pragma("attribute pop")
    };
    format!(
        "template <class T, int N> struct ucl_vector;\n\
         namespace ucl_builtin {{\n{definitions}}}\n{exported}"
    )
}

/// Whether `name` is a built-in function or type, or one of the portable extras.
pub(crate) fn is_builtin(name: &str) -> bool {
    Library::of_host().offers(name)
}

/// Whether a kernel may call it without declaring it.
pub(crate) fn is_function(name: &str) -> bool {
    library::ITEM_FUNCTIONS.contains(&name)
        || name == library::EXPECT
        || derived::is_function(name)
        || library::Operation::named(name).is_some()
        || (is_builtin(name) && !name.starts_with("ucl_"))
}

/// Whether the built-in `name` makes vectors even in a source that names no vector type.
pub(crate) fn needs_vectors(name: &str) -> bool {
    name == "get_image_dim" || family::member(name).is_some_and(|member| member.makes_vectors())
}

/// The lanes that a form of `vload` or `vstore` moves, and the elements from one offset to the next.
pub(crate) fn lanes_and_stride(name: &str) -> (u64, u64) {
    family::member(name).map_or((1, 1), |member| (member.lanes as u64, member.stride as u64))
}

/// Why `name`, which some OpenCL compilers know, is not part of the portable language.
pub(crate) fn refusal(name: &str) -> Option<&'static str> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let reason = match name {
        "image1d_array_t" | "image2d_array_t" | "get_image_array_size" => {
            "there are no arrays of images; use an image with one more dimension"
        }
        "image2d_depth_t" => "an image holds `float`, `int` or `uint`",
        _ if starts(&["sub_group_non_uniform_", "intel_sub_group_"]) => SUB_GROUPS,
        _ => return None,
    };
    Some(reason)
}

const SUB_GROUPS: &str = "sub-groups have only sizes and ids, a barrier, reductions, scans, votes, a broadcast and shuffles";

#[cfg(test)]
mod tests {
    use super::*;

    fn text(dialect: Dialect, used: &[&str]) -> String {
        prelude(&Target::new(dialect), SubGroups::SINGLE_ITEMS, &used.iter().copied().collect())
    }

    #[test]
    fn a_program_gets_only_what_it_needs() {
        assert_eq!(text(Dialect::Cuda, &["x", "get_global_id"]), "");
        assert_eq!(text(Dialect::OpenCl, &["exp", "convert_int4", "atomic_add"]), "");
        let tangent = text(Dialect::Cuda, &["tanpi"]);
        assert!(tangent.contains("float sinpi(") && !tangent.contains("float exp("), "{tangent}");
        let exported: Vec<&str> = tangent.lines().filter(|l| l.starts_with("using ucl_")).collect();
        assert_eq!(exported, ["using ucl_builtin::tanpi;"]);
    }

    #[test]
    fn a_device_without_doubles_gets_extras_without_them() {
        let mut target = Target::new(Dialect::OpenCl);
        target.extensions.retain(|extension| extension != FP64);
        let text =
            prelude(&target, SubGroups::of(&target, 32, true), &["ucl_stage_reduce_add"].into());
        assert!(text.contains("float") && !text.contains("double"), "{text}");
    }

    #[test]
    fn only_a_faulty_driver_gets_stand_ins() {
        let used = ["get_global_size", "convert_char4_sat", "convert_int4"];
        assert_eq!(text(Dialect::OpenCl, &used), "");
        let mut target = Target::new(Dialect::OpenCl);
        target.extensions.push("cl_nv_compiler_options".into());
        let text = prelude(&target, SubGroups::SINGLE_ITEMS, &used.into());
        assert!(text.contains("#define get_global_size ucl_get_global_size\n"), "{text}");
        assert!(text.contains(" char4 ucl_convert_char4_sat(") && !text.contains("convert_int4"));
    }

    #[test]
    fn names_that_only_resemble_built_ins_are_the_users() {
        for name in ["convert_uchar16_sat_rtp", "as_size_t", "vstorea_half3_rtz", "vload16"] {
            assert!(is_builtin(name), "{name}");
        }
        let misspelt = ["convert_float_sat", "convert_int_rte_sat", "convert_int5", "as_half5"];
        for name in misspelt.into_iter().chain(["vload", "vstore4_rte", "vec", "pi", "unary"]) {
            assert!(!is_builtin(name), "{name}");
        }
    }
}

//! The preludes that surround a program in C++.

use std::collections::BTreeSet;

use crate::sub_groups::SubGroups;
use crate::{Target, builtins, library};

/// A part of the prelude that only some programs need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Division,
    Objects,
    Vectors,
    Swizzles,
    Packed,
}

impl Part {
    fn text(self) -> &'static str {
        match self {
            Self::Division => include_str!("../../../prelude/division.h"),
            Self::Objects => include_str!("../../../prelude/objects.h"),
            Self::Vectors => include_str!("../../../prelude/vectors.h"),
            Self::Swizzles => include_str!("../../../prelude/swizzles.h"),
            Self::Packed => include_str!("../../../prelude/packed.h"),
        }
    }
}

/// A whole C++ program around the rewritten `source`.
pub(super) fn around(
    source: &str,
    platform: &str,
    mut parts: BTreeSet<Part>,
    used: &BTreeSet<&str>,
    target: &Target,
    groups: SubGroups,
) -> String {
    if used.iter().any(|name| builtins::needs_vectors(name)) {
        parts.insert(Part::Vectors);
    }
    if parts.contains(&Part::Vectors) {
        parts.insert(Part::Division);
    }
    let mut code = String::from("#line 1 \"<ucl prelude>\"\nnamespace ucl_program {\n");
    code += builtins::CORE;
    code += platform;
    code.extend(parts.into_iter().map(Part::text));
    code += &builtins::prelude(target, groups, used);
    // In a namespace of their own, the user's names hide the prelude's and never clash with them.
    code += "\ninline namespace ucl_source {\n";
    code += source;
    code += "\n#line 1 \"<ucl entry points>\"\n}\n}\n#undef long\n";
    code.extend(library::ITEM_FUNCTIONS.iter().map(|name| format!("#undef {name}\n")));
    code
}

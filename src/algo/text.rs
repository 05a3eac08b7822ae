//! Pieces of a generated program's text.

use super::operand::Element;
use crate::Scalar;

/// The typedefs by which the kernels know the user's types.
#[derive(Default)]
pub(super) struct Types {
    /// Of the types that the user named, which mean what the helpers say.
    pub named: String,
    /// Of those that come from arguments, which mean what the language says.
    pub inferred: String,
}

impl Types {
    /// Gives `None` for a struct that is not `named`. With `what` to call such values, it checks
    /// their size: a launch lets a buffer of scalars pass for vectors, which would miscount them.
    pub fn declare(
        &mut self,
        alias: &str,
        named: Option<&str>,
        element: Element,
        what: Option<&str>,
    ) -> Option<()> {
        let (text, name) = match named {
            Some(name) => (&mut self.named, name.into()),
            None => (&mut self.inferred, element.name()?),
        };
        *text += &format!("typedef {name} {alias};\n");
        let size = element.size;
        text.extend(what.map(|what| {
            format!(
                "_Static_assert(sizeof({alias}) == {size}, \
                 \"on the host, {what} have {size} bytes, which is not the size of `{name}`\");\n"
            )
        }));
        Some(())
    }

    /// Gives the name of a struct of three numbers. The functions `NAME_from` and `NAME_into` convert
    /// between that and `NAME_vector`.
    pub fn declare_packed(&mut self, scalar: Scalar) -> String {
        let lane = scalar.kernel_name();
        let name = format!("algo_packed_{lane}");
        if !self.inferred.contains(&name) {
            self.inferred += &format!(
                "typedef struct {{ {lane} of[3]; }} {name};
                 static {name} {name}_from({lane}3 v) {{ {name} p = {{{{v.x, v.y, v.z}}}}; return p; }}
                 static {lane}3 {name}_into({name} p) {{ return ({lane}3)(p.of[0], p.of[1], p.of[2]); }}
                 typedef {lane}3 {name}_vector;\n"
            );
        }
        name
    }
}

/// An expression and the end of its statement, so that an unfinished one fails in its own file.
pub(super) fn enclosed(expression: &str) -> String {
    format!("({expression}\n);")
}

/// The same as the declaration of `algo_raw`, which has the expression's own type.
pub(super) fn declared(expression: &str) -> String {
    format!("const __typeof__(+({expression}\n)) algo_raw =\n#line 1\n{}", enclosed(expression))
}

/// The user's `code`, in which its parameters hide macros as they hide other names.
pub(super) fn users_file<'a>(parameters: impl Iterator<Item = &'a str>, code: &str) -> String {
    format!("#pragma ucl except {}\n#line 1\n{code}", parameters.collect::<Vec<_>>().join(" "))
}

pub(super) fn define(name: &str, value: impl std::fmt::Display) -> String {
    format!("#define ALGO_{name} {value}\n")
}

//! Reads calls of CUDA's texture and surface functions. They are templates, so each call gets a
//! helper for its type, over `prelude/builtins/texture.h`.

use crate::Scalar;
use crate::error::Result;
use crate::lex::Token;
use crate::parse::Parser;
use crate::tree::Expr;
use crate::types::{Kind, Type};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Fetch,
    Sample,
    /// An image has one level, so each level of detail is that.
    SampleLevel,
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(super) struct Function {
    action: Action,
    axes: usize,
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        let (before, after) = name.split_once('D')?;
        let action = match (before.strip_suffix(['1', '2', '3'])?, after) {
            ("tex", "fetch") if before == "tex1" => Action::Fetch,
            ("tex", "") => Action::Sample,
            ("tex", "Lod") => Action::SampleLevel,
            ("surf", "read") => Action::Read,
            ("surf", "write") => Action::Write,
            _ => return None,
        };
        Some(Self { action, axes: before[before.len() - 1..].parse().ok()? })
    }

    /// Its helper for a `ty`, whose lanes are `members` of it. It returns that, or `has_pointer` to it.
    fn helper(self, ty: &str, lane: Scalar, members: &[&str], has_pointer: bool) -> String {
        let Self { action, axes } = self;
        let is_surface = matches!(action, Action::Read | Action::Write);
        let coordinate = if is_surface || action == Action::Fetch { "int" } else { "float" };
        let mut parameters: String =
            ["x", "y", "z"][..axes].iter().map(|it| format!(", {coordinate} {it}")).collect();
        let place = ["x, 0, 0", "x, y, 0", "x, y, z"][axes - 1];
        let (size, bytes) = (lane.size(), lane.size() * members.len());
        let at = format!("object, {place}, {bytes}, mode");
        let mut body = String::new();
        if is_surface {
            parameters = format!("cudaSurfaceObject_t object{parameters}, int mode = 2");
            body += &format!(
                "int is_in_the_surface = ucl_surface_allows({at}); assert(is_in_the_surface); "
            );
        } else {
            let level = if action == Action::SampleLevel { ", float level" } else { "" };
            parameters = format!("cudaTextureObject_t object{parameters}{level}");
        }
        if action == Action::Write {
            for (word, part) in members.chunks(4 / size).enumerate() {
                let bits = part.iter().enumerate().map(|(index, member)| match size {
                    4 => format!("as_uint(texel{member})"),
                    _ => format!(
                        "(texel{member} & {}u) << {}",
                        (1 << (8 * size)) - 1,
                        8 * size * index
                    ),
                });
                body += &format!(
                    "ucl_set_surface_word({at}, {word}, {}); ",
                    Vec::from_iter(bits).join(" | ")
                );
            }
            return format!("void $N({ty} texel, {parameters}) {{ {body} }}");
        }
        body += &format!("{ty} texel; ");
        for (index, member) in members.iter().enumerate() {
            let word = match action {
                Action::Fetch => format!("ucl_fetched_word(object, x, {index}u)"),
                Action::Read => format!(
                    "ucl_surface_word({at}, {}) >> {}",
                    index * size / 4,
                    index * size % 4 * 8
                ),
                _ => format!(
                    "ucl_texture_word(object, {axes}, {}, {index}u)",
                    place.replace('0', "0.0f")
                ),
            };
            body += &format!(
                "texel{member} = {}({word}); ",
                if lane.is_float() { "as_float" } else { "" }
            );
        }
        match has_pointer {
            true => format!("void $N({ty} *to, {parameters}) {{ {body} *to = texel; }}"),
            false => format!("{ty} $N({parameters}) {{ {body} return texel; }}"),
        }
    }
}

impl<'a> Parser<'a, '_> {
    /// Reads what follows the `name` of such a `function`.
    pub(super) fn texel_call(
        &mut self,
        name: Token<'a>,
        function: Function,
    ) -> Result<&'a Expr<'a>> {
        let mut named = None;
        if self.eat("<") {
            named = Some(self.type_name()?);
            self.expect(">")?;
        }
        let arguments = self.cuda_arguments(Vec::new())?;
        let first = arguments.first().map(|first| first.ty.value());
        let pointed =
            first.and_then(|it| it.target().copied()).filter(|_| function.action != Action::Write);
        let ty = named.or(pointed).or(first.filter(|_| function.action == Action::Write));
        let Some((ty, lane, members)) = ty.and_then(|ty| lanes_of(&ty)) else {
            let message = format!(
                "`{0}` needs the type of a texel, as in `{0}<float>`: 1, 2 or 4 `float`s or integers \
                 of up to 32 bits",
                name.text
            );
            return Err(self.check.report.error(name.place, message));
        };
        let helper = function.helper(ty, lane, members, pointed.is_some()).replace("$N", name.text);
        self.library_call(name, self.check.module.arena.alloc_str(&helper), arguments)
    }
}

/// The name of a texel's type, the type of its lanes, and what picks each of those.
fn lanes_of<'a>(ty: &Type<'a>) -> Option<(&'a str, Scalar, &'static [&'static str])> {
    let (name, lane, members) = match ty.kind {
        Kind::Number(scalar, 1) => (scalar.kernel_name(), scalar, &[""][..]),
        Kind::Record(record) => {
            let (scalar, lanes) = record.vector.get()?;
            (record.name.get(), scalar, &[".x", ".y", ".z", ".w"][..lanes.into()])
        }
        _ => return None,
    };
    (lane.size() <= 4 && lane != Scalar::F16 && members.len() != 3).then_some((name, lane, members))
}

//! The fields of the structs that kernels take.
//!
//! C++ cannot list a struct's members, but it can tell whether it has one of some name. So each word
//! of the source that may be such a name is tried, and the compiler gives the types and offsets.

use std::collections::BTreeSet;
use std::iter::Peekable;

use crate::{DataType, Field, Fields, Signature, TypeLayout};

use super::scan::is_name;
use super::types;
use super::{symbol, tokens};

/// Words that may end a declaration or a statement, and that cannot follow a `::`.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default defined delete do double dynamic_cast \
    else enum explicit export extern false float for friend goto if inline int long mutable \
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned \
    using virtual void volatile wchar_t while xor xor_eq _Bool _Complex _Pragma";

/// The words that may name a field.
pub struct Names<'a>(Vec<&'a str>);

/// A type in the list that `fields.cuh` makes.
struct Node<'a> {
    type_name: &'a str,
    bits: u64,
    depth: u64,
    name: usize,
    offset: usize,
}

impl<'a> Names<'a> {
    /// Looks in the bodies of structs, and in macros, which may write such bodies.
    pub fn scan(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut names = BTreeSet::new();
        let mut add = |tokens: &[&'a str]| {
            let ends =
                |sign: &str| matches!(sign, ";" | "," | "[" | "=" | "{" | ")" | "__attribute__");
            names.extend(tokens.windows(2).filter(|it| ends(it[1])).map(|it| it[0]));
        };
        for text in texts {
            let all: Vec<_> = tokens::split(text, false).collect();
            let mut rest = &all[..];
            while let Some(at) =
                rest.iter().position(|it| ["struct", "class", "union"].contains(it))
            {
                rest = &rest[at..];
                rest = &rest[rest.iter().position(|it| ["{", ";"].contains(it)).unwrap_or(1)..];
                if let Some((body, after)) = tokens::enclosed(rest, ["{", "}"]) {
                    add(body);
                    rest = after;
                }
            }
            let mut is_macro = false;
            for line in text.lines() {
                is_macro |= tokens::split(line, false).take(2).eq(["#", "define"]);
                if is_macro {
                    add(&tokens::split(line, false).chain([";"]).collect::<Vec<_>>());
                }
                is_macro &= line.ends_with('\\');
            }
        }
        KEYWORDS.split(' ').for_each(|keyword| _ = names.remove(keyword));
        let is_plain = |it: &&str| it.chars().all(|c| c.is_alphanumeric() || c == '_');
        let names = names.into_iter().filter(|it| is_name(it) && !it.starts_with("__"));
        Self(names.filter(is_plain).collect())
    }

    /// C++ that tries each name. It goes before the user's source, as `probes.cuh` does.
    pub fn probes(&self) -> String {
        let mut text = String::from(include_str!("fields.cuh"));
        for (index, name) in self.0.iter().enumerate() {
            text += &format!(
                "UCL_NO_FIELD({index})\n#ifndef {name}\nUCL_FIELD({index}, {name})\n#endif\n"
            );
        }
        // In groups, since the compiler recurses along a chain of calls.
        let join =
            |parts: &[String]| format!("ucl_nodes<>().ucl_then({})", parts.join(").ucl_then("));
        let mut parts: Vec<_> =
            (0..self.0.len()).map(|index| format!("ucl_field{index}<T, depth>(0)")).collect();
        while parts.len() > 1 {
            parts = parts.chunks(16).map(join).collect();
        }
        let all = parts.pop().unwrap_or("ucl_nodes<>()".into());
        text + &format!(
            "template <class T, ucl_number depth> struct ucl_inside<T, depth, true> {{ \
             typedef decltype({all}) ucl_all; }};\n#line 1\n"
        )
    }

    /// Gives the kernel's structs the fields that the symbol of its [`probe`] lists.
    pub fn describe(&self, kernel: &mut Signature, symbol: &str) -> Option<()> {
        let probe = symbol::demangle(symbol, true)?;
        let nodes = symbol::template_arguments(symbol::template_arguments(&probe).first()?);
        let nodes: Vec<_> = nodes.into_iter().map(node).collect::<Option<_>>()?;
        let mut nodes = nodes.into_iter().peekable();
        for parameter in &mut kernel.parameters {
            let layout = self.field(&mut nodes)?.layout;
            if parameter.layout.is_some() && layout.check().is_ok() {
                parameter.layout = Some(layout);
            }
        }
        Some(())
    }

    /// Takes a node and those inside it.
    fn field<'n>(&self, nodes: &mut Peekable<impl Iterator<Item = Node<'n>>>) -> Option<Field> {
        let Node { type_name, bits, depth, name, offset } = nodes.next()?;
        let mut inside = Vec::new();
        while nodes.peek().is_some_and(|next| next.depth > depth) {
            inside.push(self.field(nodes)?);
        }
        inside.retain(|field| field.layout.size() > 0);
        let layout = match (types::data(type_name, bits), &inside[..]) {
            (DataType::Record { size, .. }, [element]) if type_name.ends_with(']') => {
                element.layout.clone().array(size / element.layout.size())
            }
            (DataType::Record { size, align }, [_, ..]) => {
                let fields = gather_unions(inside);
                TypeLayout::Struct(Fields { name: type_name.into(), size, align, fields })
            }
            (data, _) => TypeLayout::Plain(data),
        };
        Some(Field { name: self.0.get(name).map_or("", |it| it).into(), offset, layout })
    }
}

/// The name expression whose symbol lists the fields of a kernel's parameters.
pub fn probe(kernel_type: &str) -> String {
    format!("&ucl_probe<ucl_trees<{kernel_type}::ucl_all_types>::ucl_all>")
}

fn node(text: &str) -> Option<Node<'_>> {
    let [type_name, bits, depth, name, offset] = symbol::template_arguments(text)[..] else {
        return None;
    };
    let number = |it: &str| it.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().ok();
    let (name, offset) = (number(name)? as usize, number(offset)? as usize);
    Some(Node { type_name, bits: number(bits)?, depth: number(depth)?, name, offset })
}

/// Sorts fields by offset. Those that overlap are a union's.
fn gather_unions(mut fields: Vec<Field>) -> Vec<Field> {
    fields.sort_by_key(|field| field.offset);
    let (mut rest, mut gathered) = (fields.into_iter().peekable(), Vec::new());
    while let Some(first) = rest.next() {
        let (offset, mut size) = (first.offset, first.layout.size());
        let mut fields = vec![first];
        while let Some(next) = rest.next_if(|next| next.offset < offset + size) {
            size = size.max(next.offset - offset + next.layout.size());
            fields.push(next);
        }
        if fields.len() > 1 {
            fields.iter_mut().for_each(|field| field.offset -= offset);
            let layout = TypeLayout::Union(Fields { name: "union".into(), size, align: 1, fields });
            gathered.push(Field { name: String::new(), offset, layout });
        } else {
            gathered.append(&mut fields);
        }
    }
    gathered
}

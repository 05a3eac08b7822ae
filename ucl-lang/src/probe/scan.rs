//! A light reading of the source for what no symbol tells: the names of parameters, and the
//! namespace of an `extern "C"` kernel. Where it is unsure, it tells nothing.

use std::collections::HashMap;

use crate::Signature;

use super::tokens;

/// The functions defined at namespace scope, by their unqualified names.
pub struct Definitions(HashMap<String, Vec<Definition>>);

struct Definition {
    /// Such as `a::b::`.
    namespace: String,
    parameters: Vec<Option<String>>,
}

impl Definitions {
    pub fn scan<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut all = Self(HashMap::new());
        texts.for_each(|text| all.read(&tokens::split(text, false).collect::<Vec<_>>()));
        all
    }

    fn read(&mut self, mut rest: &[&str]) {
        let mut scopes = Vec::new();
        loop {
            rest = match rest {
                [] => return,
                ["namespace", after @ ..] => {
                    let length = after.iter().take_while(|it| is_name(it) || **it == ":").count();
                    let (name, after) = after.split_at(length);
                    after
                        .strip_prefix(&["{"])
                        .inspect(|_| scopes.push(name.concat()))
                        .unwrap_or(after)
                }
                ["extern", "\"C\"", "{", after @ ..] => {
                    scopes.push(String::new());
                    after
                }
                ["}", after @ ..] => {
                    scopes.pop();
                    after
                }
                ["{", ..] => tokens::enclosed(rest, ["{", "}"]).map_or(&[], |(_, after)| after),
                [name, call @ ..] if call.first() == Some(&"(") => {
                    let Some((list, after)) = tokens::enclosed(call, ["(", ")"]) else { return };
                    if matches!(after, ["{", ..] | ["noexcept", "{", ..]) {
                        let named = scopes.iter().filter(|scope| !scope.is_empty());
                        let namespace = named.flat_map(|scope| [scope, "::"]).collect();
                        let definition =
                            Definition { namespace, parameters: parameter_names(list) };
                        self.0.entry((*name).to_owned()).or_default().push(definition);
                    }
                    after
                }
                [_, after @ ..] => after,
            };
        }
    }

    pub fn namespace_of(&self, name: &str) -> &str {
        self.0.get(name).and_then(|all| all.first()).map_or("", |first| &first.namespace)
    }

    pub fn name_parameters(&self, kernel: &mut Signature) {
        let qualified = kernel.name.split(['<', '(']).next().unwrap_or_default();
        let name = qualified.rsplit("::").next().unwrap_or_default();
        let namespace = &qualified[..qualified.len() - name.len()];
        let extern_c = kernel.name == kernel.symbol;
        let mut fitting = self.0.get(name).into_iter().flatten().filter(|definition| {
            definition.parameters.len() == kernel.parameters.len()
                && (extern_c || definition.namespace == namespace)
        });
        let Some(first) = fitting.next() else { return };
        if fitting.all(|other| other.parameters == first.parameters) {
            for (parameter, name) in kernel.parameters.iter_mut().zip(&first.parameters) {
                parameter.name.clone_from(name);
            }
        }
    }
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

pub fn parameter_names(list: &[&str]) -> Vec<Option<String>> {
    if list.contains(&"#") {
        return Vec::new();
    }
    let mut depth = 0;
    let declarations = list.split(|&token| {
        depth += i32::from(matches!(token, "<" | "(")) - i32::from(matches!(token, ">" | ")"));
        token == "," && depth == 0
    });
    declarations.map(parameter_name).collect()
}

fn parameter_name(declaration: &[&str]) -> Option<String> {
    const TYPES: [&str; 8] =
        ["char", "short", "int", "long", "float", "double", "signed", "unsigned"];
    const QUALIFIERS: [&str; 9] = [
        "const",
        "volatile",
        "__restrict__",
        "__restrict",
        "__grid_constant__",
        "struct",
        "union",
        "enum",
        "typename",
    ];
    let declarator = declaration.split(|&token| token == "=" || token == "[").next()?;
    let words: Vec<_> = declarator.iter().filter(|token| !QUALIFIERS.contains(token)).collect();
    match words[..] {
        [.., &before, &name] if before != ":" && is_name(name) && !TYPES.contains(&name) => {
            Some(name.to_owned())
        }
        _ => None,
    }
}

//! Reads `#define`, and looks macros up.

use std::collections::HashMap;
use std::rc::Rc;

use super::possible::Meaning;
use super::{Macro, Preprocessor, predefined};
use crate::error::Result;
use crate::lex::{Place, Token, TokenKind};

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn define(&mut self, tokens: &[Token<'a>], place: Place) -> Result<()> {
        let name = self.macro_name(tokens, place)?;
        let new = read_macro(&tokens[1..])
            .map_err(|why| self.report.error(place, format!("macro `{name}`: {why}")))?;
        let new = Rc::new(new);
        match self.macros.insert(name, Some(new.clone())).flatten() {
            Some(old) if !old.same_as(&new) => {
                self.report.warn(place, &format!("macro `{name}` is redefined"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn find_macro(&mut self, name: &'a str) -> Option<Rc<Macro<'a>>> {
        match self.possible.as_mut().map(|possible| possible.choose(name)) {
            Some(Meaning::Defined(definition)) => return Some(definition),
            Some(Meaning::Undefined) => return None,
            Some(Meaning::Standard) | None => {}
        }
        match self.macros.get(name) {
            Some(known) => known.clone(),
            None => self.find_predefined(name),
        }
    }

    /// Predefined macros are read at their first use, so that a build pays only for those.
    pub(super) fn find_predefined(&mut self, name: &'a str) -> Option<Rc<Macro<'a>>> {
        let text = match self.is_cuda {
            true => self.cuda_definition(name)?,
            false => predefined::definition(name, self.options, self.target)
                .or_else(|| predefined::of_halves(name).filter(|_| self.has_halves))?,
        };
        if let Some(known) = self.predefined.get(name) {
            return Some(known.clone());
        }
        let gap = if self.is_cuda || predefined::has_parameters(name) { "" } else { " " };
        let tokens = self.tokens_of(&[name, gap, text].concat(), Place::default()).ok()?;
        let found = Rc::new(read_macro(&tokens[1..]).ok()?);
        self.predefined.insert(name, found.clone());
        Some(found)
    }

    pub(super) fn is_defined(&mut self, name: &'a str) -> bool {
        matches!(name, "__FILE__" | "__LINE__" | "__COUNTER__")
            || (self.is_cuda && name == "__has_include")
            || (self.find_macro(name).is_some() && !self.awaits_header(name))
    }
}

/// Reads what follows a macro's name.
pub(super) fn read_macro<'a>(
    mut tokens: &[Token<'a>],
) -> std::result::Result<Macro<'a>, &'static str> {
    let mut definition = Macro::default();
    let mut parameters = HashMap::new();
    if tokens.first().is_some_and(|open| open.text == "(" && !open.spaced) {
        let close = tokens.iter().position(|token| token.text == ")");
        let close = close.ok_or("its parameters have no closing `)`")?;
        for parameter in tokens[1..close].split(|token| token.text == ",").filter(|_| close > 1) {
            let name = match parameter {
                _ if definition.variadic => return Err("`...` must be its last parameter"),
                [dots] if dots.text == "..." => "__VA_ARGS__",
                [name] if name.kind == TokenKind::Word => name.text,
                [name, dots] if name.kind == TokenKind::Word && dots.text == "..." => name.text,
                _ => return Err("each parameter must be one name"),
            };
            definition.variadic = parameter.last().is_some_and(|last| last.text == "...");
            if parameters.insert(name, parameters.len()).is_some() {
                return Err("two parameters have the same name");
            }
        }
        definition.parameters = Some(parameters.len());
        tokens = &tokens[close + 1..];
    }
    definition.body = tokens.iter().map(|&t| (t, parameters.get(t.text).copied())).collect();
    if [tokens.first(), tokens.last()].into_iter().flatten().any(|end| end.text == "##") {
        return Err("`##` needs a token on each side");
    }
    let lacks_parameter = |(index, token): (usize, &Token<'_>)| {
        token.text == "#" && definition.body.get(index + 1).is_none_or(|next| next.1.is_none())
    };
    if definition.parameters.is_some() && tokens.iter().enumerate().any(lacks_parameter) {
        return Err("`#` must come before a parameter; for a pragma, use `_Pragma(\"...\")`");
    }
    Ok(definition)
}

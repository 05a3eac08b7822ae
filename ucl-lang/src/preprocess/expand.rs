//! Expands macros. What a macro produces takes the place of its call, so messages name that line.

use std::mem;
use std::rc::Rc;

use super::{Macro, Preprocessor};
use crate::error::Result;
use crate::lex::{self, Place, Token, TokenKind};
use crate::{limits, literal};

pub(super) enum Pending<'a> {
    Token(Token<'a>),
    /// The end of this macro's expansion, after which it may expand again.
    EndOf(Rc<Macro<'a>>),
}

/// A token, with the macro that it may call.
type Scanned<'a> = (Token<'a>, Option<Rc<Macro<'a>>>);

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn push_front(&mut self, tokens: &[Token<'a>]) {
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
    }

    fn scan(&mut self) -> Result<Option<Scanned<'a>>> {
        loop {
            match self.pending.pop() {
                Some(Pending::EndOf(definition)) => definition.expanding.set(false),
                Some(Pending::Token(mut token)) => {
                    let is_name = token.kind == TokenKind::Word && !token.frozen;
                    let found = match is_name {
                        true if self.report.sights.hides(&token) => {
                            self.find_predefined(token.text)
                        }
                        true => self.find_macro(token.text),
                        false => None,
                    };
                    token.frozen |= found.as_ref().is_some_and(|found| found.expanding.get());
                    return Ok(Some((token, found.filter(|_| !token.frozen))));
                }
                None if self.depth == 0 && self.read_line()? => {}
                None => return Ok(None),
            }
        }
    }

    pub(super) fn next_raw(&mut self) -> Result<Option<Token<'a>>> {
        Ok(self.scan()?.map(|(token, _)| token))
    }

    fn next_is(&mut self, text: &str) -> Result<bool> {
        let next = self.next_raw()?;
        self.push_front(next.filter(|token| token.text != text).as_slice());
        Ok(next.is_some_and(|token| token.text == text))
    }

    pub(super) fn next_expanded(&mut self) -> Result<Option<Token<'a>>> {
        while let Some((token, definition)) = self.scan()? {
            let Some(definition) = definition else { return self.special(token).map(Some) };
            let arguments = match definition.parameters {
                None => Vec::new(),
                Some(count) if self.next_is("(")? => self.arguments(token, count, &definition)?,
                Some(_) => return Ok(Some(token)),
            };
            let expansion = self.substitute(token, &definition, &arguments)?;
            definition.expanding.set(true);
            self.pending.push(Pending::EndOf(definition));
            self.push_front(&expansion);
        }
        Ok(None)
    }

    /// Replaces the names that no `#define` could describe.
    fn special(&mut self, token: Token<'a>) -> Result<Token<'a>> {
        let text = match token.text {
            "__LINE__" => token.place.line.to_string(),
            // In a literal, this character stands for source that is not UTF-8, which is refused.
            "__FILE__" => literal::quote(self.report.file_name(token.place))
                .replace(char::REPLACEMENT_CHARACTER, r"\357\277\275"),
            "__COUNTER__" => {
                self.counter += 1;
                (self.counter - 1).to_string()
            }
            "defined" if self.in_condition => {
                let bracketed = self.next_is("(")?;
                let name = self.next_raw()?;
                let name = self.macro_name(name.as_slice(), token.place)?;
                if bracketed && !self.next_is(")")? {
                    return Err(self.report.error(token.place, "`defined(` has no closing `)`"));
                }
                u8::from(self.is_defined(name)).to_string()
            }
            name if self.in_condition && self.is_cuda && name.starts_with("__has_") => {
                u8::from(self.has_feature(token)?).to_string()
            }
            _ => return Ok(token),
        };
        self.made_token(&text, token)
    }

    /// Expands tokens without reading on into the file.
    pub(super) fn expand_alone(
        &mut self,
        tokens: &[Token<'a>],
        place: Place,
    ) -> Result<Vec<Token<'a>>> {
        if self.depth == limits::NESTING {
            let message = format!("macro calls nest deeper than the limit of {}", limits::NESTING);
            return Err(self.report.error(place, message));
        }
        self.charge(tokens, place)?;
        let outer = mem::take(&mut self.pending);
        self.depth += 1;
        self.push_front(tokens);
        let mut expanded = Vec::new();
        while let Some(token) = self.next_expanded()? {
            expanded.push(token);
        }
        self.depth -= 1;
        self.pending = outer;
        Ok(expanded)
    }

    fn arguments(
        &mut self,
        call: Token<'a>,
        count: usize,
        definition: &Macro<'a>,
    ) -> Result<Vec<Vec<Token<'a>>>> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0_usize);
        loop {
            let Some(token) = self.next_raw()? else {
                let message = format!("the call of macro `{}` has no closing `)`", call.text);
                return Err(self.report.error(call.place, message));
            };
            match token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !(definition.variadic && arguments.len() + 1 == count) => {
                    self.charge(&[token], call.place)?;
                    arguments.push(mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            self.charge(&[token], call.place)?;
            argument.push(token);
        }
        if count > 0 || !argument.is_empty() || !arguments.is_empty() {
            arguments.push(argument);
        }
        if definition.variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        if arguments.len() != count {
            let (name, given) = (call.text, arguments.len());
            let message = format!("macro `{name}` takes {count} arguments, but {given} were given");
            return Err(self.report.error(call.place, message));
        }
        Ok(arguments)
    }

    fn substitute(
        &mut self,
        call: Token<'a>,
        definition: &Macro<'a>,
        arguments: &[Vec<Token<'a>>],
    ) -> Result<Vec<Token<'a>>> {
        let mut expanded = vec![None; arguments.len()];
        let mut result: Vec<Token<'a>> = Vec::new();
        // Where the tokens that a following `##` would extend begin.
        let mut operand_start = 0;
        let mut pasting = false;
        let mut body = definition.body.iter().peekable();
        while let Some(&(token, parameter)) = body.next() {
            self.charge(&[token], call.place)?;
            if token.text == "##" {
                pasting = true;
                continue;
            }
            let beside_paste = pasting || body.peek().is_some_and(|next| next.0.text == "##");
            let stringified = body.next_if(|next| token.text == "#" && next.1.is_some());
            let mut piece = match (stringified.and_then(|next| next.1), parameter) {
                (Some(index), _) => &[self.stringify(&arguments[index], call)?],
                (None, None) => &[token],
                (None, Some(index)) if beside_paste => &arguments[index][..],
                (None, Some(index)) => match &mut expanded[index] {
                    Some(done) => done,
                    slot => slot.insert(self.expand_alone(&arguments[index], call.place)?),
                }
                .as_slice(),
            };
            if parameter.is_some() {
                self.charge(piece, call.place)?;
            }
            let is_rest = definition.variadic && parameter == Some(arguments.len() - 1);
            let mut spaced = Some(token.spaced);
            if !mem::take(&mut pasting) {
                operand_start = result.len();
            } else if is_rest && result[operand_start..].last().is_some_and(|last| last.text == ",")
            {
                // `, ## __VA_ARGS__` drops the comma if there is nothing to put after it.
                result.truncate(result.len() - usize::from(piece.is_empty()));
                operand_start = operand_start.min(result.len());
            } else if let ([.., left], [right, rest @ ..]) = (&mut result[operand_start..], piece) {
                let like = Token { place: call.place, ..*left };
                *left = self.made_token(&[left.text, right.text].concat(), like)?;
                (piece, spaced) = (rest, None);
            }
            result.extend(piece.iter().map(|&token| Token {
                place: call.place,
                spaced: spaced.take().unwrap_or(token.spaced),
                ..token
            }));
        }
        if let Some(first) = result.first_mut() {
            first.spaced = call.spaced;
        }
        Ok(result)
    }

    /// Only the backslashes of literals are doubled, so `\n` alone becomes a line's end.
    fn stringify(&mut self, tokens: &[Token<'a>], call: Token<'a>) -> Result<Token<'a>> {
        let escaped = |&token: &Token<'a>| match token.text {
            "\\" => token,
            text if text.contains(['"', '\\']) => {
                let text = text.replace('\\', "\\\\").replace('"', "\\\"");
                Token { text: self.arena.alloc_str(&text), ..token }
            }
            _ => token,
        };
        let text = lex::spell(&tokens.iter().map(escaped).collect::<Vec<_>>());
        self.made_token(&format!("\"{text}\""), call)
    }

    /// The one token that `text` spells, in the place of `like`.
    fn made_token(&mut self, text: &str, like: Token<'a>) -> Result<Token<'a>> {
        let (mut kind, length) = lex::first_token(text);
        let (first, rest) = text.split_at(length);
        // Only a C++ compiler reads the likes of `L"wide"`.
        if self.is_cuda && matches!(first, "L" | "u" | "U" | "u8") && rest.starts_with(['"', '\''])
        {
            kind = TokenKind::Stray;
        } else if !rest.is_empty() {
            return Err(self
                .report
                .error(like.place, format!("`##` makes `{text}`, not one token")));
        }
        let token =
            Token { kind, text: self.arena.alloc_str(text), frozen: false, integer: None, ..like };
        self.charge(&[token], like.place)?;
        Ok(token)
    }

    /// Counts work, so that macros that double at each step end in a quick refusal.
    fn charge(&mut self, tokens: &[Token<'a>], place: Place) -> Result<()> {
        let bytes = tokens.iter().map(|token| limits::TOKEN_BYTES + token.text.len());
        self.expanded_bytes += bytes.sum::<usize>();
        if self.expanded_bytes > limits::EXPANSION_BYTES {
            let limit = limits::EXPANSION_BYTES >> 20;
            return Err(self
                .report
                .error(place, format!("macros expand past the limit of {limit} MiB")));
        }
        Ok(())
    }
}

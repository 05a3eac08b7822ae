//! Cuts text into C's preprocessing tokens, a line at a time.

use std::borrow::Cow;

use crate::error::Result;
use crate::{Error, Scalar, limits};

/// A line of one of the program's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    /// An index into the report's file names.
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A character that C has no use for. It is an error only if it survives preprocessing.
    Stray,
    /// A `#pragma` that the parser must see.
    Pragma,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub kind: TokenKind,
    pub place: Place,
    /// Whether white space comes before it.
    pub spaced: bool,
    /// Whether it names a macro inside that macro's own expansion, and so never expands.
    pub frozen: bool,
    /// The type of digits that a define gave, which they take on unless they are pasted.
    pub integer: Option<Scalar>,
    /// Whether a `::` came before it, so that it names nothing of a function's.
    pub is_qualified: bool,
}

impl<'a> Token<'a> {
    pub fn new(kind: TokenKind, text: &'a str, place: Place) -> Self {
        Self { text, kind, place, spaced: true, frozen: false, integer: None, is_qualified: false }
    }
}

/// Joins lines that end in a backslash, and gives the offsets where it did.
pub(crate) fn splice(text: &str) -> (Cow<'_, str>, Vec<usize>) {
    if !text.contains('\\') {
        return (text.into(), Vec::new());
    }
    let (mut joined, mut offsets) = (String::with_capacity(text.len()), Vec::new());
    for line in text.split_inclusive('\n') {
        let stem = line.trim_ascii_end().strip_suffix('\\');
        joined.push_str(stem.unwrap_or(line));
        offsets.extend(stem.map(|_| joined.len()));
    }
    (joined.into(), offsets)
}

/// Whether every `/*` of one line has its `*/`.
pub(crate) fn closes_comments(line: &str) -> bool {
    Lexer::new(line, Vec::new(), Place::default()).line().is_ok()
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    /// How much has been read.
    pub offset: usize,
    /// The line at `offset`.
    pub place: Place,
    /// Whether it knows raw strings, and `'` between digits.
    pub is_cpp: bool,
    splices: std::iter::Peekable<std::vec::IntoIter<usize>>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, splices: Vec<usize>, place: Place) -> Self {
        Self { text, offset: 0, place, is_cpp: false, splices: splices.into_iter().peekable() }
    }

    pub fn is_done(&self) -> bool {
        self.offset == self.text.len()
    }

    /// The tokens of the next line. An error has no place yet: it concerns `self.place`.
    pub fn line(&mut self) -> Result<Vec<Token<'a>>> {
        let (mut tokens, mut spaced) = (Vec::new(), true);
        loop {
            while self.splices.next_if(|&at| at <= self.offset).is_some() {
                self.pass_lines(1);
            }
            let rest = &self.text[self.offset..];
            self.offset += match rest.as_bytes() {
                [] => return Ok(tokens),
                [b'\n', ..] => {
                    self.offset += 1;
                    self.pass_lines(1);
                    return Ok(tokens);
                }
                [b' ' | b'\t' | 0x0b | 0x0c | 0x1a, ..] => 1,
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => {
                    let unclosed = || Error::refusal("this comment has no closing `*/`");
                    let length = rest[2..].find("*/").ok_or_else(unclosed)? + 4;
                    self.pass_lines(rest[..length].matches('\n').count());
                    length
                }
                _ if tokens.len() == limits::TOKENS => return Err(too_many_tokens()),
                _ => {
                    let (kind, length) =
                        if self.is_cpp { first_of_cpp(rest)? } else { first_token(rest) };
                    tokens.push(Token { spaced, ..Token::new(kind, &rest[..length], self.place) });
                    if kind == TokenKind::String {
                        self.pass_lines(rest[..length].matches('\n').count());
                    }
                    self.offset += length;
                    spaced = false;
                    continue;
                }
            };
            spaced = true;
        }
    }

    fn pass_lines(&mut self, count: usize) {
        self.place.line = self.place.line.saturating_add(count as u32);
    }
}

pub(crate) fn too_many_tokens() -> Error {
    Error::refusal(format!("the program exceeds the limit of {} tokens", limits::TOKENS))
}

/// The kind and length of the token that `text` starts with.
pub(crate) fn first_token(text: &str) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    let punctuator = |length| (TokenKind::Punctuator, length);
    match *bytes {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => word(text),
        [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' | b'~' | b'?' | b':', ..] => {
            punctuator(1)
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let continues = |pair: &&[u8]| match **pair {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
                _ => pair[1].is_ascii_alphanumeric() || matches!(pair[1], b'.' | b'_'),
            };
            (TokenKind::Number, 1 + bytes.windows(2).take_while(continues).count())
        }
        [quote @ (b'"' | b'\''), ..] => quoted(bytes, quote),
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => punctuator(3),
        [b'-', b'>', ..] => punctuator(2),
        [a @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), b, ..] if a == b => punctuator(2),
        [b'.' | b'#', ..] => punctuator(1),
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', ..] => {
            punctuator(1 + usize::from(bytes.get(1) == Some(&b'=')))
        }
        _ => word(text),
    }
}

fn first_of_cpp(text: &str) -> Result<(TokenKind, usize)> {
    let (kind, mut length) = first_token(text);
    if matches!(&text[..length], "R" | "LR" | "u8R") && text[length..].starts_with('"') {
        let end = text[length + 1..].split_once('(').map(|(mark, _)| format!("){mark}\""));
        let length = end.and_then(|end| Some(text.find(&end)? + end.len()));
        let unclosed = || Error::refusal("this raw string has no end");
        return Ok((TokenKind::String, length.ok_or_else(unclosed)?));
    }
    while kind == TokenKind::Number
        && let [b'\'', next, ..] = text.as_bytes()[length..]
        && next.is_ascii_alphanumeric()
    {
        length += 1 + first_token(&text[length + 1..]).1;
    }
    Ok((kind, length))
}

fn word(text: &str) -> (TokenKind, usize) {
    match text.find(|c: char| !c.is_alphanumeric() && c != '_') {
        Some(0) => (TokenKind::Stray, text.chars().next().map_or(0, char::len_utf8)),
        end => (TokenKind::Word, end.unwrap_or(text.len())),
    }
}

/// A quote that is never closed takes the rest of its line, as in `#error don't`.
fn quoted(bytes: &[u8], quote: u8) -> (TokenKind, usize) {
    let mut escaped = true;
    for (index, &byte) in bytes.iter().enumerate() {
        if byte == b'\n' {
            return (TokenKind::Stray, index);
        } else if byte == quote && !escaped {
            let kind = if quote == b'"' { TokenKind::String } else { TokenKind::Character };
            return (kind, index + 1);
        }
        escaped = byte == b'\\' && !escaped;
    }
    (TokenKind::Stray, bytes.len())
}

/// The tokens as text, with a space wherever the source had any.
pub(crate) fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}

/// The file that the tokens after `#include` name, and whether they use the `"name"` form.
pub(crate) fn header_name(tokens: &[Token<'_>]) -> Option<(String, bool)> {
    let first = tokens.first()?;
    if first.kind == TokenKind::String {
        return Some((first.text[1..first.text.len() - 1].to_owned(), true));
    }
    let close = tokens.iter().position(|token| token.text == ">")?;
    (first.text == "<").then(|| (spell(&tokens[1..close]), false))
}

/// The header of a `__has_include(...)` that starts `tokens`, and how many tokens that has.
pub(crate) fn has_include(tokens: &[Token<'_>]) -> Option<(String, bool, usize)> {
    let [Token { text: "__has_include", .. }, Token { text: "(", .. }, rest @ ..] = tokens else {
        return None;
    };
    let close = rest.iter().position(|token| matches!(token.text, "(" | ")"))?;
    let (name, quoted) = header_name(&rest[..close]).filter(|_| rest[close].text == ")")?;
    Some((name, quoted, close + 3))
}

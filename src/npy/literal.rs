//! The Python literals that a `.npy` file's header is written in.

use std::fmt;

use super::refusal::{refusal, require};
use crate::Result;

/// Each struct inside another takes two, and kernels nest 64.
const MOST_BRACKETS: usize = 140;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Text(String),
    /// A number, `True`, `False` or `None`.
    Word(String),
    List(Vec<Literal>),
    Tuple(Vec<Literal>),
    /// Keys and values in turn.
    Dictionary(Vec<Literal>),
}

impl Literal {
    pub fn parse(text: &str) -> Result<Self> {
        let mut rest = text;
        let literal = Self::read(&mut rest, 0)?;
        require!(rest.trim().is_empty(), Format, "its header goes on after its end");
        Ok(literal)
    }

    pub fn from_lengths(lengths: &[u64]) -> Self {
        Self::Tuple(lengths.iter().map(|length| Self::Word(length.to_string())).collect())
    }

    /// The lengths of a shape.
    pub fn lengths(&self) -> Result<Vec<u64>> {
        let length = |item: &Self| match item {
            // Python 2 wrote `2L`.
            Self::Word(word) => word.strip_suffix('L').unwrap_or(word).parse().ok(),
            _ => None,
        };
        let lengths = match self {
            Self::Tuple(items) | Self::List(items) => items.iter().map(length).collect(),
            one => length(one).map(|length| vec![length]),
        };
        lengths.ok_or_else(|| refusal!(Format, "{self} is not a shape"))
    }

    pub fn get(&self, key: &str) -> Result<&Self> {
        let Self::Dictionary(items) = self else {
            return Err(refusal!(Format, "its header is not a dictionary"));
        };
        let entry = items.chunks_exact(2).find(|it| matches!(&it[0], Self::Text(it) if it == key));
        Ok(&entry.ok_or_else(|| refusal!(Format, "its header has no '{key}'"))?[1])
    }

    fn read(rest: &mut &str, depth: usize) -> Result<Self> {
        *rest = rest.trim_start();
        // Python 2 marked text with `u`.
        *rest = rest.strip_prefix('u').filter(|it| it.starts_with(['\'', '"'])).unwrap_or(rest);
        let start = *rest;
        let (close, make): (_, fn(_) -> _) = match take(rest)? {
            '[' => (']', Self::List),
            '(' => (')', Self::Tuple),
            '{' => ('}', Self::Dictionary),
            quote @ ('\'' | '"') => return text(rest, quote).map(Self::Text),
            first => {
                *rest = start
                    .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c));
                let word = &start[..start.len() - rest.len()];
                require!(!word.is_empty(), Format, "its header has a stray {first:?}");
                return Ok(Self::Word(word.into()));
            }
        };
        require!(
            depth < MOST_BRACKETS,
            Format,
            "its header nests deeper than the limit of {MOST_BRACKETS}"
        );
        let mut items = Vec::new();
        while !eat(rest, close) {
            items.push(Self::read(rest, depth + 1)?);
            let is_key = close == '}' && items.len() % 2 == 1;
            let sign = if is_key { ':' } else { ',' };
            let goes_on = eat(rest, sign) || (!is_key && rest.starts_with(close));
            require!(goes_on, Format, "its header lacks a {sign:?}");
        }
        Ok(make(items))
    }
}

fn take(rest: &mut &str) -> Result<char> {
    let first = rest.chars().next().ok_or_else(|| refusal!(Format, "its header is cut short"))?;
    *rest = &rest[first.len_utf8()..];
    Ok(first)
}

fn eat(rest: &mut &str, sign: char) -> bool {
    *rest = rest.trim_start();
    rest.strip_prefix(sign).inspect(|after| *rest = after).is_some()
}

/// Reads up to the closing quote, with the escapes that Python's `repr` writes.
fn text(rest: &mut &str, quote: char) -> Result<String> {
    let mut text = String::new();
    loop {
        text.push(match take(rest)? {
            c if c == quote => return Ok(text),
            '\\' => match take(rest)? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code(rest, 2)?,
                'u' => code(rest, 4)?,
                'U' => code(rest, 8)?,
                c => c,
            },
            c => c,
        });
    }
}

fn code(rest: &mut &str, digits: usize) -> Result<char> {
    let digits = (0..digits).map(|_| take(rest)).collect::<Result<String>>()?;
    let code = u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32);
    code.ok_or_else(|| refusal!(Format, "its header has the unknown character {digits:?}"))
}

/// In ASCII, which every version of the format reads alike.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (items, [open, close]) = match self {
            Self::Word(word) => return f.write_str(word),
            Self::Text(text) => {
                let escaped = text.chars().map(|c| match c {
                    '\'' | '\\' => format!("\\{c}"),
                    ' '..='~' => c.into(),
                    _ => format!("\\U{:08x}", u32::from(c)),
                });
                return write!(f, "'{}'", escaped.collect::<String>());
            }
            Self::List(items) => (items, ["[", "]"]),
            Self::Tuple(items) => (items, ["(", if items.len() == 1 { ",)" } else { ")" }]),
            Self::Dictionary(items) => (items, ["{", "}"]),
        };
        f.write_str(open)?;
        for (index, item) in items.iter().enumerate() {
            let before = if open == "{" && index % 2 == 1 { ": " } else { ", " };
            write!(f, "{}{item}", if index == 0 { "" } else { before })?;
        }
        f.write_str(close)
    }
}

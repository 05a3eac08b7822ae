//! The grammar of OpenCL C. It hands each construct to the [`Checker`], which builds the tree.
//!
//! This file has the parser's way through the tokens, and the limits on nesting.

mod attribute;
mod cuda;
mod declaration;
mod declarator;
mod derived;
mod expression;
mod initializer;
mod operand;
mod pragma;
mod record;
mod specifier;
mod statement;

use std::mem::replace;

use self::cuda::Deferred;
pub(crate) use self::cuda::parse_cuda;
use self::pragma::Packing;
use crate::check::Checker;
use crate::error::Result;
use crate::lex::{Place, Token, TokenKind};
use crate::tree::{Module, Unroll};
use crate::{Error, limits, names};

pub(crate) fn parse<'a>(tokens: &'a [Token<'a>], check: Checker<'a, '_>) -> Result<Module<'a>> {
    let mut parser = Parser::new(tokens, check);
    parser.check.helpers.has_required_width = tokens
        .iter()
        .any(|token| token.text.trim_end_matches('_').ends_with("reqd_sub_group_size"));
    parser.check.place = parser.place();
    while parser.token().kind != TokenKind::End {
        if !parser.eat(";") && !parser.pragma()? {
            parser.declaration(&mut Vec::new())?;
        }
    }
    parser.check.end_program()?;
    Ok(parser.check.module)
}

struct Parser<'a, 'r> {
    /// The last one is an `End`, which is never passed.
    tokens: &'a [Token<'a>],
    check: Checker<'a, 'r>,
    index: usize,
    depth: usize,
    /// The operators so far in this statement or element of an initialiser.
    operators: usize,
    /// The `else if` branches that lead here.
    branches: usize,
    /// The cases that ranges have stood for so far.
    ranged_cases: i128,
    /// The last hint for a loop, and the index of the token after it.
    unroll: Option<(Unroll, usize)>,
    packing: Packing<'a>,
    /// In CUDA, the function that the last declaration defined.
    deferred: Option<Deferred<'a>>,
}

impl<'a, 'r> Parser<'a, 'r> {
    fn new(tokens: &'a [Token<'a>], check: Checker<'a, 'r>) -> Self {
        Self {
            tokens,
            check,
            index: 0,
            depth: 0,
            operators: 0,
            branches: 0,
            ranged_cases: 0,
            unroll: None,
            packing: Packing::default(),
            deferred: None,
        }
    }

    /// Reads other tokens, and then goes on where it was.
    fn aside<T>(
        &mut self,
        tokens: &'a [Token<'a>],
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = (replace(&mut self.tokens, tokens), replace(&mut self.index, 0));
        let state = (replace(&mut self.operators, 0), self.branches, self.check.place);
        let result = parse(self);
        (self.tokens, self.index) = outer;
        (self.operators, self.branches, self.check.place) = state;
        result
    }

    fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.index + count).min(self.tokens.len() - 1)]
    }

    fn token(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn peek(&self) -> &'a str {
        self.tokens[self.index].text
    }

    fn place(&self) -> Place {
        self.tokens[self.index].place
    }

    fn bump(&mut self) -> Token<'a> {
        let token = self.token();
        if token.kind != TokenKind::End {
            self.index += 1;
            self.check.place = token.place;
        }
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The usual spelling of `word`, if it is a keyword that can start a declaration.
    fn specifier(&self, word: &'a str) -> Option<&'a str> {
        match word {
            _ if self.check.is_cuda() => names::cuda_specifier(word),
            "generic" | "__generic" if self.check.module.has_generic_pointers => Some("generic"),
            _ => names::specifier(word),
        }
    }

    fn is_name(&self, token: Token<'a>) -> bool {
        token.kind == TokenKind::Word
            && !names::is_of_statements(token.text)
            && self.specifier(token.text).is_none()
    }

    fn name(&mut self) -> Result<Token<'a>> {
        if self.is_name(self.token()) { Ok(self.bump()) } else { Err(self.expected("a name")) }
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check.open_scope();
        let result = parse(self);
        self.check.close_scope();
        result
    }

    /// Every cycle of the parser's calls passes through here, which bounds its stack.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn too_deep(&self) -> Error {
        self.error(format!("this nests deeper than the limit of {}", limits::NESTING))
    }

    /// Reads an operator that a loop reads, and so [`Parser::nested`] does not count.
    fn operator(&mut self) -> Result<&'a str> {
        self.operators += 1;
        if self.operators > limits::OPERATORS {
            return Err(self.too_long());
        }
        Ok(self.bump().text)
    }

    fn too_long(&self) -> Error {
        let limit = limits::OPERATORS;
        self.error(format!("this statement exceeds the limit of {limit} operators; split it"))
    }

    fn previous(&self) -> Token<'a> {
        self.tokens[self.index.saturating_sub(1)]
    }

    /// An error about what was just read.
    fn error(&self, message: impl Into<String>) -> Error {
        self.check.error(message)
    }

    fn expected(&self, what: &str) -> Error {
        let token = self.token();
        let found = match token.kind {
            TokenKind::End => "the source ends".into(),
            _ if self.specifier(token.text).is_some() => {
                format!("found the keyword `{}`", token.text)
            }
            _ if self.check.is_cuda() => {
                format!("found `{}`; this is not C, nor C++ that only spells C", token.text)
            }
            _ => format!("found `{}`{}", token.text, names::advice(token.text)),
        };
        // A missing `;` belongs to the line that lacks it.
        let place = if what == "`;`" { self.previous().place } else { token.place };
        self.check.report.error(place, format!("expected {what}, but {found}"))
    }
}

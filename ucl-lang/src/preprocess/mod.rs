//! C's preprocessor: from a program's files to one list of tokens. This file reads directives.

mod condition;
mod cuda;
mod definition;
mod expand;
mod inventory;
mod possible;
mod pragma;
mod predefined;
mod replacement;
mod stand_ins;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bumpalo::Bump;

pub use self::cuda::CUDA_STANDARD_HEADERS;
pub(crate) use self::cuda::{CudaSource, Skipped, join_scopes, preprocess_cuda};
use self::expand::Pending;
pub use self::inventory::{Inventory, inventory, macro_value};
use self::possible::Possibilities;
pub(crate) use self::pragma::{CONTRACT_OFF, CONTRACT_ON, PACK, UNROLL};
use self::replacement::Macro;
use crate::error::Result;
use crate::finder::{self, Finder};
use crate::input::FP16;
use crate::lex::{self, Lexer, Place, Token, TokenKind};
use crate::report::Report;
use crate::{Options, Sources, Target, limits, literal, read_integer, spell_integer};

/// The program's tokens, closed by an `End`, and the files that they came from.
pub(crate) fn preprocess<'a>(
    arena: &'a Bump,
    sources: &'a Sources,
    options: &'a Options,
    target: &'a Target,
    report: &mut Report,
) -> Result<(Vec<Token<'a>>, Finder<'a>)> {
    let mut preprocessor = Preprocessor::new(arena, sources, options, target, report);
    let mut tokens = preprocessor.read_all(sources)?;
    let last = tokens.last().map_or_else(Place::default, |token| token.place);
    tokens.push(Token::new(TokenKind::End, "", last));
    Ok((tokens, preprocessor.finder))
}

struct Preprocessor<'a, 'r> {
    arena: &'a Bump,
    options: &'a Options,
    target: &'a Target,
    report: &'r mut Report,
    finder: Finder<'a>,
    /// The file being read, after those that include it.
    open: Vec<OpenFile<'a>>,
    /// Files that said `#pragma once`.
    once: HashSet<FileIdentity<'a>>,
    /// `None` for a name that `#undef` removed, which hides a predefined macro too.
    macros: HashMap<&'a str, Option<Rc<Macro<'a>>>>,
    /// What `#pragma push_macro` found in `macros`.
    saved_macros: HashMap<&'a str, Vec<Option<Option<Rc<Macro<'a>>>>>>,
    /// Whether `cl_khr_fp16` and its macros are defined.
    has_halves: bool,
    /// Those of the language that have been used, whatever the program has made of their names.
    predefined: HashMap<&'a str, Rc<Macro<'a>>>,
    /// What comes before the rest of the file, last first.
    pending: Vec<Pending<'a>>,
    /// How many lists of tokens are being expanded on their own, cut off from the file.
    depth: usize,
    in_condition: bool,
    expanded_bytes: usize,
    counter: usize,
    /// In an inventory, these take the place of `macros`.
    possible: Option<Possibilities<'a>>,
    is_cuda: bool,
    /// Whether CUDA C++ sees `__GNUC__`.
    is_gnu: bool,
    skipped: Vec<Skipped>,
}

/// A file's name and text, which are the same by any path and with no disk.
type FileIdentity<'a> = (Option<OsString>, &'a str);

struct OpenFile<'a> {
    path: PathBuf,
    identity: FileIdentity<'a>,
    lexer: Lexer<'a>,
    conditionals: Vec<Conditional>,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    place: Place,
    active: bool,
    /// Whether no later branch can be taken.
    settled: bool,
    after_else: bool,
}

impl<'a, 'r> Preprocessor<'a, 'r> {
    fn new(
        arena: &'a Bump,
        sources: &'a Sources,
        options: &'a Options,
        target: &'a Target,
        report: &'r mut Report,
    ) -> Self {
        Self {
            arena,
            options,
            target,
            report,
            finder: Finder::new(sources),
            open: Vec::new(),
            once: HashSet::new(),
            macros: HashMap::new(),
            saved_macros: HashMap::new(),
            has_halves: target.has(FP16) || options.version() >= 200,
            predefined: HashMap::new(),
            pending: Vec::new(),
            depth: 0,
            in_condition: false,
            expanded_bytes: 0,
            counter: 0,
            possible: None,
            is_cuda: false,
            is_gnu: false,
            skipped: Vec::new(),
        }
    }

    fn read_all(&mut self, sources: &'a Sources) -> Result<Vec<Token<'a>>> {
        for (line, (name, value)) in finder::definitions(&sources.defines).zip(&sources.defines) {
            let place = self.report.start_of("<define>");
            let mut tokens = self.tokens_of(&line?, place)?;
            if let Some((digits, scalar)) = read_integer(value).filter(|it| !it.0.starts_with('-'))
            {
                tokens = self.tokens_of(name, place)?;
                let integer = Some(scalar);
                tokens.push(Token { integer, ..Token::new(TokenKind::Number, digits, place) });
            }
            self.define(&tokens, place)?;
        }
        let mut tokens = Vec::new();
        for path in self.finder.top_files()? {
            self.enter(path)?;
            self.drain(&mut tokens)?;
        }
        Ok(tokens)
    }

    /// The digits of a typed integer stay bare until now, so that `float ## LANES` works.
    fn push_typed(&self, token: Token<'a>, tokens: &mut Vec<Token<'a>>) -> Result<()> {
        match token.integer.and_then(|scalar| Some(spell_integer(token.text.parse().ok()?, scalar)))
        {
            Some(text) => tokens.extend(self.tokens_of(&text, token.place)?),
            None => tokens.push(token),
        }
        Ok(())
    }

    fn drain(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<()> {
        while let Some(token) = self.next_expanded()? {
            if tokens.len() >= limits::TOKENS {
                return Err(self.report.locate(token.place, lex::too_many_tokens()));
            } else if token.text == "_Pragma" {
                self.pragma_operator(token.place)?;
            } else if token.text.len() > limits::NAME_BYTES && token.kind == TokenKind::Word {
                let message =
                    format!("this name exceeds the limit of {} bytes", limits::NAME_BYTES);
                return Err(self.report.error(token.place, message));
            } else if token.kind == TokenKind::Stray && !self.is_cuda {
                return Err(self.report.error(token.place, stray(token.text)));
            } else {
                self.push_typed(token, tokens)?;
            }
        }
        Ok(())
    }

    fn enter(&mut self, path: PathBuf) -> Result<()> {
        let text = self.finder.read(&path)?;
        self.enter_text(path, &text);
        Ok(())
    }

    fn enter_text(&mut self, path: PathBuf, text: &str) {
        let (text, splices) = lex::splice(text);
        let text = &*self.arena.alloc_str(&text);
        let identity = (path.file_name().map(OsString::from), text);
        if self.once.is_empty() || !self.once.contains(&identity) {
            let mut lexer =
                Lexer::new(text, splices, self.report.start_of(&path.to_string_lossy()));
            lexer.is_cpp = self.is_cuda;
            self.open.push(OpenFile { path, identity, lexer, conditionals: Vec::new() });
        }
    }

    /// Reads one line, whose tokens become pending. Gives `false` at the end of the outermost file.
    fn read_line(&mut self) -> Result<bool> {
        let Some(file) = self.open.last_mut() else { return Ok(false) };
        if file.lexer.is_done() {
            if let Some(conditional) = file.conditionals.last() {
                return Err(self.report.error(conditional.place, "this `#if` has no `#endif`"));
            }
            self.open.pop();
            return Ok(true);
        }
        let line =
            file.lexer.line().map_err(|error| self.report.locate(file.lexer.place, error))?;
        let active = file.conditionals.last().is_none_or(|conditional| conditional.active);
        match &line[..] {
            [hash, name, rest @ ..] if hash.text == "#" => match name.text {
                "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" => {
                    self.conditional(name, rest, active)?;
                }
                _ if active => self.directive(name, rest)?,
                _ => {}
            },
            [first, ..] if active && first.text != "#" => self.push_front(&line),
            _ => {}
        }
        Ok(true)
    }

    fn conditional(&mut self, name: &Token<'a>, rest: &[Token<'a>], active: bool) -> Result<()> {
        let place = name.place;
        let mut conditional = if name.text.starts_with("if") {
            Conditional { place, active, settled: !active, after_else: false }
        } else {
            let open = self.open.last_mut().and_then(|file| file.conditionals.pop());
            open.ok_or_else(|| self.report.error(place, format!("`#{}` has no `#if`", name.text)))?
        };
        conditional.active = match name.text {
            "endif" => return Ok(()),
            _ if conditional.after_else => {
                return Err(self.report.error(place, format!("`#{}` follows `#else`", name.text)));
            }
            _ if conditional.settled => false,
            "else" => true,
            "if" | "elif" => self.condition(rest, place)?,
            _ => {
                let tested = self.macro_name(rest, place)?;
                self.is_defined(tested) == (name.text == "ifdef")
            }
        };
        conditional.settled |= conditional.active;
        conditional.after_else = name.text == "else";
        if let Some(file) = self.open.last_mut() {
            file.conditionals.push(conditional);
        }
        Ok(())
    }

    fn directive(&mut self, name: &Token<'a>, rest: &[Token<'a>]) -> Result<()> {
        let place = name.place;
        match name.text {
            "define" => self.define(rest, place),
            "undef" => self.macro_name(rest, place).map(|name| _ = self.macros.insert(name, None)),
            "include" => self.include(rest, place),
            "pragma" => self.pragma(rest, place),
            "error" => Err(self.report.error(place, format!("#error {}", lex::spell(rest)))),
            "warning" => self.report.warn(place, &lex::spell(rest)),
            "line" => self.renumber(rest, place),
            // The form that `cpp` writes.
            _ if name.kind == TokenKind::Number => self.renumber(&[&[*name], rest].concat(), place),
            other => Err(self.report.error(place, format!("`#{other}` is not a directive"))),
        }
    }

    fn macro_name(&self, tokens: &[Token<'a>], place: Place) -> Result<&'a str> {
        match tokens.first() {
            Some(name) if name.kind == TokenKind::Word && name.text != "defined" => Ok(name.text),
            _ => Err(self.report.error(place, "expected the name of a macro")),
        }
    }

    fn include(&mut self, tokens: &[Token<'a>], place: Place) -> Result<()> {
        let header = match lex::header_name(tokens) {
            None => lex::header_name(&self.expand_alone(tokens, place)?),
            plain => plain,
        };
        let Some((name, quoted)) = header else {
            return Err(self.report.error(place, "`#include` needs \"name\" or <name>"));
        };
        if self.open.len() > limits::INCLUDE_DEPTH {
            let message = format!(
                "includes nest deeper than the limit of {}; if `{name}` includes itself, \
                 give it `#pragma once`",
                limits::INCLUDE_DEPTH
            );
            return Err(self.report.error(place, message));
        }
        let name = Path::new(&name);
        let includer = self.open.last().map(|file| &*file.path).filter(|_| quoted);
        let path =
            self.finder.find(name, includer).ok_or_else(|| self.finder.missing(name, includer));
        if let (Err(missing), true) = (&path, self.is_cuda) {
            let (name, refusal) =
                (name.display().to_string(), self.report.locate(place, missing.clone()));
            if let Some(text) = stand_ins::text(&name, self.target.dialect) {
                self.enter_text(format!("<ucl cuda>/{name}").into(), text);
            }
            self.skipped.push(Skipped { name, is_quoted: quoted, place, refusal });
            return Ok(());
        }
        path.and_then(|path| self.enter(path)).map_err(|error| self.report.locate(place, error))
    }

    fn renumber(&mut self, tokens: &[Token<'a>], place: Place) -> Result<()> {
        let tokens = self.expand_alone(tokens, place)?;
        let line = tokens.first().and_then(|token| token.text.parse::<i32>().ok());
        let line = line.ok_or_else(|| self.report.error(place, "`#line` needs a line number"))?;
        let mut file = place.file;
        if let Some(name) = tokens.get(1).filter(|name| name.kind == TokenKind::String) {
            let name = literal::bytes(name.text).map_err(|why| self.report.error(place, why))?;
            file = self.report.start_of(&String::from_utf8_lossy(&name)).file;
        }
        if let Some(open) = self.open.last_mut() {
            open.lexer.place = Place { file, line: line.unsigned_abs() };
        }
        Ok(())
    }

    /// The tokens of one line of text that is in no file.
    fn tokens_of(&self, text: &str, place: Place) -> Result<Vec<Token<'a>>> {
        let mut lexer = Lexer::new(self.arena.alloc_str(text), Vec::new(), place);
        lexer.line().map_err(|error| self.report.locate(place, error))
    }
}

fn stray(text: &str) -> String {
    match text.chars().next().unwrap_or_default() {
        quote @ ('"' | '\'') => format!("the closing {quote} is missing"),
        char::REPLACEMENT_CHARACTER => "this line is not UTF-8; save the file as UTF-8".into(),
        c => format!("the character `{c}` (U+{:04X}) has no meaning in OpenCL C", c as u32),
    }
}

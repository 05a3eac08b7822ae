//! Where the preprocessor differs for CUDA C++.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use bumpalo::Bump;

use super::{Preprocessor, predefined};
use crate::error::Result;
use crate::finder::Finder;
use crate::lex::{self, Place, Token, TokenKind};
use crate::report::Report;
use crate::{Error, Options, Sources, Target};

/// An `#include` that led nowhere, as those of a host's headers do.
pub(crate) struct Skipped {
    pub name: String,
    pub is_quoted: bool,
    pub place: Place,
    /// What to say if it is needed after all.
    pub refusal: Error,
}

/// The tokens, with `::` as one and with no `End`. The flag says that they use a macro of C's
/// library, such as `M_PI`.
pub(crate) fn preprocess_cuda<'a>(
    arena: &'a Bump,
    sources: &'a Sources,
    options: &'a Options,
    target: &'a Target,
    report: &mut Report,
) -> Result<(Vec<Token<'a>>, Finder<'a>, Vec<Skipped>, bool)> {
    let mut preprocessor = Preprocessor::new(arena, sources, options, target, report);
    preprocessor.is_cuda = true;
    let mut tokens = preprocessor.read_all(sources)?;
    tokens.dedup_by(|second, first| {
        let is_pair = (first.text, second.text) == (":", ":") && !second.spaced;
        first.text = if is_pair { "::" } else { first.text };
        is_pair
    });
    let uses_library = preprocessor.predefined.keys().any(|name| !is_compilers(name));
    Ok((tokens, preprocessor.finder, preprocessor.skipped, uses_library))
}

fn is_compilers(name: &str) -> bool {
    name.starts_with("__") || name == "NULL"
}

impl<'a> Preprocessor<'a, '_> {
    /// What follows `name` in its `#define`.
    pub(super) fn cuda_definition(&self, name: &'a str) -> Option<&'a str> {
        static MACROS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
            let lines = include_str!("../../prelude/cuda/macros.h").lines();
            let lines = lines.filter_map(|line| line.strip_prefix("#define "));
            lines.filter_map(|line| Some(line.split_at(line.find([' ', '('])?))).collect()
        });
        let is_of_c = ["FLT_", "DBL_", "M_", "CHAR_"].iter().any(|it| name.starts_with(it))
            || ["_MAX", "_MIN"].iter().any(|it| name.ends_with(it));
        match MACROS.get(name) {
            _ if name == "assert" && self.macros.get("NDEBUG").is_some_and(Option::is_some) => {
                Some("(...) ((void)0)")
            }
            Some(text) => Some(text),
            None if name == "__CUDA_ARCH__" => {
                Some(self.arena.alloc_str(&format!(" {}0", self.target.cuda_architecture)))
            }
            None if (is_of_c && !name.ends_with("_F")) || name == "__UCL_HOST__" => {
                let text = predefined::definition(name, self.options, self.target)?;
                Some(self.arena.alloc_str(&format!(" {text}")))
            }
            None => None,
        }
    }

    /// Whether `#ifdef` must not see a library's macro yet, since nothing was included.
    pub(super) fn awaits_header(&self, name: &str) -> bool {
        self.is_cuda
            && self.skipped.is_empty()
            && !is_compilers(name)
            && !self.macros.contains_key(name)
    }

    /// Answers `__has_include(...)`, and says no to `__has_builtin(...)` and their like.
    pub(super) fn has_feature(&mut self, question: Token<'a>) -> Result<bool> {
        let mut tokens = vec![question];
        while tokens.last().is_some_and(|last| last.text != ")") {
            let Some(token) = self.next_raw()? else { break };
            tokens.push(token);
        }
        let Some((name, quoted, _)) = lex::has_include(&tokens) else { return Ok(false) };
        let includer = self.open.last().map(|file| &*file.path).filter(|_| quoted);
        Ok(self.finder.find(Path::new(&name), includer).is_some())
    }

    /// Says whether that is all there is to do for the pragma. Most concern the host's compiler.
    pub(super) fn cuda_pragma(&mut self, tokens: &[Token<'a>], place: Place) -> bool {
        let first = tokens.first().map_or("", |token| token.text);
        if first == "pack" {
            let text = self.arena.alloc_str(&format!("#pragma {}", lex::spell(tokens)));
            self.push_front(&[Token::new(TokenKind::Pragma, text, place)]);
        }
        !matches!(first, "once" | "unroll" | "nounroll" | "push_macro" | "pop_macro")
    }
}

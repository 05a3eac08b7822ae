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
use crate::{Dialect, Error, Options, Sources, Target};

/// An `#include` that led nowhere, as those of a host's headers do.
pub(crate) struct Skipped {
    pub name: String,
    pub is_quoted: bool,
    pub place: Place,
    /// What to say if it is needed after all.
    pub refusal: Error,
}

/// What each of C's headers has for CUDA C++, after a line such as `// <math.h>`.
pub const CUDA_STANDARD_HEADERS: &str = include_str!("../../prelude/cuda/standard.cuh");

/// CUDA C++ after the preprocessor.
pub(crate) struct CudaSource<'a> {
    /// With `::` as one, and with no `End`.
    pub tokens: Vec<Token<'a>>,
    pub finder: Finder<'a>,
    pub skipped: Vec<Skipped>,
    /// Whether it needs more than NVRTC has, such as `M_PI` of C's library.
    pub is_beyond_nvrtc: bool,
}

pub(crate) fn preprocess_cuda<'a>(
    arena: &'a Bump,
    sources: &'a Sources,
    options: &'a Options,
    target: &'a Target,
    report: &mut Report,
) -> Result<CudaSource<'a>> {
    let read = |report: &mut Report, is_gnu| {
        let mut preprocessor = Preprocessor::new(arena, sources, options, target, report);
        (preprocessor.is_cuda, preprocessor.is_gnu) = (true, is_gnu);
        let mut tokens = preprocessor.read_all(sources)?;
        join_scopes(&mut tokens);
        let is_beyond_nvrtc =
            is_gnu || preprocessor.predefined.keys().any(|name| !is_compilers(name));
        let Preprocessor { finder, skipped, .. } = preprocessor;
        Ok(CudaSource { tokens, finder, skipped, is_beyond_nvrtc })
    };
    // `nvcc` has GCC's macros and NVRTC lacks them. Only a source that NVRTC cannot take gets them,
    // so that all backends see the same branches.
    let logged = report.log.len();
    read(report, false).or_else(|refusal: Error| {
        if !refusal.message.contains("error: #error") {
            return Err(refusal);
        }
        report.log.truncate(logged);
        read(report, true)
    })
}

/// Makes one token of each `::`.
pub(crate) fn join_scopes(tokens: &mut Vec<Token<'_>>) {
    tokens.dedup_by(|second, first| {
        let is_pair = (first.text, second.text) == (":", ":") && !second.spaced;
        first.text = if is_pair { "::" } else { first.text };
        is_pair
    });
}

/// C++'s rarer words for operators, which NVRTC reads by itself.
fn operator_named(word: &str) -> Option<&'static str> {
    let words = ["xor", "bitand", "bitor", "compl", "not_eq", "and_eq", "or_eq", "xor_eq"];
    Some(
        [" ^", " &", " |", " ~", " !=", " &=", " |=", " ^="]
            [words.iter().position(|it| *it == word)?],
    )
}

fn is_compilers(name: &str) -> bool {
    name.starts_with("__") || name == "NULL"
}

impl<'a> Preprocessor<'a, '_> {
    /// What follows `name` in its `#define`.
    pub(super) fn cuda_definition(&self, name: &'a str) -> Option<&'a str> {
        static MACROS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
            let lines = CUDA_STANDARD_HEADERS.lines();
            let lines = lines.chain(include_str!("../../prelude/cuda/macros.h").lines());
            let lines = lines.filter_map(|line| line.strip_prefix("#define "));
            lines.filter_map(|line| Some(line.split_at(line.find([' ', '('])?))).collect()
        });
        let is_of_c = ["FLT_", "DBL_", "M_", "CHAR_"].iter().any(|it| name.starts_with(it))
            || ["_MAX", "_MIN"].iter().any(|it| name.ends_with(it));
        let of_opencl = predefined::definition(name, self.options, self.target);
        match of_opencl.filter(|_| (is_of_c && !name.ends_with("_F")) || name == "__UCL_HOST__") {
            Some(text) => Some(self.arena.alloc_str(&format!(" {text}"))),
            None if name == "assert" && self.macros.get("NDEBUG").is_some_and(Option::is_some) => {
                Some("(...) ((void)0)")
            }
            None if name == "__CUDA_ARCH__" => {
                Some(self.arena.alloc_str(&format!(" {}0", self.target.cuda_architecture)))
            }
            None if self.is_gnu && name == "__GNUC__" => Some(" 12"),
            None if self.is_gnu && matches!(name, "__GNUC_MINOR__" | "__GNUC_PATCHLEVEL__") => {
                Some(" 0")
            }
            None if self.target.dialect == Dialect::Cuda => MACROS.get(name).copied(),
            None => MACROS.get(name).copied().or_else(|| operator_named(name)),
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

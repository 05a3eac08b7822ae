//! CUDA C++ as tokens: leaving out a program's host code, and writing the rest for a C++ compiler.
//! Nothing here builds a tree or works out a type.

mod arithmetic;
mod conversions;
mod edits;
mod entries;
mod expressions;
mod host;
mod lockstep;
mod loops;
mod nvrtc;
mod outline;
mod pieces;
mod ptx;
mod reach;
mod references;

use std::cmp::Reverse;
use std::ops::Range;

use bumpalo::Bump;

pub use self::entries::{CppKernel, CppProgram};
pub use self::host::{CppRequest, cuda_as_cpp};
pub use self::nvrtc::without_host_code;
use self::outline::{Outline, is_among};
pub(crate) use self::pieces::{Piece, pieces};
use self::reach::Graph;
use crate::emit::Writer;
use crate::error::Result;
use crate::finder::Finder;
use crate::lex::{Lexer, Place, Token, TokenKind};
use crate::preprocess::{CudaSource, Skipped, join_scopes, preprocess_cuda};
use crate::report::Report;
use crate::{Dialect, Options, Sources, Target, literal};

/// The system's and the toolkit's headers, by their stems and by how their names start.
const SYSTEM_HEADERS: &str = "assert complex ctype errno fcntl fenv float getopt inttypes limits \
    malloc math memory mpi omp pthread signal stdarg stdbool stddef stdint stdio stdlib string \
    strings time unistd windows builtin_types driver_types driver_functions math_constants \
    math_functions mma vector_functions vector_types cuComplex";
const SYSTEM_STARTS: &str = "sys/ GL/ thrust/ cub/ cuda cublas cufft curand cusparse cusolver cooperative_groups device_ sm_ nv";

/// The user's tokens, with what the target lacks written in terms of what it has.
fn read<'a>(
    arena: &'a Bump,
    sources: &'a Sources,
    options: &'a Options,
    target: &'a Target,
    instances: &[String],
    report: &mut Report,
) -> Result<CudaSource<'a>> {
    let mut source = preprocess_cuda(arena, sources, options, target, report)?;
    let says = |tokens: &[Token<'_>], words| tokens.iter().any(|it| is_among(it.text, words));
    if target.dialect != Dialect::Cuda && says(&source.tokens, ptx::KEYWORDS) {
        source.tokens = ptx::as_c(&Outline::new(&source.tokens, report)?).apply(arena)?;
    }
    if says(&source.tokens, "texture surface") {
        let outline = Outline::new(&source.tokens, report)?;
        let splices = references::as_parameters(&outline, &words_of(instances));
        source.is_beyond_nvrtc |= !splices.texts.is_empty();
        source.tokens = splices.apply(arena)?;
    }
    Ok(source)
}

/// Text to put in place of runs of tokens, which may be empty.
struct Splices<'t, 'a> {
    tokens: &'t [Token<'a>],
    texts: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'_, 'a> {
    /// Of those that overlap, the first counts.
    fn apply(mut self, arena: &'a Bump) -> Result<Vec<Token<'a>>> {
        self.texts.sort_by_key(|(range, _)| (range.start, !range.is_empty(), Reverse(range.end)));
        let (mut out, mut next) = (Vec::new(), 0);
        for (range, text) in self.texts {
            if let (Some(kept), Some(first)) =
                (self.tokens.get(next..range.start), self.tokens.get(range.start))
            {
                let mut new = Lexer::new(arena.alloc_str(&text), Vec::new(), first.place);
                new.is_cpp = true;
                let mut new = new.line()?;
                join_scopes(&mut new);
                out.extend(kept.iter().chain(&new));
                next = range.end;
            }
        }
        out.extend(&self.tokens[next..]);
        Ok(out)
    }
}

/// The tokens of the device's code, closed by an `End`, and the files that they came from.
pub(crate) fn device_tokens<'a>(
    arena: &'a Bump,
    sources: &'a Sources,
    options: &'a Options,
    target: &'a Target,
    report: &mut Report,
) -> Result<(Vec<Token<'a>>, Finder<'a>)> {
    let CudaSource { tokens, finder, skipped, .. } =
        read(arena, sources, options, target, &[], report)?;
    let outline = Outline::new(&tokens, report)?;
    let graph = Graph::new(&outline, 0);
    judge_skipped(&skipped, &graph, report)?;
    let mut roots = graph.roots();
    if target.dialect == Dialect::Host && can_leave_templates(&graph, &roots) {
        roots.retain(|&root| !outline.is_generic(&outline.items[root]));
    }
    let positions = graph.positions(&graph.reach(&roots, &[]));
    let mut kept: Vec<_> = positions.into_iter().map(|at| tokens[at]).collect();
    let last = kept.last().map_or_else(Place::default, |token| token.place);
    kept.push(Token::new(TokenKind::End, "", last));
    Ok((kept, finder))
}

/// Whether the kernel templates can wait until an instance is asked for, which is then a program of
/// its own. The other kernels may so still be C.
fn can_leave_templates(graph: &Graph<'_, '_>, roots: &[usize]) -> bool {
    let (outline, items) = (graph.outline, &graph.outline.items);
    let templates = roots.iter().map(|&root| &items[root]).filter(|item| outline.is_generic(item));
    let templates: Vec<_> = templates.flat_map(|item| graph.names(item)).collect();
    let is_instantiated =
        |item| graph.is_instantiation(item) && graph.names(item).any(|it| templates.contains(&it));
    templates.len() < roots.len()
        && roots.iter().all(|&root| graph.is_kernel(&items[root]))
        && !items.iter().any(is_instantiated)
}

/// A header that is missing may be the host code's, or it may have had a kernel's settings.
fn judge_skipped(skipped: &[Skipped], graph: &Graph<'_, '_>, report: &mut Report) -> Result<()> {
    for Skipped { name, is_quoted, place, refusal } in skipped {
        let is_systems = !(*is_quoted || name.contains('.'))
            || is_among(name.trim_end_matches(".h"), SYSTEM_HEADERS)
            || SYSTEM_STARTS.split(' ').any(|start| name.starts_with(start));
        let is_of_samples = name.starts_with("helper_") || name.starts_with("cutil");
        if is_systems {
            continue;
        } else if *is_quoted && !graph.is_whole && !is_of_samples {
            return Err(refusal.clone());
        }
        report
            .warn(*place, &format!("`{name}` is not found, and is left out with the host code"))?;
    }
    Ok(())
}

/// The words of the names of instances, such as `apply<Square>`.
fn words_of(instances: &[String]) -> Vec<&str> {
    instances.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
}

/// A `#pragma` in the form that needs no line of its own.
fn as_operator(pragma: &str) -> String {
    format!("_Pragma({})", literal::quote(pragma.trim_start_matches("#pragma ")))
}

/// Writes a token on its own line of its own file.
fn write(writer: &mut Writer<'_>, previous: &str, token: &Token<'_>) {
    // C has more tokens than C++ in these. Any others could merge where a macro left no space.
    let is_attached = !token.spaced
        && match (previous, token.kind) {
            ("." | "->", _) => token.text == "*" || token.kind == TokenKind::Word,
            ("L" | "u" | "U" | "u8", TokenKind::String | TokenKind::Character) => true,
            ("(" | "[", _) => true,
            _ if matches!(token.text, "." | "->") => {
                !previous.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c))
            }
            _ => matches!(token.text, "(" | ")" | "[" | "]" | "," | ";"),
        };
    writer.push(if is_attached { "" } else { " " });
    writer.go_to(token.place);
    writer.push(token.text);
    if token.text.contains('\n') {
        writer.line("");
    }
}

//! Changes to single tokens, which make CUDA C++ plain C++ and leave each line where it is.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::outline::{Item, Kind, Outline, Side, is_among};
use super::ptx;
use super::reach::OF_COMPLEX;
use crate::lex::{self, TokenKind};
use crate::literal;
use crate::preprocess::UNROLL;

/// What prelude/cuda/cub.h has.
const HOSTS_CUB: &str = "BlockReduce WarpReduce Sum Min Max BlockReduceAlgorithm \
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY BLOCK_REDUCE_RAKING BLOCK_REDUCE_WARP_REDUCTIONS";

/// How the names start that the host lacks.
const LACKING: &str = "curandStateMRG curandStateMtgp curandStateSobol curandStateScrambled \
    curand_poisson curand_discrete __pipeline_";

#[derive(Clone)]
pub(super) struct Edits<'o, 'a> {
    pub outline: &'o Outline<'o, 'a>,
    /// What to write for a token, by its position.
    pub texts: HashMap<usize, String>,
    /// The names of the prelude that those texts use.
    pub needs: BTreeSet<&'static str>,
}

/// Why the host cannot run the code at this token.
pub(super) fn refusal(outline: &Outline<'_, '_>, at: usize) -> Option<String> {
    let (word, next) = (outline.text(at), outline.text(at + 1));
    let lacking = match word {
        _ if is_among(word, ptx::KEYWORDS) => "such inline PTX".into(),
        "<<" if outline.is_launch(at) => "launches from a kernel".into(),
        "cub" if next == "::" && !is_among(outline.text(at + 2), HOSTS_CUB) => {
            format!("`cub::{}`", outline.text(at + 2))
        }
        "thrust" if next == "::" && !is_among(outline.text(at + 2), OF_COMPLEX) => {
            format!("`thrust::{}`", outline.text(at + 2))
        }
        "nvcuda" | "wmma" if next == "::" => format!("`{word}`"),
        "cuda" if next == "::" && outline.text(at + 2) != "std" => {
            format!("`cuda::{}`", outline.text(at + 2))
        }
        _ if LACKING.split(' ').any(|start| word.starts_with(start)) => format!("`{word}`"),
        _ => return None,
    };
    Some(format!("the host has no {lacking}; only the `cuda` backend runs this"))
}

impl Edits<'_, '_> {
    fn text(&mut self, at: usize) -> &mut String {
        self.texts.entry(at).or_insert_with(|| self.outline.text(at).into())
    }

    pub fn prefix(&mut self, at: usize, text: &str) {
        self.text(at).insert_str(0, &format!("{text} "));
    }

    pub fn suffix(&mut self, at: usize, text: &str) {
        self.text(at).extend([" ", text]);
    }

    /// Keeps what was put before the token.
    pub fn replace(&mut self, at: usize, text: &str) {
        let (old, new) = (self.outline.text(at), self.text(at));
        *new = new.replacen(old, text, 1);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.texts.extend(range.map(|at| (at, String::new())));
    }

    /// Does what a token of the user's needs, whose innermost item is `holder`.
    pub fn adapt_token(&mut self, at: usize, holder: &Item) {
        let (outline, token) = (self.outline, &self.outline.tokens[at]);
        match token.text {
            "__shared__" => self.share(at, holder),
            "register" => self.remove(at..at + 1),
            UNROLL => self.remove(at..outline.after(at + 1)),
            text if token.kind == TokenKind::Pragma => *self.text(at) = super::as_operator(text),
            // Its message has the test as the user wrote it.
            "assert" if outline.text(at + 1) == "(" => {
                let test = lex::spell(&outline.tokens[outline.inside(at + 1)]);
                self.text(at).push_str(&format!("({},", literal::quote(test)));
                self.suffix(outline.after(at + 1) - 1, ")");
            }
            _ => {}
        }
    }

    pub fn adapt_item(&mut self, item: &Item, is_variable: bool) {
        let outline = self.outline;
        let starts_with_language = outline.text(item.head + 1).starts_with('"');
        let mut first = item.head + if starts_with_language { 2 } else { 0 };
        while outline.text(first) == "[" {
            first = outline.after(first);
        }
        // GCC takes it for part of the result of a pointer to a function.
        let is_plain = item.declared.iter().all(|&at| outline.before(at - 1) != "(");
        if is_variable && item.has_value && is_plain && !outline.says(item, "constexpr") {
            self.prefix(first, "UCL_CONSTANT_START");
        }
        let (Kind::Function, Some(body), Some(&name)) =
            (item.kind, &item.body, item.declared.first())
        else {
            return;
        };
        // Nothing links to it, and NVIDIA's compilers let its prototype say otherwise.
        if starts_with_language {
            self.remove(item.head..item.head + 2);
        }
        // The compiler then makes no copy that nothing calls.
        let is_inline =
            ["inline", "__inline__", "__inline"].iter().any(|it| outline.says(item, it));
        if !is_inline && (item.side == Side::Kernel || outline.says(item, "__forceinline__")) {
            self.prefix(first, "inline");
        }
        // A GPU returns some value from a function that has forgotten to. GCC runs on into other code.
        let is_number =
            is_among(outline.before(name), "bool char short int long unsigned float double");
        if is_number && outline.text(name) != "operator" {
            self.prefix(body.end, "return 0;");
        }
    }

    /// A block has a thread of the host to itself, and so that thread's variables.
    fn share(&mut self, at: usize, holder: &Item) {
        let outline = self.outline;
        let start =
            (holder.range.start..at).rfind(|&it| matches!(outline.text(it), ";" | "{" | "}"));
        let start = start.map_or(holder.range.start, |end| end + 1);
        let end = outline.level(at..holder.range.end).find(|&it| outline.text(it) == ";");
        let end = end.unwrap_or(at);
        let mut is_dynamic = false;
        for it in (start..end)
            .filter(|&it| matches!(outline.text(it), "static" | "extern" | "__shared__"))
        {
            is_dynamic |= outline.text(it) == "extern";
            self.remove(it..it + 1);
        }
        let mut storage = at;
        while outline.text(storage + 1) == "alignas" {
            storage = outline.after(storage + 2) - 1;
        }
        if !is_dynamic || holder.kind != Kind::Function {
            self.suffix(storage, "static thread_local");
        }
        for declarator in outline.split(at..end).into_iter().filter(|_| is_dynamic) {
            let bracket = outline.level(declarator.clone()).find(|&it| outline.text(it) == "[");
            let at = bracket.unwrap_or(declarator.end) - 1;
            let name = outline.text(at);
            *self.text(at) = format!("(&{name})");
            self.prefix(
                declarator.end,
                &format!("= reinterpret_cast<decltype({name})>(ucl_shared_memory)"),
            );
        }
    }
}

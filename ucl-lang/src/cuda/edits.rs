//! Changes to single tokens, which make CUDA C++ plain C++ and leave each line where it is.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::outline::{Item, Kind, Outline, Side, is_among};
use crate::lex::TokenKind;
use crate::preprocess::UNROLL;

const INTEGER_WORDS: &str = "signed unsigned char short int long uchar ushort uint uint8_t uint16_t \
    int32_t uint32_t int64_t uint64_t";

/// What prelude/cuda/cub.h has.
const HOSTS_CUB: &str = "BlockReduce WarpReduce Sum Min Max BlockReduceAlgorithm \
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY BLOCK_REDUCE_RAKING BLOCK_REDUCE_WARP_REDUCTIONS";

pub(super) struct Edits<'o, 'a> {
    pub outline: &'o Outline<'o, 'a>,
    /// What to write for a token, by its position.
    pub texts: HashMap<usize, String>,
    /// The names of the prelude that those texts use.
    pub needs: BTreeSet<&'static str>,
}

/// Why the host cannot run the code at this token, whose innermost item is `holder`.
pub(super) fn refusal(outline: &Outline<'_, '_>, at: usize, holder: &Item) -> Option<String> {
    let (word, next) = (outline.text(at), outline.text(at + 1));
    let lacking = match word {
        "asm" | "__asm__" | "__asm" => {
            let is_empty = (at..at + 3).any(|it| outline.text(it + 1) == "\"\"");
            (!is_empty && special_register(outline, at).is_none()).then_some("inline PTX")?.into()
        }
        "<<" if outline.is_launch(at) => "launches from a kernel".into(),
        "texture" | "surface" if at < holder.head + 2 && next == "<" => {
            return Some(format!(
                "CUDA 12 removed {word} references; take an object as a parameter"
            ));
        }
        "cub" if next == "::" && !is_among(outline.text(at + 2), HOSTS_CUB) => {
            format!("`cub::{}`", outline.text(at + 2))
        }
        "thrust" | "nvcuda" | "wmma" if next == "::" => format!("`{word}`"),
        "cuda" if next == "::" && outline.text(at + 2) != "std" => {
            format!("`cuda::{}`", outline.text(at + 2))
        }
        _ if word.starts_with("curandState") || word.starts_with("__pipeline_") => {
            format!("`{word}`")
        }
        _ => return None,
    };
    Some(format!("the host has no {lacking}; only the `cuda` backend runs this"))
}

/// For the likes of `asm("mov.u32 %0, %%laneid;" : "=r"(x))`, its first bracket and the value.
fn special_register(outline: &Outline<'_, '_>, at: usize) -> Option<(usize, &'static str)> {
    if !matches!(outline.text(at), "asm" | "__asm__" | "__asm") {
        return None;
    }
    let open = (at..at + 3).find(|&it| outline.text(it) == "(")?;
    let text = outline.text(open + 1).replace([' ', '%', ';', '"'], "");
    let value = match text.strip_prefix("mov.u320,").or(text.strip_prefix("mov.s320,"))? {
        "laneid" => "ucl_lane()",
        "warpid" => "ucl_rank() / 32",
        "lanemask_eq" => "1u << ucl_lane()",
        "lanemask_lt" => "~(~0u << ucl_lane())",
        "lanemask_le" => "~(~1u << ucl_lane())",
        "lanemask_ge" => "~0u << ucl_lane()",
        "lanemask_gt" => "~1u << ucl_lane()",
        _ => return None,
    };
    let is_all =
        outline.text(open + 3) == "\"=r\"" && outline.after(open + 4) + 1 == outline.after(open);
    is_all.then_some((open, value))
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
            "(" | "static_cast" => self.saturate(at),
            _ => {
                if let Some((open, value)) = special_register(outline, at) {
                    self.remove(at..open + 4);
                    self.prefix(outline.after(open) - 1, &format!("= {value}"));
                    self.suffix(open, "(");
                    self.needs.extend(["ucl_lane", "ucl_rank"]);
                }
            }
        }
    }

    /// A GPU converts a floating-point number that an integer cannot hold to the nearest one.
    fn saturate(&mut self, at: usize) {
        let outline = self.outline;
        let first = at + if outline.text(at) == "(" { 1 } else { 2 };
        let count = (first..).take_while(|&it| is_among(outline.text(it), INTEGER_WORDS)).count();
        if count == 0 {
            return;
        }
        let (end, next) = (first + count, outline.text(first + count + 1));
        let words: Vec<_> = (first..end).map(|it| outline.text(it)).collect();
        let through = format!("(ucl_to<{}>)", words.join(" "));
        let follows_name = outline.before(at) == "]"
            || outline.is_word(at - 1) && !is_among(outline.before(at), "return else case");
        let has_operand = matches!(next, "(" | "-" | "*")
            || outline.is_word(end + 1)
                && !is_among(next, "const noexcept mutable override final throw __attribute__");
        match (outline.text(at), outline.text(end), next) {
            ("(", ")", _) if has_operand && !follows_name => self.suffix(end, &through),
            ("static_cast", ">", "(") => {
                self.prefix(end + 1, &format!("({through}"));
                self.suffix(outline.after(end + 1) - 1, ")");
            }
            _ => return,
        }
        self.needs.insert("ucl_to");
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

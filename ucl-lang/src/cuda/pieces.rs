//! Cuts the device's code into declarations for the parser, with C's spelling where C++ only has
//! another. Namespaces are dissolved, so a name that two of them declare cannot be read.

use std::collections::HashSet;
use std::ops::Range;

use bumpalo::Bump;

use super::outline::{Item, Kind, Outline, Side};
use crate::error::Result;
use crate::lex::{Lexer, Place, Token, TokenKind};
use crate::preprocess::PACK;
use crate::report::Report;

/// One declaration at file scope.
pub(crate) struct Piece<'a> {
    /// Closed by an `End`.
    pub tokens: &'a [Token<'a>],
    pub place: Place,
    /// All that it declares.
    pub names: Vec<&'a str>,
    /// The namespaces before those names, as in `physics::`.
    pub prefix: &'a str,
    pub is_function: bool,
    /// Whether it defines a kernel.
    pub is_kernel: bool,
    /// What it is, if that is C++.
    pub objection: Option<&'static str>,
}

impl Piece<'_> {
    /// Its first name, as a user asks for it.
    pub fn full_name(&self) -> String {
        [self.prefix, self.names.first().unwrap_or(&"")].concat()
    }
}

pub(crate) fn pieces<'a>(
    arena: &'a Bump,
    tokens: &[Token<'a>],
    report: &Report,
) -> Result<Vec<Piece<'a>>> {
    let outline = Outline::new(&tokens[..tokens.len() - 1], report)?;
    let scopes = scope_names(&outline);
    let is_method = |it: &&Item| outline.is_member(it) && it.kind == Kind::Function;
    let classes: HashSet<_> = outline.items.iter().filter(is_method).map(|it| it.parent).collect();
    let (mut all, mut prefixes) = (Vec::new(), Vec::<&str>::new());
    for (index, item) in outline.items.iter().enumerate() {
        let names =
            Vec::from_iter(item.declared.iter().chain(&item.tags).map(|&it| outline.text(it)));
        let mut prefix = item.parent.map_or("", |parent| prefixes[parent]);
        let is_c = |at: usize| (outline.text(at), outline.text(at + 1)) == ("extern", "\"C\"");
        if is_c(item.range.start) {
            prefix = "";
        } else if item.kind == Kind::Namespace && !names.is_empty() {
            prefix = arena.alloc_str(&format!("{prefix}{}::", names.join("::")));
        }
        prefixes.push(prefix);
        let is_of_class = item.owner.is_some_and(|at| !scopes.contains(outline.text(at)));
        let is_apart = outline.is_member(item) || is_of_class || names.contains(&"operator");
        if is_apart || item.kind == Kind::Namespace {
            continue;
        }
        let objection = match outline.text(item.head) {
            _ if item.head > item.range.start => Some("a template"),
            "template" => continue,
            _ if classes.contains(&Some(index))
                || outline.says(item, "class") && !outline.says(item, "enum") =>
            {
                Some("a class")
            }
            _ => None,
        };
        all.push(Piece {
            tokens: arena.alloc_slice_copy(&respell(&outline, item.range.clone(), &scopes)),
            place: tokens[item.declared.first().copied().unwrap_or(item.range.start)].place,
            names,
            prefix,
            is_function: item.kind == Kind::Function,
            is_kernel: item.side == Side::Kernel && item.body.is_some(),
            objection,
        });
    }
    Ok(all)
}

/// The names that may stand before `::`: those of namespaces and enums.
fn scope_names<'a>(outline: &Outline<'_, 'a>) -> HashSet<&'a str> {
    let mut names = HashSet::from(["std", "cooperative_groups"]);
    for at in 0..outline.tokens.len() {
        match (outline.text(at), outline.text(at + 1)) {
            ("enum", "class" | "struct") => _ = names.insert(outline.text(at + 2)),
            ("enum", name) => _ = names.insert(name),
            ("namespace", _) if outline.before(at) != "using" => {
                let path = (at + 1..)
                    .step_by(2)
                    .take_while(|&it| it == at + 1 || outline.before(it) == "::");
                names.extend(path.map(|it| outline.text(it)));
            }
            _ => {}
        }
    }
    names
}

fn respell<'a>(
    outline: &Outline<'_, 'a>,
    range: Range<usize>,
    scopes: &HashSet<&str>,
) -> Vec<Token<'a>> {
    let (mut out, mut at, mut is_qualified) = (Vec::new(), range.start, false);
    // The name of the `using` that is becoming a `typedef`, and where that ends.
    let mut alias = None::<(Token<'a>, usize)>;
    let end_of =
        |at| outline.level(at..range.end).find(|&it| outline.text(it) == ";").unwrap_or(range.end);
    while at < range.end {
        let (token, next) = (outline.tokens[at], outline.text(at + 1));
        let word = |text| Token::new(TokenKind::Word, text, token.place);
        let sign = |text| Token::new(TokenKind::Punctuator, text, token.place);
        if let Some((name, _)) = alias.take_if(|it| it.1 == at) {
            out.extend([sign(")"), name]);
        }
        at += match (token.text, next) {
            ("using", _) if alias.is_none() && outline.text(at + 2) == "=" => {
                out.extend([word("typedef"), word("__typeof__"), sign("(")]);
                alias = Some((outline.tokens[at + 1], end_of(at)));
                3
            }
            ("using" | "namespace", _) => end_of(at) - at,
            ("extern", "\"C\"" | "\"C++\"") => 2,
            ("[", "[") => outline.after(at) - at,
            (text, _) if token.kind == TokenKind::Pragma && text.starts_with(PACK) => {
                let operands = Lexer::new(&text[PACK.len()..], Vec::new(), token.place).line();
                out.push(Token { text: PACK, ..token });
                out.extend(operands.unwrap_or_default());
                1
            }
            ("constexpr", "(") | ("noexcept", _) => 1,
            (name, "::") if scopes.contains(name) => {
                is_qualified = true;
                2
            }
            ("::", _) if outline.before(at) != ">" && !is_name(outline, at.wrapping_sub(1)) => {
                is_qualified = true;
                1
            }
            (text, _) => {
                let text = match (text, token.kind) {
                    ("static_assert", _) => "_Static_assert",
                    ("alignof", _) => "_Alignof",
                    _ => text,
                };
                out.push(Token { text, is_qualified: std::mem::take(&mut is_qualified), ..token });
                1
            }
        };
    }
    out.push(Token::new(TokenKind::End, "", outline.tokens[range.end - 1].place));
    out
}

fn is_name(outline: &Outline<'_, '_>, at: usize) -> bool {
    outline.is_word(at) && !crate::names::is_keyword(outline.text(at))
}

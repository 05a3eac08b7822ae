//! Cuts C++ into its declarations, and finds the names that each one declares. It goes by brackets
//! and a few words, and never looks inside a function.

use std::ops::Range;

use crate::error::Result;
use crate::lex::{Token, TokenKind};
use crate::limits;
use crate::preprocess::UNROLL;
use crate::report::Report;

/// Words whose brackets hold no parameters.
const ATTRIBUTES: &str = "__attribute__ __launch_bounds__ __align__ __builtin_align__ alignas \
    __declspec __cluster_dims__ __maxnreg__ decltype __typeof__ typeof noexcept throw asm __asm__";

/// Template arguments are not followed further than this.
const ANGLE_TOKENS: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    /// Also `extern "C" { ... }`.
    Namespace,
    /// A struct, class, union or enum.
    Class,
    /// A `typedef`, or a `using` of one name.
    Alias,
    /// `using namespace`.
    Directive,
    Function,
    #[default]
    Variable,
    /// A pragma, or a `static_assert`.
    Aside,
}

/// Where its qualifiers say that it belongs.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Side {
    #[default]
    Unmarked,
    Host,
    /// `constexpr`, which both sides may use.
    Either,
    Device,
    Kernel,
}

/// One declaration. Its positions are those of tokens.
#[derive(Default)]
pub(super) struct Item {
    pub kind: Kind,
    pub side: Side,
    pub range: Range<usize>,
    /// Where it goes on after `template <...>`.
    pub head: usize,
    pub parent: Option<usize>,
    /// The functions, variables and aliases that it declares. An operator's name is `operator`.
    pub declared: Vec<usize>,
    /// The namespaces, classes and enumerators that it declares.
    pub tags: Vec<usize>,
    /// The `A` of `A::name`.
    pub owner: Option<usize>,
    /// What is between the brackets.
    pub parameters: Option<Range<usize>>,
    pub body: Option<Range<usize>>,
    pub has_value: bool,
}

pub(super) struct Outline<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    /// For each bracket, its partner.
    partners: Vec<usize>,
    /// Each comes after its parent. A class's data members are part of it, and no items.
    pub items: Vec<Item>,
}

pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

impl<'t, 'a> Outline<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>], report: &Report) -> Result<Self> {
        let (mut partners, mut open) = (vec![0; tokens.len()], Vec::new());
        let unpaired = |at: usize| {
            report.error(tokens[at].place, format!("this `{}` has no partner", tokens[at].text))
        };
        for (at, token) in tokens.iter().enumerate() {
            match token.text {
                "(" | "[" | "{" if open.len() == limits::NESTING => {
                    let message =
                        format!("brackets nest deeper than the limit of {}", limits::NESTING);
                    return Err(report.error(token.place, message));
                }
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => {
                    let first = open.pop().ok_or_else(|| unpaired(at))?;
                    if !matches!(
                        (tokens[first].text, token.text),
                        ("(", ")") | ("[", "]") | ("{", "}")
                    ) {
                        return Err(unpaired(first));
                    }
                    (partners[first], partners[at]) = (at, first);
                }
                _ => {}
            }
        }
        if let Some(first) = open.pop() {
            return Err(unpaired(first));
        }
        let mut outline = Self { tokens, partners, items: Vec::new() };
        outline.read_scope(0..tokens.len(), None);
        Ok(outline)
    }

    /// A token's text, which is empty past either end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == TokenKind::Word)
    }

    /// The position after a token, or after the brackets that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.partners.get(at).map_or(at, |&closer| closer.max(at)) + 1
    }

    /// The bracket that the one at `at` closes.
    pub fn opener(&self, at: usize) -> usize {
        self.partners[at]
    }

    /// What is between the brackets that open at `at`.
    pub fn inside(&self, at: usize) -> Range<usize> {
        at + 1..self.after(at) - 1
    }

    /// The positions in `range` that are in no brackets.
    pub fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> + use<'_, 't, 'a> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < range.end)
    }

    /// The parts of a list of parameters or arguments.
    pub fn split(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut at) = (Vec::new(), range.start, range.start);
        while at < range.end {
            if self.text(at) == "," {
                parts.push(start..at);
                start = at + 1;
            }
            at = if self.opens_angles(at) { self.after_angles(at) } else { self.after(at) };
        }
        parts.extend((start < range.end).then_some(start..range.end));
        parts
    }

    /// Whether `word` is among the qualifiers and types before an item's first name.
    pub fn says(&self, item: &Item, word: &str) -> bool {
        let end = item.declared.first().map_or(item.range.end, |&name| name);
        self.level(item.head..end).any(|at| self.text(at) == word)
    }

    /// Whether it is a template with parameters.
    pub fn is_generic(&self, item: &Item) -> bool {
        item.head > item.range.start + 3
    }

    /// Whether `at` follows the brackets of an `if`, a loop or a `switch`.
    pub fn follows_condition(&self, at: usize) -> bool {
        self.before(at) == ")"
            && is_among(self.before(self.opener(at - 1)), "if for while switch constexpr")
    }

    /// Whether a name or a type ends at `at`, and not a word that an expression follows.
    pub fn is_name(&self, at: usize) -> bool {
        self.is_word(at)
            && !is_among(self.text(at), "return else case do if for while switch constexpr")
    }

    pub fn is_member(&self, item: &Item) -> bool {
        item.parent.is_some_and(|parent| self.items[parent].kind != Kind::Namespace)
    }

    /// Whether `<<<` starts here.
    pub fn is_launch(&self, at: usize) -> bool {
        (self.text(at), self.text(at + 1)) == ("<<", "<") && self.before(at) != "operator"
    }

    fn opens_angles(&self, at: usize) -> bool {
        self.text(at) == "<" && self.is_word(at.wrapping_sub(1))
    }

    /// Where a `<` in them is a comparison, the first `>` has to do.
    pub fn after_angles(&self, open: usize) -> usize {
        let (mut depth, mut first_end) = (0_isize, None);
        for at in self.level(open..self.tokens.len()).take(ANGLE_TOKENS) {
            match self.text(at) {
                "<" if self.opens_angles(at) => depth += 1,
                text @ (">" | ">>") => {
                    depth -= text.len() as isize;
                    first_end.get_or_insert(at + 1);
                }
                ";" | "{" | ")" | "]" | "}" => break,
                _ => {}
            }
            if depth <= 0 {
                return at + 1;
            }
        }
        first_end.unwrap_or(open + 1)
    }

    fn read_scope(&mut self, scope: Range<usize>, parent: Option<usize>) {
        let is_class = parent.is_some_and(|parent| self.items[parent].kind != Kind::Namespace);
        let mut at = scope.start;
        while at < scope.end {
            if is_class && self.text(at + 1) == ":" {
                at += 2;
                continue;
            }
            let mut item = self.namespace(at).or_else(|| self.pragma(at));
            let item =
                Item { parent, ..item.take().unwrap_or_else(|| self.declaration(at, scope.end)) };
            at = item.range.end;
            if is_class && matches!(item.kind, Kind::Variable | Kind::Aside) {
                continue;
            }
            let members = item.body.clone().filter(|_| item.kind != Kind::Function);
            self.items.push(item);
            if let Some(members) = members {
                self.read_scope(members, Some(self.items.len() - 1));
            }
        }
    }

    fn namespace(&self, start: usize) -> Option<Item> {
        let first = match (self.text(start), self.text(start + 1)) {
            ("inline", "namespace") => start + 2,
            ("extern", language) if language.starts_with('"') && self.text(start + 2) == "{" => {
                start + 2
            }
            ("namespace", _) => start + 1,
            _ => return None,
        };
        let open = (first..).find(|&at| !self.is_word(at) && self.text(at) != "::")?;
        (self.text(open) == "{").then(|| Item {
            kind: Kind::Namespace,
            range: start..self.after(open),
            tags: (first..open).filter(|&at| self.is_word(at)).collect(),
            body: Some(self.inside(open)),
            ..Item::default()
        })
    }

    fn pragma(&self, start: usize) -> Option<Item> {
        let end = if self.text(start) == UNROLL { self.after(start + 1) } else { start + 1 };
        let item = Item { kind: Kind::Aside, range: start..end, head: start, ..Item::default() };
        (self.tokens[start].kind == TokenKind::Pragma).then_some(item)
    }

    fn declaration(&self, start: usize, limit: usize) -> Item {
        let (mut item, mut at) = (Item::default(), start);
        while (self.text(at), self.text(at + 1)) == ("template", "<") {
            at = self.after_angles(at + 1);
        }
        item.head = at;
        // The last word, if it may be a name; and the `struct` whose braces may be still to come.
        let (mut last, mut key) = (None::<usize>, None::<usize>);
        // After `=`; after `:`; after the `(*name)` of a pointer.
        let (mut in_value, mut in_list, mut is_pointer, mut is_alias) =
            (false, false, false, false);
        while at < limit {
            let (text, mut next) = (self.text(at), self.after(at));
            let is_naming = !in_value && !in_list && item.parameters.is_none();
            match text {
                ";" => {
                    let is_forward = key.is_some_and(|key| key + 2 == at);
                    let names = if is_forward { &mut item.tags } else { &mut item.declared };
                    names.extend(last.filter(|_| is_naming));
                    at = next;
                    break;
                }
                "," if item.parameters.is_none() && !in_list => {
                    item.declared.extend(last.take().filter(|_| is_naming));
                    in_value = false;
                }
                "<" if in_value && self.opens_angles(at) => next = self.after_angles(at),
                _ if in_value => {}
                "{" if item.parameters.is_some() => {
                    let previous = self.before(at);
                    if !(in_list && (self.is_word(at - 1) || previous.starts_with('>'))) {
                        (item.body, at) = (Some(self.inside(at)), next);
                        break;
                    }
                }
                "{" => match key.take() {
                    Some(key) => {
                        item.tags.extend(last.take());
                        if self.text(key) == "enum" {
                            let starts = self.split(self.inside(at)).into_iter().map(|it| it.start);
                            item.tags.extend(starts);
                        } else {
                            item.body = Some(self.inside(at));
                        }
                        (item.kind, in_list) = (Kind::Class, false);
                    }
                    None => {
                        item.declared.extend(last.take());
                        item.has_value = true;
                    }
                },
                "=" => {
                    item.declared.extend(last.take().filter(|_| is_naming));
                    (in_value, item.has_value, key) = (true, true, None);
                }
                ":" => in_list = true,
                _ if self.text(next) == "(" && is_among(text, ATTRIBUTES) => {
                    next = self.after(next)
                }
                _ if !is_naming => {}
                "__global__" | "__device__" | "__constant__" | "__managed__" | "__shared__"
                | "constexpr" | "__host__" => {
                    let side = match text {
                        "__global__" => Side::Kernel,
                        "constexpr" => Side::Either,
                        "__host__" => Side::Host,
                        _ => Side::Device,
                    };
                    item.side = if side > item.side { side } else { item.side };
                }
                "typedef" | "using" | "namespace" => is_alias = true,
                "struct" | "class" | "union" | "enum" => (key, last) = (key.or(Some(at)), None),
                "final" | "const" | "volatile" => {}
                "::" => item.owner = last.take(),
                "<" if self.opens_angles(at) => next = self.after_angles(at),
                "[" if self.text(at + 1) != "[" => item.declared.extend(last.take()),
                "operator" => {
                    let from = if self.text(next) == "(" { self.after(next) } else { next };
                    let open =
                        self.level(from..limit).find(|&it| matches!(self.text(it), "(" | ";"));
                    next = open.unwrap_or(limit);
                    item.owner = item.owner.filter(|_| self.before(at) == "::");
                    last = Some(at);
                }
                "(" if matches!(self.text(at + 1), "*" | "&") => {
                    let mut words = self.inside(at).filter(|&it| self.is_word(it));
                    item.declared.extend(words.find(|&it| self.text(it) != "const"));
                    (last, is_pointer) = (None, true);
                }
                "(" if !is_pointer && last.is_some() => {
                    item.declared.extend(last.take());
                    let is_value = self.tokens[at + 1].kind == TokenKind::Number;
                    item.has_value |= is_value;
                    item.parameters = (!item.has_value).then(|| self.inside(at));
                }
                _ if self.is_word(at) => {
                    let is_qualified = matches!(self.before(at), "::" | "~");
                    item.owner = item.owner.filter(|_| is_qualified);
                    last = Some(at);
                }
                _ => {}
            }
            at = next;
        }
        item.range = start..at.clamp(start + 1, limit);
        item.kind = match (self.text(item.head), self.text(item.head + 1)) {
            ("static_assert", _) => Kind::Aside,
            ("using", "namespace") => Kind::Directive,
            _ if item.kind == Kind::Class && item.side < Side::Device => Kind::Class,
            _ if is_alias => Kind::Alias,
            _ if item.parameters.is_some() => Kind::Function,
            _ if item.declared.is_empty() && !item.tags.is_empty() => Kind::Class,
            _ => Kind::Variable,
        };
        item.owner = item.owner.filter(|_| !is_alias);
        item
    }
}

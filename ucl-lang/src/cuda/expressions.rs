//! As much of C++'s expressions as tokens show: which angles are a template's, which names may be
//! integers' types, and how far an operand reaches.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::outline::{Kind, Outline, is_among};
use super::reach::{Graph, OF_STD};

const INTEGER_WORDS: &str = "signed unsigned char short int long uchar ushort uint ulong u_char \
    u_short u_int u_long size_t ssize_t ptrdiff_t";

pub(super) struct Expressions<'o, 'a> {
    outline: &'o Outline<'o, 'a>,
    /// For each of a template's angles, its partner. That of a `>>` is the outer one.
    angles: HashMap<usize, usize>,
    /// Where each of the user's names is a type that may be an integer.
    integers: HashMap<&'a str, Vec<Range<usize>>>,
    /// The fields to which no reference binds.
    bit_fields: HashSet<&'a str>,
}

impl<'o, 'a> Expressions<'o, 'a> {
    /// Looks at the tokens at these `positions`.
    pub fn new(graph: &Graph<'o, 'a>, positions: &[usize]) -> Self {
        let outline = graph.outline;
        let mut found = Self {
            outline,
            angles: HashMap::new(),
            integers: HashMap::new(),
            bit_fields: HashSet::new(),
        };
        let generic = outline.items.iter().filter(|it| outline.is_generic(it));
        let mut templates: HashSet<_> = generic.flat_map(|it| graph.names(it)).collect();
        templates.extend(OF_STD.split(' ').chain(["template", "array"]));
        for &at in positions {
            let holder = &outline.items[graph.holders[at]];
            let is_local = holder.kind == Kind::Function;
            let scope = if is_local { at..holder.range.end } else { 0..usize::MAX };
            match outline.text(at) {
                "class" | "typename" if at < holder.head => {
                    let name = outline.text(at + 1);
                    found.integers.entry(name).or_default().push(holder.range.clone());
                    templates.extend((outline.before(at) == ">").then_some(name));
                }
                "typedef" | "using" => {
                    let end =
                        outline.level(at..holder.range.end).find(|&it| outline.text(it) == ";");
                    let end = end.unwrap_or(at + 1);
                    let name = if outline.text(at) == "using" { at + 1 } else { end - 1 };
                    let is_other =
                        |it| is_among(outline.text(it), "struct union float double * namespace");
                    let is_named =
                        outline.is_word(name) && (name + 1 == end || outline.text(name + 1) == "=");
                    if is_named
                        && (outline.level(at..end).any(|it| outline.text(it) == "<")
                            || !(at..end).any(is_other))
                    {
                        found.integers.entry(outline.text(name)).or_default().push(scope);
                    }
                }
                ":" if holder.kind == Kind::Class
                    || is_among(outline.before(at.wrapping_sub(1)), INTEGER_WORDS) =>
                {
                    found.bit_fields.insert(outline.before(at));
                }
                "packed" | "__packed__" if holder.kind == Kind::Class => {
                    found.bit_fields.extend(holder.range.clone().map(|it| outline.text(it)));
                }
                _ => {}
            }
        }
        let functions = outline.items.iter().filter(|it| it.kind == Kind::Function);
        found.pair_angles(
            positions,
            &templates,
            &functions.flat_map(|it| graph.names(it)).collect(),
        );
        found
    }

    fn pair_angles(
        &mut self,
        positions: &[usize],
        templates: &HashSet<&str>,
        functions: &HashSet<&str>,
    ) {
        let (outline, mut open) = (self.outline, Vec::new());
        for &at in positions {
            let is_angle = |it: &usize| outline.text(*it) == "<";
            let opens = |name: &str| {
                templates.contains(name)
                    || matches!(outline.before(at.wrapping_sub(1)), "::" | "template")
                    || name.ends_with("_cast")
            };
            match outline.text(at) {
                "<" if outline.before(at) != "operator" && opens(outline.before(at)) => {
                    open.push(at)
                }
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => while open.pop().is_some_and(|it| is_angle(&it)) {},
                ";" => while open.pop_if(|it| is_angle(it)).is_some() {},
                // Variables are often called `min` or `y0`, as functions are.
                "&&" | "||" => {
                    while open
                        .pop_if(|it| is_angle(it) && functions.contains(outline.before(*it)))
                        .is_some()
                    {}
                }
                text @ (">" | ">>") => {
                    let first = open.len().checked_sub(text.len());
                    if let Some(first) = first.filter(|&first| open[first..].iter().all(is_angle)) {
                        self.angles.insert(at, open[first]);
                        self.angles.extend(open.drain(first..).map(|it| (it, at)));
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether the token at `at` is between two operands, given that it is one of a binary operator.
    pub fn is_operator(&self, at: usize) -> bool {
        let outline = self.outline;
        !self.angles.contains_key(&at)
            && !matches!(outline.before(at), "operator" | "...")
            && !is_among(outline.text(at + 1), ", ) ; { > >> = ... && const")
    }

    pub fn is_bit_field(&self, at: usize) -> bool {
        self.outline.is_word(at) && self.bit_fields.contains(self.outline.text(at))
    }

    /// Whether the word at `at` is, or ends, a type that may be an integer.
    pub fn may_name_integer(&self, at: usize) -> bool {
        let word = self.outline.text(at);
        is_among(word, INTEGER_WORDS)
            || word.ends_with("_t") && word.trim_start_matches(['u', '_']).starts_with("int")
            || self.integers.get(word).is_some_and(|all| all.iter().any(|it| it.contains(&at)))
    }

    /// Whether these tokens are such a type.
    pub fn may_be_integer(&self, range: Range<usize>) -> bool {
        let outline = self.outline;
        let is_plain = |at: usize| {
            outline.is_word(at) || matches!(outline.text(at), "::") || self.angles.contains_key(&at)
        };
        let is_computed =
            outline.text(range.start) == "decltype" && outline.after(range.start + 1) == range.end;
        let last = |end: usize| end.wrapping_sub(1 + usize::from(outline.before(end) == "const"));
        is_computed
            || !range.is_empty()
                && (self.may_name_integer(last(range.end))
                    || outline.text(range.start) == "typename")
                && self.level(range).all(is_plain)
    }

    /// The positions in `range` that are in no brackets or angles.
    pub fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < range.end)
    }

    /// The position after a token, or after the brackets or angles that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.angles.get(&at).map_or(self.outline.after(at), |&partner| partner.max(at) + 1)
    }

    /// Whether the bracket at `at` holds the arguments of what comes before it.
    pub fn is_call(&self, at: usize) -> bool {
        let (outline, last) = (self.outline, at.wrapping_sub(1));
        outline.is_name(last)
            || self.angles.get(&last).is_some_and(|&open| open < last)
            || outline.text(last) == "]"
    }

    /// The start of the likes of `typename A<T>::name`, which ends at `at`.
    pub fn start_of_name(&self, at: usize) -> usize {
        let (outline, mut first) = (self.outline, at);
        while outline.before(first) == "::" {
            let last = first.wrapping_sub(2);
            first = match self.angles.get(&last) {
                Some(&open) if open < last => open.saturating_sub(1),
                _ if outline.is_name(last) => last,
                _ => first - 1,
            };
        }
        first - usize::from(outline.before(first) == "typename")
    }

    /// The start of the argument, first value or side of an assignment that has the token at `at`.
    /// The sides of a `?:` count as such if `within_choice`.
    pub fn start(&self, at: usize, within_choice: bool) -> usize {
        let (outline, mut first) = (self.outline, at);
        while let Some(last) = first.checked_sub(1) {
            first = match outline.text(last) {
                ")" if outline.follows_condition(first) => break,
                "}" if !self.is_call(outline.opener(last)) => break,
                ")" | "]" | "}" => outline.opener(last),
                "(" | "[" | "{" | "," | ";" | "return" | "else" | "do" => break,
                "?" | ":" if within_choice => break,
                text if assigns(text) => break,
                _ => self.angles.get(&last).map_or(last, |&open| open.min(last)),
            };
        }
        first
    }

    /// The argument or first value that starts at `first`.
    pub fn clause(&self, first: usize) -> Range<usize> {
        let mut rest = self.level(first..self.outline.tokens.len());
        first..rest.find(|&at| is_among(self.outline.text(at), ", ; ) ] } ...")).unwrap_or(first)
    }

    /// Those between the brackets that open at `open`.
    pub fn clauses(&self, open: usize) -> impl Iterator<Item = Range<usize>> {
        let inside = self.outline.inside(open);
        let starts =
            self.level(inside).filter(move |&at| at == open + 1 || self.outline.before(at) == ",");
        starts.map(|first| self.clause(first))
    }
}

pub(super) fn assigns(text: &str) -> bool {
    text.ends_with('=') && !matches!(text, "==" | "!=" | "<=" | ">=")
}

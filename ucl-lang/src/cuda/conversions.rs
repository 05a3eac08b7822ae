//! Finds where a real becomes an integer with no cast, so that it can give a GPU's result. Tokens do
//! not show that, but the C++ compiler warns of it.
//!
//! It is given a line for each token. In a template, GCC may name a token that is only near the
//! value. So each value that it may mean is put in a call, and the compiler is asked again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::arithmetic;
use super::edits::Edits;
use super::expressions::{Expressions, assigns};
use super::outline::{Kind, is_among};
use super::reach::Graph;
use crate::error::Result;
use crate::report::Report;

/// The name of the file whose line n has the token at the position n - 1.
pub(super) const FILE: &str = "<tokens>";

const MARK: &str = "ucl_same(0,";

/// `ask` gives what the compiler says of the program with some edits, unless it refuses that.
/// The result says whether the compiler took the program.
pub(super) fn saturate(
    edits: &mut Edits<'_, '_>,
    graph: &Graph<'_, '_>,
    syntax: &Expressions<'_, '_>,
    ask: impl Fn(&Edits<'_, '_>) -> Result<Option<String>>,
    report: &Report,
) -> Result<bool> {
    let outline = graph.outline;
    let warned = |log: String| {
        BTreeSet::from_iter(
            log.lines().filter_map(conversion).filter(|it| it.0 < outline.tokens.len()),
        )
    };
    let Some(named) = ask(edits)?.map(warned) else { return Ok(false) };
    let named = BTreeSet::from_iter(named.into_iter().map(|it| it.0));
    let (updates, mut left): (Vec<_>, _) =
        named.into_iter().partition(|&at| matches!(outline.text(at), "+=" | "-=" | "*="));
    updates.iter().for_each(|&at| arithmetic::update(edits, syntax, at));
    // The result of one may be converted too.
    left.extend(updates.into_iter().filter(|&at| around(graph, syntax, at).is_some()));
    let wrap = |edits: &mut Edits<'_, '_>, call: &str, first: usize, end: usize| {
        edits.prefix(first, call);
        edits.suffix(end - 1, ")");
    };
    let (mut marked, mut ends, mut converted) = (edits.clone(), BTreeMap::new(), Vec::new());
    // Arguments come last, as a marked one binds to no reference.
    for with_arguments in [false, true] {
        let known = ends.len();
        for value in left.iter().flat_map(|&at| values_near(graph, syntax, at, with_arguments)) {
            if ends.insert(value.start, value.end).is_none() {
                wrap(&mut marked, MARK, value.start, value.end);
            }
        }
        if ends.len() > known {
            let Some(named) = ask(&marked)?.map(warned) else { break };
            let is_mark =
                |(at, column): &(usize, usize)| ends.contains_key(at) && *column <= MARK.len();
            let (marks, others): (Vec<_>, Vec<_>) = named.into_iter().partition(is_mark);
            [converted, left] =
                [marks, others].map(|all| Vec::from_iter(all.into_iter().map(|it| it.0)));
        }
    }
    converted.dedup();
    converted.into_iter().for_each(|first| wrap(edits, "ucl_converted(0,", first, ends[&first]));
    let Some(&at) = left.first() else { return Ok(true) };
    let message = "a floating-point number becomes an integer here in a way that the host cannot \
                   make give a GPU's result; write a cast, as in `(int)x`";
    Err(report.error(outline.tokens[at].place, message))
}

/// The token and the column at which this line of a compiler's log tells of such a conversion.
fn conversion(line: &str) -> Option<(usize, usize)> {
    let (number, rest) = line.strip_prefix(FILE)?.strip_prefix(':')?.split_once(':')?;
    let (column, rest) = rest.split_once(':')?;
    let types = rest.split(" change").next()?.rsplit_once(" to '")?.1;
    let to = types.rsplit('\'').nth(1)?;
    let is_integer = !["float", "double", "bool"].iter().any(|it| to.ends_with(it));
    let is_meant = rest.contains("float-") || rest.contains("literal-conversion");
    (is_integer && is_meant)
        .then_some((number.parse::<usize>().ok()?.checked_sub(1)?, column.parse().ok()?))
}

/// The values that a compiler may mean by the token at `at`.
fn values_near(
    graph: &Graph<'_, '_>,
    syntax: &Expressions<'_, '_>,
    at: usize,
    with_arguments: bool,
) -> Vec<Range<usize>> {
    let outline = graph.outline;
    let at = if matches!(outline.text(at), ")" | "]") { outline.opener(at) } else { at };
    let mut after = at + 1;
    while outline.is_word(at) && outline.text(after) == "[" {
        after = outline.after(after);
    }
    let sign = if outline.is_word(at) { after } else { at };
    let mut values = match outline.text(sign) {
        "=" => vec![syntax.clause(sign + 1)],
        "(" | "{" if syntax.is_call(sign) => syntax.clauses(sign).collect(),
        _ => Vec::new(),
    };
    let ends_statement = || {
        let mut rest = syntax.level(at..outline.tokens.len()).map(|it| outline.text(it));
        rest.find(|it| is_among(it, "; ) ] }")) == Some(";")
    };
    let is_declared = outline.is_word(at)
        && (outline.text(sign) == "="
            || syntax.is_call(at)
            || !values.is_empty() && outline.before(at) == "," && ends_statement());
    if !with_arguments && !is_declared && outline.text(sign) != "=" {
        values.clear();
    }
    values.extend(around(graph, syntax, at).filter(|_| !is_declared));
    let mut all = Vec::new();
    while let Some(value) = values.pop() {
        let first = outline.text(value.start);
        // A call would change what these are.
        let is_special =
            is_among(first, "0 NULL nullptr") && value.len() == 1 || first.starts_with('"');
        match first {
            "{" => values.extend(syntax.clauses(value.start)),
            _ if value.is_empty() || is_special => {}
            _ => all.push(value),
        }
    }
    all
}

/// The argument, first value or result that the token at `at` is part of.
fn around(graph: &Graph<'_, '_>, syntax: &Expressions<'_, '_>, at: usize) -> Option<Range<usize>> {
    let (outline, holder) = (graph.outline, &graph.outline.items[graph.holders[at]]);
    let (mut first, mut leaves_list) = (syntax.start(at, false), outline.text(at) == ",");
    loop {
        match outline.before(first) {
            "," if leaves_list => {}
            "(" if !syntax.is_call(first - 1) && outline.before(first - 1) != ")" => {
                leaves_list = false
            }
            _ => break,
        }
        first = syntax.start(first - 1, false);
    }
    let (value, before) = (syntax.clause(first), outline.before(first));
    let is_value = assigns(before)
        || is_among(before, "( [ , return")
        || before == "{" && outline.text(value.end) != ";";
    let is_member =
        holder.kind == Kind::Function && outline.level(holder.range.clone()).any(|it| it == first);
    (is_value && !is_member).then_some(value)
}

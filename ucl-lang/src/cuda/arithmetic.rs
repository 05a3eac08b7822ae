//! Leads shifts, divisions and casts through `prelude/cuda/arithmetic.h`, where the C++ compiler,
//! which knows their types, gives those of integers a GPU's results.

use std::ops::Range;

use super::edits::Edits;
use super::expressions::{Expressions, assigns};
use super::outline::{Item, Kind, is_among};
use crate::constant::Value;
use crate::lex::{self, TokenKind};
use crate::{Scalar, literal};

/// Does what the user's token at `at` needs, whose innermost item is `holder`.
pub(super) fn guard(
    edits: &mut Edits<'_, '_>,
    syntax: &Expressions<'_, '_>,
    at: usize,
    holder: &Item,
) {
    let outline = edits.outline;
    match outline.text(at) {
        "/" | "%" | "<<" | ">>" | "/=" | "%=" | "<<=" | ">>="
            if !syntax.is_operator(at) || is_harmless(edits, at) => {}
        "/" | "%" => edits.prefix(at, "% ucl_guard()"),
        "<<" | ">>" => edits.prefix(at, "<< ucl_guard()"),
        "/=" | "%=" | "<<=" | ">>=" => update(edits, syntax, at),
        "(" if syntax.may_be_integer(outline.inside(at)) && !syntax.is_call(at) => {
            let (operand, word) = (outline.after(at), outline.text(outline.after(at)));
            let has_operand = matches!(word, "(" | "-" | "+" | "*" | "::" | "++" | "--")
                || outline.is_word(operand)
                    && !is_among(word, "const noexcept mutable override final throw __attribute__");
            if has_operand
                && !is_among(outline.before(at), "if while switch")
                && !is_declarator(edits, at)
            {
                edits.suffix(operand - 1, &format!("({})", through(edits, outline.inside(at))));
            }
        }
        "static_cast" => {
            let open = syntax.after(at + 1);
            // A template may give any type.
            if outline.before(open) == ">>"
                || outline.before(open - 1) == ">"
                || syntax.may_be_integer(at + 2..open - 1)
            {
                wrap(
                    edits,
                    open,
                    &format!(
                        "ucl_to{}",
                        lex::spell(&outline.tokens[at + 1..open.min(outline.tokens.len())])
                    ),
                );
            }
        }
        "decltype"
            if outline.text(at + 1) == "("
                && holder.body.as_ref().is_some_and(|it| it.contains(&at)) =>
        {
            let open = outline.after(at + 1);
            let has_value = outline.text(open) == "(" && syntax.clauses(open).count() == 1;
            if has_value && !is_among(outline.before(at), "; { } const new") {
                wrap(edits, open, &through(edits, at..open));
            }
        }
        _ if outline.text(at + 1) == "("
            && holder.kind == Kind::Function
            && syntax.may_name_integer(at) =>
        {
            let first = syntax.start_of_name(at);
            let before = outline.before(first);
            let is_operand = before == "return"
                || outline.tokens[first.saturating_sub(1)].kind == TokenKind::Punctuator
                    && !is_among(before, "; } . -> ~")
                    && (before != "{"
                        || assigns(outline.before(first - 1))
                        || syntax.is_call(first - 1));
            // Between the parameters and the body, it may name a base class.
            let is_in_code = holder.parameters.as_ref().is_some_and(|it| it.end < at)
                && (holder.body.as_ref().is_some_and(|it| it.start <= at)
                    || !is_among(before, ": ,"));
            let value = outline.inside(at + 1);
            let has_value = syntax.clause(at + 2) == value
                && !is_among(outline.text(at + 2), ") {")
                && !syntax.may_be_integer(value);
            let is_declared = matches!(outline.text(outline.after(at + 1)), "(" | "[" | "{");
            if is_operand && is_in_code && has_value && !is_declared {
                wrap(edits, at + 1, &through(edits, first..at + 1));
            }
        }
        _ => {}
    }
}

/// Whether the brackets at `open` are the parameters in the likes of `int (*f)(int)`.
fn is_declarator(edits: &Edits<'_, '_>, open: usize) -> bool {
    let outline = edits.outline;
    outline.before(open) == ")"
        && matches!(outline.text(outline.opener(open - 1) + 1), "*" | "&")
        && !outline.follows_condition(open)
}

/// Whether a literal to the right of the operator at `at` rules out what C++ leaves open.
fn is_harmless(edits: &Edits<'_, '_>, at: usize) -> bool {
    let (operator, next) = (edits.outline.text(at), edits.outline.text(at + 2));
    let is_shift = operator.starts_with(['<', '>']);
    let is_all = match (assigns(operator), is_shift) {
        (true, _) => is_among(next, "; , )"),
        (false, true) => !is_among(next, "+ - * / %"),
        (false, false) => true,
    };
    let is_number = edits.outline.tokens.get(at + 1).is_some_and(|it| it.kind == TokenKind::Number);
    is_all
        && is_number
        && match literal::number(edits.outline.text(at + 1), Scalar::F64) {
            Ok((Value::Integer(count), _)) if is_shift => count < 32,
            Ok((Value::Integer(divisor), _)) => divisor != 0,
            Ok(_) => !assigns(operator),
            Err(_) => false,
        }
}

/// Guards the likes of `a /= b`, whose operator is at `at`.
pub(super) fn update(edits: &mut Edits<'_, '_>, syntax: &Expressions<'_, '_>, at: usize) {
    let (outline, first) = (edits.outline, syntax.start(at, true));
    let has_effect = |it| {
        matches!(outline.text(it), "++" | "--") || outline.text(it) == "(" && syntax.is_call(it)
    };
    if !syntax.is_bit_field(at.wrapping_sub(1)) || (first..at).any(has_effect) {
        return edits.prefix(first, "ucl_guard()->*");
    }
    // A copy is updated in its place.
    let target = lex::spell(&outline.tokens[first..at]);
    edits.prefix(at, "= [](auto ucl_old, auto ucl_by) { ucl_guard()->*ucl_old");
    edits.suffix(at, &format!("ucl_by; return ucl_old; }}({target},"));
    edits.suffix(syntax.clause(at + 1).end.max(at + 1) - 1, ")");
}

fn through(edits: &Edits<'_, '_>, ty: Range<usize>) -> String {
    format!("ucl_to<{} >", lex::spell(&edits.outline.tokens[ty]))
}

/// Casts what is in the brackets that open at `open`.
fn wrap(edits: &mut Edits<'_, '_>, open: usize, ty: &str) {
    if edits.outline.text(open) == "(" {
        edits.prefix(open, &format!("(({ty})"));
        edits.suffix(edits.outline.after(open) - 1, ")");
    }
}

//! What makes the loop over a kernel's threads as fast as that of a kernel which is C.
//!
//! Under a guard such as `x == 0`, a compiler masks or gathers each access, or vectorises nothing. So
//! the guards with which a kernel starts learn two more passes: one only tells whether a thread takes
//! the usual, longest branches, and the other takes those unasked. The backend picks the threads for that.

use std::ops::Range;

use super::edits::Edits;
use super::expressions::{Expressions, assigns};
use super::outline::{Outline, is_among};

/// Says whether the kernel with this `body` now has those passes.
pub(super) fn lift_guards(
    edits: &mut Edits<'_, '_>,
    syntax: &Expressions<'_, '_>,
    body: Range<usize>,
) -> bool {
    let outline = edits.outline;
    // It could not jump past the variable that a guard gets.
    if body.clone().any(|at| outline.text(at) == "goto") {
        return false;
    }
    let (mut guards, mut rest, mut is_lone) = (Vec::new(), body, false);
    loop {
        let at = rest.start;
        if outline.text(at) == "{" {
            (rest, is_lone) = (outline.inside(at), false);
        } else if (outline.text(at), outline.text(at + 1)) == ("if", "(")
            && is_pure(outline, syntax, outline.inside(at + 1), false)
        {
            let then = outline.after(at + 1);
            let end = simple_end(outline, then..rest.end);
            let is_usual = end.is_none_or(|end| end - then >= rest.end - end);
            guards.push((at + 1, is_usual));
            let has_else = end.is_some_and(|end| outline.text(end) == "else");
            rest.start = match end.filter(|_| !is_usual) {
                // What follows is part of no branch that was taken.
                Some(_) if is_lone && !has_else => return false,
                Some(end) => end + usize::from(has_else),
                None => then,
            };
            is_lone = is_usual || has_else;
        } else if let Some(end) = simple_end(outline, rest.clone()).filter(|_| !is_lone)
            && (syntax.may_name_integer(at)
                || is_among(outline.text(at), "const constexpr auto bool float double"))
            && is_pure(outline, syntax, at..end - 1, true)
        {
            rest.start = end;
        } else {
            break;
        }
    }
    let count = |signs| {
        let tokens = guards.iter().flat_map(|guard| outline.inside(guard.0));
        tokens.filter(|&at| is_among(outline.text(at), signs)).count()
    };
    // The compiler itself cuts a row at one bound.
    if count("== !=") == 0 && (count("< <=") == 0 || count("> >=") == 0) {
        return false;
    }
    for (open, is_usual) in guards {
        edits.suffix(
            open,
            &format!("const bool ucl_holds_{open} = ucl_pass == ucl_usual ? {is_usual} : bool("),
        );
        let test = format!(
            "); ucl_pass == ucl_test && ucl_holds_{open} != {is_usual}) return; else if (ucl_holds_{open}"
        );
        edits.prefix(outline.after(open) - 1, &test);
    }
    let otherwise = if is_lone { "else" } else { "" };
    edits.prefix(
        rest.start,
        &format!("if (ucl_pass == ucl_test) {{ ucl_is_usual = true; return; }} {otherwise}"),
    );
    true
}

/// The end of the statement that starts `range`, if that is a block or has no other in it.
fn simple_end(outline: &Outline<'_, '_>, range: Range<usize>) -> Option<usize> {
    match outline.text(range.start) {
        "{" => Some(outline.after(range.start)),
        "if" | "for" | "while" | "do" | "switch" => None,
        text if text.starts_with('#') => None,
        _ => outline.level(range).find(|&at| outline.text(at) == ";").map(|at| at + 1),
    }
}

/// Whether it only computes with variables. A declaration's `=` counts as that if it `declares`.
fn is_pure(
    outline: &Outline<'_, '_>,
    syntax: &Expressions<'_, '_>,
    range: Range<usize>,
    declares: bool,
) -> bool {
    let is_type = |at: usize| {
        syntax.may_name_integer(at) || is_among(outline.text(at), "auto bool float double")
    };
    let mut outer = outline.level(range.clone()).peekable();
    range.into_iter().all(|at| {
        let is_outer = outer.next_if_eq(&at).is_some();
        match outline.text(at) {
            "[" | "{" | ";" | "->" | "++" | "--" | "new" | "static" | "__shared__" => false,
            "=" => {
                declares
                    && is_outer
                    && (is_type(at - 2) || matches!(outline.text(at - 2), "," | "const"))
            }
            "*" | "&" => match outline.before(at) {
                ")" => !is_type(at - 2),
                last => {
                    !is_type(at - 1)
                        && last.ends_with(|it: char| it.is_alphanumeric() || "_.".contains(it))
                }
            },
            "(" if syntax.is_call(at) => {
                is_type(at - 1) || is_among(outline.before(at), "min max __mul24 __umul24")
            }
            "(" => outline.before(at) != ")" || is_type(at - 2),
            // It would declare an object of a class.
            _ if outline.is_word(at) && outline.is_word(at + 1) => {
                is_type(at) || is_among(outline.text(at), "const constexpr")
            }
            text => !assigns(text),
        }
    })
}

/// Gives a bit for each of the kernel's `parameters` that it only adds to, as `passes/sums.rs` does.
pub(super) fn find_sums(
    edits: &mut Edits<'_, '_>,
    body: Range<usize>,
    parameters: &[Option<String>],
) -> u64 {
    let (outline, mut sums) = (edits.outline, 0);
    let addition = |at: usize| {
        let is_indexed = outline.text(at + 1) == "[";
        let call = match (outline.before(at - 1), outline.before(at), outline.text(at + 1)) {
            ("atomicAdd", "(", "+" | ",") => at - 2,
            ("(", "&", "[") if outline.text(outline.after(at + 1)) == "," => at - 3,
            ("&", "(", _)
                if is_indexed
                    && outline.after(at + 1) + 1 == outline.after(at - 1)
                    && outline.text(outline.after(at - 1)) == "," =>
            {
                at - 4
            }
            _ => return None,
        };
        let is_statement =
            is_among(outline.before(call), "; { } else") || outline.follows_condition(call);
        (outline.text(call) == "atomicAdd"
            && is_statement
            && outline.text(outline.after(call + 1)) == ";")
            .then_some(call)
    };
    for (name, bit) in parameters.iter().zip(0..u64::BITS) {
        let uses = body.clone().filter(|&at| Some(outline.text(at)) == name.as_deref());
        let calls: Vec<_> = uses.map(addition).collect::<Option<_>>().unwrap_or_default();
        sums |= u64::from(!calls.is_empty()) << bit;
        calls.into_iter().for_each(|call| edits.replace(call, "ucl_add_to"));
    }
    edits.needs.extend((sums != 0).then_some("ucl_add_to"));
    sums
}

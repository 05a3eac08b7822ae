//! Old code has the threads of a warp pass values through `volatile` shared memory with no barrier,
//! as a GPU runs them in lockstep. On the host, they meet before and after each such access.

use std::collections::HashSet;
use std::ops::Range;

use super::edits::Edits;
use super::outline::Outline;

/// The positions of the names that are declared `volatile` at these positions.
pub(super) fn volatile_names(outline: &Outline<'_, '_>, positions: &[usize]) -> Vec<usize> {
    let mut names = Vec::new();
    for &first in positions.iter().filter(|&&at| outline.text(at) == "volatile") {
        let mut in_value = false;
        for at in outline.level(first + 1..outline.tokens.len()) {
            let is_name =
                outline.is_word(at) && matches!(outline.text(at + 1), "=" | ";" | "," | ")" | "[");
            match outline.text(at) {
                ";" | ")" | "]" | "{" | "}" | "volatile" => break,
                // Another parameter.
                "," if outline.is_word(at + 1)
                    && !matches!(outline.text(at + 2), "=" | ";" | "," | "[") =>
                {
                    break;
                }
                "," => in_value = false,
                "=" => in_value = true,
                _ if is_name && !in_value => names.push(at),
                _ => {}
            }
        }
    }
    names
}

/// Makes the threads meet in a function's `body`, and says whether they do. Threads at an earlier
/// position go first, which brings a warp together again after a branch.
pub(super) fn keep_in_step(
    edits: &mut Edits<'_, '_>,
    body: Range<usize>,
    names: &HashSet<&str>,
    declarations: &[usize],
) -> bool {
    let (outline, mut accesses) = (edits.outline, Vec::new());
    let step = |at: usize| format!("ucl_step({})", 2 * at + 2);
    for at in body.clone() {
        let follows_type =
            outline.is_word(at - 1) && !matches!(outline.before(at), "return" | "else");
        let is_name = names.contains(outline.text(at))
            && !follows_type
            && declarations.binary_search(&at).is_err();
        let is_cast = (outline.text(at), outline.text(at + 1), outline.text(at + 2))
            == ("(", "(", "volatile");
        let next = outline.after(at);
        if (is_name || is_cast) && outline.text(next) == "[" {
            edits.suffix(next, &format!("({},", step(at)));
            edits.prefix(outline.after(next) - 1, ")");
        } else if is_name
            && outline.before(at) == "*"
            && (!outline.is_word(at - 2) || outline.text(at - 2) == "return")
        {
            edits.prefix(at, &format!("({},", step(at)));
            edits.suffix(at, ")");
        } else {
            continue;
        }
        accesses.push(at);
    }
    // A thread that has nothing to do in one turn of a loop must not start the next.
    for at in body.clone().filter(|&at| matches!(outline.text(at), "for" | "while")) {
        let (terms, first) = (outline.inside(at + 1), outline.after(at + 1));
        let last = outline.level(first..body.end).find(|&it| matches!(outline.text(it), "{" | ";"));
        let end = last.map_or(first, |last| outline.after(last) - 1);
        let next_access = accesses.get(accesses.partition_point(|&it| it < first));
        if next_access.is_none_or(|&it| it > end) {
            continue;
        } else if outline.text(at) == "while" {
            edits.suffix(at + 1, &format!("{},", step(end)));
        } else if outline.level(terms.clone()).any(|it| outline.text(it) == ";") {
            let comma = if outline.before(terms.end) == ";" { "" } else { "," };
            edits.prefix(terms.end, &format!("{comma} {}", step(end)));
        }
    }
    !accesses.is_empty()
}

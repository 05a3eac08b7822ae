//! Splits PTX or C++ into words and signs: just enough to find declarations.

/// The tokens of `text` without its comments. With `is_ptx`, words may hold `.`, `$` and `%`.
pub fn split(mut text: &str, is_ptx: bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start();
            let end = match text.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => break,
            };
            text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
        let token;
        (token, text) = text.split_at(first_token(text, is_ptx)?);
        Some(token)
    })
}

/// The length of the token that starts `text`.
fn first_token(text: &str, is_ptx: bool) -> Option<usize> {
    let first = text.chars().next()?;
    let in_word = |c: char| match c {
        // Directives need no space between them, as in `.param.u64`.
        '.' => is_ptx && first != '.',
        '$' | '%' => is_ptx,
        '\'' => first.is_ascii_digit(),
        _ => c.is_alphanumeric() || c == '_',
    };
    if first == '"' || first == '\'' {
        return Some(quoted(text, first));
    } else if !(in_word(first) || (is_ptx && first == '.')) {
        return Some(first.len_utf8());
    }
    let after = text[first.len_utf8()..].trim_start_matches(in_word);
    let length = text.len() - after.len();
    let is_raw =
        after.starts_with('"') && matches!(&text[..length], "R" | "LR" | "uR" | "UR" | "u8R");
    Some(length + if is_raw { raw(after).unwrap_or(after.len()) } else { 0 })
}

/// The length of the `"mark(...)mark"` that starts `text`.
fn raw(text: &str) -> Option<usize> {
    let (mark, _) = text[1..].split_once('(')?;
    let end = format!("){mark}\"");
    Some(text.find(&end)? + end.len())
}

/// The length of the literal that starts `text`. One that is not closed ends with its line.
fn quoted(text: &str, quote: char) -> usize {
    let mut escaped = false;
    let end = text[1..].find(|c| {
        let ends = !escaped && (c == quote || c == '\n');
        escaped = !escaped && c == '\\';
        ends
    });
    end.map_or(text.len(), |at| at + 2)
}

/// For tokens that start with `open`, those up to the matching `close`, and those after it.
pub fn enclosed<'t, 'a>(
    tokens: &'t [&'a str],
    [open, close]: [&'static str; 2],
) -> Option<(&'t [&'a str], &'t [&'a str])> {
    let inner = tokens.strip_prefix(&[open])?;
    let mut depth = 1_usize;
    let end = inner.iter().position(|&token| {
        depth = depth + usize::from(token == open) - usize::from(token == close);
        depth == 0
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}

//! Making a build log speak of the user's source: its files and lines, and only its warnings.

/// NVIDIA's compiler ignores `#line`, and gives this with a line of the text that it was passed.
const UNNAMED: &str = "<kernel>:";

/// NVIDIA's compiler says this of every kernel, about an attribute that it added itself.
const OWN_ATTRIBUTE: &str = " is a kernel, so overriding noinline attribute.";

/// How the lines start in which Intel's CPU runtime tells of its progress.
const PROGRESS: [&str; 7] = [
    "Compilation started",
    "Compilation done",
    "Linking started",
    "Linking done",
    "Device build ",
    "Options used by backend compiler:",
    "remark: <unknown>:",
];

fn is_chatter(line: &str) -> bool {
    let of_vectors = line.starts_with("Kernel \"") && line.contains(" vectorized");
    let of_progress = PROGRESS.iter().any(|start| line.starts_with(start));
    of_vectors || of_progress || line.trim_end() == "Done." || line.contains(OWN_ATTRIBUTE)
}

pub(crate) fn without_chatter(log: &str) -> String {
    let lines = log.split_inclusive('\n').filter(|line| !is_chatter(line));
    lines.collect::<String>().trim().to_owned()
}

/// Replaces each such place in `log` as the `#line` directives of `source` say.
pub(crate) fn relocate(log: String, source: &str) -> String {
    if !log.contains(UNNAMED) {
        return log;
    }
    let directives: Vec<_> = (1..).zip(source.lines()).filter_map(Directive::read).collect();
    let relocated = |line: &str| {
        let (number, rest) = line.strip_prefix(UNNAMED)?.split_once(':')?;
        let number: usize = number.parse().ok()?;
        let last = directives[..directives.partition_point(|line| line.at < number)].last()?;
        Some(format!("{}:{}:{rest}", last.file, last.next + (number - last.at - 1)))
    };
    log.split_inclusive('\n').map(|line| relocated(line).unwrap_or_else(|| line.into())).collect()
}

/// `#line next "file"`, on the line `at`.
struct Directive {
    at: usize,
    next: usize,
    file: String,
}

impl Directive {
    fn read((at, line): (usize, &str)) -> Option<Self> {
        let (next, quoted) = line.strip_prefix("#line ")?.strip_suffix('"')?.split_once(" \"")?;
        let unescaped: Vec<_> = quoted.split(r"\\").map(|part| part.replace('\\', "")).collect();
        Some(Self { at, next: next.parse().ok()?, file: unescaped.join(r"\") })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_users_warnings_are_left() {
        let chatter = "(): Warning: Function k is a kernel, so overriding noinline attribute. \
                       The function may be inlined when called.";
        assert_eq!(super::without_chatter(&format!("{chatter}\n{chatter}")), "");
        let own = "<kernel>:1:9: warning: unused\n x == 1;";
        assert_eq!(super::without_chatter(&format!("{own}\n{chatter}")), own);
        let intel = format!(
            "Compilation started\n{own}\nCompilation done\nDevice build done\n\
             Kernel \"k\" was successfully vectorized (16)\nDone."
        );
        assert_eq!(super::without_chatter(&intel), own);
    }

    #[test]
    fn places_follow_the_last_directive_before_them() {
        let source = "prelude\n#line 40 \"my Å\\\\a\\?.h\"\na\n\nb\n#line 2 \"k.cl\"\nc\n";
        let log = "<kernel>:1:2: warning: p\n<kernel>:5:7: error: b\n b\n<kernel>:7:1: note: c";
        assert_eq!(
            super::relocate(log.into(), source),
            "<kernel>:1:2: warning: p\nmy Å\\a?.h:42:7: error: b\n b\nk.cl:2:1: note: c"
        );
    }
}

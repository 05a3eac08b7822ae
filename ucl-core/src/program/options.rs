//! Build options in one string, as `clBuildProgram` takes them.

use super::ProgramBuilder;
use crate::{Error, ErrorKind, Result};

impl<On> ProgramBuilder<On> {
    /// Adds what a string for `clBuildProgram` says: `-D NAME` or `-D NAME=VALUE`, `-I FOLDER`,
    /// `-include FILE`, `-g` for [`debug`](Self::debug), and any [`option`](Self::option). The space
    /// after `-D` and `-I` may be left out.
    ///
    /// Double quotes keep spaces in a word, and `\"` is a quote itself. Other backslashes and single
    /// quotes are ordinary characters, and nothing is expanded.
    ///
    /// ```
    /// use ucl::Source;
    ///
    /// let source = || Source::from_file("md.cl");
    /// assert_eq!(
    ///     source().options(r#"-DREAL=float -D "CUT=2.5f * 2.5f" -I "my headers" -w"#)?,
    ///     source().define("REAL", "float").define("CUT", "2.5f * 2.5f").include_dir("my headers").option("-w")
    /// );
    /// # Ok::<(), ucl::Error>(())
    /// ```
    pub fn options(mut self, options: &str) -> Result<Self> {
        let mut words = words(options)?.into_iter();
        while let Some(word) = words.next() {
            let mut operand = |what: &str| match word.get(2..).filter(|_| word != "-include") {
                Some(joined) if !joined.is_empty() => Ok(joined.to_owned()),
                _ => words.next().ok_or_else(|| refusal(format!("`{word}` needs {what} after it"))),
            };
            self = match &*word {
                "-g" => self.debug(),
                "-include" => self.force_include(operand("a file")?),
                _ if word.starts_with("-I") => self.include_dir(operand("a folder")?),
                _ if word.starts_with("-D") => {
                    let definition = operand("a macro's name")?;
                    let (name, value) = definition.split_once('=').unwrap_or((&definition, "1"));
                    self.define(name, value)
                }
                _ => self.option(word),
            };
        }
        Ok(self)
    }
}

fn refusal(why: String) -> Error {
    Error::new(ErrorKind::Build, why).about("the build options")
}

/// A shell's rules would eat the backslashes of a Windows path and the quotes of `-DAXIS='x'`.
fn words(text: &str) -> Result<Vec<String>> {
    let (mut all, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut rest = text.trim_start_matches('\u{feff}').chars().peekable();
    while let Some(next) = rest.next() {
        match next {
            '"' => (is_quoted, word) = (!is_quoted, Some(word.unwrap_or_default())),
            '\\' if rest.next_if_eq(&'"').is_some() => word.get_or_insert_default().push('"'),
            _ if next.is_ascii_whitespace() && !is_quoted => all.extend(word.take()),
            _ => word.get_or_insert_default().push(next),
        }
    }
    if is_quoted {
        return Err(refusal(format!("the quote in `{}` is not closed", word.unwrap_or_default())));
    }
    all.extend(word);
    Ok(all)
}

#[test]
fn one_string_gives_what_the_single_calls_do() {
    let plain = || crate::Source::from_text("");
    for (options, expected) in [
        (" \r\n\t", plain()),
        (
            "-DA -D B  -DC= -DD=x=y",
            plain().define("A", 1).define("B", 1).define("C", "").define("D", "x=y"),
        ),
        (r#"-DF(x)="x + 1" -DS=\"s\""#, plain().define("F(x)", "x + 1").define("S", "\"s\"")),
        (r"-DAXIS='x' -IC:\kernels", plain().define("AXIS", "'x'").include_dir(r"C:\kernels")),
        (
            r#"-I"é b" -include "" -g -w"#,
            plain().include_dir("é b").force_include("").debug().option("-w"),
        ),
    ] {
        assert_eq!(plain().options(options).unwrap(), expected, "{options}");
    }
    for (options, why) in
        [("-w -D", "`-D` needs a macro's name"), ("-I\"a b", "`-Ia b` is not closed")]
    {
        assert!(plain().options(options).unwrap_err().to_string().contains(why), "{options}");
    }
}

//! Writes code so that each part stays on the user's own file and line.

use crate::error::Result;
use crate::lex::Place;
use crate::report::Report;
use crate::{limits, literal};

/// Up to this many lines are passed with blank ones: a `#line` inside a macro call is not C.
const BLANK_LINES: u32 = 200;

pub(crate) struct Writer<'r> {
    report: &'r Report,
    text: String,
    /// The place that the compiler takes the end of `text` to be.
    place: Option<Place>,
    /// Where the text passed its limit. Nothing more is kept.
    overflow: Option<Place>,
    /// The blocks around the end of `text`.
    pub depth: usize,
}

impl<'r> Writer<'r> {
    pub fn new(report: &'r Report) -> Self {
        Self { report, text: String::new(), place: None, overflow: None, depth: 0 }
    }

    pub fn push(&mut self, text: &str) {
        if self.text.len() + text.len() > limits::CODE_BYTES {
            self.overflow.get_or_insert(self.place.unwrap_or_default());
        }
        if !self.is_full() {
            self.text.push_str(text);
        }
    }

    pub fn is_full(&self) -> bool {
        self.overflow.is_some()
    }

    pub fn go_to(&mut self, place: Place) {
        let here = self.place.replace(place).filter(|here| here.file == place.file);
        let gap = here.and_then(|here| place.line.checked_sub(here.line));
        if gap == Some(0) || self.is_full() {
            return;
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        match gap {
            Some(gap @ ..=BLANK_LINES) => self.push(&"\n".repeat(gap as usize)),
            _ => {
                let file = literal::quote(self.report.file_name(place));
                self.push_line(&format!("#line {} {file}", place.line.clamp(1, i32::MAX as u32)));
            }
        }
        self.push(&"    ".repeat(self.depth.min(16)));
    }

    /// The same within an expression, where it never goes back.
    pub fn advance_to(&mut self, place: Place) {
        if self.place.is_none_or(|here| here.file != place.file || here.line < place.line) {
            self.go_to(place);
        }
    }

    /// Writes a line that is none of the user's.
    pub fn line(&mut self, line: &str) {
        self.push_line(line);
        self.place = None;
    }

    fn push_line(&mut self, line: &str) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        let is_fresh = self.text.is_empty() || self.text.ends_with('\n');
        [if is_fresh { "" } else { "\n" }, line, "\n"].into_iter().for_each(|it| self.push(it));
    }

    /// An empty writer for a piece that goes inside the current line.
    pub fn aside(&self) -> Self {
        Self { place: self.place, ..Self::new(self.report) }
    }

    pub fn finish(self) -> Result<String> {
        let Some(place) = self.overflow else { return Ok(self.text.trim_end().into()) };
        let limit = limits::CODE_BYTES >> 20;
        Err(self
            .report
            .error(place, format!("the rewritten program exceeds the limit of {limit} MiB")))
    }
}

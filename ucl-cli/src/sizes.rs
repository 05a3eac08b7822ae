//! Lengths on the command line, which may depend on macros.

use anyhow::Result;
use ucl::Source;
use ucl::tune::Variant;

/// The macros of one build: a source's, and a variant's before them.
#[derive(Clone, Copy)]
pub struct Macros<'a> {
    pub source: &'a Source,
    pub variant: &'a Variant,
}

impl Macros<'_> {
    pub fn evaluate(self, formula: &str) -> ucl::Result<usize> {
        self.variant.evaluate(self.source, formula)
    }

    pub fn evaluate_exactly(self, formula: &str) -> ucl::Result<usize> {
        self.variant.evaluate_exactly(self.source, formula)
    }
}

/// A formula for each of one to three dimensions.
#[derive(Clone)]
pub struct Formulas(pub Vec<String>);

#[derive(Clone, Copy)]
pub enum Lengths {
    One([usize; 1]),
    Two([usize; 2]),
    Three([usize; 3]),
}

/// Calls a function that takes any `ucl::Extent`.
macro_rules! with_extent {
    ($lengths:expr, |$extent:ident| $call:expr) => {
        match $lengths {
            $crate::sizes::Lengths::One($extent) => $call,
            $crate::sizes::Lengths::Two($extent) => $call,
            $crate::sizes::Lengths::Three($extent) => $call,
        }
    };
}

pub(crate) use with_extent;

/// A formula with no macros is judged at once.
pub fn formulas(text: &str) -> Result<Formulas, &'static str> {
    let parts: Vec<_> = text.split(',').map(String::from).collect();
    let may_be_size = |part: &String| {
        let mut words = part.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
            || Source::from_text("").evaluate(part).is_ok()
    };
    if parts.len() > 3 || !parts.iter().all(may_be_size) {
        return Err(
            "give one to three whole numbers with commas between them, such as 640,480 or 4096/PER",
        );
    }
    Ok(Formulas(parts))
}

impl Formulas {
    pub fn lengths(&self, evaluate: impl Fn(&str) -> ucl::Result<usize>) -> Result<Lengths> {
        let length = |axis: usize| evaluate(&self.0[axis]);
        Ok(match self.0.len() {
            1 => Lengths::One([length(0)?]),
            2 => Lengths::Two([length(0)?, length(1)?]),
            _ => Lengths::Three([length(0)?, length(1)?, length(2)?]),
        })
    }
}

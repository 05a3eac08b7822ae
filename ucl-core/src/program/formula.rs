//! Sizes that depend on a source's macros.

use super::ProgramBuilder;
use crate::compile::Recipe;
use crate::{Error, Language, Result, plain_value};

const MOST_BRACKETS: usize = 64;

impl<On> ProgramBuilder<On> {
    /// The value of a size that depends on macros, such as `4194304/PER` or `(TILE+2)*TILE`.
    ///
    /// A formula has decimal numbers, `+`, `-`, `*`, `/` and brackets. A quotient is rounded up, so
    /// that no item is left out. A name is a define, or a macro of the source that is the same
    /// integer on every device.
    ///
    /// ```
    /// let source = ucl::Source::from_text("#define HALO 2").define("PER", 3);
    /// assert_eq!(source.evaluate("1000/PER + 2*HALO")?, 338);
    /// # Ok::<(), ucl::Error>(())
    /// ```
    pub fn evaluate(&self, formula: &str) -> Result<usize> {
        self.size_of(formula, true)
    }

    /// The same where a remainder is an error, as for a kernel that does not guard its tail.
    pub fn evaluate_exactly(&self, formula: &str) -> Result<usize> {
        self.size_of(formula, false)
    }

    fn size_of(&self, formula: &str, rounds_up: bool) -> Result<usize> {
        let mut reader = Reader { rest: formula, recipe: &self.recipe, rounds_up };
        let size = reader.sum(0).and_then(|value| match reader.rest.chars().next() {
            Some(extra) => Err(Error::invalid(format!("`{extra}` has no place there"))),
            None => usize::try_from(value).map_err(|_| Error::invalid(format!("it is {value}"))),
        });
        size.map_err(|error| error.about(format!("`{}` is not a size", formula.trim())))
    }
}

struct Reader<'a> {
    rest: &'a str,
    recipe: &'a Recipe,
    rounds_up: bool,
}

impl Reader<'_> {
    fn eat(&mut self, signs: &str) -> Option<char> {
        self.rest = self.rest.trim_start();
        let sign = self.rest.chars().next().filter(|&sign| signs.contains(sign))?;
        self.rest = &self.rest[1..];
        Some(sign)
    }

    fn sum(&mut self, depth: usize) -> Result<i128> {
        let mut value = self.product(depth)?;
        while let Some(sign) = self.eat("+-") {
            value = combine(value, sign, self.product(depth)?, self.rounds_up)?;
        }
        Ok(value)
    }

    fn product(&mut self, depth: usize) -> Result<i128> {
        let mut value = self.operand(depth)?;
        while let Some(sign) = self.eat("*/") {
            value = combine(value, sign, self.operand(depth)?, self.rounds_up)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<i128> {
        self.eat("+");
        if self.eat("(").is_some() {
            if depth == MOST_BRACKETS {
                return Err(Error::invalid(format!("it nests deeper than {MOST_BRACKETS}")));
            }
            let inner = self.sum(depth + 1)?;
            return self.eat(")").map(|_| inner).ok_or_else(|| Error::invalid("it lacks a `)`"));
        }
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let word = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        match word.chars().next() {
            None => Err(Error::invalid("a whole number or a macro is missing")),
            Some('0'..='9') => word
                .parse()
                .map_err(|_| Error::invalid(format!("`{word}` is no whole number in decimal"))),
            Some(_) => self.value_of(word),
        }
    }

    fn value_of(&self, name: &str) -> Result<i128> {
        let mut recipe = self.recipe.clone();
        recipe.defines.iter_mut().for_each(|(_, value)| *value = plain_value(value).to_owned());
        let (options, is_cuda) = (recipe.compiler_options()?, recipe.language()? == Language::Cuda);
        ucl_lang::macro_value(&recipe.sources(), &options, is_cuda, name)?.ok_or_else(|| {
            Error::invalid(format!("`{name}` is no macro that stands for one integer; define it"))
        })
    }
}

fn combine(left: i128, sign: char, right: i128, rounds_up: bool) -> Result<i128> {
    let value = match sign {
        '+' => left.checked_add(right),
        '-' => left.checked_sub(right),
        '*' => left.checked_mul(right),
        _ if right <= 0 => return Err(Error::invalid(format!("it divides by {right}"))),
        _ if left % right != 0 && !rounds_up => {
            return Err(Error::invalid(format!("{right} does not divide {left}")));
        }
        _ => Some(left / right + i128::from(left % right > 0)),
    };
    value.ok_or_else(|| Error::invalid("it is too large"))
}

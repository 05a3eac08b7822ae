//! Evaluates the expression of an `#if`.

use super::Preprocessor;
use crate::constant::{self, Value};
use crate::lex::{Place, Token, TokenKind};
use crate::{Scalar, Target, library, limits, literal};

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn condition(
        &mut self,
        tokens: &[Token<'a>],
        place: Place,
    ) -> crate::error::Result<bool> {
        self.in_condition = true;
        let tokens = self.expand_alone(tokens, place)?;
        self.in_condition = false;
        self.value_of(tokens, place).map(Value::is_true)
    }

    /// The value of tokens in which no macro is left.
    pub(super) fn value_of(
        &self,
        tokens: Vec<Token<'a>>,
        place: Place,
    ) -> crate::error::Result<Value> {
        let mut typed = Vec::with_capacity(tokens.len());
        tokens.into_iter().try_for_each(|token| self.push_typed(token, &mut typed))?;
        let target = self.possible.is_none().then_some(self.target);
        let mut reader = Reader { tokens: &typed, target };
        let value = reader.choice(0).and_then(|(value, _)| match reader.tokens.first() {
            Some(extra) => Err(format!("unexpected `{}`", extra.text)),
            None => Ok(value.ok_or("division by zero")?),
        });
        value.map_err(|why| self.report.error(place, format!("in this `#if`: {why}")))
    }
}

/// A `long` or `ulong`. A division by zero has no value, which is fine if it is never needed.
type Operand = (Option<Value>, Scalar);

struct Reader<'t> {
    tokens: &'t [Token<'t>],
    /// An inventory has none, and leaves what depends on one without a value.
    target: Option<&'t Target>,
}

impl Reader<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.tokens.first().is_some_and(|token| token.text == text)
            && self.tokens.split_off_first().is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        if self.eat(text) { Ok(()) } else { Err(format!("expected `{text}`")) }
    }

    fn choice(&mut self, depth: usize) -> Result<Operand, String> {
        let condition = self.binary(1, depth)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.choice(depth + 1)?;
        self.expect(":")?;
        let no = self.choice(depth + 1)?;
        let scalar = constant::common(yes.1, no.1);
        let chosen = condition.0.and_then(|value| if value.is_true() { yes.0 } else { no.0 });
        Ok((chosen.and_then(|value| value.cast(scalar)), scalar))
    }

    fn binary(&mut self, weakest: u8, depth: usize) -> Result<Operand, String> {
        let mut left = self.unary(depth)?;
        while let Some(operator) = self.tokens.first().map(|token| token.text)
            && let Some(level) = constant::precedence(operator).filter(|&level| level >= weakest)
        {
            self.eat(operator);
            let right = self.binary(level + 1, depth + 1)?;
            let scalar = match operator {
                "&&" | "||" => {
                    let swapped = || constant::logical(right.0, operator, left.0);
                    let value = constant::logical(left.0, operator, right.0);
                    left = (value.or(self.target.map_or_else(swapped, |_| None)), Scalar::I64);
                    continue;
                }
                "<<" | ">>" => left.1,
                _ => constant::common(left.1, right.1),
            };
            let value = left.0.zip(right.0).and_then(|(a, b)| a.binary(operator, b, scalar));
            left = (value, if constant::is_comparison(operator) { Scalar::I64 } else { scalar });
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<Operand, String> {
        if depth > limits::NESTING {
            return Err(format!("it nests deeper than the limit of {}", limits::NESTING));
        }
        let token = self.tokens.split_off_first().ok_or("a value is missing")?;
        let signed = |value| Ok((Some(value), Scalar::I64));
        match (token.kind, token.text) {
            (_, "(") => self.choice(depth + 1).and_then(|inner| self.expect(")").map(|()| inner)),
            (_, operator @ ("+" | "-" | "~" | "!")) => {
                let (value, scalar) = self.unary(depth + 1)?;
                let value = value.and_then(|value| value.unary(operator, scalar));
                Ok((value, if operator == "!" { Scalar::I64 } else { scalar }))
            }
            (TokenKind::Word, library::MEM_THREADS) => {
                Ok((self.target.map(library::mem_threads), Scalar::I64))
            }
            (TokenKind::Word, name) => signed((name == "true").into()),
            (TokenKind::Character, text) => signed(literal::character(text)?),
            (TokenKind::Number, text) => match literal::number(text, Scalar::F64)? {
                (Value::Float(_), _) => Err(format!("`{text}` is not an integer")),
                (value, scalar) if scalar == Scalar::U64 || text.contains(['u', 'U']) => {
                    Ok((Some(value), Scalar::U64))
                }
                (value, _) => signed(value),
            },
            (_, text) => Err(format!("unexpected `{text}`")),
        }
    }
}

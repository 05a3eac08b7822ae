//! Reads the operators between operands: commas, assignments, `?:` and the binary ones.

use super::Parser;
use crate::error::Result;
use crate::lex::TokenKind;
use crate::limits;
use crate::tree::{Binary, Expr};

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Result<&'a Expr<'a>> {
        let mut expr = self.assignment()?;
        while self.peek() == "," {
            self.operator()?;
            let last = self.assignment()?;
            expr = self.check.comma(expr, last)?;
        }
        self.bounded(expr)
    }

    /// Refuses an expression that would overflow the stack of a pass.
    fn bounded(&self, expr: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        if expr.height > limits::HEIGHT { Err(self.too_long()) } else { Ok(expr) }
    }

    pub(super) fn integer_constant(&mut self, what: &str) -> Result<i128> {
        let expr = self.nested(Self::conditional)?;
        self.check.known_integer(expr, what)
    }

    pub(super) fn assignment(&mut self) -> Result<&'a Expr<'a>> {
        let target = self.conditional()?;
        // The comparisons that end in `=` were read with their operands.
        let operator =
            self.peek().strip_suffix('=').filter(|_| self.token().kind == TokenKind::Punctuator);
        let Some(operator) = operator else { return Ok(target) };
        self.nested(|parser| {
            parser.bump();
            parser.check.check_target(target)?;
            let value = parser.value_for(target.ty)?;
            parser.check.assign(target, Binary::read(operator), value)
        })
    }

    pub(super) fn conditional(&mut self) -> Result<&'a Expr<'a>> {
        let condition = self.binary()?;
        if !self.eat("?") {
            return self.bounded(condition);
        }
        self.nested(|parser| {
            let (mut condition, mut yes) = (parser.bounded(condition)?, None);
            // GNU C's `a ?: b`.
            if parser.peek() == ":" {
                let (first, again) = parser.check.evaluated_once(condition)?;
                (condition, yes) = (first, Some(again));
            }
            let condition = parser.check.chooser(condition)?;
            let yes = yes.map_or_else(|| parser.expression(), Ok)?;
            parser.expect(":")?;
            let no = parser.conditional()?;
            parser.check.conditional(condition, yes, no)
        })
    }

    /// Keeps its own stack, so that only brackets count towards the nesting limit.
    fn binary(&mut self) -> Result<&'a Expr<'a>> {
        let mut waiting: Vec<(&Expr<'a>, Binary)> = Vec::new();
        loop {
            let mut right = self.unary()?;
            let next = Binary::read(self.peek());
            let level = next.map_or(0, Binary::precedence);
            while let Some((left, operator)) = waiting.pop_if(|it| it.1.precedence() >= level) {
                right = self.check.binary(operator, left, right)?;
            }
            let Some(next) = next else { return Ok(right) };
            self.operator()?;
            waiting.push((right, next));
        }
    }
}

//! Reads an operand, with the casts, unary operators, subscripts and members around it.

use super::Parser;
use crate::error::Result;
use crate::lex::TokenKind;
use crate::tree::{Callee, Expr, Unary};
use crate::types::{Kind, Type};
use crate::{Scalar, literal};

impl<'a> Parser<'a, '_> {
    pub(super) fn unary(&mut self) -> Result<&'a Expr<'a>> {
        let operand = match self.peek() {
            "+" | "-" | "~" | "!" | "*" | "&" | "++" | "--" => return self.nested(Self::prefixed),
            "sizeof" | "vec_step" | "_Alignof" | "__alignof" | "__alignof__" => {
                return self.nested(Self::measure);
            }
            "(" if self.at_bracketed_type() => return self.nested(Self::cast),
            "(" if self.ahead(1).text == "{" => self.bracketed(Self::block_value),
            "__extension__" => return self.nested(|parser| (parser.bump(), parser.unary()).1),
            "(" => self.nested(|parser| parser.bracketed(Self::expression)),
            _ if self.at_conversion(0) => self.nested(Self::conversion),
            _ => self.primary(),
        };
        self.postfix(operand?)
    }

    fn at_bracketed_type(&self) -> bool {
        self.peek() == "(" && self.starts_type(self.ahead(1)) && !self.at_conversion(1)
    }

    /// Whether `float(x)`, which is C++'s form of a cast, starts `count` tokens ahead, and not a
    /// type such as `float(*)[3]`. Kernels that were written for CUDA too have it.
    pub(super) fn at_conversion(&self, count: usize) -> bool {
        let name = self.ahead(count);
        let is_callable = |ty| self.check.is_dim3(&ty) || ty.scalar().is_some();
        let is_scalar = || self.check.type_named(name).is_some_and(is_callable);
        if self.check.is_cuda() && self.ahead(count + 1).text == "{" {
            return self.check.type_named(name).is_some();
        } else if self.ahead(count + 1).text != "(" || !(name.text == "unsigned" || is_scalar()) {
            return false;
        }
        let opening = (count + 1..).take_while(|&at| matches!(self.ahead(at).text, "(" | "*"));
        let last = opening.last().unwrap_or(count);
        let is_qualified = self.ahead(last).text == "*" && self.starts_type(self.ahead(last + 1));
        !is_qualified && !matches!(self.ahead(last + 1).text, ")" | "[")
    }

    fn conversion(&mut self) -> Result<&'a Expr<'a>> {
        let ty = self.specifiers()?.ty;
        if self.peek() == "{" {
            return self.value_for(ty);
        } else if self.check.is_dim3(&ty) {
            return self.sizes(ty);
        }
        let operand = self.bracketed(Self::assignment)?;
        self.check.cast(operand, &ty)
    }

    pub(super) fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = parse(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    fn prefixed(&mut self) -> Result<&'a Expr<'a>> {
        let (operator, operand) = (self.bump().text, self.unary()?);
        match (operator, Unary::read(operator)) {
            (_, Some(operator)) => self.check.unary(operator, operand),
            ("*", _) => self.check.dereference(operand),
            ("&", _) => self.check.address(operand),
            _ => self.check.step(operand, operator == "++", false),
        }
    }

    fn cast(&mut self) -> Result<&'a Expr<'a>> {
        let ty = self.bracketed(Self::type_name)?;
        let literal = if self.peek() == "{" {
            self.compound_literal(ty)
        } else if ty.vector().is_some()
            && self.peek() == "("
            && !self.at_bracketed_type()
            && self.ahead(1).text != "{"
        {
            self.bracketed(|parser| parser.vector_parts(ty, false))
        } else {
            let operand = self.unary()?;
            return self.check.cast(operand, &ty);
        };
        self.postfix(literal?)
    }

    fn compound_literal(&mut self, ty: Type<'a>) -> Result<&'a Expr<'a>> {
        let initializer = self.initializer(ty)?;
        self.check.compound_literal(ty, initializer)
    }

    /// Reads the scalars and vectors that make up a vector.
    pub(super) fn vector_parts(&mut self, ty: Type<'a>, in_braces: bool) -> Result<&'a Expr<'a>> {
        let mut parts = vec![self.assignment()?];
        while self.eat(",") && !(in_braces && self.peek() == "}") {
            parts.push(self.assignment()?);
        }
        self.check.vector(ty, &parts, in_braces)
    }

    /// Reads `sizeof` or its like.
    fn measure(&mut self) -> Result<&'a Expr<'a>> {
        let keyword = self.bump().text;
        let operand = if self.at_bracketed_type() {
            let ty = self.bracketed(Self::type_name)?;
            if self.peek() != "{" {
                return self.check.measure(keyword, ty, None);
            }
            self.compound_literal(ty)?
        } else {
            self.unary()?
        };
        self.check.measure(keyword, operand.ty, Some(operand))
    }

    fn postfix(&mut self, mut expr: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        loop {
            expr = match self.peek() {
                "[" => self.nested(|parser| {
                    parser.bump();
                    let index = parser.expression()?;
                    parser.expect("]")?;
                    parser.check.subscript(expr, index)
                }),
                "." | "->" => {
                    if self.operator()? == "->" {
                        expr = self.check.dereference(expr)?;
                    }
                    let name = self.name()?;
                    match self.check.group_of(expr) {
                        Some(kind) => self.nested(|parser| parser.method(expr, kind, name)),
                        None => self.check.part(expr, name.text),
                    }
                }
                "++" | "--" => {
                    let is_up = self.bump().text == "++";
                    self.check.step(expr, is_up, true)
                }
                "(" => Err(self.error(format!("`{}` is not a function", expr.ty))),
                _ => return Ok(expr),
            }?;
        }
    }

    fn primary(&mut self) -> Result<&'a Expr<'a>> {
        let token = self.token();
        match token.kind {
            TokenKind::Number => {
                self.bump();
                self.check.number(&token.text.replace('\'', ""))
            }
            TokenKind::String => {
                let bytes = self.string_bytes()?;
                self.check.string(&bytes)
            }
            TokenKind::Character => {
                self.bump();
                let value = literal::character(token.text).map_err(|why| self.error(why))?;
                Ok(self.check.build().literal(value, Scalar::I32))
            }
            _ if self.eat("true") || self.eat("false") => {
                Ok(self.check.build().literal((token.text == "true").into(), Kind::Bool))
            }
            _ if self.is_name(token) && self.check.is_cuda() => self.nested(Self::cuda_operand),
            _ if self.is_name(token) => {
                self.bump();
                if self.peek() == "("
                    && let Some(callee) = self.check.callee_named(token)?
                {
                    return self.nested(|parser| parser.call(callee));
                }
                self.check.value_named(token)
            }
            _ => Err(self.expected("a value")),
        }
    }

    fn block_value(&mut self) -> Result<&'a Expr<'a>> {
        let operators = self.operators;
        let block = self.braced_block()?;
        self.operators = operators;
        self.check.block_value(block)
    }

    pub(super) fn call(&mut self, mut callee: Callee<'a>) -> Result<&'a Expr<'a>> {
        let (place, mut arguments) = (self.check.place, Vec::new());
        let overloaded = self.check.overloaded(callee);
        self.expect("(")?;
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            let argument = self.assignment()?;
            arguments.push(match overloaded {
                Some(_) => self.check.operand(argument)?,
                None => self.check.argument(callee, arguments.len(), argument)?,
            });
        }
        if let Some(name) = overloaded {
            callee = self.check.choose(name, &arguments, place)?;
            for (position, argument) in arguments.iter_mut().enumerate() {
                *argument = self.check.argument(callee, position, argument)?;
            }
        }
        match callee {
            Callee::Builtin(name) => self.call_builtin(name, arguments, place),
            _ => self.check.call(callee, arguments, place),
        }
    }

    /// Reads adjacent string literals.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        if self.token().kind != TokenKind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.token().kind == TokenKind::String {
            let text = self.bump().text;
            bytes.extend(literal::bytes(text).map_err(|why| self.error(why))?);
        }
        Ok(bytes)
    }
}

//! Reads statements and the pragmas among them.

use super::Parser;
use crate::check::Attributes;
use crate::constant::Value;
use crate::error::Result;
use crate::lex::TokenKind;
use crate::tree::{Block, Expr, Loop, Stmt, StmtKind, Unroll};
use crate::{Scalar, limits};

impl<'a> Parser<'a, '_> {
    /// Reads up to and past a block's closing brace.
    pub(super) fn block_items(&mut self) -> Result<Block<'a>> {
        let mut out = Vec::new();
        loop {
            self.labels(&mut out)?;
            if self.eat("}") {
                return Ok(self.check.build().block(&out));
            } else if self.token().kind == TokenKind::End {
                return Err(self.expected("`}`"));
            } else if self.at_declaration()? {
                self.declaration(&mut out)?;
            } else if !self.pragma()? {
                out.extend(self.statement()?);
            }
        }
    }

    pub(super) fn braced_block(&mut self) -> Result<Block<'a>> {
        self.expect("{")?;
        self.nested(|parser| parser.scoped(Self::block_items))
    }

    /// Whether a declaration comes next. It passes attributes that belong to a statement.
    fn at_declaration(&mut self) -> Result<bool> {
        let first = self.index;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        self.unroll = attributes.unroll.map(|it| (it, self.index)).or(self.unroll);
        let (token, next) = (self.token(), self.ahead(1));
        if self.starts_type(token) {
            self.index = first;
            return Ok(true);
        } else if token.text == "_Static_assert" {
            return Ok(true);
        } else if self.is_name(token)
            && next.kind == TokenKind::Word
            && self.check.look_up(token).is_none()
        {
            return Err(self.not_a_type());
        }
        Ok(false)
    }

    fn labels(&mut self, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        loop {
            let token = self.token();
            let kind = if self.eat("case") {
                self.operators = 0;
                let value = self.nested(Self::conditional)?;
                if self.eat("...") {
                    self.further_cases(value, out)?;
                }
                self.check.case(Some(value))?
            } else if self.eat("default") {
                self.check.case(None)?
            } else if self.ahead(1).text == ":" && self.is_name(token) {
                self.bump();
                self.check.label(token)?
            } else {
                return Ok(());
            };
            self.expect(":")?;
            out.push(Stmt { kind, place: token.place });
        }
    }

    /// Reads the end of GNU C's `case first ... last`.
    fn further_cases(&mut self, first: &'a Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let (first, last) =
            (self.check.known_integer(first, "a case")?, self.integer_constant("a case")?);
        self.ranged_cases += last - first;
        if last < first || self.ranged_cases > limits::RANGED_CASES {
            let limit = limits::RANGED_CASES;
            return Err(self.error(format!(
                "this range is empty, or the program's ranges exceed the limit of {limit} cases; use `if`"
            )));
        }
        for value in first + 1..=last {
            let (build, ty) =
                (self.check.build(), if value < 0 { Scalar::I64 } else { Scalar::U64 });
            out.push(
                build.statement(self.check.case(Some(build.literal(Value::Integer(value), ty)))?),
            );
        }
        Ok(())
    }

    /// Gives `None` for a lone `;`.
    fn statement(&mut self) -> Result<Option<Stmt<'a>>> {
        self.operators = 0;
        let place = self.place();
        let kind = match self.peek() {
            ";" => return self.expect(";").map(|()| None),
            "{" => StmtKind::Block(self.braced_block()?),
            "if" => self.if_statement()?,
            "switch" => self.switch_statement()?,
            "for" | "while" | "do" => return self.loop_statement().map(Some),
            _ => self.simple_statement()?,
        };
        Ok(Some(Stmt { kind, place }))
    }

    fn simple_statement(&mut self) -> Result<StmtKind<'a>> {
        let kind = if self.eat("break") {
            self.check.break_statement()?
        } else if self.eat("continue") {
            self.check.continue_statement()?
        } else if self.eat("goto") {
            let label = self.name()?;
            self.check.goto(label)
        } else if self.eat("return") {
            let value = match self.check.returns().filter(|_| self.peek() == "{") {
                Some(ty) => Some(self.value_for(ty)?),
                None => self.expression_before(";")?,
            };
            self.check.return_statement(value)?
        } else {
            StmtKind::Evaluate(self.expression()?)
        };
        self.expect(";")?;
        Ok(kind)
    }

    /// Reads an expression, unless `end` comes first.
    fn expression_before(&mut self, end: &str) -> Result<Option<&'a Expr<'a>>> {
        (self.peek() != end).then(|| self.expression()).transpose()
    }

    /// Reads what an `if`, a loop or a `switch` governs.
    fn body(&mut self) -> Result<Block<'a>> {
        if self.peek() == "{" {
            return self.braced_block();
        }
        let mut out = Vec::new();
        self.labels(&mut out)?;
        while self.pragma()? {}
        if self.at_declaration()? {
            let message = "a declaration here needs braces around it";
            return Err(self.check.report.error(self.place(), message));
        } else if self.peek() == "{" {
            out.extend(self.statement()?);
        } else {
            out.extend(self.nested(Self::statement)?);
        }
        Ok(self.check.build().block(&out))
    }

    fn bracketed_condition(&mut self) -> Result<&'a Expr<'a>> {
        self.bracketed(|parser| parser.expression().and_then(|it| parser.check.condition(it)))
    }

    /// A chain of `else if` has a limit of its own, and so is no nesting.
    fn if_statement(&mut self) -> Result<StmtKind<'a>> {
        if self.branches > limits::BRANCHES {
            let limit = limits::BRANCHES;
            let message = format!("this `if` exceeds the limit of {limit} branches; use `switch`");
            return Err(self.error(message));
        }
        self.bump();
        let (condition, yes) = (self.bracketed_condition()?, self.body()?);
        let no = if !self.eat("else") {
            None
        } else if self.peek() == "if" {
            self.branches += 1;
            let rest = self.statement()?;
            self.branches -= 1;
            Some(self.check.build().block(rest.as_slice()))
        } else {
            Some(self.body()?)
        };
        Ok(StmtKind::If(condition, yes, no))
    }

    fn switch_statement(&mut self) -> Result<StmtKind<'a>> {
        self.bump();
        let subject = self.bracketed(Self::expression)?;
        let (subject, body) = (self.check.begin_switch(subject)?, self.body()?);
        self.check.end_loop_or_switch();
        Ok(StmtKind::Switch(subject, body))
    }

    fn loop_statement(&mut self) -> Result<Stmt<'a>> {
        let unroll = self.unroll.filter(|it| it.1 == self.index).map(|it| it.0);
        let place = self.place();
        self.check.begin_loop();
        let kind = if self.eat("for") {
            self.scoped(|parser| parser.for_statement(unroll))?
        } else if self.eat("while") {
            let (condition, body) = (Some(self.bracketed_condition()?), self.body()?);
            StmtKind::Loop(Loop { condition, step: None, body, tests_last: false, unroll })
        } else {
            self.bump();
            let body = self.body()?;
            self.expect("while")?;
            let condition = Some(self.bracketed_condition()?);
            self.expect(";")?;
            StmtKind::Loop(Loop { condition, step: None, body, tests_last: true, unroll })
        };
        self.check.end_loop_or_switch();
        Ok(Stmt { kind, place })
    }

    fn for_statement(&mut self, unroll: Option<Unroll>) -> Result<StmtKind<'a>> {
        let (build, mut out) = (self.check.build(), Vec::new());
        self.expect("(")?;
        if self.at_declaration()? {
            self.declaration(&mut out)?;
        } else {
            let first = self.expression_before(";")?;
            out.extend(first.map(|first| build.statement(StmtKind::Evaluate(first))));
            self.expect(";")?;
        }
        let condition = self.expression_before(";")?;
        let condition = condition.map(|it| self.check.condition(it)).transpose()?;
        self.expect(";")?;
        let step = self.expression_before(")")?;
        self.expect(")")?;
        let kind =
            StmtKind::Loop(Loop { condition, step, body: self.body()?, tests_last: false, unroll });
        if out.is_empty() {
            return Ok(kind);
        }
        out.push(build.statement(kind));
        Ok(StmtKind::Block(self.check.build().block(&out)))
    }
}

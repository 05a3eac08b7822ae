//! The rules of jumps: where each may stand, and what it carries.

use std::collections::{HashMap, HashSet};

use super::Checker;
use super::block::Pending;
use crate::error::Result;
use crate::lex::Token;
use crate::tree::{Expr, FunctionId, Stmt, StmtKind};
use crate::types::Type;
use crate::{Scalar, constant};

/// The state of the function whose body is being read.
pub(super) struct Body<'a> {
    pub function: FunctionId,
    /// How many of its variables have each name.
    pub variable_names: HashMap<&'a str, usize>,
    pub labels: HashSet<&'a str>,
    pub gotos: Vec<Token<'a>>,
    /// Its statement expressions.
    pub blocks: Vec<Pending<'a>>,
    /// The declarations that it gets at its start.
    pub temporaries: Vec<Stmt<'a>>,
    /// The loops and switches around this point, each switch with the type that it compares in.
    enclosing: Vec<Option<Scalar>>,
}

impl Body<'_> {
    pub fn of(function: FunctionId) -> Self {
        Self {
            function,
            variable_names: HashMap::new(),
            labels: HashSet::new(),
            gotos: Vec::new(),
            blocks: Vec::new(),
            temporaries: Vec::new(),
            enclosing: Vec::new(),
        }
    }
}

impl<'a> Checker<'a, '_> {
    fn enclosing(&self) -> &[Option<Scalar>] {
        self.body.as_ref().map_or(&[], |body| &body.enclosing)
    }

    pub fn begin_loop(&mut self) {
        self.body.iter_mut().for_each(|body| body.enclosing.push(None));
    }

    /// Gives the subject as the `switch` compares it.
    pub fn begin_switch(&mut self, subject: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        if !subject.ty.is_integer() && !subject.ty.is_unknown() {
            return Err(self.error(format!("a `switch` needs an integer, not `{}`", subject.ty)));
        }
        let scalar = subject.ty.scalar().map_or(Scalar::I64, constant::promoted);
        self.body.iter_mut().for_each(|body| body.enclosing.push(Some(scalar)));
        Ok(self.build().convert(subject, scalar))
    }

    pub fn end_loop_or_switch(&mut self) {
        self.body.iter_mut().for_each(|body| _ = body.enclosing.pop());
    }

    /// A `case` with this value, or `default`.
    pub fn case(&self, value: Option<&'a Expr<'a>>) -> Result<StmtKind<'a>> {
        let Some(scalar) = self.enclosing().iter().rev().find_map(|&it| it) else {
            let keyword = if value.is_some() { "case" } else { "default" };
            return Err(self.error(format!("`{keyword}` is outside a `switch`")));
        };
        if let Some(value) = value {
            self.known_integer(value, "a case")?;
        }
        Ok(StmtKind::Case(value.map(|value| self.build().convert(value, scalar))))
    }

    pub fn label(&mut self, name: Token<'a>) -> Result<StmtKind<'a>> {
        if self.body.as_mut().is_some_and(|body| !body.labels.insert(name.text)) {
            return Err(self.error(format!("two labels are named `{}`", name.text)));
        }
        Ok(StmtKind::Label(self.spelling(name.text, false)))
    }

    pub fn goto(&mut self, label: Token<'a>) -> StmtKind<'a> {
        self.body.iter_mut().for_each(|body| body.gotos.push(label));
        StmtKind::Goto(self.spelling(label.text, false))
    }

    pub fn break_statement(&self) -> Result<StmtKind<'a>> {
        if self.enclosing().is_empty() {
            return Err(self.error("`break` is outside a loop or `switch`"));
        }
        Ok(StmtKind::Break)
    }

    pub fn continue_statement(&self) -> Result<StmtKind<'a>> {
        if !self.enclosing().contains(&None) {
            return Err(self.error("`continue` is outside a loop"));
        }
        Ok(StmtKind::Continue)
    }

    /// What the function that is being read returns, if there is one.
    pub fn returns(&self) -> Option<Type<'a>> {
        self.body.as_ref().map(|body| self.module[body.function].returns)
    }

    pub fn return_statement(&mut self, value: Option<&'a Expr<'a>>) -> Result<StmtKind<'a>> {
        let returns = self.returns().unwrap_or(Type::VOID);
        Ok(StmtKind::Return(match value {
            _ if returns.is_void() && value.is_none_or(|value| value.ty.is_void()) => value,
            Some(value) => Some(self.convert(value, &returns)?),
            None => return Err(self.error(format!("this function must return `{returns}`"))),
        }))
    }
}

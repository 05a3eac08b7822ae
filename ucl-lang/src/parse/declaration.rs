//! Reads declarations, and the definitions of functions.

use super::declarator::Declarator;
use super::{Deferred, Parser};
use crate::Error;
use crate::check::{Declared, Parameter, Storage};
use crate::error::Result;
use crate::lex::Token;
use crate::tree::{FunctionId, Stmt};

impl<'a> Parser<'a, '_> {
    /// Adds to `out` a statement for each private variable.
    pub(super) fn declaration(&mut self, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        if self.eat("_Static_assert") {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        let mut is_first = true;
        while if is_first { self.peek() != ";" } else { self.eat(",") } {
            self.operators = 0;
            let Declarator { name, declared, parameters } = self.declarator(&specifiers)?;
            let name = name.ok_or_else(|| self.missing_name())?;
            match (declared.storage, parameters) {
                (Storage::Typedef, None) => self.check.typedef(name, &declared)?,
                (Storage::Typedef, Some(_)) => {
                    let message = "OpenCL C has no pointers to functions, so no typedefs of them";
                    return Err(self.error(message));
                }
                (_, None) if self.check.is_cuda() => {
                    out.extend(self.cuda_variable(name, &declared)?)
                }
                (_, None) => out.extend(self.variable(name, &declared)?),
                (_, Some(parameters)) => {
                    let function = self.check.declare_function(name, &declared, &parameters)?;
                    if is_first && self.peek() == "{" {
                        if !self.check.is_cuda() || !self.check.at_file_scope() {
                            return self.function_body(function, name, &parameters);
                        }
                        let tokens = &self.tokens[self.index..];
                        self.deferred = Some(Deferred { id: function, name, parameters, tokens });
                        return Ok(());
                    }
                }
            }
            is_first = false;
        }
        self.expect(";")
    }

    pub(super) fn function_body(
        &mut self,
        id: FunctionId,
        name: Token<'a>,
        parameters: &[Parameter<'a>],
    ) -> Result<()> {
        self.check.begin_function(id, name, parameters)?;
        self.bump();
        let body = self.block_items()?;
        self.check.end_function(body)
    }

    fn missing_name(&self) -> Error {
        match self.previous().text {
            word @ ("global" | "local" | "constant" | "private" | "kernel" | "half") => {
                self.error(format!("expected a name; `{word}` is a keyword of OpenCL C"))
            }
            _ => self.expected("a name"),
        }
    }

    fn variable(&mut self, name: Token<'a>, declared: &Declared<'a>) -> Result<Option<Stmt<'a>>> {
        let has_initializer = self.eat("=");
        let Some(id) = self.check.declare_variable(name, declared, has_initializer)? else {
            return Ok(None);
        };
        let initializer = has_initializer.then(|| self.initializer(declared.ty)).transpose()?;
        self.check.define_variable(id, initializer)
    }

    pub(super) fn static_assertion(&mut self) -> Result<()> {
        self.expect("(")?;
        let holds = self.integer_constant("an assertion")? != 0;
        let message = if self.eat(",") { self.string_bytes()? } else { Vec::new() };
        if !holds {
            let message = String::from_utf8_lossy(&message);
            return Err(self.error(format!("assertion failed: {message}")));
        }
        self.expect(")")?;
        self.expect(";")
    }
}

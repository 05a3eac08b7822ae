//! The grammar that CUDA adds to C. This file reads a program.
//!
//! A declaration that cannot be read only spoils its names, and a function's body is read once a
//! kernel reaches it. So C++ that a kernel does not use does not stop it.

mod declaration;
mod operand;
mod textures;

use std::collections::HashMap;

use super::Parser;
use crate::builtins;
use crate::check::{Checker, Parameter};
use crate::cuda::Piece;
use crate::error::Result;
use crate::lex::{Token, TokenKind};
use crate::tree::{Callee, ExprKind, Features, FunctionId, Module};

/// A function whose body has not been read.
pub(super) struct Deferred<'a> {
    pub id: FunctionId,
    pub name: Token<'a>,
    pub parameters: Vec<Parameter<'a>>,
    /// From its opening brace on.
    pub tokens: &'a [Token<'a>],
}

/// Reads the `kernels`, which are among the `pieces`, and all that they reach.
pub(crate) fn parse_cuda<'a>(
    pieces: &[Piece<'a>],
    kernels: &[&Piece<'a>],
    mut check: Checker<'a, '_>,
) -> Result<Module<'a>> {
    let words =
        pieces.iter().flat_map(|piece| piece.tokens).filter(|it| it.kind == TokenKind::Word);
    check.place = pieces.first().map_or(check.place, |first| first.place);
    check.begin_cuda(words.map(|word| word.text))?;
    let mut parser = Parser::new(&[], check);
    let (mut bodies, mut defined) = (HashMap::new(), HashMap::new());
    for piece in pieces {
        let outcome = parser.aside(piece.tokens, |parser| parser.piece(piece));
        let twice = parser.deferred.take().filter(|_| outcome.is_ok()).and_then(|body| {
            defined.insert(piece.tokens.as_ptr(), body.id);
            bodies.insert(body.id, body)
        });
        let outcome = twice.map_or(outcome, |it| {
            let message = format!("`{}` is defined twice, or in two namespaces", it.name.text);
            Err(parser.check.report.error(piece.place, message))
        });
        // One of CUDA's own functions is not hidden by a form of it for a type that cannot be read.
        let is_harmless = piece.is_function
            && !piece.is_kernel
            && piece.objection.is_none()
            && piece.prefix.is_empty()
            && piece.names.iter().all(|name| builtins::cuda::has(name));
        match outcome {
            Err(error) if !is_harmless => parser.check.discard(&piece.names, &error),
            Err(error) => parser.check.discard(&[], &error),
            Ok(()) => parser.check.forget_unreadable(&piece.names),
        }
    }
    for kernel in kernels {
        kernel.names.iter().try_for_each(|name| parser.check.check_readable(name))?;
        let id = *defined.get(&kernel.tokens.as_ptr()).ok_or_else(|| {
            parser.check.report.error(kernel.place, "this kernel's declaration cannot be read as C")
        })?;
        parser.reach(id, &mut bodies)?;
        parser.check.describe_kernel(id, &kernel.full_name())?;
    }
    parser.check.end_program()?;
    Ok(parser.check.module)
}

impl<'a> Parser<'a, '_> {
    fn piece(&mut self, piece: &Piece<'a>) -> Result<()> {
        let is_ambiguous = piece.is_function
            && !piece.is_kernel
            && !piece.prefix.is_empty()
            && piece.names.iter().any(|name| builtins::cuda::has(name));
        let objection = is_ambiguous.then_some("a function of both a namespace and CUDA");
        if let Some(what) = piece.objection.or(objection) {
            let name = piece.full_name();
            let message = format!("`{name}` is {what}, which is C++ that is no spelling of C");
            return Err(self.check.report.error(piece.place, message));
        }
        let first = self.check.module.statics.len();
        if self.token().kind != TokenKind::End && !self.eat(";") && !self.pragma()? {
            self.declaration(&mut Vec::new())?;
        }
        self.check.qualify_statics(first, piece.prefix);
        Ok(())
    }

    /// Reads the body of a function, and those of all that it reaches.
    fn reach(
        &mut self,
        id: FunctionId,
        bodies: &mut HashMap<FunctionId, Deferred<'a>>,
    ) -> Result<()> {
        let mut waiting = vec![id];
        while let Some(id) = waiting.pop() {
            let Some(Deferred { name, parameters, tokens, .. }) = bodies.remove(&id) else {
                continue;
            };
            self.aside(tokens, |parser| parser.function_body(id, name, &parameters))?;
            let Some(body) = self.check.module[id].body else { continue };
            body.visit_with(Features::CALL, &mut |expr| {
                if let ExprKind::Call(Callee::Function(callee), _) = expr.kind {
                    waiting.push(callee);
                }
            });
        }
        Ok(())
    }
}

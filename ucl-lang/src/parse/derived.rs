//! Reads the helpers that stand for built-ins, in the middle of the user's source.

use std::mem::replace;

use super::Parser;
use crate::check::{Derived, Helper};
use crate::error::Result;
use crate::lex::{Lexer, Place, Token, TokenKind};
use crate::tree::{Callee, Expr, FunctionId};

impl<'a> Parser<'a, '_> {
    /// A call of the built-in whose `name` stands at `place`.
    pub(super) fn call_builtin(
        &mut self,
        name: &'a str,
        arguments: Vec<&'a Expr<'a>>,
        place: Place,
    ) -> Result<&'a Expr<'a>> {
        let Helper { text, arguments, result } = match self.check.derive(name, &arguments, place)? {
            None => return self.check.call(Callee::Builtin(name), arguments, place),
            Some(Derived::Value(value)) => return Ok(value),
            Some(Derived::Helper(helper)) => helper,
        };
        let key = (text, place.file, place.line);
        let id = match self.check.helpers.made.get(&key) {
            Some(&id) => id,
            None => self.define_helper(name, &key.0, place)?,
        };
        self.check.helpers.made.insert(key, id);
        let (callee, mut converted) = (Callee::Function(id), Vec::new());
        for argument in arguments {
            converted.push(self.check.argument(callee, converted.len(), argument)?);
        }
        let call = self.check.call(callee, converted, place)?;
        Ok(result.map_or(call, |result| self.check.build().convert(call, result)))
    }

    fn define_helper(&mut self, name: &'a str, text: &str, place: Place) -> Result<FunctionId> {
        let (arena, spelling) =
            (self.check.module.arena, self.check.module.fresh_name("call", name));
        let mut lexer =
            Lexer::new(arena.alloc_str(&text.replace("$N", spelling)), Vec::new(), place);
        let mut tokens = Vec::new();
        while !lexer.is_done() {
            tokens.extend(lexer.line()?.into_iter().map(|token| Token { place, ..token }));
        }
        tokens.push(Token::new(TokenKind::End, "", place));
        let id = FunctionId(self.check.module.functions.len());
        let outer = replace(&mut self.tokens, arena.alloc_slice_copy(&tokens));
        let position = (replace(&mut self.index, 0), self.operators, self.check.place);
        let suspended = self.check.suspend();
        let defined = self.declaration(&mut Vec::new());
        self.check.resume(suspended);
        (self.tokens, (self.index, self.operators, self.check.place)) = (outer, position);
        defined?;
        let helper = &mut self.check.module[id];
        (helper.name, helper.spelling, helper.is_static) = (name, spelling, true);
        Ok(id)
    }
}

//! Reads the helpers that stand for built-ins, in the middle of the user's source.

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
        let (call, result) = match self.check.derive(name, &arguments, place)? {
            None => (self.check.call(Callee::Builtin(name), arguments, place)?, None),
            Some(Derived::Value(value)) => (value, None),
            Some(Derived::Other(name, arguments, result)) => {
                (self.call_builtin(name, arguments, place)?, result)
            }
            Some(Derived::Helper(Helper { text, arguments, result })) => {
                (self.call_helper(name, text, arguments, place)?, result)
            }
        };
        let build = self.check.build();
        Ok(match result.and_then(|result| result.vector()) {
            Some((scalar, _)) => build.with_lanes(call, scalar),
            None => result.map_or(call, |result| build.convert(call, result)),
        })
    }

    fn call_helper(
        &mut self,
        name: &'a str,
        text: String,
        arguments: Vec<&'a Expr<'a>>,
        place: Place,
    ) -> Result<&'a Expr<'a>> {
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
        self.check.call(callee, converted, place)
    }

    /// Reads `text` with none of the user's names in sight, as if it all stood at `place`.
    pub(super) fn in_helper<T>(
        &mut self,
        text: &'a str,
        place: Place,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (mut lexer, mut tokens) = (Lexer::new(text, Vec::new(), place), Vec::new());
        while !lexer.is_done() {
            tokens.extend(lexer.line()?.into_iter().map(|token| Token { place, ..token }));
        }
        tokens.push(Token::new(TokenKind::End, "", place));
        let (tokens, suspended) =
            (self.check.module.arena.alloc_slice_copy(&tokens), self.check.suspend());
        let result = self.aside(tokens, parse);
        self.check.resume(suspended);
        result
    }

    fn define_helper(&mut self, name: &'a str, text: &str, place: Place) -> Result<FunctionId> {
        let spelling = self.check.module.fresh_name("call", name);
        let text = self.check.module.arena.alloc_str(&text.replace("$N", spelling));
        let id = FunctionId(self.check.module.functions.len());
        self.in_helper(text, place, |parser| parser.declaration(&mut Vec::new()))?;
        let helper = &mut self.check.module[id];
        (helper.name, helper.spelling, helper.is_static) = (name, spelling, true);
        Ok(id)
    }
}

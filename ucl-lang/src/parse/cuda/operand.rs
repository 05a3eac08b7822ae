//! Reads an operand of CUDA that starts with a name: a cast, a position, or a call.

use super::textures;
use crate::check::Candidate;
use crate::constant::Value;
use crate::error::Result;
use crate::lex::{self, Token};
use crate::parse::Parser;
use crate::parse::declarator::Declarator;
use crate::tree::{Callee, Expr};
use crate::{Scalar, builtins, library};

impl<'a> Parser<'a, '_> {
    pub(in crate::parse) fn cuda_operand(&mut self) -> Result<&'a Expr<'a>> {
        let name = self.bump();
        if self.check.look_up(name).is_some() {
            return self.check.value_named(name);
        }
        self.check.check_readable(name.text)?;
        let axis =
            ["x", "y", "z"].iter().position(|it| self.peek() == "." && self.ahead(1).text == *it);
        if let Some(position) = self.check.position(name.text, axis) {
            self.index += if axis.is_some() { 2 } else { 0 };
            return Ok(position);
        } else if let Some(lanes) = self.check.lanes_named(name.text) {
            return Ok(lanes);
        }
        if let Some(function) = textures::Function::named(name.text)
            && self.check.own_functions(name.text).is_empty()
        {
            return self.texel_call(name, function);
        }
        match (name.text, self.peek()) {
            ("static_cast" | "reinterpret_cast" | "const_cast", "<") => self.named_cast(name.text),
            (text, "(") if !self.check.own_functions(text).is_empty() => {
                self.cuda_call(name, Vec::new())
            }
            ("assert", "(") => {
                let first = self.index + 1;
                let test = self.bracketed(Self::expression)?;
                let text = lex::spell(&self.tokens[first..self.index - 1]);
                self.check.place = name.place;
                self.check.assertion(test, &format!("the assertion `{text}`"))
            }
            ("__trap" | "__brkpt", "(") => {
                self.bracketed(|_| Ok(()))?;
                self.check.assertion(self.check.build().int(0), &format!("at `{}()`", name.text))
            }
            ("clock" | "clock64", "(") if self.check.has_clock() => {
                self.bracketed(|_| Ok(()))?;
                let build = self.check.build();
                let ticks = build.builtin(library::CLOCK, &[], Scalar::I64);
                let kept = if name.text == "clock" { Scalar::U32 } else { Scalar::I64 };
                Ok(build.convert(build.convert(ticks, kept), Scalar::I64))
            }
            ("offsetof", "(") => self.bracketed(Self::offset),
            // These only tell the caches what to expect.
            ("__ldg" | "__ldca" | "__ldcg" | "__ldcs" | "__ldlu" | "__ldcv", "(") => {
                let pointer = self.bracketed(Self::assignment)?;
                self.check.dereference(pointer)
            }
            (text, "(") if text == "printf" || self.check.is_builtin_here(text) => {
                self.call(Callee::Builtin(text))
            }
            (_, "(") => self.cuda_call(name, Vec::new()),
            _ => self.check.value_named(name),
        }
    }

    fn named_cast(&mut self, keyword: &str) -> Result<&'a Expr<'a>> {
        self.expect("<")?;
        let ty = self.type_name()?;
        self.expect(">")?;
        let operand = self.bracketed(Self::expression)?;
        match ty.target().filter(|_| ty.is_reference && keyword == "static_cast") {
            Some(target) if !target.same_as(&operand.ty) => self.check.cast(operand, target),
            _ => self.check.cast(operand, &ty),
        }
    }

    /// Reads the arguments of `offsetof`.
    fn offset(&mut self) -> Result<&'a Expr<'a>> {
        let (mut ty, mut offset, mut separator) = (self.type_name()?, 0, ",");
        while self.eat(separator) {
            let name = self.name()?.text;
            for (_, field) in self.check.fields_to(&ty, name)? {
                (ty, offset) = (field.ty, offset + field.offset);
            }
            separator = ".";
        }
        Ok(self.check.build().literal(Value::Integer(offset.into()), Scalar::U64))
    }

    /// Reads what follows `group.`, for a cooperative group of the type `kind`.
    pub(in crate::parse) fn method(
        &mut self,
        group: &'a Expr<'a>,
        kind: &str,
        name: Token<'a>,
    ) -> Result<&'a Expr<'a>> {
        let text = &*self.check.module.arena.alloc_str(&format!("__ucl_group_{}", name.text));
        if !builtins::cuda::has(text) || (kind, name.text) == ("grid_group", "sync") {
            return Err(self.error(format!("`{kind}` has no `{}` when it is read as C", name.text)));
        }
        self.cuda_call(Token { text, ..name }, vec![group])
    }

    /// Reads the brackets of a call, whose `first` arguments stood before them.
    fn cuda_call(&mut self, name: Token<'a>, first: Vec<&'a Expr<'a>>) -> Result<&'a Expr<'a>> {
        let texts = self.check.library_texts(name.text);
        if texts.is_empty() && self.check.own_functions(name.text).is_empty() {
            return Err(self.error(self.check.unknown_to_cuda(name.text)));
        }
        let arguments = self.cuda_arguments(first)?;
        let mut library = Vec::new();
        for text in texts {
            // One that names a type which the device lacks is no choice.
            let parameters =
                self.in_helper(text, name.place, Self::head).ok().and_then(|it| it.parameters);
            let types = parameters
                .map(|all| Vec::from_iter(all.iter().map(|it| (it.ty, it.default.is_some()))));
            library.push((text, types.and_then(|types| self.check.cost(&arguments, &types))));
        }
        match self.check.choose_in_cuda(name, &arguments, &library)? {
            Candidate::Own(id) => self.check.cuda_call(id, arguments, name.place),
            Candidate::Library(text) => self.library_call(name, text, arguments),
        }
    }

    /// A call of the function that `text` defines.
    pub(super) fn library_call(
        &mut self,
        name: Token<'a>,
        text: &'a str,
        arguments: Vec<&'a Expr<'a>>,
    ) -> Result<&'a Expr<'a>> {
        // Each call has its own copy, so that a barrier or a bad access in it has the call's line.
        let id = self.in_helper(text, name.place, |parser| {
            let Declarator { name: own, declared, parameters } = parser.head()?;
            let (own, parameters) = (own.unwrap_or(name), parameters.unwrap_or_default());
            let id = parser.check.declare_function(own, &declared, &parameters)?;
            parser.function_body(id, own, &parameters).map(|()| id)
        })?;
        let call = self.check.cuda_call(id, arguments, name.place)?;
        Ok(self.check.in_place(call).unwrap_or(call))
    }

    pub(super) fn cuda_arguments(
        &mut self,
        mut arguments: Vec<&'a Expr<'a>>,
    ) -> Result<Vec<&'a Expr<'a>>> {
        let given = arguments.len();
        self.expect("(")?;
        while !self.eat(")") {
            if arguments.len() > given && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.assignment()?);
        }
        Ok(arguments)
    }

    fn head(&mut self) -> Result<Declarator<'a>> {
        let specifiers = self.specifiers()?;
        self.declarator(&specifiers)
    }
}

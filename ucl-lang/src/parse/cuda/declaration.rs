//! Reads CUDA's qualifiers, and C++'s ways to give a variable its type and first value.

use crate::check::{Attributes, Declared};
use crate::error::Result;
use crate::lex::Token;
use crate::parse::Parser;
use crate::tree::{Expr, Initializer, Stmt};
use crate::types::{Space, Type};
use crate::{Scalar, limits};

impl<'a> Parser<'a, '_> {
    /// Reads a word that [`crate::names::cuda_specifier`] calls an attribute, unless it is GCC's.
    pub(in crate::parse) fn cuda_attribute(&mut self, found: &mut Attributes) -> Result<bool> {
        if self.peek().starts_with("__attribute") {
            return Ok(false);
        }
        match self.bump().text {
            "__shared__" => found.memory = Some(Space::Local),
            "__device__" | "__constant__" | "__managed__" => {
                _ = found.memory.get_or_insert(Space::Global)
            }
            "__noinline__" => found.inlining = Some("noinline"),
            "__launch_bounds__" => {
                let items = self.nested(Self::first_number)?;
                found.most_items = u32::try_from(items).ok().filter(|&items| items > 0);
            }
            "__maxnreg__" => _ = self.nested(Self::first_number)?,
            "__align__" | "__builtin_align__" | "alignas" => {
                let bytes = match self.starts_type(self.ahead(1)) {
                    true => self.nested(|it| it.bracketed(Self::type_name))?.align().into(),
                    false => self.nested(Self::first_number)?,
                };
                let limit = limits::ALIGNMENT;
                let bytes =
                    u64::try_from(bytes).ok().filter(|it| it.is_power_of_two() && *it <= limit);
                let refuse =
                    || self.error(format!("an alignment must be a power of two up to {limit}"));
                found.aligned = found.aligned.max(bytes.ok_or_else(refuse)? as u16);
            }
            _ => {}
        }
        Ok(true)
    }

    /// Reads numbers in brackets, of which the later ones are only hints.
    fn first_number(&mut self) -> Result<i128> {
        self.bracketed(|parser| {
            let first = parser.integer_constant("this argument")?;
            while parser.eat(",") {
                parser.integer_constant("this argument")?;
            }
            Ok(first)
        })
    }

    /// Whether the `(` after a declarator's name holds a first value, and not parameters.
    pub(in crate::parse) fn at_first_value(&self) -> bool {
        let next = self.ahead(1);
        self.check.is_cuda()
            && self.check.returns().is_some()
            && next.text != ")"
            && !self.starts_type(next)
    }

    pub(in crate::parse) fn cuda_variable(
        &mut self,
        name: Token<'a>,
        declared: &Declared<'a>,
    ) -> Result<Option<Stmt<'a>>> {
        let is_bracketed = self.peek() == "(";
        let has_initializer = self.eat("=") || is_bracketed || self.peek() == "{";
        let (mut declared, mut value) = (*declared, None);
        let is_private = declared.attributes.memory.is_none() && self.check.returns().is_some();
        if self.check.is_dim3(&declared.ty) && (is_bracketed || is_private && !has_initializer) {
            value = Some(self.sizes(declared.ty)?);
        } else if is_bracketed {
            value = Some(self.bracketed(Self::assignment)?);
        }
        if declared.ty.base().is_unknown() {
            let given = value.map_or_else(|| self.assignment(), Ok)?;
            (declared.ty, value) = (self.check.deduced(declared.ty, given)?, Some(given));
        }
        let Some(id) = self.check.declare_variable(name, &declared, has_initializer)? else {
            return Ok(None);
        };
        let initializer = match value {
            Some(value) => Some(self.check.initial_value(value, &declared.ty)?),
            None => has_initializer.then(|| self.initializer(declared.ty)).transpose()?,
        };
        if declared.attributes.memory != Some(Space::Local) {
            self.check.require_no_hidden_dim3(&declared.ty, initializer)?;
        }
        self.check.define_variable(id, initializer)
    }

    /// Reads the brackets of a `dim3`'s constructor, if they come next.
    pub(in crate::parse) fn sizes(&mut self, ty: Type<'a>) -> Result<&'a Expr<'a>> {
        let sizes = if self.peek() == "(" { self.cuda_arguments(Vec::new())? } else { Vec::new() };
        self.check.dim3_of(&sizes, ty)
    }

    /// Reads the `{}` that gives a number or a pointer zero, if that comes next.
    pub(in crate::parse) fn cuda_braces(
        &mut self,
        ty: Type<'a>,
    ) -> Result<Option<Initializer<'a>>> {
        let is_empty = self.peek() == "{" && self.ahead(1).text == "}";
        if !self.check.is_cuda() || !is_empty || ty.is_aggregate() {
            return Ok(None);
        }
        self.index += 2;
        self.check.initial_value(self.check.build().int(0), &ty).map(Some)
    }

    /// Reads a value for an object of the type `ty`, which in C++ may be a list in braces.
    pub(in crate::parse) fn value_for(&mut self, ty: Type<'a>) -> Result<&'a Expr<'a>> {
        if !self.check.is_cuda() || self.peek() != "{" {
            return self.assignment();
        }
        let initializer = self.initializer(ty.value())?;
        match initializer {
            Initializer::Value(value) => self.check.cast(value, &ty),
            _ => self.check.compound_literal(ty.value(), initializer),
        }
    }

    /// Reads the `: type` of an enum, if it has one.
    pub(in crate::parse) fn enum_base(&mut self) -> Result<Option<Scalar>> {
        if !self.check.is_cuda() || !self.eat(":") {
            return Ok(None);
        }
        let ty = self.specifiers()?.ty;
        let scalar = ty.scalar().filter(|_| ty.is_integer());
        scalar.map(Some).ok_or_else(|| self.error("an enum's type must be an integer"))
    }
}

//! Types literals, and finds what a name stands for in an expression.

use super::scope::Meaning;
use super::{Checker, gnu};
use crate::error::Result;
use crate::input::FP64;
use crate::lex::Token;
use crate::options::SINGLE_CONSTANTS;
use crate::tree::{Callee, Expr, ExprKind, Variable};
use crate::types::{Qualifiers, Space, Type};
use crate::{Error, Scalar, builtins, library, literal, names};

impl<'a> Checker<'a, '_> {
    /// The type of `1.5`.
    pub(super) fn unsuffixed(&self) -> Scalar {
        let is_single =
            self.options.has(SINGLE_CONSTANTS) || !(self.target.has(FP64) || self.is_cuda());
        if is_single { Scalar::F32 } else { Scalar::F64 }
    }

    pub fn number(&self, text: &str) -> Result<&'a Expr<'a>> {
        let (value, scalar) =
            literal::number(text, self.unsuffixed()).map_err(|why| self.error(why))?;
        self.check_offered(&scalar.into())?;
        Ok(self.build().literal(value, scalar))
    }

    pub fn string(&self, bytes: &[u8]) -> Result<&'a Expr<'a>> {
        let qualifiers = Qualifiers { space: Space::Constant, ..Qualifiers::default() };
        let byte = Type { qualifiers, ..Scalar::I8.into() };
        let ty = self.array_of(byte, Some(bytes.len() as u64 + 1))?;
        Ok(self.build().node(ExprKind::String(self.module.arena.alloc_slice_copy(bytes)), ty))
    }

    /// The value that `name` stands for.
    pub fn value_named(&self, name: Token<'a>) -> Result<&'a Expr<'a>> {
        let (text, build) = (name.text, self.build());
        match self.look_up(name) {
            Some(Meaning::Variable(id)) => Ok(match self.module[id] {
                // A constant moves out of its function, and so away from that function's variables.
                Variable { ty, value: Some(value), .. }
                    if self.in_constant && ty.qualifiers.space != Space::Constant =>
                {
                    build.literal(value, ty.value())
                }
                ref variable => self.referred(build.variable(id, variable)),
            }),
            Some(Meaning::Enumerator(value, scalar)) => Ok(build.literal(value, scalar)),
            Some(Meaning::Function(_)) => Err(self.error(format!("`{text}` can only be called"))),
            Some(Meaning::Typedef(_)) => {
                Err(self.error(format!("`{text}` is a type, not a value")))
            }
            None if self.is_cuda() => {
                self.cuda_value(text)?.map_or_else(|| self.predefined(text), Ok)
            }
            None => self.predefined(text),
        }
    }

    /// A name that the user has not declared, and so may be OpenCL's or Geryon's.
    pub(super) fn predefined(&self, name: &'a str) -> Result<&'a Expr<'a>> {
        let build = self.build();
        // An image that a kernel both writes and reads lies in global memory on every backend.
        let name = if name == "CLK_IMAGE_MEM_FENCE" { "CLK_GLOBAL_MEM_FENCE" } else { name };
        if let Some((value, scalar)) = library::constant(name) {
            if scalar.is_float() {
                return Ok(build.literal(value, scalar));
            }
            let named = build.describe(ExprKind::Named(name), scalar.into());
            Ok(build.arena.alloc(Expr { value: Some(value), ..named }))
        } else if let Some((function, axis)) = library::geryon_call(name) {
            let axis = build.int(axis as i128);
            Ok(build.call(Callee::Builtin(function), &[axis], Scalar::U64))
        } else if let Some(value) = builtins::derived::enumerator(name) {
            Ok(build.int(value))
        } else if name == library::MEM_THREADS {
            Ok(build.literal(library::mem_threads(self.target), Scalar::I32))
        } else if let Some(body) =
            self.body.as_ref().filter(|_| matches!(name, "__func__" | "__FUNCTION__"))
        {
            self.string(self.module[body.function].name.as_bytes())
        } else if self.is_opencl() && name.starts_with("CLK_") {
            // What an extension of the device adds is for its compiler to judge.
            Ok(build.node(ExprKind::Named(name), Type::UNKNOWN))
        } else {
            Err(self.undeclared(name))
        }
    }

    /// The function that `name` stands for before a `(`, or `None` if it is a value.
    pub fn callee_named(&self, name: Token<'a>) -> Result<Option<Callee<'a>>> {
        let text = name.text;
        if let Some(meaning) = self.look_up(name) {
            let Meaning::Function(id) = meaning else { return Ok(None) };
            Ok(Some(Callee::Function(id)))
        } else if let Some(reason) = builtins::refusal(text) {
            Err(self.error(format!("`{text}` is not supported: {reason}")))
        } else if Type::named(text).is_some() {
            Err(self.undeclared(text))
        } else if builtins::is_function(text)
            || self.asks_for_space(text)
            || gnu::named(text).is_some()
            || (self.helpers.is_open && text.starts_with("ucl_"))
        {
            Ok(Some(Callee::Builtin(text)))
        } else {
            let is_foreign = self.is_opencl() && names::advice(text).is_empty();
            Ok(is_foreign.then_some(Callee::Foreign(text)))
        }
    }

    fn undeclared(&self, name: &str) -> Error {
        self.error(match Type::named(name) {
            Some(_) => {
                format!("`{name}` is a type, not a value; a cast is written `({name})(...)`")
            }
            None => format!("`{name}` is not declared{}", names::advice(name)),
        })
    }
}

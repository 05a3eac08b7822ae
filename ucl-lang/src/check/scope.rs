//! What each name means where it is used.

use std::collections::HashMap;

use super::Checker;
use crate::constant::Value;
use crate::error::Result;
use crate::lex::Token;
use crate::tree::{FunctionId, VariableId};
use crate::types::Type;
use crate::{Scalar, names};

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub names: HashMap<&'a str, Meaning<'a>>,
    /// Structs, unions and enums.
    pub tags: HashMap<&'a str, Type<'a>>,
    /// Whether `FP_CONTRACT` is on around it.
    outer_contracts: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning<'a> {
    Variable(VariableId),
    Typedef(Type<'a>),
    Enumerator(Value, Scalar),
    Function(FunctionId),
}

impl<'a> Checker<'a, '_> {
    pub fn open_scope(&mut self) {
        self.scopes.push(Scope { outer_contracts: self.contracts, ..Scope::default() });
    }

    pub fn close_scope(&mut self) {
        self.contracts = self.scopes.pop().is_none_or(|scope| scope.outer_contracts);
    }

    pub(super) fn scope(&mut self) -> &mut Scope<'a> {
        let innermost = self.scopes.len() - 1;
        &mut self.scopes[innermost]
    }

    pub fn at_file_scope(&self) -> bool {
        self.scopes.len() == 1
    }

    pub fn look_up(&self, name: Token<'_>) -> Option<Meaning<'a>> {
        let last = if name.is_qualified { 1 } else { self.scopes.len() };
        let seen = &self.scopes[usize::from(self.report.sights.hides(&name))..last];
        seen.iter().rev().find_map(|scope| scope.names.get(name.text)).copied()
    }

    /// The type that `name` stands for, if it is a typedef or predefined.
    pub fn type_named(&self, name: Token<'_>) -> Option<Type<'a>> {
        match self.look_up(name) {
            Some(Meaning::Typedef(ty)) => Some(ty),
            Some(_) => None,
            None if self.is_cuda() => self.cuda_type(name),
            None => Type::named(name.text),
        }
    }

    /// The type with this tag. One that `is_declared` here hides those of outer scopes.
    pub fn tagged(&self, tag: &str, is_declared: bool) -> Option<Type<'a>> {
        let reach = if is_declared { 1 } else { usize::MAX };
        self.scopes.iter().rev().take(reach).find_map(|scope| scope.tags.get(tag)).copied()
    }

    /// How the output spells a name of the user's.
    pub(super) fn spelling(&self, name: &'a str, at_file_scope: bool) -> &'a str {
        let new = if self.is_cuda() {
            self.cuda_spelling(name)
        } else {
            names::respelled(name, at_file_scope)
        };
        new.map_or(name, |new| self.module.arena.alloc_str(&new))
    }

    pub(super) fn declare(&mut self, name: Token<'a>, meaning: Meaning<'a>) -> Result<()> {
        match (self.scope().names.insert(name.text, meaning), meaning) {
            (None, _) => Ok(()),
            (Some(Meaning::Typedef(a)), Meaning::Typedef(b)) if a.same_as(&b) => Ok(()),
            (Some(Meaning::Function(a)), Meaning::Function(b)) if a == b => Ok(()),
            _ => Err(self.report.error(name.place, format!("`{}` is already declared", name.text))),
        }
    }
}

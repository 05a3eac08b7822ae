//! CUDA's variables and enums, and the types that `auto` and `decltype` stand for.

use crate::Scalar;
use crate::check::{Checker, Declared, Storage};
use crate::error::Result;
use crate::lex::Token;
use crate::tree::{Expr, ExprKind, Unary, VariableId};
use crate::types::{CppName, Kind, Qualifiers, Space, Type};

impl<'a> Checker<'a, '_> {
    /// A variable's declaration as OpenCL C would have it, in the space that its storage implies.
    pub(in crate::check) fn in_cuda_memory(
        &self,
        name: Token<'a>,
        declared: &Declared<'a>,
        has_initializer: bool,
    ) -> Result<Declared<'a>> {
        let Declared { mut ty, mut storage, attributes, .. } = *declared;
        let lasts = self.at_file_scope() || storage == Storage::Static;
        let refuse =
            |why: &str| Err(self.report.error(name.place, format!("`{}` {why}", name.text)));
        let space = match (attributes.memory, ty.kind) {
            _ if ty.is_reference && (lasts || !has_initializer) => {
                return refuse("is a reference, so it must be set as a function declares it");
            }
            (Some(Space::Local), _) if has_initializer => {
                return refuse("is `__shared__`, so it cannot have an initialiser");
            }
            (Some(Space::Local), Kind::Array(element, _)) if storage == Storage::Extern => {
                (ty, storage) = (Kind::Array(element, None).into(), Storage::None);
                Space::Local
            }
            (Some(Space::Local), _) if storage == Storage::Extern || ty.size().is_none() => {
                return refuse("must have a size, or be an `extern __shared__` array");
            }
            (Some(space), _) => {
                storage = if storage == Storage::Extern { storage } else { Storage::Static };
                space
            }
            (None, _) if lasts && ty.qualifiers.is_const => Space::Constant,
            (None, _) if self.at_file_scope() => {
                return refuse("is a variable of the host; make it `__device__` or `const`");
            }
            (None, _) => Space::Private,
        };
        let ty = self.qualified(ty, Qualifiers { space, ..Qualifiers::default() });
        Ok(Declared { ty, storage, ..*declared })
    }

    /// Takes a `__shared__` variable that is no kernel's own, or that a launch sizes.
    pub(in crate::check) fn define_shared(&mut self, id: VariableId) -> bool {
        let in_kernel = self.body.as_ref().is_some_and(|body| self.module[body.function].is_kernel);
        let (is_cuda, ty) = (self.is_cuda(), &mut self.module[id].ty);
        let is_static =
            is_cuda && ty.qualifiers.space == Space::Local && !(in_kernel && ty.size().is_some());
        if is_static {
            ty.aligned = ty.aligned.max(if let Kind::Array(..) = ty.kind { 16 } else { 0 });
            self.module.statics.push((id, None));
        }
        is_static
    }

    /// Puts namespaces before the names of the variables from the `first` static on.
    pub fn qualify_statics(&mut self, first: usize, prefix: &str) {
        for at in first..self.module.statics.len() {
            let id = self.module.statics[at].0;
            let name = format!("{prefix}{}", self.module[id].name);
            self.module[id].name = self.module.arena.alloc_str(&name);
        }
    }

    /// The type of an enum that is held in a `scalar`.
    pub(in crate::check) fn cuda_enum(&mut self, tag: Option<&'a str>, scalar: Scalar) -> Type<'a> {
        let cpp_name = CppName::of_enum(self.cuda.enums.len());
        self.cuda.enums.push(tag.unwrap_or("enum"));
        Type { cpp_name, ..scalar.into() }
    }

    /// An enum with no tag goes by its first typedef.
    pub(in crate::check) fn name_enum(&mut self, ty: &Type<'a>, name: &'a str) {
        let known = ty.cpp_name.enumeration().and_then(|index| self.cuda.enums.get_mut(index));
        known.into_iter().filter(|it| **it == "enum").for_each(|it| *it = name);
    }

    /// The type that a variable can have for a value or an object of the type `ty`.
    pub(in crate::check) fn declarable(&self, ty: Type<'a>, space: Space) -> Type<'a> {
        let mut ty = ty;
        ty.qualifiers.space = space;
        match &mut ty.kind {
            Kind::Array(inner, _) => {
                *inner = self.module.arena.alloc(self.declarable(**inner, space))
            }
            Kind::Pointer(inner) => {
                *inner = self.module.arena.alloc(self.declarable(**inner, Space::Generic));
            }
            _ => {}
        }
        ty
    }

    /// The type of a variable whose `pattern` has `auto` in it, and that is set to `value`.
    pub fn deduced(&self, pattern: Type<'a>, value: &Expr<'a>) -> Result<Type<'a>> {
        let is_truth = match value.kind {
            ExprKind::Binary(operator, ..) => operator.is_test(),
            kind => matches!(kind, ExprKind::Unary(Unary::Not, _)),
        };
        let own = if is_truth { Kind::Bool.into() } else { value.ty };
        let given = if pattern.is_reference { self.pointer_to(own) } else { own.value() };
        self.matched(pattern, self.declarable(given, Space::Private))
    }

    fn matched(&self, pattern: Type<'a>, given: Type<'a>) -> Result<Type<'a>> {
        match (pattern.kind, given.kind) {
            (Kind::Unknown(_), _) => Ok(self.qualified(given, pattern.qualifiers)),
            (Kind::Pointer(inner), Kind::Pointer(target)) => {
                let pointer = self.pointer_to(self.matched(*inner, *target)?);
                Ok(Type { kind: pointer.kind, depth: pointer.depth, ..pattern })
            }
            _ => Err(self.error(format!("`auto` cannot stand for a part of `{given}` here"))),
        }
    }
}

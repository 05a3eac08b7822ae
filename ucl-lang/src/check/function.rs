//! Declares and defines functions, and checks what a kernel can take.

use super::scope::Meaning;
use super::statement::Body;
use super::{Checker, Declared, Storage, block};
use crate::error::Result;
use crate::lex::{Place, Token};
use crate::limits;
use crate::tree::{Block, Expr, Function, FunctionId, Variable};
use crate::types::{Kind, Space, Type};

pub(crate) struct Parameter<'a> {
    name: Option<Token<'a>>,
    /// Its name or, if it has none, its first token.
    label: Token<'a>,
    pub ty: Type<'a>,
    /// What a call in C++ passes if it leaves this one out.
    pub default: Option<&'a Expr<'a>>,
}

impl<'a> Checker<'a, '_> {
    /// Declares a parameter that starts with the token `first`, for those after it to see.
    pub fn parameter(
        &mut self,
        first: Token<'a>,
        name: Option<Token<'a>>,
        mut ty: Type<'a>,
    ) -> Result<Parameter<'a>> {
        if let Kind::Array(element, _) = ty.kind {
            let is_restrict = ty.qualifiers.is_restrict;
            ty = self.declared_pointer(*element);
            ty.qualifiers.is_restrict = is_restrict;
        }
        if ty.qualifiers.space != Space::Private {
            return Err(self.error("a parameter has no address space; only what it points to has"));
        }
        if let Some(name) = name {
            self.add_variable(name, ty)?;
        }
        Ok(Parameter { name, label: name.unwrap_or(first), ty, default: None })
    }

    pub fn declare_function(
        &mut self,
        name: Token<'a>,
        declared: &Declared<'a>,
        parameters: &[Parameter<'a>],
    ) -> Result<FunctionId> {
        let (Token { text, place, .. }, returns) = (name, declared.ty.value());
        if self.is_cuda() {
            return self.declare_cuda_function(name, declared, parameters);
        } else if let Kind::Array(..) = declared.ty.kind {
            return Err(self.report.error(place, "a function cannot return an array"));
        } else if declared.ty.qualifiers.space != Space::Private {
            return Err(self.report.error(place, "a function's result has no address space"));
        } else if declared.is_kernel {
            self.check_kernel(declared, parameters, place)?;
        }
        let is_overloaded = (declared.attributes.overloadable && !declared.is_kernel)
            || self.overloads.contains_key(text);
        let first = self.functions.get(text).copied();
        if is_overloaded {
            self.overloads.entry(text).or_insert_with(|| first.into_iter().collect());
        }
        let earlier = if is_overloaded { self.overload_with(text, parameters)? } else { first };
        let id = earlier.unwrap_or_else(|| self.add_function(name, declared, parameters));
        let known = &self.module[id];
        let agrees = known.is_kernel == declared.is_kernel
            && known.returns.same_as(&returns)
            && self.has_parameters(id, parameters);
        if !agrees {
            let message = format!(
                "`{text}` differs from its earlier declaration; overloads differ in their \
                 parameters, and have `__attribute__((overloadable))`"
            );
            return Err(self.report.error(place, message));
        }
        let (known, new) = (&mut self.module[id], declared.attributes);
        known.required_block = new.required_block.or(known.required_block);
        known.required_sub_group = new.required_sub_group.or(known.required_sub_group);
        known.inlining = new.inlining.or(known.inlining);
        known.is_static |= declared.storage == Storage::Static;
        self.declare(name, Meaning::Function(first.unwrap_or(id)))?;
        Ok(id)
    }

    pub(super) fn has_parameters(&self, id: FunctionId, parameters: &[Parameter<'a>]) -> bool {
        let known = &self.module[id];
        known.parameters.len() == parameters.len()
            && self.module.parameters_of(known).zip(parameters).all(|(a, b)| a.ty.same_as(&b.ty))
    }

    pub(super) fn add_function(
        &mut self,
        name: Token<'a>,
        declared: &Declared<'a>,
        parameters: &[Parameter<'a>],
    ) -> FunctionId {
        let (id, place) = (FunctionId(self.module.functions.len()), name.place);
        let unnamed = |it: &Parameter<'a>| {
            let variable = Variable { name: "", spelling: "", ty: it.ty, place, value: None };
            self.module.add_variable(variable)
        };
        let parameters = parameters.iter().map(unnamed).collect();
        self.module.functions.push(Function {
            parameters,
            is_kernel: declared.is_kernel,
            ..Function::new(name.text, self.spelling(name.text, true), place, declared.ty.value())
        });
        self.functions.entry(name.text).or_insert(id);
        if let Some(overloads) = self.overloads.get_mut(name.text) {
            overloads.push(id);
            self.module[id].spelling = self.module.fresh_name("overload", name.text);
        }
        id
    }

    fn check_kernel(
        &self,
        declared: &Declared<'a>,
        parameters: &[Parameter<'a>],
        place: Place,
    ) -> Result<()> {
        if !declared.ty.is_void() {
            return Err(self.report.error(place, "a kernel must return `void`"));
        } else if declared.storage == Storage::Static {
            return Err(self.report.error(place, "a kernel cannot be `static`"));
        }
        for Parameter { label, ty, .. } in parameters {
            if let Err(why) = ty.parameter_kind() {
                let message = format!("a kernel cannot take `{}`: {why}", label.text);
                return Err(self.report.error(label.place, message));
            }
        }
        self.check_argument_bytes(parameters, place)
    }

    pub(super) fn check_argument_bytes(
        &self,
        parameters: &[Parameter<'a>],
        place: Place,
    ) -> Result<()> {
        // An image or a sampler counts as a pointer.
        let place_next = |end: u64, it: &Parameter<'a>| {
            end.next_multiple_of(it.ty.align()) + it.ty.size().unwrap_or(8)
        };
        let bytes = parameters.iter().fold(0, place_next);
        if bytes > limits::ARGUMENT_BYTES {
            let message = format!(
                "this kernel's arguments have {bytes} bytes, and the limit is {}; \
                 pass large data in a buffer",
                limits::ARGUMENT_BYTES
            );
            return Err(self.report.error(place, message));
        }
        Ok(())
    }

    /// Opens the scope of a function's body, which [`Self::end_function`] closes.
    pub fn begin_function(
        &mut self,
        id: FunctionId,
        name: Token<'a>,
        parameters: &[Parameter<'a>],
    ) -> Result<()> {
        if !self.at_file_scope() {
            return Err(
                self.error("a function cannot be defined inside another; is a `}` missing?")
            );
        } else if self.module[id].body.is_some() {
            return Err(self
                .report
                .error(name.place, format!("`{}` is already defined", name.text)));
        }
        self.open_scope();
        self.body = Some(Body::of(id));
        self.module[id].place = name.place;
        for (position, parameter) in parameters.iter().enumerate() {
            let Some(name) = parameter.name else {
                let unnamed = self.module[id].parameters[position];
                self.module[unnamed].spelling = self.module.fresh_name("unused", "");
                continue;
            };
            self.module[id].parameters[position] = self.add_variable(name, parameter.ty)?;
        }
        Ok(())
    }

    pub fn end_function(&mut self, block: Block<'a>) -> Result<()> {
        self.close_scope();
        let Some(body) = self.body.take() else { return Ok(()) };
        if let Some(label) = body.gotos.iter().find(|label| !body.labels.contains(label.text)) {
            let message = format!("this function has no label `{}`", label.text);
            return Err(self.report.error(label.place, message));
        }
        // They move to the function's start, where they must hide nothing.
        for id in self.module[body.function].local_variables.clone() {
            let name = self.module[id].name;
            if body.variable_names[name] > 1 || self.scope().names.contains_key(name) {
                self.module[id].spelling = self.module.fresh_name("local", name);
            }
        }
        let mut block = block::hoist(&mut self.module, block, &body.blocks);
        if !body.temporaries.is_empty() {
            block.statements =
                self.module.arena.alloc_slice_copy(&[&body.temporaries, block.statements].concat());
        }
        self.module[body.function].body = Some(block);
        Ok(())
    }
}

//! Declares variables, and places each where its address space says.

use super::scope::Meaning;
use super::{Checker, Declared, Storage};
use crate::error::Result;
use crate::lex::Token;
use crate::tree::{ExprKind, Initializer, Stmt, StmtKind, Variable, VariableId};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{limits, names};

impl<'a> Checker<'a, '_> {
    /// Declares a variable, which its own initialiser can see. [`Self::define_variable`] follows,
    /// unless this gives `None`.
    pub fn declare_variable(
        &mut self,
        name: Token<'a>,
        declared: &Declared<'a>,
        has_initializer: bool,
    ) -> Result<Option<VariableId>> {
        let declared = &match self.is_cuda() {
            true => self.in_cuda_memory(name, declared, has_initializer)?,
            false => *declared,
        };
        let mut ty = self.placed(declared);
        ty.aligned = ty.aligned.max(declared.attributes.aligned);
        if let Some(problem) = self.misplacement(&Declared { ty, ..*declared }, has_initializer) {
            return Err(self.report.error(name.place, problem));
        }
        self.in_constant =
            has_initializer && matches!(ty.qualifiers.space, Space::Constant | Space::Global);
        let is_extern = declared.storage == Storage::Extern && !has_initializer;
        if let Some(&Meaning::Variable(id)) = self.scope().names.get(name.text)
            && self.module[id].ty.value().same_as(&ty.value())
        {
            if is_extern {
                return Ok(None);
            } else if self.undefined.remove(&id) {
                self.module[id] = Variable { ty, place: name.place, ..self.module[id] };
                return Ok(Some(id));
            }
        }
        let id = self.add_variable(name, ty)?;
        if is_extern {
            self.undefined.insert(id);
            self.module.externs.push(id);
        }
        Ok((!is_extern).then_some(id))
    }

    /// The type of a variable, in the address space that its storage implies.
    fn placed(&self, &Declared { ty, storage, .. }: &Declared<'a>) -> Type<'a> {
        let lasts = self.at_file_scope() || storage == Storage::Static;
        if lasts && ty.qualifiers.space == Space::Private && !matches!(ty.kind, Kind::Opaque(_)) {
            return self.qualified(ty, Qualifiers { space: Space::Global, ..Default::default() });
        }
        ty
    }

    pub(super) fn add_variable(&mut self, name: Token<'a>, ty: Type<'a>) -> Result<VariableId> {
        let spelling = match ty.qualifiers.space {
            // In CUDA, `::` reaches it behind a variable of the same name.
            Space::Constant if !self.at_file_scope() || self.is_cuda() => {
                self.module.fresh_name("constant", name.text)
            }
            space => self.spelling(name.text, self.at_file_scope() || space == Space::Local),
        };
        let variable = Variable { name: name.text, spelling, ty, place: name.place, value: None };
        let id = self.module.add_variable(variable);
        if let Some(body) = &mut self.body {
            *body.variable_names.entry(name.text).or_default() += 1;
        }
        self.declare(name, Meaning::Variable(id))?;
        Ok(id)
    }

    /// Why such a variable cannot be declared here.
    fn misplacement(&self, declared: &Declared<'a>, has_initializer: bool) -> Option<&'static str> {
        let Declared { ty, storage, is_kernel, .. } = *declared;
        let in_kernel = self.body.as_ref().is_some_and(|body| self.module[body.function].is_kernel);
        let is_sampler =
            matches!(ty.kind, Kind::Opaque("sampler_t")) && ty.qualifiers.is_read_only();
        Some(match ty.qualifiers.space {
            _ if is_kernel => "only a function can be a kernel",
            Space::Local if self.is_cuda() => return None,
            space if self.at_file_scope() && (space == Space::Constant || is_sampler) => {
                return None;
            }
            _ if storage == Storage::Extern && !self.at_file_scope() => {
                "a variable in a function cannot be `extern`; declare it at program scope"
            }
            Space::Global if matches!(ty.kind, Kind::Opaque(_)) => {
                "an image, sampler or event cannot be `__global`"
            }
            Space::Global if self.at_file_scope() || storage == Storage::Static => return None,
            _ if self.at_file_scope() => {
                "a variable at program scope must be `__global` or `__constant`"
            }
            Space::Private if storage == Storage::Static && !is_sampler => {
                "an image or event cannot be `static`, and a sampler only if it is `const`"
            }
            Space::Private => return None,
            Space::Global => "a `__global` variable in a function must be `static`",
            Space::Local if !in_kernel => {
                "only a kernel can declare `__local` variables; pass a pointer to one"
            }
            Space::Local if has_initializer => {
                "a `__local` variable cannot have an initialiser; assign to it"
            }
            Space::Local | Space::Constant | Space::Generic => return None,
        })
    }

    /// Ends a variable's declaration, and gives its statement if it is private.
    pub fn define_variable(
        &mut self,
        id: VariableId,
        initializer: Option<Initializer<'a>>,
    ) -> Result<Option<Stmt<'a>>> {
        if self.define_shared(id) {
            return Ok(None);
        }
        let Variable { name, mut ty, place, .. } = self.module[id];
        if let Some(initializer) = initializer {
            ty = self.completed(ty, initializer)?;
        }
        if !matches!(ty.kind, Kind::Opaque(_) | Kind::Unknown(_)) && self.size_of(&ty)? == 0 {
            return Err(self.error("only an array in a struct or union can have 0 elements"));
        }
        let is_fixed = ty.qualifiers.is_read_only() && !ty.qualifiers.is_volatile;
        if let Some(Initializer::Value(value)) = initializer {
            self.module[id].value = value.value.filter(|_| is_fixed && ty.scalar().is_some());
        }
        let is_local = ty.qualifiers.space == Space::Local;
        if is_local && matches!(ty.kind, Kind::Array(..)) {
            // Kernels often read such an array as vectors.
            ty.aligned = ty.aligned.max(16);
        }
        self.module[id].ty = ty;
        self.in_constant = false;
        if ty.qualifiers.space == Space::Global {
            self.define_global(id, initializer)?;
        } else if self.at_file_scope() || ty.qualifiers.space == Space::Constant {
            let missing = || format!("`{name}` needs an initialiser{}", names::advice(name));
            let initializer = initializer.ok_or_else(|| self.error(missing()))?;
            self.module.constants.push((id, initializer));
        } else if let Some(body) = self.body.as_ref().filter(|_| is_local) {
            self.module[body.function].local_variables.push(id);
        } else {
            return Ok(Some(self.module.at(place).statement(StmtKind::Declare(id, initializer))));
        }
        Ok(None)
    }

    fn define_global(
        &mut self,
        id: VariableId,
        initializer: Option<Initializer<'a>>,
    ) -> Result<()> {
        let Variable { name, ty, .. } = self.module[id];
        if ty.align() > limits::BUFFER_ALIGNMENT {
            let limit = limits::BUFFER_ALIGNMENT;
            let message = format!("`{name}` can have an alignment of at most {limit}");
            return Err(self.error(message));
        }
        if let Some(body) = &self.body {
            let name = format!("{}::{name}", self.module[body.function].name);
            let count =
                self.static_names.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1);
            let name = if *count == 1 { name } else { format!("{name}::{count}") };
            self.module[id].name = self.module.arena.alloc_str(&name);
        }
        self.module.statics.push((id, initializer));
        Ok(())
    }

    /// Ends the program. An `extern` variable that it never defines has no place in it.
    pub fn end_program(&mut self) -> Result<()> {
        let mut missing = None;
        if !self.undefined.is_empty() {
            for body in self.module.functions.iter().filter_map(|function| function.body) {
                body.visit_expressions(&mut |expr| match expr.kind {
                    ExprKind::Variable(id) if self.undefined.contains(&id) => {
                        missing.get_or_insert((expr.place, self.module[id].name));
                    }
                    _ => {}
                });
            }
        }
        if let Some((place, name)) = missing {
            return Err(self
                .report
                .error(place, format!("`{name}` is declared but never defined")));
        }
        let mut externs = std::mem::take(&mut self.module.externs);
        externs.retain(|&id| self.module[id].ty.qualifiers.space != Space::Global);
        self.module.externs = externs;
        Ok(())
    }
}

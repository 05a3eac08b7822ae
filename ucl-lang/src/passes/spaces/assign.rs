//! Writes a copy of each function for each combination of spaces that it is called with.

use std::collections::HashMap;
use std::mem::take;

use bumpalo::Bump;

use super::infer::{Chain, Facts, KNOWN, Slot};
use super::is_generic;
use crate::error::Result;
use crate::lex::Place;
use crate::passes::uses;
use crate::report::Report;
use crate::tree::{Binary, Builder, Callee, Expr, ExprKind, Function, FunctionId, Module, Rewrite};
use crate::tree::{Stmt, StmtKind, Variable, VariableId};
use crate::types::{Field, Kind, Layout, Space, Type};
use crate::{library, limits};

pub(super) fn spaces<'a>(module: &mut Module<'a>, facts: Facts<'a>, report: &Report) -> Result<()> {
    let originals = module.functions.clone();
    module.functions.iter_mut().for_each(|function| function.body = None);
    let mut pass = Assign {
        module,
        facts,
        is_placed: vec![false; originals.len()],
        originals,
        copies: HashMap::new(),
        waiting: Vec::new(),
        given: HashMap::new(),
        twins: HashMap::new(),
        copied_nodes: 0,
        refusal: None,
    };
    pass.program();
    while let (Some((original, spaces, copy)), None) = (pass.waiting.pop(), &pass.refusal) {
        pass.function(original, &spaces, copy);
    }
    pass.refusal.map_or(Ok(()), |(place, message)| Err(report.error(place, message)))
}

struct Assign<'a, 'm> {
    module: &'m mut Module<'a>,
    facts: Facts<'a>,
    originals: Vec<Function<'a>>,
    /// Whether a copy has taken each original's place.
    is_placed: Vec<bool>,
    copies: HashMap<(FunctionId, Vec<Space>), FunctionId>,
    waiting: Vec<(FunctionId, Vec<Space>, FunctionId)>,
    /// What the current copy's caller says of its slots.
    given: HashMap<Slot, Space>,
    /// Its variables, by the original's.
    twins: HashMap<VariableId, VariableId>,
    copied_nodes: usize,
    refusal: Option<(Place, String)>,
}

impl<'a> Assign<'a, '_> {
    fn program(&mut self) {
        for record in self.module.complete_records.clone() {
            let Some(layout) = record.layout.get() else { continue };
            let (arena, mut fields) = (self.arena(), layout.fields.to_vec());
            for (index, Field { ty, .. }) in fields.iter_mut().enumerate() {
                *ty = self.settled(*ty, self.facts.fields.get(&(record.id, index)).cloned());
            }
            record.layout.set(Some(Layout { fields: arena.alloc_slice_copy(&fields), ..layout }));
        }
        for (id, _) in Vec::from_iter(self.module.program_variables()) {
            self.module[id].ty = self.variable_type(id);
        }
        let (mut constants, mut statics) =
            (take(&mut self.module.constants), take(&mut self.module.statics));
        let given = statics.iter_mut().filter_map(|it| it.1.as_mut());
        for initializer in constants.iter_mut().map(|it| &mut it.1).chain(given) {
            *initializer = self.initializer(*initializer);
        }
        (self.module.constants, self.module.statics) = (constants, statics);
        for id in (0..self.originals.len()).map(FunctionId) {
            if let (true, Some(slots)) = (self.originals[id.0].is_kernel, self.signature(id)) {
                self.copy(id, &slots);
            }
        }
    }

    fn signature(&self, id: FunctionId) -> Option<Chain> {
        Some(self.facts.signatures.get(&id)?.concat())
    }

    /// The copy of a function for a caller that has these `slots` for its signature.
    fn copy(&mut self, original: FunctionId, slots: &[Slot]) -> FunctionId {
        let key = (original, Vec::from_iter(slots.iter().map(|&slot| self.space(slot))));
        if let Some(&copy) = self.copies.get(&key) {
            return copy;
        }
        let mut copy = original;
        if std::mem::replace(&mut self.is_placed[original.0], true) {
            let Function { name, place, body, .. } = self.originals[original.0];
            self.copied_nodes += 1 + body.map_or(0, |body| uses::weight(body.statements));
            if self.copied_nodes > limits::COPIED_NODES {
                let message = format!(
                    "with those of `{name}`, the copies of functions for other address spaces \
                     exceed the limit of {} operations",
                    limits::COPIED_NODES
                );
                self.refusal.get_or_insert((place, message));
                return original;
            }
            let spelling = self.module.fresh_name("copy", name);
            self.module.functions.push(Function { spelling, ..self.originals[original.0].clone() });
            copy = FunctionId(self.module.functions.len() - 1);
        }
        self.waiting.push((original, key.1.clone(), copy));
        self.copies.insert(key, copy);
        copy
    }

    fn function(&mut self, id: FunctionId, spaces: &[Space], copy: FunctionId) {
        let (original, slots) =
            (self.originals[id.0].clone(), self.signature(id).unwrap_or_default());
        self.given = slots.iter().map(|&slot| self.facts.root(slot)).zip(spaces.to_vec()).collect();
        self.twins.clear();
        let [parameters, local_variables] = [&original.parameters, &original.local_variables]
            .map(|all| all.iter().map(|&id| self.twin(id)).collect());
        self.module[copy] = Function {
            spelling: self.module[copy].spelling,
            returns: self.settled(original.returns, Some(slots)),
            body: original.body.map(|body| self.block(body)),
            parameters,
            local_variables,
            ..original
        };
    }

    fn twin(&mut self, id: VariableId) -> VariableId {
        let variable = Variable { ty: self.variable_type(id), ..self.module[id] };
        let twin = self.module.add_variable(variable);
        self.twins.insert(id, twin);
        twin
    }

    fn variable_type(&mut self, id: VariableId) -> Type<'a> {
        self.settled(self.module[id].ty, self.facts.variables.get(&id).cloned())
    }

    /// A pointer that nothing decides about is only ever null.
    fn space(&mut self, slot: Slot) -> Space {
        let root = self.facts.root(slot);
        KNOWN.get(root).or(self.given.get(&root)).copied().unwrap_or(Space::Global)
    }

    fn settled(&mut self, ty: Type<'a>, chain: Option<Chain>) -> Type<'a> {
        if is_generic(&ty) { self.placed(ty, &chain.unwrap_or_default()) } else { ty }
    }

    fn placed(&mut self, mut ty: Type<'a>, chain: &[Slot]) -> Type<'a> {
        if ty.qualifiers.space == Space::Generic {
            ty.qualifiers.space = chain.first().map_or(Space::Global, |&slot| self.space(slot));
        }
        let arena = self.arena();
        match &mut ty.kind {
            Kind::Array(element, _) => *element = arena.alloc(self.placed(**element, chain)),
            Kind::Pointer(target) => {
                *target = arena.alloc(self.placed(**target, chain.get(1..).unwrap_or_default()));
            }
            _ => {}
        }
        ty
    }

    /// What the checker could not refuse while the spaces were unknown.
    fn objection(&self, expr: &Expr<'a>) -> Option<(Place, String)> {
        let name = |space: Space| space.keyword().trim_start_matches('_');
        let is_constant = |it: &Expr<'_>| it.ty.qualifiers.space == Space::Constant;
        let message = match expr.kind {
            ExprKind::Convert(pointer) if expr.ty.is_pointer_sized => {
                let space = space_of(pointer).filter(|&space| space != Space::Global)?;
                let message = format!(
                    "this integer may be an address in global or in {} memory, and ucl must know \
                     which; pass the pointer itself",
                    name(space)
                );
                return Some((self.facts.made_up?, message));
            }
            ExprKind::Call(Callee::Builtin(callee), [pointer, ..])
                if callee.starts_with("atom") =>
            {
                let is_shared = |space: &Space| matches!(space, Space::Global | Space::Local);
                let space = space_of(pointer).filter(|space| !is_shared(space))?;
                format!("an atomic function cannot work on {} memory", name(space))
            }
            _ if uses::target(expr).is_some_and(is_constant) => "this changes a constant".into(),
            _ => return None,
        };
        Some((expr.place, message))
    }
}

impl<'a> Rewrite<'a> for Assign<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, key) = (self.module.at(expr.place), &raw const *expr);
        let new = self.operands(expr);
        let ty = self.settled(expr.ty, self.facts.expressions.get(&key).cloned());
        if self.refusal.is_none() {
            self.refusal = self.objection(new);
        }
        match new.kind {
            ExprKind::Variable(id) => {
                let id = self.twins.get(&id).copied().unwrap_or(id);
                build.variable(id, &self.module[id])
            }
            ExprKind::Call(Callee::Function(id), arguments) => {
                let slots = self.facts.calls.get(&key).cloned().unwrap_or_default();
                build.call(Callee::Function(self.copy(id, &slots)), arguments, ty)
            }
            ExprKind::Call(Callee::Builtin(name), &[pointer]) => {
                answer(build, name, pointer, ty).unwrap_or(new)
            }
            ExprKind::Binary(operator @ (Binary::Equal | Binary::NotEqual), left, right)
                if space_of(left) != space_of(right) && !ty.is_unknown() =>
            {
                let are_null = build.binary(Binary::BitAnd, build.not(left), build.not(right), ty);
                if operator == Binary::Equal { are_null } else { build.not(are_null) }
            }
            ExprKind::Convert(from) if ty.target().is_some() && !from.ty.is_unknown() => {
                build.convert(from, ty)
            }
            _ if is_generic(&expr.ty) => build
                .arena
                .alloc(Expr { is_constant: new.is_constant, ..build.describe(new.kind, ty) }),
            _ => new,
        }
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let kind = match statement.kind {
            StmtKind::Declare(id, initializer) => StmtKind::Declare(self.twin(id), initializer),
            same => same,
        };
        out.push(self.parts(&Stmt { kind, ..*statement }));
    }
}

fn space_of(pointer: &Expr<'_>) -> Option<Space> {
    Some(pointer.ty.target()?.qualifiers.space)
}

/// What stands for a call of `to_global` or its like, if `name` is one of those.
fn answer<'a>(
    build: Builder<'a>,
    name: &str,
    pointer: &'a Expr<'a>,
    ty: Type<'a>,
) -> Option<&'a Expr<'a>> {
    let space = space_of(pointer)?;
    let value = match name {
        _ if library::asked_space(name) == Some(space) => return Some(build.convert(pointer, ty)),
        _ if library::asked_space(name).is_some() => build.convert(build.int(0), ty),
        "get_fence" if space == Space::Local => {
            build.convert(build.named("CLK_LOCAL_MEM_FENCE"), ty)
        }
        "get_fence" => build.convert(build.named("CLK_GLOBAL_MEM_FENCE"), ty),
        _ => return None,
    };
    Some(build.node(ExprKind::Comma(build.convert(pointer, Type::VOID), value), ty))
}

//! Finds which generic pointers share a space, by unification.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::{is_generic, levels};
use crate::error::Result;
use crate::lex::Place;
use crate::report::Report;
use crate::tree::{Binary, Callee, Expr, ExprKind, Features, FunctionId, Initializer, Module};
use crate::tree::{StmtKind, VariableId};
use crate::types::{Kind, Space, Type};

/// Stands for a space. The first are [`KNOWN`], the next belong to the whole program, and the rest to
/// one function each. Of slots that agree, the lowest stands for all.
pub(super) type Slot = usize;

/// A slot for each of a type's [`levels`].
pub(super) type Chain = Vec<Slot>;

pub(super) const KNOWN: [Space; 4] = [Space::Private, Space::Global, Space::Local, Space::Constant];
const PRIVATE: Slot = Space::Private as Slot;
const GLOBAL: Slot = Space::Global as Slot;

#[derive(Default)]
pub(super) struct Facts<'a> {
    parents: Vec<Slot>,
    /// These three hold only what has a generic type.
    pub expressions: HashMap<*const Expr<'a>, Chain>,
    pub variables: HashMap<VariableId, Chain>,
    /// By the record's id and the field's index.
    pub fields: HashMap<(usize, usize), Chain>,
    /// The chain of a function's result, and those of its parameters.
    pub signatures: HashMap<FunctionId, Vec<Chain>>,
    /// The caller's slots for those.
    pub calls: HashMap<*const Expr<'a>, Chain>,
    /// Where an integer of unknown origin becomes a pointer, which is then taken as global.
    pub made_up: Option<Place>,
}

impl Facts<'_> {
    pub fn root(&mut self, mut slot: Slot) -> Slot {
        while self.parents[slot] != slot {
            self.parents[slot] = self.parents[self.parents[slot]];
            slot = self.parents[slot];
        }
        slot
    }

    fn fresh(&mut self) -> Slot {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    fn chain_for(&mut self, ty: &Type<'_>) -> Chain {
        let slot = |space| if space == Space::Generic { self.fresh() } else { space as Slot };
        levels(ty).into_iter().map(slot).collect()
    }
}

pub(super) fn facts<'a>(module: &Module<'a>, report: &Report) -> Result<Facts<'a>> {
    let mut pass = Infer {
        module,
        facts: Facts { parents: (0..KNOWN.len()).collect(), ..Facts::default() },
        own_slots: 0,
        addresses: HashMap::new(),
        origins: HashMap::new(),
        casts: Vec::new(),
        conflict: None,
    };
    pass.program();
    for id in reached(module) {
        pass.function(id);
    }
    let Some((place, [one, other])) = pass.conflict else { return Ok(pass.facts) };
    let [one, other] = [one, other].map(|space| space.keyword().trim_start_matches('_'));
    let message = format!(
        "a pointer here may lead to {one} or to {other} memory, and ucl must know which; give each \
         kind of memory its own variable or field, or choose between two calls of a function"
    );
    Err(report.error(place, message))
}

/// The kernels and all that they call, each after its callees.
fn reached(module: &Module<'_>) -> Vec<FunctionId> {
    let mut called = HashSet::new();
    let mut all = module.call_order.clone();
    all.reverse();
    all.retain(|&id| {
        let is_reached = module[id].is_kernel || called.contains(&id);
        if let Some(body) = module[id].body.filter(|_| is_reached) {
            body.visit_with(Features::CALL, &mut |expr| {
                if let ExprKind::Call(Callee::Function(callee), _) = expr.kind {
                    called.insert(callee);
                }
            });
        }
        is_reached
    });
    all.reverse();
    all
}

struct Infer<'a, 'm> {
    module: &'m Module<'a>,
    facts: Facts<'a>,
    /// The first slot that belongs to a function.
    own_slots: Slot,
    /// The space of each pointer that this function turns into an integer, by that conversion.
    addresses: HashMap<*const Expr<'a>, Slot>,
    /// The values that each of its wide integer variables is given.
    origins: HashMap<VariableId, Vec<&'a Expr<'a>>>,
    /// Its integers that become generic pointers, with the spaces of those.
    casts: Vec<(&'a Expr<'a>, Slot)>,
    conflict: Option<(Place, [Space; 2])>,
}

impl<'a> Infer<'a, '_> {
    fn program(&mut self) {
        let module = self.module;
        for record in &module.complete_records {
            let Some(layout) = record.layout.get() else { continue };
            for (index, field) in layout.fields.iter().enumerate() {
                if is_generic(&field.ty) {
                    let chain = self.facts.chain_for(&field.ty);
                    // Another member may give it its bits.
                    if record.is_union {
                        self.make_global(&field.ty, &chain, 1, layout.place);
                    }
                    self.facts.fields.insert((record.id, index), chain);
                }
            }
        }
        let variables = Vec::from_iter(module.program_variables());
        variables.iter().for_each(|&(id, _)| _ = self.variable(id));
        self.own_slots = self.facts.parents.len();
        for (id, initializer) in variables {
            let chain = self.variable(id);
            initializer.into_iter().for_each(|it| self.initialize(&module[id].ty, &chain, it));
        }
        self.follow_casts();
        let mut seen = HashSet::new();
        for parameter in module.kernels().flat_map(|kernel| module.parameters_of(kernel)) {
            self.arrives(&parameter.ty, parameter.place, &mut seen);
        }
    }

    /// Whatever a launch passes can point only to global memory.
    fn arrives(&mut self, ty: &Type<'a>, place: Place, seen: &mut HashSet<usize>) {
        let mut waiting = vec![*ty];
        while let Some(ty) = waiting.pop() {
            let Kind::Record(record) = ty.base().kind else { continue };
            let Some(layout) = record.layout.get().filter(|_| seen.insert(record.id)) else {
                continue;
            };
            for (index, field) in layout.fields.iter().enumerate() {
                let chain = self.field(record.id, index, &field.ty);
                self.make_global(&field.ty, &chain, 1, place);
                waiting.push(field.ty);
            }
        }
    }

    fn function(&mut self, id: FunctionId) {
        let (module, function) = (self.module, &self.module[id]);
        let mut signature = vec![self.facts.chain_for(&function.returns)];
        for &parameter in &function.parameters {
            let chain = self.variable(parameter);
            if function.is_kernel {
                self.make_global(&module[parameter].ty, &chain, 1, function.place);
            }
            signature.push(chain);
        }
        let Some(body) = function.body else { return };
        body.visit_statements(&mut |statement| match statement.kind {
            StmtKind::Declare(id, initializer) => {
                let chain = self.variable(id);
                if let Some(Initializer::Value(value)) = initializer {
                    self.note_origin(id, value);
                }
                initializer.into_iter().for_each(|it| self.initialize(&module[id].ty, &chain, it));
            }
            StmtKind::Return(Some(value)) => self.give(&signature[0], value),
            _ => statement.each_expression(&mut |expr| _ = self.expression(expr)),
        });
        self.follow_casts();
        self.facts.signatures.insert(id, signature);
    }

    fn variable(&mut self, id: VariableId) -> Chain {
        if let Some(chain) = self.facts.variables.get(&id) {
            return chain.clone();
        }
        let chain = self.facts.chain_for(&self.module[id].ty);
        if is_generic(&self.module[id].ty) {
            self.facts.variables.insert(id, chain.clone());
        }
        chain
    }

    fn field(&mut self, record: usize, index: usize, ty: &Type<'a>) -> Chain {
        self.facts.fields.get(&(record, index)).cloned().unwrap_or_else(|| self.facts.chain_for(ty))
    }

    fn initialize(&mut self, ty: &Type<'a>, chain: &[Slot], initializer: Initializer<'a>) {
        match initializer {
            Initializer::Value(value) => self.give(chain, value),
            Initializer::Bytes(_) => {}
            Initializer::Parts(parts) => {
                for &(index, part) in parts {
                    let inner = ty.part(index).unwrap_or(*ty);
                    let chain = match ty.kind {
                        Kind::Record(record) => self.field(record.id, index as usize, &inner),
                        _ => chain.to_vec(),
                    };
                    self.initialize(&inner, &chain, part);
                }
            }
        }
    }

    /// `value` goes to something that has the chain `to`.
    fn give(&mut self, to: &[Slot], value: &'a Expr<'a>) {
        let from = self.expression(value);
        to.iter().zip(from).skip(1).for_each(|(&a, b)| self.join(a, b, value.place));
    }

    fn join(&mut self, a: Slot, b: Slot, place: Place) {
        let (a, b) = (self.facts.root(a), self.facts.root(b));
        let (low, high) = (a.min(b), a.max(b));
        if high >= KNOWN.len() {
            self.facts.parents[high] = low;
        } else if low != high {
            self.conflict.get_or_insert((place, [KNOWN[low], KNOWN[high]]));
        }
    }

    /// Settles the generic levels of `ty` from `first` on.
    fn make_global(&mut self, ty: &Type<'a>, chain: &[Slot], first: usize, place: Place) {
        for (space, &slot) in levels(ty).into_iter().zip(chain).skip(first) {
            if space == Space::Generic {
                self.join(slot, GLOBAL, place);
            }
        }
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> Chain {
        if let Some(known) = self.facts.expressions.get(&(&raw const *expr)) {
            return known.clone();
        }
        let chain = self.deduce(expr).unwrap_or_else(|| self.facts.chain_for(&expr.ty));
        if is_generic(&expr.ty) {
            self.facts.expressions.insert(expr, chain.clone());
        }
        chain
    }

    /// Gives `None` where only the type tells.
    fn deduce(&mut self, expr: &'a Expr<'a>) -> Option<Chain> {
        use ExprKind as E;
        let chain = match expr.kind {
            E::Variable(id) => self.variable(id),
            E::Dereference(pointer) => self.expression(pointer).split_off(1),
            E::Index(pointer, index) => {
                self.expression(index);
                self.expression(pointer).split_off(1)
            }
            E::Member(whole, index) => {
                let (own, Kind::Record(record)) = (self.expression(whole)[0], whole.ty.kind) else {
                    return None;
                };
                [&[own], &self.field(record.id, index, &expr.ty)[1..]].concat()
            }
            E::Address(object) | E::Decay(object) => {
                [vec![PRIVATE], self.expression(object)].concat()
            }
            E::Convert(from) => self.conversion(expr, from),
            E::Compound(initializer) => {
                let chain = self.facts.chain_for(&expr.ty);
                self.initialize(&expr.ty, &chain, *initializer);
                chain
            }
            E::Assign(target, value) | E::Update(_, target, value) => {
                let chain = self.expression(target);
                target.root().into_iter().for_each(|id| self.note_origin(id, value));
                self.give(&chain, value);
                chain
            }
            E::Conditional(test, yes, no) => {
                self.expression(test);
                let chain = self.expression(yes);
                self.give(&chain, no);
                chain
            }
            E::Comma(first, last) => {
                self.expression(first);
                self.expression(last)
            }
            E::Binary(operator, left, right) => self.operation(operator, left, right),
            E::Call(Callee::Function(id), arguments) => self.call(expr, id, arguments)?,
            _ => {
                let mut first = None;
                expr.each_operand(&mut |it| _ = first.get_or_insert(self.expression(it)));
                first.filter(|_| !matches!(expr.kind, E::Call(..)))?
            }
        };
        is_generic(&expr.ty).then_some(chain)
    }

    fn operation(&mut self, operator: Binary, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Chain {
        let (a, b) = (self.expression(left), self.expression(right));
        let is_null = |it: &Expr<'_>| matches!(it.kind, ExprKind::Convert(zero) if zero.is_null());
        // Pointers into different spaces can be told apart, but have no order or distance.
        let is_free = operator.is_logical()
            || (matches!(operator, Binary::Equal | Binary::NotEqual)
                && !is_null(left)
                && !is_null(right));
        if !is_free {
            a.iter().zip(&b).skip(1).for_each(|(&a, &b)| self.join(a, b, left.place));
        }
        if a.len() > 1 { a } else { b }
    }

    fn conversion(&mut self, expr: &'a Expr<'a>, from: &'a Expr<'a>) -> Chain {
        let (old, new) = (self.expression(from), self.facts.chain_for(&expr.ty));
        match (&old[1..], &new[1..]) {
            ([space, ..], []) if expr.ty.is_pointer_sized => {
                self.addresses.insert(expr, *space);
            }
            (_, []) => {}
            ([], _) if from.is_null() => {}
            ([], [space, ..]) => {
                self.casts.extend((*space >= KNOWN.len()).then_some((from, *space)));
                self.make_global(&expr.ty, &new, 2, expr.place);
            }
            _ => {
                old.iter().zip(&new).skip(1).for_each(|(&a, &b)| self.join(a, b, expr.place));
                // Nothing follows a pointer through memory that is read as another type.
                self.make_global(&from.ty.value(), &old, new.len(), expr.place);
                self.make_global(&expr.ty, &new, old.len(), expr.place);
            }
        }
        new
    }

    fn call(
        &mut self,
        call: &'a Expr<'a>,
        id: FunctionId,
        arguments: &[&'a Expr<'a>],
    ) -> Option<Chain> {
        let mut signature = self.facts.signatures.get(&id)?.clone();
        if let Some(known) = self.facts.calls.get(&(&raw const *call)) {
            return Some(known[..signature[0].len()].to_vec());
        }
        let mut copies = HashMap::new();
        for slot in signature.iter_mut().flatten() {
            *slot = self.facts.root(*slot);
            if *slot >= self.own_slots {
                *slot = *copies.entry(*slot).or_insert_with(|| self.facts.fresh());
            }
        }
        signature[1..].iter().zip(arguments).for_each(|(to, argument)| self.give(to, argument));
        self.facts.calls.insert(call, signature.concat());
        Some(signature.swap_remove(0))
    }

    fn note_origin(&mut self, id: VariableId, value: &'a Expr<'a>) {
        if value.ty.is_integer() && value.ty.size() == Some(8) {
            self.origins.entry(id).or_default().push(value);
        }
    }

    /// A pointer that is made from an integer has the space of the pointers that went into that.
    fn follow_casts(&mut self) {
        let (addresses, origins) = (take(&mut self.addresses), take(&mut self.origins));
        // For each variable, the cast that came to it first, and whether that found an address.
        let mut visited = HashMap::<VariableId, usize>::new();
        let (casts, mut have_origins) = (take(&mut self.casts), Vec::new());
        for (number, &(integer, slot)) in casts.iter().enumerate() {
            let (mut waiting, mut sources) = (vec![integer], Vec::new());
            while let Some(value) = waiting.pop() {
                value.visit(&mut |part| {
                    sources.extend(addresses.get(&(&raw const *part)));
                    let ExprKind::Variable(id) = part.kind else { return };
                    match (visited.get(&id), origins.get(&id)) {
                        (Some(&earlier), _) if have_origins.get(earlier) == Some(&true) => {
                            sources.push(casts[earlier].1);
                        }
                        (None, Some(values)) => {
                            visited.insert(id, number);
                            waiting.extend(values);
                        }
                        _ => {}
                    }
                });
            }
            have_origins.push(!sources.is_empty());
            if sources.is_empty() {
                self.facts.made_up.get_or_insert(integer.place);
                sources.push(GLOBAL);
            }
            sources.into_iter().for_each(|source| self.join(slot, source, integer.place));
        }
    }
}

//! What the pass must know of the whole program before it rewrites any of it.

use std::collections::{HashMap, HashSet};

use crate::passes::uses::{self, Uses};
use crate::tree::{Binary, Callee, Expr, ExprKind, Module, StmtKind, VariableId};
use crate::types::{Kind, Space};

#[derive(Default)]
pub(super) struct Survey {
    /// The private variables that a pointer may reach.
    escaped: HashSet<VariableId>,
    /// The variables that have extents: pointers that none reaches, and integers that only ever
    /// hold addresses.
    pub carriers: HashSet<VariableId>,
    /// The variables whose values may have come from memory.
    loaded: HashSet<VariableId>,
    /// Whether any pointer comes out of memory, or out of an integer that is no carrier.
    pub loses_extents: bool,
    /// The alignment that no cast can take from a pointer.
    pub sure_alignment: u64,
    pub has_atomics: bool,
}

type Assignments<'a> = Vec<(VariableId, &'a Expr<'a>)>;

impl Survey {
    pub fn of(module: &Module<'_>) -> Self {
        let mut survey = Self { sure_alignment: u64::MAX, ..Self::default() };
        let bodies = || module.functions.iter().filter_map(|function| function.body);
        let mut variables =
            Vec::from_iter(module.functions.iter().flat_map(|it| it.parameters.clone()));
        let parameters = HashSet::from_iter(variables.iter().copied());
        let (mut sets, mut changes) = (Assignments::new(), Assignments::new());
        for body in bodies() {
            survey.escaped.extend(Uses::of(body.statements).escaped);
            body.visit_statements(&mut |statement| {
                if let StmtKind::Declare(id, value) = statement.kind {
                    variables.push(id);
                    value.iter().for_each(|it| it.each_value(&mut |value| sets.push((id, value))));
                }
                statement.each_expression(&mut |root| {
                    root.visit(&mut |expr| match expr.kind {
                        ExprKind::Assign(to, value) => sets.extend(to.root().zip(Some(value))),
                        ExprKind::Update(_, to, value) => {
                            changes.extend(to.root().zip(Some(value)))
                        }
                        ExprKind::Call(Callee::Function(id), values) => changes.extend(
                            module[id].parameters.iter().copied().zip(values.iter().copied()),
                        ),
                        ExprKind::Call(Callee::Builtin(name), _) => {
                            survey.has_atomics |= name.starts_with("atom");
                        }
                        _ => {}
                    })
                });
            });
        }
        let is_pointer = |id: &VariableId| matches!(module[*id].ty.kind, Kind::Pointer(_));
        survey.carriers.extend(variables.into_iter().filter(is_pointer));
        survey.carriers.retain(|id| !survey.escaped.contains(id));
        survey.find_addresses(module, &sets, &parameters);
        survey.find_loaded(sets.iter().chain(&changes));
        bodies().for_each(|body| body.visit_expressions(&mut |expr| survey.note_pointer(expr)));
        if survey.loses_extents {
            survey.sure_alignment = 1;
        }
        survey
    }

    fn find_addresses<'a>(
        &mut self,
        module: &Module<'a>,
        sets: &Assignments<'a>,
        parameters: &HashSet<VariableId>,
    ) {
        let sets =
            sets.iter().filter(|(id, _)| is_word(module.name(*id)) && !parameters.contains(id));
        let sets = Vec::from_iter(sets.filter(|(id, _)| !self.escaped.contains(id)));
        for &&(id, value) in &sets {
            if self.carries(value) {
                self.carriers.insert(id);
            }
        }
        loop {
            let before = self.carriers.len();
            for &&(id, value) in &sets {
                if self.carriers.contains(&id) && !self.carries(value) {
                    self.carriers.remove(&id);
                }
            }
            if self.carriers.len() == before {
                return;
            }
        }
    }

    fn find_loaded<'s, 'a: 's>(
        &mut self,
        all: impl Iterator<Item = &'s (VariableId, &'a Expr<'a>)>,
    ) {
        let mut users = HashMap::<VariableId, Vec<VariableId>>::new();
        let mut unseen = Vec::from_iter(self.escaped.iter().copied());
        for &(id, value) in all {
            unseen.extend(uses::touches_memory(value).then_some(id));
            for source in Uses::of_expression(value).named.into_keys() {
                users.entry(source).or_default().push(id);
            }
        }
        while let Some(id) = unseen.pop() {
            self.loaded.insert(id);
            unseen.extend(users.remove(&id).unwrap_or_default());
        }
    }

    fn note_pointer(&mut self, expr: &Expr<'_>) {
        let Kind::Pointer(target) = expr.ty.kind else { return };
        let before = match expr.kind {
            ExprKind::Variable(id) if self.carriers.contains(&id) => return,
            ExprKind::Convert(from) if from.is_null() => return,
            ExprKind::Convert(from) => {
                self.loses_extents |= !self.carries(from);
                from.ty.target().map_or(1, |it| it.align())
            }
            ExprKind::Address(object) | ExprKind::Decay(object) => {
                let mut wholes = std::iter::successors(uses::whole(object), |it| uses::whole(it));
                if !wholes.any(|it| it.ty.layout().is_some_and(|layout| layout.is_packed)) {
                    return;
                }
                1
            }
            _ => {
                self.loses_extents |= expr.is_object() || matches!(expr.kind, ExprKind::Member(..));
                return;
            }
        };
        if before < target.align() {
            self.sure_alignment = self.sure_alignment.min(before);
        }
    }

    /// Whether `expr` is a pointer, or an integer that is computed from the address of just one.
    pub fn carries(&self, expr: &Expr<'_>) -> bool {
        match expr.kind {
            _ if !is_word(expr) => expr.ty.target().is_some(),
            ExprKind::Variable(id) => self.carriers.contains(&id),
            ExprKind::Convert(from) => self.carries(from),
            ExprKind::Binary(Binary::Subtract, a, b) => self.carries(a) && !self.carries(b),
            ExprKind::Binary(Binary::Add | Binary::BitAnd | Binary::BitOr, a, b) => {
                self.carries(a) != self.carries(b)
            }
            _ => false,
        }
    }

    /// Whether `expr` is a private variable that only its name can change.
    pub fn is_register(&self, expr: &Expr<'_>) -> bool {
        matches!(expr.kind, ExprKind::Variable(id) if !self.escaped.contains(&id))
            && expr.ty.qualifiers.space == Space::Private
    }

    /// Whether a refused read can change the value of `expr`.
    pub fn is_loaded<'a>(&self, expr: &'a Expr<'a>) -> bool {
        let mut variables = Uses::of_expression(expr).named.into_keys();
        uses::touches_memory(expr) || variables.any(|id| self.loaded.contains(&id))
    }
}

/// Whether it is an integer that can hold an address.
fn is_word(expr: &Expr<'_>) -> bool {
    expr.ty.is_integer() && expr.ty.size() == Some(8)
}

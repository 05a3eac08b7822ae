//! Finds the private variables that may be unwritten. The others stay in registers.

use std::collections::HashSet;

use crate::tree::{Block, Expr, ExprKind, Initializer, Module, StmtKind, VariableId};
use crate::types::{Kind, Space};

#[derive(Default)]
pub(super) struct Followed {
    /// Those that start with no value, get a copy of what may be unwritten, or are `escaped`.
    pub variables: HashSet<VariableId>,
    /// Those that a pointer may reach.
    pub escaped: HashSet<VariableId>,
    /// Those in which a pass keeps a constant.
    constants: HashSet<VariableId>,
}

/// Whether a pass made it. Those are never read before they are set.
pub(super) fn is_made(module: &Module<'_>, id: VariableId) -> bool {
    module[id].name.starts_with("ucl_")
}

impl Followed {
    pub fn of<'a>(module: &Module<'a>, body: Block<'a>) -> Self {
        let mut all = Self::default();
        body.visit_expressions(&mut |expr| {
            if let ExprKind::Address(object) | ExprKind::Decay(object) = expr.kind {
                all.escaped.extend(object.root());
            }
        });
        all.variables.clone_from(&all.escaped);
        body.visit_statements(&mut |statement| {
            statement.each_expression(&mut |expr| all.note_copies(module, expr));
            let StmtKind::Declare(id, value) = statement.kind else { return };
            let may_be_unwritten = match value {
                // The pass for bounds reports a pointer that was never set.
                None => !is_made(module, id) && !matches!(module[id].ty.kind, Kind::Pointer(_)),
                Some(Initializer::Value(value)) => all.is_copy(value),
                Some(_) => false,
            };
            all.variables.extend(may_be_unwritten.then_some(id));
        });
        all
    }

    fn note_copies<'a>(&mut self, module: &Module<'a>, expr: &'a Expr<'a>) {
        expr.each_operand(&mut |operand| self.note_copies(module, operand));
        if let ExprKind::Assign(target, value) = expr.kind
            && let Some(id) = target.root()
        {
            self.variables.extend(self.is_copy(value).then_some(id));
            self.constants.extend((value.value.is_some() && is_made(module, id)).then_some(id));
        }
    }

    fn is_copy(&self, value: &Expr<'_>) -> bool {
        self.has(value) || choices(value).into_iter().flatten().any(|it| self.is_copy(it))
    }

    /// Whether `expr` is an object whose uses the backend has to know of.
    pub fn has(&self, expr: &Expr<'_>) -> bool {
        use ExprKind as E;
        if !expr.is_object() || expr.value.is_some() || matches!(expr.ty.kind, Kind::Opaque(_)) {
            return false;
        }
        match expr.kind {
            E::Variable(id) => match expr.ty.qualifiers.space {
                Space::Private => self.variables.contains(&id),
                space => space == Space::Local,
            },
            E::Member(whole, _) | E::Swizzle(whole, _) | E::Lane(whole, _) => self.has(whole),
            E::Index(&Expr { kind: E::Decay(array), .. }, _) => self.has(array),
            // The slots of sub-groups are ucl's own.
            E::Dereference(pointer) => !matches!(pointer.kind, E::Call(..)),
            kind => !matches!(kind, E::Compound(_)),
        }
    }

    pub fn is_constant(&self, value: &Expr<'_>) -> bool {
        value.value.is_some() || value.root().is_some_and(|id| self.constants.contains(&id))
    }
}

/// The operands whose value `expr` gives unchanged.
pub(super) fn choices<'a>(expr: &Expr<'a>) -> [Option<&'a Expr<'a>>; 2] {
    match expr.kind {
        ExprKind::Comma(_, last) => [Some(last), None],
        ExprKind::Convert(from) if from.ty.same_as(&expr.ty) => [Some(from), None],
        ExprKind::Conditional(test, yes, no) if test.ty.vector().is_none() => [Some(yes), Some(no)],
        _ => [None, None],
    }
}

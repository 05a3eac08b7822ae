//! What statements do with private variables and with memory, for the passes that move them.

use std::collections::{HashMap, HashSet};

use crate::tree::{Callee, Expr, ExprKind, Function, Module, Stmt, StmtKind, VariableId};
use crate::types::Space;
use crate::{images, library};

/// The private variables of some statements.
#[derive(Default)]
pub(super) struct Uses {
    /// How often each is named, its declaration aside.
    pub named: HashMap<VariableId, usize>,
    pub declared: HashSet<VariableId>,
    /// Those that change after their declarations.
    pub assigned: HashSet<VariableId>,
    /// Those that a pointer may reach, and the `volatile` ones.
    pub escaped: HashSet<VariableId>,
}

impl Uses {
    pub fn of(statements: &[Stmt<'_>]) -> Self {
        let mut uses = Self::default();
        uses.add(statements);
        uses
    }

    pub fn of_expression(expr: &Expr<'_>) -> Self {
        let mut uses = Self::default();
        uses.add_expression(expr);
        uses
    }

    pub fn add(&mut self, statements: &[Stmt<'_>]) {
        each_statement(statements, &mut |statement| {
            if let StmtKind::Declare(id, _) = statement.kind {
                self.declared.insert(id);
            }
            statement.each_expression(&mut |expr| self.add_expression(expr));
        });
    }

    fn add_expression(&mut self, expr: &Expr<'_>) {
        match expr.kind {
            ExprKind::Variable(id) if owner(expr).is_some() => {
                *self.named.entry(id).or_default() += 1;
                self.escaped.extend(expr.ty.qualifiers.is_volatile.then_some(id));
            }
            ExprKind::Index(&Expr { kind: ExprKind::Decay(array), .. }, index) => {
                self.add_expression(array);
                return self.add_expression(index);
            }
            ExprKind::Address(object) | ExprKind::Decay(object) => {
                self.escaped.extend(owner(object))
            }
            _ => self.assigned.extend(target(expr).and_then(owner)),
        }
        expr.each_operand(&mut |operand| self.add_expression(operand));
    }

    /// Whether `id` keeps the value that it was declared with.
    pub fn is_fixed(&self, id: VariableId) -> bool {
        !self.assigned.contains(&id) && !self.escaped.contains(&id)
    }
}

/// What `expr` assigns to.
pub(super) fn target<'a>(expr: &Expr<'a>) -> Option<&'a Expr<'a>> {
    match expr.kind {
        ExprKind::Assign(target, _)
        | ExprKind::Update(_, target, _)
        | ExprKind::Step { target, .. } => Some(target),
        _ => None,
    }
}

/// The object that `part` is a field, a lane or an element of.
pub(super) fn whole<'a>(part: &Expr<'a>) -> Option<&'a Expr<'a>> {
    match part.kind {
        ExprKind::Member(whole, _)
        | ExprKind::Swizzle(whole, _)
        | ExprKind::Lane(whole, _)
        | ExprKind::Index(&Expr { kind: ExprKind::Decay(whole), .. }, _) => Some(whole),
        _ => None,
    }
}

/// The private variable that `object` is, or is a part of.
pub(super) fn owner(object: &Expr<'_>) -> Option<VariableId> {
    match object.kind {
        ExprKind::Variable(id) if object.ty.qualifiers.space == Space::Private => Some(id),
        _ => owner(whole(object)?),
    }
}

/// Shows the indices and the pointer that say where `object` is.
pub(super) fn each_locator<'a>(object: &'a Expr<'a>, each: &mut dyn FnMut(&'a Expr<'a>)) {
    match (whole(object), object.kind) {
        (Some(whole), kind) => {
            each_locator(whole, each);
            if let ExprKind::Index(_, index) | ExprKind::Lane(_, index) = kind {
                each(index);
            }
        }
        (None, ExprKind::Variable(_) | ExprKind::Index(..) | ExprKind::Dereference(_)) => {
            object.each_operand(each)
        }
        _ => each(object),
    }
}

#[derive(Clone, Copy)]
pub(super) enum Access<'a> {
    Load(&'a Expr<'a>),
    Store(&'a Expr<'a>),
    /// A call that may do anything with memory.
    Call(Callee<'a>),
}

/// Shows, in order, what `expr` does with memory other than private variables.
pub(super) fn each_access<'a>(expr: &'a Expr<'a>, each: &mut dyn FnMut(Access<'a>)) {
    let is_memory = |object: &Expr<'_>| object.is_object() && owner(object).is_none();
    match (expr.kind, target(expr)) {
        (ExprKind::Address(object) | ExprKind::Decay(object), _) => {
            each_locator(object, &mut |it| each_access(it, each));
        }
        (kind, Some(target)) => {
            each_locator(target, &mut |it| each_access(it, each));
            if let ExprKind::Assign(_, value) | ExprKind::Update(_, _, value) = kind {
                each_access(value, each);
            }
            if is_memory(target) {
                each(Access::Store(target));
            }
        }
        (ExprKind::Call(callee, arguments), _) => {
            arguments.iter().for_each(|it| each_access(it, each));
            if !is_pure_call(expr) {
                each(Access::Call(callee));
            }
        }
        (kind, _) if expr.is_object() && !matches!(kind, ExprKind::Compound(_)) => {
            each_locator(expr, &mut |it| each_access(it, each));
            if is_memory(expr) {
                each(Access::Load(expr));
            }
        }
        _ => expr.each_operand(&mut |it| each_access(it, each)),
    }
}

pub(super) fn accesses<'a>(statements: &[Stmt<'a>]) -> Vec<Access<'a>> {
    let mut all = Vec::new();
    each_statement(statements, &mut |statement| {
        statement.each_expression(&mut |expr| each_access(expr, &mut |access| all.push(access)));
    });
    all
}

pub(super) fn touches_memory<'a>(expr: &'a Expr<'a>) -> bool {
    let mut touches = false;
    each_access(expr, &mut |_| touches = true);
    touches
}

/// Whether it is a call of a built-in that only computes a value.
pub(super) fn is_pure_call(call: &Expr<'_>) -> bool {
    let ExprKind::Call(Callee::Builtin(name), arguments) = call.kind else { return false };
    !call.ty.is_void()
        && !library::is_barrier(name)
        && name != library::CLOCK
        && (name.starts_with("get_") || !name.contains("sub_group"))
        && arguments.iter().all(|argument| argument.ty.target().is_none())
        && !arguments.first().is_some_and(|it| images::uses_changing_texels(name, &it.ty))
}

/// The name of the barrier that `expr` is a call of.
pub(super) fn barrier<'a>(expr: &Expr<'a>) -> Option<&'a str> {
    match expr.kind {
        ExprKind::Call(
            Callee::Builtin(name @ ("barrier" | "sub_group_barrier" | "wait_group_events")),
            _,
        ) => Some(name),
        _ => None,
    }
}

/// Whether items wait for each other in `function`.
pub(super) fn waits(function: &Function<'_>) -> bool {
    function.reach.barrier || function.reach.sub_group_barrier
}

/// Whether `expr` is a call in which items wait for each other.
pub(super) fn is_wait(module: &Module<'_>, expr: &Expr<'_>) -> bool {
    match expr.kind {
        ExprKind::Call(Callee::Function(id), _) => waits(&module[id]),
        _ => barrier(expr).is_some(),
    }
}

pub(super) fn any_wait(module: &Module<'_>, statements: &[Stmt<'_>]) -> bool {
    any_expression(statements, &|it| is_wait(module, it))
}

/// Shows each statement and then all inside it.
pub(super) fn each_statement<'a>(statements: &[Stmt<'a>], each: &mut dyn FnMut(&Stmt<'a>)) {
    for statement in statements {
        each(statement);
        statement.blocks().for_each(|block| each_statement(block.statements, each));
    }
}

pub(super) fn each_expression<'a>(statements: &[Stmt<'a>], each: &mut dyn FnMut(&'a Expr<'a>)) {
    each_statement(statements, &mut |it| it.each_expression(&mut |expr| expr.visit(each)));
}

pub(super) fn any_statement<'a>(statements: &[Stmt<'a>], test: &dyn Fn(&Stmt<'a>) -> bool) -> bool {
    statements
        .iter()
        .any(|it| test(it) || it.blocks().any(|block| any_statement(block.statements, test)))
}

pub(super) fn any_expression<'a>(
    statements: &[Stmt<'a>],
    test: &dyn Fn(&'a Expr<'a>) -> bool,
) -> bool {
    let mut found = false;
    each_expression(statements, &mut |expr| found = found || test(expr));
    found
}

/// How many statements and expressions there are.
pub(super) fn weight(statements: &[Stmt<'_>]) -> usize {
    let mut nodes = 0;
    each_statement(statements, &mut |statement| {
        nodes += 1;
        statement.each_expression(&mut |expr| expr.visit(&mut |_| nodes += 1));
    });
    nodes
}

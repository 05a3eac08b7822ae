//! Evaluates operands from left to right, where C leaves the order to the compiler.
//!
//! An operand whose effects meet those of a later one is computed first, into a variable. All other
//! code stays as it is. `x += f()` finds `x`, calls `f`, and then reads `x`, as C demands.

use std::collections::HashSet;
use std::mem::{replace, take};

use bumpalo::Bump;

use crate::library;
use crate::tree::{
    Binary, Callee, Expr, ExprKind, Features, Module, Rewrite, Stmt, StmtKind, Unary, VariableId,
};
use crate::types::{Kind, Space};

/// In CUDA, as in C++17, the right side of an assignment comes first.
pub(super) fn as_the_language_says(module: &mut Module<'_>) {
    run(module, module.is_cuda);
}

pub(super) fn left_to_right(module: &mut Module<'_>) {
    run(module, false);
}

fn run(module: &mut Module<'_>, has_values_first: bool) {
    let mut pass = Order {
        has_values_first,
        of_functions: vec![Effects::default(); module.functions.len()],
        module,
        in_memory: HashSet::new(),
        numbered: Vec::new(),
        temporaries: Vec::new(),
        total: Effects::default(),
    };
    for id in pass.module.call_order.clone() {
        let Some(body) = pass.module[id].body else { continue };
        body.visit_with(Features::ADDRESS, &mut |expr| {
            if let ExprKind::Address(object) | ExprKind::Decay(object) = expr.kind {
                pass.in_memory.extend(object.root());
            }
        });
        pass.module[id].body = Some(pass.block(body));
        let Effects { reads, writes, .. } = take(&mut pass.total);
        pass.of_functions[id.0] =
            Effects { reads: reads & MEMORY, writes: writes & MEMORY, calls: true };
    }
}

/// All that a pointer can reach. The other bits stand for the variables of one full expression.
const MEMORY: u64 = 1;

#[derive(Clone, Copy, Default)]
struct Effects {
    reads: u64,
    writes: u64,
    /// Whether it calls a function of the user's, which may take long.
    calls: bool,
}

impl Effects {
    fn add(&mut self, more: Self) {
        self.reads |= more.reads;
        self.writes |= more.writes;
        self.calls |= more.calls;
    }

    fn meet(self, other: Self) -> bool {
        self.writes & (other.reads | other.writes) != 0 || self.reads & other.writes != 0
    }
}

/// An expression whose operands may run in any order once its `steps` have run.
struct Ordered<'a> {
    steps: Vec<&'a Expr<'a>>,
    expr: &'a Expr<'a>,
    effects: Effects,
}

struct Order<'a, 'm> {
    module: &'m mut Module<'a>,
    has_values_first: bool,
    of_functions: Vec<Effects>,
    /// The variables whose addresses are taken.
    in_memory: HashSet<VariableId>,
    /// The variables that have a bit, in the order of their bits.
    numbered: Vec<VariableId>,
    /// The declarations that the current statement needs.
    temporaries: Vec<Stmt<'a>>,
    /// The effects of the expressions that were rewritten.
    total: Effects,
}

impl<'a> Rewrite<'a> for Order<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let Ordered { steps, expr, effects } = self.order(expr, true);
        self.total.add(effects);
        let build = self.module.at(expr.place);
        let comma =
            |first, last: &'a Expr<'a>| build.node(ExprKind::Comma(first, last), last.ty.value());
        steps.into_iter().reduce(comma).map_or(expr, |steps| comma(steps, expr))
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        self.numbered.clear();
        let outer = take(&mut self.temporaries);
        let statement = self.parts(statement);
        out.extend(replace(&mut self.temporaries, outer));
        out.push(statement);
    }
}

impl<'a> Order<'a, '_> {
    fn order(&mut self, expr: &'a Expr<'a>, is_read: bool) -> Ordered<'a> {
        if !expr.has_any(Features::CALL | Features::ASSIGNMENT | Features::VOLATILE) {
            return Ordered { steps: Vec::new(), expr, effects: self.reads(expr, is_read) };
        }
        let mut ordered = if has_own_order(expr) {
            let outer = take(&mut self.total);
            let expr = self.operands(expr);
            Ordered { steps: Vec::new(), expr, effects: replace(&mut self.total, outer) }
        } else {
            let mut operands = Vec::new();
            expr.each_operand(&mut |operand| {
                let is_read = !operands.is_empty() || expr.object_operand().is_none();
                operands.push(self.order(operand, is_read));
            });
            self.join(expr, operands)
        };
        ordered.effects.add(self.own_effects(expr, is_read));
        ordered
    }

    /// The effects of an expression that only reads.
    fn reads(&mut self, expr: &'a Expr<'a>, is_read: bool) -> Effects {
        let (mut effects, mut is_in_place) =
            (self.own_effects(expr, is_read), expr.object_operand().is_some());
        expr.each_operand(&mut |operand| effects.add(self.reads(operand, !take(&mut is_in_place))));
        effects
    }

    fn join(&mut self, expr: &'a Expr<'a>, mut operands: Vec<Ordered<'a>>) -> Ordered<'a> {
        if let (ExprKind::Assign(..) | ExprKind::Update(..), [target, value]) =
            (expr.kind, &mut operands[..])
            && self.has_values_first
            && target.effects.meet(value.effects)
        {
            value.expr = self.compute(value.expr, &mut value.steps);
            target.steps.splice(..0, take(&mut value.steps));
            target.effects.add(take(&mut value.effects));
        }
        let mut later = Effects::default();
        for (index, operand) in operands.iter_mut().enumerate().rev() {
            let effects = operand.effects;
            let goes_first = match (expr.kind, index) {
                // Fusing names these targets twice, and so does computing with a `half`.
                (ExprKind::Step { target, .. }, _) => {
                    target.ty.is_half() && (effects.writes != 0 || effects.calls)
                }
                (ExprKind::Update(_, _, value), 0) => {
                    value.ty.is_float() && (effects.writes != 0 || effects.calls)
                }
                (ExprKind::Update(_, target, _), _) => effects.writes & self.bit(target) != 0,
                (ExprKind::Assign(target, _), 1) => effects.writes & self.bit(target) > MEMORY,
                _ => false,
            };
            if goes_first || effects.meet(later) {
                operand.expr = if index == 0 && expr.object_operand().is_some() {
                    self.find(operand.expr, &mut operand.steps)
                } else {
                    self.compute(operand.expr, &mut operand.steps)
                };
            }
            later.add(effects);
        }
        let expr =
            expr.on_operands(self.arena(), &Vec::from_iter(operands.iter().map(|it| it.expr)));
        let steps = operands.into_iter().map(|it| it.steps).reduce(|mut all, more| {
            all.extend(more);
            all
        });
        Ordered { steps: steps.unwrap_or_default(), expr, effects: later }
    }

    /// What `expr` does besides evaluating its operands.
    fn own_effects(&mut self, expr: &'a Expr<'a>, is_read: bool) -> Effects {
        let (reads, writes) = match expr.kind {
            ExprKind::Call(Callee::Function(id), _) => return self.of_functions[id.0],
            ExprKind::Call(Callee::Builtin(name), arguments) => {
                let points = arguments.iter().any(|it| {
                    it.ty.target().is_some() || crate::images::uses_changing_texels(name, &it.ty)
                });
                let reads = if points { MEMORY } else { 0 };
                (reads, if library::has_effects(name, points) { MEMORY } else { 0 })
            }
            ExprKind::Call(..) => (0, MEMORY),
            ExprKind::Compound(_) => (0, 0),
            ExprKind::Assign(target, _)
            | ExprKind::Update(_, target, _)
            | ExprKind::Step { target, .. } => (0, self.bit(target)),
            _ if !is_read || !expr.is_object() => (0, 0),
            _ if expr.ty.qualifiers.is_volatile => (self.bit(expr), MEMORY),
            _ => (self.bit(expr), 0),
        };
        Effects { reads, writes, calls: false }
    }

    fn bit(&mut self, object: &Expr<'a>) -> u64 {
        match (object.ty.qualifiers.space, object.root()) {
            (Space::Constant, _) => 0,
            (Space::Private, Some(id)) if !self.in_memory.contains(&id) => {
                // Past 62 variables they share a bit, which only orders more than is needed.
                if !self.numbered.contains(&id) && self.numbered.len() < 62 {
                    self.numbered.push(id);
                }
                2 << self.numbered.iter().position(|&it| it == id).unwrap_or(62)
            }
            _ => MEMORY,
        }
    }

    /// Adds the steps that compute `value`, and gives what stands for it.
    fn compute(&mut self, value: &'a Expr<'a>, steps: &mut Vec<&'a Expr<'a>>) -> &'a Expr<'a> {
        match (value.kind, value.ty.kind) {
            (_, Kind::Opaque(_) | Kind::Unknown(_) | Kind::Void | Kind::Array(..)) => value,
            _ if value.value.is_some() => value,
            (ExprKind::Address(_) | ExprKind::Decay(_), _) => self.find(value, steps),
            // A product stays in the expression, where it may fuse.
            (ExprKind::Binary(Binary::Multiply, a, b), _) if value.ty.is_float() => {
                let factors = [self.keep(a, steps), self.keep(b, steps)];
                value.on_operands(self.arena(), &factors)
            }
            (ExprKind::Unary(Unary::Negate, operand), _) => {
                value.on_operands(self.arena(), &[self.compute(operand, steps)])
            }
            _ => self.keep(value, steps),
        }
    }

    fn keep(&mut self, value: &'a Expr<'a>, steps: &mut Vec<&'a Expr<'a>>) -> &'a Expr<'a> {
        let (build, ty) = (self.module.at(value.place), value.ty.value());
        let (id, variable) = self.module.temporary("operand", ty, value.place);
        self.temporaries.push(build.statement(StmtKind::Declare(id, None)));
        steps.push(build.node(ExprKind::Assign(variable, value), ty));
        variable
    }

    /// Adds the steps that find `object`, and gives what names it with no effects.
    fn find(&mut self, object: &'a Expr<'a>, steps: &mut Vec<&'a Expr<'a>>) -> &'a Expr<'a> {
        // Some OpenCL compilers let no variable point to it.
        if let ExprKind::Compound(_) = object.kind {
            return object;
        }
        let mut operands = Vec::new();
        object.each_operand(&mut |operand| {
            let is_object = operands.is_empty() && object.object_operand().is_some();
            let stays = if is_object { Self::find } else { Self::compute };
            operands.push(stays(self, operand, steps));
        });
        object.on_operands(self.arena(), &operands)
    }
}

/// Whether C or every compiler orders its operands, or may skip some.
fn has_own_order(expr: &Expr<'_>) -> bool {
    match expr.kind {
        ExprKind::Binary(operator, ..) => operator.is_logical() && expr.ty.vector().is_none(),
        ExprKind::Conditional(condition, ..) => condition.ty.vector().is_none(),
        ExprKind::Comma(..) | ExprKind::Compound(_) | ExprKind::Call(Callee::Foreign(_), _) => true,
        _ => false,
    }
}

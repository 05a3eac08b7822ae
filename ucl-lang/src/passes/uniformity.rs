//! Finds the values and the branches that are the same for many items, or rise evenly along them.
//!
//! A value's *stride* is what it gains from one item to the next, in its type's wrapping arithmetic
//! and, for a pointer, in elements. A *uniform* value has the stride 0. A value with no stride
//! *varies*, and so does whatever has an effect. The input comes from [`super::inline`].
//!
//! A load from a uniform address is uniform: were another item to write there, that would be a race.

use std::collections::{HashMap, HashSet};

use super::jumps::Jump;
use super::uses::{self, Uses};
use crate::constant::{self, Value};
use crate::tree::{
    Binary, Callee, Expr, ExprKind, Initializer, Loop, Stmt, StmtKind, Unary, VariableId,
};
use crate::types::Kind;

/// Larger strides gain nothing from vectors.
pub(super) const LARGEST_STRIDE: u64 = 64;

/// The items that are compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Across {
    /// All of a block that have not returned. Every stride is 0.
    Block,
    /// Those that differ only along x. Their global ids pass no multiple of 2^31.
    Row,
}

/// How the items go through a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turns {
    Together,
    /// While `counter < bound`, so that those still in it are always neighbours.
    Dwindling,
    Apart,
}

pub(super) struct Uniformity {
    across: Across,
    /// `None` if it varies. One that is absent is uniform so far.
    strides: HashMap<VariableId, Option<i64>>,
    /// The variables that may hold more than a plain id, and so may wrap around within a row.
    computed: HashSet<VariableId>,
    /// How many branches that items take apart lie around each declaration.
    depths: HashMap<VariableId, usize>,
    /// Of the loops that the items do not go through together, by the address of their bodies.
    turns: HashMap<usize, Turns>,
    has_changed: bool,
}

impl Uniformity {
    /// Takes a variable that is declared elsewhere as uniform, unless it is among the `varying`.
    pub fn of(
        statements: &[Stmt<'_>],
        across: Across,
        varying: impl IntoIterator<Item = VariableId>,
    ) -> Self {
        let varying = varying.into_iter().chain(Uses::of(statements).escaped);
        let strides = varying.map(|id| (id, None)).collect();
        let (computed, depths, turns) = Default::default();
        let mut this = Self { across, strides, computed, depths, turns, has_changed: true };
        while std::mem::take(&mut this.has_changed) {
            this.follow(statements, 0, None);
        }
        this
    }

    pub fn variable(&self, id: VariableId) -> Option<i64> {
        self.strides.get(&id).copied().unwrap_or(Some(0))
    }

    pub fn is_uniform(&self, expr: &Expr<'_>) -> bool {
        self.stride(expr) == Some(0)
    }

    pub fn stride(&self, expr: &Expr<'_>) -> Option<i64> {
        self.stride_of(expr, false)
    }

    pub fn turns(&self, repetition: &Loop<'_>) -> Turns {
        self.turns.get(&key(repetition)).copied().unwrap_or(Turns::Together)
    }

    /// Whether the items all take the same way through the branch or loop that `statement` is.
    pub fn keeps_together(&self, statement: &Stmt<'_>) -> bool {
        match statement.kind {
            StmtKind::If(test, ..) => self.is_uniform(test),
            StmtKind::Loop(it) => self.turns(&it) == Turns::Together,
            kind => !matches!(kind, StmtKind::Switch(..)),
        }
    }

    /// Whether some items may return in `statements` while others go on.
    pub fn returns_apart(&self, statements: &[Stmt<'_>]) -> bool {
        uses::any_statement(statements, &|it| {
            !self.keeps_together(it) && Jump::Return.leaves(std::slice::from_ref(it))
        })
    }

    /// The variable with a stride that `statement` does nothing but declare or change.
    pub fn sets(&self, statement: &Stmt<'_>) -> Option<VariableId> {
        let id = match statement.kind {
            StmtKind::Declare(id, _) => id,
            StmtKind::Evaluate(expr) => uses::owner(uses::target(expr)?)?,
            _ => return None,
        };
        self.variable(id).map(|_| id)
    }

    /// Whether it is an id along x, in any type that holds it.
    pub fn is_plain_id(&self, expr: &Expr<'_>) -> bool {
        match expr.kind {
            ExprKind::Convert(inner) => is_word(expr) && self.is_plain_id(inner),
            ExprKind::Variable(id) => self.variable(id) == Some(1) && !self.computed.contains(&id),
            ExprKind::Call(..) => self.stride(expr) == Some(1),
            _ => false,
        }
    }

    /// `test` as `rising OPERATOR bound`, with the stride of `rising`, if `bound` is uniform.
    pub fn comparison<'a>(
        &self,
        test: &Expr<'a>,
    ) -> Option<(&'a Expr<'a>, Binary, &'a Expr<'a>, i64)> {
        let ExprKind::Binary(operator, left, right) = test.kind else { return None };
        let mirrored = match operator {
            _ if !operator.is_comparison() || !is_word(left) => return None,
            Binary::Less => Binary::Greater,
            Binary::Greater => Binary::Less,
            Binary::LessOrEqual => Binary::GreaterOrEqual,
            Binary::GreaterOrEqual => Binary::LessOrEqual,
            _ => operator,
        };
        match (self.stride(left)?, self.stride(right)?) {
            (stride @ 1.., 0) => Some((left, operator, right, stride)),
            (0, stride @ 1..) => Some((right, mirrored, left, stride)),
            _ => None,
        }
    }

    /// If `is_cut`, only the low 32 bits count.
    fn stride_of(&self, expr: &Expr<'_>, is_cut: bool) -> Option<i64> {
        let of = |operand| self.stride_of(operand, is_cut);
        let stride = match expr.kind {
            _ if expr.ty.qualifiers.is_volatile || uses::target(expr).is_some() => return None,
            ExprKind::Variable(id) => self.variable(id)?,
            ExprKind::Compound(_) if !expr.is_constant => return None,
            ExprKind::Call(Callee::Builtin("get_local_id" | "get_global_id"), [axis]) => {
                match axis.value {
                    _ if self.across == Across::Block => return None,
                    axis => (axis? == Value::Integer(0)).into(),
                }
            }
            ExprKind::Call(Callee::Builtin(name), _) if names_lane(name) => return None,
            ExprKind::Call(..) if !uses::is_pure_call(expr) => return None,
            ExprKind::Convert(inner) if is_word(expr) && is_word(inner) => {
                let is_cut = is_cut || expr.ty.size() == Some(4);
                let keeps = is_cut || inner.ty.size() == Some(8) || self.is_plain_id(inner);
                self.stride_of(inner, is_cut).filter(|&stride| keeps || stride == 0)?
            }
            ExprKind::Convert(inner)
                if pointee_size(expr).is_some() && pointee_size(expr) == pointee_size(inner) =>
            {
                self.stride(inner)?
            }
            ExprKind::Address(&Expr { kind: ExprKind::Index(pointer, index), .. }) => {
                self.stride(pointer)? + self.index_stride(index)?
            }
            ExprKind::Binary(operator, pointer, index)
                if is_pointer(expr) && is_pointer(pointer) =>
            {
                self.stride(pointer)? + sign(operator) * self.index_stride(index)?
            }
            ExprKind::Unary(Unary::Negate, inner) if is_word(expr) => -of(inner)?,
            ExprKind::Binary(operator @ (Binary::Add | Binary::Subtract), left, right)
                if is_word(left) && is_word(right) =>
            {
                of(left)? + sign(operator) * of(right)?
            }
            ExprKind::Binary(Binary::Multiply, left, right) if is_word(expr) => {
                match (of(left)?, of(right)?) {
                    (0, 0) => 0,
                    (stride, 0) => stride.checked_mul(known(right)?)?,
                    (_, stride) => stride.checked_mul(known(left)?)?,
                }
            }
            ExprKind::Binary(Binary::ShiftLeft, left, right)
                if is_word(expr) && known(right).is_some_and(|by| (0..32).contains(&by)) =>
            {
                of(left)? << known(right)?
            }
            _ => {
                let mut is_uniform = true;
                expr.each_operand(&mut |operand| {
                    is_uniform = is_uniform && self.is_uniform(operand)
                });
                is_uniform.then_some(0)?
            }
        };
        (stride.unsigned_abs() <= LARGEST_STRIDE).then_some(stride)
    }

    /// The stride of what a pointer moves by. An `int` that wraps around within a row leads out of
    /// any but the largest buffers, which `regions/indices.rs` keeps away.
    pub fn index_stride(&self, index: &Expr<'_>) -> Option<i64> {
        let is_exact =
            index.ty.size() == Some(8) || index.ty.scalar().is_some_and(constant::is_signed);
        self.stride(index).filter(|&stride| stride == 0 || is_exact || self.is_plain_id(index))
    }

    /// `around` is the nearest loop that a `break` leaves, with the depth of its body.
    fn follow(&mut self, statements: &[Stmt<'_>], depth: usize, around: Option<(usize, usize)>) {
        for (index, statement) in statements.iter().enumerate() {
            // What is declared beside a last loop does not outlive it, so items may leave it apart.
            if index + 1 == statements.len()
                && matches!(statement.kind, StmtKind::Loop(it) if self.may_dwindle(&it))
            {
                for earlier in statements {
                    if let StmtKind::Declare(id, _) = earlier.kind {
                        self.depths.insert(id, depth + 1);
                    }
                }
            }
            match statement.kind {
                StmtKind::Declare(id, initializer) => {
                    self.depths.insert(id, depth);
                    match initializer {
                        Some(Initializer::Value(value)) => self.give(id, value),
                        // Only a number or a pointer can rise from item to item.
                        Some(parts) => parts
                            .each_value(&mut |it| self.meet(id, self.is_uniform(it).then_some(0))),
                        None => {}
                    }
                }
                StmtKind::Evaluate(expr) if self.change(expr, depth) => continue,
                StmtKind::Block(block) => self.follow(block.statements, depth, around),
                StmtKind::If(test, ..) => {
                    let depth = depth + usize::from(!self.is_uniform(test));
                    statement.blocks().for_each(|it| self.follow(it.statements, depth, around));
                }
                // A jump to a `case` passes declarations, so nothing in here has a stride.
                StmtKind::Switch(_, body) => {
                    let Uses { declared, assigned, .. } = Uses::of(body.statements);
                    declared.into_iter().chain(assigned).for_each(|id| self.meet(id, None));
                }
                StmtKind::Loop(it) => self.repetition(&it, depth),
                StmtKind::Break => {
                    if let Some((key, _)) = around.filter(|&(_, inside)| depth > inside) {
                        self.part(key, Turns::Apart);
                    }
                }
                _ => {}
            }
            statement.each_expression(&mut |expr| self.spoil(expr));
        }
    }

    fn may_dwindle(&self, repetition: &Loop<'_>) -> bool {
        let rising = repetition.condition.and_then(|test| self.comparison(test));
        matches!(rising, Some((_, Binary::Less | Binary::LessOrEqual, ..)))
            && !repetition.tests_last
            && self.turns(repetition) != Turns::Apart
    }

    fn repetition(&mut self, repetition: &Loop<'_>, depth: usize) {
        let body = repetition.body.statements;
        if Jump::Continue.leaves(body) {
            self.part(key(repetition), Turns::Apart);
        } else if self.may_dwindle(repetition) {
            self.part(key(repetition), Turns::Dwindling);
        } else if repetition.condition.is_some_and(|test| !self.is_uniform(test)) {
            self.part(key(repetition), Turns::Apart);
        }
        let depth = depth
            + match self.turns(repetition) {
                Turns::Together => 0,
                Turns::Dwindling => 1,
                Turns::Apart => 2,
            };
        self.follow(body, depth, Some((key(repetition), depth)));
    }

    fn part(&mut self, key: usize, turns: Turns) {
        self.has_changed |= self.turns.insert(key, turns) != Some(turns);
    }

    /// Follows `expr` if it changes a private variable, and has no other effect.
    fn change(&mut self, expr: &Expr<'_>, depth: usize) -> bool {
        let Some(target) = uses::target(expr) else { return false };
        let Some(id) = uses::owner(target) else { return false };
        let is_whole = matches!(target.kind, ExprKind::Variable(_));
        if self.depths.get(&id) != Some(&depth) || !(is_whole || self.is_uniform(target)) {
            return false;
        }
        match expr.kind {
            ExprKind::Assign(_, value) if is_whole => self.give(id, value),
            ExprKind::Assign(_, value) | ExprKind::Update(_, _, value)
                if !self.is_uniform(value) =>
            {
                return false;
            }
            ExprKind::Update(Binary::Add | Binary::Subtract, _, value) if value.ty.is_integer() => {
                self.shift(id)
            }
            ExprKind::Step { .. } => self.shift(id),
            _ => self.meet(id, Some(0)),
        }
        self.variable(id).is_some()
    }

    fn give(&mut self, id: VariableId, value: &Expr<'_>) {
        self.meet(id, self.stride(value));
        if !self.is_plain_id(value) {
            self.shift(id);
        }
    }

    fn shift(&mut self, id: VariableId) {
        self.has_changed |= self.computed.insert(id);
    }

    /// Notes that `id` is given a value with this stride.
    fn meet(&mut self, id: VariableId, stride: Option<i64>) {
        let old = self.strides.get(&id).copied();
        let new = stride.filter(|_| old.is_none_or(|old| old == stride));
        self.has_changed |= self.strides.insert(id, new) != Some(new);
    }

    /// Lets each variable vary that `expr` changes.
    fn spoil<'a>(&mut self, expr: &'a Expr<'a>) {
        expr.visit(&mut |it| {
            uses::target(it).and_then(uses::owner).into_iter().for_each(|id| self.meet(id, None))
        });
    }
}

fn key(repetition: &Loop<'_>) -> usize {
    // Empty bodies may share an address.
    let body = repetition.body.statements;
    let test = repetition.condition.filter(|_| body.is_empty());
    test.map_or(body.as_ptr().addr(), |test| std::ptr::from_ref(test).addr())
}

/// Whether the built-in's value depends on the item's place in its sub-group or block.
fn names_lane(name: &str) -> bool {
    name.contains("sub_group") && name != "get_num_sub_groups"
}

/// Whether it is an integer of 32 or 64 bits.
pub(super) fn is_word(expr: &Expr<'_>) -> bool {
    expr.ty.is_integer() && expr.ty.size() >= Some(4)
}

fn is_pointer(expr: &Expr<'_>) -> bool {
    matches!(expr.ty.kind, Kind::Pointer(_))
}

fn pointee_size(expr: &Expr<'_>) -> Option<u64> {
    expr.ty.target()?.size()
}

fn sign(operator: Binary) -> i64 {
    if operator == Binary::Subtract { -1 } else { 1 }
}

pub(super) fn known(expr: &Expr<'_>) -> Option<i64> {
    if let Value::Integer(value) = expr.value? { value.try_into().ok() } else { None }
}

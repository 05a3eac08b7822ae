//! GNU C's statement expressions, `({ ... })`. The tree has no statement inside an expression, so each
//! moves before the statement that it stands in, together with all that is evaluated before it.

use bumpalo::Bump;

use super::Checker;
use crate::constant::Value;
use crate::error::Result;
use crate::tree::{
    BLOCK_VALUE, Binary, Block, Builder, Callee, Expr, ExprKind, Features, Initializer, Loop,
    Module, Rewrite, Stmt, StmtKind, VariableId,
};
use crate::types::{Kind, Qualifiers, Type};

/// The statements of a statement expression, and the variable that they leave its value in.
pub(super) type Pending<'a> = (Block<'a>, Option<VariableId>);

impl<'a> Checker<'a, '_> {
    /// What stands for `({ block })` until its function ends.
    pub fn block_value(&mut self, block: Block<'a>) -> Result<&'a Expr<'a>> {
        let (build, mut statements) = (self.build(), block.statements.to_vec());
        let mut result = None;
        if let Some(Stmt { kind: StmtKind::Evaluate(last), place }) = statements.last_mut()
            && !last.ty.is_void()
        {
            let value = self.operand(last)?;
            if value.ty.is_unknown() {
                return Err(self.error("only the driver knows the type of this value; cast it"));
            }
            let (id, variable) = self.module.temporary("value", value.ty.value(), *place);
            *last = self.module.at(*place).node(ExprKind::Assign(variable, value), variable.ty);
            result = Some(id);
        }
        // Hoisting recurses through both, so the statements count towards the limit on height.
        let mut height = 0;
        block.visit_statements(&mut |it| {
            it.each_expression(&mut |expr| height = expr.height.max(height))
        });
        let Some(body) = &mut self.body else {
            return Err(self.error("a statement expression can only stand in a function"));
        };
        let index = build.int(body.blocks.len() as i128);
        body.blocks.push((build.block(&statements), result));
        let ty = result.map_or(Type::VOID, |id| self.module[id].ty);
        Ok(build
            .arena
            .alloc(Expr { height: height + 2, ..*build.builtin(BLOCK_VALUE, &[index], ty) }))
    }
}

/// A function's `body` with the `blocks` that stand in it.
pub(super) fn hoist<'a>(
    module: &mut Module<'a>,
    body: Block<'a>,
    blocks: &[Pending<'a>],
) -> Block<'a> {
    if blocks.is_empty() { body } else { Hoist { module, blocks, before: Vec::new() }.block(body) }
}

struct Hoist<'a, 'm> {
    module: &'m mut Module<'a>,
    blocks: &'m [Pending<'a>],
    /// What has to run before the expression that is being rewritten.
    before: Vec<Stmt<'a>>,
}

fn has_block(expr: &Expr<'_>) -> bool {
    expr.has_any(Features::BLOCK)
}

impl<'a> Rewrite<'a> for Hoist<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let build = self.module.at(statement.place);
        let (before, new) = self.apart(|pass| match statement.kind {
            StmtKind::Loop(it) if it.condition.into_iter().chain(it.step).any(has_block) => {
                pass.repetition(build, it)
            }
            StmtKind::Declare(id, Some(Initializer::Value(value)))
                if has_block(value) && !matches!(value.ty.kind, Kind::Opaque(_)) =>
            {
                // The block may name the variable.
                let writable = |it| Qualifiers { is_const: false, ..it };
                pass.module[id].ty = pass.module[id].ty.requalified(build.arena, &writable);
                pass.before.push(build.statement(StmtKind::Declare(id, None)));
                let value = pass.expression(value);
                build.assign(build.variable(id, &pass.module[id]), value)
            }
            // A compiler would warn of a value that is not used.
            StmtKind::Evaluate(expr) if has_block(expr) => {
                build.evaluate(build.convert(pass.expression(expr), Type::VOID))
            }
            _ => pass.parts(statement),
        });
        out.extend(before);
        out.push(new);
    }

    fn initializer(&mut self, initializer: Initializer<'a>) -> Initializer<'a> {
        let mut left = 0;
        initializer.each_value(&mut |value| left += usize::from(has_block(value)));
        if left == 0 { initializer } else { self.values(initializer, &mut left) }
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        use ExprKind as E;
        let build = self.module.at(expr.place);
        let nothing = || build.convert(build.int(0), Type::VOID);
        match expr.kind {
            _ if !has_block(expr) => expr,
            E::Call(
                Callee::Builtin(BLOCK_VALUE),
                &[&Expr { value: Some(Value::Integer(at)), .. }],
            ) => {
                let (block, result) = self.blocks[at as usize];
                let block = self.block(block);
                self.before.extend(result.map(|id| build.statement(StmtKind::Declare(id, None))));
                self.before.push(build.statement(StmtKind::Block(block)));
                result.map_or_else(nothing, |id| self.module.name(id))
            }
            E::Comma(first, last) => {
                let first = self.expression(first);
                self.before.push(build.evaluate(build.convert(first, Type::VOID)));
                self.expression(last)
            }
            E::Binary(operator, left, right)
                if operator.is_logical() && expr.ty.scalar().is_some() =>
            {
                let right = build.convert(build.convert(right, Kind::Bool), expr.ty);
                let [yes, no] = match operator {
                    Binary::And => [right, build.int(0)],
                    _ => [build.int(1), right],
                };
                self.expression(build.node(E::Conditional(left, yes, no), expr.ty))
            }
            E::Conditional(test, yes, no)
                if test.ty.vector().is_none() && !expr.ty.is_unknown() =>
            {
                let test = self.expression(test);
                let result = (!expr.ty.is_void()).then(|| self.temporary(build, expr.ty));
                let [yes, no] = [yes, no].map(|side| {
                    let (mut all, side) = self.apart(|pass| pass.expression(side));
                    all.push(result.map_or(build.evaluate(side), |it| build.assign(it, side)));
                    build.block(&all)
                });
                self.before.push(build.statement(StmtKind::If(test, yes, Some(no))));
                result.unwrap_or_else(nothing)
            }
            E::Compound(_) => self.operands(expr),
            _ => {
                let (mut left, mut is_object) = (0, expr.object_operand().is_some());
                expr.each_operand(&mut |operand| left += usize::from(has_block(operand)));
                expr.with_operands(build.arena, &mut |operand| {
                    self.operand(operand, std::mem::take(&mut is_object), &mut left)
                })
            }
        }
    }
}

impl<'a> Hoist<'a, '_> {
    /// Gives what has to run before the result of `rewrite` too.
    fn apart<T>(&mut self, rewrite: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt<'a>>, T) {
        let outer = std::mem::take(&mut self.before);
        let result = rewrite(self);
        (std::mem::replace(&mut self.before, outer), result)
    }

    fn temporary(&mut self, build: Builder<'a>, ty: Type<'a>) -> &'a Expr<'a> {
        let (id, variable) = self.module.temporary("operand", ty.value(), build.place);
        self.before.push(build.statement(StmtKind::Declare(id, None)));
        variable
    }

    /// Rewrites one of several operands, of which `left`, from this one on, have blocks.
    fn operand(&mut self, old: &'a Expr<'a>, is_object: bool, left: &mut usize) -> &'a Expr<'a> {
        *left -= usize::from(has_block(old));
        let new = self.expression(old);
        if *left == 0 { new } else { self.settled(new, is_object) }
    }

    fn values(&mut self, initializer: Initializer<'a>, left: &mut usize) -> Initializer<'a> {
        match initializer {
            Initializer::Value(value) => Initializer::Value(self.operand(value, false, left)),
            Initializer::Bytes(_) => initializer,
            Initializer::Parts(parts) => {
                let arena = self.arena();
                let parts = parts.iter().map(|&(index, part)| (index, self.values(part, left)));
                Initializer::Parts(arena.alloc_slice_fill_iter(parts))
            }
        }
    }

    /// Computes a value, or finds an object, now.
    fn settled(&mut self, expr: &'a Expr<'a>, is_object: bool) -> &'a Expr<'a> {
        let build = self.module.at(expr.place);
        match (expr.kind, expr.ty.kind) {
            (ExprKind::Compound(_), _) if is_object => expr,
            (_, Kind::Opaque(_) | Kind::Unknown(_) | Kind::Void) if !is_object => expr,
            _ if expr.is_constant => expr,
            _ if is_object || matches!(expr.kind, ExprKind::Address(_) | ExprKind::Decay(_)) => {
                let mut is_whole = expr.object_operand().is_some();
                expr.with_operands(build.arena, &mut |it| {
                    self.settled(it, std::mem::take(&mut is_whole))
                })
            }
            (_, Kind::Array(..)) => expr,
            _ => {
                let variable = self.temporary(build, expr.ty);
                self.before.push(build.assign(variable, expr));
                variable
            }
        }
    }

    /// Moves a loop's step and test to the start of its body, where `continue` leads too.
    fn repetition(&mut self, build: Builder<'a>, old: Loop<'a>) -> Stmt<'a> {
        let leave = [build.statement(StmtKind::Break)];
        let test = old.condition.map(|it| build.when(build.not(it), &leave));
        let mut start = Vec::new();
        let later = if old.tests_last { test } else { old.step.map(|it| build.evaluate(it)) };
        let step = later.map(|later| {
            let has_run = self.temporary(build, Kind::Bool.into());
            let truth = |it: bool| build.literal(it.into(), Kind::Bool);
            self.before.push(build.assign(has_run, truth(false)));
            start.push(build.when(has_run, &[later]));
            build.node(ExprKind::Assign(has_run, truth(true)), has_run.ty)
        });
        start.extend(test.filter(|_| !old.tests_last));
        start.push(build.statement(StmtKind::Block(old.body)));
        let body = self.block(build.block(&start));
        build.statement(StmtKind::Loop(Loop {
            condition: None,
            step,
            body,
            tests_last: false,
            ..old
        }))
    }
}

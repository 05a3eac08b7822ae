//! Gives strides to `item / 16` and `item % 16`, with which a kernel folds a block into rows itself.
//!
//! Within an aligned *segment* of 16 items, the first is uniform and the second rises by 1. So it is
//! with an item's sub-group and its lane, once the segments also end where sub-groups do.

use std::collections::HashSet;

use bumpalo::Bump;

use super::frame::{Frame, Span};
use crate::Scalar;
use crate::constant::Value;
use crate::passes::uniformity::{is_word, known};
use crate::passes::uses::Uses;
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Initializer, Rewrite, Stmt, StmtKind, VariableId,
};

/// Shorter segments fill no vector.
const SHORTEST: i64 = 8;

pub(super) struct Segments<'a> {
    build: Builder<'a>,
    uses: Uses,
    /// The variables that hold the local id along x.
    ids: HashSet<VariableId>,
    /// The position of any one item of the current segment.
    position: (VariableId, &'a Expr<'a>),
    /// The items in a segment, if the region needs any.
    length: Option<i64>,
    /// The index in the block of the row's first item.
    row: &'a Expr<'a>,
    /// The width of a sub-group, and whether the region asks for an item's place in those.
    sub_groups: (i64, bool),
}

impl<'a> Segments<'a> {
    /// Also gives `statements` as they are within a segment.
    pub fn find(frame: &mut Frame<'a, '_>, statements: &[Stmt<'a>]) -> (Self, &'a [Stmt<'a>]) {
        let build = frame.build;
        let position = frame.module.temporary("segment", Scalar::I64.into(), build.place);
        frame.outer.insert(position.0);
        let mut this = Self {
            build,
            uses: Uses::of(statements),
            ids: HashSet::new(),
            position,
            length: None,
            row: frame.module.name(frame.row),
            sub_groups: (frame.module.sub_groups.width.into(), false),
        };
        let statements = this.block(build.block(statements)).statements;
        (this, statements)
    }

    /// Runs what `lower` gives for each segment of `span`.
    pub fn each<'m>(
        &self,
        frame: &mut Frame<'a, 'm>,
        span: Span<'a>,
        lower: impl FnOnce(&mut Frame<'a, 'm>, Span<'a>) -> Vec<Stmt<'a>>,
    ) -> Vec<Stmt<'a>> {
        let of_ids = self.length.map(|length| (length, frame.long(0)));
        let of_sub_groups = self.sub_groups.1.then_some((self.sub_groups.0, self.row));
        if of_ids.or(of_sub_groups).is_none() {
            return lower(frame, span);
        }
        vec![frame.parts(span, |frame, (first, end)| {
            let mut out = vec![self.build.declare(self.position.0, first)];
            for (length, before) in of_ids.into_iter().chain(of_sub_groups) {
                let index = frame.compute(before, Binary::Add, first);
                let last = frame.compute(index, Binary::BitOr, frame.long(length - 1));
                let last = frame.compute(last, Binary::Subtract, before);
                let cut = self.build.assign(end, frame.compute(last, Binary::Add, frame.long(1)));
                out.push(self.build.when(frame.compute(last, Binary::Less, end), &[cut]));
            }
            [out, lower(frame, (first, end))].concat()
        })]
    }

    fn place_in_sub_group(&mut self, expr: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        let ExprKind::Call(
            Callee::Builtin(name @ ("get_sub_group_id" | "get_sub_group_local_id")),
            _,
        ) = expr.kind
        else {
            return None;
        };
        let (build, ty, width) =
            (self.build, expr.ty, Some(self.sub_groups.0).filter(|&it| it >= SHORTEST)?);
        self.sub_groups.1 = true;
        let compute = |left, operator, right| {
            build.binary(operator, build.convert(left, ty), build.convert(right, ty), ty)
        };
        let width = build.int(width.into());
        let group = compute(compute(self.row, Binary::Add, self.position.1), Binary::Divide, width);
        let item = compute(
            self.row,
            Binary::Add,
            build.builtin("get_local_id", &[build.int(0)], Scalar::U64),
        );
        Some(match name {
            "get_sub_group_id" => group,
            _ => compute(item, Binary::Subtract, compute(group, Binary::Multiply, width)),
        })
    }

    fn is_id(&self, expr: &Expr<'_>) -> bool {
        match expr.kind {
            ExprKind::Convert(inner) => is_word(expr) && self.is_id(inner),
            ExprKind::Variable(id) => self.ids.contains(&id),
            ExprKind::Call(Callee::Builtin("get_local_id"), [axis]) => axis.is_null(),
            _ => false,
        }
    }

    fn folded(&mut self, expr: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        let ExprKind::Binary(operator, id, by) = expr.kind else { return None };
        let length = match (operator, known(by)?) {
            (Binary::Divide | Binary::Remainder, length) => length,
            (Binary::BitAnd, mask) => mask.checked_add(1)?,
            (Binary::ShiftRight, bits @ 0..10) => 1 << bits,
            _ => return None,
        };
        if !(SHORTEST..1024).contains(&length) || length.count_ones() != 1 || !self.is_id(id) {
            return None;
        }
        self.length = Some(self.length.map_or(length, |other| other.min(length)));
        let (build, ty) = (self.build, expr.ty);
        let position = build.convert(self.position.1, ty);
        if matches!(operator, Binary::Divide | Binary::ShiftRight) {
            return Some(build.binary(operator, position, by, ty));
        }
        let high_bits = build.literal(Value::Integer((1024 - length).into()), ty);
        Some(build.binary(
            Binary::Subtract,
            id,
            build.binary(Binary::BitAnd, position, high_bits, ty),
            ty,
        ))
    }
}

impl<'a> Rewrite<'a> for Segments<'a> {
    fn arena(&self) -> &'a Bump {
        self.build.arena
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        if let StmtKind::Declare(id, Some(Initializer::Value(value))) = statement.kind
            && self.is_id(value)
            && self.uses.is_fixed(id)
        {
            self.ids.insert(id);
        }
        out.push(self.parts(statement));
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        self.folded(expr)
            .or_else(|| self.place_in_sub_group(expr))
            .unwrap_or_else(|| self.operands(expr))
    }
}

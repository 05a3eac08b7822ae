//! Keeps the slots through which sub-groups exchange values in the block's frame, and runs each
//! *stage*, which works on the slots of one sub-group, between two regions.
//!
//! See [`crate::passes::sub_groups`] for the form in which they arrive.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::frame::Frame;
use crate::Scalar;
use crate::passes::inline::Flat;
use crate::passes::uniformity::Uniformity;
use crate::tree::{Binary, Callee, Expr, ExprKind, Rewrite, Stmt, StmtKind, VariableId};

pub(super) fn place_slots<'a>(frame: &mut Frame<'a, '_>, flat: &mut Flat<'a>) {
    let body = frame.build.block(&flat.statements);
    let mut pass = Slots { frame, arrays: BTreeMap::new() };
    flat.statements = pass.block(body).statements.to_vec();
    flat.local_variables.extend(pass.arrays.into_values());
}

struct Slots<'a, 'm, 'f> {
    frame: &'f mut Frame<'a, 'm>,
    /// By the built-in that gives an item's slot.
    arrays: BTreeMap<&'a str, VariableId>,
}

impl<'a> Rewrite<'a> for Slots<'a, '_, '_> {
    fn arena(&self) -> &'a Bump {
        self.frame.build.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (expr, frame) = (self.operands(expr), &mut *self.frame);
        let build = frame.module.at(expr.place);
        match (expr.kind, expr.ty.target()) {
            (ExprKind::Dereference(&Expr { kind: ExprKind::Address(slot), .. }), _) => slot,
            (ExprKind::Call(Callee::Builtin(name), []), Some(&held))
                if name.starts_with("ucl_sub_group_slot") =>
            {
                let array = *self.arrays.entry(name).or_insert_with(|| {
                    let id = frame.slots(held).0;
                    frame.module[id].ty.qualifiers = held.qualifiers;
                    id
                });
                let x = build.builtin("get_local_id", &[build.int(0)], Scalar::U64);
                build.address(build.element(frame.module.name(array), frame.item(x)))
            }
            _ => expr,
        }
    }
}

/// The loop over the sub-groups, if `statement` is a stage.
pub(super) fn for_each_sub_group<'a>(
    frame: &mut Frame<'a, '_>,
    uniformity: &Uniformity,
    statement: &Stmt<'a>,
) -> Option<Stmt<'a>> {
    let StmtKind::Evaluate(call) = statement.kind else { return None };
    let ExprKind::Call(Callee::Builtin(name), [own, _, _, rest @ ..]) = call.kind else {
        return None;
    };
    if !name.starts_with("ucl_stage_") {
        return None;
    }
    let (build, mut out) = (frame.module.at(statement.place), Vec::new());
    let first = frame.counter("first", frame.long(0), &mut out);
    let for_first = |argument: &&'a Expr<'a>| match argument.kind {
        ExprKind::Address(&Expr { kind: ExprKind::Index(slots, _), ty, .. }) => {
            Some(build.address(build.node(ExprKind::Index(slots, first), ty)))
        }
        _ => uniformity.is_uniform(argument).then_some(*argument),
    };
    let width = frame.long(frame.module.sub_groups.width.into());
    let last = build.builtin("ucl_last_lane", &[first, width, frame.items()], Scalar::U32);
    let mut arguments = vec![for_first(own)?, build.convert(build.int(0), Scalar::U32), last];
    arguments.extend(rest.iter().map(for_first).collect::<Option<Vec<_>>>()?);
    let turn = [
        build.evaluate(build.builtin(name, &arguments, call.ty)),
        build.assign(first, frame.compute(first, Binary::Add, width)),
    ];
    out.push(build.repeat(Some(frame.compute(first, Binary::Less, frame.items())), &turn));
    Some(build.scope(&out))
}

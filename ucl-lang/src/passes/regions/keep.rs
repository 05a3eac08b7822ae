//! Gives slots to the variables that outlive an item loop, and declares all the block's memory.
//!
//! A small variable has an array for each of its numbers, so that neighbours' values form a vector.
//! An item loop copies it in at its start, and out at its end. Any other lives in its slot, and a
//! *planar* array in a slot for each element, so that those too form vectors.
//! The arrays and the `__local` variables form the frame of the block's function: an arena on the
//! worker's stack, in which the compiler knows that nothing overlaps.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bumpalo::Bump;

use super::frame::Frame;
use crate::Scalar;
use crate::constant::Value;
use crate::passes::inline::Obstacle;
use crate::passes::uses::{self, Uses};
use crate::tree::{
    Block, Builder, Expr, ExprKind, Initializer, Rewrite, Stmt, StmtKind, VariableId,
};
use crate::types::{Kind, Type};

/// The most numbers of a variable that is copied.
const COPIED_NUMBERS: usize = 16;

/// The most elements of a planar array. An item that walks through one touches as many cache lines.
const PLANAR_ELEMENTS: u64 = 256;

/// Half of a worker's stack.
const ARENA_BYTES: u64 = 4 << 20;
pub(super) const FULL: &str = "would need over 4 MiB for a block's private variables";

/// The arrays of scalars that no pointer reaches, and that a compiler would not hold in registers.
pub(super) fn planar_arrays<'a>(
    frame: &Frame<'a, '_>,
    statements: &[Stmt<'a>],
) -> HashSet<VariableId> {
    // By how many the computed indices outnumber the constant ones.
    let mut margins = BTreeMap::<VariableId, isize>::new();
    uses::each_expression(statements, &mut |expr| {
        if let (ExprKind::Index(_, index), Some(id)) = (expr.kind, uses::owner(expr)) {
            *margins.entry(id).or_default() += if frame.is_constant(index) { -1 } else { 1 };
        }
    });
    Uses::of(statements).escaped.iter().for_each(|id| _ = margins.remove(id));
    margins.retain(|&id, margin| {
        let least = if *margin > 0 { 1 } else { COPIED_NUMBERS as u64 + 1 };
        elements(&frame.module[id].ty)
            .is_some_and(|count| (least..=PLANAR_ELEMENTS).contains(&count))
    });
    margins.into_keys().collect()
}

/// How many there are in a scalar, or in an array of scalars with any number of dimensions.
fn elements(ty: &Type<'_>) -> Option<u64> {
    match ty.kind {
        Kind::Array(element, length) => elements(element)?.checked_mul(length?),
        _ => ty.scalar().map(|_| 1),
    }
}

/// The array `ty` with `slots` in place of each scalar.
fn planes<'a>(arena: &'a Bump, ty: &Type<'a>, slots: &dyn Fn(Type<'a>) -> Type<'a>) -> Type<'a> {
    match ty.kind {
        Kind::Array(element, length) => {
            Kind::Array(arena.alloc(planes(arena, element, slots)), length).into()
        }
        _ => slots(*ty),
    }
}

pub(super) fn run<'a>(
    frame: Frame<'a, '_>,
    statements: &[Stmt<'a>],
    local_variables: &[VariableId],
) -> Result<Block<'a>, Obstacle> {
    let (build, all) = (frame.build, Uses::of(statements));
    let mut kept: BTreeSet<_> = frame.pinned.iter().copied().collect();
    let (mut declared, mut borrowed) = (BTreeSet::new(), BTreeSet::new());
    uses::each_statement(statements, &mut |statement| {
        for body in
            statement.blocks().filter(|it| frame.item_loops.contains(&it.statements.as_ptr()))
        {
            let uses = Uses::of(body.statements);
            borrowed.extend(uses.named.keys().copied().filter(|id| !uses.declared.contains(id)));
            declared.extend(uses.declared);
        }
    });
    kept.extend(declared.intersection(&borrowed).filter(|id| !frame.outer.contains(id)));

    let mut keep = Keep { frame, copied: BTreeMap::new(), housed: BTreeMap::new() };
    let mut arena = local_variables.to_vec();
    for &id in local_variables {
        keep.frame.module[id].ty.aligned = keep.frame.module[id].ty.aligned.max(64);
    }
    let mut bytes = all
        .declared
        .iter()
        .filter_map(|&id| keep.frame.module[id].ty.size())
        .fold(0, u64::saturating_add);
    for id in kept {
        let variable = keep.frame.module.name(id);
        if variable.ty.is_overaligned() {
            return Err(Obstacle {
                place: variable.place,
                reason: "keeps a variable with an alignment of its own",
            });
        }
        let is_planar = keep.frame.planar.contains(&id);
        let mut slots = |ty| {
            let row = |ty| keep.frame.slots_type(ty);
            let ty = if is_planar { planes(build.arena, &ty, &row) } else { row(ty) };
            let (id, slots) = keep.frame.aligned(ty);
            arena.push(id);
            bytes = bytes.saturating_add(slots.ty.size().unwrap_or(0));
            slots
        };
        let mut numbers = Vec::new();
        if !is_planar
            && !all.escaped.contains(&id)
            && list_numbers(build, variable, &mut numbers).is_some()
        {
            let pairs =
                numbers.into_iter().map(|number| (number, slots(number.ty.value()))).collect();
            keep.copied.insert(id, pairs);
        } else {
            let slots = slots(variable.ty);
            keep.housed.insert(id, slots);
        }
    }
    if bytes > ARENA_BYTES {
        return Err(Obstacle { place: build.place, reason: FULL });
    }
    // In a copy of the item, the compiler knows that no store changes the block's sizes.
    let first_row = build.builtin("ucl_enter_row", &[keep.frame.long(0); 2], Type::VOID);
    let mut out = vec![build.evaluate(first_row)];
    out.extend(arena.into_iter().map(|id| build.statement(StmtKind::Declare(id, None))));
    out.extend(keep.block(build.block(statements)).statements);
    Ok(build.block(&[build.scope(&out)]))
}

/// Adds the scalars and pointers that `object` consists of, unless they are too many or overlap.
fn list_numbers<'a>(
    build: Builder<'a>,
    object: &'a Expr<'a>,
    out: &mut Vec<&'a Expr<'a>>,
) -> Option<()> {
    let mut add = |part| list_numbers(build, part, out);
    match (object.ty.kind, object.ty.layout()) {
        (Kind::Number(scalar, lanes @ 2..), _) => (0..lanes).try_for_each(|lane| {
            add(build.node(ExprKind::Swizzle(object, build.arena.alloc([lane])), scalar.into()))
        }),
        (Kind::Array(_, length), _) => {
            (0..length?).try_for_each(|index| add(build.element(object, build.int(index.into()))))
        }
        (_, Some(layout)) if object.ty.is_union() || layout.is_packed => None,
        (_, Some(layout)) => (layout.fields.iter().enumerate()).try_for_each(|(index, field)| {
            add(build.node(ExprKind::Member(object, index), field.ty))
        }),
        _ => (out.len() < COPIED_NUMBERS).then(|| out.push(object)),
    }
}

struct Keep<'a, 'm> {
    frame: Frame<'a, 'm>,
    /// Each number of a variable, with its slots.
    copied: BTreeMap<VariableId, Vec<(&'a Expr<'a>, &'a Expr<'a>)>>,
    /// The slots in which a variable lives.
    housed: BTreeMap<VariableId, &'a Expr<'a>>,
}

impl<'a> Keep<'a, '_> {
    fn slot(&self, slots: &'a Expr<'a>) -> &'a Expr<'a> {
        self.frame.build.element(slots, self.frame.item(self.frame.module.name(self.frame.x[0])))
    }

    fn is_planar(&self, object: &Expr<'_>) -> bool {
        uses::owner(object)
            .is_some_and(|id| self.housed.contains_key(&id) && self.frame.planar.contains(&id))
    }

    /// Copies the initialised `whole` to where the variable `id` lives.
    fn copy(&mut self, id: VariableId, whole: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, variable) = (self.frame.build, self.frame.module.name(id));
        let to = self.expression(variable);
        if self.is_planar(variable) {
            let item = self.frame.item(self.frame.module.name(self.frame.x[0]));
            return build.builtin("ucl_spread", &[to, item, whole], Type::VOID);
        }
        let size = build.literal(Value::Integer(whole.ty.size().unwrap_or(0).into()), Scalar::U64);
        build.builtin(
            "ucl_copy_bytes",
            &[build.address(to), build.address(whole), size],
            Type::VOID,
        )
    }

    fn item_loop(&mut self, body: Block<'a>) -> Block<'a> {
        let (build, uses) = (self.frame.build, Uses::of(body.statements));
        let (mut out, mut after) = (Vec::new(), Vec::new());
        let mut initialized = BTreeSet::new();
        uses::each_statement(body.statements, &mut |statement| {
            if let StmtKind::Declare(id, Some(_)) = statement.kind {
                initialized.insert(id);
            }
        });
        for (id, numbers) in self
            .copied
            .iter()
            .filter(|(id, _)| uses.named.contains_key(id) || initialized.contains(id))
        {
            out.push(build.statement(StmtKind::Declare(*id, None)));
            for &(number, slots) in numbers {
                out.extend(
                    (!uses.declared.contains(id)).then(|| build.assign(number, self.slot(slots))),
                );
                after.extend(
                    (initialized.contains(id) || uses.assigned.contains(id))
                        .then(|| build.assign(self.slot(slots), number)),
                );
            }
        }
        body.statements.iter().for_each(|it| self.statement(it, &mut out));
        build.block(&[out, after].concat())
    }
}

impl<'a> Rewrite<'a> for Keep<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.frame.build.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        match expr.kind {
            ExprKind::Variable(id) => match self.housed.get(&id) {
                Some(slots) if self.frame.planar.contains(&id) => slots,
                slots => slots.map_or(expr, |slots| self.slot(slots)),
            },
            ExprKind::Index(&Expr { kind: ExprKind::Decay(array), .. }, index)
                if self.is_planar(array) =>
            {
                let part = self
                    .frame
                    .module
                    .at(expr.place)
                    .element(self.expression(array), self.expression(index));
                if expr.ty.is_aggregate() { part } else { self.slot(part) }
            }
            _ => self.operands(expr),
        }
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let build = self.frame.module.at(statement.place);
        match statement.kind {
            StmtKind::Loop(it) if self.frame.item_loops.contains(&it.body.statements.as_ptr()) => {
                out.push(statement.with_blocks(|body| self.item_loop(body)));
            }
            StmtKind::Declare(id, initializer)
                if self.copied.contains_key(&id) || self.housed.contains_key(&id) =>
            {
                let variable = self.expression(self.frame.module.name(id));
                match initializer.map(|it| self.initializer(it)) {
                    Some(Initializer::Value(value)) if !variable.ty.is_aggregate() => {
                        out.push(build.assign(variable, value))
                    }
                    Some(initializer) => {
                        let ty = self.frame.module[id].ty;
                        let (twin, whole) =
                            self.frame.module.temporary("whole", ty, statement.place);
                        let declaration =
                            build.statement(StmtKind::Declare(twin, Some(initializer)));
                        out.push(build.scope(&[declaration, build.evaluate(self.copy(id, whole))]));
                    }
                    None => {}
                }
            }
            _ => out.push(self.parts(statement)),
        }
    }
}

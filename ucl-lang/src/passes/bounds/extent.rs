//! Follows pointers through expressions, and through memory.
//!
//! A pointer that is stored or becomes a number keeps its bits. The item notes its extent in a table,
//! and finds it there by the address when the pointer comes back.

use super::{Bounds, Steps, assignment, only_if, sequence, uint, ulong, wide};
use crate::tree::{Binary, Builder, Callee, Expr, ExprKind, Rewrite};
use crate::types::{Kind, Space, Type};
use crate::{Action, Origin, Scalar};

/// Its parts have no effects, and hold once their pointer has been evaluated.
#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    pub start: &'a Expr<'a>,
    pub bytes: &'a Expr<'a>,
    pub origin: &'a Expr<'a>,
}

impl<'a> Extent<'a> {
    /// All memory for an unknown origin, and none for the others.
    pub fn nameless(build: Builder<'a>, origin: u32) -> Self {
        let bytes = if origin == Origin::UNKNOWN { u64::MAX } else { 0 };
        Self { start: ulong(build, 0), bytes: ulong(build, bytes), origin: uint(build, origin) }
    }

    pub fn map(self, mut change: impl FnMut(&'a Expr<'a>) -> &'a Expr<'a>) -> Self {
        Self { start: change(self.start), bytes: change(self.bytes), origin: change(self.origin) }
    }

    fn parts(self) -> [&'a Expr<'a>; 3] {
        [self.start, self.bytes, self.origin]
    }

    /// The assignments that make it `new`.
    fn set(self, build: Builder<'a>, new: Self) -> impl Iterator<Item = &'a Expr<'a>> {
        let pairs =
            self.parts().into_iter().zip(new.parts()).filter(|it| !std::ptr::eq(it.0, it.1));
        pairs.map(move |(part, value)| assignment(build, part, build.convert(value, part.ty)))
    }

    /// How far `address` is from its start.
    pub fn offset(self, build: Builder<'a>, address: &'a Expr<'a>) -> &'a Expr<'a> {
        wide(build, address, Binary::Subtract, self.start)
    }
}

type Pointer<'a> = (&'a Expr<'a>, Extent<'a>);

impl<'a> Bounds<'a, '_> {
    /// Rewrites a pointer, or an integer that carries an address.
    pub(super) fn pointer(&mut self, expr: &'a Expr<'a>) -> Pointer<'a> {
        use ExprKind as E;
        let (build, arena, mut steps) = (self.at(expr), self.arena(), Vec::new());
        let unknown = Extent::nameless(build, Origin::UNKNOWN);
        if let Some(extent) = self.extent_of(expr) {
            return (expr, extent);
        }
        let (value, extent) = match expr.kind {
            _ if expr.ty.is_unknown() => (self.expression(expr), unknown),
            _ if expr.ty.is_aggregate() => {
                self.pointer(build.node(E::Decay(expr), expr.ty.value()))
            }
            E::Address(_) | E::Decay(_) => self.address(expr, &mut steps),
            E::Convert(from) if from.is_null() => (expr, Extent::nameless(build, Origin::NULL)),
            E::Convert(from) if self.survey.carries(from) => {
                let is_exposed = expr.ty.is_integer() && !from.ty.is_integer();
                let (from, extent) = if is_exposed { self.kept(from) } else { self.pointer(from) };
                (expr.on_operands(arena, &[from]), extent)
            }
            E::Binary(_, left, right) => {
                // In `p + (size_t)q`, only `p` counts.
                let is_left = right.ty.target().is_none() && self.survey.carries(left);
                let (side, extent) = self.pointer(if is_left { left } else { right });
                let other = self.expression(if is_left { right } else { left });
                (
                    expr.on_operands(arena, &if is_left { [side, other] } else { [other, side] }),
                    extent,
                )
            }
            E::Conditional(test, yes, no) => {
                let extent = unknown.map(|part| self.temporary(build, part.ty));
                let test = self.expression(test);
                let [yes, no] = [yes, no].map(|side| self.pointer_into(extent, side));
                (expr.on_operands(arena, &[test, yes, no]), extent)
            }
            E::Comma(first, last) => {
                steps.push(self.effect(first));
                self.pointer(last)
            }
            E::Assign(target, value) => match self.extent_of(target) {
                Some(own) => (assignment(build, target, self.pointer_into(own, value)), own),
                None => {
                    let (store, extent) = self.store(expr, target, value);
                    (store, extent.unwrap_or(unknown))
                }
            },
            E::Update(_, target, _) | E::Step { target, .. } => match self.extent_of(target) {
                Some(own) => (self.operands(expr), own),
                None => self.move_stored(expr, target, &mut steps),
            },
            E::Call(Callee::Function(id), _) => {
                let call = self.call(expr, id);
                (self.settled(call, &mut steps), self.take_result(build, &mut steps))
            }
            E::Call(..) => (self.builtin(expr), unknown),
            E::Convert(_) | E::Compound(_) => {
                let value = self.operands(expr);
                self.found(value, matches!(expr.kind, E::Compound(_)), &mut steps)
            }
            _ => {
                let value = self.load(expr);
                self.found(value, expr.ty.qualifiers.space == Space::Private, &mut steps)
            }
        };
        (sequence(build, steps, value), extent)
    }

    /// The extent of a variable that carries one.
    pub(super) fn extent_of(&self, expr: &Expr<'a>) -> Option<Extent<'a>> {
        if let ExprKind::Variable(id) = expr.kind { self.extents.get(&id).copied() } else { None }
    }

    /// Rewrites a pointer so that it also sets `own` to its extent.
    pub(super) fn pointer_into(&mut self, own: Extent<'a>, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, mut steps) = (self.at(expr), Vec::new());
        let (value, extent) = self.pointer(expr);
        let value = self.settled(value, &mut steps);
        steps.extend(own.set(build, extent));
        sequence(build, steps, value)
    }

    /// Rewrites a value that goes to memory.
    pub(super) fn stored(&mut self, expr: &'a Expr<'a>) -> (&'a Expr<'a>, Option<Extent<'a>>) {
        if expr.ty.target().is_none() {
            return (self.expression(expr), None);
        }
        let (value, extent) = self.kept(expr);
        (value, Some(extent))
    }

    fn kept(&mut self, expr: &'a Expr<'a>) -> Pointer<'a> {
        let ((mut value, extent), mut steps) = (self.pointer(expr), Vec::new());
        if self.survey.loses_extents {
            value = self.settled(value, &mut steps);
            steps.extend(self.keep(value, extent));
        }
        (sequence(self.at(expr), steps, value), extent)
    }

    /// Looks up a pointer that has lost its extent. One that `is_own` was stored by this item.
    fn found(&mut self, value: &'a Expr<'a>, is_own: bool, steps: &mut Steps<'a>) -> Pointer<'a> {
        let (build, value) = (self.at(value), self.settled(value, steps));
        let arguments = [build.convert(value, Scalar::U64), build.int(is_own.into())];
        steps.push(self.ask_rows("ucl_find", value, &arguments));
        (value, self.take_result(build, steps))
    }

    fn take_result(&mut self, build: Builder<'a>, steps: &mut Steps<'a>) -> Extent<'a> {
        let extent =
            Extent::nameless(build, Origin::NULL).map(|part| self.temporary(build, part.ty));
        steps.extend(extent.set(build, self.result_extent(build)));
        extent
    }

    /// `++`, `+=` and their like, on a pointer in memory.
    fn move_stored(
        &mut self,
        change: &'a Expr<'a>,
        target: &'a Expr<'a>,
        steps: &mut Steps<'a>,
    ) -> Pointer<'a> {
        let build = self.at(change);
        let (object, test) = self.reach(target, Action::Update, steps);
        let (operator, by, gives_old) = match change.kind {
            ExprKind::Update(operator, _, by) => (operator, self.expression(by), false),
            ExprKind::Step { is_up, gives_old, .. } => {
                (Binary::Add, build.int(if is_up { 1 } else { -1 }), gives_old)
            }
            _ => (Binary::Add, build.int(0), false),
        };
        let by = self.settled(by, steps);
        let test = test.map(|test| self.settled(test, steps));
        let is_own = target.ty.qualifiers.space == Space::Private;
        let (old, extent) = self.found(only_if(build, test, object), is_own, steps);
        let new = self.settled(build.binary(operator, old, by, change.ty), steps);
        steps.extend(self.keep(new, extent));
        steps.push(only_if(build, test, build.convert(assignment(build, object, new), Type::VOID)));
        (if gives_old { old } else { new }, extent)
    }

    /// `&object`, or the pointer to an array. An array in a struct is an extent of its own, but a
    /// row of an array is not: kernels often walk through all rows from the first.
    fn address(&mut self, expr: &'a Expr<'a>, steps: &mut Steps<'a>) -> Pointer<'a> {
        let (build, arena) = (self.at(expr), self.arena());
        let (ExprKind::Address(object) | ExprKind::Decay(object)) = expr.kind else {
            return self.pointer(expr);
        };
        if let ExprKind::String(_) | ExprKind::Compound(_) = object.kind {
            let object_now = self.operands(object);
            let pointer = self.settled(expr.on_operands(arena, &[object_now]), steps);
            return (pointer, self.whole(object, pointer));
        }
        let (located, mut outer) = self.locate(object, steps);
        outer.start = self.hidden(outer.start, steps);
        let pointer = expr.on_operands(arena, &[located]);
        if !matches!(object.kind, ExprKind::Member(..)) || length(object).is_none() {
            return (pointer, outer);
        }
        let pointer = self.settled(pointer, steps);
        let own = self.whole(object, pointer);
        // An array in a struct that is out of bounds must stay so.
        let sizes = [outer.offset(build, pointer), own.bytes, outer.bytes];
        let fits = self.settled(build.builtin("ucl_fits", &sizes, Scalar::I32), steps);
        let mut others = outer.parts().into_iter();
        let choose = |part: &'a Expr<'a>| {
            build.node(ExprKind::Conditional(fits, part, others.next().unwrap_or(part)), part.ty)
        };
        (pointer, own.map(choose))
    }

    /// PoCL's compiler can crash on a number that it knows to be the address of a `__local` variable.
    fn hidden(&mut self, start: &'a Expr<'a>, steps: &mut Steps<'a>) -> &'a Expr<'a> {
        let is_local = matches!(start.kind, ExprKind::Convert(pointer)
            if pointer.ty.target().is_some_and(|it| it.qualifiers.space == Space::Local));
        if !is_local || !self.is_wary {
            return start;
        }
        let (build, mut ty) = (self.at(start), start.ty);
        ty.qualifiers.is_volatile = true;
        let [hiding, number] = [ty, start.ty].map(|ty| self.temporary(build, ty));
        steps.extend([assignment(build, hiding, start), assignment(build, number, hiding)]);
        number
    }

    /// Rewrites an object that is not accessed, and gives the extent that it belongs to.
    fn locate(&mut self, object: &'a Expr<'a>, steps: &mut Steps<'a>) -> Pointer<'a> {
        let (build, arena) = (self.at(object), self.arena());
        let (first, extent) = match object.kind {
            ExprKind::Variable(_) => return (object, self.whole(object, build.address(object))),
            ExprKind::Member(whole, _) => self.locate(whole, steps),
            ExprKind::Dereference(pointer) | ExprKind::Index(pointer, _) => self.pointer(pointer),
            ExprKind::Compound(_) => {
                let (pointer, extent) = self.address(build.address(object), steps);
                return (build.node(ExprKind::Dereference(pointer), object.ty), extent);
            }
            _ => {
                // A struct that is only a value.
                let (value, copy) =
                    (self.expression(object), self.temporary(build, object.ty.value()));
                steps.push(assignment(build, copy, value));
                return (copy, self.whole(object, build.address(copy)));
            }
        };
        let mut operands = vec![first];
        if let ExprKind::Index(_, index) = object.kind {
            operands.push(self.expression(index));
        }
        (object.on_operands(arena, &operands), extent)
    }

    /// All of `object`, to which `pointer` points.
    pub(super) fn whole(&mut self, object: &Expr<'a>, pointer: &'a Expr<'a>) -> Extent<'a> {
        let (build, mut element) = (self.at(pointer), &object.ty);
        while let Kind::Array(inner, _) = element.kind {
            element = inner;
        }
        // A variable may have been named before its definition gave it a length.
        let ty =
            if let ExprKind::Variable(id) = object.kind { self.module[id].ty } else { object.ty };
        let Some(bytes) = ty.size() else { return Extent::nameless(build, Origin::UNKNOWN) };
        let origin = self.origin(build, self.describe(object), element.size().unwrap_or(1));
        Extent { start: build.convert(pointer, Scalar::U64), bytes: ulong(build, bytes), origin }
    }
}

/// The length of an array or a vector. A struct's last array of one element, or any of none, is
/// C's old way to say that it goes on.
pub(super) fn length(array: &Expr<'_>) -> Option<u64> {
    let Kind::Array(_, length) = array.ty.kind else { return Some(array.ty.vector()?.1.into()) };
    let is_last = matches!(array.kind, ExprKind::Member(whole, index)
        if whole.ty.is_union() || whole.ty.part(index as u64 + 1).is_none());
    length.filter(|&length| length > u64::from(is_last))
}

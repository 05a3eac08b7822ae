//! Tests the accesses that operators make.

use super::extent::{Extent, length};
use super::{Bounds, Steps, all, assignment, only_if, sequence, ulong, wide};
use crate::constant::Value;
use crate::tree::{Binary, Builder, Callee, Expr, ExprKind, Initializer, Rewrite, StmtKind};
use crate::types::{Kind, Type};
use crate::{Action, Scalar};

/// A use of memory. None of its expressions has effects.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub build: Builder<'a>,
    pub action: Action,
    /// What it goes through, which tells the address space.
    pub pointer: &'a Expr<'a>,
    /// The alignment that `pointer` has to have.
    pub align: u64,
    /// A `ulong`.
    pub address: &'a Expr<'a>,
    pub bytes: u64,
    pub extent: Extent<'a>,
    /// Whether it names a variable, so that its subscripts alone keep it in bounds.
    pub is_named: bool,
}

/// An object that can be named again with no effects.
struct Path<'a> {
    object: &'a Expr<'a>,
    /// Those of its subscripts.
    tests: Vec<&'a Expr<'a>>,
    /// None if no pointer can reach it.
    access: Option<Access<'a>>,
}

fn is_constant(initializer: Initializer<'_>) -> bool {
    let mut are_numbers = true;
    initializer.each_value(&mut |value| are_numbers &= value.value.is_some());
    are_numbers
}

impl<'a> Bounds<'a, '_> {
    /// The tests under which `access` happens.
    pub(super) fn guard(&mut self, access: Access<'a>) -> Option<&'a Expr<'a>> {
        let Access { build, bytes, .. } = access;
        if access.is_named {
            return None;
        }
        let inside = self.test("ucl_allows", access, 0, &[ulong(build, bytes)]);
        all(build, [inside].into_iter().chain(self.alignment_test(access)))
    }

    /// The same for `count` accesses like it, each `stride` times its size after the last.
    pub(super) fn guard_run(
        &mut self,
        access: Access<'a>,
        [count, stride]: [&'a Expr<'a>; 2],
    ) -> Option<&'a Expr<'a>> {
        let sizes = [ulong(access.build, access.bytes), count, stride];
        let inside = self.test("ucl_allows_run", access, 0, &sizes);
        all(access.build, [inside].into_iter().chain(self.alignment_test(access)))
    }

    fn alignment_test(&mut self, access: Access<'a>) -> Option<&'a Expr<'a>> {
        let Access { build, pointer, align, .. } = access;
        (align > self.survey.sure_alignment).then(|| {
            let address = build.convert(pointer, Type::ADDRESS);
            let skew = wide(build, address, Binary::BitAnd, ulong(build, align - 1));
            let is_aligned = wide(build, skew, Binary::Equal, ulong(build, 0));
            build.binary(
                Binary::Or,
                is_aligned,
                self.test("ucl_refuse", access, align, &[]),
                Scalar::I32,
            )
        })
    }

    fn test(
        &mut self,
        name: &'static str,
        Access { build, action, address, extent, .. }: Access<'a>,
        align: u64,
        rest: &[&'a Expr<'a>],
    ) -> &'a Expr<'a> {
        let (site, offset) = (self.site(build, action, align), extent.offset(build, address));
        let first = [self.finding, self.state, site, extent.origin, offset, extent.bytes];
        build.builtin(name, &[&first, rest].concat(), Scalar::I32)
    }

    pub(super) fn load(&mut self, object: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, mut steps) = (self.at(object), Vec::new());
        let (object, test) = self.reach(object, Action::Read, &mut steps);
        let test = test.map(|test| self.settled(test, &mut steps));
        sequence(build, steps, only_if(build, test, object))
    }

    /// Rewrites `target = value`, and gives the value's extent if it has one.
    pub(super) fn store(
        &mut self,
        expr: &'a Expr<'a>,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    ) -> (&'a Expr<'a>, Option<Extent<'a>>) {
        let (build, mut steps) = (self.at(expr), Vec::new());
        let (object, test) = self.reach(target, Action::Write, &mut steps);
        let (mut value, extent) = self.stored(value);
        if test.is_none() {
            return (
                sequence(build, steps, expr.on_operands(build.arena, &[object, value])),
                extent,
            );
        }
        let own = self.temporary(build, expr.ty);
        steps.push(assignment(build, own, std::mem::replace(&mut value, own)));
        steps.push(only_if(build, test, build.convert(assignment(build, object, own), Type::VOID)));
        (sequence(build, steps, value), extent)
    }

    /// `++`, `+=` and their like, on a number.
    pub(super) fn update(&mut self, expr: &'a Expr<'a>, target: &'a Expr<'a>) -> &'a Expr<'a> {
        let (build, mut steps) = (self.at(expr), Vec::new());
        let (object, test) = self.reach(target, Action::Update, &mut steps);
        let mut operands = vec![object];
        if let ExprKind::Update(_, _, value) = expr.kind {
            let value = self.expression(value);
            operands.push(if test.is_some() { self.settled(value, &mut steps) } else { value });
        }
        sequence(build, steps, only_if(build, test, expr.on_operands(build.arena, &operands)))
    }

    /// Adds the steps that find `object`. Gives what names it then, and the test to make first.
    pub(super) fn reach(
        &mut self,
        object: &'a Expr<'a>,
        action: Action,
        steps: &mut Steps<'a>,
    ) -> (&'a Expr<'a>, Option<&'a Expr<'a>>) {
        let build = self.at(object);
        let Path { object, mut tests, access } = self.path(object, action, false, steps);
        tests.extend(access.and_then(|access| self.guard(Access { build, ..access })));
        match (all(build, tests), object.ty.kind) {
            // No `?:` can give an event, so a spare one takes the place of a bad one.
            (Some(test), Kind::Opaque(_)) => {
                let spare = self.temporary(build, object.ty.value());
                let [own, spare] = [object, spare].map(|it| build.address(it));
                let pointer = build.node(ExprKind::Conditional(test, own, spare), own.ty);
                (build.node(ExprKind::Dereference(pointer), object.ty), None)
            }
            (test, _) => (object, test),
        }
    }

    fn path(
        &mut self,
        object: &'a Expr<'a>,
        action: Action,
        has_subscript: bool,
        steps: &mut Steps<'a>,
    ) -> Path<'a> {
        use ExprKind as E;
        let (build, arena, bytes) = (self.at(object), self.arena(), object.ty.size().unwrap_or(0));
        let through = |pointer: &'a Expr<'a>, extent, is_named| {
            let (address, align) = (build.convert(pointer, Scalar::U64), object.ty.align());
            Access { build, action, pointer, align, address, bytes, extent, is_named }
        };
        let part = |whole: Access<'a>, offset| Access {
            address: wide(build, whole.address, Binary::Add, offset),
            bytes,
            ..whole
        };
        let element =
            |whole, index| part(whole, wide(build, index, Binary::Multiply, ulong(build, bytes)));
        let alone = |object, access| Path { object, tests: Vec::new(), access };
        match object.kind {
            _ if self.survey.is_register(object) => alone(object, None),
            E::Variable(_) => {
                let pointer = build.address(object);
                alone(object, Some(through(pointer, self.whole(object, pointer), true)))
            }
            E::Member(whole, index) => {
                let mut path = self.path(whole, action, has_subscript, steps);
                let offset = whole.ty.layout().map_or(0, |layout| layout.fields[index].offset);
                path.access = path.access.map(|whole| part(whole, ulong(build, offset)));
                Path { object: object.on_operands(arena, &[path.object]), ..path }
            }
            // A compiler may load all lanes for the sake of one.
            E::Swizzle(vector, _) => {
                let path = self.path(vector, action, has_subscript, steps);
                Path { object: object.on_operands(arena, &[path.object]), ..path }
            }
            E::Lane(vector, index) => {
                let mut path = self.path(vector, action, true, steps);
                let index = self.subscript(vector, index, action, &mut path.tests, steps);
                Path { object: object.on_operands(arena, &[path.object, index]), ..path }
            }
            E::Index(first @ &Expr { kind: E::Decay(array), .. }, index)
                if length(array).is_some() && !matches!(array.kind, E::String(_)) =>
            {
                let mut path = self.path(array, action, true, steps);
                let index = self.subscript(array, index, action, &mut path.tests, steps);
                path.access = path.access.map(|whole| element(whole, index));
                let first = first.on_operands(arena, &[path.object]);
                Path { object: object.on_operands(arena, &[first, index]), ..path }
            }
            // NVIDIA's OpenCL loses the address of a literal array of constants.
            E::Compound(&values) if action == Action::Read && is_constant(values) => {
                let (id, variable) = self.module.temporary("checked", object.ty, object.place);
                self.temporaries.push(build.statement(StmtKind::Declare(id, Some(values))));
                alone(variable, None)
            }
            E::Compound(_) => alone(self.operands(object), None),
            // The slots of sub-groups are ucl's own.
            E::Dereference(&Expr { kind: E::Call(Callee::Builtin(_), _), .. }) => {
                alone(object, None)
            }
            E::Dereference(pointer) | E::Index(pointer, _) if !object.ty.is_unknown() => {
                let (pointer, extent) = self.pointer(pointer);
                let mut operands = vec![self.settled(pointer, steps)];
                let mut access = through(operands[0], extent, false);
                if let E::Index(_, index) = object.kind {
                    operands.push(self.index(index, steps));
                    access = element(access, operands[1]);
                }
                alone(object.on_operands(arena, &operands), Some(access))
            }
            _ => {
                let value = self.expression(object);
                alone(if has_subscript { self.settled(value, steps) } else { value }, None)
            }
        }
    }

    pub(super) fn index(&mut self, index: &'a Expr<'a>, steps: &mut Steps<'a>) -> &'a Expr<'a> {
        let (build, index) = (self.at(index), self.expression(index));
        let index = if index.ty.is_unknown() { build.convert(index, Scalar::I64) } else { index };
        self.settled(index, steps)
    }

    /// Rewrites an index into an array or a vector, and adds its test.
    fn subscript(
        &mut self,
        array: &'a Expr<'a>,
        index: &'a Expr<'a>,
        action: Action,
        tests: &mut Vec<&'a Expr<'a>>,
        steps: &mut Steps<'a>,
    ) -> &'a Expr<'a> {
        let (build, length) = (self.at(array), length(array).unwrap_or(0));
        if let Some(Value::Integer(known)) = index.value
            && (0..length.into()).contains(&known)
        {
            return build.literal(Value::Integer(known), index.ty.value());
        }
        // In a variable, a bad constant draws no warning from the compiler.
        let (index, own) = (self.index(index, steps), self.temporary(build, Scalar::U64.into()));
        steps.push(assignment(build, own, build.convert(index, Scalar::U64)));
        tests.push(self.index_test(action, self.describe(array), own, ulong(build, length)));
        if index.value.is_some() { own } else { index }
    }

    /// The test that the `ulong` `index` is below the length of what has this name.
    pub(super) fn index_test(
        &mut self,
        action: Action,
        name: String,
        index: &'a Expr<'a>,
        length: &'a Expr<'a>,
    ) -> &'a Expr<'a> {
        let build = self.at(length);
        let (site, origin) = (self.site(build, action, 0), self.origin(build, name, 1));
        let arguments =
            [self.finding, self.state, site, origin, index, build.convert(length, Scalar::U64)];
        let refusal = build.builtin("ucl_refuse", &arguments, Scalar::I32);
        build.binary(Binary::Or, wide(build, index, Binary::Less, length), refusal, Scalar::I32)
    }
}

//! Tells of each use of memory. It runs after the pass for bounds, so it meets only accesses that
//! happen, and their addresses can be worked out twice.
//!
//! A plain copy of unwritten memory is no fault, as C programs copy structs that are half set, and
//! load values that they then do not need. The backend follows such a copy until it is used.

use std::iter::successors;

use bumpalo::Bump;

use super::followed::{Followed, choices, is_made};
use super::{Watches, comma, object};
use crate::report::Report;
use crate::tree::{
    Binary, Block, Callee, Expr, ExprKind, Initializer, Module, Rewrite, Stmt, StmtKind, VariableId,
};
use crate::types::{Space, Type};
use crate::watch::{Event, Manner, Watch};
use crate::{Scalar, builtins, images};

/// Adds to `watches`.
pub(in crate::passes) fn watch_accesses(
    module: &mut Module<'_>,
    watches: Vec<Watch>,
    report: &Report,
) -> Vec<Watch> {
    let mut watches = Watches::new(watches, report);
    for id in module.call_order.clone() {
        let Some(body) = module[id].body else { continue };
        let mut pass =
            Accesses { module, followed: Followed::of(module, body), watches: &mut watches };
        let mut statements = Vec::new();
        for &variable in &module[id].local_variables {
            statements.push(pass.begin(variable, Event::Declare));
        }
        for &parameter in &module[id].parameters {
            if pass.followed.variables.contains(&parameter) {
                statements.push(pass.begin(parameter, STORE));
            }
        }
        statements.extend(pass.block(body).statements);
        module[id].body =
            Some(Block { statements: module.arena.alloc_slice_copy(&statements), ..body });
    }
    watches.all
}

const STORE: Event = Event::Store(Manner::Plain);

/// The event for a read, or none if its value is dropped.
type Read = Option<fn(Manner) -> Event>;

struct Accesses<'a, 'm, 'r> {
    module: &'m Module<'a>,
    followed: Followed,
    watches: &'m mut Watches<'r>,
}

impl<'a> Rewrite<'a> for Accesses<'a, '_, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        self.value(expr, Some(Event::Use))
    }

    fn initial_value(&mut self, value: &'a Expr<'a>) -> &'a Expr<'a> {
        self.value(value, Some(Event::Pass))
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        let (kind, event) = match statement.kind {
            StmtKind::Evaluate(expr) => (StmtKind::Evaluate(self.value(expr, None)), None),
            StmtKind::Return(Some(it)) => {
                (StmtKind::Return(Some(self.value(it, Some(Event::Pass)))), None)
            }
            StmtKind::Declare(id, value) if self.followed.variables.contains(&id) => match value {
                Some(Initializer::Value(value)) => {
                    let value = Initializer::Value(self.value(value, Some(Event::Load)));
                    (StmtKind::Declare(id, Some(value)), Some(STORE))
                }
                // An earlier variable in its place may have left holes.
                Some(_) => (self.parts(statement).kind, Some(STORE)),
                None if is_made(self.module, id) => {
                    (statement.kind, self.followed.escaped.get(&id).and(Some(STORE)))
                }
                None => (statement.kind, Some(Event::Declare)),
            },
            _ => (self.parts(statement).kind, None),
        };
        out.push(Stmt { kind, ..*statement });
        if let (StmtKind::Declare(id, _), Some(event)) = (kind, event) {
            out.push(self.begin(id, event));
        }
    }
}

impl<'a> Accesses<'a, '_, '_> {
    fn begin(&mut self, id: VariableId, event: Event) -> Stmt<'a> {
        let (variable, build) = (&self.module[id], self.module.at(self.module[id].place));
        let what = (event, object::of_variable(variable));
        build.evaluate(self.watches.tell(build, what, build.address(self.module.name(id))))
    }

    fn value(&mut self, expr: &'a Expr<'a>, read: Read) -> &'a Expr<'a> {
        use ExprKind as E;
        let (build, arena) = (self.module.at(expr.place), self.arena());
        match expr.kind {
            _ if expr.is_constant => expr,
            _ if self.followed.has(expr) => self.load(expr, read),
            _ if expr.is_object() => self.place(expr),
            E::Address(object) | E::Decay(object) => {
                let pointer = expr.on_operands(arena, &[self.place(object)]);
                let E::Compound(_) = object.kind else { return pointer };
                self.watches.tell(build, (STORE, object::of_type(&object.ty)), pointer)
            }
            E::Assign(target, value) if self.followed.has(target) => {
                let manner = match manner(target) {
                    Manner::Volatile if self.followed.is_constant(value) => Manner::Signal,
                    other => other,
                };
                let value = self
                    .value(value, Some(if has_lanes(target) { Event::Use } else { Event::Load }));
                expr.on_operands(arena, &[target, self.after(Event::Store(manner), target, value)])
            }
            E::Update(_, target, value) if self.followed.has(target) => {
                let value = self.expression(value);
                expr.on_operands(
                    arena,
                    &[target, self.after(Event::Update(Manner::Plain), target, value)],
                )
            }
            E::Step { target, .. } if self.followed.has(target) => {
                comma(build, self.tell(Event::Update(Manner::Plain), target), expr)
            }
            E::Call(Callee::Function(_), _) => {
                expr.with_operands(arena, &mut |it| self.value(it, Some(Event::Pass)))
            }
            E::Call(Callee::Builtin(name), arguments @ [image, ..])
                if images::uses_changing_texels(name, &image.ty)
                    && !images::is_object(&image.ty)
                    && image.height == 0 =>
            {
                self.texel(expr, arguments)
            }
            E::Call(Callee::Builtin(name), arguments) => self.builtin(expr, name, arguments),
            E::Convert(from) if expr.ty.is_void() => {
                expr.on_operands(arena, &[self.value(from, None)])
            }
            E::Comma(first, last) => {
                expr.on_operands(arena, &[self.value(first, None), self.value(last, read)])
            }
            E::Conditional(test, yes, no) if choices(expr)[0].is_some() => expr.on_operands(
                arena,
                &[self.expression(test), self.value(yes, read), self.value(no, read)],
            ),
            E::Convert(from) if choices(expr)[0].is_some() => {
                expr.on_operands(arena, &[self.value(from, read)])
            }
            _ => self.operands(expr),
        }
    }

    /// Rewrites what leads to an object that is not read.
    fn place(&mut self, object: &'a Expr<'a>) -> &'a Expr<'a> {
        let mut whole = object.object_operand();
        match object.kind {
            ExprKind::Compound(_) => self.operands(object),
            _ if !object.is_object() => self.value(object, Some(Event::Pass)),
            _ => object.with_operands(self.arena(), &mut |operand| match whole.take() {
                Some(_) => self.place(operand),
                None => self.expression(operand),
            }),
        }
    }

    fn load(&mut self, object: &'a Expr<'a>, read: Read) -> &'a Expr<'a> {
        let Some(read) = read else { return object };
        let mut wholes = successors(Some(object), |it| crate::passes::uses::whole(it));
        let event = match read(manner(object)) {
            Event::Load(manner) if has_lanes(object) => Event::Use(manner),
            // A union's member may be larger than the one that was written.
            Event::Use(manner) if object.ty.is_aggregate() || wholes.any(|it| it.ty.is_union()) => {
                Event::Pass(manner)
            }
            event => event,
        };
        comma(self.module.at(object.place), self.tell(event, object), object)
    }

    fn tell(&mut self, event: Event, object: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = self.module.at(object.place);
        let (object, address) = object::of_expression(build, object);
        self.watches.tell(build, (event, object), address)
    }

    /// Evaluates `value`, and then tells of an event.
    fn after(&mut self, event: Event, object: &'a Expr<'a>, value: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = self.module.at(object.place);
        let (object, address) = object::of_expression(build, object);
        self.watches.call(build, "ucl_watch_after", (event, object), &[address, value])
    }

    fn builtin(
        &mut self,
        call: &'a Expr<'a>,
        name: &str,
        arguments: &[&'a Expr<'a>],
    ) -> &'a Expr<'a> {
        let build = self.module.at(call.place);
        let pointer = arguments.iter().find_map(|&it| Some((it, it.ty.target()?)));
        let is_idle = name.starts_with("ucl_") || matches!(name, "prefetch" | "wait_group_events");
        let Some((pointer, target)) = pointer.filter(|_| !is_idle) else {
            let read = if name == "ucl_watch_after" { Event::Pass } else { Event::Use };
            return call.with_operands(build.arena, &mut |it| self.value(it, Some(read)));
        };
        let (mut object, mut address) = (object::of_type(target), pointer);
        let event = match (name.split_once('_').unwrap_or((name, "")), arguments) {
            (("async", _), &[to, from, count, ..]) => {
                let stride = if arguments.len() == 5 { arguments[3] } else { build.int(1) };
                let operands = [to, from, stride, self.expression(count)]
                    .map(|it| build.convert(it, Scalar::U64));
                let mut arguments = arguments.to_vec();
                arguments[2] = self.watches.call(
                    build,
                    "ucl_watch_copy",
                    (Event::GroupCopy, object),
                    &operands,
                );
                return call.on_operands(build.arena, &arguments);
            }
            (("atom" | "atomic", "xchg"), _) => Event::Store(Manner::Atomic),
            (("atom" | "atomic", "cmpxchg"), _) => Event::Update(Manner::Swap),
            (("atom" | "atomic", _), _) => Event::Update(Manner::Atomic),
            (_, &[.., offset, _]) if name.starts_with('v') => {
                let (lanes, stride) = builtins::lanes_and_stride(name);
                address = object::step(build, pointer, offset, stride * object.size as u64);
                object = object::of_run(target, lanes);
                if name.starts_with("vload") { Event::Use(Manner::Plain) } else { STORE }
            }
            _ => STORE,
        };
        let told = comma(build, self.watches.tell(build, (event, object), address), call);
        self.after_reads(arguments, told)
    }

    /// A write of an image, or a read of one that is written. Only the launch knows a texel's size.
    fn texel(&mut self, call: &'a Expr<'a>, arguments: &[&'a Expr<'a>]) -> &'a Expr<'a> {
        let build = self.module.at(call.place);
        let event = if call.ty.is_void() { STORE } else { Event::Use(Manner::Plain) };
        let address = build.builtin("ucl_texel_address", &arguments[..2], Scalar::U64);
        let order = build.builtin("get_image_channel_order", &arguments[..1], Scalar::I32);
        let mut channel = Type::from(Scalar::U32);
        channel.qualifiers.space = Space::Global;
        let mut tell =
            |count| self.watches.tell(build, (event, object::of_run(&channel, count)), address);
        let four = tell(4);
        let told = [("R", 1), ("RG", 2)].into_iter().fold(four, |other, (name, count)| {
            let wanted = build.int(images::format(name).unwrap_or(0).into());
            let test = build.binary(Binary::Equal, order, wanted, Scalar::I32);
            build.node(ExprKind::Conditional(test, tell(count), other), other.ty)
        });
        self.after_reads(arguments, comma(build, told, call))
    }

    /// The arguments have no effects. Their reads come first, so that a store follows its event at once.
    fn after_reads(&mut self, arguments: &[&'a Expr<'a>], told: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = self.module.at(told.place);
        arguments.iter().rfold(told, |rest, &argument| match self.expression(argument) {
            same if std::ptr::eq(same, argument) => rest,
            read => comma(build, read, rest),
        })
    }
}

fn manner(object: &Expr<'_>) -> Manner {
    if object.ty.qualifiers.is_volatile { Manner::Volatile } else { Manner::Plain }
}

/// Whether it is several lanes of a vector, which a copy puts in other places.
fn has_lanes(object: &Expr<'_>) -> bool {
    matches!(object.kind, ExprKind::Swizzle(_, [_, _, ..]))
}

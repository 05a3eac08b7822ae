//! Writes an item loop, in which each value with a stride is `first + stride * x`.
//!
//! A compiler cannot tell that `a[row * n + i]` is consecutive, since a 32-bit index may wrap
//! around. So an index is widened before `x` is added to it.

use std::collections::HashSet;

use bumpalo::Bump;

use super::frame::{Frame, Span};
use super::helpers::needs_private_memory;
use crate::Scalar;
use crate::constant::Value;
use crate::passes::uniformity::{Uniformity, is_word};
use crate::passes::uses::{self, Access, Uses};
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Loop, Rewrite, Stmt, StmtKind, Unroll, VariableId,
};
use crate::types::{Space, Type};

pub(super) fn run<'a>(
    frame: &mut Frame<'a, '_>,
    uniformity: &Uniformity,
    statements: &[Stmt<'a>],
    span: Span<'a>,
) -> Stmt<'a> {
    let build = frame.build;
    let is_independent = is_independent(frame, uniformity, statements);
    let (start, first) = frame.module.temporary("start", Scalar::I64.into(), build.place);
    let mut items = Items {
        frame,
        uniformity,
        own: Uses::of(statements).declared,
        first,
        widened: Vec::new(),
        needs_self: false,
    };
    let mut body = items.block(build.block(statements)).statements.to_vec();
    let Items { widened, needs_self, .. } = items;
    let [x, short_x] = frame.x.map(|id| frame.module.name(id));
    if needs_self {
        body.insert(0, build.evaluate(build.builtin("ucl_enter_item", &[x], Type::VOID)));
    }
    let body = build.block(&body);
    frame.item_loops.insert(body.statements.as_ptr());

    let item_loop = |frame: &mut Frame<'a, '_>, (from, end): Span<'a>| {
        let mut out = vec![build.declare(start, from)];
        for &(value, stride) in &widened {
            let arguments = [at(frame, value, stride, first), frame.long(stride), first, end];
            out.push(build.evaluate(build.builtin("ucl_cut_at_wrap", &arguments, Type::VOID)));
        }
        let step = |target: &'a Expr<'a>| {
            build.node(ExprKind::Step { target, is_up: true, gives_old: false }, target.ty)
        };
        let repetition = Loop {
            condition: Some(frame.compute(x, Binary::Less, end)),
            step: Some(build.node(ExprKind::Comma(step(x), step(short_x)), short_x.ty)),
            body,
            tests_last: false,
            unroll: Some(if is_independent { Unroll::Lanes } else { Unroll::By(1) }),
        };
        out.extend([
            build.declare(frame.x[0], first),
            build.declare(frame.x[1], build.convert(first, Scalar::I32)),
            build.statement(StmtKind::Loop(repetition)),
        ]);
        out
    };
    if widened.is_empty() {
        build.scope(&item_loop(frame, span))
    } else {
        frame.parts(span, item_loop)
    }
}

/// Rewrites what has a stride as its value for the row's first item.
pub(super) struct First<'a>(pub Builder<'a>);

impl<'a> Rewrite<'a> for First<'a> {
    fn arena(&self) -> &'a Bump {
        self.0.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        match expr.kind {
            ExprKind::Call(Callee::Builtin("get_local_id"), [axis]) if axis.is_null() => {
                self.0.literal(Value::Integer(0), expr.ty)
            }
            ExprKind::Call(Callee::Builtin("get_global_id"), [axis]) if axis.is_null() => {
                self.0.builtin("ucl_first_id", &[], expr.ty)
            }
            _ => self.operands(expr),
        }
    }
}

/// The value for the item at `x` of `expr`, which has this stride.
pub(super) fn at<'a>(
    frame: &Frame<'a, '_>,
    expr: &'a Expr<'a>,
    stride: i64,
    x: &'a Expr<'a>,
) -> &'a Expr<'a> {
    moved(frame, First(frame.build).expression(expr), stride, x)
}

fn moved<'a>(
    frame: &Frame<'a, '_>,
    value: &'a Expr<'a>,
    stride: i64,
    x: &'a Expr<'a>,
) -> &'a Expr<'a> {
    let ty = value.ty.scalar().unwrap_or(Scalar::I64);
    let x = frame.build.convert(x, ty);
    let distance = if stride == 1 {
        x
    } else {
        frame.compute(x, Binary::Multiply, frame.build.convert(frame.long(stride), ty))
    };
    frame.compute(value, Binary::Add, distance)
}

/// How many bytes lie between the places of `object` for neighbours.
pub(super) fn stride(uniformity: &Uniformity, object: &Expr<'_>) -> Option<i64> {
    let size = || object.ty.size().map(|size| size as i64);
    match (uses::whole(object), object.kind) {
        (Some(whole), ExprKind::Index(_, index) | ExprKind::Lane(_, index)) => {
            Some(stride(uniformity, whole)? + uniformity.stride(index)? * size()?)
        }
        (Some(whole), _) => stride(uniformity, whole),
        (None, ExprKind::Index(pointer, index)) => {
            Some((uniformity.stride(pointer)? + uniformity.stride(index)?) * size()?)
        }
        (None, ExprKind::Dereference(pointer)) => Some(uniformity.stride(pointer)? * size()?),
        _ => Some(0),
    }
}

/// Whether the compiler may be told that no item depends on another. Private memory is reused by
/// each. And once told, a compiler reorders one item's own accesses to merge them, unless each is
/// a whole vector already.
fn is_independent<'a>(
    frame: &Frame<'a, '_>,
    uniformity: &Uniformity,
    statements: &[Stmt<'a>],
) -> bool {
    let (mut stored, mut has_order, mut merges) = (Vec::new(), false, false);
    for access in uses::accesses(statements) {
        let (Access::Load(object) | Access::Store(object)) = access else {
            if frame.helpers.is_arithmetic(access) {
                continue;
            }
            return false;
        };
        let (space, stride) = (object.ty.qualifiers.space, stride(uniformity, object));
        let is_store = matches!(access, Access::Store(_));
        // Items that store to one place at least keep their order.
        if space == Space::Private || (is_store && stride == Some(0)) {
            return false;
        }
        has_order |= stored.contains(&space);
        merges |= stride != Some(0)
            && object.ty.scalar().is_none_or(|it| stride != Some(it.size() as i64));
        stored.extend(is_store.then_some(space));
    }
    let own = Uses::of(statements).declared;
    let is_apart = |array: &Expr<'a>, index: &'a Expr<'a>| {
        uses::owner(array).is_none_or(|id| {
            let has_slots = frame.planar.contains(&id) && !own.contains(&id);
            frame.outer.contains(&id) || (has_slots && uniformity.is_uniform(index))
        }) || frame.is_constant(index)
    };
    let mut shares = has_order && merges;
    uses::each_statement(statements, &mut |statement| {
        // Its initial value passes through memory.
        shares |=
            matches!(statement.kind, StmtKind::Declare(id, Some(_)) if frame.planar.contains(&id));
        statement.each_expression(&mut |expr| shares |= shares_private_memory(expr, &is_apart));
    });
    !shares
}

/// Whether `expr` uses a private variable that one item after another keeps at the same address.
fn shares_private_memory<'a>(
    expr: &'a Expr<'a>,
    is_apart: &dyn Fn(&Expr<'a>, &'a Expr<'a>) -> bool,
) -> bool {
    let inner = |it| shares_private_memory(it, is_apart);
    if let ExprKind::Index(&Expr { kind: ExprKind::Decay(array), .. }, index) = expr.kind {
        return !is_apart(array, index) || inner(array) || inner(index);
    }
    let mut shares = needs_private_memory(expr);
    expr.each_operand(&mut |operand| shares |= inner(operand));
    shares
}

struct Items<'a, 'm, 'f> {
    frame: &'f mut Frame<'a, 'm>,
    uniformity: &'f Uniformity,
    /// The variables that are declared in the loop.
    own: HashSet<VariableId>,
    /// The position at which the loop starts.
    first: &'a Expr<'a>,
    /// The 32-bit values, with their strides, that must not wrap around within the loop.
    widened: Vec<(&'a Expr<'a>, i64)>,
    /// Whether a call may ask which item it runs for.
    needs_self: bool,
}

impl<'a> Rewrite<'a> for Items<'a, '_, '_> {
    fn arena(&self) -> &'a Bump {
        self.frame.build.arena
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        out.push(match self.uniformity.sets(statement) {
            Some(_) => First(self.frame.build).parts(statement),
            None => self.parts(statement),
        });
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = self.frame.module.at(expr.place);
        let [x, short_x] = self.frame.x.map(|id| self.frame.module.name(id));
        match (self.uniformity.stride(expr), expr.kind) {
            (Some(0), _) => First(build).expression(expr),
            (Some(stride), _) => {
                at(self.frame, expr, stride, if expr.ty.size() == Some(4) { short_x } else { x })
            }
            (_, ExprKind::Index(pointer, index)) => build.node(
                ExprKind::Index(self.expression(pointer), self.index(pointer, index)),
                expr.ty,
            ),
            (_, ExprKind::Binary(operator, pointer, index))
                if expr.ty.target().is_some() && is_word(index) =>
            {
                build.binary(
                    operator,
                    self.expression(pointer),
                    self.index(pointer, index),
                    expr.ty,
                )
            }
            (_, ExprKind::Convert(narrow)) if is_word(expr) && is_word(narrow) => {
                build.convert(self.widen(narrow), expr.ty)
            }
            (_, kind) => {
                self.needs_self |= match kind {
                    ExprKind::Call(Callee::Builtin(name), _) if uses::is_pure_call(expr) => {
                        name.starts_with("get_")
                    }
                    _ => matches!(kind, ExprKind::Call(..)),
                };
                self.operands(expr)
            }
        }
    }
}

impl<'a> Items<'a, '_, '_> {
    fn index(&mut self, pointer: &'a Expr<'a>, index: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = self.frame.build;
        // No index into local or private memory is large enough to need the sign's bit.
        let is_near = pointer
            .ty
            .target()
            .is_some_and(|it| matches!(it.qualifiers.space, Space::Local | Space::Private));
        let signed = if is_near && index.ty.scalar() == Some(Scalar::U32) {
            build.convert(index, Scalar::I32)
        } else {
            index
        };
        match self.uniformity.index_stride(signed) {
            Some(stride) if stride != 0 => {
                let first = build.convert(First(build).expression(signed), Scalar::I64);
                moved(self.frame, first, stride, self.frame.module.name(self.frame.x[0]))
            }
            _ => self.widen(index),
        }
    }

    /// The value of `narrow`, in 64 bits if the loop can be cut short where it would wrap around.
    fn widen(&mut self, narrow: &'a Expr<'a>) -> &'a Expr<'a> {
        let is_known_before = || {
            !uses::touches_memory(narrow)
                && !Uses::of_expression(narrow).named.keys().any(|id| self.own.contains(id))
        };
        let stride = self
            .uniformity
            .stride(narrow)
            .filter(|&it| it > 0 && narrow.ty.size() == Some(4) && is_known_before());
        let Some(stride) = stride else { return self.expression(narrow) };
        self.widened.push((narrow, stride));
        let start =
            self.frame.build.convert(at(self.frame, narrow, stride, self.first), Scalar::I64);
        let distance = self.frame.compute(
            self.frame.module.name(self.frame.x[0]),
            Binary::Subtract,
            self.first,
        );
        moved(self.frame, start, stride, distance)
    }
}

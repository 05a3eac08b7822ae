//! Gives each pointer the extent of what it came from, and guards each access.
//!
//! An *extent* is a start, a size and the number of an [`Origin`]. It travels beside its pointer, in
//! variables and parameters of its own, so no type changes. An access outside it does not happen: the
//! item notes it in the launch's finding. On NVIDIA's GPUs it then stops. Elsewhere the others would
//! wait for it at their barriers, so it goes on, and a read gives zero.
//!
//! | File | Does |
//! |---|---|
//! | [`called`] | Turns each kernel that is called into a helper, since only those take extents |
//! | [`survey`] | Finds which variables carry extents, and which tests the program needs at all |
//! | [`state`] | Passes the finding, the item's state and extents into functions and out of them |
//! | [`extent`] | Follows pointers through expressions and memory |
//! | [`guard`], [`builtins`] | Test the accesses of operators, and those of built-in functions |
//! | [`images`] | Tests the reads and writes of images |
//! | [`loops`] | Ends the loops that a refused access would keep going for ever |
//! | [`joins`] | Writes around a fault of PoCL that the tests' branches would meet |
//!
//! What it writes relies on operands being evaluated from left to right, before it and after.

mod builtins;
mod called;
mod extent;
mod guard;
mod images;
mod joins;
mod loops;
mod state;
mod survey;

use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};

use bumpalo::Bump;

pub(super) use self::called::split_kernels;
use self::extent::Extent;
use self::survey::Survey;
use super::uses;
use crate::constant::Value;
use crate::error::Result;
use crate::lex::Place;
use crate::library::FAIL;
use crate::report::Report;
use crate::tree::{Binary, Builder, Callee, Expr, ExprKind, Initializer, Loop, Module, Rewrite};
use crate::tree::{Stmt, StmtKind, VariableId};
use crate::types::{Kind, Type};
use crate::{Action, Checking, Checks, Dialect, Origin, Scalar, Site, Target};

pub(super) fn check(
    module: &mut Module<'_>,
    level: Checking,
    target: &Target,
    report: &Report,
) -> Result<Checks> {
    called::split_kernels(module, report)?;
    let nothing = module.at(Place::default()).int(0);
    let is_wary = target.dialect == Dialect::OpenCl && !target.is_nvidia_opencl();
    let mut pass = Bounds {
        survey: if level == Checking::Off { Survey::default() } else { Survey::of(module) },
        module,
        report,
        stops: target.dialect == Dialect::Cuda || target.is_nvidia_opencl(),
        is_wary,
        checks: Checks { level, ..Checks::default() },
        site_numbers: HashMap::new(),
        origin_numbers: HashMap::new(),
        extents: HashMap::new(),
        samplers: HashMap::new(),
        finding: nothing,
        state: nothing,
        returns: Type::VOID,
        labels: HashSet::new(),
        temporaries: Vec::new(),
        rows: 0,
    };
    pass.rows = pass.count_rows();
    for (id, initializer) in pass.module.constants.clone() {
        pass.note_sampler(id, Some(initializer));
    }
    for id in pass.module.call_order.clone() {
        pass.function(id);
    }
    let checks = pass.checks;
    super::order::left_to_right(module);
    if is_wary {
        joins::separate(module);
    }
    Ok(checks)
}

struct Bounds<'a, 'm> {
    module: &'m mut Module<'a>,
    report: &'m Report,
    /// Whether an item stops at a bad access.
    stops: bool,
    /// Whether the driver may be PoCL.
    is_wary: bool,
    survey: Survey,
    /// How many extents an item can keep for the pointers that it stores.
    rows: usize,
    checks: Checks,
    site_numbers: HashMap<Site, usize>,
    origin_numbers: HashMap<Origin, usize>,
    /// The variables that hold the extent of each variable that carries one.
    extents: HashMap<VariableId, Extent<'a>>,
    /// The bits of each variable that is a sampler.
    samplers: HashMap<VariableId, &'a Expr<'a>>,
    /// These belong to the current function.
    finding: &'a Expr<'a>,
    state: &'a Expr<'a>,
    returns: Type<'a>,
    /// Its labels so far.
    labels: HashSet<&'a str>,
    /// The declarations that the current statement needs.
    temporaries: Vec<Stmt<'a>>,
}

/// What is evaluated before an expression, for its effects.
type Steps<'a> = Vec<&'a Expr<'a>>;

impl<'a> Rewrite<'a> for Bounds<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        use ExprKind as E;
        match expr.kind {
            E::Call(Callee::Function(id), _) => self.call(expr, id),
            E::Call(Callee::Builtin(FAIL), [words]) => self.failure(expr, words),
            _ if self.only_asserts() => self.operands(expr),
            E::Call(..) => self.builtin(expr),
            _ if expr.ty.is_unknown() => self.operands(expr),
            _ if expr.ty.target().is_some() => self.pointer(expr).0,
            E::Assign(target, _) if self.extent_of(target).is_some() => self.pointer(expr).0,
            E::Convert(from) if from.ty.target().is_some() && expr.ty.is_pointer_sized => {
                self.pointer(expr).0
            }
            E::Assign(target, value) => self.store(expr, target, value).0,
            E::Update(_, target, _) | E::Step { target, .. } => self.update(expr, target),
            E::Variable(_) | E::Dereference(_) | E::Index(..) => self.load(expr),
            E::Member(..) | E::Swizzle(..) | E::Lane(..) => self.load(expr),
            E::Comma(first, last) => {
                expr.on_operands(self.arena(), &[self.effect(first), self.expression(last)])
            }
            E::Binary(operator, ..) if operator.is_logical() => self.operands(expr),
            E::Binary(..) | E::Unary(..) | E::Convert(_) | E::Compose(_) => self.tests_first(expr),
            _ => self.operands(expr),
        }
    }

    /// The pointers in it go to memory.
    fn initial_value(&mut self, value: &'a Expr<'a>) -> &'a Expr<'a> {
        if self.only_asserts() { self.expression(value) } else { self.stored(value).0 }
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        if self.only_asserts() {
            return out.push(self.parts(statement));
        }
        let (outer, build) = (take(&mut self.temporaries), self.module.at(statement.place));
        let kind = match statement.kind {
            StmtKind::Evaluate(expr) => StmtKind::Evaluate(self.effect(expr)),
            StmtKind::Declare(id, value) if self.survey.carriers.contains(&id) => {
                let unset = Extent::nameless(build, Origin::UNSET);
                let own = self.declare_extent(build, id, unset);
                let Some(Initializer::Value(value)) = value else {
                    out.extend(replace(&mut self.temporaries, outer));
                    return out.push(*statement);
                };
                StmtKind::Declare(id, Some(Initializer::Value(self.pointer_into(own, value))))
            }
            StmtKind::Declare(id, value) => {
                self.note_sampler(id, value);
                self.parts(statement).kind
            }
            StmtKind::Return(Some(value)) if self.returns.target().is_some() => {
                StmtKind::Return(Some(self.pointer_into(self.result_extent(build), value)))
            }
            StmtKind::Loop(it) => {
                let test = self.loop_test(statement, &it);
                let condition = it.condition.map(|it| self.expression(it));
                let step = it.step.map(|it| self.effect(it));
                let condition = all(build, condition.into_iter().chain(test));
                StmtKind::Loop(Loop { condition, step, body: self.block(it.body), ..it })
            }
            StmtKind::Goto(label) if self.labels.contains(label) => {
                build.when(self.jump_test(build), &[*statement]).kind
            }
            StmtKind::Label(label) => {
                self.labels.insert(label);
                statement.kind
            }
            StmtKind::Case(_) => statement.kind,
            _ => self.parts(statement).kind,
        };
        out.extend(replace(&mut self.temporaries, outer));
        out.push(Stmt { kind, ..*statement });
        if matches!(kind, StmtKind::Evaluate(it) if uses::barrier(it) == Some("barrier")) {
            out.push(self.count_barrier(build));
        }
    }
}

impl<'a> Bounds<'a, '_> {
    fn at(&self, expr: &Expr<'a>) -> Builder<'a> {
        self.module.at(expr.place)
    }

    /// Whether the program is not checked, and has a finding only for its assertions.
    fn only_asserts(&self) -> bool {
        self.checks.level == Checking::Off
    }

    /// Notes an assertion that has failed.
    fn failure(&mut self, call: &Expr<'a>, words: &Expr<'a>) -> &'a Expr<'a> {
        let (build, mut text) = (self.at(call), String::new());
        words.each_operand(&mut |it| {
            if let ExprKind::String(bytes) = it.kind {
                text = String::from_utf8_lossy(bytes).into();
            }
        });
        let (site, origin) = (self.site(build, Action::Fail, 0), self.origin(build, text, 1));
        let arguments = [self.finding, self.state, site, origin, ulong(build, 0), ulong(build, 0)];
        build.convert(build.builtin("ucl_refuse", &arguments, Scalar::I32), Type::VOID)
    }

    /// Rewrites an operation so that all its operands are tested before any is read. A GPU can then
    /// wait for all those reads at once.
    fn tests_first(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let mut steps = Vec::new();
        let rest = self.operands(expr).with_operands(self.arena(), &mut |operand| {
            let ExprKind::Comma(first, last) = operand.kind else { return operand };
            steps.push(first);
            last
        });
        sequence(self.at(expr), steps, rest)
    }

    /// Rewrites an expression whose value is not used.
    fn effect(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let new = self.expression(expr);
        if std::ptr::eq(new, expr) { expr } else { self.at(expr).convert(new, Type::VOID) }
    }

    fn temporary(&mut self, build: Builder<'a>, ty: Type<'a>) -> &'a Expr<'a> {
        let (id, variable) = self.module.temporary("checked", ty, build.place);
        self.temporaries.push(build.statement(StmtKind::Declare(id, None)));
        variable
    }

    /// Adds a step that computes `value`, and gives what stands for it from then on.
    fn settled(&mut self, value: &'a Expr<'a>, steps: &mut Steps<'a>) -> &'a Expr<'a> {
        let mut inner = value;
        while let ExprKind::Convert(from) = inner.kind {
            inner = from;
        }
        match (inner.kind, value.ty.kind) {
            (ExprKind::Literal(_), _) | (_, Kind::Opaque(_) | Kind::Unknown(_)) => value,
            _ if self.survey.is_register(inner) => value,
            _ => {
                let variable = self.temporary(self.at(value), value.ty.value());
                steps.push(assignment(self.at(value), variable, value));
                variable
            }
        }
    }

    /// The number of a test. `align` is 0 for one of bounds.
    fn site(&mut self, build: Builder<'a>, action: Action, align: u64) -> &'a Expr<'a> {
        let Checks { files, sites, .. } = &mut self.checks;
        let site = Site { file: build.place.file, line: build.place.line, action, align };
        let number = *self.site_numbers.entry(site).or_insert_with(|| {
            let name = self.report.file_name(build.place);
            let file = files.iter().rposition(|known| known == name).unwrap_or_else(|| {
                files.push(name.into());
                files.len() - 1
            });
            sites.push(Site { file: file as u32, ..site });
            sites.len() - 1
        });
        uint(build, number as u32)
    }

    fn origin(&mut self, build: Builder<'a>, name: String, element_bytes: u64) -> &'a Expr<'a> {
        let origins = &mut self.checks.origins;
        let origin = Origin { name, element_bytes: element_bytes.max(1) };
        let index = *self.origin_numbers.entry(origin).or_insert_with_key(|origin| {
            origins.push(origin.clone());
            origins.len() - 1
        });
        uint(build, Origin::FIRST_NAMED + index as u32)
    }

    /// How a message names an object. An index that is more than a name or a number is `...`.
    fn describe(&self, object: &Expr<'a>) -> String {
        use ExprKind as E;
        match (object.kind, object.value) {
            (E::Variable(id), _) if self.module[id].name.starts_with("ucl_") => "...".into(),
            (E::Variable(id), _) => self.module[id].name.into(),
            (_, Some(Value::Integer(number))) => number.to_string(),
            (E::Member(whole, index), _) => {
                let name = whole.ty.layout().map_or("", |layout| layout.fields[index].name);
                let link = if let E::Dereference(_) = whole.kind { "->" } else { "." };
                self.describe(whole) + if name.is_empty() { "" } else { link } + name
            }
            (E::Index(base, index), _) => {
                format!("{}[{}]", self.describe(base), self.describe(index))
            }
            (E::Decay(inner) | E::Convert(inner) | E::Dereference(inner), _) => {
                self.describe(inner)
            }
            (E::String(bytes), _) => crate::literal::quote(&bytes[..bytes.len().min(32)]),
            (E::Compound(_), _) => "{...}".into(),
            _ => "...".into(),
        }
    }
}

fn uint(build: Builder<'_>, value: u32) -> &Expr<'_> {
    build.literal(Value::Integer(value.into()), Scalar::U32)
}

fn ulong(build: Builder<'_>, value: u64) -> &Expr<'_> {
    build.literal(Value::Integer(value.into()), Scalar::U64)
}

/// An operation on two integers or pointers, as `ulong`s.
fn wide<'a>(
    build: Builder<'a>,
    a: &'a Expr<'a>,
    operator: Binary,
    b: &'a Expr<'a>,
) -> &'a Expr<'a> {
    let ty = if operator.is_test() { Scalar::I32 } else { Scalar::U64 };
    build.binary(operator, build.convert(a, Scalar::U64), build.convert(b, Scalar::U64), ty)
}

fn assignment<'a>(build: Builder<'a>, target: &'a Expr<'a>, value: &'a Expr<'a>) -> &'a Expr<'a> {
    build.node(ExprKind::Assign(target, value), target.ty.value())
}

fn sequence<'a>(build: Builder<'a>, steps: Steps<'a>, last: &'a Expr<'a>) -> &'a Expr<'a> {
    let comma =
        |first, next: &'a Expr<'a>| build.node(ExprKind::Comma(first, next), next.ty.value());
    steps.into_iter().reduce(comma).map_or(last, |steps| comma(steps, last))
}

/// The tests joined by `&&`, if there are any.
fn all<'a>(
    build: Builder<'a>,
    tests: impl IntoIterator<Item = &'a Expr<'a>>,
) -> Option<&'a Expr<'a>> {
    tests.into_iter().reduce(|a, b| build.binary(Binary::And, a, b, Scalar::I32))
}

/// `value` if there is no test or it holds, and otherwise zero.
fn only_if<'a>(
    build: Builder<'a>,
    test: Option<&'a Expr<'a>>,
    value: &'a Expr<'a>,
) -> &'a Expr<'a> {
    fn zeros<'a>(build: Builder<'a>, ty: Type<'a>) -> Initializer<'a> {
        if !ty.is_aggregate() {
            return Initializer::Value(build.convert(build.int(0), ty));
        }
        let first = Vec::from_iter(ty.part(0).map(|part| (0, zeros(build, part))));
        Initializer::Parts(build.arena.alloc_slice_copy(&first))
    }
    let (Some(test), ty) = (test, value.ty.value()) else { return value };
    let zero = match zeros(build, ty) {
        _ if ty.is_unknown() => build.int(0),
        Initializer::Value(zero) => zero,
        parts => build.node(ExprKind::Compound(build.arena.alloc(parts)), ty),
    };
    let chosen = build.node(ExprKind::Conditional(test, value, zero), ty);
    // C would promote a narrow integer, and a built-in would then get the wrong overload.
    if ty.is_integer() { build.node(ExprKind::Convert(chosen), ty) } else { chosen }
}

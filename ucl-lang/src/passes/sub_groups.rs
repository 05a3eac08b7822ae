//! Rewrites the sub-group functions into the few that the program's [`Exchange`] provides.
//!
//! With slots, each call becomes one of an ordinary function with barriers, so that the passes
//! after this one need to know only `sub_group_barrier`.

use bumpalo::Bump;

use super::calls;
use crate::constant::Value;
use crate::error::Result;
use crate::lex::Place;
use crate::library::{self, Operation};
use crate::limits::SUB_GROUP_ITEMS;
use crate::report::Report;
use crate::sub_groups::{BARRIER, Exchange, SubGroups};
use crate::tree::{
    Binary, Builder, Callee, Expr, ExprKind, Function, FunctionId, Module, Rewrite, Stmt, StmtKind,
};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{Dialect, Scalar, Target};

pub(super) fn lower(module: &mut Module<'_>, target: &Target, report: &Report) -> Result<()> {
    module.sub_groups = choose(module, target, report)?;
    let mut pass = Lower { module, dialect: target.dialect, misfit: None };
    let users: Vec<_> = pass
        .module
        .call_order
        .iter()
        .copied()
        .filter(|&id| pass.module[id].reach.sub_groups)
        .collect();
    for &id in &users {
        pass.module[id].body = pass.module[id].body.map(|body| pass.block(body));
    }
    if let Some((place, name)) = pass.misfit {
        let message = format!("`{name}` does not take these arguments; each is one number");
        return Err(report.error(place, message));
    }
    if users.is_empty() { Ok(()) } else { calls::follow(module, report) }
}

fn choose(module: &Module<'_>, target: &Target, report: &Report) -> Result<SubGroups> {
    let requiring = || module.kernels().filter_map(|it| Some((it, it.required_sub_group?)));
    let Some((first, width)) = requiring().next() else {
        return Ok(SubGroups::of(target, target.sub_group_width() as u32, true));
    };
    if let Some((other, its)) = requiring().find(|&(_, its)| its != width) {
        let message = format!(
            "`{}` requires sub-groups of {its}, but `{}` of {width}, and a program has one \
                 width; build them as two programs",
            other.name, first.name
        );
        return Err(report.error(other.place, message));
    }
    // Intel's CPU runtime ends a sub-group with each row of the block.
    let has_whole_rows = |kernel: &Function<'_>| {
        kernel.required_block.is_some_and(|[x, y, z]| x % width == 0 || (y, z) == (1, 1))
    };
    Ok(SubGroups::of(target, width, requiring().all(|(kernel, _)| has_whole_rows(kernel))))
}

struct Lower<'a, 'm> {
    module: &'m mut Module<'a>,
    dialect: Dialect,
    /// The first call that could not be rewritten.
    misfit: Option<(Place, &'a str)>,
}

impl<'a> Rewrite<'a> for Lower<'a, '_> {
    fn arena(&self) -> &'a Bump {
        self.module.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let expr = self.operands(expr);
        let ExprKind::Call(Callee::Builtin(name), arguments) = expr.kind else { return expr };
        let Some(operation) = Operation::named(name) else { return expr };
        self.call(expr, name, operation, arguments).unwrap_or_else(|| {
            self.misfit.get_or_insert((expr.place, name));
            expr
        })
    }
}

impl<'a> Lower<'a, '_> {
    fn call(
        &mut self,
        expr: &'a Expr<'a>,
        name: &'a str,
        operation: Operation,
        arguments: &[&'a Expr<'a>],
    ) -> Option<&'a Expr<'a>> {
        let (build, groups) = (self.module.at(expr.place), self.module.sub_groups);
        let uint = |value: u32| build.literal(Value::Integer(value.into()), Scalar::U32);
        let own = |x| build.convert(x, expr.ty);
        let count = |n| build.convert(n, Scalar::U32);
        let truth = |x| build.convert(x, Kind::Bool);
        let differs = |x, y| build.binary(Binary::NotEqual, x, y, Scalar::I32);
        let is_zero = |x| build.binary(Binary::Equal, x, uint(0), Scalar::I32);
        let name = if name == "sub_group_broadcast" { "sub_group_shuffle" } else { name };
        let arguments = match (operation, arguments) {
            _ if arguments.iter().any(|it| it.ty.scalar().is_none() && !it.ty.is_unknown()) => {
                return None;
            }
            (Operation::Width, []) => return Some(uint(groups.width)),
            (Operation::Place, []) => return Some(expr),
            (Operation::Barrier, [flags]) => {
                return Some(match groups.exchange {
                    Exchange::Needless => build.convert(flags, Type::VOID),
                    Exchange::Slots => expr,
                    Exchange::Ptx | Exchange::Intel => {
                        build.call(Callee::Builtin("ucl_sub_group_wait"), arguments, Type::VOID)
                    }
                });
            }
            (Operation::Any, [x]) => {
                return Some(differs(self.votes(build, count(truth(x)))?, uint(0)));
            }
            (Operation::All, [x]) => {
                return Some(is_zero(self.votes(build, count(is_zero(count(truth(x)))))?));
            }
            (Operation::Ballot, [x]) => {
                let words = [self.votes(build, count(truth(x)))?, uint(0), uint(0), uint(0)];
                return Some(build.node(ExprKind::Compose(build.arena.alloc(words)), expr.ty));
            }
            (Operation::Shuffle, [x, by]) => vec![own(x), count(by), uint(SUB_GROUP_ITEMS)],
            (Operation::Shuffle, [x, by, width]) => vec![own(x), count(by), count(width)],
            (Operation::Reduce | Operation::InclusiveScan, [x]) => vec![own(x)],
            (Operation::ExclusiveScan, [x]) => {
                vec![own(x), build.literal(library::neutral(name, expr.ty.scalar()?), expr.ty)]
            }
            _ => return None,
        };
        self.collective(build, name, operation, &arguments)
    }

    /// A bit for each lane whose `vote` is 1 and not 0.
    fn votes(&mut self, build: Builder<'a>, vote: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        if self.module.sub_groups.exchange == Exchange::Ptx {
            return Some(build.call(Callee::Builtin("ucl_sub_group_vote"), &[vote], Scalar::U32));
        }
        let lane = build.builtin("get_sub_group_local_id", &[], Scalar::U32);
        let bit = build.binary(Binary::ShiftLeft, vote, lane, Scalar::U32);
        self.collective(build, "sub_group_reduce_add", Operation::Reduce, &[bit])
    }

    /// A shuffle, reduction or scan of the first argument.
    fn collective(
        &mut self,
        build: Builder<'a>,
        name: &'a str,
        operation: Operation,
        arguments: &[&'a Expr<'a>],
    ) -> Option<&'a Expr<'a>> {
        let scalar = arguments[0].ty.scalar().filter(|scalar| scalar.size() >= 4)?;
        let exchange = self.module.sub_groups.exchange;
        if matches!(exchange, Exchange::Ptx | Exchange::Intel) {
            return Some(build.call(Callee::Builtin(name), arguments, scalar));
        }
        let mut variable = |ty| self.module.temporary("operand", ty, build.place);
        let (parameters, values): (Vec<_>, Vec<_>) =
            arguments.iter().map(|it| variable(it.ty.value())).unzip();
        let body = match (exchange, operation) {
            (Exchange::Slots, _) => self.through_slots(build, name, scalar, &values),
            (_, Operation::ExclusiveScan) => {
                vec![build.statement(StmtKind::Return(Some(values[1])))]
            }
            _ => vec![build.statement(StmtKind::Return(Some(values[0])))],
        };
        // Each call has a function of its own, so that its barriers are told apart and have its line.
        let spelling = self.module.fresh_name("call", name);
        self.module.functions.push(Function {
            parameters,
            body: Some(build.block(&body)),
            is_static: true,
            ..Function::new(name, spelling, build.place, scalar.into())
        });
        let id = FunctionId(self.module.functions.len() - 1);
        Some(build.call(Callee::Function(id), arguments, scalar))
    }

    /// The body of a function with these `parameters`.
    fn through_slots(
        &mut self,
        build: Builder<'a>,
        name: &str,
        scalar: Scalar,
        parameters: &[&'a Expr<'a>],
    ) -> Vec<Stmt<'a>> {
        let call = |name: &str, arguments: &[&'a Expr<'a>], ty: Type<'a>| {
            build.call(Callee::Builtin(build.arena.alloc_str(name)), arguments, ty)
        };
        let qualifiers = Qualifiers { space: Space::Local, ..Qualifiers::default() };
        let slot_of = |array: &str, scalar: Scalar| {
            let held = Type { qualifiers, ..scalar.into() };
            let pointer = Kind::Pointer(build.arena.alloc(held)).into();
            let address = call(&format!("ucl_sub_group_slot_{array}"), &[], pointer);
            (address, build.node(ExprKind::Dereference(address), held))
        };
        let (address, slot) = slot_of(scalar.kernel_name(), scalar);
        let fence = build.named("CLK_LOCAL_MEM_FENCE");
        let wait = build.evaluate(call(BARRIER, &[fence], Type::VOID));
        let place = |name| call(name, &[], Scalar::U32.into());
        let places = [address, place("ucl_sub_group_lane"), place("ucl_sub_group_last")];
        let arguments = [&places, &parameters[1..]].concat();
        let stage = |ty| call(&name.replace("sub_group", "ucl_stage"), &arguments, ty);
        let (id, result) = self.module.temporary("result", scalar.into(), build.place);
        let mut body = vec![build.assign(slot, parameters[0]), wait];
        let is_shuffle = Operation::named(name) == Some(Operation::Shuffle);
        if is_shuffle && self.dialect == Dialect::Host {
            // Each lane says which one it reads, so that no region is needed between the barriers.
            let (sources, source) = slot_of("unsigned", Scalar::U32);
            let own = [place("get_sub_group_local_id"), parameters[1], parameters[2]];
            let lane = call(&name.replace("sub_group", "ucl_lane_of"), &own, Scalar::U32.into());
            let permute =
                call("ucl_stage_permute", &[&places[..], &[sources]].concat(), Type::VOID);
            body.insert(0, build.assign(source, lane));
            body.extend([build.evaluate(permute), wait, build.declare(id, slot)]);
        } else if is_shuffle {
            body.extend([build.declare(id, stage(scalar.into())), wait]);
        } else {
            body.extend([build.evaluate(stage(Type::VOID)), wait, build.declare(id, slot)]);
            // There the slots of all types share their memory.
            body.extend((self.dialect == Dialect::OpenCl).then_some(wait));
        }
        body.push(build.statement(StmtKind::Return(Some(result))));
        body
    }
}

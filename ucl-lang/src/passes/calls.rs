//! Follows the calls: refuses recursion and missing definitions, orders the functions, and learns
//! what each can reach.

use crate::error::Result;
use crate::lex::Place;
use crate::report::Report;
use crate::tree::{Callee, ExprKind, Features, Function, FunctionId, Module, Reach};
use crate::{ParameterKind, library, sub_groups};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Running,
    Done,
}

pub(super) fn follow(module: &mut Module<'_>, report: &Report) -> Result<()> {
    let mut calls = Vec::new();
    for id in (0..module.functions.len()).map(FunctionId) {
        let (reach, own_calls) = survey(module, &module[id]);
        (module[id].reach, module[id].is_called) = (reach, false);
        calls.push(own_calls.into_iter().peekable());
    }
    module.call_order.clear();
    let mut states = vec![State::Unseen; calls.len()];
    // Chains of calls have no limit, so this keeps its own stack.
    let mut stack: Vec<_> = (0..calls.len()).rev().map(FunctionId).collect();
    while let Some(&caller) = stack.last() {
        let Some(&(callee, place)) = calls[caller.0].peek() else {
            if states[caller.0] != State::Done && module[caller].body.is_some() {
                module.call_order.push(caller);
            }
            states[caller.0] = State::Done;
            stack.pop();
            continue;
        };
        states[caller.0] = State::Running;
        let Function { name, body, reach, .. } = module[callee];
        match states[callee.0] {
            _ if body.is_none() => {
                return Err(report.error(place, format!("`{name}` is declared but never defined")));
            }
            State::Running => {
                let message = format!("OpenCL C has no recursion, but `{name}` reaches itself");
                return Err(report.error(place, message));
            }
            State::Unseen => stack.push(callee),
            State::Done => {
                module[callee].is_called = true;
                let own = &mut module[caller].reach;
                own.barrier |= reach.barrier;
                own.sub_groups |= reach.sub_groups;
                own.sub_group_barrier |= reach.sub_group_barrier;
                own.local_memory |= reach.local_memory;
                own.printf |= reach.printf;
                own.work_dim |= reach.work_dim;
                calls[caller.0].next();
            }
        }
    }
    Ok(())
}

/// What a function uses itself, and the calls that it makes.
fn survey<'a>(module: &Module<'a>, function: &Function<'a>) -> (Reach, Vec<(FunctionId, Place)>) {
    let mut kinds = module.parameters_of(function).map(|it| it.ty.parameter_kind());
    let local_memory = !function.local_variables.is_empty()
        || (function.is_kernel && kinds.any(|kind| kind == Ok(ParameterKind::Local)));
    let (mut reach, mut calls) = (Reach { local_memory, ..Reach::default() }, Vec::new());
    if let Some(body) = function.body {
        body.visit_with(Features::CALL, &mut |expr| match expr.kind {
            ExprKind::Call(Callee::Function(id), _) => calls.push((id, expr.place)),
            ExprKind::Call(Callee::Printf(_), _) => reach.printf = true,
            ExprKind::Call(Callee::Builtin(name), _) => {
                reach.barrier |= library::is_barrier(name);
                reach.sub_groups |= name.contains("sub_group");
                reach.sub_group_barrier |= name == sub_groups::BARRIER;
                reach.work_dim |= name == "get_work_dim";
            }
            _ => {}
        });
    }
    (reach, calls)
}

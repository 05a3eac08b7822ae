//! Moves the body of each kernel that is called into a helper, which can take extents.
//!
//! Only a kernel can declare `__local` variables, so each kernel that reaches such a helper declares
//! them, and hands them down.

use std::collections::{BTreeSet, HashMap};

use bumpalo::Bump;

use crate::error::Result;
use crate::passes::calls;
use crate::report::Report;
use crate::tree::{
    Builder, Callee, Expr, ExprKind, Function, FunctionId, Module, Rewrite, VariableId,
};
use crate::types::Type;

pub(in crate::passes) fn split_kernels(module: &mut Module<'_>, report: &Report) -> Result<()> {
    if !module.kernels().any(|kernel| kernel.is_called) {
        return Ok(());
    }
    let mut pass = Calls { arena: module.arena, callees: HashMap::new(), objects: HashMap::new() };
    for id in module.call_order.clone() {
        let old = module[id].clone();
        let (Some(body), build) = (old.body, module.at(old.place)) else { continue };
        for &variable in &old.local_variables {
            module[variable].spelling = module.fresh_name("local", module[variable].name);
        }
        let mut locals = BTreeSet::from_iter(old.local_variables.iter().copied());
        body.visit_expressions(&mut |expr| {
            if let ExprKind::Call(Callee::Function(callee), _) = expr.kind {
                locals.extend(pass.callees.get(&callee).into_iter().flat_map(|it| &it.1));
            }
        });
        let locals = Vec::from_iter(locals);
        let mut own_body = body;
        if old.is_called || !old.is_kernel {
            let mut helper = Function { is_kernel: false, local_variables: Vec::new(), ..old };
            for &variable in &locals {
                let ty = build.address(module.name(variable)).ty;
                let (parameter, pointer) = module.temporary("local", ty, build.place);
                module[parameter].name = module[variable].name;
                helper.parameters.push(parameter);
                let object = build.node(ExprKind::Dereference(pointer), module[variable].ty);
                pass.objects.insert(variable, object);
            }
            helper.body = Some(pass.block(body));
            pass.objects.clear();
            if !module[id].is_kernel {
                module[id] = helper;
                pass.callees.insert(id, (id, locals));
                continue;
            }
            helper.spelling = module.fresh_name("body", helper.name);
            pass.callees.insert(id, (FunctionId(module.functions.len()), locals.clone()));
            module.functions.push(helper);
            let parameters = module[id].parameters.clone().into_iter();
            module[id].parameters = parameters.map(|it| module.add_variable(module[it])).collect();
            let arguments = Vec::from_iter(module[id].parameters.iter().map(|&it| module.name(it)));
            let call = build.call(Callee::Function(id), &arguments, Type::VOID);
            own_body = build.block(&[build.evaluate(call)]);
        }
        pass.objects.extend(locals.iter().map(|&variable| (variable, module.name(variable))));
        (module[id].body, module[id].local_variables) = (Some(pass.block(own_body)), locals);
    }
    calls::follow(module, report)
}

struct Calls<'a> {
    arena: &'a Bump,
    /// What to call in place of each function, and the variables to hand to that.
    callees: HashMap<FunctionId, (FunctionId, Vec<VariableId>)>,
    /// How the current function names those variables.
    objects: HashMap<VariableId, &'a Expr<'a>>,
}

impl<'a> Rewrite<'a> for Calls<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = Builder { arena: self.arena, place: expr.place };
        match self.operands(expr) {
            &Expr { kind: ExprKind::Variable(id), .. } if self.objects.contains_key(&id) => {
                self.arena.alloc(Expr { place: expr.place, ..*self.objects[&id] })
            }
            &Expr { kind: ExprKind::Call(Callee::Function(id), arguments), ty, .. } => {
                let (callee, locals) = &self.callees[&id];
                let locals = locals.iter().map(|variable| build.address(self.objects[variable]));
                let arguments = Vec::from_iter(arguments.iter().copied().chain(locals));
                build.call(Callee::Function(*callee), &arguments, ty)
            }
            other => other,
        }
    }
}

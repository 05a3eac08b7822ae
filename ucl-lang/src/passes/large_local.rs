//! Moves a CUDA kernel's `__local` variables to the memory that its launch asks for, if they are
//! more than a kernel may declare. They come first there, and then the `__local` parameters.

use std::collections::{BTreeSet, HashMap};

use bumpalo::Bump;

use crate::Scalar;
use crate::constant::Value;
use crate::tree::{Builder, Callee, Expr, ExprKind, FunctionId, Module, Rewrite, VariableId};
use crate::types::{Kind, Space};

const MOST_DECLARED_BYTES: u64 = 48 << 10;

pub(super) fn move_to_launch(module: &mut Module<'_>) {
    // For each function, the kernels with variables that it is or calls.
    let mut owners = vec![BTreeSet::new(); module.functions.len()];
    let mut crowded = BTreeSet::new();
    for &id in &module.call_order {
        let Some(body) = module[id].body.filter(|_| module[id].reach.local_memory) else {
            continue;
        };
        let mut own = BTreeSet::from_iter((!module[id].local_variables.is_empty()).then_some(id.0));
        body.visit_expressions(&mut |expr| {
            if let ExprKind::Call(Callee::Function(callee), _) = expr.kind {
                own.extend(&owners[callee.0]);
            }
        });
        let place =
            |start, &owner| lay_out(module, FunctionId(owner), start, &mut HashMap::new()).0;
        if own.iter().fold(0, place) > MOST_DECLARED_BYTES {
            crowded.extend(own.iter().copied());
        }
        owners[id.0] = own;
    }
    for owner in crowded {
        // A kernel's variables have one place, which must be free in each kernel that calls it.
        let users = (0..owners.len()).filter(|&it| owners[it].contains(&owner)).map(FunctionId);
        let users: Vec<_> = users.filter(|&it| module[it].is_kernel).collect();
        let start = users.iter().filter_map(|&it| Some(module[it].launch_local?.0)).max();
        let (id, mut offsets) = (FunctionId(owner), HashMap::new());
        let (end, align) = lay_out(module, id, start.unwrap_or(0), &mut offsets);
        for user in users {
            let targets = module.parameters_of(&module[user]).filter_map(|it| it.ty.target());
            let local = targets.filter(|it| it.qualifiers.space == Space::Local);
            let earlier = module[user].launch_local.map(|(_, align)| align);
            let align = local.map(|it| it.align()).chain(earlier).fold(align, u64::max);
            module[user].launch_local = Some((end.next_multiple_of(align), align));
        }
        let mut pass = Move { arena: module.arena, offsets };
        module[id].body = module[id].body.map(|body| pass.block(body));
        module[id].local_variables.clear();
    }
}

/// Places the variables of `kernel` from `start` on, and gives their end and their alignment.
fn lay_out(
    module: &Module<'_>,
    kernel: FunctionId,
    start: u64,
    offsets: &mut HashMap<VariableId, u64>,
) -> (u64, u64) {
    module[kernel].local_variables.iter().fold((start, 16), |(end, align), &variable| {
        let ty = module[variable].ty;
        let offset = end.next_multiple_of(ty.align());
        offsets.insert(variable, offset);
        (offset + ty.size().unwrap_or(0), align.max(ty.align()))
    })
}

struct Move<'a> {
    arena: &'a Bump,
    offsets: HashMap<VariableId, u64>,
}

impl<'a> Rewrite<'a> for Move<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = Builder { arena: self.arena, place: expr.place };
        let ExprKind::Variable(id) = expr.kind else { return self.operands(expr) };
        let Some(&offset) = self.offsets.get(&id) else { return expr };
        let at = [build.literal(Value::Integer(offset.into()), Scalar::U64)];
        let bytes = Kind::Pointer(self.arena.alloc(Scalar::U8.into()));
        let start = build.builtin("ucl_local_at", &at, bytes);
        build.node(ExprKind::Dereference(build.convert(start, build.address(expr).ty)), expr.ty)
    }
}

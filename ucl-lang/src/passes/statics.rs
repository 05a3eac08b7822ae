//! Hands the variables that no call owns down from each kernel to the functions that name them.
//!
//! OpenCL C 1.2 has no `__global` variables, so a kernel takes each as a buffer. A `__local` one
//! becomes a variable of each kernel that reaches it, or a parameter if its launch sizes it.

use std::collections::{BTreeSet, HashMap};

use bumpalo::Bump;

use super::{calls, fold};
use crate::constant::Value;
use crate::error::Result;
use crate::report::Report;
use crate::tree::{
    Builder, Callee, Expr, ExprKind, FunctionId, Initializer, Module, Rewrite, Variable, VariableId,
};
use crate::tree::{Stmt, StmtKind};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{Scalar, limits};

pub(super) fn hand_down(module: &mut Module<'_>, report: &Report) -> Result<()> {
    if module.statics.is_empty() {
        return Ok(());
    }
    let mut all = std::mem::take(&mut module.statics);
    all.sort_by_key(|&(id, _)| (module[id].ty.size().is_some(), module[id].name));
    let globals = Vec::from_iter(all.iter().filter(|it| !is_local(&module[it.0])).copied());
    let mut room = limits::INITIAL_BYTES;
    for (id, initializer) in globals {
        let (ty, bytes) =
            (module[id].ty, first_bytes(&module[id], initializer, &mut room, report)?);
        let pointer = module.add_variable(Variable { ty: pointer_for(module, ty), ..module[id] });
        module.globals.push((pointer, ty.size().unwrap_or(0), bytes));
    }
    let ranks: HashMap<_, _> = all.iter().enumerate().map(|(rank, it)| (it.0, rank)).collect();
    let mut pass = Statics { arena: module.arena, taken: HashMap::new(), pointers: HashMap::new() };
    let mut arguments = 0;
    for id in module.call_order.clone() {
        let Some(body) = module[id].body else { continue };
        let mut reached = BTreeSet::new();
        body.visit_expressions(&mut |expr| match expr.kind {
            ExprKind::Variable(_) if expr.value.is_some() => {}
            ExprKind::Variable(variable)
            | ExprKind::Address(&Expr { kind: ExprKind::Variable(variable), .. }) => {
                reached.extend(ranks.get(&variable));
            }
            ExprKind::Call(Callee::Function(callee), _) if arguments <= limits::TOKENS => {
                let taken = pass.taken.get(&callee).map_or(&[][..], Vec::as_slice);
                arguments += taken.len();
                reached.extend(taken.iter().map(|it| ranks[it]));
            }
            _ => {}
        });
        let passed = if arguments > limits::TOKENS {
            Some((limits::TOKENS, "arguments in all calls"))
        } else {
            let count = module[id].parameters.len() + reached.len();
            (count > limits::PARAMETERS).then_some((limits::PARAMETERS, "parameters"))
        };
        if let Some((limit, what)) = passed {
            let name = module[id].name;
            let message = format!(
                "with the program's variables that it reaches, `{name}` exceeds the limit of \
                 {limit} {what}; gather them in a struct"
            );
            return Err(report.error(module[id].place, message));
        }
        pass.pointers.clear();
        for variable in reached.into_iter().map(|rank: usize| all[rank].0) {
            let pointer = pass.receive(module, id, variable);
            pass.pointers.insert(variable, pointer);
        }
        module[id].body = Some(pass.block(body));
    }
    calls::follow(module, report)
}

fn is_local(variable: &Variable<'_>) -> bool {
    variable.ty.qualifiers.space == Space::Local
}

/// The type of a pointer to the first element of a variable, which a kernel can take.
fn pointer_for<'a>(module: &Module<'a>, mut ty: Type<'a>) -> Type<'a> {
    while let Kind::Array(element, _) = ty.kind {
        ty = *element;
    }
    if let Kind::Pointer(_) = ty.kind {
        ty = Type { qualifiers: ty.qualifiers, ..Scalar::U64.into() };
    }
    (ty.aligned, ty.qualifiers.is_restrict) = (0, false);
    Kind::Pointer(module.arena.alloc(ty)).into()
}

struct Statics<'a> {
    arena: &'a Bump,
    /// The variables that each function takes after its own parameters.
    taken: HashMap<FunctionId, Vec<VariableId>>,
    /// How the current function points to the first element of each.
    pointers: HashMap<VariableId, &'a Expr<'a>>,
}

impl<'a> Statics<'a> {
    /// Gives `function` a way to `variable`.
    fn receive(
        &mut self,
        module: &mut Module<'a>,
        function: FunctionId,
        variable: VariableId,
    ) -> &'a Expr<'a> {
        let (old, is_kernel) = (module[variable], module[function].is_kernel);
        let (build, ty) = (module.at(module[function].place), pointer_for(module, old.ty));
        let spelling = module.fresh_name("static", old.name);
        if is_kernel && old.ty.size().is_none() {
            let position = module[function].cuda.parameters.len();
            if *module[function].cuda.shared.get_or_insert(variable) == variable {
                // A driver aligns the memory for the type, and CUDA does for any.
                let qualifiers = Qualifiers { space: Space::Local, ..Qualifiers::default() };
                let widest =
                    self.arena.alloc(Type { qualifiers, ..Kind::Number(Scalar::U32, 4).into() });
                let start = module.add_variable(Variable {
                    spelling,
                    ty: Kind::Pointer(widest).into(),
                    ..old
                });
                module[function].parameters.push(start);
            }
            return build.convert(module.name(module[function].parameters[position]), ty);
        } else if is_kernel && is_local(&old) {
            let own = module.add_variable(Variable { spelling, ..old });
            module[function].local_variables.push(own);
            let object = module.name(own);
            let start = match old.ty.kind {
                Kind::Array(..) => build.node(ExprKind::Decay(object), old.ty.value()),
                _ => build.address(object),
            };
            return build.convert(start, ty);
        }
        let parameter = module.add_variable(Variable { spelling, ty, value: None, ..old });
        module[function].parameters.push(parameter);
        module[function].globals.extend(is_kernel.then_some(old.name));
        self.taken.entry(function).or_default().push(variable);
        module.name(parameter)
    }

    /// The pointer to `variable`, as one of the type `ty`.
    fn pointer(&self, build: Builder<'a>, variable: VariableId, ty: Type<'a>) -> &'a Expr<'a> {
        build
            .convert(self.arena.alloc(Expr { place: build.place, ..*self.pointers[&variable] }), ty)
    }
}

impl<'a> Rewrite<'a> for Statics<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn statement(&mut self, statement: &Stmt<'a>, out: &mut Vec<Stmt<'a>>) {
        out.push(match statement.kind {
            StmtKind::Case(Some(label)) => {
                Stmt { kind: StmtKind::Case(Some(self.expression(label))), ..*statement }
            }
            _ => self.parts(statement),
        });
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let build = Builder { arena: self.arena, place: expr.place };
        match expr.kind {
            ExprKind::Address(&Expr { kind: ExprKind::Variable(id), .. })
            | ExprKind::Decay(&Expr { kind: ExprKind::Variable(id), .. })
                if self.pointers.contains_key(&id) =>
            {
                self.pointer(build, id, expr.ty)
            }
            ExprKind::Variable(id) => match expr.value {
                Some(value) if expr.ty.qualifiers.space == Space::Global => {
                    build.literal(value, expr.ty.value())
                }
                _ if self.pointers.contains_key(&id) => {
                    let pointer = self.pointer(build, id, build.address(expr).ty);
                    build.node(ExprKind::Dereference(pointer), expr.ty)
                }
                _ => expr,
            },
            ExprKind::Call(callee @ Callee::Function(id), own) if self.taken.contains_key(&id) => {
                let mut arguments = Vec::from_iter(own.iter().map(|it| self.expression(it)));
                arguments.extend(self.taken[&id].iter().map(|variable| self.pointers[variable]));
                build.call(callee, &arguments, expr.ty)
            }
            _ => self.operands(expr),
        }
    }
}

/// The bytes of a variable, up to the last that its initialiser makes other than zero. They use up
/// `room`.
pub(super) fn first_bytes(
    Variable { name, ty, place, .. }: &Variable<'_>,
    initializer: Option<Initializer<'_>>,
    room: &mut usize,
    report: &Report,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match initializer.map(|it| store(it, ty, 0, *room, &mut bytes)) {
        Some(Err(why)) => Err(report.error(*place, format!("the initialiser of `{name}` {why}"))),
        _ => {
            *room -= bytes.len();
            Ok(bytes)
        }
    }
}

/// Writes the value of an object at `offset` into `out`, which is as long as it has to be.
fn store(
    initializer: Initializer<'_>,
    ty: &Type<'_>,
    offset: usize,
    room: usize,
    out: &mut Vec<u8>,
) -> std::result::Result<(), String> {
    let bytes = match initializer {
        Initializer::Parts(parts) => {
            return parts.iter().try_for_each(|&(index, part)| {
                let inner = ty.part(index).unwrap_or(*ty);
                let within = match ty.layout() {
                    Some(layout) => layout.fields[index as usize].offset,
                    None => index * inner.size().unwrap_or(0),
                };
                store(part, &inner, offset + within as usize, room, out)
            });
        }
        Initializer::Value(&Expr { kind: ExprKind::Compound(inner), .. }) => {
            return store(*inner, ty, offset, room, out);
        }
        Initializer::Value(&Expr { kind: ExprKind::Convert(from), .. }) if from.is_null() => {
            return Ok(());
        }
        Initializer::Bytes(bytes) => bytes.to_vec(),
        Initializer::Value(value) => {
            let Some(((scalar, _), lanes)) = ty.number().zip(fold::lanes(value)) else {
                return Err("can hold only numbers and null pointers".into());
            };
            let bytes =
                |lane: Value| lane.bits(scalar).to_le_bytes().into_iter().take(scalar.size());
            lanes.into_iter().flat_map(bytes).collect()
        }
    };
    let end = offset + bytes.len();
    if bytes.iter().all(|&byte| byte == 0) {
        return Ok(());
    } else if end > room {
        let limit = limits::INITIAL_BYTES >> 20;
        return Err(format!(
            "exceeds the limit of {limit} MiB for all such data; write it from the host"
        ));
    }
    out.resize(out.len().max(end), 0);
    out[offset..end].copy_from_slice(&bytes);
    Ok(())
}

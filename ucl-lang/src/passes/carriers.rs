//! Passes what a CUDA kernel takes, and an OpenCL kernel cannot, as plain bytes of the same size:
//! a `bool`, a pointer to pointers, and a struct that holds either.

use std::cell::Cell;

use crate::Scalar;
use crate::tree::{Block, ExprKind, FunctionId, Module, Variable};
use crate::types::{Field, Kind, Layout, Record, Type};

pub(super) fn wrap_parameters(module: &mut Module<'_>) {
    for id in (0..module.functions.len()).map(FunctionId) {
        let Some(body) = module[id].body.filter(|_| module[id].is_kernel) else { continue };
        let mut statements = Vec::new();
        for (position, own) in module[id].parameters.clone().into_iter().enumerate() {
            let Variable { ty, place, .. } = module[own];
            if ty.parameter_kind().is_ok() {
                continue;
            }
            let build = module.at(place);
            let carrier = match ty.kind {
                Kind::Pointer(to) => {
                    let word = Type { qualifiers: to.qualifiers, ..Scalar::U64.into() };
                    Kind::Pointer(build.arena.alloc(word.requalified(build.arena, &|mut it| {
                        it.is_restrict = false;
                        it
                    })))
                    .into()
                }
                Kind::Record(_) => bytes_like(module, &ty),
                _ => Scalar::U8.into(),
            };
            let (parameter, mut value) = module.temporary("carrier", carrier, place);
            if ty.layout().is_some() {
                let alias = Type { may_alias: true, ..ty.value() };
                let pointer =
                    build.convert(build.address(value), Kind::Pointer(build.arena.alloc(alias)));
                value = build.node(ExprKind::Dereference(pointer), alias);
            }
            module[id].parameters[position] = parameter;
            statements.push(build.declare(own, build.convert(value, ty)));
        }
        statements.extend(body.statements);
        module[id].body =
            Some(Block { statements: module.arena.alloc_slice_copy(&statements), ..body });
    }
}

/// A struct of bytes with the size and alignment of the struct `ty`.
fn bytes_like<'a>(module: &mut Module<'a>, ty: &Type<'a>) -> Type<'a> {
    let (arena, Some(layout)) = (module.arena, ty.layout()) else { return *ty };
    let bytes = Kind::Array(arena.alloc(Scalar::U8.into()), Some(layout.size)).into();
    let (name, is_misaligned) = ("bytes", false);
    let fields = arena.alloc([Field {
        name,
        spelling: name,
        offset: 0,
        align: 1,
        is_misaligned,
        ty: bytes,
    }]);
    let layout =
        Layout { fields, is_packed: false, is_passable: true, has_vector: false, ..layout };
    let record = &*arena.alloc(Record {
        id: module.records.len(),
        is_union: false,
        name: Cell::new(name),
        spelling: module.fresh_name("struct", name),
        layout: Cell::new(Some(layout)),
        vector: Cell::new(None),
    });
    module.records.push(record);
    module.complete_records.push(record);
    Kind::Record(record).into()
}

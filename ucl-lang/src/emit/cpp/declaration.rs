//! Writes structs, variables, initialisers and functions in C++.

use super::prelude::Part;
use super::{Cpp, Platform};
use crate::emit::c::{ASSIGNMENT, Emitter};
use crate::tree::{
    Block, Expr, ExprKind, Features, Function, Initializer, Stmt, StmtKind, Variable,
};
use crate::types::{Record, Space, Type};
use crate::{Scalar, names};

/// What a call names. For a kernel, that is not its entry point.
pub(super) fn callable_name(function: &Function<'_>) -> String {
    if function.is_kernel {
        names::prefixed("ucl_body", function.name)
    } else {
        function.spelling.into()
    }
}

fn alignment(ty: &Type<'_>) -> String {
    if ty.is_overaligned() { format!("alignas({}) ", ty.align()) } else { String::new() }
}

impl<'a, P: Platform> Cpp<'a, '_, P> {
    pub(super) fn program(&mut self) {
        let module = self.module;
        if let Some(preamble) = self.platform.preamble(module) {
            self.out.line(&preamble);
        }
        for record in &module.records {
            self.out.line(&format!("{} {};", record.keyword(), record.spelling));
        }
        module.complete_records.iter().for_each(|record| self.record(record));
        module.constants.iter().for_each(|&(id, value)| self.constant(&module[id], value));
        module.call_order.iter().for_each(|&id| self.function(&module[id]));
        module.kernels().for_each(|kernel| self.whole_block(kernel));
    }

    /// Declares an object without its outermost `const`, which C++ would hold against assignments
    /// that C allows.
    pub(super) fn declare_writable(&mut self, ty: &Type<'a>, name: &str) -> String {
        self.declare(&ty.writable(self.module.arena), name)
    }

    /// C++ compilers ignore `packed` on members with constructors, but all obey `#pragma pack`.
    fn record(&mut self, record: &Record<'a>) {
        let (name, Some(layout)) = (record.spelling, record.layout.get()) else { return };
        if layout.is_packed {
            self.out.line("#pragma pack(push, 1)");
        }
        self.out.go_to(layout.place);
        self.push(&format!("{} alignas({}) {name} {{ ", record.keyword(), layout.align));
        let mut end = 0;
        for field in layout.sized_fields() {
            let before = match layout.is_packed {
                _ if self.out.is_full() => return,
                // Initialisers pass over unnamed bit-fields.
                true => "char : 8; ".repeat(field.offset.saturating_sub(end) as usize),
                false => format!("alignas({}) ", field.align),
            };
            end = field.offset + field.ty.size().unwrap_or(0);
            let declaration = match field.ty.vector().filter(|_| field.is_misaligned) {
                Some((scalar, lanes)) => {
                    self.parts.extend([Part::Vectors, Part::Packed]);
                    format!(
                        "ucl_packed<{}, {lanes}> {}",
                        self.spell(&scalar.into()),
                        field.spelling
                    )
                }
                None if field.is_volatile_class() => {
                    let plain = field.ty.requalified(self.module.arena, &|_| Default::default());
                    self.declare(&plain, field.spelling)
                }
                None => self.declare_writable(&field.ty, field.spelling),
            };
            self.push(&format!("{before}{declaration}; "));
        }
        let size = layout.size;
        self.push(&format!(
            "}}; static_assert(sizeof({name}) == {size}, \"unsupported layout\"); "
        ));
        if layout.is_packed {
            self.out.line("#pragma pack(pop)");
        }
    }

    /// `constexpr` proves that loading the program runs none of it.
    fn constant(&mut self, variable: &Variable<'a>, initializer: Initializer<'a>) {
        let Variable { spelling, ty, place, .. } = *variable;
        self.out.go_to(place);
        // A constant cannot hold the cast from C++'s own `char`, so it points at a copy.
        initializer.each_value(&mut |value| {
            value.visit(&mut |expr| {
                let ExprKind::String(bytes) = expr.kind else { return };
                let (storage, name) = (P::STRING_STORAGE, self.name_object(expr));
                self.push(&format!("static constexpr {storage}signed char {name}[] = "));
                self.initializer(
                    Initializer::Bytes(self.module.arena.alloc_slice_copy(&[bytes, &[0]].concat())),
                    &expr.ty,
                );
                self.push("; ");
            });
        });
        let (storage, declaration) =
            (self.platform.constant_storage(&ty), self.declare_writable(&ty, spelling));
        self.push(&format!("{}static constexpr {storage}{declaration} = ", alignment(&ty)));
        self.initializer(initializer, &ty);
        self.push("; ");
    }

    fn name_object(&mut self, expr: &'a Expr<'a>) -> String {
        let next = self.objects.len();
        format!("ucl_object{}", self.objects.entry(expr).or_insert(next))
    }

    pub(super) fn private_variable(
        &mut self,
        variable: &Variable<'a>,
        initializer: Option<Initializer<'a>>,
    ) {
        let Variable { spelling, ty, .. } = *variable;
        let is_whole = initializer.is_some() && !self.may_jump;
        let declaration = if is_whole {
            self.declare(&ty, spelling)
        } else {
            self.declare_writable(&ty, spelling)
        };
        self.push(&(alignment(&ty) + &declaration));
        let Some(initializer) = initializer else { return self.push("; ") };
        // C++ forbids a jump past an initialiser, but not past an assignment.
        let (before, after) = if is_whole {
            (" = ".into(), "; ")
        } else if ty.is_aggregate() {
            self.need(Part::Objects);
            (format!("; ucl_initialize({spelling}, "), "); ")
        } else {
            (format!("; {spelling} = "), "; ")
        };
        self.push(&before);
        self.initializer(initializer, &ty);
        self.push(after);
    }

    /// C++ gets every part in order, with every brace.
    pub(super) fn initializer(&mut self, initializer: Initializer<'a>, ty: &Type<'a>) {
        match initializer {
            Initializer::Value(value) => self.expression(self.folded(value), ASSIGNMENT),
            Initializer::Bytes(bytes) => {
                let signed = ty.target().and_then(Type::scalar) == Some(Scalar::I8);
                let value = |byte: u8| if signed { (byte as i8).into() } else { i16::from(byte) };
                self.push("{");
                bytes.iter().for_each(|&byte| self.push(&format!("{},", value(byte))));
                self.push("}");
            }
            // Braces in C++17 reach only a union's first member.
            Initializer::Parts(&[(index @ 1.., part)]) if ty.is_union() => {
                let Some(field) = ty.layout().map(|it| it.fields[index as usize]) else { return };
                self.need(Part::Objects);
                let whole = self.declare_writable(ty, "ucl_whole");
                self.push(&format!(
                    "[&] {{ {whole}{{}}; ucl_initialize(ucl_whole.{}, ",
                    field.spelling
                ));
                self.initializer(part, &field.ty);
                self.push("); return ucl_whole; }()");
            }
            Initializer::Parts(parts) => {
                self.push("{");
                let mut next = 0;
                let exists = |index: &u64| ty.part(*index).is_none_or(|it| !it.is_empty());
                for &(index, part) in parts.iter().filter(|part| exists(&part.0)) {
                    self.push(if next == 0 { "" } else { ", " });
                    (next..index).filter(exists).for_each(|_| self.push("{}, "));
                    match part {
                        Initializer::Value(value) => self.exactly(self.folded(value)),
                        _ => self.initializer(part, &ty.part(index).unwrap_or(*ty)),
                    }
                    next = index + 1;
                }
                self.push("}");
            }
        }
    }

    fn function(&mut self, function: &Function<'a>) {
        let Some(body) = function.body else { return };
        self.out.go_to(function.place);
        // A kernel that is never called needs no body apart from its entry point.
        if function.is_kernel && !function.is_called {
            self.entry(function);
            return self.body(function, body);
        }
        let item = self.platform.item_parameter();
        let mut parameters = Vec::from_iter(item.map(String::from));
        let mut arguments = Vec::from_iter(item.map(|_| "ucl_self"));
        for parameter in self.module.parameters_of(function) {
            parameters.push(self.declare(&parameter.ty, parameter.spelling));
            arguments.push(parameter.spelling);
        }
        self.push(if function.inlining == Some("noinline") { "static " } else { "static inline " });
        if let Some(hint) = function.inlining {
            self.push(&format!("__attribute__(({hint})) "));
        }
        let name = callable_name(function);
        let header = self.declare(&function.returns, &format!("{name}({})", parameters.join(", ")));
        self.push(&(header + " { "));
        self.body(function, body);
        if function.is_kernel {
            self.out.go_to(function.place);
            self.entry(function);
            self.push(&format!("{name}({}); }} ", arguments.join(", ")));
        }
    }

    fn whole_block(&mut self, kernel: &Function<'a>) {
        let Some(body) = kernel.whole_block else { return };
        let spelling = self.module.arena.alloc_str(&format!("ucl_whole_{}", kernel.spelling));
        let whole = Function { spelling, local_variables: Vec::new(), ..kernel.clone() };
        self.out.go_to(kernel.place);
        // Inline, GCC would optimise it again at each level of its entry point, or misjudge its loops.
        self.push(if kernel.is_small {
            "__attribute__((noinline, flatten)) "
        } else {
            "__attribute__((noinline)) "
        });
        self.entry(&whole);
        self.body(&whole, body);
    }

    /// Starts a kernel's entry point, which takes offsets in place of its `__local` pointers.
    fn entry(&mut self, kernel: &Function<'a>) {
        let (mut parameters, mut pointers) = (Vec::new(), String::new());
        for (position, Variable { ty, spelling, .. }) in
            self.module.parameters_of(kernel).enumerate()
        {
            let declaration = self.declare(ty, spelling);
            if ty.target().is_some_and(|target| target.qualifiers.space == Space::Local) {
                let (cast, memory) = (self.spell(&ty.value()), P::LOCAL_MEMORY);
                let after = kernel.launch_local.map_or(String::new(), |it| format!(" + {}", it.0));
                pointers +=
                    &format!("{declaration} = ({cast})({memory}{after} + ucl_offset{position}); ");
                parameters.push(format!("uint ucl_offset{position}"));
            } else {
                parameters.push(declaration);
            }
        }
        self.push(&(self.platform.entry(self.module, kernel, parameters) + &pointers));
    }

    /// Writes what follows a function's opening brace.
    fn body(&mut self, function: &Function<'a>, body: Block<'a>) {
        self.out.depth += 1;
        // A compound literal outlives its expression, and may be written.
        let mut declared = std::collections::HashSet::new();
        body.visit_with(Features::COMPOUND, &mut |expr| {
            if matches!(expr.kind, ExprKind::Compound(_)) && declared.insert(&raw const *expr) {
                let name = self.name_object(expr);
                let declaration = self.declare_writable(&expr.ty, &name);
                self.push(&format!("{}{declaration}; ", alignment(&expr.ty)));
            }
        });
        for &id in &function.local_variables {
            let Variable { spelling, ty, place, .. } = self.module[id];
            let declaration = self.declare_writable(&ty, spelling);
            self.out.go_to(place);
            self.push(&format!("alignas({}) {} {declaration}; ", ty.align(), P::LOCAL_STORAGE));
        }
        self.may_jump = false;
        body.visit_statements(&mut |it| self.may_jump |= matches!(it.kind, StmtKind::Goto(_)));
        self.statements(body);
        // In C++, reaching the end without a value is undefined even if nobody uses it.
        let returns =
            matches!(body.statements.last(), Some(Stmt { kind: StmtKind::Return(_), .. }));
        self.close(
            body,
            if returns || function.returns.is_void() { "} " } else { "return {}; } " },
        );
    }
}

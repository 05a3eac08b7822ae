//! Writes OpenCL C 1.2, with the calling convention that [`Translation`](crate::Translation) states.

use std::collections::BTreeSet;

use super::c::{ASSIGNMENT, Emitter, POSTFIX, PREFIX};
use super::writer::Writer;
use crate::builtins::{self, Format, OUTPUT_PARAMETER};
use crate::error::Result;
use crate::images::{self, Access, Image, WRITES_3D};
use crate::input::{FP16, FP64};
use crate::report::Report;
use crate::sub_groups::{Exchange, SubGroups};
use crate::tree::{Callee, Expr, ExprKind, Function, Initializer, Module, Variable};
use crate::types::{self, Kind, Qualifiers, Record, Space, Type};
use crate::{Scalar, Target, literal};

pub(super) fn emit(module: &Module<'_>, target: &Target, report: &Report) -> Result<String> {
    let mut emitter = OpenCl {
        module,
        target,
        out: Writer::new(report),
        used: BTreeSet::new(),
        printers: Vec::new(),
        aliases: BTreeSet::new(),
        in_constant: true,
    };
    emitter.program();
    let OpenCl { out, used, printers, aliases, .. } = emitter;
    let mut code = String::new();
    if target.has(FP64) {
        code += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    }
    if module.has_native_half && used.contains(FP16) {
        code += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define UCL_HALVES\n";
    }
    if used.contains("image3d_t") && target.has(WRITES_3D) {
        code += &format!("#pragma OPENCL EXTENSION {WRITES_3D} : enable\n");
    }
    code.extend(BTreeSet::from_iter(&module.extensions).into_iter().flat_map(|it| [it, "\n"]));
    let counts: BTreeSet<_> = module.kernels().map(|it| offset_count(module, it)).collect();
    for count in counts.into_iter().filter(|&count| count > 0) {
        code += &format!("typedef struct {{ ulong at[{count}]; }} ucl_offsets{count};\n");
    }
    code.extend(aliases);
    Ok(code
        + &builtins::prelude(target, module.sub_groups, &used)
        + &printers.concat()
        + &out.finish()?
        + "\n")
}

struct OpenCl<'a, 'm> {
    module: &'m Module<'a>,
    target: &'m Target,
    out: Writer<'m>,
    /// The built-in functions and types that were written.
    used: BTreeSet<&'a str>,
    /// A function for each call of `printf`.
    printers: Vec<String>,
    /// The typedefs of the types that may alias.
    aliases: BTreeSet<String>,
    in_constant: bool,
}

/// How many hidden words a function takes: an offset for each buffer, and each direct image's descriptor.
fn offset_count<'a>(module: &Module<'a>, function: &Function<'a>) -> usize {
    let parameters = module.parameters_of(function).filter(|_| function.is_kernel);
    parameters.map(|it| if images::is_direct(&it.ty) { 4 } else { it.ty.is_buffer().into() }).sum()
}

/// Whether a function is handed the memory through which its kernel's sub-groups exchange values.
fn takes_slots(function: &Function<'_>) -> bool {
    function.reach.sub_group_barrier && !function.is_kernel
}

fn aligned(bytes: u64) -> String {
    format!(" __attribute__((aligned({bytes})))")
}

impl<'a> OpenCl<'a, '_> {
    fn program(&mut self) {
        let module = self.module;
        for record in &module.records {
            self.out.line(&format!("{} {};", record.keyword(), record.spelling));
        }
        module.complete_records.iter().for_each(|record| self.record(record));
        for &id in &module.externs {
            self.out.go_to(module[id].place);
            self.push("extern ");
            self.declaration(&module[id], None);
        }
        for &(id, initializer) in &module.constants {
            self.out.go_to(module[id].place);
            self.declaration(&module[id], Some(initializer));
        }
        self.in_constant = false;
        module.call_order.iter().for_each(|&id| self.function(&module[id]));
    }

    fn record(&mut self, record: &Record<'a>) {
        let Some(layout) = record.layout.get() else { return };
        self.out.go_to(layout.place);
        self.push(&format!("{} {} {{ ", record.keyword(), record.spelling));
        for field in layout.sized_fields() {
            let usual = if layout.is_packed { 1 } else { field.ty.align() };
            let is_raised = field.align > usual || (field.ty.is_overaligned() && !layout.is_packed);
            let attribute = if is_raised { aligned(field.align) } else { String::new() };
            // A `const` field would keep the passes from assigning the struct.
            let declaration = self.declare(&field.ty.writable(self.module.arena), field.spelling);
            self.push(&format!("{declaration}{attribute}; "));
        }
        self.push(if layout.is_packed { "} __attribute__((packed))" } else { "}" });
        if layout.sized_fields().all(|field| field.align < layout.align) {
            self.push(&aligned(layout.align));
        }
        self.push("; ");
    }

    fn function(&mut self, function: &Function<'a>) {
        let (module, Some(body)) = (self.module, function.body) else { return };
        let (mut parameters, mut offsets) = (Vec::new(), Vec::new());
        for &Variable { spelling, mut ty, .. } in module.parameters_of(function) {
            if function.is_kernel && images::is_direct(&ty) {
                let (index, image) = (offsets.len(), self.declare(&ty, spelling));
                parameters.push(format!("__global char *ucl_texels{index}"));
                offsets.push(format!(
                    "{image} = ucl_image_at(ucl_texels{index}, ucl_offsets.at[{index}]"
                ));
                let rest = [(1, ""), (2, ""), (3, "); ")];
                offsets.extend(
                    rest.map(|(word, end)| format!(", ucl_offsets.at[{}]{end}", index + word)),
                );
                continue;
            }
            if let Some(target) = ty.target().filter(|_| function.is_kernel && ty.is_buffer()) {
                let (space, index) = (target.qualifiers.space.keyword(), offsets.len());
                let mut moved = format!("({space} char *){spelling} + ucl_offsets.at[{index}]");
                if self.target.loads_eagerly {
                    // This is 0, but no compiler can tell that the items share the address.
                    moved += &format!(" + (get_local_id(0) & ucl_offsets.at[{index}] >> 63)");
                }
                offsets.push(format!("{spelling} = ({space} void *)({moved}); "));
                ty.qualifiers.is_const = false;
            }
            parameters.push(self.declare(&ty, spelling));
        }
        parameters.extend(takes_slots(function).then(|| "__local ulong *ucl_slots".into()));
        parameters.extend(function.reach.printf.then(|| OUTPUT_PARAMETER.into()));
        if !offsets.is_empty() {
            parameters.push(format!("ucl_offsets{} ucl_offsets", offsets.len()));
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        self.out.go_to(function.place);
        self.push(&types::words([
            (function.is_kernel, "__kernel"),
            (function.is_static, "static"),
        ]));
        // A block that is known would tell the compiler the item's id above.
        let tells_block = function.is_kernel && !self.target.loads_eagerly;
        if let Some([x, y, z]) = function.required_block.filter(|_| tells_block) {
            self.push(&format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) "));
        }
        let SubGroups { width, exchange } = module.sub_groups;
        if function.is_kernel && function.reach.sub_groups && exchange == Exchange::Intel {
            self.push(&format!("__attribute__((intel_reqd_sub_group_size({width}))) "));
        }
        if let Some(hint) = function.inlining {
            self.push(&format!("__attribute__(({hint})) "));
        }
        let header =
            self.declare(&function.returns, &format!("{}({parameters})", function.spelling));
        self.push(&(header + " { "));
        self.out.depth += 1;
        self.push(&offsets.concat());
        if function.is_kernel && function.reach.sub_group_barrier {
            let items = |block: [u32; 3]| block.into_iter().fold(1, u32::saturating_mul) as usize;
            let slots =
                function.required_block.map_or(usize::MAX, items).min(self.target.max_block_items);
            self.push(&format!("__local ulong ucl_slots[{slots}]; "));
        }
        for &id in &function.local_variables {
            self.out.go_to(module[id].place);
            self.declaration(&module[id], None);
        }
        self.statements(body);
        self.close(body, "} ");
    }

    fn initializer(&mut self, initializer: Initializer<'a>, ty: &Type<'a>) {
        match initializer {
            Initializer::Value(value) => self.expression(value, ASSIGNMENT),
            Initializer::Bytes(bytes) => {
                self.push(&literal::quote(bytes.strip_suffix(&[0]).unwrap_or(bytes)));
            }
            Initializer::Parts(parts) => {
                self.push("{");
                let mut next = 0;
                let exists = |index: u64| ty.part(index).is_none_or(|it| !it.is_empty());
                for &(index, part) in parts.iter().filter(|part| exists(part.0)) {
                    self.push(if next == 0 { "" } else { ", " });
                    match ty.layout() {
                        _ if index == next => {}
                        Some(it) => {
                            self.push(&format!(".{} = ", it.fields[index as usize].spelling))
                        }
                        None => self.push(&format!("[{index}] = ")),
                    }
                    self.initializer(part, &ty.part(index).unwrap_or(*ty));
                    next = index + 1;
                }
                self.push("}");
            }
        }
    }

    fn compound_literal(&mut self, initializer: Initializer<'a>, ty: &Type<'a>) {
        let has_braces = matches!(initializer, Initializer::Parts(_));
        let name = self.spell(ty);
        self.push(&format!("({name}){}", if has_braces { "" } else { "{" }));
        self.initializer(initializer, ty);
        self.push(if has_braces { "" } else { "}" });
    }

    fn swizzle(&mut self, vector: &'a Expr<'a>, lanes: &[u8]) {
        let width = vector.ty.number().map_or(0, |(_, lanes)| lanes);
        let is_misaligned = |whole: &Expr<'_>, index: usize| {
            whole.ty.layout().is_some_and(|layout| layout.fields[index].is_misaligned)
        };
        if lanes.iter().copied().eq(0..width)
            && matches!(vector.kind, ExprKind::Member(whole, index) if is_misaligned(whole, index))
        {
            return self.expression(vector, POSTFIX);
        }
        self.between("", vector, POSTFIX, ".");
        if width == 3 && lanes.contains(&3) {
            // Only these two names reach the spare lane of a vector of three.
            self.push(if lanes.contains(&1) { "odd.s" } else { "hi.s" });
            lanes.iter().for_each(|&lane| self.push(if lane == 3 { "1" } else { "0" }));
        } else if width <= 4 && lanes.len() <= 4 {
            lanes.iter().for_each(|&lane| self.push(["x", "y", "z", "w"][usize::from(lane)]));
        } else {
            self.push("s");
            lanes.iter().for_each(|lane| self.push(&format!("{lane:x}")));
        }
    }

    /// Defines a function that stands for one call of `printf`, and gives its name.
    fn printer(&mut self, format: &[u8], arguments: &[&'a Expr<'a>]) -> String {
        let name = format!("ucl_printf{}", self.printers.len());
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty).collect();
        self.printers.push(Format::read(format).unwrap_or_default().opencl_function(&name, &types));
        self.used.insert("ucl_record");
        name
    }

    fn unknown_type(&mut self, index: usize) -> String {
        let aside = self.out.aside();
        let main = std::mem::replace(&mut self.out, aside);
        self.between("__typeof__(", self.module.unknown_types[index], ASSIGNMENT, ")");
        std::mem::replace(&mut self.out, main).finish().unwrap_or_default()
    }
}

impl<'a, 'm> Emitter<'a, 'm> for OpenCl<'a, 'm> {
    fn module(&self) -> &'m Module<'a> {
        self.module
    }

    fn out(&mut self) -> &mut Writer<'m> {
        &mut self.out
    }

    fn declare(&mut self, ty: &Type<'a>, inner: &str) -> String {
        let base = ty.base();
        let mut name = match base.kind {
            Kind::Record(record) => format!("{} {}", record.keyword(), record.spelling),
            Kind::Number(Scalar::U64, 1) if base.is_pointer_sized => "size_t".into(),
            Kind::Number(Scalar::I64, 1) if base.is_pointer_sized => "ptrdiff_t".into(),
            Kind::Unknown(Some(index)) => self.unknown_type(index),
            _ if images::is_direct(base) => "ucl_image".into(),
            _ => self.module.plain_name(base),
        };
        self.used.extend(base.is_half().then_some(FP16));
        if base.may_alias && !base.is_unknown() {
            let alias = format!("ucl_alias_{}", name.replace(' ', "_"));
            self.aliases.insert(format!("typedef {name} __attribute__((may_alias)) {alias};\n"));
            name = alias;
        }
        if let Kind::Opaque(name) = base.kind {
            self.used.insert(match Image::of(base) {
                _ if images::is_direct(base) => "ucl_image",
                image => image.map_or(name, |it| it.name(Access::ReadOnly)),
            });
        }
        let qualifiers = |it: Qualifiers| {
            let space = (it.space != Space::Private, it.space.keyword());
            let restrict = (it.is_restrict, "restrict");
            types::words([space, (it.is_const, "const"), (it.is_volatile, "volatile"), restrict])
        };
        ty.declare(inner, qualifiers, &name)
    }

    fn non_finite(&mut self, is_nan: bool, ty: &Type<'a>) -> String {
        let value = match (self.in_constant, is_nan) {
            // NVIDIA's compiler does not take its own names as constants.
            (true, true) => "(0.0f / 0.0f)",
            (true, false) => "(1.0f / 0.0f)",
            (false, true) => "NAN",
            (false, false) => "INFINITY",
        };
        match ty.scalar() {
            Some(Scalar::F32) => value.into(),
            _ => format!("(({}){value})", self.spell(&ty.value())),
        }
    }

    fn own_expression(&mut self, expr: &'a Expr<'a>) {
        self.used.extend(expr.ty.is_half().then_some(FP16));
        match expr.kind {
            ExprKind::Compound(initializer) => self.compound_literal(*initializer, &expr.ty),
            ExprKind::Swizzle(vector, lanes) => self.swizzle(vector, lanes),
            ExprKind::Compose(parts) => {
                self.push(&format!("({})(", self.module.plain_name(&expr.ty)));
                self.list(parts);
                self.push(")");
            }
            // These want a pointer to `half` even where its values are spelt `ushort`.
            ExprKind::Call(Callee::Builtin(name), [values @ .., pointer])
                if name.starts_with('v') && name.contains("_half") =>
            {
                let space = pointer.ty.base().qualifiers.space.keyword();
                self.used.insert(name);
                self.push(&format!("{name}("));
                self.list(values);
                self.between(&format!(", ({space} half *)"), pointer, PREFIX, ")");
            }
            // Samplers and events are made from numbers, but not by a cast.
            ExprKind::Convert(number) if matches!(expr.ty.kind, Kind::Opaque(_)) => {
                self.expression(number, PREFIX);
            }
            _ => self.plain_expression(expr),
        }
    }

    fn call(&mut self, callee: Callee<'a>, arguments: &'a [&'a Expr<'a>]) {
        let (name, prints, offsets) = match callee {
            Callee::Function(id) => {
                let function = &self.module[id];
                (
                    function.spelling.into(),
                    function.reach.printf,
                    offset_count(self.module, function),
                )
            }
            Callee::Builtin(name) => {
                self.used.insert(name);
                (name.into(), false, 0)
            }
            Callee::Printf(format) => (self.printer(format, arguments), true, 0),
            Callee::Foreign(name) => (name.into(), false, 0),
        };
        self.push(&(name + "("));
        self.list(arguments);
        let has_slots = matches!(callee, Callee::Function(id) if takes_slots(&self.module[id]));
        let hidden = [has_slots.then_some("ucl_slots"), prints.then_some("ucl_output")];
        for (index, name) in hidden.into_iter().flatten().enumerate() {
            self.push(if index + arguments.len() == 0 { "" } else { ", " });
            self.push(name);
        }
        if offsets > 0 {
            self.push(&format!(", (ucl_offsets{offsets}){{{{0}}}}"));
        }
        self.push(")");
    }

    fn declaration(&mut self, variable: &Variable<'a>, initializer: Option<Initializer<'a>>) {
        let declaration = self.declare(&variable.ty, variable.spelling);
        self.push(&declaration);
        if variable.ty.is_overaligned() {
            self.push(&aligned(variable.ty.align()));
        }
        if let Some(initializer) = initializer {
            self.push(" = ");
            self.initializer(initializer, &variable.ty);
        }
        self.push("; ");
    }
}

//! A kernel's parameters as the CUDA backend describes them, so that launches are checked alike.

use crate::check::Checker;
use crate::error::Result;
use crate::tree::{FunctionId, Variable};
use crate::types::{CppName, Kind, Type};
use crate::{DataType, Parameter, ParameterKind, Scalar, images, limits};

impl<'a> Checker<'a, '_> {
    /// Ends a kernel that users ask for by `name`. Passes may change its own parameters.
    pub fn describe_kernel(&mut self, id: FunctionId, name: &str) -> Result<()> {
        let mut room = limits::PARAMETER_FIELDS;
        let parameters = self.module.parameters_of(&self.module[id]);
        let parameters = parameters.map(|it| self.describe(it, &mut room)).collect::<Option<_>>();
        self.module[id].cuda.parameters = parameters.ok_or_else(|| {
            let limit = limits::PARAMETER_FIELDS;
            self.error(format!(
                "the structs that `{name}` takes exceed the limit of {limit} fields"
            ))
        })?;
        self.module[id].name = self.module.arena.alloc_str(name);
        Ok(())
    }

    fn describe(
        &self,
        &Variable { name, ty, .. }: &Variable<'a>,
        room: &mut usize,
    ) -> Option<Parameter> {
        if images::is_object(&ty) {
            let (data, name) =
                (DataType::number(Scalar::U64, 1), (!name.is_empty()).then(|| name.into()));
            let read_only = Some(matches!(ty.kind, Kind::Opaque(images::TEXTURE_OBJECT)));
            let handle = Parameter::new(ParameterKind::Value, data, "unsigned long long");
            return Some(Parameter { name, read_only, is_direct: true, ..handle });
        }
        let held = ty.target().unwrap_or(&ty);
        let is_pointer = matches!(held.kind, Kind::Pointer(_));
        let data = if is_pointer { DataType::Word { size: 8 } } else { held.data() };
        let (read_only, plain) =
            (ty.target().map(|it| it.qualifiers.is_const), self.cpp_name(held));
        let (kind, type_name) = match read_only {
            None => (ParameterKind::Value, plain),
            Some(false) => (ParameterKind::Global, format!("{plain} *")),
            Some(true) if is_pointer => (ParameterKind::Global, format!("{plain} const *")),
            Some(true) => (ParameterKind::Global, format!("const {plain} *")),
        };
        let is_record = matches!(data, DataType::Record { .. });
        Some(Parameter {
            name: (!name.is_empty()).then(|| name.into()),
            read_only,
            layout: if is_record { Some(held.type_layout(room)?) } else { None },
            ..Parameter::new(kind, data, type_name)
        })
    }

    /// As a symbol spells it.
    fn cpp_name(&self, ty: &Type<'a>) -> String {
        if let Some(name) = ty.cpp_name.enumeration().and_then(|index| self.cuda.enums.get(index)) {
            return (*name).into();
        }
        match ty.kind {
            Kind::Pointer(to) => {
                format!(
                    "{}{}*",
                    self.cpp_name(to),
                    if to.qualifiers.is_const { " const" } else { "" }
                )
            }
            Kind::Array(element, length) => {
                format!("{} [{}]", self.cpp_name(element), length.unwrap_or(0))
            }
            Kind::Number(Scalar::F16, _) => "__half".into(),
            Kind::Number(..) if ty.cpp_name == CppName::SIGNED_CHAR => "signed char".into(),
            Kind::Number(scalar, _) => {
                let more = if ty.cpp_name == CppName::LONG_LONG { " long" } else { "" };
                let name = scalar.kernel_name();
                name.strip_prefix('u').map_or(name.into(), |it| format!("unsigned {it}")) + more
            }
            _ => ty.plain_name(),
        }
    }
}

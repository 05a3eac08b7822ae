//! Types the operators that find objects, measure them and change them.

use super::Checker;
use super::operator::Operation;
use crate::Scalar;
use crate::constant::Value;
use crate::error::Result;
use crate::tree::{Binary, Callee, Expr, ExprKind, Features};
use crate::types::{Kind, Type};

impl<'a> Checker<'a, '_> {
    pub fn address(&self, object: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        let ty = match object.ty.kind {
            Kind::Unknown(_) => Type::UNKNOWN,
            _ if object.is_object() && !object.is_swizzle() => self.pointer_to(object.ty),
            _ => return Err(self.error("this has no address")),
        };
        let build = self.build();
        // OpenCL's compilers give a lane no address.
        if let ExprKind::Lane(vector, index) = object.kind {
            return Ok(build.binary(
                Binary::Add,
                build.convert(build.address(vector), ty),
                index,
                ty,
            ));
        }
        Ok(build.node(ExprKind::Address(object), ty))
    }

    fn pointed_to(&self, pointer: &Expr<'a>) -> Result<Type<'a>> {
        match pointer.ty.target() {
            Some(target) if !target.is_void() => Ok(*target),
            _ if pointer.ty.is_unknown() => Ok(Type::UNKNOWN),
            _ => Err(self.error(format!("`{}` does not point to a value", pointer.ty))),
        }
    }

    pub fn dereference(&self, pointer: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        let ty = self.pointed_to(pointer)?;
        Ok(self.build().node(ExprKind::Dereference(self.operand(pointer)?), ty))
    }

    pub fn subscript(&self, base: &'a Expr<'a>, index: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
        let (base, index) = if index.ty.target().is_some() { (index, base) } else { (base, index) };
        if !index.ty.is_integer() && !index.ty.is_unknown() {
            return Err(self.error(format!("an index must be an integer, not `{}`", index.ty)));
        }
        let index = self.promote(index);
        let (kind, ty) = match base.ty.vector() {
            Some((scalar, _)) => return Ok(self.lane(base, scalar, index)),
            None => (ExprKind::Index(self.operand(base)?, index), self.pointed_to(base)?),
        };
        Ok(self.build().node(kind, ty))
    }

    /// `whole.name`.
    pub fn part(&self, mut whole: &'a Expr<'a>, name: &'a str) -> Result<&'a Expr<'a>> {
        if whole.ty.is_unknown() {
            return Ok(self.build().node(ExprKind::ForeignMember(whole, name), Type::UNKNOWN));
        } else if let Some((scalar, lanes)) = whole.ty.vector() {
            return self.swizzle(whole, scalar, lanes, name);
        }
        for (index, field) in self.fields_to(&whole.ty, name)? {
            let ty = self.qualified(field.ty, whole.ty.qualifiers);
            whole = self.build().node(ExprKind::Member(whole, index), ty);
            if let Some((scalar, lanes)) = ty.vector().filter(|_| field.is_misaligned) {
                // It is read and written lane by lane, and has no address.
                whole = self.pick_lanes(whole, scalar, &Vec::from_iter(0..lanes));
            }
        }
        Ok(whole)
    }

    /// The answer of `sizeof` or its like, for a type or for the `operand` that has it.
    pub fn measure(
        &self,
        keyword: &'a str,
        ty: Type<'a>,
        operand: Option<&'a Expr<'a>>,
    ) -> Result<&'a Expr<'a>> {
        let (answer, result) = match keyword {
            _ if ty.is_unknown() => {
                let build = self.build();
                let operand = operand.unwrap_or_else(|| build.convert(build.int(0), ty));
                return Ok(build.call(Callee::Foreign(keyword), &[operand], Type::UNKNOWN));
            }
            "sizeof" => (self.size_of(&ty)?, Scalar::U64),
            "vec_step" => {
                (ty.number().map_or(1, |(_, lanes)| lanes.next_power_of_two().into()), Scalar::I32)
            }
            _ => (ty.stated_align(), Scalar::U64),
        };
        Ok(self.build().literal(Value::Integer(answer.into()), result))
    }

    /// Checks that `target` can be changed.
    pub fn check_target(&self, target: &Expr<'a>) -> Result<()> {
        let repeats = |lanes: &[u8]| (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at]));
        if target.ty.is_unknown() {
            Ok(())
        } else if !target.is_object() || matches!(target.ty.kind, Kind::Array(..)) {
            Err(self.error("this cannot be assigned to"))
        } else if target.ty.qualifiers.is_read_only() {
            Err(self.error(format!("`{}` cannot be changed", target.ty)))
        } else if matches!(target.kind, ExprKind::Swizzle(_, lanes) if repeats(lanes)) {
            Err(self.error("a swizzle that repeats a lane cannot be assigned to"))
        } else {
            Ok(())
        }
    }

    /// `target = value`, or `target += value` and its like, for a target that was checked.
    pub fn assign(
        &mut self,
        target: &'a Expr<'a>,
        operator: Option<Binary>,
        value: &'a Expr<'a>,
    ) -> Result<&'a Expr<'a>> {
        let stored = target.ty.value();
        let Some(operator) = operator else {
            let value = self.convert(value, &stored)?;
            return Ok(self.build().node(ExprKind::Assign(target, value), stored));
        };
        let has_effects = target.has_any(Features::CALL | Features::ASSIGNMENT);
        if stored.target().is_some_and(Type::is_void) && !has_effects {
            return self.assign(target, None, self.binary(operator, target, value)?);
        }
        let Operation { operator, right, ty, .. } = self.operation(operator, target, value)?;
        let are_scalars = ty.scalar().is_some() && stored.scalar().is_some();
        if !(are_scalars || ty.same_as(&stored) || ty.is_unknown()) {
            let operator = operator.text();
            return Err(self.error(format!("`{operator}=` cannot store `{ty}` in `{stored}`")));
        }
        Ok(self.build().node(ExprKind::Update(operator, target, right), stored))
    }

    /// `++` or `--`.
    pub fn step(&self, target: &'a Expr<'a>, is_up: bool, gives_old: bool) -> Result<&'a Expr<'a>> {
        self.check_target(target)?;
        let ty = target.ty.value();
        match ty.kind {
            Kind::Pointer(target) => self.check_step(target)?,
            Kind::Number(scalar, lanes) if lanes == 1 || !scalar.is_float() => {}
            Kind::Unknown(_) => {}
            _ => return Err(self.error(format!("`{ty}` cannot be incremented or decremented"))),
        }
        Ok(self.build().node(ExprKind::Step { target, is_up, gives_old }, ty))
    }
}

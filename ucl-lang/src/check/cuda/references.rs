//! C++'s references, which are pointers in the tree, and its casts.

use crate::check::Checker;
use crate::error::Result;
use crate::tree::{Expr, ExprKind, StmtKind};
use crate::types::{Kind, Type};

impl<'a> Checker<'a, '_> {
    pub fn reference_to(&self, target: Type<'a>) -> Type<'a> {
        let pointer = if target.is_reference { target } else { self.declared_pointer(target) };
        Type { is_reference: true, ..pointer }
    }

    /// What `expr` refers to, if it is a reference.
    pub(in crate::check) fn referred(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        match expr.ty.kind {
            Kind::Pointer(target) if expr.ty.is_reference => {
                self.build().node(ExprKind::Dereference(expr), *target)
            }
            _ => expr,
        }
    }

    /// The pointer that a reference to `target` holds for `expr`. A value gets a variable.
    pub(in crate::check) fn bind(
        &mut self,
        expr: &'a Expr<'a>,
        target: &'a Type<'a>,
    ) -> Result<&'a Expr<'a>> {
        let (build, pointer) = (self.build(), self.pointer_to(*target));
        if has_address(expr) && expr.ty.same_as(target) {
            return Ok(build.convert(pointer_to(self, expr)?, pointer));
        } else if let ExprKind::Conditional(test, yes, no) = expr.kind
            && [yes, no].iter().all(|side| has_address(side) && side.ty.same_as(target))
        {
            let sides =
                ExprKind::Conditional(test, self.bind(yes, target)?, self.bind(no, target)?);
            return Ok(build.node(sides, pointer));
        } else if !target.qualifiers.is_const || self.body.is_none() {
            let target = target.value();
            return Err(
                self.error(format!("a reference to `{target}` needs an object of that type"))
            );
        }
        let value = self.convert(expr, target)?;
        let (id, variable) = self.module.temporary("bound", target.value(), self.place);
        let declaration = build.statement(StmtKind::Declare(id, None));
        self.body.iter_mut().for_each(|body| body.temporaries.push(declaration));
        let store = build.node(ExprKind::Assign(variable, value), variable.ty);
        Ok(build
            .node(ExprKind::Comma(store, build.convert(build.address(variable), pointer)), pointer))
    }

    /// A cast as C++ has it, where one to a reference reads an object as another type.
    pub(in crate::check) fn cuda_cast(
        &mut self,
        mut expr: &'a Expr<'a>,
        to: &Type<'a>,
    ) -> Result<&'a Expr<'a>> {
        let mut plain = Type { is_reference: false, ..*to };
        if to.is_reference {
            expr = pointer_to(self, expr)?;
        }
        // NVIDIA's compiler forgives an object that is read as another type, and drivers do not.
        if let (Some(from), Kind::Pointer(target)) = (expr.ty.target(), &mut plain.kind)
            && !from.same_as(target)
            && target.target().is_none()
            && target.size().is_some_and(|size| size > 1)
        {
            *target = self.module.arena.alloc(Type { may_alias: true, ..**target });
        }
        let cast = self.plain_cast(expr, &plain)?;
        if to.is_reference { self.dereference(cast) } else { Ok(cast) }
    }
}

fn has_address(expr: &Expr<'_>) -> bool {
    expr.is_object() && !matches!(expr.kind, ExprKind::Compound(_))
}

fn pointer_to<'a>(check: &Checker<'a, '_>, object: &'a Expr<'a>) -> Result<&'a Expr<'a>> {
    match object.kind {
        ExprKind::Dereference(pointer) => Ok(pointer),
        _ => check.address(object),
    }
}

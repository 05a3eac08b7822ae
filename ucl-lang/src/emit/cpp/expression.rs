//! Writes the expressions that C++ spells otherwise than C, or would give another meaning.

use super::declaration::callable_name;
use super::prelude::Part;
use super::{Cpp, Platform};
use crate::builtins::Format;
use crate::constant::{self, Value};
use crate::emit::c::{self, ASSIGNMENT, CONDITIONAL, Emitter, POSTFIX, PREFIX};
use crate::literal;
use crate::tree::{Binary, Callee, Expr, ExprKind, Initializer};
use crate::types::{Space, Type};

impl<'a, P: Platform> Cpp<'a, '_, P> {
    pub(super) fn cpp_expression(&mut self, expr: &'a Expr<'a>) {
        match expr.kind {
            ExprKind::Named(_) => self.plain_expression(self.folded(expr)),
            ExprKind::String(bytes) => self.string(expr, bytes),
            ExprKind::Compound(initializer) => self.compound_literal(expr, *initializer),
            ExprKind::Swizzle(vector, lanes) => self.lanes(vector, lanes, "get"),
            ExprKind::Lane(vector, index) => {
                self.whole(vector);
                self.between("s[", index, ASSIGNMENT, "]");
            }
            ExprKind::Compose(parts) => self.compose(&expr.ty, parts),
            ExprKind::Conditional(condition, yes, no) if expr.ty.vector().is_some() => {
                self.choose_vector(&expr.ty, [condition, yes, no]);
            }
            _ => self.plain_expression(expr),
        }
    }

    /// Writes `expr` where C++ must see its very type: in braces, or to choose an overload.
    pub(super) fn exactly(&mut self, expr: &'a Expr<'a>) {
        let is_loose = c::is_test(expr)
            || matches!(
                expr.kind,
                ExprKind::Conditional(..)
                    | ExprKind::Comma(..)
                    | ExprKind::Call(Callee::Builtin(_), _)
            );
        if is_loose && expr.ty.scalar().is_some() {
            self.cast(&expr.ty, expr);
        } else {
            self.expression(expr, ASSIGNMENT);
        }
    }

    fn string(&mut self, expr: &'a Expr<'a>, bytes: &[u8]) {
        let text = match self.objects.get(&(&raw const *expr)) {
            Some(number) => format!("ucl_object{number}"),
            None => format!("((const signed char *){})", literal::quote(bytes)),
        };
        self.push(&text);
    }

    fn compound_literal(&mut self, expr: &'a Expr<'a>, initializer: Initializer<'a>) {
        self.need(Part::Objects);
        let (before, after) = match self.objects.get(&(&raw const *expr)) {
            Some(number) => (format!("ucl_initialize(ucl_object{number}, "), ")"),
            None => (format!("ucl_type<{}>", self.declare_writable(&expr.ty, "")), ""),
        };
        self.push(&before);
        self.initializer(initializer, &expr.ty);
        self.push(after);
    }

    /// Picks lanes through the member function `access`, unless there is only one.
    fn lanes(&mut self, vector: &'a Expr<'a>, lanes: &[u8], access: &str) {
        self.whole(vector);
        let list = lanes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ");
        self.push(&if lanes.len() == 1 {
            format!("s[{list}]")
        } else {
            format!("{access}<{list}>()")
        });
    }

    pub(super) fn assigned(&mut self, target: &'a Expr<'a>, level: u8) {
        match target.kind {
            ExprKind::Swizzle(vector, lanes @ [_, _, ..]) => {
                self.need(Part::Swizzles);
                self.lanes(vector, lanes, "set");
            }
            _ => self.expression(target, level),
        }
    }

    fn compose(&mut self, ty: &Type<'a>, parts: &[&'a Expr<'a>]) {
        let name = self.spell(ty);
        if parts.iter().all(|part| part.ty.scalar().is_some()) {
            self.push(&format!("({name}("));
            self.list(parts);
            self.push("))");
        } else {
            self.need(Part::Swizzles);
            self.push(&format!("ucl_join<{name}>("));
            self.list(parts);
            self.push(")");
        }
    }

    fn choose_vector(&mut self, ty: &Type<'a>, operands: [&'a Expr<'a>; 3]) {
        let [condition, yes, no] = operands;
        if condition.ty.vector().is_some() {
            let name = self.spell(ty);
            self.push(&format!("ucl_choose<{name}>("));
            self.list(&operands);
            return self.push(")");
        }
        // One side may be `volatile`.
        self.between("", condition, CONDITIONAL + 1, " ? ");
        self.cast(ty, yes);
        self.push(" : ");
        self.cast(ty, no);
    }

    /// Wraps the right side wherever the operator alone would mean something else in C++.
    pub(super) fn guarded_operand(
        &mut self,
        operator: Binary,
        left: &Type<'a>,
        right: &'a Expr<'a>,
        level: u8,
    ) {
        let known = if let Some(Value::Integer(value)) = right.value { Some(value) } else { None };
        let bits = left.scalar().map(|it| 8 * constant::promoted(it).size() as i128);
        match (operator, bits) {
            (Binary::ShiftLeft | Binary::ShiftRight, Some(bits))
                if !known.is_some_and(|count| (0..bits).contains(&count)) =>
            {
                self.between("(", right, PREFIX, &format!(" & {})", bits - 1));
            }
            (Binary::Divide | Binary::Remainder, _)
                if P::DIVISION_TRAPS && right.ty.is_integer() && known.is_none_or(|by| by <= 0) =>
            {
                self.need(Part::Division);
                self.between("ucl_divide_by(", right, ASSIGNMENT, ")");
            }
            _ => self.expression(right, level),
        }
    }

    pub(super) fn cpp_call(&mut self, callee: Callee<'a>, arguments: &'a [&'a Expr<'a>]) {
        match callee {
            Callee::Function(id) => {
                self.push(&(callable_name(&self.module[id]) + "("));
                if self.platform.item_parameter().is_some() {
                    self.push(if arguments.is_empty() { "ucl_self" } else { "ucl_self, " });
                }
                self.list(arguments);
            }
            Callee::Printf(format) => {
                self.used.insert("printf");
                self.push(&(Format::read(format).unwrap_or_default().cpp_callee() + "("));
                self.list(arguments);
            }
            Callee::Builtin(name) | Callee::Foreign(name) => self.builtin_call(name, arguments),
        }
        self.push(")");
    }

    fn builtin_call(&mut self, name: &'a str, arguments: &'a [&'a Expr<'a>]) {
        self.used.insert(name);
        self.push(name);
        self.push("(");
        if name == "async_work_group_strided_copy" {
            // The stride applies to the global side, and C++ pointers do not say which that is.
            let to = arguments.first().and_then(|to| to.ty.target());
            let to_local = to.is_some_and(|to| to.qualifiers.space == Space::Local);
            self.push(if to_local { "true, " } else { "false, " });
        }
        for (index, argument) in arguments.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            if argument.height == 0 && !matches!(argument.kind, ExprKind::Call(..)) {
                self.expression(argument, POSTFIX);
            } else {
                // The built-in may be a macro, which would split a template's arguments.
                self.push("(");
                self.exactly(argument);
                self.push(")");
            }
        }
    }
}

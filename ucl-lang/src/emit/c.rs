//! The syntax that OpenCL C and C++ share, with a hook wherever they differ.

use super::writer::Writer;
use crate::Scalar;
use crate::constant::Value;
use crate::tree::{
    Binary, Block, Callee, Expr, ExprKind, Initializer, Loop, Module, Stmt, StmtKind,
};
use crate::tree::{Unary, Unroll, Variable, VariableId};
use crate::types::{Kind, Type};

// How tightly an expression binds. The binary operators lie between `CONDITIONAL` and `PREFIX`.
pub(super) const COMMA: u8 = 0;
pub(super) const ASSIGNMENT: u8 = 1;
pub(super) const CONDITIONAL: u8 = 2;
pub(super) const PREFIX: u8 = 13;
pub(super) const POSTFIX: u8 = 14;

pub(super) trait Emitter<'a: 'm, 'm> {
    /// How the literals of `long` and `ulong` end.
    const LONG_SUFFIXES: [&'static str; 2] = ["L", "UL"];

    fn module(&self) -> &'m Module<'a>;

    fn out(&mut self) -> &mut Writer<'m>;

    /// Declares `inner`, which may be empty, with the type `ty`.
    fn declare(&mut self, ty: &Type<'a>, inner: &str) -> String;

    /// The infinity or the NaN of a type, as a primary expression.
    fn non_finite(&mut self, is_nan: bool, ty: &Type<'a>) -> String;

    /// Writes `expr`, or hands it to [`Self::plain_expression`].
    fn own_expression(&mut self, expr: &'a Expr<'a>);

    fn call(&mut self, callee: Callee<'a>, arguments: &'a [&'a Expr<'a>]);

    fn declaration(&mut self, variable: &Variable<'a>, initializer: Option<Initializer<'a>>);

    fn unroll_pragma(&self, unroll: Unroll, _condition: Option<&'a Expr<'a>>) -> Option<String> {
        Some(unroll_pragma(unroll))
    }

    /// Writes what is assigned to.
    fn target(&mut self, target: &'a Expr<'a>, level: u8) {
        self.expression(target, level);
    }

    /// Writes the right side of an operation whose left side has the type `_left`.
    fn right_operand(
        &mut self,
        _operator: Binary,
        _left: &Type<'a>,
        right: &'a Expr<'a>,
        level: u8,
    ) {
        self.expression(right, level);
    }

    /// Writes `statement`, or hands it to [`Self::plain_statement`].
    fn statement(&mut self, statement: &Stmt<'a>) {
        self.plain_statement(statement);
    }

    /// Writes what stands between a block's braces.
    fn statements(&mut self, block: Block<'a>) {
        block.statements.iter().for_each(|statement| self.statement(statement));
    }

    fn push(&mut self, text: &str) {
        self.out().push(text);
    }

    fn spell(&mut self, ty: &Type<'a>) -> String {
        self.declare(ty, "")
    }

    /// A primary expression with this value and type.
    fn literal(&mut self, value: Value, ty: &Type<'a>) -> String {
        let suffix = match ty.kind {
            Kind::Bool => return value.is_true().to_string(),
            Kind::Number(Scalar::I32 | Scalar::F64, _) => "",
            Kind::Number(Scalar::U32, _) => "U",
            Kind::Number(Scalar::I64, _) => Self::LONG_SUFFIXES[0],
            Kind::Number(Scalar::U64, _) => Self::LONG_SUFFIXES[1],
            Kind::Number(Scalar::F32, _) => "f",
            Kind::Number(Scalar::F16, _) if self.module().has_native_half => "h",
            Kind::Number(Scalar::F16, _) => {
                return format!("((ushort){:#x})", value.bits(Scalar::F16));
            }
            _ => {
                return format!(
                    "(({}){})",
                    self.spell(ty),
                    self.literal(value, &Scalar::I32.into())
                );
            }
        };
        match value {
            // The most negative integer has no literal.
            Value::Integer(value) if value == i32::MIN.into() || value == i64::MIN.into() => {
                format!("(~{}{suffix})", !value)
            }
            Value::Integer(value) if value < 0 => format!("({value}{suffix})"),
            Value::Integer(value) => format!("{value}{suffix}"),
            Value::Float(value) if value.is_nan() => self.non_finite(true, ty),
            Value::Float(value) if value.is_sign_negative() => {
                format!("(-{})", self.literal(Value::Float(-value), ty))
            }
            Value::Float(f64::INFINITY) => self.non_finite(false, ty),
            Value::Float(value) if suffix == "f" => format!("{:?}f", value as f32),
            Value::Float(value) => format!("{value:?}{suffix}"),
        }
    }

    /// Writes `expr`, in brackets if it binds less tightly than `level`.
    fn expression(&mut self, expr: &'a Expr<'a>, level: u8) {
        if self.out().is_full() {
            return;
        } else if expr.height == 0 || matches!(expr.kind, ExprKind::Call(..)) {
            self.out().advance_to(expr.place);
        }
        let needs_brackets = binding(expr) < level;
        self.push(if needs_brackets { "(" } else { "" });
        self.own_expression(expr);
        self.push(if needs_brackets { ")" } else { "" });
    }

    /// Writes `expr` between two texts.
    fn between(&mut self, before: &str, expr: &'a Expr<'a>, level: u8, after: &str) {
        self.push(before);
        self.expression(expr, level);
        self.push(after);
    }

    fn list(&mut self, items: &[&'a Expr<'a>]) {
        for (index, item) in items.iter().enumerate() {
            self.between(if index == 0 { "" } else { ", " }, item, ASSIGNMENT, "");
        }
    }

    fn cast(&mut self, ty: &Type<'a>, operand: &'a Expr<'a>) {
        let cast = format!("({})", self.spell(&ty.value()));
        if ty.vector().is_some() {
            // OpenCL C reads these brackets as a list of lanes.
            self.between(&(cast + "("), operand, ASSIGNMENT, ")");
        } else {
            self.between(&cast, operand, PREFIX, "");
        }
    }

    /// Writes a struct or a vector, and the `.` or `->` that leads to a part of it.
    fn whole(&mut self, whole: &'a Expr<'a>) {
        match whole.kind {
            ExprKind::Dereference(pointer) => self.between("", pointer, POSTFIX, "->"),
            _ => self.between("", whole, POSTFIX, "."),
        }
    }

    fn variable(&mut self, id: VariableId) {
        self.push(self.module()[id].spelling);
    }

    fn plain_expression(&mut self, expr: &'a Expr<'a>) {
        match expr.kind {
            ExprKind::Literal(value) => {
                let text = self.literal(value, &expr.ty);
                self.push(&text);
            }
            ExprKind::Named(name) => self.push(name),
            ExprKind::String(bytes) => self.push(&crate::literal::quote(bytes)),
            ExprKind::Variable(id) => self.variable(id),
            ExprKind::Dereference(pointer) => self.between("*", pointer, PREFIX, ""),
            ExprKind::Index(base, index) | ExprKind::Lane(base, index) => {
                self.expression(base, POSTFIX);
                self.between("[", index, COMMA, "]");
            }
            ExprKind::Member(whole, index) if expr.ty.is_empty() => {
                let offset = whole.ty.layout().map_or(0, |layout| layout.fields[index].offset);
                let byte = Type { qualifiers: whole.ty.qualifiers, ..Scalar::U8.into() };
                let bytes = Kind::Pointer(self.module().arena.alloc(byte)).into();
                let casts =
                    format!("(({})(({})&", self.spell(&expr.ty.value()), self.spell(&bytes));
                self.between(&casts, whole, PREFIX, &format!(" + {offset}))"));
            }
            ExprKind::Member(whole, index) => {
                self.whole(whole);
                self.push(whole.ty.layout().map_or("", |layout| layout.fields[index].spelling));
            }
            ExprKind::ForeignMember(whole, name) => {
                self.whole(whole);
                self.push(name);
            }
            ExprKind::Address(object) => self.between("&", object, PREFIX, ""),
            ExprKind::Decay(array) => self.expression(array, COMMA),
            ExprKind::Convert(operand) => self.cast(&expr.ty, operand),
            ExprKind::Unary(operator, operand) => {
                // Two signs must not become `--`.
                let is_signed = matches!(operand.kind, ExprKind::Unary(..) | ExprKind::Step { .. });
                self.push(operator.text());
                self.between(if is_signed { " " } else { "" }, operand, PREFIX, "");
            }
            ExprKind::Binary(operator, left, right) => {
                self.between("", left, operand_level(operator, left, true), " ");
                self.push(operator.text());
                self.push(" ");
                self.right_operand(
                    operator,
                    &left.ty,
                    right,
                    operand_level(operator, right, false),
                );
            }
            ExprKind::Assign(target, value) => {
                self.target(target, PREFIX);
                self.between(" = ", value, ASSIGNMENT, "");
            }
            ExprKind::Update(operator, target, value) => {
                self.target(target, PREFIX);
                [" ", operator.text(), "= "].into_iter().for_each(|text| self.push(text));
                self.right_operand(operator, &target.ty, value, ASSIGNMENT);
            }
            ExprKind::Step { target, is_up, gives_old } => {
                let operator = if is_up { "++" } else { "--" };
                self.push(if gives_old { "" } else { operator });
                self.target(target, if gives_old { POSTFIX } else { PREFIX });
                self.push(if gives_old { operator } else { "" });
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.expression(
                    condition,
                    if is_test(condition) { CONDITIONAL + 1 } else { PREFIX },
                );
                self.between(" ? ", yes, ASSIGNMENT, " : ");
                self.expression(no, CONDITIONAL);
            }
            ExprKind::Comma(first, last) => {
                self.expression(first, COMMA);
                self.between(", ", last, ASSIGNMENT, "");
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Compound(_) | ExprKind::Swizzle(..) | ExprKind::Compose(_) => {
                unreachable!("each dialect spells these in its own way")
            }
        }
    }

    fn block(&mut self, block: Block<'a>) {
        self.push("{ ");
        self.out().depth += 1;
        self.statements(block);
        self.close(block, "} ");
    }

    /// Ends a block that was opened one level further out.
    fn close(&mut self, block: Block<'a>, closing: &str) {
        self.out().depth -= 1;
        self.out().go_to(block.end);
        self.push(closing);
    }

    fn plain_statement(&mut self, statement: &Stmt<'a>) {
        if let StmtKind::Loop(Loop { unroll: Some(unroll), condition, .. }) = statement.kind
            && let Some(pragma) = self.unroll_pragma(unroll, condition)
        {
            self.out().line(&pragma);
        }
        self.out().go_to(statement.place);
        match statement.kind {
            _ if self.out().is_full() => {}
            StmtKind::Evaluate(expr) => self.between("", expr, COMMA, "; "),
            StmtKind::Declare(id, initializer) => self.declaration(&self.module()[id], initializer),
            StmtKind::Block(block) => self.block(block),
            StmtKind::If(condition, yes, no) => {
                self.between("if (", condition, CONDITIONAL, ") ");
                self.block(yes);
                let Some(no) = no else { return };
                self.push("else ");
                match no.statements {
                    [next @ Stmt { kind: StmtKind::If(..), .. }] => self.statement(next),
                    _ => self.block(no),
                }
            }
            StmtKind::Loop(it) => self.repetition(it),
            StmtKind::Switch(subject, body) => {
                match is_test(subject) {
                    // A compiler warns of a switch on a comparison.
                    true => self.between("switch (+", subject, PREFIX, ") "),
                    false => self.between("switch (", subject, CONDITIONAL, ") "),
                }
                self.block(body);
            }
            StmtKind::Case(Some(value)) => self.between("case ", value, CONDITIONAL, ":; "),
            StmtKind::Case(None) => self.push("default:; "),
            StmtKind::Label(name) => self.push(&format!("{name}:; ")),
            StmtKind::Goto(name) => self.push(&format!("goto {name}; ")),
            StmtKind::Break => self.push("break; "),
            StmtKind::Continue => self.push("continue; "),
            StmtKind::Return(Some(value)) => self.between("return ", value, COMMA, "; "),
            StmtKind::Return(None) => self.push("return; "),
        }
    }

    fn repetition(&mut self, Loop { condition, step, body, tests_last, .. }: Loop<'a>) {
        if let Some(condition) = condition.filter(|_| tests_last) {
            self.push("do ");
            self.block(body);
            return self.between("while (", condition, CONDITIONAL, "); ");
        }
        self.push("for (;");
        condition.into_iter().for_each(|it| self.between(" ", it, CONDITIONAL, ""));
        self.push(";");
        step.into_iter().for_each(|it| self.between(" ", it, COMMA, ""));
        self.push(") ");
        self.block(body);
    }
}

pub(super) fn unroll_pragma(unroll: Unroll) -> String {
    match unroll {
        Unroll::Fully | Unroll::Lanes => "#pragma unroll".into(),
        Unroll::By(count) => format!("#pragma unroll {count}"),
    }
}

/// Whether it is a comparison or a logical operation.
pub(super) fn is_test(expr: &Expr<'_>) -> bool {
    match expr.kind {
        ExprKind::Binary(operator, ..) => operator.is_test(),
        _ => matches!(expr.kind, ExprKind::Unary(Unary::Not, _)),
    }
}

fn binding(expr: &Expr<'_>) -> u8 {
    match expr.kind {
        ExprKind::Comma(..) => COMMA,
        ExprKind::Assign(..) | ExprKind::Update(..) => ASSIGNMENT,
        ExprKind::Conditional(..) => CONDITIONAL,
        ExprKind::Binary(operator, ..) => CONDITIONAL + operator.precedence(),
        ExprKind::Decay(array) => binding(array),
        ExprKind::Dereference(_)
        | ExprKind::Address(_)
        | ExprKind::Convert(_)
        | ExprKind::Compose(_)
        | ExprKind::Compound(_)
        | ExprKind::Unary(..)
        | ExprKind::Step { gives_old: false, .. } => PREFIX,
        _ => POSTFIX,
    }
}

/// How tightly an operand must bind to need no brackets, and to draw no compiler's warning.
fn operand_level(outer: Binary, operand: &Expr<'_>, is_left: bool) -> u8 {
    let is_arithmetic = |operator: Binary| operator.precedence() >= Binary::Add.precedence();
    match operand.kind {
        ExprKind::Binary(inner, ..) => {
            let is_plain = if inner.precedence() == outer.precedence() {
                !outer.is_comparison()
            } else if outer.is_logical() {
                inner.is_comparison()
            } else {
                is_arithmetic(inner) && (is_arithmetic(outer) || outer.is_comparison())
            };
            if is_plain { CONDITIONAL + outer.precedence() + u8::from(!is_left) } else { PREFIX }
        }
        ExprKind::Unary(Unary::Not, _) if !outer.is_logical() => POSTFIX,
        _ => PREFIX,
    }
}

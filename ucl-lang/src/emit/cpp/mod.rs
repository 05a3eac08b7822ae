//! Writes C++17. A [`Platform`] supplies what differs between CUDA and the host.
//!
//! Structs and constants come first, then the functions, each after those that it calls. The
//! preludes give C++ OpenCL's vectors and built-in functions.

mod declaration;
mod expression;
mod prelude;

use std::collections::{BTreeSet, HashMap};

use self::prelude::Part;
use super::c::Emitter;
use super::writer::Writer;
use crate::error::Result;
use crate::images::{Access, Image};
use crate::integer::HAS_NARROW_LONG;
use crate::report::Report;
use crate::tree::{
    Binary, Callee, Expr, Function, Initializer, Module, Stmt, StmtKind, Unroll, Variable,
};
use crate::types::{self, Kind, Qualifiers, Type};
use crate::{Scalar, Target};

pub(super) trait Platform {
    const PRELUDE: &'static str;
    /// The storage class of a `__local` variable.
    const LOCAL_STORAGE: &'static str;
    /// A `char` pointer to the block's dynamic local memory.
    const LOCAL_MEMORY: &'static str;
    /// The storage class of a string that a constant points to.
    const STRING_STORAGE: &'static str;
    /// Whether an integer division can stop the process.
    const DIVISION_TRAPS: bool;

    /// What comes before the user's declarations.
    fn preamble(&self, module: &Module<'_>) -> Option<String>;

    /// The storage class of the next `__constant` variable.
    fn constant_storage(&mut self, ty: &Type<'_>) -> &'static str;

    /// The parameter `ucl_self`, through which functions learn about their item, if they need it.
    fn item_parameter(&self) -> Option<&'static str>;

    /// A kernel's entry point with these parameters, from its start to its first statements.
    fn entry<'a>(
        &self,
        module: &Module<'a>,
        kernel: &Function<'a>,
        parameters: Vec<String>,
    ) -> String;

    fn unroll_pragma<'a>(unroll: Unroll, condition: Option<&'a Expr<'a>>) -> Option<String>;
}

pub(super) fn emit<P: Platform>(
    module: &Module<'_>,
    platform: P,
    target: &Target,
    report: &Report,
) -> Result<String> {
    let mut emitter = Cpp {
        module,
        platform,
        out: Writer::new(report),
        parts: BTreeSet::new(),
        used: BTreeSet::new(),
        objects: HashMap::new(),
        may_jump: false,
    };
    emitter.program();
    let Cpp { out, parts, used, .. } = emitter;
    Ok(prelude::around(&out.finish()?, P::PRELUDE, parts, &used, target, module.sub_groups))
}

struct Cpp<'a, 'm, P> {
    module: &'m Module<'a>,
    platform: P,
    out: Writer<'m>,
    parts: BTreeSet<Part>,
    /// The built-in functions and types that were written.
    used: BTreeSet<&'a str>,
    /// The number of the variable that holds a compound literal, or a constant's string.
    objects: HashMap<*const Expr<'a>, usize>,
    /// Whether a jump may pass a declaration here.
    may_jump: bool,
}

impl<'a, 'm, P: Platform> Emitter<'a, 'm> for Cpp<'a, 'm, P> {
    const LONG_SUFFIXES: [&'static str; 2] =
        if HAS_NARROW_LONG { ["LL", "ULL"] } else { ["L", "UL"] };

    fn module(&self) -> &'m Module<'a> {
        self.module
    }

    fn out(&mut self) -> &mut Writer<'m> {
        &mut self.out
    }

    fn declare(&mut self, ty: &Type<'a>, inner: &str) -> String {
        let mut base = *ty.base();
        if let Some(image) = Image::of(&base) {
            base.kind = Kind::Opaque(image.name(Access::ReadOnly));
        }
        match base.kind {
            Kind::Number(_, 2..) => self.need(Part::Vectors),
            Kind::Opaque(name) => _ = self.used.insert(name),
            _ => {}
        }
        let name = match base.kind {
            Kind::Number(Scalar::I8, 1) => "signed char".into(),
            Kind::Record(record) => record.spelling.into(),
            _ => self.module.plain_name(&base),
        };
        let qualifiers = |it: Qualifiers| {
            let restrict = (it.is_restrict, "__restrict__");
            types::words([(it.is_read_only(), "const"), (it.is_volatile, "volatile"), restrict])
        };
        ty.declare(inner, qualifiers, &name)
    }

    fn non_finite(&mut self, is_nan: bool, ty: &Type<'a>) -> String {
        format!("(({})UCL_{})", self.spell(ty), if is_nan { "NAN" } else { "INFINITY" })
    }

    fn own_expression(&mut self, expr: &'a Expr<'a>) {
        self.cpp_expression(expr);
    }

    fn call(&mut self, callee: Callee<'a>, arguments: &'a [&'a Expr<'a>]) {
        self.cpp_call(callee, arguments);
    }

    fn declaration(&mut self, variable: &Variable<'a>, initializer: Option<Initializer<'a>>) {
        self.private_variable(variable, initializer);
    }

    fn unroll_pragma(&self, unroll: Unroll, condition: Option<&'a Expr<'a>>) -> Option<String> {
        P::unroll_pragma(unroll, condition)
    }

    fn target(&mut self, target: &'a Expr<'a>, level: u8) {
        self.assigned(target, level);
    }

    fn right_operand(&mut self, operator: Binary, left: &Type<'a>, right: &'a Expr<'a>, level: u8) {
        self.guarded_operand(operator, left, right, level);
    }

    fn statement(&mut self, statement: &Stmt<'a>) {
        let outer = self.may_jump;
        self.may_jump |= matches!(statement.kind, StmtKind::Switch(..));
        match statement.kind {
            // C++ takes fewer expressions as constant than C's compilers do.
            StmtKind::Case(Some(label)) => {
                let kind = StmtKind::Case(Some(self.folded(label)));
                self.plain_statement(&Stmt { kind, ..*statement });
            }
            _ => self.plain_statement(statement),
        }
        self.may_jump = outer;
    }
}

impl<'a, P> Cpp<'a, '_, P> {
    fn need(&mut self, part: Part) {
        self.parts.insert(part);
    }

    /// `expr` as a literal, if it is a known number.
    fn folded(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        let known = expr.value.filter(|_| expr.ty.scalar().is_some());
        known.map_or(expr, |value| self.module.at(expr.place).literal(value, expr.ty.value()))
    }
}

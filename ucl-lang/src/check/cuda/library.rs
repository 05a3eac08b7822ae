//! The checker's part in reading a function of `prelude/cuda_c`, in the middle of one of the user's.

use std::collections::HashMap;

use bumpalo::Bump;

use crate::check::Checker;
use crate::library::{self, FAIL, LANES};
use crate::tree::{
    Callee, Expr, ExprKind, Features, Rewrite, Stmt, StmtKind, Variable, VariableId,
};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{Driver, Scalar, builtins};

impl<'a> Checker<'a, '_> {
    /// The overloads of one of CUDA's functions, as text.
    pub fn library_texts(&self, name: &str) -> Vec<&'a str> {
        let texts = builtins::cuda::texts(name, self.target.is_nvidia_opencl());
        texts.iter().map(|text| &*self.module.arena.alloc_str(text)).collect()
    }

    /// Whether `name` is a built-in of OpenCL C or of a prelude, as it can be only in the library.
    pub fn is_builtin_here(&self, name: &str) -> bool {
        self.helpers.is_open && (name.starts_with("ucl_") || builtins::is_function(name))
    }

    /// Whether this is an OpenCL whose compiler can read a counter.
    pub fn has_clock(&self) -> bool {
        self.target.is_nvidia_opencl()
            || cfg!(target_arch = "x86_64") && self.target.driver == Driver::PoclCpu
    }

    /// The library's array with a word for each item of a block, if that is what `name` is.
    pub fn lanes_named(&mut self, name: &str) -> Option<&'a Expr<'a>> {
        if !self.helpers.is_open || name != LANES {
            return None;
        }
        let id = *self.cuda.lanes.get_or_insert_with(|| {
            let qualifiers = Qualifiers { space: Space::Local, ..Qualifiers::default() };
            let word = self.module.arena.alloc(Type { qualifiers, ..Scalar::U32.into() });
            let ty = Kind::Array(word, Some(library::CUDA_BLOCK_ITEMS.into())).into();
            let lanes =
                Variable { name: LANES, spelling: LANES, ty, place: self.place, value: None };
            let id = self.module.add_variable(lanes);
            self.module.statics.push((id, None));
            id
        });
        Some(self.build().variable(id, &self.module[id]))
    }

    /// What ends the launch with an error, saying that an item failed `what`, unless `test` holds.
    pub fn assertion(&self, test: &'a Expr<'a>, what: &str) -> crate::error::Result<&'a Expr<'a>> {
        let (build, text) = (self.build(), self.operand(self.string(what.as_bytes())?)?);
        let (nothing, failure) =
            (build.convert(build.int(0), Type::VOID), build.builtin(FAIL, &[text], Type::VOID));
        Ok(build.node(ExprKind::Conditional(self.condition(test)?, nothing, failure), Type::VOID))
    }

    /// The expression that a library's function consists of, in place of its `call`, if that means the
    /// same. The passes then see the built-ins that an OpenCL kernel would have.
    pub fn in_place(&mut self, call: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
        let ExprKind::Call(Callee::Function(id), arguments) = call.kind else { return None };
        let function = &self.module[id];
        let [Stmt { kind: StmtKind::Return(Some(expr)) | StmtKind::Evaluate(expr), .. }] =
            *function.body?.statements
        else {
            return None;
        };
        let (mut uses, mut is_straight) = (HashMap::new(), true);
        expr.visit(&mut |part| match part.kind {
            ExprKind::Variable(id) => *uses.entry(id).or_insert(0) += 1,
            ExprKind::Conditional(..) => is_straight = false,
            ExprKind::Binary(operator, ..) => is_straight &= !operator.is_logical(),
            _ => {}
        });
        let pairs = function.parameters.iter().copied().zip(arguments.iter().copied());
        let has_effects = Features::CALL | Features::ASSIGNMENT | Features::VOLATILE;
        let fits = pairs.clone().all(|(id, argument)| match uses.get(&id) {
            None => !argument.has_any(has_effects),
            Some(&count) => count == 1 && is_straight,
        });
        let mut pass = Substitute { arena: self.module.arena, arguments: pairs.collect() };
        fits.then(|| {
            self.module[id].body = None;
            pass.expression(expr)
        })
    }
}

struct Substitute<'a> {
    arena: &'a Bump,
    arguments: HashMap<VariableId, &'a Expr<'a>>,
}

impl<'a> Rewrite<'a> for Substitute<'a> {
    fn arena(&self) -> &'a Bump {
        self.arena
    }

    fn expression(&mut self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        match expr.kind {
            ExprKind::Variable(id) => self.arguments.get(&id).copied().unwrap_or(expr),
            _ => self.operands(expr),
        }
    }
}

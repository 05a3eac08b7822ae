//! Warns of a variable that is read where nothing can have set it.

use std::collections::HashMap;
use std::mem::replace;

use crate::error::Result;
use crate::lex::Place;
use crate::report::Report;
use crate::tree::{Block, Callee, Expr, ExprKind, Module, StmtKind, VariableId};

pub(super) fn warn(module: &Module<'_>, report: &mut Report) -> Result<()> {
    for body in module.functions.iter().filter_map(|function| function.body) {
        let mut search = Search::default();
        body.visit_statements(&mut |it| search.jumps |= matches!(it.kind, StmtKind::Goto(_)));
        search.block(body);
        let never_set = search.unset.iter().filter_map(|(&id, it)| Some((id, it.first_read?.0)));
        let found = search.found.iter().copied().chain(never_set);
        let mut found = Vec::from_iter(found.map(|(id, place)| (place, module[id].name)));
        found.sort_by_key(|&(place, name)| (place.file, place.line, name));
        for (place, name) in found {
            report.warn(
                place,
                &format!("`{name}` is read before it is set; give it a first value"),
            )?;
        }
    }
    Ok(())
}

#[derive(Default)]
struct Search {
    unset: HashMap<VariableId, Unset>,
    found: Vec<(VariableId, Place)>,
    /// The numbers of the loops around this point, the outermost first.
    loops: Vec<usize>,
    loops_seen: usize,
    /// Whether the function has a `goto`, after which any statement may come first.
    jumps: bool,
    /// Whether this operand is evaluated only under a condition.
    is_optional: bool,
}

#[derive(Default)]
struct Unset {
    /// How many loops lie around its declaration.
    depth: usize,
    /// With the outermost loop whose earlier turns may have set it.
    first_read: Option<(Place, Option<usize>)>,
    sure_reads: usize,
}

impl Search {
    fn block(&mut self, block: Block<'_>) {
        for statement in block.statements {
            if let StmtKind::Declare(id, None) = statement.kind {
                self.unset.insert(id, Unset { depth: self.loops.len(), ..Unset::default() });
            }
            let is_loop = matches!(statement.kind, StmtKind::Loop(_));
            self.loops.extend(is_loop.then_some(self.loops_seen));
            self.loops_seen += 1;
            statement.each_expression(&mut |expr| self.value(expr));
            statement.blocks().for_each(|block| self.block(block));
            self.loops.truncate(self.loops.len() - usize::from(is_loop));
        }
    }

    fn value(&mut self, expr: &Expr<'_>) {
        match expr.kind {
            _ if self.unset.is_empty() => {}
            ExprKind::Assign(target, value) => {
                self.find(target);
                let before = self.sure_reads(target);
                self.value(value);
                // `s = s + x` gives it no first value.
                if self.sure_reads(target) == before {
                    self.set(target);
                }
            }
            ExprKind::Address(object) | ExprKind::Decay(object) => {
                self.find(object);
                self.set(object);
            }
            ExprKind::Convert(unused) if expr.ty.is_void() && unused.is_object() => {}
            // It may be `sizeof`, or a macro that assigns.
            ExprKind::Call(Callee::Foreign(_), _) => {
                expr.each_operand(&mut |operand| operand.visit(&mut |it| self.set(it)));
            }
            ExprKind::Conditional(first, ..) => self.optional(expr, first),
            ExprKind::Binary(operator, first, _) if operator.is_logical() => {
                self.optional(expr, first);
            }
            _ if expr.is_object() => {
                self.find(expr);
                if let Some(unset) = expr.root().and_then(|id| self.unset.get_mut(&id)) {
                    let around = self.loops.get(unset.depth).copied();
                    unset.first_read.get_or_insert((expr.place, around));
                    unset.sure_reads += usize::from(!self.is_optional);
                }
            }
            _ => expr.each_operand(&mut |operand| self.value(operand)),
        }
    }

    /// Evaluates `first`, and maybe the other operands of `expr`.
    fn optional(&mut self, expr: &Expr<'_>, first: &Expr<'_>) {
        self.value(first);
        let (outer, mut is_first) = (replace(&mut self.is_optional, true), true);
        expr.each_operand(&mut |operand| {
            if !replace(&mut is_first, false) {
                self.value(operand);
            }
        });
        self.is_optional = outer;
    }

    /// Evaluates the pointers and indices that lead to `object`.
    fn find(&mut self, object: &Expr<'_>) {
        let mut is_whole = object.object_operand().is_some();
        object.each_operand(&mut |operand| match (object.kind, operand.kind) {
            _ if replace(&mut is_whole, false) => self.find(operand),
            (ExprKind::Index(..), ExprKind::Decay(array)) => self.find(array),
            _ => self.value(operand),
        });
    }

    fn sure_reads(&self, object: &Expr<'_>) -> Option<usize> {
        Some(self.unset.get(&object.root()?)?.sure_reads)
    }

    fn set(&mut self, object: &Expr<'_>) {
        if let Some((id, unset)) = object.root().and_then(|id| self.unset.remove_entry(&id))
            && let Some((place, around)) = unset.first_read
            && !self.jumps
            && (around.is_none() || around != self.loops.get(unset.depth).copied())
        {
            self.found.push((id, place));
        }
    }
}

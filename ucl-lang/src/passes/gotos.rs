//! Turns `goto`, and a `switch` in which items wait, into branches and loops.
//!
//! Such a `switch` first becomes jumps to labels. Then the code that a jump passes over becomes a
//! branch, and the code that it repeats a loop. A `goto` that leads into a block or a loop stays.
//! The result may declare one spelling twice in a scope.

use std::slice::from_ref;

use super::jumps::Jump;
use super::uses::{self, Uses};
use crate::Scalar;
use crate::tree::{Binary, Block, Expr, Initializer, Loop, Module, Stmt, StmtKind};

/// Each label nests the code before it deeper.
const MOST_LABELS: usize = 48;

pub(super) fn structure<'a>(module: &mut Module<'a>, body: Block<'a>) -> Block<'a> {
    let mut pass = Structure { module, room: MOST_LABELS };
    if !pass.has_labels(body.statements) {
        return body;
    }
    let mut statements = body.statements.to_vec();
    let is_return = |it: &Stmt<'_>| matches!(it.kind, StmtKind::Return(None));
    if let Some(Stmt { kind: StmtKind::Label(end), .. }) =
        body.statements.iter().rfind(|it| !is_return(it))
    {
        statements =
            Jump::To(end).replace(pass.module.arena, &statements, &[StmtKind::Return(None)]);
    }
    pass.block(pass.module.at(body.end).block(&statements))
}

struct Structure<'a, 'm> {
    module: &'m mut Module<'a>,
    /// How many more labels may go.
    room: usize,
}

impl<'a> Structure<'a, '_> {
    /// Whether there are labels in `statements`, or will be.
    fn has_labels(&self, statements: &[Stmt<'a>]) -> bool {
        uses::any_statement(statements, &|it| match it.kind {
            StmtKind::Switch(_, body) => uses::any_wait(self.module, body.statements),
            kind => matches!(kind, StmtKind::Label(_)),
        })
    }

    fn block(&mut self, block: Block<'a>) -> Block<'a> {
        let mut out = Vec::new();
        for statement in block.statements {
            let build = self.module.at(statement.place);
            let label = |name| build.statement(StmtKind::Label(name));
            let mut end = None;
            // A loop that stands for a jump would catch a `break` or `continue` meant for another.
            let new = match statement.kind {
                _ if !self.has_labels(from_ref(statement)) => {
                    out.push(*statement);
                    continue;
                }
                StmtKind::Loop(it) => {
                    let [next, after] = ["next", "after"].map(|it| self.module.fresh_name(it, ""));
                    let body = self.redirect(Jump::Break, after, it.body.statements);
                    let mut body = self.redirect(Jump::Continue, next, &body);
                    body.push(label(next));
                    end = Some(label(after));
                    build.statement(StmtKind::Loop(Loop { body: build.block(&body), ..it }))
                }
                StmtKind::Switch(subject, body) => self.switch(subject, body).unwrap_or(*statement),
                _ => *statement,
            };
            // The cases of a `switch` that stays must stay where they are.
            let stays = matches!(new.kind, StmtKind::Switch(..));
            out.push(if stays { new } else { new.with_blocks(|it| self.block(it)) });
            out.extend(end);
        }
        self.module.at(block.end).block(&self.without_labels(&out))
    }

    fn redirect(&self, jump: Jump<'_>, label: &'a str, statements: &[Stmt<'a>]) -> Vec<Stmt<'a>> {
        jump.replace(self.module.arena, statements, &[StmtKind::Goto(label)])
    }

    /// `None` if a case lies inside another statement.
    fn switch(&mut self, subject: &'a Expr<'a>, body: Block<'a>) -> Option<Stmt<'a>> {
        fn hides_case(statement: &Stmt<'_>) -> bool {
            let mut inner = statement.blocks().flat_map(|it| it.statements);
            !matches!(statement.kind, StmtKind::Switch(..))
                && inner.any(|it| matches!(it.kind, StmtKind::Case(_)) || hides_case(it))
        }
        if body.statements.iter().any(hides_case) {
            return None;
        }
        let (build, after) = (self.module.at(subject.place), self.module.fresh_name("after", ""));
        let (id, chosen) = self.module.temporary("subject", subject.ty.value(), subject.place);
        let (mut tests, mut otherwise) = (vec![build.declare(id, subject)], after);
        let mut cases = self.redirect(Jump::Break, after, body.statements);
        for statement in &mut cases {
            let StmtKind::Case(value) = statement.kind else { continue };
            let label = self.module.fresh_name("case", "");
            statement.kind = StmtKind::Label(label);
            match value.map(|it| build.binary(Binary::Equal, chosen, it, Scalar::I32)) {
                Some(is_it) => {
                    tests.push(build.when(is_it, &[build.statement(StmtKind::Goto(label))]))
                }
                None => otherwise = label,
            }
        }
        tests.push(build.statement(StmtKind::Goto(otherwise)));
        cases.push(build.statement(StmtKind::Label(after)));
        Some(build.scope(&[tests, cases].concat()))
    }

    /// Takes away the labels among `statements`, with the jumps to them from there.
    fn without_labels(&mut self, mut rest: &[Stmt<'a>]) -> Vec<Stmt<'a>> {
        let (all, mut out) = (rest, Vec::new());
        while let Some((statement, after)) = rest.split_first() {
            rest = after;
            let StmtKind::Label(label) = statement.kind else {
                out.push(*statement);
                continue;
            };
            let jump = Jump::To(label);
            let jumps = |it: &Stmt<'a>| jump.leaves(from_ref(it));
            if let Some(first) = out.iter().position(jumps) {
                let passed = out.split_off(first);
                match self.open(&passed, rest, all, &mut out) {
                    Some(passed) => out.extend(jump.to_end(self.module, &passed, statement.place)),
                    None => out.extend(passed),
                }
            }
            if let Some(last) = rest.iter().rposition(jumps)
                && let Some(repeated) = self.open(&rest[..=last], &rest[last + 1..], all, &mut out)
            {
                let repeated = self.without_labels(&repeated);
                out.extend(jump.to_start(self.module, &repeated, statement.place));
                rest = &rest[last + 1..];
            }
        }
        out
    }

    /// Makes a `part` of `all` fit to be a block, by declaring in `out` what is needed `later`.
    fn open(
        &mut self,
        part: &[Stmt<'a>],
        later: &[Stmt<'a>],
        all: &[Stmt<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) -> Option<Vec<Stmt<'a>>> {
        self.room = self.room.checked_sub(1)?;
        let (named, escaped) = (Uses::of(later).named, Uses::of(all).escaped);
        let (mut declarations, mut inside) = (Vec::new(), Vec::new());
        for statement in part {
            let build = self.module.at(statement.place);
            match statement.kind {
                StmtKind::Declare(id, value)
                    if named.contains_key(&id) || escaped.contains(&id) =>
                {
                    declarations.push(build.statement(StmtKind::Declare(id, None)));
                    match value {
                        Some(Initializer::Value(value)) if !value.ty.is_aggregate() => {
                            inside.push(build.assign(self.module.name(id), value))
                        }
                        Some(_) => return None,
                        None => {}
                    }
                }
                _ => inside.push(*statement),
            }
        }
        out.extend(declarations);
        Some(inside)
    }
}

//! Turns jumps into branches and loops, which leaves a body with one way out.

use std::slice;

use bumpalo::Bump;

use crate::Scalar;
use crate::lex::Place;
use crate::tree::{Block, Builder, Expr, Loop, Module, Stmt, StmtKind};

/// Each jump that becomes a branch nests the rest one deeper, and compilers limit that.
const NESTING: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump<'l> {
    Return,
    Continue,
    Break,
    To(&'l str),
}

impl Jump<'_> {
    fn is(self, statement: &Stmt<'_>) -> bool {
        match statement.kind {
            StmtKind::Return(_) => self == Self::Return,
            StmtKind::Continue => self == Self::Continue,
            StmtKind::Break => self == Self::Break,
            StmtKind::Goto(label) => self == Jump::To(label),
            _ => false,
        }
    }

    /// Whether such a jump inside `statement` stays there.
    fn is_caught_by(self, statement: &Stmt<'_>) -> bool {
        match statement.kind {
            StmtKind::Loop(_) => matches!(self, Self::Break | Self::Continue),
            StmtKind::Switch(..) => self == Self::Break,
            _ => false,
        }
    }

    /// Whether such a jump leaves `statements`.
    pub fn leaves(self, statements: &[Stmt<'_>]) -> bool {
        statements.iter().any(|statement| {
            self.is(statement)
                || (!self.is_caught_by(statement)
                    && statement.blocks().any(|it| self.leaves(it.statements)))
        })
    }

    /// `statements`, with `new` in place of each such jump that leaves them.
    pub fn replace<'a>(
        self,
        arena: &'a Bump,
        statements: &[Stmt<'a>],
        new: &[StmtKind<'a>],
    ) -> Vec<Stmt<'a>> {
        let mut out = Vec::new();
        for statement in statements {
            let build = Builder { arena, place: statement.place };
            if self.is(statement) {
                out.extend(new.iter().map(|&kind| build.statement(kind)));
            } else if self.is_caught_by(statement) {
                out.push(*statement);
            } else {
                let inner = |it: Block<'a>| build.block(&self.replace(arena, it.statements, new));
                out.push(statement.with_blocks(inner));
            }
        }
        out
    }

    /// Whether every way through `statements` ends with this jump.
    pub fn ends(self, statements: &[Stmt<'_>]) -> bool {
        statements.last().is_some_and(|last| match last.kind {
            StmtKind::Block(block) => self.ends(block.statements),
            StmtKind::If(_, yes, Some(no)) => self.ends(yes.statements) && self.ends(no.statements),
            _ => self.is(last),
        })
    }

    /// Rewrites `if (c) jump; rest` as `if (c) {} else { rest }`, where the jump leads to the end
    /// of `statements`. Other jumps stay. No two variables may share a spelling.
    pub fn as_branches<'a>(self, build: Builder<'a>, statements: &[Stmt<'a>]) -> Vec<Stmt<'a>> {
        self.branches(build, statements, NESTING)
    }

    fn branches<'a>(
        self,
        build: Builder<'a>,
        statements: &[Stmt<'a>],
        room: usize,
    ) -> Vec<Stmt<'a>> {
        let mut out = Vec::new();
        for (index, statement) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            let inner = |first: &[Stmt<'a>], rest: &[Stmt<'a>]| {
                build.block(&self.branches(build, &[first, rest].concat(), room - 1))
            };
            let kind = match statement.kind {
                _ if self.is(statement) => break,
                _ if room == 0 || !self.leaves(slice::from_ref(statement)) => None,
                StmtKind::Block(block) => Some(StmtKind::Block(inner(block.statements, rest))),
                StmtKind::If(test, yes, no) => {
                    let (yes, no) = (yes.statements, no.map_or(&[][..], |it| it.statements));
                    if rest.is_empty() || self.ends(yes) {
                        Some(StmtKind::If(test, inner(yes, &[]), Some(inner(no, rest))))
                    } else {
                        self.ends(no)
                            .then(|| StmtKind::If(test, inner(yes, rest), Some(inner(no, &[]))))
                    }
                }
                _ => None,
            };
            out.push(Stmt { kind: kind.unwrap_or(statement.kind), ..*statement });
            if kind.is_some() {
                break;
            }
        }
        out
    }

    /// `statements`, in which each such jump goes on after their end instead. No `break` or
    /// `continue` may leave them.
    pub fn to_end<'a>(
        self,
        module: &mut Module<'a>,
        statements: &[Stmt<'a>],
        place: Place,
    ) -> Vec<Stmt<'a>> {
        let build = module.at(place);
        let statements = self.as_branches(build, statements);
        if !self.leaves(&statements) {
            return statements;
        }
        let (id, done) = module.temporary("done", Scalar::I32.into(), place);
        let once = do_while(build, &self.as_breaks(build, &statements, done), build.int(0));
        vec![build.declare(id, build.int(0)), once]
    }

    /// The same, but it goes on at their start.
    pub fn to_start<'a>(
        self,
        module: &mut Module<'a>,
        statements: &[Stmt<'a>],
        place: Place,
    ) -> Vec<Stmt<'a>> {
        let build = module.at(place);
        let (id, again) = module.temporary("again", Scalar::I32.into(), place);
        let once = do_while(build, &self.as_breaks(build, statements, again), build.int(0));
        let turn = [build.assign(again, build.int(0)), once];
        vec![build.declare(id, build.int(0)), do_while(build, &turn, again)]
    }

    /// Each such jump sets `flag`, and then leaves loop after loop.
    fn as_breaks<'a>(
        self,
        build: Builder<'a>,
        statements: &[Stmt<'a>],
        flag: &'a Expr<'a>,
    ) -> Vec<Stmt<'a>> {
        let (mut out, leave) = (Vec::new(), build.statement(StmtKind::Break));
        for statement in statements {
            if self.is(statement) {
                out.extend([build.assign(flag, build.int(1)), leave]);
                continue;
            }
            let inner = |it: Block<'a>| build.block(&self.as_breaks(build, it.statements, flag));
            out.push(statement.with_blocks(inner));
            if Jump::Break.is_caught_by(statement) && self.leaves(slice::from_ref(statement)) {
                out.push(build.when(flag, &[leave]));
            }
        }
        out
    }
}

fn do_while<'a>(build: Builder<'a>, body: &[Stmt<'a>], test: &'a Expr<'a>) -> Stmt<'a> {
    let (condition, body) = (Some(test), build.block(body));
    let repetition = Loop { condition, step: None, body, tests_last: true, unroll: None };
    build.statement(StmtKind::Loop(repetition))
}

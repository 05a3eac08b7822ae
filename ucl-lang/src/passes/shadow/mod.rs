//! Has a kernel on the host tell its backend what it is about to do, in the checking mode.
//!
//! | File | Tells of |
//! |---|---|
//! | [`waits`] | Barriers and fences, and the calls and returns that decide who reaches them |
//! | [`accesses`] | Each use of shared memory, and of the private variables that [`followed`] finds |
//! | [`object`] | Which bytes those touch |

mod accesses;
mod followed;
mod object;
mod waits;

pub(super) use self::accesses::watch_accesses;
pub(super) use self::waits::watch_waits;
use crate::Scalar;
use crate::report::Report;
use crate::tree::{Builder, Expr, ExprKind};
use crate::watch::{Event, Object, Scope, Watch};

/// A program's watches, as they are made.
pub(super) struct Watches<'r> {
    pub all: Vec<Watch>,
    report: &'r Report,
}

impl<'r> Watches<'r> {
    pub fn new(all: Vec<Watch>, report: &'r Report) -> Self {
        Self { all, report }
    }

    /// A call of `name` in `prelude/builtins/watch.h`, which gives the last of its `operands`.
    fn call<'a>(
        &mut self,
        build: Builder<'a>,
        name: &'static str,
        (event, object): (Event, Object),
        operands: &[&'a Expr<'a>],
    ) -> &'a Expr<'a> {
        let is_access = event != Event::Declare && !object.parts.is_empty();
        let is_private = build.int((is_access && object.scope == Scope::Private).into());
        let first = [is_private, build.int(self.all.len() as i128)];
        let place = format!("{}:{}", self.report.file_name(build.place), build.place.line);
        self.all.push(Watch { place, event, object });
        let ty = operands.last().map_or(Scalar::I32.into(), |last| last.ty.value());
        build.builtin(name, &[&first, operands].concat(), ty)
    }

    /// Tells of an event with this operand, and gives the operand.
    fn tell<'a>(
        &mut self,
        build: Builder<'a>,
        what: (Event, Object),
        operand: &'a Expr<'a>,
    ) -> &'a Expr<'a> {
        self.call(build, "ucl_watch", what, &[operand])
    }
}

fn comma<'a>(build: Builder<'a>, first: &'a Expr<'a>, last: &'a Expr<'a>) -> &'a Expr<'a> {
    let first = build.convert(first, crate::types::Type::VOID);
    build.node(ExprKind::Comma(first, last), last.ty.value())
}

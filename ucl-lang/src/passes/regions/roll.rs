//! Keeps track of the items that take part in the regions, where some may be *out*.
//!
//! An item is out for good once it returns. It is also out during a *detour*: a branch or a loop with
//! barriers that the others go through without it. Code between regions runs only while some item
//! takes part, and otherwise jumps to the end of the nearest detour.

use super::frame::Frame;
use crate::Scalar;
use crate::tree::{Binary, Builder, Expr, ExprKind, Stmt, StmtKind};
use crate::types::Type;

/// What an item's flag says. Each detour has a higher number.
const PRESENT: usize = 0;
pub(super) const RETURNED: usize = 1;

#[derive(Clone, Copy)]
pub(super) struct Detour<'a> {
    /// The flag of the items that wait at its end.
    pub flag: usize,
    pub end: &'a str,
}

#[derive(Clone, Copy)]
pub(super) struct Roll<'a> {
    /// An `int` for each item.
    pub flags: &'a Expr<'a>,
    /// How many items take part.
    pub count: &'a Expr<'a>,
    items: &'a Expr<'a>,
}

impl<'a> Roll<'a> {
    /// Adds to `out` what the kernel has to start with.
    pub fn new(frame: &mut Frame<'a, '_>, out: &mut Vec<Stmt<'a>>) -> Self {
        let (build, items, (id, flags)) =
            (frame.build, frame.items(), frame.slots(Scalar::I32.into()));
        out.push(build.statement(StmtKind::Declare(id, None)));
        let roll = Self { flags, count: frame.counter("present", items, out), items };
        out.push(build.evaluate(roll.call(build, "ucl_start_roll", &[], Type::VOID)));
        roll
    }

    fn call(
        &self,
        build: Builder<'a>,
        name: &'a str,
        rest: &[&'a Expr<'a>],
        ty: impl Into<Type<'a>>,
    ) -> &'a Expr<'a> {
        let first = build.node(ExprKind::Decay(self.flags), self.flags.ty.value());
        build.builtin(name, &[&[first, self.items], rest].concat(), ty)
    }

    /// What an item does to be out.
    pub fn leave(&self, frame: &Frame<'a, '_>, flag: usize) -> Stmt<'a> {
        let build = frame.build;
        let x = build.builtin("get_local_id", &[build.int(0)], Scalar::U64);
        build.assign(build.element(self.flags, frame.item(x)), build.int(flag as i128))
    }

    /// Brings back the items that wait for `ended`, in exchange for the others if they `swap`.
    /// If no item takes part then, it jumps to the end of the detour `around`, or returns.
    pub fn recount(
        &self,
        build: Builder<'a>,
        ended: Option<Detour<'_>>,
        swap: bool,
        around: Option<&Detour<'a>>,
    ) -> [Stmt<'a>; 2] {
        let back = ended.map_or(PRESENT, |it| it.flag);
        let flags = [back, if swap { back } else { PRESENT }].map(|it| build.int(it as i128));
        let jump = around.map_or(StmtKind::Return(None), |it| StmtKind::Goto(it.end));
        [
            build.assign(self.count, self.call(build, "ucl_recount", &flags, Scalar::I64)),
            build.when(build.not(self.count), &[build.statement(jump)]),
        ]
    }

    /// Ends the block with a fault if the items that wait here are not those that should.
    /// `width` is that of a sub-group, or 0 at a barrier of the block.
    pub fn check(&self, frame: &Frame<'a, '_>, build: Builder<'a>, width: u32) -> Stmt<'a> {
        let all = frame.compute(self.count, Binary::Equal, self.items);
        let fails =
            self.call(build, "ucl_are_parted", &[all, build.int(width.into())], Scalar::I32);
        build.when(fails, &[build.statement(StmtKind::Return(None))])
    }
}

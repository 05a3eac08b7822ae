//! Tests the accesses that built-in functions make.

use super::guard::Access;
use super::{Bounds, Steps, all, only_if, sequence, ulong, wide};
use crate::builtins::{self, Format};
use crate::tree::{Binary, Callee, Expr, ExprKind, Rewrite};
use crate::types::{Kind, Space, Type};
use crate::{Action, Scalar};

/// The arguments of a call, with no effects left, and the access to what each pointer points to.
type Arguments<'a> = (Vec<&'a Expr<'a>>, Vec<Option<Access<'a>>>);

impl<'a> Bounds<'a, '_> {
    /// Rewrites any call but one of the user's functions.
    pub(super) fn builtin(&mut self, call: &'a Expr<'a>) -> &'a Expr<'a> {
        let ExprKind::Call(callee, old) = call.kind else { return call };
        let is_pointer = |it: &&Expr<'a>| it.ty.target().is_some();
        match callee {
            Callee::Builtin(name) if name.starts_with("read_image") => {
                self.texel(call, old, Action::Read)
            }
            Callee::Builtin(name) if name.starts_with("write_image") => {
                self.texel(call, old, Action::Write)
            }
            _ if !old.iter().any(is_pointer) && !matches!(callee, Callee::Foreign(_)) => {
                self.tests_first(call)
            }
            _ if !old.iter().any(is_pointer) => self.operands(call),
            Callee::Builtin(name) if name.starts_with("ucl_") || name == "prefetch" => {
                self.operands(call)
            }
            Callee::Foreign(name) => {
                let (file, line) = (self.report.file_name(call.place), call.place.line);
                self.checks.gaps.push(format!("`{name}` at {file}:{line}"));
                self.operands(call)
            }
            _ => self.guarded_call(call, callee, old),
        }
    }

    fn guarded_call(
        &mut self,
        call: &'a Expr<'a>,
        callee: Callee<'a>,
        old: &[&'a Expr<'a>],
    ) -> &'a Expr<'a> {
        let (build, mut steps) = (self.at(call), Vec::new());
        let (mut arguments, accesses) = self.arguments(call, old, &mut steps);
        let as_count = |it| build.convert(it, Scalar::U64);
        let test = match (callee, &accesses[..]) {
            (Callee::Printf(format), _) => self.guard_texts(format, &accesses),
            // All items have to make these calls, so a bad one is made for no elements.
            (Callee::Builtin(name), [Some(_), Some(_), None, ..] | [None, Some(_)])
                if crate::library::is_barrier(name) =>
            {
                let at = if arguments.len() == 2 { 0 } else { 2 };
                let mut tests = Vec::new();
                for (position, &access) in accesses.iter().enumerate().rev() {
                    let Some(access) = access else { continue };
                    let is_global = access
                        .pointer
                        .ty
                        .target()
                        .is_some_and(|it| it.qualifiers.space == Space::Global);
                    let stride =
                        if is_global && arguments.len() == 5 { arguments[3] } else { build.int(1) };
                    let action = if position == 0 { Action::Write } else { Action::Read };
                    let run = [arguments[at], stride].map(as_count);
                    tests.extend(self.guard_run(Access { action, ..access }, run));
                }
                arguments[at] = only_if(build, all(build, tests), arguments[at]);
                None
            }
            (Callee::Builtin(name), [.., Some(access)]) if name.starts_with('v') => {
                let (lanes, stride) = builtins::lanes_and_stride(name);
                let is_aligned = name.contains("a_half");
                let step = ulong(build, stride * access.bytes);
                let skipped = wide(build, arguments[arguments.len() - 2], Binary::Multiply, step);
                self.guard(Access {
                    action: if name.starts_with("vload") { Action::Read } else { Action::Write },
                    address: wide(build, access.address, Binary::Add, skipped),
                    bytes: lanes * access.bytes,
                    align: if is_aligned { stride * access.bytes } else { access.align },
                    ..*access
                })
            }
            _ => {
                let is_atomic = matches!(callee, Callee::Builtin(name) if name.starts_with("atom"));
                let action = if is_atomic { Action::Atomic } else { Action::Write };
                let tests =
                    accesses.iter().flatten().filter_map(|&it| self.guard(Access { action, ..it }));
                all(build, Vec::from_iter(tests))
            }
        };
        sequence(build, steps, only_if(build, test, build.call(callee, &arguments, call.ty)))
    }

    fn arguments(
        &mut self,
        call: &Expr<'a>,
        old: &[&'a Expr<'a>],
        steps: &mut Steps<'a>,
    ) -> Arguments<'a> {
        let build = self.at(call);
        let settle = |&argument: &&'a Expr<'a>| {
            let Some(target) = argument.ty.target() else {
                let value = self.expression(argument);
                return (self.settled(value, steps), None);
            };
            let (pointer, extent) = self.pointer(argument);
            let pointer = self.settled(pointer, steps);
            let (address, action) = (build.convert(pointer, Scalar::U64), Action::Read);
            // A driver's events may be smaller than ours.
            let align = if let Kind::Opaque(_) = target.kind { 1 } else { target.align() };
            let (bytes, is_named) = (target.size().unwrap_or(1), false);
            (
                pointer,
                Some(Access { build, action, pointer, align, address, bytes, extent, is_named }),
            )
        };
        old.iter().map(settle).unzip()
    }

    /// The tests of the strings that a call of `printf` reads.
    fn guard_texts(
        &mut self,
        format: &[u8],
        accesses: &[Option<Access<'a>>],
    ) -> Option<&'a Expr<'a>> {
        let mut tests = Vec::new();
        for (most, access) in Format::read(format).unwrap_or_default().text_lengths().zip(accesses)
        {
            let (Some(most @ 1..), &Some(access)) = (most, access) else { continue };
            let Access { build, pointer, address, extent, .. } = access;
            let mut letter = Type::from(Scalar::U8);
            letter.qualifiers.space = pointer.ty.target()?.qualifiers.space;
            let text = build.convert(pointer, Kind::Pointer(build.arena.alloc(letter)));
            let arguments = [text, extent.offset(build, address), extent.bytes, ulong(build, most)];
            let count = build.builtin("ucl_text_bytes", &arguments, Scalar::U64);
            tests.extend(
                self.guard_run(Access { bytes: 1, align: 1, ..access }, [count, ulong(build, 1)]),
            );
        }
        let build = self.at(tests.first().copied()?);
        all(build, tests)
    }
}

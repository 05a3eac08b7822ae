//! Passes the launch's finding, the item's state and extents into functions and out of them.
//!
//! | Words of the state | Hold |
//! |---|---|
//! | 0 | Whether an access of this item was refused |
//! | 1 | The barriers that it has passed, above its number. An item that stops works that number out then. |
//! | 2 | The turns of its loops that may not end |
//! | 3 to 5 | The extent of the pointer that a call has just given |
//! | 6, and 5 for each row | How many extents it has stored pointers into, and those |

use std::mem::take;

use super::extent::Extent;
use super::images::is_sampler;
use super::{Bounds, uint, ulong, wide};
use crate::tree::{Binary, Block, Builder, Callee, Expr, ExprKind, Function, FunctionId, Rewrite};
use crate::tree::{Stmt, StmtKind, VariableId};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{Scalar, checks};

/// The rows for extents that an item has beside those of what its kernel starts with.
const SPARE_ROWS: usize = 32;

impl<'a> Bounds<'a, '_> {
    pub(super) fn function(&mut self, id: FunctionId) {
        let Function { body, place, is_kernel, returns, ref parameters, .. } = self.module[id];
        let (Some(body), build, own) = (body, self.module.at(place), parameters.clone()) else {
            return;
        };
        let words = |space| {
            let word = Type {
                qualifiers: Qualifiers { space, ..Default::default() },
                ..Scalar::U64.into()
            };
            Type::from(Kind::Pointer(build.arena.alloc(word)))
        };
        self.finding = self.add_parameter(id, "finding", words(Space::Global));
        self.finding.root().into_iter().for_each(|it| self.module[it].name = checks::FINDING);
        self.returns = returns;
        self.labels.clear();
        let mut start = Vec::new();
        if is_kernel {
            self.start_state(build, &mut start);
        } else {
            self.state = self.add_parameter(id, "state", words(Space::Private));
        }
        for (position, &parameter) in own.iter().enumerate() {
            let pointer = self.module.name(parameter);
            // Each sampler that a launch can pass says what lies outside.
            if is_sampler(&pointer.ty) && !is_kernel {
                let bits = self.add_parameter(id, "bits", Scalar::U64.into());
                self.samplers.insert(parameter, bits);
            }
            if pointer.ty.target().is_none() || (self.only_asserts() && !is_kernel) {
                continue;
            }
            let bytes = self.add_parameter(id, "bytes", Scalar::U64.into());
            let given = if is_kernel {
                let start = build.convert(pointer, Scalar::U64);
                Extent { start, bytes, origin: uint(build, position as u32) }
            } else {
                let start = self.add_parameter(id, "start", Scalar::U64.into());
                Extent {
                    start,
                    bytes,
                    origin: self.add_parameter(id, "origin", Scalar::U32.into()),
                }
            };
            if self.survey.carriers.contains(&parameter) {
                self.declare_extent(build, parameter, given);
                start.extend(self.introduce(pointer, given).filter(|_| is_kernel));
            } else {
                start.extend(self.keep(pointer, given).map(|it| build.evaluate(it)));
            }
        }
        if is_kernel && self.survey.loses_extents {
            for variable in self.shared_variables(&self.module[id]) {
                let object = self.module.name(variable);
                let extent = self.whole(object, build.address(object));
                start.extend(self.introduce(build.address(object), extent));
            }
        }
        let declarations = take(&mut self.temporaries);
        let statements = [&declarations, &start, self.block(body).statements].concat();
        let statements = build.arena.alloc_slice_copy(&statements);
        self.module[id].body = Some(Block { statements, ..body });
    }

    fn add_parameter(&mut self, function: FunctionId, role: &str, ty: Type<'a>) -> &'a Expr<'a> {
        let (id, parameter) = self.module.temporary(role, ty, self.module[function].place);
        self.module[function].parameters.push(id);
        parameter
    }

    /// The variables that other items or constants may point into.
    fn shared_variables(&self, kernel: &Function<'a>) -> Vec<VariableId> {
        let mut all = kernel.local_variables.clone();
        for (_, initializer) in &self.module.constants {
            initializer.each_value(&mut |value| {
                value.visit(&mut |expr| {
                    if let ExprKind::Address(object) | ExprKind::Decay(object) = expr.kind {
                        all.extend(object.root());
                    }
                })
            });
        }
        all.sort();
        all.dedup();
        all
    }

    /// How many extents an item of any kernel has room for.
    pub(super) fn count_rows(&self) -> usize {
        let rows = |kernel| {
            let pointers = self.module.parameters_of(kernel).filter(|it| it.ty.target().is_some());
            pointers.count() + self.shared_variables(kernel).len() + SPARE_ROWS
        };
        let most = self.survey.loses_extents.then(|| self.module.kernels().map(rows).max());
        most.flatten().unwrap_or(0)
    }

    fn start_state(&mut self, build: Builder<'a>, start: &mut Vec<Stmt<'a>>) {
        let words = Some(7 + 5 * self.rows as u64);
        let array =
            self.temporary(build, Kind::Array(build.arena.alloc(Scalar::U64.into()), words).into());
        self.state = build.node(ExprKind::Decay(array), array.ty.value());
        let ask = |name, axis| build.builtin(name, &[build.int(axis)], Scalar::U64);
        let id = |axis| {
            wide(
                build,
                ask("get_global_id", axis),
                Binary::Subtract,
                ask("get_global_offset", axis),
            )
        };
        let item = [1, 0].into_iter().fold(id(2), |outer, axis| {
            let before = wide(build, outer, Binary::Multiply, ask("get_global_size", axis));
            wide(build, before, Binary::Add, id(axis))
        });
        let zero = ulong(build, 0);
        let item = wide(build, item, Binary::BitAnd, ulong(build, (1 << checks::ITEM_BITS) - 1));
        let item = if self.stops { zero } else { item };
        for (word, value) in [(0, zero), (1, item), (2, zero), (6, zero)] {
            start.push(build.assign(self.state_word(build, word), value));
        }
    }

    /// What follows a barrier. An access after it may be bad only because of one before it.
    pub(super) fn count_barrier(&self, build: Builder<'a>) -> Stmt<'a> {
        let (when, barrier) = (self.state_word(build, 1), ulong(build, 1 << checks::ITEM_BITS));
        build.assign(when, wide(build, when, Binary::Add, barrier))
    }

    fn state_word(&self, build: Builder<'a>, word: i128) -> &'a Expr<'a> {
        build.node(ExprKind::Index(self.state, build.int(word)), Scalar::U64.into())
    }

    pub(super) fn result_extent(&self, build: Builder<'a>) -> Extent<'a> {
        let [start, bytes, origin] = [3, 4, 5].map(|word| self.state_word(build, word));
        Extent { start, bytes, origin }
    }

    /// Declares the variables for the extent of `variable`, before the current statement.
    pub(super) fn declare_extent(
        &mut self,
        build: Builder<'a>,
        variable: VariableId,
        first: Extent<'a>,
    ) -> Extent<'a> {
        let extent = first.map(|value| {
            let (id, part) = self.module.temporary("extent", value.ty.value(), build.place);
            self.temporaries.push(build.declare(id, value));
            part
        });
        self.extents.insert(variable, extent);
        extent
    }

    /// Lets the item find `extent` for a pointer into it that another item has stored.
    fn introduce(&self, pointer: &'a Expr<'a>, extent: Extent<'a>) -> Option<Stmt<'a>> {
        let build = self.at(pointer);
        let call = self.note_row(pointer, extent, [ulong(build, u64::MAX), ulong(build, 0)])?;
        Some(build.statement(StmtKind::Evaluate(call)))
    }

    /// Lets the item find `extent` for this very pointer, if the program ever has to.
    pub(super) fn keep(&self, pointer: &'a Expr<'a>, extent: Extent<'a>) -> Option<&'a Expr<'a>> {
        self.note_row(pointer, extent, [self.at(pointer).convert(pointer, Scalar::U64); 2])
    }

    fn note_row(
        &self,
        pointer: &'a Expr<'a>,
        Extent { start, bytes, origin }: Extent<'a>,
        [low, high]: [&'a Expr<'a>; 2],
    ) -> Option<&'a Expr<'a>> {
        let rest = [origin, start, bytes, low, high];
        self.survey.loses_extents.then(|| self.ask_rows("ucl_keep", pointer, &rest))
    }

    /// A call of the prelude about the rows for the address space of `pointer`.
    pub(super) fn ask_rows(
        &self,
        name: &'static str,
        pointer: &Expr<'a>,
        rest: &[&'a Expr<'a>],
    ) -> &'a Expr<'a> {
        let build = self.at(pointer);
        let space = pointer.ty.target().map_or(Space::Private, |target| target.qualifiers.space);
        let first = [self.state, uint(build, self.rows as u32), uint(build, space as u32)];
        build.builtin(name, &[&first, rest].concat(), Type::VOID)
    }

    /// A call of a function of the user's, with what it takes now.
    pub(super) fn call(&mut self, call: &'a Expr<'a>, id: FunctionId) -> &'a Expr<'a> {
        let (mut arguments, mut hidden) = (Vec::new(), vec![self.finding, self.state]);
        call.each_operand(&mut |argument| {
            let ty = self.module[self.module[id].parameters[arguments.len()]].ty;
            hidden.extend(is_sampler(&ty).then(|| self.sampler_bits(argument)));
            if ty.target().is_none() || self.only_asserts() {
                return arguments.push(self.expression(argument));
            }
            let (pointer, Extent { start, bytes, origin }) = self.pointer(argument);
            arguments.push(pointer);
            hidden.extend([bytes, start, origin]);
        });
        self.at(call).call(Callee::Function(id), &[arguments, hidden].concat(), call.ty)
    }
}

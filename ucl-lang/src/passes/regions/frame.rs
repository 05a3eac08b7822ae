//! What the steps share while they build one kernel's whole-block body.

use std::collections::HashSet;

use super::helpers::Helpers;
use crate::Scalar;
use crate::constant::Value;
use crate::limits::SUB_GROUP_ITEMS;
use crate::tree::{
    Binary, Builder, Expr, ExprKind, Function, FunctionId, Module, Stmt, VariableId,
};
use crate::types::{Kind, Type};

/// Spare slots, so that the same item's slots do not all compete for one set of the cache.
const STAGGER: u64 = 16;

/// Positions along a row: the first, and the one after the last.
pub(super) type Span<'a> = (&'a Expr<'a>, &'a Expr<'a>);

pub(super) struct Frame<'a, 'm> {
    pub module: &'m mut Module<'a>,
    pub kernel: FunctionId,
    pub helpers: &'m Helpers,
    pub build: Builder<'a>,
    /// The block's items along each axis.
    pub sizes: [&'a Expr<'a>; 3],
    /// The index in the block of the row's first item.
    pub row: VariableId,
    /// In an item loop, the position along the row as a `long` and as an `int`. The second spares
    /// the vectoriser a conversion.
    pub x: [VariableId; 2],
    /// The variables that exist once for many items: parameters, and those outside item loops.
    pub outer: HashSet<VariableId>,
    /// The counters of the loops that are unrolled, which the compiler sees as constants.
    pub unrolled: HashSet<VariableId>,
    /// The variables that a pointer may reach from a later item loop.
    pub pinned: HashSet<VariableId>,
    /// The arrays that get a row of slots for each element, should they outlive an item loop.
    pub planar: HashSet<VariableId>,
    /// The addresses of the item loops' bodies.
    pub item_loops: HashSet<*const Stmt<'a>>,
    /// In whole sub-groups, whose slots are read at once.
    most_items: u64,
}

impl<'a, 'm> Frame<'a, 'm> {
    pub fn new(module: &'m mut Module<'a>, kernel: FunctionId, helpers: &'m Helpers) -> Self {
        let Function { place, required_block: required, block_limit, .. } = module[kernel];
        let build = module.at(place);
        let size = |axis: usize| match required {
            Some(block) => build.literal(Value::Integer(block[axis].into()), Scalar::I64),
            None => build.builtin("ucl_block_size", &[build.int(axis as i128)], Scalar::I64),
        };
        let mut variable = |role, scalar: Scalar| module.temporary(role, scalar.into(), place).0;
        let (row, x) = (
            variable("row", Scalar::I64),
            [variable("x", Scalar::I64), variable("x", Scalar::I32)],
        );
        let items =
            required.map(|block| block.into_iter().map(u64::from).fold(1, u64::saturating_mul));
        Self {
            outer: module[kernel].parameters.iter().copied().chain([row]).collect(),
            module,
            kernel,
            helpers,
            build,
            sizes: [0, 1, 2].map(size),
            row,
            x,
            unrolled: HashSet::new(),
            pinned: HashSet::new(),
            planar: HashSet::new(),
            item_loops: HashSet::new(),
            most_items: items
                .unwrap_or(block_limit)
                .min(block_limit)
                .next_multiple_of(SUB_GROUP_ITEMS.into()),
        }
    }

    pub fn long(&self, value: i64) -> &'a Expr<'a> {
        self.build.literal(Value::Integer(value.into()), Scalar::I64)
    }

    /// A new `long`, which `out` declares.
    pub fn counter(
        &mut self,
        role: &str,
        value: &'a Expr<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> &'a Expr<'a> {
        let (id, counter) = self.module.temporary(role, Scalar::I64.into(), self.build.place);
        out.push(self.build.declare(id, value));
        counter
    }

    pub fn compute(
        &self,
        left: &'a Expr<'a>,
        operator: Binary,
        right: &'a Expr<'a>,
    ) -> &'a Expr<'a> {
        let ty = if operator.is_test() { Scalar::I32.into() } else { left.ty.value() };
        self.build.binary(operator, left, right, ty)
    }

    /// Whether a compiler knows `index` once it has unrolled the loops within an item loop.
    pub fn is_constant(&self, index: &'a Expr<'a>) -> bool {
        let mut is_constant = true;
        index.visit(&mut |it| {
            is_constant &= match it.kind {
                ExprKind::Variable(id) => {
                    it.is_constant || (self.unrolled.contains(&id) && !self.outer.contains(&id))
                }
                kind => !matches!(kind, ExprKind::Call(..)),
            }
        });
        is_constant
    }

    pub fn items(&self) -> &'a Expr<'a> {
        let [x, y, z] = self.sizes;
        self.compute(self.compute(x, Binary::Multiply, y), Binary::Multiply, z)
    }

    /// The index in the block of the item at `x` in the current row.
    pub fn item(&self, x: &'a Expr<'a>) -> &'a Expr<'a> {
        self.compute(self.module.name(self.row), Binary::Add, self.build.convert(x, Scalar::I64))
    }

    /// An array with an element for each item.
    pub fn slots(&mut self, ty: Type<'a>) -> (VariableId, &'a Expr<'a>) {
        self.aligned(self.slots_type(ty))
    }

    pub fn slots_type(&self, ty: Type<'a>) -> Type<'a> {
        Kind::Array(self.module.arena.alloc(ty), Some(self.most_items + STAGGER)).into()
    }

    /// A new array that starts a line of the cache.
    pub fn aligned(&mut self, array: Type<'a>) -> (VariableId, &'a Expr<'a>) {
        self.module.temporary("slots", Type { aligned: 64, ..array }, self.build.place)
    }

    /// A loop over consecutive parts of `span`. The statements that `each` gives for a part may
    /// first lower its end, which starts as that of `span`.
    pub fn parts(
        &mut self,
        span: Span<'a>,
        each: impl FnOnce(&mut Self, Span<'a>) -> Vec<Stmt<'a>>,
    ) -> Stmt<'a> {
        let (mut out, mut body) = (Vec::new(), Vec::new());
        let first = self.counter("first", span.0, &mut out);
        let end = self.counter("end", span.1, &mut body);
        body.extend(each(self, (first, end)));
        body.push(self.build.assign(first, end));
        out.push(self.build.repeat(Some(self.compute(first, Binary::Less, span.1)), &body));
        self.build.scope(&out)
    }
}

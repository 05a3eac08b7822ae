//! Finds how large a buffer may be before a widened index could differ from the `int` that it stands for.
//!
//! An item loop adds an item's position to the index of the row's first item, in 64 bits. That first
//! item need not use its index, which may also come from a conversion, so it may have wrapped around
//! in a valid program. The index of an item that does use it then lies near an end of the range.

use crate::passes::uniformity::{LARGEST_STRIDE, Uniformity};
use crate::passes::uses;
use crate::tree::{Binary, ExprKind, Function, Stmt, VariableId};
use crate::types::Space;

/// No index into fewer elements is that near.
const SAFE_ELEMENTS: u64 = (1 << 31) - LARGEST_STRIDE * Function::MOST_ITEMS;

/// The most bytes of a buffer for which the item loops of `statements` are right.
pub(super) fn buffer_limit(
    uniformity: &Uniformity,
    parameters: &[VariableId],
    statements: &[Stmt<'_>],
) -> u64 {
    let mut limit = u64::MAX;
    uses::each_expression(statements, &mut |expr| {
        let (pointer, index, adds) = match expr.kind {
            ExprKind::Index(pointer, index) => (pointer, index, true),
            ExprKind::Binary(operator, pointer, index) => (pointer, index, operator == Binary::Add),
            _ => return,
        };
        let is_buffer = |space| matches!(space, Space::Global | Space::Constant);
        let Some(element) = pointer.ty.target().filter(|it| is_buffer(it.qualifiers.space)) else {
            return;
        };
        let stride = uniformity.index_stride(index).unwrap_or(0);
        // A rising index wraps around to -2^31, which is undefined from the start of a buffer.
        let is_start = matches!(pointer.kind, ExprKind::Variable(id) if parameters.contains(&id));
        let is_exact = index.ty.size() != Some(4) || uniformity.is_plain_id(index);
        if !(stride == 0 || is_exact || (stride > 0 && adds && is_start)) {
            limit = limit.min(SAFE_ELEMENTS.saturating_mul(element.size().unwrap_or(1)));
        }
    });
    limit
}

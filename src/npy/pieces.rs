//! A device's memory as an array, which moves through the host a piece at a time.

use std::ops::Range;

use bytemuck::Pod;

use crate::location::Location;
use crate::{
    Buffer, CastTo, DynBuffer, DynType, Matrix, MatrixView, MatrixViewMut, Memory, Mirrored,
    MirroredMatrix, View, ViewMut,
};

pub(super) const PIECE_BYTES: usize = 8 << 20;

/// Memory that is an array to NumPy: a buffer has one axis, and a matrix two.
pub trait Shaped: Memory {
    /// The type of its elements, and the length of each axis.
    fn type_and_shape(&self) -> (DynType, Vec<usize>);
}

macro_rules! shaped {
    ($([$($generics:tt)*] $memory:ty: $($axis:ident),*;)*) => {$(
        impl<$($generics)*> Shaped for $memory {
            fn type_and_shape(&self) -> (DynType, Vec<usize>) {
                (DynType::of::<T>(), vec![$(self.$axis()),*])
            }
        }
    )*};
}

shaped! {
    [T: Pod, L: Location] Buffer<T, L>: len;
    [T: Pod] View<'_, T>: len;
    [T: Pod] ViewMut<'_, T>: len;
    [H: CastTo<T>, T: CastTo<H>] Mirrored<H, T>: len;
    [T: Pod, L: Location] Matrix<T, L>: rows, columns;
    [T: Pod] MatrixView<'_, T>: rows, columns;
    [T: Pod] MatrixViewMut<'_, T>: rows, columns;
    [H: CastTo<T>, T: CastTo<H>] MirroredMatrix<H, T>: rows, columns;
}

impl Shaped for DynBuffer {
    fn type_and_shape(&self) -> (DynType, Vec<usize>) {
        let rows = Some(self.rows()).filter(|&rows| rows != 1);
        (self.element(), rows.into_iter().chain([self.columns()]).collect())
    }
}

/// The rows and columns of the blocks that make up `len` bytes from `start` on, in rows of `width`,
/// each with its place among those bytes.
pub(super) fn blocks(
    start: usize,
    len: usize,
    width: usize,
) -> impl Iterator<Item = [Range<usize>; 3]> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let left = Some(len - done).filter(|&left| left > 0)?;
        let (row, column) = ((start + done) / width, (start + done) % width);
        let rows = if column == 0 { (left / width).max(1) } else { 1 };
        let columns = column..width.min(column + left);
        let place = done..done + rows * columns.len();
        done = place.end;
        Some([row..row + rows, columns, place])
    })
}

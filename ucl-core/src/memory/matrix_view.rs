//! Borrowed rows and blocks of matrices.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::region::{in_bytes, within};
use super::{HasRegion, Layout, Region, View, ViewMut};
use crate::{Error, Result};

/// A block of a matrix to read. As an argument it is a pointer to its first element.
#[derive(Clone, Copy)]
pub struct MatrixView<'a, T> {
    region: Region<'a>,
    marker: PhantomData<fn() -> T>,
}

/// A block of a matrix to write.
pub struct MatrixViewMut<'a, T>(pub(crate) MatrixView<'a, T>);

impl<'a, T: Pod> MatrixView<'a, T> {
    pub(crate) fn new(region: Region<'a>) -> Self {
        Self { region, marker: PhantomData }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.region.layout.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.region.layout.width / size_of::<T>()
    }

    /// The elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.region.layout.pitch / size_of::<T>()
    }

    /// The largest power of two, up to 128, that divides the address of its first element.
    pub fn alignment(&self) -> usize {
        self.region.alignment()
    }

    /// The given rows and columns.
    pub fn block(
        self,
        rows: impl RangeBounds<usize>,
        columns: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let (rows, columns) =
            (within(rows, self.rows(), "rows")?, within(columns, self.columns(), "columns")?);
        Ok(Self::new(self.region.part(rows, in_bytes::<T>(columns))))
    }

    /// One row.
    pub fn row(self, row: usize) -> Result<View<'a, T>> {
        self.row_region(row).map(View::new)
    }

    fn row_region(self, row: usize) -> Result<Region<'a>> {
        let region = self.block(row..=row, ..)?.region;
        Ok(region.with(Layout::line(region.layout.offset, region.layout.width)))
    }
}

impl<'a, T: Pod> MatrixViewMut<'a, T> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.rows()
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.0.columns()
    }

    /// The elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.0.pitch()
    }

    /// All of it, to read.
    pub fn view(&self) -> MatrixView<'_, T> {
        self.0
    }

    /// All of it, for a shorter time.
    pub fn view_mut(&mut self) -> MatrixViewMut<'_, T> {
        MatrixViewMut(self.0)
    }

    /// One row, to read.
    pub fn row(&self, row: usize) -> Result<View<'_, T>> {
        self.0.row(row)
    }

    /// One row, to write.
    pub fn row_mut(&mut self, row: usize) -> Result<ViewMut<'_, T>> {
        self.view_mut().into_row(row)
    }

    /// The given rows and columns, to read.
    pub fn block(
        &self,
        rows: impl RangeBounds<usize>,
        columns: impl RangeBounds<usize>,
    ) -> Result<MatrixView<'_, T>> {
        self.0.block(rows, columns)
    }

    /// The given rows and columns, to write.
    pub fn block_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        columns: impl RangeBounds<usize>,
    ) -> Result<MatrixViewMut<'_, T>> {
        self.view_mut().into_block(rows, columns)
    }

    pub(super) fn into_row(self, row: usize) -> Result<ViewMut<'a, T>> {
        self.0.row_region(row).map(ViewMut::new)
    }

    pub(super) fn into_block(
        self,
        rows: impl RangeBounds<usize>,
        columns: impl RangeBounds<usize>,
    ) -> Result<Self> {
        self.0.block(rows, columns).map(Self)
    }

    /// The rows before `row`, and the rest.
    pub fn split_at_row(self, row: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.block(..row, ..)?), Self(self.0.block(row.., ..)?)))
    }

    /// The columns before `column`, and the rest.
    pub fn split_at_column(self, column: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.block(.., ..column)?), Self(self.0.block(.., column..)?)))
    }
}

impl<'a, T: Pod> View<'a, T> {
    /// The same elements as a matrix, row after row.
    pub fn reshape(self, rows: usize, columns: usize) -> Result<MatrixView<'a, T>> {
        let width = columns
            .checked_mul(size_of::<T>())
            .filter(|_| rows.checked_mul(columns) == Some(self.len()));
        let width = width.ok_or_else(|| {
            Error::invalid(format!("{} elements are not {rows} x {columns}", self.len()))
        })?;
        Ok(MatrixView::new(self.region.with(Layout {
            offset: self.region.layout.offset,
            width,
            rows,
            pitch: width,
        })))
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// The same elements as a matrix, row after row.
    pub fn reshape(self, rows: usize, columns: usize) -> Result<MatrixViewMut<'a, T>> {
        self.0.reshape(rows, columns).map(MatrixViewMut)
    }
}

impl<T> HasRegion for MatrixView<'_, T> {
    fn region(&self) -> Region<'_> {
        self.region
    }
}

impl<T> HasRegion for MatrixViewMut<'_, T> {
    fn region(&self) -> Region<'_> {
        self.0.region
    }
}

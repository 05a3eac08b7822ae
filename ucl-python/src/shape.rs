//! A launch's items and block, from Python's numbers and sequences.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};

use crate::error::Result;

pub type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// One to three lengths.
#[derive(Clone, Copy)]
pub struct Lengths(pub [usize; 3], pub usize);

/// Evaluates `$call` with `$extent` as what the library takes for some [`Lengths`].
macro_rules! with_extent {
    ($lengths:expr, |$extent:ident| $call:expr) => {
        match $lengths {
            Lengths([$extent, ..], 1) => $call,
            Lengths([x, y, _], 2) => {
                let $extent = [x, y];
                $call
            }
            Lengths($extent, _) => $call,
        }
    };
}

impl Lengths {
    #[inline]
    pub fn new(name: &str, given: &Bound<'_, PyAny>) -> Result<Self> {
        let one = || Some(Self([given.extract().ok()?, 1, 1], 1));
        let several = || {
            let (count, mut all) =
                (given.len().ok().filter(|count| (1..=3).contains(count))?, [1; 3]);
            for (axis, length) in all[..count].iter_mut().enumerate() {
                *length = given.get_item(axis).ok()?.extract().ok()?;
            }
            Some(Self(all, count))
        };
        let lengths = match () {
            () if given.is_instance_of::<PyInt>() => one(),
            () if given.is_instance_of::<PyTuple>() => several(),
            () => one().or_else(several),
        };
        Ok(lengths.ok_or_else(|| {
            let message = format!("{name} is one to three whole numbers that are not negative, but {given:?} was passed");
            ucl::Error::new(ucl::ErrorKind::Shape, message)
        })?)
    }
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Shape(pub ucl::Shape);

#[pymethods]
impl Shape {
    #[new]
    #[inline]
    pub fn new(
        size: Given<'_, '_>,
        cover: Given<'_, '_>,
        grid: Given<'_, '_>,
        block: Given<'_, '_>,
        offset: Given<'_, '_>,
    ) -> Result<Self> {
        let shape = match (size, cover, grid) {
            (Some(it), None, None) => {
                with_extent!(Lengths::new("size", it)?, |it| ucl::Shape::exact(it))
            }
            (None, Some(it), None) => {
                with_extent!(Lengths::new("cover", it)?, |it| ucl::Shape::covering(it))
            }
            (None, None, Some(it)) => {
                with_extent!(Lengths::new("grid", it)?, |it| ucl::Shape::grid(it))
            }
            _ => {
                let message = "a launch takes one of size= (exactly so many items), cover= (at least so many) and grid= (so many blocks)";
                return Err(PyTypeError::new_err(message).into());
            }
        };
        let shape = match offset {
            Some(it) => with_extent!(Lengths::new("offset", it)?, |it| shape.offset(it)),
            None => shape,
        };
        let Some(block) = block else { return Ok(Self(shape)) };
        Ok(Self(with_extent!(Lengths::new("block", block)?, |it| shape.block(it))))
    }
}

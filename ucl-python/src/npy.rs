//! Writing NumPy's files.

use std::path::PathBuf;

use pyo3::ffi;
use pyo3::prelude::*;
use ucl::npy::{self, Data, NewArchive};

use crate::buffer::{Buffer, with_bytes};
use crate::error::Result;
use crate::queue::Queue;

/// An array's `descr` and shape, and either its queue and buffer or else its bytes.
#[derive(FromPyObject)]
pub struct Item<'py>(String, Vec<usize>, Option<Bound<'py, Queue>>, Bound<'py, PyAny>);

impl Item<'_> {
    fn write(self, write: impl FnOnce(Data<'_>) -> ucl::Result<()> + Send) -> Result<()> {
        let Self(descr, shape, queue, elements) = self;
        let py = elements.py();
        let write = |data: Data<'_>| write(data.shape(&shape).described(&descr)?);
        let Some(queue) = queue else {
            return with_bytes(&elements, ffi::PyBUF_SIMPLE, |bytes| {
                // SAFETY: the object lends them to read.
                let bytes = unsafe { &*bytes };
                Ok(py.detach(|| write(Data::host(bytes)))?)
            });
        };
        let buffer: Bound<'_, Buffer> = elements.extract().map_err(PyErr::from)?;
        let (queue, buffer) = (&queue.get().queue, &buffer.get().buffer);
        Ok(py.detach(|| write(Data::device(queue, buffer)))?)
    }
}

#[pyfunction]
pub fn save(path: PathBuf, item: Item<'_>) -> Result<()> {
    item.write(|data| npy::save(path, data))
}

/// `items` gives each name and `Item`, one at a time.
#[pyfunction]
pub fn savez(py: Python<'_>, path: PathBuf, items: &Bound<'_, PyAny>) -> Result<()> {
    let mut archive = py.detach(|| NewArchive::create(path))?;
    for item in items.try_iter()? {
        let (name, item): (String, Item<'_>) = item?.extract()?;
        item.write(|data| archive.add(&name, data))?;
        py.check_signals()?;
    }
    Ok(py.detach(|| archive.finish())?)
}

//! The tuner, and its winners.

use std::path::PathBuf;

use pyo3::prelude::*;
use ucl::tune::{Tuner, Winners};
use ucl::{BoundKernel, ErrorKind};

use crate::argument::Argument;
use crate::device::Device;
use crate::error::{Result, exception};
use crate::kernel::Kernel;
use crate::program::Source;
use crate::shape::{Lengths, Shape};

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Variant(ucl::tune::Variant);

#[pymethods]
impl Variant {
    #[staticmethod]
    fn find(py: Python<'_>, path: PathBuf, device: &Device, label: &str) -> Result<Option<Self>> {
        Ok(py.detach(|| Winners::new(path).find(&device.0, label))?.map(Self))
    }

    fn store(&self, py: Python<'_>, path: PathBuf, device: &Device, label: &str) -> Result<()> {
        Ok(py.detach(|| Winners::new(path).store(&device.0, label, &self.0))?)
    }

    fn apply(&self, source: &Source) -> Source {
        Source(self.0.apply(&source.0))
    }

    fn evaluate(&self, source: &Source, formula: &str, exactly: bool) -> Result<usize> {
        Ok(match exactly {
            true => self.0.evaluate_exactly(&source.0, formula)?,
            false => self.0.evaluate(&source.0, formula)?,
        })
    }

    fn block(&self) -> Option<Vec<usize>> {
        self.0.block().map(Vec::from)
    }

    fn names(&self) -> Vec<&str> {
        self.0.defines().map(|(name, _)| name).collect()
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.0.value(name)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Search<'py> {
    source: Bound<'py, Source>,
    kernel: String,
    blocks: Vec<Bound<'py, PyAny>>,
    defines: Vec<(String, Vec<String>)>,
    tolerance: Option<f64>,
    absolute_tolerance: f64,
    ignore: Vec<usize>,
}

/// A variant, and its seconds or the exception for which it was skipped.
type Trial<'py> = (Variant, Option<f64>, Option<Bound<'py, PyAny>>);

/// `bind` gives the shape and the arguments for a variant and its kernel, or else why it has none.
/// What it raises ends the search. The result is the best variant, and all trials.
#[pyfunction]
pub fn tune<'py>(
    py: Python<'py>,
    device: &Device,
    search: Search<'py>,
    bind: Py<PyAny>,
) -> Result<(Variant, Vec<Trial<'py>>)> {
    let Search { source, kernel, blocks, defines, tolerance, absolute_tolerance, ignore } = search;
    let blocks: Vec<_> = blocks.iter().map(formulas).collect::<Result<_>>()?;
    let (source, mut raised) = (&source.get().0, None);
    let tuning = py.detach(|| {
        let mut tuner = Tuner::new(source, kernel).absolute_tolerance(absolute_tolerance);
        tuner = blocks.into_iter().fold(tuner, Tuner::block_from);
        tuner = defines.into_iter().fold(tuner, |it, (name, values)| it.define(name, values));
        tuner = tolerance.into_iter().fold(tuner, Tuner::tolerance);
        tuner = ignore.into_iter().fold(tuner, Tuner::ignore);
        let bind = |variant: &_, bound: &mut _| {
            Python::attach(|py| call(bind.bind(py), variant, bound)).unwrap_or_else(|error| {
                raised = Some(error);
                // A search goes on after an error of any other kind.
                Err(ucl::Error::new(ErrorKind::DeviceLost, "Python raised an exception"))
            })
        };
        // SAFETY: Python's users answer for their kernels.
        unsafe { tuner.run(&device.0, bind) }
    });
    let tuning = raised.map_or(Ok(tuning), Err)??;
    let trial = |it: &ucl::tune::Trial| {
        let error = it.time.as_ref().err().map(|error| exception(py, error)).transpose()?;
        Ok((Variant(it.variant.clone()), it.time.as_ref().ok().map(|it| it.as_secs_f64()), error))
    };
    Ok((Variant(tuning.best().clone()), tuning.trials().iter().map(trial).collect::<Result<_>>()?))
}

/// A block's lengths, which are all text or all numbers.
fn formulas(block: &Bound<'_, PyAny>) -> Result<Vec<String>> {
    block.extract().or_else(|_: PyErr| {
        let Lengths(lengths, count) = Lengths::new("a block", block)?;
        Ok(lengths[..count].iter().map(usize::to_string).collect())
    })
}

fn call(
    bind: &Bound<'_, PyAny>,
    variant: &ucl::tune::Variant,
    bound: &mut BoundKernel,
) -> PyResult<ucl::Result<()>> {
    let kernel = bound.kernel().clone();
    let answer = bind.call1((Variant(variant.clone()), Kernel::from(kernel.clone())))?;
    if let Ok(reason) = answer.extract::<String>() {
        return Ok(Err(ucl::Error::new(ErrorKind::Argument, reason)));
    }
    let (shape, args): (Bound<'_, Shape>, Vec<Bound<'_, Argument>>) = answer.extract()?;
    let args = Argument::all(&args, &kernel.signature().parameters);
    Ok(args.and_then(|args| bound.set_shape(shape.get().0).set_args(&args[..]).map(drop)))
}

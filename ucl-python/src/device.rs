//! Finding and opening devices, and their traces.

use std::path::PathBuf;

use pyo3::prelude::*;
use ucl::Settings;

use crate::error::Result;
use crate::wait::outlast;

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Device(pub ucl::Device);

#[pymethods]
impl Device {
    /// It is separate from every other.
    #[new]
    fn new(
        py: Python<'_>,
        name: &str,
        check: Option<bool>,
        bounds: Option<bool>,
        threads: Option<usize>,
        trace: Option<&Trace>,
    ) -> Result<Self> {
        let mut settings = Settings::from_environment()?;
        settings = check.into_iter().fold(settings, Settings::checking);
        settings = bounds.into_iter().fold(settings, Settings::checking_bounds);
        settings = threads.into_iter().fold(settings, Settings::threads);
        settings = trace.map(|trace| trace.0.clone()).into_iter().fold(settings, Settings::trace);
        Ok(Self(py.detach(|| ucl::open_with(name, settings))?))
    }

    /// It is the same for each name of one device.
    #[staticmethod]
    fn shared(py: Python<'_>, name: &str) -> Result<Self> {
        Ok(Self(py.detach(|| ucl::open(name))?))
    }

    #[getter]
    fn id(&self) -> &str {
        &self.0.info().id
    }

    #[getter]
    fn is_checking(&self) -> bool {
        self.0.is_checking()
    }

    /// As JSON.
    fn info(&self) -> String {
        serde_json::json!(self.0.info()).to_string()
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(self.0.free_memory()?)
    }

    /// The bytes in use, cached and at peak.
    fn pool_usage(&self) -> (u64, u64, u64) {
        let usage = self.0.pool().usage();
        (usage.in_use, usage.cached, usage.peak)
    }

    fn copies_directly_from(&self, py: Python<'_>, other: &Self) -> Result<bool> {
        Ok(py.detach(|| self.0.copies_directly_from(&other.0))?)
    }

    fn trim(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| self.0.pool().trim())?)
    }

    fn finish(&self, py: Python<'_>) -> Result<()> {
        outlast(py, &self.0, || self.0.pending())?;
        Ok(py.detach(|| self.0.finish())?)
    }

    /// Keeps it open, since to close it waits for its work.
    fn leak(&self) {
        std::mem::forget(self.0.clone());
    }
}

/// Each backend's name, and its devices as JSON or the reason that it has none.
#[pyfunction]
pub fn backends(py: Python<'_>) -> Vec<(String, String, Option<String>)> {
    let describe = |it: ucl::BackendStatus| {
        let reason = it.devices.as_ref().err().map(ToString::to_string);
        (it.name, serde_json::json!(it.devices.unwrap_or_default()).to_string(), reason)
    };
    py.detach(ucl::backends).into_iter().map(describe).collect()
}

#[pyfunction]
pub fn node_rank() -> Option<usize> {
    ucl::node_rank()
}

#[pyfunction]
pub fn device_for_rank(py: Python<'_>, name: &str, node_ranks: Vec<usize>) -> Result<String> {
    Ok(py.detach(|| ucl::device_for_rank(name, &node_ranks))?.id)
}

#[pyfunction]
pub fn add_package_folders(folders: Vec<PathBuf>) {
    ucl::add_package_folders(folders);
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Trace(ucl::Trace);

#[pymethods]
impl Trace {
    #[new]
    fn new() -> Self {
        Self(ucl::Trace::new())
    }

    fn table(&self) -> String {
        self.0.profile().to_string()
    }

    /// The category, name, count, seconds and bytes of each.
    fn entries(&self) -> Vec<(&'static str, String, u64, f64, u64)> {
        let row = |it: &ucl::ProfileEntry| {
            (it.category, it.name.clone(), it.count, it.time.as_secs_f64(), it.bytes)
        };
        self.0.profile().entries().iter().map(row).collect()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }
}

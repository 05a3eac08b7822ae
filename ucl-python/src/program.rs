//! Sources and programs.

use std::path::PathBuf;

use pyo3::prelude::*;
use ucl::{Language, SavedProgram};

use crate::buffer::Buffer;
use crate::device::Device;
use crate::error::{Result, choose};
use crate::kernel::Kernel;
use crate::types::Type;

/// Each method gives a changed copy.
#[pyclass(frozen, module = "ucl._ucl")]
pub struct Source(pub ucl::Source);

#[pymethods]
impl Source {
    #[staticmethod]
    fn from_text(text: &[u8]) -> Self {
        Self(ucl::Source::from_text(text))
    }

    #[staticmethod]
    fn from_file(path: PathBuf) -> Self {
        Self(ucl::Source::from_file(path))
    }

    fn file(&self, path: PathBuf) -> Self {
        Self(self.0.clone().file(path))
    }

    fn embed(&self, path: PathBuf, contents: &[u8]) -> Self {
        Self(self.0.clone().embed(path, contents))
    }

    fn include_dir(&self, folder: PathBuf) -> Self {
        Self(self.0.clone().include_dir(folder))
    }

    fn define(&self, name: &str, text: &str) -> Self {
        Self(self.0.clone().define(name, text))
    }

    fn options(&self, options: &str) -> Result<Self> {
        Ok(Self(self.0.clone().options(options)?))
    }

    fn instantiate(&self, name: &str) -> Self {
        Self(self.0.clone().instantiate(name))
    }

    fn language(&self, name: &str) -> PyResult<Self> {
        let all =
            [("portable", Language::Portable), ("cuda", Language::Cuda), ("ptx", Language::Ptx)];
        Ok(Self(self.0.clone().language(choose("language", name, &all)?)))
    }

    fn strict_math(&self) -> Self {
        Self(self.0.clone().strict_math())
    }

    fn debug(&self) -> Self {
        Self(self.0.clone().debug())
    }

    fn checked(&self) -> Self {
        Self(self.0.clone().checked())
    }

    fn build(&self, py: Python<'_>, device: &Device) -> Result<Program> {
        Ok(Program(py.detach(|| device.0.program(&self.0).build())?))
    }
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Program(ucl::Program);

#[pymethods]
impl Program {
    #[staticmethod]
    fn from_bytes(py: Python<'_>, device: &Device, bytes: &[u8]) -> Result<Self> {
        // SAFETY: as with a pickle, Python's users answer for where it comes from.
        Ok(Self(py.detach(|| unsafe { device.0.program_from_binary(bytes) })?))
    }

    #[staticmethod]
    fn load(py: Python<'_>, device: &Device, path: PathBuf) -> Result<Self> {
        // SAFETY: as above.
        Ok(Self(py.detach(|| unsafe { device.0.program_from_binary_file(path) })?))
    }

    fn to_bytes(&self, py: Python<'_>) -> Result<Vec<u8>> {
        Ok(py.detach(|| self.0.save().to_bytes())?)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| SavedProgram::FILE.write(&path, &self.0.save().to_bytes()?))?)
    }

    fn evaluate(&self, formula: &str) -> Result<usize> {
        Ok(self.0.source().unwrap_or_else(|| ucl::Source::from_text("")).evaluate(formula)?)
    }

    fn log(&self) -> &str {
        self.0.log()
    }

    fn unchecked(&self) -> Option<&str> {
        self.0.unchecked()
    }

    fn names(&self) -> Vec<&str> {
        self.0.signatures().iter().map(|it| &*it.name).collect()
    }

    fn kernel(&self, py: Python<'_>, name: &str) -> Result<Kernel> {
        Ok(py.detach(|| self.0.kernel(name))?.into())
    }

    fn variable(&self, py: Python<'_>, name: &str, element: &Type) -> Result<Buffer> {
        Ok(py.detach(|| self.0.variable_dyn(name, element.0))?.into())
    }
}

//! A loaded shared library.

use std::env::consts::DLL_EXTENSION;
use std::sync::{Arc, OnceLock};

use tempfile::TempDir;
use ucl_core::backend::{Checking, Checks, Library};
use ucl_core::{Error, ErrorKind, Result};

use crate::facts::Facts;
use crate::scratch::{Sweeper, private_folder, temporary_file_error};
use crate::toolchain::Toolchain;
use crate::{machine, spare};

/// What a program's kernels keep alive.
pub(crate) struct Code {
    pub library: Library,
    pub facts: Facts,
    /// Set if it tells a `Shadow` what it does.
    pub watched: Option<Arc<Checks>>,
    spare: OnceLock<Arc<Self>>,
    /// The library's file, where a debugger or the system still needs it.
    _folder: Option<(TempDir, Option<Sweeper>)>,
}

impl Code {
    /// # Safety
    /// The binary is intact.
    pub unsafe fn load(library: &[u8], checks: Option<Arc<Checks>>) -> Result<Arc<Self>> {
        let refuse = |message: String| Error::new(ErrorKind::Build, message);
        let facts = Facts::read(library).ok_or_else(|| {
            refuse("the binary was not built by this release's host backend".into())
        })?;
        let (there, here) = (&facts.processor, machine::processor());
        let lacking = machine::lacking(there, here);
        if !lacking.is_empty() {
            let lacking = lacking.join(", ");
            return Err(refuse(format!("the binary needs {lacking}, but this is {here}")));
        }
        // It would run, but one that is built here may run faster.
        let model = &machine::info().name;
        if !there.starts_with(model) && Toolchain::find().is_ok() {
            return Err(refuse(format!("the binary was built for {there}, but this is {here}")));
        }

        let folder = private_folder()?;
        let file = folder.path().join("program").with_extension(DLL_EXTENSION);
        std::fs::write(&file, library).map_err(temporary_file_error)?;
        // SAFETY: our compiler made the library for features that this processor has, and it has no initialisers.
        let library = unsafe { Library::new(&file) }.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            refuse(format!(
                "cannot load the program: {cause}; if that folder forbids running code, set TMPDIR \
                 to another"
            ))
        })?;
        let _folder = (facts.debug || cfg!(windows)).then(|| {
            let sweeper = Sweeper::start(folder.path());
            (folder, sweeper)
        });
        let watched = checks.filter(|checks| checks.level == Checking::All);
        Ok(Arc::new(Self { library, facts, watched, spare: OnceLock::new(), _folder }))
    }

    /// Its [`spare`], which the first call compiles.
    pub fn spare(&self) -> Result<&Arc<Self>> {
        if let Some(spare) = self.spare.get() {
            return Ok(spare);
        }
        // SAFETY: it has just been compiled.
        let built = unsafe { Self::load(&spare::compile(&self.library)?, None) }?;
        Ok(self.spare.get_or_init(|| built))
    }
}

//! A loaded shared library.

use std::collections::BTreeMap;
use std::env::consts::DLL_EXTENSION;
use std::sync::{Arc, OnceLock};

use ucl_core::backend::{Binary, Checking, Kernel, Library, Program};
use ucl_core::{Error, ErrorKind, Resources, Result, Signature};

use crate::facts::Facts;
use crate::kernel::{Code, HostKernel};
use crate::machine;
use crate::scratch::{Sweeper, private_folder, temporary_file_error};
use crate::toolchain::Toolchain;

pub(crate) struct HostProgram {
    pub code: Arc<Code>,
    resources: BTreeMap<String, Resources>,
}

impl HostProgram {
    /// # Safety
    /// The binary is intact.
    pub unsafe fn load(binary: &Binary) -> Result<Self> {
        let refuse = |message: String| Error::new(ErrorKind::Build, message);
        let facts = Facts::read(&binary.code).ok_or_else(|| {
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
        std::fs::write(&file, &binary.code).map_err(temporary_file_error)?;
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
        let watched = binary.checks.clone().filter(|checks| checks.level == Checking::All);
        let code = Arc::new(Code { library, facts, watched, spare: OnceLock::new(), _folder });
        Ok(Self { code, resources: binary.resources.clone() })
    }
}

impl Program for HostProgram {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn Kernel>> {
        let mut resources = self.resources.get(&signature.symbol).copied().unwrap_or_default();
        resources.largest_block = machine::MAX_BLOCK;
        Ok(Arc::new(HostKernel::find(&self.code, signature, resources)?))
    }
}

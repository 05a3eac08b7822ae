//! The kernel that runs a launch with a global offset.
//!
//! CUDA has no such offset, and adding one to every id would cost the launches that have none. So
//! there the first launch with an offset builds its program again.

use std::sync::Arc;

use super::{Kernel, Program, load};
use crate::backend::{self, Dialect};
use crate::sync::lock;
use crate::{Error, ErrorKind, Language, Result};

impl Kernel {
    pub(crate) fn backend_for_offset(&self) -> Result<&Arc<dyn backend::Kernel>> {
        let is_on_cuda = self.device().0.backend.compiler().target().dialect == Dialect::Cuda;
        match (self.program().0.code.artifact.language, is_on_cuda) {
            (Some(Language::Portable) | None, false) => return Ok(self.backend()),
            (Some(Language::Portable), true) => {}
            _ => {
                let message = "CUDA's kernels have no global offset; pass it as an argument";
                return Err(Error::new(ErrorKind::Shape, message));
            }
        }
        if let Some(kernel) = self.with_offset().get() {
            return Ok(kernel);
        }
        let program = self.program().for_offset();
        let program =
            program.map_err(|error| error.about("a global offset needs a second build"))?;
        let kernel = program.kernel(&self.signature().name)?;
        Ok(self.with_offset().get_or_init(|| kernel.backend().clone()))
    }
}

impl Program {
    fn for_offset(&self) -> Result<Self> {
        let (device, mut known) = (self.device(), lock(&self.0.with_offset));
        if let Some(program) = &*known {
            return Ok(program.clone());
        }
        let recipe = self.0.code.artifact.recipe.clone();
        let mut recipe = recipe.ok_or_else(|| Error::invalid("it was saved without sources"))?;
        recipe.part_mut(Some(device.info().backend())).global_offset = true;
        let program = load::build(device, recipe)?;
        if program.0.code.artifact.binary.checks != self.0.code.artifact.binary.checks {
            return Err(Error::invalid(
                "that checks other things than the saved one; save it again",
            ));
        }
        Ok(known.insert(program).clone())
    }
}

//! The buffers that hold a portable program's `__global` variables.

use std::sync::Arc;

use super::Program;
use crate::backend::ProgramVariable;
use crate::memory::Allocation;
use crate::{Device, Error, Result};

/// A buffer for each of `variables`, with its first value.
pub(super) fn allocate(
    device: &Device,
    variables: &[ProgramVariable],
) -> Result<Vec<Arc<Allocation>>> {
    if variables.is_empty() {
        return Ok(Vec::new());
    }
    let (queue, mut all) = (device.queue()?, Vec::new());
    for variable @ ProgramVariable { bytes, initial, .. } in variables {
        let explain = |error: Error| error.about(format!("the variable `{}`", variable.name()));
        let mut buffer = queue.zeros::<u8>(*bytes).map_err(explain)?;
        queue.write(initial, &mut buffer.slice_mut(..initial.len())?).map_err(explain)?;
        all.push(buffer.allocation.clone());
    }
    queue.finish().map(|()| all)
}

impl Program {
    /// Its variable of this name, if ucl holds that.
    pub(crate) fn stored(&self, name: &str) -> Option<(&ProgramVariable, &Arc<Allocation>)> {
        let variables = &self.0.code.artifact.binary.storage;
        let index = variables.binary_search_by_key(&name, ProgramVariable::name).ok()?;
        Some((&variables[index], self.0.storage.get(index)?))
    }
}

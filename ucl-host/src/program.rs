//! A program, as the core holds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ucl_core::backend::{Binary, Kernel, Program};
use ucl_core::{Resources, Result, Signature};

use crate::code::Code;
use crate::kernel::HostKernel;
use crate::machine;

pub(crate) struct HostProgram {
    code: Arc<Code>,
    resources: BTreeMap<String, Resources>,
}

impl HostProgram {
    /// # Safety
    /// The binary is intact.
    pub unsafe fn load(binary: &Binary) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self { code: unsafe { Code::load(binary) }?, resources: binary.resources.clone() })
    }
}

impl Program for HostProgram {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn Kernel>> {
        let mut resources = self.resources.get(&signature.symbol).copied().unwrap_or_default();
        resources.largest_block = machine::MAX_BLOCK;
        Ok(Arc::new(HostKernel::find(&self.code, signature, resources)?))
    }
}

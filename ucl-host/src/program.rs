//! A program, as the core holds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ucl_core::backend::{Binary, Buffer, Kernel, Program};
use ucl_core::{Resources, Result, Signature};

use crate::buffer::HostBuffer;
use crate::code::Code;
use crate::kernel::HostKernel;
use crate::{cuda, machine};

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
        if signature.portable {
            resources.largest_block = machine::MAX_BLOCK;
        }
        Ok(Arc::new(HostKernel::find(&self.code, signature, resources)?))
    }

    fn variable(&self, name: &str) -> Result<Option<(Arc<dyn Buffer>, usize)>> {
        // SAFETY: cuda.rs gives such a symbol this type.
        let found =
            unsafe { self.code.library.get::<*const Variable>(&*cuda::variable_symbol(name)) };
        // SAFETY: the library is loaded.
        let Ok(Variable { address, bytes, is_constant }) = found.map(|it| unsafe { **it }) else {
            return Ok(None);
        };
        if !is_constant {
            let memory = HostBuffer::borrowed(address.expose_provenance());
            return Ok(Some((Arc::new(InLibrary { memory, _code: self.code.clone() }), bytes)));
        }
        // A buffer can be written, and the system may forbid that of the original.
        let copy = HostBuffer::allocate(bytes)?;
        // SAFETY: both have that many bytes, and nothing writes a constant.
        unsafe { copy.map(true)?.copy_from_nonoverlapping(address, bytes) };
        Ok(Some((Arc::new(copy), bytes)))
    }
}

/// `ucl_host::variable` in cpp/cuda.h.
#[derive(Clone, Copy)]
#[repr(C)]
struct Variable {
    address: *const u8,
    bytes: usize,
    is_constant: bool,
}

/// A variable's memory, which keeps its library loaded.
struct InLibrary {
    memory: HostBuffer,
    _code: Arc<Code>,
}

impl Buffer for InLibrary {
    fn handle(&self) -> usize {
        self.memory.handle()
    }

    unsafe fn map(&self, write: bool) -> Result<*mut u8> {
        // SAFETY: the caller's promise.
        unsafe { self.memory.map(write) }
    }
}

//! A program, as the core holds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ucl_core::backend::{Binary, Buffer, Kernel, Program};
use ucl_core::{Resources, Result, Signature};

use crate::buffer::HostBuffer;
use crate::code::Code;
use crate::kernel::HostKernel;
use crate::{cuda, machine};

/// Ends the code of a program with two libraries, after the length of the first.
const TWO_LIBRARIES: &[u8] = b"ucl host libraries";

/// One program of the kernels that the front end has translated and those that a C++ compiler has read.
pub(crate) fn joined(mut whole: Binary, of_cpp: Binary) -> Binary {
    let length = whole.code.len().to_le_bytes();
    whole.code.extend([&of_cpp.code, &length[..], TWO_LIBRARIES].concat());
    whole.signatures.extend(of_cpp.signatures);
    whole.resources.extend(of_cpp.resources);
    whole.variables = of_cpp.variables;
    whole.log += &of_cpp.log;
    whole
}

pub(crate) struct HostProgram {
    /// The library of its portable kernels, and that of the rest. Mostly they are one.
    portable: Arc<Code>,
    code: Arc<Code>,
    resources: BTreeMap<String, Resources>,
}

impl HostProgram {
    /// # Safety
    /// The binary is intact.
    pub unsafe fn load(binary: &Binary) -> Result<Self> {
        let parts = binary.code.strip_suffix(TWO_LIBRARIES).and_then(|rest| {
            let (both, length) = rest.split_last_chunk()?;
            both.split_at_checked(usize::from_le_bytes(*length))
        });
        let first = parts.map_or(&*binary.code, |parts| parts.0);
        // SAFETY: the caller's promise.
        let load = |library, checks| unsafe { Code::load(library, checks) };
        let portable = load(first, binary.checks.clone())?;
        let code = parts.map_or(Ok(portable.clone()), |parts| load(parts.1, None))?;
        Ok(Self { portable, code, resources: binary.resources.clone() })
    }
}

impl Program for HostProgram {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn Kernel>> {
        let mut resources = self.resources.get(&signature.symbol).copied().unwrap_or_default();
        if signature.portable {
            resources.largest_block = machine::MAX_BLOCK;
        }
        let code = if signature.portable { &self.portable } else { &self.code };
        Ok(Arc::new(HostKernel::find(code, signature, resources)?))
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

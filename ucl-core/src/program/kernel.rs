//! A kernel of a program.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::Usual;
use crate::backend::{self, Checking, Dialect};
use crate::{Detail, Device, Program, Resources, Signature};

/// A function that a queue can launch, from any number of threads at once. It keeps its program.
///
/// ```
/// use ucl::Shape;
///
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let add = device.program_from_text(source).build()?.kernel("add")?;
/// assert_eq!(add.signature().to_string(), "add(__global int *x, int step)");
///
/// let queue = device.queue()?;
/// let mut x = queue.upload(&[1, 2])?;
/// // SAFETY: there is one item for each element.
/// unsafe { queue.launch(&add, Shape::exact(2), (&mut x, 10))? };
/// assert_eq!(queue.download(&x)?, [11, 12]);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    program: Program,
    state: Arc<KernelState>,
}

pub(super) struct KernelState {
    backend: Arc<dyn backend::Kernel>,
    with_offset: OnceLock<Arc<dyn backend::Kernel>>,
    name: Arc<str>,
    signature: Signature,
    /// The same with the parameters for the variables of its program.
    launched: Arc<Signature>,
    usual: Box<[Usual]>,
    resources: Resources,
    is_native_cuda: bool,
    can_fail: bool,
    is_watched: bool,
}

impl KernelState {
    pub(super) fn new(
        program: &Program,
        backend: Arc<dyn backend::Kernel>,
        signature: &Signature,
        launched: Signature,
    ) -> Self {
        let (device, is_checked) = (program.device(), program.checks(signature).is_some());
        let is_native_cuda = signature.cuda.is_some()
            || !signature.portable
                && device.0.backend.compiler().target().dialect != Dialect::OpenCl;
        let (mut signature, mut resources) = (signature.clone(), backend.resources());
        if let Some(terms) = &signature.cuda {
            resources.largest_block = resources.largest_block.min(terms.largest_block);
        }
        // Where the format tells nothing, only the loaded kernel shows that it uses local memory.
        signature.depends_on_block |=
            signature.detail == Detail::Nothing && resources.local_memory > 0;
        Self {
            name: signature.name.as_str().into(),
            usual: Usual::of_each(&signature),
            is_watched: is_checked
                || device.checking() != Checking::Off
                || launched.parameters.len() > signature.parameters.len(),
            signature,
            launched: Arc::new(launched),
            resources,
            can_fail: is_checked || backend.can_fail(),
            backend,
            with_offset: OnceLock::new(),
            is_native_cuda,
        }
    }
}

impl Kernel {
    pub(super) fn new(program: Program, state: Arc<KernelState>) -> Self {
        Self { program, state }
    }

    /// Its name and parameters, and how much of them a launch can check.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.state.signature
    }

    /// Its registers, local memory and largest block.
    #[inline]
    pub fn resources(&self) -> Resources {
        self.state.resources
    }

    /// The program that it is part of.
    #[inline]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        self.program.device()
    }

    #[inline]
    pub(crate) fn backend(&self) -> &Arc<dyn backend::Kernel> {
        &self.state.backend
    }

    /// The same kernel of its program's second build.
    pub(super) fn with_offset(&self) -> &OnceLock<Arc<dyn backend::Kernel>> {
        &self.state.with_offset
    }

    #[inline]
    pub(crate) fn usual(&self) -> &[Usual] {
        &self.state.usual
    }

    #[inline]
    pub(crate) fn shared_name(&self) -> &Arc<str> {
        &self.state.name
    }

    /// Its signature, with the parameters for the variables of its program.
    pub(crate) fn launched_signature(&self) -> &Arc<Signature> {
        &self.state.launched
    }

    /// Whether it takes hidden arguments, or its launches are inspected.
    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.state.is_watched
    }

    /// Whether it follows CUDA's conventions for shared memory and textures.
    #[inline]
    pub(crate) fn is_native_cuda(&self) -> bool {
        self.state.is_native_cuda
    }

    /// Whether a launch can fail and leave the device usable.
    #[inline]
    pub(crate) fn can_fail(&self) -> bool {
        self.state.can_fail
    }

    /// How errors name it.
    #[cold]
    pub(crate) fn subject(&self) -> String {
        format!("kernel `{}` ({})", self.state.name, self.program.name())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} on {})", self.signature(), self.device())
    }
}

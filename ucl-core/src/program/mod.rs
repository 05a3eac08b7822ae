//! Programs on a device, and their kernels.

mod builder;
mod formula;
mod kept;
mod kernel;
mod load;
mod offset;
mod options;
mod saved;
mod storage;
mod survey;
mod unchecked;
mod usual;
mod variable;

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

pub use builder::{ProgramBuilder, Source};
pub use kernel::Kernel;
use kernel::KernelState;
pub use saved::SavedProgram;
use smallvec::SmallVec;
pub use survey::MacroUse;
pub(crate) use usual::{Usual, may_write};

use crate::backend::{self, Checks, ProgramVariable};
use crate::caller::require_free_caller;
use crate::compile::Artifact;
use crate::memory::Allocation;
use crate::order::Timeline;
use crate::sync::{exclusive, lock};
use crate::{Detail, Device, Error, ErrorKind, Language, Result, Signature};

/// Kernels that were compiled together for one device. Clones are the same program.
///
/// ```
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let program = device.program_from_text(source).build()?;
/// assert_eq!(program.signatures()[0].name, "add");
///
/// let bytes = program.save().to_bytes()?;
/// // SAFETY: ucl has just made these bytes.
/// let loaded = unsafe { device.program_from_binary(&bytes)? };
/// assert_eq!(loaded.kernel("add")?.signature(), program.kernel("add")?.signature());
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct Program(Arc<ProgramState>);

struct ProgramState {
    code: Arc<Code>,
    device: Device,
    /// Whether other programs have the same code.
    is_kept: bool,
    /// Programs built for templates that were asked for by name.
    instances: Mutex<BTreeMap<String, Program>>,
    variables: Mutex<BTreeMap<String, Arc<Allocation>>>,
    has_variables: AtomicBool,
    /// Its second build on CUDA, once a launch has had a global offset.
    with_offset: Mutex<Option<Program>>,
    /// A buffer for each variable of portable source.
    storage: Vec<Arc<Allocation>>,
}

/// The part of a program that does not keep its device open.
struct Code {
    artifact: Artifact,
    unchecked: Option<String>,
    backend: Option<Arc<dyn backend::Program>>,
    kernels: Mutex<BTreeMap<String, Arc<KernelState>>>,
    timeline: Arc<Timeline>,
}

impl Program {
    fn new(
        device: &Device,
        artifact: Artifact,
        backend: Arc<dyn backend::Program>,
    ) -> Result<Self> {
        let timeline = device.0.timeline.clone();
        let unchecked = unchecked::statement(device, &artifact);
        // Whoever sets `UCL_CHECK` may have no code that would ask.
        unchecked.iter().for_each(|text| _ = writeln!(std::io::stderr(), "ucl: {text}"));
        let code = Code {
            artifact,
            unchecked,
            backend: Some(backend),
            kernels: Mutex::default(),
            timeline,
        };
        Self::over(device, Arc::new(code), false)
    }

    fn over(device: &Device, code: Arc<Code>, is_kept: bool) -> Result<Self> {
        let variables = &code.artifact.binary.storage;
        if let Some(variable) = variables.first().filter(|_| is_kept) {
            return Err(Error::invalid(format!(
                "a kept program cannot have a variable such as `{}`; make it `__constant`, or \
                 pass a buffer",
                variable.name()
            )));
        }
        let storage = storage::allocate(device, variables)?;
        let (instances, variables) = Default::default();
        Ok(Self(Arc::new(ProgramState {
            code,
            device: device.clone(),
            is_kept,
            instances,
            variables,
            has_variables: false.into(),
            with_offset: Mutex::default(),
            storage,
        })))
    }

    /// The device that it was built for.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The compiler's whole log, with its warnings.
    pub fn log(&self) -> &str {
        &self.0.code.artifact.binary.log
    }

    /// What it was asked to [check](ProgramBuilder::checked) and cannot, as in CUDA C++ and PTX. Its
    /// build has printed the same to standard error.
    pub fn unchecked(&self) -> Option<&str> {
        self.0.code.unchecked.as_deref()
    }

    /// Those of one of its kernels. What a C++ compiler built has none.
    pub(crate) fn checks(&self, kernel: &Signature) -> Option<&Arc<Checks>> {
        self.0.code.artifact.binary.checks.as_ref().filter(|_| kernel.portable)
    }

    /// The signatures of its kernels.
    pub fn signatures(&self) -> &[Signature] {
        &self.0.code.artifact.binary.signatures
    }

    /// Whether its binary came from the cache or a saved program, so that no compiler ran.
    pub fn was_reused(&self) -> bool {
        self.0.code.artifact.reused
    }

    /// The kernel of that name as it is written, such as `saxpy` or `physics::scale<double>`.
    ///
    /// A template that [`ProgramBuilder::instantiate`] did not name is compiled now, as a program of
    /// its own. It is refused if it would need to share a variable with this one.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        require_free_caller()?;
        fn squeezed(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !byte.is_ascii_whitespace())
        }
        let is_meant = |known: &&Signature| {
            known.name == name
                || known.symbol == name
                || !known.portable && squeezed(&known.name).eq(squeezed(name))
        };
        let mut named: SmallVec<[_; 1]> = self.signatures().iter().filter(is_meant).collect();
        // An instance may have been named in two spellings.
        named.dedup_by_key(|known| &known.symbol);
        let template = name.split(['<', '(']).next().unwrap_or_default().trim();
        if let Some(why) = self.0.code.artifact.binary.refused.get(template) {
            // The host's refusals name the one backend that is left.
            let others = match self.device().info().backend() {
                "host" => "",
                _ => "; the `host` and `cuda` backends run this kernel",
            };
            let message = format!("{} cannot run `{name}`{others}", self.device());
            return Err(Error::new(ErrorKind::Build, message).with_log(why));
        }
        match named[..] {
            [signature] => self.load_kernel(signature),
            [] if name.contains('<')
                && self.0.code.artifact.language == Some(Language::Cuda)
                && !self.0.code.artifact.instantiates(name) =>
            {
                self.instance(name)?.kernel(name)
            }
            // An old driver cannot list the kernels of a foreign binary.
            [] if self.signatures().is_empty() && self.0.code.artifact.language.is_none() => {
                self.load_kernel(&Signature::new(name, Vec::new(), Detail::Nothing))
            }
            [] => {
                let names: Vec<_> =
                    self.signatures().iter().map(|known| format!("`{}`", known.name)).collect();
                let present = if names.is_empty() {
                    "it has no kernels".into()
                } else {
                    format!("it has {}", names.join(", "))
                };
                Err(Error::new(
                    ErrorKind::NotFound,
                    format!("{} has no kernel `{name}`; {present}", self.name()),
                ))
            }
            // Overloads have their parameters in their names, but an unnamed namespace leaves no mark.
            _ => {
                let choices: Vec<_> =
                    named.iter().map(|known| format!("`{}` for {known}", known.symbol)).collect();
                Err(Error::invalid(format!(
                    "several kernels of {} are called `{name}`; ask for {}",
                    self.name(),
                    choices.join(", or ")
                )))
            }
        }
    }

    fn load_kernel(&self, signature: &Signature) -> Result<Kernel> {
        let mut kernels = lock(&self.0.code.kernels);
        let state = match kernels.get(&signature.symbol) {
            Some(state) => state.clone(),
            None => {
                let variables = &self.0.code.artifact.binary.storage;
                let launched = ProgramVariable::with_hidden_parameters(signature, variables);
                let whole =
                    self.checks(signature).map(|_| Checks::with_hidden_parameters(&launched));
                let backend = self
                    .backend()?
                    .kernel(whole.as_ref().unwrap_or(&launched))
                    .map_err(|error| self.device().explain(error.about(self.name())))?;
                let state = Arc::new(KernelState::new(self, backend, signature, launched));
                kernels.entry(signature.symbol.clone()).or_insert(state).clone()
            }
        };
        Ok(Kernel::new(self.clone(), state))
    }

    fn instance(&self, name: &str) -> Result<Self> {
        let mut instances = lock(&self.0.instances);
        if let Some(program) = instances.get(name) {
            return Ok(program.clone());
        }
        let mut recipe = self.0.code.artifact.recipe.clone().unwrap_or_default();
        recipe.instances.push(name.into());
        let program = load::build(self.device(), recipe)?;
        self.refuse_shared_variables(name, &program, instances.values())?;
        Ok(instances.entry(name.into()).or_insert(program).clone())
    }

    /// Its binary, signatures, sources and options, to store.
    pub fn save(&self) -> SavedProgram {
        let (backend, compiler) =
            (self.device().info().backend(), self.device().0.backend.compiler());
        SavedProgram::new(backend, compiler, self.0.code.artifact.clone())
    }

    fn name(&self) -> &str {
        &self.0.code.artifact.name
    }

    fn backend(&self) -> Result<&dyn backend::Program> {
        self.0.code.backend.as_deref().ok_or_else(|| Error::invalid("the program was dropped"))
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        let loaded = (std::mem::take(exclusive(&mut self.kernels)), self.backend.take());
        self.timeline.release_after(None, loaded);
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({} on {})", self.name(), self.device())
    }
}

//! One build: reading its sources, and running the front end and the compiler on them.

use std::mem::take;
use std::sync::Arc;

use ucl_lang::{Checking, Checks, Contents, CppRequest, ProgramVariable};

use super::artifact::Artifact;
use super::key::{Key, key};
use super::recipe::{Found, Language, Recipe};
use crate::backend::{Binary, Bundle, Compiler, Dialect, Options, Translation, Unit};
use crate::float_mode::StandardFloats;
use crate::threads::with_stack;
use crate::{DataType, Detail, DeviceInfo, Error, ErrorKind, Parameter, Result, Signature};

/// NVRTC and OpenCL's compilers recurse as deeply as the source nests, on their caller's stack.
const COMPILER_STACK_BYTES: usize = 256 << 20;

/// What the front end hands on.
enum Input {
    Portable(Box<Translation>),
    Cuda(Bundle),
    Ptx(Contents),
}

/// Each step runs at most once, and a file that one has read is held for the rest.
pub(crate) struct Job<'a> {
    backend: &'a str,
    compiler: &'a dyn Compiler,
    whole: Recipe,
    /// The backend's part of the whole.
    recipe: Recipe,
    language: Language,
    options: Options,
    input: Option<Input>,
    /// Whether the files that were read first are all that the compiler reads.
    has_all_files: bool,
    /// The front end computes constants, and a driver may compile as it loads.
    _floats: StandardFloats,
}

impl<'a> Job<'a> {
    pub(crate) fn new(backend: &'a str, compiler: &'a dyn Compiler, whole: Recipe) -> Result<Self> {
        let recipe = whole.for_backend(backend);
        let (language, mut options) = (recipe.language()?, recipe.compiler_options()?);
        if !is_checkable(language, compiler) {
            options.checking = Checking::Off;
        }
        if language == Language::Ptx && compiler.target().dialect != Dialect::Cuda {
            let advice = "use a `cuda` device, or portable source, or give this backend a variant";
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("it is PTX, which only CUDA runs; {advice}"),
            ));
        }
        let (input, has_all_files, _floats) = (None, false, StandardFloats::enter());
        Ok(Self {
            backend,
            compiler,
            whole,
            recipe,
            language,
            options,
            input,
            has_all_files,
            _floats,
        })
    }

    /// Makes the binary check at least this much, if it can. Its recipe stays as it is.
    pub(crate) fn check(&mut self, least: Checking) {
        if is_checkable(self.language, self.compiler) {
            self.options.checking = self.options.checking.max(least);
        }
    }

    /// Reads every file that the source may include. Mostly a scan of its `#include` lines finds
    /// them, so that a cached build needs no front end.
    pub(crate) fn read(&mut self) -> Result<()> {
        let can_scan = self.language == Language::Portable && self.recipe.can_be_read_twice();
        match can_scan.then(|| ucl_lang::bundle(&self.recipe.sources())) {
            Some(Ok(Bundle { complete: true, files, includes, .. })) => {
                self.recipe.remember(self.backend, Found { files, includes });
                self.has_all_files = true;
            }
            // Only the preprocessor knows what a macro names, and which headers matter.
            _ => self.has_all_files = !matches!(self.input()?, Input::Cuda(it) if !it.complete),
        }
        Ok(())
    }

    /// Whether a binary may be stored under its key.
    pub(crate) fn has_all_files(&self) -> bool {
        self.has_all_files
    }

    /// Its key in the cache, once it is read, unless the compiler may read more.
    pub(crate) fn key(&self, device: &DeviceInfo) -> Result<Option<Key>> {
        if self.has_all_files {
            key(&self.recipe, self.options.checking, device, self.compiler)
        } else {
            Ok(None)
        }
    }

    /// Its text, if it is PTX, which only a driver compiles.
    pub(crate) fn ptx(&mut self) -> Result<Option<&[u8]>> {
        let input = if self.language == Language::Ptx { Some(self.input()?) } else { None };
        Ok(if let Some(Input::Ptx(text)) = input { Some(text) } else { None })
    }

    fn input(&mut self) -> Result<&Input> {
        let input = match self.input.take() {
            Some(input) => input,
            None => {
                let (input, found) = self.run_front_end()?;
                self.has_all_files &= self.recipe.has_seen(&found);
                self.recipe.remember(self.backend, found);
                input
            }
        };
        Ok(self.input.insert(input))
    }

    fn run_front_end(&self) -> Result<(Input, Found)> {
        let recipe = &self.recipe;
        Ok(match (self.language, &recipe.roots[..]) {
            (Language::Portable, _) => {
                let mut translation =
                    ucl_lang::translate(&recipe.sources(), &self.options, self.compiler.target())
                        .map_err(|error| recipe.suggest_language(error.into()))?;
                let (files, includes) =
                    (take(&mut translation.files), take(&mut translation.includes));
                (Input::Portable(Box::new(translation)), Found { files, includes })
            }
            (Language::Cuda, _) => {
                let mut bundle = ucl_lang::bundle_cuda(&recipe.sources(), &self.options)?;
                let (files, includes) = (take(&mut bundle.files), take(&mut bundle.includes));
                (Input::Cuda(bundle), Found { files, includes })
            }
            (Language::Ptx, [root])
                if recipe.defines.is_empty() && recipe.forced_includes.is_empty() =>
            {
                let text = recipe.read(root)?;
                let files = [(root.clone(), text.clone())].into();
                (Input::Ptx(text), Found { files, includes: Default::default() })
            }
            (Language::Ptx, _) => {
                return Err(Error::invalid("PTX is one source, with no defines or includes"));
            }
        })
    }

    /// The log starts with the front end's warnings.
    pub(crate) fn compile(&mut self) -> Result<Binary> {
        self.input()?;
        match &self.input {
            Some(Input::Portable(translation)) => {
                self.run_compiler(Unit::Portable(translation), &translation.log)
            }
            Some(Input::Cuda(bundle)) if self.compiler.target().dialect == Dialect::Cuda => {
                self.compile_with_nvrtc(bundle)
            }
            Some(Input::Cuda(_)) => self.compile_away_from_cuda(),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                "PTX is compiled by the driver, so it needs a device",
            )),
        }
    }

    /// NVRTC gets the source as it is, since only it knows the toolkit's macros. If it cannot take
    /// that, it gets the device's part, with the headers that `nvcc` reads unasked.
    fn compile_with_nvrtc(&self, bundle: &Bundle) -> Result<Binary> {
        let (include_dirs, instances) =
            (self.recipe.compiler_include_dirs(), &self.recipe.instances);
        let refusal = match self.run_compiler(Unit::Cuda { bundle, include_dirs, instances }, "") {
            Err(error) if error.kind() == ErrorKind::Build => error,
            outcome => return outcome,
        };
        let (sources, target) = (self.recipe.sources(), self.compiler.target());
        match ucl_lang::without_host_code(&sources, &self.options, target, instances) {
            Ok(Some((ref bundle, warnings))) => {
                self.run_compiler(Unit::Cuda { bundle, include_dirs, instances }, &warnings)
            }
            Ok(None) => Err(refusal),
            Err(error) => {
                let log = format!("{error}\n{}", refusal.log().unwrap_or_default());
                Err(refusal.with_log(log))
            }
        }
    }

    /// The tree reads it if it can. On the host, the C++ compiler gets the rest, and the log says which.
    fn compile_away_from_cuda(&self) -> Result<Binary> {
        let (sources, target) = (self.recipe.sources(), self.compiler.target());
        let (instances, is_host) = (&self.recipe.instances, target.dialect == Dialect::Host);
        let note = |text: &str| match is_host && !self.options.standard.contains("-w") {
            true => format!("{}: note: {text}\n", self.recipe.name()),
            false => String::new(),
        };
        let (translation, refusal) = match ucl_lang::translate_cuda(&sources, &self.options, target)
        {
            Ok(all) if !is_host || all.refused.is_empty() && instances.is_empty() => {
                let note = note("its kernels are C, so they are built as portable ones are");
                return self.run_compiler(Unit::Portable(&all), &(note + &all.log));
            }
            Ok(some) => {
                let refusal = some.refused.values().next().cloned();
                // The instances may use those variables too.
                (some.variables.is_empty().then_some(some), refusal)
            }
            Err(error) if error.kind != ucl_lang::ErrorKind::Source => return Err(error.into()),
            Err(error) if is_host => (None, Some(error.message)),
            Err(error) => {
                return Err(Error::from(error).followed_by(
                    "OpenCL runs only CUDA C++ that is C; the `host` and `cuda` backends take all of C++",
                ));
            }
        };
        let Self { compiler, options, .. } = self;
        // SAFETY: whoever added a raw flag vouched for it.
        let conversions = &|code: &str| unsafe { compiler.conversions(code, options) };
        let others = translation.as_ref().map_or(&[][..], |it| &it.kernels);
        let request = CppRequest { instances, others, conversions };
        let program = ucl_lang::cuda_as_cpp(&sources, options, target, request)?;
        let reason = match instances.first() {
            Some(instance) => format!("`{instance}` is a template"),
            None => refusal
                .unwrap_or_default()
                .lines()
                .last()
                .unwrap_or_default()
                .replacen(" error:", "", 1),
        };
        let names = Vec::from_iter(others.iter().map(|it| format!("`{}`", it.name))).join(", ");
        let except = if others.is_empty() { names } else { format!(" except for {names}") };
        let note =
            note(&format!("the C++ compiler builds it{except}, as it is more than C ({reason})"));
        let others = translation.as_ref().filter(|_| !others.is_empty());
        self.run_compiler(Unit::Cpp { program: &program, others }, &(note + &program.log))
    }

    fn run_compiler(&self, unit: Unit<'_>, warnings: &str) -> Result<Binary> {
        let Self { compiler, options, .. } = self;
        // SAFETY: whoever added a raw flag vouched for it.
        let compile = || unsafe { compiler.compile(unit, options) };
        let compiled = with_stack(COMPILER_STACK_BYTES, compile);
        let mut binary = compiled.map_err(|error| match error.log() {
            Some(log) => error.clone().with_log(format!("{warnings}{log}")),
            None => error,
        })?;
        binary.log.insert_str(0, warnings);
        let (translation, refused) = match unit {
            Unit::Portable(translation) => (Some(translation), &translation.refused),
            Unit::Cpp { program, others } => (others, &program.refused),
            Unit::Cuda { .. } => return Ok(binary),
        };
        binary.refused.clone_from(refused);
        let Some(Translation { checks, variables, .. }) = translation else { return Ok(binary) };
        for signature in binary.signatures.iter_mut().filter(|it| it.portable) {
            checks.iter().for_each(|_| Checks::hide_parameters(signature));
            ProgramVariable::hide_parameters(signature);
        }
        (binary.checks, binary.storage) = (checks.clone().map(Arc::new), variables.clone());
        Ok(binary)
    }

    /// The whole recipe, with the files that were read held in it.
    pub(crate) fn into_recipe(mut self) -> Recipe {
        let Recipe { seen: files, includes, .. } = self.recipe;
        self.whole
            .remember(self.backend, Found { files, includes: includes.into_iter().collect() });
        self.whole
    }

    pub(crate) fn finish(self, binary: Binary, reused: bool) -> Artifact {
        let (name, language) = (self.recipe.name(), Some(self.language));
        Artifact { name, recipe: Some(self.into_recipe()), language, binary, reused }
    }
}

/// Whether the tree may get to read it.
pub(crate) fn is_checkable(language: Language, compiler: &dyn Compiler) -> bool {
    match language {
        Language::Portable => true,
        Language::Cuda => compiler.target().dialect != Dialect::Cuda,
        Language::Ptx => false,
    }
}

pub(crate) fn without_device(
    backend: &str,
    compiler: &dyn Compiler,
    whole: Recipe,
) -> Result<Artifact> {
    let subject = format!("cannot compile {}", whole.name_on(backend));
    let compiled = Job::new(backend, compiler, whole)
        .and_then(|mut job| job.compile().map(|binary| job.finish(binary, false)));
    compiled.map_err(|error| error.about(subject))
}

/// Gives the structs of a program that 0.1.0 saved their fields, from its sources. If those cannot
/// be read here, as CUDA C++ cannot without NVRTC, it still runs, and its log says so.
pub(crate) fn recover_fields(backend: &str, compiler: &dyn Compiler, artifact: &mut Artifact) {
    let lacks_fields =
        |it: &Parameter| it.layout.is_none() && matches!(it.data, DataType::Record { .. });
    let signatures = &mut artifact.binary.signatures;
    let is_old =
        |it: &Signature| it.detail == Detail::Types && it.parameters.iter().any(lacks_fields);
    let Some(whole) = artifact.recipe.as_ref().filter(|_| signatures.iter().any(is_old)) else {
        return;
    };
    let read = || -> Result<Vec<Signature>> {
        let mut job = Job::new(backend, compiler, whole.clone())?;
        match job.input()? {
            Input::Portable(translation) => Ok(translation.kernels.clone()),
            _ => Ok(job.compile()?.signatures),
        }
    };
    let fresh = read().unwrap_or_else(|error| {
        artifact.binary.log += &format!("note: structs are compared only by size: {error}\n");
        Vec::new()
    });
    for old in signatures {
        let Some(new) = fresh.iter().find(|new| new.name == old.name) else { continue };
        for (old, new) in
            old.parameters.iter_mut().zip(&new.parameters).filter(|it| it.0.data == it.1.data)
        {
            old.layout.clone_from(&new.layout);
        }
    }
}

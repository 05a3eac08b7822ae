//! Describing a program.

use std::path::Path;

use super::{Program, SavedProgram, load};
use crate::compile::{Job, Recipe, Requirement, checked_recipe, without_device};
use crate::{Device, Language, MacroValue, Result, backend};

/// Sources and options, on their way to a [`Program`]. Nothing is read until it is built.
///
/// The first source sets the language. A `.ptx` file is PTX. A `.cu` file is CUDA C++, unless it
/// says `__kernel`, as Geryon's do. Anything else is portable, unless `NV_KERNEL` is defined.
///
/// ```
/// let program = ucl::open_default()?
///     .program_from_text("#include <real.h>\n __kernel void drift(__global real *x) { *x += DT; }")
///     .embed("real.h", "typedef float real;")
///     .define("DT", 0.5_f32)
///     .strict_math()
///     .build()?;
/// assert_eq!(program.signatures()[0].to_string(), "drift(__global float *x)");
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ProgramBuilder<On = Device> {
    pub(super) on: On,
    pub(super) recipe: Recipe,
    pub(super) requirements: Vec<Requirement>,
}

/// A [`ProgramBuilder`] that is not tied to a device.
pub type Source = ProgramBuilder<()>;

impl Device {
    /// Starts a program from a source file.
    pub fn program_from_file(&self, path: impl AsRef<Path>) -> ProgramBuilder {
        self.program(&Source::from_file(path))
    }

    /// Starts a program from source text.
    pub fn program_from_text(&self, text: impl AsRef<[u8]>) -> ProgramBuilder {
        self.program(&Source::from_text(text))
    }

    /// Starts a program from PTX text.
    pub fn program_from_ptx(&self, text: impl AsRef<[u8]>) -> ProgramBuilder {
        self.program_from_text(text).language(Language::Ptx)
    }

    /// Starts a program from a [`Source`].
    pub fn program(&self, source: &Source) -> ProgramBuilder {
        let Source { recipe, requirements, .. } = source.clone();
        ProgramBuilder { on: self.clone(), recipe, requirements }
    }
}

impl Source {
    pub(super) fn over(recipe: Recipe) -> Self {
        Self { on: (), recipe, requirements: Vec::new() }
    }

    /// A source file.
    pub fn from_file(path: impl AsRef<Path>) -> Self {
        Self::over(Recipe::default()).file(path)
    }

    /// Source text, which messages call `<source>`.
    pub fn from_text(text: impl AsRef<[u8]>) -> Self {
        Self::over(Recipe::default()).text(text)
    }

    /// Compiles with no device, as `ucl::compile_for_cuda` does. It is for a backend that has a
    /// compiler for machines other than this one, and `backend` is that backend's name.
    pub fn compile_with(
        &self,
        backend: &str,
        compiler: &dyn backend::Compiler,
    ) -> Result<SavedProgram> {
        let recipe =
            checked_recipe(self.recipe.clone(), self.requirements.clone(), backend, compiler)?;
        let artifact = without_device(backend, compiler, recipe)?;
        Ok(SavedProgram::new(backend, compiler, artifact))
    }
}

impl ProgramBuilder {
    /// Compiles and loads it, or takes it from the cache. This runs none of its code.
    pub fn build(self) -> Result<Program> {
        let (backend, compiler) = (self.on.info().backend(), self.on.0.backend.compiler());
        load::build(&self.on, checked_recipe(self.recipe, self.requirements, backend, compiler)?)
    }

    /// The same source, with the files that a build would read now held in it. Later
    /// edits do not reach it, and make the next snapshot differ from it, so it suits the key of a
    /// [kept program](Device::kept_program).
    pub fn snapshot(self) -> Result<Source> {
        let mut job =
            Job::new(self.on.info().backend(), self.on.0.backend.compiler(), self.recipe)?;
        job.read()?;
        Ok(Source { on: (), recipe: job.into_recipe(), requirements: self.requirements })
    }
}

impl<On> ProgramBuilder<On> {
    /// Appends a source file. All sources are read as one, in order.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.recipe.roots.push(path.as_ref().into());
        self
    }

    /// Appends source text.
    pub fn text(self, text: impl AsRef<[u8]>) -> Self {
        let name = match self.recipe.roots.len() {
            0 => "<source>".into(),
            earlier => format!("<source {}>", earlier + 1),
        };
        self.embed(&name, text).file(name)
    }

    /// Gives the contents of a source or header, which is then not looked for on disk. With
    /// `include_str!`, a binary needs no files beside it.
    pub fn embed(mut self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Self {
        self.recipe.files.insert(path.as_ref().into(), contents.as_ref().into());
        self
    }

    /// Reads a header before the sources.
    pub fn force_include(mut self, path: impl AsRef<Path>) -> Self {
        self.recipe.forced_includes.push(path.as_ref().into());
        self
    }

    /// Adds a folder in which `#include` looks, after the including file's own.
    pub fn include_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.recipe.include_dirs.push(folder.as_ref().into());
        self
    }

    /// Defines a macro, or defines it anew. [`MacroValue`] tells how the value is written.
    pub fn define(mut self, name: impl Into<String>, value: impl MacroValue) -> Self {
        let name = name.into();
        self.recipe.defines.retain(|(defined, _)| *defined != name);
        self.recipe.defines.push((name, value.spell()));
        self
    }

    /// Adds one of OpenCL's standard build options, such as `-cl-fast-relaxed-math`. Each backend
    /// translates it, or the build refuses it.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.recipe.options.push(option.into());
        self
    }

    /// Turns contraction off, and rounds division and square roots correctly.
    pub fn strict_math(mut self) -> Self {
        self.recipe.strict_math = true;
        self
    }

    /// Builds without optimisation and with debug information, so that gdb can step through a
    /// kernel on the host.
    pub fn debug(mut self) -> Self {
        self.recipe.debug = true;
        self
    }

    /// Compares each access with the very view or array that its pointer came from. A bad one does
    /// not happen: the next wait fails with its line, item and index, and what the launch wrote is
    /// spoiled. [`Program::unchecked`] tells what cannot be checked.
    ///
    /// ```
    /// let device = ucl::open_default()?;
    /// let source = "__kernel void shift(__global int *x) { x[0] = x[4]; }";
    /// let shift = device.program_from_text(source).checked().build()?.kernel("shift")?;
    /// let queue = device.queue()?;
    /// let mut x = queue.zeros::<i32>(8)?;
    /// // SAFETY: it makes no access outside the view.
    /// unsafe { queue.launch(&shift, ucl::Shape::exact(1), (x.slice_mut(..4)?,))? };
    /// assert_eq!(
    ///     queue.finish().unwrap_err().to_string(),
    ///     "<source>:1: work-item (0, 0, 0) of shift read x[4], which has 4 elements"
    /// );
    /// # Ok::<(), ucl::Error>(())
    /// ```
    pub fn checked(mut self) -> Self {
        self.recipe.checked = true;
        self
    }

    /// Sets the language, whatever the first source shows.
    pub fn language(mut self, language: Language) -> Self {
        self.recipe.language = Some(language);
        self
    }

    /// Compiles an instance of a CUDA C++ kernel template, such as `scale<double>`, with the rest.
    pub fn instantiate(mut self, name: impl Into<String>) -> Self {
        self.recipe.instances.push(name.into());
        self
    }

    /// Builds `source` instead on the backend of that name. It also gets this program's defines,
    /// include folders and embedded files, unless it has its own of the same name. It gets
    /// [`debug`](Self::debug) and [`checked`](Self::checked) too, and
    /// [`strict_math`](Self::strict_math) unless its own options relax math.
    pub fn variant(mut self, backend: impl Into<String>, source: Source) -> Self {
        let (backend, mut variant) = (backend.into(), source.recipe);
        for (mut path, contents) in std::mem::take(&mut variant.files) {
            // Texts have made-up names, which this program's own have too.
            if let Some(root) = variant
                .roots
                .iter_mut()
                .find(|root| **root == path && root.to_string_lossy().starts_with("<source"))
            {
                path = format!("<{backend} {}", &root.to_string_lossy()[1..]).into();
                root.clone_from(&path);
            }
            variant.files.insert(path, contents);
        }
        let only_there = |required| Requirement { backend: Some(backend.clone()), ..required };
        self.requirements.extend(source.requirements.into_iter().map(only_there));
        self.recipe.variants.insert(backend, variant);
        self
    }

    /// Passes one argument to the backend's compiler as it is.
    ///
    /// # Safety
    /// The flag changes neither the layout of parameters nor what building and loading do.
    pub unsafe fn raw_flag(mut self, flag: impl Into<String>) -> Self {
        self.recipe.raw_flags.push(flag.into());
        self
    }
}

//! Programs that were compiled earlier, by ucl or by another tool.

use std::fmt;
use std::path::Path;

use super::load;
use crate::backend::{Compiler, Foreign};
use crate::caller::require_free_caller;
use crate::compile::{
    Artifact, Container, is_checkable, is_container, packed, read_file, recover_fields,
    with_relative_code,
};
use crate::float_mode::StandardFloats;
use crate::{Device, Error, ErrorKind, FileKind, Program, Resources, Result, Signature};

/// A compiled program with its signatures, sources and options. Every later release reads it.
#[derive(Clone)]
pub struct SavedProgram(Container);

impl SavedProgram {
    /// The safe way to store one: `SavedProgram::FILE.write(path, &saved.to_bytes()?)`.
    pub const FILE: FileKind = FileKind::new("a saved program", is_container);

    pub(super) fn new(backend: &str, compiler: &dyn Compiler, artifact: Artifact) -> Self {
        let artifact = with_relative_code(artifact, backend, compiler);
        let convention = convention_of(&artifact, compiler);
        Self(Container { backend: backend.into(), convention, artifact })
    }

    /// The bytes to store, which [`Device::program_from_binary`] loads.
    ///
    /// They hold the files that some backend would compile, by relative names. Those that the build
    /// did not read, such as another backend's variant, are read now.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Container { backend, convention, artifact } = &self.0;
        Container { backend: backend.clone(), convention: *convention, artifact: packed(artifact)? }
            .encode()
    }

    /// Reads stored bytes, without loading their code.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Container::decode(bytes).map(Self)
    }

    /// Whether `bytes` begin as a saved program's do.
    pub fn recognizes(bytes: &[u8]) -> bool {
        is_container(bytes)
    }

    /// The driver's own binary alone, such as a cubin, for other tools.
    pub fn native_code(&self) -> &[u8] {
        &self.0.artifact.binary.code
    }

    /// The compiler's whole log.
    pub fn log(&self) -> &str {
        &self.0.artifact.binary.log
    }

    /// The signatures of its kernels.
    pub fn signatures(&self) -> &[Signature] {
        &self.0.artifact.binary.signatures
    }

    /// What one of its kernels needs, if the compiler told.
    pub fn resources(&self, kernel: &Signature) -> Option<Resources> {
        self.0.artifact.binary.resources.get(&kernel.symbol).copied()
    }
}

impl Device {
    /// Loads a [`SavedProgram`]'s bytes, or this backend's own kind of binary: a cubin, a fatbin or
    /// an OpenCL program binary.
    ///
    /// A saved program whose binary does not fit this device is rebuilt from the sources in it,
    /// and from no file on disk.
    ///
    /// # Safety
    /// The bytes come from a trusted compiler. Drivers do not check them, and on the host loading
    /// them can run code.
    pub unsafe fn program_from_binary(&self, bytes: &[u8]) -> Result<Program> {
        // SAFETY: the caller's promise.
        unsafe { self.load_binary("<binary>", bytes) }
    }

    /// Loads a file as [`Device::program_from_binary`] does its bytes.
    ///
    /// # Safety
    /// As for [`Device::program_from_binary`].
    pub unsafe fn program_from_binary_file(&self, path: impl AsRef<Path>) -> Result<Program> {
        // SAFETY: the caller's promise.
        unsafe {
            self.load_binary(&path.as_ref().display().to_string(), &read_file(path.as_ref())?)
        }
    }

    unsafe fn load_binary(&self, name: &str, bytes: &[u8]) -> Result<Program> {
        require_free_caller()?;
        let _floats = StandardFloats::enter();
        let explain = |error: Error| error.about(format!("cannot load {name} on {self}"));
        if bytes.is_empty() {
            return Err(explain(Error::new(ErrorKind::Format, "it is empty")));
        }
        if !is_container(bytes) {
            // SAFETY: the caller's promise.
            let (loaded, binary) =
                unsafe { self.0.backend.load_foreign(Foreign::Binary(bytes)) }.map_err(explain)?;
            return Program::new(
                self,
                Artifact { name: name.into(), recipe: None, language: None, binary, reused: true },
                loaded,
            );
        }
        let Container { backend, convention, mut artifact } =
            Container::decode(bytes).map_err(explain)?;
        let compiler = self.0.backend.compiler();
        let is_current =
            convention == convention_of(&artifact, compiler) || artifact.recipe.is_none();
        let wanted = self.checking().max(artifact.asked_checking(&backend));
        if let (Some(language), Some(recipe)) = (artifact.language, &artifact.recipe)
 && is_checkable(language, compiler)
            && artifact.checking() != wanted
            // One that cannot be rebuilt runs as it is, and says what it does not check.
            && let Ok(rebuilt) = load::build(self, recipe.clone())
        {
            return Ok(rebuilt);
        }
        let loaded = if backend == self.info().backend() && is_current {
            // SAFETY: the checksum shows that it is intact, and the caller vouches for its maker.
            unsafe { self.0.backend.load(&artifact.binary) }
        } else {
            let lack = if artifact.recipe.is_some() { "" } else { ", saved without sources" };
            Err(Error::new(ErrorKind::Unsupported, format!("it is a binary for {backend}{lack}")))
        };
        match loaded {
            Ok(loaded) => {
                recover_fields(&backend, compiler, &mut artifact);
                Program::new(self, artifact, loaded).map_err(explain)
            }
            Err(misfit) => {
                let recipe = artifact.recipe.ok_or_else(|| explain(misfit.clone()))?;
                load::build(self, recipe).map_err(|error| match error.kind() {
                    ErrorKind::Unavailable => error.about(explain(misfit)),
                    _ => error,
                })
            }
        }
    }
}

/// A checked kernel takes more parameters, so a release that knows no checks has to rebuild it.
fn convention_of(artifact: &Artifact, compiler: &dyn Compiler) -> u32 {
    let hidden = if artifact.binary.checks.is_some() { 1 << 16 } else { 0 };
    compiler.target().dialect.calling_convention() + hidden
}

impl fmt::Debug for SavedProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SavedProgram({} for {})", self.0.artifact.name, self.0.backend)
    }
}

//! All that a build is told. Saved programs store it, so its serialised form is permanent.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucl_lang::{Checking, Contents, Files, Include, Includes, Options, Sources, has_word};

use crate::size::Bytes;
use crate::{Error, Result};

/// The most that is read of PTX, a binary or a saved program.
const MOST_FILE_BYTES: u64 = 1 << 30;

/// The largest refused file that is searched for signs of another language.
const MOST_ADVISED_BYTES: u64 = 1 << 24;

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Language {
    /// OpenCL C, or Geryon's dialect of it. It runs on every backend.
    Portable,
    /// CUDA C++.
    Cuda,
    /// PTX.
    Ptx,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Recipe {
    pub language: Option<Language>,
    pub roots: Vec<PathBuf>,
    pub forced_includes: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    pub include_dirs: Vec<PathBuf>,
    pub options: Vec<String>,
    pub strict_math: bool,
    pub debug: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checked: bool,
    pub raw_flags: Vec<String>,
    pub instances: Vec<String>,
    /// By backend.
    pub variants: BTreeMap<String, Recipe>,
    /// Where `#include` lines led. A saved program keeps only those that a search would not find.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<(Include, Option<PathBuf>)>,
    /// The embedded files, which the variants get too. A container stores them outside its header.
    #[serde(skip)]
    pub files: Files,
    /// The files as a build read them, which later edits do not change.
    #[serde(skip)]
    pub seen: Files,
    /// Whether it is a saved program's, which has no files but the embedded ones.
    #[serde(skip)]
    pub is_sealed: bool,
    /// Whether it is the second build that a global offset needs on CUDA.
    #[serde(skip)]
    pub global_offset: bool,
}

/// What the front end came across.
pub(crate) struct Found {
    pub files: Files,
    pub includes: Includes,
}

impl Recipe {
    /// What to build on `backend`: this recipe, or its variant with this one's defines and folders.
    pub(crate) fn for_backend(&self, backend: &str) -> Self {
        self.select(Some(backend))
    }

    /// The same, where `None` stands for the backends that have no variant.
    pub(crate) fn select(&self, backend: Option<&str>) -> Self {
        let (mut files, is_sealed) = (self.files.clone(), self.is_sealed);
        let Some(variant) = backend.and_then(|backend| self.variants.get(backend)) else {
            return Self { files, seen: self.seen.clone(), is_sealed, ..self.without_files() };
        };
        files.extend(variant.files.clone());
        let is_relaxed =
            variant.compiler_options().is_ok_and(|it| it.standard.contains("-cl-mad-enable"));
        Self {
            defines: [&self.defines[..], &variant.defines].concat(),
            include_dirs: [&variant.include_dirs[..], &self.include_dirs].concat(),
            instances: [&self.instances[..], &variant.instances].concat(),
            files,
            strict_math: variant.strict_math || (self.strict_math && !is_relaxed),
            debug: self.debug || variant.debug,
            checked: self.checked || variant.checked,
            seen: variant.seen.clone(),
            is_sealed,
            ..variant.without_files()
        }
    }

    /// Its own settings, with no variants either.
    pub(crate) fn without_files(&self) -> Self {
        Self {
            language: self.language,
            roots: self.roots.clone(),
            forced_includes: self.forced_includes.clone(),
            defines: self.defines.clone(),
            include_dirs: self.include_dirs.clone(),
            options: self.options.clone(),
            strict_math: self.strict_math,
            debug: self.debug,
            checked: self.checked,
            raw_flags: self.raw_flags.clone(),
            instances: self.instances.clone(),
            includes: self.includes.clone(),
            variants: BTreeMap::new(),
            files: Files::new(),
            seen: Files::new(),
            is_sealed: false,
            global_offset: self.global_offset,
        }
    }

    /// This recipe, or its variant for `backend`.
    pub(crate) fn part_mut(&mut self, backend: Option<&str>) -> &mut Self {
        match backend.filter(|backend| self.variants.contains_key(*backend)) {
            Some(backend) => self.variants.entry(backend.into()).or_default(),
            None => self,
        }
    }

    /// Makes later builds for `backend` read what one has read.
    pub(crate) fn remember(&mut self, backend: &str, found: Found) {
        let Self { seen, includes: known, .. } = self.part_mut(Some(backend));
        seen.extend(found.files);
        *known = known.drain(..).chain(found.includes).collect::<Includes>().into_iter().collect();
    }

    pub(crate) fn has_seen(&self, found: &Found) -> bool {
        let is_known = |line| self.includes.binary_search_by(|(known, _)| known.cmp(line)).is_ok();
        found.files.keys().all(|path| self.seen.contains_key(path))
            && found.includes.keys().all(is_known)
    }

    /// Where a compiler may look for the headers that the front end did not find.
    pub(crate) fn compiler_include_dirs(&self) -> &[PathBuf] {
        if self.is_sealed { &[] } else { &self.include_dirs }
    }

    /// How messages name it.
    pub(crate) fn name(&self) -> String {
        self.roots.iter().map(|root| root.display().to_string()).collect::<Vec<_>>().join(" + ")
    }

    pub(crate) fn name_on(&self, backend: &str) -> String {
        self.variants.get(backend).unwrap_or(self).name()
    }

    pub(crate) fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        sources.roots.clone_from(&self.roots);
        sources.forced_includes.clone_from(&self.forced_includes);
        sources.defines.clone_from(&self.defines);
        sources.include_dirs.clone_from(&self.include_dirs);
        sources.embedded.clone_from(&self.files);
        sources.seen.clone_from(&self.seen);
        sources.includes.extend(self.includes.iter().cloned());
        sources.is_sealed = self.is_sealed;
        sources
    }

    pub(crate) fn compiler_options(&self) -> Result<Options> {
        let mut options = Options::default();
        (options.strict_math, options.debug) = (self.strict_math, self.debug);
        options.checking = if self.checked { Checking::Bounds } else { Checking::Off };
        options.global_offset = self.global_offset;
        options.raw_flags.clone_from(&self.raw_flags);
        self.options.iter().try_for_each(|option| options.add(option))?;
        Ok(options)
    }

    /// The language that was asked for, or else the one that the first source shows.
    pub(crate) fn language(&self) -> Result<Language> {
        if let Some(language) = self.language {
            return Ok(language);
        }
        let Some(first) = self.roots.first() else { return Ok(Language::Portable) };
        let extension = first.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "ptx" {
            return Ok(Language::Ptx);
        }
        if self.defines.iter().any(|(name, _)| name == "NV_KERNEL") {
            return Ok(Language::Cuda);
        }
        if extension != "cu" && extension != "cuh" {
            return Ok(Language::Portable);
        }
        // Geryon keeps its kernels for both languages in `.cu` files.
        Ok(if has_word(&self.read(first)?, "__kernel") {
            Language::Portable
        } else {
            Language::Cuda
        })
    }

    /// Adds advice to the front end's refusal of a source that looks like CUDA C++.
    pub(crate) fn suggest_language(&self, error: Error) -> Error {
        let looks_like_cuda =
            |text: &Contents| has_word(text, "__global__") && !has_word(text, "__kernel");
        // A refusal has to stay quick, and a pipe cannot be read again.
        let text = self.roots.first().and_then(|root| match root.metadata() {
            Ok(file) if !file.is_file() || file.len() > MOST_ADVISED_BYTES => None,
            _ => self.read(root).ok(),
        });
        if self.language.is_none() && text.as_ref().is_some_and(looks_like_cuda) {
            error.followed_by("for CUDA C++, use `.language(Language::Cuda)` or a .cu file")
        } else {
            error
        }
    }

    /// Whether no source is a pipe.
    pub(crate) fn can_be_read_twice(&self) -> bool {
        self.roots.iter().all(|root| self.held(root).is_some() || root.is_file())
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Contents> {
        match self.held(path) {
            Some(contents) => Ok(contents.clone()),
            None if self.is_sealed => Err(ucl_lang::not_saved(path).into()),
            None => Ok(read_file(path)?.into()),
        }
    }

    fn held(&self, path: &Path) -> Option<&Contents> {
        self.files.get(path).or(self.seen.get(path))
    }
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| Error::io("read", path, error);
    let too_large = || {
        Error::invalid(format!(
            "{} is larger than the limit of {}",
            path.display(),
            Bytes(MOST_FILE_BYTES)
        ))
    };
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > MOST_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > MOST_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

//! Finds a program's files, in memory or on disk, and reads them as clean text.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::error::Result;
use crate::{Error, ErrorKind, Files, Includes, Sources, limits};

/// The text of a header that every program can include.
pub fn supplied(name: &Path) -> Option<&'static str> {
    let headers = [
        ("ucl/random.h", include_str!("../include/ucl/random.h")),
        ("ucl/scatter.h", include_str!("../include/ucl/scatter.h")),
    ];
    headers.into_iter().find(|header| name == Path::new(header.0)).map(|header| header.1)
}

pub(crate) struct Finder<'s> {
    sources: &'s Sources,
    /// Every file read so far.
    pub files: Files,
    /// Every `#include` followed so far.
    pub includes: Includes,
    /// The embedded files whose paths have dots, by their paths without.
    dotted: HashMap<PathBuf, &'s PathBuf>,
    /// Folders on disk, past their links.
    real_folders: HashMap<PathBuf, PathBuf>,
    /// The first path that led to each file on disk, by its real one.
    first_paths: HashMap<PathBuf, PathBuf>,
    bytes: usize,
}

impl<'s> Finder<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        let plain = sources.embedded.keys().map(|path| (without_dots(path), path));
        let dotted = plain.filter(|(plain, path)| plain != *path).collect();
        let (files, includes, real_folders, first_paths, bytes) = Default::default();
        Self { sources, files, includes, dotted, real_folders, first_paths, bytes }
    }

    /// The forced includes, then the roots.
    pub fn top_files(&mut self) -> Result<Vec<PathBuf>> {
        let (sources, nowhere) = (self.sources, Some(Path::new("")));
        let find =
            |name: &PathBuf| self.find(name, nowhere).ok_or_else(|| self.missing(name, nowhere));
        let forced = sources.forced_includes.iter().map(find);
        forced.chain(sources.roots.iter().cloned().map(Ok)).collect()
    }

    /// The file that an `#include` of `name` means. `includer` is absent for the `<name>` form.
    /// A file has one path, however it is reached.
    pub fn find(&mut self, name: &Path, includer: Option<&Path>) -> Option<PathBuf> {
        let include = (includer.map(PathBuf::from), name.into());
        let known = self.includes.get(&include).or(self.sources.includes.get(&include)).cloned();
        let found = known.unwrap_or_else(|| self.search(name, includer));
        self.includes.insert(include, found.clone());
        found
    }

    fn search(&mut self, name: &Path, includer: Option<&Path>) -> Option<PathBuf> {
        let candidates = || self.folders(includer).map(|folder| folder.join(name));
        let embedded = candidates().chain([name.into()]).find_map(|path| self.embedded(&path));
        if embedded.is_none() && supplied(name).is_some() {
            return Some(name.into());
        } else if embedded.is_some() || self.sources.is_sealed {
            return embedded.cloned();
        }
        let path = (candidates().chain(name.is_absolute().then(|| name.into())))
            .find(|path| self.sources.seen.contains_key(path) || path.is_file())?;
        // Only the system knows where `..` leads from a linked folder. A linked file stays where it
        // is, since its own `#include` lines look beside the link.
        let real = self.real_folders.entry(path.parent()?.into()).or_insert_with_key(|folder| {
            Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.clone())
        });
        Some(self.first_paths.entry(real.join(path.file_name()?)).or_insert(path).clone())
    }

    /// Why [`Finder::find`] found nothing.
    pub fn missing(&self, name: &Path, includer: Option<&Path>) -> Error {
        if self.sources.is_sealed {
            return not_saved(name);
        }
        let shown = |folder: &Path| format!("`{}`", Path::new(".").join(folder).display());
        let folders: Vec<String> = self.folders(includer).map(shown).collect();
        let tried = if folders.is_empty() { "any folder".into() } else { folders.join(", ") };
        let message = format!(
            "cannot find `{}` in {tried}; add its folder to the include folders",
            name.display()
        );
        Error::refusal(message)
    }

    /// A file's [`clean`] text.
    pub fn read(&mut self, path: &Path) -> Result<String> {
        if !self.files.contains_key(path) {
            let embedded = self.embedded(path).map(|path| &self.sources.embedded[path]);
            let bytes = match (embedded.or(self.sources.seen.get(path)), supplied(path)) {
                (Some(bytes), _) => bytes.clone(),
                (None, Some(text)) => text.into(),
                _ if self.sources.is_sealed => return Err(not_saved(path)),
                _ => read_bounded(path)
                    .map_err(|cause| Error {
                        kind: ErrorKind::Io,
                        message: format!("cannot read `{}`: {cause}", path.display()),
                    })?
                    .into(),
            };
            self.files.insert(path.to_owned(), bytes);
        }
        let bytes = &self.files[path];
        self.bytes += bytes.len().max(limits::INCLUDE_BYTES);
        if self.is_full() {
            return Err(Error::refusal(format!(
                "with `{}`, the source and its includes exceed the limit of {} MiB",
                path.display(),
                limits::SOURCE_BYTES >> 20
            )));
        }
        if bytes.contains(&0) {
            return Err(Error::refusal(format!(
                "`{}` has zero bytes in it, so it is binary or UTF-16; save it as UTF-8 text",
                path.display()
            )));
        }
        Ok(clean(bytes))
    }

    /// Whether it has read more than a program may have.
    pub fn is_full(&self) -> bool {
        self.bytes > limits::SOURCE_BYTES
    }

    fn folders<'f>(&'f self, includer: Option<&'f Path>) -> impl Iterator<Item = &'f Path> {
        let own = includer.map(|file| file.parent().unwrap_or(file));
        own.into_iter().chain(self.sources.include_dirs.iter().map(PathBuf::as_path))
    }

    /// The path under which the file at `path` is embedded.
    fn embedded(&self, path: &Path) -> Option<&'s PathBuf> {
        let exact = |path: &Path| Some(self.sources.embedded.get_key_value(path)?.0);
        exact(path).or_else(|| {
            let plain = without_dots(path);
            exact(&plain).or_else(|| self.dotted.get(&plain).copied())
        })
    }
}

impl Sources {
    /// Those of `includes` that a search would answer in another way.
    pub fn not_found_by_name(&self, mut includes: Includes) -> Includes {
        let mut finder = Finder::new(self);
        includes
            .retain(|(includer, name), found| finder.search(name, includer.as_deref()) != *found);
        includes
    }
}

/// The refusal of a file that a saved program lacks.
pub fn not_saved(path: &Path) -> Error {
    let advice = "save the program again from its source, with that file in place";
    Error::refusal(format!("the saved program does not hold `{}`; {advice}", path.display()))
}

/// Text with no byte-order mark, and with `\n` for every line ending.
pub fn clean(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `path` with `.` and `..` worked out from its spelling alone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}

/// The program's defines, each as the text that follows `#define`.
pub(crate) fn definitions(defines: &[(String, String)]) -> impl Iterator<Item = Result<String>> {
    defines.iter().map(|(name, value)| {
        let stem = name.split('(').next().unwrap_or_default();
        let is_name = stem.starts_with(|c: char| !c.is_ascii_digit())
            && stem.chars().all(|c| c.is_alphanumeric() || c == '_')
            && (stem == name || name.ends_with(')'));
        let line = format!("{name} {value}").replace(['\r', '\n', '\0'], " ");
        let leaks = line.trim_end().ends_with('\\') || !crate::lex::closes_comments(&line);
        match (is_name, leaks) {
            (true, false) => Ok(line),
            (false, _) => Err(Error::refusal(format!("cannot define `{name}`: it is not a name"))),
            (true, true) => Err(Error::refusal(format!(
                "cannot define `{name}`: its value ends in a backslash or inside a comment"
            ))),
        }
    })
}

//! What a saved program holds: the files that some backend would compile, under names that tell
//! nothing of the machine.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ucl_lang::{Contents, Includes, Inventory, has_word, without_dots};

use super::artifact::Artifact;
use super::job::without_device;
use super::recipe::{Language, Recipe};
use crate::Result;
use crate::backend::{Binary, Compiler};
use crate::caller::require_free_caller;

pub(crate) fn packed(artifact: &Artifact) -> Result<Artifact> {
    let Some(whole) = &artifact.recipe else { return Ok(artifact.clone()) };
    let parts = || once(whole).chain(whole.variants.values());
    let mut names = Names::new(whole, parts().flat_map(|part| &part.include_dirs).collect());
    let backends = once(None).chain(whole.variants.keys().map(|backend| Some(&**backend)));
    let (mut packed, mut renamed) = (Recipe::default(), Vec::new());
    for (backend, part) in backends.zip(parts()) {
        let Inventory { files, includes, .. } = inventory(&whole.select(backend))?;
        for (path, contents) in &files {
            // A variant may mean another file by the same path.
            let held = names.files.get(path).and_then(|name| packed.files.get(name));
            if held.is_some_and(|held| held != contents) {
                names.files.remove(path);
            }
        }
        renamed.push((backend, names.of_part(part, includes)));
        packed.files.extend(files.into_iter().map(|(path, text)| (names.of_file(&path), text)));
    }

    let mut all_includes = Vec::new();
    for (backend, (mut part, includes)) in renamed {
        part.include_dirs.retain(|folder| packed.files.keys().any(|file| file.starts_with(folder)));
        match backend {
            None => packed = Recipe { files: packed.files, is_sealed: true, ..part },
            Some(backend) => _ = packed.variants.insert(backend.into(), part),
        }
        all_includes.push((backend, includes));
    }
    for (backend, includes) in all_includes {
        let exceptions = packed.select(backend).sources().not_found_by_name(includes);
        packed.part_mut(backend).includes = exceptions.into_iter().collect();
    }

    let mut binary = artifact.binary.clone();
    binary.log = names.in_text(&binary.log);
    if let Some(checks) = binary.checks.as_mut().map(Arc::make_mut) {
        checks.files.iter_mut().chain(&mut checks.gaps).for_each(|it| *it = names.in_text(it));
    }
    let (name, language, reused) =
        (names.in_text(&artifact.name), artifact.language, artifact.reused);
    Ok(Artifact { name, recipe: Some(packed), language, binary, reused })
}

/// `built`, but compiled again under the relative names if its code may hold an absolute one, as
/// `__FILE__` and CUDA's `assert` make it. A debugger needs the real names. One that only its
/// device had checked is compiled again too.
pub(crate) fn with_relative_code(
    mut artifact: Artifact,
    backend: &str,
    compiler: &dyn Compiler,
) -> Artifact {
    let names_itself = |own: Recipe| {
        let has_name = |text: &Contents| has_word(text, "__FILE__") || has_word(text, "assert");
        !own.debug && own.seen.keys().any(|path| path.has_root()) && own.seen.values().any(has_name)
    };
    let is_overchecked = artifact.checking() > artifact.asked_checking(backend);
    // Where no compiler can run, the code stays as it was asked for.
    if artifact
        .recipe
        .as_ref()
        .is_some_and(|it| is_overchecked || names_itself(it.for_backend(backend)))
        && require_free_caller().is_ok()
        && let Ok(Artifact { recipe: Some(relative), .. }) = packed(&artifact)
        && let Ok(again) = without_device(backend, compiler, relative)
    {
        artifact.binary = Binary { log: artifact.binary.log, ..again.binary };
    }
    artifact
}

/// A variant that cannot be built here is stored as far as it can be read.
fn inventory(recipe: &Recipe) -> Result<Inventory> {
    let Ok(language) = recipe.language() else { return Ok(Inventory::default()) };
    if language == Language::Ptx {
        let read = |root: &PathBuf| Some((root.clone(), recipe.read(root).ok()?));
        let mut inventory = Inventory::default();
        inventory.files.extend(recipe.roots.iter().filter_map(read));
        return Ok(inventory);
    }
    let options = recipe.compiler_options().unwrap_or_default();
    Ok(ucl_lang::inventory(&recipe.sources(), &options, language == Language::Cuda)?)
}

/// Relative names in UTF-8. The first source's folder has none, and other absolute folders are
/// numbered.
#[derive(Default)]
struct Names {
    folders: Vec<(PathBuf, PathBuf)>,
    files: BTreeMap<PathBuf, PathBuf>,
    taken: BTreeSet<PathBuf>,
}

impl Names {
    /// The include folders come in order, so that those inside another stay inside it.
    fn new(whole: &Recipe, include_dirs: BTreeSet<&PathBuf>) -> Self {
        let first = whole.roots.first().and_then(|root| root.parent());
        let first = first.filter(|folder| folder.has_root());
        let folders = first.map(|folder| (folder.into(), PathBuf::new())).into_iter().collect();
        let mut names = Self { folders, ..Self::default() };
        include_dirs.into_iter().for_each(|folder| _ = names.of_folder(folder));
        names
    }

    fn of_folder(&mut self, folder: &Path) -> PathBuf {
        let within =
            |(outer, name): &(PathBuf, PathBuf)| Some(name.join(folder.strip_prefix(outer).ok()?));
        let name = match self.folders.iter().find_map(within) {
            Some(name) => name,
            None if folder.has_root() => {
                let name = PathBuf::from(format!("folder-{}", self.folders.len() + 1));
                self.folders.push((folder.into(), name.clone()));
                name
            }
            None => folder.into(),
        };
        without_dots(Path::new(&*name.to_string_lossy()))
    }

    fn of_file(&mut self, path: &Path) -> PathBuf {
        if let Some(name) = self.files.get(path) {
            return name.clone();
        }
        let folder = self.of_folder(path.parent().unwrap_or(Path::new("")));
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let mut name = folder.join(&*file);
        // Two files may have had one name but for a link, or the start of their paths.
        while !self.taken.insert(name.clone()) {
            name = name.with_file_name(format!("other-{}", self.taken.len())).join(&*file);
        }
        self.files.insert(path.into(), name.clone());
        name
    }

    /// A recipe without its variants and files, and its `#include` lines.
    fn of_part(&mut self, part: &Recipe, mut includes: Includes) -> (Recipe, Includes) {
        let forced = |name: &PathBuf| {
            let found = includes.get(&(Some(PathBuf::new()), name.clone())).cloned().flatten();
            self.of_file(&found.unwrap_or(name.clone()))
        };
        let part = Recipe {
            forced_includes: part.forced_includes.iter().map(forced).collect(),
            roots: part.roots.iter().map(|root| self.of_file(root)).collect(),
            include_dirs: part.include_dirs.iter().map(|folder| self.of_folder(folder)).collect(),
            includes: Vec::new(),
            ..part.without_files()
        };
        includes.retain(|(includer, _), _| includer.as_deref() != Some(Path::new("")));
        let renamed = includes.into_iter().map(|((includer, name), found)| {
            let [includer, found] = [includer, found].map(|it| it.map(|path| self.of_file(&path)));
            ((includer, name), found)
        });
        (part, renamed.collect())
    }

    /// `text` with the absolute folders replaced.
    fn in_text(&self, text: &str) -> String {
        let start = |folder: &Path| folder.join("").display().to_string();
        let mut folders: Vec<_> =
            self.folders.iter().filter(|it| it.0.parent().is_some()).collect();
        folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.as_os_str().len()));
        folders.iter().fold(text.into(), |text, (old, new)| text.replace(&start(old), &start(new)))
    }
}

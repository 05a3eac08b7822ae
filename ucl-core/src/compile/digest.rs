//! Which text a source is, for settings that suit one text only.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};
use ucl_lang::{Contents, Files, has_word, supplied};

use super::recipe::{Language, Recipe};
use crate::backend::Compiler;
use crate::{Error, ErrorKind, Result};

/// A text that a source has to have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Requirement {
    /// The one backend for which it holds, if it came with that backend's variant.
    pub backend: Option<String>,
    pub digest: String,
    pub refusal: String,
}

/// `whole`, if it meets the requirements for `backend`.
pub(crate) fn checked_recipe(
    mut whole: Recipe,
    mut requirements: Vec<Requirement>,
    backend: &str,
    compiler: &dyn Compiler,
) -> Result<Recipe> {
    requirements.retain(|it| it.backend.as_ref().is_none_or(|own| own == backend));
    if requirements.is_empty() {
        return Ok(whole);
    }
    // A pipe can be read only once.
    for root in whole.for_backend(backend).roots {
        if root.exists() && !root.is_file() && !root.is_dir() {
            let text = whole.read(&root)?;
            whole.files.insert(root, text);
        }
    }
    let recipe = whole.for_backend(backend);
    // The build itself says why a source cannot be read.
    let Ok(found) = digest(&recipe, compiler) else { return Ok(whole) };
    match requirements.into_iter().find(|required| required.digest != found) {
        Some(unmet) => Err(Error::new(ErrorKind::Stale, unmet.refusal)
            .about(format!("cannot build {}", recipe.name()))),
        None => Ok(whole),
    }
}

/// Tuning files store it, so what it covers is permanent.
pub(crate) fn digest(recipe: &Recipe, compiler: &dyn Compiler) -> Result<String> {
    let roots = recipe.roots.iter().map(|root| recipe.read(root)).collect::<Result<Vec<_>>>()?;
    let has_headers =
        !recipe.forced_includes.is_empty() || roots.iter().any(|text| has_word(text, "include"));
    let files = match recipe.language()? {
        Language::Portable if has_headers => {
            let options = recipe.compiler_options()?;
            ucl_lang::translate(&recipe.sources(), &options, compiler.target())?.files
        }
        Language::Cuda if has_headers => {
            ucl_lang::bundle_cuda(&recipe.sources(), &recipe.compiler_options()?)?.files
        }
        _ => Files::new(),
    };
    let hash_of = |text: &Contents| Sha256::digest(ucl_lang::clean(text));
    // The headers that ucl supplies change with its releases.
    let headers = files.iter().filter(|(path, text)| {
        !recipe.roots.contains(path) && supplied(path).map(str::as_bytes) != Some(&text[..])
    });
    let headers: BTreeSet<_> = headers.map(|(_, text)| hash_of(text)).collect();
    let parts = roots.iter().map(hash_of).chain(headers);
    Ok(format!("{:x}", parts.fold(Sha256::new(), Sha256::chain_update).finalize()))
}

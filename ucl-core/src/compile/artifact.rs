//! The result of a build, which programs, saved programs and the cache all hold.

use super::recipe::{Language, Recipe};
use crate::backend::{Binary, Checking};

/// A binary, and where it came from.
#[derive(Clone)]
pub(crate) struct Artifact {
    pub name: String,
    /// With every file that was read. A foreign binary has neither this nor a language.
    pub recipe: Option<Recipe>,
    pub language: Option<Language>,
    pub binary: Binary,
    pub reused: bool,
}

impl Artifact {
    /// What its binary checks.
    pub(crate) fn checking(&self) -> Checking {
        self.binary.checks.as_ref().map_or(Checking::Off, |checks| checks.level)
    }

    /// What its recipe asks that to check.
    pub(crate) fn asked_checking(&self, backend: &str) -> Checking {
        let asks =
            |it: &Recipe| it.checked || it.variants.get(backend).is_some_and(|it| it.checked);
        if self.recipe.as_ref().is_some_and(asks) { Checking::Bounds } else { Checking::Off }
    }

    pub(crate) fn instantiates(&self, name: &str) -> bool {
        self.recipe.iter().flat_map(|recipe| &recipe.instances).any(|instance| instance == name)
    }
}

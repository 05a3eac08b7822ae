//! What can be learnt of a source without loading it: which text it is, and which macros it reads.

use ucl_lang::has_word;

use super::{Program, ProgramBuilder, Source};
use crate::backend::Compiler;
use crate::caller::require_free_caller;
use crate::compile::{Recipe, Requirement, digest, without_device};
use crate::{Language, Result};

/// A macro's value that changes or breaks whatever code uses it.
const POISON: &str = "@";

/// What a program does with one of its defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum MacroUse {
    /// Nothing, whatever the other defines are.
    None,
    /// The source may name it, as `#ifdef` does, but with these defines its value has no effect.
    Name,
    /// Its value reaches the code, or decides a condition.
    Value,
}

impl ProgramBuilder {
    /// The SHA-256, in hexadecimal, of the sources and headers that a build would read now.
    ///
    /// Folders, the names of the sources, line ends, byte-order marks, defines, options and ucl's
    /// own headers are no part of it. Every release gives the same.
    pub fn digest(&self) -> Result<String> {
        let recipe = self.recipe.for_backend(self.on.info().backend());
        digest(&recipe, self.on.0.backend.compiler())
    }

    /// What the program does with its define of that name. CUDA C++ is compiled to find out.
    pub fn macro_use(&self, name: &str) -> Result<MacroUse> {
        require_free_caller()?;
        let (backend, compiler) = (self.on.info().backend(), self.on.0.backend.compiler());
        let recipe = self.recipe.for_backend(backend);
        let code_with = |value: Option<&str>| {
            let mut recipe = recipe.clone();
            recipe.defines.retain(|(defined, _)| defined != name);
            recipe.defines.extend(value.map(|value| (name.into(), value.into())));
            code(recipe, backend, compiler).ok()
        };
        let own = Some(code(recipe.clone(), backend, compiler)?);
        if code_with(Some(POISON)) != own {
            return Ok(MacroUse::Value);
        }
        // A name can also be pasted together, or stand in a header that only the compiler finds.
        let stem = name.split('(').next().unwrap_or(name);
        let may_name = |text: &[u8]| has_word(text, stem) || has_word(text, "##");
        let is_named = ucl_lang::bundle(&recipe.sources()).map_or(true, |bundle| {
            !bundle.complete || bundle.files.values().any(|text| may_name(text))
        }) || recipe.defines.iter().any(|(_, value)| may_name(value.as_bytes()));
        Ok(if is_named || code_with(None) != own { MacroUse::Name } else { MacroUse::None })
    }
}

impl<On> ProgramBuilder<On> {
    /// Makes its builds fail unless it has this [digest](ProgramBuilder::digest), for settings that
    /// suit one text only. The error has the kind `Stale`, and `refusal` as its message.
    pub fn require_digest(mut self, digest: impl Into<String>, refusal: impl Into<String>) -> Self {
        let (digest, refusal) = (digest.into(), refusal.into());
        self.requirements.push(Requirement { backend: None, digest, refusal });
        self
    }
}

impl Program {
    /// The sources and options that it was built from. A driver's own binary has none.
    pub fn source(&self) -> Option<Source> {
        self.0.code.artifact.recipe.clone().map(Source::over)
    }
}

/// What the source becomes, in the earliest form in which no macro is left.
fn code(recipe: Recipe, backend: &str, compiler: &dyn Compiler) -> Result<Vec<u8>> {
    if recipe.language()? != Language::Portable {
        return Ok(without_device(backend, compiler, recipe)?.binary.code);
    }
    let options = recipe.compiler_options()?;
    Ok(ucl_lang::translate(&recipe.sources(), &options, compiler.target())?.code.into())
}

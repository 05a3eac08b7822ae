//! The stored form of a compiled program, for saved programs and the cache alike.
//! "Stored formats" in docs/architecture.md has its bytes, and says what may be added to a version.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Language;
use super::artifact::Artifact;
use super::recipe::Recipe;
use crate::backend::{Binary, Checks, ProgramVariable};
use crate::{Error, ErrorKind, Parameter, Resources, Result, Signature};

const MAGIC: &[u8; 8] = b"UCLPROG\0";
/// Version 2 adds a recipe's `includes`, and `storage`. A program that has neither is written in version 1.
const VERSION: u32 = 2;

#[derive(Clone)]
pub(crate) struct Container {
    pub backend: String,
    /// The calling convention of its dialect when it was built.
    pub convention: u32,
    pub artifact: Artifact,
}

#[derive(Serialize, Deserialize)]
struct Header {
    backend: String,
    convention: u32,
    name: String,
    language: Option<Language>,
    recipe: Option<Recipe>,
    signatures: Vec<Signature>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    variables: Vec<Parameter>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    storage: Vec<ProgramVariable>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    refused: BTreeMap<String, String>,
    resources: BTreeMap<String, Resources>,
    log: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checks: Option<Checks>,
    binary_length: usize,
    files: Vec<(PathBuf, usize)>,
}

pub(crate) fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl Container {
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let Artifact { name, mut recipe, language, binary, .. } = self.artifact.clone();
        let files =
            recipe.as_mut().map(|recipe| std::mem::take(&mut recipe.files)).unwrap_or_default();
        let parts = || recipe.iter().flat_map(|whole| whole.variants.values().chain([whole]));
        let is_plain = parts().all(|part| part.includes.is_empty()) && binary.storage.is_empty();
        let version = if is_plain { 1 } else { VERSION };
        let Binary { code, signatures, variables, storage, refused, resources, log, checks } =
            binary;
        let header = Header {
            backend: self.backend.clone(),
            convention: self.convention,
            name,
            language,
            recipe,
            signatures,
            variables,
            storage,
            refused,
            resources,
            log,
            checks: checks.map(Arc::unwrap_or_clone),
            binary_length: code.len(),
            files: files.iter().map(|(path, contents)| (path.clone(), contents.len())).collect(),
        };
        let header = serde_json::to_vec(&header)
            .map_err(|error| Error::invalid(format!("cannot save the program: {error}")))?;
        let mut bytes = [
            &MAGIC[..],
            &version.to_le_bytes(),
            &(header.len() as u64).to_le_bytes(),
            &header,
            &code,
        ]
        .concat();
        files.values().for_each(|contents| bytes.extend_from_slice(contents));
        bytes.extend_from_slice(&Sha256::digest(&bytes));
        Ok(bytes)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let refuse = |reason: String| Error::new(ErrorKind::Format, reason);
        let damaged =
            || refuse("the saved program is damaged or cut short; compile it again".into());
        let rest = bytes
            .strip_prefix(MAGIC)
            .ok_or_else(|| refuse("it is not a program that ucl saved".into()))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(refuse(format!(
                "the saved program has format {version}, and this release reads up to {VERSION}; upgrade ucl"
            )));
        }
        let (rest, checksum) = rest.split_last_chunk::<32>().ok_or_else(damaged)?;
        if Sha256::digest(&bytes[..bytes.len() - checksum.len()])[..] != checksum[..] {
            return Err(damaged());
        }
        let (header_length, mut rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let mut take = |length: usize| rest.split_off(..length).ok_or_else(damaged);
        let header =
            take(usize::try_from(u64::from_le_bytes(*header_length)).map_err(|_| damaged())?)?;
        let Header {
            backend,
            convention,
            name,
            language,
            mut recipe,
            signatures,
            variables,
            storage,
            refused,
            resources,
            log,
            checks,
            binary_length,
            files,
        } = serde_json::from_slice(header).map_err(|error| {
            // The checksum holds, so a name that is unknown here is a later release's.
            refuse(format!("the saved program's header is not understood: {error}; upgrade ucl"))
        })?;
        let (code, checks) = (take(binary_length)?.to_vec(), checks.map(Arc::new));
        let binary =
            Binary { code, signatures, variables, storage, refused, resources, log, checks };
        if let Some(recipe) = &mut recipe {
            recipe.is_sealed = true;
            recipe.files = files
                .into_iter()
                .map(|(path, length)| Ok((path, take(length)?.into())))
                .collect::<Result<_>>()?;
        }
        Ok(Self {
            backend,
            convention,
            artifact: Artifact { name, recipe, language, binary, reused: true },
        })
    }
}

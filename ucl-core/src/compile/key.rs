//! What a cache entry's key covers.

use sha2::{Digest, Sha256};

use super::recipe::Recipe;
use crate::backend::{Checking, Compiler};
use crate::{DeviceInfo, ErrorKind, Result};

/// Two hashes, in hexadecimal.
pub(crate) struct Key {
    /// Of what is compiled, and for which backend and driver.
    pub source: String,
    /// Of the compiler and the device's model. `None` where there is no compiler.
    pub compiler: Option<String>,
}

/// The key of a recipe that has seen all its files, or `None` if a raw flag may name more.
pub(super) fn key(
    recipe: &Recipe,
    checking: Checking,
    device: &DeviceInfo,
    compiler: &dyn Compiler,
) -> Result<Option<Key>> {
    let names_file =
        |flag: &String| flag.starts_with("-I") || flag.starts_with('@') || flag.contains("include");
    if recipe.raw_flags.iter().any(names_file) {
        return Ok(None);
    }
    let tools = (env!("CARGO_PKG_VERSION"), ucl_lang::FINGERPRINT);
    let target = (device.backend(), &device.driver_version, compiler.target());
    let setting = format!("{:?}", (tools, target, checking, recipe.without_files()));
    let files = recipe.seen.iter();
    let files = files.flat_map(|(path, text)| [path.as_os_str().as_encoded_bytes(), text]);
    let compiler = match compiler.identity() {
        Err(error) if error.kind() == ErrorKind::Unavailable => None,
        identity => Some(hash([identity?.as_bytes(), device.name.as_bytes()].into_iter())),
    };
    Ok(Some(Key { source: hash([setting.as_bytes()].into_iter().chain(files)), compiler }))
}

fn hash<'a>(parts: impl Iterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

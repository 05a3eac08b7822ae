//! Finds the text for each parameter among named arguments, archives and those in order.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap_lex::OsStrExt;
use ucl::npy::Archive;
use ucl::{Detail, Signature};

use super::file::is_archive;

/// What the command line and archives call a parameter. NumPy numbers arrays with no name so.
pub fn name_of(signature: &Signature, index: usize) -> String {
    let name = signature.parameters.get(index).and_then(|parameter| parameter.name.clone());
    name.unwrap_or_else(|| format!("arr_{index}"))
}

/// The position of the parameter of that name.
pub fn position_of(signature: &Signature, name: &str) -> Result<usize> {
    let found = (0..signature.parameters.len()).find(|&index| name_of(signature, index) == name);
    found.with_context(|| {
        format!("kernel `{}` has no parameter `{name}`: {signature}", signature.name)
    })
}

/// One text for each parameter. A name comes before an archive, and a later archive before an earlier
/// one. The other words go in order to the parameters that are left.
pub fn assign<'a>(words: &'a [OsString], signature: &Signature) -> Result<Vec<&'a OsStr>> {
    let (kernel, wanted) = (&signature.name, signature.parameters.len());
    let (mut texts, mut archives, mut rest) = (vec![None; wanted], Vec::new(), Vec::new());
    for word in words {
        let path = Path::new(word);
        if let Some((name, text)) = split_name(word) {
            let earlier = texts[position_of(signature, name)?].replace(text);
            ensure!(earlier.is_none(), "kernel `{kernel}`: `{name}` is given twice");
        } else if is_archive(path) && (path.exists() || !word.contains(":")) {
            archives.push((word.as_os_str(), Archive::open(path)?));
        } else {
            rest.push(word.as_os_str());
        }
    }
    for (word, archive) in archives.iter().rev() {
        let has = |index: &usize| archive.contains(&name_of(signature, *index));
        let held: Vec<_> = (0..wanted).filter(has).collect();
        ensure!(
            !held.is_empty(),
            "{} has no array for any parameter of {signature}",
            word.display()
        );
        held.into_iter().for_each(|index| _ = texts[index].get_or_insert(*word));
    }

    let open: Vec<_> = (0..wanted).filter(|&index| texts[index].is_none()).collect();
    // A `local:N` after the last parameter sizes CUDA's `extern __shared__`.
    let sizes_shared = (!signature.portable || signature.cuda.is_some())
        && rest.len() == open.len() + 1
        && rest.last().is_some_and(|last| last.contains("local:"));
    if signature.detail != Detail::Nothing && rest.len() != open.len() && !sizes_shared {
        let (given, plural) = (rest.len(), if wanted == 1 { "" } else { "s" });
        ensure!(
            open.len() < wanted,
            "kernel `{kernel}` takes {wanted} argument{plural}, but got {given}: {signature}"
        );
        let names = open.iter().map(|&index| format!("`{}`", name_of(signature, index)));
        let names =
            if open.is_empty() { "nothing".into() } else { Vec::from_iter(names).join(", ") };
        bail!(
            "kernel `{kernel}`: names and archives leave {names} to give, but there are {given} other arguments: {signature}"
        );
    }
    let mut rest = rest.into_iter();
    let mut all: Vec<_> =
        texts.into_iter().map_while(|text| text.or_else(|| rest.next())).collect();
    all.extend(rest);
    Ok(all)
}

/// Splits `nx=64`, unless there is a file of that name.
fn split_name(word: &OsStr) -> Option<(&str, &OsStr)> {
    let (name, text) = word.split_once("=").filter(|_| !Path::new(word).exists())?;
    let is_name = |name: &&str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    Some((name.to_str().filter(is_name)?, text))
}

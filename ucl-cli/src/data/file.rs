//! The arrays in files that arguments name.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;
use ucl::npy::{self, Archive, NPY, Stored};

/// A `.npy` file, or an array in a `.npz` file.
#[derive(Clone, Debug)]
pub struct Input {
    pub path: PathBuf,
    pub member: Option<String>,
}

impl Input {
    /// What `x.npy`, `all.npz` or `all.npz:x` stands for, as the argument that is called `name`.
    pub fn new(text: &OsStr, name: &str) -> Self {
        let path = Path::new(text);
        let Some((stem, member)) = text.split_once(".npz:").filter(|_| !path.exists()) else {
            return Self { path: path.into(), member: is_archive(path).then(|| name.into()) };
        };
        let path = [stem, ".npz".as_ref()].join(OsStr::new("")).into();
        Self { path, member: Some(member.to_string_lossy().into()) }
    }

    pub fn open(&self) -> ucl::Result<Stored> {
        match &self.member {
            Some(name) => Archive::open(&self.path)?.get(name),
            None => npy::open(&self.path),
        }
    }
}

impl std::fmt::Display for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.member.iter().try_for_each(|name| write!(f, "`{name}` in "))?;
        self.path.display().fmt(f)
    }
}

pub fn ends_with(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Its contents tell, or else its name.
pub fn is_archive(path: &Path) -> bool {
    let mut start = Vec::new();
    // Reading from a pipe would take its start away.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
    }
    start.starts_with(b"PK") || (ends_with(path, "npz") && !NPY.recognizes(&start))
}

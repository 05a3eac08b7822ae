//! Writing a `.npz` file, whole or not at all.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use rawzip::ZipArchiveWriter;
use rawzip::path::ZipFilePath;

use super::archive::Archive;
use super::data::Data;
use super::refusal::{require, unwritable};
use super::stored::Origin;
use crate::{FileKind, NewFile, Result};

/// The kind of file that a [`NewArchive`] writes, and may replace. Other zip files are not of it.
pub const NPZ: FileKind = FileKind::new("an archive of NumPy arrays", is_npz).indivisible();

const MOST_NAME_BYTES: usize = 1024;

/// Whether a zip file is empty, or its first member is named as an array is.
fn is_npz(start: &[u8]) -> bool {
    let name = || {
        let length = start.strip_prefix(b"PK\x03\x04")?.get(22..)?.first_chunk()?;
        start.get(30..)?.get(..u16::from_le_bytes(*length).into())
    };
    start.starts_with(b"PK\x05\x06") || name().is_some_and(|name| name.ends_with(b".npy"))
}

/// A `.npz` file that is being written, such as a checkpoint.
///
/// It takes its name only at [`finish`](Self::finish), and only if every array was added. Until then
/// the old file stays, whether the disk fills, the process is killed or this is dropped. The same
/// arrays in the same order give the same bytes.
#[derive(Debug)]
#[must_use = "the file appears only at `finish`"]
pub struct NewArchive {
    path: String,
    names: HashSet<String>,
    /// The first failure takes its place, and gives the disk its room back.
    zip: Result<ZipArchiveWriter<NewFile>>,
}

impl NewArchive {
    /// Starts the file. Of what is at `path`, only another archive of arrays is replaced.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let zip = Ok(ZipArchiveWriter::new(NPZ.create(&path)?));
        Ok(Self { path: path.as_ref().display().to_string(), names: HashSet::new(), zip })
    }

    /// Writes an array, which may change as soon as this returns. After an error, every call fails.
    pub fn add(&mut self, name: &str, data: Data<'_>) -> Result<()> {
        self.add_with(name, &|to| data.write_to(to))
    }

    /// Copies the array of that name from another archive, whatever its dtype.
    pub fn add_from(&mut self, name: &str, archive: &Archive) -> Result<()> {
        self.add_with(name, &|to| {
            io::copy(&mut archive.member(name)?.reader()?, to).map(drop).map_err(unwritable)
        })
    }

    /// Makes every later call fail with `error`, for code that could not add an array.
    pub fn fail(&mut self, error: crate::Error) {
        if self.zip.is_ok() {
            self.zip = Err(error.about(format!("cannot write {}", self.path)));
        }
    }

    /// Puts the file in the old one's place, once all of it is on the disk.
    pub fn finish(self) -> Result<()> {
        let subject = format!("cannot write {}", self.path);
        self.zip?.finish().map_err(|error| unwritable(error).about(subject))?.finish()
    }

    fn add_with(&mut self, name: &str, write: Writer<'_>) -> Result<()> {
        if let Ok(zip) = &mut self.zip
            && let Err(error) = add_member(zip, name, self.names.insert(name.into()), write)
        {
            self.fail(error.about(format!("`{name}`")));
        }
        self.zip.as_ref().map(drop).map_err(Clone::clone)
    }
}

type Writer<'a> = &'a dyn Fn(&mut dyn Write) -> Result<()>;

fn add_member(
    zip: &mut ZipArchiveWriter<NewFile>,
    name: &str,
    is_new: bool,
    write: Writer<'_>,
) -> Result<()> {
    let file = format!("{name}.npy");
    require!(is_new, Invalid, "it has an array of that name already");
    require!(
        (1..=MOST_NAME_BYTES).contains(&name.len())
            && !name.contains('\0')
            && ZipFilePath::from_str(&file).as_str() == file,
        Invalid,
        "a name has 1 to {MOST_NAME_BYTES} bytes, and is a plain relative path with no `:` or `\\`"
    );
    let (mut entry, config) = zip.new_file(&file).start().map_err(unwritable)?;
    let mut summing = config.wrap(&mut entry);
    write(&mut summing)?;
    let (_, sums) = summing.finish().map_err(unwritable)?;
    entry.finish(sums).map(drop).map_err(unwritable)
}

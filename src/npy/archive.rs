//! Reading a `.npz` file, which is a zip file of `.npy` files.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder};

use super::header::Header;
use super::inflate::{Inflated, MOST_GROWTH};
use super::refusal::{refusal, require, unreadable};
use super::stored::{Origin, Stored};
use crate::{Error, Result};

/// How many names an error lists.
const NAMES_SHOWN: usize = 20;

/// The arrays of a `.npz` file, compressed or not.
///
/// It keeps the file open, so all of them are of one checkpoint, even if a later one takes its name.
/// Each is compared with its checksum as it is read.
pub struct Archive {
    path: String,
    members: BTreeMap<String, Arc<Member>>,
}

pub(super) struct Member {
    zip: Arc<ZipArchive<FileReader>>,
    entry: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
}

impl Archive {
    /// Reads the names in the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let members = File::open(path).map_err(unreadable).and_then(members);
        Ok(Self { members: members.map_err(|error| error.about(&name))?, path: name })
    }

    /// The names of its arrays, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.members.keys().map(String::as_str)
    }

    /// Whether it has an array of that name.
    pub fn contains(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    /// Reads the header of the array of that name.
    pub fn get(&self, name: &str) -> Result<Stored> {
        let (member, subject) = (self.member(name)?, format!("`{name}` in {}", self.path));
        let stored = member.reader().and_then(|mut file| {
            let (header, bytes) = (Header::read(&mut file)?, member.entry.uncompressed_size_hint());
            // Only a read of the last byte compares the checksum.
            let is_all = bytes.saturating_sub(header.bytes) <= header.data_bytes as u64;
            require!(is_all, Format, "it goes on after the end of its array");
            Stored::new(&subject, header, bytes, member.clone())
        });
        stored.map_err(|error| error.about(subject))
    }

    pub(super) fn member(&self, name: &str) -> Result<&Arc<Member>> {
        self.members.get(name).ok_or_else(|| {
            let mut names: Vec<_> =
                self.names().take(NAMES_SHOWN).map(|it| format!("`{it}`")).collect();
            names.extend((self.members.len() > NAMES_SHOWN).then(|| "and more".into()));
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            refusal!(NotFound, "{} has no array `{name}`; it has {names}", self.path)
        })
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Archive({} arrays in {})", self.members.len(), self.path)
    }
}

fn members(file: File) -> Result<BTreeMap<String, Arc<Member>>> {
    let metadata = file.metadata().map_err(unreadable)?;
    require!(metadata.is_file(), Io, "an archive can be read only from a regular file");
    let mut room = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let zip = ZipArchive::from_file(file, &mut room).map_err(|error| {
        damaged(error).about("cannot read it as a whole archive, as `numpy.savez` writes")
    })?;
    let (zip, mut members, mut count) = (Arc::new(zip), BTreeMap::new(), 0);
    let mut entries = zip.entries(&mut room);
    while let Some(record) = entries.next_entry().map_err(damaged)? {
        count += 1;
        let (entry, method) = (record.wayfinder(), record.compression_method());
        require!(
            entry.compressed_size_hint() <= metadata.len(),
            Format,
            "its list of arrays is damaged"
        );
        // Of two with one name, NumPy too takes the last.
        if let Some(name) = record.file_path().as_bytes().strip_suffix(b".npy") {
            let is_encrypted = record.flags().is_encrypted();
            let member = Member { zip: zip.clone(), entry, method, is_encrypted };
            members.insert(String::from_utf8_lossy(name).into(), Arc::new(member));
        }
    }
    require!(count >= zip.entries_hint(), Format, "its list of arrays is cut short");
    Ok(members)
}

impl Origin for Member {
    fn reader(&self) -> Result<Box<dyn Read + '_>> {
        require!(!self.is_encrypted, Unsupported, "it is encrypted");
        let entry = self.zip.get_entry(self.entry).map_err(damaged)?;
        let (growth, bytes): (_, Box<dyn Read>) = match self.method {
            CompressionMethod::STORE => (1, Box::new(entry.reader())),
            CompressionMethod::DEFLATE => {
                (MOST_GROWTH, Box::new(Inflated::new(BufReader::new(entry.reader()))))
            }
            other => {
                return Err(refusal!(
                    Unsupported,
                    "it is compressed with {other}, as NumPy never does"
                ));
            }
        };
        let (stored, claimed) =
            (self.entry.compressed_size_hint(), self.entry.uncompressed_size_hint());
        let can_be = claimed <= stored.saturating_mul(growth);
        require!(can_be, Format, "it is damaged: {stored} bytes cannot hold {claimed}");
        Ok(Box::new(entry.verifying_reader(bytes)))
    }
}

fn damaged(error: rawzip::Error) -> Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(error) => unreadable(error),
        other => refusal!(Format, "it is damaged or cut short: {other}"),
    }
}

//! Writing a file without losing the one that is there.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, ErrorKind, Result};

/// How much of a file tells its kind.
const START_BYTES: u64 = 4096;

/// A kind of file, through which ucl and programs over it write safely.
///
/// - Only an empty file or one of the same kind is replaced, so a mistyped name destroys nothing.
/// - The old file stays whole until the new one is, whether the disk fills or the writer fails.
/// - Links to the file, its owner and its permissions stay.
/// - A pipe, a terminal or a name such as `/dev/stdout` is simply written to.
///
/// ```
/// use ucl::FileKind;
///
/// const TABLE: FileKind = FileKind::new("a table of energies", |start| start.starts_with(b"step,"));
/// # let folder = tempfile::tempdir()?;
/// # let (table, notes) = (folder.path().join("energies.csv"), folder.path().join("notes.txt"));
/// TABLE.write(&table, b"step,energy\n0,1.5\n")?;
/// TABLE.write(&table, b"step,energy\n0,2.5\n")?;
///
/// std::fs::write(&notes, "a year of work")?;
/// assert!(TABLE.write(&notes, b"step,energy\n").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FileKind {
    name: &'static str,
    recognizes: fn(&[u8]) -> bool,
    is_shared: bool,
    is_indivisible: bool,
}

impl FileKind {
    /// `name` completes "it is not ...". `recognizes` is given a file's first 4 KiB.
    pub const fn new(name: &'static str, recognizes: fn(&[u8]) -> bool) -> Self {
        Self { name, recognizes, is_shared: false, is_indivisible: false }
    }

    /// For a file to which several users add: whoever may write its folder may replace it, and
    /// becomes its owner.
    #[must_use]
    pub const fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    /// For a file that has to outlast a kill at any moment, such as a checkpoint. It is never written
    /// in place, so its other hard links keep the old contents, and an owner or access list that a
    /// new file cannot have is lost.
    #[must_use]
    pub const fn indivisible(self) -> Self {
        Self { is_indivisible: true, ..self }
    }

    /// Whether a file that begins with `start` is of this kind.
    pub fn recognizes(self, start: &[u8]) -> bool {
        (self.recognizes)(start)
    }

    /// Makes `contents` the file at `path`.
    pub fn write(self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        let mut file = self.create(&path)?;
        file.write_all(contents).map_err(|error| Error::io("write", path.as_ref(), error))?;
        file.finish()
    }

    /// Starts a file that takes the place of `path` at [`NewFile::finish`].
    pub fn create(self, path: impl AsRef<Path>) -> Result<NewFile> {
        let path = path.as_ref();
        let unwritable = |error| Error::io("write", path, error);
        let (file, draft) = match Self::destination(path)? {
            None => (File::options().append(true).open(path).map_err(unwritable)?, None),
            Some(destination) => {
                let draft = self.draft(path, destination)?;
                (draft.file.as_file().try_clone().map_err(unwritable)?, Some(draft))
            }
        };
        Ok(NewFile { writer: BufWriter::new(file), draft, kind: self, path: path.into() })
    }

    /// Fails where [`FileKind::create`] would, and changes nothing. Call it before long work.
    pub fn check(self, path: impl AsRef<Path>) -> Result<()> {
        // To open and close a pipe would end its reader's input.
        let destination = Self::destination(path.as_ref())?;
        destination.map_or(Ok(()), |destination| self.draft(path.as_ref(), destination).map(drop))
    }

    /// The file that a write to `path` makes or replaces, past all symbolic links. There is none
    /// for a pipe, a device or an open descriptor.
    pub fn destination(path: impl AsRef<Path>) -> Result<Option<PathBuf>> {
        follow_links(path.as_ref()).map_err(|error| Error::io("write", path.as_ref(), error))
    }

    fn draft(self, path: &Path, destination: PathBuf) -> Result<Draft> {
        let old = self.replaceable(path, &destination)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("ucl-").suffix(".partial");
        #[cfg(unix)]
        if old.is_none() {
            // As for any new file, the umask decides. Otherwise it is private until it is whole.
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let may_overwrite = old.is_some() && !self.is_indivisible;
        let file = match builder.tempfile_in(destination.parent().unwrap_or(&destination)) {
            // A file can be writable in a folder that is not.
            Err(error) if may_overwrite && error.kind() == io::ErrorKind::PermissionDenied => {
                builder.tempfile()
            }
            file => file,
        };
        Ok(Draft { file: file.map_err(|error| Error::io("write", path, error))?, destination })
    }

    /// The file that is there, if any, unless it must stay.
    fn replaceable(self, path: &Path, destination: &Path) -> Result<Option<File>> {
        let unwritable = |error| Error::io("write", path, error);
        let opened = match File::options().read(true).write(true).open(destination) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) if self.is_shared && error.kind() == io::ErrorKind::PermissionDenied => {
                let is_protected =
                    fs::metadata(destination).is_ok_and(|old| old.permissions().readonly());
                if is_protected { Err(error) } else { File::open(destination) }
            }
            opened => opened,
        };
        let old = opened.map_err(unwritable)?;
        let mut start = Vec::new();
        (&old).take(START_BYTES).read_to_end(&mut start).map_err(unwritable)?;
        if start.is_empty() || self.recognizes(&start) {
            return Ok(Some(old));
        }
        let (path, kind) = (path.display(), self.name);
        Err(Error::new(
            ErrorKind::Io,
            format!(
                "will not replace {path}, which is not {kind}; give another name, or remove it"
            ),
        ))
    }
}

/// A file that is being written, from [`FileKind::create`]. Writes are buffered.
///
/// Until it is finished it lies beside its destination as `ucl-*.partial`. Dropping it removes that.
#[derive(Debug)]
#[must_use = "the file appears only at `finish`"]
pub struct NewFile {
    writer: BufWriter<File>,
    /// A stream has none.
    draft: Option<Draft>,
    kind: FileKind,
    path: PathBuf,
}

#[derive(Debug)]
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl NewFile {
    /// Puts what was written in the old file's place.
    pub fn finish(mut self) -> Result<()> {
        let unwritable = |error| Error::io("write", &self.path, error);
        self.writer.flush().map_err(unwritable)?;
        let Some(draft) = self.draft else { return Ok(()) };
        // The writing may have taken hours, so what is there is judged again.
        let old = self.kind.replaceable(&self.path, &draft.destination)?;
        draft.publish(old, self.kind).map_err(unwritable)
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Draft {
    fn publish(self, old: Option<File>, kind: FileKind) -> io::Result<()> {
        // Some file systems tell of a full disk only now.
        self.file.as_file().sync_all()?;
        let Some(old) = old else { return Ok(self.file.persist(&self.destination).map(drop)?) };
        let metadata = old.metadata()?;
        let has_all = can_stand_in(self.file.as_file(), &old, &metadata, kind.is_shared);
        let has_mode = self.file.as_file().set_permissions(metadata.permissions()).is_ok();
        if !(kind.is_indivisible || has_all && has_mode) {
            return overwrite(&self.destination, self.file);
        }
        drop(old);
        match self.file.persist(&self.destination) {
            Ok(_) => Ok(()),
            Err(refusal) if kind.is_indivisible => Err(refusal.error),
            // The name is a mount point, or its folder is closed to this user.
            Err(refusal) => overwrite(&self.destination, refusal.file),
        }
    }
}

/// Gives `new` the old file's owner, and tells whether a rename then loses nothing.
#[cfg(unix)]
fn can_stand_in(new: &File, old: &File, metadata: &Metadata, is_shared: bool) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    let has_group = fchown(new, None, Some(metadata.gid())).is_ok();
    let has_owner = fchown(new, Some(metadata.uid()), None).is_ok();
    metadata.nlink() <= 1 && (is_shared || (has_group && has_owner && !has_access_list(old)))
}

#[cfg(not(unix))]
fn can_stand_in(_new: &File, _old: &File, _metadata: &Metadata, _is_shared: bool) -> bool {
    true
}

#[cfg(target_os = "linux")]
fn has_access_list(file: &File) -> bool {
    let (file, name) = (std::os::fd::AsRawFd::as_raw_fd(file), c"system.posix_acl_access");
    // SAFETY: the file is open, and with a size of 0 nothing is written.
    unsafe { libc::fgetxattr(file, name.as_ptr(), std::ptr::null_mut(), 0) > 0 }
}

#[cfg(all(unix, not(target_os = "linux")))]
fn has_access_list(_file: &File) -> bool {
    false
}

/// Copies `new` into a file that cannot be renamed over. The part past the old end goes first, so
/// that a full disk shows before any old byte changes.
fn overwrite(destination: &Path, new: NamedTempFile) -> io::Result<()> {
    let mut old = File::options().write(true).open(destination)?;
    let (old_length, new_length) = (old.metadata()?.len(), new.as_file().metadata()?.len());
    let copy = |old: &mut File, from: u64, length: u64| {
        new.as_file().seek(SeekFrom::Start(from))?;
        old.seek(SeekFrom::Start(from))?;
        io::copy(&mut new.as_file().take(length), old)?;
        old.sync_all()
    };
    if let Err(error) = copy(&mut old, old_length, new_length.saturating_sub(old_length)) {
        old.set_len(old_length)?;
        return Err(error);
    }
    let Err(error) = copy(&mut old, 0, old_length).and_then(|()| old.set_len(new_length)) else {
        return Ok(());
    };
    let (_, kept) = new.keep()?;
    Err(io::Error::new(error.kind(), format!("{error}; its contents are in {}", kept.display())))
}

fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    // This also refuses a loop of links.
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => return Ok(None),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    // `canonicalize` alone would not follow a link to a file that is yet to be made.
    let mut path = std::path::absolute(path)?;
    loop {
        let ends_as_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        let (Some(folder), Some(name), false) = (path.parent(), path.file_name(), ends_as_folder)
        else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let folder = folder.canonicalize()?;
        // A descriptor stays with the file that it has open, and would not see a new one.
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Some(folder.join(name))),
        }
    }
}

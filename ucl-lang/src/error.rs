//! Why a source was refused.

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A source file could not be read.
    Io,
    /// The source or an option is wrong, unsupported or past a limit.
    Source,
    /// An instance names no kernel template.
    NotFound,
    /// The system has no room for another thread.
    OutOfMemory,
}

/// A refusal. One that concerns a place reads `file:line: error: what to change`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Its class.
    pub kind: ErrorKind,
    /// What to tell the user.
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// That of a thread which cannot start, here or anywhere in the library.
    pub fn no_thread(cause: std::io::Error) -> Self {
        let message = format!("cannot start a thread: {cause}; see `ulimit -u` and `ulimit -v`");
        Self { kind: ErrorKind::OutOfMemory, message }
    }

    pub(crate) fn refusal(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Source, message: message.into() }
    }

    /// Puts the place in front of the message.
    pub(crate) fn at(self, file: &str, line: u32) -> Self {
        Self { message: format!("{file}:{line}: error: {}", self.message), ..self }
    }
}

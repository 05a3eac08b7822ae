//! The one error type.

use std::any::Any;
use std::fmt;
use std::path::Path;

/// A result whose error is ucl's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A backend's driver or compiler is not installed, or it has no device.
    Unavailable,
    /// No device, kernel or variable has that name.
    NotFound,
    /// A file could not be read or written.
    Io,
    /// A program did not compile or load. [`Error::log`] has the compiler's messages.
    Build,
    /// Stored data is damaged, or comes from a newer release.
    Format,
    /// A kernel's arguments do not match its signature.
    Argument,
    /// A launch's shape or local memory does not suit the kernel or the device.
    Shape,
    /// A length, range or setting is wrong, or a resource belongs to another device.
    Invalid,
    /// A sum or a converted value does not fit its type.
    Overflow,
    /// The device lacks the ability.
    Unsupported,
    /// Memory ran out. The device stays usable.
    OutOfMemory,
    /// The host holds a guard on memory that the work needs.
    Busy,
    /// A bound kernel or graph holds a buffer that has since been resized, or a tuned source has changed.
    Stale,
    /// The call would wait for something that can never happen.
    Deadlock,
    /// A function of the user's panicked.
    Panic,
    /// A function of the user's gave an error of its own.
    User,
    /// The checking mode or the tuner found a bug in a kernel.
    Check,
    /// Submitted work failed. The device stays usable.
    Fault,
    /// Submitted work failed, and the device takes no more.
    DeviceLost,
    /// The driver failed in some other way.
    Driver,
}

/// What went wrong, as a sentence that says what to change.
///
/// ```
/// use ucl::ErrorKind;
///
/// let device = ucl::open_default()?;
/// let error = device.program_from_text("__kernel void k() { speed = 1; }").build().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Build);
/// assert!(error.log().is_some_and(|log| log.contains("`speed` is not declared")));
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, thiserror::Error)]
struct Details {
    kind: ErrorKind,
    message: String,
    call: Option<(&'static str, i64)>,
    log: Option<String>,
}

impl Error {
    /// An error of one's own, for backends and for layers over the library.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), call: None, log: None }))
    }

    /// Any error or text as one of kind [`ErrorKind::User`], for a closure that the library calls:
    /// `write!(file, ..).map_err(Error::user)`. The message includes its causes. An error of
    /// ucl's stays as it is.
    pub fn user(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        match error.into().downcast::<Self>() {
            Ok(error) => *error,
            Err(other) => {
                let causes = std::iter::successors(other.source(), |cause| cause.source());
                let text = causes.fold(other.to_string(), |text, cause| format!("{text}: {cause}"));
                Self::new(ErrorKind::User, text)
            }
        }
    }

    /// A panic that [`catch_unwind`](std::panic::catch_unwind) caught, as an error of kind
    /// [`ErrorKind::Panic`], for a layer that calls its users' functions.
    pub fn from_panic(panic: Box<dyn Any + Send>) -> Self {
        let text = panic
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        let error =
            Self::new(ErrorKind::Panic, format!("it panicked: {}", text.unwrap_or("no message")));
        if text.is_none() {
            // Dropping a payload of the user's could panic again, and end the library's thread.
            std::mem::forget(panic);
        }
        error
    }

    /// Names the driver call that failed, and its code.
    #[must_use]
    pub fn with_call(mut self, call: &'static str, code: i64) -> Self {
        self.0.call = Some((call, code));
        self
    }

    /// Attaches a compiler's messages.
    #[must_use]
    pub fn with_log(mut self, log: impl Into<String>) -> Self {
        self.0.log = Some(log.into());
        self
    }

    /// Puts `subject` and a colon before the message.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    pub(crate) fn followed_by(mut self, clause: impl fmt::Display) -> Self {
        self.0.message = format!("{}; {clause}", self.0.message);
        self
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn io(action: &str, path: &Path, error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action} {}: {error}", path.display()))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The driver call that failed and the code it returned, if one did.
    pub fn driver_call(&self) -> Option<(&'static str, i64)> {
        self.0.call
    }

    /// The compiler's whole log, if a build failed.
    pub fn log(&self) -> Option<&str> {
        self.0.log.as_deref()
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some((call, code)) = self.call {
            write!(f, " ({call} returned {code})")?;
        }
        match self.log.as_deref().map(str::trim_end) {
            Some(log) if !log.is_empty() => write!(f, "\n{log}"),
            _ => Ok(()),
        }
    }
}

// `main` and `unwrap` print errors with `Debug`, so it reads as well as `Display`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

// The front end is no part of the API.
#[doc(hidden)]
impl From<ucl_lang::Error> for Error {
    fn from(error: ucl_lang::Error) -> Self {
        match error.kind {
            ucl_lang::ErrorKind::OutOfMemory => Self::new(ErrorKind::OutOfMemory, error.message),
            ucl_lang::ErrorKind::NotFound => Self::new(ErrorKind::NotFound, error.message),
            ucl_lang::ErrorKind::Io => Self::new(ErrorKind::Io, error.message),
            _ => Self::new(ErrorKind::Build, "the source was refused").with_log(error.message),
        }
    }
}

//! The errors of files, which the name of the file is put before.

use std::io;

use crate::{Error, ErrorKind};

/// An error of some kind, with a formatted message.
macro_rules! refusal {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns that error unless a condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)+)));
        }
    };
}

pub(super) use {refusal, require};

pub(super) fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => refusal!(Format, "it is cut short"),
        io::ErrorKind::InvalidData => refusal!(Format, "it is damaged: {error}"),
        _ => refusal!(Io, "cannot read the file: {error}"),
    }
}

pub(super) fn unwritable(error: impl ToString) -> Error {
    Error::new(ErrorKind::Io, error.to_string())
}

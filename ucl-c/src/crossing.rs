//! Reads and writes what crosses by pointer: results, strings, arrays and structs with a size.
//!
//! Each unsafe function needs its pointer to be null, or valid for what it reads or writes.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::sync::Mutex;

use ucl::{Error, ErrorKind, Result};

use crate::exclusive::lock;
use crate::status::{c_string, call, invalid, ucl_status};

/// No struct will grow so large, so a larger size was never set.
const MOST_STRUCT_BYTES: usize = 4096;

#[inline]
pub(crate) fn required<T>(pointer: Option<T>, what: &str) -> Result<T> {
    pointer.ok_or_else(|| null(what))
}

#[cold]
pub(crate) fn null(what: &str) -> Error {
    invalid(format!("{what} is NULL"))
}

/// The body of a function that gives a value.
pub(crate) fn give<T>(out: Option<&mut T>, body: impl FnOnce() -> Result<T>) -> ucl_status {
    call(|| {
        let out = required(out, "the place for the result")?;
        body().map(|value| *out = value)
    })
}

/// Tells which of the `known` flags are set, or refuses any other.
pub(crate) fn flags(set: u32, known: u32) -> Result<impl Fn(u32) -> bool> {
    match set & !known {
        0 => Ok(move |flag| set & flag != 0),
        others => Err(invalid(format!("the flags {others:#x} mean nothing here"))),
    }
}

pub(crate) unsafe fn string<'a>(start: *const c_char, what: &str) -> Result<&'a [u8]> {
    if start.is_null() { Err(null(what)) } else { Ok(CStr::from_ptr(start).to_bytes()) }
}

pub(crate) unsafe fn text<'a>(start: *const c_char, what: &str) -> Result<&'a str> {
    str::from_utf8(string(start, what)?).map_err(|why| invalid(format!("{what} has an {why}")))
}

pub(crate) unsafe fn text_if_any<'a>(start: *const c_char, what: &str) -> Result<Option<&'a str>> {
    if start.is_null() { Ok(None) } else { text(start, what).map(Some) }
}

pub(crate) unsafe fn path_at<'a>(start: *const c_char) -> Result<&'a Path> {
    #[cfg(unix)]
    let path =
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(string(start, "the path")?);
    #[cfg(not(unix))]
    let path = text(start, "the path")?;
    Ok(Path::new(path))
}

/// The start and bytes of `count` things of `size` bytes. It is never null.
#[inline]
pub(crate) fn span(
    start: *const c_void,
    count: usize,
    size: usize,
    what: &str,
) -> Result<*mut [u8]> {
    let start = match count.checked_mul(size) {
        Some(0) => std::ptr::dangling_mut(),
        _ if start.is_null() => return Err(null(what)),
        Some(bytes) if isize::try_from(bytes).is_ok() => start.cast_mut().cast(),
        _ => return Err(invalid(format!("{what} cannot have {count} elements of {size} bytes"))),
    };
    Ok(std::ptr::slice_from_raw_parts_mut(start, count * size))
}

/// Strings that were given out, each once, for as long as this lives.
#[derive(Default)]
pub(crate) struct Strings(Mutex<BTreeSet<CString>>);

impl Strings {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(BTreeSet::new()))
    }

    pub(crate) fn keep(&self, text: &str) -> *const c_char {
        let (mut all, text) = (lock(&self.0), c_string(text));
        all.insert(text.clone());
        all.get(&text).map_or(c"".as_ptr(), |kept| kept.as_ptr())
    }
}

/// The caller's structs, whose header may be older or newer than ours.
///
/// `T` starts with its size as a `usize`, has no padding, and is valid as zeros.
pub(crate) struct Structs<T> {
    first: *mut T,
    size: usize,
}

impl<T: Copy> Structs<T> {
    pub(crate) unsafe fn at(first: *const T) -> Result<Self> {
        let name = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        let size =
            *first.cast::<usize>().as_ref().ok_or_else(|| null(&format!("the {}", name())))?;
        if size == 0 || size > MOST_STRUCT_BYTES || !size.is_multiple_of(size_of::<usize>()) {
            let name = name();
            return Err(invalid(format!(
                "the {name}'s `size` is {size}; set it to sizeof({name})"
            )));
        }
        Ok(Self { first: first.cast_mut(), size })
    }

    /// The one at `index`, with zeros for the fields that it lacks.
    pub(crate) unsafe fn read(&self, index: usize) -> Result<T> {
        let (start, mut value) = (self.first.byte_add(index * self.size), std::mem::zeroed::<T>());
        let bytes = std::slice::from_raw_parts(start.cast::<u8>(), self.size);
        let (known, newer) = bytes.split_at(self.size.min(size_of::<T>()));
        if newer.iter().any(|&byte| byte != 0) {
            let version = env!("CARGO_PKG_VERSION");
            let message = format!("a struct sets a field that libucl {version} lacks; update it");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        (&raw mut value).cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
        Ok(value)
    }

    /// Sets the one at `index`, as far as it goes, and zeroes the fields that we do not know.
    pub(crate) unsafe fn write(&self, index: usize, value: T) {
        let start = self.first.byte_add(index * self.size).cast::<u8>();
        start.write_bytes(0, self.size);
        start.copy_from_nonoverlapping((&raw const value).cast(), self.size.min(size_of::<T>()));
        start.cast::<usize>().write(self.size);
    }
}

pub(crate) unsafe fn read_struct<T: Copy>(from: *const T) -> Result<T> {
    Structs::at(from)?.read(0)
}

pub(crate) unsafe fn read_structs<T: Copy>(first: *const T, count: usize) -> Result<Vec<T>> {
    (0..count).map(|index| Structs::at(first)?.read(index)).collect()
}

/// The body of a function that fills a struct.
pub(crate) unsafe fn describe<T: Copy>(
    out: *mut T,
    body: impl FnOnce() -> Result<T>,
) -> ucl_status {
    call(|| {
        let out = Structs::at(out)?;
        body().map(|value| out.write(0, value))
    })
}

/// The body of a function that counts a list, and fills an array with as much of it as fits.
pub(crate) unsafe fn list<T: Copy>(
    first: *mut T,
    capacity: usize,
    count: Option<&mut usize>,
    body: impl FnOnce() -> Result<Vec<T>>,
) -> ucl_status {
    give(count, || {
        let all = body()?;
        for (index, &value) in all.iter().enumerate().take(capacity) {
            Structs::at(first)?.write(index, value);
        }
        Ok(all.len())
    })
}

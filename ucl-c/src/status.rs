//! Turns errors and panics into a status, and keeps each thread's last message.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ucl::{Error, ErrorKind, Result};

/// What a function returns. A later release may add errors.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ucl_status {
    /// It succeeded.
    UCL_OK = 0,
    /// A driver or compiler is not installed, or it has no device.
    UCL_ERROR_UNAVAILABLE = 1,
    /// No device, kernel or variable has that name.
    UCL_ERROR_NOT_FOUND = 2,
    /// A file could not be read or written.
    UCL_ERROR_IO = 3,
    /// A program did not compile or load. ucl_last_log has the compiler's messages.
    UCL_ERROR_BUILD = 4,
    /// Stored data is damaged, or comes from a newer release.
    UCL_ERROR_FORMAT = 5,
    /// A kernel's arguments do not match its signature.
    UCL_ERROR_ARGUMENT = 6,
    /// A launch's shape or local memory does not suit the kernel or the device.
    UCL_ERROR_SHAPE = 7,
    /// A handle, pointer, type, count or setting is wrong, or belongs to another device.
    UCL_ERROR_INVALID = 8,
    /// A sum or a converted value does not fit its type.
    UCL_ERROR_OVERFLOW = 9,
    /// The device, or this release, lacks the ability.
    UCL_ERROR_UNSUPPORTED = 10,
    /// Memory ran out. The device stays usable.
    UCL_ERROR_OUT_OF_MEMORY = 11,
    /// The host holds a guard on memory that the work needs.
    UCL_ERROR_BUSY = 12,
    /// A source has changed since its winner was applied.
    UCL_ERROR_STALE = 13,
    /// The call would wait for something that can never happen.
    UCL_ERROR_DEADLOCK = 14,
    /// ucl met a fault of its own, and caught it.
    UCL_ERROR_PANIC = 15,
    /// A function of yours did not return 0.
    UCL_ERROR_USER = 16,
    /// Checking found a bug in a kernel.
    UCL_ERROR_CHECK = 17,
    /// Submitted work failed. The device stays usable.
    UCL_ERROR_FAULT = 18,
    /// Submitted work failed, and the device takes no more.
    UCL_ERROR_DEVICE_LOST = 19,
    /// The driver failed in some other way.
    UCL_ERROR_DRIVER = 20,
}

fn status_of(kind: ErrorKind) -> ucl_status {
    use ucl_status::*;
    match kind {
        ErrorKind::Unavailable => UCL_ERROR_UNAVAILABLE,
        ErrorKind::NotFound => UCL_ERROR_NOT_FOUND,
        ErrorKind::Io => UCL_ERROR_IO,
        ErrorKind::Build => UCL_ERROR_BUILD,
        ErrorKind::Format => UCL_ERROR_FORMAT,
        ErrorKind::Argument => UCL_ERROR_ARGUMENT,
        ErrorKind::Shape => UCL_ERROR_SHAPE,
        ErrorKind::Invalid => UCL_ERROR_INVALID,
        ErrorKind::Overflow => UCL_ERROR_OVERFLOW,
        ErrorKind::Unsupported => UCL_ERROR_UNSUPPORTED,
        ErrorKind::OutOfMemory => UCL_ERROR_OUT_OF_MEMORY,
        ErrorKind::Busy => UCL_ERROR_BUSY,
        ErrorKind::Stale => UCL_ERROR_STALE,
        ErrorKind::Deadlock => UCL_ERROR_DEADLOCK,
        ErrorKind::Panic => UCL_ERROR_PANIC,
        ErrorKind::User => UCL_ERROR_USER,
        ErrorKind::Check => UCL_ERROR_CHECK,
        ErrorKind::Fault => UCL_ERROR_FAULT,
        ErrorKind::DeviceLost => UCL_ERROR_DEVICE_LOST,
        _ => UCL_ERROR_DRIVER,
    }
}

/// Advice that names Rust's calls, and the same for C.
const REWORDED: &[(&str, &str)] = &[
    ("`.language(Language::Cuda)`", "UCL_LANGUAGE_CUDA"),
    ("`queue_builder().timed()`", "UCL_QUEUE_TIMED"),
    ("`set_shape`", "ucl_bound_set_shape"),
    ("`DynArg::with_layout`", "ucl_struct_type"),
    ("`ucl::Cast(..)`", "a ucl_cast"),
    ("a type of `ucl::vector` such as `Float3`", "a UCL_VECTOR of 3"),
    ("`algo::wrapping`", "UCL_ALGO_WRAPPING"),
    ("`Operator::wrapping_sum`", "UCL_OP_WRAPPING_SUM"),
    ("`Op::WrappingSum`", "UCL_OP_WRAPPING_SUM"),
    ("`Compact::truncating`", "UCL_ALGO_TRUNCATING"),
    ("`&mut`", "`ucl_output`"),
];

struct Last {
    /// How many failures the thread has had.
    serial: u64,
    status: i32,
    message: CString,
    log: CString,
    driver_code: i64,
}

struct FreesLast;

impl Drop for FreesLast {
    fn drop(&mut self) {
        LAST.with(|last| last.take());
    }
}

thread_local! {
    // It has no destructor, so that exit handlers and C++'s static destructors get messages too.
    static LAST: ManuallyDrop<RefCell<Option<Last>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static FREES_LAST: FreesLast = const { FreesLast };
}

/// The body of an exported function.
#[inline(always)]
pub(crate) fn call(body: impl FnOnce() -> Result<()>) -> ucl_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => ucl_status::UCL_OK,
        Ok(Err(error)) => keep(error),
        Err(panic) => keep(Error::from_panic(panic).about("ucl has a fault")),
    }
}

#[cold]
fn keep(error: Error) -> ucl_status {
    let message = REWORDED.iter().fold(error.to_string(), |text, (rust, c)| text.replace(rust, c));
    let (status, driver_code) = (status_of(error.kind()), error.driver_call().map_or(0, |it| it.1));
    set_last(status as i32, c_string(&message), error.log().unwrap_or_default(), driver_code);
    status
}

fn set_last(status: i32, message: CString, log: &str, driver_code: i64) {
    let (serial, log) = (last(|last| last.serial).unwrap_or(0) + 1, c_string(log));
    let _ = FREES_LAST.try_with(|_| ());
    LAST.with(|last| last.replace(Some(Last { serial, status, message, log, driver_code })));
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

#[cold]
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

/// Calls a function of the user's. If it returns the status of a failure in it, that has the message.
pub(crate) fn call_back(function: impl FnOnce() -> i32) -> Result<()> {
    let (before, code) = (last(|last| last.serial), function());
    if code == 0 {
        return Ok(());
    }
    let is_cause = |last: &Last| Some(last.serial) != before && last.status == code;
    let cause = last(|last| is_cause(last).then(|| last.message.to_string_lossy().into_owned()));
    Err(Error::user(cause.flatten().unwrap_or_else(|| format!("your function returned {code}"))))
}

fn last<T>(read: impl FnOnce(&Last) -> T) -> Option<T> {
    LAST.with(|last| last.borrow().as_ref().map(read))
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn ucl_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// What went wrong in this thread's last call that failed, with any build log; "" if none has. It
/// lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_last_message() -> *const c_char {
    last(|last| last.message.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The compiler's log alone, if that call was a build; else "". It lasts as long as the message.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_last_log() -> *const c_char {
    last(|last| last.log.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The `CUresult` or `cl_int` behind that failure, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn ucl_last_driver_code() -> i64 {
    last(|last| last.driver_code).unwrap_or(0)
}

/// Makes `message` this thread's last, and returns `status`. It is for a layer over ucl, and for a
/// function that ucl calls, which ends with `return ucl_fail(UCL_ERROR_USER, "why")`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_fail(status: i32, message: *const c_char) -> i32 {
    let message = if message.is_null() { c"" } else { CStr::from_ptr(message) };
    set_last(status, message.into(), "", 0);
    status
}

#[test]
fn panic_becomes_a_status_and_a_message() {
    assert_eq!(call(|| panic!("a zero \0 byte")), ucl_status::UCL_ERROR_PANIC);
    let message = last(|last| last.message.clone()).unwrap();
    assert_eq!(message.as_c_str(), c"ucl has a fault: it panicked: a zero \\0 byte");
}

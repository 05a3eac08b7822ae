//! The source of a program's *spare*, whose kernels run one item at a time.
//!
//! Only launches of billions of items or elements need that, and blocks with megabytes of private
//! memory. So a library carries the source, and the first such launch compiles it, which saves all
//! other builds a fifth of their time.

use std::ffi::{CStr, c_char};
use std::fmt::Write;

use ucl_core::backend::{Library, Options};
use ucl_core::{Error, ErrorKind, Result};

use crate::toolchain::Toolchain;

/// No flag holds it, and the front end writes it only as an escape.
const SEPARATOR: &str = "\x01";
const STRICT: &str = "strict";
const MAY_FUSE: &str = "may-fuse";

/// C++ that puts `source` in a library, after what it is to be compiled with.
pub(crate) fn declare(source: &str, may_fuse: bool, options: &Options) -> String {
    let own = [(options.strict_math, STRICT), (may_fuse, MAY_FUSE)];
    let own = own.into_iter().filter_map(|(holds, word)| holds.then_some(word));
    let words = Vec::from_iter(own.chain(options.standard.iter().map(String::as_str))).join(" ");
    let parts = options.raw_flags.iter().map(String::as_str).chain([words.as_str(), source]);
    let mut code = String::from("UCL_HOST_EXPORT const char ucl_spare[] = \"");
    for byte in Vec::from_iter(parts).join(SEPARATOR).bytes() {
        match byte {
            b'"' | b'\\' | b'?' | ..b' ' | b'\x7f'.. => _ = write!(code, "\\{byte:03o}"),
            _ => code.push(byte.into()),
        }
    }
    code + "\";\n"
}

/// Compiles the spare of `library`.
pub(crate) fn compile(library: &Library) -> Result<Vec<u8>> {
    let missing = || Error::new(ErrorKind::Build, "the program lacks its source");
    // SAFETY: `declare` makes the symbol a string.
    let text = unsafe {
        CStr::from_ptr(*library.get::<*const c_char>("ucl_spare").map_err(|_| missing())?)
    };
    let text = text.to_string_lossy();
    let [raw_flags @ .., words, source] = &Vec::from_iter(text.split(SEPARATOR))[..] else {
        return Err(missing());
    };
    let mut options = Options::default();
    options.raw_flags = raw_flags.iter().map(|&it| it.into()).collect();
    options.standard = words.split(' ').map(String::from).collect();
    options.strict_math = options.standard.remove(STRICT);
    let may_fuse = options.standard.remove(MAY_FUSE);
    Ok(Toolchain::find()?.compile(source, may_fuse, &options)?.library)
}

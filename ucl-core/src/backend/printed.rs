//! Writing out what kernels print, for backends whose drivers would lose some of it in silence.
//!
//! A call of `printf` leaves a record of 64-bit words: how many they are, the format, and then each
//! value. Text ends in a NUL and fills whole words, an integer or an address is widened, and a real
//! number is a `double`.

use std::ffi::{CStr, CString, c_char, c_int, c_long, c_longlong};
use std::fs::File;
use std::io::{self, Write};
use std::ptr::without_provenance;

use crate::size::Bytes;
use crate::{Error, ErrorKind, Result};

/// The room for the records that kernels leave between two waits.
pub const ROOM_BYTES: usize = 128 << 20;

/// A pipe takes this much in one piece, so that the lines of several processes do not mix.
const WRITE_BYTES: usize = 4096;

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    // The old C library that MinGW links to would write `1.#INF` and `1e+004`.
    #[cfg_attr(all(windows, target_env = "gnu"), link_name = "__mingw_snprintf")]
    fn snprintf(out: *mut c_char, room: usize, format: *const c_char, ...) -> c_int;
}

/// Writes whole records to the standard output. It stops at one that is damaged.
pub fn write(mut words: &[u64]) -> Result<()> {
    if words.is_empty() {
        return Ok(());
    }
    let mut write_all = || {
        let (mut out, mut text) = (standard_output()?, Vec::new());
        while let Some(([_, record @ ..], rest)) =
            words.first().and_then(|&length| words.split_at_checked(length as usize))
        {
            let earlier = text.len();
            render(bytemuck::cast_slice(record), &mut text);
            if text.len() > WRITE_BYTES {
                out.write_all(text.drain(..earlier).as_slice())?;
            }
            words = rest;
        }
        out.write_all(&text)
    };
    match write_all() {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("cannot write what a kernel printed: {error}");
            Err(Error::new(ErrorKind::Fault, message))
        }
        _ => Ok(()),
    }
}

/// The failure of work whose records did not fit into `room` bytes.
pub fn overflow(room: usize) -> Error {
    let message = format!(
        "kernels printed more than the {} that are kept between two waits, and the rest is lost; \
         print less, or wait for the queue between smaller launches",
        Bytes(room as u64)
    );
    Error::new(ErrorKind::Fault, message)
}

/// The stream without Rust's lock on it, which a thread that waits for this one may hold.
fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let stream = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let stream = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    stream.map(File::from)
}

/// The unread part of a record.
struct Values<'a>(&'a [u8]);

impl<'a> Values<'a> {
    fn word(&mut self) -> Option<u64> {
        self.0.split_off(..8).map(bytemuck::pod_read_unaligned)
    }

    fn text(&mut self) -> Option<&'a CStr> {
        let text = CStr::from_bytes_until_nul(self.0).ok()?;
        self.0.split_off(..(text.count_bytes() + 1).next_multiple_of(8)).map(|_| text)
    }
}

/// Appends a record's text, or as much as it has values for.
fn render(record: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut values = Values(record);
    let mut format = values.text()?.to_bytes();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        out.extend(format.split_off(..start)?);
        let is_inside = |byte: &&u8| b"-+ #.*0123456789hljzt".contains(byte);
        let letter = 1 + format[1..].iter().take_while(is_inside).count();
        if letter == format.len() {
            break;
        }
        convert(format.split_off(..=letter)?, &mut values, out)?;
    }
    out.extend(format);
    Some(())
}

/// Appends one conversion, such as `%-8.3f`. One that is not known stands for itself.
fn convert(written: &[u8], values: &mut Values<'_>, out: &mut Vec<u8>) -> Option<()> {
    let (&letter, inside) = written.split_last()?;
    let (mut layout, mut size) = (String::new(), String::new());
    for &byte in inside {
        match byte {
            b'*' => match values.word()? as c_int {
                // A negative precision is none.
                ..0 if layout.ends_with('.') => layout.truncate(layout.len() - 1),
                number => layout += &number.to_string(),
            },
            b'a'..=b'z' => size.push(byte.into()),
            _ => layout.push(byte.into()),
        }
    }
    let mut append = |size: &str, print: &dyn Fn(*mut c_char, usize, *const c_char) -> c_int| {
        let format = CString::new(format!("{layout}{size}{}", char::from(letter))).ok()?;
        let (start, mut room) = (out.len(), 64);
        loop {
            out.resize(start + room, 0);
            let length = print(out[start..].as_mut_ptr().cast(), room, format.as_ptr());
            match usize::try_from(length).unwrap_or(0) {
                length if length < room => {
                    out.truncate(start + length);
                    return Some(());
                }
                length => room = length + 1,
            }
        }
    };
    macro_rules! append {
        ($size:expr, $value:expr) => {{
            let value = $value;
            // SAFETY: `out` has the room, and the format has no `*` or `$`, and at most one
            // conversion, which takes a value of this type.
            append($size, &|out, room, format| unsafe { snprintf(out, room, format, value) })
        }};
    }
    match letter {
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => match &*size {
            "" | "h" | "hh" => append!(&size, values.word()? as c_int),
            "l" => append!("l", values.word()? as c_long),
            _ => append!("ll", values.word()? as c_longlong),
        },
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
            append!("", f64::from_bits(values.word()?))
        }
        b'c' => append!("", values.word()? as c_int),
        b'p' => append!("", without_provenance::<u8>(values.word()? as usize)),
        b's' => append!("", values.text()?.as_ptr()),
        _ => {
            out.extend(if letter == b'%' { b"%" } else { written });
            Some(())
        }
    }
}

#[cfg(test)]
mod tests {
    fn rendered(format: &str, values: &[u64]) -> String {
        let mut record = format.as_bytes().to_vec();
        record.resize((format.len() + 1).next_multiple_of(8), 0);
        record.extend(bytemuck::cast_slice(values));
        let mut out = Vec::new();
        super::render(&record, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn records_read_as_c_prints_them() {
        let (minus, text) = (-1_i64 as u64, u64::from_ne_bytes(*b"seven!!\0"));
        let values = [minus, minus, 1 << 40, 2.5_f64.to_bits(), text, 65];
        let all = rendered("%d %hhx %zu|%-6.2lf|%.5s %c 100%%", &values);
        assert_eq!(all, "-1 ff 1099511627776|2.50  |seven A 100%");
        assert_eq!(rendered("%*d|%.*f", &[-3_i64 as u64, 7, minus, 0]), "7  |0.000000");
        assert_eq!(rendered("%100d", &[1]).len(), 100);
    }

    #[test]
    fn a_damaged_record_reaches_no_memory() {
        assert_eq!(rendered("%n %1$s %", &[8]), "%n %1$s %");
        assert_eq!(rendered("a %d b %d c", &[1]), "a 1 b ");
        assert_eq!(rendered("%s", &[u64::MAX]), "");
    }
}

//! Writing results to standard output.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// Standard output is a pipe that nobody reads any more.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ReaderLeft;

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

/// Prints something that is no result to standard error, if it is not empty.
pub fn note(text: &str) {
    if !text.trim().is_empty() {
        let _ = writeln!(io::stderr(), "{}", text.trim_end());
    }
}

/// Sends what kernels print during `work` to standard error.
#[cfg(unix)]
pub fn with_stdout_diverted<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    use std::os::fd::AsFd;
    unsafe extern "C" {
        fn fflush(stream: *mut std::ffi::c_void) -> std::ffi::c_int;
    }
    let original = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    let outcome = work();
    // SAFETY: a null stream means all of C's streams, where drivers leave their output.
    unsafe { fflush(std::ptr::null_mut()) };
    rustix::stdio::dup2_stdout(original)?;
    outcome
}

#[cfg(not(unix))]
pub fn with_stdout_diverted<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}

/// Writes `rows` with their columns lined up.
pub fn write_table(out: &mut dyn Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).filter_map(width).collect();
    for row in rows {
        // A width in a format is limited to 65,535.
        let pad = |(cell, width): (&String, &usize)| {
            cell.clone() + &" ".repeat(width + 2 - cell.chars().count())
        };
        writeln!(out, "{}", row.iter().zip(&widths).map(pad).collect::<String>().trim_end())?;
    }
    Ok(())
}

/// A size for people, such as `79.2 GiB`.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let amount = format!("{:.1}", bytes as f64 / (1_u64 << (10 * power)) as f64);
    format!(
        "{} {}",
        amount.trim_end_matches(".0"),
        ["B", "KiB", "MiB", "GiB", "TiB"][power as usize]
    )
}

#[test]
fn a_table_takes_a_cell_of_any_width() {
    let (mut out, long) = (Vec::new(), "x".repeat(70_000));
    write_table(&mut out, &[vec!["é".into(), "1".into()], vec![long.clone(), "2".into()]]).unwrap();
    assert!(out == format!("é{}1\n{long}  2\n", " ".repeat(70_001)).as_bytes());
}

//! Reads what `numpy.savez_compressed` has deflated.

use std::io::{self, BufRead, Read};

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZError, MZFlush, MZStatus};

/// No deflated byte stands for more.
pub(super) const MOST_GROWTH: u64 = 1032;

pub(super) struct Inflated<R> {
    from: R,
    state: Box<InflateState>,
}

impl<R> Inflated<R> {
    pub fn new(from: R) -> Self {
        Self { from, state: Box::new(InflateState::new(DataFormat::Raw)) }
    }
}

impl<R: BufRead> Read for Inflated<R> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        while !to.is_empty() {
            let step = inflate(&mut self.state, self.from.fill_buf()?, to, MZFlush::None);
            self.from.consume(step.bytes_consumed);
            match step.status {
                Ok(_) | Err(MZError::Buf) if step.bytes_written > 0 => {
                    return Ok(step.bytes_written);
                }
                Ok(MZStatus::StreamEnd) => break,
                Ok(_) if step.bytes_consumed > 0 => {}
                _ => return Err(io::Error::new(io::ErrorKind::InvalidData, "it does not inflate")),
            }
        }
        Ok(0)
    }
}

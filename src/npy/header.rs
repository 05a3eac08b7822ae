//! What a `.npy` file says before its data.

use std::io::Read;

use super::array::{Grouping, byte_count};
use super::dtype::{Plain, Structured, reversed_numbers};
use super::literal::Literal;
use super::refusal::{refusal, require, unreadable};
use crate::{Numbers, Result, Scalar};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy itself reads 10,000 by default.
const MOST_BYTES: usize = 1 << 16;

/// As in NumPy.
const MOST_AXES: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Header {
    /// Its own length.
    pub bytes: u64,
    pub scalar: Scalar,
    pub grouping: Grouping,
    pub item_size: usize,
    /// Those of an item whose bytes are in the other order.
    pub reversed: Vec<Numbers>,
    /// Whether the first axis varies fastest.
    pub is_fortran: bool,
    pub shape: Vec<u64>,
    pub data_bytes: usize,
}

impl Header {
    pub fn read(file: &mut dyn Read) -> Result<Self> {
        let (bytes, header) = read_dictionary(file)
            .map_err(|error| error.about("cannot read it as one array, as `numpy.save` writes"))?;
        let is_fortran = match header.get("fortran_order")? {
            Literal::Word(word) if word == "True" || word == "False" => word == "True",
            other => return Err(refusal!(Format, "its order, {other}, is neither True nor False")),
        };
        let (descr, shape) = (header.get("descr")?, header.get("shape")?.lengths()?);
        require!(shape.len() <= MOST_AXES, Format, "it has more axes than NumPy's {MOST_AXES}");
        let (scalar, grouping, item_size) = match descr {
            Literal::Text(text) => {
                let (scalar, lanes) = Plain::parse(text)?.number()?;
                let grouping = if lanes == 2 { Grouping::Complex } else { Grouping::Scalars };
                (scalar, grouping, lanes * scalar.size())
            }
            _ => {
                let dtype = Structured::from_descr(descr)?;
                let size = dtype.layout.size();
                (Scalar::U8, Grouping::Records(dtype), size)
            }
        };
        let (reversed, data_bytes) = (reversed_numbers(descr)?, byte_count(&shape, item_size)?);
        Ok(Self { bytes, scalar, grouping, item_size, reversed, is_fortran, shape, data_bytes })
    }

    /// Puts the numbers of some items into this machine's byte order.
    pub fn make_native(&self, items: &mut [u8]) {
        for run in &self.reversed {
            let size = run.scalar.map_or(1, Scalar::size);
            for item in items.chunks_exact_mut(self.item_size) {
                item[run.offset..run.end()].chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
        }
    }
}

/// It and the bytes up to its end.
fn read_dictionary(file: &mut dyn Read) -> Result<(u64, Literal)> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    file.read_exact(&mut start).map_err(unreadable)?;
    let Some(&[version, minor]) = start.strip_prefix(MAGIC) else {
        let why = if start.starts_with(b"PK") {
            "is an archive of several"
        } else {
            "starts differently"
        };
        return Err(refusal!(Format, "it {why}"));
    };
    let is_known = (1..=3).contains(&version) && minor == 0;
    require!(is_known, Format, "it has the unknown format {version}.{minor}");
    let length_bytes = if version == 1 { 2 } else { 4 };
    file.read_exact(&mut length[..length_bytes]).map_err(unreadable)?;
    let length = u32::from_le_bytes(length) as usize;
    require!(length <= MOST_BYTES, Format, "its header exceeds the limit of {MOST_BYTES} bytes");
    let mut bytes = vec![0; length];
    file.read_exact(&mut bytes).map_err(unreadable)?;
    // Before version 3, it is Latin-1.
    let text = match version {
        3 => String::from_utf8(bytes).map_err(|_| refusal!(Format, "its header is not UTF-8"))?,
        _ => bytes.into_iter().map(char::from).collect(),
    };
    Ok(((start.len() + length_bytes + length) as u64, Literal::parse(&text)?))
}

/// The header of a row-major array.
pub(super) fn encode(descr: &Literal, shape: &[u64]) -> Result<Vec<u8>> {
    require!(shape.len() <= MOST_AXES, Invalid, "it has more axes than NumPy's {MOST_AXES}");
    let shape = Literal::from_lengths(shape);
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}");
    // The data starts at a multiple of 64 bytes, after a line break.
    let start = MAGIC.len() + 4;
    let length = (start + header.len() + 1).next_multiple_of(64) - start;
    let blanks = " ".repeat(length - header.len() - 1);
    // Version 2 has room for more, but such a file could not be read back.
    let length = u16::try_from(length).map_err(|_| {
        refusal!(Unsupported, "its fields exceed a header's limit of {MOST_BYTES} bytes")
    })?;
    Ok([MAGIC, &[1, 0], &length.to_le_bytes(), header.as_bytes(), blanks.as_bytes(), b"\n"]
        .concat())
}

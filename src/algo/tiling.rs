//! How the elements are shared out among a device's blocks and items.

use super::algorithm::Algorithm;
use super::operand::{Operand, Role, VECTOR_BYTES, range};
use super::streams::Streams;
use crate::powers::power_of_two_within;
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Result};

/// The largest value that an operator may combine, in bytes.
const LARGEST_STATE: usize = 1024;

/// What even the smallest element takes up while an item holds it.
const REGISTER_BYTES: usize = 4;

/// The fewest elements that are worth handing to another core.
pub(super) const CPU_GRAIN: usize = 1 << 14;

/// A core's running totals along an axis take up part of its first cache.
const STRAND_BYTES: usize = 16 << 10;

/// Up to this many elements, a reduction's time is that of its launch and its waits for memory.
const SHORT: usize = 1 << 17;

/// In a workspace, the totals start this far behind the counter, aligned for any type.
pub(super) const COUNTER_WORDS: usize = 32;

/// A prefetch runs one such part of the cache ahead. Much further, and it is evicted before its use.
const CACHE_PARTS: usize = 7;

/// The width of sub-group that the kernels of [`Style::Warps`] are written for.
pub(super) const WARP: usize = 32;

/// Which kernels suit a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// One item per block, which walks through its elements in order.
    Cpu,
    /// Neighbouring items take neighbouring elements.
    Gpu,
    /// A GPU whose sub-groups are warps, and whose blocks may wait for earlier ones and read their totals.
    Warps,
}

impl Style {
    pub fn of(device: &DeviceInfo) -> Self {
        match device.kind {
            DeviceKind::Cpu => Self::Cpu,
            _ if device.sub_group_width == WARP && device.capabilities.block_progress => {
                Self::Warps
            }
            _ => Self::Gpu,
        }
    }
}

/// A block takes a *tile* at a time: `rows` packs per item, of `width` elements each. Along an axis,
/// a core takes up to `rows` elements at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tiling {
    pub style: Style,
    pub block: usize,
    pub rows: usize,
    pub width: usize,
    /// How many tiles ahead a one-pass scan prefetches.
    pub ahead: usize,
    /// Whether a pack can be moved as a vector. It does not change the order of operations.
    pub is_aligned: bool,
    /// If the streams have gaps, the bits of the integers that find an element. Otherwise 0.
    pub gaps: usize,
}

/// Each block's share of the elements, which is a whole number of tiles.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    pub count: usize,
    pub len: u64,
}

impl Tiling {
    pub fn new(
        device: &DeviceInfo,
        algorithm: &Algorithm,
        operands: &[Operand],
        streams: &Streams,
    ) -> Result<Self> {
        let (state, value) = (algorithm.state_size(), algorithm.held_size());
        require_state(state)?;
        let style = Style::of(device);
        let (len, widest, is_axis) =
            (streams.len, streams.widest, matches!(algorithm, Algorithm::Axis(_)));
        let gaps = match streams.reach() {
            _ if streams.gaps.is_empty() => 0,
            reach if reach <= i32::MAX as u64 && style != Style::Cpu => 32,
            _ => 64,
        };
        if style == Style::Cpu {
            let rows = if is_axis { STRAND_BYTES / state } else { 1 };
            return Ok(Self { style, block: 1, rows, width: 1, ahead: 0, is_aligned: false, gaps });
        }
        let is_aligned = streams.alignment >= VECTOR_BYTES && !is_axis;
        // Stores to rows that start anywhere are fastest if neighbouring items take neighbouring elements.
        let is_reduction = matches!(algorithm, Algorithm::Reduce(_));
        let is_narrow = is_axis || (gaps > 0 && !is_aligned && !is_reduction);
        let width = if is_narrow { 1 } else { power_of_two_within(VECTOR_BYTES / widest) };
        let streams = operands.iter().filter(|operand| operand.role == Role::Stream);
        // The block, and the bytes that each item holds at once.
        let (block, held) = match algorithm {
            Algorithm::Map => (256, 16),
            Algorithm::Axis(_) => (256, 32 / streams.clone().count().max(1)),
            // It holds two tiles, and two blocks have to fit a multiprocessor.
            Algorithm::Reduce(rule) if rule.is_reproducible() => {
                (512, 64 / streams.clone().count().max(1))
            }
            // Small blocks spread a short vector over more multiprocessors.
            Algorithm::Reduce(_) if style == Style::Warps && len <= SHORT => (128, 64),
            Algorithm::Reduce(_) => (512, 64),
            // With a whole tile, these checks leave registers for only one block per multiprocessor.
            Algorithm::Scan { rule, is_exclusive }
                if style == Style::Warps
                    && rule
                        .checked_sum()
                        .is_some_and(|sum| value == 8 || (*is_exclusive && range(sum).0 < 0)) =>
            {
                (512, 64)
            }
            Algorithm::Scan { .. } | Algorithm::Compact { .. } if style == Style::Warps => {
                (512, 128)
            }
            Algorithm::Scan { .. } | Algorithm::Compact { .. } => (256, 128),
        };
        let rows = power_of_two_within(held / (width * widest.max(value).max(REGISTER_BYTES)));
        // Where sub-groups do not serve, each item needs a place in local memory.
        let room = if style == Style::Gpu || is_axis {
            device.max_local_memory / (2 * state)
        } else {
            block
        };
        let most_items = device.max_block_items.min(device.max_block[0]);
        let block = power_of_two_within(block.min(room).min(most_items));
        let read: usize =
            streams.filter(|stream| !stream.is_mutable).map(|stream| stream.element.size).sum();
        let ahead =
            device.memory_cache as usize / CACHE_PARTS / (block * rows * width * read.max(widest));
        Ok(Self { style, block, rows, width, ahead, is_aligned, gaps })
    }

    pub fn tile(self) -> usize {
        self.block * self.rows * self.width
    }

    /// Cuts `len` elements into at most `most` chunks, and into one if there are none.
    pub fn chunks(self, len: usize, most: usize) -> Chunks {
        let grain = if self.style == Style::Cpu { CPU_GRAIN } else { self.tile() };
        let each = len.div_ceil(most.max(1)).max(1).next_multiple_of(grain);
        Chunks { count: len.div_ceil(each).max(1), len: each as u64 }
    }
}

/// An error unless an operator can combine values of so many `bytes`.
pub(super) fn require_state(bytes: usize) -> Result<()> {
    if bytes == 0 || bytes > LARGEST_STATE {
        let message = format!("its result has {bytes} bytes; the range is 1 to {LARGEST_STATE}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

//! The program that suits a device and the types, and how it shares out the elements.

use crate::algo::operand::unsigned;
use crate::algo::text::define;
use crate::algo::tiling::{Chunks, Style, WARP};
use crate::{DeviceInfo, Language, Scalar, Source};

/// The width of a digit. A GPU's block has an item for each digit, so a small one has fewer bits.
const DIGIT_BITS: u32 = 8;

/// The most elements, and bytes of them, that a GPU's item holds.
const MOST_ROWS: usize = 32;
const HELD_BYTES: usize = 256;

/// Up to this many elements, small tiles keep more multiprocessors busy.
const SHORT: usize = 1 << 18;
const SHORT_ROWS: usize = 8;

/// The fewest keys that are worth handing to another core.
const CPU_GRAIN: usize = 1 << 12;

/// What a driver may take of the local memory for itself.
const RESERVED_LOCAL_BYTES: usize = 1024;

/// Unless they are chained, all blocks read the counts of all chunks.
const CHUNKS_PER_UNIT: usize = 4;

/// From this length on, a place and its state in `chain.cl` need 64 bits.
const WIDE: usize = 1 << 30;

/// A chunk's counts have 32 bits.
const LONGEST_CHUNK: usize = 1 << 31;

/// The first includes the rest.
const FILES: [(&str, &str); 5] = [
    ("ucl/algo/sort/program.cl", include_str!("program.cl")),
    ("ucl/algo/common.cl", include_str!("../kernels/common.cl")),
    ("ucl/algo/sort/cpu.cl", include_str!("cpu.cl")),
    ("ucl/algo/sort/gpu.cl", include_str!("gpu.cl")),
    ("ucl/algo/sort/chain.cl", include_str!("chain.cl")),
];

/// All that a program depends on. Types are known by their sizes, so one serves many.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub key: usize,
    is_float: bool,
    /// It is 0 without values.
    pub value: usize,
    pub index: usize,
    /// The size and number of the words of a value that is gathered afterwards.
    pub words: (usize, usize),
    pub digit_bits: u32,
    pub block: usize,
    rows: usize,
    has_warps: bool,
    /// Whether the blocks of a pass wait for earlier ones, so that one count serves all passes.
    pub is_chained: bool,
}

impl Plan {
    pub fn new(device: &DeviceInfo, key: Scalar, value: usize, len: usize) -> Self {
        let (style, index) = (Style::of(device), if len < WIDE { 4 } else { 8 });
        let most_items = device.max_block_items.min(device.max_block[0]);
        let on_a_cpu = Self {
            key: key.size(),
            is_float: key.is_float(),
            value,
            index,
            words: (1, 0),
            digit_bits: DIGIT_BITS,
            block: 1,
            rows: 1,
            has_warps: false,
            is_chained: false,
        };
        let on_a_gpu = |digit_bits: u32| {
            let (block, pair) = (1_usize << digit_bits, key.size() + value);
            let has_warps = device.sub_group_width == WARP && block >= WARP;
            // The parts of `algo_shared` that do not grow with the tile.
            let tables = if has_warps { 1 } else { 2 } * block.div_ceil(WARP);
            let fixed = block * (4 * tables + index) + RESERVED_LOCAL_BYTES;
            let room = device.max_local_memory.saturating_sub(fixed) / (block * pair);
            let wanted = if has_warps && len > SHORT { MOST_ROWS } else { SHORT_ROWS };
            let rows = wanted.min(HELD_BYTES / pair).min(room);
            let is_chained = has_warps && style == Style::Warps;
            let plan = Self { digit_bits, block, rows, has_warps, is_chained, ..on_a_cpu };
            (style != Style::Cpu && block <= most_items && rows > 0).then_some(plan)
        };
        (1..=DIGIT_BITS).rev().find_map(on_a_gpu).unwrap_or(on_a_cpu)
    }

    fn tile(self) -> usize {
        self.block * self.rows
    }

    /// The shares of the blocks that count, and of those that scatter.
    pub fn chunks(self, device: &DeviceInfo, len: usize) -> [Chunks; 2] {
        let grain = if self.block == 1 { CPU_GRAIN } else { self.tile() };
        let share = len.div_ceil(CHUNKS_PER_UNIT * device.compute_units.max(1)).min(LONGEST_CHUNK);
        let share = share.next_multiple_of(grain);
        [share, if self.is_chained { grain } else { share }]
            .map(|each| Chunks { count: len.div_ceil(each), len: each as u64 })
    }

    /// The bytes of the kernels' table, if they need one, for so many blocks that scatter.
    pub fn table_bytes(self, len: usize, blocks: usize) -> Option<usize> {
        let most_passes = (8 * self.key).div_ceil(self.digit_bits as usize);
        let rows = blocks + if self.is_chained { most_passes + 1 } else { 0 };
        (self.block == 1 || len > self.tile()).then_some((rows * self.index) << self.digit_bits)
    }

    pub fn source(self) -> Source {
        let infinity: u64 = match self.key {
            _ if !self.is_float => 0,
            2 => 0x7c00,
            4 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        let types = [
            ("KEY", self.key),
            ("VALUE", self.value),
            ("INDEX", self.index),
            ("WORD", self.words.0),
        ];
        let numbers = [
            ("PAIRS", (self.value > 0).into()),
            ("WORDS", self.words.1),
            ("BITS", self.digit_bits as usize),
            ("CPU", (self.block == 1).into()),
            ("WARPS", self.has_warps.into()),
            ("CHAINED", self.is_chained.into()),
            ("BLOCK", self.block),
            ("ROWS", self.rows),
        ];
        let settings =
            types.map(|(name, size)| define(name, unsigned(size).kernel_name())).concat()
                + &numbers.map(|(name, value)| define(name, value)).concat()
                + &define("INFINITY", format!("{infinity}UL"));
        let source = Source::from_text(settings).language(Language::Portable);
        FILES
            .into_iter()
            .fold(source, |source, (name, text)| source.embed(name, text))
            .file(FILES[0].0)
    }
}

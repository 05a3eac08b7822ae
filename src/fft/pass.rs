//! One pass of the portable kernel: how it shares out its lines, and its tables.

use bytemuck::{Pod, Zeroable};

use super::kernel::{Code, Launch, layout, upload};
use super::problem::Sample;
use super::roots::{root, root_less_one, untangling};
use super::step::Step;
use crate::powers::power_of_two_within;
use crate::{DeviceKind, Kernel, Queue, Result, Shape};

/// The prime factors for which the kernel has butterflies.
pub(super) const PRIMES: [usize; 6] = [13, 11, 7, 5, 3, 2];

/// Before its twiddles, a stage's table has room for the roots of its radix.
const STAGE_ROOTS: usize = 16;

/// What a driver may take of the local memory for itself, and the most that is of use.
const RESERVED_LOCAL_BYTES: usize = 1024;
const MOST_LOCAL_BYTES: usize = 160 << 10;

/// One access to local memory serves this many bytes, if they fall into different banks.
const BANK_BYTES: usize = 128;

/// The least of global memory that is worth a visit, and the most that gains.
const SECTOR_BYTES: usize = 32;
const LINE_BYTES: usize = 128;

/// A longer column takes two passes, since its block would leave room for no other.
const LONGEST_COLUMN: usize = 1024;

/// A block takes more columns only up to this size.
const TILE_BYTES: usize = 32 << 10;

/// A GPU's blocks have so many items, or fewer if there would be too few blocks.
const GPU_BLOCK: usize = 128;
const LEAST_GPU_BLOCK: usize = 64;
const BLOCKS_PER_UNIT: usize = 2;

/// With fewer elements for each compute unit, a pass takes as long as one item's work.
const SMALL_PER_UNIT: usize = 8192;

/// Such a line has work for a whole block at any radix.
const LONG_LINE: usize = 4096;

/// A CPU's driver compiles the kernel again for each size of block, so it gets only this one.
const CPU_BLOCK: usize = 16;

/// The kernel's `layout`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Layout {
    lines: u64,
    /// A digit in base 17 for each stage, the first lowest.
    radices: u64,
    len: u32,
    /// The distance between a line's elements, in the input and in the output.
    strides: [u32; 2],
    /// The distance between lines in local memory.
    pitch: u32,
    /// The logarithms of a block's lines, and of a line's items.
    line_bits: u32,
    item_bits: u32,
    inner: u32,
    /// Where the table has the roots between passes, or else those of `untangle`.
    extra: u32,
    /// The logarithm of the number of fine roots between passes.
    fine_bits: u32,
    /// Whether it untangles its input, and its output.
    untangles: [u32; 2],
    /// The distance between the elements that an item holds, and the places of the first item's.
    gap: u32,
    leaps: [[u32; 8]; 2],
}

/// The pass that takes a factor `len` of an axis, as in Stockham's algorithm.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub len: usize,
    pub lines: usize,
    /// The distance between the elements of the axis.
    pub inner: usize,
    /// The product of the earlier factors, and that of all the others.
    pub done: usize,
    pub others: usize,
    /// Whether it untangles a real signal's spectrum: its input, or its output.
    pub untangles: [bool; 2],
}

/// Fits passes to a device.
pub(super) struct Passes<'a> {
    queue: &'a Queue,
    sample: Sample,
    /// The complex numbers that local memory holds.
    room: usize,
}

impl<'a> Passes<'a> {
    pub fn new(queue: &'a Queue, sample: Sample) -> Self {
        let info = queue.device().info();
        let bytes =
            info.max_local_memory.saturating_sub(RESERVED_LOCAL_BYTES).min(MOST_LOCAL_BYTES);
        Self { queue, sample, room: bytes / sample.size() }
    }

    /// The longest line that is taken in one pass, if it is a row or else a column.
    pub fn longest(&self, is_row: bool) -> usize {
        // The rest of the room is for padding.
        let row = self.room * 5 / 6;
        let column = (row * self.sample.size() / SECTOR_BYTES).min(LONGEST_COLUMN);
        if is_row { row } else { column }.max(PRIMES[0])
    }

    /// The largest radix, and the kernel. Radix 16 saves stages, but takes more of a GPU's registers and
    /// leaves work for fewer items.
    fn code(&self, pass: Pass) -> (usize, Code) {
        let (info, bits) = (self.queue.device().info(), pass.len.trailing_zeros());
        let is_cpu = info.kind == DeviceKind::Cpu;
        let is_general = is_cpu || !pass.len.is_power_of_two() || bits < 3;
        let needs_more = is_cpu || pass.len.is_multiple_of(11) || pass.len.is_multiple_of(13);
        let is_large = pass.lines * pass.len >= SMALL_PER_UNIT * info.compute_units;
        let has_work = pass.len >= LONG_LINE || (is_large && !self.sample.is_double);
        let gains = has_work && bits.div_ceil(4) < bits.div_ceil(3);
        let radix = if needs_more || (gains && !is_general) { 16 } else { 8 };
        (radix, Code::Pass { radix, is_general })
    }

    /// The lines of a block, and the items of a line.
    fn block(
        &self,
        kernel: &Kernel,
        pass: Pass,
        radix: usize,
        is_row: bool,
        pitch: usize,
    ) -> (usize, usize) {
        let (info, size) = (self.queue.device().info(), self.sample.size());
        let is_cpu = info.kind == DeviceKind::Cpu;
        let most = kernel.resources().largest_block.min(info.max_block[0]);
        // PoCL 5 can get this kernel's loops over items wrong, and one item has none.
        let is_pocl_5 = info.name.starts_with("cpu-") && info.driver_version.starts_with("5.");
        let on_a_cpu = if is_pocl_5 { 1 } else { CPU_BLOCK };
        let most = power_of_two_within(if is_cpu { most.min(on_a_cpu) } else { most });
        let mut items = pass.len.div_ceil(radix).next_power_of_two();
        let (fewest, wanted) = if is_row {
            items = items.max(power_of_two_within(pass.len / 4).min(SECTOR_BYTES / size));
            (1, 1)
        } else {
            let wanted = power_of_two_within(TILE_BYTES / (pass.len * size));
            (SECTOR_BYTES / size, wanted.clamp(SECTOR_BYTES / size, LINE_BYTES / size))
        };
        let mut lines =
            wanted.max(GPU_BLOCK / items).min(most).min(power_of_two_within(self.room / pitch));
        while lines > fewest
            && lines * items > most.min(LEAST_GPU_BLOCK)
            && pass.lines.div_ceil(lines) < BLOCKS_PER_UNIT * info.compute_units
        {
            lines /= 2;
        }
        (lines, if is_cpu { most / lines } else { items.min(most / lines) })
    }

    pub fn step(&self, pass: Pass) -> Result<Step> {
        let Pass { len, inner, done, untangles: [joins, splits], .. } = pass;
        let (strides, banks) =
            ([pass.others * inner, done * inner], BANK_BYTES / self.sample.size());
        let (radix, code) = self.code(pass);
        let (stages, held) = (Stages::new(len, radix, banks), code.held());
        let kernel = code.kernel(self.queue.device(), self.sample)?;
        let (lines, items) =
            self.block(&kernel, pass, radix, strides[0] == 1, stages.extent() + banks);
        // The items of one access then find their lines in different banks.
        let skew = if strides[0] == 1 { items % banks } else { banks / lines % banks }.max(1);
        let pitch = (stages.extent() + banks - skew).next_multiple_of(banks) + skew - banks;

        let mut table = stages.roots();
        let (extra, order) = (table.len(), done * len);
        let fine_bits = order.ilog2().div_ceil(2);
        if done > 1 {
            table.extend((0..1 << fine_bits).map(|power| root_less_one(power, order)));
            table.extend((0..order).step_by(1 << fine_bits).map(|power| root(power, order)));
        } else if joins || splits {
            table.extend(untangling(len, joins));
        }
        let (gap, places) = (len.div_ceil(held), stages.places());
        let numbers = Layout {
            lines: pass.lines as u64,
            radices: stages.0.iter().rev().fold(0, |all, stage| all * 17 + stage.radix as u64),
            len: len as u32,
            strides: strides.map(|stride| stride as u32),
            pitch: pitch as u32,
            line_bits: lines.ilog2(),
            item_bits: items.ilog2(),
            inner: inner as u32,
            extra: extra as u32,
            fine_bits,
            untangles: pass.untangles.map(u32::from),
            gap: gap as u32,
            leaps: [0, len]
                .map(|side| std::array::from_fn(|k| places[side + k * gap % len].into())),
        };
        let launch = Launch {
            kernel,
            shape: Shape::grid(pass.lines.div_ceil(lines)).block(lines * items),
            sample: self.sample,
            table: (!table.is_empty())
                .then(|| upload(self.queue, self.sample, &table))
                .transpose()?,
            tile: Some((self.queue.upload(&places)?, lines * pitch)),
            layout: layout(&numbers)?,
        };
        let bytes = pass.lines * (len + usize::from(splits)) * self.sample.size();
        Ok(Step::kernel(launch, bytes, strides[0] == strides[1] && !joins && !splits))
    }
}

#[derive(Clone, Copy)]
struct Stage {
    radix: usize,
    /// The distance between a butterfly's elements: in the line, and in local memory.
    span: usize,
    stride: usize,
}

/// In local memory a line is an array with an axis for each stage, padded against bank conflicts.
struct Stages(Vec<Stage>);

impl Stages {
    /// Odd radices come last, as they need no padding. The powers of two are about equal, so that no stage
    /// leaves an item many small butterflies to wait for in turn.
    fn new(len: usize, largest: usize, banks: usize) -> Self {
        let (mut stages, mut span, mut stride) = (Vec::new(), 1, 1);
        while span < len {
            let (rest, bits) = (len / span, (len / span).trailing_zeros());
            let odd = PRIMES[..5].iter().copied().find(|&prime| rest.is_multiple_of(prime));
            let radix = odd.unwrap_or_else(|| 1 << bits.div_ceil(bits.div_ceil(largest.ilog2())));
            // A line is stored with the first stage's axis fastest, and the second's next.
            if radix == rest && stages.len() > 1 && odd.is_none() && span >= 8 * banks {
                stride += (banks.div_ceil(radix) + banks - stride % banks) % banks;
            }
            stages.push(Stage { radix, span, stride });
            (span, stride) = (span * radix, (stride * radix) | 1);
        }
        stages.reverse();
        Self(stages)
    }

    fn len(&self) -> usize {
        self.0.first().map_or(1, |first| first.radix * first.span)
    }

    fn extent(&self) -> usize {
        self.place(self.len() - 1) + 1
    }

    /// Where an element of the input lies.
    fn place(&self, index: usize) -> usize {
        self.0.iter().map(|stage| index / stage.span % stage.radix * stage.stride).sum()
    }

    /// The place of each element of the input, then of the output. Then for each butterfly of each stage,
    /// its first place and its first twiddle.
    fn places(&self) -> Vec<u16> {
        let len = self.len();
        let of_output = |index: usize| {
            let digit = |stage: &Stage| index / (len / (stage.radix * stage.span)) % stage.radix;
            self.0.iter().map(|stage| digit(stage) * stage.stride).sum()
        };
        let butterflies = self.0.iter().flat_map(|&Stage { radix, span, .. }| {
            (0..len / radix)
                .flat_map(move |it| [self.place(it / span * span * radix + it % span), it % span])
        });
        let all =
            (0..len).map(|it| self.place(it)).chain((0..len).map(of_output)).chain(butterflies);
        all.map(|place| place as u16).collect()
    }

    fn roots(&self) -> Vec<[f64; 2]> {
        let of_stage = |&Stage { radix, span, .. }: &Stage| {
            let twiddles =
                (span..radix * span).map(move |it| root(it / span * (it % span), radix * span));
            (0..STAGE_ROOTS).map(move |power| root(power, radix)).chain(twiddles)
        };
        self.0.iter().flat_map(of_stage).collect()
    }
}

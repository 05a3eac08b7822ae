//! The steps that work element by element.

use bytemuck::{Pod, Zeroable};

use super::kernel::{Code, Launch, layout};
use super::problem::Problem;
use super::step::Step;
use crate::{Buffer, Device, DeviceKind, Result, Shape};

/// In the order of `rearrange.cl`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Cuts each group short or pads it with zeros, and multiplies it by the table if there is one.
    Multiply,
    /// Makes real numbers complex.
    Widen,
    /// Keeps the real parts.
    Narrow,
    /// Completes the spectrum of a real signal of odd length.
    Mirror,
    /// Untangles a row after its transform.
    Split,
    /// Untangles it before.
    Join,
    /// Copies a spectrum without what NumPy's `irfftn` ignores.
    Symmetrize,
}

/// The kernel's `layout`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Rearranging {
    groups: u64,
    /// The elements of a group in the input, and in the output.
    sizes: [u64; 2],
    /// How many neighbours share an entry of the table.
    inner: u64,
    lengths: [u32; 3],
    mode: u32,
}

impl Rearranging {
    pub fn new(mode: Mode, groups: usize, lengths: [usize; 2]) -> Self {
        let (groups, sizes) = (groups as u64, lengths.map(|len| len as u64));
        Self { groups, sizes, inner: 1, lengths: [0; 3], mode: mode as u32 }
    }

    /// The same with so many lines side by side in each group.
    pub fn side_by_side(self, inner: usize) -> Self {
        let inner = inner as u64;
        Self { inner, sizes: self.sizes.map(|len| len * inner), ..self }
    }

    pub fn step(
        self,
        device: &Device,
        problem: &Problem,
        table: Option<Buffer<u8>>,
    ) -> Result<Step> {
        let (sample, count) = (problem.signal.complex(), (self.groups * self.sizes[1]) as usize);
        let kernel = Code::Rearrange.kernel(device, sample)?;
        let wanted = if device.info().kind == DeviceKind::Cpu { 64 } else { 256 };
        let block = wanted.min(kernel.resources().largest_block).min(device.info().max_block[0]);
        let shape = Shape::grid(count.div_ceil(block * Code::Rearrange.held())).block(block);
        let layout = layout(&Self { lengths: problem.lengths.map(|len| len as u32), ..self })?;
        let bytes = count * sample.size() / if self.mode == Mode::Narrow as u32 { 2 } else { 1 };
        let stays = self.mode == Mode::Multiply as u32 && self.sizes[0] == self.sizes[1];
        Ok(Step::kernel(Launch { kernel, shape, sample, table, tile: None, layout }, bytes, stays))
    }
}

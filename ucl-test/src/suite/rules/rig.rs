//! The kernels and the wrapped device that the cases about the core's rules share.

use std::time::{Duration, Instant};

use ucl::{Device, DeviceInfo, Kernel, Queue, Result, Shape, Submit, View, ViewMut};

use crate::wrap::{Bare, Call, Recording};
use crate::{Context, Outcome};

pub(crate) const SOURCE: &str = include_str!("kernels.cl");

pub(crate) fn bare(cx: &Context) -> Bare {
    // SAFETY: the backend is ucl's own, or was vouched for when it was registered.
    unsafe { Bare::new(cx.backend()) }
}

/// The device with a memory of its own, as a GPU has, so that transfers are staged.
pub(crate) fn staged(cx: &Context) -> Bare {
    Recording::restricted(&bare(cx), |info| info.shares_host_memory = false).bare().clone()
}

/// What the kernel `mix` does to an element.
pub(crate) fn mixed(x: u32, salt: u32) -> u32 {
    x.wrapping_mul(31).wrapping_add(salt)
}

/// What the kernel `blend` does to an element.
pub(crate) fn blended(from: u32, to: u32) -> u32 {
    to.wrapping_mul(33).wrapping_add(from).wrapping_add(1)
}

#[derive(Clone)]
pub(crate) struct Kernels {
    pub mix: Kernel,
    pub blend: Kernel,
}

impl Kernels {
    pub(crate) fn build(device: &Device) -> Result<Self> {
        let program = device.program_from_text(SOURCE).build()?;
        Ok(Self { mix: program.kernel("mix")?, blend: program.kernel("blend")? })
    }

    pub(crate) fn mix(&self, on: &impl Submit, mut x: ViewMut<'_, u32>, salt: u32) -> Result<()> {
        // SAFETY: there is one item for each element.
        unsafe { on.launch(&self.mix, Self::shape(x.len()), (&mut x, salt)) }
    }

    pub(crate) fn blend(
        &self,
        on: &impl Submit,
        from: View<'_, u32>,
        mut to: ViewMut<'_, u32>,
    ) -> Result<()> {
        assert_eq!(from.len(), to.len());
        // SAFETY: there is one item for each element.
        unsafe { on.launch(&self.blend, Self::shape(to.len()), (&from, &mut to)) }
    }

    /// Always the same block, since PoCL compiles anew for each.
    pub(crate) fn shape(len: usize) -> Shape {
        Shape::exact(len).block(1)
    }
}

/// A recorded device with the kernels.
pub(super) struct Rig {
    pub recording: Recording,
    pub device: Device,
    pub kernels: Kernels,
}

impl Rig {
    pub(super) fn new(cx: &Context) -> Outcome<Self> {
        Self::restricted(cx, |_| {})
    }

    pub(super) fn restricted(cx: &Context, change: impl FnOnce(&mut DeviceInfo)) -> Outcome<Self> {
        let recording = Recording::restricted(&bare(cx), change);
        let device = recording.bare().device(cx.settings());
        Ok(Self { kernels: Kernels::build(&device)?, recording, device })
    }

    pub(super) fn queues<const N: usize>(&self) -> [Queue; N] {
        std::array::from_fn(|_| self.device.queue().expect("the device makes a queue"))
    }

    /// The calls that `work` makes.
    pub(super) fn calls(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<Call>> {
        let (result, entries) = self.recording.calls_during(work);
        result.map(|()| entries.iter().map(|entry| entry.call).collect())
    }
}

/// Whether the library's own threads make `holds` true before long.
pub(crate) fn eventually(holds: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !holds() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
    holds()
}

/// Whether the long form of a case was asked for.
pub(crate) fn soaks() -> bool {
    crate::environment::is_set("UCL_TEST_SOAK")
}

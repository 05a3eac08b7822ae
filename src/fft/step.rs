//! The steps of a plan, and the memory that each reads and writes.

use smallvec::SmallVec;

use super::kernel::Launch;
use crate::{Buffer, LibraryFft, Result, Submit, View, ViewMut};

pub(super) enum Work {
    Kernel(Launch),
    Library(LibraryFft),
}

pub(super) struct Step {
    pub work: Work,
    pub output_bytes: usize,
    pub can_work_in_place: bool,
    /// Whether a kernel takes the conjugates of its input, and of its output.
    pub conjugates: [bool; 2],
    /// A kernel's factor for its output.
    pub scale: f64,
}

impl Step {
    pub fn kernel(launch: Launch, output_bytes: usize, can_work_in_place: bool) -> Self {
        Self::new(Work::Kernel(launch), output_bytes, can_work_in_place)
    }

    pub fn library(fft: LibraryFft, output_bytes: usize, can_work_in_place: bool) -> Self {
        Self::new(Work::Library(fft), output_bytes, can_work_in_place)
    }

    fn new(work: Work, output_bytes: usize, can_work_in_place: bool) -> Self {
        Self { work, output_bytes, can_work_in_place, conjugates: [false; 2], scale: 1.0 }
    }

    /// # Safety
    /// The memory has room for its input and output, and is aligned for complex numbers.
    unsafe fn run(
        &self,
        on: &impl Submit,
        from: Option<View<'_, u8>>,
        mut to: ViewMut<'_, u8>,
    ) -> Result<()> {
        let [input, output] = self.conjugates.map(|it| if it { -1.0 } else { 1.0 });
        // SAFETY: the caller's promise. A library that overwrites its input is never the first step.
        unsafe {
            match &self.work {
                Work::Library(fft) => on.transform(fft, from, &mut to),
                Work::Kernel(launch) => {
                    if from.is_some() {
                        on.will_overwrite(&mut to)?;
                    }
                    launch.submit(on, from, to, [input, self.scale, output * self.scale])
                }
            }
        }
    }
}

/// Where a step writes: the call's output, or else scratch memory 1 or 2.
const OUTPUT: usize = 0;

/// At least one. Unless it is the only one, the first need not be able to work in place.
pub(super) struct Steps(pub Vec<Step>);

impl Steps {
    /// Works back from the output, which also serves between steps where it is free and large enough.
    fn targets(&self, room: usize, is_in_place: bool) -> SmallVec<[usize; 16]> {
        let steps = &self.0;
        let mut targets = SmallVec::from_elem(OUTPUT, steps.len());
        for index in (1..steps.len()).rev() {
            let holds_input = index == 1 && is_in_place && !steps[0].can_work_in_place;
            let output_serves = !holds_input && steps[index - 1].output_bytes <= room;
            targets[index - 1] = match targets[index] {
                OUTPUT if !output_serves => 1,
                same if steps[index].can_work_in_place => same,
                OUTPUT => 1,
                _ if output_serves => OUTPUT,
                scratch => 3 - scratch,
            };
        }
        targets
    }

    /// Works in place if there is no `from`.
    ///
    /// # Safety
    /// The memory has the sizes of the first step's input and the last one's output, and is aligned for
    /// complex numbers.
    pub unsafe fn run(
        &self,
        on: &impl Submit,
        from: Option<View<'_, u8>>,
        to: ViewMut<'_, u8>,
    ) -> Result<()> {
        let targets = self.targets(to.len(), from.is_none());
        let scratch = |place| -> Result<Option<Buffer<u8>>> {
            let writers = self.0.iter().zip(&targets).filter(|(_, target)| **target == place);
            let bytes = writers.map(|(step, _)| step.output_bytes).max();
            // SAFETY: a step reads only what the one before it wrote.
            bytes.map(|bytes| unsafe { on.uninit(bytes) }).transpose()
        };
        let (mut first, mut second) = (scratch(1)?, scratch(2)?);
        let mut places =
            [Some(to), first.as_mut().map(Buffer::view_mut), second.as_mut().map(Buffer::view_mut)];
        let mut source = from.is_none().then_some(OUTPUT);
        for (step, target) in self.0.iter().zip(targets) {
            let Some(mut to) = places[target].take() else { continue };
            let input = source.map_or(from, |source| places[source].as_ref().map(ViewMut::view));
            // SAFETY: each place has room for all that is written there.
            unsafe { step.run(on, input, to.view_mut()) }?;
            (places[target], source) = (Some(to), Some(target));
        }
        Ok(())
    }
}

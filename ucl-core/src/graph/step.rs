//! One checked piece of a graph.

use crate::backend::{self, Command, HeldCommand};
use crate::launch::{PassAll, prepare};
use crate::memory::{HeldRegion, Region};
use crate::order::{Submission, Turn, Use, Verdict};
use crate::queue::flag_verdict;
use crate::trace::Label;
use crate::transfer::{copy_commands, copy_label, fill_commands};
use crate::{BoundKernel, Device, Error, LibraryFft, Queue, Result};

pub(super) struct Step {
    work: Work,
    /// None for a launch of no items or a copy of no bytes.
    pub commands: Vec<HeldCommand>,
    /// The memory that it uses, and whether it writes that.
    pub memory: Vec<(HeldRegion, bool)>,
}

enum Work {
    Launch(BoundKernel),
    Transfer(Label<'static>),
    /// Its memory is the input, the output and the work area.
    Transform(LibraryFft),
    /// Its memory is the flag and the output.
    FailIfSet(Vec<Error>),
    WillOverwrite,
}

impl Step {
    pub(super) fn launch(device: &Device, bound: BoundKernel) -> Result<Self> {
        let (commands, memory) = {
            let (kernel, arguments) = (bound.kernel(), bound.arguments());
            let hold = |launch: Option<&Command<'_>>, _: &[_]| Ok(launch.map(HeldCommand::new));
            let command = prepare(device, kernel, &bound.require_shape()?, &arguments, hold)?;
            let memory =
                arguments.to_vec().into_iter().enumerate().filter_map(|(index, passed)| {
                    let (region, write) =
                        passed.memory(kernel.signature().parameters.get(index))?;
                    Some((region.to_held(), write))
                });
            (command.into_iter().collect(), memory.collect())
        };
        Ok(Self { work: Work::Launch(bound), commands, memory })
    }

    pub(super) fn copy(device: &Device, from: Region<'_>, to: Region<'_>) -> Result<Self> {
        Self::transfer(device, copy_label(from, to), &[(from, false), (to, true)], |emit| {
            copy_commands(from, to, emit)
        })
    }

    pub(super) fn fill(device: &Device, to: Region<'_>, element: &[u8]) -> Result<Self> {
        Self::transfer(
            device,
            Label::Transfer { name: "fill", bytes: to.bytes() },
            &[(to, true)],
            |emit| fill_commands(to, element, emit),
        )
    }

    pub(super) fn transform(fft: &LibraryFft, memory: [Region<'_>; 3]) -> Result<Self> {
        Ok(Self {
            commands: vec![HeldCommand::new(&fft.command(memory)?)],
            work: Work::Transform(fft.clone()),
            memory: memory.map(Region::to_held).into_iter().zip([false, true, true]).collect(),
        })
    }

    pub(super) fn fail_if_set(flag: Region<'_>, output: Region<'_>, errors: Vec<Error>) -> Self {
        let memory = vec![(flag.to_held(), false), (output.to_held(), true)];
        Self { work: Work::FailIfSet(errors), commands: Vec::new(), memory }
    }

    pub(super) fn will_overwrite(memory: Region<'_>) -> Self {
        let memory = vec![(memory.to_held(), true)];
        Self { work: Work::WillOverwrite, commands: Vec::new(), memory }
    }

    fn transfer(
        device: &Device,
        label: Label<'static>,
        sides: &[(Region<'_>, bool)],
        make: impl FnOnce(&mut dyn FnMut(&Command<'_>) -> Result<()>) -> Result<()>,
    ) -> Result<Self> {
        sides.iter().try_for_each(|(side, _)| {
            device.require_same(side.device(), "the memory given to the graph")
        })?;
        if sides.iter().all(|(side, _)| side.is_pinned()) {
            return Err(Error::invalid(
                "a graph holds the device's work, not a copy or fill of pinned memory alone",
            ));
        }
        let mut commands = Vec::new();
        if sides.iter().all(|(side, _)| side.bytes() > 0) {
            make(&mut |command| {
                commands.push(HeldCommand::new(command));
                Ok(())
            })?;
        }
        Ok(Self {
            work: Work::Transfer(label),
            commands,
            memory: sides.iter().map(|(side, write)| (side.to_held(), *write)).collect(),
        })
    }

    pub(super) fn bound(&self) -> Option<&BoundKernel> {
        match &self.work {
            Work::Launch(bound) => Some(bound),
            _ => None,
        }
    }

    pub(super) fn is_announcement(&self) -> bool {
        matches!(self.work, Work::WillOverwrite)
    }

    pub(super) fn has_flag(&self) -> bool {
        matches!(self.work, Work::FailIfSet(_))
    }

    fn uses(&self) -> Vec<Use<'_>> {
        self.memory.iter().map(|(held, write)| held.region().using(*write)).collect()
    }

    fn region(&self, index: usize) -> Region<'_> {
        self.memory[index].0.region()
    }

    /// The rows that a transfer reads, or those that it writes.
    fn rows(&self, written: bool) -> impl Iterator<Item = Use<'_>> {
        let sides = self.memory.iter().filter(move |(_, write)| *write == written);
        sides.flat_map(|(held, _)| held.region().rows())
    }

    /// Hands the fate of what it reads on to what it writes. If it can fail, this gives its verdict.
    pub(super) fn hand_on_fate(&self, submission: &mut Submission<'_>) -> Option<Verdict> {
        match &self.work {
            Work::Launch(_) if self.commands.is_empty() => None,
            Work::Launch(bound) => bound.kernel().hand_on_fate(submission, &self.uses()),
            Work::FailIfSet(_) => Some(flag_verdict(submission, self.region(0), self.region(1))),
            Work::Transfer(_) | Work::Transform(_) => {
                submission.derive(self.rows(false), self.rows(true));
                None
            }
            Work::WillOverwrite => {
                submission.announce_overwrite(self.rows(true));
                None
            }
        }
    }

    /// Asks for its verdict, after its commands were submitted.
    ///
    /// # Safety
    /// The turn's submission has ordered its memory. If it has a flag, `words` gives a fresh word.
    pub(super) unsafe fn seek_verdict(
        &self,
        queue: &Queue,
        turn: &Turn<'_>,
        verdict: Verdict,
        words: &mut impl Iterator<Item = usize>,
    ) -> Result<()> {
        match (&self.work, self.has_flag().then(|| words.next()).flatten()) {
            (Work::Launch(bound), _) => bound.kernel().seek_verdict(turn, verdict),
            // SAFETY: the caller's promise.
            (Work::FailIfSet(errors), Some(word)) => unsafe {
                queue.fetch_flag(
                    turn,
                    word,
                    [0, 1].map(|side| self.region(side)),
                    verdict,
                    errors.clone(),
                )
            },
            _ => Ok(()),
        }
    }

    pub(super) fn require_current(&self) -> Result<()> {
        let current =
            self.memory.iter().try_for_each(|(held, _)| held.allocation.require_current());
        current.map_err(|error| {
            error
                .about(match &self.work {
                    Work::Launch(bound) => bound.kernel().subject(),
                    Work::Transform(_) => "a transform".into(),
                    _ => "a copy or fill".into(),
                })
                .about("the graph")
        })
    }

    /// Hands its commands to the backend.
    ///
    /// # Safety
    /// The submission has ordered its memory.
    pub(super) unsafe fn emit(&self, queue: &dyn backend::Queue) -> Result<()> {
        // SAFETY: the commands were checked, and whoever recorded a kernel vouched for every replay.
        self.commands
            .iter()
            .try_for_each(|held| held.with(|command| unsafe { queue.submit(command) }))
    }

    /// Submits it as if it were in no graph, so that it is traced and inspected by itself.
    pub(super) fn submit_alone(&self, queue: &Queue) -> Result<()> {
        match &self.work {
            // SAFETY: whoever recorded it vouched for every replay.
            Work::Launch(bound) => unsafe { bound.run(queue) },
            Work::Transfer(label) => {
                let from = (self.memory.len() > 1).then(|| self.region(0));
                let to = self.region(self.memory.len() - 1);
                // SAFETY: the commands were checked, and name no other memory.
                unsafe {
                    queue.submit_transfer(from, to, *label, &|emit| {
                        self.commands.iter().try_for_each(|held| held.with(&mut *emit))
                    })
                }
            }
            // SAFETY: whoever recorded it vouched for the memory.
            Work::Transform(fft) => unsafe { fft.run(queue, [0, 1, 2].map(|it| self.region(it))) },
            Work::FailIfSet(errors) => {
                queue.fail_if_region_is_set(self.region(0), self.region(1), errors.clone())
            }
            Work::WillOverwrite => {
                queue.timeline().announce_overwrite(self.rows(true));
                Ok(())
            }
        }
    }
}

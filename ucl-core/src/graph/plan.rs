//! A graph made ready to replay, at a cost that grows with its buffers and not with its length.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Step;
use crate::backend::{self, Command};
use crate::memory::HeldRegion;
use crate::{Device, ErrorKind, Kernel, Queue, Result};

pub(super) struct Plan {
    device: Device,
    /// The driver's own graph, with the index in it of each step's first command.
    native: Option<(Arc<dyn backend::Graph>, Vec<usize>)>,
    /// Each use once. The first replay after a change finds them, so that many changes cost as one.
    memory: Option<Vec<(HeldRegion, bool)>>,
    /// Each kernel once.
    kernels: Vec<Kernel>,
    flags: usize,
    /// Whether a kernel is checked, so that the steps are submitted one by one.
    is_watched: bool,
}

/// Tells uses apart.
fn identity((held, write): &(HeldRegion, bool)) -> impl Ord + use<> {
    (Arc::as_ptr(&held.allocation), held.region().using(*write).span)
}

fn distinct_memory(steps: &[Step]) -> Vec<(HeldRegion, bool)> {
    let mut seen = BTreeSet::new();
    steps
        .iter()
        .flat_map(|step| &step.memory)
        .filter(|used| seen.insert(identity(used)))
        .cloned()
        .collect()
}

impl Plan {
    pub(super) fn new(device: &Device, steps: &[Step]) -> Result<Self> {
        // A driver looks at the memory as it makes a graph.
        steps.iter().try_for_each(Step::require_current)?;
        let (mut commands, mut firsts) = (Vec::new(), Vec::new());
        for step in steps {
            firsts.push(commands.len());
            commands.extend_from_slice(&step.commands);
        }
        let is_watched = steps.iter().filter_map(Step::bound).any(|it| it.kernel().is_watched());
        let native = if commands.is_empty() || is_watched {
            None
        } else {
            // SAFETY: each step checked its commands, and keeps what they name alive.
            unsafe { device.0.backend.graph(&commands) }.map_err(|error| device.explain(error))?
        };
        let mut seen = BTreeSet::new();
        let kernels = steps.iter().filter_map(|step| Some(step.bound()?.kernel()));
        let kernels = kernels
            .filter(|kernel| seen.insert(Arc::as_ptr(kernel.shared_name()).addr()))
            .cloned()
            .collect();
        Ok(Self {
            device: device.clone(),
            native: native.map(|native| (native, firsts)),
            memory: None,
            kernels,
            is_watched,
            flags: steps.iter().filter(|step| step.has_flag()).count(),
        })
    }

    /// Takes in that the launch at `index` has replaced `old`, if it can.
    pub(super) fn follow(&mut self, steps: &[Step], index: usize, old: &Step) -> bool {
        let new = &steps[index];
        // A global offset may take another of the backend's kernels.
        let has_offset = |step: &Step| Some(step.bound()?.shape()?.first_id() != [0; 3]);
        if new.commands.len() != old.commands.len() || has_offset(new) != has_offset(old) {
            return false;
        }
        if !new.memory.iter().map(identity).eq(old.memory.iter().map(identity)) {
            self.memory = None;
        }
        let (Some((native, firsts)), Some(held)) = (&self.native, new.commands.first()) else {
            return true;
        };
        // SAFETY: the launch is checked, and an update cannot change its kernel.
        held.with(|command| matches!(command, Command::Launch(launch) if unsafe { native.update(firsts[index], launch) }.is_ok()))
    }

    pub(super) fn submit(&mut self, queue: &Queue, steps: &[Step]) -> Result<()> {
        let memory = &*self.memory.get_or_insert_with(|| distinct_memory(steps));
        if memory.iter().any(|(held, _)| held.allocation.require_current().is_err()) {
            steps.iter().try_for_each(Step::require_current)?;
        }
        if self.is_watched {
            return steps.iter().try_for_each(|step| step.submit_alone(queue));
        }
        let words = (0..self.flags).map(|_| self.device.flag_slot(size_of::<u32>()));
        let mut words = words.collect::<Result<Vec<_>>>()?.into_iter();
        let mut submission = queue.begin(if self.native.is_some() { 1 } else { steps.len() })?;
        memory.iter().for_each(|(held, write)| submission.order(held.region().using(*write)));
        for kernel in &self.kernels {
            kernel.program().order_variables(&mut submission);
            submission.note_kernel(kernel.shared_name());
        }
        let has_fates =
            submission.uses_fates() || self.flags > 0 || self.kernels.iter().any(Kernel::can_fail);
        let with_fates = if has_fates { steps } else { &[] };
        let verdicts: Vec<_> =
            with_fates.iter().map(|step| step.hand_on_fate(&mut submission)).collect();
        let turn = submission.take_turn();
        let is_refused = turn.as_ref().is_err_and(|error| error.kind() == ErrorKind::Busy);
        let submitted = turn.and_then(|turn| {
            let (mut verdicts, alone) = (verdicts.into_iter(), self.native.is_none());
            // SAFETY: all memory of the steps is ordered, there is a word for each flag, and the
            // driver's graph is dropped after its work.
            unsafe {
                if let Some((native, _)) = &self.native {
                    turn.call(|queue| queue.submit(&Command::Replay(native)))?;
                }
                for step in if alone { steps } else { with_fates } {
                    if alone {
                        turn.call(|queue| step.emit(queue))?;
                    }
                    if let Some(verdict) = verdicts.next().flatten() {
                        step.seek_verdict(queue, &turn, verdict, &mut words)?;
                    }
                }
            }
            turn.end()
        });
        submitted.map_err(|error| {
            if !is_refused && (has_fates || self.native.is_none()) {
                // Part of a graph leaves its memory as no replay would.
                let written = memory.iter().filter(|(_, write)| *write);
                queue.timeline().spoil(written.map(|(held, _)| held.region().using(true)), &error);
            }
            error.about("the graph")
        })
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        if let Some((native, _)) = self.native.take() {
            self.device.0.timeline.release_after(None, native);
        }
    }
}

//! Runs one variant on copies of its buffers, to read its result and to time it.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::output::Output;
use crate::{BoundKernel, Queue, Result, Sandbox};

/// A variant is timed until it has used this much of the device, within these counts of runs.
const TIME_PER_VARIANT: Duration = Duration::from_millis(20);
const RUNS: RangeInclusive<usize> = 3..=31;

pub(super) struct Runner<'a> {
    queue: &'a Queue,
    sandbox: Sandbox,
    /// The positions of the arguments that are not compared.
    ignored: &'a [usize],
}

impl<'a> Runner<'a> {
    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn new(queue: &'a Queue, bound: BoundKernel, ignored: &'a [usize]) -> Result<Self> {
        Ok(Self { queue, sandbox: Sandbox::new(queue, bound)?, ignored })
    }

    /// The outputs after one more launch.
    pub fn result(&self) -> Result<Vec<Output>> {
        self.launch()?;
        self.outputs()
    }

    /// The outputs before a launch.
    pub fn start(&self) -> Result<Vec<Output>> {
        self.sandbox.restore(self.queue)?;
        self.outputs()
    }

    /// The median time of a launch.
    pub fn time(&self) -> Result<Duration> {
        let mut times = Vec::new();
        while times.len() < *RUNS.start()
            || (times.len() < *RUNS.end() && times.iter().sum::<Duration>() < TIME_PER_VARIANT)
        {
            times.push(self.launch()?);
        }
        times.sort();
        Ok(times[times.len() / 2])
    }

    /// The outputs as the last launch left them.
    pub fn outputs(&self) -> Result<Vec<Output>> {
        let parameters = &self.sandbox.kernel().kernel().signature().parameters;
        self.sandbox.fetch_images(self.queue)?;
        let compared = self.sandbox.outputs().filter(|(index, ..)| !self.ignored.contains(index));
        let download = compared.map(|(index, bytes, layout)| {
            let name = match parameters.get(index).and_then(|parameter| parameter.name.as_ref()) {
                Some(name) => format!("`{name}` (position {index})"),
                None => format!("the buffer at position {index}"),
            };
            Ok(Output { name, layout, bytes: self.queue.download(&bytes)? })
        });
        download.collect()
    }

    /// Whether it has outputs, and the user has left all of them out of the comparison.
    pub fn is_all_ignored(&self) -> bool {
        self.sandbox.outputs().next().is_some()
            && self.sandbox.outputs().all(|(index, ..)| self.ignored.contains(&index))
    }

    /// Whether it has read-only data, and all of that is zeros.
    pub fn reads_only_zeros(&self) -> Result<bool> {
        let parameters = &self.sandbox.kernel().kernel().signature().parameters;
        if parameters.iter().any(|parameter| parameter.kind.image_axes().is_some()) {
            return Ok(false);
        }
        let mut has_zeros = false;
        for input in self.sandbox.inputs() {
            let bytes = self.queue.download(&input)?;
            if bytes.iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
            has_zeros |= !bytes.is_empty();
        }
        Ok(has_zeros)
    }

    fn launch(&self) -> Result<Duration> {
        self.sandbox.restore(self.queue)?;
        // SAFETY: the promise to `new`, and the copies have the layout and contents of their buffers.
        self.queue.track(|queue| unsafe { self.sandbox.kernel().run(queue) })?.elapsed()
    }
}

//! Launching a kernel that checks its accesses, and wording what it finds.

use std::sync::{Arc, OnceLock};

use ucl_lang::{Action, Checks, Finding, Origin};

use crate::backend::{Access, Argument, Command, Launch, MemoryKind};
use crate::launch::Passed;
use crate::memory::{Allocation, Layout, Owner, Region};
use crate::order::Use;
use crate::trace::Label;
use crate::{Error, ErrorKind, Kernel, Queue, Result, Signature};

/// The bytes of a finding that give the rows of one parameter.
const ROWS_BYTES: usize = 24;

impl Queue {
    /// Submits `launch` with its hidden arguments. The next wait reports what it finds.
    ///
    /// # Safety
    /// As for [`Queue::launch`]. `launch` and `uses` were prepared from `passed`.
    pub(super) unsafe fn submit_checked(
        &self,
        kernel: &Kernel,
        checks: &Arc<Checks>,
        launch: &Launch<'_>,
        uses: &[Use<'_>],
        passed: &[Passed<'_>],
    ) -> Result<()> {
        let (device, kind) = (self.device(), MemoryKind::Device);
        let size = Finding::BYTES + ROWS_BYTES * passed.len();
        let block = device.0.pools.take(kind, Access::ReadWrite, size, Some(self.state().id))?;
        let allocation = Allocation::new(device, kind, Owner::Pool, block, 0, size);
        let finding = Region::whole(&allocation);
        let (buffer, offset) = (&allocation.block.buffer, finding.buffer_offset());

        let reaches = Vec::from_iter(passed.iter().map(Reach::of));
        let hidden =
            reaches.iter().flatten().map(|it| Argument::Value(bytemuck::bytes_of(&it.bytes)));
        let mut arguments = launch.arguments.to_vec();
        arguments
            .extend([Argument::Memory { buffer, offset, bytes: size }].into_iter().chain(hidden));
        let mut rows = Vec::new();
        for (position, reach) in reaches.iter().enumerate() {
            if let Some(Reach { rows: Some([pitch, count]), .. }) = *reach {
                let starts = (offset + Finding::BYTES + ROWS_BYTES * position..).step_by(8);
                rows.extend(
                    starts.zip([pitch * count, pitch, u64::MAX / pitch].map(u64::to_le_bytes)),
                );
            }
        }
        let fills = rows.iter().map(|(offset, word)| (*offset, word.len(), &word[..]));
        let fills = [(offset, size, &[0; 4][..])].into_iter().chain(fills);
        let fills = Vec::from_iter(fills.map(|(offset, bytes, pattern)| Command::Fill {
            buffer,
            offset,
            bytes,
            pattern,
        }));
        let launched = Launched {
            checks: checks.clone(),
            kernel: kernel.launched_signature().clone(),
            items: [0, 1].map(|axis| launch.grid[axis] as u64 * launch.block[axis] as u64),
            first_id: launch.offset,
            reaches: reaches.clone(),
        };

        let slot = device.flag_slot(Finding::BYTES)?;
        let mut submission = self.begin(fills.len() + 2)?;
        uses.iter().chain([&finding.using(true)]).for_each(|&used| submission.order(used));
        submission.note_kernel(kernel.shared_name());
        let verdict = kernel.hand_on_fate(&mut submission, uses);
        // A failed kernel may leave a workspace's first element as no later one expects it.
        let regions = passed.iter().filter_map(|passed| Some(passed.memory(None)?.0));
        let mut firsts =
            regions.filter(|it| it.layout.offset == it.allocation.margin && it.bytes() >= 4);
        let reset = firsts.find(|it| submission.is_scratch(it.using(true))).map(|first| {
            let (buffer, offset) = (&first.allocation.block.buffer, first.buffer_offset());
            Command::Fill { buffer, offset, bytes: 4, pattern: &[0; 4] }
        });
        let explain = |error: Error| error.about(kernel.subject());
        let turn = submission.take_turn().map_err(explain)?;
        let launch = Command::Launch(Launch { arguments: &arguments, ..*launch });
        // SAFETY: the commands are within the finding, histories hold all memory, the arguments are
        // those that a checked kernel takes, and the caller vouches for the code.
        unsafe {
            turn.call(|queue| fills.iter().try_for_each(|command| queue.submit(command)))
                .and_then(|()| {
                    turn.run(Label::Kernel(kernel.shared_name()), |it| it.submit(&launch))
                })
                .map_err(explain)?;
        }
        // A bad access is the likelier cause of any other failure, so that one waits for the finding.
        let other = Arc::new(OnceLock::new());
        if kernel.backend().can_fail() {
            let other = other.clone();
            kernel.on_failure(&turn, move |error| _ = other.set(error))?;
        }
        // SAFETY: it is within an argument.
        turn.call(|queue| reset.iter().try_for_each(|reset| unsafe { queue.submit(reset) }))?;
        let judge = move |words: &[u32]| {
            let words = bytemuck::pod_read_unaligned(bytemuck::cast_slice(words));
            launched.explain(words).or_else(|| other.get().cloned())
        };
        let flag = finding.with(Layout::line(0, Finding::BYTES));
        if let Some(verdict) = verdict {
            // SAFETY: the slot is new, and the finding is ordered.
            unsafe { self.fetch(&turn, slot, flag, verdict, judge) }.inspect_err(|unchecked| {
                self.timeline().spoil(uses.iter().copied().filter(|it| it.span.write), unchecked);
            })?;
        }
        turn.end()
    }
}

/// The memory that a pointer argument may reach.
#[derive(Clone, Copy)]
struct Reach {
    /// Of all of it, or of each row.
    bytes: u64,
    /// The pitch and the number of rows, if there are gaps between them.
    rows: Option<[u64; 2]>,
    is_null: bool,
}

impl Reach {
    fn of(passed: &Passed<'_>) -> Option<Self> {
        let line = |bytes: usize| Self { bytes: bytes as u64, rows: None, is_null: false };
        Some(match *passed {
            Passed::Memory { region, .. } if region.bytes() == 0 => line(0),
            Passed::Memory { region, .. } => {
                let Layout { width, rows, pitch, .. } = region.simplified().layout;
                // A matrix owns its padding, and kernels read it to work in whole vectors.
                let padded =
                    region.rows().next().map_or(width, |row| row.span.end - row.span.start);
                match rows {
                    1 if padded < region.allocation.bytes => line(width),
                    _ if rows == 1 || padded == pitch => line(rows * padded),
                    _ => Self { rows: Some([pitch as u64, rows as u64]), ..line(padded) },
                }
            }
            Passed::Local { len, element } => line(len * element.size),
            Passed::Null => Self { is_null: true, ..line(0) },
            _ => return None,
        })
    }
}

/// What it takes to word a launch's finding. It keeps no device open.
struct Launched {
    checks: Arc<Checks>,
    kernel: Arc<Signature>,
    /// Along x and y.
    items: [u64; 2],
    first_id: [usize; 3],
    /// For each argument.
    reaches: Vec<Option<Reach>>,
}

impl Launched {
    fn explain(&self, words: [u64; 16]) -> Option<Error> {
        let finding = Finding::read(words)?;
        let site = self.checks.sites.get(finding.site as usize)?;
        let ([width, height], item) = (self.items, finding.item);
        let place = [item % width, item / width % height, item / width / height];
        let [x, y, z] = [0, 1, 2].map(|axis| place[axis].wrapping_add(self.first_id[axis] as u64));
        let (place, kernel) = (self.checks.place(site), &self.kernel.name);
        let verb = match site.action {
            Action::Fail => {
                let what = self.checks.origin(finding.origin, &self.kernel)?.name;
                let message =
                    format!("{place}: work-item ({x}, {y}, {z}) of {kernel} failed {what}");
                return Some(Error::new(ErrorKind::Fault, message));
            }
            Action::Read | Action::Update => "read",
            Action::Write | Action::Atomic => "wrote",
        };
        let target = self.target(finding, site.align);
        let message = format!("{place}: work-item ({x}, {y}, {z}) of {kernel} {verb} {target}");
        Some(Error::new(ErrorKind::Check, message))
    }

    /// What was accessed, and what is wrong with that.
    fn target(&self, Finding { origin, offset, bytes, .. }: Finding, align: u64) -> String {
        let misaligned = format!("whose address is not a multiple of {align}");
        let Some(Origin { name, element_bytes }) = self.checks.origin(origin, &self.kernel) else {
            return match origin {
                Origin::NULL => "through a null pointer".into(),
                Origin::UNSET => "through a pointer that was never set".into(),
                _ if align > 0 => format!("memory {misaligned}"),
                _ => "outside all arrays that its pointer can have come from".into(),
            };
        };
        let index = |byte: i64| byte.div_euclid(element_bytes as i64);
        let count = |bytes: u64| match bytes / element_bytes {
            1 => "1 element".into(),
            count => format!("{count} elements"),
        };
        // Of an access that is partly inside, this gives the first byte that is not.
        let outside = |offset: i64| if offset < 0 { offset } else { offset.max(bytes as i64) };
        match self.reaches.get(origin as usize).copied().flatten() {
            _ if align > 0 => format!("{name} at byte {offset}, {misaligned}"),
            Some(Reach { is_null: true, .. }) => {
                format!("{name}[{}], which is null", index(offset))
            }
            Some(Reach { rows: Some([pitch, rows]), .. }) => {
                let within = offset.rem_euclid(pitch as i64);
                let is_in_a_row = (0..(pitch * rows) as i64).contains(&offset);
                let byte = if is_in_a_row { offset - within + outside(within) } else { offset };
                let (at, row, pitch) = (index(byte), count(bytes), pitch / element_bytes);
                format!("{name}[{at}], which has {rows} rows of {row} with a pitch of {pitch}")
            }
            _ => format!("{name}[{}], which has {}", index(outside(offset)), count(bytes)),
        }
    }
}

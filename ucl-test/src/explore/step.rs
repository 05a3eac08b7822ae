//! What a submission does and touches, which decides whether its order with another can matter.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ucl::backend::{Argument, Buffer, Command, Launch, Place};
use ucl::{ParameterKind, Result};

use super::clock::{Clock, StepId};
use crate::wrap::{WrappedBuffer, WrappedKernel};

#[derive(Clone)]
pub(super) struct Step {
    pub id: StepId,
    pub device: Arc<str>,
    /// The steps that queues, events and the host's waits put before it.
    pub after: Clock,
    pub effect: Effect,
}

#[derive(Clone)]
pub(super) struct Effect {
    what: String,
    touches: Vec<Touch>,
}

#[derive(Clone)]
struct Touch {
    space: Space,
    bytes: Range<usize>,
    write: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Host,
    Buffer(u64),
    /// It cannot be told, so it counts as all memory.
    Any,
}

impl Touch {
    fn all(space: Space, write: bool) -> Self {
        Self { space, bytes: 0..usize::MAX, write }
    }

    fn of(buffer: &Arc<dyn Buffer>, bytes: Range<usize>, write: bool) -> Result<Self> {
        Ok(match WrappedBuffer::of(buffer)?.identity {
            Some(identity) => Self { space: Space::Buffer(identity), bytes, write },
            None => Self::all(Space::Any, write),
        })
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        let overlap = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        let unknown = self.space == Space::Any || other.space == Space::Any;
        (self.write || other.write) && (unknown || self.space == other.space && overlap)
    }
}

impl Effect {
    pub(super) fn of_host_function() -> Self {
        Self { what: "a host function".into(), touches: vec![Touch::all(Space::Host, true)] }
    }

    pub(super) fn of(command: &Command<'_>) -> Result<Self> {
        let (what, touches) = match *command {
            Command::Launch(ref launch) => return Self::of_launch(launch),
            Command::Copy { from, to, width, rows } => {
                let side = |place, write| match place {
                    Place::Device { buffer, offset, pitch } => {
                        Touch::of(buffer, offset..offset + (rows - 1) * pitch + width, write)
                    }
                    Place::Host { start, pitch } => {
                        let bytes = start.addr()..start.addr() + (rows - 1) * pitch + width;
                        Ok(Touch { space: Space::Host, bytes, write })
                    }
                    _ => Ok(Touch::all(Space::Any, write)),
                };
                let name = match (from, to) {
                    (Place::Host { .. }, _) => "an upload",
                    (_, Place::Host { .. }) => "a download",
                    _ => "a copy",
                };
                let what = format!("{name} of {} bytes", width * rows);
                (what, vec![side(from, false)?, side(to, true)?])
            }
            Command::Fill { buffer, offset, bytes, pattern } => {
                let name = if pattern == [0] { "the zeroing" } else { "a fill" };
                let touch = Touch::of(buffer, offset..offset + bytes, true)?;
                (format!("{name} of {bytes} bytes"), vec![touch])
            }
            Command::Transform(_) => ("a transform".into(), vec![Touch::all(Space::Any, true)]),
            Command::Prefetch { .. } => ("a prefetch".into(), Vec::new()),
            _ => ("a copy of an image".into(), vec![Touch::all(Space::Any, true)]),
        };
        Ok(Self { what, touches })
    }

    fn of_launch(launch: &Launch<'_>) -> Result<Self> {
        let signature = &WrappedKernel::of(launch.kernel)?.signature;
        let mut touches = Vec::new();
        if !signature.portable {
            // It may use its program's variables, or pointers that it finds in memory.
            touches.push(Touch::all(Space::Any, true));
        }
        for (argument, parameter) in launch.arguments.iter().zip(&signature.parameters) {
            match *argument {
                Argument::Memory { buffer, offset, .. } => {
                    let write = parameter.read_only != Some(true)
                        && parameter.kind != ParameterKind::Constant;
                    let block = WrappedBuffer::of(buffer)?.block_at(offset);
                    touches.push(Touch::of(buffer, block, write)?);
                }
                Argument::Image { writes, .. } => touches.push(Touch::all(Space::Any, writes)),
                _ => {}
            }
        }
        Ok(Self { what: format!("kernel `{}`", signature.name), touches })
    }
}

impl Step {
    /// Whether running them in the other order might give another result.
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        let theirs = &other.effect.touches;
        self.effect.touches.iter().any(|mine| theirs.iter().any(|touch| mine.conflicts_with(touch)))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let StepId { queue, index } = self.id;
        write!(f, "{} (step {index} of queue {queue}, on {})", self.effect.what, self.device)
    }
}

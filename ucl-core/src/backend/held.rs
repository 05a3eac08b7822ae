//! Commands that own their parts, to be run later.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::command::INLINE_ARGUMENTS;
use super::{
    Argument, Buffer, Command, Fft, Graph, ImageDescriptor, Kernel, Launch, Place, Transform,
};

/// A copy of a [`Command`] that keeps its kernel and buffers alive, but not its host memory.
#[derive(Clone)]
pub struct HeldCommand(Held);

impl fmt::Debug for HeldCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with(|command| command.fmt(f))
    }
}

#[derive(Clone)]
enum Held {
    Launch {
        kernel: Arc<dyn Kernel>,
        dimensions: usize,
        grid: [usize; 3],
        block: [usize; 3],
        offset: [usize; 3],
        arguments: Vec<HeldArgument>,
        local_bytes: usize,
    },
    Copy {
        from: HeldPlace,
        to: HeldPlace,
        width: usize,
        rows: usize,
    },
    Fill {
        buffer: Arc<dyn Buffer>,
        offset: usize,
        bytes: usize,
        pattern: SmallVec<[u8; 16]>,
    },
    Prefetch {
        buffer: Arc<dyn Buffer>,
        offset: usize,
        bytes: usize,
        to_host: bool,
    },
    CopyImage {
        image: Arc<dyn Buffer>,
        to_memory: bool,
    },
    Transform(Arc<dyn Fft>, Box<[HeldPlace; 3]>),
    Replay(Arc<dyn Graph>),
}

impl HeldCommand {
    /// Copies `command`.
    pub fn new(command: &Command<'_>) -> Self {
        Self(match *command {
            Command::Launch(Launch {
                kernel,
                dimensions,
                grid,
                block,
                offset,
                arguments,
                local_bytes,
            }) => {
                let arguments = arguments.iter().map(HeldArgument::new).collect();
                Held::Launch {
                    kernel: kernel.clone(),
                    dimensions,
                    grid,
                    block,
                    offset,
                    arguments,
                    local_bytes,
                }
            }
            Command::Copy { from, to, width, rows } => {
                Held::Copy { from: HeldPlace::new(from), to: HeldPlace::new(to), width, rows }
            }
            Command::Fill { buffer, offset, bytes, pattern } => {
                Held::Fill { buffer: buffer.clone(), offset, bytes, pattern: pattern.into() }
            }
            Command::Prefetch { buffer, offset, bytes, to_host } => {
                Held::Prefetch { buffer: buffer.clone(), offset, bytes, to_host }
            }
            Command::CopyImage { image, to_memory } => {
                Held::CopyImage { image: image.clone(), to_memory }
            }
            Command::Transform(Transform { plan, from, to, work }) => {
                Held::Transform(plan.clone(), Box::new([from, to, work].map(HeldPlace::new)))
            }
            Command::Replay(graph) => Held::Replay(graph.clone()),
        })
    }

    /// Calls `with` on the command.
    pub fn with<R>(&self, with: impl FnOnce(&Command<'_>) -> R) -> R {
        let mut lent = SmallVec::<[Argument<'_>; INLINE_ARGUMENTS]>::new();
        with(&match self.0 {
            Held::Launch {
                ref kernel,
                dimensions,
                grid,
                block,
                offset,
                ref arguments,
                local_bytes,
            } => {
                lent.extend(arguments.iter().map(HeldArgument::lend));
                Command::Launch(Launch {
                    kernel,
                    dimensions,
                    grid,
                    block,
                    offset,
                    arguments: &lent,
                    local_bytes,
                })
            }
            Held::Copy { ref from, ref to, width, rows } => {
                Command::Copy { from: from.lend(), to: to.lend(), width, rows }
            }
            Held::Fill { ref buffer, offset, bytes, ref pattern } => {
                Command::Fill { buffer, offset, bytes, pattern }
            }
            Held::Prefetch { ref buffer, offset, bytes, to_host } => {
                Command::Prefetch { buffer, offset, bytes, to_host }
            }
            Held::CopyImage { ref image, to_memory } => Command::CopyImage { image, to_memory },
            Held::Transform(ref plan, ref places) => {
                let [from, to, work] = places.each_ref().map(HeldPlace::lend);
                Command::Transform(Transform { plan, from, to, work })
            }
            Held::Replay(ref graph) => Command::Replay(graph),
        })
    }
}

#[derive(Clone)]
enum HeldPlace {
    Device { buffer: Arc<dyn Buffer>, offset: usize, pitch: usize },
    Host { address: usize, pitch: usize },
}

impl HeldPlace {
    fn new(place: Place<'_>) -> Self {
        match place {
            Place::Device { buffer, offset, pitch } => {
                Self::Device { buffer: buffer.clone(), offset, pitch }
            }
            Place::Host { start, pitch } => {
                Self::Host { address: start.expose_provenance(), pitch }
            }
        }
    }

    fn lend(&self) -> Place<'_> {
        match *self {
            Self::Device { ref buffer, offset, pitch } => Place::Device { buffer, offset, pitch },
            Self::Host { address, pitch } => {
                Place::Host { start: std::ptr::with_exposed_provenance_mut(address), pitch }
            }
        }
    }
}

#[derive(Clone)]
enum HeldArgument {
    Value(SmallVec<[u8; 16]>),
    Memory {
        buffer: Arc<dyn Buffer>,
        offset: usize,
        bytes: usize,
    },
    Null,
    Local {
        offset: usize,
        bytes: usize,
    },
    Image {
        object: Option<Arc<dyn Buffer>>,
        descriptor: ImageDescriptor,
        writes: bool,
        sampler: Option<u32>,
    },
    Sampler(u32),
}

impl HeldArgument {
    fn new(argument: &Argument<'_>) -> Self {
        match *argument {
            Argument::Value(bytes) => Self::Value(bytes.into()),
            Argument::Memory { buffer, offset, bytes } => {
                Self::Memory { buffer: buffer.clone(), offset, bytes }
            }
            Argument::Null => Self::Null,
            Argument::Local { offset, bytes } => Self::Local { offset, bytes },
            Argument::Image { object, descriptor, writes, sampler } => {
                Self::Image { object: object.cloned(), descriptor: *descriptor, writes, sampler }
            }
            Argument::Sampler(bits) => Self::Sampler(bits),
        }
    }

    fn lend(&self) -> Argument<'_> {
        match *self {
            Self::Value(ref bytes) => Argument::Value(bytes),
            Self::Memory { ref buffer, offset, bytes } => {
                Argument::Memory { buffer, offset, bytes }
            }
            Self::Null => Argument::Null,
            Self::Local { offset, bytes } => Argument::Local { offset, bytes },
            Self::Image { ref object, ref descriptor, writes, sampler } => {
                Argument::Image { object: object.as_ref(), descriptor, writes, sampler }
            }
            Self::Sampler(bits) => Argument::Sampler(bits),
        }
    }
}

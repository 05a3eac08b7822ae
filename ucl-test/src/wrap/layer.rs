//! What a wrapper adds to plain forwarding, and the calls and objects that it is told of.

use std::sync::Arc;

use ucl::Result;
use ucl::backend::{Binary, Buffer, Compiler, MemoryKind, Options, Program, Queue, Unit};

/// A call to a backend that can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after a method or command of `ucl::backend`")]
pub enum Call {
    FreeMemory,
    Identity,
    Compile,
    Load,
    Kernel,
    Variable,
    Allocate(MemoryKind),
    Part,
    Pin,
    WrapBuffer,
    Image,
    Map,
    Unmap,
    Queue,
    WrapQueue,
    Graph,
    Update,
    Launch,
    Copy,
    Fill,
    Prefetch,
    CopyImage,
    Replay,
    Record,
    WaitFor,
    Pause,
    Finish,
    Wait,
    IsDone,
    Since,
}

/// A call, and where it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// What was called.
    pub call: Call,
    /// For a call on a queue or its events, how many queues were made before that one.
    pub queue: Option<usize>,
}

/// A kind of object that a backend makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Object {
    /// An allocation.
    Memory(MemoryKind),
    /// A buffer over memory that something else owns: a part, an image, pinned or foreign memory.
    Alias,
    /// A loaded program.
    Program,
    /// A kernel.
    Kernel,
    /// A queue.
    Queue,
    /// An event.
    Event,
    /// The driver's own graph.
    Graph,
}

pub(crate) type Compile<'a> = &'a dyn Fn() -> Result<Binary>;
pub(crate) type Load<'a> = &'a dyn Fn() -> Result<Arc<dyn Program>>;

/// Each method's default changes nothing.
pub(crate) trait Layer: Send + Sync {
    /// Comes before every call. An error fails the call, within the promises of its trait.
    fn before(&self, _entry: Entry) -> Result<()> {
        Ok(())
    }

    /// An object of so many bytes has been made, or has gone.
    fn count(&self, _object: Object, _bytes: usize, _made: bool) {}

    fn free_memory(&self, real: Option<u64>) -> Option<u64> {
        real
    }

    /// A compiler to use instead of the device's.
    fn own_compiler(&self) -> Option<&dyn Compiler> {
        None
    }

    fn compile(&self, _unit: Unit<'_>, _options: &Options, real: Compile<'_>) -> Result<Binary> {
        real()
    }

    fn load(&self, _binary: &Binary, real: Load<'_>) -> Result<Arc<dyn Program>> {
        real()
    }

    /// Sees the wrapped device's new allocation before the library does.
    fn allocated(&self, _kind: MemoryKind, _buffer: &Arc<dyn Buffer>, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Whether another device's memory may be named in its queues' commands.
    fn takes_peers(&self) -> bool {
        true
    }

    /// A queue to use instead of the device's. Its commands name wrapped objects, and no graphs.
    fn own_queue(&self) -> Option<Arc<dyn Queue>> {
        None
    }
}

/// Ties a wrapped object to its layer, and counts it as alive.
pub(super) struct Tie {
    pub layer: Arc<dyn Layer>,
    pub queue: Option<usize>,
    object: Object,
    bytes: usize,
}

impl Tie {
    pub(super) fn new(layer: &Arc<dyn Layer>, object: Object) -> Self {
        Self::sized(layer, object, 0)
    }

    pub(super) fn sized(layer: &Arc<dyn Layer>, object: Object, bytes: usize) -> Self {
        layer.count(object, bytes, true);
        Self { layer: layer.clone(), queue: None, object, bytes }
    }

    pub(super) fn on(mut self, queue: Option<usize>) -> Self {
        self.queue = queue;
        self
    }

    pub(super) fn before(&self, call: Call) -> Result<()> {
        self.layer.before(Entry { call, queue: self.queue })
    }

    /// Makes a call that has its effect even if it fails, such as a wait.
    pub(super) fn regardless(&self, call: Call, real: impl FnOnce() -> Result<()>) -> Result<()> {
        let allowed = self.before(call);
        real().and(allowed)
    }
}

impl Drop for Tie {
    fn drop(&mut self) {
        self.layer.count(self.object, self.bytes, false);
    }
}

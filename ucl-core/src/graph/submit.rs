//! Code that runs on a queue and records into a graph alike.

use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use super::Step;
use crate::caller::require_free_caller;
use crate::memory::{HasRegion, Region};
use crate::{
    Args, BoundKernel, Buffer, Device, Error, Graph, Kernel, LibraryFft, Memory, MemoryMut, Queue,
    Result, Shape, View, ViewMut,
};

const WORKSPACE_LEN: usize = (128 << 10) / size_of::<u32>();

/// What takes the work.
pub enum Taker<'a> {
    Queue(&'a Queue),
    Graph(&'a Graph),
}

/// No other crate can name it, so it seals [`Submit`].
pub trait Sealed {
    fn taker(&self) -> Taker<'_>;

    /// Repeats `element` over `to`, whose rows hold whole ones.
    fn fill_with(&self, to: Region<'_>, element: &[u8]) -> Result<()> {
        match self.taker() {
            Taker::Queue(queue) => queue.fill_region(to, element),
            Taker::Graph(graph) => graph.add(Step::fill(&graph.device, to, element)?).map(drop),
        }
    }
}

impl Sealed for Queue {
    #[inline]
    fn taker(&self) -> Taker<'_> {
        Taker::Queue(self)
    }
}

impl Sealed for Graph {
    #[inline]
    fn taker(&self) -> Taker<'_> {
        Taker::Graph(self)
    }
}

impl Submit for Queue {}
impl Submit for Graph {}

/// A [`Queue`], which runs work, or a [`Graph`], which records it. A function that takes
/// `&impl Submit` serves both.
pub trait Submit: Sealed {
    /// The device that the work runs on.
    fn device(&self) -> &Device {
        match self.taker() {
            Taker::Queue(queue) => queue.device(),
            Taker::Graph(graph) => graph.device(),
        }
    }

    /// [`Queue::launch`] or [`Graph::launch`].
    ///
    /// # Safety
    /// As for those.
    unsafe fn launch(&self, kernel: &Kernel, shape: Shape, args: impl Args) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.taker() {
                Taker::Queue(queue) => queue.launch(kernel, shape, args),
                Taker::Graph(graph) => graph.launch(kernel, shape, args).map(drop),
            }
        }
    }

    /// [`BoundKernel::run`] or [`Graph::launch_bound`].
    ///
    /// # Safety
    /// As for those.
    unsafe fn launch_bound(&self, bound: &BoundKernel) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.taker() {
                Taker::Queue(queue) => bound.run(queue),
                Taker::Graph(graph) => graph.launch_bound(bound).map(drop),
            }
        }
    }

    /// [`Queue::copy`] or [`Graph::copy`].
    fn copy<T: Pod>(
        &self,
        from: &impl Memory<Element = T>,
        to: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        match self.taker() {
            Taker::Queue(queue) => queue.copy(from, to),
            Taker::Graph(graph) => graph.copy(from, to),
        }
    }

    /// [`Queue::fill`] or [`Graph::fill`].
    fn fill<T: Pod>(&self, to: &mut impl MemoryMut<Element = T>, value: T) -> Result<()> {
        self.fill_with(to.region(), bytemuck::bytes_of(&value))
    }

    /// [`Queue::zero`] or [`Graph::zero`].
    fn zero(&self, to: &mut impl MemoryMut) -> Result<()> {
        self.fill_with(to.region(), &[0])
    }

    /// Lets kernels fail: if the one element of `flag` is not 0 after the work so far, the next wait
    /// gives `error`, and `output` is spoiled. Nothing waits here.
    ///
    /// A graph looks at its flags after all its steps, so no later step may write `flag`.
    ///
    /// ```
    /// use ucl::{Error, ErrorKind, Submit};
    ///
    /// let queue = ucl::open_default()?.queue()?;
    /// let (singular, mut x) = (queue.upload(&[1_u32])?, queue.zeros::<f32>(8)?);
    /// queue.fail_if_set(&singular, &mut x, Error::user("the matrix is singular"))?;
    /// assert_eq!(queue.finish().unwrap_err().kind(), ErrorKind::User);
    /// assert!(queue.download(&x).is_err());
    /// # Ok::<(), ucl::Error>(())
    /// ```
    fn fail_if_set(
        &self,
        flag: &impl Memory<Element = u32>,
        output: &mut impl MemoryMut,
        error: Error,
    ) -> Result<()> {
        self.fail_by_code(flag, output, vec![error])
    }

    /// As [`Submit::fail_if_set`], where the flag tells the error: 1 is the first, and any code past
    /// them is the last. Kernels that set it with `atomic_max` report the same one on every run.
    fn fail_by_code(
        &self,
        flag: &impl Memory<Element = u32>,
        output: &mut impl MemoryMut,
        errors: Vec<Error>,
    ) -> Result<()> {
        if errors.is_empty() {
            return Err(Error::invalid("a flag needs at least one error"));
        }
        let (flag, output) = (flag.region(), output.region());
        self.device().require_flag(flag, output)?;
        match self.taker() {
            Taker::Queue(queue) => queue.fail_if_region_is_set(flag, output, errors),
            Taker::Graph(graph) => graph.add(Step::fail_if_set(flag, output, errors)).map(drop),
        }
    }

    /// Says that the next work to write `memory` sets every element and reads none, so that it is then
    /// no longer spoiled. ucl cannot tell that of a kernel. It submits nothing, and a refused launch
    /// cancels it.
    #[inline]
    fn will_overwrite(&self, memory: &mut impl MemoryMut) -> Result<()> {
        self.device().require_same(memory.device(), "the memory to overwrite")?;
        match self.taker() {
            Taker::Queue(queue) => {
                require_free_caller()?;
                queue.timeline().announce_overwrite(memory.region().rows());
                Ok(())
            }
            Taker::Graph(graph) => graph.add(Step::will_overwrite(memory.region())).map(drop),
        }
    }

    /// Scratch memory, as from [`Queue::uninit`]. A graph keeps it as long as a step uses it.
    ///
    /// # Safety
    /// No element is read before it is written.
    unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.taker() {
                Taker::Queue(queue) => queue.uninit(len),
                Taker::Graph(graph) => graph.device.default_queue()?.uninit(len),
            }
        }
    }

    /// The value under `key` among the 32 that this queue or graph has used last, or else a new one.
    /// It is for libraries, which have nowhere to hold a plan and its buffers between calls.
    ///
    /// `make` gets a queue for its uploads, which the value must not hold. Comparing keys must not
    /// call this function.
    fn kept<K, V>(&self, key: K, make: impl FnOnce(&Queue) -> Result<V>) -> Result<Arc<V>>
    where
        K: PartialEq + Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        match self.taker() {
            Taker::Queue(queue) => queue.recent().get(key, || make(queue)),
            Taker::Graph(graph) => graph.recent.get(key, || make(&graph.device.default_queue()?)),
        }
    }

    /// Runs a plan, in place if there is no `from`. Its work area comes from the pool.
    ///
    /// # Safety
    /// The plan is this device's. The memory is as [`Transform`](crate::backend::Transform) says, and
    /// has the plan's sizes. An input that the plan overwrites is scratch memory.
    #[doc(hidden)] // For `ucl::fft`.
    unsafe fn transform(
        &self,
        fft: &LibraryFft,
        from: Option<View<'_, u8>>,
        to: &mut ViewMut<'_, u8>,
    ) -> Result<()> {
        let bytes = fft.plan().work_bytes();
        // SAFETY: a library expects nothing of its work area, and the caller vouches for the rest.
        unsafe {
            let work = (bytes > 0).then(|| self.uninit::<u8>(bytes)).transpose()?;
            let to = ViewMut::region(to);
            let memory = [
                from.as_ref().map_or(to, View::region),
                to,
                work.as_ref().map_or(to, Buffer::region),
            ];
            match self.taker() {
                Taker::Queue(queue) => fft.run(queue, memory),
                Taker::Graph(graph) => graph.add(Step::transform(fft, memory)?).map(drop),
            }
        }
    }

    /// At least 128 KiB for the blocks of one launch to work together in, with no allocation or fill
    /// before it. The first element is zero whenever a launch starts, so it can count finished blocks.
    ///
    /// # Safety
    /// Only launches on this queue or graph use it. Each leaves the first element zero, and expects
    /// nothing of the rest.
    unsafe fn workspace(&self) -> Result<ViewMut<'_, u32>> {
        match self.taker() {
            Taker::Queue(queue) => made_once(queue.workspace_slot(), || queue.zeros(WORKSPACE_LEN)),
            Taker::Graph(graph) => {
                made_once(&graph.workspace, || graph.device.default_queue()?.zeros(WORKSPACE_LEN))
            }
        }
    }
}

fn made_once(
    slot: &OnceLock<Buffer<u32>>,
    make: impl FnOnce() -> Result<Buffer<u32>>,
) -> Result<ViewMut<'_, u32>> {
    let workspace = match slot.get() {
        Some(workspace) => workspace,
        None => {
            let made = make()?;
            made.device().0.timeline.make_scratch(&made.allocation.block.history);
            slot.get_or_init(|| made)
        }
    };
    Ok(ViewMut::new(workspace.region()))
}

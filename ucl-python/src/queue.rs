//! Queues, events and graphs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use pyo3::prelude::*;
use ucl::backend::lock;

use crate::argument::Argument;
use crate::device::Device;
use crate::error::Result;
use crate::shape::Shape;
use crate::wait::outlast;

/// Python stays at most two batches of so many calls ahead of a queue. Much further ahead, the
/// library or the driver would make it wait, where Ctrl-C is not heard.
const BATCH: usize = 256;

#[pyclass(frozen, subclass, module = "ucl._ucl")]
pub struct Queue {
    pub queue: ucl::Queue,
    calls: AtomicUsize,
    last_batch: Mutex<Vec<ucl::Event>>,
}

impl Queue {
    /// Comes before each call that submits work.
    #[inline]
    pub fn pace(&self, py: Python<'_>) -> Result<()> {
        if self.calls.fetch_add(1, Ordering::Relaxed) % BATCH != BATCH - 1 {
            return Ok(());
        }
        outlast(py, self.queue.device(), || {
            let events = self.queue.pending()?;
            Ok(std::mem::replace(&mut *lock(&self.last_batch), events))
        })
    }
}

#[pymethods]
impl Queue {
    /// `foreign` is another library's stream, and what keeps that alive.
    #[new]
    fn new(
        py: Python<'_>,
        device: &Device,
        is_timed: bool,
        foreign: Option<(usize, Py<PyAny>)>,
    ) -> Result<Self> {
        let queue = py.detach(|| match foreign {
            // SAFETY: the caller vouches for the stream.
            Some((handle, owner)) => unsafe { device.0.wrap_queue_of(owner, handle) },
            None if is_timed => device.0.queue_builder().timed().build(),
            None => device.0.queue(),
        })?;
        Ok(Self { queue, calls: 0.into(), last_batch: Mutex::default() })
    }

    fn _finish(&self, py: Python<'_>) -> Result<()> {
        outlast(py, self.queue.device(), || self.queue.pending())?;
        Ok(py.detach(|| self.queue.finish())?)
    }

    fn _record(&self, py: Python<'_>) -> Result<Event> {
        Ok(Event(py.detach(|| self.queue.record())?, self.queue.device().clone()))
    }

    fn _wait_for(&self, py: Python<'_>, event: &Event) -> Result<()> {
        Ok(py.detach(|| self.queue.wait_for(&event.0))?)
    }

    /// Makes later work wait for that of `other` so far.
    fn _follow(&self, py: Python<'_>, other: &Self) -> Result<()> {
        Ok(py.detach(|| self.queue.wait_for(&other.queue.record()?))?)
    }

    fn _replay(&self, py: Python<'_>, graph: &Graph) -> Result<()> {
        self.pace(py)?;
        Ok(py.detach(|| self.queue.replay(&graph.lock()))?)
    }

    fn _handle(&self, py: Python<'_>) -> Result<Option<usize>> {
        Ok(py.detach(|| self.queue.lend(|lender| Ok(lender.raw_queue())))?)
    }
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Event(ucl::Event, ucl::Device);

#[pymethods]
impl Event {
    fn wait(&self, py: Python<'_>) -> Result<()> {
        outlast(py, &self.1, || Ok(vec![self.0.clone()]))
    }

    fn is_done(&self, py: Python<'_>) -> Result<bool> {
        Ok(py.detach(|| self.0.is_done())?)
    }

    fn elapsed_since(&self, py: Python<'_>, earlier: &Self) -> Result<f64> {
        earlier.wait(py)?;
        self.wait(py)?;
        Ok(py.detach(|| self.0.elapsed_since(&earlier.0))?.as_secs_f64())
    }
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Timer(Mutex<ucl::Timer>);

#[pymethods]
impl Timer {
    #[new]
    fn new(queue: &Queue) -> Result<Self> {
        Ok(Self(queue.queue.timer()?.into()))
    }

    fn start(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| lock(&self.0).start())?)
    }

    fn stop(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| lock(&self.0).stop())?)
    }

    fn total(&self, py: Python<'_>) -> Result<f64> {
        Ok(py.detach(|| lock(&self.0).total())?.as_secs_f64())
    }
}

#[pyclass(frozen, subclass, module = "ucl._ucl")]
pub struct Graph(Mutex<ucl::Graph>);

impl Graph {
    pub fn lock(&self) -> MutexGuard<'_, ucl::Graph> {
        lock(&self.0)
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(device: &Device) -> Self {
        Self(Mutex::new(device.0.graph()))
    }

    fn _set_arg(&self, py: Python<'_>, node: &Node, index: usize, arg: &Argument) -> Result<()> {
        let arg = arg.arg(node.kernel.signature().parameters.get(index))?;
        // SAFETY: Python's users answer for their kernels.
        Ok(py.detach(|| unsafe { self.lock().set_arg(node.node, index, arg) })?)
    }

    fn _set_shape(&self, py: Python<'_>, node: &Node, shape: &Shape) -> Result<()> {
        // SAFETY: as above.
        Ok(py.detach(|| unsafe { self.lock().set_shape(node.node, shape.0) })?)
    }
}

#[pyclass(frozen, module = "ucl._ucl")]
pub struct Node {
    pub node: ucl::Node,
    pub kernel: ucl::Kernel,
}

/// Where work goes.
#[derive(FromPyObject)]
pub enum Target<'py> {
    Queue(Bound<'py, Queue>),
    Graph(Bound<'py, Graph>),
}

/// Evaluates `$work`, without the GIL, with `$on` as the [`Target`]'s queue or graph.
macro_rules! submit {
    ($target:expr, |$on:ident| $work:expr) => {
        match $target {
            $crate::queue::Target::Queue(queue) => {
                queue.get().pace(queue.py())?;
                let $on = &queue.get().queue;
                Ok(queue.py().detach(|| $work)?)
            }
            $crate::queue::Target::Graph(graph) => {
                let (py, graph) = (graph.py(), graph.get());
                Ok(py.detach(|| {
                    let $on = &*graph.lock();
                    $work
                })?)
            }
        }
    };
}

pub(crate) use submit;

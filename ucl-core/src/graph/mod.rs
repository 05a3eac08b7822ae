//! Work that is checked once and replayed many times.

mod dynamic;
mod plan;
mod step;
mod submit;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use bytemuck::Pod;
use plan::Plan;
use step::Step;
use submit::Sealed;
pub use submit::Submit;

use crate::caller::require_free_caller;
use crate::device::Recent;
use crate::sync::{exclusive, lock};
use crate::{
    Arg, Args, BoundKernel, Buffer, Device, Error, Kernel, Memory, MemoryMut, Queue, Result, Shape,
};

/// A sequence of launches, copies and fills, which [`Queue::replay`] runs in order.
///
/// It keeps its buffers alive without borrowing them, and each replay is ordered with other queues
/// by all of them. If one is resized, replays fail as stale until it is set again.
///
/// ```
/// use ucl::Shape;
///
/// let device = ucl::open_default()?;
/// let source = "__kernel void add(__global int *x, int step) { x[get_global_id(0)] += step; }";
/// let add = device.program_from_text(source).build()?.kernel("add")?;
/// let queue = device.queue()?;
/// let mut x = queue.zeros::<i32>(2)?;
///
/// let graph = device.graph();
/// // SAFETY: there is one item for each element, and three replays overflow no sum.
/// unsafe { graph.launch(&add, Shape::exact(2), (&mut x, 5))? };
/// for _ in 0..3 {
///     queue.replay(&graph)?;
/// }
/// assert_eq!(queue.download(&x)?, [15, 15]);
/// # Ok::<(), ucl::Error>(())
/// ```
pub struct Graph {
    device: Device,
    id: u64,
    state: Mutex<State>,
    workspace: OnceLock<Buffer<u32>>,
    recent: Recent,
}

#[derive(Default)]
struct State {
    steps: Vec<Step>,
    /// Made by the first replay after a change that it cannot follow.
    plan: Option<Plan>,
}

/// A launch in a [`Graph`], by which it can be updated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    graph: u64,
    step: usize,
}

impl Device {
    /// An empty graph.
    pub fn graph(&self) -> Graph {
        static GRAPHS: AtomicU64 = AtomicU64::new(0);
        Graph {
            device: self.clone(),
            id: GRAPHS.fetch_add(1, Ordering::Relaxed),
            state: Mutex::default(),
            workspace: OnceLock::new(),
            recent: Recent::default(),
        }
    }
}

impl Graph {
    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Checks and appends a launch.
    ///
    /// # Safety
    /// As for [`Queue::launch`], on every replay and whatever the buffers then hold.
    pub unsafe fn launch(&self, kernel: &Kernel, shape: Shape, args: impl Args) -> Result<Node> {
        self.add_launch(BoundKernel::unchecked(kernel, shape, args))
    }

    /// Checks and appends a bound kernel, with the arguments and shape that it has now.
    ///
    /// # Safety
    /// As for [`Graph::launch`].
    pub unsafe fn launch_bound(&self, bound: &BoundKernel) -> Result<Node> {
        self.add_launch(bound.clone())
    }

    /// Appends a copy within the device, or between it and its pinned memory.
    pub fn copy<T: Pod>(
        &self,
        from: &impl Memory<Element = T>,
        to: &mut impl MemoryMut<Element = T>,
    ) -> Result<()> {
        crate::transfer::require_matching_shapes::<T, T>(from.region(), to.region())?;
        self.add(Step::copy(&self.device, from.region(), to.region())?).map(drop)
    }

    /// Appends a fill of device or managed memory.
    pub fn fill<T: Pod>(&self, to: &mut impl MemoryMut<Element = T>, value: T) -> Result<()> {
        self.fill_with(to.region(), bytemuck::bytes_of(&value))
    }

    /// Appends the zeroing of device or managed memory.
    pub fn zero(&self, to: &mut impl MemoryMut) -> Result<()> {
        self.fill_with(to.region(), &[0])
    }

    /// Checks an argument, and gives it to a launch for later replays. `index` counts from 0.
    ///
    /// # Safety
    /// As for [`Graph::launch`].
    pub unsafe fn set_arg(&mut self, node: Node, index: usize, arg: impl Arg) -> Result<()> {
        self.update(node, |bound| bound.set_arg(index, arg).map(drop))
    }

    /// Checks a shape, and gives it to a launch for later replays.
    ///
    /// # Safety
    /// As for [`Graph::launch`].
    pub unsafe fn set_shape(&mut self, node: Node, shape: Shape) -> Result<()> {
        self.update(node, |bound| {
            bound.set_shape(shape);
            Ok(())
        })
    }

    /// A refusal takes back each `will_overwrite` since the last launch.
    fn add_launch(&self, bound: BoundKernel) -> Result<Node> {
        require_free_caller()?;
        let step = Step::launch(&self.device, bound).inspect_err(|_| {
            let State { steps, plan } = &mut *lock(&self.state);
            let launched = steps.iter().rposition(|step| step.bound().is_some()).unwrap_or(0);
            if steps.extract_if(launched.., |step| step.is_announcement()).count() > 0 {
                *plan = None;
            }
        })?;
        self.add(step)
    }

    fn add(&self, step: Step) -> Result<Node> {
        require_free_caller()?;
        let mut state = lock(&self.state);
        state.plan = None;
        state.steps.push(step);
        Ok(Node { graph: self.id, step: state.steps.len() - 1 })
    }

    fn update(
        &mut self,
        node: Node,
        change: impl FnOnce(&mut BoundKernel) -> Result<()>,
    ) -> Result<()> {
        require_free_caller()?;
        let State { steps, plan } = exclusive(&mut self.state);
        let bound = steps.get(node.step).filter(|_| node.graph == self.id).and_then(Step::bound);
        let mut bound =
            bound.ok_or_else(|| Error::invalid("the node belongs to another graph"))?.clone();
        change(&mut bound)?;
        let old = std::mem::replace(&mut steps[node.step], Step::launch(&self.device, bound)?);
        // A plan that cannot follow is made again by the next replay, which reports any real fault.
        if !plan.as_mut().is_some_and(|plan| plan.follow(steps, node.step, &old)) {
            *plan = None;
        }
        Ok(())
    }
}

impl Queue {
    /// Submits all of a graph.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        require_free_caller()?;
        self.device().require_same(&graph.device, "the graph")?;
        let State { steps, plan } = &mut *lock(&graph.state);
        if self.device().is_checking() || self.device().0.settings.trace.is_some() {
            steps.iter().try_for_each(Step::require_current)?;
            return steps.iter().try_for_each(|step| step.submit_alone(self));
        }
        match plan {
            Some(plan) => plan,
            None => plan.insert(Plan::new(self.device(), steps)?),
        }
        .submit(self, steps)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} on {})", self.id, self.device)
    }
}

//! Making, changing and replaying graphs.

use ucl::{DynArg, Kernel, Node};

use crate::argument::{shape_at, ucl_arg, ucl_shape, with_args};
use crate::crossing::read_struct;
use crate::device::ucl_device;
use crate::exclusive::exclusive;
use crate::handle::{Kind, Object, get, make};
use crate::program::ucl_kernel;
use crate::queue::ucl_queue;
use crate::status::{call, ucl_status};
use crate::target::ucl_graph;

/// A launch in a graph, by which it can be changed. Releasing it leaves the launch there.
pub struct ucl_node {
    node: Node,
    kernel: Kernel,
}

impl Object for ucl_node {
    const KIND: Kind = Kind::Node;
}

/// An empty graph. Record work by passing it as a ucl_target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_graph_new(
    device: *mut ucl_device,
    graph: Option<&mut *mut ucl_graph>,
) -> ucl_status {
    make(graph, || Ok(ucl_graph(get(device)?.0.graph().into())))
}

/// Records a launch as ucl_launch does, and gives its node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_graph_launch(
    graph: *mut ucl_graph,
    kernel: *mut ucl_kernel,
    shape: *const ucl_shape,
    args: *const ucl_arg,
    count: usize,
    node: Option<&mut *mut ucl_node>,
) -> ucl_status {
    make(node, || {
        let (graph, kernel, shape) = (get(graph)?, &get(kernel)?.kernel, shape_at(shape)?);
        let launch = |args: &[DynArg<'_>]| exclusive(&graph.0)?.launch(kernel, shape, args);
        Ok(ucl_node { node: with_args(Some(kernel), args, count, launch)?, kernel: kernel.clone() })
    })
}

/// Checks an argument, and gives it to a launch for later replays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_graph_set_arg(
    graph: *mut ucl_graph,
    node: *mut ucl_node,
    index: usize,
    arg: *const ucl_arg,
) -> ucl_status {
    call(|| {
        let (ucl_node { node, kernel }, arg) = (get(node)?, read_struct(arg)?);
        exclusive(&get(graph)?.0)?.set_arg(*node, index, arg.as_dynamic(Some(kernel), index)?)
    })
}

/// Checks a shape, and gives it to a launch for later replays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_graph_set_shape(
    graph: *mut ucl_graph,
    node: *mut ucl_node,
    shape: *const ucl_shape,
) -> ucl_status {
    call(|| exclusive(&get(graph)?.0)?.set_shape(get(node)?.node, shape_at(shape)?))
}

/// Submits all of a graph. It does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_queue_replay(
    queue: *mut ucl_queue,
    graph: *mut ucl_graph,
) -> ucl_status {
    call(|| get(queue)?.0.replay(&*exclusive(&get(graph)?.0)?))
}

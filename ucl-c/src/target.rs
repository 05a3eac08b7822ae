//! What takes work: a queue or a graph.

use std::ffi::c_void;
use std::sync::Mutex;

use ucl::Graph;

use crate::handle::{Kind, Object};

/// A ucl_queue, which runs the work, or a ucl_graph, which records it.
pub type ucl_target = c_void;

/// Launches, copies, fills and algorithms that are checked once and replayed many times. It keeps
/// its buffers alive. Its copies stay within the device and its pinned memory.
pub struct ucl_graph(pub(crate) Mutex<Graph>);

impl Object for ucl_graph {
    const KIND: Kind = Kind::Graph;
}

/// Evaluates `$work` with `$on` as the `&impl Submit` that `$target` stands for.
macro_rules! submit {
    ($target:ident, |$on:ident| $work:expr) => {{
        use $crate::exclusive::exclusive;
        use $crate::handle::{Kind, get, is, refusal};
        use $crate::{queue::ucl_queue, target::ucl_graph};
        if is::<ucl_queue>($target) {
            let $on = &get($target.cast::<ucl_queue>())?.0;
            $work
        } else if is::<ucl_graph>($target) {
            let $on = &*exclusive(&get($target.cast::<ucl_graph>())?.0)?;
            $work
        } else {
            Err(refusal($target.addr(), &[Kind::Queue, Kind::Graph]))
        }
    }};
}

pub(crate) use submit;

//! A graph whose nodes form one chain.

use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use ucl_core::backend::{self, Command, HeldCommand, Launch, Shared, lock};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::copy::Rows;
use crate::driver::Functions;
use crate::fill::{Fill, Filler};
use crate::image;
use crate::kernel::{self, Call};
use crate::sys::*;
use crate::{cufft, early_start};

pub(crate) struct Graph {
    /// Null until it is instantiated. The driver leaves it to us to use one at a time.
    executable: Mutex<Shared<CUgraphExec_st>>,
    /// It stays, because an update names one of its nodes.
    graph: Shared<CUgraph_st>,
    /// The last node so far.
    tail: Shared<CUgraphNode_st>,
    tail_is_kernel: bool,
    /// The last node of each command.
    nodes: Vec<Shared<CUgraphNode_st>>,
    filler: Arc<Filler>,
    context: Arc<Context>,
}

impl Graph {
    /// # Safety
    /// The commands are fit for `Queue::submit`.
    pub(crate) unsafe fn new(
        context: &Arc<Context>,
        filler: &Arc<Filler>,
        commands: &[HeldCommand],
    ) -> Result<Self> {
        let driver = context.enter()?;
        // SAFETY: the context is current, and the caller vouches for the commands.
        unsafe {
            let mut graph = Self {
                executable: Mutex::new(Shared(null_mut())),
                graph: Shared(get!(driver.cuGraphCreate(0))?),
                tail: Shared(null_mut()),
                tail_is_kernel: false,
                nodes: Vec::with_capacity(commands.len()),
                filler: filler.clone(),
                context: context.clone(),
            };
            for command in commands {
                command.with(|command| graph.add(&driver, command))?;
                graph.nodes.push(graph.tail);
            }
            lock(&graph.executable).0 = get!(driver.cuGraphInstantiateWithFlags(graph.graph.0, 0))?;
            Ok(graph)
        }
    }

    /// # Safety
    /// All that the commands name is still valid, and the stream's context is current.
    pub(crate) unsafe fn launch(&self, driver: &Functions, stream: CUstream) -> Result<()> {
        let executable = lock(&self.executable);
        // SAFETY: the lock is held, and the caller vouches for the rest.
        unsafe { call!(driver.cuGraphLaunch(executable.0, stream)) }
    }

    /// # Safety
    /// The command is fit for `Queue::submit`, and the context is current.
    unsafe fn add(&mut self, driver: &Functions, command: &Command<'_>) -> Result<()> {
        let (context, max_pitch) = (self.context.raw(), self.context.facts.max_pitch);
        // SAFETY: the caller vouches for the command, and the driver copies each description.
        unsafe {
            match *command {
                Command::Launch(ref launch) => {
                    kernel::with_call(launch, |call| self.add_kernel(driver, call))
                }
                Command::Copy { from, to, width, rows } => Rows::new(from, to, width, rows)?
                    .pieces(max_pitch, |piece| {
                        self.append(|graph, after, count| {
                            get!(driver.cuGraphAddMemcpyNode(
                                graph,
                                after,
                                count,
                                &piece.descriptor(),
                                context
                            ))
                        })
                    }),
                Command::Fill { buffer, offset, bytes, pattern } => {
                    self.filler.clone().with(buffer.handle() + offset, bytes, pattern, |fill| {
                        match fill {
                            Fill::Kernel(call) => self.add_kernel(driver, call),
                            Fill::Set(set) => self.append(|graph, after, count| {
                                get!(
                                    driver.cuGraphAddMemsetNode(graph, after, count, &set, context)
                                )
                            }),
                        }
                    })
                }
                Command::Transform(ref transform) => {
                    self.add_captured(driver, |stream| cufft::enqueue(transform, stream))
                }
                // It is a hint, and graphs have no node for it.
                Command::Prefetch { .. } => Ok(()),
                _ => {
                    Err(Error::new(ErrorKind::Unsupported, "a CUDA graph cannot hold this command"))
                }
            }
        }
    }

    /// # Safety
    /// As for `add`.
    unsafe fn add_kernel(&mut self, driver: &Functions, call: &Call) -> Result<()> {
        let is_early = call.may_start_early
            && self.tail_is_kernel
            && early_start::is_possible_in_graphs(driver);
        // SAFETY: the caller vouches for the call, whose arguments the driver copies. An early
        // start has a kernel to follow.
        self.append(|graph, after, count| unsafe {
            if !is_early {
                return get!(driver.cuGraphAddKernelNode(graph, after, count, &call.parameters));
            }
            let node = get!(driver.cuGraphAddKernelNode(graph, null(), 0, &call.parameters))?;
            early_start::link(driver, graph, *after, node).map(|()| node)
        })?;
        self.tail_is_kernel = true;
        Ok(())
    }

    /// Adds what a library would add to a stream.
    ///
    /// # Safety
    /// The context is current.
    unsafe fn add_captured(
        &mut self,
        driver: &Functions,
        enqueue: impl FnOnce(CUstream) -> Result<()>,
    ) -> Result<()> {
        /// `CU_STREAM_CAPTURE_MODE_RELAXED`, which forbids no call on this thread or any other.
        const RELAXED: u32 = 2;
        // SAFETY: the stream and the captured graph are ours, and the node has a copy of the latter.
        unsafe {
            let stream =
                get!(driver.cuStreamCreate(CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
            let mut captured = null_mut();
            let added = call!(driver.cuStreamBeginCapture_v2(stream, RELAXED))
                .and_then(|()| {
                    enqueue(stream).and(call!(driver.cuStreamEndCapture(stream, &raw mut captured)))
                })
                .and_then(|()| {
                    self.append(|graph, after, count| {
                        get!(driver.cuGraphAddChildGraphNode(graph, after, count, captured))
                    })
                });
            if !captured.is_null() {
                _ = call!(driver.cuGraphDestroy(captured));
            }
            added.and(call!(driver.cuStreamDestroy_v2(stream)))
        }
    }

    /// Adds the node that `make` makes, given the graph and the list of nodes that it follows.
    fn append(
        &mut self,
        make: impl FnOnce(CUgraph, *const CUgraphNode, usize) -> Result<CUgraphNode>,
    ) -> Result<()> {
        let (after, count) =
            if self.tail.0.is_null() { (null(), 0) } else { (&raw const self.tail.0, 1) };
        self.tail = Shared(make(self.graph.0, after, count)?);
        self.tail_is_kernel = false;
        Ok(())
    }
}

impl backend::Graph for Graph {
    unsafe fn update(&self, index: usize, launch: &Launch<'_>) -> Result<()> {
        let node = self.nodes.get(index).ok_or_else(|| {
            Error::new(ErrorKind::Invalid, format!("the graph has no command {index}"))
        })?;
        if image::takes_arrays(launch) {
            return Err(Error::new(ErrorKind::Unsupported, "a CUDA graph cannot hold this launch"));
        }
        let driver = self.context.enter()?;
        let executable = lock(&self.executable);
        // SAFETY: the lock is held, and the caller vouches for the launch.
        kernel::with_call(launch, |call| unsafe {
            call!(driver.cuGraphExecKernelNodeSetParams(executable.0, node.0, &call.parameters))
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let executable = lock(&self.executable).0;
        // SAFETY: both are ours, and no work uses them.
        unsafe {
            if !executable.is_null() {
                self.context.free(|driver| call!(driver.cuGraphExecDestroy(executable)));
            }
            self.context.free(|driver| call!(driver.cuGraphDestroy(self.graph.0)));
        }
    }
}

//! A kernel's entry points, and running a launch's blocks on the cores.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ucl_core::backend::{Argument, Kernel, Launch};
use ucl_core::{Error, ErrorKind, Resources, Result, Scalar, Signature};

use crate::abi::{FiberEntry, LocalLine, LoopEntry, Parting, Work};
use crate::code::Code;
use crate::crash;
use crate::fibers::Fibers;
use crate::shadow::Shadow;
use crate::stacks::Stacks;
use crate::sums::{self, Sums};
use crate::threads::{self, Pieces};

/// A launch this short is over before helpers could wake and join in.
const BRIEF: Duration = Duration::from_micros(40);

/// `ucl_host::terms` in cpp/entry.h.
#[derive(Clone, Copy)]
#[repr(C)]
struct Terms {
    buffer_limit: u64,
    block_limit: u64,
    has_barrier: bool,
}

#[derive(Clone, Copy)]
enum Entry {
    /// The quick way, in which each block is a few loops over its items.
    Blocks(LoopEntry, Terms),
    Items(LoopEntry),
    Fiber(FiberEntry),
    /// One fiber runs all items of a block.
    Lone(FiberEntry),
}

pub(crate) struct HostKernel {
    signature: Signature,
    entry: Entry,
    resources: Resources,
    summed: Vec<(usize, Scalar)>,
    /// What an item of the last launch took on one thread.
    item_picoseconds: AtomicU64,
    has_used_stacks: AtomicBool,
    code: Arc<Code>,
}

impl HostKernel {
    pub fn find(code: &Arc<Code>, signature: &Signature, resources: Resources) -> Result<Self> {
        crash::watch();
        let name = &signature.name;
        let symbol = |form: &str| format!("ucl_{form}_{}", signature.symbol);
        // SAFETY: compiler.rs gives these symbols these types, and the kernel keeps them loaded.
        let entry = unsafe {
            let loops = |form| code.library.get::<LoopEntry>(symbol(form).as_str());
            let fiber = code.library.get::<FiberEntry>(symbol("fiber").as_str());
            let terms = code.library.get::<*const Terms>(symbol("terms").as_str());
            match (loops("blocks"), terms, fiber, loops("items")) {
                (Ok(blocks), Ok(terms), ..) => Entry::Blocks(*blocks, **terms),
                (.., Ok(fiber), _) => Entry::Fiber(*fiber),
                (.., Ok(items)) => Entry::Items(*items),
                _ => Entry::Lone(
                    *code.library.get::<FiberEntry>(symbol("lone").as_str()).map_err(|_| {
                        Error::new(
                            ErrorKind::NotFound,
                            format!("the program has no kernel `{name}`"),
                        )
                    })?,
                ),
            }
        };
        let item_picoseconds = AtomicU64::new(u64::MAX);
        let summed = sums::parameters(&code.library, signature);
        Ok(Self {
            signature: signature.clone(),
            entry,
            resources,
            summed,
            item_picoseconds,
            has_used_stacks: false.into(),
            code: code.clone(),
        })
    }

    /// The kernel that has to run `launch` in its place, if any. That may take a build.
    pub fn stand_in(&self, launch: &Launch<'_>) -> Result<Option<Self>> {
        let Entry::Blocks(_, Terms { buffer_limit, block_limit, .. }) = self.entry else {
            return Ok(None);
        };
        let (blocks, width, first) = (launch.grid[0], launch.block[0], launch.offset[0]);
        // No block's ids along x may pass a multiple of 2^31.
        let is_narrow = (width.is_power_of_two() && first.is_multiple_of(width))
            || first >> 31 == (first + blocks * width - 1) >> 31;
        let is_large = |it: &Argument<'_>| matches!(it, Argument::Memory { bytes, .. } if *bytes as u64 > buffer_limit);
        let has_slots = launch.block.iter().product::<usize>() as u64 <= block_limit;
        if is_narrow && has_slots && !launch.arguments.iter().any(is_large) {
            return Ok(None);
        }
        let spare = self.code.spare().map_err(|error| {
            let name = &self.signature.name;
            error.about(format_args!("kernel `{name}` needs a second build for so large a launch"))
        })?;
        Self::find(spare, &self.signature, self.resources).map(Some)
    }

    /// Runs a launch to its end.
    ///
    /// # Safety
    /// The launch is one of this kernel, and fit for `Queue::submit`.
    pub unsafe fn run(&self, launch: &Launch<'_>, threads: usize) -> Result<()> {
        if let Some(stand_in) = self.stand_in(launch)? {
            // SAFETY: it is the same kernel, compiled in another way.
            return unsafe { stand_in.run(launch, threads) };
        }
        let outcome =
            launch.with_pointers(|arguments| Run::new(self, launch, arguments)?.all(threads));
        if self.code.facts.prints {
            unsafe extern "C" {
                fn fflush(stream: *mut c_void) -> c_int;
            }
            // SAFETY: a null stream means all streams.
            unsafe { fflush(std::ptr::null_mut()) };
        }
        outcome.map_err(|error| match error.kind() {
            // A finding names its kernel.
            ErrorKind::Check => error,
            _ => error.about(format_args!("kernel `{}`", self.signature.name)),
        })
    }
}

impl Drop for HostKernel {
    fn drop(&mut self) {
        if *self.has_used_stacks.get_mut() {
            Stacks::free_idle();
        }
    }
}

impl Kernel for HostKernel {
    fn resources(&self) -> Resources {
        self.resources
    }

    /// Its items may wait at different barriers or race, or their stacks run out.
    fn can_fail(&self) -> bool {
        matches!(
            self.entry,
            Entry::Fiber(_) | Entry::Lone(_) | Entry::Blocks(_, Terms { has_barrier: true, .. })
        )
    }
}

/// A launch under way, which is fit for `Queue::submit`.
struct Run<'a> {
    kernel: &'a HostKernel,
    launch: &'a Launch<'a>,
    arguments: &'a [*mut c_void],
    blocks: Pieces,
    /// About how many items each thread gets.
    share_items: usize,
    failure: OnceLock<Error>,
}

// SAFETY: the pointers, here and in the launch, lead to arguments that are only read.
unsafe impl Sync for Run<'_> {}

impl<'a> Run<'a> {
    fn new(
        kernel: &'a HostKernel,
        launch: &'a Launch<'a>,
        arguments: &'a [*mut c_void],
    ) -> Result<Self> {
        let blocks = launch.grid.into_iter().try_fold(1, usize::checked_mul).ok_or_else(|| {
            Error::new(ErrorKind::Fault, "the grid has more blocks than can be counted")
        })?;
        Ok(Self {
            kernel,
            launch,
            arguments,
            blocks: Pieces::new(blocks),
            share_items: 0,
            failure: OnceLock::new(),
        })
    }

    fn block_items(&self) -> usize {
        self.launch.block.iter().product()
    }

    fn all(mut self, most: usize) -> Result<()> {
        let items = (self.blocks.left() as u64).saturating_mul(self.block_items() as u64);
        let expected = self.kernel.item_picoseconds.load(Relaxed).saturating_mul(items) / 1000;
        if self.kernel.code.watched.is_some() {
            self.share(true, || self.blocks.take(1));
            return self.failure.into_inner().map_or(Ok(()), Err);
        }
        // On one thread, a debugger meets the items in order.
        let threads = if self.kernel.code.facts.debug { 1 } else { most };
        self.share_items = items as usize / threads;
        if Duration::from_nanos(expected) < BRIEF {
            self.lead(threads, 2 * BRIEF);
        }
        if self.blocks.left() > 0 {
            let threads = threads.min(self.blocks.left());
            let help = || self.share(false, || self.blocks.take(threads));
            threads::together(threads, most, || self.lead(threads, Duration::MAX), help);
        }
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    /// The share of the queue's own thread, for at most `limit`. It notes the kernel's pace.
    fn lead(&self, threads: usize, limit: Duration) {
        let start = Instant::now();
        let mut spent = Duration::ZERO;
        let mut blocks = 0;
        self.share(true, || {
            if blocks > 0 {
                spent = start.elapsed();
            }
            let run = (spent < limit).then(|| self.blocks.take(threads))??;
            blocks += run.len();
            Some(run)
        });
        let items = blocks as u128 * self.block_items() as u128;
        if let Some(pace) = (spent.as_nanos() * 1000).checked_div(items) {
            self.kernel.item_picoseconds.store(pace as u64, Relaxed);
        }
    }

    /// Runs the blocks that `next` gives. A thread that is not `needed` may decline.
    fn share(&self, needed: bool, next: impl FnMut() -> Option<Range<usize>>) {
        let run = || self.try_share(needed, std::iter::from_fn(next));
        if let Err(error) = crash::blaming(&self.kernel.signature.name, run) {
            self.blocks.cancel();
            let _ = self.failure.set(error);
        }
    }

    fn try_share(&self, needed: bool, mut runs: impl Iterator<Item = Range<usize>>) -> Result<()> {
        let Launch { dimensions, grid, block, offset, local_bytes, .. } = *self.launch;
        let mut local_memory = Vec::with_capacity(local_bytes.div_ceil(size_of::<LocalLine>()));
        // SAFETY: the launch is fit, and outlives this call.
        let sums = unsafe {
            Sums::new(&self.kernel.summed, self.launch, self.arguments, self.share_items)
        };
        let parting = Cell::new(Parting::default());
        let work = Work {
            arguments: sums.as_ref().map_or(self.arguments, Sums::arguments).as_ptr(),
            local_memory: local_memory.as_mut_ptr(),
            dimensions,
            grid,
            block,
            parting: parting.as_ptr(),
            offset,
        };
        let fibers =
            if matches!(self.kernel.entry, Entry::Lone(_)) { 1 } else { self.block_items() };
        match self.kernel.entry {
            Entry::Blocks(entry, _) | Entry::Items(entry) => runs.try_for_each(|run| {
                // SAFETY: the launch suits the kernel, and these blocks are within its grid.
                unsafe { entry(&work, run.start, run.len()) };
                if parting.get().has_happened() { Err(parting.get().error(&work)) } else { Ok(()) }
            }),
            Entry::Fiber(entry) | Entry::Lone(entry) => match Stacks::take(fibers, needed) {
                Ok(stacks) => {
                    self.kernel.has_used_stacks.store(true, Relaxed);
                    let shadow = self.kernel.code.watched.as_ref().map(|checks| {
                        let (signature, local) = (&self.kernel.signature, work.local_memory);
                        let local = local.expose_provenance();
                        RefCell::new(Shadow::new(&checks.watches, signature, self.launch, local))
                    });
                    let has_warps = !self.kernel.signature.portable;
                    // SAFETY: the launch suits the kernel, each item has a stack, and there is a
                    // shadow if the kernel needs one.
                    let mut fibers =
                        unsafe { Fibers::new(entry, &work, stacks, shadow.as_ref(), has_warps) };
                    runs.try_for_each(|run| fibers.run(run))
                }
                Err(error) if needed => Err(error),
                Err(_) => Ok(()),
            },
        }
    }
}

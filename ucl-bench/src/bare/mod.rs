//! The bare drivers behind one thin trait, so that a case writes its `driver` subject once.
//!
//! Nothing is checked. All that is made lives until its driver is dropped.

mod cuda;
mod host;
mod opencl;

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use anyhow::{Result, bail};
use bytemuck::Pod;

/// A driver has this many queues and events, which callers name by index.
pub const QUEUES: usize = 3;
pub const EVENTS: usize = 6;

/// A number that makes a source new to every cache.
pub fn salt() -> u32 {
    RandomState::new().hash_one(()) as u32
}

/// A device's memory: an address, or a `cl_mem`.
#[derive(Clone, Copy)]
pub struct Memory(usize);

/// A kernel in each driver's language.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub opencl: &'a str,
    pub cuda: &'a str,
    pub host: Option<Loop>,
}

/// A hand-written loop over all of a kernel's items, given each argument as a word. It may assume
/// all that the kernel does.
pub type Loop = unsafe fn(&[u64]);

#[derive(Clone, Copy)]
pub enum Argument {
    Memory(Memory),
    U32(u32),
    U64(u64),
}

impl Argument {
    /// The value and its size. The hosts of all these drivers are little-endian.
    pub fn word(self) -> (u64, usize) {
        match self {
            Self::Memory(memory) => (memory.0 as u64, size_of::<usize>()),
            Self::U32(value) => (value.into(), 4),
            Self::U64(value) => (value, 8),
        }
    }
}

/// A kernel with its shape and arguments, ready for any number of launches.
pub struct Launch {
    kernel: usize,
    grid: [usize; 2],
    block: [usize; 2],
    words: Vec<u64>,
    /// Where each of `words` is.
    pointers: Vec<*const u64>,
}

/// Replays launches on queue 0.
pub type Replay<'a> = Box<dyn Fn() -> Result<()> + 'a>;

pub trait Bare {
    /// Whether work can be queued. If not, each call waits, and is no measure for queued work.
    fn has_queues(&self) -> bool {
        true
    }

    fn allocate(&self, bytes: usize) -> Result<Memory>;

    /// Page-locked host memory, aligned for any number.
    fn allocate_pinned(&self, bytes: usize) -> Result<*mut u8>;

    /// The quickest way to get device memory and give it back.
    fn allocate_and_free(&self, bytes: usize) -> Result<()>;

    /// Compiles a kernel, and sets its arguments if the driver keeps them.
    fn compile(&self, source: &Source<'_>, arguments: &[Argument]) -> Result<usize>;

    /// # Safety
    /// The launch is this driver's, and its kernel stays within its arguments.
    unsafe fn launch(&self, queue: usize, launch: &Launch) -> Result<()>;

    /// The driver's own graph of `count` such launches, if it has graphs.
    ///
    /// # Safety
    /// As for `launch`, whenever it is replayed.
    unsafe fn graph(&self, _launch: &Launch, _count: usize) -> Result<Option<Replay<'_>>> {
        Ok(None)
    }

    /// # Safety
    /// Both sides have `bytes` bytes, and the host's stay as they are until the copy has run.
    unsafe fn upload(&self, queue: usize, from: *const u8, to: Memory, bytes: usize) -> Result<()>;

    /// # Safety
    /// Both sides have `bytes` bytes, and nothing else uses the host's until the copy has run.
    unsafe fn download(&self, queue: usize, from: Memory, to: *mut u8, bytes: usize) -> Result<()>;

    fn record(&self, queue: usize, event: usize) -> Result<()>;

    /// Makes the queue wait for the latest `record` of the event, if there was one.
    fn wait_for(&self, queue: usize, event: usize) -> Result<()>;

    fn finish(&self, queue: usize) -> Result<()>;
}

impl dyn Bare {
    pub fn prepare(
        &self,
        source: &Source<'_>,
        grid: [usize; 2],
        block: [usize; 2],
        arguments: &[Argument],
    ) -> Result<Launch> {
        let words: Vec<u64> = arguments.iter().map(|argument| argument.word().0).collect();
        let pointers = words.iter().map(std::ptr::from_ref).collect();
        Ok(Launch { kernel: self.compile(source, arguments)?, grid, block, words, pointers })
    }

    /// New memory that holds `values`.
    pub fn holding<T: Pod>(&self, values: &[T]) -> Result<Memory> {
        let memory = self.allocate(size_of_val(values))?;
        // SAFETY: the memory has the size of the values, and the copy ends before they do.
        unsafe { self.upload(0, values.as_ptr().cast(), memory, size_of_val(values)) }?;
        self.finish(0).map(|()| memory)
    }

    /// A page-locked copy of `values`.
    pub fn pinned<T: Pod>(&self, values: &[T]) -> Result<&[T]> {
        let start = self.allocate_pinned(size_of_val(values))?.cast::<T>();
        // SAFETY: the memory is new, has the size of the values, and lives as long as the driver.
        unsafe {
            start.copy_from_nonoverlapping(values.as_ptr(), values.len());
            Ok(std::slice::from_raw_parts(start, values.len()))
        }
    }

    /// # Safety
    /// The memory holds at least `len` values.
    pub unsafe fn read<T: Pod>(&self, memory: Memory, len: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); len];
        // SAFETY: the caller vouches for the size, and the copy ends before the values are used.
        unsafe { self.download(0, memory, values.as_mut_ptr().cast(), size_of_val(&*values)) }?;
        self.finish(0).map(|()| values)
    }
}

/// The driver under `device`, in the same context, since a GPU takes time to switch between two.
pub fn open(device: &ucl::Device) -> Result<Box<dyn Bare>> {
    Ok(match device.info().backend() {
        "cuda" => Box::new(cuda::Cuda::open(device)?),
        "opencl" => Box::new(opencl::OpenCl::open(device)?),
        "host" => Box::new(host::Host::open(device)?),
        other => bail!("there is no bare driver for `{other}`"),
    })
}

/// What to undo when a driver is dropped, the last first.
#[derive(Default)]
struct Cleanup(RefCell<Vec<Box<dyn FnOnce()>>>);

impl Cleanup {
    fn later<R>(&self, undo: impl FnOnce() -> R + 'static) {
        self.0.borrow_mut().push(Box::new(|| drop(undo())));
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        self.0.take().into_iter().rev().for_each(|undo| undo());
    }
}

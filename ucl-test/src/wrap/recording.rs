//! The wrapper that counts calls and objects, and can make a device look lesser than it is.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ucl::{DeviceInfo, Result};

use super::{Bare, Call, Entry, Layer, Object, lock};

/// Counts the calls that reach a device, and the objects of it that are alive.
#[derive(Clone, Debug)]
pub struct Recording {
    bare: Bare,
    books: Arc<Mutex<Books>>,
}

#[derive(Debug, Default)]
struct Books {
    calls: BTreeMap<Call, usize>,
    /// How many there are, and their bytes.
    alive: BTreeMap<Object, (usize, usize)>,
    /// Kept only while someone listens, so that a long run takes no memory.
    log: Vec<Entry>,
    listeners: usize,
    most_free: Option<u64>,
}

impl Recording {
    /// Wraps `inner` as it is.
    pub fn new(inner: &Bare) -> Self {
        Self::restricted(inner, |_| {})
    }

    /// Wraps `inner` with the lower limits and fewer abilities that `change` gives it. Any change
    /// that would promise more, or something else, is ignored.
    pub fn restricted(inner: &Bare, change: impl FnOnce(&mut DeviceInfo)) -> Self {
        let mut wanted = inner.info().clone();
        change(&mut wanted);
        let books = Arc::<Mutex<Books>>::default();
        Self { bare: inner.behind(books.clone(), lesser(inner.info().clone(), &wanted)), books }
    }

    /// The device behind this wrapper.
    pub fn bare(&self) -> &Bare {
        &self.bare
    }

    /// Reports at most `bytes` as free from now on, or the truth again.
    pub fn limit_free_memory(&self, bytes: Option<u64>) {
        lock(&self.books).most_free = bytes;
    }

    /// How often `call` has been made.
    pub fn count(&self, call: Call) -> usize {
        lock(&self.books).calls.get(&call).copied().unwrap_or(0)
    }

    /// Runs `work`, and also gives the calls that any thread made meanwhile, in order.
    pub fn calls_during<R>(&self, work: impl FnOnce() -> R) -> (R, Vec<Entry>) {
        let mut books = lock(&self.books);
        books.listeners += 1;
        let start = books.log.len();
        drop(books);
        let result = work();
        let mut books = lock(&self.books);
        books.listeners -= 1;
        let calls = books.log[start..].to_vec();
        if books.listeners == 0 {
            books.log.clear();
        }
        (result, calls)
    }

    /// How many objects are alive, for each kind that has any.
    pub fn alive(&self) -> BTreeMap<Object, usize> {
        let books = lock(&self.books);
        let counts = books.alive.iter().map(|(&object, &(count, _))| (object, count));
        counts.filter(|&(_, count)| count > 0).collect()
    }

    /// The bytes of the live allocations of one kind.
    pub fn bytes(&self, kind: ucl::backend::MemoryKind) -> usize {
        lock(&self.books).alive.get(&Object::Memory(kind)).map_or(0, |&(_, bytes)| bytes)
    }
}

fn lesser(mut info: DeviceInfo, wanted: &DeviceInfo) -> DeviceInfo {
    macro_rules! lower {
        ($($($field:ident).+ $([$index:literal])?),*) => {$(
            info.$($field).+ $([$index])? =
                info.$($field).+ $([$index])?.min(wanted.$($field).+ $([$index])?);
        )*};
    }
    lower!(compute_units, total_memory, max_allocation, max_local_memory, max_constant_memory);
    lower!(max_block_items, max_block[0], max_block[1], max_block[2]);
    lower!(max_grid[0], max_grid[1], max_grid[2], max_texture, max_image[0], max_image[1]);
    lower!(max_image_3d[0], max_image_3d[1], max_image_3d[2]);
    lower!(fp64, shares_host_memory, capabilities.images, capabilities.program_variables);
    lower!(capabilities.managed_memory, capabilities.managed_host_access);
    lower!(capabilities.raw_queues, capabilities.native_graphs);
    lower!(capabilities.concurrent_parts, capabilities.block_progress);
    info
}

impl Layer for Mutex<Books> {
    fn before(&self, entry: Entry) -> Result<()> {
        let mut books = lock(self);
        *books.calls.entry(entry.call).or_default() += 1;
        if books.listeners > 0 {
            books.log.push(entry);
        }
        Ok(())
    }

    fn count(&self, object: Object, bytes: usize, made: bool) {
        let mut books = lock(self);
        let alive = books.alive.entry(object).or_default();
        *alive = if made { (alive.0 + 1, alive.1 + bytes) } else { (alive.0 - 1, alive.1 - bytes) };
    }

    fn free_memory(&self, real: Option<u64>) -> Option<u64> {
        real.into_iter().chain(lock(self).most_free).min()
    }
}

//! Where the contents of one piece of data are, and moving them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard};

use super::line::Mode;
use crate::flow::threads::lock;
use crate::{BoundKernel, Buffer, DataType, DynArg, Memory, Pod, Queue, Result, TypeLayout};

/// Keeps a replica on its device while a clone lives. It says whether the replica was used lately.
pub(super) type Pin = Arc<AtomicBool>;

/// What data needs of the tasks that it belongs to.
pub(super) trait Keeper: Send + Sync {
    /// The queue that brings a device's replicas to the host.
    fn downloads(&self, device: usize) -> &Queue;

    /// Notes that nothing more will name the data in `slot`.
    fn let_go(&self, slot: usize);
}

/// Data with its type erased.
///
/// Its host memory belongs to the tasks that are granted it while the contents are on the host, and to
/// whoever holds the residence's lock while they are not.
pub(super) struct Datum {
    pub keeper: Arc<dyn Keeper>,
    pub slot: usize,
    pub len: usize,
    pub host: HostMemory,
    element: DataType,
    layout: &'static TypeLayout,
    /// A bit for each device with a replica, for placement, which cannot wait for the lock.
    devices: AtomicU64,
    residence: Mutex<Residence>,
}

/// Every replica is current.
struct Residence {
    on_host: bool,
    /// All zeros, which a device makes faster than it receives.
    blank: bool,
    replicas: Vec<Replica>,
}

struct Replica {
    device: usize,
    buffer: Buffer<u8>,
    pin: Pin,
    /// Whether it was made as zeros, and no kernel has had it to write since.
    blank: bool,
}

pub(super) struct HostMemory {
    pub bytes: *mut [u8],
    _owner: Box<dyn Send>,
}

// SAFETY: it owns the plain bytes that it points to.
unsafe impl Send for HostMemory {}
// SAFETY: the owner is only ever dropped, and `Datum` says who may use the bytes when.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    fn new<T: Pod + Send>(mut values: Vec<T>) -> Self {
        let bytes = size_of_val(values.as_slice());
        let bytes = std::ptr::slice_from_raw_parts_mut(values.as_mut_ptr().cast(), bytes);
        Self { bytes, _owner: Box::new(values) }
    }
}

impl Datum {
    pub fn new<T: Pod + Send>(
        keeper: Arc<dyn Keeper>,
        slot: usize,
        values: Vec<T>,
        blank: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            keeper,
            slot,
            len: values.len(),
            host: HostMemory::new(values),
            element: crate::data_type::<T>(),
            layout: crate::type_layout::<T>(),
            devices: AtomicU64::new(0),
            residence: Mutex::new(Residence { on_host: true, blank, replicas: Vec::new() }),
        })
    }

    pub fn size(&self) -> usize {
        self.host.bytes.len()
    }

    pub fn is_on(&self, device: usize) -> bool {
        self.devices.load(Relaxed) >> device & 1 == 1
    }

    /// Readies the host's memory for a task that is granted it.
    pub fn bring_to_host(&self, mode: Mode) -> Result<()> {
        if mode == Mode::Lend {
            return Ok(());
        }
        let mut residence = lock(&self.residence);
        if mode.reads() {
            self.download(&mut residence)?;
        } else if !residence.blank {
            // SAFETY: this task alone is granted it, and the lock keeps evictions away.
            unsafe { (*self.host.bytes).fill(0) };
        }
        if mode.writes() {
            self.keep_only(&mut residence, None);
        }
        Ok(())
    }

    /// Makes `buffer` the replica on `device`, for a task that is granted it.
    pub fn bring_to_device(
        &self,
        device: usize,
        queue: &Queue,
        mut buffer: Buffer<u8>,
        mode: Mode,
    ) -> Result<Pin> {
        let mut residence = lock(&self.residence);
        let blank = residence.blank || !mode.reads();
        if blank {
            queue.zero(&mut buffer)?;
        } else if let Some(near) = residence.direct_source(queue)? {
            queue.copy(near, &mut buffer)?;
        } else {
            self.download(&mut residence)?;
            // SAFETY: no other task writes while this one's claim is granted.
            queue.write(unsafe { &*self.host.bytes }, &mut buffer)?;
        }
        queue.finish()?;
        let pin = Pin::default();
        residence.replicas.push(Replica { device, buffer, pin: pin.clone(), blank });
        self.devices.fetch_or(1 << device, Relaxed);
        Ok(pin)
    }

    /// Pins the replica on `device`, if there is one.
    pub fn pin(&self, device: usize) -> Option<Pin> {
        lock(&self.residence).on(device).map(|replica| replica.pin.clone())
    }

    /// Appends the replica on `device` to a kernel's arguments, if there is one, and says whether it
    /// is all zeros. Unless it is `patient`, it does not wait for a transfer to find out.
    pub fn pass(
        &self,
        device: usize,
        mode: Mode,
        kernel: &mut BoundKernel,
        patient: bool,
    ) -> Result<Option<(Pin, bool)>> {
        let residence: Option<MutexGuard<'_, _>> =
            if patient { Some(lock(&self.residence)) } else { self.residence.try_lock().ok() };
        let Some(mut residence) = residence else { return Ok(None) };
        let Some(replica) = residence.on(device) else { return Ok(None) };
        let (pin, blank) = (replica.pin.clone(), replica.blank);
        pin.store(true, Relaxed);
        if mode.writes() {
            kernel.add_arg(
                DynArg::view_mut(&mut replica.buffer.view_mut(), self.element)?
                    .with_layout(self.layout)?,
            )?;
            replica.blank = false;
            self.keep_only(&mut residence, Some(device));
        } else {
            kernel.add_arg(
                DynArg::view(&replica.buffer.view(), self.element)?.with_layout(self.layout)?,
            )?;
        }
        Ok(Some((pin, blank)))
    }

    /// Submits zeros for the pinned replica on `device`, for a task that is granted it.
    pub fn zero(&self, device: usize, queue: &Queue) -> Result<()> {
        lock(&self.residence).on(device).map_or(Ok(()), |replica| queue.zero(&mut replica.buffer))
    }

    /// Frees the replica on `device` unless it is pinned, and says whether it did.
    pub fn evict(&self, device: usize) -> Result<bool> {
        let mut residence = lock(&self.residence);
        if residence.on(device).is_none_or(|replica| Arc::strong_count(&replica.pin) > 1) {
            return Ok(false);
        }
        self.download(&mut residence)?;
        residence.replicas.retain(|replica| replica.device != device);
        self.devices.fetch_and(!(1 << device), Relaxed);
        Ok(true)
    }

    fn download(&self, residence: &mut Residence) -> Result<()> {
        if !residence.on_host
            && let Some(Replica { device, buffer, .. }) = residence.replicas.first()
        {
            // SAFETY: the contents are not on the host, so its memory is the lock holder's.
            self.keeper.downloads(*device).read(buffer, unsafe { &mut *self.host.bytes })?;
            residence.on_host = true;
        }
        Ok(())
    }

    /// Notes a write on a device, or on the host.
    fn keep_only(&self, residence: &mut Residence, device: Option<usize>) {
        (residence.on_host, residence.blank) = (device.is_none(), false);
        if residence.replicas.iter().any(|replica| Some(replica.device) != device) {
            residence.replicas.retain(|replica| Some(replica.device) == device);
            self.devices.store(device.map_or(0, |device| 1 << device), Relaxed);
        }
    }
}

impl Residence {
    /// A replica that `queue` can copy without a download.
    fn direct_source(&self, queue: &Queue) -> Result<Option<&Buffer<u8>>> {
        for Replica { buffer, .. } in self.replicas.iter().filter(|_| !self.on_host) {
            if queue.device().copies_directly_from(buffer.device())? {
                return Ok(Some(buffer));
            }
        }
        Ok(None)
    }

    fn on(&mut self, device: usize) -> Option<&mut Replica> {
        self.replicas.iter_mut().find(|replica| replica.device == device)
    }
}

impl Drop for Datum {
    fn drop(&mut self) {
        self.keeper.let_go(self.slot);
    }
}

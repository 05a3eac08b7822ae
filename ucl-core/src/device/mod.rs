//! An open device.

mod kept;
mod pool;
mod recent;

use std::fmt;
use std::sync::{Arc, Mutex};

use kept::Kept;
pub use pool::Pool;
pub(crate) use recent::Recent;

use crate::backend::Checking;
use crate::caller::{in_host_function, is_forked, require_free_caller};
use crate::order::{QueueState, Timeline};
use crate::pool::{Pools, Staging};
use crate::trace::Recorder;
use crate::{DeviceInfo, Error, ErrorKind, Result, Settings, backend};

/// A GPU, another coprocessor or the CPU. Clones are the same device.
///
/// Its queues, buffers and programs keep it open. Dropping the last of them waits for the work that
/// is left. No other drop waits, except of memory from [`Device::wrap_buffer`] or [`Device::pin_raw`].
///
/// ```
/// let device = ucl::open_default()?;
/// println!("{device} has {} bytes free", device.free_memory()?);
/// let real = if device.info().fp64 { "double" } else { "float" };
/// println!("its kernels can compute in {real}");
/// assert_eq!(ucl::open(&device.info().id)?, device);
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Arc<DeviceState>);

pub(crate) struct DeviceState {
    pub backend: Arc<dyn backend::Device>,
    pub info: DeviceInfo,
    pub settings: Settings,
    pub timeline: Arc<Timeline>,
    pub pools: Arc<Pools>,
    pub staging: Arc<Staging>,
    pub kept_programs: Kept,
    /// The plans of the backend's library for transforms.
    pub plans: Recent,
    pub default_queue: Mutex<Option<Arc<QueueState>>>,
    pub null_queue: Mutex<Option<Arc<QueueState>>>,
    pub peer_queue: Mutex<Option<Arc<QueueState>>>,
}

/// A [`Device`] that does not keep it open, made by [`Device::downgrade`].
#[derive(Clone, Debug)]
pub struct WeakDevice(std::sync::Weak<DeviceState>);

impl WeakDevice {
    /// The device, if something else has kept it open.
    pub fn upgrade(&self) -> Option<Device> {
        self.0.upgrade().map(Device)
    }
}

impl Device {
    /// Puts the library's checks over a backend's device.
    ///
    /// # Safety
    /// `backend` keeps the promises in the documentation of its traits.
    pub unsafe fn from_backend(backend: Arc<dyn backend::Device>, settings: Settings) -> Self {
        let info = backend.info().clone();
        let recorder = settings.trace.clone().map(|trace| Recorder::new(trace, info.to_string()));
        let timeline = Timeline::new(&info, recorder);
        let threads = settings.thread_count().unwrap_or(1);
        let pools = Arc::new(Pools::new(backend.clone(), timeline.clone(), settings.pooling));
        Self(Arc::new(DeviceState {
            backend,
            info,
            settings,
            staging: Arc::new(Staging::new(pools.clone(), threads)),
            timeline,
            pools,
            kept_programs: Kept::default(),
            plans: Recent::default(),
            default_queue: Mutex::default(),
            null_queue: Mutex::default(),
            peer_queue: Mutex::default(),
        }))
    }

    /// Its name, limits and abilities.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The bytes that are free on it now, not counting what its [`Pool`](crate::Pool) has cached.
    ///
    /// Where the driver does not tell, this is its total less what this process holds.
    pub fn free_memory(&self) -> Result<u64> {
        require_free_caller()?;
        self.0.pools.free_memory().map_err(|error| self.explain(error))
    }

    /// The most threads of the CPU that work for it at once: see [`Settings::threads`].
    pub fn threads(&self) -> usize {
        self.0.settings.thread_count().unwrap_or(1)
    }

    /// Whether it was opened in the checking mode.
    pub fn is_checking(&self) -> bool {
        self.checking() == Checking::All
    }

    /// What every program on it checks.
    pub(crate) fn checking(&self) -> Checking {
        self.0.settings.checking
    }

    /// Waits for the work so far on all its queues.
    pub fn finish(&self) -> Result<()> {
        self.0.timeline.finish_all()
    }

    /// A handle that does not keep it open, for a table of devices that must let them close.
    pub fn downgrade(&self) -> WeakDevice {
        WeakDevice(Arc::downgrade(&self.0))
    }

    pub(crate) fn explain(&self, error: Error) -> Error {
        error.about(self.info())
    }

    /// An error unless the device is `able`.
    pub(crate) fn require(&self, able: bool, ability: &str) -> Result<()> {
        if able {
            Ok(())
        } else {
            Err(Error::new(ErrorKind::Unsupported, format!("{} has no {ability}", self.info())))
        }
    }

    /// An error unless `what`, which belongs to `owner`, can be used here.
    #[inline]
    pub(crate) fn require_same(&self, owner: &Self, what: impl fmt::Display) -> Result<()> {
        if self == owner { Ok(()) } else { Err(self.not_same(owner, &what)) }
    }

    #[cold]
    fn not_same(&self, owner: &Self, what: &dyn fmt::Display) -> Error {
        let apart =
            if owner.info().id == self.info().id { ", which was opened separately" } else { "" };
        Error::invalid(format!(
            "{what} belongs to another device, {}{apart}, not to {}",
            owner.info(),
            self.info()
        ))
    }
}

impl Drop for DeviceState {
    fn drop(&mut self) {
        drop((std::mem::take(&mut self.kept_programs), std::mem::take(&mut self.plans)));
        let queues = [&mut self.default_queue, &mut self.null_queue, &mut self.peer_queue]
            .map(|queue| crate::sync::exclusive(queue).take());
        // These must outlive the work, so they leak if no thread can see it out.
        let parts =
            std::mem::ManuallyDrop::new((self.timeline.clone(), self.staging.clone(), queues));
        let close = move || {
            parts.0.shut_down();
            drop(std::mem::ManuallyDrop::into_inner(parts));
        };
        if is_forked() {
            return;
        }
        if in_host_function() {
            let _ = crate::threads::spawn("ucl-close", close);
        } else {
            close();
        }
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}

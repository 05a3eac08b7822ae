//! Brings a task's data to a device, and evicts other data to make room.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::datum::{Datum, Pin};
use super::launch::{Launch, Loaded};
use crate::flow::threads::invalid;
use crate::{Buffer, ErrorKind, Queue, Result};

/// A pin can also go with a launch that was refused, which sends no signal.
const RECHECK: Duration = Duration::from_millis(2);

/// It alone adds replicas to its device and evicts them.
pub(super) struct Loader {
    device: usize,
    queue: Queue,
    /// Oldest first. One that was used since it was last passed over gets another round.
    residents: VecDeque<Resident>,
    /// The length at which replicas that are gone are swept from the list.
    sweep_at: usize,
    /// Signals that launches have ended.
    unpinned: Receiver<()>,
}

struct Resident {
    datum: Weak<Datum>,
    pin: Weak<AtomicBool>,
}

impl Loader {
    pub fn new(device: usize, queue: Queue, unpinned: Receiver<()>) -> Self {
        Self { device, queue, residents: VecDeque::new(), sweep_at: 0, unpinned }
    }

    pub fn load(&mut self, launch: &Launch) -> Result<Loaded> {
        self.load_beside_residents(launch).or_else(|error| {
            if error.kind() != ErrorKind::OutOfMemory {
                return Err(error);
            }
            // Small buffers share pages, so the task's own may hold far more than their size. A cached
            // block would keep its page too, if it were reused.
            while self.evict_one(&[])? {}
            self.queue.device().pool().trim()?;
            self.load_beside_residents(launch)
                .map_err(|error| error.about("its data does not fit on the device"))
        })
    }

    fn load_beside_residents(&mut self, launch: &Launch) -> Result<Loaded> {
        let device = self.device;
        let mut pins: Vec<_> = launch.data().filter_map(|named| named.datum.pin(device)).collect();
        for named in launch.data().filter(|named| !named.datum.is_on(device)) {
            let buffer = self.allocate(named.datum.size(), &pins)?;
            let pin = named.datum.bring_to_device(device, &self.queue, buffer, named.mode)?;
            self.admit(Resident { datum: Arc::downgrade(&named.datum), pin: Arc::downgrade(&pin) });
            pins.push(pin);
        }
        launch.bind(device, true)?.ok_or_else(|| invalid("its data left the device while pinned"))
    }

    fn allocate(&mut self, bytes: usize, needed: &[Pin]) -> Result<Buffer<u8>> {
        loop {
            // SAFETY: it becomes a replica only once it is filled.
            match unsafe { self.queue.uninit(bytes) } {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                    if !self.evict_one(needed)? {
                        return Err(error);
                    }
                }
                allocated => return allocated,
            }
        }
    }

    fn admit(&mut self, resident: Resident) {
        if self.residents.len() >= self.sweep_at {
            self.residents.retain(|resident| resident.pin.strong_count() > 0);
            self.sweep_at = 2 * self.residents.len() + 64;
        }
        self.residents.push_back(resident);
    }

    /// Frees a replica that is not `needed`, waiting for kernels if they have all of those. It says
    /// whether there was one.
    fn evict_one(&mut self, needed: &[Pin]) -> Result<bool> {
        loop {
            let mut has_others = false;
            for _ in 0..2 * self.residents.len() {
                let Some(resident) = self.residents.pop_front() else { break };
                if resident.pin.strong_count() == 0 {
                    return Ok(true);
                }
                let is_needed = needed.iter().any(|pin| Arc::as_ptr(pin) == resident.pin.as_ptr());
                has_others |= !is_needed;
                let evicted = if is_needed { Ok(false) } else { resident.evict(self.device) };
                if !matches!(evicted, Ok(true)) {
                    self.residents.push_back(resident);
                }
                if evicted? {
                    return Ok(true);
                }
            }
            if !has_others {
                return Ok(false);
            }
            _ = self.unpinned.recv_timeout(RECHECK);
        }
    }
}

impl Resident {
    fn evict(&self, device: usize) -> Result<bool> {
        let was_used = self.pin.upgrade().is_none_or(|pin| pin.swap(false, Relaxed));
        self.datum.upgrade().filter(|_| !was_used).map_or(Ok(false), |datum| datum.evict(device))
    }
}

//! Events to record again, which is quicker than making them. A stream that waits for one goes on
//! waiting for its earlier record.

use std::sync::Mutex;

use ucl_core::Result;
use ucl_core::backend::{Shared, lock};

use crate::driver::Functions;
use crate::sys::CUevent_flags::{CU_EVENT_DEFAULT, CU_EVENT_DISABLE_TIMING};
use crate::sys::{CUevent, CUevent_st};

const MOST_OF_A_KIND: usize = 32;

/// Those without a time, and those with one.
#[derive(Default)]
pub(crate) struct SpareEvents([Mutex<Vec<Shared<CUevent_st>>>; 2]);

impl SpareEvents {
    /// # Safety
    /// Their context is current.
    pub(crate) unsafe fn take(
        &self,
        driver: &Functions,
        timed: bool,
    ) -> Result<Shared<CUevent_st>> {
        let spare = lock(&self.0[usize::from(timed)]).pop();
        let flags = if timed { CU_EVENT_DEFAULT } else { CU_EVENT_DISABLE_TIMING };
        // SAFETY: the caller's promise.
        spare.map_or_else(|| unsafe { get!(driver.cuEventCreate(flags as u32)) }.map(Shared), Ok)
    }

    /// Gives whether there was room.
    pub(crate) fn keep(&self, event: CUevent, timed: bool) -> bool {
        let mut spares = lock(&self.0[usize::from(timed)]);
        let has_room = spares.len() < MOST_OF_A_KIND;
        spares.extend(has_room.then_some(Shared(event)));
        has_room
    }

    /// # Safety
    /// Their context is current.
    pub(crate) unsafe fn destroy(&self, driver: &Functions) -> Result<()> {
        let mut all = self.0.iter().flat_map(|spares| std::mem::take(&mut *lock(spares)));
        // SAFETY: the events are ours; the driver keeps a pending one until it has happened.
        all.try_for_each(|event| unsafe { call!(driver.cuEventDestroy_v2(event.0)) })
    }
}

//! Copies between the memory of two open devices.

use std::sync::{Arc, Mutex, Weak};

use ucl_core::Result;
use ucl_core::backend::{Place, downcast, lock};

use crate::buffer::Buffer;
use crate::context::Context;
use crate::driver::Functions;
use crate::error;
use crate::sys::CUresult::*;
use crate::sys::{CUcontext, CUdevice};

/// The contexts that a device has tried to reach, and whether it does.
#[derive(Default)]
pub(crate) struct Peers(Mutex<Vec<(Weak<Context>, bool)>>);

impl Peers {
    pub(crate) fn reach(&self, own: &Context, other: &Arc<Context>) -> Result<bool> {
        let mut known = lock(&self.0);
        // A card's context ends with its last user, and the access to it with that.
        known.retain(|(context, _)| context.strong_count() > 0);
        if let Some((_, reaches)) = known.iter().find(|it| it.0.as_ptr() == Arc::as_ptr(other)) {
            return Ok(*reaches);
        }
        let cards = [own.facts.device, other.facts.device];
        // SAFETY: our context is current, and the other is alive.
        let reaches = unsafe { open_access(&*own.enter()?, cards, other.raw()) }?;
        known.push((Arc::downgrade(other), reaches));
        Ok(reaches)
    }
}

/// Maps the memory of the second card into the first, if the driver allows. That is never undone,
/// since other libraries share the contexts.
///
/// # Safety
/// The first card's context is current, and `theirs` is the second's.
unsafe fn open_access(
    driver: &Functions,
    [own, other]: [CUdevice; 2],
    theirs: CUcontext,
) -> Result<bool> {
    // SAFETY: the caller's promise.
    let opened = unsafe {
        if own == other || get!(driver.cuDeviceCanAccessPeer(own, other))? == 0 {
            return Ok(own == other);
        }
        call!(driver.cuCtxEnablePeerAccess(theirs, 0))
    };
    let refusals =
        [CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, CUDA_ERROR_TOO_MANY_PEERS, CUDA_ERROR_OUT_OF_MEMORY];
    match opened {
        Err(why) if error::is(&why, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) => Ok(true),
        Err(why) if refusals.iter().any(|&status| error::is(&why, status)) => Ok(false),
        opened => opened.map(|()| true),
    }
}

/// The contexts of a copy's source and target, if two devices own them.
pub(crate) fn contexts(from: Place<'_>, to: Place<'_>) -> Option<[CUcontext; 2]> {
    let (Place::Device { buffer: from, .. }, Place::Device { buffer: to, .. }) = (from, to) else {
        return None;
    };
    let (from, to) = (downcast::<Buffer>(&**from).ok()?, downcast::<Buffer>(&**to).ok()?);
    (!Arc::ptr_eq(&from.context, &to.context)).then(|| [from.context.raw(), to.context.raw()])
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::ffi::{c_int, c_uint};

    use ucl_core::ErrorKind;

    use super::*;
    use crate::driver::Status;

    /// Card 0 reaches the odd ones.
    unsafe extern "C" fn can_access(answer: *mut c_int, own: CUdevice, other: CUdevice) -> Status {
        // SAFETY: the caller passes a place for the result.
        unsafe { answer.write((own == 0 && other % 2 == 1).into()) };
        0
    }

    /// The context's address is the status to give.
    unsafe extern "C" fn enable(context: CUcontext, flags: c_uint) -> Status {
        if flags == 0 { context.addr() as Status } else { 1 }
    }

    #[test]
    fn cards_are_joined_only_where_a_mock_driver_allows() {
        let mut driver = Functions::none();
        driver.cuDeviceCanAccessPeer = Some(can_access);
        driver.cuCtxEnablePeerAccess = Some(enable);
        // SAFETY: the mock follows no context.
        let open = |cards, status| unsafe {
            open_access(&driver, cards, std::ptr::without_provenance_mut(status))
        };
        for (cards, status, reaches) in [
            ([0, 1], 0, true),
            ([0, 1], 704, true),
            ([2, 2], 201, true),
            ([1, 0], 0, false),
            ([0, 2], 0, false),
            ([0, 3], 711, false),
            ([0, 3], 217, false),
        ] {
            assert_eq!(open(cards, status).unwrap(), reaches, "{cards:?}, {status}");
        }
        assert_eq!(open([0, 1], 700).unwrap_err().kind(), ErrorKind::DeviceLost);
    }
}

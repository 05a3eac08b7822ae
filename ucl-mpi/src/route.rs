//! Whether MPI gets device memory or the host's.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ucl::{Device, Error, ErrorKind, Queue, Result, backend};

/// How a [`Cluster`](crate::Cluster)'s messages reach MPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// In device memory, which needs a CUDA-aware MPI unless the device is the host.
    Direct,
    /// Through pinned host memory, which any MPI takes.
    Staged,
}

impl Route {
    /// The one that `UCL_MPI_ROUTE` insists on.
    pub(crate) fn from_environment() -> Result<Option<Self>> {
        let name = variable("UCL_MPI_ROUTE").unwrap_or_default();
        match name.trim().to_lowercase().as_str() {
            "" | "auto" => Ok(None),
            "direct" => Ok(Some(Self::Direct)),
            "staged" => Ok(Some(Self::Staged)),
            _ => {
                let message =
                    format!("UCL_MPI_ROUTE is `{name}`; set it to direct, staged or auto");
                Err(Error::new(ErrorKind::Invalid, message))
            }
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Direct { "direct" } else { "staged" })
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

/// The queue that lends the memory of `device` to MPI, or why MPI may not have it.
pub fn lending_queue(device: &Device) -> Result<Queue> {
    /// `CU_STREAM_LEGACY`.
    const DEFAULT_STREAM: usize = 1;
    let refuse = |why: &str| {
        Error::new(ErrorKind::Unsupported, format!("MPI cannot take the memory of {device}: {why}"))
    };
    match device.info().backend() {
        "host" => device.queue(),
        "cuda" => {
            Evidence::gather().objection().map_or(Ok(()), |why| Err(refuse(why)))?;
            if !is_first_card(&device.info().id)? {
                return Err(refuse(
                    "it has met another GPU, and keeps to one for each process; give the device's name to `ucl_mpi::initialize_for`",
                ));
            }
            // MPI may leave a copy under way on this stream, which no other queue of ours follows.
            // SAFETY: it lasts as long as the context.
            unsafe { device.wrap_queue(DEFAULT_STREAM) }
        }
        _ => Err(refuse("its buffers are not addresses")),
    }
}

/// MPI makes streams and events in the first context that it meets, and frees them only as it ends.
/// So that context is kept for good.
static FIRST: OnceLock<Arc<dyn backend::Device>> = OnceLock::new();

/// Makes this rank's card current on this thread for good, if it is known yet and MPI may want it.
/// Open MPI looks for it as it starts, and at its first message to each rank, whoever sends that.
///
/// A failure to open the card is left for the cluster, which tells all ranks.
pub fn select_card(name: &str) -> Option<()> {
    query()?;
    let is_alone = || ucl::devices_like(name).is_ok_and(|all| all.len() == 1).then_some(0);
    let info = ucl::device_for_rank(name, &[ucl::node_rank().or_else(is_alone)?]).ok()?;
    if info.backend() != "cuda" || !is_first_card(&info.id).ok()? {
        return None;
    }
    // SAFETY: the backend keeps the driver loaded, `cuda.h` declares this so, and the context lasts.
    unsafe {
        let driver = libloading::Library::new("libcuda.so.1").ok()?;
        let select = driver.get::<unsafe extern "C" fn(usize) -> u32>("cuCtxSetCurrent").ok()?;
        (select(FIRST.get()?.handle()?) == 0).then_some(())
    }
}

fn is_first_card(id: &str) -> Result<bool> {
    if FIRST.get().is_none() {
        _ = FIRST.set(ucl::open_backend_device(id)?);
    }
    Ok(FIRST.get().is_some_and(|first| first.info().id == id))
}

/// What this process shows of its MPI's support for CUDA. Trying it out would crash where it has none.
struct Evidence {
    /// What `MPIX_Query_cuda_support` gives, if there is one.
    answer: Option<bool>,
    /// The files that are mapped, where the system tells.
    libraries: String,
    /// The variables `OMPI_MCA_pml` and `UCX_TLS`.
    layers: Option<String>,
    transports: Option<String>,
}

impl Evidence {
    fn gather() -> Self {
        let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
        Self {
            // SAFETY: MPI is running.
            answer: query().map(|ask| unsafe { ask() } == 1),
            libraries: String::from_utf8_lossy(&maps).into_owned(),
            layers: variable("OMPI_MCA_pml"),
            transports: variable("UCX_TLS"),
        }
    }

    fn objection(&self) -> Option<&'static str> {
        // MPI answers for its own build, and not for the UCX to which it hands the messages.
        let may_use_ucx = self.libraries.contains("/libucp.so") && admits(&self.layers, &["ucx"]);
        match self.answer {
            None => Some("it has no MPIX_Query_cuda_support to say that it is CUDA-aware"),
            Some(false) => Some("it says that it is not CUDA-aware, or has that turned off"),
            _ if may_use_ucx && !self.libraries.contains("/libuct_cuda.so") => Some(
                "its UCX has loaded no support for CUDA; mend that, or set OMPI_MCA_pml=ob1 to do \
                 without UCX",
            ),
            _ if may_use_ucx && !admits(&self.transports, &["all", "cuda", "cuda_copy"]) => {
                Some("UCX_TLS leaves out cuda_copy")
            }
            _ => None,
        }
    }
}

/// Whether a list such as `a,b`, or `^a,b` for all others, lets in what goes by these `names`.
fn admits(list: &Option<String>, names: &[&str]) -> bool {
    let Some(list) = list.as_deref().map(str::trim).filter(|it| !it.is_empty()) else {
        return true;
    };
    let is_named = list.trim_start_matches('^').split(',').any(|it| names.contains(&it.trim()));
    is_named != list.starts_with('^')
}

/// The function is an extension, and the program may run with another MPI than it was built with.
fn query() -> Option<unsafe extern "C" fn() -> std::ffi::c_int> {
    #[cfg(unix)]
    // SAFETY: Open MPI and MPICH declare it so, and the program is linked to its MPI.
    return unsafe {
        libloading::os::unix::Library::this().get("MPIX_Query_cuda_support").ok().map(|it| *it)
    };
    #[cfg(not(unix))]
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn device_memory_needs_a_yes_from_mpi_and_from_its_ucx() {
        let (ucx, both) = ("/lib/libucp.so.0", "/lib/libucp.so.0 /lib/ucx/libuct_cuda.so.0");
        for (answer, libraries, layers, transports, objection) in [
            (None, both, "", "", "no MPIX"),
            (Some(false), both, "", "", "not CUDA-aware"),
            (Some(true), "", "", "rc", ""),
            (Some(true), both, "", "", ""),
            (Some(true), ucx, "", "", "its UCX"),
            (Some(true), ucx, "^ob1", "", "its UCX"),
            (Some(true), ucx, "ob1", "", ""),
            (Some(true), ucx, "^cm,ucx", "", ""),
            (Some(true), both, "ucx", "rc,sm", "UCX_TLS"),
            (Some(true), both, "ucx", "^cuda", "UCX_TLS"),
            (Some(true), both, "ucx", "^cuda_ipc", ""),
            (Some(true), both, "ucx", "sm,cuda_copy", ""),
        ] {
            let [layers, transports] = [layers, transports].map(|it| Some(it.to_owned()));
            let found = Evidence { answer, libraries: libraries.into(), layers, transports };
            let found = found.objection().unwrap_or_default();
            assert!(
                found.contains(objection) && found.is_empty() == objection.is_empty(),
                "{found}"
            );
        }
    }
}

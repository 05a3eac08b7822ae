//! How a device is opened.

use crate::backend::{Checking, cores};
use crate::switch::switch;
use crate::trace::trace_from_environment;
use crate::{Cache, Result, Trace};

fn checking_from_environment() -> Result<Checking> {
    if std::env::var("UCL_CHECK").is_ok_and(|value| value.trim().eq_ignore_ascii_case("bounds")) {
        return Ok(Checking::Bounds);
    }
    let is_on = switch("UCL_CHECK").map_err(|error| error.followed_by("or to `bounds`"))?;
    Ok(if is_on == Some(true) { Checking::All } else { Checking::Off })
}

/// The modes of an open device, for `ucl::open_with`.
///
/// ```
/// let settings = ucl::Settings::from_environment()?.checking(true);
/// assert!(ucl::open_with("default", settings)?.is_checking());
/// # Ok::<(), ucl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) checking: Checking,
    pub(crate) pooling: bool,
    pub(crate) direct_copies: bool,
    pub(crate) trace: Option<Trace>,
    pub(crate) cache: Option<Cache>,
    threads: Option<usize>,
}

impl Settings {
    /// No checking, no trace and no cache, whatever the environment says.
    pub fn plain() -> Self {
        Self {
            checking: Checking::Off,
            pooling: true,
            direct_copies: true,
            trace: None,
            cache: None,
            threads: None,
        }
    }

    /// Those of an ordinary open: what `UCL_CHECK`, `UCL_POOL`, `UCL_TRACE`, `UCL_PROFILE`,
    /// `UCL_THREADS`, `UCL_DIRECT` and the cache's variables ask for.
    pub fn from_environment() -> Result<Self> {
        Ok(Self {
            checking: checking_from_environment()?,
            pooling: switch("UCL_POOL")?.unwrap_or(true),
            direct_copies: switch("UCL_DIRECT")?.unwrap_or(true),
            trace: trace_from_environment()?,
            cache: Cache::from_environment()?,
            threads: cores::from_environment()?,
        })
    }

    /// Looks for bugs in kernels: every program is [checked](crate::ProgramBuilder::checked),
    /// uninitialised memory is poisoned, and each launch is waited for and inspected. The host also
    /// finds races, split barriers and reads of unwritten memory.
    #[must_use]
    pub fn checking(mut self, on: bool) -> Self {
        self.checking = if on { Checking::All } else { Checking::Off };
        self
    }

    /// Builds every program as [checked](crate::ProgramBuilder::checked), those of `algo` too. Only
    /// the launches of one that cannot be are waited for. [`checking`](Self::checking) includes this.
    #[must_use]
    pub fn checking_bounds(mut self, on: bool) -> Self {
        if self.checking != Checking::All {
            self.checking = if on { Checking::Bounds } else { Checking::Off };
        }
        self
    }

    /// With `false`, each buffer is a driver's allocation of its exact size, and is freed when it is
    /// dropped. That is slow, but lets tools such as compute-sanitizer see where it ends.
    #[must_use]
    pub fn pooling(mut self, on: bool) -> Self {
        self.pooling = on;
        self
    }

    /// Sets the most threads of the CPU that work at once, from 1 to 4,096: on the host's kernels, on
    /// a large transfer, and on the closures of `flow::Tasks`. The default is the process's share of
    /// the cores.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// The number of [threads](Settings::threads), or an error if it is out of range.
    pub fn thread_count(&self) -> Result<usize> {
        self.threads.map_or_else(|| Ok(cores::share()), cores::require_count)
    }

    /// Records the device's work in `trace`, or nowhere.
    #[must_use]
    pub fn trace(mut self, trace: impl Into<Option<Trace>>) -> Self {
        self.trace = trace.into();
        self
    }

    /// Keeps compiled programs in `cache`, or nowhere.
    #[must_use]
    pub fn cache(mut self, cache: impl Into<Option<Cache>>) -> Self {
        self.cache = cache.into();
        self
    }
}

//! What a case is given.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, mpsc};

use tempfile::TempDir;
use ucl::{
    Cache, Device, DeviceInfo, Error, ErrorKind, Program, Queue, SavedProgram, Settings, Source,
    backend,
};

use crate::environment::{cache_folder, words};
use crate::{Outcome, Stop, Subprocess, process};

/// What the cases of one process have in common.
pub(crate) struct Shared {
    id: String,
    run_folder: PathBuf,
    backend: OnceLock<Arc<dyn backend::Device>>,
}

impl Shared {
    pub(crate) fn new(id: &str, run_folder: &Path) -> Arc<Self> {
        Arc::new(Self { id: id.into(), run_folder: run_folder.into(), backend: OnceLock::new() })
    }
}

/// One case's device, folder and helpers. Each is made when it is first asked for.
pub struct Context {
    queue: OnceLock<Queue>,
    device: OnceLock<Device>,
    folder: OnceLock<TempDir>,
    shared: Arc<Shared>,
    case: String,
    per_device: bool,
    role: Option<String>,
}

impl Context {
    pub(crate) fn new(
        shared: Arc<Shared>,
        case: &str,
        per_device: bool,
        role: Option<String>,
    ) -> Self {
        let (queue, device, folder) = Default::default();
        Self { queue, device, folder, shared, case: case.into(), per_device, role }
    }

    /// The id of the device under test, such as `cuda:0`.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// The device without the library's checks, for wrapping.
    pub fn backend(&self) -> Arc<dyn backend::Device> {
        let open = || ucl::open_backend_device(self.id()).expect("the device opens");
        self.shared.backend.get_or_init(open).clone()
    }

    /// A device that no other case has used, with [`Context::settings`].
    pub fn device(&self) -> &Device {
        self.device.get_or_init(|| self.open(self.settings()))
    }

    /// A queue of [`Context::device`], the same on each call. It is not the default queue.
    pub fn queue(&self) -> &Queue {
        self.queue.get_or_init(|| self.device().queue().expect("the device makes a queue"))
    }

    /// The facts about the device.
    pub fn info(&self) -> &DeviceInfo {
        self.device().info()
    }

    /// The default settings, with the cache that all cases of the run share. With
    /// `UCL_TEST_CHECKED` set, they check bounds, or everything if it is `all`.
    pub fn settings(&self) -> Settings {
        let checked = std::env::var_os("UCL_TEST_CHECKED");
        Settings::plain()
            .checking(checked.as_ref().is_some_and(|level| level == "all"))
            .checking_bounds(checked.is_some())
            .cache(Cache::new(cache_folder(&self.shared.run_folder)))
    }

    /// Opens the device again, apart from [`Context::device`].
    pub fn open(&self, settings: Settings) -> Device {
        // SAFETY: the backend is ucl's own, or was vouched for when it was registered.
        unsafe { Device::from_backend(self.backend(), settings) }
    }

    /// Builds portable text, as [`Context::build_source`] does.
    #[track_caller]
    pub fn build(&self, text: &str) -> Outcome<Program> {
        self.build_source(&Source::from_text(text))
    }

    /// Builds for [`Context::device`]. Where NVRTC is required, it also compiles for a GPU, once
    /// per run.
    #[track_caller]
    pub fn build_source(&self, source: &Source) -> Outcome<Program> {
        if requires_nvrtc() && self.info().backend() != "cuda" {
            let mut hash = DefaultHasher::new();
            format!("{source:?}").hash(&mut hash);
            let mark = self.shared.run_folder.join(format!("nvrtc-{:x}", hash.finish()));
            if std::fs::File::create_new(mark).is_ok() {
                self.compile_for_cuda(source)?;
            }
        }
        Ok(self.device().program(source).build()?)
    }

    /// Compiles for `sm_90` with no GPU. It skips the case if NVRTC is absent and not required.
    #[track_caller]
    pub fn compile_for_cuda(&self, source: &Source) -> Outcome<SavedProgram> {
        #[cfg(feature = "cuda")]
        let compiled = ucl::compile_for_cuda(source, "sm_90");
        #[cfg(not(feature = "cuda"))]
        let compiled =
            Err(Error::new(ErrorKind::Unavailable, format!("{source:?} needs the `cuda` feature")));
        match compiled {
            Err(error) if error.kind() == ErrorKind::Unavailable && !requires_nvrtc() => {
                self.skip(error.to_string())
            }
            compiled => Ok(compiled?),
        }
    }

    /// Ends the case as skipped.
    pub fn skip<T>(&self, reason: impl Into<String>) -> Outcome<T> {
        Err(Stop::Skipped(reason.into()))
    }

    /// Ends the case as skipped unless it `applies`.
    pub fn skip_unless(&self, applies: bool, reason: &str) -> Outcome {
        if applies { Ok(()) } else { self.skip(reason) }
    }

    /// Whether the device belongs to the backend of that name.
    pub fn is_on(&self, backend: &str) -> bool {
        self.id().split(':').next() == Some(backend)
    }

    /// Skips the case on every other backend.
    pub fn only_on(&self, backend: &str) -> Outcome {
        self.skip_unless(self.is_on(backend), &format!("only for {backend}"))
    }

    /// Whether `UCL_TEST_TOOL` names a tool that watches this process.
    pub fn is_under_tool(&self) -> bool {
        process::tool().is_some()
    }

    /// An empty folder that is removed after the case.
    pub fn folder(&self) -> &Path {
        let make = || TempDir::new_in(&self.shared.run_folder).expect("a temporary folder");
        self.folder.get_or_init(make).path()
    }

    /// Writes a file below [`Context::folder`], and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Outcome<PathBuf> {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(self.folder()))?;
        std::fs::write(&path, contents)?;
        Ok(path)
    }

    /// Keeps the later work of `queue` from starting until the result drops.
    pub fn hold(&self, queue: &Queue) -> Outcome<Hold> {
        let (sender, released) = mpsc::channel::<()>();
        queue.call(move || {
            while released.recv().is_ok() {}
            Ok(())
        })?;
        Ok(Hold { _sender: sender })
    }

    /// Runs this case again in a new process, where [`Context::role`] gives `role`.
    pub fn subprocess(&self, role: &str) -> Subprocess {
        // The cases that run once kill their processes, or hide drivers and compilers from them.
        let command = process::command(self.id(), &self.shared.run_folder, self.per_device);
        Subprocess::new(command, &self.case, role)
    }

    /// What [`Context::subprocess`] was given, in the process that it started.
    pub fn role(&self) -> Option<&str> {
        self.role.as_deref()
    }
}

fn requires_nvrtc() -> bool {
    words("UCL_TEST_REQUIRE").iter().any(|word| word == "nvrtc")
}

/// Holds a queue back while it lives.
#[must_use]
pub struct Hold {
    _sender: mpsc::Sender<()>,
}

/// Asserts an error of `kind` whose text has each of `phrases`, and gives it.
#[track_caller]
pub fn assert_fails<T>(result: ucl::Result<T>, kind: ErrorKind, phrases: &[&str]) -> Error {
    let Err(error) = result else { panic!("it succeeded, but {kind:?} {phrases:?} was expected") };
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in: {error}");
    }
    error
}

/// Asserts that two long slices are equal, and names only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if found != expected {
        let index = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
        panic!(
            "element {index} of {} is {:?}, not {:?}",
            found.len(),
            found[index],
            expected[index]
        );
    }
}

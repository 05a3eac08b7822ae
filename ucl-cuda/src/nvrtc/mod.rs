//! Loading and running NVRTC.

mod find;
pub(crate) mod ptxas;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

pub(crate) use find::{Installation, library_folders};
use ucl_core::backend::{Library, load_library, lock};
use ucl_core::{Error, ErrorKind, Result};

type Handle = *mut c_void;
type Text = *const c_char;

/// NVRTC 12.9 says this of every build for a GPU before Turing, and has no flag against it. It is
/// no fault of the source, so it must not fail `-Werror`.
const OLD_GPU: &str = "nvrtc: warning: Architectures prior to";

/// Calls a function of NVRTC's, given as `name(argument => type, ...)`.
macro_rules! nvrtc {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)) {
            Ok(function) => check(stringify!($name), function($($argument),*)),
            Err(_) => Err(Error::new(
                ErrorKind::Unavailable,
                concat!("this NVRTC lacks ", stringify!($name), "; install NVRTC 12 or later"),
            )),
        }
    };
}

fn check(call: &'static str, status: c_int) -> Result<()> {
    let (kind, meaning) = match status {
        0 => return Ok(()),
        1 => (ErrorKind::OutOfMemory, "NVRTC ran out of memory"),
        5 => (ErrorKind::Build, "the compiler refused an option"),
        6 => (ErrorKind::Build, "the program did not compile"),
        7 => (ErrorKind::Unavailable, "NVRTC lacks its nvrtc-builtins library; install it again"),
        _ => (ErrorKind::Build, "NVRTC failed"),
    };
    Err(Error::new(kind, meaning).with_call(call, status.into()))
}

pub(crate) struct Nvrtc {
    pub(crate) version: (u32, u32),
    /// Those that it compiles for: 90 for `sm_90`.
    pub(crate) architectures: Vec<u32>,
    library: Library,
    _builtins: Option<Library>,
}

impl Nvrtc {
    /// Each file is loaded once and stays, as NVRTC does not survive being unloaded.
    pub(crate) fn load(installation: &Installation) -> Result<&'static Self> {
        static LOADED: Mutex<BTreeMap<PathBuf, &'static Nvrtc>> = Mutex::new(BTreeMap::new());
        let path = installation.path();
        let mut loaded = lock(&LOADED);
        if let Some(nvrtc) = loaded.get(path) {
            return Ok(nvrtc);
        }
        let nvrtc = Self::open(installation).map_err(|error| error.about(path.display()))?;
        Ok(loaded.entry(path.to_owned()).or_insert(Box::leak(Box::new(nvrtc))))
    }

    fn open(installation: &Installation) -> Result<Self> {
        // SAFETY: the file is NVRTC by its name or by the user's word. The calls have the types in
        // `nvrtc.h`, and the list has room for every architecture.
        unsafe {
            let library = load_library(installation.path(), "NVRTC cannot be loaded")?;
            let (mut major, mut minor, mut count) = (0, 0, 0);
            nvrtc!(library, nvrtcVersion(&mut major => *mut u32, &mut minor => *mut u32))?;
            nvrtc!(library, nvrtcGetNumSupportedArchs(&mut count => *mut u32))?;
            let mut architectures = vec![0; count as usize];
            nvrtc!(library, nvrtcGetSupportedArchs(architectures.as_mut_ptr() => *mut u32))?;
            // NVRTC asks for this by name alone, which fails outside the loader's folders unless it
            // is loaded already.
            let builtins = Library::new(installation.builtins(major, minor)).ok();
            Ok(Self { version: (major, minor), architectures, library, _builtins: builtins })
        }
    }
}

/// All that a compilation takes.
pub(crate) struct Job<'a> {
    pub(crate) nvrtc: &'static Nvrtc,
    pub(crate) architecture: String,
    pub(crate) flags: Vec<String>,
    pub(crate) source: String,
    /// As (name, text).
    pub(crate) headers: Vec<(&'a str, &'a str)>,
}

pub(crate) struct Output {
    pub(crate) ptx: String,
    /// Empty for a virtual architecture.
    pub(crate) cubin: Vec<u8>,
    /// The symbol of each name expression.
    pub(crate) symbols: Vec<String>,
    pub(crate) log: String,
    /// What ptxas told of resources, if it was asked.
    pub(crate) report: String,
}

impl Job<'_> {
    /// Compiles, and finds the symbols of `expressions`, each the address of a kernel or variable.
    ///
    /// # Safety
    /// The flags do no harm.
    pub(crate) unsafe fn run(&self, expressions: &[String]) -> Result<Output> {
        let architecture = format!("--gpu-architecture={}", self.architecture);
        // The source has no folder, so NVRTC would take a header from the current one. But the
        // headers of these libraries look beside themselves.
        let mut texts = self.headers.iter().map(|header| header.1).chain([&*self.source]);
        let looks_beside = texts
            .any(|it| ["cooperative_groups", "cub/", "mma.h"].iter().any(|name| it.contains(name)));
        let own = [architecture, "--no-source-include".into()];
        let flags = Strings::new(own[..2 - usize::from(looks_beside)].iter().chain(&self.flags))?;
        let expressions = Strings::new(expressions)?;
        let program = Program::new(self)?;
        let (library, handle) = (program.library, program.handle);
        // SAFETY: the calls have the types in `nvrtc.h`, each list has the length given with it,
        // each output gets the room that NVRTC asks for, and the caller vouches for the flags.
        unsafe {
            for &expression in &expressions.pointers {
                nvrtc!(library, nvrtcAddNameExpression(handle => Handle, expression => Text))?;
            }
            let (count, list) = (flags.pointers.len() as c_int, flags.pointers.as_ptr());
            let compiled = nvrtc!(library, nvrtcCompileProgram(handle => Handle, count => c_int, list => *const Text));
            macro_rules! fetch {
                ($size:ident, $get:ident) => {{
                    let mut size = 0;
                    nvrtc!(library, $size(handle => Handle, &mut size => *mut usize))?;
                    let mut bytes = vec![0_u8; size];
                    if size > 0 {
                        nvrtc!(library, $get(handle => Handle, bytes.as_mut_ptr() => *mut u8))?;
                    }
                    bytes
                }};
            }
            let text =
                |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned();
            let log = text(fetch!(nvrtcGetProgramLogSize, nvrtcGetProgramLog));
            let lines = log.split_inclusive('\n').filter(|line| !line.starts_with(OLD_GPU));
            let (log, report) = ptxas::separate(&lines.collect::<String>());
            compiled.map_err(|error| error.with_log(&log))?;
            let symbols = expressions.pointers.iter().map(|&expression| {
                let mut symbol = null();
                nvrtc!(library, nvrtcGetLoweredName(handle => Handle, expression => Text, &mut symbol => *mut Text))?;
                Ok(CStr::from_ptr(symbol).to_string_lossy().into_owned())
            });
            Ok(Output {
                symbols: symbols.collect::<Result<_>>()?,
                ptx: text(fetch!(nvrtcGetPTXSize, nvrtcGetPTX)),
                cubin: fetch!(nvrtcGetCUBINSize, nvrtcGetCUBIN),
                log,
                report,
            })
        }
    }
}

struct Program {
    library: &'static Library,
    handle: Handle,
}

impl Program {
    fn new(job: &Job<'_>) -> Result<Self> {
        let source = Strings::new([&job.source])?;
        let names = Strings::new(job.headers.iter().map(|header| header.0))?;
        let texts = Strings::new(job.headers.iter().map(|header| header.1))?;
        let (library, mut handle) = (&job.nvrtc.library, null_mut());
        // SAFETY: the call has the type in `nvrtc.h`, and copies the strings.
        unsafe {
            nvrtc!(library, nvrtcCreateProgram(
                &mut handle => *mut Handle,
                source.pointers[0] => Text,
                c"<program>".as_ptr() => Text,
                job.headers.len() as c_int => c_int,
                texts.pointers.as_ptr() => *const Text,
                names.pointers.as_ptr() => *const Text
            ))?;
        }
        Ok(Self { library, handle })
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the call has the type in `nvrtc.h`, and the program is ours.
        let _ =
            unsafe { nvrtc!(self.library, nvrtcDestroyProgram(&mut self.handle => *mut Handle)) };
    }
}

/// An array of C strings.
struct Strings {
    pointers: Vec<Text>,
    _owned: Vec<CString>,
}

impl Strings {
    fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let owned = texts.into_iter().map(|text| CString::new(text.as_ref()));
        let owned: Vec<_> = owned.collect::<Result<_, _>>().map_err(|_| {
            Error::new(ErrorKind::Build, "a source, name or flag has a NUL character")
        })?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }
}

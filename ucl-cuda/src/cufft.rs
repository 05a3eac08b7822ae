//! Loading and running cuFFT.

use std::ffi::{c_int, c_longlong};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};

use ucl_core::backend::{
    self, FftProblem, Transform, downcast, driver_functions, load_library, lock, missing_function,
};
use ucl_core::{Error, ErrorKind, Result};

use crate::context::Context;
use crate::info::Facts;
use crate::nvrtc::library_folders;
use crate::sys::CUstream;

type Handle = c_int;
type Lengths = *mut c_longlong;
type Address = usize;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        driver_functions!($($name: Option<unsafe extern "C" fn($($parameter),*) -> c_int>,)*);
    };
}

functions! {
    cufftCreate(*mut Handle);
    cufftDestroy(Handle);
    cufftSetAutoAllocation(Handle, c_int);
    cufftMakePlanMany64(
        Handle, c_int, Lengths, Lengths, c_longlong, c_longlong, Lengths, c_longlong, c_longlong,
        c_int, c_longlong, *mut usize
    );
    cufftSetStream(Handle, CUstream);
    cufftSetWorkArea(Handle, Address);
    cufftXtExec(Handle, Address, Address, c_int);
}

/// Calls a function of cuFFT's, as `cufft!(library.name(arguments))`.
macro_rules! cufft {
    ($library:ident.$name:ident($($argument:expr),* $(,)?)) => {
        match $library.$name {
            Some(function) => check(stringify!($name), function($($argument),*)),
            None => Err(missing_function("cuFFT", stringify!($name))),
        }
    };
}

fn check(call: &'static str, status: c_int) -> Result<()> {
    let (kind, meaning) = match status {
        0 => return Ok(()),
        2 => (ErrorKind::OutOfMemory, "cuFFT ran out of memory"),
        8 | 14 | 16 => (ErrorKind::Unsupported, "cuFFT has no plan for these lengths"),
        17 => (ErrorKind::Unavailable, "cuFFT lacks a library that it needs; install it again"),
        _ => (ErrorKind::Driver, "cuFFT failed"),
    };
    Err(Error::new(kind, meaning).with_call(call, status.into()))
}

/// It is looked for once, and stays loaded.
fn library(facts: &Facts) -> Result<&'static Functions> {
    static FUNCTIONS: OnceLock<Result<Functions>> = OnceLock::new();
    let load = || {
        // CUDA 13 has cuFFT 12, and dropped the GPUs before Turing.
        let cuda = facts.version.0.min(if facts.architecture < 75 { 12 } else { u32::MAX });
        let path = find(std::env::var_os("UCL_CUFFT").map(PathBuf::from), cuda)?;
        let advice = format!("{} cannot be loaded", path.display());
        // SAFETY: the file is cuFFT by its name or by the user's word, with the types in `cufft.h`.
        Ok(unsafe { Functions::find(load_library(&path, &advice)?) })
    };
    FUNCTIONS.get_or_init(load).as_ref().map_err(Error::clone)
}

/// A cuFFT that a driver for `cuda` can run. `chosen` is the user's file or folder.
fn find(chosen: Option<PathBuf>, cuda: u32) -> Result<PathBuf> {
    let name = |major| match cfg!(windows) {
        true => format!("cufft64_{major}.dll"),
        false => format!("libcufft.so.{major}"),
    };
    let within = |folder: PathBuf| {
        (10..cuda).rev().map(|major| folder.join(name(major))).find(|file| file.is_file())
    };
    if let Some(path) = chosen.filter(|path| !path.as_os_str().is_empty()) {
        let found = if path.is_file() { Some(path.clone()) } else { within(path.clone()) };
        return found.and_then(|file| std::path::absolute(file).ok()).ok_or_else(|| {
            let (path, example) = (path.display(), name(cuda - 1));
            let message =
                format!("UCL_CUFFT is {path}, which is neither cuFFT ({example}) nor its folder");
            Error::new(ErrorKind::Invalid, message)
        });
    }
    library_folders("cufft", "cufft").find_map(within).ok_or_else(|| {
        let wheel = if cuda <= 12 { "nvidia-cufft-cu12" } else { "nvidia-cufft" };
        let message = format!(
            "cuFFT was not found; install the CUDA toolkit or run `pip install {wheel}`, or set \
             UCL_CUFFT to its file or folder"
        );
        Error::new(ErrorKind::Unavailable, message)
    })
}

pub(crate) struct Plan {
    library: &'static Functions,
    /// Its stream and work area are set for each run, so runs are submitted one at a time.
    handle: Mutex<Handle>,
    direction: c_int,
    work_bytes: usize,
    context: Arc<Context>,
}

impl Plan {
    pub(crate) fn new(context: &Arc<Context>, problem: FftProblem<'_>) -> Result<Self> {
        let library = library(&context.facts)?;
        if problem.lengths.contains(&1) {
            return Err(Error::new(ErrorKind::Unsupported, "cuFFT is not asked for a length of 1"));
        }
        // `CUFFT_C2C`, `CUFFT_R2C` and `CUFFT_C2R`, and their twins for `double`.
        let kind = match (problem.is_real, problem.is_inverse) {
            (false, _) => 0x29,
            (true, false) => 0x2a,
            (true, true) => 0x2c,
        } + if problem.is_double { 0x40 } else { 0 };
        let mut lengths: Vec<_> = problem.lengths.iter().map(|&len| len as c_longlong).collect();
        let (rank, batch) = (lengths.len() as c_int, problem.batch as c_longlong);
        let (_entered, mut handle) = (context.enter()?, 0);
        // SAFETY: the context is current, and there is a length for each axis. With no embedding, the
        // arrays are dense, and the strides and distances are ignored.
        unsafe {
            cufft!(library.cufftCreate(&raw mut handle))?;
            let mut plan = Self {
                library,
                handle: Mutex::new(handle),
                direction: if problem.is_inverse { 1 } else { -1 },
                work_bytes: 0,
                context: context.clone(),
            };
            cufft!(library.cufftSetAutoAllocation(handle, 0))?;
            let (lengths, dense, work) =
                (lengths.as_mut_ptr(), null_mut(), &raw mut plan.work_bytes);
            cufft!(library.cufftMakePlanMany64(
                handle, rank, lengths, dense, 1, 0, dense, 1, 0, kind, batch, work
            ))?;
            Ok(plan)
        }
    }
}

/// # Safety
/// The transform is fit for `Queue::submit`, and the stream's context is current.
pub(crate) unsafe fn enqueue(transform: &Transform<'_>, stream: CUstream) -> Result<()> {
    let Plan { library, handle, direction, work_bytes, .. } = downcast(&**transform.plan)?;
    let (handle, [from, to, work]) = (lock(handle), transform.addresses());
    // SAFETY: the lock is held, and the caller vouches for the rest.
    unsafe {
        cufft!(library.cufftSetStream(*handle, stream))?;
        if *work_bytes > 0 {
            cufft!(library.cufftSetWorkArea(*handle, work))?;
        }
        cufft!(library.cufftXtExec(*handle, from, to, *direction))
    }
}

impl backend::Fft for Plan {
    fn library(&self) -> &str {
        "cuFFT"
    }

    fn work_bytes(&self) -> usize {
        self.work_bytes
    }

    fn is_bare(&self) -> bool {
        true
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        let (library, handle) = (self.library, *lock(&self.handle));
        // SAFETY: the plan is ours, and no work uses it.
        self.context.free(|_| unsafe { cufft!(library.cufftDestroy(handle)) });
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn override_names_a_file_or_a_folder_with_one_that_suits_the_driver() {
        let root = tempfile::tempdir().unwrap();
        let [old, new] = ["libcufft.so.11", "libcufft.so.12"].map(|name| root.path().join(name));
        let in_root = |cuda| find(Some(root.path().into()), cuda);
        std::fs::write(&new, "").unwrap();
        assert!(in_root(12).unwrap_err().to_string().starts_with("UCL_CUFFT is"));
        std::fs::write(&old, "").unwrap();
        assert_eq!((in_root(12).unwrap(), in_root(13).unwrap()), (old, new.clone()));
        assert_eq!(find(Some(new.clone()), 12).unwrap(), new);
    }
}

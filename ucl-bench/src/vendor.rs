//! CUB, cuFFT and cuRAND as subjects. nvcc builds a file of `kernels/vendor`, which is then loaded. Its
//! calls run in the device's own context, on the bare driver's memory.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use libloading::Library;

use crate::bare::Argument;

/// It stays loaded, since CUDA's runtime cleans up when the process ends.
#[derive(Clone, Copy)]
pub struct Vendor(&'static Library);

impl Vendor {
    /// Builds `source` with more `flags`, such as `-lcurand`. There is none off CUDA or without nvcc.
    pub fn build(device: &ucl::Device, source: &str, flags: &[&str]) -> Result<Option<Self>> {
        if device.info().backend() != "cuda" {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("entry.h"), include_str!("../kernels/vendor/entry.h"))?;
        std::fs::write(folder.path().join("vendor.cu"), source)?;
        let toolkit =
            PathBuf::from(std::env::var_os("CUDA_HOME").unwrap_or("/usr/local/cuda".into()));
        let nvcc = Some(toolkit.join("bin/nvcc")).filter(|it| it.exists()).unwrap_or("nvcc".into());
        let built = Command::new(nvcc)
            .current_dir(&folder)
            .args(["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC"])
            .arg(format!("-Xlinker=-rpath={}", toolkit.join("lib64").display()))
            .args(["-o", "vendor.so", "vendor.cu"])
            .args(flags)
            .output();
        if built.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            eprintln!("NVIDIA's library has no row: nvcc is neither in CUDA_HOME nor on the path");
            return Ok(None);
        }
        let built = built?;
        ensure!(built.status.success(), "nvcc failed: {}", String::from_utf8_lossy(&built.stderr));
        // SAFETY: loading it only registers its kernels.
        let library = unsafe { Library::new(folder.path().join("vendor.so"))? };
        Ok(Some(Self(Box::leak(Box::new(library)))))
    }

    /// Runs the source's `ENTRY(name)` so many times, and waits.
    ///
    /// # Safety
    /// The arguments are those that it takes.
    pub unsafe fn run(self, name: &str, calls: usize, arguments: &[Argument]) -> Result<()> {
        let words: Vec<u64> = arguments.iter().map(|argument| argument.word().0).collect();
        // SAFETY: `entry.h` gives each entry this type, and the caller vouches for the arguments.
        let status = unsafe {
            self.0.get::<unsafe extern "C" fn(usize, *const u64) -> i32>(name)?(
                calls,
                words.as_ptr(),
            )
        };
        ensure!(status == 0, "`{name}` failed with status {status}");
        Ok(())
    }
}

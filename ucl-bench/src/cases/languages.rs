//! A launch from each language over libucl, beside Rust's. `ucl-c/bench` has their modules.

use std::ffi::{CString, c_char};
use std::path::Path;

use anyhow::{Context, Result};
use libloading::Library;

use super::bump::{ITEMS, Ours, SOURCE, verify};
use super::{Bench, Inapplicable};
use crate::measure::{Row, Work};

const QUEUED: usize = 1000;

struct Module {
    language: &'static str,
    library: Library,
    runs: usize,
}

impl Module {
    fn open(language: &'static str, path: &Path, device: &str) -> Result<Self> {
        let (device, source) = (CString::new(device)?, CString::new(SOURCE.opencl)?);
        // SAFETY: the user names the module, whose functions are those of `ucl-c/bench/launch.c`.
        unsafe {
            let library = Library::new(path)?;
            let open =
                library.get::<unsafe extern "C" fn(*const c_char, *const c_char)>("bench_open")?;
            open(device.as_ptr(), source.as_ptr());
            Ok(Self { language, library, runs: 0 })
        }
    }

    fn close(self) -> Result<()> {
        let mut y = [0; ITEMS];
        // SAFETY: as in `open`.
        unsafe {
            self.library.get::<unsafe extern "C" fn(*mut u32)>("bench_close")?(y.as_mut_ptr())
        };
        verify(self.language, &y, self.runs)
    }
}

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let folder = std::env::var_os("UCL_BENCH_MODULES")
        .ok_or(Inapplicable("UCL_BENCH_MODULES names no folder of modules from ucl-c/bench"))?;
    let mut modules = Vec::new();
    for entry in std::fs::read_dir(&folder).context("UCL_BENCH_MODULES")? {
        let (name, path) =
            entry.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path()))?;
        if let Some(language) = name.strip_prefix("launch_").and_then(|it| it.strip_suffix(".so")) {
            modules.push(Module::open(language.to_owned().leak(), &path, &bench.device.info().id)?);
        }
    }
    modules.sort_by_key(|module| module.language);
    let (mut ours, mut comparison) =
        (Ours::new(bench)?, bench.compare("languages", Work::Quick(QUEUED)));
    comparison.subject("ucl", || ours.launch(QUEUED).and_then(|()| ours.finish()));
    for Module { language, library, runs } in &mut modules {
        // SAFETY: as in `open`.
        let launch = *unsafe { library.get::<unsafe extern "C" fn(usize)>("bench_launch")? };
        comparison.subject(language, move || {
            // SAFETY: the module is open until the comparison ends.
            unsafe { launch(QUEUED) };
            *runs += QUEUED;
            Ok(())
        });
    }
    let rows = comparison.run()?;
    modules.into_iter().try_for_each(Module::close)?;
    ours.verify().map(|()| rows)
}

//! From a recipe to a program on a device: read, key, look up, compile.

use std::sync::Arc;
use std::time::Instant;

use super::Program;
use crate::backend::{self, Binary, Foreign};
use crate::caller::require_free_caller;
use crate::compile::{Job, Recipe};
use crate::{Device, Result};

struct Loaded {
    program: Arc<dyn backend::Program>,
    binary: Binary,
    reused: bool,
}

pub(super) fn build(device: &Device, whole: Recipe) -> Result<Program> {
    require_free_caller()?;
    let (began, backend) = (Instant::now(), device.info().backend());
    let name = whole.name_on(backend);
    let built = Job::new(backend, device.0.backend.compiler(), whole).and_then(|mut job| {
        job.check(device.checking());
        let Loaded { program, binary, reused } = reuse_or_compile(device, &mut job)?;
        Program::new(device, job.finish(binary, reused), program)
    });
    let program =
        built.map_err(|error| error.about(format!("cannot build {name} for {device}")))?;
    if let Some(trace) = &device.0.settings.trace {
        trace.add_build(&device.to_string(), &name, began);
    }
    Ok(program)
}

fn reuse_or_compile(device: &Device, job: &mut Job<'_>) -> Result<Loaded> {
    if let Some(text) = job.ptx()? {
        // SAFETY: the driver checks PTX as it compiles it.
        let (program, binary) = unsafe { device.0.backend.load_foreign(Foreign::Ptx(text)) }?;
        return Ok(Loaded { program, binary, reused: false });
    }
    let load = |binary, reused| {
        // SAFETY: it comes from this backend's compiler, directly or checksummed from a private folder.
        unsafe { device.0.backend.load(&binary) }.map(|program| Loaded { program, binary, reused })
    };
    let Some(cache) = &device.0.settings.cache else { return load(job.compile()?, false) };
    job.read()?;
    let Some(entry) = job.key(device.info())?.and_then(|key| cache.entry(key)) else {
        return load(job.compile()?, false);
    };
    entry.reuse_or(
        |binary| load(binary, true).ok(),
        || {
            let binary = job.compile()?;
            if job.has_all_files() {
                entry.write(&binary);
            }
            load(binary, false)
        },
    )
}

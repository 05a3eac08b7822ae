//! The time from a small source to its first result. Some drivers compile at the first launch.

use anyhow::{Result, ensure};
use ucl::Shape;

use super::{Bench, check};
use crate::bare::{self, Argument, Source, salt};
use crate::measure::{Row, Work};

const ITEMS: usize = 64;
const OPENCL: &str = include_str!("../../kernels/build.cl");
const CUDA: &str = include_str!("../../kernels/build.cu");

fn salted(text: &str, salt: u32) -> String {
    text.replace("SALT", &format!("{salt}u"))
}

/// Runs `with` on a source that is particular to `salt`, and checks what it gives.
fn with_source(
    subject: &str,
    salt: u32,
    with: impl FnOnce(&Source<'_>) -> Result<Vec<u32>>,
) -> Result<()> {
    let [opencl, cuda] = &[OPENCL, CUDA].map(|text| salted(text, salt));
    let result = with(&Source { name: "stamp", opencl, cuda, host: None })?;
    check(subject, &result, ITEMS, |index| salt.wrapping_add(index as u32))
}

/// Builds with the library, each time with the salt that `salt` gives.
fn ours(bench: &Bench, salt: impl Fn() -> u32) -> Result<impl FnMut() -> Result<()>> {
    let mut y = bench.queue.zeros::<u32>(ITEMS)?;
    // Like the bare driver's, these are not unloaded while the clock runs.
    let mut kernels = Vec::new();
    Ok(move || {
        with_source("ucl", salt(), |source| {
            let (kernel, shape) = (bench.kernel(source)?, Shape::covering(ITEMS).block(ITEMS));
            // SAFETY: the kernel stays below its last argument, the length of the buffer.
            unsafe { bench.queue.launch(&kernel, shape, (&mut y, ITEMS as u32)) }?;
            kernels.push(kernel);
            Ok(bench.queue.download(&y)?)
        })
    })
}

/// A source that no cache has seen, with the compiler already loaded.
pub fn cold(bench: &Bench) -> Result<Vec<Row>> {
    let mut comparison = bench.compare("build_cold", Work::Slow);
    comparison.subject("ucl", ours(bench, salt)?);
    for (subject, device) in bench.compiling_drivers()? {
        let bare = bare::open(&device)?;
        let y = bare.allocate(4 * ITEMS)?;
        comparison.subject(subject, move || {
            with_source(subject, salt(), |source| {
                let arguments = [Argument::Memory(y), Argument::U32(ITEMS as u32)];
                let launch = bare.prepare(source, [1, 1], [ITEMS, 1], &arguments)?;
                // SAFETY: the kernel stays below its last argument, the length of the buffer.
                unsafe { bare.launch(0, &launch).and_then(|()| bare.read(y, ITEMS)) }
            })
        });
    }
    comparison.run()
}

/// A source that is in the library's cache.
pub fn warm(bench: &Bench) -> Result<Vec<Row>> {
    let (mut comparison, same) = (bench.compare("build_warm", Work::Slow), salt());
    comparison.subject("ucl", ours(bench, move || same)?);
    let rows = comparison.run()?;
    let again = bench.device.program_from_text(salted(OPENCL, same)).build()?;
    ensure!(again.was_reused(), "the build did not come from the cache");
    Ok(rows)
}

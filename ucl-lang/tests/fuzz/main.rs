//! Seeded property tests of the front end. `ucl_harness::property` says how to run them for longer.

mod compiler;
mod cuda;
mod expressions;
mod includes;
mod macros;
mod signatures;
mod source;

use ucl_harness::property;
use ucl_lang::{Dialect, Error, Options, Sources, Target, Translation};

#[global_allocator]
static HEAP: property::Heap = property::bounded_heap();

const DIALECTS: [Dialect; 3] = [Dialect::OpenCl, Dialect::Cuda, Dialect::Host];

fn one_file(text: impl AsRef<[u8]>) -> Sources {
    let mut sources = Sources::default();
    sources.roots.push("k.cl".into());
    sources.embedded.insert("k.cl".into(), text.as_ref().into());
    sources
}

fn translate(text: impl AsRef<[u8]>, dialect: Dialect) -> Result<Translation, Error> {
    ucl_lang::translate(&one_file(text), &Options::default(), &Target::new(dialect))
}

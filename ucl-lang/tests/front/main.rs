//! The front end on its own, with no compiler. ucl-test runs what it writes on every backend.

mod bundle;
mod constants;
mod cuda_c;
mod files;
mod foreign;
mod guards;
mod inventory;
mod limits;
mod options;
mod overloads;
mod preludes;
mod preprocessor;
mod refusals;
mod returns;
mod samples;
mod signatures;
mod warnings;

use ucl_lang::{Dialect, Error, Options, Sources, Target, Translation};

const DIALECTS: [Dialect; 3] = [Dialect::OpenCl, Dialect::Cuda, Dialect::Host];

/// Embedded files as (name, text), of which the first is the root.
fn sources(files: &[(&str, &str)]) -> Sources {
    let mut sources = Sources::default();
    sources.roots.push(files[0].0.into());
    sources.embedded.extend(files.iter().map(|(name, text)| (name.into(), text.as_bytes().into())));
    sources
}

fn translate_for(sources: &Sources, dialect: Dialect) -> Result<Translation, Error> {
    ucl_lang::translate(sources, &Options::default(), &Target::new(dialect))
}

fn translate_sources(sources: &Sources) -> Result<Translation, Error> {
    translate_for(sources, Dialect::OpenCl)
}

fn translate(text: &str, dialect: Dialect) -> Result<Translation, Error> {
    translate_for(&sources(&[("k.cl", text)]), dialect)
}

/// The user's part of OpenCL code, with no white space and no directives.
fn squeezed(translation: &Translation) -> String {
    let lines = translation.code.lines().skip_while(|line| !line.starts_with("#line"));
    lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, parts: &[&str]) {
    let Err(error) = result else { panic!("accepted, but expected an error with {parts:?}") };
    for part in parts {
        assert!(error.message.contains(part), "`{part}` is not in: {error}");
    }
}

//! The front end's steps in order: preprocess, parse and check, run the passes, emit.

use bumpalo::Bump;

use crate::check::Checker;
use crate::finder::Finder;
use crate::report::Report;
use crate::tree::Fusing;
use crate::{Error, Options, Sources, Target, Translation};
use crate::{cuda, emit, kernels, limits, parse, passes, preprocess, with_stack};

/// Reads portable source, checks it, and rewrites it for the compiler of `target`.
///
/// ```
/// use ucl_lang::{Dialect, Options, Sources, Target};
///
/// let mut sources = Sources::default();
/// let text = "typedef float real; kernel void clear(global real *x) { x[get_global_id(0)] = 0; }";
/// sources.embedded.insert("clear.cl".into(), text.into());
/// sources.roots.push("clear.cl".into());
/// let translation = ucl_lang::translate(&sources, &Options::default(), &Target::new(Dialect::Cuda))?;
/// assert_eq!(translation.kernels[0].to_string(), "clear(__global float *x)");
/// # Ok::<(), ucl_lang::Error>(())
/// ```
pub fn translate(
    sources: &Sources,
    options: &Options,
    target: &Target,
) -> Result<Translation, Error> {
    translate_either(sources, options, target, false)
}

/// The same for CUDA C++ whose device code is C. Its host code is left out.
pub fn translate_cuda(
    sources: &Sources,
    options: &Options,
    target: &Target,
) -> Result<Translation, Error> {
    translate_either(sources, options, target, true)
}

fn translate_either(
    sources: &Sources,
    options: &Options,
    target: &Target,
    is_cuda: bool,
) -> Result<Translation, Error> {
    options.check()?;
    with_stack(limits::STACK_BYTES, || {
        let mut report = Report::new(options);
        run(sources, options, target, is_cuda, &mut report)
            .map_err(|error| report.after_warnings(error))
    })?
}

fn run(
    sources: &Sources,
    options: &Options,
    target: &Target,
    is_cuda: bool,
    report: &mut Report,
) -> Result<Translation, Error> {
    let arena = Bump::new();
    let read = if is_cuda { cuda::device_tokens } else { preprocess::preprocess };
    let (tokens, Finder { files, includes, .. }) = read(&arena, sources, options, target, report)?;
    let mut module = parse::parse(&tokens, Checker::new(&arena, options, target, report))?;
    let checks = passes::run(&mut module, options, target, report)?;
    Ok(Translation {
        kernels: kernels::signatures(&module, target.dialect, report)?,
        needs: module.kernels().map(|kernel| kernels::needs(&module, kernel)).collect(),
        variables: kernels::variables(&module, report)?,
        code: emit::emit(&module, options, target, report)?,
        may_fuse: module.fusing == Fusing::Free,
        checks,
        files,
        includes,
        log: std::mem::take(&mut report.log),
    })
}

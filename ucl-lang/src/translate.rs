//! The front end's steps in order: preprocess, parse and check, run the passes, emit.

use std::collections::BTreeMap;

use bumpalo::Bump;

use crate::check::Checker;
use crate::finder::Finder;
use crate::lex::Token;
use crate::report::Report;
use crate::tree::{Fusing, Module};
use crate::{Dialect, Error, Options, Sources, Target, Translation};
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
    let translation = if is_cuda {
        read_kernels(&arena, &tokens, options, target, report)?
    } else {
        let module = parse::parse(&tokens, Checker::new(&arena, options, target, report))?;
        rewrite(module, options, target, report)?
    };
    Ok(Translation { files, includes, log: std::mem::take(&mut report.log), ..translation })
}

/// Translates CUDA's kernels, and leaves out those that it has to refuse, unless that is all of them.
/// The host's C++ compiler then gets those, and with them the variables and all kernels that use one.
fn read_kernels<'a>(
    arena: &'a Bump,
    tokens: &[Token<'a>],
    options: &'a Options,
    target: &'a Target,
    report: &mut Report,
) -> Result<Translation, Error> {
    let (pieces, warnings) = (cuda::pieces(arena, tokens, report)?, report.log.len());
    let mut attempt = |kernels: &[&cuda::Piece<'a>]| {
        report.log.truncate(warnings);
        let check = Checker::new(arena, options, target, report);
        rewrite(parse::parse_cuda(&pieces, kernels, check)?, options, target, report)
    };
    let mut kernels = Vec::from_iter(pieces.iter().filter(|piece| piece.is_kernel));
    // The host gains only speed by that.
    let is_host = target.dialect == Dialect::Host;
    let budget = limits::REREAD_TOKENS / if is_host { 16 } else { 1 };
    let may_leave_out = (2..=budget / tokens.len()).contains(&kernels.len());
    let first = match attempt(&kernels) {
        Err(error) if may_leave_out => error,
        outcome => return outcome,
    };
    let mut refused = BTreeMap::new();
    kernels.retain(|kernel| match attempt(&[kernel]) {
        Ok(alone) => !is_host || alone.kernels.iter().all(|it| it.variables.is_empty()),
        Err(error) => {
            refused.insert(kernel.full_name(), error.message);
            false
        }
    });
    if kernels.is_empty() || refused.is_empty() && is_host {
        return Err(first);
    }
    let translation = Translation { refused, ..attempt(&kernels)? };
    if is_host {
        return Ok(Translation { variables: Vec::new(), ..translation });
    }
    for (name, why) in &translation.refused {
        report.log +=
            &format!("{}; kernel `{name}` is left out\n", why.replacen(": error: ", ": note: ", 1));
    }
    Ok(translation)
}

fn rewrite(
    mut module: Module<'_>,
    options: &Options,
    target: &Target,
    report: &mut Report,
) -> Result<Translation, Error> {
    let checks = passes::run(&mut module, options, target, report)?;
    Ok(Translation {
        kernels: kernels::signatures(&module, target.dialect, report)?,
        needs: module.kernels().map(|kernel| kernels::needs(&module, kernel)).collect(),
        variables: kernels::variables(&module, report)?,
        code: emit::emit(&module, options, target, report)?,
        may_fuse: module.fusing == Fusing::Free,
        checks,
        ..Translation::default()
    })
}

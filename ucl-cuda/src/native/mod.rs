//! Compiling CUDA C++, and learning the types of its kernels and variables.
//!
//! The first compilation makes the code, whose PTX lists the kernels and the variables that they use.
//! A second asks for their types, and a third, only if some are structs, for their fields.

#[cfg(test)]
mod fuzz;
mod headers;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use ucl_core::backend::Bundle;
use ucl_core::backend::probe::scan::Definitions;
use ucl_core::backend::probe::{fields, types};
use ucl_core::{DataType, Detail, Error, ErrorKind, Parameter, ParameterKind, Result, Signature};

use crate::nvrtc::{Job, Output};
use crate::{ptx, symbol};

/// # Safety
/// The job's flags do no harm.
pub(crate) unsafe fn compile<'a>(
    mut job: Job<'a>,
    bundle: &'a Bundle,
    include_dirs: &[PathBuf],
    instances: &[String],
) -> Result<(Output, Vec<Signature>, Vec<Parameter>)> {
    job.source.clone_from(&bundle.code);
    job.headers = bundle.headers.iter().map(|(name, text)| (&**name, &**text)).collect();
    let own = |name| bundle.headers.iter().any(|header| header.0 == name);
    job.headers.extend(headers::standard().filter(|header| !own(header.0)));
    job.flags
        .extend(include_dirs.iter().map(|folder| format!("--include-path={}", folder.display())));

    // SAFETY: the caller vouches for the flags.
    let mut output = unsafe { job.run(instances) }
        .map_err(|error| blame_character(blame_instances(error, instances), bundle))?;
    let mut kernels = ptx::signatures(&output.ptx);
    ptx::note_variables(&output.ptx, &mut kernels);
    let definitions = Definitions::scan(texts(bundle));
    let kernel_count = kernels.len();
    kernels.extend(variables_as_kernels(&kernels));

    job.source.insert_str(0, types::PROBES);
    job.architecture = job.architecture.replace("sm_", "compute_");
    // SAFETY: as above.
    unsafe { add_types(&job, kernels.iter_mut().collect(), &definitions) };
    // SAFETY: as above.
    if !unsafe { add_fields(job, &mut kernels, bundle, &definitions) } {
        output.log += "note: ucl cannot find the fields of these kernels' structs, and compares only their sizes\n";
    }
    let variables = kernels.split_off(kernel_count).into_iter().filter_map(|mut it| {
        let mut variable = it.parameters.pop().filter(|_| it.detail == Detail::Types)?;
        variable.name = Some(it.name);
        Some(variable)
    });
    let variables = variables.collect();
    for kernel in &mut kernels {
        definitions.name_parameters(kernel);
    }
    name_instances(&mut kernels, instances, &output.symbols)?;
    Ok((output, kernels, variables))
}

/// For each variable that can be named, a stand-in that has no symbol and takes a pointer to it.
fn variables_as_kernels(kernels: &[Signature]) -> Vec<Signature> {
    let is_plain = |it: &str| it.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_users = |it: &str| !it.starts_with("__") && !it.starts_with("_INTERNAL_");
    let names: BTreeSet<_> = kernels.iter().flat_map(|kernel| kernel.variables.keys()).collect();
    let names =
        names.into_iter().filter(|it| it.split("::").all(|it| is_plain(it) && is_users(it)));
    let pointer = Parameter::new(ParameterKind::Global, DataType::Unknown, "");
    let stand_in = |name| {
        let mut signature = Signature::new(name, vec![pointer.clone()], Detail::Sizes);
        signature.symbol.clear();
        signature
    };
    names.map(stand_in).collect()
}

/// A kernel whose type cannot be named, such as one that takes a lambda, keeps what PTX tells.
///
/// # Safety
/// The job's flags do no harm.
unsafe fn add_types(job: &Job<'_>, mut kernels: Vec<&mut Signature>, definitions: &Definitions) {
    if kernels.is_empty() {
        return;
    }
    let probes_of = |kernel: &Signature| types::probes(&kernel_type(kernel, definitions));
    let probes: Vec<_> = kernels.iter().flat_map(|kernel| probes_of(kernel)).collect();
    // SAFETY: the caller vouches for the flags.
    match unsafe { job.run(&probes) } {
        Ok(output) => {
            for (kernel, symbols) in kernels.iter_mut().zip(output.symbols.chunks_exact(2)) {
                let typed = types::parameters(&symbols[0], &symbols[1]);
                if let Some(typed) = typed.filter(|typed| typed.len() == kernel.parameters.len()) {
                    (kernel.parameters, kernel.detail) = (typed, Detail::Types);
                }
            }
        }
        Err(error) if kernels.len() > 1 => {
            // The log quotes the probes that failed. Halving finds them too, but with up to two
            // compilations for each.
            let lines = error.log().unwrap_or_default().lines();
            let failed: HashSet<_> = lines
                .filter_map(|line| line.split_once("nv_mangled_name "))
                .map(|it| it.1)
                .collect();
            let count = kernels.len();
            kernels.retain(|kernel| !probes_of(kernel).iter().any(|it| failed.contains(&**it)));
            let second = kernels.split_off(if kernels.len() < count { 0 } else { count / 2 });
            // SAFETY: as above.
            [kernels, second]
                .into_iter()
                .for_each(|half| unsafe { add_types(job, half, definitions) });
        }
        Err(_) => {}
    }
}

/// Says whether the compiler answered. A struct with no field that can be probed stays opaque.
///
/// # Safety
/// The job's flags do no harm.
unsafe fn add_fields(
    mut job: Job<'_>,
    kernels: &mut [Signature],
    bundle: &Bundle,
    definitions: &Definitions,
) -> bool {
    let takes_struct =
        |kernel: &&mut Signature| kernel.parameters.iter().any(|it| it.layout.is_some());
    let kernels: Vec<_> = kernels.iter_mut().filter(takes_struct).collect();
    if kernels.is_empty() {
        return true;
    }
    let names = fields::Names::scan(texts(bundle));
    job.source.insert_str(types::PROBES.len(), &names.probes());
    let probes: Vec<_> =
        kernels.iter().map(|it| fields::probe(&kernel_type(it, definitions))).collect();
    // SAFETY: the caller vouches for the flags.
    let Ok(output) = (unsafe { job.run(&probes) }) else { return false };
    let answers = kernels.into_iter().zip(&output.symbols);
    answers.filter_map(|(kernel, symbol)| names.describe(kernel, symbol)).count() == probes.len()
}

/// C++ for a kernel's `ucl_kernel`, valid at the end of its source.
fn kernel_type(kernel: &Signature, definitions: &Definitions) -> String {
    let symbol = &kernel.symbol;
    if symbol.is_empty() {
        return format!("ucl_variable<decltype(::{})>", kernel.name);
    }
    match symbol::demangle(symbol, false).zip(symbol::demangle(symbol, true)) {
        Some((name, _)) if name == kernel.name && name.ends_with('>') => {
            format!("ucl_kernel<decltype({name})>")
        }
        // The name may have overloads, but the symbol spells the parameters.
        Some((name, whole)) => format!("ucl_kernel<void{}>", whole.trim_start_matches(&name)),
        None => format!("decltype(ucl_pick({}{symbol}))", definitions.namespace_of(symbol)),
    }
}

/// An instance goes by the name that the user gave, however the compiler would spell it.
fn name_instances(
    kernels: &mut Vec<Signature>,
    instances: &[String],
    symbols: &[String],
) -> Result<()> {
    let mut named = Vec::<Signature>::new();
    for (instance, symbol) in instances.iter().zip(symbols) {
        let kernel = kernels.iter().find(|kernel| kernel.symbol == *symbol);
        let mut kernel = kernel.cloned().ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("`{instance}` is not a kernel"))
        })?;
        kernel.name.clone_from(instance);
        named.extend(named.iter().all(|other| other.name != *instance).then_some(kernel));
    }
    kernels.retain(|kernel| !symbols.contains(&kernel.symbol));
    kernels.append(&mut named);
    Ok(())
}

fn texts(bundle: &Bundle) -> impl Iterator<Item = &str> {
    let headers = bundle.headers.iter().map(|header| &header.1);
    [&bundle.code].into_iter().chain(headers).map(String::as_str)
}

/// NVRTC does not name a character that it cannot read, and a no-break space looks like any other.
fn blame_character(error: Error, bundle: &Bundle) -> Error {
    let after = error.log().and_then(|log| log.split_once(": error: unrecognized token\n"));
    let Some((_, after)) = after else { return error };
    let quoted = after.lines().next().unwrap_or_default().chars();
    // NVRTC 12.0 does not quote the line.
    let spaces = texts(bundle).flat_map(str::chars).filter(|c| c.is_whitespace());
    match quoted.chain(spaces).find(|c| !c.is_ascii()) {
        Some(c) => error.about(format!("the source has `{c}` (U+{:04X})", u32::from(c))),
        None => error,
    }
}

/// If the only errors are that instances name nothing, the source is fine and the names are wrong.
fn blame_instances(error: Error, instances: &[String]) -> Error {
    let log = error.log().unwrap_or_default();
    let mut errors = log.lines().filter(|line| line.contains("): error")).peekable();
    let unknown = ["is undefined", "is not a template", "has no member"];
    let absent = errors.peek().is_some_and(|line| unknown.iter().any(|words| line.contains(words)));
    if !(absent && errors.all(|line| line.starts_with("__nv_name_map"))) {
        return error;
    }
    let message = format!("the source has no kernel template for `{}`", instances.join("` or `"));
    Error::new(ErrorKind::NotFound, message).with_log(log)
}

//! Describing a program step by step.

use std::ffi::c_char;
use std::sync::Mutex;

use ucl::tune::Winners;
use ucl::{Language, Result, Source};

use crate::crossing::{self, give, path_at, string, text};
use crate::device::ucl_device;
use crate::exclusive::lock;
use crate::handle::{Kind, Object, get, make};
use crate::status::{call, invalid, ucl_status};
use crate::types::{type_of, ucl_type};

/// Sources and options for ucl_program_build, tied to no device. Files are read by the build.
///
/// The first source sets the language. A .ptx file is PTX. A .cu file is CUDA C++, unless it says
/// `__kernel`. Anything else is portable, unless NV_KERNEL is defined.
pub struct ucl_source(Mutex<Source>);

impl Object for ucl_source {
    const KIND: Kind = Kind::Source;
}

/// A flag of ucl_source_set_flags: no contraction, and correctly rounded division and square roots.
pub const UCL_BUILD_STRICT_MATH: u32 = 1;
/// No optimisation, and debug information.
pub const UCL_BUILD_DEBUG: u32 = 2;
/// Each access is compared with its bounds. A bad one does not happen, and the next wait gives
/// UCL_ERROR_CHECK with the line, the work-item and the index.
pub const UCL_BUILD_CHECKED: u32 = 4;

/// A language: OpenCL C, or Geryon's dialect of it. It runs on every backend.
pub const UCL_LANGUAGE_PORTABLE: u32 = 1;
/// CUDA C++.
pub const UCL_LANGUAGE_CUDA: u32 = 2;
/// PTX.
pub const UCL_LANGUAGE_PTX: u32 = 3;

/// The source as it is now.
pub(crate) unsafe fn source_of(source: *mut ucl_source) -> Result<Source> {
    Ok(lock(&get(source)?.0).clone())
}

/// The body of a function that changes a source, unless it fails.
unsafe fn edit(source: *mut ucl_source, body: impl FnOnce(Source) -> Result<Source>) -> ucl_status {
    call(|| {
        let mut source = lock(&get(source)?.0);
        body(source.clone()).map(|edited| *source = edited)
    })
}

/// Starts from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_from_file(
    path: *const c_char,
    source: Option<&mut *mut ucl_source>,
) -> ucl_status {
    make(source, || Ok(ucl_source(Source::from_file(path_at(path)?).into())))
}

/// Starts from text, which is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_from_text(
    text: *const c_char,
    source: Option<&mut *mut ucl_source>,
) -> ucl_status {
    make(source, || Ok(ucl_source(Source::from_text(string(text, "the text")?).into())))
}

/// Appends a file. All sources are read as one, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_add_file(
    source: *mut ucl_source,
    path: *const c_char,
) -> ucl_status {
    edit(source, |source| Ok(source.file(path_at(path)?)))
}

/// Appends text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_add_text(
    source: *mut ucl_source,
    text: *const c_char,
) -> ucl_status {
    edit(source, |source| Ok(source.text(string(text, "the text")?)))
}

/// Gives the contents of a source file or header, which is then not looked for on disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_embed(
    source: *mut ucl_source,
    path: *const c_char,
    text: *const c_char,
) -> ucl_status {
    edit(source, |source| Ok(source.embed(path_at(path)?, string(text, "the text")?)))
}

/// Declares a struct from ucl_struct_type, and those inside it, before portable sources, which then
/// need no copy of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_declare(
    source: *mut ucl_source,
    r#type: ucl_type,
) -> ucl_status {
    edit(source, |source| {
        let ty = type_of(r#type)?;
        let refusal = |why| invalid(format!("cannot declare `{ty}`: {why}"));
        let (name, declaration) = (format!("<{ty}>"), ty.layout().declaration().map_err(refusal)?);
        Ok(source.embed(&name, declaration).force_include(name))
    })
}

/// Adds options in one string, as for ucl_program_from_file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_add_options(
    source: *mut ucl_source,
    options: *const c_char,
) -> ucl_status {
    edit(source, |source| source.options(text(options, "the string of options")?))
}

/// Defines a macro as that very text, which needs no quoting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_define(
    source: *mut ucl_source,
    name: *const c_char,
    value: *const c_char,
) -> ucl_status {
    edit(source, |source| Ok(source.define(text(name, "the name")?, text(value, "the value")?)))
}

/// Turns UCL_BUILD_ flags on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_set_flags(source: *mut ucl_source, flags: u32) -> ucl_status {
    edit(source, |mut source| {
        let has =
            crossing::flags(flags, UCL_BUILD_STRICT_MATH | UCL_BUILD_DEBUG | UCL_BUILD_CHECKED)?;
        if has(UCL_BUILD_CHECKED) {
            source = source.checked();
        }
        if has(UCL_BUILD_STRICT_MATH) {
            source = source.strict_math();
        }
        if has(UCL_BUILD_DEBUG) {
            source = source.debug();
        }
        Ok(source)
    })
}

/// Sets a UCL_LANGUAGE_ constant, whatever the first source shows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_set_language(
    source: *mut ucl_source,
    language: u32,
) -> ucl_status {
    edit(source, |source| match language {
        UCL_LANGUAGE_PORTABLE => Ok(source.language(Language::Portable)),
        UCL_LANGUAGE_CUDA => Ok(source.language(Language::Cuda)),
        UCL_LANGUAGE_PTX => Ok(source.language(Language::Ptx)),
        _ => Err(invalid(format!("{language} is no UCL_LANGUAGE_ constant"))),
    })
}

/// Compiles an instance of a CUDA C++ kernel template, such as "scale<double>", with the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_instantiate(
    source: *mut ucl_source,
    name: *const c_char,
) -> ucl_status {
    edit(source, |source| Ok(source.instantiate(text(name, "the name")?)))
}

/// Builds `variant`, as it is now, instead on one backend, such as "cuda". It also gets the defines,
/// include folders and embedded files of `source`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_add_variant(
    source: *mut ucl_source,
    backend: *const c_char,
    variant: *mut ucl_source,
) -> ucl_status {
    // Before the lock, since the two may be one.
    let variant = source_of(variant);
    edit(source, |source| Ok(source.variant(text(backend, "the backend's name")?, variant?)))
}

/// Passes one argument to the backend's compiler as it is. It must change neither the layout of
/// parameters nor what building and loading do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_add_raw_flag(
    source: *mut ucl_source,
    flag: *const c_char,
) -> ucl_status {
    edit(source, |source| Ok(source.raw_flag(text(flag, "the flag")?)))
}

/// Looks in a file of `ucl tune` for the winner under `label`, for this kind of device and this very
/// source. If there is one, it defines the winner's macros, stores any block that it has in the 3
/// elements of `block`, and sets `was_found` to 1. Else it changes neither, and sets that to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_apply_winner(
    source: *mut ucl_source,
    device: *mut ucl_device,
    path: *const c_char,
    label: *const c_char,
    block: *mut usize,
    was_found: Option<&mut i32>,
) -> ucl_status {
    give(was_found, || {
        let (mut source, device) = (lock(&get(source)?.0), &get(device)?.0);
        let block = crossing::required(block.cast::<[usize; 3]>().as_mut(), "the block")?;
        let (winners, label) = (Winners::new(path_at(path)?), text(label, "the label")?);
        let Some(winner) = winners.find_for(device, label, &source)? else { return Ok(0) };
        *source = winner.apply(&source);
        if let Some(best) = winner.block() {
            *block = [0, 1, 2].map(|axis| best.get(axis).copied().unwrap_or(1));
        }
        Ok(1)
    })
}

/// The value of a size that depends on its macros, such as "4194304/PER" after a winner has defined
/// PER. A formula has decimal numbers, macros, + - * / and brackets. A quotient is rounded up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ucl_source_evaluate(
    source: *mut ucl_source,
    formula: *const c_char,
    value: Option<&mut usize>,
) -> ucl_status {
    give(value, || lock(&get(source)?.0).evaluate(text(formula, "the formula")?))
}

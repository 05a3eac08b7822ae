//! From translated source to a shared library with an entry point for each kernel.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use ucl_core::backend::{Binary, Checking, Compiler, Dialect, Options, Target, Translation, Unit};
use ucl_core::{Error, ErrorKind, Resources, Result};

use crate::facts::Facts;
use crate::toolchain::Toolchain;
use crate::{cuda, machine, program, spare, sums};

const HEADERS: &str =
    concat!("#line 1 \"<ucl host>\"\n", include_str!("cpp/item.h"), include_str!("cpp/entry.h"),);

pub(crate) struct HostCompiler {
    target: Target,
}

impl HostCompiler {
    pub fn new() -> Self {
        Self { target: Target::new(Dialect::Host) }
    }
}

impl Compiler for HostCompiler {
    fn target(&self) -> &Target {
        &self.target
    }

    fn identity(&self) -> Result<String> {
        let headers = BuildHasherDefault::<DefaultHasher>::new().hash_one([HEADERS, cuda::ENTRIES]);
        Ok(format!("{} for {} {headers:x}", Toolchain::find()?.identity()?, machine::processor()))
    }

    unsafe fn compile(&self, unit: Unit<'_>, options: &Options) -> Result<Binary> {
        match unit {
            Unit::Portable(translation) => compile(translation, options),
            Unit::Cpp { program, others: Some(others) } if program.is_empty() => {
                compile(others, options)
            }
            Unit::Cpp { program, others: None } => cuda::compile(program, HEADERS, options),
            Unit::Cpp { program, others: Some(others) } => {
                let of_cpp = cuda::compile(program, HEADERS, options)?;
                Ok(program::joined(compile(others, options)?, of_cpp))
            }
            _ => Err(Error::new(ErrorKind::Unsupported, "the host cannot compile this language")),
        }
    }

    unsafe fn conversions(&self, code: &str, options: &Options) -> Option<String> {
        cuda::conversions(code, HEADERS, options)
    }
}

fn compile(translation: &Translation, options: &Options) -> Result<Binary> {
    let source = source(translation, options);
    let compiled = Toolchain::find()?.compile(&source, translation.may_fuse, options)?;
    let mut binary = Binary::default();
    binary.signatures = translation.kernels.clone();
    for (signature, needs) in binary.signatures.iter().zip(&translation.needs) {
        let mut resources = Resources::default();
        resources.local_memory = needs.local_bytes;
        resources.private_memory = needs.private_bytes;
        resources.largest_block = machine::MAX_BLOCK;
        binary.resources.insert(signature.symbol.clone(), resources);
    }
    binary.code = compiled.library;
    binary.log = compiled.log;
    Ok(binary)
}

fn source(translation: &Translation, options: &Options) -> String {
    let Translation { code, kernels, needs, may_fuse, .. } = translation;
    let (mut entries, mut spare_entries) = (String::new(), String::new());
    for (kernel, needs) in kernels.iter().zip(needs) {
        let (symbol, sums) = (&kernel.symbol, sums::declare(&kernel.symbol, needs.sums));
        let indices: String = (0..kernel.parameters.len()).map(|i| format!(", {i}")).collect();
        let hint = if needs.is_small { "flatten" } else { "" };
        // A fiber can be stopped at any access.
        let one_item = if needs.has_barrier || options.checking == Checking::All {
            format!("{sums}UCL_HOST_FIBER({hint}, {symbol}, ucl_program::{symbol}{indices})\n")
        } else {
            format!(
                "{sums}UCL_HOST_LOOP(items, {hint}, {symbol}, ucl_program::{symbol}{indices})\n"
            )
        };
        if needs.has_whole_block {
            let terms =
                format!("{}u, {}, {}", needs.buffer_limit, needs.block_limit, needs.has_barrier);
            entries += &format!(
                "{sums}UCL_HOST_LOOP(blocks, , {symbol}, ucl_program::ucl_whole_{symbol}{indices})\n\
                 UCL_HOST_EXPORT const ucl_host::terms ucl_terms_{symbol} = {{{terms}}};\n"
            );
            spare_entries += &one_item;
        } else {
            entries += &one_item;
        }
    }
    let facts = Facts::declare(options.debug, needs.iter().any(|needs| needs.prints));
    let program =
        |entries| format!("{HEADERS}\n{code}\n#line 1 \"<ucl entry points>\"\n{facts}{entries}");
    if !spare_entries.is_empty() {
        entries += &spare::declare(&program(spare_entries), *may_fuse, options);
    }
    program(entries)
}

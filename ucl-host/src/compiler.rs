//! From translated source to a shared library with an entry point for each kernel.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use ucl_core::backend::{Binary, Checking, Compiler, Dialect, Options, Target, Translation, Unit};
use ucl_core::{Error, ErrorKind, Resources, Result};

use crate::facts::Facts;
use crate::toolchain::Toolchain;
use crate::{machine, sums};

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
        let headers = BuildHasherDefault::<DefaultHasher>::new().hash_one(HEADERS);
        Ok(format!("{} for {} {headers:x}", Toolchain::find()?.identity()?, machine::processor()))
    }

    unsafe fn compile(&self, unit: Unit<'_>, options: &Options) -> Result<Binary> {
        let Unit::Portable(translation) = unit else {
            let message = "the host runs only portable source (OpenCL C)";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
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
}

fn source(translation: &Translation, options: &Options) -> String {
    let Translation { code, kernels, needs, .. } = translation;
    let mut entries = String::new();
    for (kernel, needs) in kernels.iter().zip(needs) {
        let symbol = &kernel.symbol;
        entries += &sums::declare(symbol, needs.sums);
        let indices: String = (0..kernel.parameters.len()).map(|i| format!(", {i}")).collect();
        let hint = match (needs.has_whole_block, needs.is_small) {
            (true, _) => "cold",
            (false, true) => "flatten",
            (false, false) => "",
        };
        let one_item = format!("{hint}, {symbol}, ucl_program::{symbol}{indices}");
        // A fiber can be stopped at any access.
        entries += &if needs.has_barrier || options.checking == Checking::All {
            format!("UCL_HOST_FIBER({one_item})\n")
        } else {
            format!("UCL_HOST_LOOP(items, {one_item})\n")
        };
        if needs.has_whole_block {
            let whole = format!("ucl_program::ucl_whole_{symbol}{indices}");
            entries += &format!("UCL_HOST_LOOP(blocks, , {symbol}, {whole})\n");
        }
    }
    let facts = Facts::declare(options.debug, needs.iter().any(|needs| needs.prints));
    format!("{HEADERS}\n{code}\n#line 1 \"<ucl entry points>\"\n{entries}{facts}")
}

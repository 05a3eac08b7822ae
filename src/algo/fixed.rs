//! The programs that take none of the user's code, and differ only in their macros.

use super::generate::KERNEL_FILES;
use crate::powers::power_of_two_within;
use crate::{DeviceInfo, DeviceKind, DynArg, Language, Program, Result, Shape, Source, Submit};

pub(super) struct Fixed {
    program: Program,
    block: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    file: &'static str,
    macros: String,
}

impl Fixed {
    /// The program of a `file` with that `text`, whose blocks have `block` items.
    pub fn new(
        on: &impl Submit,
        (file, text): (&'static str, &'static str),
        block: usize,
        macros: String,
    ) -> Result<Self> {
        let key = Key { file, macros: format!("#define ALGO_BLOCK {block}\n{macros}") };
        let program = on.device().kept_program(&key, || {
            let source = Source::from_text(&key.macros).language(Language::Portable);
            let files = KERNEL_FILES.iter().copied().chain([(file, text)]);
            Ok(files.fold(source, |source, (name, text)| source.embed(name, text)).file(file))
        })?;
        Ok(Self { program, block })
    }

    /// # Safety
    /// As for [`Submit::launch`].
    pub unsafe fn launch(
        &self,
        on: &impl Submit,
        kernel: &str,
        blocks: usize,
        args: &[DynArg<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            on.launch(&self.program.kernel(kernel)?, Shape::grid(blocks).block(self.block), args)
        }
    }
}

/// The power of two that is nearest to `wanted` items and suits a GPU. A CPU's blocks have one item.
pub(super) fn block_for(device: &DeviceInfo, wanted: usize) -> usize {
    let most = device.max_block_items.min(device.max_block[0]);
    if device.kind == DeviceKind::Cpu { 1 } else { power_of_two_within(wanted.min(most)) }
}

//! Writes the tree as text, with one emitter for each dialect. Nothing reads the text back.

mod c;
mod cpp;
mod cuda;
mod host;
mod layout;
mod opencl;
mod writer;

pub(crate) use self::writer::Writer;
use crate::error::Result;
use crate::report::Report;
use crate::tree::{Fusing, Module};
use crate::{Dialect, Options, Target};

pub(crate) fn emit(
    module: &Module<'_>,
    options: &Options,
    target: &Target,
    report: &Report,
) -> Result<String> {
    let fusing = match (target.dialect, module.fusing) {
        (Dialect::OpenCl, Fusing::Never | Fusing::Chosen) => "#pragma OPENCL FP_CONTRACT OFF\n",
        (_, Fusing::Never) => "#define UCL_STRICT 1\n",
        _ => "",
    };
    let code = match target.dialect {
        Dialect::OpenCl => opencl::emit(module, target, report),
        Dialect::Cuda => cpp::emit(module, cuda::Cuda::new(module, options), target, report),
        Dialect::Host => cpp::emit(module, host::Host, target, report),
    };
    Ok(fusing.to_owned() + &code?)
}

//! What a program was asked to check, and cannot.

use ucl_lang::{Checking, Dialect};

use crate::compile::Artifact;
use crate::{Device, Language};

/// A sentence for the user, unless all is checked or nothing was asked for.
pub(super) fn statement(device: &Device, artifact: &Artifact) -> Option<String> {
    let (name, has_margins) = (&artifact.name, device.checking() != Checking::Off);
    if !has_margins && artifact.asked_checking(device.info().backend()) == Checking::Off {
        return None;
    }
    let of_cpp = artifact.binary.signatures.iter().filter(|it| !it.portable);
    let of_cpp = Vec::from_iter(of_cpp.map(|it| format!("`{}`", it.name))).join(", ");
    let mut name = name.clone();
    if artifact.binary.checks.is_some() && !of_cpp.is_empty() {
        name = format!("the code of {of_cpp} in {name}");
    } else if let Some(checks) = &artifact.binary.checks {
        let calls = checks.gaps.join(", ");
        return (!calls.is_empty()).then(|| {
            format!("{name}: only the driver knows {calls}, so those accesses are not checked")
        });
    }
    let what = match artifact.language {
        Some(Language::Portable) => "a saved program that cannot be rebuilt here",
        Some(Language::Cuda) if device.0.backend.compiler().target().dialect == Dialect::Host => {
            "CUDA C++ that only a C++ compiler reads"
        }
        Some(Language::Cuda) => "CUDA C++",
        Some(Language::Ptx) => "PTX",
        None => "a binary with no source",
    };
    let rest = match has_margins {
        true => "only writes within 4 KiB of a buffer's ends are found",
        false => "UCL_CHECK=1 finds writes within 4 KiB of a buffer's ends",
    };
    Some(format!("{name} is {what}, so the bounds of its reads and writes are not checked; {rest}"))
}

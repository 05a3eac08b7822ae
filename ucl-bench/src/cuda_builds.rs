//! Tests that the kernels build for CUDA, which no machine without a GPU would otherwise try.

use std::collections::BTreeMap;

use ucl::{DataType, ErrorKind, Language, ParameterKind, Source};

use crate::cases::KERNELS;
use crate::peers::work::{Sum, as_cuda, solver_source};

/// What each kernel of `text` takes, by its name.
fn kernels(text: &str, language: Language) -> BTreeMap<String, Vec<(ParameterKind, DataType)>> {
    let source = Source::from_text(text).language(language).define("SALT", "1u");
    let program = match ucl::compile_for_cuda(&source, "sm_90") {
        Err(error) if error.kind() == ErrorKind::Unavailable => ucl_harness::lacks("nvrtc", error),
        program => program.unwrap(),
    };
    let kernels = program.signatures().iter().map(|kernel| {
        (kernel.name.clone(), kernel.parameters.iter().map(|it| (it.kind, it.data)).collect())
    });
    kernels.collect()
}

#[test]
fn each_cuda_twin_takes_what_its_portable_kernel_takes() {
    macro_rules! twins {
        ($($name:literal),*) => {
            [
                concat!($(include_str!(concat!("../kernels/", $name, ".cl"))),*),
                concat!($(include_str!(concat!("../kernels/", $name, ".cu"))),*),
            ]
        };
    }
    let [portable, cuda] = twins!("build", "launch", "overlap", "triad");
    let portable = kernels(portable, Language::Portable);
    assert_eq!((portable.len(), portable), (4, kernels(cuda, Language::Cuda)));
}

#[test]
fn each_portable_kernel_compiles_as_it_is_and_as_cuda() {
    for &(name, text, _) in KERNELS {
        assert!(kernels(text, Language::Portable).keys().eq([name]));
        assert!(kernels(&as_cuda(text), Language::Cuda).keys().eq([name]));
    }
}

#[test]
fn kernels_of_the_peers_compile_as_cuda() {
    let solver = kernels(&solver_source(as_cuda, 512), Language::Cuda);
    assert!(solver.keys().eq(["descend", "multiply", "steer"]));
    for width in [4, 8] {
        let sum = Sum { values: &[], width, tiles: 0, block: 256, blocks: 0 };
        assert!(kernels(&sum.source(as_cuda), Language::Cuda).keys().eq(["sum"]));
    }
}

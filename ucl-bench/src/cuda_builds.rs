//! The kernels build for CUDA, where no machine without a GPU would otherwise try them.

#[macro_use]
extern crate ucl_harness;

use ucl::{ErrorKind, Language, Source};
use ucl_harness::main;

macro_rules! both_languages {
    ($($name:literal),*) => {
        [
            concat!($(include_str!(concat!("../kernels/", $name, ".cl"))),*),
            concat!($(include_str!(concat!("../kernels/", $name, ".cu"))),*),
        ]
    };
}

#[test]
fn each_cuda_twin_takes_what_its_portable_kernel_takes() {
    let mut languages = Vec::new();
    let texts = both_languages!("build", "launch", "overlap", "triad");
    for (text, language) in texts.into_iter().zip([Language::Portable, Language::Cuda]) {
        let source = Source::from_text(text).language(language).define("SALT", "1u");
        let program = match ucl::compile_for_cuda(&source, "sm_90") {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                ucl_harness::lacks("nvrtc", error)
            }
            program => program.unwrap(),
        };
        let kernels = program.signatures().iter().map(|kernel| {
            let parameters: Vec<_> =
                kernel.parameters.iter().map(|it| (it.kind, it.data)).collect();
            (kernel.name.clone(), parameters)
        });
        languages.push(kernels.collect::<std::collections::BTreeMap<_, _>>());
    }
    assert_eq!(languages[0].len(), 4);
    assert_eq!(languages[0], languages[1]);
}

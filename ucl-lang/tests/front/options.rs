//! OpenCL's build options, and what a target offers.

use ucl_lang::{Dialect, Error, Options, Target, Translation};

use crate::{DIALECTS, assert_refused, sources, squeezed};

fn with_options(text: &str, option: &str) -> Result<Translation, Error> {
    let mut options = Options::default();
    options.add(option)?;
    ucl_lang::translate(&sources(&[("k.cl", text)]), &options, &Target::new(Dialect::OpenCl))
}

#[test]
fn fast_math_brings_the_options_that_it_implies() {
    let mut options = Options::default();
    options.add(" -cl-fast-relaxed-math  -cl-kernel-arg-info").unwrap();
    let expected = [
        "-cl-fast-relaxed-math",
        "-cl-finite-math-only",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-unsafe-math-optimizations",
    ];
    assert!(options.standard.iter().eq(expected), "{options:?}");

    options.strict_math = true;
    let result =
        ucl_lang::translate(&sources(&[("k.cl", "")]), &options, &Target::new(Dialect::Host));
    assert_refused(result, &["-cl-fast-relaxed-math", "strict"]);
}

#[test]
fn a_refused_option_adds_nothing() {
    let cases = [("-cl-std=CLC++", "1.2"), ("-DN=1", "define"), ("-O3", "raw flag"), ("é", "é")];
    for (option, advice) in cases {
        let mut options = Options::default();
        assert_refused(options.add(&format!("-w {option}")), &[option, advice]);
        assert!(options.standard.is_empty());
    }
}

#[test]
fn options_reach_the_source() {
    let text = "#ifdef __FAST_RELAXED_MATH__\nconstant double x = 0.1;\n#endif";
    let code = |option| squeezed(&with_options(text, option).unwrap());
    assert_eq!(code(""), "");
    assert_eq!(code("-cl-fast-relaxed-math"), "__constantdoublex=0.1;");
    assert_eq!(
        code("-cl-fast-relaxed-math -cl-single-precision-constant"),
        "__constantdoublex=0.10000000149011612;"
    );
    assert_eq!(with_options("#warning old", "-w").unwrap().log, "");
    assert_refused(with_options("#warning old", "-Werror"), &["k.cl:1: error: old"]);
}

#[test]
fn what_the_device_lacks_is_refused_by_name() {
    for dialect in DIALECTS {
        let mut target = Target::new(dialect);
        (target.extensions, target.images) = (Vec::new(), false);
        let build =
            |text| ucl_lang::translate(&sources(&[("k.cl", text)]), &Options::default(), &target);
        assert_refused(
            build("\ntypedef double2 pair;"),
            &["k.cl:2: ", "no `double`", "cl_khr_fp64"],
        );
        assert_refused(build("float f(int i) { return convert_double(i); }"), &["no `double`"]);
        assert_refused(build("kernel void k(image2d_t image) {}"), &["no images"]);
        let guarded = "#ifdef cl_khr_fp64\n#define real double\n#else\n#define real float\n#endif\n\
                       kernel void k(global real *x) { x[0] = 0.5 * M_PI; }";
        assert_eq!(build(guarded).unwrap().kernels[0].to_string(), "k(__global float *x)");
    }
}

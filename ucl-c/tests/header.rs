//! `include/ucl.h` is what the sources say, and all of it is tested. `UCL_RENEW=1` writes it.

use std::path::Path;

fn generated(package: &Path) -> String {
    let mut config = cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap();
    config.header = Some(include_str!("../src/opening.h").trim_end().into());
    config.trailer = Some(include_str!("../src/helpers.h").trim_end().into());
    let builder = cbindgen::Builder::new().with_config(config).with_src(package.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}

#[test]
fn checked_in_header_is_current() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (path, header) = (package.join("include/ucl.h"), generated(package));
    if std::env::var_os("UCL_RENEW").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    let is_current = std::fs::read_to_string(path).is_ok_and(|stored| stored == header);
    assert!(is_current, "ucl.h is out of date; run `UCL_RENEW=1 cargo test -p ucl-c`");
}

#[test]
fn c_tests_call_every_function() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c")).unwrap();
    let tests: String =
        files.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    let tests = tests.to_lowercase();
    let declarations =
        include_str!("../include/ucl.h").lines().filter(|it| it.starts_with(char::is_lowercase));
    let names =
        declarations.filter(|line| !line.starts_with("static") && !line.starts_with("typedef"));
    let names: Vec<_> =
        names.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next()).collect();
    let is_called =
        |name: &str| tests.contains(&format!("{name}(")) || tests.contains(&format!("{name},"));
    assert!(names.contains(&"ucl_launch") && names.contains(&"ucl_version"));
    assert_eq!(names.into_iter().filter(|name| !is_called(name)).collect::<Vec<_>>(), [""; 0]);
}

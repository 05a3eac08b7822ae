//! What portable source's C++ preludes must keep to, though only Windows would show it.

use std::fs;
use std::path::Path;

/// There `long` is a macro for a type's name, and `1L` has 32 bits.
#[test]
fn preludes_mean_the_same_where_long_has_32_bits() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("prelude");
    let entries = [root.clone(), root.join("builtins")].map(|it| fs::read_dir(it).unwrap());
    let mut count = 0;
    for file in entries.into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let name = file.file_name().unwrap().to_string_lossy();
        if !name.ends_with(".h") || name.starts_with("opencl") || name == "core.h" {
            continue;
        }
        count += 1;
        for line in fs::read_to_string(&file).unwrap().lines() {
            let code = line.split("//").next().unwrap().to_lowercase();
            let is_narrow = |word: &str| {
                let suffix = &word[word.trim_end_matches(['u', 'l']).len()..];
                word.starts_with(|c: char| c.is_ascii_digit()) && suffix.matches('l').count() == 1
            };
            let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let has_pair = ["long long", "signed long", "long int"].map(|it| code.contains(it));
            assert!(!words.any(is_narrow) && !has_pair.contains(&true), "{name}: {line}");
        }
    }
    assert!(count > 30, "only {count} files were read");
}

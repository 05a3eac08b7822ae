//! Cache entries and their keys.

use std::fs;
use std::path::{Path, PathBuf};

use ucl::{Cache, Device, Settings, Source};
use ucl_harness::property::{Mutator, Rng, check, pick, word};

use crate::idle;

/// All that a build gives, and whether it came from the cache.
fn build(device: &Device, source: &Source) -> (String, bool) {
    let program = match device.program(source).build() {
        Ok(program) => program,
        Err(error) => return (error.to_string(), false),
    };
    let code = String::from_utf8_lossy(program.save().native_code()).into_owned();
    (format!("{code}\n{}\n{:?}", program.log(), program.signatures()), program.was_reused())
}

fn only_child(folder: &Path, fits: impl Fn(&PathBuf) -> bool) -> PathBuf {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).find(fits).unwrap()
}

#[test]
fn a_damaged_entry_is_never_used() {
    let source = Source::from_text("#warning old\nkernel void k(global int *x) { *x = 1; }");
    let filled = || {
        let folder = tempfile::tempdir().unwrap();
        let device = idle::open(Settings::plain().cache(Cache::new(&folder)));
        let (expected, _) = build(&device, &source);
        let is_entry = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "uclbin");
        (only_child(&only_child(folder.path(), |_| true), is_entry), device, expected, folder)
    };
    let whole = [fs::read(&filled().0).unwrap()];
    let mutator = Mutator::new(&whole, "\0 null float");
    let damaged = |rng: &mut Rng| mutator.bytes(rng);
    check(100, damaged, |bytes, _| {
        let (entry, device, expected, _folder) = filled();
        fs::write(&entry, bytes).unwrap();
        assert_eq!(build(&device, &source), (expected, *bytes == whole[0]));
        assert!(fs::read(&entry).unwrap() == whole[0]);
        true
    });
}

/// Lines of a file's name and its new text, in which `~` ends a line. With no text, it goes.
fn edits(rng: &mut Rng) -> String {
    let lines = [
        "#include \"a.h\"~",
        "#include <b.h>~",
        "#include \"../inc/b.h\"~",
        "#include NAME~",
        "#\\~include \"b.h\"~",
        "#if N > 1~#include \"b.h\"~#endif~",
        "#if 0~#include \"a.h\"~#endif~",
        "#warning mind~",
        "void f(int x[N]);~",
        "void g(void);~",
    ];
    let edit = |_| {
        let text: String = (0..rng.u8(..3)).map(|_| pick(rng, &lines)).collect();
        let name = word(rng, "src/k.cl src/a.h src/b.h inc/a.h inc/b.h");
        format!("{name} {}{text}\n", word(rng, " #pragma\tonce~ #pragma\tonce~"))
    };
    (0..12).map(edit).collect()
}

#[test]
fn after_any_edits_the_cache_gives_what_a_fresh_build_gives() {
    let uncached = idle::open(Settings::plain());
    check(15, edits, |edits, rng| {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        ["src", "inc"].map(path).iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let cached = idle::open(Settings::plain().cache(Cache::new(path("cache"))));
        let start = "inc/a.h ~\ninc/b.h ~\nsrc/k.cl #include \"a.h\"~";
        for (name, text) in start.lines().chain(edits.lines()).filter_map(|it| it.split_once(' ')) {
            fs::write(path(name), text.replace('~', "\n")).unwrap();
            if text.is_empty() {
                fs::remove_file(path(name)).unwrap();
            }
            let source = Source::from_file(path("src/k.cl")).include_dir(path("inc"));
            let source = source.define("N", rng.u8(1..3)).define("NAME", word(rng, "<a.h> <b.h>"));
            let (expected, _) = build(&uncached, &source);
            assert_eq!(build(&cached, &source).0, expected);
            assert_eq!(build(&cached, &source), (expected.clone(), !expected.contains("cannot")));
        }
        true
    });
}

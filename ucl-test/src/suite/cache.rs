//! The compile cache: what it reuses, and that nothing which happens to it changes a result.

use std::fs;
use std::path::{Path, PathBuf};

use ucl::{Cache, Source};

use super::programs::{answer, answering};
use crate::{Context, Outcome, Subprocess};

cases![
    build_is_reused_until_a_header_or_option_changes;
    once: damaged_entry_is_rebuilt,
    processes_share_one_compilation,
    process_killed_as_it_compiles_holds_up_no_other,
    cache_with_something_in_its_way_is_passed_over,
    environment_places_or_disables_the_cache,
    least_recently_used_entries_make_room,
    clearing_removes_only_entries,
    entries_are_private_to_the_user,
];

pub(super) fn numbered(number: i32) -> Source {
    Source::from_text(answering(&number.to_string()))
}

/// Builds on a newly opened device, and gives the answer and whether no compiler ran.
pub(super) fn build(cx: &Context, cache: &Cache, source: &Source) -> Outcome<(i32, bool)> {
    let program = cx.open(cx.settings().cache(cache.clone())).program(source).build()?;
    Ok((answer(&program)?, program.was_reused()))
}

/// The files below `folder` that end in `extension`.
pub(super) fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let below = |path: PathBuf| match path.extension().is_some_and(|it| it == extension) {
        true => vec![path],
        false => files(&path, extension),
    };
    paths.flat_map(below).collect()
}

/// The part of a subprocess: to build with the environment's cache, and say if it compiled.
fn build_as_the_environment_says(cx: &Context) -> Outcome {
    let program = ucl::open(cx.id())?.program(&numbered(1)).build()?;
    assert_eq!(answer(&program)?, 1);
    println!("{}", if program.was_reused() { "reused" } else { "compiled" });
    Ok(())
}

fn build_is_reused_until_a_header_or_option_changes(cx: &Context) -> Outcome {
    let cache = Cache::new(cx.folder().join("my cache"));
    cx.write("outer.h", "#include \"inner.h\"\n")?;
    let main = cx.write("main.cl", format!("#include \"outer.h\"\n{}", answering("A + B")))?;
    let source = Source::from_file(main).define("B", 10);
    for (header, expected) in [(1, (11, false)), (1, (11, true)), (2, (12, false)), (1, (11, true))]
    {
        cx.write("inner.h", format!("#define A {header}\n"))?;
        assert_eq!(build(cx, &cache, &source)?, expected);
    }
    assert_eq!(build(cx, &cache, &source.clone().define("B", 20))?, (21, false));
    assert_eq!(build(cx, &cache, &source.option("-cl-opt-disable"))?, (11, false));
    assert_eq!(cache.usage()?.entries, 4);
    Ok(())
}

fn damaged_entry_is_rebuilt(cx: &Context) -> Outcome {
    let cache = Cache::new(cx.folder());
    build(cx, &cache, &numbered(2))?;
    let entry = files(cx.folder(), "uclbin").remove(0);
    let (of_another_source, _) = (fs::read(&entry)?, cache.clear()?);
    build(cx, &cache, &numbered(1))?;
    let entry = files(cx.folder(), "uclbin").remove(0);
    let whole = fs::read(&entry)?;
    let mut flipped = whole.clone();
    flipped[whole.len() - 100] ^= 1;
    for damaged in [&whole[..whole.len() / 2], &flipped, &of_another_source] {
        fs::write(&entry, damaged)?;
        assert_eq!(build(cx, &cache, &numbered(1))?, (1, false));
        assert_eq!(build(cx, &cache, &numbered(1))?, (1, true));
    }
    Ok(())
}

fn processes_share_one_compilation(cx: &Context) -> Outcome {
    if cx.role().is_some() {
        return build_as_the_environment_says(cx);
    }
    let start = |_| cx.subprocess("rank").env("UCL_CACHE_DIR", cx.folder()).command().spawn();
    // 64 contexts would take much of a GPU's memory.
    let (mut compilations, ranks) = (0, if cx.info().shares_host_memory { 64 } else { 8 });
    for rank in (0..ranks).map(start).collect::<Result<Vec<_>, _>>()? {
        compilations += Subprocess::judge(rank.wait_with_output()?)?.matches("compiled").count();
    }
    assert_eq!((compilations, Cache::new(cx.folder()).usage()?.entries), (1, 1));
    Ok(())
}

fn process_killed_as_it_compiles_holds_up_no_other(cx: &Context) -> Outcome {
    if cx.role().is_some() {
        return build_as_the_environment_says(cx);
    }
    let cache = Cache::new(cx.folder().join("cache"));
    let writer = cx.subprocess("writer").env("UCL_CACHE_DIR", cache.folder());
    let mut writer = writer.env("TMPDIR", cx.folder()).command().spawn()?;
    while files(cache.folder(), "lock").is_empty() && writer.try_wait()?.is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    writer.kill().and_then(|()| writer.wait())?;
    assert_eq!(build(cx, &cache, &numbered(1))?.0, 1);
    assert_eq!(build(cx, &cache, &numbered(1))?, (1, true));
    Ok(())
}

fn cache_with_something_in_its_way_is_passed_over(cx: &Context) -> Outcome {
    let below_a_file = Cache::new(cx.write("file", "")?.join("cache"));
    assert_eq!(build(cx, &below_a_file, &numbered(1))?, (1, false));
    let cache = Cache::new(cx.folder().join("cache"));
    build(cx, &cache, &numbered(1))?;
    for path in [files(cache.folder(), "uclbin"), files(cache.folder(), "lock")].concat() {
        fs::remove_file(&path).and_then(|()| fs::create_dir(&path))?;
    }
    assert_eq!(build(cx, &cache, &numbered(1))?, (1, false));
    assert!(files(cache.folder(), "partial").is_empty());
    Ok(())
}

fn environment_places_or_disables_the_cache(cx: &Context) -> Outcome {
    cx.skip_unless(cfg!(unix), "the home folder cannot be moved")?;
    if cx.role().is_some() {
        return build_as_the_environment_says(cx);
    }
    let (home, no_home) = (cx.folder().join("home"), cx.write("file", "")?.join("home"));
    let run = |home: &Path, switch: &str| {
        let unset = cx.subprocess("user").env("UCL_CACHE_DIR", "").env("XDG_CACHE_HOME", "");
        // PoCL lists no device unless it has a cache of its own.
        let unset = unset.env("POCL_CACHE_DIR", cx.folder().join("pocl"));
        unset.env("HOME", home).env("UCL_CACHE", switch).run().map(|said| said.contains("reused"))
    };
    assert!(!run(&no_home, "")? && !run(&home, "0")?);
    assert!(files(cx.folder(), "uclbin").is_empty());
    assert!(!run(&home, "")? && run(&home, "")?);
    assert_eq!(files(&home, "uclbin").len(), 1);
    Ok(())
}

fn least_recently_used_entries_make_room(cx: &Context) -> Outcome {
    let unbounded = Cache::new(cx.folder());
    build(cx, &unbounded, &numbered(1))?;
    let cache = unbounded.clone().with_limit(unbounded.usage()?.bytes * 5 / 2);
    for (number, is_reused) in [(2, false), (1, true), (3, false), (1, true), (2, false)] {
        // Some file systems keep coarse times.
        for entry in files(cx.folder(), "uclbin") {
            let file = fs::File::options().append(true).open(entry)?;
            file.set_modified(file.metadata()?.modified()? - std::time::Duration::from_secs(10))?;
        }
        assert_eq!(build(cx, &cache, &numbered(number))?, (number, is_reused));
        assert!(cache.usage()?.bytes <= cache.limit());
    }
    Ok(())
}

fn clearing_removes_only_entries(cx: &Context) -> Outcome {
    let (cache, thesis) = (Cache::new(cx.folder()), cx.write("thesis.tex", "years of work")?);
    assert_eq!(cache.clear()?.entries, 0);
    build(cx, &cache, &numbered(1))?;
    let (size, removed) = (fs::metadata(&files(cx.folder(), "uclbin")[0])?.len(), cache.clear()?);
    assert_eq!((removed.entries, removed.bytes, cache.usage()?.bytes), (1, size, 0));
    assert_eq!(fs::read_to_string(thesis)?, "years of work");
    Ok(())
}

#[cfg(unix)]
fn entries_are_private_to_the_user(cx: &Context) -> Outcome {
    use std::os::unix::fs::PermissionsExt;
    let cache = Cache::new(cx.folder());
    build(cx, &cache, &numbered(1))?;
    let entry = files(cx.folder(), "uclbin").remove(0);
    let folder = entry.parent().expect("it is in a folder");
    assert_eq!(fs::metadata(folder)?.permissions().mode() & 0o777, 0o700);
    fs::set_permissions(folder, fs::Permissions::from_mode(0o777))?;
    assert_eq!(build(cx, &cache, &numbered(1))?, (1, false), "others could have written it");
    Ok(())
}

#[cfg(not(unix))]
fn entries_are_private_to_the_user(cx: &Context) -> Outcome {
    cx.skip("only Unix has these permissions")
}

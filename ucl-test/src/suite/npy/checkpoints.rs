//! What writing a large file costs, and what it leaves if the disk fills or the writer dies.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use ucl::ErrorKind;
use ucl::npy::{self, Archive, Data, NewArchive};

use super::super::disks::set_limit;
use super::super::rules::rig::soaks;
use super::{save_step, step_in};
use crate::{Context, Outcome, assert_fails};

cases![
    large_array_needs_little_extra_memory;
    once: full_disk_and_kill_leave_the_old_checkpoint,
    archive_holds_more_than_4_gib,
];

fn full_disk_and_kill_leave_the_old_checkpoint(cx: &Context) -> Outcome {
    if let Some((ending, path)) = cx.role().and_then(|role| role.split_once(' ')) {
        let action = if ending == "kill" { libc::SIG_DFL } else { libc::SIG_IGN };
        // SAFETY: it sets no handler.
        unsafe { libc::signal(libc::SIGXFSZ, action) };
        set_limit(libc::RLIMIT_CORE as _, Some(0));
        // The room ends within an array, and then within the list of them.
        for room in [5000, 20_400] {
            set_limit(libc::RLIMIT_FSIZE as _, Some(room));
            let mut archive = NewArchive::create(path)?;
            _ = archive.add("x", Data::host(&[0_u8; 20_000]));
            _ = archive.add("step", Data::value(&2_u64));
            assert_fails(archive.finish(), ErrorKind::Io, &["cannot write", "state.npz"]);
        }
        return Ok(());
    }
    let path = cx.folder().join("state.npz");
    let writer = |ending: &str| cx.subprocess(&format!("{ending} {}", path.display()));
    writer("full").run()?;
    assert_eq!(cx.folder().read_dir()?.count(), 0);
    save_step(&path, 1)?;
    writer("full").run()?;
    assert_eq!((step_in(&path)?, cx.folder().read_dir()?.count()), (1, 1));
    assert_eq!(writer("kill").command().output()?.status.signal(), Some(libc::SIGXFSZ));
    assert_eq!(step_in(&path)?, 1);
    Ok(())
}

/// The most that this process has had in memory, in MiB.
fn peak() -> Outcome<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    Ok(line.unwrap_or_default().trim_end_matches("kB").trim().parse::<usize>()? >> 10)
}

fn large_array_needs_little_extra_memory(cx: &Context) -> Outcome {
    cx.only_on("host")?;
    cx.skip_unless(
        std::fs::read_to_string("/proc/self/status")?.contains("VmHWM"),
        "it has no VmHWM",
    )?;
    let Some(path) = cx.role().map(Path::new) else {
        return cx.subprocess(&cx.folder().join("x.npy").to_string_lossy()).run().map(drop);
    };
    let (queue, len) = (cx.queue(), 24 << 20);
    let mut x = queue.zeros::<u32>(len)?;
    queue.fill(&mut x, 7)?;
    queue.finish()?;
    let before = peak()?;
    npy::save(path, Data::device(queue, &x))?;
    queue.zero(&mut x)?;
    npy::open(path)?.load_into(queue, &mut x)?;
    assert_eq!(queue.download(&x.slice(len - 1..)?)?, [7]);
    assert!(peak()? < before + 24, "96 MiB took {} more", peak()? - before);
    Ok(())
}

fn archive_holds_more_than_4_gib(cx: &Context) -> Outcome {
    cx.skip_unless(soaks(), "it takes UCL_TEST_SOAK")?;
    let (path, len) = (cx.folder().join("large.npz"), (1 << 32) + 5);
    let mut archive = NewArchive::create(&path)?;
    archive.add("x", Data::host(&vec![0_u8; len]))?;
    archive.add("step", Data::value(&3_u64))?;
    archive.finish()?;
    assert_eq!((Archive::open(&path)?.get("x")?.shape(), step_in(&path)?), (vec![len], 3));
    let script = "import zipfile; assert np.load('large.npz')['step'] == 3; assert not zipfile.ZipFile('large.npz').testzip()";
    super::numpy::run(cx, script)
}

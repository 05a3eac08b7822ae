//! A cache on a disk that is read-only or full, and a process that dies as it writes an entry.
//!
//! Each case restricts a process of its own, through Linux's limits and capabilities.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::sync::Arc;

use ucl::Cache;
use ucl::backend::{Binary, Options, Program, Unit};

use super::cache::{build, files, numbered};
use super::programs::answer;
use super::rules::rig::bare;
use crate::wrap::{Compile, Layer, Load};
use crate::{Context, Outcome};

cases![
    once: read_only_cache_is_read_and_not_written,
    full_disk_leaves_no_entry_and_the_right_result,
    process_killed_in_mid_write_leaves_no_bad_entry,
];

const WRITTEN_BYTES: u64 = 100;

fn read_only_cache_is_read_and_not_written(cx: &Context) -> Outcome {
    if let Some(folder) = cx.role().map(Path::new) {
        // A driver may need them to start.
        cx.device();
        give_up_privileges();
        assert!(fs::write(folder.join("probe"), "").is_err(), "the folder is writable");
        let (warm, absent) = (Cache::new(folder), Cache::new(folder.join("absent")));
        assert_eq!(build(cx, &warm, &numbered(1))?, (1, true));
        assert_eq!(build(cx, &warm, &numbered(2))?, (2, false));
        assert_eq!(build(cx, &absent, &numbered(1))?, (1, false));
        return Ok(());
    }
    let cache = Cache::new(cx.folder());
    build(cx, &cache, &numbered(1))?;
    let mut paths = [files(cx.folder(), "uclbin"), files(cx.folder(), "lock")].concat();
    paths.extend(paths[0].clone().ancestors().skip(1).take(2).map(Path::to_owned));
    let set = |mode| {
        paths.iter().try_for_each(|it| fs::set_permissions(it, fs::Permissions::from_mode(mode)))
    };
    set(0o500)?;
    let outcome = cx.subprocess(&cx.folder().to_string_lossy()).run();
    set(0o700)?;
    assert_eq!(cache.usage()?.entries, 1);
    outcome.map(drop)
}

fn full_disk_leaves_no_entry_and_the_right_result(cx: &Context) -> Outcome {
    if let Some(folder) = cx.role() {
        return build_with_no_room(cx, folder, NoRoom { kills: false });
    }
    cx.subprocess(&cx.folder().to_string_lossy()).run()?;
    assert_eq!(Cache::new(cx.folder()).usage()?, Default::default());
    Ok(())
}

fn process_killed_in_mid_write_leaves_no_bad_entry(cx: &Context) -> Outcome {
    if let Some(folder) = cx.role() {
        set_limit(libc::RLIMIT_CORE as _, Some(0));
        return build_with_no_room(cx, folder, NoRoom { kills: true });
    }
    let writer = cx.subprocess(&cx.folder().to_string_lossy()).command().output()?;
    assert_eq!(writer.status.signal(), Some(libc::SIGXFSZ), "{writer:?}");
    assert_eq!(fs::metadata(&files(cx.folder(), "partial")[0])?.len(), WRITTEN_BYTES);
    let cache = Cache::new(cx.folder());
    assert_eq!(build(cx, &cache, &numbered(1))?, (1, false));
    assert_eq!(build(cx, &cache, &numbered(1))?, (1, true));
    cache.clear()?;
    assert!(files(cx.folder(), "partial").is_empty());
    Ok(())
}

fn build_with_no_room(cx: &Context, folder: &str, no_room: NoRoom) -> Outcome {
    let cramped = bare(cx).behind(Arc::new(no_room), cx.info().clone());
    let device = cramped.device(cx.settings().cache(Cache::new(folder)));
    assert_eq!(answer(&device.program(&numbered(1)).build()?)?, 1);
    Ok(())
}

/// Limits the size of files while the entry is written, which is between these two calls.
struct NoRoom {
    /// Whether a write past the limit ends the process, or fails as on a full disk.
    kills: bool,
}

impl Layer for NoRoom {
    fn compile(&self, _: Unit<'_>, _: &Options, real: Compile<'_>) -> ucl::Result<Binary> {
        let binary = real()?;
        // SAFETY: it sets no handler. It comes last, since a driver's compiler may set one.
        unsafe {
            libc::signal(libc::SIGXFSZ, if self.kills { libc::SIG_DFL } else { libc::SIG_IGN })
        };
        set_limit(libc::RLIMIT_FSIZE as _, Some(WRITTEN_BYTES));
        Ok(binary)
    }

    fn load(&self, _: &Binary, real: Load<'_>) -> ucl::Result<Arc<dyn Program>> {
        set_limit(libc::RLIMIT_FSIZE as _, None);
        real()
    }
}

/// `None` is the most that is allowed.
pub(super) fn set_limit(resource: u8, value: Option<u64>) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls are given a whole `rlimit`.
    unsafe {
        assert_eq!(libc::getrlimit(resource.into(), &mut limit), 0);
        limit.rlim_cur = value.map_or(limit.rlim_max, |value| value as _);
        assert_eq!(libc::setrlimit(resource.into(), &limit), 0);
    }
}

/// Makes permissions bind this thread and those that it starts, even an administrator's.
fn give_up_privileges() {
    const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
    let (mut header, none) = ([CAPABILITY_VERSION_3, 0], [0_u32; 6]);
    // SAFETY: the arrays have the layouts that capset(2) gives for this version.
    assert_eq!(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) }, 0);
}

//! What the process has set up around ucl: contexts, floating-point modes, cores and compilers.

use std::time::{Duration, Instant};

use ucl::flow::Tasks;
use ucl::{Cache, ErrorKind, Queue, Settings, Shape, Source};

use super::common::{self, check_saxpy, launch};
use super::drivers::driver;
use super::rules::tour;
use crate::{Context, Outcome, assert_fails};

cases![
    calls_and_drops_leave_the_stack_of_contexts_as_it_was,
    lend_runs_with_the_devices_context_current,
    build_and_first_launch_end_while_a_queue_is_paused,
    build_ends_while_a_queue_waits_for_itself_through_the_host,
    submitted_work_starts_with_no_later_call,
    floating_point_mode_of_the_application_neither_applies_nor_changes;
    once: threads_follow_the_setting_the_variable_and_the_ranks,
    openmp_binds_its_own_threads_and_a_launcher_binds_all,
    default_device_is_one_that_can_build,
    node_with_no_compiler_runs_what_is_cached_or_saved_on_an_older_cpu,
];

fn current_context() -> Outcome<usize> {
    let mut current = usize::MAX;
    driver!(cuCtxGetCurrent(&raw mut current => *mut usize));
    Ok(current)
}

/// Runs `work` on a new thread whose stack of contexts is `stack`, and asserts that it stays so.
fn assert_keeps(stack: &[usize], work: impl FnOnce() -> Outcome + Send) -> Outcome {
    let check = || {
        for &context in stack {
            driver!(cuCtxPushCurrent_v2(context => usize));
        }
        work()?;
        for &expected in stack.iter().rev() {
            let mut popped = 0;
            driver!(cuCtxPopCurrent_v2(&raw mut popped => *mut usize));
            assert_eq!(popped, expected);
        }
        assert_eq!(current_context()?, 0);
        Ok(())
    };
    std::thread::scope(|scope| scope.spawn(check).join().expect("it does not panic"))
}

/// Gives `work` a context of another library's, which is current on no thread.
fn with_foreign_context(cx: &Context, work: impl FnOnce(usize) -> Outcome) -> Outcome {
    cx.only_on("cuda")?;
    let (_open, mut foreign) = (cx.device(), 0);
    driver!(cuCtxCreate_v2(&raw mut foreign => *mut usize, 0 => u32, 0 => i32));
    driver!(cuCtxPopCurrent_v2(&raw mut foreign => *mut usize));
    work(foreign)?;
    driver!(cuCtxDestroy_v2(foreign => usize));
    Ok(())
}

fn calls_and_drops_leave_the_stack_of_contexts_as_it_was(cx: &Context) -> Outcome {
    with_foreign_context(cx, |foreign| {
        let primary = cx.device().raw_context().expect("the device has a context");
        for stack in [&[][..], &[foreign], &[primary, foreign], &[foreign, primary]] {
            assert_keeps(stack, || {
                let device = ucl::open_with(cx.id(), cx.settings())?;
                tour::CORE.iter().try_for_each(|scene| scene(&device))?;
                let printing = "kernel void k(int n) { if (n) printf(\"%d\", n); }";
                let (queue, kernel) =
                    (device.queue()?, device.program_from_text(printing).build()?.kernel("k")?);
                launch!(queue, kernel, Shape::exact(1), (0,))?;
                Ok(queue.finish()?)
            })?;
        }
        Ok(())
    })
}

fn lend_runs_with_the_devices_context_current(cx: &Context) -> Outcome {
    with_foreign_context(cx, |foreign| {
        let queue = cx.queue();
        for stack in [&[][..], &[foreign]] {
            assert_keeps(stack, || {
                let mut x = queue.zeros::<i32>(1)?;
                let inside =
                    queue.lend(|lender| lender.write(&mut x).map(|_| current_context()))?;
                assert_eq!(Some(inside?), queue.device().raw_context());
                let panics = || queue.lend::<()>(|_| std::panic::resume_unwind(Box::new(())));
                assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
                Ok(())
            })?;
        }
        Ok(())
    })
}

/// Long enough for a build from a warm cache to reach the driver.
fn linger() -> ucl::Result<()> {
    std::thread::sleep(Duration::from_millis(300));
    Ok(())
}

/// A driver may wait for the whole device while it loads a program, or first launches a kernel.
fn assert_builds_during(cx: &Context, pause: impl Fn(&Queue, &Queue) -> Outcome) -> Outcome {
    cx.skip_unless(!cx.is_under_tool(), "the tool runs one queue at a time")?;
    cx.skip_unless(cfg!(feature = "host"), "the host backend is not built in")?;
    let (queue, host) = (cx.queue(), ucl::open_with("host", Settings::plain())?.queue()?);
    let (mut x, _cached) = (queue.zeros::<i32>(1)?, common::kernel(cx, "add")?);
    pause(queue, &host)?;
    queue.fill(&mut x, 7)?;
    check_saxpy(&common::kernel(cx, "saxpy")?)?;
    assert_eq!(queue.download(&x)?, [7]);
    Ok(())
}

fn build_and_first_launch_end_while_a_queue_is_paused(cx: &Context) -> Outcome {
    assert_builds_during(cx, |queue, _| Ok(queue.call(linger)?))?;
    assert_builds_during(cx, |queue, host| {
        host.call(linger)?;
        Ok(queue.wait_for(&host.record()?)?)
    })
}

/// The host's wait is a call to the driver that is building.
fn build_ends_while_a_queue_waits_for_itself_through_the_host(cx: &Context) -> Outcome {
    assert_builds_during(cx, |queue, host| {
        host.call(linger)?;
        queue.call(|| Ok(()))?;
        host.wait_for(&queue.record()?)?;
        Ok(queue.wait_for(&host.record()?)?)
    })
}

fn submitted_work_starts_with_no_later_call(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_under_tool(), "a simulator runs work only when it is asked for")?;
    let (queue, append) = (cx.queue(), common::kernel(cx, "append")?);
    let (mut x, mut seen) = (queue.upload(&[0])?, queue.pinned::<i32>(1)?);
    let address = seen.host_mut()?.as_mut_ptr();
    // The last round comes after the queue has long been idle.
    for (digit, expected, idle) in [(1, 1, 0), (2, 12, 0), (3, 123, 200)] {
        std::thread::sleep(Duration::from_millis(idle));
        launch!(queue, append, Shape::exact(1), (digit, &mut x))?;
        queue.copy(&x, &mut seen)?;
        let began = Instant::now();
        // SAFETY: the memory is alive, and is read as memory that a device writes.
        while unsafe { address.read_volatile() } != expected {
            assert!(began.elapsed().as_secs() < 60, "launch {digit} has not run");
            std::thread::sleep(Duration::from_millis(1));
        }
        queue.finish()?;
    }
    Ok(())
}

/// Flushes subnormal numbers to zero, rounds down and traps, if `set`. Gives the mode.
fn unusual_mode(set: bool) -> Option<u64> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the case computes nothing in floating point itself.
    return unsafe {
        let mut mode = 0xb140_u32;
        if set {
            std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const mode);
        }
        std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mode);
        Some(u64::from(mode & !0x3f))
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    return unsafe {
        let mut mode = 0x0180_0700_u64;
        if set {
            std::arch::asm!("msr fpcr, {}", in(reg) mode);
        }
        std::arch::asm!("mrs {}, fpcr", out(reg) mode);
        Some(mode)
    };
    #[allow(unreachable_code, reason = "it is for other processors")]
    set.then_some(0).filter(|_| false)
}

fn floating_point_mode_of_the_application_neither_applies_nor_changes(cx: &Context) -> Outcome {
    const SOURCE: &str = "kernel void divide(global double *x, global const double *by) {
        x[get_global_id(0)] /= by[get_global_id(0)] + 1e-308 / 1e300;
    }";
    const COPIES: usize = 1 << 16;
    const X: [f64; 4] = [f64::MIN_POSITIVE, f64::from_bits(8), 1.0, 1.0];
    const BY: [f64; 4] = [4.0, 2.0, 0.0, 10.0];
    const QUOTIENTS: [u64; 4] = [1 << 50, 4, 0x7ff << 52, 0x3fb9_9999_9999_999a];
    if cx.role().is_none() {
        cx.skip_unless(!cx.is_under_tool() && cx.info().fp64, "it needs true `double`")?;
        return cx.subprocess("application").run().map(drop);
    }
    let mode = unusual_mode(true);
    cx.skip_unless(mode.is_some(), "the suite cannot set this processor's mode")?;
    let device = ucl::open_with(cx.id(), Settings::plain().threads(2))?;
    let (queue, divide) =
        (device.queue()?, device.program_from_text(SOURCE).build()?.kernel("divide")?);
    let (mut x, by) = (queue.upload(&X.repeat(COPIES))?, queue.upload(&BY.repeat(COPIES))?);
    launch!(queue, divide, Shape::exact(4 * COPIES), (&mut x, &by))?;
    let quotients = queue.download(&x)?;
    crate::assert_same(bytemuck::cast_slice(&quotients), &QUOTIENTS.repeat(COPIES));

    // 2^-140 is a subnormal `float`, and the nearest one to a tenth is above it.
    let doubles = [f64::from_bits((1023 - 140) << 52), 0.1].repeat(16 * COPIES);
    let mut floats = queue.zeros::<f32>(doubles.len())?;
    queue.write_cast(&doubles, &mut floats)?;
    let expected = [1_u32 << 9, 0x3dcc_cccd].repeat(16 * COPIES);
    crate::assert_same(bytemuck::cast_slice(&queue.download(&floats)?), &expected);
    assert_fails(queue.write_cast(&[1e300], &mut floats.slice_mut(..1)?), ErrorKind::Overflow, &[]);
    assert_eq!(unusual_mode(false), mode);
    Ok(())
}

/// What `look` gives on each of the library's threads with that name, once they run.
#[cfg(target_os = "linux")]
fn of_threads<T>(name: &str, look: impl Fn(&std::path::Path) -> T) -> Outcome<Vec<T>> {
    std::thread::sleep(Duration::from_millis(100));
    let threads = std::fs::read_dir("/proc/self/task")?.flatten().map(|thread| thread.path());
    let is_named = |thread: &std::path::PathBuf| {
        std::fs::read_to_string(thread.join("comm")).is_ok_and(|it| it.starts_with(name))
    };
    // The main thread has the name of the test's program.
    let threads = threads.filter(|thread| !thread.ends_with(std::process::id().to_string()));
    Ok(threads.filter(is_named).map(|thread| look(&thread)).collect())
}

#[cfg(not(target_os = "linux"))]
fn of_threads<T>(_: &str, _: impl Fn(&std::path::Path) -> T) -> Outcome<Vec<T>> {
    Err(crate::Stop::Skipped("the suite lists threads only on Linux".into()))
}

/// Opens the host, and makes it start its helpers.
fn busy_host(cx: &Context, settings: Settings) -> Outcome<Queue> {
    cx.skip_unless(cfg!(feature = "host"), "the host backend is not built in")?;
    let queue = ucl::open_with("host", settings)?.queue()?;
    let _filled = queue.zeros::<u8>(4 << 20)?;
    queue.finish()?;
    Ok(queue)
}

fn threads_follow_the_setting_the_variable_and_the_ranks(cx: &Context) -> Outcome {
    let Some(role) = cx.role() else {
        let half = (std::thread::available_parallelism()?.get() / 2).max(1).to_string();
        cx.subprocess("5 by the setting").env("UCL_THREADS", "3").run()?;
        cx.subprocess("3").env("UCL_THREADS", "3").env("MPI_LOCALNRANKS", "2").run()?;
        cx.subprocess("1").env("OMPI_COMM_WORLD_LOCAL_SIZE", "4000").run()?;
        let srun = cx.subprocess(&half).env("SLURM_STEP_TASKS_PER_NODE", "3(x2),1");
        srun.env("SLURM_CPUS_ON_NODE", (3 * half.parse::<usize>()?).to_string()).run()?;
        return cx.subprocess("refused").env("UCL_THREADS", "0").run().map(drop);
    };
    if role == "refused" {
        assert_fails(ucl::open("best"), ErrorKind::Invalid, &["UCL_THREADS", "from 1 to"]);
        assert_fails(ucl::open_with("best", Settings::plain().threads(0)), ErrorKind::Invalid, &[]);
        return Ok(());
    }
    let (count, by_setting) = role.split_once(' ').unwrap_or((role, ""));
    let (count, settings) = (count.parse()?, Settings::from_environment()?);
    let queue =
        busy_host(cx, if by_setting.is_empty() { settings } else { settings.threads(count) })?;
    assert_eq!(queue.device().info().compute_units, count);
    let tasks = Tasks::builder();
    let _tasks =
        if by_setting.is_empty() { tasks } else { tasks.device(queue.device()) }.build()?;
    assert_eq!(of_threads("ucl-helper", |_| ())?.len(), count - 1);
    assert_eq!(of_threads("ucl-task\n", |_| ())?.len(), count);
    Ok(())
}

fn allowed_cores(thread: &std::path::Path) -> String {
    let status = std::fs::read_to_string(thread.join("status")).unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("Cpus_allowed_list:"))
        .unwrap_or("")
        .trim()
        .into()
}

fn openmp_binds_its_own_threads_and_a_launcher_binds_all(cx: &Context) -> Outcome {
    let own = || allowed_cores("/proc/thread-self".as_ref());
    let Some(expected) = cx.role() else {
        cx.skip_unless(own().contains(['-', ',']), "it needs Linux and two cores")?;
        let all = own();
        cx.subprocess(&all).env("OMP_PROC_BIND", "true").run()?;
        let first = all.split(['-', ',']).next().unwrap_or_default();
        let rank = cx.subprocess(first).env("OMP_PROC_BIND", "true").command();
        let mut launcher = std::process::Command::new("taskset");
        launcher.args(["-c", first]).arg(rank.get_program()).args(rank.get_args());
        launcher.envs(rank.get_envs().filter_map(|(name, value)| Some((name, value?))));
        return crate::Subprocess::judge(launcher.output()?).map(drop);
    };
    let cores = std::thread::available_parallelism()?.get();
    // SAFETY: the runtime is made to be loaded, and stays. As it loads, it binds this thread.
    let Ok(openmp) = (unsafe { libloading::Library::new("libgomp.so.1") }) else {
        return cx.skip("GCC's OpenMP runtime is not installed");
    };
    std::mem::forget(openmp);
    let bound = own();
    assert!(!bound.contains(['-', ',']), "{bound}");
    assert_eq!(busy_host(cx, Settings::plain())?.device().info().compute_units, cores);
    let _queue = busy_host(cx, Settings::plain().threads(3))?;
    let threads = of_threads("ucl-", allowed_cores)?;
    assert!(threads.len() >= 3 && threads.iter().all(|it| it == expected), "{threads:?}");
    assert_eq!(own(), bound);
    Ok(())
}

fn default_device_is_one_that_can_build(cx: &Context) -> Outcome {
    if cx.role().is_none() {
        let has_opencl = ucl::devices().iter().any(|info| info.backend() == "opencl");
        cx.skip_unless(has_opencl, "there is no OpenCL device")?;
        return cx.subprocess("bare").env("CXX", "no-such-compiler").run().map(drop);
    }
    let device = ucl::open_default()?;
    assert_ne!(device.info().backend(), "host");
    check_saxpy(&device.program(&common::source()).build()?.kernel("saxpy")?)
}

fn node_with_no_compiler_runs_what_is_cached_or_saved_on_an_older_cpu(cx: &Context) -> Outcome {
    cx.skip_unless(cfg!(feature = "host"), "the host backend is not built in")?;
    let folder = cx.role().map_or_else(|| cx.folder().to_owned(), Into::into);
    let host = ucl::open_with("host", Settings::plain().cache(Cache::new(folder.join("cache"))))?;
    let program = host.program(&common::source()).build()?;
    if cx.role().is_none() {
        let node = cx.subprocess(&folder.to_string_lossy()).env("CXX", "no-such-compiler");
        return node.run().map(drop);
    }
    assert!(program.was_reused());
    check_saxpy(&program.kernel("saxpy")?)?;
    let other = host.program(&Source::from_text("kernel void k(void) {}")).build();
    assert_fails(other, ErrorKind::Unavailable, &["install", "C++"]);

    // Another model, with a feature less or with one that no processor has.
    let host = ucl::open_with("host", Settings::plain())?;
    let saved_with = |feature: &[u8; 4]| -> Outcome<_> {
        let mut bytes = program.save().to_bytes()?;
        let mut replace = |old: &[u8], new: &[u8]| {
            let at = bytes.windows(old.len()).rposition(|window| window == old);
            at.map(|at| bytes[at..at + new.len()].copy_from_slice(new))
        };
        let is_listed = replace(b" listed)", b"").and(replace(host.info().name.as_bytes(), b"#"));
        let changed = is_listed.and(
            replace(b" sse3 ", &[b" ", &feature[..]].concat())
                .or_else(|| replace(b" neon ", &[b" ", &feature[..]].concat())),
        );
        cx.skip_unless(changed.is_some(), "this processor's features cannot all be listed")?;
        let end = bytes.len() - 32;
        let checksum = <sha2::Sha256 as sha2::Digest>::digest(&bytes[..end]);
        bytes[end..].copy_from_slice(&checksum);
        // SAFETY: only the description of the processor has changed.
        Ok(unsafe { host.program_from_binary(&bytes) })
    };
    check_saxpy(&saved_with(b"    ")??.kernel("saxpy")?)?;
    assert_fails(saved_with(b"warp")?, ErrorKind::Unavailable, &["warp", "install"]);
    Ok(())
}

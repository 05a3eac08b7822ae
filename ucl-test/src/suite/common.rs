//! Kernels and helpers that several modules use.

use std::sync::Barrier;
use std::time::Duration;

use ucl::{Kernel, Queue, Shape, Source};

use crate::{Context, Outcome};

/// `Queue::launch` and `Graph::launch`, for kernels that stay within what their case passes.
macro_rules! launch {
    ($on:expr, $kernel:expr, $shape:expr, $arguments:expr $(,)?) => {{
        let (on, kernel, shape, arguments) = (&$on, &$kernel, $shape, $arguments);
        // SAFETY: a case gives its kernel the room that it needs, or expects a refusal.
        unsafe { on.launch(kernel, shape, arguments) }
    }};
}

pub(super) use launch;

pub(super) fn source() -> Source {
    Source::from_text(include_str!("kernels/common.cl"))
}

/// A kernel of `kernels/common.cl`.
#[track_caller]
pub(super) fn kernel(cx: &Context, name: &str) -> Outcome<Kernel> {
    Ok(cx.build_source(&source())?.kernel(name)?)
}

/// `append` and `add`, each launched once, so that no driver loads them while a queue is held.
pub(super) fn warm_kernels(cx: &Context) -> Outcome<[Kernel; 2]> {
    let program = cx.build_source(&source())?;
    let (append, add) = (program.kernel("append")?, program.kernel("add")?);
    let (from, mut to) = (cx.queue().upload(&[0])?, cx.queue().zeros::<i32>(1)?);
    launch!(cx.queue(), append, Shape::exact(1), (0, &mut to))?;
    launch!(cx.queue(), add, Shape::exact(1), (&from, &mut to))?;
    cx.queue().finish()?;
    Ok([append, add])
}

/// Asserts that `saxpy` computes what its name says.
pub(super) fn check_saxpy(saxpy: &Kernel) -> Outcome {
    let queue = saxpy.device().queue()?;
    let (x, mut y) = (queue.upload(&[1.0_f32, 2.0, 3.0])?, queue.upload(&[10.0_f32, 20.0, 30.0])?);
    launch!(queue, saxpy, Shape::covering(3), (2.0_f32, &x, &mut y, 3_u32))?;
    assert_eq!(queue.download(&y)?, [12.0, 24.0, 36.0]);
    Ok(())
}

/// Asserts that the work so far on `queue` waits for a queue that is held.
#[track_caller]
pub(super) fn assert_waits(queue: &Queue) -> Outcome {
    let end = queue.record()?;
    // The pause only gives work that wrongly runs the time to show itself.
    std::thread::sleep(Duration::from_millis(20));
    assert!(!end.is_done()?, "{queue:?} did not wait");
    Ok(())
}

/// Runs `job` while `hold` is released from another thread, a little later.
pub(super) fn releasing<R>(hold: crate::Hold, job: impl FnOnce() -> R) -> R {
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(Duration::from_millis(30));
            drop(hold);
        });
        job()
    })
}

/// Starts `job` on so many threads at the same moment, each with its index.
pub(super) fn together(threads: usize, job: impl Fn(usize) -> Outcome + Sync) -> Outcome {
    let (start, job) = (&Barrier::new(threads), &job);
    std::thread::scope(|scope| {
        let spawn = |index| {
            scope.spawn(move || {
                start.wait();
                job(index)
            })
        };
        let threads: Vec<_> = (0..threads).map(spawn).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread panicked"))
    })
}

/// Panics as it drops.
pub(super) struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("while dropping");
    }
}

/// 0, 1, 2 and so on.
pub(super) fn count(len: usize) -> Vec<i32> {
    (0..len as i32).collect()
}

/// Bytes with a long, prime period, so that a misplaced piece shows.
pub(super) fn noise(len: usize) -> Vec<u8> {
    let period: Vec<u8> = (0..65_521_u32).map(|i| (i.wrapping_mul(i + 7) >> 3) as u8).collect();
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    bytes
}

/// Skips the case on a backend with no C++ compiler.
pub(super) fn needs_cpp(cx: &Context) -> Outcome {
    cx.skip_unless(cx.is_on("cuda") || cx.is_on("host"), "it has no C++ compiler")
}

/// Builds source that, on CUDA, needs the toolkit's headers.
pub(super) fn with_toolkit(cx: &Context, source: &ucl::Source) -> Outcome<ucl::Program> {
    let program = cx.device().program(source).build();
    let lacks = program.as_ref().is_err_and(|it| it.to_string().contains("open source file"));
    cx.skip_unless(!(lacks && cx.is_on("cuda")), "NVRTC has not the toolkit's headers beside it")?;
    Ok(program?)
}

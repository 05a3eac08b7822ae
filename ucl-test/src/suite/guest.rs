//! Living inside another program's process.

use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use ucl::Settings;

use super::rules::rig::bare;
use crate::wrap::{Call, Entry, Layer, Recording};
use crate::{Context, Outcome};

cases![
    forked_child_is_told_to_spawn_and_its_exit_harms_nothing,
    submission_waits_once_much_is_pending,
    submission_never_waits_behind_a_pause,
    guard_and_event_drop_in_a_host_function_while_another_thread_submits,
    thread_that_is_stuck_in_the_driver_holds_up_no_other_queue,
];

#[cfg(not(target_os = "linux"))]
fn forked_child_is_told_to_spawn_and_its_exit_harms_nothing(cx: &Context) -> Outcome {
    cx.skip("the suite forks only on Linux")
}

#[cfg(target_os = "linux")]
fn forked_child_is_told_to_spawn_and_its_exit_harms_nothing(cx: &Context) -> Outcome {
    use ucl::{ErrorKind, Shape};

    use super::common::{self, launch};
    use crate::assert_fails;

    cx.skip_unless(!cx.is_under_tool(), "the tool does not follow a fork")?;
    if cx.role().is_none() {
        return cx.subprocess("parent").run().map(drop);
    }
    let device = ucl::open(cx.id())?;
    let append = device.program(&common::source()).build()?.kernel("append")?;
    let (queue, mut x) = (device.queue()?, device.default_queue()?.upload(&[1])?);
    launch!(queue, append, Shape::exact(1), (2, &mut x))?;
    let (event, hold) = (queue.record()?, cx.hold(&queue)?);
    launch!(queue, append, Shape::exact(1), (3, &mut x))?;
    // SAFETY: the child only allocates, which the C library prepares for, and calls ucl.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let refusals = [
            launch!(queue, append, Shape::exact(1), (4, &mut x)),
            queue.download(&x).map(drop),
            queue.finish(),
            event.wait(),
            device.queue().map(drop),
            ucl::open(cx.id()).map(drop),
        ];
        for refused in refusals {
            assert_fails(refused, ErrorKind::Unsupported, &["forked", "spawn", "fork first"]);
        }
        drop((x, event, append, queue, device));
        // SAFETY: drivers' own exit handlers are not ucl's to vouch for.
        unsafe { libc::_exit(0) };
    }
    let mut status = -1;
    // SAFETY: there is room for the status.
    assert_eq!((unsafe { libc::waitpid(child, &raw mut status, 0) }, status), (child, 0));
    drop(hold);
    assert_eq!(queue.download(&x)?, [123]);
    Ok(())
}

/// More than the two batches that a queue may have pending.
const MANY: usize = 13_000;

fn submission_waits_once_much_is_pending(cx: &Context) -> Outcome {
    let recording = Recording::new(&bare(cx));
    let queue = recording.bare().device(Settings::plain()).queue()?;
    let mut x = queue.zeros::<usize>(1)?;
    let (filled, calls) = recording
        .calls_during(|| (0..MANY).try_for_each(|step| queue.fill(&mut x, step << 32 | step)));
    filled?;
    let between_waits = calls.split(|entry| entry.call == Call::Wait);
    let fills = between_waits.map(|calls| calls.iter().filter(|it| it.call == Call::Fill).count());
    let most = fills.max().unwrap_or(0);
    assert!((1000..=8192).contains(&most), "{most} fills with no wait");
    assert_eq!(queue.download(&x)?, [(MANY - 1) << 32 | (MANY - 1)]);
    Ok(())
}

fn submission_never_waits_behind_a_pause(cx: &Context) -> Outcome {
    cx.skip_unless(cx.info().shares_host_memory, "a GPU's driver has a limit of its own")?;
    let (held, behind) = (cx.queue(), cx.open(cx.settings()).queue()?);
    let (mut x, mut y) = (held.zeros::<u32>(1)?, behind.zeros::<u32>(1)?);
    let hold = cx.hold(held)?;
    behind.wait_for(&held.record()?)?;
    for step in 1..=MANY as u32 {
        held.fill(&mut x, step)?;
        behind.fill(&mut y, step)?;
    }
    drop(hold);
    assert_eq!([held.download(&x)?, behind.download(&y)?], [[MANY as u32]; 2]);
    Ok(())
}

fn guard_and_event_drop_in_a_host_function_while_another_thread_submits(cx: &Context) -> Outcome {
    cx.skip_unless(!cx.is_under_tool(), "the tool runs one queue at a time")?;
    let (go, wait) = mpsc::channel::<()>();
    let pinned: &'static ucl::Pinned<i32> = Box::leak(Box::new(cx.queue().pinned(1)?));
    let other = cx.queue();
    let (guard, event, mut x) = (pinned.host()?, other.record()?, other.zeros::<u32>(1)?);
    other.call(move || {
        _ = wait.recv();
        drop((guard, event));
        Ok(())
    })?;
    // On a GPU so many fills block in the driver, until the function has returned.
    std::thread::scope(|scope| {
        let filling = scope.spawn(|| (1..=5000).try_for_each(|step| other.fill(&mut x, step)));
        std::thread::sleep(Duration::from_millis(100));
        drop(go);
        filling.join().expect("it does not panic")
    })?;
    assert_eq!(other.download(&x)?, [5000]);
    Ok(())
}

fn thread_that_is_stuck_in_the_driver_holds_up_no_other_queue(cx: &Context) -> Outcome {
    /// Meets the case as the first queue's copy begins, and again before it goes on.
    struct Stall(Barrier);

    impl Layer for Stall {
        fn before(&self, entry: Entry) -> ucl::Result<()> {
            if (entry.call, entry.queue) == (Call::Copy, Some(0)) {
                self.0.wait();
                self.0.wait();
            }
            Ok(())
        }
    }

    let stall = Arc::new(Stall(Barrier::new(2)));
    let device = bare(cx).behind(stall.clone(), cx.info().clone()).device(Settings::plain());
    let (stuck, free) = (device.queue()?, device.queue()?);
    let (mut from, mut to) = (stuck.zeros::<i32>(1)?, stuck.zeros::<i32>(1)?);
    let (mut own, mut result) = (free.zeros::<i32>(1)?, free.pinned::<i32>(1)?);
    stuck.fill(&mut from, 4)?;
    std::thread::scope(|scope| {
        let copying = scope.spawn(|| stuck.copy(&from, &mut to));
        stall.0.wait();
        free.fill(&mut own, 5)?;
        free.copy(&own, &mut result)?;
        assert_eq!(*result.host()?, [5]);
        stall.0.wait();
        copying.join().expect("it does not panic")
    })?;
    assert_eq!(free.download(&to)?, [4]);
    Ok(())
}
